"""Tables with one edge in each row, or with a node and its targets."""

import itertools
import re
import unicodedata
from dataclasses import replace

import numpy as np
from scipy import sparse

from cortexsim._util import limits
from cortexsim.errors import DataError
from cortexsim.io.cells import is_missing, is_number, listing
from cortexsim.io.graphs import synapses, vocabulary
from cortexsim.io.graphs.records import Records, Request, as_labels, whole_number
from cortexsim.io.tables import Table

_TOO_MANY_FOR_CHANCE = 10  # Fewer edges than this may well all be one-way.
_FORWARD, _BACKWARD = ["->", "-->", "→", ">"], ["<-", "<--", "←", "<"]
_BOTH_WAYS = ["-", "--", "–", "<->", "<-->", "↔"]
_BETWEEN_NAMES = re.compile(r"\s*[,;|]\s*")
_ASK_ENDS = "Add source=COLUMN and target=COLUMN, by name or number."


def is_header(cells: list[str], request: Request) -> bool:
    """Whether a row names both ends of the edges."""
    asked = {"source": request.source, "target": request.target}
    words = {cell.lower() for cell in cells if not cell.isdigit()} - {""}
    found = [
        (asked[end] or "").lower() in words or vocabulary.end_columns(cells, end) for end in asked
    ]
    return all(found) or (len(cells) > 1 and len(cells[0]) > 2 and vocabulary.are_peers(*cells[:2]))


