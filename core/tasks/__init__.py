"""The built-in tasks, and the base classes for user-defined ones. No task imports a controller.

- `signs`, `tiling`: the built-in tasks. In each, `__init__` defines the `Task`, `board_generator`
  turns a random key into boards, `rules` has the kernels that sense, act and score in one world,
  and `batched` applies the same rules to many boards in lockstep.
- `custom`: user-defined tasks whose rules numba compiles, and the loading of task files.
- `gym`: Gymnasium environments as tasks.
- `registry`: maps each value of `task.kind` to its class.
"""
