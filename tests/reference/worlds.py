"""Reference implementations of sign following and tiling, as docs/model.md specifies them."""

import math
from collections import Counter

STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
HEADINGS = list(STEPS)
SIGNS = dict(zip("NESWG", [*HEADINGS, "goal"], strict=True))


def rotate_heading(heading, quarter_turns):
    return HEADINGS[(HEADINGS.index(heading) + quarter_turns) % 4]


def find_squares(document, characters):
    """Return {(x, y): character} for the squares of a board file that hold one of `characters`."""
    rows = document["grid"].split()
    return {(x, y): c for y, row in enumerate(rows) for x, c in enumerate(row) if c in characters}


class ReferenceSigns:
    def __init__(self, document, memory_bits=4):
        self.size, self.goal = len(document["grid"].split()), tuple(document["goal"])
        self.blocks, self.mines = (
            set(find_squares(document, "#@")),
            set(find_squares(document, "*@")),
        )
        self.signs = {at: SIGNS[c] for at, c in find_squares(document, SIGNS).items()}
        (robot,) = document["robots"]
        self.position, self.heading, self.holding = (
            tuple(robot["at"]),
            robot["heading"],
            robot.get("holding", False),
        )
        self.memory, self.disabled = [False] * memory_bits, False

    def list_sensed_squares(self):
        (ax, ay), (rx, ry) = STEPS[self.heading], STEPS[rotate_heading(self.heading, 1)]
        x, y = self.position[0] + 0.5, self.position[1] + 0.5
        return [
            (round(x + 1.5 * ax + side * rx), round(y + 1.5 * ay + side * ry))
            for side in (-1.5, -0.5, 0.5, 1.5)
        ]

    def read_object(self, position):
        return (
            "wall"
            if not 0 <= min(position) <= max(position) < self.size
            else "block"
            if position in self.blocks
            else "clear"
        )

    def read_sign(self):
        _, left, right, _ = self.list_sensed_squares()
        return self.signs.get(left) or self.signs.get(right) or "none"

    def read_sensors(self):
        objects = [
            ("clear", "block", "wall").index(self.read_object(position))
            for position in self.list_sensed_squares()
        ]
        sign = ["none", *SIGNS.values()].index(self.read_sign())
        return [
            *objects,
            int(self.holding),
            sign,
            HEADINGS.index(self.heading),
            *map(int, self.memory),
        ]

    def apply_behaviour(self, behaviour):
        first, left, right, last = self.list_sensed_squares()
        if behaviour == 0 and not self.holding:
            for position in (left, right):
                if position in self.blocks and not self.holding:
                    self.blocks.remove(position)
                    self.holding = True
        elif behaviour == 0:
            for position in (first, last):
                if (
                    self.read_object(position) == "clear"
                    and position not in self.signs
                    and self.holding
                ):
                    self.blocks.add(position)
                    self.holding = False
        elif behaviour == 1 and self.read_object(left) == self.read_object(right) == "clear":
            self.position = (
                self.position[0] + STEPS[self.heading][0],
                self.position[1] + STEPS[self.heading][1],
            )
            self.disabled = left in self.mines or right in self.mines
        elif behaviour in (2, 3):
            self.heading = rotate_heading(self.heading, 1 if behaviour == 2 else -1)
        elif behaviour >= 4:
            self.memory[(behaviour - 4) // 2] = behaviour % 2 == 0

    def step(self, policy):
        behaviours = [] if self.disabled else sorted(policy(self.read_sensors()))
        for behaviour in behaviours:
            if not self.disabled:
                self.apply_behaviour(behaviour)
        return [
            {
                "at": list(self.position),
                "heading": self.heading,
                "holding": self.holding,
                "behaviours": behaviours,
            }
        ]

    def score(self):
        return float(self.position == self.goal and not self.disabled)

    def run_reference_solver(self, step_count):
        has_seen_sign = False
        for _ in range(step_count):
            sign = self.read_sign()
            has_seen_sign = has_seen_sign or sign != "none"
            if sign == "goal":
                behaviours = []
            elif sign not in ("none", self.heading):
                behaviours = [3 if rotate_heading(self.heading, -1) == sign else 2]
            elif not has_seen_sign:
                behaviours = [2]
            else:
                behaviours = [1, 0] if any(self.read_sensors()[1:3]) else [1]
            self.step(lambda _, behaviours=behaviours: behaviours)
        return self.score()


class ReferenceTiling:
    """Tiling with `slip = 0`."""

    def __init__(self, document, spacing, sensors, reach):
        self.size, self.spacing, self.sensors, self.reach = (
            len(document["grid"].split()),
            spacing,
            sensors,
            reach,
        )
        self.blocks = set(find_squares(document, "#"))
        self.robots = [{"holding": False} | robot for robot in document["robots"]]

    def locate_square(self, robot, ahead, right):
        (ax, ay), (rx, ry) = STEPS[robot["heading"]], STEPS[rotate_heading(robot["heading"], 1)]
        return robot["at"][0] + ahead * ax + right * rx, robot["at"][1] + ahead * ay + right * ry

    def read_square(self, position):
        if not 0 <= min(position) <= max(position) < self.size or any(
            tuple(robot["at"]) == position for robot in self.robots
        ):
            return 2
        return int(position in self.blocks)

    def step(self, policy):
        for robot in self.robots:
            squares = [self.locate_square(robot, *sensor) for sensor in self.sensors]
            robot["behaviours"] = sorted(
                policy([*map(self.read_square, squares), int(robot["holding"])])
            )
            targets = [
                position
                for position in squares[: self.reach]
                if self.read_square(position) == (0 if robot["holding"] else 1)
            ]
            if robot["behaviours"] and targets:
                self.blocks ^= {targets[0]}
                robot["holding"] = not robot["holding"]
            elif not self.read_square(self.locate_square(robot, 1, 0)):
                robot["at"] = list(self.locate_square(robot, 1, 0))
            else:
                robot["heading"] = rotate_heading(
                    robot["heading"],
                    1 if self.read_square(self.locate_square(robot, 0, -1)) else -1,
                )
        return [dict(robot) for robot in self.robots]

    def score(self):
        spacing, total = self.spacing, 0.0
        side = math.ceil(self.size / spacing)
        for dx in range(spacing):
            for dy in range(spacing):
                cells = Counter(
                    ((x - dx) // spacing % side, (y - dy) // spacing % side) for x, y in self.blocks
                )
                fractions = [count / len(self.blocks) for count in cells.values()]
                total -= sum(fraction * math.log(fraction) for fraction in fractions) / math.log(
                    side * side
                )
        return total / spacing**2
