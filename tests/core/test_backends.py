"""The two backends are bit-identical, and show the same neurons."""

import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sparse_samples

import cortexsim as cs
from cortexsim.engine.exact import Arithmetic, Samples
from cortexsim.learning import Accelerated, FixedPoint, Online, length, unit
from cortexsim.rules import FastICA, Hyvarinen, Santana

BACKENDS = ("agents", "vectorized")
LABELS = [3, "a", (0, 1), "1", 1, 2.5, frozenset({7}), "é", -1, (1, 0)]


class Kurtosis(cs.rules.Rule):
    def fire(self, u):
        return np.exp(-(u**2))

    def learn(self, u, y, v):
        return u**3 * (1 + np.sin(v) / 2)


@st.composite
def graphs(draw, nodes):
    graph = draw(st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))()
    graph.add_nodes_from(draw(st.permutations(nodes)))
    ends = st.sampled_from(nodes)
    graph.add_weighted_edges_from(
        draw(st.lists(st.tuples(ends, ends, st.floats(0, 1)), max_size=25))
    )
    return graph


RULES = st.one_of(
    st.builds(Santana, st.floats(-0.5, 3), st.sampled_from(list(cs.rules.NONLINEARITIES))),
    st.sampled_from([Hyvarinen(), FastICA(), Kurtosis()]),
)
LEARNINGS = st.sampled_from(
    [Accelerated(), Accelerated(0), FixedPoint(), Online(), Online(batch=7)]
)


@settings(max_examples=120)
@given(st.data())
def test_identical_through_random_graphs_rules_and_events(data):
    nodes = LABELS[: data.draw(st.integers(1, len(LABELS)))]
    dims = data.draw(st.integers(1, 11))
    stimuli = sparse_samples(data.draw(st.sampled_from([150, 401])), dims)
    lateral = [cs.LateralInhibition(nx.cycle_graph(nodes), 2)]
    lateral += [cs.LateralInhibition()] * (len(nodes) <= dims)
    options = {
        "graph": data.draw(graphs(nodes)),
        "rule": data.draw(RULES),
        "learning": data.draw(LEARNINGS),
        "decorrelation": data.draw(st.sampled_from([cs.Symmetric(), cs.Symmetric(), *lateral])),
        "schedule": cs.Schedule(*data.draw(st.sampled_from([(1, 0), (0.5, 0), (1, 0.4)]))),
        "seed": data.draw(st.integers(0, 99)),
    }
    sims = [cs.Simulation(stimuli=stimuli, backend=backend, **options) for backend in BACKENDS]
    for _ in range(3):
        event = data.draw(st.sampled_from(["none", "rewire", "lesion", "rule", "stimuli"]))
        graph, rule = data.draw(graphs(nodes)), data.draw(RULES)
        victim = data.draw(st.sampled_from(nodes))
        for sim in sims:
            if event == "rewire":
                sim.rewire(graph)
            elif event == "lesion" and sim.alive.sum() > 1:
                sim.lesion([victim])
            elif event == "rule":
                sim.rule = rule
            elif event == "stimuli":
                sim.stimuli = sparse_samples(200, dims, seed=1)
            sim.run(3)
        assert np.array_equal(sims[0].weights, sims[1].weights)
        assert sims[0].objective == sims[1].objective
        np.testing.assert_allclose(
            np.linalg.norm(sims[0].weights, axis=1), sims[0].alive, atol=1e-5
        )


@pytest.mark.parametrize("rule", [Santana(), Hyvarinen()])
def test_identical_over_a_whole_run(rule):
    stimuli, graph = sparse_samples(9000), cs.topology.grid(3, 3)
    agents, vectorized = (cs.Simulation(graph, stimuli, rule, backend=b) for b in BACKENDS)
    assert agents.run() == vectorized.run()
    assert np.array_equal(agents.weights, vectorized.weights)


