"""The main window, with its docks, menus and persistent state.

`launch` opens `main_window`, which creates the presenters and passes their panels to `docks`.
Actions in `menus` and `toolbar` call commands, including the file commands in `documents` and
`exports`. `status_bar` shows the workers' progress. `window_state` saves and restores the form,
the selection and the workspace.
"""
