"""Saved simulations come back whole, and bad files are refused clearly."""

import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from support import sparse_samples

import cortexsim as cs
from cortexsim.learning import Accelerated, FixedPoint, Online

VERSION_1 = Path(__file__).parent / "version_1.npz"


def eventful(**options):
    graph = nx.MultiDiGraph(name="odd", period=(2, 3))
    graph.add_nodes_from([(0, 1), 1, "1", ("a", (2.5, None))], pos=(0.0, 1.0))
    graph.add_edge((0, 1), 1, key="gap", weight=0.1, kind="electrical")
    graph.add_edges_from([((0, 1), 1), (1, "1"), ("1", (0, 1)), (1, 1)])
    sim = cs.Simulation(graph, sparse_samples(120, 4), seed=7, **options)
    sim.monitor("weights", every=2)
    sim.monitor("objective")
    sim.run(3)
    sim.lesion([("a", (2.5, None))])
    sim.run(2)
    return sim


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"backend": "agents", "rule": cs.rules.Hyvarinen(0.2), "learning": FixedPoint()},
        {"precision": "float32", "learning": Accelerated(2)},
        {"learning": Online(batch=3), "schedule": cs.Schedule(0.7, 0.3)},
        {
            "decorrelation": cs.LateralInhibition(
                nx.path_graph([1, "1", (0, 1), ("a", (2.5, None))])
            )
        },
    ],
)
def test_a_loaded_simulation_goes_on_with_the_same_bits(options, tmp_path):
    sim = eventful(**options)
    sim.annotations["mine"] = {"when": (1, 2)}
    sim.scheduler.advance()
    sim.save(tmp_path / "né" / "sim")
    loaded = cs.load(tmp_path / "né" / "sim")
    assert nx.utils.graphs_equal(loaded.graph, sim.graph)
    assert repr(list(loaded.graph)) == repr(list(sim.graph))
    assert (loaded.summary(), loaded.annotations) == (sim.summary(), sim.annotations)
    loaded.run(5)
    sim.run(5)
    assert np.array_equal(loaded.weights, sim.weights)
    np.testing.assert_equal(loaded.history, sim.history)
    for signal, monitor in sim.monitors.items():
        np.testing.assert_equal(loaded.monitors[signal].readings, monitor.readings)


def test_another_process_with_another_hash_seed_agrees(tmp_path):
    script = """
import networkx as nx, cortexsim as cs
graph = nx.cycle_graph(["ant", "bee", "cat", "dog", "eel"])
whole = cs.Simulation(graph, cs.Stimuli.from_images(patch=4, count=500, dims=5))
whole.run(10)
whole.save("whole.npz")
resumed = cs.load("half.npz")
resumed.run(5)
resumed.save("resumed.npz")
"""
    graph = nx.cycle_graph(["ant", "bee", "cat", "dog", "eel"])
    sim = cs.Simulation(graph, cs.Stimuli.from_images(patch=4, count=500, dims=5))
    sim.run(5)
    sim.save(tmp_path / "half.npz")
    sim.run(5)
    env = os.environ | {"PYTHONHASHSEED": "12345", "OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)
    for name in ("whole.npz", "resumed.npz"):
        with np.load(tmp_path / name) as plain:
            assert np.array_equal(plain["weights"], sim.weights)
            assert np.array_equal(plain["filters"], sim.filters)
            assert np.array_equal(plain["basis"], sim.basis)


def test_images_are_kept_as_a_recipe_and_are_needed_only_to_learn(tmp_path):
    (tmp_path / "photos").mkdir()
    pixels = np.random.default_rng(0).integers(256, size=(80, 80), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photos" / "noise.png")
    sim = cs.Simulation(nx.path_graph(4), cs.Stimuli.from_images(tmp_path / "photos", 4, 20_000, 4))
    sim.save(tmp_path / "sim.npz")
    assert (tmp_path / "sim.npz").stat().st_size < sim.stimuli.samples.nbytes / 10
    (tmp_path / "photos").rename(tmp_path / "moved")
    loaded, patches = cs.load(tmp_path / "sim.npz"), pixels.reshape(-1, 4, 4)
    assert np.array_equal(loaded.respond(patches), sim.respond(patches))
    assert cs.plot.receptive_fields(loaded, cs.plot.canvas.detached()).images
    with pytest.raises(cs.CortexsimError, match="photos"):
        loaded.step()
    assert cs.load(tmp_path / "sim.npz", source=tmp_path / "moved").run(1).steps == 1
    Image.fromarray(pixels.T).save(tmp_path / "moved" / "noise.png")
    with pytest.raises(cs.CortexsimError, match="changed"):
        cs.load(tmp_path / "sim.npz", source=tmp_path / "moved").step()


def test_an_own_rule_is_asked_for_and_never_stored(tmp_path):
    rule = cs.rules.Santana(0.5, cs.rules.Nonlinearity(np.square, lambda u: 2 * u))
    sim = eventful(rule=rule)
    sim.save(tmp_path / "sim.npz")
    assert np.array_equal(cs.load(tmp_path / "sim.npz").weights, sim.weights)
    with pytest.raises(cs.CortexsimError, match="rule="):
        cs.load(tmp_path / "sim.npz").step()
    loaded = cs.load(tmp_path / "sim.npz", rule=rule)
    assert loaded.run(2) == sim.run(2)


def test_labels_that_only_pickle_could_keep_are_saved_as_text(tmp_path):
    sim = cs.Simulation(nx.path_graph([range(1), range(2)]), sparse_samples(dims=2))
    with pytest.warns(UserWarning, match="as text"):
        sim.save(tmp_path / "sim.npz")
    assert list(cs.load(tmp_path / "sim.npz").graph.edges) == [("range(0, 1)", "range(0, 2)")]


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    sim = eventful()
    sim.save(tmp_path / "sim.npz")
    sim.step()

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(cs.CortexsimError, match="No space"):
        sim.save(tmp_path / "sim.npz")
    assert cs.load(tmp_path / "sim.npz").steps == 5
    assert [path.name for path in tmp_path.iterdir()] == ["sim.npz"]


def rewritten(path, header=(), **arrays):
    with np.load(VERSION_1) as plain:
        text = json.dumps(json.loads(plain["header"].tobytes()) | dict(header))
        np.savez(path, **{**plain, "header": np.frombuffer(text.encode(), np.uint8), **arrays})


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_text("weights"), "not a cortexsim result"),
        (lambda path: np.savez(path, weights=np.eye(2)), "not a cortexsim result"),
        (lambda path: rewritten(path, {"version": 3}), "version 3.*Upgrade"),
        (lambda path: rewritten(path, {"graph": None}), "damaged"),
        (lambda path: rewritten(path, weights=np.full((4, 4), np.nan)), "damaged"),
        (lambda path: rewritten(path, weights=np.array([print], object)), "damaged"),
    ],
)
def test_bad_files_are_told_apart(write, message, tmp_path):
    write(tmp_path / "bad.npz")
    with pytest.raises(cs.CortexsimError, match=message):
        cs.load(tmp_path / "bad.npz")


