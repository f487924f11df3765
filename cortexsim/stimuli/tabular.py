"""Which columns of a table of samples are features."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cortexsim._util import checks
from cortexsim.errors import DataError, SettingError
from cortexsim.io.cells import is_numbering, listing
from cortexsim.io.tables import Table

# Whole numbers under these names say which sample a row is.
_LABEL = re.compile(
    r"(.*[ _.])?(id|index|label|class)|name|no\.|row|sample|subject|trial|target|unnamed: 0",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"time(stamp)?([\W_].*)?", re.IGNORECASE)


def samples_in(
    table: Table, columns: Sequence[str | int] | None, header: bool | None
) -> tuple[np.ndarray, list[str]]:
    """The samples, (count, features), and notes on what was left out.

    `columns` gives the features by name or position. By default they are all columns of numbers
    that do not label or count the rows.
    """
    body = table.body(header, commented=True)
    if header is None and not body.headings and _starts_with_numbered_header(body):
        body = body.below(1, body.row(0), 0)
    names = body.headings or [""] * body.width
    kept = [k for k, kind in enumerate(body.kinds) if kind == "number"]
    if columns is not None:
        kept = [_position(column, names) for column in columns]
    if not kept:
        raise DataError(f"{table.path} has no rows of numbers. Give a sample in each row.")
    samples = body.numbers(kept)
    if columns is None and len(kept) > 1:
        is_label = [
            _is_label(samples[:, j], names[k], j == 0, any(names)) for j, k in enumerate(kept)
        ]
        if any(is_label) and not all(is_label):
            samples, kept = np.delete(samples, is_label, 1), np.delete(kept, is_label).tolist()
    body.refuse(~np.isfinite(samples), kept, "Put a finite number there, or remove the line.")
    notes = [f"In {table.path.name}: {note}" for note in body.notes]
    left = [name or f"column {k + 1}" for k, name in enumerate(names) if k not in kept]
    if left and columns is None:
        notes.append(
            f"Left out the columns of {table.path.name} that hold no numbers, or that label, count "
            f"or time its rows: {listing(left, 30)}. Set columns to choose others."
        )
    return samples, notes


def _starts_with_numbered_header(body: Table) -> bool:
    """Whether columns are named by numbers: pandas's 0, 1, 2, or wavelengths."""
    cells, numeric = body.row(0), [k for k, kind in enumerate(body.kinds) if kind == "number"]
    if len(cells) != body.width or len(body) < 3 or len(numeric) < 2:
        return False
    mark = "comma" if any("," in row for row in body.rows[:100]) else "point"
    first, *rest = replace(body, rows=body.rows[:100], decimal=body.decimal or mark).numbers(
        numeric
    )
    steps = np.diff(first[1:] if np.isnan(first[0]) else first)
    is_sorted = (steps > 0).all() or (steps < 0).all()
    has_corner = _LABEL.fullmatch(cells[0]) or _CLOCK.fullmatch(cells[0])
    if is_sorted and has_corner and cells[0] != body.row(1)[0]:
        return True
    only_whole = np.all(first == first.round()) and np.mean(rest == np.round(rest)) < 0.5
    if is_numbering(cells) and (only_whole or len(cells) > 4):
        return True
    far = np.abs(first - np.mean(rest, axis=0)) > 6 * np.std(rest, axis=0)
    if (only_whole and steps.all()) or (is_sorted and len(rest) > 9 and far.mean() > 0.5):
        raise DataError(
            f"Line {body.lines[0]} of {body.path} ({listing(cells, 4)}) is unlike the others, and "
            "may name the columns. Set header to true if it does, or to false if it is a sample."
        )
    return False


def _is_label(values: np.ndarray, name: str, is_first: bool, has_header: bool) -> bool:
    """Whether a column of numbers labels, counts or times the rows."""
    if not (is_first or _LABEL.fullmatch(name) or _CLOCK.fullmatch(name)):
        return False
    values = np.nan_to_num(values, posinf=0, neginf=0)
    steps, whole = np.diff(values), np.all(values % 1 == 0)
    if _CLOCK.fullmatch(name) and np.sum(steps >= 0) > 0.9 * len(steps):  # Trials restart it.
        return True
    is_index = is_first and has_header and not name and len(set(values)) == len(values)
    if whole and (_LABEL.fullmatch(name) or is_index):
        return True
    # A clock's steps are equal, but for the rounding of its readings.
    error = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
    return is_first and len(steps) > 2 and error < steps.mean() * (0.5 if len(steps) > 20 else 1e-3)


def _position(column: str | int, names: list[str]) -> int:
    if not isinstance(column, str):
        return checks.integer("A column's position", column, 0, len(names) - 1)
    if not any(names):
        raise SettingError(f"The table has no header to name {column!r}. Give positions.")
    return names.index(checks.choice("column", column, filter(None, names)))
