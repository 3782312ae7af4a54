"""A study's report: one self-contained HTML page, with SVG figures and CSV tables beside it."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path

from antlab.core.config.raw_config import flatten_config
from antlab.core.drawing.figure import to_svg
from antlab.core.errors import InputError
from antlab.core.export.html import render_template
from antlab.core.studies.aggregation import summarise_study
from antlab.core.studies.metrics import SUCCESS_THRESHOLD
from antlab.core.studies.plots import plot_report_figures
from antlab.core.studies.summary import PAIR_HEADINGS, RESULT_HEADINGS, ConditionResult, Summary
from antlab.core.studies.tables import format_csv_tables
from antlab.core.studies.verdicts import MIN_RUN_COUNT
from antlab.core.utils.files import PathArgument, read_json, write_text
from antlab.core.utils.formatting import format_value

CHECKSUM_FILE_NAME = ".report.json"
"""The file that lists the checksums of the files that reports have written."""
MAX_STEM_LENGTH = 80


def _build_settings_rows(results: Sequence[ConditionResult]) -> list[tuple[str, str]]:
    """Return (name, text) rows: the settings common to all `results`, then each one's others."""
    flat_settings = {result.name: flatten_config(result.settings) for result in results}
    common = {
        key: value
        for key, value in flat_settings[results[0].name].items()
        if all(other.get(key) == value for other in flat_settings.values())
    }
    specific = [
        (name, {key: value for key, value in settings.items() if key not in common})
        for name, settings in flat_settings.items()
    ]
    return [
        (name, ", ".join(f"{key} = {format_value(value)}" for key, value in values.items()) or "–")
        for name, values in [("all", common), *specific]
    ]


def render_report(summary: Summary, figures: Mapping[str, str]) -> str:
    """Return the report's HTML for `summary`. `figures` maps captions to SVG text."""
    return render_template(
        "report.html.jinja",
        summary=summary,
        figures=figures,
        headings=RESULT_HEADINGS,
        pair_headings=PAIR_HEADINGS,
        min_run_count=MIN_RUN_COUNT,
        success=SUCCESS_THRESHOLD,
        settings=_build_settings_rows(summary.results),
    )


def _name_figure_files(figures: Mapping[str, str]) -> dict[str, str]:
    """Return the SVG texts of `figures` by a unique file name derived from each caption."""
    files: dict[str, str] = {}
    for caption, svg in figures.items():
        stem = re.sub(r"[^a-z]+", "-", caption)[:MAX_STEM_LENGTH]
        suffix = f"-{len(files)}" if f"{stem}.svg" in files else ""
        files[f"{stem}{suffix}.svg"] = svg
    return files


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_report_checksums(directory: Path) -> set[str]:
    """Return the checksums of the files that earlier reports wrote into `directory`."""
    with suppress(InputError, TypeError):
        return set(read_json(directory / CHECKSUM_FILE_NAME))
    # A format 1 report has no checksum file, so derive its files from its summary.
    with suppress(OSError, ValueError, LookupError):
        summary_bytes = (directory / "summary.json").read_bytes()
        summary = Summary.model_validate_json(summary_bytes)
        page = (directory / "report.html").read_bytes()
        is_generated_page = f"<pre>{escape(summary.text)}</pre>".encode() in page
        figures = (svg for svg in map(Path.read_bytes, directory.glob("*.svg")) if svg in page)
        tables = map(str.encode, format_csv_tables(summary).values())
        return set(
            map(
                _compute_checksum,
                [summary_bytes, *tables, *([page, *figures] if is_generated_page else [])],
            )
        )
    return set()


def write_report(folder: PathArgument, force: bool = False) -> Path:
    """Write the report of the study in the directory `folder`, and return its page's path.

    The files are `report.html`, `summary.json`, SVG figures and CSV tables, and cover the finished
    runs. Without `force`, raise `InputError` rather than overwrite a file that is not the
    unmodified output of an earlier report.
    """
    folder = Path(folder)
    summary = summarise_study(folder)
    if not summary.runs:
        raise InputError(f"{folder} has no finished run yet.")
    figures = {name: to_svg(figure) for name, figure in plot_report_figures(summary)}
    files = _name_figure_files(figures)
    files |= {f"{name}.csv": text for name, text in format_csv_tables(summary).items()}
    files |= {
        "summary.json": summary.model_dump_json(),
        "report.html": render_report(summary, figures),
    }
    known_checksums = _read_report_checksums(folder) | {
        _compute_checksum(text.encode()) for text in files.values()
    }
    existing_checksums = {
        name: _compute_checksum((folder / name).read_bytes())
        for name in files
        if (folder / name).is_file()
    }
    if not force and (
        conflicts := [
            name for name in existing_checksums if existing_checksums[name] not in known_checksums
        ]
    ):
        raise InputError(
            f"The report would replace {', '.join(conflicts)} in {folder}, which antlab did not "
            "write, or which you have changed. Move that away, or give --force."
        )
    # Write this first, with the old checksums too, so that it is valid after an interruption.
    write_text(folder / CHECKSUM_FILE_NAME, json.dumps(sorted(known_checksums)), force=True)
    for name, text in files.items():
        write_text(folder / name, text, force=True)
    return folder / "report.html"