def test_a_flipped_byte_is_noticed_or_harmless(tmp_path):
    good, weights = VERSION_1.read_bytes(), cs.load(VERSION_1).weights
    refused = 0
    for place in np.random.default_rng(0).integers(len(good), size=200):
        (tmp_path / "bad.npz").write_bytes(
            good[:place] + bytes([good[place] ^ 255]) + good[place + 1 :]
        )
        try:
            assert np.array_equal(cs.load(tmp_path / "bad.npz").weights, weights)
        except cs.CortexsimError:
            refused += 1
    assert refused > 100


def test_a_version_1_file_opens_whole():
    """The file was saved from eventful(), and must never be written again."""
    sim, twin = cs.load(VERSION_1), eventful()
    with np.load(VERSION_1) as plain:
        np.testing.assert_allclose(sim.filters, plain["filters"], atol=1e-12)
    assert nx.utils.graphs_equal(sim.graph, twin.graph)
    assert (sim.steps, sim.changes, sim.rule) == (
        5,
        [(3, "lesioned 1 neuron")],
        cs.rules.Santana(0.9),
    )
    assert sim.alive.tolist() == [True, True, True, False]
    assert sim.monitors["weights"].steps.tolist() == [0, 2, 4]
    np.testing.assert_allclose(sim.stimuli.samples, twin.stimuli.samples, atol=1e-4)
    assert sim.run().reason != "step limit"


class Tiring(cs.Neuron):
    def __init__(self, *given):
        super().__init__(*given)
        self.gain, self.log = 1.0, {"peaks": []}

    def fire(self):
        self.log["peaks"].append(self.u.max())
        self.gain *= 0.9
        self.trace = np.float32(0.5) * getattr(self, "trace", 0) + self.u[:2]
        self.y = super().fire() * self.gain + self.trace[0] + self.log["peaks"][0]
        return self.y


@pytest.mark.parametrize("phases", [0, 2])
def test_the_state_of_a_subclass_of_neuron_is_kept(phases, tmp_path):
    sim = eventful(backend="agents", neuron=Tiring)
    gain = sim.monitor("gain")
    for _ in range(phases):
        sim.scheduler.advance()
    sim.save(tmp_path / "sim.npz")
    cs.load(tmp_path / "sim.npz").save(tmp_path / "again.npz")
    loaded = cs.load(tmp_path / "again.npz", neuron=Tiring)
    assert loaded.run(3) == sim.run(3)
    assert np.array_equal(loaded.weights, sim.weights)
    assert loaded.neurons[1].log == sim.neurons[1].log
    assert gain.values[-1] == pytest.approx([0.9**8] * 4)


def test_a_neurons_state_that_no_file_can_keep_stops_the_resumed_run(tmp_path):
    sim = eventful(backend="agents", neuron=Tiring)
    sim.neurons[1].rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="'rng' holds a Generator"):
        sim.save(tmp_path / "sim.npz")
    assert np.array_equal(cs.load(tmp_path / "sim.npz").weights, sim.weights)
    with pytest.raises(cs.CortexsimError, match="'rng' held a Generator"):
        cs.load(tmp_path / "sim.npz", neuron=Tiring)


def test_an_own_learning_method_is_asked_for_and_never_stored(tmp_path):
    class Cautious(Online):
        def update(self, w, *given):
            return (w + super().update(w, *given)) / 2

    sim = eventful(learning=Cautious())
    sim.save(tmp_path / "sim.npz")
    assert cs.load(tmp_path / "sim.npz").summary() == sim.summary()
    with pytest.raises(cs.CortexsimError, match="learning="):
        cs.load(tmp_path / "sim.npz").step()
    loaded = cs.load(tmp_path / "sim.npz", learning=Cautious())
    assert (loaded.run(2), loaded.changes) == (sim.run(2), sim.changes)
