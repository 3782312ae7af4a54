"""The window's state, with signals that report its changes. No model is a widget.

`run_library` lists the runs. `active_run` evolves one, whose data is a `streamed_run` meanwhile.
`selection` holds the run, controller, board and unit that the panels display, and keeps replaced
edits in `unsaved_edits`. `playback` fetches the selection's episode from a worker and advances
through its timesteps; `stage_playback` subdivides a timestep, and `explanations` gives the reasons
for its answer. `population_loader` fetches the selected generation's population, and `lineage` the
champion's ancestors. `replay_cursor` advances through a stored run's generations.
"""
