"""Tables with one edge in each row."""

import dataclasses
import itertools
import unicodedata
from collections import Counter

import numpy as np

from cortexsim.errors import GraphError
from cortexsim.io.cells import is_missing, is_number, mostly_numbers, to_numbers
from cortexsim.io.tables import Row, Table, column, is_numbering
from cortexsim.topology.assembly import require_room
from cortexsim.topology.readers import direction, margins, vocabulary
from cortexsim.topology.readers.records import Records, Request, as_labels, listing, whole_number

TITLE_ROWS = 30  # A header is looked for this far down.


def from_edge_list(table: Table, request: Request) -> Records:
    request.refuse_all_but("an edge list", "source", "target", "form", "header", "decimal", "sheet")
    header, rows = _split_header(table, request)
    require_room(0, len(rows))
    rows, footer = margins.split_footer(rows)
    names, columns = _columns(header, rows, request)
    ends = _ends(names, columns, request)
    notes = [f"Each row is an edge from column {names[ends[0]]} to column {names[ends[1]]}."]
    if titles := [row for row in table.rows if row.line < (header or rows[0]).line]:
        notes.append(f"Lines above the table were skipped: {listing(r.line for r in titles)}.")
    if footer:
        notes.append(f"Lines below the table were skipped: {listing(r.line for r in footer)}.")
    undirected = direction.follow_arrows(names, columns, ends)
    records = _nodes([columns[k] for k in ends], rows, request)
    _require_no_hidden_edges(table.comments, records, request)
    records.notes[:0] = notes
    others = {names[k]: cells for k, cells in enumerate(columns) if k not in ends and any(cells)}
    if undirected is None:
        undirected = direction.stated_undirected(others)
    received = direction.received_rows(others)
    if request.weight is not None and not request.unweighted:
        name = names[_find("weight", request.weight, names)]
        if name not in others:
            raise GraphError(f"Column {name} of {request.path} holds no weights. Choose another.")
        request = dataclasses.replace(request, weight=name)
    kept = _weigh(records, others, rows, request)
    if received is not None:
        records.notes.append("Rows of type R or Rp repeat those of S or Sp, and were left out.")
        sent = ~received[kept]
        records.pairs, records.weights = records.pairs[sent], records.weights[sent]
        kept, undirected = kept & ~received, np.zeros(len(rows), dtype=bool)
    if others := {name: cells for name, cells in others.items() if name}:
        records.notes.append(f"Columns that were not used: {listing(others)}.")
    if request.directed is None:
        if undirected is None:
            direction.infer(records, [names[k] for k in ends], table.comments + titles, request)
        else:
            records.directed = not undirected.all()
            records.mirror(undirected[kept])
    return records


def named_header(table: Table, request: Request) -> Row | None:
    """The row, or the comment above the table, that names the edges' two ends."""
    above = [row for row in table.comments if row.line < table.rows[0].line]
    width = len(table.rows[0].cells)
    # In "# source target weight" the separator may not be the table's.
    above = [Row(row.line, row.cells[0].split()) if len(row.cells) == 1 else row for row in above]
    for row in table.rows[:TITLE_ROWS] + [row for row in above if len(row.cells) == width]:
        lowered = [cell.lower() for cell in row.cells]
        names_both = all(
            wanted.lower() in lowered
            if wanted and not wanted.isdigit()
            else vocabulary.end_columns(row.cells, end)
            for end, wanted in (("source", request.source), ("target", request.target))
        )
        if names_both and not _is_edge(row, table.rows[:1000]):
            return row
    return None


def _is_edge(row: Row, rows: list[Row]) -> bool:
    """Tell an edge such as pre-SMA → post-central from a header, by its weight or its company."""
    above = [other.cells for other in rows if other.line < row.line]
    below = {
        cell for line, cells in rows if line > row.line and cells != row.cells for cell in cells
    }
    return (
        any(map(is_number, row.cells))
        or any(vocabulary.ends_named(cell) for cell in below.intersection(row.cells))
        or any(len(cells) == len(row.cells) and below.issuperset(cells[:2]) for cells in above)
    )


