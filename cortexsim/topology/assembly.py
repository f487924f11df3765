"""Between networkx graphs and arrays of edges, within the stated limits."""

import copy
from collections.abc import Hashable, Sequence
from itertools import repeat

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim._util.limits import require_room
from cortexsim.errors import GraphError
from cortexsim.topology.wiring import Wiring, canonical


def placed(name: str, labels: Sequence[Hashable], points: np.ndarray) -> nx.Graph:
    """A graph without edges whose nodes are at `points`, (nodes, 2 or 3)."""
    graph = nx.Graph(name=name)
    graph.add_nodes_from(labels)
    place(graph, points)
    return graph


def place(graph: nx.Graph, points: np.ndarray) -> None:
    for node, point in zip(graph, (points + 0.0).tolist(), strict=True):  # + 0.0 turns -0 into 0
        graph.nodes[node]["pos"] = tuple(point)


def connect(graph: nx.Graph, pairs: np.ndarray, weights: np.ndarray | float = 1.0) -> nx.Graph:
    """Add edges to `graph` and return it. `pairs` is (edges, 2) indices into its nodes."""
    require_room(len(graph), len(pairs))
    if not np.isfinite(weights).all():
        raise GraphError("Some weights are too large to represent. Scale them down.")
    pre, post = (end.data for end in np.reshape(pairs, (-1, 2)).astype(np.int32).T)
    values = np.asarray(weights, float).data if np.ndim(weights) else repeat(float(weights))
    # Filling networkx's dictionaries directly takes a third of the time of add_edges_from.
    labels, outgoing = list(graph), list(graph._adj.values())
    incoming = list(graph._pred.values()) if graph.is_directed() else outgoing
    for i, k, weight in zip(pre, post, values, strict=False):
        outgoing[i][labels[k]] = incoming[k][labels[i]] = {"weight": weight}
    return graph


def connect_matrix(graph: nx.Graph, matrix: sparse.sparray) -> nx.Graph:
    """Add the edges of a matrix whose rows send: its upper triangle, if `graph` is undirected."""
    edges = canonical(matrix.copy() if graph.is_directed() else sparse.triu(matrix)).tocoo()
    return connect(graph, np.column_stack([edges.row, edges.col]), edges.data)


def matrices(graph: nx.Graph) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The weights between different nodes, rows sending, and the diagonal of self-loops."""
    wiring = Wiring.of(graph)
    loops = np.zeros(len(wiring))
    for node, _, weight in nx.selfloop_edges(graph, data="weight", default=1.0):
        loops[wiring.index[node]] += float(weight)
    return wiring.outgoing, sparse.diags_array(loops, format="csr")


def same_nodes(graph: nx.Graph, change: str, directed: bool | None = None) -> nx.Graph:
    """A copy of a graph's nodes and attributes, without edges, with `change` added to its name."""
    directed = graph.is_directed() if directed is None else directed
    result = nx.DiGraph() if directed else nx.Graph()
    result.graph.update(copy.deepcopy(graph.graph))
    result.name = f"{graph.name or 'graph'}+{change}"
    result.add_nodes_from(graph.nodes(data=True))
    return result


def note(graph: nx.Graph, sentence: str) -> None:
    """Record something that was assumed, for the user to see."""
    graph.graph["notes"] = [*graph.graph.get("notes", []), sentence]
