"""A study's output directory: matching its stored runs to jobs, and writing its manifest."""

import json
from collections import Counter, defaultdict
from pathlib import Path

from antlab.core.base.settings import normalize_config
from antlab.core.config.raw_config import RawConfig
from antlab.core.config.upgrades import upgrade_stored_config
from antlab.core.errors import InputError, emit_warnings
from antlab.core.studies.conditions import StudyJob, derive_condition_keys, select_active_settings
from antlab.core.studies.jobs import open_intact_run
from antlab.core.studies.manifest import (
    MANIFEST_FILE_NAME,
    MANIFEST_FORMAT_VERSION,
    ConditionEntry,
    Manifest,
    read_manifest,
)
from antlab.core.studies.plan import Study, build_study
from antlab.core.utils.files import move_to_backup, write_text

UNRECORDED_DEPENDENCIES_MESSAGE = (
    "an earlier antlab did not record the task's data or the controller's code"
)


def list_jobs(study: Study, directory: Path) -> list[StudyJob]:
    """Return the jobs of `study`, each with the file of any matching run in `directory`.

    A stored run is matched by its settings and code, whatever hash its file name ends in. Outdated
    runs give a warning.
    """
    files_by_prefix: dict[str, list[str]] = defaultdict(list)
    for path in sorted((directory / "runs").glob("*.antlab")):
        files_by_prefix[f"runs/{path.name}".rpartition("-")[0]].append(f"runs/{path.name}")
    experiments = {condition.name: condition.experiment for condition in study.conditions}
    outdated_counts: Counter[str] = Counter()

    def find_stored_job(job: StudyJob) -> StudyJob | None:
        """Return `job` with the name of its existing file, or None if it has none."""
        candidates = files_by_prefix.get(job.file.rpartition("-")[0], [])
        change = ""
        if job.file in candidates and not job.task_code:  # the name omits a task's data files
            return job
        for file in sorted(candidates, key=job.file.__ne__):
            if (run := open_intact_run(directory / file)) and job.matches_settings(run.segments[0]):
                if job.matches_code(run.segments[0]):
                    return job._replace(file=file)
                experiment = experiments[job.condition_name]
                change = run.segments[0].describe_change(experiment.task, experiment.architecture)
                change = change or UNRECORDED_DEPENDENCIES_MESSAGE
        outdated_counts.update([change] if change else [])
        return job if job.file in candidates else None

    jobs = list(study.iterate_jobs(find_stored_job))
    for change, count in outdated_counts.items():
        emit_warnings(f"Stored runs that are done again: {count:,}. For each, {change}.")
    return jobs


def _get_stored_settings(manifest: Manifest) -> dict[str, RawConfig]:
    """Return the settings of each condition in `manifest`, by `Condition.key`."""
    keys = derive_condition_keys(condition.name for condition in manifest.conditions)
    return {keys[condition.name]: condition.settings for condition in manifest.conditions}


def load_stored_study(directory: Path) -> Study:
    """Return the study in `directory`, with its original settings.

    Later changes to the defaults and presets do not affect it.
    """
    manifest = read_manifest(directory)
    return build_study(manifest.document, None, {}, _get_stored_settings(manifest))


def contains_study(directory: Path, study: Study) -> bool:
    """Return whether `directory` has the conditions of `study`, with any number of seeds."""
    try:
        settings = _get_stored_settings(read_manifest(directory))
        stored = {key: upgrade_stored_config(values) for key, values in settings.items()}
    except InputError:
        return False
    return stored.keys() == {condition.key for condition in study.conditions} and all(
        select_active_settings(stored[candidate.key], candidate.inactive_keys)
        == select_active_settings(candidate.settings, candidate.inactive_keys)
        for candidate in study.conditions
    )


def write_manifest(study: Study, jobs: list[StudyJob], directory: Path) -> None:
    """Write `study.json` for `study` and its `jobs` into `directory`.

    An existing manifest of a different study is kept under another name, with a warning.
    """
    path = directory / MANIFEST_FILE_NAME
    manifest = Manifest(
        format=MANIFEST_FORMAT_VERSION,
        title=study.table.title or directory.name,
        text=study.to_toml(),
        document=study.definition,
        conditions=[
            ConditionEntry(
                name=condition.name,
                factors=condition.factors,
                settings=condition.settings,
                idle=list(condition.inactive_keys),
            )
            for condition in study.conditions
        ],
        runs=[(job.condition_name, job.file) for job in jobs],
    )
    if path.exists() and not _is_continuation(manifest, read_manifest(directory)):
        backups = directory.glob(f"{path.stem}.old-*{path.suffix}")
        if path.read_bytes() not in map(Path.read_bytes, backups):
            emit_warnings(
                f"{path} held another study, which is kept as {move_to_backup(path).name}."
            )
    write_text(path, json.dumps(manifest.model_dump()), force=True)


def _is_continuation(later: Manifest, earlier: Manifest) -> bool:
    """Return whether `later` is the same study as `earlier`, possibly with more runs."""

    def get_identifying_fields(manifest: Manifest) -> list[object]:
        table = normalize_config(manifest.document["study"])
        names = {normalize_config(condition.name) for condition in manifest.conditions}
        return [names, *(table.get(key) or None for key in ("title", "measures", "claims"))]

    files = [{file for _, file in manifest.runs} for manifest in (earlier, later)]
    return get_identifying_fields(later) == get_identifying_fields(earlier) and files[0] <= files[1]
