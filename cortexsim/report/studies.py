"""The page that describes many runs, with its figures."""

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from PIL import Image

from cortexsim.plot import canvas
from cortexsim.plot.mosaic import Mosaic
from cortexsim.report import pages

if TYPE_CHECKING:
    from cortexsim.simulation import Simulation

LARGEST_MAP = 900


def study_files(
    template: str, figures: Mapping[str, Figure | None], **values: object
) -> dict[str, bytes]:
    """report.html and a PNG for each named figure, by their file names."""
    pictures = {name: canvas.encode(it, "png", canvas.DPI) for name, it in figures.items() if it}
    sources = {name: pages.png_uri(picture) for name, picture in pictures.items()}
    page = pages.render(template, figures=sources, mosaic=_mosaic_uri, **values)
    files = {f"figure-{name}.png": picture for name, picture in pictures.items()}
    return files | {"report.html": page.encode("utf-8", "backslashreplace")}


def _mosaic_uri(sim: "Simulation") -> str:
    """A simulation's receptive fields as the `src` of an image, at a dot for each pixel."""
    image = Image.fromarray(Mosaic.of(sim.graph, sim.stimuli.patch_shape).draw(sim.basis))
    image.thumbnail((LARGEST_MAP, LARGEST_MAP))
    file = io.BytesIO()
    image.save(file, "png")
    return pages.png_uri(file.getvalue())
