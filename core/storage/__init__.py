"""The file formats: runs, controllers, boards and experiments.

`run_file` opens transactions on a run's SQLite file, and each yields the `run_tables`. Their blobs
are compressed `frames`, and a `checkpoint` is split into several. `run_writer` adds one transaction
for each save, and `run_copy` copies a file; both hold its `write_lock`. `migrations` upgrades run
files of earlier formats, and `temporary` manages the files of runs that have no output path.

`controller_file` (JSON) and `board_file` (TOML) convert between objects and text in both
directions. `experiment_file` writes an experiment as TOML.
"""
