"""Competition among neurons whose windows overlap, by way of the pixels that they share.

Each neuron leaves a trace of its field f at the pixels of its window: f[p] f[q] for each two of
them. It then reads the sum of all traces there, which gives it Σ_j (f·f_j) f_j over its rivals,
without its knowing who they are.
"""

import math
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from cortexsim._util import checks, limits, threads
from cortexsim.engine.afferents import Rows, tiles
from cortexsim.engine.afferents.windows import Windows
from cortexsim.engine.competition import Competition, propose_alone
from cortexsim.engine.exact import Arithmetic, Projection
from cortexsim.learning import dot, unit

if TYPE_CHECKING:
    from cortexsim.engine.network import Network
    from cortexsim.engine.setup import Setup

# The competition is stiff. Adding this much of w keeps plain iteration from ringing.
DAMPING = 3.0


class Crowding(NamedTuple):
    """What stays the same from step to step.

    Attributes:
        to_pixels, to_dims: between weights and fields, which have the same dot products.
        gains: for each value of a scene, the factor by which fields count there.
        scale: what takes the pool's whole numbers back to the units of the weights.
    """

    to_pixels: Projection
    to_dims: Projection
    gains: np.ndarray
    scale: float


@dataclass(frozen=True)
class Overlap(Competition):
    """Each update loses λ Σ_j (w_k·w_j) w_j, over the neurons whose windows overlap the neuron's.

    λ is `strength` times the size of the neuron's Hebbian term, divided by the number of neurons
    for each dimension at that place. So it holds at a border too, where there are fewer rivals.

    Attributes:
        strength: more gives narrower columns and smaller fields.
        centring: the cost of a weight at the window's rim, on the same scale. It grows with the
            square of the distance from the centre. Without it, fields wander over their windows,
            and the map breaks into patches.
    """

    strength: float = 0.95
    centring: float = 0.7
    retinotopic: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for name in ("strength", "centring"):
            object.__setattr__(self, name, checks.number(name, getattr(self, name), 0, 100))

    def prepare(self, setup: "Setup") -> Crowding:
        sheet = setup.afferents
        assert isinstance(sheet, Windows)
        axes = unit(sheet.whitening)
        # A random field's share of energy at each pixel, and so the neurons for each dimension.
        share = (axes**2).sum(axis=0).reshape(sheet.channels, -1).mean(axis=0)
        crowd = sheet.coverage(np.tile(share / share.max(), sheet.channels)) / len(axes)
        gains = np.maximum(crowd, 1) ** -0.25
        # Fields are rounded to this scale, so that the pool's sums are exact in int32 too.
        rivals = (sheet.coverage(np.ones(axes.shape[1])) * gains**2).max()
        scale = 0.95 * min(tiles.LONGEST_FIELD / gains.max(), math.sqrt(2**31 / rivals))
        limits.require_memory(
            8 * sheet.size * sheet.offsets, "The competition", "Use fewer neurons."
        )
        projections = Projection(axes, np.float32), Projection(axes.T, np.float32)
        return Crowding(*projections, (gains * scale).astype(np.float32), scale**-4)

    def apply(self, network: "Network") -> None:
        sheet, crowding = network.setup.afferents, network.setup.rivalry
        assert isinstance(sheet, Windows)
        pool, lock = np.zeros((sheet.size, sheet.offsets), np.int32), threading.Lock()

        def leave_trace(cell: Any, _: Rows) -> tuple[np.ndarray, np.ndarray]:
            field, scale = crowding.to_pixels.in_units(unit(cell.ahead))
            field *= scale.astype(np.float32)
            rounded = cell.field.spread(field, crowding.gains)
            pixels, trace = cell.field.trace(rounded)
            with lock:
                pool[pixels] += trace
            return field, rounded

        fields = network.each(leave_trace)
        whole, units = Arithmetic(np.float32, True).whole(pool, None, tiles.LONGEST_FIELD)
        units = (units[:, 0] * crowding.gains * crowding.scale * self.strength).astype(np.float32)

        def turn_away(k: int) -> None:
            cell: Any = network.cells[k]
            field, rounded = fields[k]
            push = cell.field.collect(rounded, whole, units).reshape(field.shape)
            push += self.centring * cell.field.eccentricity * field
            _propose_against(cell, crowding.to_dims(push))

        threads.shared(turn_away, len(network), network.workers)


def _propose_against(cell: Any, push: np.ndarray) -> None:
    found, w = cell.evidence, unit(cell.ahead)
    size = np.abs(dot(found.hebbian, w))
    push -= (dot(push, w) + DAMPING) * w
    cell.evidence = found._replace(hebbian=found.hebbian - size * push)
    propose_alone(cell)
    cell.evidence = found
