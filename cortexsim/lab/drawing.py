"""The page as HTML. The templates escape all text, so a label is never markup."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from cortexsim._util import paths
from cortexsim._util.text import printable
from cortexsim.lab import guide, menus, order, png, signals, views
from cortexsim.lab.trial import Trial
from cortexsim.plot.scales import Scale
from cortexsim.topology import Wiring

if TYPE_CHECKING:
    from cortexsim.lab.page import Page

MOST_EDGES_DRAWN = 3_000


def page(page: "Page") -> str:
    bench = page.bench
    side, label = bench.selected
    trial = bench.trials[side]
    is_probing = page.view == views.RESPONSE
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        bench=bench,
        guide=guide,
        menus=menus,
        views=views,
        maps=[_map(page, side) for side in range(len(bench.trials))],
        notes=[paths.without_home(note) for note in bench.notes()],
        # From 0 to 2 on the grid, and over the same couplings on any other graph.
        most_alpha=float(f"{2.2 * bench.trials[0].default_alpha:.1g}"),
        stimulus=_stimulus(page, trial, label) if is_probing else None,
        figure=None if is_probing else _figure(trial, label),
    )


def _map(page: "Page", side: int) -> dict[str, Any]:
    """One map, with the selected neuron and its neighbours marked."""
    trial, (selected_side, selected) = page.bench.trials[side], page.bench.selected
    sim, marks, edges = trial.sim, {}, []
    picture = views.picture(trial, page.view, views.Screen.of(sim).placed(page.probe))
    if side == selected_side:
        neuron = sim.neurons[selected]
        kinds = dict.fromkeys(neuron.targets, "target") | {
            sender: "sender" if strength > 0 else "inhibitor"
            for sender, strength in neuron.synapses.items()
        }
        marks = {sim.neurons.row(k): kind for k, kind in (kinds | {selected: "selected"}).items()}
    if page.tool == "Wire" and sim.graph.number_of_edges() <= MOST_EDGES_DRAWN:
        links, centres = (
            Wiring.of(sim.graph).among(sim.alive).incoming.tocoo(),
            picture.mosaic.centres,
        )
        edges = np.c_[centres[links.row], centres[links.col]].tolist()
    return {
        "trial": trial,
        "picture": picture,
        "marks": marks,
        "edges": edges,
        "cursor": page.cursor[1] if page.cursor[0] == side else trial.tiling.middle,
        "bars": order.bars(trial),
        "left_share": views.eyes(sim).left_share if page.view == views.EYES else None,
    }


def _figure(trial: Trial, label: Hashable) -> dict[str, Any]:
    """Fig. 1 for one neuron."""
    sim, found = trial.sim, signals.read(trial, label)
    basis, curve, dot = sim.basis, [], None
    if sim.rule.drive == "product":
        # The curve of f reaches past this patch's u, so that its dot is always on it.
        reach = max(4.0, 1.15 * abs(found.u or 0))
        across = np.linspace(-1, 1, 41, dtype=np.float32)
        outputs = sim.rule.fire(reach * across)
        curve = np.c_[across, outputs / outputs.max()].tolist()
        dot = None if found.y is None else ((found.u or 0) / reach, found.y / outputs.max())
    return {
        "trial": trial,
        "label": label,
        "signals": found,
        "fields": [basis[sim.neurons.row(message.sender)] for message in found.inbox],
        "curve": curve,
        "dot": dot,
    }


def _stimulus(page: "Page", trial: Trial, label: Hashable) -> dict[str, Any]:
    """The probe, and on a retina the selected neuron's window, as shares of the screen."""
    sim, row = trial.sim, trial.sim.neurons.row(label)
    screen, window = views.Screen.of(sim), None
    if sim.centres is not None:
        x, y = (sim.centres[row] - (screen.x, screen.y)) / screen.side
        window = 0.5 + x, 0.5 - y, max(sim.stimuli.patch_shape or ()) / screen.side / 2
    return {
        "pixels": screen.showing(screen.placed(page.probe)),
        "window": window,
        "label": label,
        "field": _tile(sim.basis[row], trial),
    }


def _tile(field: np.ndarray, trial: Trial) -> str:
    """One field in grey, at its own contrast, with two eyes side by side."""
    grey = np.rint(127.5 + 127.5 * field / (np.abs(field).max() or 1)).astype(np.uint8)
    return png.address(np.hstack(list(grey.reshape(-1, *trial.sim.stimuli.patch_shape or ()))))


def _key(scale: Scale) -> str:
    low, high = scale.limits or (0, 1)
    return png.address(scale.paint(np.linspace(low, high, 64))[None])


def _number(value: float | None) -> str:
    if value is None:
        return "?"
    size = abs(value)
    digits = ".2f" if size < 100 else ".0f" if size < 1e5 else ".0e"
    return f"{value:z{digits}}".replace("-", "−")


def _harmless(value: object) -> object:
    return value if hasattr(value, "__html__") else printable(value)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cortexsim.lab", "assets"),
    autoescape=True,
    finalize=_harmless,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters.update(address=png.address, tile=_tile, key=_key, number=_number)
