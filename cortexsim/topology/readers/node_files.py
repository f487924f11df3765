"""Files that give a graph's nodes their names or their positions."""

import re
from pathlib import Path

import numpy as np

from cortexsim.errors import GraphError
from cortexsim.io.arrays import ARRAY_FORMATS, is_numeric, read_arrays
from cortexsim.io.cells import decimal_mark, is_number, mostly_numbers, to_numbers
from cortexsim.io.opening import suffix
from cortexsim.io.tables import Row, column, is_numbering, read_table
from cortexsim.topology.readers import vocabulary
from cortexsim.topology.readers.records import Label, Records, as_labels, listing, require_distinct

Columns = dict[str, list[str]]  # by heading in lower case or, without a header, by number


def add_labels(records: Records, path: Path) -> None:
    """Name the nodes. Those that no edge of an edge list mentions become isolated nodes."""
    columns = _label_columns(path)
    numeric = [key for key, cells in columns.items() if mostly_numbers(cells)]
    text = [key for key in columns if key not in numeric] or numeric[-1:]
    distinct = [key for key in text if len(set(columns[key])) == len(columns[key])] or text
    key = next((key for key in distinct if key.endswith(("label", "name"))), distinct[0])
    names = as_labels(columns[key])
    require_distinct(names, path)
    ids = [as_labels(cells) for other, cells in columns.items() if other != key]
    rows = _rows_of(records, [names, *ids] if isinstance(names[0], str) else ids, len(names), path)
    if records.ordered and len(names) != len(rows):  # The file's order of nodes stands.
        raise _mismatch(records, len(names), path)
    if records.ordered:
        records.numbers, records.labels = records.labels, [names[row] for row in rows]
    else:
        numbers = dict(zip(rows, records.labels, strict=True))
        records.numbers = [numbers.get(row, name) for row, name in enumerate(names)]
        records.labels, records.pairs = names, np.array(rows)[records.pairs]
        records.notes[:] = [note for note in records.notes if not note.startswith("Numbers that")]
    records.ordered, records.doubt = True, None


def add_positions(records: Records, path: Path) -> None:
    """Place the nodes: by their names if the file has them, and otherwise in order."""
    columns = _position_columns(path)
    axes = [axis for axis in "xyz" if axis in columns]
    if len(axes) < 2:
        axes = [key for key, cells in columns.items() if mostly_numbers(cells)]
        first = columns[axes[0]] if axes else []
        if len(axes) > 2 and (is_numbering(first) or _covers(as_labels(first), records.labels)):
            axes = axes[1:]
    if len(axes) not in (2, 3):
        raise GraphError(
            f"{path} has {len(axes)} columns of numbers. Give 2 or 3, or head them x, y and z."
        )
    cells = [cell for axis in axes for cell in columns[axis]]
    values = to_numbers(cells, decimal_mark(cells, path, "Write numbers like 1234.5."))
    for k in np.flatnonzero(~np.isfinite(values))[:1]:
        raise GraphError(f"{path} has {cells[k]!r} for a coordinate. Put a finite number there.")
    points = values.reshape(len(axes), -1).T
    ids = [as_labels(cells) for key, cells in columns.items() if key not in axes]
    names = [cells for cells in ids if isinstance(cells[0], str) and _covers(cells, cells)]
    rows = _rows_of(records, ids, len(points), path, by_name=bool(names))
    records.points = points[rows]


