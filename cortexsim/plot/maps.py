"""Maps of what the neurons prefer: on the graph, smoothed over a sheet, and on the retina."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba_array
from scipy import ndimage

from cortexsim._util import checks
from cortexsim.analysis.measures import Measures
from cortexsim.plot import canvas, fields
from cortexsim.plot.mosaic import Mosaic

LABELS = {
    "orientation": "orientation (degrees)",
    "phase": "phase (degrees)",
    "frequency": "frequency (cycles per pixel)",
    "x": "field position, rightward (pixels)",
    "y": "field position, upward (pixels)",
    "wins": "share of samples won",
    "neighbour_distances": "distance to neighbours' weights",
}
SIZE = (4.6, 3.8)


def feature_map(measures: Measures, feature: str = "orientation", ax: Axes | None = None) -> Axes:
    """Each neuron's "orientation", "phase", "frequency", "x" or "y" as a coloured tile.

    This works on any graph. Poor fits are grey, and lesioned neurons are crossed out.
    """
    if checks.choice("feature", feature, LABELS) in ("x", "y"):
        values = measures.trusted("position")[:, "xy".index(feature)]
    elif feature == "wins":
        values = measures["quantization"].wins
    elif feature == "neighbour_distances":
        values = measures[feature]
    else:
        values = measures.trusted(feature)
    cortex, known = measures.map, np.isfinite(values)
    mosaic = Mosaic.of(cortex.graph, cortex.patch_shape)
    colours = _colours(feature, values[known])
    tiles = np.where(known[:, None], colours.to_rgba(values), to_rgba_array("#e6e9ed"))
    tiles = np.rint(255 * tiles).astype(np.uint8)[:, None, None]
    ax = fields.show(mosaic.compose(tiles, cortex.alive), canvas.axes(ax, SIZE))
    if feature == "orientation" and len(values) <= 1000:
        # The picture's y runs downwards, so angles are mirrored.
        bars = _bars(mosaic.centres[known], -values[known], 0.6 * min(mosaic.tile))
        width = np.clip(25 * min(mosaic.tile) / max(mosaic.shape), 0.4, 1.6)
        ax.add_collection(LineCollection(bars, colors="white", linewidths=width), autolim=False)
    _key(ax, colours, feature)
    return ax


def orientation_map(measures: Measures, ax: Axes | None = None) -> Axes:
    """Orientation smoothed over a flat sheet, with its pinwheels if it has columns.

    Pinwheels are white where orientation turns with a path around them, and black where against.
    """
    found = measures["orientation_map"]
    raster, colours = found.raster, _colours("orientation")
    # The complex field is interpolated, since interpolating angles would smear 179° into 1°.
    zoom = int(np.clip(400 // max(found.field.shape), 1, 12))
    field = ndimage.zoom(found.field, zoom, order=1, mode="nearest", grid_mode=True)
    picture = colours.to_rgba(np.degrees(np.angle(field)) / 2 % 180)
    picture[..., 3] = np.kron(raster.covered, np.ones((zoom, zoom)))
    half_x, half_y = np.divide(raster.pixel, 2)
    (left, right), (bottom, top) = raster.x[[0, -1]], raster.y[[0, -1]]
    extent = left - half_x, right + half_x, bottom - half_y, top + half_y
    ax = canvas.axes(ax, SIZE)
    ax.imshow(picture, origin="lower", extent=extent)
    if "pinwheel_density" in measures:
        faces = np.where(found.signs > 0, "white", canvas.INK)
        size = np.clip(1200 / (len(faces) + 1), 8, 40)
        x, y = found.centres.T
        ax.scatter(x, y, s=size, c=list(faces), edgecolors=canvas.INK, linewidths=0.8)
    ax.set_axis_off()
    _key(ax, colours, "orientation")
    return ax


def retinal_orientation(measures: Measures, ax: Axes | None = None) -> Axes:
    """Each good fit as a bar, at its own angle and its own place in the image patch."""
    orientation, position = measures.trusted("orientation"), measures.trusted("position")
    known, colours = np.isfinite(orientation), _colours("orientation")
    height, width = measures.map.patch_shape or (1, 1)
    ax = canvas.chart(canvas.axes(ax, SIZE), LABELS["x"], LABELS["y"])
    scale = np.clip(12 / np.sqrt(known.sum() + 1), 0.35, 1)
    bars = _bars(position[known], orientation[known], scale * width / 12)
    lines = LineCollection(bars, colors=colours.to_rgba(orientation[known]), capstyle="round")
    lines.set_linewidth(2.4 * scale)
    ax.add_collection(lines)
    ax.set(xlim=(-width / 2, width / 2), ylim=(-height / 2, height / 2), aspect="equal")
    _key(ax, colours, "orientation")
    return ax


def _colours(feature: str, values: np.ndarray | None = None) -> ScalarMappable:
    if feature in ("orientation", "phase"):
        return ScalarMappable(Normalize(0, 180), canvas.ANGLES)
    limits = (values.min(), values.max()) if values is not None and len(values) else (0, 1)
    return ScalarMappable(Normalize(*limits), matplotlib.colormaps["viridis"])


def _bars(centres: np.ndarray, degrees: np.ndarray, length: float) -> list[np.ndarray]:
    half = length / 2 * np.c_[np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]
    return list(np.stack([centres - half, centres + half], axis=1))


def _key(ax: Axes, colours: ScalarMappable, feature: str) -> None:
    ticks = range(0, 181, 45) if feature in ("orientation", "phase") else None
    style: dict[str, Any] = {"ticks": ticks, "shrink": 0.75, "aspect": 22, "pad": 0.03}
    ax.figure.colorbar(colours, ax=ax, label=LABELS[feature], **style)
