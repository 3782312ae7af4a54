"""Choosing an exporter from the source, the suffix and the options."""

from tests.helpers import run_cli


def test_export_command_rejects_step_option_for_curves_figure(signs_run):
    assert (
        "--step has no effect on curves"
        in run_cli("export", signs_run.path, "--to", "a.svg", "--step", 3).err
    )


def test_export_command_rejects_csv_history_of_controller():
    assert "Only a run has a history" in run_cli("export", "signs", "--to", "a.csv").err


def test_export_command_rejects_unknown_file_suffix():
    assert "suffix" in run_cli("export", "signs", "--to", "a.doc").err
