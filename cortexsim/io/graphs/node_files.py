"""Files that give a graph's nodes their names or their positions."""

import itertools
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from cortexsim.errors import DataError
from cortexsim.io.arrays import ARRAY_FORMATS, is_numeric, read_arrays
from cortexsim.io.cells import is_numbering, listing
from cortexsim.io.graphs import vocabulary
from cortexsim.io.graphs.records import Records, as_labels, require_distinct
from cortexsim.io.graphs.synapses import column_names
from cortexsim.io.opening import suffix
from cortexsim.io.tables import Table, read_table

_BRAINNET = ["x", "y", "z", "colour", "size", "label"]
_NUMBER = {"number", "no", "nr", "num", "code", "key"}


def add_labels(records: Records, path: Path) -> None:
    """Name the nodes. Those that no edge of an edge list mentions become isolated nodes."""
    table = _node_table(path, of_names=True)
    filled = [k for k, kind in enumerate(table.kinds) if kind != "missing"] or [0]
    text = [k for k in filled if table.kinds[k] == "text"] or filled[-1:]
    distinct = [k for k in text if len(set(table.column(k))) == len(table)] or text
    headings = column_names(table)
    key = max(distinct, key=lambda k: headings[k].lower().endswith(("label", "name")))
    names = as_labels(table.column(key))
    require_distinct(names, path)
    others = [k for k in filled if k != key]
    rows = _rows_of(records, table, others if isinstance(names[0], int) else [key, *others])
    if records.ordered and len(names) == len(rows):  # The graph file's order of nodes stands.
        records.numbers, records.labels = records.labels, [names[row] for row in rows]
    elif records.ordered:
        raise _mismatch(records, table)
    else:
        numbers = dict(zip(rows, records.labels, strict=True))
        records.numbers = [numbers.get(row, name) for row, name in enumerate(names)]
        records.labels, records.pairs = names, np.array(rows)[records.pairs]
        rows = list(range(len(names)))
    records.ordered, records.doubt = True, None
    _keep_attributes(records, table, rows, [key])


def add_positions(records: Records, path: Path) -> None:
    """Place the nodes: by their names if the file has them, and otherwise in order."""
    table = _node_table(path, of_names=False)
    headings = [heading.lower() for heading in table.headings]
    axes = [headings.index(axis) for axis in "xyz" if axis in headings]
    if len(axes) < 2:  # as in "X (mm)" or pos_x
        said = list(map(vocabulary.words, table.headings))
        axes = [k for axis in "xyz" for k in range(table.width) if said and axis in said[k]]
    if len(axes) < 2:
        axes = [k for k, kind in enumerate(table.kinds) if kind == "number"]
        first = table.column(axes[0]) if len(axes) > 2 else None
        if first and (is_numbering(first) or _covers(as_labels(first), records.labels)):
            axes = axes[1:]
    if len(axes) not in (2, 3):
        raise DataError(f"{path} has {len(axes)} columns of numbers. Head 2 or 3 of them x, y, z.")
    points = table.numbers(axes)
    table.refuse(~np.isfinite(points), axes, "Put a finite number there.")
    rows = _rows_of(records, table, [k for k in range(table.width) if k not in axes], by_name=True)
    records.points = points[rows]
    _keep_attributes(records, table, rows, axes)


def _keep_attributes(records: Records, table: Table, rows: list[int], used: list[int]) -> None:
    records.notes += [f"In {table.path.name}: {note}" for note in table.notes]
    records.attributes = records.attributes or [{} for _ in rows]
    for k, heading in enumerate(column_names(table)):
        values = as_labels(table.column(k))
        if table.kinds[k] == "number" and isinstance(values[0], str):
            with suppress(DataError):  # What is only carried along need not be asked about.
                values = table.numbers([k])[:, 0].tolist()
        name, values = re.sub(r"^\d*$", f"column {k + 1}", heading), [values[row] for row in rows]
        is_new = k not in used and table.kinds[k] != "missing" and values != records.labels
        for attributes, value in zip(records.attributes, values, strict=True):
            if is_new:
                attributes[name] = value
            elif attributes.get(name) == value:  # The same file gave the names.
                del attributes[name]


