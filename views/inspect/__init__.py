"""The tabs of the microscope, the analysis panel of the Inspect workspace.

Each receives the result of an analysis from its presenter in `app.presenters.microscope`, and
reports the user's input as signals.
"""
