"""A drawing of the wiring."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba_array

from cortexsim import topology
from cortexsim.plot import canvas

MOST_EDGES = 20_000
MOST_ARROWS = 600
MOST_LABELS = 40


def graph(graph: nx.Graph, ax: Axes | None = None) -> Axes:
    """Nodes at their positions, or by a layout, and the edges between them.

    Wider lines weigh more, red ones are negative, and edges that wrap around a periodic sheet
    are stubs. Of more than 20,000 edges the strongest are drawn. Small graphs also get arrows
    and labels.
    """
    wiring = topology.Wiring.of(graph)
    points, nearness = _view(np.asarray(topology.positions(graph), dtype=float))
    edges = wiring.incoming.tocoo()
    kept = np.flatnonzero((edges.row < edges.col) | graph.is_directed())
    # Shuffled first, so that among equal weights no part of the graph is favoured.
    kept = np.random.default_rng(0).permutation(kept)
    kept = kept[np.argsort(np.abs(edges.data[kept]), kind="stable")[-MOST_EDGES:]]
    senders, hearers, weights = edges.col[kept], edges.row[kept], edges.data[kept]

    start, end = points[senders], points[hearers]
    step = end - start
    if (period := graph.graph.get("period")) is not None:
        step -= np.round(step / period) * period
    wraps = (step != end - start).any(axis=1, keepdims=True)
    halves = np.r_[np.stack([start, start + step / 2], 1), np.stack([end, end - step / 2], 1)]

    strength = np.sqrt(np.abs(weights) / np.abs(weights).max(initial=1e-300))
    colours = to_rgba_array([canvas.MUTED, canvas.RED])[(weights < 0).astype(int)]
    colours[:, 3] = np.clip(22 / np.sqrt(len(weights) + 1), 0.25, 0.8) * nearness[senders]
    colours[wraps[:, 0], 3] *= 0.6
    widths = (0.2 + strength) * np.clip(25 / np.sqrt(len(weights) + 1), 0.4, 1.4)

    ax = canvas.axes(ax, (6.5, 6.5))
    lines = LineCollection(
        list(halves), colors=np.tile(colours, (2, 1)), linewidths=np.tile(widths, 2), zorder=1
    )
    ax.add_collection(lines)
    if graph.is_directed() and 0 < len(weights) <= MOST_ARROWS:
        _arrowheads(ax, end - 0.3 * step, step, colours)
    size = np.clip(5000 / len(points), 2, 90)
    faces = np.c_[np.tile(to_rgb(canvas.BLUE), (len(points), 1)), nearness]
    ax.scatter(points[:, 0], points[:, 1], s=size, c=faces, linewidths=0, zorder=2)
    if len(points) <= MOST_LABELS:
        for label, point in zip(wiring.labels, points, strict=True):
            ax.annotate(
                str(label)[:24],
                point,
                xytext=(5, 5),
                textcoords="offset points",
                size=8,
                color=canvas.INK,
                parse_math=False,
            )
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


def _arrowheads(ax: Axes, tips: np.ndarray, steps: np.ndarray, colours: np.ndarray) -> None:
    u, v = steps.T / np.maximum(np.hypot(*steps.T), 1e-300)
    shape: dict[str, Any] = {"headwidth": 6, "headlength": 9, "headaxislength": 8, "width": 0.011}
    ax.quiver(*tips.T, u, v, color=colours, pivot="tip", units="inches", scale=10, **shape)
