"""Pictures and charts as plain data, so that the window and exported figures look the same.

A `sketch` or a `chart` is built with the colours of a `theme`. `figure` draws them with matplotlib,
and the widgets in `views` with Qt and OpenGL. `multiples` lays out several charts as one sketch,
`lattice` projects a 3-D lattice of neurons into one, and `numbers` formats axis labels.
"""