def from_edge_list(table: Table, request: Request) -> Records:
    """The records in a table's body."""
    useful = "weight sign repeats source target form header decimal sheet"
    request.refuse_all_but("an edge list", useful)
    limits.require_room(0, len(table))
    if table.width < 2:
        raise DataError(
            f"{request.path} has one column, so it is neither a matrix nor a list of edges. "
            "Separate cells by commas, semicolons, tabs or spaces. Names go in labels=FILE."
        )
    if any(re.match(r"bip\b", remark) for remark in table.remarks.values()):
        raise DataError(
            f"{request.path} is bipartite, and numbers each of its two sets of nodes from 1. "
            "Give the sets different numbers, and remove the comment that says bip."
        )
    unclear = request.header is None and not table.headings and "number" not in table.kinds
    if unclear and len(table) > 1 and not table.recurs(0) and not table.row(0)[-1].startswith("{"):
        raise DataError(
            f"Line {table.lines[0]} of {request.path} ({listing(table.row(0))}) may be a header "
            "or an edge. Add header=true or header=false."
        )
    table = _without_wormatlas_extras(_with_attributes_as_columns(table))
    names = synapses.column_names(table)
    used = ends = _ends(table, names, request)
    if (stride := len(table) // (2 * limits.LIMITS["neurons"])) > 2:
        # Some rows usually show that there are too many nodes, long before all are split.
        some = replace(table, rows=table.rows[::stride])
        count = len({*some.column(ends[0]), *some.column(ends[1])})
        limits.require_within("neurons", count, f"{request.path} has at least so many. Use fewer.")
    cells, both, marks = table.cells[:, ends], None, table.cells[:, min(ends) + 1]
    arrows = set(marks) if abs(ends[1] - ends[0]) == 2 else {""}
    # Under a heading, a dash is a sign or a gap.
    if arrows <= {*_FORWARD, *_BACKWARD, *_BOTH_WAYS} and not (table.headings and "-" in arrows):
        both, backward = np.isin(marks, _BOTH_WAYS), np.isin(marks, _BACKWARD)
        cells[backward], used = cells[backward, ::-1], [*ends, min(ends) + 1]
    labels, pairs = _nodes(cells, table, ends)
    source, target = (names[k] for k in ends)
    notes = [f"Each row is an edge from column {source} to column {target}.", *table.notes]
    records = Records(labels, pairs, np.ones(len(pairs)), notes, ordered=False)
    records.doubt = _two_spellings(labels, request) or _list_of_nodes(labels, request)
    if not synapses.interpret(records, table, used, request, both) and request.directed is None:
        infer_direction(records, request, " ".join(table.remarks.values()), source, target)
    is_known = request.source or request.target or request.directed is False or both is not None
    is_known = is_known or not source[0].isalpha() or vocabulary.are_peers(source, target)
    if not (is_known or vocabulary.ends_named(f"{source} {target}")) and records.is_asymmetric():
        raise DataError(
            f"The headings of {request.path} do not say which end of an edge sends. Add "
            f"source={source} or source={target}, or directed=false if edges run both ways."
        )
    return records


def from_adjacency_list(table: Table, request: Request) -> Records:
    """Each row is a node, followed by those that it sends to."""
    request.refuse_all_but("an adjacency list", "repeats form sheet")
    rows = [
        [cell.removesuffix(":") for cell in table.row(k) if cell.strip(":")]
        for k in range(len(table))
    ]
    table.refuse(np.array(["{" in row for row in table.rows]), [1], "Write one line for each node.")
    lengths = np.array(list(map(len, rows)))
    limits.require_room(0, lengths.sum() - len(rows))
    labels, nodes = _index(list(itertools.chain(*rows)))
    firsts = np.cumsum(lengths) - lengths
    pairs = np.column_stack([np.repeat(nodes[firsts], lengths - 1), np.delete(nodes, firsts)])
    records = Records(labels, pairs, np.ones(len(pairs)), table.notes, ordered=False)
    if request.directed is None:
        infer_direction(records, request, " ".join(table.remarks.values()))
    return records


def infer_direction(
    records: Records, request: Request, remarks: str = "", source: str = "", target: str = ""
) -> None:
    """Decide what a list means in which no edge also runs the other way."""
    arcs = records.matrix(records.weights != 0)
    loops, said = np.count_nonzero(arcs.diagonal()), set(vocabulary.words(remarks))
    if arcs.multiply(arcs.T).count_nonzero() > loops or said & {"directed", "asym"}:
        return
    if said & {"undirected", "sym"} or (vocabulary.are_peers(source, target) and source != "i"):
        records.note("Each edge is listed once, and stands for both directions")
        return records.mirror()
    is_named = vocabulary.ends_named(source)
    if not is_named or {"source", "src", "from"}.intersection(vocabulary.words(source)):
        # Programs also head undirected edges "source" and "target", lower node first, so that
        # taken as arrows they form no cycle.
        acyclic = sparse.csgraph.connected_components(arcs, connection="strong")[0] == arcs.shape[0]
        if arcs.nnz - loops >= _TOO_MANY_FOR_CHANCE and (acyclic or not is_named):
            raise request.ask_direction(f"No edge in {request.path} is also listed in reverse")
        records.note("Every edge is one-way. Add directed=false if they run both ways")


def _with_attributes_as_columns(table: Table) -> Table:
    """networkx ends each line with a dictionary, like {'weight': 2.5}."""
    if table.headings or table.width != 3 or not table.row(-1)[-1].startswith("{"):
        return table
    texts = table.column(2)
    table.refuse(np.array([text[:1] != "{" for text in texts]), [2], "Write it like the others.")
    found = {t: dict(re.findall(r"'([^']+)': (?:np\.\w+\()?'?([^,)'}]*)", t)) for t in set(texts)}
    keys = sorted(set().union(*found.values()))
    rows = ["\t".join([a, b, *(found[t].get(key, "") for key in keys)]) for a, b, t in table.cells]
    return replace(table, rows=rows, headings=["1", "2", *keys], separator="")


def _without_wormatlas_extras(table: Table) -> Table:
    """WormAtlas lists each synapse as sent (S, Sp) and as received (R, Rp). NMJ is no neuron."""
    types = table.column(2) if table.kinds[2:3] == ["text"] else []
    if {"S", "Sp"}.isdisjoint(types) or set(types) - {"S", "Sp", "R", "Rp", "EJ", "NMJ"}:
        return table
    reason = "received synapses, which repeat those sent, and neuromuscular junctions"
    return replace(
        table.without(np.isin(types, ["R", "Rp", "NMJ"]), reason), remarks={0: "directed"}
    )


def _ends(table: Table, names: list[str], request: Request) -> list[int]:
    """The columns of the presynaptic and the postsynaptic nodes."""
    sources, targets = (
        [vocabulary.find(end, wanted, names)] if wanted else vocabulary.end_columns(names, end)
        for end, wanted in (("source", request.source), ("target", request.target))
    )
    pairs = [(a, b) for a in sources for b in targets if a != b]
    if not (sources and targets):
        is_half_named = (sources or targets) and not (request.source or request.target)
        usable = [k for k, name in enumerate(names) if name and not vocabulary.is_weight(name)]
        usable = [k for k in usable if table.kinds[k] != "missing"]
        text = [k for k in usable if table.kinds[k] == "text"]
        pairs = list(itertools.combinations(text if len(text) > 1 else usable[:2], 2))
        if len(text) > 2 or ((len(text) == 1 or is_half_named) and text and text[0] in usable[:2]):
            held = {k: set(table.column(k)) - {""} for k in usable}
            pairs = [(a, b) for a, b in pairs if held[a] & held[b]]  # The ends share their names.
        peers = itertools.combinations(usable, 2)
        pairs = [(a, b) for a, b in peers if vocabulary.are_peers(names[a], names[b])] or pairs
        if sources or targets:
            pairs += [(b, a) for a, b in pairs]
            pairs = [(a, b) for a, b in pairs if a in sources or b in targets]
    if len(pairs) != 1:
        raise DataError(
            f"Cannot tell which two columns of {request.path} hold the edges' ends; they are: "
            f"{listing(names, 12)}. {_ASK_ENDS}"
        )
    return list(pairs[0])


def _nodes(cells: np.ndarray, table: Table, ends: list[int]) -> tuple[list, np.ndarray]:
    labels, nodes = _index(cells.ravel().tolist())
    if isinstance(labels[0], str):
        numbered = all(table.kinds[k] == "number" for k in ends)
        # Joined files may repeat their headings in another order.
        top = table.headings or table.row(0)
        named = [[h for h in top if vocabulary.names_only(end, h)] for end in vocabulary.ENDS]
        headings = [*named[0], *named[1]] if all(named) else []
        faulty = [name in headings or not _is_name(name, numbered) for name in labels]
        remedy = f"A node's name or whole number belongs there. Are the ends elsewhere? {_ASK_ENDS}"
        table.refuse(np.array(faulty)[nodes], ends, remedy)
    return labels, nodes.reshape(-1, 2)


def _is_name(cell: str, among_numbers: bool) -> bool:
    if among_numbers and is_number(cell):
        return cell.isdecimal() or whole_number(cell) is not None
    return not is_missing(cell) or (cell in ("NA", "Na") and not among_numbers)  # a brain region


def _index(cells: list[str]) -> tuple[list, np.ndarray]:
    """The nodes, sorted if they are numbered, and which of them each cell is."""
    names = list(dict.fromkeys(cells))
    limits.require_room(len(names))
    labels = as_labels(names)
    order = labels if isinstance(labels[0], str) else sorted(set(labels))
    place = {label: k for k, label in enumerate(order)}
    index = {name: place[label] for name, label in zip(names, labels, strict=True)}
    return order, np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))


def _list_of_nodes(labels: list, request: Request) -> str | None:
    names = set(labels) if isinstance(labels[0], str) else set()
    for name in sorted(filter(_BETWEEN_NAMES.search, names)):
        if names.issuperset(_BETWEEN_NAMES.split(name)):
            return (
                f"{request.path} has {name!r}, which may be several nodes. Give each edge its own "
                "row or, if it is one node, list all the nodes in a file and add labels=FILE."
            )
    return None


def _two_spellings(labels: list, request: Request) -> str | None:
    spellings: dict[str, object] = {}
    for label in labels:
        plain = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).rstrip(".")
        if (first := spellings.setdefault(plain, label)) != label:
            return (
                f"{request.path} has both {first!r} and {label!r}. Spell them alike if they are "
                "one node. If they are two, list all the nodes in a file and add labels=FILE."
            )
    return None
