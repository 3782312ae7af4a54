"""The application layer: the command line, the window and the window's worker jobs.

Each package imports only those after it: `cli`, `window`, `presenters`, `models`, `jobs`.
In the window, data flows one way: panel, command, worker, model, panel.
"""
