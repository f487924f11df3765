"""The picture, page, JSON and table that describe one run."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from cortexsim import analysis
from cortexsim._util import atomic
from cortexsim.analysis import tuning
from cortexsim.plot.mosaic import picture_of
from cortexsim.report import cards, pages, tables

if TYPE_CHECKING:
    from cortexsim.analysis.cortical_map import Source

PICTURE_WIDTH = 1120


def write(source: "Source", folder: str | os.PathLike[str], seed: int = 0) -> analysis.Measures:
    """Measure a simulation or a map, and write its report into `folder`.

    The files are receptive_fields.png, metrics.json, neurons.csv and report.html. Each replaces
    an earlier one whole. If the source of the stimuli is missing, none is written.
    """
    folder, cortex = Path(folder), analysis.CorticalMap.of(source)
    picture = write_picture(cortex, folder / "receptive_fields.png")
    measures = analysis.measure(cortex, seed)
    metrics = json.dumps(measures.to_json(), indent=2, allow_nan=False)
    atomic.write_text(folder / "metrics.json", metrics + "\n")
    tables.write_csv(folder / "neurons.csv", measures.neurons())

    page = pages.render(
        "run.html",
        measures=measures,
        cortex=cortex,
        scalars=measures.scalars(),
        picture=pages.png_uri(picture),
        sim=None if source is cortex else source,
        titles=analysis.SCALAR_TITLES,
        meanings=analysis.MEANINGS,
        macaque=(tuning.MACAQUE_CIRCULAR_VARIANCE[1], tuning.MACAQUE_HALF_BANDWIDTH),
        verdicts=cards.verdicts(measures),
        card=cards.Cards(measures),
    )
    atomic.write_text(folder / "report.html", page)
    return measures


def write_picture(source: "Source", path: Path) -> bytes:
    """Write the receptive fields as a PNG, and return it."""
    image = Image.fromarray(picture_of(analysis.CorticalMap.of(source, samples=False))).convert(
        "RGB"
    )
    zoom = max(1, PICTURE_WIDTH // max(image.size))
    picture = pages.png(
        image.resize((zoom * image.width, zoom * image.height), Image.Resampling.NEAREST)
    )
    with atomic.replacing(path) as file:
        file.write(picture)
    return picture
