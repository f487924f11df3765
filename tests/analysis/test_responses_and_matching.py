import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import map_of
from scipy import stats

from cortexsim import CortexsimError, analysis, topology
from cortexsim.analysis import responses


def rotation(size, seed=0):
    return stats.ortho_group.rvs(size, random_state=seed)


def test_sparseness_of_known_distributions():
    rng = np.random.default_rng(0)
    samples = np.c_[rng.normal(size=50_000), rng.laplace(size=50_000), rng.uniform(-1, 1, 50_000)]
    found = analysis.sparseness(np.r_[np.eye(3), np.zeros((1, 3))], samples)
    assert found.kurtosis[:3] == pytest.approx(stats.kurtosis(samples), abs=1e-3)
    assert found.sparseness[:3] == pytest.approx([1 - 2 / np.pi, 1 / 2, 1 / 4], abs=0.01)
    assert np.isnan(found.kurtosis[3]) and -1.2 < found.chance_kurtosis < 3


def test_energy_correlations_match_numpy_and_skip_the_dead():
    rng = np.random.default_rng(0)
    weights, samples = rng.normal(size=(20, 6)), rng.laplace(size=(900, 6))
    expected = np.corrcoef((weights @ samples.T) ** 2)[1:, 1:]
    weights[0] = 0
    found = analysis.energy_correlations(weights, samples)
    assert np.allclose(found[1:, 1:], expected, atol=1e-5) and np.isnan(found[0]).all()
    assert responses.mean_over_pairs(found) == pytest.approx((expected.sum() - 19) / (19 * 18))
    with pytest.raises(CortexsimError, match="whitened samples"):
        analysis.energy_correlations(weights, samples.T)


def test_largest_cosines_by_hand():
    found = analysis.largest_cosines([[1, 0, 0], [-3, 4, 0], [0, 0, 2], [0, 0, 0]])
    assert found == pytest.approx([0.6, 0.6, 0, np.nan], nan_ok=True)


def test_recovery_ignores_signs_and_symmetries_of_the_graph():
    graph, truth = topology.torus(6, 6), rotation(36)
    turned = np.rot90(np.roll(np.arange(36).reshape(6, 6), 2, axis=0)).ravel()
    found = analysis.recovery(truth[turned] * np.resize([1, -1], (36, 1)), truth, graph)
    assert (turned[found.partner] == np.arange(36)).all()
    assert (found.correlation, found.edges.observed) == pytest.approx((1, 1))
    assert found.edges.chance == pytest.approx(8 / 35, abs=0.01)


def test_recovery_on_another_graph_and_with_fewer_neurons():
    truth = rotation(8)
    found = analysis.recovery(truth[:6], truth, nx.path_graph(6), planted=nx.cycle_graph(8))
    assert found.partner.tolist() == [0, 1, 2, 3, 4, 5, -1, -1]
    assert found.edges.observed == pytest.approx(1)
    broken = analysis.recovery(truth, truth, nx.path_graph(8), planted=nx.cycle_graph(8))
    assert broken.edges.observed == pytest.approx(7 / 8)
    assert analysis.recovery(truth[:6], truth, nx.path_graph(6)).edges is None


def test_map_similarity_tells_moved_neurons_from_changed_ones():
    graph, weights = topology.grid(5, 5), rotation(25)
    before = map_of(graph, weights, None)
    moved = analysis.map_similarity(before, map_of(graph, np.roll(weights, 1, axis=0), None))
    assert moved.correlation == pytest.approx(1)
    assert moved.in_place.observed == pytest.approx(0, abs=1e-9)
    assert analysis.map_similarity(before, map_of(graph, rotation(25, 1), None)).correlation < 0.5


def test_map_similarity_follows_labels_through_a_lesion_and_another_whitening():
    graph, weights, turn = topology.grid(4, 4), rotation(16), rotation(16, 1)
    scales = np.linspace(1, 9, 16)
    before = analysis.CorticalMap(graph, weights, weights / scales, weights * scales)
    backwards = nx.Graph()
    backwards.add_nodes_from(reversed(list(graph)))
    backwards.add_edges_from(graph.edges)
    left = -weights[::-1] * (np.arange(16) > 0)[:, None]
    after = analysis.CorticalMap(backwards, left @ turn, left / scales, left * scales)
    found = analysis.map_similarity(before, after)
    assert found.by_node == pytest.approx([1] * 15 + [np.nan], nan_ok=True)
    assert (found.in_place.observed, found.edges.observed) == pytest.approx((1, 1))
    assert found.in_place.p == 0.001
    with pytest.raises(CortexsimError, match="different shapes"):
        analysis.map_similarity(before, map_of(graph, np.eye(16, 20), None))
