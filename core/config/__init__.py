"""Turning layers of settings into an `Experiment`, in four stages.

    a file, an arm, `vary`, `--set`, the form, or resolved settings
       │  read       reading.read_layer           normalizes and nests the keys of each
    Layer, Layer, …
       │  merge      merging.merge_layers         applies precedence
    RawConfig ◄───── upgrades.upgrade_stored_config, for the settings in a stored file
       │  validate   validation.validate_section  adds preset and defaults, and checks the values
    Settings
       │  build      experiment.build_experiment  constructs the task and the architecture
    Experiment

The last two stages advance section by section, in the order task, controller, evolution, because
the defaults and limits of `[evolution]` come from the built task and architecture. Forks, the form
and `with_settings` read and merge their two layers with `merging.apply_overrides`.

The stages share `raw_config` (operations on keys), `presets`, `kinds` (the classes that a config
selects) and `inheritance` (written versus inherited values). `notices` warns about a result, and
`labels` and `guides` describe settings and presets. `start_controller` holds the controller that a
run may start from, and `interface_signature` checks that a stored genome still fits its task.
"""
