"""Learning finds what is there, and stops for the right reason."""

import functools

import networkx as nx
import numpy as np
import pytest
import reference
from support import sparse_samples

import cortexsim as cs
from cortexsim.learning import Accelerated, FixedPoint, Online
from cortexsim.rules import FastICA, Hyvarinen, Santana

GRID = cs.topology.grid(6, 6)
A = reference.adjacency(GRID)


@functools.cache
def patches():
    return cs.Stimuli.from_images(patch=8, count=10_000, dims=36)


def gain(steps=None, **options):
    """How far Φ rises from the random start."""
    sim = cs.Simulation(GRID, patches(), **options)
    before = reference.phi(sim.weights, patches().samples, A, 0.9)
    sim.run(steps)
    return reference.phi(sim.weights, patches().samples, A, 0.9) - before


full_gain = functools.cache(gain)


@pytest.mark.parametrize("precision", ["exact", "float32"])
@pytest.mark.parametrize("rule", [Santana(), Santana(nonlinearity="sqrt"), Hyvarinen()])
def test_a_map_forms_on_photographs(rule, precision):
    sim = cs.Simulation(GRID, patches(), rule, precision=precision)
    assert sim.run().reason in ("settled", "plateau")
    near, far = reference.energy_correlations(sim.weights, patches().held_out, A)
    assert near > 1.4 * far
    np.testing.assert_allclose(sim.weights @ sim.weights.T, np.eye(36), atol=1e-5)


def test_fastica_ignores_the_graph():
    wired, bare = (cs.Simulation(g, patches(), FastICA()) for g in (GRID, nx.empty_graph(36)))
    wired.run(20)
    bare.run(20)
    assert np.array_equal(wired.weights, bare.weights)


@pytest.mark.parametrize("neurons", [9, 4])
def test_accelerated_ends_on_a_fixed_point_of_equation_5(neurons):
    graph, stimuli = nx.cycle_graph(neurons), sparse_samples(5000)
    sim = cs.Simulation(graph, stimuli, Santana(0.3))
    assert sim.run().reason == "settled"
    after = reference.equation_5(sim.weights, stimuli.samples, reference.adjacency(graph), 0.3)
    np.testing.assert_allclose(after, sim.weights, atol=1e-4)


def test_accelerated_beats_as_many_passes_of_the_plain_iteration():
    assert full_gain() > gain(150, learning=FixedPoint())


@pytest.mark.parametrize("learning", [Accelerated(), FixedPoint()])
@pytest.mark.parametrize(
    ("rule", "flat"),
    [(Santana(0), False), (Hyvarinen(), False), (FastICA(), False), (FastICA(), True)],
)
def test_independent_sources_are_recovered(rule, flat, learning):
    rng = np.random.default_rng(0)
    sources = rng.uniform(-1, 1, (8000, 6)) if flat else rng.laplace(size=(8000, 6))
    mixed = sources @ rng.normal(size=(6, 6))
    sim = cs.Simulation(nx.empty_graph(6), cs.Stimuli.from_array(mixed), rule, learning)
    sim.run()
    correlations = np.corrcoef(sim.respond(mixed).T, sources.T)[:6, 6:]
    assert np.abs(correlations).max(axis=0).min() > 0.99


def test_hyvarinen_on_cliques_finds_independent_subspaces():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(10_000, 4, 3)) * rng.exponential(size=(10_000, 4, 1))
    stimuli = cs.Stimuli.from_array(sources.reshape(-1, 12))
    # Subspaces split between two cliques are deep local optima, so keep the best of a few runs.
    graph, learning = cs.topology.cliques(4, 3), Accelerated(1000, heat=6)
    sims = [cs.Simulation(graph, stimuli, Hyvarinen(), learning, seed=seed) for seed in range(6)]
    for sim in sims:
        sim.run()
    sim = max(sims, key=lambda sim: sim.objective)
    shares = np.square(sim.filters).reshape(4, 3, 4, 3).sum(axis=(1, 3))
    assert (shares.max(axis=1) / shares.sum(axis=1)).min() > 0.98


def test_overcomplete_neurons_differ_and_are_ordered():
    graph, stimuli = cs.topology.grid(16, 16), cs.Stimuli.from_images(None, 12, 20_000, 64)
    sim = cs.Simulation(graph, stimuli, learning=Accelerated(300))
    sim.run()
    w = sim.weights
    near, far = reference.energy_correlations(w, stimuli.held_out, reference.adjacency(graph))
    assert np.median(np.abs(w @ w.T - np.eye(256)).max(axis=1)) <= 0.7
    assert near >= 3 * far


