"""Refresh the results that ship with antlab.

python packaging/bundle_results.py champions   evolves a champion for each preset
python packaging/bundle_results.py statistics  recomputes them from the bundled per-run values
python packaging/bundle_results.py DIRECTORY   bundles the studies that `run-studies` finished there
"""

import sys
import tomllib
import warnings
from collections import defaultdict
from pathlib import Path

import antlab
from antlab.app.jobs.opening_episode import save_opening_episode
from antlab.core.base.settings import normalize_config
from antlab.core.drawing.figure import save_figure
from antlab.core.errors import Notice
from antlab.core.studies.aggregation import RunRecord, summarise_records
from antlab.core.studies.manifest import MANIFEST_FORMAT_VERSION, Manifest
from antlab.core.studies.plan import Study
from antlab.core.studies.summary import RESULT_HEADINGS, Summary
from antlab.resources import RESOURCE_DIRECTORY
from paper_figures import FIGURES, NEEDS_RUNS

DOCS = Path(__file__).parents[1] / "docs"
CHAMPION_SEEDS = {"signs-paper": 7}
"""Where the default seed gives no solution, the first whose validation score reaches 0.94."""
EXTRA_CLAIM_SUFFIX = "(not in the paper)"
GENERATED_MARKER = "<!-- Everything below is written by packaging/bundle_results.py. -->\n"


def bundle_champions() -> None:
    """Evolve each preset, and record the window's opening scene."""
    for preset in antlab.presets():
        run = antlab.evolve(preset, CHAMPION_SEEDS.get(preset))
        antlab.export(run, RESOURCE_DIRECTORY / "champions" / f"{preset}.json", force=True)
        print(preset, run.champion.test())
    save_opening_episode()


def bundle_study(name: str, directory: Path) -> None:
    """Bundle the summary and figure of the study in `directory`, if all its runs are finished."""
    summary = antlab.summarise_study(directory)
    planned = antlab.load_study(name).run_count
    print(f"{name}: {summary.finished_count} of {planned} runs")
    if summary.finished_count == planned:
        write_summary(name, summary, directory)


def write_summary(name: str, summary: Summary, directory: Path | None = None) -> None:
    """Bundle `summary` and draw its figure. Those in `NEEDS_RUNS` need the study's `directory`."""
    (RESOURCE_DIRECTORY / "studies" / f"{name}.json").write_text(summary.model_dump_json(), "utf-8")
    if name in FIGURES and (directory or name not in NEEDS_RUNS):
        save_figure(FIGURES[name](summary, directory or Path()), DOCS / "figures" / f"{name}.png")


def recompute_statistics(stored: Summary, study: Study) -> Summary:
    """Return `stored` with its results, pairs and verdicts recomputed from its per-run values.

    A summary has no per-run curves, so the mean curves and correlation verdicts are kept.
    """
    units = {condition.name: condition.experiment.task.score_unit for condition in study.conditions}
    groups: dict[str, list[RunRecord]] = {result.name: [] for result in stored.results}
    for row in stored.runs:
        groups[row.condition].append(RunRecord(row, {}, {}, units[row.condition]))
    manifest = Manifest(
        format=MANIFEST_FORMAT_VERSION,
        title=stored.title,
        text=stored.text,
        document=normalize_config(tomllib.loads(stored.text)),
        conditions=list(stored.results),
        runs=[(row.condition, row.file) for row in stored.runs],
    )
    summary = summarise_records(manifest, groups)
    verdicts = [
        old if claim.correlates_with else new
        for claim, old, new in zip(
            study.table.claims, stored.verdicts, summary.verdicts, strict=True
        )
    ]
    return summary.model_copy(
        update={"curves": stored.curves, "versions": stored.versions, "verdicts": verdicts}
    )


def format_table(headings: list[str], rows: list[list[str]]) -> str:
    """Return a Markdown table."""
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def format_tables(summary: Summary) -> list[str]:
    """Return the Markdown tables of a study's claims, our own claims and conditions."""
    headings = list(RESULT_HEADINGS[:-1])
    claim_rows = defaultdict(list)
    for verdict in summary.verdicts:
        is_extra = verdict.claim.endswith(EXTRA_CLAIM_SUFFIX)
        claim_rows["Our own claim" if is_extra else "Claim"].append(verdict.format_cells())
    return [
        *(
            format_table([heading, "Measured", "Verdict"], rows)
            for heading, rows in claim_rows.items()
        ),
        format_table(
            headings, [result.format_cells()[: len(headings)] for result in summary.results]
        ),
    ]


def write_page(page: Path, studies: dict[str, str]) -> None:
    """Regenerate the part of `page` after `GENERATED_MARKER`; `studies` maps names to titles."""
    opening = page.read_text("utf-8").partition(GENERATED_MARKER)[0]
    parts = [opening + GENERATED_MARKER.strip()]
    for name, title in studies.items():
        parts.append(f"## `{name}`: {title}")
        if summary := antlab.bundled_summary(name):
            figure = f"figures/{name}.png"
            parts += [f"![{title}]({figure})"] * (name in FIGURES and figure not in opening)
            parts += format_tables(summary)
        else:
            parts.append(f"Its {antlab.load_study(name).run_count} runs have no bundled results.")
    page.write_text("\n\n".join(parts) + "\n", "utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)  # that some conditions share their runs
    if sys.argv[1] == "champions":
        bundle_champions()
    else:
        for study in antlab.bundled_studies():
            if sys.argv[1] == "statistics":
                if stored := antlab.bundled_summary(study):
                    write_summary(study, recompute_statistics(stored, antlab.load_study(study)))
            elif Path(sys.argv[1], study).is_dir():
                bundle_study(study, Path(sys.argv[1], study))
        titles = antlab.bundled_studies()
        write_page(DOCS / "papers.md", {name: titles[name] for name in titles if name in FIGURES})
        others = {name: titles[name] for name in titles if name not in FIGURES}
        write_page(DOCS / "benchmarks.md", others)
