from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import cortexsim as cs
from cortexsim.topology import modules, randomize


def weighted(graph, seed=0):
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    return graph


def matrix(graph):
    return nx.to_numpy_array(graph)


@settings(deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.sampled_from([-2, 1, 3.5]))),
    st.sampled_from([nx.Graph, nx.DiGraph]),
    st.sampled_from(["degrees", "strengths", "modules", "side", "lengths"]),
)
def test_every_null_keeps_signed_degrees_reciprocity_weights_and_loops(edges, kind, keep):
    graph = kind()
    graph.add_nodes_from((k, {"side": k % 2, "pos": (k, k * k % 7)}) for k in range(10))
    graph.add_weighted_edges_from(edges)
    null = randomize(graph, keep, seed=1)
    before, after = matrix(graph), matrix(null)
    for edges_of in (lambda m: m > 0, lambda m: m.T > 0, lambda m: m < 0, lambda m: m * m.T != 0):
        assert np.array_equal(edges_of(before).sum(axis=1), edges_of(after).sum(axis=1))
    assert sorted(before.ravel()) == sorted(after.ravel())
    assert np.array_equal(before.diagonal(), after.diagonal())
    assert dict(null.nodes(data=True)) == dict(graph.nodes(data=True))
    assert np.array_equal(after, matrix(randomize(graph, keep, seed=1)))


def test_all_graphs_with_these_degrees_are_equally_likely():
    # Six nodes can be paired off in 15 ways.
    pairs = nx.Graph([(0, 1), (2, 3), (4, 5)])
    drawn = Counter(matrix(randomize(pairs, seed=seed)).tobytes() for seed in range(450))
    assert len(drawn) == 15
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("directed", [False, True])
def test_strengths_are_kept_only_when_asked_for(directed):
    graph = weighted(nx.gnp_random_graph(40, 0.3, seed=0, directed=directed))
    for axis in (0, 1):
        real, loose, strict = (
            matrix(g).sum(axis) for g in (graph, randomize(graph), randomize(graph, "strengths"))
        )
        assert np.corrcoef(real, strict)[0, 1] > 0.98 > 0.8 > np.corrcoef(real, loose)[0, 1]


@pytest.mark.parametrize("keep", ["modules", "block"])
def test_each_node_keeps_its_edges_with_each_group(keep):
    graph = nx.planted_partition_graph(3, 12, 0.6, 0.04, seed=1)
    blocks = np.repeat(np.eye(3), 12, axis=0)
    assert len(set(zip(modules(graph), blocks.argmax(axis=1), strict=True))) == 3
    before, after = matrix(graph), matrix(cs.topology.randomize(graph, keep))
    assert np.array_equal(before @ blocks, after @ blocks)
    assert (before * after).sum() < 0.75 * before.sum()


def test_edge_lengths_are_kept():
    graph = cs.topology.scattered(80)
    apart = cdist(*[cs.topology.positions(graph)] * 2)
    before, after = matrix(graph) > 0, matrix(randomize(graph, "lengths")) > 0
    tenths = np.quantile(apart[np.triu(before)], np.arange(1, 10) / 10) + 1e-6
    counts = [np.bincount(np.searchsorted(tenths, apart[edges])) for edges in (before, after)]
    assert np.array_equal(*counts)
    assert (before != after).any()


def test_a_null_is_a_transform_and_says_what_it_lacks():
    built = cs.topology.build("modular:3x8+null=modules", seed=4)
    drawn = randomize(cs.topology.build("modular:3x8", seed=4), "modules", seed=4)
    assert set(built.edges) == set(drawn.edges)
    with pytest.raises(cs.CortexsimError, match="positions"):
        randomize(nx.path_graph(5), "lengths")
    with pytest.raises(cs.CortexsimError, match="Did you mean 'modules'"):
        randomize(nx.path_graph(5), "moduels")
