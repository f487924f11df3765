"""Graph files: telling what kind each one is, and handing it to that kind's reader."""

import re
import shutil
import tempfile
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cortexsim._util import checks, limits
from cortexsim.errors import DataError
from cortexsim.io.arrays import ARRAY_FORMATS, is_numeric, read_arrays
from cortexsim.io.cells import listing
from cortexsim.io.graphs import edge_lists, formats, matrices, meshes, node_files
from cortexsim.io.graphs.records import Records, Request
from cortexsim.io.opening import reading, suffix
from cortexsim.io.tables import Table, parse_table


def read_records(request: Request) -> Records:
    """The nodes and edges in a file of any format, with their names and positions."""
    kind = suffix(request.path)
    records = _from_arrays(request) if kind in ARRAY_FORMATS else _from_file(kind, request)
    if request.labels is not None:
        node_files.add_labels(records, request.labels)
    if request.positions is not None:
        node_files.add_positions(records, request.positions)
    return records


def _from_file(kind: str, request: Request) -> Records:
    with reading(request.path, f"a {kind} file", "bytes in a graph file") as plain:
        with plain.open("rb") as file:
            start = file.read(2**16)
        if kind in meshes.FORMATS or start.startswith(meshes.FREESURFER):
            return meshes.read_mesh(plain, request)
        if kind in formats.READERS and (kind != ".net" or b"*" in start):  # or else a plain list
            return formats.read_network(plain, kind, request)
        if kind == ".zip":
            return _from_virtual_brain(plain, request)
        table = parse_table(plain, request.path, "edges", request.sheet, request.decimal)
    if request.form == "adjacency" or (kind == ".adjlist" and request.form is None):
        return edge_lists.from_adjacency_list(table, request)
    may_be_matrix = request.form in (None, "matrix") and not (request.source or request.target)
    may_have_names = may_be_matrix and request.header is not False
    if may_have_names and (found := matrices.from_labelled(table, request)):
        return found
    is_header = partial(edge_lists.is_header, request=request)
    body = table.body(request.header, is_header)
    if request.form is None and is_header(body.headings) and not len(body) == body.width > 4:
        may_be_matrix = False
    return (may_be_matrix and matrices.from_unlabelled(body, request)) or _from_rows(body, request)


def _from_rows(table: Table, request: Request) -> Records:
    """Edges, or a mesh's triangles."""
    could_be = table.kinds == ["number"] * 3 and not (
        table.headings or request.weight or request.source
    )
    if request.form is None and could_be and meshes.looks_like_mesh(table.numbers(range(3))):
        raise DataError(
            f"The rows of {request.path} may be the triangles of a mesh, or edges with weights. "
            "Add form=mesh or form=edges."
        )
    if request.form != "mesh":
        return edge_lists.from_edge_list(table, request)
    request.refuse_all_but("a list of triangles", "form header sheet")
    columns = range(max(table.width, 3))
    corners = table.numbers(columns) if table.width == 3 else np.full((1, len(columns)), np.nan)
    table.refuse(~(corners % 1 == 0), columns, "A triangle is the numbers of its three corners.")
    labels, triangles = np.unique(corners.astype(int), return_inverse=True)
    return replace(meshes.from_triangles(triangles.reshape(-1, 3), labels.tolist()), ordered=False)


def _from_arrays(request: Request) -> Records:
    arrays = read_arrays(request.path)
    shapes = {name: array.shape for name, array in arrays.items() if is_numeric(array)}
    flat = {name: shape for name, shape in shapes.items() if len(shape) == 2}
    square = [
        name for name, (a, b) in flat.items() if a == b > 1 and request.form in (None, "matrix")
    ]
    lists = [
        name for name in flat if min(flat[name]) in (2, 3) and isinstance(arrays[name], np.ndarray)
    ]
    if not shapes:
        raise DataError(
            f"{request.path} holds no array of real numbers. Save a square matrix in it."
        )
    if request.variable is None and len(square) != 1 and len(shapes) > 1:
        found = square or lists or list(shapes)
        raise DataError(
            f"It is not clear which array in {request.path} is the graph; it holds: "
            + listing((f"{name} ({'x'.join(map(str, shapes[name]))})" for name in found), 12)
            + f". Choose, as in variable={found[0]}."
        )
    name = checks.choice("variable", request.variable or [*square, *shapes][0], shapes)
    array, n = arrays[name], shapes[name][0] if shapes[name] else 0
    if name in square:
        request.refuse_all_but("a matrix", "variable form senders")
        limits.require_room(n)
        records = matrices.from_matrix(array, list(range(n)), request)
        texts = [
            np.char.strip(a).tolist()
            for a in arrays.values()
            if not is_numeric(a) and a.shape == (n,)
        ]
        if len(texts := [names for names in texts if len(set(names) - {""}) == n]) == 1:
            records.numbers, records.labels = records.labels, texts[0]
            records.notes.append("The nodes' names are from the file's only list of as many.")
    elif name in lists:
        request.refuse_all_but("an array of edges", "variable form weight repeats source target")
        limits.require_room(0, max(array.shape))
        table = Table.of(request.path, (array.T if n < array.shape[1] > 3 else array).tolist())
        records = _from_rows(table, replace(request, variable=None))
    else:
        raise DataError(
            f"{name} in {request.path} has the shape {array.shape}. Give a square matrix or "
            "an edge list with 2 or 3 columns."
        )
    records.notes[:0] = [f"The edges are from {name}."] * (len(arrays) > 1)
    return records


def _from_virtual_brain(plain: Path, request: Request) -> Records:
    """A zip of weights.txt, in which columns send, and centres.txt, with names and positions."""
    request.refuse_all_but("a connectivity of The Virtual Brain", "senders")
    with zipfile.ZipFile(plain) as archive, tempfile.TemporaryDirectory() as folder:
        files = {}
        for member in archive.infolist():
            if found := re.search(
                r"(?:^|/)((weights|cent(?:re|er)s)\.txt(\.bz2)?)$", member.filename
            ):
                limits.require_within(
                    "bytes in a graph file", member.file_size, "Use a part of it."
                )
                if (part := found[2][0]) in files:
                    raise ValueError(f"it holds more than one {found[1]}")
                files[part] = Path(folder, found[1])
                with archive.open(member) as source, files[part].open("wb") as target:
                    shutil.copyfileobj(source, target)
        if "w" not in files:
            raise DataError(
                f"{request.path} is in a format that is not read: the only zip that is read is "
                "The Virtual Brain's, with weights.txt. Unpack it, and give the graph's own file."
            )
        nodes, senders = files.get("c"), request.senders or "columns"
        return read_records(
            Request(files["w"], nodes, nodes, request.directed, form="matrix", senders=senders)
        )
