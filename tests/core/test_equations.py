"""The simulator against the equations, worked by hand or in plain NumPy."""

import networkx as nx
import numpy as np
import pytest
import reference
from support import sparse_samples

import cortexsim as cs
from cortexsim.engine.orthogonal import orthonormalized, turned_towards
from cortexsim.learning import FixedPoint, Online
from cortexsim.rules import NONLINEARITIES, FastICA, Hyvarinen, Santana

BACKENDS = pytest.mark.parametrize("backend", ["agents", "vectorized"])


def tangle():
    graph = nx.MultiDiGraph([("b", 1), ("b", 1), (1, (0, 1)), ((0, 1), "b"), ("1", "1")])
    graph.add_edge("1", "b", weight=-0.5)
    graph.add_node("alone")
    return graph


@BACKENDS
@pytest.mark.parametrize("graph", [cs.topology.grid(3, 3), cs.topology.ring(4), tangle()])
def test_fixed_point_is_equation_5(graph, backend):
    stimuli = sparse_samples(3000)
    sim = cs.Simulation(graph, stimuli, Santana(0.7), FixedPoint(), backend)
    w, x, a = sim.weights, stimuli.samples.astype(float), reference.adjacency(graph)
    for _ in range(10):
        phi, w = reference.phi(w, x, a, 0.7), reference.equation_5(w, x, a, 0.7)
    sim.run(10)
    np.testing.assert_allclose(sim.weights, w, atol=1e-5)
    assert sim.objective == pytest.approx(phi, rel=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_compiled_nonlinearity_is_accurate_at_every_scale(dtype):
    size = np.geomspace(1e-12, 1e12, 2001)
    u = np.concatenate([-size, size]).astype(dtype)
    f, exact = NONLINEARITIES["atan"], u.astype(float)
    np.testing.assert_allclose(f.value(u), reference.f(exact), rtol=8 * np.finfo(dtype).eps)
    np.testing.assert_allclose(f.slope(u), np.arctan(exact / 2), rtol=4 * np.finfo(dtype).eps)
    assert f.value(2) == pytest.approx(np.pi / 2 - np.log(2))
    assert f.value(np.zeros(3, dtype)).tolist() == [0, 0, 0]


def test_log_cosh_does_not_overflow():
    u = np.array([0, 1, -500], np.float32)
    expected = [0, np.log(np.cosh(1)), 500 - np.log(2)]
    np.testing.assert_allclose(NONLINEARITIES["logcosh"].value(u), expected, rtol=1e-6)


def test_fastica_by_fixed_point_is_scikit_learns_iteration():
    decomposition = pytest.importorskip("sklearn.decomposition")
    stimuli = sparse_samples(3000, 6)
    sim = cs.Simulation(nx.path_graph(6), stimuli, FastICA(), FixedPoint())
    peer = decomposition.FastICA(whiten=False, w_init=sim.weights, max_iter=500, tol=1e-9)
    peer.fit(stimuli.samples.astype(float))
    assert sim.run().reason == "settled"
    assert np.abs(sim.weights @ peer.components_.T).max(axis=1).min() > 0.9999


@pytest.mark.parametrize("graph", [nx.cycle_graph(6), nx.DiGraph([(0, 1), (1, 2), (0, 3)])])
def test_hyvarinens_two_rounds_give_the_gradient_of_its_cost(graph):
    stimuli = sparse_samples(1000, 6)
    sim = cs.Simulation(graph, stimuli, Hyvarinen(0.1), FixedPoint(), "agents")
    w, x, a = sim.weights, stimuli.samples.astype(float), reference.adjacency(graph)
    sim.step()
    hebbian = np.array([neuron.evidence.hebbian for neuron in sim.neurons.values()])
    nudge = 1e-5 * np.random.default_rng(0).normal(size=w.shape)
    fall = reference.pooled_cost(w - nudge, x, a) - reference.pooled_cost(w + nudge, x, a)
    assert np.vdot(hebbian, nudge) == pytest.approx(fall / 2 * len(w), rel=1e-4)
    assert -sim.objective / len(w) == pytest.approx(reference.pooled_cost(w, x, a), rel=1e-6)


@BACKENDS
def test_one_online_step_by_hand(backend):
    graph = nx.path_graph(3)
    sim = cs.Simulation(graph, sparse_samples(dims=3), Santana(0.5), Online(0.01), backend)
    w = sim.weights
    sim.step()
    (x,) = sim.neurons[0].x
    y = reference.f(w @ x)
    epsilon = y + 0.5 * np.array([y[1], y[0] + y[2], y[1]])
    expected = reference.polar(w + 0.01 * np.outer(np.arctan(w @ x / 2) * epsilon, x))
    np.testing.assert_allclose(sim.weights, expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(5, 5), (3, 8), (8, 3), (1, 1)])
@pytest.mark.parametrize("condition", [1, 1e3, 1e9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_orthogonalization_is_the_polar_factor(shape, condition, dtype):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    rows = left * np.geomspace(1e20, 1e20 / condition, min(shape)) @ right
    np.testing.assert_allclose(orthonormalized(rows, dtype), left @ right, atol=1e-5)


@pytest.mark.parametrize("neurons", [140, 150])
def test_the_quick_orthogonalization_agrees_to_first_order(neurons):
    rng = np.random.default_rng(0)
    w = reference.polar(rng.normal(size=(neurons, 150)))
    updates = rng.uniform(1, 5, (neurons, 1)) * w + 1e-3 * rng.normal(size=w.shape)
    quick, exact = turned_towards(w, updates, 2), reference.polar(updates)
    assert np.abs(quick - exact).max() < 0.02 * np.abs(exact - w).max()
    np.testing.assert_allclose(quick @ quick.T, np.eye(neurons), atol=1e-6)
