"""A flat sheet of neurons as an image, on which a smooth orientation map can be drawn."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy import fft, sparse
from scipy.spatial import ConvexHull, KDTree

from cortexsim import topology
from cortexsim.analysis.cortical_map import NotApplicable

LEAST_NEURONS = 25
# These three are in spacings: the side of the square that holds one neuron, on average.
PIXEL, SMOOTHING, REACH = 1 / 3, 0.7, 2.0


@dataclass(frozen=True, eq=False)
class Raster:
    """A raster over the neurons' positions. Its rows run upwards.

    Attributes:
        points: (neurons, 2) positions of the neurons that have an orientation.
        x, y: the positions of the raster's columns and rows.
        covered: (rows, columns) booleans, for pixels on the sheet and near such a neuron.
        smoothing: sparse (pixels, neurons), which averages the neurons' values into pixels.
        spacing: the typical distance between neurons.
        period: (width, height) of a sheet that wraps around, or None.
    """

    points: np.ndarray
    x: np.ndarray
    y: np.ndarray
    covered: np.ndarray
    smoothing: sparse.csr_array
    spacing: float
    period: np.ndarray | None

    @classmethod
    def of(cls, graph: nx.Graph, known: np.ndarray) -> "Raster":
        """The sheet of a graph whose nodes fill a flat area; `known` says which have a value."""
        points = _planar_positions(graph)
        hull, corner = ConvexHull(points), points.min(axis=0)
        period = np.array(graph.graph["period"], float) if "period" in graph.graph else None
        if period is None:
            extent, area = np.ptp(points, axis=0), hull.volume
            # Half of each neuron on the rim lies outside the hull, as in Pick's theorem.
            half_rim = hull.area / 4 / (len(points) - 1)
            spacing = half_rim + np.sqrt(half_rim**2 + area / (len(points) - 1))
        else:
            extent, spacing = period, np.sqrt(period.prod() / len(points))
        shape = np.ceil(extent / (PIXEL * spacing) - 1e-6).astype(int)
        if shape.min() < 3.5 / PIXEL or shape.prod() > 100 * len(points):
            raise NotApplicable("The neurons lie along a narrow strip, not on a sheet.")
        x, y = ((np.arange(n) + 0.5) * side / n for n, side in zip(shape, extent, strict=True))
        pixels = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        inside = np.full(len(pixels), True)
        if period is None:
            inside = (np.c_[pixels + corner, inside] @ hull.equations.T <= 0).all(axis=1)
        # The first remainder can round up to the period itself, which the tree would refuse.
        places = points - corner if period is None else (points - corner) % period % period
        if np.mean(KDTree(places, boxsize=period).query(pixels[inside])[0] < spacing) < 0.9:
            raise NotApplicable("The neurons do not fill a flat area, so they are not a sheet.")
        if known.sum() < max(LEAST_NEURONS, 0.3 * len(points)):
            raise NotApplicable("Too few fits are good to draw a continuous map.")

        neurons = KDTree(places[known], boxsize=period)
        near = KDTree(pixels, boxsize=period).sparse_distance_matrix(
            neurons, 4 * SMOOTHING * spacing, output_type="ndarray"
        )
        weights = np.exp(-0.5 * (near["v"] / (SMOOTHING * spacing)) ** 2)
        weights /= np.bincount(near["i"], weights)[near["i"]]
        smoothing = sparse.csr_array((weights, (near["i"], near["j"])), (len(pixels), neurons.n))
        covered = (inside & (neurons.query(pixels)[0] < REACH * spacing)).reshape(len(y), len(x))
        x, y = x + corner[0], y + corner[1]
        return cls(points[known], x, y, covered, smoothing, float(spacing), period)

    @property
    def pixel(self) -> tuple[float, float]:
        """A pixel's width and height."""
        return self.x[1] - self.x[0], self.y[1] - self.y[0]

    @property
    def area(self) -> float:
        """The area in which a pinwheel would be seen."""
        return float(self._cells().sum() * np.prod(self.pixel))

    def smooth(self, values: np.ndarray) -> np.ndarray:
        """(neurons,) values as a (rows, columns) image, zero off the sheet."""
        return (self.smoothing @ values).reshape(self.covered.shape) * self.covered

    def windings(self, field: np.ndarray) -> np.ndarray:
        """Turns of a complex image's angle, anticlockwise round each pixel's upper right corner."""
        angle = np.angle(field) / (2 * np.pi)
        right, up = (np.rint(angle - np.roll(angle, -1, axis)) for axis in (1, 0))
        turns = right + np.roll(up, -1, 1) - np.roll(right, -1, 0) - up
        return (turns * self._cells()).astype(int)

    def wavelength(self, field: np.ndarray) -> float:
        """The distance over which a complex image repeats, from the peak of its spectrum."""
        centred = (field - field[self.covered].mean() * self.covered).astype(np.complex64)
        padding = 2 if self.period is None else 1
        rows, columns = (padding * side for side in field.shape)
        # Squaring the power finds the peak's middle, and ignores the tails that corners add.
        weights = np.abs(fft.fft2(centred, (rows, columns))).astype(float) ** 4
        across, up = fft.fftfreq(columns, self.pixel[0]), fft.fftfreq(rows, self.pixel[1])
        return float(weights.sum() / np.vdot(weights, np.sqrt(across**2 + up[:, None] ** 2)))

    def _cells(self) -> np.ndarray:
        cells = self.covered & np.roll(self.covered, -1, 0)
        cells &= np.roll(cells, -1, 1)
        if self.period is None:
            cells[-1] = cells[:, -1] = False
        return cells


def _planar_positions(graph: nx.Graph) -> np.ndarray:
    if not topology.has_positions(graph):
        raise NotApplicable("The graph's nodes have no positions, so they are not a sheet.")
    points = np.asarray(topology.positions(graph), float)
    if np.ptp(points[:, 2:], axis=0).any():
        raise NotApplicable("The neurons do not lie in one plane.")
    if len(points) < LEAST_NEURONS:
        raise NotApplicable(f"A sheet needs at least {LEAST_NEURONS} neurons.")
    narrow, wide = np.linalg.eigvalsh(np.cov(points[:, :2].T))
    if narrow <= 1e-9 * wide:
        raise NotApplicable("The neurons lie along a line, not on a sheet.")
    return points[:, :2]
