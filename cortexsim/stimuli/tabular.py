"""What a table of samples means: which rows are samples, and which columns are features."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cortexsim._util import checks, threads
from cortexsim.errors import DataError, SettingError
from cortexsim.io.cells import decimal_mark, is_missing, is_number, is_summary, to_numbers
from cortexsim.io.tables import Row, is_numbering, read_table

# Columns under these names say which sample a row is, even when they hold numbers.
LABEL = re.compile(
    r"(.*[ _.])?(id|index|label|class)|name|no\.?|row|sample|subject|trial|target|time(stamp)?"
    r"|unnamed: 0",
    re.IGNORECASE,
)


def read_samples(
    path: Path, sheet: str | None, columns: Sequence[str | int] | None
) -> tuple[np.ndarray, list[str]]:
    """The samples in a table, (count, features), and notes on what was left out.

    `columns` gives the features by name or position. By default they are all columns of numbers
    that do not label or count the rows.
    """
    table = read_table(path, sheet)
    rows = table.rows
    numeric = _numeric_columns(rows)
    start = next((k for k, row in enumerate(rows) if not _is_prose(row, numeric)), len(rows))
    if start + 1 < len(rows) and _is_numbered_header(rows[start], rows[start + 1 :], numeric):
        start += 1
    stop = len(rows)
    while stop > start and _is_footer(rows[stop - 1], numeric):
        stop -= 1
    if not (body := rows[start:stop]):
        raise DataError(f"{path} has no rows of numbers. Give a table with a sample in each row.")
    above = [row for row in sorted(rows[:start] + table.comments) if row.line < body[0].line]
    names = _column_names(above, len(numeric))
    notes = [f"Left out the lines of {path.name} from {rows[stop].line} on."] if rows[stop:] else []
    if columns is not None:
        chosen = _named_columns(columns, names)
        _require_cells(body, max(chosen, default=0), len(names), path)
        return _numbers(body, chosen, path), notes

    _require_cells(body, int(max(np.flatnonzero(numeric), default=0)), len(names), path)
    kept = [k for k, name in enumerate(names) if numeric[k] and not LABEL.fullmatch(name)]
    samples = _numbers(body, kept, path)
    if len(kept) > 1 and kept[0] == numeric.index(True):
        is_nameless = any(names) and not names[kept[0]]
        if _counts_up(samples[:, 0]) or (is_nameless and _is_index(samples[:, 0])):
            kept, samples = kept[1:], samples[:, 1:]
    if left := [name or f"column {k + 1}" for k, name in enumerate(names) if k not in kept]:
        notes.append(
            f"Left out the columns of {path.name} that label or count its rows: "
            f"{', '.join(left)}. Set columns to choose others."
        )
    return samples, notes


def _numeric_columns(rows: list[Row]) -> list[bool]:
    """For each column, whether it holds numbers, judged on rows from all over the table."""
    spread = [row.cells for row in rows[:: max(len(rows) // 100, 1)]]
    widths = Counter(len(cells) for cells in spread if any(map(is_number, cells)))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    # A column with gaps may end most rows early, but it still has a name.
    width = max([width, *(len(cells) for cells in spread if widths[len(cells)] > 1)])
    votes = [0] * width
    for cells in spread:
        if any(map(is_number, cells)):
            for column, cell in enumerate(cells[:width]):
                votes[column] += 0 if is_missing(cell) else 1 if is_number(cell) else -1
    return [vote > 0 for vote in votes]


def _is_prose(row: Row, numeric: list[bool]) -> bool:
    """Whether a row has words where the others have numbers, as titles and headers do."""
    cells = [cell for cell, wanted in zip(row.cells, numeric, strict=False) if wanted]
    numbers = sum(map(is_number, cells))
    words = sum(not is_missing(cell) for cell in cells) - numbers
    is_short = 2 * len(row.cells) <= len(numeric) and not all(map(is_number, row.cells))
    return not cells or words >= max(numbers, 1) or is_short


def _is_numbered_header(row: Row, below: list[Row], numeric: list[bool]) -> bool:
    """Whether columns are named by numbers: pandas's 0, 1, 2, or wavelengths beside a corner."""
    corner = row.cells[0]
    if not is_number(corner):
        firsts = [other.cells[0] for other in below[:100]]
        is_index = not numeric[0] or _is_index(to_numbers(firsts, "point"))
        return corner not in firsts and (bool(LABEL.fullmatch(corner)) if corner else is_index)
    whole = all(cell.lstrip("-").isdecimal() for other in below[:100] for cell in other.cells)
    return is_numbering(row.cells) and (len(row.cells) > 4 or not whole)


def _is_footer(row: Row, numeric: list[bool]) -> bool:
    return _is_prose(row, numeric) or is_summary(row.cells[0])


def _column_names(above: list[Row], width: int) -> list[str]:
    """The first full-width row above the samples. R's header has no cell over its row names."""
    for missing in (0, 1):
        for row in above:
            if len(row.cells) == width - missing > missing:
                return [""] * missing + row.cells
    return [""] * width


def _named_columns(columns: Sequence[str | int], names: list[str]) -> list[int]:
    chosen = []
    for column in columns:
        if not isinstance(column, str):
            chosen.append(checks.integer("A column's position", column, 0, len(names) - 1))
        elif any(names):
            chosen.append(names.index(checks.choice("column", column, filter(None, names))))
        else:
            raise SettingError(f"The table has no header to name {column!r}. Give positions.")
    return chosen


def _counts_up(column: np.ndarray) -> bool:
    """Whether values rise in equal steps, as row numbers and sampling times do."""
    steps = np.diff(column)
    return len(steps) > 2 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0)


def _is_index(column: np.ndarray) -> bool:
    """Whether values could number the rows, even after a shuffle: whole, and all different."""
    return bool((column == column.round()).all()) and len(set(column)) == len(column)


def _require_cells(body: list[Row], last: int, width: int, path: Path) -> None:
    for line, cells in body:
        if not last < len(cells) <= width:
            raise DataError(
                f"Line {line} of {path} has {len(cells)} cells, where others have {width}. "
                "Correct or remove the line."
            )


def _numbers(body: list[Row], kept: list[int], path: Path) -> np.ndarray:
    if not kept:
        raise DataError(f"No column of {path} is left as a feature. Set columns to choose some.")
    marked = (row.cells[k] for row in body for k in kept)
    mark = decimal_mark(marked, path, "Write numbers like 1234.5.")
    samples = np.empty((len(body), len(kept)))
    for block in threads.slices(len(body), 1024):
        cells = [row.cells[k] for row in body[block] for k in kept]
        samples[block] = to_numbers(cells, mark).reshape(-1, len(kept))
    if not np.isfinite(samples).all():
        row, k = np.argwhere(~np.isfinite(samples))[0]
        raise DataError(
            f"Line {body[row].line} of {path} has {body[row].cells[kept[k]]!r} in column "
            f"{kept[k] + 1}. Put a finite number there, or remove the line."
        )
    return samples
