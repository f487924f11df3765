"""The pictures and the page that describe many runs."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from PIL import Image

from cortexsim._util import atomic
from cortexsim.plot import canvas
from cortexsim.plot.mosaic import Mosaic
from cortexsim.report import pages

if TYPE_CHECKING:
    from cortexsim.simulation import Simulation

LARGEST_MAP = 900


def write_page(folder: Path, template: str, **values: object) -> None:
    atomic.write_text(folder / "report.html", pages.render(template, **values))


def keep_figure(figure: Figure, path: Path) -> str:
    """Save a figure as a PNG file, and give the same as the `src` of an image."""
    picture = canvas.encode(figure, "png", canvas.DPI)
    with atomic.replacing(path) as file:
        file.write(picture)
    return pages.png_uri(picture)


def mosaic_uri(sim: "Simulation") -> str:
    """A simulation's receptive fields as the `src` of an image, at a dot for each pixel."""
    image = Image.fromarray(Mosaic.of(sim.graph, sim.stimuli.patch_shape).draw(sim.basis))
    image.thumbnail((LARGEST_MAP, LARGEST_MAP))
    file = io.BytesIO()
    image.save(file, "png")
    return pages.png_uri(file.getvalue())
