"""Reading the pixels that a widget draws."""

import numpy as np
from PySide6.QtGui import QImage


def grab_pixels(widget):
    """Return a screenshot of `widget` as RGB integers, shape (height, width, 3)."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(int)


def count_amber_pixels(widget):
    """Return the number of pixels in amber, the colour of active neurons."""
    red, green, blue = np.moveaxis(grab_pixels(widget), 2, 0)
    return int(((red > 180) & (green > 110) & (green < 210) & (blue < 60)).sum())
