import tomllib

import antlab
from antlab.core.config.raw_config import flatten_config

TWO_CONTROLLERS = {"controller.kind": ["experts", "recurrent"]}


def get_condition_values(source, key, settings=None):
    """Return each condition's value of `key`, after checking that the study's text gives it too."""
    study = antlab.load_study(source, settings=settings)
    reloaded = antlab.load_study(tomllib.loads(study.to_toml()))
    assert list(reloaded.iterate_jobs()) == list(study.iterate_jobs())
    return [flatten_config(condition.settings).get(key) for condition in study.conditions]
