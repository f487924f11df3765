"""Ctrl-C, copies, slips of the hand and unusual installations leave a simulation sound."""

import contextlib
import copy
import io
import linecache
import pickle
import sys
import threading
from unittest import mock

import networkx as nx
import numpy as np
import pytest
from numba.core import caching
from support import sparse_samples

import cortexsim as cs
from cortexsim._util import kernels, threads
from cortexsim.engine import agents, network, neuron, progress, scheduler, vectorized
from cortexsim.rules import Santana
from cortexsim.simulation import simulation

BACKENDS = ("agents", "vectorized")
STIMULI = sparse_samples(100, 2)


def tiny(backend="vectorized"):
    # With more neurons than dimensions, decorrelation reads the old weights as well.
    sim = cs.Simulation(nx.path_graph(3), STIMULI, backend=backend)
    sim.monitor("objective")
    sim.step()
    return sim


def lines_run(action, sim, ctrl_c_at=None):
    """The engine's lines as `action` runs them, up to the one at which Ctrl-C is pressed."""
    modules = (agents, network, neuron, progress, scheduler, simulation, vectorized)
    files, lines = {module.__file__ for module in modules}, []

    def trace(frame, event, _):
        line = frame.f_code.co_filename, frame.f_lineno
        # A `with` line is also traced on the way out, where raising would skip Python's own exit.
        if event == "line" and not linecache.getline(*line).lstrip().startswith("with "):
            if len(lines) == ctrl_c_at:
                raise KeyboardInterrupt
            lines.append(line)
        return trace if line[0] in files else None

    before = sys.gettrace()
    sys.settrace(trace)
    with contextlib.suppress(KeyboardInterrupt):
        action(sim)
    sys.settrace(before)
    return lines


def by_phases(sim):
    while sim.scheduler.advance() != "record":
        pass


def switch(sim):
    sim.backend = "agents" if sim.backend == "vectorized" else "vectorized"


@pytest.mark.parametrize(
    ("backend", "action"),
    [("agents", by_phases), ("vectorized", cs.Simulation.step), ("vectorized", switch)],
)
def test_ctrl_c_on_any_line_changes_no_bit(backend, action):
    whole = tiny(backend)
    last_visits = {line: k for k, line in enumerate(lines_run(action, whole))}
    whole.run(2 - whole.steps)
    assert len(last_visits) > 20
    for line, k in last_visits.items():
        sim = tiny(backend)
        assert len(lines_run(action, sim, k)) == k
        sim.run(2 - sim.steps)
        assert np.array_equal(sim.weights, whole.weights), line
        assert sim.scheduler.progress == whole.scheduler.progress, line
        assert sim.monitors["objective"].readings == whole.monitors["objective"].readings, line


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))])
@pytest.mark.parametrize("phases", range(6))
def test_a_copy_goes_on_alone_with_the_same_bits(backend, duplicate, phases):
    sim = tiny(backend)
    for _ in range(phases):
        sim.scheduler.advance()
    twin = duplicate(sim)
    np.testing.assert_equal(twin.neurons[1].inbox, sim.neurons[1].inbox)
    twin.run(2)
    assert sim.steps == len(sim.monitors["objective"].readings) == 1
    sim.run(2)
    assert np.array_equal(twin.weights, sim.weights)


def test_a_mask_is_not_taken_for_the_labels_0_and_1():
    sim = tiny()
    with pytest.raises(cs.CortexsimError, match="mask"):
        sim.lesion(np.array([False, False, True]))
    assert sim.alive.all()


def test_the_graphs_weights_change_only_by_rewiring():
    sim = tiny()
    for _ in range(2):
        with pytest.raises(cs.CortexsimError, match="rewire"):
            sim.graph[0][1]["weight"] = 5
        graph = sim.graph.copy()
        graph[0][1]["weight"] = 9
        sim.rewire(graph)
    assert sim.neurons[0].synapses == {1: 9}


def test_assigning_alpha_is_not_ignored():
    with pytest.raises(cs.CortexsimError, match=r"sim\.rule"):
        tiny().alpha = 0.3


def test_loading_with_another_rule_is_a_change(tmp_path):
    sim = tiny()
    steps = sim.run().steps
    sim.save(tmp_path / "sim.npz")
    assert cs.load(tmp_path / "sim.npz", rule=Santana()).run().steps == steps
    changed = cs.load(tmp_path / "sim.npz", rule=Santana(2))
    sim.rule = Santana(2)
    assert changed.run() == sim.run()
    assert changed.changes == sim.changes


