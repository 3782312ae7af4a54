"""The panels of the Studies workspace.

`builder` selects or defines a study. `results` receives its summary as runs finish, and `figures`
plots that summary.
"""
