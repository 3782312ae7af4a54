"""The presenters, which connect the panels in `views` to the models.

A panel's signal calls a method of its presenter or, if several panels share it, of `commands` or
`generation_commands`. The method changes a model or submits a job. The model then emits a signal,
and the presenter updates the panel. `context` holds the workers, models, commands and `dialogs`
that all presenters share. `microscope` has the presenters of the Inspect workspace's tabs.
"""
