"""Compiling a graph, and the frozen copy that goes on matching it."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest

from cortexsim.errors import GraphError
from cortexsim.topology import Wiring
from cortexsim.topology.wiring import frozen_copy

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def example(kind=nx.Graph):
    graph = kind(name="example")
    graph.add_nodes_from((k, {"pos": (k, 0), "centre": (0, k)}) for k in (2, 0, 1, 3))
    graph.add_weighted_edges_from([(0, 1, 2.0), (1, 2, 2.0), (2, 2, 5.0), (1, 0, 0.5), (3, 0, 0.5)])
    graph.add_edge(2, 0, kind="gap")
    return graph


@pytest.mark.parametrize("kind", KINDS)
def test_wiring_agrees_with_networkx(kind):
    graph = example(kind)
    expected = nx.to_numpy_array(graph).T * (1 - np.eye(4))
    for same in (graph, frozen_copy(graph), graph.subgraph(graph)):
        wiring = Wiring.of(same)
        assert np.array_equal(wiring.incoming.toarray(), expected) and wiring.self_loops == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda graph: nx.set_edge_attributes(graph, 3, "weight"),
        lambda graph: nx.set_edge_attributes(graph, {(0, 1): 3}, "weight"),
        lambda graph: nx.set_edge_attributes(graph, {(0, 1): {"weight": 3}}),
        lambda graph: graph[0][1].update(weight=3),
        lambda graph: graph[0][1].__ior__({"weight": 3}),
        lambda graph: graph[0][1].__delitem__("weight"),
        lambda graph: graph[0][1].pop("weight"),
        lambda graph: graph[0][1].popitem(),
        lambda graph: graph[0][1].clear(),
        lambda graph: graph[2][0].setdefault("weight", 3),
        lambda graph: nx.set_node_attributes(graph, (9, 9), "pos"),
        lambda graph: nx.set_node_attributes(graph, {0: {"centre": (9, 9)}}),
        lambda graph: graph.nodes[0].pop("pos"),
    ],
)
def test_edits_that_a_run_would_miss_are_refused(edit):
    frozen = frozen_copy(example())
    with pytest.raises(GraphError, match=r"graph\.copy\(\)"):
        edit(frozen)
    assert nx.utils.graphs_equal(frozen, example())


def test_nodes_can_be_annotated_but_not_moved_in_place():
    graph = example()
    graph.nodes[0]["pos"] = point = np.zeros(2)
    frozen = frozen_copy(graph)
    point += 1
    nx.set_node_attributes(frozen, "red", "colour")
    assert frozen.nodes[0] == {"pos": (0, 0), "centre": (0, 0), "colour": "red"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "duplicate", [lambda g: g.copy(), copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_copies_of_a_frozen_graph_are_ordinary(kind, duplicate):
    frozen, expected = frozen_copy(example(kind)), example(kind)
    thawed = duplicate(frozen)
    for graph in (thawed, expected):
        graph.edges[(0, 1, 0) if graph.is_multigraph() else (0, 1)]["weight"] = 7
        graph.nodes[0]["pos"] = (5, 5)
    assert type(thawed) is kind and nx.utils.graphs_equal(thawed, expected)
    assert nx.utils.graphs_equal(frozen, example(kind))
