import itertools

import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import gabor
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cortexsim import CortexsimError, analysis, topology
from cortexsim.analysis import neighbourhood, nulls


def symmetric(rng, count):
    values = rng.normal(size=(count, count))
    return values + values.T


def test_a_path_by_hand():
    order = analysis.orientation_order([175, 5, 25, 85], nx.path_graph(4))
    assert order.observed == pytest.approx((10 + 20 + 60) / 3)
    assert order.hops == (1, 2, 3) and order.pairs_by_hops == (3, 2, 1)
    assert order.by_hops == pytest.approx([30, (30 + 80) / 2, 90])
    assert order.others == pytest.approx((30 + 80 + 90) / 3)
    pairs = [10, 20, 60, 30, 80, 90]
    assert order.d == pytest.approx((30 - np.mean(pairs)) / np.std(pairs), abs=0.05)


def test_p_agrees_with_every_permutation_counted_out():
    graph, matrix = nx.path_graph(6), symmetric(np.random.default_rng(3), 6)
    values = [np.mean(matrix[at[:-1], at[1:]]) for at in itertools.permutations(range(6))]
    distance = np.abs(values - np.mean(values))
    test = analysis.pair_order(matrix, graph)
    assert test.p == pytest.approx(np.mean(distance >= distance[0] - 1e-12), abs=0.06)
    assert test.z == pytest.approx((values[0] - np.mean(values)) / np.std(values), abs=0.15)


def test_weights_count_and_negative_edges_are_kept_apart():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("a", "b", 2e200), ("b", "a", 1e200), ("c", "b", 1e200)])
    graph.add_weighted_edges_from([("c", "d", -5), ("d", "d", 9)])
    frequency = [1, 2, 8, 64]
    assert analysis.frequency_order(frequency, graph).observed == pytest.approx((3 * 1 + 2) / 4)
    inhibitory = analysis.Neighbourhood.of(graph, inhibitory=True)
    assert analysis.frequency_order(frequency, inhibitory).observed == pytest.approx(3)


def test_poor_fits_still_carry_paths_but_lesioned_neurons_do_not():
    graph, angles = nx.path_graph(5), [0, 10, np.nan, 50, 80]
    assert analysis.orientation_order(angles, graph).hops == (1, 2, 3, 4)
    lesioned = analysis.Neighbourhood.of(graph, np.isfinite(angles))
    assert analysis.orientation_order(angles, lesioned).hops == (1,)


def test_phase_is_compared_across_the_wrap_of_orientation():
    fields = [gabor(1, phase=40), -gabor(-1, phase=40), gabor(60, phase=100)]
    fits = analysis.fit_gabors(fields, (16, 16))
    graph = nx.empty_graph(3)
    graph.add_edge(0, 1)
    assert analysis.phase_order(fits.phase, fits.orientation, graph).observed < 0.5


@given(st.integers(0, 1000), st.integers(5, 14), st.booleans())
def test_means_match_networkx_on_random_graphs(seed, count, directed):
    graph = nx.gnm_random_graph(count, count, seed, directed)
    matrix = symmetric(np.random.default_rng(seed), count)
    order = analysis.pair_order(matrix, graph)
    assert order.observed == pytest.approx(np.mean([matrix[edge] for edge in graph.edges]))
    lengths = dict(nx.shortest_path_length(graph.to_undirected()))
    for hops, mean in zip(order.hops, order.by_hops, strict=True):
        pairs = [matrix[i, j] for i in graph for j in lengths[i] if lengths[i][j] == hops]
        assert mean == pytest.approx(np.mean(pairs))


def test_large_graphs_are_sampled_without_bias(monkeypatch):
    graph = topology.grid(14, 14)
    position = topology.positions(graph) + np.random.default_rng(0).normal(size=(196, 2))
    exact = analysis.position_order(position, graph)
    monkeypatch.setattr(neighbourhood, "MOST_SOURCES", 60)
    monkeypatch.setattr(neighbourhood, "MOST_PAIRS", 300)
    sampled = analysis.position_order(position, graph)
    assert sampled.pairs_by_hops[0] < exact.pairs_by_hops[0]
    assert (sampled.observed, sampled.others) == pytest.approx((exact.observed, exact.others), 0.1)


def test_retinotopy_is_pearsons_correlation():
    graph = nx.path_graph(9)
    position = np.c_[np.arange(9.0), np.zeros(9)] + np.random.default_rng(0).normal(size=(9, 2))
    first, second = np.triu_indices(9, 1)
    apart = np.linalg.norm(position[first] - position[second], axis=1)
    expected = stats.pearsonr(second - first, apart).statistic
    assert analysis.retinotopy(position, graph).observed == pytest.approx(expected, abs=1e-5)


