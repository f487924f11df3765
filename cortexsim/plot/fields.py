"""Receptive fields, drawn where their neurons are."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from cortexsim.analysis.cortical_map import CorticalMap
from cortexsim.analysis.measures import Measures
from cortexsim.plot import canvas
from cortexsim.plot.mosaic import Mosaic, picture_of

if TYPE_CHECKING:
    from cortexsim.analysis.cortical_map import Source


def receptive_fields(
    source: "Source", ax: Axes | None = None, *, field: str = "basis", mosaic: Mosaic | None = None
) -> Axes:
    """Each neuron's "basis" function or its "filters" row, as a tile at its node's position.

    Lesioned neurons are crossed out. The axes count pixels of the mosaic, so marks can be added
    at `mosaic.centres`. Passing a `mosaic` saves placing the tiles again.
    """
    return show(picture_of(CorticalMap.of(source, samples=False), field, mosaic), ax)


def gabor_fits(measures: Measures, ax: Axes | None = None) -> Axes:
    """The fitted Gabor functions, laid out like the fields. Poor fits are faded."""
    gabors, cortex = measures["gabors"], measures.map
    mosaic = Mosaic.of(cortex.graph, cortex.patch_shape)
    picture = mosaic.draw(gabors.fitted, cortex.alive)
    opacity = np.where(gabors.good, 255, 60).astype(np.uint8)[:, None, None, None]
    picture[..., 3] = mosaic.compose(opacity, cortex.alive)[..., 3]
    return show(picture, ax)


def show(picture: np.ndarray, ax: Axes | None) -> Axes:
    """Draw a mosaic's picture, with y counted down from its top."""
    height, width = picture.shape[:2]
    ax = canvas.axes(ax, canvas.fitting((height, width)))
    # Small pictures stay crisp, and large ones are shrunk without moiré.
    interpolation = "nearest" if max(height, width) < 500 else "antialiased"
    ax.imshow(picture, extent=(0, width, height, 0), interpolation=interpolation)
    ax.set_axis_off()
    return ax