def _rows_of(
    records: Records, ids: list[list[Label]], count: int, path: Path, by_name: bool = False
) -> list[int]:
    """Each node's row in a file of `count` rows: by one of its columns of `ids`, or by order."""
    for known in (records.labels, records.numbers):
        for cells in ids:
            if known and _covers(cells, known):
                row = {id_: k for k, id_ in enumerate(cells)}
                return [row[label] for label in known]
    labels = records.labels
    if isinstance(labels[0], str):
        for cells in ids:
            if (listed := set(cells)) & set(labels) or by_name or not records.ordered:
                absent = [label for label in labels if label not in listed]
                problem = f"lacks the nodes {listing(absent)}" if absent else "repeats a name"
                raise GraphError(f"{path} {problem}. List each node once, spelt as in the graph.")
    numbering = [cells for cells in ids if is_numbering(list(map(str, sorted(cells))))]
    order = np.argsort(numbering[0]).tolist() if numbering else list(range(count))
    if records.ordered and count == len(labels):
        return order
    if not records.ordered and isinstance(labels[0], int):
        # Numbered nodes count from 0 or from 1, and the last one shows which.
        first = int(labels[-1]) + 1 - count
        if first in (0, 1) and min(labels[0], 1) == first:
            return [order[int(label) - first] for label in labels]
    raise _mismatch(records, count, path)


def _covers(cells: list[Label], labels: list[Label]) -> bool:
    listed = set(cells)
    return len(listed) == len(cells) and listed.issuperset(labels)


def _mismatch(records: Records, count: int, path: Path) -> GraphError:
    return GraphError(
        f"Cannot match the {count:,} entries in {path} to the graph's {len(records.labels):,} "
        f"nodes ({listing(records.labels, 3)}). Give one row for each node, starting with the "
        "name or number that it has in the graph's file."
    )


def _label_columns(path: Path) -> Columns:
    if suffix(path) in ARRAY_FORMATS:
        lists = [a for a in read_arrays(path).values() if not is_numeric(a) and a.ndim == 1]
        if len(lists) != 1 or not len(lists[0]):
            raise GraphError(f"{path} holds {len(lists)} lists of names. Give a file with one.")
        return {"1": np.char.strip(lists[0]).tolist()}
    rows = read_table(path, spaces=False).rows
    if len(rows) == 1:  # all names on one line
        names = rows[0].cells
        return {"1": names if len(names) > 1 else names[0].split()}
    if all(len(cells) == 1 and re.match(r"\d+ ", cells[0]) for _, cells in rows):
        rows = [Row(line, cells[0].split(maxsplit=1)) for line, cells in rows]  # "12 left cuneus"
    return _columns(rows)


def _position_columns(path: Path) -> Columns:
    if suffix(path) not in ARRAY_FORMATS:
        return _columns(read_table(path).rows)
    arrays = [
        array if array.shape[1] <= 3 else array.T
        for array in read_arrays(path).values()
        if isinstance(array, np.ndarray) and is_numeric(array) and array.ndim == 2
        if min(array.shape) in (2, 3)
    ]
    if len(arrays) != 1:
        raise GraphError(
            f"{path} holds {len(arrays)} arrays of 2 or 3 columns. Give a file with one."
        )
    return {
        axis: list(map(str, cells))
        for axis, cells in zip("xyz", arrays[0].T.tolist(), strict=False)
    }


def _columns(rows: list[Row]) -> Columns:
    """A table's columns, without its title and its header."""
    lower = rows[len(rows) // 2 :]
    numeric = [k for k in range(len(rows[-1].cells)) if mostly_numbers(column(lower, k))]
    start, header = 0, []
    for row in rows[:-1]:
        words = {word for cell in row.cells for word in vocabulary.words(cell)}
        named = bool(words) and words <= vocabulary.NODE_WORDS
        by_pandas = not start and (not row.cells[0] or (row.cells == ["0"] and not numeric))
        worded = bool(numeric) and not any(is_number(column([row], k)[0]) for k in numeric)
        if not (named or by_pandas or worded):
            break
        start, header = start + 1, [cell.lower() for cell in row.cells]
    width = max(len(row.cells) for row in rows[start:])
    header = [""] * (width - len(header)) + header  # R leaves out the corner.
    columns = {
        name if name[:1].isalpha() and header.count(name) == 1 else str(k): column(rows[start:], k)
        for k, name in enumerate(header)
    }
    return {name: cells for name, cells in columns.items() if any(cells)}
