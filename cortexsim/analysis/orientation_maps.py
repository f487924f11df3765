"""Smooth orientation maps on flat sheets, and their pinwheels."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from cortexsim._util import threads
from cortexsim.analysis import nulls
from cortexsim.analysis.cortical_map import NotApplicable
from cortexsim.analysis.raster import Raster
from cortexsim.errors import DataError

NOISE_MAPS = 399
WAVES = 512
BANDWIDTH = 0.2


@dataclass(frozen=True, eq=False)
class OrientationMap:
    """Orientations smoothed over a raster.

    Attributes:
        raster: the raster that they are drawn on.
        field: (rows, columns), the local mean of exp(2iθ). Its size is the local agreement.
        centres: (pinwheels, 2), the points around which orientation runs through half a turn.
        signs: (pinwheels,) +1 where it turns with the path around the point, -1 where against.
    """

    raster: Raster
    field: np.ndarray
    centres: np.ndarray
    signs: np.ndarray


@dataclass(frozen=True, eq=False)
class Pinwheels(nulls.NullTest):
    """A test whose `observed` is the number of pinwheels per squared column spacing.

    Attributes:
        count: how many pinwheels there are.
        column_spacing: the distance over which orientations repeat, in the positions' units.
    """

    count: int
    column_spacing: float


def orientation_map(orientation: np.ndarray, graph: nx.Graph) -> OrientationMap:
    """Smooth (neurons,) orientations, in degrees or NaN, over the graph's positions."""
    raster, values = _on_raster(orientation, graph)
    field = raster.smooth(values)
    turns = raster.windings(field)
    row, column = turns.nonzero()
    centres = np.c_[raster.x[column], raster.y[row]] + np.divide(raster.pixel, 2)
    return OrientationMap(raster, field, centres, turns[row, column])


def pinwheel_density(orientation: np.ndarray, graph: nx.Graph, seed: int = 0) -> Pinwheels:
    """Pinwheel density, against band-passed noise of the same column spacing.

    The noise is sampled at the same neurons, and smoothed and measured in the same way, so it
    shares the biases of a small raster. Noise too gives about π, so π alone is evidence of nothing.
    """
    raster, values = _on_raster(orientation, graph)
    rng = nulls.generator(seed)
    _require_columns(raster, values, rng)
    count, spacing, density = _count(raster, values)
    # The measured spacing is a little biased, so tune the noise until it measures the same.
    wavelength = spacing
    for _ in range(3):
        trial = [raster.wavelength(raster.smooth(z)) for z in _noise(raster, wavelength, 20, rng)]
        wavelength *= float(np.clip(spacing / np.median(trial), 0.8, 1.25))
    null = [_count(raster, z)[2] for z in _noise(raster, wavelength, NOISE_MAPS, rng)]
    test = nulls.against(density, np.array(null))
    return Pinwheels(**vars(test), count=count, column_spacing=spacing)


def _on_raster(orientation: np.ndarray, graph: nx.Graph) -> tuple[Raster, np.ndarray]:
    if np.shape(orientation) != (len(graph),):
        raise DataError(f"Give one orientation for each of the graph's {len(graph):,} nodes.")
    known = np.isfinite(orientation)
    return Raster.of(graph, known), np.exp(2j * np.radians(np.asarray(orientation)[known]))


def _require_columns(raster: Raster, values: np.ndarray, rng: np.random.Generator) -> None:
    """Smoothing makes columns and pinwheels out of any map, so first ask if there are any."""
    maps = [values, *(rng.permutation(values) for _ in range(199))]
    agreement = np.array([np.linalg.norm(raster.smooth(z)) for z in maps])
    if np.mean(agreement >= agreement[0] * (1 - 1e-9)) > 0.01:
        raise NotApplicable(
            "Nearby neurons agree no more than shuffled ones, so there are no orientation columns."
        )


def _count(raster: Raster, values: np.ndarray) -> tuple[int, float, float]:
    field = raster.smooth(values)
    count, spacing = int(np.abs(raster.windings(field)).sum()), raster.wavelength(field)
    return count, spacing, count * spacing**2 / raster.area


def _noise(raster: Raster, wavelength: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, neurons) values of exp(2iθ), from sums of random plane waves of about one length."""
    cycles = np.exp(rng.normal(-np.log(wavelength), BANDWIDTH, WAVES))
    direction = np.linspace(0, 2 * np.pi, WAVES, endpoint=False)
    waves = cycles[:, None] * np.c_[np.cos(direction), np.sin(direction)]
    if raster.period is not None:
        waves = np.rint(waves * raster.period) / raster.period
    amplitudes = rng.standard_normal((count, WAVES, 2)) @ [1, 1j]
    with threads.serial_blas():
        noise = amplitudes @ np.exp(2j * np.pi * (waves @ raster.points.T))
    return noise / np.abs(noise)
