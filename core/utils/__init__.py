"""General utilities that know nothing of tasks or controllers.

`arguments` converts numpy arguments, `cache` holds recently used values, and `files` reads and
writes. `formatting` turns values into text. There are also `progress` callbacks and the `version`.
"""
