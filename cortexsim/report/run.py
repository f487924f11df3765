"""The picture, page, JSON and table that describe one run."""

import json
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cortexsim import analysis, plot
from cortexsim._util import atomic
from cortexsim.plot import canvas
from cortexsim.report import cards, pages, tables

if TYPE_CHECKING:
    from cortexsim.analysis.cortical_map import Source
    from cortexsim.simulation import Simulation

GLANCE = (
    "energy_neighbours",
    "energy_others",
    "orientation_difference",
    "gabor_r2",
    "kurtosis",
    "recovered_correlation",
)


def write(source: "Source", folder: str | os.PathLike[str], seed: int = 0) -> analysis.Measures:
    """Measure a simulation or a map, and write its report into `folder`.

    The files are receptive_fields.png, metrics.json, neurons.csv and report.html. Each replaces
    an earlier one whole.
    """
    folder, cortex = Path(folder), analysis.CorticalMap.of(source)
    mosaic = plot.Mosaic.of(cortex.graph, cortex.patch_shape)
    picture = write_picture(cortex, folder / "receptive_fields.png", mosaic)

    measures = analysis.measure(cortex, seed)
    metrics = json.dumps(measures.to_json(), indent=2, allow_nan=False)
    atomic.write_text(folder / "metrics.json", metrics + "\n")
    tables.write_csv(folder / "neurons.csv", measures.neurons())

    # Neurons can resemble each other only where there are more of them than dimensions.
    crowded = ["largest_cosine"] if cortex.alive.sum() > cortex.weights.shape[1] else []
    sim = None if isinstance(source, analysis.CorticalMap) else source
    page = pages.render(
        "run.html",
        measures=measures,
        cortex=cortex,
        scalars=measures.scalars(),
        picture=pages.png_uri(picture),
        wiring=pages.data_uri(plot.graph(cortex.graph, canvas.detached((4.4, 4.4)))),
        summary=None if sim is None else sim.summary(),
        learning=None if sim is None else _learning(sim),
        glance={key: analysis.SCALAR_TITLES[key] for key in [*GLANCE, *crowded]},
        claims=analysis.CLAIMS,
        adjusted=measures.adjusted_p(),
        verdicts=cards.verdicts(measures),
        sections=cards.sections(measures, mosaic),
    )
    atomic.write_text(folder / "report.html", page)
    return measures


def write_picture(source: "Source", path: Path, mosaic: plot.Mosaic | None = None) -> bytes:
    """Write the receptive fields as a PNG, and return it. No figure is left open."""
    cortex = analysis.CorticalMap.of(source, samples=False)
    mosaic = mosaic or plot.Mosaic.of(cortex.graph, cortex.patch_shape)
    ax = plot.receptive_fields(cortex, canvas.detached(canvas.fitting(mosaic.shape)), mosaic=mosaic)
    picture = canvas.encode(ax, "png")
    with atomic.replacing(path) as file:
        file.write(picture)
    return picture


def _learning(sim: "Simulation") -> cards.Card:
    sentence = "The quantity that the rule optimizes, which levels off as the map settles."
    return cards.card("learning", "Learning", sentence, partial(plot.learning_curve, sim))
