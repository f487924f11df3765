"""What keeps neurons from becoming copies of each other."""

from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx
import numpy as np

from cortexsim._util import checks, threads
from cortexsim.engine.backend import Backend, Lesson
from cortexsim.engine.orthogonal import orthonormalized, turned_towards
from cortexsim.errors import GraphError, SettingError
from cortexsim.learning import length, unit
from cortexsim.topology.wiring import Wiring, frozen_copy, in_order_of

REPULSION = 0.4
# The repulsion is stiff. Adding this much of w shortens the step enough for it not to ring.
DAMPING = 2.0


class Population(NamedTuple):
    """Who takes part in a step's decorrelation, and with what means.

    Attributes:
        alive, moving: a boolean for each neuron. Only the moving ones may change.
        inhibitory: the lateral wiring; None for all to all.
        lesson: the step's settings, which say how precise its arithmetic must be.
    """

    alive: np.ndarray
    moving: np.ndarray
    inhibitory: Wiring | None
    lesson: Lesson
    workers: int


class Decorrelation:
    def apply(self, backend: Backend, weights: np.ndarray, population: Population) -> np.ndarray:
        """The moving neurons' new weights, from the backend's proposals."""
        raise NotImplementedError

    def wiring(self, excitatory: Wiring, dims: int) -> Wiring | None:
        """The lateral connections in the neurons' order, or None if all affect all."""
        return None


@dataclass(frozen=True)
class Symmetric(Decorrelation):
    """Replace the raw updates by the nearest orthonormal vectors. This needs a view of them all.

    More neurons than dimensions cannot be orthogonal. They repel those most like them instead,
    and are then spread evenly over the dimensions (a tight frame).
    """

    def apply(self, backend: Backend, weights: np.ndarray, population: Population) -> np.ndarray:
        alive, moving, _, lesson, workers = population
        dtype = lesson.arithmetic.dtype
        if alive.sum() > weights.shape[1]:
            return unit(orthonormalized(_repelled(backend, population), dtype))[moving[alive]]
        updates, resting = backend.proposals()[moving], weights[alive & ~moving]
        if len(resting):
            # Twice, because the first pass leaves rounding errors that would grow step by step.
            for _ in range(2):
                updates -= (updates @ resting.T) @ resting
        if lesson.pace.rough:
            return turned_towards(weights[moving], updates, workers)
        return orthonormalized(updates, dtype)


@dataclass(frozen=True)
class LateralInhibition(Decorrelation):
    """Neurons turn away from each other by messages alone, in the spirit of Földiák (1990).

    Attributes:
        graph: who inhibits whom, on the simulation's nodes, with weights from 0 to 1. None is all
            to all. Neurons that do not inhibit each other are free to become copies.
        rounds: how many rounds of messages each step has.
    """

    graph: nx.Graph | None = field(default=None, hash=False)
    rounds: int = 4

    def __post_init__(self) -> None:
        object.__setattr__(self, "rounds", checks.integer("rounds", self.rounds, 1, 1000))
        if self.graph is not None:
            strengths = Wiring.of(self.graph).incoming.data
            if ((strengths < 0) | (strengths > 1)).any():
                raise GraphError(
                    "The inhibitory graph's weights must lie between 0 and 1, where 1 removes a "
                    "correlation entirely. Rescale them, or leave them out."
                )
            object.__setattr__(self, "graph", frozen_copy(self.graph))

    def apply(self, backend: Backend, weights: np.ndarray, population: Population) -> np.ndarray:
        for _ in range(self.rounds):
            backend.inhibit(population.inhibitory, population.moving, population.workers)
        return unit(backend.proposals()[population.moving])

    def __repr__(self) -> str:
        reach = "all to all" if self.graph is None else f"{self.graph.number_of_edges():,} edges"
        return f"LateralInhibition({reach}, rounds={self.rounds})"

    def wiring(self, excitatory: Wiring, dims: int) -> Wiring | None:
        if self.graph is not None:
            return Wiring.of(in_order_of(self.graph, excitatory.labels, "inhibitory graph"))
        if len(excitatory) > dims:
            raise SettingError(
                f"All-to-all inhibition cannot decorrelate {len(excitatory)} neurons in {dims} "
                "dimensions. Keep more dimensions, or use symmetric decorrelation."
            )
        return None


def _repelled(backend: Backend, population: Population) -> np.ndarray:
    """The living neurons' updates, less a multiple of Σ (w_k·w_j)³ w_j: large for near copies."""
    alive, moving, _, lesson, workers = population
    ahead = lesson.look_ahead(*backend.state())[alive]
    others = ahead.astype(np.float32)

    def push(rows: slice) -> np.ndarray:
        overlaps = others[rows] @ others.T
        np.fill_diagonal(overlaps[:, rows], 0)
        return np.asarray((overlaps * overlaps * overlaps) @ others)

    pushes = np.concatenate(list(threads.in_order(push, threads.slices(len(ahead), 256), workers)))
    # In proportion to the Hebbian term, so that it weighs the same under any learning method.
    hebbian = np.einsum("ij,ij->i", backend.evidence().hebbian[alive], ahead)
    strength = REPULSION * lesson.pace.rate * np.abs(hebbian).mean()
    updates = backend.proposals()[alive] - strength * (pushes - DAMPING * ahead)
    resting = ~moving[alive]
    updates[resting] = ahead[resting] * length(updates[~resting]).mean()
    return updates
