"""Where each neuron's tile goes: at its node's position, flattened, with no tile on another."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cortexsim import topology

# Tiles keep their exact places unless they would then cover less of the picture than this.
LEAST_COVER = 0.06
MOST_LAYERS = 16
ASSIGNED_AT_ONCE = 400


def tile_places(graph: nx.Graph) -> np.ndarray:
    """(neurons, 2) places, x right and y up, such that unit squares on them do not overlap."""
    points = _flatten(graph)
    points = points - points.min(axis=0)
    if len(points) == 1:
        return points
    closest = KDTree(points).query(points, k=[2], p=np.inf)[0].min()
    cover = len(points) * closest**2 / np.prod(points.max(axis=0) + closest) if closest else 0
    placed, even = topology.has_positions(graph), _is_even(points)
    if cover >= (LEAST_COVER if placed and even else 0.5):
        return points / closest
    # A layout's outline means nothing, so its tiles are packed tight. A brain's is worth some room.
    most = 4.0 if even or (placed and len(points) > ASSIGNED_AT_ONCE) else 2.2 if placed else 1.0
    return _on_lattice(points if most > 1 else _evened(points), most)


def _evened(points: np.ndarray) -> np.ndarray:
    """Ranks in place of coordinates, which spreads a crowded core over the whole picture."""
    return points.argsort(axis=0, kind="stable").argsort(axis=0).astype(float)


def _is_even(points: np.ndarray) -> bool:
    """Whether the points are spaced by design, as on a ring, so that moving them would show."""
    gaps = KDTree(points).query(points, k=[2])[0]
    return bool(gaps.min() > 0.9 * np.median(gaps))


def _flatten(graph: nx.Graph) -> np.ndarray:
    """Positions in a plane. Layers lie side by side, and closed surfaces become world maps."""
    points = np.array(topology.positions(graph), dtype=float)
    points /= np.abs(points).max() or 1
    if points.shape[1] == 2:
        return points
    heights, layer = np.unique(-points[:, 2].round(9), return_inverse=True)
    if len(heights) == 1:
        return points[:, :2]
    links = abs(topology.Wiring.of(graph).incoming)
    links = sparse.csr_array(links + links.T > 0, dtype=float)
    pieces, piece = connected_components(links)
    # Euler's formula: a closed mesh of triangles has 3n − 6 edges.
    if links.nnz == 2 * (3 * len(points) - 6 * pieces) and pieces <= MOST_LAYERS:
        return _side_by_side(_world_maps(_inflate(points, links), piece), piece)
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    if len(points) > 12 and radii.std() < 0.02 * radii.mean():
        return _world_maps(points, np.zeros(len(points), int))
    if len(heights) <= min(MOST_LAYERS, len(points) / 2):
        return _side_by_side(points[:, :2], layer)
    return _principal(points)[:, :2]


def _principal(points: np.ndarray) -> np.ndarray:
    """The points on their own axes, longest first, each pointing as the nearest of x, y, z does."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)]))


def _inflate(points: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    """Iron out a surface's folds, which would otherwise land on each other."""
    degrees = links.sum(axis=1)[:, None]
    for _ in range(len(points) // 40):
        points = (points + links @ points) / (1 + degrees)
    return points


def _world_maps(points: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """Each closed piece in Hammer's equal-area projection."""
    flat = np.empty((len(points), 2))
    for members in (piece == k for k in np.unique(piece)):
        centred = points[members] - points[members].mean(axis=0)
        # Whitening turns an ellipsoid into a ball, and keeps z pointing up.
        variances, axes = np.linalg.eigh(centred.T @ centred)
        x, y, z = (centred @ (axes / np.sqrt(variances + 1e-12)) @ axes.T).T
        half, latitude = np.arctan2(y, x) / 2, np.arctan2(z, np.hypot(x, y))
        scale = np.sqrt(1 + np.cos(latitude) * np.cos(half))
        flat[members] = np.c_[2 * np.cos(latitude) * np.sin(half), np.sin(latitude)]
        flat[members] /= scale[:, None]
    return flat


def _side_by_side(points: np.ndarray, panel: np.ndarray) -> np.ndarray:
    """Panels in reading order, filling a picture somewhat wider than tall."""
    count = panel.max() + 1
    spacing = max(_spacing(points[panel == k]) for k in range(count))
    width, height = 1.06 * np.ptp(points, axis=0) + 1.2 * spacing
    columns = min(count, max(1, round(np.sqrt(1.6 * count * height / width))))
    return points + np.c_[panel % columns * width, -(panel // columns) * height]


def _spacing(points: np.ndarray) -> float:
    gap = np.median(KDTree(points).query(points, k=[2])[0])
    return float(gap) if 0 < gap < np.inf else 1 / len(points)


def _on_lattice(points: np.ndarray, most_cells_each: float) -> np.ndarray:
    """Move the points to cells of a square lattice, one to a cell, as little as can be."""
    count = len(points)
    extent = points.max(axis=0)
    extent = np.maximum(extent, extent.max() / count or 1)
    # Refine the lattice until most points have a cell to themselves, or the tiles get too small.
    # A problem that must be halved needs more room, or its crowds would be pushed far aside.
    alone = 0.7 if count <= ASSIGNED_AT_ONCE else 0.8
    for cells_each in (1.0, 1.3, 1.7, 2.2, 3.0, 4.0):
        shape = np.ceil(extent * np.sqrt(cells_each * count / extent.prod())).astype(int)
        scaled = points / extent * (shape - 1)
        if len(np.unique(scaled.round(), axis=0)) >= alone * count or cells_each >= most_cells_each:
            break
    places = _assign(scaled, np.indices(tuple(shape)).reshape(2, -1).T.astype(float))
    return places - places.min(axis=0)


def _assign(points: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Each point's cell. The exact assignment is cubic, so a large problem is first halved."""
    if len(points) <= ASSIGNED_AT_ONCE:
        return cells[linear_sum_assignment(cdist(points, cells, "sqeuclidean"))[1]]
    axis = np.ptp(cells, axis=0).argmax()
    cut = np.floor((cells[:, axis].min() + cells[:, axis].max()) / 2) + 0.5
    before = cells[:, axis] < cut
    count = np.clip((points[:, axis] < cut).sum(), len(points) - (~before).sum(), before.sum())
    first, second = np.split(np.argsort(points[:, axis], kind="stable"), [count])
    places = np.empty_like(points)
    places[first] = _assign(points[first], cells[before])
    places[second] = _assign(points[second], cells[~before])
    return places
