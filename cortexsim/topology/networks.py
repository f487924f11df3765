"""Graphs that are not regular sheets: rings, spheres, and randomly wired networks."""

import math

import networkx as nx
import numpy as np

from cortexsim._util import checks
from cortexsim.topology.assembly import connect, placed, require_room
from cortexsim.topology.sheets import grid, pairs_within, random_source, sheet

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def ring(n: int, radius: int = 1) -> nx.Graph:
    """Neurons 0 to n - 1 around a circle, each wired to `radius` others on either side.

    Examples:
        >>> sorted(cs.topology.ring(10, radius=2)[0])
        [1, 2, 8, 9]
    """
    n = _count(n)
    steps = np.arange(n, dtype=float)[:, None]
    pairs = pairs_within(steps, checks.integer("radius", radius, 1), period=(n,))
    return connect(_circle("ring", n), pairs)


def sphere(n: int) -> nx.Graph:
    """Neurons spread evenly over a sphere and joined into triangles: about 6 neighbours each.

    Examples:
        >>> cs.topology.sphere(100).number_of_edges()
        294
    """
    from scipy.spatial import ConvexHull

    from cortexsim.io.graphs.meshes import triangle_sides

    n = _count(n, 4)
    height = 1 - (2 * np.arange(n) + 1) / n
    points = np.column_stack([_spiral(np.sqrt(1 - height**2)), height])
    graph = placed(f"sphere:{n}", range(n), points * math.sqrt(n / (4 * math.pi)))
    return connect(graph, triangle_sides(ConvexHull(points).simplices))


def scattered(n: int, reach: float = 1.25, seed: int = 0) -> nx.Graph:
    """Neurons dropped at random on a square, one for each unit of area.

    Two at distance d are wired with probability exp(-d² / 2 reach²), out to 4 `reach`.

    Examples:
        >>> graph = cs.topology.scattered(100, reach=1.5, seed=1)
    """
    n, reach = _count(n), checks.number("reach", reach, 0.01, 1e6)
    rng = random_source(seed)
    points = rng.random((n, 2)) * math.sqrt(n)
    pairs = pairs_within(points, 4 * reach, kept=1 / 8)  # the mean probability over that disc
    distance = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    wired = rng.random(len(pairs)) < np.exp(-((distance / reach) ** 2) / 2)
    return connect(placed(f"scattered:{n}", range(n), points), pairs[wired])


