import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ortho_group

import cortexsim as cs
from cortexsim.analysis import NotApplicable, rotation_stability
from cortexsim.rules import FastICA, Santana

OUTPUTS = {
    "atan": lambda u: u * np.arctan(u / 2) - np.log1p(u * u / 4),
    "logcosh": lambda u: np.log(np.cosh(u)),
    "square": lambda u: u * u / 2,
}


def potential(weights, samples, graph, alpha, f=OUTPUTS["atan"]):
    y = f(weights @ samples.T)
    return np.vdot(y, y + alpha * nx.to_numpy_array(graph) @ y) / (2 * len(samples))


def rotated(weights, i, j, angle):
    turned = weights.copy()
    turned[i] = np.cos(angle) * weights[i] + np.sin(angle) * weights[j]
    turned[j] = np.cos(angle) * weights[j] - np.sin(angle) * weights[i]
    return turned


def with_every_sign(samples):
    """Samples in which each source's sign is exactly a coin's toss, and its variance 1."""
    signs = np.array(list(itertools.product((-1, 1), repeat=samples.shape[1])))
    samples = (samples[:, None] * signs).reshape(-1, samples.shape[1])
    return samples / samples.std(axis=0)


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.floats(-1, 3), st.sampled_from(list(OUTPUTS)))
def test_curvature_is_the_second_difference_of_the_potential(seed, alpha, name):
    rng = np.random.default_rng(seed)
    graph = nx.Graph()
    graph.add_weighted_edges_from((i, j, rng.normal()) for i, j in [(0, 1), (1, 2), (2, 3), (0, 2)])
    weights, samples = ortho_group.rvs(5, random_state=rng)[:4], rng.laplace(size=(300, 5))
    found = rotation_stability(weights, samples, graph, Santana(alpha, name)).curvature
    for i, j in itertools.permutations(range(4), 2):
        before, at, after = (
            potential(rotated(weights, i, j, angle), samples, graph, alpha, OUTPUTS[name])
            for angle in (-3e-4, 0, 3e-4)
        )
        assert found[i, j] == pytest.approx((before - 2 * at + after) / 9e-8, rel=1e-4, abs=1e-4)


def test_a_square_on_independent_sources_gives_the_kurtosis():
    # With f = u²/2 and no edges, Φ = (κ₁ + κ₂)(cos⁴θ + sin⁴θ)/8 + constant, so Φ″ = −(κ₁ + κ₂)/2.
    source = np.array([-2.0, 2, 0, 0, 0, 0, 0, 0])  # variance 1, excess kurtosis 1
    samples = np.array(list(itertools.product(source, source)))
    found = rotation_stability(np.eye(2), samples, nx.empty_graph(2), Santana(0.9, "square"))
    assert found.largest_curvature == pytest.approx(-1)


@pytest.mark.parametrize(("alpha", "stable"), [(0.1, True), (6, False)])
def test_one_step_multiplies_the_angle_by_the_predicted_growth(alpha, stable):
    samples = with_every_sign(np.random.default_rng(0).laplace(size=(2000, 4)))
    graph, rule = nx.cycle_graph(4), Santana(alpha)
    predicted = rotation_stability(np.eye(4), samples, graph, rule)
    assert (predicted.largest_curvature < 0) == (predicted.largest_growth < 1) == stable
    stimuli = cs.Stimuli.from_array(samples, whiten=False)
    for i, j in [(0, 1), (0, 2)]:
        start = rotated(np.eye(4), i, j, 0.02)
        sim = cs.Simulation(graph, stimuli, rule, cs.learning.FixedPoint(), initial_weights=start)
        sim.step()
        assert sim.weights[i, j] / 0.02 == pytest.approx(predicted.growth[i, j], abs=0.01)


def test_it_says_where_it_does_not_apply():
    samples = np.ones((10, 3))
    with pytest.raises(NotApplicable, match="undirected"):
        rotation_stability(np.eye(3), samples, nx.cycle_graph(3, nx.DiGraph), Santana())
    with pytest.raises(NotApplicable, match="Santana"):
        rotation_stability(np.eye(3), samples, nx.cycle_graph(3), FastICA())
    with pytest.raises(cs.CortexsimError, match="shape"):
        rotation_stability(np.eye(3), samples[:, :2], nx.cycle_graph(3), Santana())
