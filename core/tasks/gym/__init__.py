"""Gymnasium environments as tasks: by registered id, or from `make_env` in a task file.

`task` defines the base class `GymTask`, `settings` its settings, and `registered` the kind
`gymnasium`. On construction, `environment_info` inspects the environment: its step `limits`, its
`goal`, its package `versions`, and a `probe` of random episodes. `sensors`, `bins` and `minigrid`
map observations to sensors, and `actions` enumerates the action space.

During a rollout, the kernels in `rules` call back into Python, where `episodes` caches transitions
and a `driver` steps the environment. `novelty` breaks ties in selection, and `renderer` draws
frames. Gymnasium itself is imported only when such a task is created.
"""
