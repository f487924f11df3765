"""Kohonen's two errors, for maps whose neurons compete to be the nearest to each sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cortexsim._util import threads
from cortexsim.analysis.brief import Brief
from cortexsim.analysis.cortical_map import NotApplicable, rows, sample_rows
from cortexsim.analysis.neighbourhood import Graph, Neighbourhood
from cortexsim.analysis.nulls import NullTest

DISTANCES_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Quantization(Brief):
    """Which neurons are nearest to each sample.

    Attributes:
        error: the mean distance from a sample to its nearest weight vector.
        single_error: the same for one neuron at the samples' mean, which any map should beat.
        nearest: (samples, 2) the rows of the nearest neuron and of the second nearest.
        wins: (neurons,) the share of the samples that each is nearest to.
    """

    error: float
    single_error: float
    nearest: np.ndarray
    wins: np.ndarray


def quantization_error(
    weights: ArrayLike, samples: ArrayLike, alive: ArrayLike | None = None
) -> float:
    """The mean distance from (samples, dims) to the nearest of (neurons, dims), in their units.

    Examples:
        >>> error = cs.analysis.quantization_error([[0, 0], [5, 5]], [[0, 1], [5, 2]])  # 2.0
    """
    return quantize(weights, samples, alive).error


def topographic_error(
    weights: ArrayLike, samples: ArrayLike, graph: Graph, alive: ArrayLike | None = None
) -> float:
    """The share of samples whose two nearest neurons are not neighbours on the graph.

    Examples:
        >>> error = cs.analysis.topographic_error(sim.weights, sim.stimuli.held_out, sim.graph)
    """
    near = Neighbourhood.of(graph, alive)
    nearest = quantize(rows("weights", weights, len(near.members)), samples, near.members).nearest
    return 1 - float(near.joined(*_two(nearest)).mean())


def topographic_order(found: Quantization, near: Neighbourhood, seed: int = 0) -> NullTest:
    """The topographic error, against shuffles of the neurons among their nodes."""
    near.edges()
    (first, second), counts = np.unique(_two(found.nearest), axis=1, return_counts=True)

    def error(places: np.ndarray) -> np.ndarray:
        return 1 - near.joined(places[:, first], places[:, second]) @ counts / counts.sum()

    return near.test(error, len(counts), seed)


def quantize(
    weights: ArrayLike, samples: ArrayLike, alive: ArrayLike | None = None
) -> Quantization:
    """Find the two living neurons nearest to each sample. Ties go to the earlier neuron."""
    weights = rows("weights", weights)
    living = np.arange(len(weights))[slice(None) if alive is None else np.asarray(alive, bool)]
    samples = sample_rows(samples, weights).astype(float)
    # Centring first keeps the expanded square accurate for data that lie far from the origin.
    prototypes = weights[living] - samples.mean(axis=0)
    samples -= samples.mean(axis=0)
    half_lengths, nearest = (prototypes**2).sum(axis=1) / 2, np.empty((len(samples), 2), int)
    for some in threads.slices(len(samples), max(1, DISTANCES_AT_ONCE // len(living))):
        drives = samples[some] @ prototypes.T - half_lengths
        nearest[some, 0] = drives.argmax(axis=1)
        np.put_along_axis(drives, nearest[some, :1], -np.inf, axis=1)
        nearest[some, 1] = drives.argmax(axis=1)
    error = np.linalg.norm(samples - prototypes[nearest[:, 0]], axis=1).mean()
    wins = np.bincount(living[nearest[:, 0]], minlength=len(weights)) / len(samples)
    single_error = np.linalg.norm(samples, axis=1).mean()
    return Quantization(float(error), float(single_error), living[nearest], wins)


def neighbour_distances(weights: np.ndarray, near: Neighbourhood) -> np.ndarray:
    """Ultsch's U-matrix: each neuron's mean distance from its neighbours' weights, or NaN."""
    near.edges()
    first, second = near.links.nonzero()
    apart = np.linalg.norm(weights[first] - weights[second], axis=1)
    counts = np.bincount(first, minlength=len(weights))
    return np.bincount(first, apart, len(weights)) / np.where(counts, counts, np.nan)


def _two(nearest: np.ndarray) -> np.ndarray:
    if (nearest[:, 0] == nearest[:, 1]).any():
        raise NotApplicable("There are fewer than two living neurons.")
    return nearest.T
