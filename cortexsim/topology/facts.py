"""What a graph is like, in a few numbers."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim._util.text import printable
from cortexsim.topology.assembly import matrices
from cortexsim.topology.layout import has_positions, positions

# Past this much work, clustering and path length are estimated from some of the nodes.
_EDGE_VISITS = 30_000_000


@dataclass(frozen=True)
class Description:
    """Facts about a graph; printing it gives a table.

    `edges` and `total_weight` count self-loops. The other figures leave them out, as the
    simulation does. Parallel edges count once, with their weights added.

    Attributes:
        reciprocity: the share of edges that also run the other way.
        weight_range: the smallest and largest weight, or None without edges.
        degrees: the smallest, mean and largest number of neurons that one receives from.
        components: their sizes, largest first, with direction ignored.
        clustering: the mean share of a node's pairs of neighbours that are joined, with direction
            and weights ignored, over `clustering_nodes` nodes.
        path_length: the mean number of hops from `path_sources` nodes to all that they reach, or
            None without edges.
        dimensions: the number of coordinates in the nodes' own positions, or 0.
    """

    name: str
    nodes: int
    edges: int
    directed: bool
    reciprocity: float
    self_loops: int
    weight_range: tuple[float, float] | None
    total_weight: float
    mean_in_strength: float
    degrees: tuple[int, float, int]
    components: tuple[int, ...]
    clustering: float
    clustering_nodes: int
    path_length: float | None
    path_sources: int
    dimensions: int
    first_labels: tuple[str, ...]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        more = ", ..." * (self.nodes > len(self.first_labels))
        loops = f" (self-loops, which a run ignores: {self.self_loops:,})" * bool(self.self_loops)
        directed = f"directed; {self.reciprocity:.0%} of edges also run the other way"
        low, high = self.weight_range or (0, 0)
        spread = f"all {low:,.6g}" if low == high else f"{low:,.6g} to {high:,.6g}"
        sums = f"sum {self.total_weight:,.8g}, mean in-strength {self.mean_in_strength:,.4g}"
        fewest, mean, most = self.degrees
        sizes = self.components
        parts = f" (nodes in the largest: {sizes[0]:,}; isolated nodes: {sizes.count(1):,})"
        hops = f"{self.path_length or 0:.2f} hops, where there is a path"
        lines = {
            "graph": self.name,
            "nodes": f"{self.nodes:,}: {', '.join(self.first_labels)}{more}",
            "edges": f"{self.edges:,}{loops}",
            "direction": directed if self.directed else "undirected",
            "weights": f"{spread}, {sums}" if self.weight_range else "none",
            "in-degree" if self.directed else "degree": f"{fewest:,} to {most:,}, mean {mean:.2f}",
            "components": f"{len(sizes):,}{parts * (len(sizes) > 1)}",
            "clustering": f"{self.clustering:.3f}{self._sampled(self.clustering_nodes)}",
            "path length": hops + self._sampled(self.path_sources) if self.path_length else "none",
            "positions": f"{self.dimensions}-D" if self.dimensions else "none; drawn with a layout",
        }
        rows = [*lines.items(), *(("note", note) for note in self.notes)]
        return printable("\n".join(f"{title:<12} {text}" for title, text in rows if text))

    def _sampled(self, count: int) -> str:
        return f" (estimated from {count:,} nodes)" if count < self.nodes else ""


def describe(graph: nx.Graph) -> Description:
    """Measure any networkx graph."""
    weights, loops = matrices(graph)
    n, arcs = len(graph), weights.astype(bool)
    distinct = weights if graph.is_directed() else sparse.triu(weights)
    self_loops = int(np.count_nonzero(loops.data))
    degrees = np.bincount(weights.indices, minlength=n)
    sizes = np.bincount(sparse.csgraph.connected_components(arcs, directed=False)[1])
    links = (arcs + arcs.T).astype(np.int32)
    centres = _some_nodes(n, (np.diff(links.indptr) ** 2.0).sum())
    sources = _some_nodes(n, n * (arcs.nnz + 4.0 * n))
    around = links[centres]
    joined, degree = (around @ links).multiply(around).sum(axis=1), np.diff(around.indptr) * 1.0
    hops = sparse.csgraph.dijkstra(arcs, indices=sources, unweighted=True)
    reached = hops[np.isfinite(hops) & (hops > 0)]
    with np.errstate(over="ignore"):
        total = float(distinct.data.sum() + loops.data.sum())
        strength = float(np.abs(weights.data / n).sum())
    return Description(
        name=str(graph.name),
        nodes=n,
        edges=distinct.nnz + self_loops,
        directed=graph.is_directed(),
        reciprocity=arcs.multiply(arcs.T).nnz / max(arcs.nnz, 1),
        self_loops=self_loops,
        weight_range=(float(weights.data.min()), float(weights.data.max())) if arcs.nnz else None,
        total_weight=total,
        mean_in_strength=strength,
        degrees=(int(degrees.min()), float(degrees.mean()), int(degrees.max())),
        components=tuple(sorted(sizes.tolist(), reverse=True)),
        clustering=float(np.mean(joined / np.maximum(degree * (degree - 1), 1))),
        clustering_nodes=len(centres),
        path_length=float(reached.mean()) if reached.size else None,
        path_sources=len(sources),
        dimensions=positions(graph).shape[1] if has_positions(graph) else 0,
        first_labels=tuple(f"{label!s:.30}" for label in list(graph)[:4]),
        notes=tuple(map(str, graph.graph.get("notes", ()))),
    )


def _some_nodes(n: int, visits_for_all: float) -> np.ndarray:
    count = min(n, max(30, int(n * _EDGE_VISITS / max(visits_for_all, 1))))
    return np.sort(np.random.default_rng(0).choice(n, count, replace=False))
