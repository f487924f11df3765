"""Graphs whose neurons sit on a regular sheet, one unit apart, labelled (row, column)."""

import itertools
import math

import networkx as nx
import numpy as np

from cortexsim._util import checks
from cortexsim.errors import SettingError
from cortexsim.topology.assembly import connect, placed, require_room


def grid(
    rows: int, cols: int, periodic: bool = False, neighbours: int = 8, radius: float = 1
) -> nx.Graph:
    """A square lattice in which each neuron receives from those within `radius` (Eq. 7).

    With 8 `neighbours` the neighbourhood is a square (Chebyshev distance), and with 4 it is a
    disc (Euclidean distance). `periodic` joins opposite sides.

    Examples:
        >>> cs.topology.grid(5, 5).degree[2, 2]
        8
        >>> cs.topology.grid(5, 5, neighbours=4, radius=2).degree[2, 2]
        12
    """
    if checks.integer("neighbours", neighbours) not in (4, 8):
        raise SettingError(
            f"neighbours must be 4 or 8, not {neighbours}. "
            "Raise radius for more of them, or use a hexagonal sheet for 6."
        )
    graph = sheet("torus" if checks.flag("periodic", periodic) else "grid", rows, cols, periodic)
    return connect(graph, _close(graph, _radius(radius), 2 if neighbours == 4 else np.inf))


def torus(rows: int, cols: int, neighbours: int = 8, radius: float = 1) -> nx.Graph:
    """A grid without borders.

    Examples:
        >>> cs.topology.torus(5, 5).degree[0, 0]
        8
    """
    return grid(rows, cols, True, neighbours, radius)


def hexagonal(rows: int, cols: int, periodic: bool = False, radius: float = 1) -> nx.Graph:
    """A honeycomb of neurons, with 6 neighbours each at `radius` 1. Odd rows are shifted right.

    Examples:
        >>> cs.topology.hexagonal(5, 5).degree[2, 2]
        6
    """
    graph = sheet("hex", rows, cols, periodic)
    if periodic and rows % 2:
        raise SettingError(f"A periodic hexagonal sheet needs an even number of rows, not {rows}.")
    pitch = math.sqrt(3) / 2
    for row, col in graph:
        graph.nodes[row, col]["pos"] = (col + row % 2 / 2, -row * pitch)
    if periodic:
        graph.graph["period"] = (float(cols), float(rows * pitch))
    return connect(graph, _close(graph, _radius(radius), 2))


def layered(rows: int, cols: int, layers: int = 3, radius: float = 1) -> nx.Graph:
    """Grids stacked in depth, each neuron also wired to those straight above and below it.

    Nodes are (row, column, layer), listed layer by layer, at (column, -row, -layer).

    Examples:
        >>> cs.topology.layered(5, 5, layers=3).degree[2, 2, 1]
        10
    """
    flat = sheet("layers", rows, cols)
    size = len(flat)
    require_room(size * checks.integer("layers", layers, 1))
    within = _close(flat, _radius(radius), np.inf)
    require_room(size * layers, len(within) * layers)
    labels = [(row, col, layer) for layer in range(layers) for row, col in flat]
    graph = placed(f"{flat.name}x{layers}", labels, np.array(labels)[:, [1, 0, 2]] * (1, -1, -1))
    upper = np.arange(size * (layers - 1))
    between = np.column_stack([upper, upper + size])
    return connect(graph, np.vstack([*(within + k * size for k in range(layers)), between]))


def centre_surround(
    rows: int,
    cols: int,
    periodic: bool = False,
    radius: float = 1,
    surround: float = 2,
    inhibition: float = 0.2,
) -> nx.Graph:
    """A grid with weight 1 within `radius`, and -`inhibition` from there out to `surround`.

    Examples:
        >>> cs.topology.centre_surround(5, 5).edges[(2, 2), (2, 4)]["weight"]
        -0.2
    """
    graph = sheet("centre-surround", rows, cols, periodic)
    checks.number("surround", surround, math.floor(_radius(radius)) + 1)
    checks.number("inhibition", inhibition, 0, above=True)
    connect(graph, _close(graph, surround, np.inf), -inhibition)
    return connect(graph, _close(graph, radius, np.inf))  # This overwrites the centre's weights.


def patchy(
    rows: int,
    cols: int,
    spacing: float = 5,
    probability: float = 0.3,
    weight: float = 0.5,
    seed: int = 0,
) -> nx.Graph:
    """An 8-neighbour grid plus clustered long-range edges, like V1's horizontal connections.

    Six patches of radius 1 lie on a hexagon, `spacing` away from each neuron. It is wired to each
    cell in them with `probability`, and with the given `weight`.

    Examples:
        >>> graph = cs.topology.patchy(20, 20, spacing=6, seed=1)
    """
    graph = sheet("patchy", rows, cols)
    checks.number("spacing", spacing, 3, max(rows, cols, 5))
    checks.number("probability", probability, 0, 1)
    checks.number("weight", weight, 0, above=True)
    rng = random_source(seed)
    # Three patches are enough: the opposite three come from the far ends of their edges.
    centres = spacing * np.exp(1j * np.pi / 3 * np.arange(3))[:, None]
    around = np.array([complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    cells = np.round(centres) + around
    steps = cells[np.abs(cells - centres) <= 1 + 1e-9]
    row, col = np.divmod(np.arange(len(graph)), cols)
    far_row, far_col = row[:, None] + steps.imag.astype(int), col[:, None] + steps.real.astype(int)
    wired = (far_row >= 0) & (far_row < rows) & (far_col >= 0) & (far_col < cols)
    wired &= rng.random(wired.shape) < probability
    pairs = np.column_stack([np.nonzero(wired)[0], (far_row * cols + far_col)[wired]])
    return connect(connect(graph, pairs, weight), _close(graph, 1, np.inf))


def sheet(kind: str, rows: int, cols: int, periodic: bool = False) -> nx.Graph:
    """Unconnected nodes (row, column), listed row by row, at (column, -row)."""
    rows, cols = checks.integer("rows", rows, 1), checks.integer("cols", cols, 1)
    require_room(rows * cols)
    labels = list(itertools.product(range(rows), range(cols)))
    graph = placed(f"{kind}:{rows}x{cols}", labels, np.array(labels)[:, ::-1] * (1, -1))
    if checks.flag("periodic", periodic):
        graph.graph["period"] = (float(cols), float(rows))
    return graph


def pairs_within(
    points: np.ndarray,
    radius: float,
    norm: float = 2,
    period: tuple[float, ...] | None = None,
    kept: float = 1,
) -> np.ndarray:
    """Sorted (pairs, 2) indices of points within `radius`, of which `kept` will become edges."""
    from scipy.spatial import KDTree

    tree = KDTree(points - points.min(axis=0), boxsize=period)
    radius = min(radius, 1e9) + 1e-9  # Rounding must not decide who is a neighbour.
    require_room(len(points), kept * (tree.count_neighbors(tree, radius, norm) - len(points)) / 2)
    pairs = tree.query_pairs(radius, norm, output_type="ndarray")
    return np.column_stack(np.divmod(np.sort(pairs @ (len(points), 1)), len(points)))


def random_source(seed: int) -> np.random.Generator:
    return np.random.default_rng(checks.integer("seed", seed))


def _close(graph: nx.Graph, radius: float, norm: float) -> np.ndarray:
    points = np.array([point for _, point in graph.nodes(data="pos")])
    return pairs_within(points, radius, norm, graph.graph.get("period"))


def _radius(radius: float) -> float:
    return checks.number("radius", radius, 1)
