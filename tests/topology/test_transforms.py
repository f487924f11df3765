import copy
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexsim import topology
from cortexsim.errors import GraphError, LimitError
from cortexsim.topology import Wiring, describe, grid, positions, shuffle


@st.composite
def graphs(draw):
    n, seed = draw(st.integers(1, 14)), draw(st.integers(0, 999))
    density = draw(st.sampled_from([0, 0.1, 0.3, 0.7, 1]))
    graph = nx.gnp_random_graph(n, density, seed, directed=draw(st.booleans()))
    rng = np.random.default_rng(seed)
    for a, b in graph.edges:
        graph[a][b]["weight"] = float(rng.choice([-2, 0.5, 1, 3]))
    return nx.relabel_nodes(graph, {k: f"n{n - k}" for k in graph})


def weights(graph):
    return sorted(weight for *_, weight in graph.edges(data="weight"))


@given(graphs(), st.integers(0, 9))
def test_shuffle_keeps_degrees_order_and_weights(graph, seed):
    graph.add_edge("n1", "n1", weight=7.0)
    before = copy.deepcopy(graph)
    result = shuffle(graph, seed)
    assert type(result) is type(graph) and list(result) == list(graph)
    for axis in (0, 1):
        new, old = (nx.to_numpy_array(g, weight=None).sum(axis) for g in (result, graph))
        assert np.array_equal(new, old)
    assert weights(result) == weights(graph)
    assert list(nx.selfloop_edges(result, data="weight")) == [("n1", "n1", 7)]
    assert nx.utils.graphs_equal(graph, before)


def test_shuffle_leaves_no_more_of_a_grid_than_chance():
    graph = grid(20, 20, periodic=True)
    result = shuffle(graph)
    assert sum(graph.has_edge(*edge) for edge in result.edges) / 1600 < 2 * 8 / 399
    assert np.array_equal(positions(result), positions(graph))


def test_shuffle_mixes_a_dense_graph():
    gaps = nx.cycle_graph(60)
    assert len(set(nx.complement(shuffle(nx.complement(gaps))).edges) & set(gaps.edges)) < 10


def test_shuffle_reaches_every_wiring_equally_often():
    counts = Counter(frozenset(shuffle(nx.Graph([(0, 1), (2, 3)]), s).edges) for s in range(150))
    assert len(counts) == 3 and min(counts.values()) > 32  # 50 each, give or take 3 sigma


@given(graphs())
def test_symmetrize_threshold_and_strength_match_dense_algebra(graph):
    a = nx.to_numpy_array(graph)
    assert np.array_equal(nx.to_numpy_array(topology.symmetrize(graph)), (a + a.T) / 2)
    assert np.array_equal(nx.to_numpy_array(topology.threshold(graph, 1)), a * (abs(a) >= 1))
    scale = 8 * len(a) / abs(a).sum() if a.any() else 1
    assert np.allclose(nx.to_numpy_array(topology.scale_strength(graph, 8)), a * scale)


@given(graphs(), st.integers(1, 4))
def test_widen_matches_breadth_first_search(graph, hops):
    result = topology.widen(graph, hops)
    for node in graph:
        assert {node, *result[node]} == set(
            nx.single_source_shortest_path_length(graph, node, hops)
        )
    assert all(result[a][b]["weight"] == w for a, b, w in graph.edges(data="weight"))


def test_widening_a_grid_is_raising_its_radius():
    wide = topology.widen(grid(20, 17), 2)
    assert nx.utils.edges_equal(wide.edges(data=True), grid(20, 17, radius=2).edges(data=True))


def test_widening_stops_at_the_limit(monkeypatch):
    monkeypatch.setitem(topology.wiring.limits.LIMITS, "edges", 10_000)
    with pytest.raises(LimitError):
        topology.widen(nx.star_graph(2000), 2)


def test_largest_component_keeps_order_and_direction():
    result = topology.largest_component(nx.DiGraph([("x", "y"), ("c", "b"), ("a", "b")]))
    assert list(result) == ["c", "b", "a"] and set(result.edges) == {("c", "b"), ("a", "b")}


def test_parallel_edges_add_and_huge_weights_scale():
    graph = nx.MultiGraph(
        [(0, 1, {"weight": 1e200}), (0, 1, {"weight": 1e200}), (1, 2, {"weight": 1e200})]
    )
    result = topology.scale_strength(graph, 2)
    assert weights(result) == pytest.approx([1, 2])
    assert Wiring.of(result).mean_in_strength == pytest.approx(2)


def test_results_share_no_attributes_with_their_source():
    graph = grid(2, 2)
    graph.graph["notes"] = []
    result = topology.unwired(graph)
    result.nodes[0, 0]["pos"] = None
    result.graph["notes"].append("changed")
    assert not result.edges and graph.nodes[0, 0]["pos"] == (0, 0) and graph.graph["notes"] == []


def test_a_nan_weight_is_refused():
    with pytest.raises(GraphError, match="nan"):
        shuffle(nx.Graph([(0, 1, {"weight": np.nan})]))


@given(graphs())
def test_facts_match_networkx(graph):
    facts, plain = describe(graph), graph.to_undirected()
    hops = [h for _, row in nx.shortest_path_length(graph) for h in row.values() if h]
    assert (facts.nodes, facts.edges) == (len(graph), graph.number_of_edges())
    assert facts.total_weight == pytest.approx(graph.size("weight"))
    assert facts.clustering == pytest.approx(nx.average_clustering(plain))
    assert facts.path_length == (pytest.approx(np.mean(hops)) if hops else None)
    assert sorted(facts.components) == sorted(map(len, nx.connected_components(plain)))
    assert "nan" not in str(facts)


def test_large_graphs_are_sampled_and_say_so():
    facts = describe(grid(70, 70, periodic=True))
    assert facts.path_sources < 4900 and "estimated from" in str(facts)
    steps = np.minimum(np.arange(70), 70 - np.arange(70))
    assert facts.path_length == pytest.approx(np.maximum.outer(steps, steps).sum() / 4899)
    assert facts.clustering == pytest.approx(3 / 7)


def test_the_printed_facts():
    graph = nx.DiGraph([("a", "b", {"weight": 3}), ("b", "a"), ("b", "\x1b[2J"), ("b", "b")])
    text = str(describe(graph))
    assert "directed; 67%" in text and "1 to 3, sum 6" in text and "ignores: 1" in text
    assert "\x1b" not in text


@given(graphs())
def test_layouts_part_all_nodes(graph):
    points = positions(graph)
    assert not topology.has_positions(graph)
    assert points.shape == (len(graph), 2) and np.isfinite(points).all()
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + np.eye(len(graph))
    assert gaps.min() > 0.05


@pytest.mark.parametrize("side", [8, 40])
def test_a_layout_recovers_a_lattice(side):
    lattice = grid(side, side, neighbours=4)
    found, true = positions(nx.Graph(nx.to_scipy_sparse_array(lattice))), positions(lattice)
    fit = np.linalg.lstsq(np.column_stack([found, np.ones(side**2)]), true, rcond=None)
    assert fit[1].sum() < 0.02 * true.var(axis=0).sum() * side**2


def test_own_positions_come_first_and_must_be_complete():
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: (0, 0), 1: (5, 1)}, "pos")
    assert not topology.has_positions(graph)
    graph.nodes[2]["pos"] = np.array([2, 2])
    assert positions(graph).tolist() == [[0, 0], [5, 1], [2, 2]]
    assert np.array_equal(positions(nx.grid_2d_graph(2, 3)), positions(grid(2, 3)))
