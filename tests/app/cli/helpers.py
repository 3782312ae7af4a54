"""Settings of a short run, as a dictionary and as `--set` options."""

from tests.helpers import format_set_options, make_small_config

SETTINGS = make_small_config(evolution__population=150)
SET_OPTIONS = format_set_options(SETTINGS)
