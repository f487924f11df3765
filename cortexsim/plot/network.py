"""A drawing of the wiring."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba_array

from cortexsim import topology
from cortexsim._util.text import printable
from cortexsim.plot import canvas
from cortexsim.plot.placement import tile_places

MOST_EDGES = 20_000
MOST_ARROWS = 600
# Nodes that are only numbered get their labels in small graphs alone.
MOST_NAMES, MOST_NUMBERS = 120, 40
INCHES, NAMED_INCHES = 6.5, 9.0


def graph(graph: nx.Graph, ax: Axes | None = None) -> Axes:
    """Nodes at their positions, or by a layout, and the edges between them.

    Wider lines weigh more, red ones are negative, and edges that wrap around a periodic sheet
    are stubs. Of more than 20,000 edges the strongest are drawn. Small graphs also get arrows,
    and those of up to 120 named nodes get the names.

    Examples:
        >>> ax = cs.plot.graph(cs.topology.ring(12))
    """
    wiring = topology.Wiring.of(graph)
    # Files that number their nodes often name them in an attribute.
    names = [data.get("name", data.get("label", node)) for node, data in graph.nodes(data=True)]
    named = any(isinstance(name, str) for name in names)
    labelled = len(graph) <= (MOST_NAMES if named else MOST_NUMBERS)
    crowded = labelled and len(graph) > MOST_NUMBERS
    points, nearness = _view(np.asarray(topology.positions(graph), dtype=float))
    if crowded and not topology.has_positions(graph):
        # As the tiles of its map lie, which leaves room for names. The jitter parts the edges.
        points = tile_places(graph) + np.random.default_rng(0).uniform(-0.17, 0.17, (len(graph), 2))
    edges = wiring.incoming.tocoo()
    kept = np.flatnonzero((edges.row < edges.col) | graph.is_directed())
    # Shuffled first, so that among equal weights no part of the graph is favoured.
    kept = np.random.default_rng(0).permutation(kept)
    kept = kept[np.argsort(np.abs(edges.data[kept]), kind="stable")[-MOST_EDGES:]]
    senders, receivers, weights = edges.col[kept], edges.row[kept], edges.data[kept]

    start, end = points[senders], points[receivers]
    step = end - start
    if (period := graph.graph.get("period")) is not None:
        step -= np.round(step / period) * period
    wraps = (step != end - start).any(axis=1, keepdims=True)
    halves = np.r_[np.stack([start, start + step / 2], 1), np.stack([end, end - step / 2], 1)]

    strength = np.sqrt(np.abs(weights) / np.abs(weights).max(initial=1e-300))
    colours = to_rgba_array([canvas.MUTED, canvas.RED])[(weights < 0).astype(int)]
    colours[:, 3] = np.clip(22 / np.sqrt(len(weights) + 1), 0.25, 0.8) * nearness[senders]
    colours[:, 3] *= np.where(wraps[:, 0], 0.6, 1) * (0.35 if crowded else 1)
    widths = (0.2 + strength) * np.clip(25 / np.sqrt(len(weights) + 1), 0.4, 1.4)

    ax = canvas.axes(ax, (NAMED_INCHES if crowded else INCHES,) * 2)
    lines = LineCollection(
        list(halves), colors=np.tile(colours, (2, 1)), linewidths=np.tile(widths, 2), zorder=1
    )
    ax.add_collection(lines)
    if graph.is_directed() and 0 < len(weights) <= MOST_ARROWS:
        _arrowheads(ax, end - 0.3 * step, step, colours)
    size = np.clip(5000 / len(points), 2, 90)
    faces = np.c_[np.tile(to_rgb(canvas.BLUE), (len(points), 1)), nearness]
    ax.scatter(points[:, 0], points[:, 1], s=size, c=faces, linewidths=0, zorder=2)
    if labelled:
        _name_nodes(ax, [printable(name)[:28] for name in names], points, 7 if crowded else 8)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _view(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points on the page and their opacity. A solid is seen from above a corner, its back faint."""
    if points.shape[1] == 2 or not np.ptp(points[:, 2]):
        return points[:, :2], np.ones(len(points))
    camera = np.array([[0.906, 0.423, 0.0], [-0.179, 0.384, 0.906], [0.383, -0.821, 0.423]])
    seen = points @ camera.T
    depth = seen[:, 2] - seen[:, 2].min()
    return seen[:, :2], 0.12 + 0.88 * (depth / (depth.max() or 1)) ** 1.5


def _name_nodes(ax: Axes, names: list[str], points: np.ndarray, size: float) -> None:
    """Put each name on the side of its node where it covers least of the other names and nodes."""
    dots = 72 * np.array(ax.get_window_extent().size) / ax.figure.dpi
    spots = points / max((1.2 * np.ptp(points, axis=0) / dots).max(), 1e-300)
    halves = np.array([(0.3 * size * len(name), 0.6 * size) for name in names])
    if len(names) > MOST_NUMBERS and 4 * halves.prod(axis=1).sum() > 0.25 * dots.prod():
        return  # On axes this small, the names would only cover each other.
    ax.margins(0.1)
    sides = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
    offsets = sides * (halves[:, None] + 3.5)  # (names, sides, 2)
    chosen = np.zeros(len(names), int)
    for k in np.tile(np.argsort(-halves[:, 0], kind="stable"), 4):
        others = np.arange(len(names)) != k
        centres = np.r_[(spots + offsets[np.arange(len(names)), chosen])[others], spots[others]]
        reach = np.r_[halves[others], np.full((others.sum(), 2), 4)] + halves[k]
        overlap = (reach - np.abs((spots[k] + offsets[k])[:, None] - centres)).clip(0)
        chosen[k] = overlap.prod(axis=2).sum(axis=1).argmin()
    look: dict[str, Any] = {"ha": "center", "va": "center", "size": size, "color": canvas.INK}
    look["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}
    for name, point, offset in zip(
        names, points, offsets[np.arange(len(names)), chosen], strict=True
    ):
        ax.annotate(name, point, offset, textcoords="offset points", parse_math=False, **look)


def _arrowheads(ax: Axes, tips: np.ndarray, steps: np.ndarray, colours: np.ndarray) -> None:
    u, v = steps.T / np.maximum(np.hypot(*steps.T), 1e-300)
    shape: dict[str, Any] = {"headwidth": 6, "headlength": 9, "headaxislength": 8, "width": 0.011}
    ax.quiver(*tips.T, u, v, color=colours, pivot="tip", units="inches", scale=10, **shape)
