"""The panels that follow the current timestep, in the Watch and Inspect workspaces.

`world` receives a snapshot of the world, `network` one of the controller, and `why` the timestep's
explanation. `network` shows a lattice controller with `tissue` and `stages`. `card` shows and edits
one neuron, with `card_controls` and `number_editor`.
"""
