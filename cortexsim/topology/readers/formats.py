"""Formats made for networks and surfaces, each through the library that copes best with it."""

import html
import io
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from cortexsim._util import extras, limits
from cortexsim.errors import GraphError
from cortexsim.io.cells import mostly_numbers, to_numbers
from cortexsim.io.opening import reading
from cortexsim.topology.assembly import require_room
from cortexsim.topology.networks import triangle_sides
from cortexsim.topology.readers import vocabulary
from cortexsim.topology.readers.records import Label, Records, Request, as_labels

Attributes = dict[str, Any]
Edge = tuple[int, int, bool, Attributes]  # sender, hearer, whether it is directed, and the rest


def graphml(request: Request) -> Records:
    with reading(request.path, "GraphML") as plain:
        _require_memory(plain, request)
        graph = nx.read_graphml(plain, force_multigraph=True)
    return _from_networkx(graph, request)


def gexf(request: Request) -> Records:
    with reading(request.path, "GEXF") as plain:
        _require_memory(plain, request)
        # networkx knows only some versions' namespaces; what we read is the same in all.
        text = re.sub(
            rb"https?://(www\.)?gexf\.net/1\.\d(draft)?",
            b"http://www.gexf.net/1.2draft",
            plain.read_bytes(),
        )
        graph = nx.read_gexf(io.BytesIO(text))
    for _, attributes in graph.nodes(data=True):
        attributes.update(attributes.get("viz", {}).get("position", {}))
    return _from_networkx(graph, request)


def gml(request: Request) -> Records:
    igraph = extras.require("igraph", "files", "Reading GML")
    with reading(request.path, "GML") as plain:
        _require_memory(plain, request)
        # igraph has NaN for whatever an edge lacks, so a NaN in the file must be told from that.
        text = re.sub(
            r'(?i)("[^"]*")|\bnan\b',
            lambda found: found[1] or "inf",
            plain.read_text(encoding="utf-8-sig"),
        )
        graph = _parse(igraph.Graph.Read_GML, text)
        nodes, edges = _from_igraph(graph)
    ids = [str(node.pop("id", k)).removesuffix(".0") for k, node in enumerate(nodes)]
    for node in nodes:
        node.update(
            {key: html.unescape(text) for key, text in node.items() if isinstance(text, str)}
        )
    return _records(ids, nodes, edges, request)


def pajek(request: Request) -> Records:
    igraph = extras.require("igraph", "files", "Reading Pajek")
    with reading(request.path, "Pajek") as plain:
        _require_memory(plain, request)
        text = plain.read_text(encoding="utf-8-sig")
        if count := re.search(r"(?im)^\s*\*vertices\s+(\d+)", text):
            require_room(int(count[1]))
        # igraph gives a whole file one direction, so it gets *Arcs and *Edges one at a time.
        vertices, *sections = re.split(r"(?im)^(?=[ \t]*\*(?:arcs|edges|matrix))", text + "\n")
        parts = [
            _from_igraph(_parse(igraph.Graph.Read_Pajek, vertices + s)) for s in sections or [""]
        ]
    nodes = parts[0][0]
    for node in nodes:
        if "id" in node:  # igraph before 1.0 calls a vertex's name so
            node["name"] = node.pop("id")
        if "y" in node:
            node["y"] = -node["y"]  # Pajek's y points down.
    edges = [edge for _, part in parts for edge in part]
    return _records([str(k + 1) for k in range(len(nodes))], nodes, edges, request)


def gifti(request: Request) -> Records:
    request.refuse_weight("a surface mesh")
    nibabel = extras.require("nibabel", "files", "Reading GIFTI")
    with reading(request.path, "GIFTI") as plain:
        _require_memory(plain, request)
        image = nibabel.GiftiImage.from_bytes(plain.read_bytes())
        found = [image.get_arrays_from_intent(intent) for intent in ("pointset", "triangle")]
        if [len(arrays) for arrays in found] != [1, 1]:
            raise GraphError(
                f"{request.path} does not hold one surface of vertices and triangles. "
                "Use the mesh itself, which is usually named like lh.surf.gii."
            )
        points, triangles = (np.asarray(arrays[0].data).reshape(-1, 3) for arrays in found)
    require_room(len(points))
    if not (np.isin(triangles, range(len(points))).all() and np.isfinite(points).all()):
        raise GraphError(
            f"{request.path} has triangles whose corners are missing. Export it again."
        )
    sides = triangle_sides(triangles.astype(int))
    notes = ["The nodes are the mesh's vertices, and the edges its triangles' sides."]
    records = Records(list(range(len(points))), sides, np.ones(len(sides)), notes)
    records.points = points.astype(float)
    records.mirror()
    return records


READERS: dict[str, Callable[[Request], Records]] = {
    ".graphml": graphml,
    ".gexf": gexf,
    ".gml": gml,
    ".net": pajek,
    ".pajek": pajek,
    ".gii": gifti,
}


def _require_memory(plain: Path, request: Request) -> None:
    limits.require_memory(20 * plain.stat().st_size, f"Reading {request.path}", "Use an edge list.")


def _parse(reader: Callable[[Any], Any], text: str) -> Any:
    with tempfile.TemporaryFile() as file:  # igraph reads real files only
        file.write(text.encode())
        file.seek(0)
        return reader(file)


def _from_igraph(graph: Any) -> tuple[list[Attributes], list[Edge]]:
    def stated(item: Any) -> Attributes:  # igraph fills in NaN or "" for what a file leaves out
        return {key: value for key, value in item.attributes().items() if value == value != ""}

    require_room(graph.vcount(), graph.ecount())
    directed = graph.is_directed()
    edges = [(edge.source, edge.target, directed, stated(edge)) for edge in graph.es]
    return [stated(vertex) for vertex in graph.vs], edges


def _from_networkx(graph: nx.Graph, request: Request) -> Records:
    index = {node: k for k, node in enumerate(graph)}
    directed, default = graph.is_directed(), graph.graph.get("edge_default", {})
    edges = [
        (index[a], index[b], directed, default | data) for a, b, data in graph.edges(data=True)
    ]
    return _records(list(graph), [data for _, data in graph.nodes(data=True)], edges, request)


def _records(
    ids: list[str], nodes: list[Attributes], edges: list[Edge], request: Request
) -> Records:
    notes: list[str] = []
    weights, kept = _weights([edge[3] for edge in edges], request, notes)
    for k in np.flatnonzero(~np.isfinite(weights))[:1]:
        raise GraphError(
            f"The edge from {ids[edges[k][0]]} to {ids[edges[k][1]]} in {request.path} has a "
            "weight that is not a finite number. Correct it, or add weight=none."
        )
    pairs = np.array([edge[:2] for edge in edges], dtype=int).reshape(-1, 2)[kept]
    directed = np.array([edge[2] for edge in edges], dtype=bool)[kept]
    records = Records(_labels(ids, nodes, notes), pairs, weights[kept], notes, bool(directed.any()))
    records.mirror(~directed)
    for axes in ("xyz", "xy"):
        points = to_numbers([str(node.get(axis)) for node in nodes for axis in axes], "point")
        if records.points is None and np.isfinite(points).all() and points.any():
            records.points = points.reshape(len(nodes), -1)
    return records


def _weights(
    edges: list[Attributes], request: Request, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's weight, and whether it stays an edge."""
    weights, everywhere = np.ones(len(edges)), np.ones(len(edges), dtype=bool)
    if request.unweighted:
        return weights, everywhere
    names = sorted({key for edge in edges for key in edge})
    columns = {name: [str(edge.get(name, "")) for edge in edges] for name in names}
    if request.weight is None:
        numeric = [name for name in names if name == "weight" or mostly_numbers(set(columns[name]))]
        name = vocabulary.choose_weight(numeric, request, notes)
        if name is None:
            return weights, everywhere
    else:
        name = names[vocabulary.find("edge attribute", request.weight, names)]
    has = np.array([name in edge for edge in edges])
    weights[has] = to_numbers(columns[name], "point")[has]
    if has.all():
        return weights, has
    if name.lower() == "weight":  # These formats leave out a weight of 1.
        notes.append(f"Edges without a weight weigh 1 ({np.sum(~has):,} of them).")
        return weights, everywhere
    if request.weight is None:
        raise GraphError(
            f"Only some edges in {request.path} have {name!r}. Add weight={name} to keep only "
            "those, or weight=none to keep all with weight 1."
        )
    notes.append(f"Edges without {name} were left out ({np.sum(~has):,}).")
    return weights, has


def _labels(ids: list[str], nodes: list[Attributes], notes: list[str]) -> list[Label]:
    """The ids, unless they only count the nodes (n0, n1, ...) and an attribute names them."""
    choices = {"": ids}
    if all(re.fullmatch(r"n?\d+", id_) for id_ in ids):
        keys = [
            key for key in (nodes[0] if nodes else ()) if key.lower().endswith(("label", "name"))
        ]
        named = {key: [str(node.get(key, "")).strip() for node in nodes] for key in keys}
        choices = named | choices
    distinct = {
        key: labels
        for key, names in choices.items()
        if len(set(labels := as_labels(names)) - {""}) == len(ids)
    }
    in_words = [key for key, labels in distinct.items() if key and isinstance(labels[0], str)]
    if key := next(iter(in_words or distinct), ""):
        notes.append(f"The nodes' names are from {key!r}.")
    return distinct.get(key) or list(ids)
