"""The projection of a 3-D lattice of neurons into a 2-D `Sketch`.

A controller describes one timestep with the types in `snapshot`. `layers` draws that through a
`projection`, between the sensor and behaviour labels in the `margins`.
"""
