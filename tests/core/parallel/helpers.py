from tests.helpers import make_small_config

FAULTY_TASK_SOURCE = """
import os, sys, time
from pathlib import Path
import antlab, filelock, gymnasium

IS_WORKER = sys.argv[0] == "-c"

class Faulty(gymnasium.Wrapper):
    def step(self, action):
        if Path("raise").exists():
            raise RuntimeError("simulator disconnected")
        if Path("hang-worker" if IS_WORKER else "hang").exists():
            (lock := filelock.FileLock(f"{os.getpid()}.lock")).acquire()
            Path("hung").touch()
            time.sleep(1000)
        return self.env.step(action)

class FaultyTask(antlab.GymTask):
    kind = "faulty"
    def make_env(self, render_mode):
        return Faulty(gymnasium.make("CartPole-v1", max_episode_steps=20))
"""

FAULTY_EXPERIMENT = make_small_config("faulty", "lookup", evolution__boards=2, task__held_out=2)
