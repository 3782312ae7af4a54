"""Exclusive or, as a task: four timesteps show the four pairs of bits."""

import antlab

SHOWN, RIGHT = 3, 4  # in world.notes


class Xor(antlab.CustomTask):
    kind = "xor"
    held_out = pool = 1
    sensors = {"A": ("off", "on"), "B": ("off", "on")}
    behaviours = ("say yes",)
    palette = (antlab.Square(0, ".", "clear"),)

    def make_board(self, board, random):
        pass

    @staticmethod
    def sense(world, settings, robot):
        return world.notes[SHOWN] & 1, world.notes[SHOWN] >> 1 & 1

    @staticmethod
    def act(world, settings, robot, answer):
        world.notes[RIGHT] += answer == (world.notes[SHOWN] ^ world.notes[SHOWN] >> 1) & 1
        world.notes[SHOWN] += 1

    @staticmethod
    def score(world, settings):
        return world.notes[RIGHT] / settings.steps