@pytest.mark.parametrize("damaged", [b"(400,)", b"(600,("])
def test_damage_to_a_long_arrays_shape_is_noticed(damaged, tmp_path):
    sim, path = tiny(), tmp_path / "sim.npz"
    sim.run(599)
    sim.save(path)
    path.write_bytes(path.read_bytes().replace(b"(600,)", damaged, 1))
    with pytest.raises(cs.CortexsimError, match="damaged"):
        cs.load(path)


def test_only_a_path_can_be_saved_to_or_loaded():
    for use in (tiny().save, cs.load):
        with pytest.raises(cs.CortexsimError, match="path"):
            use(None)


def test_kernels_compile_where_no_folder_can_hold_their_cache(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernels.compiled(lambda x: x + 1)(1) == 2


def test_a_blas_with_a_limit_for_each_thread_is_limited_in_each(monkeypatch):
    state = threading.local()

    @contextlib.contextmanager
    def limit(limits):
        with mock.patch.object(state, "threads", limits, create=True):
            yield

    libraries = mock.MagicMock(limit=limit, __len__=lambda _: 1)
    monkeypatch.setattr(threads, "_limited_per_thread", lambda: libraries)
    assert list(threads.in_order(lambda _: state.threads, range(3), threads=3)) == [1, 1, 1]


def test_the_bar_shows_in_a_notebook(monkeypatch):
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("cortexsim.simulation.simulation.BAR_DELAY", 0)
    tiny().run(1)
    assert "objective" in stream.getvalue()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "change", [lambda sim: sim.lesion([1]), lambda sim: sim.rewire(nx.complete_graph(3))]
)
def test_ctrl_c_leaves_a_change_whole_or_unmade(backend, change):
    def facts(sim):
        synapses = dict(sim.neurons[0].synapses)
        sim.run(2)
        return sim.weights.tolist(), sim.changes, list(sim.graph.edges), synapses

    changed = tiny(backend)
    last_visits = {line: k for k, line in enumerate(lines_run(change, changed))}
    outcomes = facts(changed), facts(tiny(backend))
    for line, k in last_visits.items():
        sim = tiny(backend)
        lines_run(change, sim, k)
        assert facts(sim) in outcomes, line


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "edit",
    [
        lambda sim: sim.neurons[0].synapses.__setitem__(1, 5),
        lambda sim: sim.neurons[0].targets.update({1: 5}),
        lambda sim: setattr(sim.neurons[0], "synapses", {1: 5}),
        lambda sim: nx.set_edge_attributes(sim.graph, 5, "weight"),
        lambda sim: nx.set_edge_attributes(sim.graph, {(0, 1): {"weight": 5}}),
    ],
)
def test_edits_of_the_wiring_are_refused(backend, edit):
    sim = tiny(backend)
    with pytest.raises(cs.CortexsimError):
        edit(sim)
    assert sim.neurons[0].synapses == {1: 1}


@pytest.mark.parametrize("phases", range(6))
def test_weights_written_to_a_neuron_reach_the_run_and_its_file(phases, tmp_path):
    sim, untouched = tiny("agents"), tiny("agents")
    for _ in range(phases):
        sim.scheduler.advance()
    sim.neurons[1].weights[:] = 0.6, 0.8
    sim.save(tmp_path / "sim.npz")
    loaded = cs.load(tmp_path / "sim.npz")
    assert loaded.weights[1].tolist() == [0.6, 0.8]
    for each in (sim, loaded, untouched):
        each.run(4 - each.steps)
    assert np.array_equal(sim.weights, loaded.weights)
    assert not np.array_equal(sim.weights, untouched.weights)


def test_a_finished_run_learns_on_after_a_neuron_is_written_to():
    sim = tiny("agents")
    steps = sim.run().steps
    sim.neurons[0].weights = np.array([np.nan, 1])
    with pytest.raises(cs.CortexsimError, match="finite"):
        sim.run()
    sim.neurons[0].weights = np.array([0.6, 0.8])
    assert sim.run().steps > steps


def test_a_subclass_of_neuron_may_hold_the_users_own_objects():
    log = []

    class Telling(cs.Neuron):
        def __init__(self, *given):
            super().__init__(*given)
            self.log, self.lock = log, threading.Lock()

        def commit(self):
            self.log.append(self.label)
            super().commit()

    sim = cs.Simulation(nx.path_graph(3), STIMULI, backend="agents", neuron=Telling)
    sim.step()
    sim.lesion([1])
    sim.step()
    assert log == [0, 1, 2] * 2
