"""The default sign-following task."""

import antlab

TASK = antlab.load_experiment("signs").task