def test_lateral_inhibition_does_as_well_as_orthogonalization():
    assert gain(decorrelation=cs.LateralInhibition()) >= 0.95 * full_gain()


def test_neurons_that_do_not_inhibit_each_other_become_alike():
    sim = cs.Simulation(GRID, patches(), decorrelation=cs.LateralInhibition(GRID))
    sim.run(200)
    overlaps = np.abs(sim.weights @ sim.weights.T - np.eye(36))
    assert overlaps[A > 0].mean() < 0.05
    assert overlaps.max() > 0.9


def test_other_schedules_still_learn():
    assert gain(4000, learning=Online(batch=30)) > 0.7 * full_gain()
    assert gain(1400, schedule=cs.Schedule(update_fraction=0.5)) > 0.7 * full_gain()
    assert gain(schedule=cs.Schedule(message_loss=0.3)) > 0.8 * full_gain()


def test_only_the_chosen_fraction_moves():
    sim = cs.Simulation(GRID, patches(), schedule=cs.Schedule(update_fraction=0.25))
    moved = []
    for _ in range(30):
        before = sim.weights
        sim.step()
        moved.append((sim.weights != before).any(axis=1))
    assert set(np.sum(moved, axis=1)) == {9}
    assert np.any(moved, axis=0).all()
    np.testing.assert_allclose(sim.weights @ sim.weights.T, np.eye(36), atol=1e-5)


def test_messages_are_lost_at_the_given_rate():
    sim = cs.Simulation(GRID, patches(), backend="agents", schedule=cs.Schedule(message_loss=0.3))
    arrived = []
    for _ in range(10):
        sim.step()
        arrived.append(sum(len(neuron.inbox) for neuron in sim.neurons.values()) / A.sum())
    assert np.mean(arrived) == pytest.approx(0.7, abs=0.04)


def test_batches_drawn_by_contrast_are_unbiased():
    class Energy(Santana):
        def averaged(self, u, y, v):
            return {"energy": u * u}

    sim = cs.Simulation(cs.topology.grid(3, 3), sparse_samples(4000), Energy())
    energy, drives = sim.monitor("energy"), sim.monitor("u", samples=60)
    sim.run(200)
    assert energy.values.mean() == pytest.approx(1, abs=0.01)
    assert np.nanmean(drives.values**2) > 1.3


def test_a_directed_graph_stops_on_a_plateau():
    sim = cs.Simulation(nx.DiGraph(list(GRID.edges)), patches())
    assert sim.run().reason == "plateau"


def test_a_run_that_did_not_settle_says_so():
    sim = cs.Simulation(GRID, patches())
    with pytest.warns(UserWarning, match="not settled"):
        outcome = sim.run(limit=1)
    assert (outcome.reason, outcome.steps) == ("step limit", 1)


def test_a_finished_run_stays_finished_through_further_steps(tmp_path):
    sim = cs.Simulation(GRID, patches(), learning=Accelerated(20))
    reason = sim.run().reason
    assert sim.run(1).reason == reason != "step limit"
    sim.save(tmp_path / "sim.npz")
    assert cs.load(tmp_path / "sim.npz").run().steps == sim.steps


def test_the_step_limit_leaves_time_for_a_slow_schedule(monkeypatch):
    monkeypatch.setattr(Accelerated, "step_limit", 1000)
    options = {"learning": Accelerated(2), "schedule": cs.Schedule(update_fraction=0.25)}
    outcome = cs.Simulation(cs.topology.grid(3, 3), sparse_samples(), **options).run()
    assert outcome.steps > 72 * 16
    assert outcome.reason != "step limit"


def test_without_annealing_a_lesion_moves_the_survivors_least():
    def staying(learning):
        sim = cs.Simulation(GRID, patches())
        sim.run()
        before, sim.learning = sim.weights, learning
        sim.lesion([(2, 2)])
        sim.run()
        return np.abs((before * sim.weights).sum(axis=1))[sim.alive].mean()

    assert staying(Accelerated(annealing=0)) > max(staying(Accelerated()), 0.9)


def test_precision_changes_only_the_arithmetic():
    graph, stimuli = cs.topology.grid(16, 16), sparse_samples(dims=4)
    exact, fast = (cs.Simulation(graph, stimuli, precision=p) for p in ("exact", "float32"))
    assert exact.step_limit == fast.step_limit
    assert exact.run(3) == fast.run(3)
