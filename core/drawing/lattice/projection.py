"""The orthographic projection from lattice coordinates to sketch coordinates."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from antlab.core.jit.arrays import Floats

DEFAULT_AZIMUTH, DEFAULT_ELEVATION = 16.0, 29.0
LAYER_TITLE_HEIGHT = 1.5  # in sketch units, above each layer in the flat view


class Viewpoint(NamedTuple):
    """The camera for a lattice, which always looks from above. Angles are in degrees."""

    azimuth: float = DEFAULT_AZIMUTH
    elevation: float = DEFAULT_ELEVATION
    layer_spacing: float = 1.0
    """A factor on the layers' distance. At 1, they just avoid overlapping at the default angles."""
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)
    is_flat: bool = False
    """Whether the layers are drawn side by side instead of stacked."""
    hidden_layers: frozenset[int] = frozenset()
    """The z coordinates of the layers that are not drawn."""


class Projection(NamedTuple):
    """A callable mapping from lattice coordinates to sketch coordinates."""

    layers: list[int]
    """The z coordinates of the visible layers, from the bottom."""
    axes: Floats
    """Shape (2, 2): the sketch vectors of one step along the lattice's x and y axes."""
    origins: Floats
    """Shape (layer_count, 2): the sketch position of site (0, 0) in each layer."""
    tile_size: float
    """The side length of a tile in sketch units, before foreshortening."""
    vertical_scale: float
    """The projected length of a vertical line as long as a tile's side. 0 in the flat view."""

    def __call__(self, sites: Any) -> Floats:
        """Return the sketch positions (..., 2) of `sites` (..., 3), whose z must be an integer."""
        sites = np.asarray(sites)
        return np.asarray(sites[..., :2] @ self.axes + self.origins[sites[..., 2].astype(int)])


def _lay_out_stacked(
    size: tuple[int, int, int], layer_count: int, view: Viewpoint
) -> tuple[Floats, Floats]:
    """Return the projected axes and each layer's offset, in tiles, for the 3-D view."""
    azimuth, elevation, default_azimuth, default_elevation = np.radians(
        [*view[:2], DEFAULT_AZIMUTH, DEFAULT_ELEVATION]
    )
    axes = np.array([[np.cos(azimuth), np.sin(azimuth)], [-np.sin(azimuth), np.cos(azimuth)]])
    clearance = min(size[1] / np.cos(default_azimuth), size[0] / np.sin(default_azimuth)) + 1.5
    layer_step = view.layer_spacing * clearance * np.tan(default_elevation) * np.cos(elevation)
    return axes * (1, np.sin(elevation)), np.arange(layer_count)[:, None] * (0, -layer_step)


def _lay_out_flat(
    size: tuple[int, int, int], layer_count: int, area_size: Floats
) -> tuple[Floats, Floats]:
    """Return the axes and each layer's offset, in tiles, in the grid that maximises tile size."""

    def compute_tile_size(column_count: int) -> float:
        rows = -(-layer_count // column_count)
        layer_height = max(area_size[1] / rows - LAYER_TITLE_HEIGHT, 0.1)
        return float(min(area_size[0] / column_count / (size[0] + 0.6), layer_height / size[1]))

    column_count = max(range(1, layer_count + 1), key=compute_tile_size)
    rows, column = np.divmod(np.arange(layer_count), column_count)
    pitch = size[0] + 0.6, size[1] + LAYER_TITLE_HEIGHT / compute_tile_size(column_count)
    return np.eye(2), np.column_stack([column, -rows]) * pitch


def fit_projection(
    size: tuple[int, int, int], view: Viewpoint, area_origin: Floats, area_size: Floats
) -> Projection:
    """Return the projection that fits a lattice of `size` (x, y, z) into a rectangle.

    The rectangle is given by its top left `area_origin` and its `area_size`. The zoom and pan of
    `view` are applied after fitting.
    """
    layers = [z for z in range(size[2]) if z not in view.hidden_layers]
    layer_count = max(len(layers), 1)
    axes, offsets = (
        _lay_out_flat(size, layer_count, area_size)
        if view.is_flat
        else _lay_out_stacked(size, layer_count, view)
    )
    corners = np.array(list(product((-0.5, size[0] - 0.5), (-0.5, size[1] - 0.5)))) @ axes
    low, high = corners.min(axis=0) + offsets.min(axis=0), corners.max(axis=0) + offsets.max(axis=0)
    title_size = np.array([0, LAYER_TITLE_HEIGHT * view.is_flat])
    tile_size = float(((area_size - title_size) / (high - low)).min()) * view.zoom
    origins = np.zeros((size[2], 2))
    centre = area_origin + (area_size + title_size) / 2 + view.pan
    origins[layers] = centre + (offsets[: len(layers)] - (low + high) / 2) * tile_size
    vertical_scale = 0 if view.is_flat else tile_size * float(np.cos(np.radians(view.elevation)))
    return Projection(layers, axes * tile_size, origins, tile_size, vertical_scale)
