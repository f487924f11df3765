"""Adjacency matrices, in arrays or in tables, with or without names on their rows and columns."""

import itertools
from typing import NamedTuple

import numpy as np

from cortexsim._util import limits
from cortexsim.errors import GraphError
from cortexsim.io.arrays import Array
from cortexsim.io.cells import is_missing, is_number, is_summary, mostly_numbers, to_numbers
from cortexsim.io.tables import Row, Table, column, is_numbering
from cortexsim.topology.assembly import require_room
from cortexsim.topology.readers import margins
from cortexsim.topology.readers.edge_lists import TITLE_ROWS
from cortexsim.topology.readers.records import (
    ASK_DIRECTION,
    Label,
    Records,
    Request,
    as_labels,
    listing,
    require_distinct,
)

_TOO_MANY_FOR_CHANCE = 4  # Fewer edges than this may well all fall on one side of the diagonal.
_NO_EDGE = ("", "-", "–", "—", ".")
_TRUTH = {"true": 1, "false": 0}


class Block(NamedTuple):
    """A table's rows of numbers, which start at column `left`, and the names around them."""

    rows: list[Row]
    left: int = 0
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    corner: str = ""
    banner: str = ""  # what is written over the columns' names

    @property
    def width(self) -> int:
        return len(self.column_names or ()) or max(len(row.cells) for row in self.rows) - self.left


def labelled_block(rows: list[Row]) -> Block | None:
    """The block that has the most names in common between the row above and the column before."""
    best, most = None, 1
    for top, left in itertools.product(range(min(len(rows) - 1, TITLE_ROWS)), range(1, 4)):
        header, sample = rows[top].cells, rows[top + 1 : top + 200]
        names = set(column(sample, left - 1)) - {""}
        corner, across = header[:left], header[left:]
        if left == 1 and header[0] in names:  # R, and typists, leave the corner out.
            corner, across = [], header
            if is_number(header[0]) and len(sample[0].cells) <= len(header):
                continue
        shared = len(names.intersection(across))
        if shared <= most or 2 * shared < min(len(names), len(across)):
            continue
        off_diagonal = [row for row in sample if row.cells[left - 1 : left] != across[:1]]
        # pandas also numbers the rows and columns of an edge list, around an empty corner.
        evident = not header[0] and not is_numbering(across)
        if not any(map(is_number, corner)) and (evident or _are_entries(off_diagonal, left)):
            body, over = rows[top + 1 :], rows[top - 1].cells if top else []
            banner = "" if any(over[:left]) else " ".join(over)
            best = Block(body, left, column(body, left - 1), across, " ".join(corner), banner)
            most = shared
    return best and _without_remarks(_without_row_heading(best))


def _without_row_heading(block: Block) -> Block:
    """A pivot table may head its rows on a line of their own; the corner then heads the columns."""
    first, names = block.rows[0].cells, block.row_names or []
    if len(first) > block.left or names[0] in (block.column_names or ()) or not block.corner:
        return block
    return block._replace(
        rows=block.rows[1:], row_names=names[1:], corner=" ".join(first), banner=block.corner
    )


def _without_totals(block: Block, mark: str, notes: list[str]) -> Block:
    """Drop a last row and a last column that sum up the others."""
    if not block.row_names or not block.column_names:
        return block
    down, across, left = block.row_names, block.column_names, block.left
    # Whatever they are called, margins are known by adding up.
    both = (
        down[-1] == across[-1]
        and min(len(down), len(across)) > 3
        and margins.add_up((_cells(left, len(across), row) for row in block.rows), mark)
        and margins.add_up((column(block.rows, left + k) for k in range(len(across))), mark)
    )
    row_goes, column_goes = (
        both or margins.is_total(name) or (is_summary(name) and name not in opposite)
        for name, opposite in ((down[-1], across), (across[-1], down))
    )
    if row_goes:
        notes.append(f"The row {down[-1]!r} sums up the others, and is not a node.")
        block = block._replace(rows=block.rows[:-1], row_names=down[:-1])
    if column_goes:
        notes.append(f"The column {across[-1]!r} sums up the others, and is not a node.")
        block = _with_columns(block, across[:-1])
    return block


def _cells(left: int, width: int, row: Row) -> list[str]:
    cells = row.cells[left:]
    return cells + [""] * (width - len(cells))


