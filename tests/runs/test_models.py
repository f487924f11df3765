"""Model files: what they mean, and how mistakes in them are answered."""

import re
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cortexsim as cs
from cortexsim.experiments import Experiment, Model
from cortexsim.experiments.runs import gallery, stimulus_tables

TINY = Model({"graph": "grid:3x3", "stimuli": {"count": 1000}, "learning": {"annealing": 10}})


@pytest.mark.parametrize("name", gallery.paths())
def test_every_model_runs_through_its_events_and_its_resolved_file_means_the_same(name):
    model = Model.load(name)
    events = [event | {"step": k + 1} for k, event in enumerate(model.table["events"])]
    model = model.override({"stimuli.count": 3000, "steps": len(events) + 2, "events": events})
    if model.table["stimuli"].get("retinotopic"):
        model = model.override({"graph": re.sub(r"\d+x\d+", "12x12", model.table["graph"])})
    experiment = Experiment.prepare(model)
    sim = experiment.run()
    assert sim.steps == len(events) + 2
    assert [step for step, _ in sim.changes] == [event["step"] for event in events]
    assert Model(tomllib.loads(experiment.model.to_toml())) == experiment.model


@pytest.mark.parametrize(
    ("neurons", "table", "sizes"),
    [
        (16, {}, (8, 16)),
        (144, {}, (16, 144)),
        (448, {}, (20, 256)),
        (2562, {}, (32, 640)),
        (144, {"patch": 8}, (8, 63)),
        (256, {"patch": 16, "remove_dc": False}, (16, 256)),
        (144, {"dims": 36}, (8, 36)),
    ],
)
def test_sizes_follow_the_graph_unless_given(neurons, table, sizes):
    resolved = stimulus_tables.resolved(table, neurons, seed=0)
    assert (resolved["patch"], resolved["dims"]) == sizes


def test_events_do_what_python_does():
    events = [
        {"step": 2, "alpha": 0.2, "graph": "ring:9"},
        {"step": 4, "connect": [[[0, 0], [1, 1]]], "disconnect": [[[0, 0], [0, 1]]]},
        {"step": 4, "lesion": [[2, 1]], "radius": 1},
        {"stimuli": {"stripes": 90}},
    ]
    experiment = Experiment.prepare(TINY.override({"events": events}))
    sim = experiment.simulation()
    sim.run(2)
    ring = cs.topology.unwired(sim.graph)
    ring.add_edges_from(zip(ring, [*list(ring)[1:], (0, 0)], strict=True))
    sim.rewire(ring)
    sim.rule = cs.rules.Santana(0.2)
    sim.run(2)
    ring.add_edge((0, 0), (1, 1))
    ring.remove_edge((0, 0), (0, 1))
    sim.rewire(ring)
    sim.lesion([(2, 0), (2, 1), (2, 2)])
    sim.run()
    sim.stimuli = cs.Stimuli.from_images(None, 8, 1000, 9, stripes=90)
    sim.run()
    assert np.array_equal(experiment.run().weights, sim.weights)


def test_paths_are_relative_to_the_model_file(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).laplace(size=(500, 12)))
    (tmp_path / "pair.csv").write_text("source,target\na,b\nb,a\n")
    text = '\ufeffgraph = "pair.csv"\r\n[stimuli]\r\nsamples = "x.npy"\r\n'
    (tmp_path / "mine.toml").write_bytes(text.encode())
    experiment = Experiment.prepare(Model.load(tmp_path / "mine.toml"))
    assert list(experiment.graph) == ["a", "b"]
    assert experiment.stimuli.count == 500


def test_learning_and_decorrelation_are_left_open_unless_set():
    assert Model().table["learning"] == Model().table["decorrelation"] == {}
    assert "learning" not in Model().to_toml()
    assert TINY.table["learning"]["name"] == "accelerated"
    assert TINY.override({"learning": "online"}).table["learning"]["name"] == "online"


def test_unwhitened_patches_keep_every_pixel():
    stimuli = Experiment.prepare(TINY.override({"stimuli.whiten": False})).stimuli
    assert stimuli.dims == 64


def test_naming_another_rule_drops_the_old_settings():
    model = TINY.override({"rule.alpha": 0.3})
    assert model.override({"rule": "Santana"}).table["rule"]["alpha"] == 0.3
    assert model.override({"rule": "Hyvärinen"}).table["rule"] == {
        "name": "hyvarinen",
        "epsilon": 0.1,
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grahp": "ring:9"}, "Did you mean 'graph'"),
        ({"alpha": 1}, r"rule\.alpha"),
        ({"rule.alpah": 1}, "Did you mean 'alpha'"),
        ({"rule.alpha": float("nan")}, "finite"),
        ({"rule": "fastica", "rule.alpha": 1}, "fastica rule"),
        ({"stimuli.pach": 8}, "Did you mean 'patch'"),
        ({"stimuli.images": 3}, "path"),
        ({"stimuli": {"images": "a", "samples": "b"}}, "Keep one"),
        ({"schedule.loss": 0.1}, "message_loss"),
        ({"monitors.weigths": 1}, "Did you mean 'weights'"),
        ({"events": {"step": 1}}, "double brackets"),
        ({"events": [{"step": 1}]}, "lacks its action"),
        ({"events": [{"step": 5, "alpha": 1}, {"step": 4, "alpha": 1}]}, "in order"),
        ({"events": [{"lesion": [1, 1]}]}, r"like \[\[0, 0\]\]"),
        ({"events": [{"lesion": [[1, 1]], "radius": 1}]}, "every neuron"),
        ({"events": [{"graph": "ring:8"}]}, "same size"),
        ({"events": [{"disconnect": [[[0, 0], [2, 2]]]}]}, "no such edge"),
        ({"events": [{"stimuli": {"patch": 6}}]}, "patch size"),
    ],
)
def test_mistakes_are_caught_before_the_run(changes, message):
    with pytest.raises(cs.CortexsimError, match=message):
        Experiment.prepare(TINY.override(changes)).simulation()


KEYS = [
    *TINY.table,
    *("rule.name", "rule.alpha", "rule.nonlinearity", "learning.name", "learning.annealing"),
    *("decorrelation.graph", "schedule.update_fraction", "monitors.weights"),
    *(f"stimuli.{key}" for source in stimulus_tables.SOURCES.values() for key in source),
]
WORDS = st.sampled_from(["", "name", "step", "lesion", "connect", "graph", "stimuli", "ring:9"])
VALUES = st.recursive(
    st.booleans() | st.integers(-1, 4) | st.sampled_from([0.5, float("inf"), 10**30]) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_anywhere_is_used_or_refused_clearly(key, value):
    try:
        experiment = Experiment.prepare(TINY.override({key: value}))
        sim = experiment.simulation()
    except cs.CortexsimError as error:
        assert len(str(error)) > 20
    else:
        assert np.isfinite(sim.weights).all()
        assert Model(tomllib.loads(experiment.model.to_toml())) == experiment.model
