"""Telling whether a table or an array is a matrix or a list of edges."""

import dataclasses
import re

import numpy as np

from cortexsim._util import checks
from cortexsim.errors import GraphError
from cortexsim.io.arrays import Array, is_numeric, read_arrays
from cortexsim.io.cells import to_numbers
from cortexsim.io.opening import reading, suffix
from cortexsim.io.tables import SPREADSHEETS, Row, Table, read_table
from cortexsim.topology.assembly import require_room
from cortexsim.topology.readers import vocabulary
from cortexsim.topology.readers.edge_lists import from_edge_list, named_header
from cortexsim.topology.readers.matrices import (
    Block,
    from_block,
    from_matrix,
    labelled_block,
    plain_block,
)
from cortexsim.topology.readers.records import Label, Records, Request, listing

# networkx writes an edge as  (0, 1) b {'weight': 2.5}
_NODE = r"(\([^()]*\)|[^\s,;]+)[\s,;]+"
_NETWORKX_EDGE = re.compile(rf"{_NODE}{_NODE}\{{(.*)\}}\s*")
_NETWORKX_ATTRIBUTE = re.compile(r"'([^']+)': (?:np\.\w+\()?([^,)]+)")
_OTHER_FORMATS = re.compile(
    r"<\?xml|<!doctype|<html|<graphml|<gexf|\*vertices|graph\s*\[|[{[]", re.I
)


def from_table(request: Request) -> Records:
    if suffix(request.path) not in SPREADSHEETS and (listed := _networkx_table(request)):
        return from_edge_list(listed, dataclasses.replace(request, header=True))
    table = read_table(request.path, request.sheet)
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in table.rows)
    # A table need not start in column A, but a matrix's first column may just be empty.
    if margin and (len(table.rows[0].cells) != len(table.rows) or named_header(table, request)):
        table = table._replace(rows=[Row(line, cells[margin:]) for line, cells in table.rows])
    if request.form == "edges" or request.source or request.target:
        return from_edge_list(table, request)
    if request.header is not False and (block := labelled_block(table.rows)):
        return from_block(block, table, request)
    if request.form is None and named_header(table, request):
        return from_edge_list(table, request)
    block = plain_block(table.rows, request)
    if block and (request.form == "matrix" or _is_matrix(block, request)):
        return from_block(block, table, request)
    if request.form == "matrix":
        raise GraphError(f"{request.path} has no block of numbers. Leave out form=matrix.")
    return from_edge_list(table, request)


def from_arrays(request: Request) -> Records:
    request.refuse_all_but("an array file", "variable", "form", "senders", "source", "target")
    arrays = read_arrays(request.path)
    name = _choose_array(arrays, request)
    array = arrays[name]
    if _is_edge_array(array) and (request.form == "edges" or not _is_square(array)):
        edges = np.asarray(array.T if array.shape[0] < array.shape[1] > 3 else array)
        require_room(0, len(edges))
        rows = [Row(k, list(map(str, edge))) for k, edge in enumerate(edges.tolist(), 1)]
        as_table = dataclasses.replace(request, header=False, variable=None)
        records = from_edge_list(Table(rows, []), as_table)
    elif _is_square(array) and request.form != "edges":
        request.refuse_all_but("a matrix", "variable", "form", "senders")
        n = array.shape[0]
        require_room(n)
        records = from_matrix(array, list(range(n)), request)
        if len(lists := _name_lists(arrays, n)) == 1:
            [(source, names)] = lists.items()
            records.numbers, records.labels = records.labels, names
            records.notes.append(f"The nodes' names are from {source}.")
    else:
        raise GraphError(
            f"{name} in {request.path} has the shape {array.shape}. Give a square matrix or "
            "an edge list with 2 or 3 columns."
        )
    if len(arrays) > 1:
        records.notes.insert(0, f"The edges are from {name}.")
    return records


def _is_matrix(block: Block, request: Request) -> bool:
    """Whether a block of numbers is a matrix, as against a list of edges between numbered nodes."""
    n = len(block.rows)
    if any(map(vocabulary.is_weight, block.column_names or ())) and block.width < 5:
        return False
    if block.width > 4 or (block.row_names and n == block.width):
        return True
    if n != block.width:  # A table of noughts and ones is a matrix with rows missing.
        return n > 1 < block.width - 1 and all(set(row.cells) <= {"0", "1"} for row in block.rows)
    if any(len(row.cells) != n for row in block.rows):
        return True
    values = to_numbers([cell for row in block.rows for cell in row.cells], "point").reshape(n, n)
    ends, diagonal = values[:, :2], values.diagonal()
    if (
        not ((ends >= 0) & (ends == ends.round())).all()
        or not diagonal.any()
        or np.isin(values, (0, 1)).all()
        or ((values == values.T).all() and (diagonal == diagonal[0]).all())
    ):
        return True
    raise GraphError(
        f"The {n} by {n} numbers in {request.path} may be a matrix or a list of {n} edges. "
        "Add form=matrix or form=edges."
    )


def _networkx_table(request: Request) -> Table | None:
    """The table in a file from `networkx.write_edgelist`, whose attributes are dictionaries."""
    edges = []
    with reading(request.path, "a table") as plain, plain.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if not line or line.startswith("#"):
                continue
            if edge := _NETWORKX_EDGE.fullmatch(line):
                edges.append((number, edge[1], edge[2], dict(_NETWORKX_ATTRIBUTE.findall(edge[3]))))
            elif edges:
                raise GraphError(
                    f"Line {number} of {request.path} is not like the edges above it. Mend it."
                )
            elif _OTHER_FORMATS.match(line):
                raise GraphError(
                    f"{request.path} is not a table: it starts with {line[:20]!r}. Give it its "
                    "format's extension: .graphml, .gml, .gexf, .net (Pajek) or .gii."
                )
            else:
                return None
    keys = list(dict.fromkeys(key for *_, attributes in edges for key in attributes))
    rows = [Row(line, [a, b, *(data.get(key, "") for key in keys)]) for line, a, b, data in edges]
    return Table([Row(0, ["first", "second", *keys]), *rows], []) if rows else None


def _choose_array(arrays: dict[str, Array], request: Request) -> str:
    numeric = {name: array for name, array in arrays.items() if is_numeric(array)}
    if request.variable is not None:
        return checks.choice("variable", request.variable, numeric)
    square = [name for name, array in numeric.items() if _is_square(array)]
    lists = [name for name, array in numeric.items() if _is_edge_array(array)]
    found = (square if request.form != "edges" else []) or lists or list(numeric)
    if len(found) == 1 and (found[0] in square or len(numeric) == 1):
        return found[0]
    if not found:
        raise GraphError(
            f"{request.path} holds no array of real numbers. Save a square matrix in it."
        )
    shapes = (f"{name} ({'x'.join(map(str, numeric[name].shape))})" for name in found)
    raise GraphError(
        f"It is not clear which array in {request.path} is the graph; it holds: "
        f"{listing(shapes, 12)}. Choose, as in variable={found[0]}."
    )


def _is_square(array: Array) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1] > 1


def _is_edge_array(array: Array) -> bool:
    return isinstance(array, np.ndarray) and array.ndim == 2 and min(array.shape) in (2, 3)


def _name_lists(arrays: dict[str, Array], n: int) -> dict[str, list[Label]]:
    """The arrays that hold n different names."""
    lists = {
        name: np.char.strip(array).tolist()
        for name, array in arrays.items()
        if not is_numeric(array) and array.shape == (n,)
    }
    return {name: names for name, names in lists.items() if len(set(names) - {""}) == n}
