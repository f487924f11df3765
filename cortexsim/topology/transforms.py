"""Graph to graph. Each function returns a new Graph or DiGraph, with the nodes in their order.

Parallel edges are added up first, and of the edges' attributes only "weight" is kept.
"""

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim._util import checks
from cortexsim.topology.assembly import connect_matrix, matrices, note, require_room, same_nodes
from cortexsim.topology.sheets import random_source

_SWAP_ROUNDS = 40  # Each round offers every edge one swap.


def shuffle(graph: nx.Graph, seed: int = 0) -> nx.Graph:
    """Random wiring in which every neuron keeps its numbers of incoming and outgoing edges.

    The weights are dealt out at random over the new edges. Self-loops stay where they are.
    """
    rng = random_source(seed)
    weights, loops = matrices(graph)
    n, directed = len(graph), graph.is_directed()
    edges = sparse.coo_array(weights if directed else sparse.triu(weights))
    keys = edges.row.astype(np.int64) * n + edges.col  # one number for each edge
    if 2 * weights.nnz > n * (n - 1):
        # Few swaps succeed in a dense graph, so move its gaps instead.
        possible = np.flatnonzero(~np.eye(n, dtype=bool) if directed else ~np.tri(n, dtype=bool))
        gaps = _swap(np.setdiff1d(possible, keys), n, directed, rng)
        keys = np.setdiff1d(possible, gaps)
    else:
        keys = _swap(keys, n, directed, rng)
    shuffled = sparse.csr_array((rng.permutation(edges.data), np.divmod(keys, n)), shape=(n, n))
    return connect_matrix(same_nodes(graph, "shuffle"), shuffled + loops)


def symmetrize(graph: nx.Graph) -> nx.Graph:
    """An undirected graph with the mean weight of the two directions, an absent one being 0."""
    weights, loops = matrices(graph)
    result = same_nodes(graph, "symmetrize", directed=False)
    return connect_matrix(result, weights / 2 + weights.T / 2 + loops)


def threshold(graph: nx.Graph, minimum: float) -> nx.Graph:
    """Only the edges whose absolute weight is at least `minimum`. Every node stays."""
    minimum = checks.number("threshold", minimum, 0)
    between, loops = matrices(graph)
    weights = between + loops
    weights.data[np.abs(weights.data) < minimum] = 0
    return connect_matrix(same_nodes(graph, f"threshold={minimum:g}"), weights)


def widen(graph: nx.Graph, hops: int = 2) -> nx.Graph:
    """Wire each neuron to all that it reaches in up to `hops` steps.

    Existing edges keep their weights, and new ones get the mean absolute weight.
    """
    hops = checks.integer("hops", hops, 1)
    weights, loops = matrices(graph)
    n, step = len(graph), weights.astype(bool)
    itself = sparse.eye_array(n, dtype=bool, format="csr")
    blocks, count = [], 0
    for start in range(0, n, 256):  # in blocks, to stop before an edge count past the limit
        reached = frontier = itself[start : start + 256]
        for _ in range(hops):
            frontier = (frontier @ step) > reached
            if not frontier.nnz:
                break
            reached = reached + frontier
        blocks.append(reached)
        count += reached.nnz - reached.shape[0]
        require_room(n, count if graph.is_directed() else count // 2)
    added = sparse.vstack(blocks, format="csr") > (step + itself)
    result = same_nodes(graph, f"widen={hops}")
    sizes = np.abs(weights.data)
    typical = sizes.max(initial=0)
    if (sizes != typical).any():
        typical *= (sizes / typical).mean()
        note(result, f"The edges added by widening weigh {typical:.4g}, the mean absolute weight.")
    return connect_matrix(result, weights + added * typical + loops)


def largest_component(graph: nx.Graph) -> nx.Graph:
    """The largest set of nodes that edges join, whatever their direction; the first, in a tie."""
    from scipy.sparse.csgraph import connected_components

    weights, loops = matrices(graph)
    _, component = connected_components(weights, directed=False)
    inside = component == np.bincount(component).argmax()
    result = same_nodes(graph, "largest")
    result.remove_nodes_from(node for node, kept in zip(graph, inside, strict=True) if not kept)
    return connect_matrix(result, (weights + loops)[inside][:, inside])


def scale_strength(graph: nx.Graph, strength: float) -> nx.Graph:
    """Scale all weights so that the mean in-strength is `strength`.

    A graph without edges stays as it is.
    """
    strength = checks.number("strength", strength, 0, 1e100, above=True)
    between, loops = matrices(graph)
    weights = between + loops
    if between.nnz:
        largest = np.abs(between.data).max()  # Dividing by it first keeps the sum finite.
        total = np.abs(between.data / largest).sum()
        weights.data = weights.data / largest * (strength * len(graph) / total)
    result = same_nodes(graph, f"strength={strength:g}")
    result.graph["strength_is_chosen"] = True  # A default α must not undo the choice.
    return connect_matrix(result, weights)


def unwired(graph: nx.Graph) -> nx.Graph:
    """The same neurons without any edges: the control in which no map can form."""
    return same_nodes(graph, "unwired")


def _swap(keys: np.ndarray, n: int, directed: bool, rng: np.random.Generator) -> np.ndarray:
    """Maslov and Sneppen's swaps, a → b and c → d becoming a → d and c → b, many at a time."""
    half = len(keys) // 2
    for _ in range(_SWAP_ROUNDS):
        keys = rng.permutation(keys)
        old = keys[: 2 * half].reshape(2, half)
        senders, receivers = np.divmod(old, n)
        if not directed:
            flip = rng.random(old.shape) < 0.5
            senders, receivers = (
                np.where(flip, receivers, senders),
                np.where(flip, senders, receivers),
            )
        receivers = receivers[::-1]
        if not directed:
            senders, receivers = np.minimum(senders, receivers), np.maximum(senders, receivers)
        new = senders * n + receivers
        _, which, counts = np.unique(np.append(new, keys), return_inverse=True, return_counts=True)
        unique = counts[which[: new.size]].reshape(new.shape) == 1
        # Some swaps are skipped, or a small graph would only flip back and forth in step.
        allowed = (unique & (senders != receivers)).all(axis=0) & (rng.random(half) < 0.9)
        old[:, allowed] = new[:, allowed]
    return np.sort(keys)
