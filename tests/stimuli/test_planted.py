"""Planted sources have the structure that they claim, and `truth` finds them."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from cortexsim.stimuli import Stimuli


def energy_correlations(stimuli, samples=None):
    samples = stimuli.samples if samples is None else samples
    return np.corrcoef((stimuli.truth @ samples.T) ** 2)


def test_a_ring_has_the_energy_correlations_of_the_model():
    stimuli = Stimuli.planted(nx.cycle_graph(12), count=100_000)
    # Pools of 3 overlap by 2, 1 and 0. With variances of variance v = 2, an overlap of ρ gives
    # the energies a correlation of ρv / (2 + 3v).
    for samples in (stimuli.samples, stimuli.held_out):
        correlations = energy_correlations(stimuli, samples)
        measured = [np.roll(correlations, hops, axis=1).diagonal().mean() for hops in (1, 2, 3)]
        np.testing.assert_allclose(measured, [1 / 6, 1 / 12, 0], atol=0.02)
    np.testing.assert_allclose(stimuli.truth @ stimuli.truth.T, np.eye(12), atol=0.03)


@pytest.mark.parametrize("kurtosis", [3, 6])
def test_without_sharing_the_sources_are_independent_and_sparse(kurtosis):
    stimuli = Stimuli.planted(nx.cycle_graph(8), count=100_000, sharing=0, kurtosis=kurtosis)
    np.testing.assert_allclose(energy_correlations(stimuli), np.eye(8), atol=0.02)
    sources = stimuli.samples @ stimuli.truth.T
    assert stats.kurtosis(sources).mean() == pytest.approx(kurtosis, rel=0.1)
    assert "independent" in stimuli.description


def test_truth_follows_the_graph_s_order_weights_and_direction():
    graph = nx.DiGraph()
    graph.add_nodes_from(["z", "alone", 3, (0, 1), "rival"])
    graph.add_weighted_edges_from([("z", 3, 1e200), ("z", (0, 1), 1e200), ("z", "rival", -1e200)])
    linked = energy_correlations(Stimuli.planted(graph)) > 0.05
    assert [np.flatnonzero(row).tolist() for row in linked] == [
        [0, 2, 3],
        [1],
        [0, 2, 3],
        [0, 2, 3],
        [4],
    ]


def test_a_peer_s_ica_finds_the_true_rows():
    decomposition = pytest.importorskip("sklearn.decomposition")
    stimuli = Stimuli.planted(nx.cycle_graph(8), count=20_000)
    found = decomposition.FastICA(whiten=False, random_state=0).fit(stimuli.samples).components_
    assert np.abs(found @ stimuli.truth.T).max(axis=0).min() > 0.98


def test_other_stimuli_have_no_truth():
    assert Stimuli.from_images(patch=3, count=100).truth is None
