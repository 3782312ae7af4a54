"""The `antlab rules` command."""

import json
from pathlib import Path

import antlab
from tests.helpers import run_cli


def test_rules_command_prints_and_writes_rule_list_without_overwriting(champion):
    """`antlab rules` outputs a controller's if-then rules; an existing file gives status 2."""
    rules = antlab.find_rules(champion)
    assert run_cli("rules", "signs", "--out", "rules.txt").out == f"{rules}\n"
    assert Path("rules.txt").read_text("utf-8") == antlab.export("signs", "again.txt").read_text(
        "utf-8"
    )
    assert run_cli("rules", "signs", "--out", "rules.txt").status == 2


def test_rules_command_writes_controller_file_that_is_validated_on_load():
    """The JSON file of if-then rules scores as reported, and an error names a corrupt rule."""
    output = run_cli("rules", "signs", "--length", 5, "--out", "five.json", "--json").json
    assert len(output["rules"]) == 5
    assert run_cli("test", "five.json", "--json").json["score"] == output["score"]
    stored = json.loads(Path("five.json").read_text("utf-8"))
    stored["genome"]["rules"][2]["when"][0] = "12"
    Path("five.json").write_text(json.dumps(stored))
    assert "genome.rules[2]" in run_cli("test", "five.json").err
