"""What keeps neurons from becoming copies of each other."""

from dataclasses import dataclass, field
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import linalg

from cortexsim import checks, threads
from cortexsim.engine.backend import Backend
from cortexsim.errors import GraphError, SettingError
from cortexsim.learning import unit
from cortexsim.topology.wiring import Wiring, in_order_of

REPULSION = 0.4


class Population(NamedTuple):
    """Who takes part in a step's decorrelation, and with what means.

    Attributes:
        alive, moving: a boolean for each neuron. Only the moving ones may change.
        inhibitory: the lateral wiring; None for all to all.
        dtype: the precision that the step's arithmetic calls for.
    """

    alive: np.ndarray
    moving: np.ndarray
    inhibitory: Wiring | None
    dtype: type[np.floating]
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
        alive, moving, _, dtype, workers = population
        proposals = backend.proposals()
        if alive.sum() > weights.shape[1]:
            repelled = _repelled(proposals[alive], weights[alive], moving[alive], workers)
            return unit(orthonormalized(repelled, dtype, workers))[moving[alive]]
        updates, resting = proposals[moving], weights[alive & ~moving]
        if len(resting):
            # Twice, because the first pass leaves rounding errors that would grow step by step.
            for _ in range(2):
                updates -= (updates @ resting.T) @ resting
        return orthonormalized(updates, dtype, workers)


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
            object.__setattr__(self, "graph", nx.freeze(self.graph.copy()))

    def apply(self, backend: Backend, weights: np.ndarray, population: Population) -> np.ndarray:
        for _ in range(self.rounds):
            backend.inhibit(population.inhibitory, population.moving, population.workers)
        return backend.proposals()[population.moving]

    def wiring(self, excitatory: Wiring, dims: int) -> Wiring | None:
        if self.graph is not None:
            return Wiring.of(in_order_of(self.graph, excitatory.labels, "inhibitory graph"))
        if len(excitatory) > dims:
            raise SettingError(
                f"All-to-all inhibition cannot decorrelate {len(excitatory)} neurons in {dims} "
                "dimensions. Keep more dimensions, or use symmetric decorrelation."
            )
        return None


def orthonormalized(
    rows: np.ndarray, dtype: type[np.floating] = np.float64, workers: int = 1
) -> np.ndarray:
    """The polar factor (R Rᵀ)^(−½) R: orthonormal rows, or orthonormal columns if R is tall."""
    tall = rows.shape[0] > rows.shape[1]
    scaled = (rows * (1 / max(rows.max(), -rows.min(), 1e-300))).astype(dtype, copy=False)
    wide = scaled.T if tall else scaled
    squares, axes = linalg.eigh(wide @ wide.T, driver="evd", check_finite=False)
    # Forming R Rᵀ squares the condition number, so awkward cases take the slower, safer road.
    if squares[0] > squares[-1] * np.finfo(dtype).eps ** 0.5:
        half = axes * squares**-0.25
        wide = (half @ half.T) @ wide
        if dtype is np.float32:
            wide = 1.5 * wide - 0.5 * (wide @ wide.T) @ wide
        return np.ascontiguousarray(wide.T if tall else wide, float)
    left, _, right = linalg.svd(rows, full_matrices=False, lapack_driver="gesvd")
    return np.ascontiguousarray(left @ right)


def _repelled(
    proposals: np.ndarray, weights: np.ndarray, moving: np.ndarray, workers: int
) -> np.ndarray:
    """Each update less a multiple of Σ (w_k·w_j)³ w_j, which is large only for near copies."""
    others = weights.astype(np.float32)

    def push(rows: slice) -> np.ndarray:
        overlaps = others[rows] @ others.T
        np.fill_diagonal(overlaps[:, rows], 0)
        return np.asarray((overlaps * overlaps * overlaps) @ others)

    pushes = np.concatenate(list(threads.in_order(push, threads.slices(len(others), 256), workers)))
    size = (proposals * weights).sum(axis=1)[moving].mean()
    return np.where(moving[:, None], proposals - REPULSION * size * pushes, size * weights)
