"""A graph compiled once into what the simulator and the analyses need."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim._util import limits
from cortexsim.errors import GraphError


@dataclass(frozen=True, eq=False)
class Wiring:
    """Who hears whom. An edge i → k means that k hears i.

    Attributes:
        labels: the nodes, in `list(graph)` order.
        incoming: sparse (neurons, neurons); `incoming[k, i]` is the weight with which k hears i.
            Parallel edges are added up, and self-loops and zero weights are left out.
        self_loops: how many nodes had an edge to themselves.
    """

    labels: tuple[Hashable, ...]
    incoming: sparse.csr_array
    self_loops: int = 0

    @classmethod
    def of(cls, graph: nx.Graph) -> "Wiring":
        """Compile any networkx graph. An edge without a "weight" weighs 1."""
        require_graph(graph)
        if len(graph) == 0:
            raise GraphError("The graph has no nodes. Give it at least one neuron.")
        limits.require_within("neurons", len(graph), "Use a smaller graph.")
        limits.require_within("edges", graph.number_of_edges(), "Threshold the graph.")
        index = {label: k for k, label in enumerate(graph)}
        edges = list(graph.edges(data="weight", default=1.0))
        senders = np.array([index[edge[0]] for edge in edges], dtype=np.int32)
        hearers = np.array([index[edge[1]] for edge in edges], dtype=np.int32)
        weights = np.array([_finite_weight(*edge) for edge in edges], dtype=float)
        real = senders != hearers
        incoming = sparse.csr_array(
            (weights[real], (hearers[real], senders[real])), shape=(len(graph), len(graph))
        )
        if not graph.is_directed():
            incoming = incoming + incoming.T
        return cls(tuple(graph), _canonical(incoming), len(np.unique(senders[~real])))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """Each label's row."""
        return {label: k for k, label in enumerate(self.labels)}

    @cached_property
    def outgoing(self) -> sparse.csr_array:
        """The transpose of `incoming`: row i lists those who hear i."""
        return _canonical(self.incoming.T)

    @property
    def mean_in_strength(self) -> float:
        """The summed absolute weight that a neuron hears, on average."""
        return float(np.abs(self.incoming.data).sum() / len(self))

    @property
    def asymmetry(self) -> float:
        """0 if every edge has an equal one going back, and 1 if none has any."""
        total = np.abs(self.incoming.data).sum()
        return float(abs(self.incoming - self.outgoing).sum() / (2 * total)) if total else 0.0

    def keeping(self, edges: np.ndarray) -> "Wiring":
        """The wiring with only some edges: one boolean for each entry of `incoming.data`."""
        incoming = self.incoming.copy()
        incoming.data[~edges] = 0
        return Wiring(self.labels, _canonical(incoming), self.self_loops)

    def among(self, alive: np.ndarray) -> "Wiring":
        """The wiring without the edges to and from dead neurons."""
        edges = self.incoming.tocoo()
        return self.keeping(alive[edges.row] & alive[edges.col])


def in_order_of(graph: nx.Graph, labels: Sequence[Hashable], what: str) -> nx.Graph:
    """A copy of `graph` whose nodes come in the order of `labels`, which must be the same nodes."""
    require_graph(graph)
    known = set(labels)
    missing = [label for label in labels if label not in graph]
    extra = [node for node in graph if node not in known]
    if missing or extra:
        fault = f"lacks {missing[0]!r}" if missing else f"also has {extra[0]!r}"
        raise GraphError(
            f"The {what} must have the same {len(labels)} nodes as the simulation, but it {fault}. "
            "Rename its nodes with networkx.relabel_nodes; to remove neurons, lesion them."
        )
    return _copy(graph, labels, dict)


def frozen_copy(graph: nx.Graph) -> nx.Graph:
    """A copy that goes on matching its Wiring. `nx.freeze` alone would let weights be assigned."""
    return nx.freeze(_copy(graph, list(graph), _FrozenEdge))


class _FrozenEdge(dict):
    __slots__ = ()

    def __setitem__(self, key: Hashable, value: object) -> None:
        if key == "weight":
            raise GraphError(
                "This graph is in use, and its weights are frozen. Change them in graph.copy(), "
                "and pass that to sim.rewire."
            )
        super().__setitem__(key, value)

    def __reduce__(self) -> tuple[type, tuple[dict]]:
        return dict, (dict(self),)


def _copy(graph: nx.Graph, labels: Sequence[Hashable], edge_kind: type[dict]) -> nx.Graph:
    copy = graph.__class__()
    copy.edge_attr_dict_factory = edge_kind
    copy.graph.update(graph.graph)
    copy.add_nodes_from((label, graph.nodes[label]) for label in labels)
    keys = {"keys": True} if graph.is_multigraph() else {}
    copy.add_edges_from(graph.edges(data=True, **keys))
    return copy


def require_graph(graph: object) -> None:
    if not isinstance(graph, nx.Graph):
        raise GraphError(
            f"Expected a networkx graph, not {type(graph).__name__}. Make one with "
            "cs.topology.grid(12, 12), cs.topology.build(spec) or cs.topology.read(path)."
        )


def _finite_weight(sender: Hashable, hearer: Hashable, weight: object) -> float:
    try:
        value = float(weight)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        value = np.nan
    if not -np.inf < value < np.inf:
        raise GraphError(
            f"The edge from {sender!r} to {hearer!r} has the weight {weight!r}. "
            "Give it a finite number, or remove the edge."
        )
    return value


def _canonical(matrix: sparse.sparray) -> sparse.csr_array:
    # Sorted senders fix the order in which messages are added, whatever the order of the edges.
    rows = sparse.csr_array(matrix)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows
