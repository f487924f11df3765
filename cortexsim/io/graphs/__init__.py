"""Graph files: telling what kind each one is, and handing it to that kind's reader."""

import re
import tempfile
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cortexsim._util import limits
from cortexsim.errors import DataError
from cortexsim.io.arrays import ARRAY_FORMATS, choose, is_numeric, read_arrays
from cortexsim.io.graphs import edge_lists, formats, matrices, meshes, node_files, vocabulary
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
    with reading(request.path, f"a {kind or 'graph'} file", "bytes in a graph file") as plain:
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
    if request.form == "mesh":
        return meshes.from_table(table, request)
    is_open = not (request.form or request.weight or request.source or table.headings)
    if is_open and table.kinds == ["number"] * 3 and meshes.is_mesh(table.numbers(range(3))):
        raise DataError(
            f"The rows of {request.path} may be the triangles of a mesh, or edges with weights. "
            "Add form=mesh or form=edges."
        )
    return edge_lists.from_edge_list(table, request)


def _from_arrays(request: Request) -> Records:
    stored = read_arrays(request.path)
    arrays = {name: array for name, array in stored.items() if is_numeric(array)}
    square = {name: a for name, a in arrays.items() if a.ndim == 2 and a.shape[0] == a.shape[1] > 1}
    square = square if request.form in (None, "matrix") else {}
    if not arrays:
        raise DataError(f"{request.path} holds no array of real numbers. Save a matrix in it.")
    # Beside other arrays, a matrix called dist or delay is not the obvious choice.
    are_lengths = all(vocabulary.DOUBTFUL.intersection(vocabulary.words(n)) for n in square)
    name = choose(
        arrays if request.variable or are_lengths else square, request.variable, request.path
    )
    array, shape = arrays[name], arrays[name].shape
    if name in square:
        request.refuse_all_but("a matrix", "variable form senders")
        limits.require_room(n := shape[0])
        records = matrices.from_matrix(array, list(range(n)), request)
        texts = [a for a in stored.values() if not is_numeric(a) and a.shape == (n,)]
        lists = [np.char.strip(text).tolist() for text in texts]
        if len(lists := [names for names in lists if len(set(names) - {""}) == n]) == 1:
            records.numbers, records.labels = records.labels, lists[0]
            records.note("The nodes' names are from the file's only list of as many")
    elif isinstance(array, np.ndarray) and array.ndim == 2 and min(shape) in (2, 3):
        request.refuse_all_but("an array of edges", "variable form weight repeats source target")
        limits.require_room(0, max(shape))
        table = Table.of(request.path, (array.T if shape[1] > 3 else array).tolist())
        records = _from_rows(table, replace(request, variable=None))
    else:
        raise DataError(
            f"{name} in {request.path} has the shape {shape}. Give a square matrix or "
            "an edge list with 2 or 3 columns."
        )
    records.notes[:0] = [f"The edges are from {name}."] * (len(stored) > 1)
    return records


def _from_virtual_brain(plain: Path, request: Request) -> Records:
    """A zip of weights.txt, in which columns send, and centres.txt, with names and positions."""
    request.refuse_all_but("a connectivity of The Virtual Brain", "senders")
    with zipfile.ZipFile(plain) as archive, tempfile.TemporaryDirectory() as folder:
        weights, centres = (
            [m for m in archive.infolist() if re.search(rf"(^|/){name}\.txt(\.bz2)?$", m.filename)]
            for name in ("weights", "cent(re|er)s")
        )
        if len(weights) != 1 or len(centres) > 1:
            raise DataError(
                f"{request.path} is in a format that is not read: the only zip that is read is The "
                "Virtual Brain's, with one weights.txt. Unpack it, and give the graph's own file."
            )
        size = sum(member.file_size for member in weights + centres)
        limits.require_within("bytes in a graph file", size, f"Use a part of {request.path}.")
        matrix, *rest = (Path(archive.extract(member, folder)) for member in weights + centres)
        nodes = rest[0] if rest else None
        inner = replace(request, path=matrix, labels=nodes, positions=nodes, form="matrix")
        return read_records(replace(inner, senders=request.senders or "columns"))
