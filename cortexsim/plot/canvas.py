"""The axes that plots draw on, their shared style, and saving them."""

import contextlib
import io
import os
from pathlib import Path
from typing import cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from cortexsim._util import atomic, checks

INK, MUTED, FAINT = "#1f2933", "#66727f", "#d5dae0"
BLUE, RED = "#2a68a8", "#c84836"
# A ring of hues of nearly even lightness, so that no angle stands out and 180° meets 0°.
HUES = ["#e5566b", "#e08a2e", "#a9ac2a", "#3fb56f", "#22aebd", "#4a8be8", "#9a6be0", "#d459b5"]
ANGLES = LinearSegmentedColormap.from_list("angles", [*HUES, HUES[0]])
CHART = (4.4, 3.0)
DPI = 160.0
# matplotlib needs some 60 bytes for each dot that it draws.
MOST_DOTS = 6.2e6
# Text that can be searched and edited, in fonts that journals accept.
REAL_TEXT: dict = {"svg.fonttype": "none", "pdf.fonttype": 42}


def detached(size: tuple[float, float] | None = None) -> Axes:
    """Axes on a figure that pyplot does not know: safe in any thread, and freed when dropped.

    Without a size they are a standard chart's, whose fixed margins halve the time to draw it.
    """
    if size is None:
        return Figure(CHART).add_axes((0.17, 0.16, 0.8, 0.75))
    return Figure(size, layout="constrained").add_subplot()


def axes(ax: Axes | None, size: tuple[float, float] = CHART) -> Axes:
    """The caller's axes, or new ones that a notebook or `pyplot.show()` will show."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained").add_subplot()


def chart(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    """Labelled axes in the style of all the charts."""
    ax = axes(ax)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(colors=MUTED, labelsize=9, length=3)
    ax.set_xlabel(xlabel, color=INK, size=10)
    ax.set_ylabel(ylabel, color=INK, size=10)
    return ax


def fitting(shape: tuple[int, int], longest: float = 7.0) -> tuple[float, float]:
    """A figure size in inches for a picture of (height, width) pixels."""
    height, width = (max(1.0, longest * side / max(shape)) for side in shape)
    return width, height


def encode(drawing: Axes | Figure, kind: str, most_dpi: float = 500) -> bytes:
    """A plot as the bytes of a file, with enough dots for every pixel of every tile."""
    figure = cast(Figure, drawing.figure.figure)
    sharp = [
        1.5 * image.get_size()[1] / (ax.get_position().width * figure.get_figwidth())
        for ax in figure.axes
        for image in ax.images
    ]
    most_dpi = min(most_dpi, (MOST_DOTS / figure.get_size_inches().prod()) ** 0.5)
    file = io.BytesIO()
    dpi = min(max([DPI, *sharp]), most_dpi)
    # The settings are global, so they are touched only for the formats that need them.
    with contextlib.nullcontext() if kind == "png" else matplotlib.rc_context(REAL_TEXT):
        figure.savefig(file, format=kind, dpi=dpi, facecolor="white")
    return file.getvalue()


def save(drawing: Axes | Figure, path: str | os.PathLike[str]) -> None:
    """Save a plot as PNG, SVG or PDF, by the ending of `path`.

    Examples:
        >>> cs.plot.save(cs.plot.receptive_fields(sim), "fields.pdf")
    """
    kind = checks.choice("picture format", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))
    picture = encode(drawing, kind[1:])
    with atomic.replacing(path) as file:
        file.write(picture)