def _with_columns(block: Block, names: list[str]) -> Block:
    rows = [Row(line, cells[: block.left + len(names)]) for line, cells in block.rows]
    return block._replace(rows=rows, column_names=names)


def _are_entries(rows: list[Row], k: int) -> bool:
    cells = column(rows, k)
    return mostly_numbers(cells) or all(map(is_missing, cells))


def _without_remarks(block: Block) -> Block:
    """Drop the last columns if they belong to no node and hold words."""
    names, left = list(block.column_names or ()), block.left
    while names[-1] not in (block.row_names or ()) and not _are_entries(
        block.rows, left + len(names) - 1
    ):
        names.pop()
    return block if len(names) == block.width else _with_columns(block, names)


def plain_block(rows: list[Row], request: Request) -> Block | None:
    """The block of numbers that a table ends with, with names on one side at most."""
    last = rows[-1].cells
    if not _is_entry(last[0]):
        body = itertools.takewhile(
            lambda row: len(row.cells) == len(last) > 2 and _is_entry(row.cells[1]), rows[::-1]
        )
        named = list(body)[::-1]
        return Block(named, 1, [row.cells[0] for row in named]) if len(named) > 1 else None
    starts = (
        k for k, (_, cells) in enumerate(rows) if _is_entry(cells[0]) and mostly_numbers(cells)
    )
    if (start := next(starts, None)) is None:
        return None
    block = Block(rows[start:])
    first, n = rows[start].cells, block.width
    if start and len(rows[start - 1].cells) == n > 1:
        corner, *names = rows[start - 1].cells
        if not corner and is_numbering(column(block.rows, 0)):  # as R and pandas number rows
            return Block([Row(line, cells[1:]) for line, cells in block.rows], column_names=names)
        return block._replace(column_names=[corner, *names])
    if request.header is False:
        return block
    if len(block.rows) == n + 1 and len(first) == n and (request.header or is_numbering(first)):
        return Block(block.rows[1:], column_names=first)
    down = [row.cells[0] for row in block.rows[1:]]
    if down and first[1:] == down and request.header:
        return Block(block.rows[1:], 1, down, down)
    if first[1:] == down and n > 3 and is_numbering(down):
        raise GraphError(
            f"The first row and column of {request.path} count upwards, so they may be the "
            "nodes' numbers or weights. Add header=true or header=false."
        )
    return block


def from_block(block: Block, table: Table, request: Request) -> Records:
    request.refuse_all_but("a matrix", "senders", "form", "header", "decimal", "sheet")
    mark = request.decimal_mark(cell for row in block.rows for cell in row.cells[block.left :])
    notes: list[str] = []
    block = _without_totals(block, mark, notes)
    labels, columns = _names(block, request)
    require_room(len(labels))
    limits.require_memory(24 * len(labels) ** 2, f"Reading {request.path}", "Use an edge list.")
    _require_whole_rows(block, request)
    values = np.zeros((len(labels), len(labels)))
    blank = np.zeros(values.shape, dtype=bool)
    for k, row in enumerate(block.rows):
        cells = _cells(block.left, len(columns), row)
        values[k, columns] = numbers = to_numbers(cells, mark)
        for j in np.flatnonzero(np.isnan(numbers)).tolist():
            if cells[j].lower() in _TRUTH:
                values[k, columns[j]] = _TRUTH[cells[j].lower()]
            elif columns[j] != k and not is_missing(cells[j]):
                raise GraphError(
                    f"Line {row.line} of {request.path} has {cells[j]!r} in column "
                    f"{block.left + j + 1}. Put a number there, 0 for no edge."
                )
            blank[k, columns[j]] = cells[j] in _NO_EDGE
    titles = [row for row in table.rows[:TITLE_ROWS] if row.line < block.rows[0].line]
    senders = margins.senders(block.corner, block.banner, table.comments + titles)
    records = from_matrix(values, labels, request, blank, senders)
    records.notes += notes
    return records


