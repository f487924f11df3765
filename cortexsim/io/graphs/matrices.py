"""Adjacency matrices, in arrays or in tables, with or without names on their rows and columns."""

import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from cortexsim._util import limits
from cortexsim.errors import DataError
from cortexsim.io.arrays import Array
from cortexsim.io.cells import BLANK, SUMMARY, TRUTH, is_number, is_numbering, kind_of, listing
from cortexsim.io.graphs import vocabulary
from cortexsim.io.graphs.records import Records, Request, as_labels, require_distinct
from cortexsim.io.tables import Table

_TOO_MANY_FOR_CHANCE = 4  # Fewer edges than this may well all fall on one side of the diagonal.
_SIDE = re.compile(r"\b(row|column)s?\s*(?:are|is|=|:)\s*(?:the )?([\w-]+)", re.IGNORECASE)
_SENDING_SIDE = re.compile(r"\b(row|column)s? (?:send|project)s?\b", re.IGNORECASE)


def from_labelled(table: Table, request: Request) -> Records | None:
    """The matrix whose names above and on the left have the most in common, if there is one."""
    rows = [table.row(k) for k in range(min(len(table), 100))]
    places = [(top, left) for top in range(len(rows[1:30])) for left in (1, 2, 3)]
    frames = {(top, left): _frame(rows[top:], left, request) for top, left in places}
    top, left = max(frames, key=lambda place: frames[place][0], default=(0, 0))
    if not frames or frames[top, left][0] < 2:
        return None
    header, start = frames[top, left][1], top + 1
    corner, over = " ".join(header[:left]).strip(), rows[top - 1] if top else []
    banner = "" if any(over[:left]) else " ".join(over)
    # A pivot table heads its rows on a line of their own; the corner then heads the columns.
    if corner and len(rows[start]) <= left and rows[start][-1] not in header:
        corner, banner, start = rows[start][-1], corner, start + 1
    body = table.below(start, header + [""] * (max(map(len, rows[top:])) - len(header)), top)
    nameless = {k: body.row(k)[left:] for k, name in enumerate(body.column(left - 1)) if not name}
    frame = [k for k, r in nameless.items() if r == header[left:] or not any(map(is_number, r))]
    return from_body(body.without(frame, "rows of headings"), left, request, corner, banner)


def _frame(rows: list[list[str]], left: int, request: Request) -> tuple[int, list[str]]:
    """How many names the first row shares with the column before `left`, and its headings."""
    header, *below = rows
    names = {row[left - 1] for row in below if len(row) >= left} - {""}
    # pandas also numbers the rows and columns of an edge list, around an empty corner.
    is_evident = not header[0] and not is_numbering(header[left:])
    entries = [kind_of(row[left]) for row in below[1:] if len(row) > left]
    is_short = len(header) < len(below[0])
    if left == 1 and header[0] in names and (is_short or not is_number(header[0])):
        header = ["", *header]  # R, and typists, leave the corner out.
    shared = len(set(map(str.casefold, names)) & set(map(str.casefold, header[left:])))
    fits = 2 * shared >= min(len(names), len(header[left:]))
    fits &= is_evident or entries.count("text") <= entries.count("number")
    return shared * (fits and (request.header or not any(map(is_number, header[:left])))), header


def from_unlabelled(table: Table, request: Request) -> Records | None:
    """A matrix with names on one side at most, unless the table's body is a list of edges."""
    left = int(table.kinds[0] == "text" or table.headings[:1] == [""])
    right = not left and _has_names_on_the_right(table)
    width, first = table.width - left - right, table.row(0)
    is_open = request.header is None and not table.headings
    if is_numbered := is_open and len(table) == width + 1 > 3 and is_numbering(first):
        table = table.below(1, first, 0)  # as pandas numbers its columns
    n = len(table)
    # A narrow table of noughts and ones is a matrix with rows missing.
    is_binary = width > 2 and n > 1 and all(set(row) <= set("01\t ") for row in table.rows)
    fits = (n == width > 1 or width > 4 or is_binary) and "text" not in table.kinds[left:][:width]
    has_weights = width < 5 and any(map(vocabulary.is_weight, table.headings))
    if request.form is None and (has_weights or not fits):
        return None
    if is_open and n > 3 and is_numbering(first[1:]) and first[1:] == table.column(0)[1:]:
        raise DataError(
            f"The first row and column of {request.path} count upwards, so they may be the "
            "nodes' numbers or weights. Add header=true or header=false."
        )
    is_unnamed = request.form is None and not left and not (right and table.headings)
    if is_unnamed and n == width < 5 and _may_be_edges(table.numbers(range(n)), is_numbered):
        raise DataError(
            f"The {n} columns of numbers in {request.path} may be a matrix or a list of edges. "
            "Add form=matrix or form=edges."
        )
    return from_body(table, left, request, right=right)


