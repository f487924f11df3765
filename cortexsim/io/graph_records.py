"""Graphs and other plain values as JSON and arrays, with their types kept."""

import warnings
from typing import Any

import networkx as nx
import numpy as np

from cortexsim.io.result_files import Arrays, Header

CONTAINERS: dict[str, Any] = {"tuple": tuple, "frozenset": frozenset, "set": set}
MAKERS: dict[str, Any] = CONTAINERS | {"dict": dict, "bytes": bytes.fromhex, "array": np.array}


def encode(value: Any) -> Any:
    """JSON for `value`. Types that JSON lacks become one-key objects, like {"tuple": [0, 1]}."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, np.ndarray):
        return {"array": encode(value.tolist())}
    for name, container in CONTAINERS.items():
        if isinstance(value, container):
            return {name: [encode(item) for item in value]}
    # Only pickle could keep such an object, and refusing to save would lose the run.
    warnings.warn(f"Values of type {type(value).__name__} are saved as text.", stacklevel=2)
    return repr(value)


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((name, content),) = value.items()
    return MAKERS[name](decode(content))


def record(graph: nx.Graph, prefix: str) -> tuple[Header, Arrays]:
    """Edges and their weights go in arrays, as there may be millions. The rest is JSON."""
    index = {label: k for k, label in enumerate(graph)}
    edges = list(graph.edges(data=True))
    labels = [encode(label) for label in graph]
    if len({decode(label) for label in labels}) < len(labels):
        labels = [f"{label!r} #{k}" for k, label in enumerate(graph)]
    header = {
        "directed": graph.is_directed(),
        "attributes": encode(graph.graph),
        "labels": labels,
        "nodes": [encode(attributes) for _, attributes in graph.nodes(data=True)],
        "keys": encode([key for *_, key in graph.edges]) if graph.is_multigraph() else None,
        "edges": [
            [k, encode({key: item for key, item in attributes.items() if key != "weight"})]
            for k, (_, _, attributes) in enumerate(edges)
            if len(attributes) > ("weight" in attributes)
        ],
    }
    ends = np.array([(index[sender], index[receiver]) for sender, receiver, _ in edges], np.int32)
    weights = np.array([float(attributes.get("weight", np.nan)) for *_, attributes in edges])
    return header, {f"{prefix}_edges": ends.reshape(-1, 2), f"{prefix}_weights": weights}


def restore(header: Header, arrays: Arrays, prefix: str) -> nx.Graph:
    kinds = (nx.Graph, nx.DiGraph) if header["keys"] is None else (nx.MultiGraph, nx.MultiDiGraph)
    graph = kinds[header["directed"]]()
    graph.graph.update(decode(header["attributes"]))
    labels = decode(header["labels"])
    graph.add_nodes_from(zip(labels, decode(header["nodes"]), strict=True))
    weights = arrays[f"{prefix}_weights"].tolist()
    attributes = [{} if weight != weight else {"weight": weight} for weight in weights]
    for k, more in header["edges"]:
        attributes[k].update(decode(more))
    columns = [[labels[k] for k in end] for end in arrays[f"{prefix}_edges"].T.tolist()]
    if header["keys"] is not None:
        columns.append(decode(header["keys"]))
    graph.add_edges_from(zip(*columns, attributes, strict=True))
    return graph
