"""What people write around a table: totals, closing remarks, and which side sends."""

import re
from collections.abc import Iterable

import numpy as np

from cortexsim.io.cells import is_missing, is_summary, to_numbers
from cortexsim.io.tables import Row, column
from cortexsim.topology.readers import vocabulary

_FOOTER_ROWS = 5
_SIDE = re.compile(r"\b(row|column)s?\s*(?:are|is|=|:)\s*(?:the )?([\w-]+)", re.IGNORECASE)


def is_total(name: str) -> bool:
    """Whether a heading cannot be a node's. SUM can: it is the supramammillary nucleus."""
    return is_summary(name) and "total" in name.lower()


def add_up(lines: Iterable[list[str]], mark: str) -> bool:
    """Whether every line of cells ends with the sum of its others, up to rounding."""
    numbers = (np.nan_to_num(to_numbers(cells, mark), posinf=0, neginf=0) for cells in lines)
    return all(np.isclose(line[:-1].sum(), line[-1], rtol=0.01, atol=0) for line in numbers)


def split_footer(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """An edge list's edges, and the totals and remarks below them."""
    end = len(rows)
    while end > max(len(rows) - _FOOTER_ROWS, 1) and _is_footer(rows[end - 1], rows[: end - 1]):
        end -= 1
    return rows[:end], rows[end:]


def _is_footer(row: Row, above: list[Row]) -> bool:
    k, first = next((k, cell) for k, cell in enumerate(row.cells) if cell)
    if k > 1 and k == len(row.cells) - 1:  # A lone number, under the column that it sums.
        return any(add_up([column([*above, row], k)], mark) for mark in ("point", "comma"))
    if any(first in other.cells for other in above):
        return False
    if is_total(first) or (is_summary(first) and any(map(is_missing, row.cells))):
        return True
    set_apart = row.line > above[-1].line + 1 and " " in first
    return set_apart and (len(row.cells) == 1 or first.count(" ") > _most_spaces(above, k) + 1)


def _most_spaces(rows: list[Row], k: int) -> int:
    return max(cell.count(" ") for cell in column(rows, k))


def senders(rows_are: str, columns_are: str, remarks: list[Row]) -> str:
    """Which side of a matrix sends, from its sides' headings or a remark like "rows = targets"."""
    said = [("row", end) for end in vocabulary.ends_named(rows_are)]  # first, as in "post \\ pre"
    stated = _SIDE.findall(" ".join(cell for row in remarks for cell in row.cells))
    for side, heading in [("column", columns_are), *stated]:
        if end := vocabulary.sole_end(heading):
            said.append((side.lower(), end))
    return "columns" if said[:1] in ([("row", "target")], [("column", "source")]) else "rows"