def _has_names_on_the_right(table: Table) -> bool:
    """Whether a square of numbers is followed by a name for each row, and not an edge's type."""
    n = len(table)
    if n < 3 or table.kinds[n:] != ["text"] or len(names := set(table.column(n))) < n:
        return False
    return not table.headings or not names.isdisjoint(table.headings)


def _may_be_edges(values: np.ndarray, is_numbered: bool) -> bool:
    ends, diagonal = values[:, :2], values.diagonal()
    is_symmetric = (values == values.T).all() and len(set(diagonal)) == 1
    is_typical = not diagonal.any() or is_symmetric or np.isin(values, (0, 1)).all()
    are_nodes = np.isfinite(ends).all() and (ends == abs(ends.round())).all()
    return bool(are_nodes and (is_numbered or not is_typical))


def from_body(
    table: Table,
    left: int,
    request: Request,
    corner: str = "",
    banner: str = "",
    right: bool = False,
) -> Records:
    """The matrix whose entries start at column `left`. `banner` heads its columns' names.

    The rows' names come before the entries or, with `right`, after them.
    """
    request.refuse_all_but("a matrix", "senders form header decimal sheet")
    stop, notes = table.width - right, list(table.notes)
    down = table.column(left - 1 if left else stop) if left or right else []
    known = set(down)
    spare = [
        k
        for k, name in enumerate(table.headings[left:stop], left)
        if down and (not name or name not in known)
        if table.kinds[k] == "text" or SUMMARY.fullmatch(name) or not (name or any(table.column(k)))
    ]
    if spare:
        notes.append(f"Left out columns of remarks or totals: {listing(k + 1 for k in spare)}.")
    columns = [k for k in range(left, stop) if k not in spare]
    across, values = [table.headings[k] for k in columns if table.headings], table.numbers(columns)
    # Whatever they are called, a last row and column of totals are known by adding up.
    sides = (np.nan_to_num(side, posinf=0, neginf=0) for side in (values, values.T))
    adds_up = (np.allclose(side[:-1].sum(0), side[-1], rtol=0.01, atol=0) for side in sides)
    if len(down) > 3 and down[-1:] == across[-1:] and values[-1].any() and all(adds_up):
        notes.append(f"Left out the row and the column {down[-1]!r}, which sum up the others.")
        table = replace(table, rows=table.rows[:-1], lines=table.lines[:-1])
        values, down, across, columns = values[:-1, :-1], down[:-1], across[:-1], columns[:-1]
    if across and is_numbering(down) and known.isdisjoint(across):  # as R numbers its rows
        down = []
    if (respelt := _spelt_as(down, across)) != across:
        notes.append("The columns' names were taken for the rows', which are spelt nearly alike.")
    labels, places = _names(down, respelt, values.shape, request)
    if not np.isfinite(values).all():
        _fill_gaps(values, table, columns, np.arange(len(table))[:, None] != places)
    limits.require_memory(8 * len(labels) ** 2, f"Reading {request.path}", "Use an edge list.")
    square = np.zeros((len(labels), len(labels)))
    square[: len(table), places] = values
    # The corner names the rows first, as in "post \ pre".
    said = [("row", end) for end in vocabulary.ends_named(corner)]
    remarks = _SENDING_SIDE.sub(r"\1 is source", " ".join(table.remarks.values()))
    for side, text in [("column", banner), *_SIDE.findall(remarks)]:
        said += [(side.lower(), end) for end in vocabulary.ENDS if vocabulary.names_only(end, text)]
    senders = "columns" if said[:1] in ([("row", "target")], [("column", "source")]) else "rows"
    records = from_matrix(square, labels, request, senders)
    records.notes += notes
    return records


def _spelt_as(down: list[str], across: list[str]) -> list[str]:
    """The columns' names as the rows have them, if all differ only in case or by R's changes."""
    # R turns 9/46d into X9.46d.
    spellings = {re.sub(r"\W", ".", re.sub(r"^(?=\d)", "x", n.casefold())): n for n in down}
    spellings |= {name.casefold(): name for name in down}
    spellings |= {name: name for name in down}
    respelt = [spellings.get(name) or spellings.get(name.casefold(), "") for name in across]
    return respelt if sorted(respelt) == sorted(down) else across


