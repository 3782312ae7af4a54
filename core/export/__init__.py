"""Exports runs and controllers in formats for use outside antlab.

`dispatch` selects a format by the file's suffix. `figures` and `animation` draw the results of
analyses, and `robot_code` wraps a controller's tables as C or MicroPython. `html` renders the
templates for reports and notebooks.
"""
