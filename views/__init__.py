"""The window's Qt widgets. Data comes in through `show_…` methods, and input leaves as signals.

No widget knows a model or runs a kernel. `evolve`, `inspect` and `studies` hold the panels of one
workspace each, and `watch` those that two workspaces share. `manual` is the documentation browser,
and `widgets` holds the components that all of them are built from.
"""