@pytest.mark.parametrize("learning", [Accelerated(), FixedPoint()])
@pytest.mark.parametrize("dims", [144, 40])
def test_identical_on_photographs_at_any_thread_count(learning, dims):
    stimuli = cs.Stimuli.from_images(patch=14, count=5001, dims=dims)
    results = []
    for backend, threads in [
        ("agents", 1),
        ("vectorized", 1),
        ("vectorized", 2),
        ("vectorized", 5),
    ]:
        sim = cs.Simulation(
            cs.topology.grid(12, 12), stimuli, None, learning, backend, threads=threads
        )
        sim.run(4)
        results.append(sim.weights)
    assert all(np.array_equal(results[0], other) for other in results[1:])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dims", [1, 16, 300])
@pytest.mark.parametrize("scale", [1, 1e-6, 255.9])
def test_products_are_exact_in_the_worst_case(dtype, dims, scale):
    # Everything points the same way, so that partial sums come as near to their bound as they can.
    rng = np.random.default_rng(0)
    samples = (1e3 + rng.random((8192, dims))).astype(np.float32)
    arithmetic, rows = Arithmetic(dtype, exact=True), np.arange(len(samples))
    block = Samples(samples, rows, length(samples)[:, 0], arithmetic)
    w = arithmetic.rounded(unit(1 + 0.01 * rng.random((4, dims))) * scale, scale == 1)
    u, shares = block.dot(w), np.ones(len(rows), np.float32)
    hebbian = block.weighted_sum(u, shares)
    for k in range(4):
        assert np.array_equal(block.dot(w[k]), u[k])
        assert np.array_equal(block.weighted_sum(u[k], shares), hebbian[k])
    np.testing.assert_allclose(u, w @ samples.T, rtol=0.01)


def test_switching_backends_changes_nothing():
    graph, stimuli = cs.topology.grid(3, 3), sparse_samples()
    steady, switching = (cs.Simulation(graph, stimuli) for _ in range(2))
    for backend in ("agents", "vectorized", "agents"):
        steady.run(4)
        switching.run(4)
        switching.backend = backend
        assert switching.backend == backend
        assert np.array_equal(switching.neurons[1, 1].inbox[0, 0], steady.neurons[1, 1].inbox[0, 0])
        assert np.array_equal(switching.weights, steady.weights)


def test_every_phase_shows_the_same_neuron_under_both_backends():
    graph, stimuli = nx.DiGraph([("c", "a"), ("a", "b"), ("b", "a")]), sparse_samples(9000, 3)
    options = {"decorrelation": cs.LateralInhibition(), "learning": FixedPoint()}
    sims = [cs.Simulation(graph, stimuli, Hyvarinen(), backend=b, **options) for b in BACKENDS]
    real, view = (sim.neurons["a"] for sim in sims)
    phases = []
    while sims[0].steps < 1:
        phases += {sim.scheduler.advance() for sim in sims}
        for name in ("weights", "change", "ahead", "x", "u", "y", "v", "answer", "post"):
            assert np.array_equal(getattr(real, name), getattr(view, name)), name
        for name in ("inbox", "replies", "synapses", "targets", "inhibitors"):
            np.testing.assert_equal(getattr(real, name), getattr(view, name))
    block = ["present", "fire", "deliver", "reply", "learn"]
    assert phases == [*block, *block, "decorrelate", "record"]
    assert (set(real.inbox), set(real.replies)) == ({"b", "c"}, {"b"})


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("phases", range(1, 11))
def test_stepping_by_phases_equals_stepping_whole(backend, phases):
    graph, stimuli = nx.cycle_graph(4), sparse_samples(9000, 4)
    whole, slow = (cs.Simulation(graph, stimuli, None, FixedPoint(), backend) for _ in range(2))
    for _ in range(phases):
        slow.scheduler.advance()
    assert f"> {slow.scheduler.next_phase}" in str(slow.scheduler)
    slow.run(2 - slow.steps)
    whole.run(2)
    assert np.array_equal(whole.weights, slow.weights)