def _split_header(table: Table, request: Request) -> tuple[Row | None, list[Row]]:
    header = named_header(table, request) if request.header is not False else None
    rows = table.rows
    if header is None:
        width = Counter(len(row.cells) for row in rows[::-1]).most_common(1)[0][0]
        if width < 2:
            raise GraphError(
                f"{request.path} has one column, so it is neither a matrix nor a list of edges. "
                "Separate cells by commas, semicolons, tabs or spaces. Names go in labels=FILE."
            )
        numeric = [
            k for k in range(width) if mostly_numbers(column(rows[len(rows) // 2 :][-50:], k))
        ]

        def fits(row: Row) -> bool:
            cells = [cell for k in numeric for cell in column([row], k)]
            return len(row.cells) > 1 and (not numeric or any(map(is_number, cells)))

        start = next((k for k, row in enumerate(rows) if fits(row)), 0)
        if request.header is False:
            start = next((k for k, row in enumerate(rows) if len(row.cells) > 1), 0)
        elif start and len(rows[start - 1].cells) > 1:
            header = rows[start - 1]
            _require_header(header, rows[start:], request)
        elif request.header or not rows[start].cells[0]:
            header = rows[start]
        elif len(numeric) < width - 1 and is_numbering(rows[start].cells):
            header = rows[start]  # pandas numbers the columns that have no names.
        elif not numeric:
            header = _worded_header(rows[start], rows[start + 1 :], request)
        rows = rows[start:]
    if header is not None:  # Files that were joined repeat their header.
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    if not rows:
        raise GraphError(f"{request.path} has a header but no edges. Export it again.")
    return header, rows


def _names_recur(row: Row, below: list[Row]) -> bool:
    names = set(row.cells) - {""}
    return any(not names.isdisjoint(other.cells) for other in below if other.cells != row.cells)


def _require_header(row: Row, below: list[Row], request: Request) -> None:
    """A first edge whose weight is missing or mistyped must not pass for a header."""
    lacking = any(cell and is_missing(cell) for cell in row.cells)
    if not request.header and (lacking or _names_recur(row, below)):
        raise GraphError(
            f"Line {row.line} of {request.path} ({listing(row.cells)}) looks like an edge, but "
            "lacks a number that the others have. Mend it, or add header=true if it is the header."
        )


def _worded_header(row: Row, below: list[Row], request: Request) -> Row | None:
    """The first row of a table without numbers, if it names the columns."""
    if not below or _names_recur(row, below):
        return None
    if vocabulary.are_peers(*row.cells[:2]) and len(row.cells[0]) > 2:
        return row
    raise GraphError(
        f"Line {row.line} of {request.path} ({listing(row.cells)}) may be a header or an edge. "
        "Add header=true or header=false."
    )


def _columns(
    header: Row | None, rows: list[Row], request: Request
) -> tuple[list[str], list[list[str]]]:
    """Each column's name, or its number from 1 where there is no header, and its cells."""
    names = header.cells if header else [str(k + 1) for k in range(len(rows[0].cells))]
    if len(rows[0].cells) == len(names) + 1 and is_numbering(column(rows, 0)):
        names = ["", *names]  # R numbers its rows, in a column without a heading.
    for row in rows:
        if len(row.cells) > len(names) or len(row.cells) < (2 if header else max(len(names), 2)):
            raise GraphError(
                f"Line {row.line} of {request.path} ({listing(row.cells)}) has {len(row.cells)} "
                f"cell(s), not {max(len(names), 2)}. Each line should be one edge, such as "
                "A,B,0.5, with quotes around any cell that contains the separator."
            )
    repeated = Counter(names)
    names = [
        str(k + 1) if (name and repeated[name] > 1) or (k and not name) else name
        for k, name in enumerate(names)
    ]
    return names, [column(rows, k) for k in range(len(names))]


def _find(option: str, wanted: str, names: list[str]) -> int:
    if wanted not in names and 0 < (whole_number(wanted) or 0) <= len(names):
        return int(float(wanted)) - 1
    return vocabulary.find(f"{option} column", wanted, names)


def _ends(names: list[str], columns: list[list[str]], request: Request) -> list[int]:
    """The columns of the senders and of the hearers."""
    found = [
        [_find(end, wanted, names)] if wanted else vocabulary.end_columns(names, end)
        for end, wanted in (("source", request.source), ("target", request.target))
    ]
    if not any(found):
        usable = [
            k
            for k, name in enumerate(names)
            if name and any(columns[k]) and not vocabulary.is_weight(name)
        ]
        text = [k for k in usable if not mostly_numbers(columns[k][:200])]
        pairs = list(itertools.combinations(text if len(text) > 1 else usable, 2))
        peers = [
            (a, b)
            for a, b in pairs
            if names[a][0].isalpha() and vocabulary.are_peers(names[a], names[b])
        ]
        if len(text) > 2:  # The ends are the two columns that hold the same names.
            pairs = [(a, b) for a, b in pairs if set(columns[a]) & set(columns[b]) - {""}]
        elif len(text) < 2:  # Numbered nodes come first.
            pairs = [pair for pair in pairs[:1] if not set(pair) & set(text)]
        pairs = peers or pairs
        found = [[pair[0] for pair in pairs], [pair[1] for pair in pairs]]
    if [len(options) for options in found] != [1, 1] or found[0] == found[1]:
        raise GraphError(
            f"Cannot tell which two columns of {request.path} hold the edges' ends; they are: "
            f"{listing(names, 12)}. Add source=COLUMN and target=COLUMN, by name or number."
        )
    return found[0] + found[1]


def _nodes(ends: list[list[str]], rows: list[Row], request: Request) -> Records:
    """Records of weight 1. Numbered nodes are sorted, and named ones come as they first appear."""
    cells = list(itertools.chain.from_iterable(zip(*ends, strict=True)))
    names = list(dict.fromkeys(cells))
    require_room(len(names))
    labels = as_labels(names)
    numbered = mostly_numbers(names[:1000])
    for name in names:
        # "NA" is a brain region and "-" is not; neither belongs among numbers.
        absent = is_missing(name) and (numbered or name not in ("NA", "Na"))
        if absent or (numbered and not _is_id(name) and is_number(name)):
            row = rows[cells.index(name) // 2]
            raise GraphError(
                f"Line {row.line} of {request.path} ({listing(row.cells)}) has {name!r} where a "
                "node's name or whole number should be. Mend or remove the line or, if the ends "
                "are in other columns, add source=COLUMN and target=COLUMN."
            )
    order = list(dict.fromkeys(labels))
    notes = []
    if isinstance(labels[0], int):
        order.sort()
        if 0 < (gaps := int(order[-1]) - int(order[0]) + 1 - len(order)) < len(order):
            notes.append(f"Numbers that no edge mentions are not nodes ({gaps:,} of them).")
    place = {label: k for k, label in enumerate(order)}
    index = {name: place[label] for name, label in zip(names, labels, strict=True)}
    pairs = np.array([index[cell] for cell in cells]).reshape(-1, 2)
    records = Records(order, pairs, np.ones(len(pairs)), notes, ordered=False)
    spellings: dict[str, object] = {}
    for label in order:
        plain = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).rstrip(".")
        if (first := spellings.setdefault(plain, label)) != label:
            records.doubt = (
                f"{request.path} has both {first!r} and {label!r}. Spell them alike if they are "
                "one node. If they are two, list all the nodes in a file and add labels=FILE."
            )
    return records


def _require_no_hidden_edges(comments: list[Row], records: Records, request: Request) -> None:
    """The edges that a node such as #1 sends would pass for comments."""
    marked = {name.lstrip("#% "): name for name in map(str, records.labels) if name[0] in "#%"}
    for line, cells in comments:
        if cells and cells[0] in marked:
            raise GraphError(
                f"Line {line} of {request.path} starts with the node {marked[cells[0]]!r}, which "
                "makes it a comment. Rename the nodes that start with # or %."
            )


def _is_id(number: str) -> bool:
    return number.isdecimal() or whole_number(number) is not None


def _weigh(
    records: Records, others: dict[str, list[str]], rows: list[Row], request: Request
) -> np.ndarray:
    """Set the weights, taking their column out of `others`, and say which rows remain edges."""
    kept = np.ones(len(rows), dtype=bool)
    if request.unweighted:
        return kept
    if request.weight is None:
        numeric = [
            name
            for name, cells in others.items()
            if name.lower() in ("weight", "strength")
            or mostly_numbers([c for c in cells if c][:200])
        ]
        name = vocabulary.choose_weight(numeric, request, records.notes)
        if name is None:
            return kept
    else:
        name = request.weight
    cells = others.pop(name)
    weights = to_numbers(cells, request.decimal_mark(cells))
    if request.weight is not None:
        kept = np.array(list(map(bool, cells)))
    for k in np.flatnonzero(kept & ~np.isfinite(weights))[:1]:
        remedy = "add weight=none" if cells[k] else f"add weight={name} to leave such lines out"
        raise GraphError(
            f"Line {rows[k].line} of {request.path} has the weight {cells[k]!r}. "
            f"Put a finite number there, remove the line, or {remedy}."
        )
    if not kept.all():
        records.notes.append(f"Rows without {name} were left out ({np.sum(~kept):,}).")
    records.pairs, records.weights = records.pairs[kept], weights[kept]
    return kept
