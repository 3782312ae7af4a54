"""Reference implementations of the Santa Fe trail and Tartarus."""

STEPS = [(0, -1), (1, 0), (0, 1), (-1, 0)]
RING = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]


def add_memory_bits(policy, bit_count):
    """Return a function from sensor states to an action, which keeps `policy`'s memory bits."""
    memory = [0] * bit_count

    def act(states):
        action, *memory_behaviours = policy([*states, *memory])
        for behaviour in sorted(memory_behaviours):
            memory[(behaviour - 3) // 2] = 1 - (behaviour - 3) % 2
        return action

    return act


def find_occupied_squares(board):
    return {(x, y) for y, row in enumerate(board.grid) for x, code in enumerate(row) if code}


def play_santa_fe(board, act):
    """Return the pellets eaten, and the [x, y, heading] after each step."""
    food, (x, y, heading), poses = find_occupied_squares(board), board.robots[0, :3].tolist(), []
    while food and len(poses) < 600:
        ahead = (x + STEPS[heading][0]) % 32, (y + STEPS[heading][1]) % 32
        action = act([int(ahead in food)])
        if action == 0:
            x, y = ahead
            food.discard(ahead)
        heading = (heading + (0, -1, 1)[action]) % 4
        poses.append([x, y, heading])
    return 89 - len(food), poses


def play_tartarus(board, act):
    """Return the points scored, and the [x, y, heading] after each step."""
    blocks, (x, y, heading), poses = find_occupied_squares(board), board.robots[0, :3].tolist(), []

    def read_square(x, y):
        return int((x, y) in blocks) if x in range(6) and y in range(6) else 2

    for _ in range(80):
        ring = RING[2 * heading :] + RING[: 2 * heading]
        action = act([read_square(x + dx, y + dy) for dx, dy in ring])
        dx, dy = STEPS[heading]
        if (
            action == 0
            and read_square(x + dx, y + dy) == 1
            and read_square(x + 2 * dx, y + 2 * dy) == 0
        ):
            blocks ^= {(x + dx, y + dy), (x + 2 * dx, y + 2 * dy)}
        if action == 0 and read_square(x + dx, y + dy) == 0:
            x, y = x + dx, y + dy
        heading = (heading + (0, -1, 1)[action]) % 4
        poses.append([x, y, heading])
    return sum((x in (0, 5)) + (y in (0, 5)) for x, y in blocks), poses