@pytest.mark.parametrize("backend", BACKENDS)
def test_neighbour_sums_go_by_label(backend, tmp_path):
    # Outputs u² of 1, 10 and 100 times the same number, on nodes listed as 0, 2, 1.
    class Scaled(cs.rules.Rule):
        def fire(self, u):
            return u * u

        def learn(self, u, y, v):
            return u

    graph, gains = nx.Graph([(0, 2), (1, 2)]), {0: 1, 1: 10, 2: 100}
    x = np.sqrt(3) * np.vstack([np.eye(3), -np.eye(3)] * 20)
    rows = np.array([[(gains[n] / 100) ** 0.5, (1 - gains[n] / 100) ** 0.5, 0] for n in graph])
    stimuli = cs.Stimuli.from_array(x, whiten=False)
    fresh = cs.Simulation(graph, stimuli, Scaled(), FixedPoint(), backend, initial_weights=rows)
    fresh.save(tmp_path / "sim.npz")
    for sim in (fresh, cs.load(tmp_path / "sim.npz", rule=Scaled())):
        while sim.scheduler.advance() != "deliver":
            pass
        sums = {label: sim.neurons[label].v[0] * 100 / 3 for label in graph}
        assert sums == pytest.approx({0: 100, 1: 100, 2: 11}, rel=1e-5)


def test_a_neuron_holds_no_reference_to_the_network():
    sim = cs.Simulation(cs.topology.grid(3, 3), sparse_samples(), backend="agents")
    sim.step()
    neuron = sim.neurons[0, 0]
    assert type(neuron) is cs.Neuron
    assert neuron.weights.base is None
    held = [*vars(neuron).values(), *vars(neuron.context).values()]
    assert not any(isinstance(item, cs.Neuron | nx.Graph | cs.topology.Wiring) for item in held)
    assert list(neuron.inbox) == [(0, 1), (1, 0), (1, 1)]
    np.testing.assert_allclose(neuron.y, reference.f(neuron.x @ neuron.ahead), atol=0.01)


def test_a_subclass_of_neuron_runs_on_agents_only(tmp_path):
    class Deaf(cs.Neuron):
        def receive(self, sender, message):
            pass

    graph, stimuli = cs.topology.grid(3, 3), sparse_samples()
    deaf = cs.Simulation(graph, stimuli, Santana(0.9), backend="agents", neuron=Deaf)
    uncoupled = cs.Simulation(graph, stimuli, Santana(0))
    deaf.run(3)
    uncoupled.run(3)
    assert np.array_equal(deaf.weights, uncoupled.weights)
    with pytest.raises(cs.CortexsimError, match=r"cannot run Deaf.*agents"):
        deaf.backend = "vectorized"
    deaf.save(tmp_path / "deaf.npz")
    with pytest.raises(cs.CortexsimError, match="neuron="):
        cs.load(tmp_path / "deaf.npz").step()
    assert cs.load(tmp_path / "deaf.npz", neuron=Deaf).run(1).steps == 4


def test_resting_neurons_keep_their_evidence_for_the_repulsion():
    options = {"learning": FixedPoint(), "schedule": cs.Schedule(update_fraction=0.5)}
    graph, stimuli = nx.path_graph(8), sparse_samples(dims=2)
    agents, vectorized = (cs.Simulation(graph, stimuli, backend=b, **options) for b in BACKENDS)
    assert agents.run(2) == vectorized.run(2)
    assert np.array_equal(agents.weights, vectorized.weights)


@pytest.mark.parametrize(
    ("side", "dims", "options"),
    [
        (15, 225, {}),
        (15, 225, {"decorrelation": cs.LateralInhibition(rounds=1), "learning": FixedPoint()}),
        (33, 20, {"rule": Hyvarinen(), "learning": FixedPoint()}),
        (33, 20, {"decorrelation": cs.LateralInhibition(cs.topology.grid(33, 33), 1)}),
        (33, 20, {"rule": cs.rules.Kohonen(2), "schedule": cs.Schedule(0.5, 0.1)}),
    ],
)
def test_identical_at_sizes_where_the_work_is_split(side, dims, options):
    # Past 192 neurons orthogonalization is shared among threads, and past 1,024 there are groups.
    stimuli, graph = sparse_samples(900, dims), cs.topology.grid(side, side)
    results = []
    for backend, threads in [("agents", 1), ("vectorized", 1), ("vectorized", 3)]:
        sim = cs.Simulation(graph, stimuli, backend=backend, threads=threads, **options)
        sim.step()
        sim.lesion([(side - 1, 3)])
        sim.step()
        results.append((sim.weights, sim.objective, sim.neurons[side - 1, side - 1].inbox))
    np.testing.assert_equal(results[1:], [results[0]] * 2)
