"""The maps and Fig. 1 as HTML. The templates escape all text, so a label is never markup."""

import base64
import io
from collections.abc import Hashable

import jinja2
import numpy as np
from PIL import Image

from cortexsim._util.threads import serial_blas
from cortexsim.engine.scheduler import PHASES
from cortexsim.lab import signals
from cortexsim.lab.trial import Trial
from cortexsim.topology import Wiring

MOST_EDGES_DRAWN = 3_000


# The products here are small, and BLAS's idle threads would spin on the browser's core.
@serial_blas()
def cortex(trial: Trial, selected: Hashable | None, all_edges: bool) -> str:
    """The map, in the mosaic's own pixels, with the selected neuron and its neighbours marked."""
    sim, mosaic = trial.sim, trial.mosaic
    marks = {}
    if selected is not None:
        neuron = sim.neurons[selected]
        kinds = dict.fromkeys(neuron.targets, "target") | {
            sender: "sender" if strength > 0 else "inhibitor"
            for sender, strength in neuron.synapses.items()
        }
        marks = {sim.neurons.row(k): kind for k, kind in (kinds | {selected: "selected"}).items()}
    edges: list = []
    if all_edges and sim.graph.number_of_edges() <= MOST_EDGES_DRAWN:
        links = Wiring.of(sim.graph).among(sim.alive).incoming.tocoo()
        edges = np.c_[mosaic.centres[links.row], mosaic.centres[links.col]].tolist()
    return _TEMPLATES.get_template("cortex.html").render(
        trial=trial,
        picture=mosaic.draw(sim.basis),
        marks=marks,
        edges=edges,
        order=trial.order(),
    )


@serial_blas()
def figure(trial: Trial, label: Hashable, rule: str) -> str:
    """Fig. 1 for one neuron. `rule` is the rule's name in the menu."""
    sim, found = trial.sim, signals.read(trial, label)
    basis = sim.basis
    # The curve of f reaches past this patch's u, so that its dot is always on it.
    reach = max(4.0, 1.15 * abs(found.u or 0))
    across = np.linspace(-1, 1, 41, dtype=np.float32)
    outputs = sim.rule.fire(reach * across)
    return _TEMPLATES.get_template("figure.html").render(
        vars(found),
        trial=trial,
        label=label,
        rule=rule,
        fields=[basis[sim.neurons.row(message.sender)] for message in found.inbox],
        curve=np.c_[across, outputs / outputs.max()].tolist(),
        dot=None if found.y is None else ((found.u or 0) / reach, found.y / outputs.max()),
        descriptions=PHASES,
    )


def png(pixels: np.ndarray, zoom: int = 1) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)).save(file, "png", compress_level=1)
    return file.getvalue()


def _address(pixels: np.ndarray) -> str:
    return "data:image/png;base64," + base64.b64encode(png(pixels)).decode()


def _tile(field: np.ndarray, shape: tuple[int, int]) -> str:
    """One field in grey, at its own contrast."""
    grey = 127.5 + 127.5 * field / (np.abs(field).max() or 1)
    return _address(np.rint(grey).astype(np.uint8).reshape(shape))


def _number(value: float | None) -> str:
    if value is None:
        return "?"
    size = abs(value)
    digits = ".2f" if size < 100 else ".0f" if size < 1e5 else ".0e"
    return f"{value:z{digits}}".replace("-", "−")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cortexsim.lab", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters.update(address=_address, tile=_tile, number=_number)