def from_matrix(
    values: Array,
    labels: list[Label],
    request: Request,
    blank: np.ndarray | None = None,
    senders: str = "rows",
) -> Records:
    """The records of a square matrix. `blank` marks the NaNs that were empty cells."""
    request.refuse_weight("a matrix")
    row, col, weights = _entries(values)
    n, gaps = len(labels), ~np.isfinite(weights)
    senders = request.senders or senders
    notes = []
    written = gaps if blank is None else gaps & ~blank[row, col]
    if (written & (row == col)).any():
        notes.append("Entries on the diagonal that are not finite numbers are not self-loops.")
    # A symmetric matrix is often written by one half, the other being empty or NaN.
    empty = sorted(np.count_nonzero(gaps & side) for side in (row < col, row > col))
    half_written = n > 2 and empty == [0, n * (n - 1) // 2]
    if not half_written:
        bad = written & (row != col)
        if blank is not None and (gaps & (row != col)).any():
            notes.append("Empty cells are not edges.")
        for k in np.flatnonzero(bad)[:1]:
            raise GraphError(
                f"The matrix in {request.path} has {weights[k]} in row {row[k] + 1} and column "
                f"{col[k] + 1}. Put a finite number there, 0 for no edge."
            )
    pairs = np.column_stack([row, col] if senders == "rows" else [col, row])[~gaps]
    records = Records(labels, pairs, weights[~gaps], notes)
    sides = sorted(np.count_nonzero(~gaps & side) for side in (row < col, row > col))
    if request.directed is None and half_written:
        notes.append("One half of the matrix is written, and stands for both directions.")
        records.mirror()
    elif request.directed is None and sides[0] == 0 and sides[1] >= _TOO_MANY_FOR_CHANCE:
        raise GraphError(
            f"All edges in {request.path} are on one side of the diagonal. {ASK_DIRECTION}"
        )
    if request.directed is not False and records.is_asymmetric():
        other = "columns" if senders == "rows" else "rows"
        doubt = "" if request.senders else f" If {other} send, add senders={other}."
        notes.append(f"The matrix is not symmetric, and its {senders} are the senders.{doubt}")
    return records


def _entries(values: Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and values of all but the zeros."""
    if isinstance(values, np.ndarray):
        require_room(len(values), int(np.count_nonzero(values)) // 2)
        row, col = np.nonzero(values)
        return row, col, np.asarray(values[row, col], dtype=float)
    require_room(values.shape[0], values.nnz // 2)
    kept = values.data != 0
    return values.row[kept], values.col[kept], values.data[kept].astype(float)


def _is_entry(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _names(block: Block, request: Request) -> tuple[list[Label], list[int]]:
    """The nodes, the rows' coming first, and the index among them of each column."""
    height, width = len(block.rows), block.width
    shape = (
        f"The matrix in {request.path} is not square: it has {height:,} rows and {width:,} columns"
    )
    if block.row_names and block.column_names:
        both = as_labels(block.row_names + block.column_names)
        down, across = both[:height], both[height:]
        shared = set(down) & set(across)
        if (odd := [name for name in both if name not in shared]) and not request.senders:
            problem = shape if height != width else f"The rows and columns of {request.path} differ"
            raise GraphError(
                f"{problem}, with names on one side only ({listing(map(repr, odd))}). Mend that "
                "or, to take the block as it is, add senders=rows or senders=columns."
            )
    elif height != width:
        raise GraphError(
            f"{shape}. Check that it is complete or, if it lists edges, add form=edges."
        )
    else:
        names = block.row_names or block.column_names
        down = across = as_labels(names) if names else list(range(width))
    require_distinct(down, request.path)
    require_distinct(across, request.path)
    index = {label: k for k, label in enumerate(dict.fromkeys(down + across))}
    return list(index), [index[name] for name in across]


def _require_whole_rows(block: Block, request: Request) -> None:
    """Short rows are fine in a lower triangle, and where cells are left empty for zeros."""
    width, rows = block.width, [row.cells[block.left :] for row in block.rows]
    short = [k for k, cells in enumerate(rows) if len(cells) < width - (k == len(rows) - 1)]
    triangle = len({len(cells) - k for k, cells in enumerate(rows)}) == 1
    if triangle and not block.row_names:  # Without its diagonal it would look like a smaller one.
        triangle = len({cells[-1] for cells in rows}) == 1
    cut_off = short == [len(rows) - 1] and any("0" in cells for cells in rows)
    excused = not short or triangle or (any("" in cells for cells in rows) and not cut_off)
    for k in [k for k, cells in enumerate(rows) if len(cells) > width] or short * (not excused):
        raise GraphError(
            f"Line {block.rows[k].line} of {request.path} has {len(rows[k])} entries for {width} "
            "columns. Give every row one for each, 0 for no edge. If it lists edges, "
            "add form=edges."
        )
