"""Converts worlds, episodes and runs to sketches and charts, for the window and for export.

- `snapshots` extracts one frame from a replay, and draws the controller in it.
- `world` draws that frame over its `grid`, with any `population_overlay`. A task without a grid is
  drawn by `world_image`.
- `annotations` adds text beside a world, `world_legend` explains its marks, and `thumbnails` draws
  several worlds together.
- `raster` turns an episode into rows of colours, and `charts` turns a run's history into curves.

All results are plain data that depend on no graphics library.
"""
