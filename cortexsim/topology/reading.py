"""Graphs from files. `io.graphs` finds what a file lists, and `read` makes the graph of it."""

import os

import networkx as nx

from cortexsim._util.paths import PathLike, expanded
from cortexsim.errors import DataError, GraphError
from cortexsim.topology.assembly import connect_matrix, place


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
    sign: str | int | None = None,
    repeats: str | None = None,
) -> nx.Graph:
    """Read an edge list, an adjacency matrix, a network file or a surface mesh.

    The result is a Graph or DiGraph with a "weight" on every edge. Self-loops
    are kept. `graph.graph["notes"]` says what was assumed. A file that could mean two
    things raises a GraphError naming the option that settles it, so start without any.

    Args:
        weight: the column (name, or number from 1) or attribute of the weights; "none" for all 1.
        directed: False if a record stands for both directions, True if for one.
        labels, positions: files of the nodes' names and coordinates.
        source, target: the columns of an edge list's two ends.
        senders: whether a matrix's "rows" or "columns" send.
        form: whether a table is a list of "edges", a "matrix", an "adjacency" list or a "mesh".
        header: whether a table's first row holds names.
        decimal: the decimal mark, "point" or "comma".
        sheet, variable: which sheet of a spreadsheet, or which array of a .mat or .npz file.
        sign: the column that says which edges are inhibitory; "none" to leave weights as they are.
        repeats: whether to take the "sum" or the "mean" of a pair that is listed several times.
    """
    options = {key: value for key, value in locals().items() if value is not None}
    # Runs on generated graphs start sooner without the readers.
    from cortexsim.io.graphs import read_records
    from cortexsim.io.graphs.records import Request

    for key in options.keys() & {"path", "labels", "positions"}:
        if not isinstance(options[key], str | os.PathLike):
            raise GraphError(f"Expected a file's path, not {options[key]!r:.60}.")
        options[key] = expanded(options[key])
    request = Request.checked(options)
    try:
        records = read_records(request)
        matrix, directed = records.resolved(request)
    except DataError as error:
        raise GraphError(str(error)) from error
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.graph.update(records.geometry, name=request.path.name, notes=records.notes)
    graph.add_nodes_from(records.labels)
    nx.set_node_attributes(graph, dict(zip(graph, records.attributes, strict=False)))
    if (points := records.points) is not None:
        place(graph, points[:, :2] if (points[:, 2:] == points[0, 2:]).all() else points)
    del records  # Its arrays would add to the peak of memory.
    return connect_matrix(graph, matrix)