def small_world(
    rows: int, cols: int | None = None, neighbours: int = 8, rewire: float = 0.1, seed: int = 0
) -> nx.Graph:
    """A lattice in which each edge has one end moved to a random neuron with probability `rewire`.

    The lattice is a grid or, with one size only, Watts and Strogatz's ring of `rows` neurons.

    Examples:
        >>> sheet = cs.topology.small_world(10, 10, rewire=0.2)
        >>> ring = cs.topology.small_world(100, neighbours=4)
    """
    rewire, seed = checks.number("rewire", rewire, 0, 1), checks.integer("seed", seed)
    if cols is None:
        n = _count(rows)
        neighbours = min(checks.integer("neighbours", neighbours, 2), n)
        require_room(n, n * neighbours // 2)
        wired = nx.watts_strogatz_graph(n, neighbours, rewire, seed)
        return connect(_circle("small-world", n), _pairs(wired))
    graph = grid(rows, cols, neighbours=neighbours)
    graph.name = f"small-world:{rows}x{cols}"
    rng, nodes = random_source(seed), list(graph)
    for edge in [edge for edge in graph.edges if rng.random() < rewire]:
        fixed = target = edge[rng.integers(2)]
        if graph.degree[fixed] < len(nodes) - 1:
            while target == fixed or graph.has_edge(fixed, target):
                target = nodes[rng.integers(len(nodes))]
            graph.remove_edge(*edge)
            graph.add_edge(fixed, target, weight=1.0)
    return graph


def scale_free(n: int, links: int = 4, seed: int = 0) -> nx.Graph:
    """Barabási and Albert's growth: each new neuron makes `links` edges, preferring hubs.

    Neurons are placed on a spiral by age, so the hubs are in the middle.

    Examples:
        >>> graph = cs.topology.scale_free(100, links=3)
    """
    n = _count(n, 2)
    require_room(n, n * checks.integer("links", links, 1, n - 1))
    wired = nx.barabasi_albert_graph(n, int(links), checks.integer("seed", seed))
    points = _spiral(np.sqrt((np.arange(n) + 0.5) / math.pi))
    return connect(placed(f"scale-free:{n}", range(n), points), _pairs(wired))


def modular(
    modules: int, size: int, within: float = 0.7, between: float = 0.01, seed: int = 0
) -> nx.Graph:
    """Groups of `size` neurons, wired with one probability `within` and another `between` groups.

    Nodes count from 0, group by group, and have their group's number as the attribute "module".

    Examples:
        >>> cs.topology.modular(4, 10).nodes[25]["module"]
        2
    """
    modules, size = checks.integer("modules", modules, 1), checks.integer("size", size, 1)
    within, between = checks.number("within", within, 0, 1), checks.number("between", between, 0, 1)
    n = _count(modules * size)
    require_room(n, n * (within * (size - 1) + between * (n - size)) / 2)
    rng = random_source(seed)
    inner = _random_pairs(rng, size, within, modules)
    outer = _random_pairs(rng, n, between if modules > 1 else 0, 1)
    outer = outer[outer[:, 0] // size != outer[:, 1] // size]
    member = _block(size)
    points = _block(modules)[:, None] * (np.ptp(member, axis=0) + 2) + member
    graph = placed(f"modular:{modules}x{size}", range(n), points.reshape(n, 2))
    nx.set_node_attributes(graph, {node: node // size for node in graph}, "module")
    return connect(graph, np.vstack([inner, outer]))


def cliques(modules: int, size: int) -> nx.Graph:
    """Disjoint groups in which all neurons are wired to each other: independent subspaces.

    Examples:
        >>> sorted(cs.topology.cliques(3, 4)[0])
        [1, 2, 3]
    """
    graph = modular(modules, size, within=1, between=0)
    graph.name = f"cliques:{modules}x{size}"
    return graph


def unconnected(rows: int, cols: int | None = None) -> nx.Graph:
    """Neurons without edges: on a grid or, with one size only, numbered and set in rows.

    Examples:
        >>> cs.topology.unconnected(4, 4).number_of_edges()
        0
    """
    if cols is not None:
        return sheet("none", rows, cols)
    n = _count(rows)
    return placed(f"none:{n}", range(n), _block(n))


def _count(n: int, least: int = 1) -> int:
    require_room(checks.integer("The number of neurons", n, least))
    return int(n)


def _circle(kind: str, n: int) -> nx.Graph:
    angle = 2 * np.pi * np.arange(n) / n
    points = np.column_stack([np.sin(angle), np.cos(angle)]) * n / (2 * np.pi)
    return placed(f"{kind}:{n}", range(n), points)


def _spiral(radii: np.ndarray) -> np.ndarray:
    """Points a golden angle apart, which spreads them as evenly as a sunflower's seeds."""
    angle = _GOLDEN_ANGLE * np.arange(len(radii))
    return radii[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def _block(n: int) -> np.ndarray:
    """n points in the rows of a square."""
    row, col = np.divmod(np.arange(n), math.ceil(math.sqrt(n)))
    return np.column_stack([col, -row])


def _pairs(graph: nx.Graph) -> np.ndarray:
    return np.array(list(graph.edges), dtype=int).reshape(-1, 2)


def _random_pairs(rng: np.random.Generator, size: int, chance: float, groups: int) -> np.ndarray:
    """Pairs within consecutive groups, each with the given chance, in time linear in their number.

    networkx's block model visits every pair of groups, which takes minutes for many small ones.
    """
    each = size * (size - 1) // 2
    chosen = rng.choice(groups * each, rng.binomial(groups * each, chance), replace=False)
    group, pair = np.divmod(np.sort(chosen), max(each, 1))
    later = ((1 + np.sqrt(1 + 8 * pair)) // 2).astype(int)  # pairs run 01, 02, 12, 03, ...
    return np.column_stack([pair - later * (later - 1) // 2, later]) + size * group[:, None]