def test_quadrature_pairs_ignore_phase_and_copies_do_not():
    graph = nx.Graph([(k, k + 1) for k in range(0, 12, 2)])
    for shift, expected in [(90, 0), (180, 1)]:
        fields = [gabor(30 * k, 0.25, phase) for k in range(6) for phase in (10, 10 + shift)]
        test = analysis.phase_modulation(fields, (16, 16), graph)
        assert test.observed == pytest.approx(expected, abs=0.01)
        assert test.chance > 0.8


def test_wiring_length_on_a_ring_by_hand():
    graph = nx.cycle_graph(21)
    test = analysis.wiring_length(-nx.floyd_warshall_numpy(graph), graph)
    assert test.observed == (1 + 1 + 2 + 2) / 4
    assert test.chance == pytest.approx(5.5, abs=0.1)


def test_orientation_on_the_retina():
    rng = np.random.default_rng(0)
    position = rng.uniform(-8, 8, (80, 2))
    smooth = analysis.retinal_orientation_order(10 * position[:, 0] % 180, position)
    assert smooth.observed < 15 and smooth.chance > 25 and smooth.p == 0.001


def test_basis_correlation_matches_numpy():
    graph, basis = nx.cycle_graph(9), np.random.default_rng(0).normal(1, 1, (9, 20))
    values = np.array([np.corrcoef(basis)[edge] for edge in graph.edges])
    signed = analysis.basis_correlation(basis, graph, signed=True)
    assert signed.observed == pytest.approx(values.mean(), abs=1e-6)
    assert analysis.basis_correlation(basis, graph).observed == pytest.approx(np.abs(values).mean())


def smooth_basis_with_random_signs(rng):
    walk = np.cumsum(rng.normal(size=(28, 40)), axis=0)
    return (walk[4:] - walk[:-4]) * rng.choice([-1, 1], (24, 1))


def with_poor_fits(rng):
    return np.where(rng.random(24) < 0.2, np.nan, rng.vonmises(0, 1, 24) * 90 / np.pi % 180)


def long_fields_in_a_patch(rng):
    """Orientations, and positions that are off centre only across the stripes."""
    angle = with_poor_fits(rng)
    across = np.c_[-np.sin(np.radians(angle)), np.cos(np.radians(angle))]
    return angle, across * rng.uniform(-6, 6, (24, 1))


UNORDERED = {
    "pairs": lambda rng, graph, seed: analysis.pair_order(symmetric(rng, 24), graph, seed),
    "orientation": lambda rng, graph, seed: analysis.orientation_order(
        with_poor_fits(rng), graph, seed
    ),
    "retinotopy": lambda rng, graph, seed: analysis.retinotopy(rng.random((24, 2)), graph, seed),
    "wiring": lambda rng, graph, seed: analysis.wiring_length(symmetric(rng, 24), graph, seed),
    "pools": lambda rng, graph, seed: analysis.phase_modulation(
        rng.normal(size=(24, 25)), (5, 5), graph, seed
    ),
    "retina": lambda rng, graph, seed: analysis.retinal_orientation_order(
        *long_fields_in_a_patch(rng), seed
    ),
    # The fields are ordered here, and only their signs are not. Shuffling would fail this one.
    "signs": lambda rng, graph, seed: analysis.basis_correlation(
        smooth_basis_with_random_signs(rng), nx.path_graph(24), seed, signed=True
    ),
}


@pytest.mark.parametrize("name", UNORDERED)
def test_p_values_are_uniform_on_unordered_maps(name, monkeypatch):
    monkeypatch.setattr(nulls, "DRAWS", 199)
    rng, graph = np.random.default_rng(0), nx.barabasi_albert_graph(24, 2, seed=0)
    for edge in graph.edges:
        graph.edges[edge]["weight"] = rng.lognormal()
    near = analysis.Neighbourhood.of(graph)
    p = np.array([UNORDERED[name](rng, near, seed).p for seed in range(300)])
    assert stats.kstest(p, "uniform").pvalue > 0.001
    assert 0.015 < np.mean(p <= 0.05) < 0.09


def test_holm_by_hand():
    assert nulls.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.complete_graph(5), "same value"),
        (nx.empty_graph(5), "no positive edges"),
        (nx.path_graph(6), "6 nodes"),
        ("ring:5", "networkx graph"),
    ],
)
def test_graphs_that_leave_nothing_to_test_say_so(graph, message):
    with pytest.raises(CortexsimError, match=message):
        analysis.orientation_order([0, 20, 50, 90, 130], graph)
