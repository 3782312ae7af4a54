"""Reference implementations of the controllers, which read the JSON of a controller file.

`active_inputs` are the indices of the one-hot inputs that are 1. Each `compute_…_answer` returns
the indices of the requested behaviours.
"""

import math
from fractions import Fraction


def list_active_inputs(sizes, states):
    return [sum(sizes[:sensor]) + state for sensor, state in enumerate(states)]


def is_cell_firing(cell, active_inputs):
    level = Fraction(
        sum(cell["weights"][index] for index in active_inputs), max(len(active_inputs), 1)
    )
    (first, second), (low, high) = cell["thresholds"], sorted(cell["thresholds"])
    return {
        "down": level < first,
        "up": level > second,
        "ditch": not low <= level < high,
        "mound": low < level <= high,
    }[cell["shape"]]


def compute_tissue_answer(settings, genome, active_inputs):
    cells = [cell for cell in genome["cells"] if cell["expressed"] and not cell.get("dead")]
    motors = {tuple(cell["at"]): cell for cell in cells if cell["type"] == "motor"}
    emitting = [
        cell for cell in cells if cell["type"] == "decision" and is_cell_firing(cell, active_inputs)
    ]
    fields = {
        position: [
            decision["concentration"]
            for decision in emitting
            if decision["concentration"]
            and all(
                abs(a - b) <= r
                for a, b, r in zip(position, decision["at"], decision["reach"], strict=True)
            )
        ]
        for position in motors
    }
    peak = max(map(sum, fields.values()), default=0)
    is_awake = {
        "coarse": lambda concentrations: sum(concentrations) == peak > 0,
        "binary": bool,
        "no-overlap": lambda concentrations: len(concentrations) == 1,
        "off": lambda concentrations: True,
    }
    window, fired, votes = settings["window"], set(), {}
    for x, y, z in sorted(
        (position for position in motors if is_awake[settings["regulation"]](fields[position])),
        key=lambda position: position[2],
    ):
        half = (window - 1) // 2
        below = [
            j * window + i
            for j in range(window)
            for i in range(window)
            if (x + i - half, y + j - half, z - 1) in fired
        ]
        if is_cell_firing(motors[x, y, z], below if z else active_inputs):
            fired.add((x, y, z))
        if settings["voters"] == "all" or z == settings["lattice"][2] - 1:
            votes.setdefault(motors[x, y, z]["behaviour"], []).append((x, y, z) in fired)
    return [behaviour for behaviour, firing in votes.items() if 2 * sum(firing) >= len(firing)]


def compute_logistic(drive):
    return Fraction(
        round(65536 / (1 + math.exp(-max(-512, min(512, math.floor(drive))) / 32))), 65536
    )


def compute_neuron_output(kind, neuron, total, input_count):
    (first, second), (low, high), level = (
        neuron["thresholds"],
        sorted(neuron["thresholds"]),
        Fraction(total) / input_count,
    )
    if kind == "sigmoid":
        return compute_logistic(total - first * input_count)
    if kind == "threshold":
        return level > first
    return {
        "below": level <= first,
        "above": level >= second,
        "between": low < level < high,
        "half": level > 127.5,
    }[neuron["shape"]]


def compute_experts_answer(settings, genome, active_inputs):
    def compute_input_neuron(neuron):
        return compute_neuron_output(
            settings["neuron"],
            neuron,
            sum(neuron["weights"][index] for index in active_inputs),
            len(active_inputs),
        )

    deciders, node = genome["deciders"], 0
    if settings.get("gate") == "bdt":
        while node < len(deciders):
            node = 2 * node + (2 if compute_input_neuron(deciders[node]) >= 0.5 else 1)
        node -= len(deciders)
    else:
        node = int(
            "0" + "".join(str(int(compute_input_neuron(decider) >= 0.5)) for decider in deciders), 2
        )
    hidden, behaviours = (
        [compute_input_neuron(neuron) for neuron in genome["experts"][node]["hidden"]],
        [],
    )
    for behaviour, neuron in enumerate(genome["experts"][node]["outputs"]):
        total = sum(
            (1 - f) * neuron["weights"][2 * h] + f * neuron["weights"][2 * h + 1]
            for h, f in enumerate(hidden)
        )
        if compute_neuron_output(settings["neuron"], neuron, total, len(hidden)) >= 0.5:
            behaviours.append(behaviour)
    return behaviours


def compute_neat_answer(genome, active_inputs, behaviour_count):
    nodes = {node["key"]: node for node in genome["nodes"]}

    def compute_node(key):
        if key < 0:
            return int(~key in active_inputs)
        return compute_logistic(
            160
            * (
                Fraction(nodes[key]["bias"])
                + sum(Fraction(w) * compute_node(s) for s, w in nodes[key]["links"])
            )
        )

    return [behaviour for behaviour in range(behaviour_count) if compute_node(behaviour) >= 0.5]


def compute_recurrent_answer(genome, active_inputs, hidden_outputs):
    """Return the behaviours, and update `hidden_outputs` (each from −64 to 64) in place."""

    def sum_hidden_inputs(neuron):
        return sum(
            (w - 128) * Fraction(o, 64)
            for w, o in zip(neuron["weights"][-len(hidden_outputs) :], hidden_outputs, strict=True)
        )

    drives = [
        sum(n["weights"][index] - n["threshold"] for index in active_inputs) + sum_hidden_inputs(n)
        for n in genome["hidden"]
    ]
    hidden_outputs[:] = [
        math.floor(128 * compute_logistic(drive) - 64 + Fraction(1, 2)) for drive in drives
    ]
    return [
        b
        for b, n in enumerate(genome["outputs"])
        if sum_hidden_inputs(n) > (n["threshold"] - 128) * len(hidden_outputs)
    ]


def compute_machine_answer(genome, states, interface):
    sensor_count = len(states) - interface.memory_bits
    for row in genome["machine"]:
        if row["reading"] == list(states[:sensor_count]):
            state = sum(bit << bit_index for bit_index, bit in enumerate(states[sensor_count:]))
            answer, next_state = row["does"][state], row["next"][state]
            behaviours = [n for n in range(interface.task_behaviour_count) if answer >> n & 1]
            behaviours = [answer] if interface.action_count else behaviours
            for bit_index, bit in enumerate(states[sensor_count:]):
                if bit != next_state >> bit_index & 1:
                    behaviours.append(interface.task_behaviour_count + 2 * bit_index + bit)
            return behaviours
    return []


def create_reference_policy(controller):
    """Return a function from sensor states to requested behaviours, for one robot and episode."""
    settings, genome = (
        controller.settings["controller"],
        controller.architecture.to_json(controller.genome),
    )
    sizes, kind = controller.interface.state_counts.tolist(), settings["kind"]
    hidden_outputs = [0] * settings.get("hidden", 0)

    def policy(states):
        behaviours, action_count = compute_behaviours(states), controller.interface.action_count
        if not action_count:
            return behaviours
        return [
            min([*behaviours, action_count - 1]),
            *(behaviour_index for behaviour_index in behaviours if behaviour_index >= action_count),
        ]

    def compute_behaviours(states):
        active_inputs = list_active_inputs(sizes, states)
        if settings.get("machine"):
            return compute_machine_answer(genome, states, controller.interface)
        if kind == "lookup":
            entry = sum(state * math.prod(sizes[:sensor]) for sensor, state in enumerate(states))
            return [behaviour for behaviour, row in enumerate(genome["table"]) if row[entry] == "1"]
        if kind == "rules":
            for rule in genome["rules"]:
                if all(rule["when"][sensor][state] == "1" for sensor, state in enumerate(states)):
                    return [behaviour for behaviour, flag in enumerate(rule["then"]) if flag == "1"]
            return []
        if kind == "neat":
            return compute_neat_answer(genome, active_inputs, len(controller.interface.behaviours))
        if kind in ("recurrent", "h-esp"):
            return compute_recurrent_answer(genome, active_inputs, hidden_outputs)
        if kind in ("experts", "esp"):
            return compute_experts_answer(settings, genome, active_inputs)
        if kind == "tissue":
            return compute_tissue_answer(settings, genome, active_inputs)
        raise NotImplementedError(f"there is no reference implementation of kind {kind!r}")

    return policy
