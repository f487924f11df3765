"""Graphs from files. Each format's module gives `Records`, and `read` makes the graph of them."""

from pathlib import Path

import networkx as nx

from cortexsim._util import checks
from cortexsim.errors import DataError, GraphError
from cortexsim.io.arrays import ARRAY_FORMATS
from cortexsim.io.opening import PathLike, suffix
from cortexsim.topology.readers import formats, node_files, tables
from cortexsim.topology.readers.records import Request, to_graph

_WORDS = {
    "form": ("edges", "matrix"),
    "senders": ("rows", "columns"),
    "decimal": ("point", "comma"),
}


def read(
    path: PathLike,
    weight: str | int | None = None,
    *,
    directed: bool | None = None,
    labels: PathLike | None = None,
    positions: PathLike | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    senders: str | None = None,
    form: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    variable: str | None = None,
) -> nx.Graph:
    """Read an edge list, an adjacency matrix, a network file or a surface mesh.

    The result is a Graph or DiGraph with a "weight" on every edge. Repeated records add up, and
    self-loops are kept. `graph.graph["notes"]` says what was assumed. A file that could mean two
    things raises a GraphError naming the option that settles it, so start without any.

    Args:
        weight: the column (name, or number from 1) or attribute of the weights; "none" for all 1.
        directed: False if a record stands for both directions, True if for one.
        labels, positions: files of the nodes' names and coordinates.
        source, target: the columns of an edge list's two ends.
        senders: whether a matrix's "rows" or "columns" send.
        form: whether a table is a list of "edges" or a "matrix".
        header: whether a table's first row holds names.
        decimal: the decimal mark, "point" or "comma".
        sheet, variable: which sheet of a spreadsheet, or which array of a .mat or .npz file.
    """
    texts = {"weight": weight, "source": source, "target": target, "sheet": sheet}
    texts |= {"senders": senders, "form": form, "decimal": decimal, "variable": variable}
    options: dict = {key: str(value) for key, value in texts.items() if value is not None}
    for key in options:
        if key in _WORDS:
            checks.choice(f"value of {key}", options[key], _WORDS[key])
    for key, value in (("directed", directed), ("header", header)):
        if value is not None:
            options[key] = _truth(key, value)
    request = Request(_path(path), **options)
    kind = suffix(path)
    try:
        if kind in formats.READERS:
            request.refuse_all_but("a network file")
            records = formats.READERS[kind](request)
        elif kind in ARRAY_FORMATS:
            records = tables.from_arrays(request)
        else:
            records = tables.from_table(request)
        if labels is not None:
            node_files.add_labels(records, _path(labels))
        if positions is not None:
            node_files.add_positions(records, _path(positions))
    except DataError as error:
        raise GraphError(str(error)) from error
    return to_graph(records, request)


def _truth(name: str, value: object) -> bool:
    # Messages spell options as a spec does, so "false" is taken at its word.
    words = {"true": True, "yes": True, "false": False, "no": False}
    return checks.flag(name, words.get(value.lower(), value) if isinstance(value, str) else value)


def _path(path: PathLike) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise GraphError(f"Expected a file's path, not {path!r:.60}.") from None
