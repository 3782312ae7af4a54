"""Board, controller and experiment files that are fuzzed, reformatted or invalid."""

import json
import tomllib
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import antlab
from antlab.core.storage.board_file import format_board, parse_board
from antlab.core.storage.controller_file import format_controller, parse_controller
from tests.helpers import evolve_population, for_each_controller, for_each_task, make_small_config

ARBITRARY_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 300)
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["motor", "decision", "tiling", "lookup"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["kind", "at", "x"]), inner, max_size=2)
    ),
    max_leaves=5,
)

TEXT_TRANSFORMS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "extra whitespace": lambda text: "".join(
        f"  {line} \t\n" for line in text.splitlines()
    ).replace('"north"', '" north "'),
    "upper case": lambda text: text.upper().replace("TRUE", "true").replace("FALSE", "false"),
}


def corrupt_document(document, data):
    """Replace, drop or repeat one part of a document, at any depth."""
    document = container = deepcopy(document)
    while True:
        key = data.draw(
            st.sampled_from(
                list(container) if isinstance(container, dict) else range(len(container))
            )
        )
        if not (
            isinstance(container[key], dict | list)
            and container[key]
            and data.draw(st.integers(0, 5))
        ):
            break
        container = container[key]
    action = data.draw(st.integers(0, 5))
    if action == 0:
        del container[key]
    elif action == 1 and isinstance(container, list):
        container.append(container[key])
    elif action == 2 and isinstance(container[key], str):
        offset = data.draw(st.integers(0, len(container[key])))
        container[key] = (
            container[key][:offset]
            + data.draw(st.text("#.*N\n 01é", max_size=2))
            + container[key][offset + 1 :]
        )
    else:
        container[key] = data.draw(ARBITRARY_VALUES)
    return document


@cache
def create_example(task, controller):
    """Return a random controller and its parsed JSON document."""
    individual = evolve_population(make_small_config(task, controller))[0]
    return individual, json.loads(format_controller(individual))


@pytest.mark.slow
@for_each_controller
@settings(max_examples=150)
@given(data=st.data())
def test_fuzzed_controller_file_is_rejected_or_evaluates(controller, data):
    with suppress(antlab.InputError):
        parsed = parse_controller(corrupt_document(create_example("tiling", controller)[1], data))
        assert 0 <= parsed.with_settings({"task.steps": 10}).test(1, threads=1).score <= 1


@for_each_task
@settings(max_examples=300)
@given(data=st.data())
def test_fuzzed_board_file_is_rejected_or_gives_same_score_in_test_and_replay(task, data):
    controller = create_example(task, "experts")[0]
    with suppress(antlab.InputError):
        board = parse_board(
            corrupt_document(tomllib.loads(format_board(controller.task.board(0))), data)
        )
        assert controller.test([board]).score == pytest.approx(
            antlab.Replay(controller, board).clip().scores[-1]
        )


@for_each_task
@settings(max_examples=200)
@given(data=st.data())
def test_fuzzed_experiment_is_rejected_or_round_trips(task, data):
    with suppress(antlab.InputError):
        experiment = antlab.load_experiment(
            corrupt_document(antlab.load_experiment(make_small_config(task)).to_dict(), data)
        )
        assert antlab.load_experiment(experiment.to_dict()).to_dict() == experiment.to_dict()


@pytest.mark.parametrize("transform", TEXT_TRANSFORMS)
def test_board_controller_and_experiment_files_ignore_bom_crlf_whitespace_and_case(
    transform, champion
):
    def rewrite_file(path):
        path.write_bytes(TEXT_TRANSFORMS[transform](path.read_text("utf-8")).encode())
        return path

    board = champion.task.board(5)
    assert antlab.load_board(rewrite_file(antlab.export(board, "board.toml"))) == board
    assert (
        antlab.load_controller(rewrite_file(antlab.export(champion, "champion.json"))) == champion
    )
    experiment = antlab.load_experiment(
        rewrite_file(antlab.export("tiling-3x3", "experiment.toml"))
    )
    assert experiment.to_dict() == antlab.load_experiment("tiling-3x3").to_dict()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"""\n', '"""\n.', "ragged: row 1 has 21 squares, not 20"),
        ("G", "Q", "has 'q', which is not one of"),
        ("goal", "gaol", "gaol: there is no such key. Did you mean goal?"),
        ("heading = ", "heading = 4 }, { heading = ", r"robots\[0\]\.heading"),
        ("sign-following", "tiling", "tiling has no goal"),
        ("grid =", "grid", "not valid TOML.*line 7"),
    ],
)
def test_invalid_board_file_error_names_file_and_problem(champion, old, new, message):
    Path("board.toml").write_text(format_board(champion.task.board(0)).replace(old, new, 1))
    with pytest.raises(antlab.InputError, match=f"board.toml: .*{message}"):
        antlab.load_board("board.toml", champion.task)


def test_controller_file_with_newer_format_or_utf16_encoding_is_rejected(champion):
    Path("new.json").write_text(format_controller(champion).replace('"format": 1', '"format": 2'))
    Path("utf16.json").write_text(format_controller(champion), "utf-16")
    for name, message in (("new.json", "newer antlab"), ("utf16.json", "not UTF-8")):
        with pytest.raises(antlab.InputError, match=message):
            antlab.load_controller(name)
