"""What every reader produces, and the graph that it stands for."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse

from cortexsim.errors import GraphError
from cortexsim.io.cells import decimal_mark
from cortexsim.topology.assembly import connect_matrix, place, require_room

Label = str | int

ASK_DIRECTION = (
    "Add directed=false if each stands for both directions, or directed=true if they are one-way."
)


@dataclass(frozen=True)
class Request:
    """A file, and the options of `read` that say how to take it."""

    path: Path
    weight: str | None = None
    directed: bool | None = None
    source: str | None = None
    target: str | None = None
    senders: str | None = None
    form: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    variable: str | None = None

    @property
    def unweighted(self) -> bool:
        return self.weight is not None and self.weight.lower() == "none"

    def refuse_all_but(self, kind: str, *useful: str) -> None:
        """Raise if an option was given that would have no effect on this `kind` of file."""
        for option, value in dataclasses.asdict(self).items():
            if value is not None and option not in ("path", "weight", "directed", *useful):
                raise GraphError(f"{self.path} is {kind}, to which {option}= does not apply.")

    def refuse_weight(self, kind: str) -> None:
        if self.weight is not None and not self.unweighted:
            raise GraphError(f"{self.path} is {kind}, with no weights to choose. Drop weight=.")

    def decimal_mark(self, cells: Iterable[str]) -> str:
        remedy = "Write all numbers one way, or add decimal=point or decimal=comma."
        return self.decimal or decimal_mark(cells, self.path, remedy)


@dataclass
class Records:
    """The nodes and edges that a file lists.

    Attributes:
        pairs: (records, 2) indices into `labels`, sender first.
        directed: True if the file says so. If it says that edges are undirected they are recorded
            both ways, which `to_graph` recognises.
        ordered: whether the file gives the nodes an order, which an edge list does not.
        numbers: the nodes' numbers in the file, once names have replaced them.
        doubt: an error to raise unless a file of labels vouches for the names.
    """

    labels: list[Label]
    pairs: np.ndarray
    weights: np.ndarray
    notes: list[str] = field(default_factory=list)
    directed: bool = False
    ordered: bool = True
    points: np.ndarray | None = None
    numbers: list[Label] | None = None
    doubt: str | None = None

    def mirror(self, which: np.ndarray | bool = True) -> None:
        """Record some edges in the other direction too."""
        which = which & (self.pairs[:, 0] != self.pairs[:, 1])
        self.pairs = np.vstack([self.pairs, self.pairs[which, ::-1]])
        self.weights = np.append(self.weights, self.weights[which])

    def matrix(self) -> sparse.csr_array:
        """The summed weights, rows sending."""
        n = len(self.labels)
        matrix = sparse.csr_array((self.weights, tuple(self.pairs.T)), shape=(n, n))
        matrix.eliminate_zeros()
        return matrix

    def is_asymmetric(self) -> bool:
        return _unequal(self.matrix()).nnz > 0


def to_graph(records: Records, request: Request) -> nx.Graph:
    path, notes = request.path, records.notes
    require_room(len(records.labels))
    if records.doubt:
        raise GraphError(records.doubt)
    matrix = records.matrix()
    if not matrix.nnz:
        raise GraphError(
            f"{path} has no edges. Check the file; for neurons without edges, use none:12x12."
        )
    if zeros := np.count_nonzero(records.weights == 0):
        notes.append(f"Records with weight 0 are not edges, and were left out ({zeros:,}).")
    if len(records.weights) - zeros > matrix.nnz and not request.unweighted:
        notes.append("Some pairs of nodes are listed more than once; their weights were added.")
    if request.unweighted:
        matrix.data[:] = 1
    unequal = _unequal(matrix)
    directed = request.directed
    if directed is None:
        directed = records.directed or unequal.nnz > 0
    if not directed:
        present = matrix.astype(bool)
        if unequal.multiply(present).multiply(present.T).count_nonzero():
            raise GraphError(
                f"{path} has edges whose two directions differ in weight. Instead of "
                "directed=false, append +symmetrize, which takes their mean."
            )
        matrix = matrix + (matrix.T - matrix.T.multiply(present))
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.graph.update(name=path.name, notes=notes)
    graph.add_nodes_from(records.labels)
    if (points := records.points) is not None:
        place(graph, points[:, :2] if (points[:, 2:] == points[0, 2:]).all() else points)
    return connect_matrix(graph, matrix)


def _unequal(matrix: sparse.csr_array) -> sparse.csr_array:
    # Matrices that were computed to be symmetric often differ in their last digits.
    return abs(matrix - matrix.T) > 1e-6 * abs(matrix)


def as_labels(names: Sequence[str]) -> list[Label]:
    """Whole numbers if all names are such, even when written like 3.0; otherwise the text."""
    numbers = [whole_number(name) for name in names]
    return list(names) if None in numbers else numbers  # type: ignore[return-value]


def whole_number(name: str) -> int | None:
    if name.isdecimal():  # Long ids would be rounded by float; "007" is a name.
        return int(name) if len(name) < 40 and (name[0] != "0" or name == "0") else None
    try:
        value = float(name.replace(",", "."))
    except ValueError:
        return None
    return int(value) if value.is_integer() and abs(value) < 1e14 and "_" not in name else None


def require_distinct(names: Sequence[Label], where: object) -> None:
    seen: set[Label] = set()
    for name in names:
        if name in seen or name == "":
            problem = f"gives two nodes the name {name!r}" if name != "" else "has an empty name"
            raise GraphError(f"{where} {problem}. Give each node a name of its own.")
        seen.add(name)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Some items for a message."""
    items = list(items)
    return ", ".join(f"{item!s:.40}" for item in items[:most]) + ", ..." * (len(items) > most)