def _fill_gaps(values: np.ndarray, table: Table, columns: list[int], between: np.ndarray) -> None:
    """Put 0 for empty cells. NaN may stay where it is not `between` two nodes, or fills a half."""
    cells = table.cells[:, columns]
    missing = np.zeros(values.shape, dtype=bool)
    gaps = np.isnan(values)
    missing[gaps] = [kind_of(cell) == "missing" and cell[:1] != "#" for cell in cells[gaps]]
    faulty = table.widths[:, None] <= columns
    # A lower triangle's rows end early. Without a header or its diagonal, it would look smaller.
    if (np.diff(table.widths) == 1).all() and (table.headings or len(set(cells.diagonal())) == 1):
        faulty[:] = False
    if not (_fills_half(missing) and (missing == gaps)[between].all()):
        values[gaps] = [0 if c in BLANK else TRUTH.get(c.lower(), np.nan) for c in cells[gaps]]
        faulty |= ~np.isfinite(values)
    remedy = "Give a number, 0 for no edge. For a list of edges, add form=edges."
    table.refuse(faulty & between, columns, remedy)


def _fills_half(gaps: np.ndarray) -> bool:
    """Whether one side of a square's diagonal is all gaps, and the other has none."""
    n = len(gaps)
    counts = sorted(np.count_nonzero(np.triu(side, 1)) for side in (gaps, gaps.T))
    return gaps.shape == (n, n) and n > 2 and counts == [0, n * (n - 1) // 2]


def from_matrix(values: Array, labels: list, request: Request, senders: str = "rows") -> Records:
    """The records of a square matrix."""
    is_half = isinstance(values, np.ndarray) and _fills_half(np.isnan(values))
    if isinstance(values, np.ndarray):
        limits.require_room(len(labels), int(np.count_nonzero(values)) // 2)
        values = np.asarray(np.where(np.isnan(values), 0, values) if is_half else values, float)
    entries, senders = sparse.coo_array(values, dtype=float), request.senders or senders
    entries.eliminate_zeros()
    row, col, finite = entries.row, entries.col, np.isfinite(entries.data)
    for k in np.flatnonzero(~finite & (row != col))[:1]:
        raise DataError(
            f"The matrix in {request.path} has {entries.data[k]} in row {row[k] + 1} and column "
            f"{col[k] + 1}. Put a finite number there, 0 for no edge."
        )
    pairs = np.column_stack([row[finite], col[finite]])[:, :: 1 if senders == "rows" else -1]
    weights = entries.data[finite]
    records = Records(labels, pairs, abs(weights) if request.weight == "none" else weights)
    if not finite.all():
        records.note("Entries on the diagonal that are not numbers are not self-loops")
    fewer, more = sorted(np.count_nonzero(side) for side in (row < col, row > col))
    if request.directed is None and is_half:
        records.note("One half of the matrix is written, and stands for both directions")
        records.mirror()
    elif request.directed is None and not fewer and more >= _TOO_MANY_FOR_CHANCE:
        raise request.ask_direction(f"All edges in {request.path} are on one side of the diagonal")
    elif request.directed is not False and not request.senders and records.is_asymmetric():
        other = "columns" if senders == "rows" else "rows"
        records.note(f"The matrix's {senders} send. If {other} do, add senders={other}")
    return records


def _names(down: list, across: list, shape: tuple, request: Request) -> tuple[list, list[int]]:
    """The nodes, the rows' coming first, and the index among them of each column."""
    height, width = shape
    size = f"is not square: it has {height:,} rows and {width:,} columns"
    problem = f"The matrix in {request.path} {size if height != width else 'is square'}"
    if height != width and not (down and across):
        raise DataError(f"{problem}. Check that it is whole or, if it lists edges, add form=edges.")
    names = as_labels((down or across) + (across or down)) or [*range(width)] * 2
    down, across = names[:height], names[height:]
    require_distinct(down, request.path)
    require_distinct(across, request.path)
    if (odd := sorted(set(down) ^ set(across))) and not request.senders:
        raise DataError(
            f"{problem}, but has names on one side only ({listing(map(repr, odd))}). Mend that "
            "or, to take the block as it is, add senders=rows or senders=columns."
        )
    index = {label: k for k, label in enumerate(dict.fromkeys(names))}
    return list(index), [index[name] for name in across]
