"""Which way the rows of an edge list run."""

import re

import numpy as np

from cortexsim.errors import GraphError
from cortexsim.io.tables import Row
from cortexsim.topology.readers import vocabulary
from cortexsim.topology.readers.records import ASK_DIRECTION, Records, Request

_TOO_MANY_FOR_CHANCE = 10  # Fewer edges than this may well all be one-way.
_FORWARD, _BACKWARD = {"->", "-->", "→", ">"}, {"<-", "<--", "←", "<"}
_BOTH_WAYS = {"-", "--", "–", "<->", "<-->", "↔"}
# WormAtlas lists each chemical synapse twice: as sent (S, Sp) and as received (R, Rp).
_SENT, _RECEIVED, _OTHER_SYNAPSES = {"S", "Sp"}, {"R", "Rp"}, {"EJ", "NMJ"}


def follow_arrows(names: list[str], columns: list[list[str]], ends: list[int]) -> np.ndarray | None:
    """Use up a column of arrows between the ends, and say which rows are undirected."""
    left, right = ends
    if right - left != 2 or not set(columns[left + 1]) <= _FORWARD | _BACKWARD | _BOTH_WAYS:
        return None
    if names[left + 1][0].isalpha() and "-" in columns[left + 1]:  # a sign, or a gap
        return None
    arrows, columns[left + 1] = columns[left + 1], []
    for k, arrow in enumerate(arrows):
        if arrow in _BACKWARD:
            columns[left][k], columns[right][k] = columns[right][k], columns[left][k]
    return np.array([arrow in _BOTH_WAYS for arrow in arrows])


def received_rows(others: dict[str, list[str]]) -> np.ndarray | None:
    """In a table like WormAtlas's, the rows that repeat a synapse from its hearer's side."""
    for cells in others.values():
        said = set(cells)
        if said & _SENT and said & _RECEIVED and said <= _SENT | _RECEIVED | _OTHER_SYNAPSES:
            return np.array([cell in _RECEIVED for cell in cells])
    return None


def stated_undirected(others: dict[str, list[str]]) -> np.ndarray | None:
    """For each row, whether a column such as Gephi's Type says it is undirected."""
    for name, cells in others.items():
        said = {cell.lower() for cell in set(cells)}
        both_ways = {"false", "0", "no"} if name.lower() == "directed" else {"undirected", "mutual"}
        if name.lower() == "direction":
            both_ways |= {"both", "bidirectional"}
            said -= {"forward"}
        if said <= both_ways | {"directed"} or name.lower() == "directed":
            return np.array([cell.lower() in both_ways for cell in others.pop(name)])
    return None


def infer(records: Records, ends: list[str], remarks: list[Row], request: Request) -> None:
    """Decide what a list means in which no edge also runs the other way."""
    from scipy.sparse.csgraph import connected_components

    arcs = records.matrix().astype(bool)
    loops = np.count_nonzero(arcs.diagonal())
    said = " ".join(cell for row in remarks for cell in row.cells).lower()
    heading = set(vocabulary.words(ends[0]))
    named = bool(vocabulary.ends_named(ends[0]))
    if arcs.multiply(arcs.T).count_nonzero() > loops:
        return
    if re.search(r"\b(undirected|sym)\b", said) or (
        ends[0][:1].isalpha() and vocabulary.are_peers(*ends)
    ):
        records.notes.append("Each edge is listed once, and stands for both directions.")
        records.mirror()
    elif not re.search(r"\b(directed|asym)\b", said) and (
        not named or heading & {"source", "src", "from"}
    ):
        # Programs also head undirected edges "source" and "target", lower node first, so that
        # taken as arrows they form no cycle.
        acyclic = connected_components(arcs, connection="strong")[0] == len(records.labels)
        if arcs.nnz - loops >= _TOO_MANY_FOR_CHANCE and (acyclic or not named):
            raise GraphError(
                f"None of the {arcs.nnz:,} edges in {request.path} is also listed the other way "
                f"round. {ASK_DIRECTION}"
            )
        records.notes.append("Every edge is one-way. Add directed=false if they run both ways.")
