"""The components that the panels are built from.

`painting` renders a `Sketch` from `core.drawing` with Qt, and `canvas` with OpenGL. `sketch` is the
widget that shows one, and `plot` the widget for a `Chart`. `common`, `legend` and `title_bar` hold
small widgets and layout helpers, and `style` holds the themes, fonts and icons. `visibility`
signals when a widget is shown or hidden.
"""