def _rows_of(
    records: Records, table: Table, columns: list[int], by_name: bool = False
) -> list[int]:
    """Each node's row in a table: by its name or number in one of the `columns`, or by order."""
    labels, count, headings = records.labels, len(table), column_names(table)
    # A rank in a hierarchy also runs from 1 to the number of nodes, but says nothing of order.
    amounts = [k for k in columns if k and table.kinds[k] == "number" and not _is_id(headings[k])]
    ids = [as_labels(table.column(k)) for k in columns if k not in amounts]
    for known, cells in itertools.product((labels, records.numbers), ids):
        if known and _covers(cells, known):
            row = {id_: k for k, id_ in enumerate(cells)}
            return [row[label] for label in known]
    for cells in ids if isinstance(labels[0], str) else ():
        are_names = by_name and isinstance(cells[0], str) and _covers(cells, cells)
        if (listed := set(cells)) & set(labels) or are_names or not records.ordered:
            absent = [label for label in labels if label not in listed]
            problem = f"lacks the nodes {listing(absent)}" if absent else "repeats a name"
            raise DataError(f"{table.path} {problem}. List each node once, spelt as in the graph.")
    for k in () if records.ordered else amounts:
        if _covers(as_labels(table.column(k)), labels) and not is_numbering(table.column(k)):
            raise DataError(
                f"Column {headings[k]} of {table.path} may hold the nodes' numbers. Head it id if "
                "it does, or else add a column id that does."
            )
    numbering = [cells for cells in ids if is_numbering(list(map(str, sorted(cells))))]
    order = np.argsort(numbering[0]).tolist() if numbering else list(range(count))
    if records.ordered and count == len(labels):
        return order
    # Numbered nodes count from 0 or from 1, and the last one shows which.
    first = labels[-1] + 1 - count if isinstance(labels[0], int) else None
    if not records.ordered and first in (0, 1) and min(labels[0], 1) == first:
        return [order[label - first] for label in labels]
    raise _mismatch(records, table)


def _is_id(heading: str) -> bool:
    words = {word for word in vocabulary.words(heading) if not word.isdigit()}
    return bool(words & {"id", "idx", "index"}) or words <= vocabulary.NODES | _NUMBER


def _covers(cells: list, labels: list) -> bool:
    return len(listed := set(cells)) == len(cells) and listed.issuperset(labels)


def _mismatch(records: Records, table: Table) -> DataError:
    return DataError(
        f"Cannot match the {len(table):,} entries in {table.path} to the graph's "
        f"{len(records.labels):,} nodes ({listing(records.labels, 3)}). Give one row for each "
        "node, starting with the name or number that it has in the graph's file."
    )


def _node_table(path: Path, of_names: bool) -> Table:
    if suffix(path) in ARRAY_FORMATS:
        arrays = [a for a in read_arrays(path).values() if isinstance(a, np.ndarray) and a.size]
        lists = [a[:, None] for a in arrays if not is_numeric(a) and a.ndim == 1]
        points = [a for a in arrays if is_numeric(a) and a.ndim == 2 and min(a.shape) in (2, 3)]
        if len(found := lists if of_names else points) != 1:
            what = "lists of names" if of_names else "arrays of 2 or 3 columns"
            raise DataError(f"{path} holds {len(found)} {what}. Give a file with one.")
        array = found[0] if found[0].shape[1] <= 3 else found[0].T
        return Table.of(path, array.tolist(), [] if of_names else [*"xyz"][: array.shape[1]])
    table = read_table(path, "neurons")
    if suffix(path) == ".node":
        return table.below(0, _BRAINNET[: table.width])
    if of_names and len(table) == 1:  # all names on one line
        return Table.of(path, [[name] for name in table.row(0)])
    has_points = table.kinds.count("number") > 1 and len(set(table.widths[1:])) == 1
    if of_names and table.separator == " " and not has_points:
        table = read_table(path, "neurons", spaces=False)
        if all(re.match(r"\s*\d+ ", row) for row in table.rows):  # "12 left cuneus"
            table = replace(table, rows=[row.strip().replace(" ", "\t", 1) for row in table.rows])
    return table.body(is_header=_is_header)


def _is_header(cells: list[str]) -> bool:
    words = set(vocabulary.words(" ".join(cells)))
    has_names = not {"name", "label"}.isdisjoint(map(str.lower, cells))
    return has_names or {"x", "y"} <= words or (bool(words) and words <= vocabulary.NODES)
