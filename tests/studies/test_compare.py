import numpy as np
import pytest

import cortexsim as cs
from cortexsim.cli import main
from cortexsim.experiments import Comparison, Model, compare
from cortexsim.experiments.comparisons import controls
from cortexsim.topology import Wiring


def test_graphs_share_stimuli_weights_and_coupling_and_get_their_controls(tmp_path):
    model = Model({"graph": "torus:4x4", "steps": 0, "stimuli": {"count": 1000}})
    results = compare(["grid:4x4", "ring:16", "hex:5x5"], model, 2, out=tmp_path, workers=1)
    sims = {(row["graph"], row["seed"]): results.load(row) for row in results.rows}
    assert {name for name, _ in sims} == {
        *("grid:4x4", "grid:4x4+shuffle", "ring:16", "ring:16+shuffle", "grid:4x4+unwired"),
        *("hex:5x5", "hex:5x5+shuffle", "hex:5x5+unwired"),
    }
    for (name, seed), sim in sims.items():
        assert sim.stimuli.fingerprint == sims["hex:5x5", seed].stimuli.fingerprint
        assert sim.stimuli.fingerprint != sims[name, 1 - seed].stimuli.fingerprint
        assert np.array_equal(sim.weights, sims["grid:4x4", seed].weights) == ("hex" not in name)
        assert Wiring.of(sim.graph).mean_in_strength == pytest.approx(8 * ("unwired" not in name))
    grid, shuffled = sims["grid:4x4", 0].graph, sims["grid:4x4+shuffle", 0].graph
    assert dict(grid.degree) == dict(shuffled.degree)
    assert set(grid.edges) != set(shuffled.edges) != set(sims["grid:4x4+shuffle", 1].graph.edges)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Total coupling is matched" in page
    assert page.count("same graph again") == 1
    assert page.count("<img") == 8 + 1


def test_sample_files_are_reduced_alike_for_graphs_of_any_size(tmp_path, no_pages):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).laplace(size=(500, 10)))
    model = Model({"steps": 1, "stimuli": {"samples": str(tmp_path / "x.npy")}})
    results = compare(["ring:5", "ring:12"], model, 1, out=tmp_path / "out", workers=1)
    assert {results.load(row).stimuli.dims for row in results.rows} == {10}


def test_wiring_is_found_to_matter_where_it_does(tmp_path, no_pages):
    stimuli = {"planted": "cliques:4x4", "count": 3000}
    model = Model({"graph": "cliques:4x4", "steps": 120, "stimuli": stimuli})
    results = compare(["cliques:4x4"], model, 4, out=tmp_path, workers=1)
    assert results.answers["cliques:4x4"].startswith("This wiring matters")


def test_the_command_without_matching_and_with_one_seed(tmp_path, capsys, no_pages):
    graphs = ["--graph", "ring:9", "--graph", "none:9", "--graph", "ring:9+shuffle"]
    small = ["--count", "1000", "--steps", "2", "--alpha", "0.5", "--seed", "3", "--workers", "1"]
    command = ["compare", *graphs, *small, "--seeds", "1", "--no-match", "--out", str(tmp_path)]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert "One seed cannot tell" in printed
    assert "one seed, so no interval" in printed
    assert "not matched" in printed
    assert "one seed: no interval" in (tmp_path / "report.html").read_text("utf-8")
    lines = (tmp_path / "results.csv").read_text("utf-8").splitlines()
    assert [line.split(",")[:5] for line in lines[1:]] == [
        ["ring:9", "3", "done", "9", "1.0"],
        ["ring:9+shuffle", "3", "done", "9", "1.0"],
        ["none:9", "3", "done", "9", "0.0"],
    ]


@pytest.mark.parametrize(
    ("spec", "same"),
    [
        ("ring:64", True),
        ("grid:1x20", True),
        ("cliques:1x20", True),
        ("ring:6,radius=2", True),
        ("ring:64,radius=2", False),
        ("torus:6x6", False),
        ("cliques:4x4", False),
    ],
)
def test_a_shuffle_that_changes_nothing_is_noticed(spec, same):
    (condition,) = controls.conditions([spec], range(3), match=True)
    assert ("same graph again" in condition.caveat) == same


@pytest.mark.parametrize(
    ("over_shuffle", "over_unwired", "words"),
    [
        ([0.05, 0.06, 0.04], [0.2, 0.21, 0.19], "This wiring matters"),
        (
            [-0.05, -0.06, -0.04],
            [0.2, 0.21, 0.19],
            "shuffle by -0.050 (95% interval -0.075",
        ),
        ([0.05, -0.06, 0.04], [0.2, 0.21, 0.19], "Having edges matters, but"),
        ([0.05, -0.06, 0.04], [0.1, -0.1, 0.0], "do not show that this wiring matters"),
    ],
)
def test_the_answer_follows_the_paired_differences(tmp_path, over_shuffle, over_unwired, words):
    # Seeds differ far more than graphs do, so only pairing can see the differences.
    base = np.array([0.3, 0.6, 0.9])
    values = {"": base, "+shuffle": base - over_shuffle, "+unwired": base - over_unwired}
    rows = [
        {"graph": f"grid:4x4{control}", "seed": seed, "status": "done", "energy_all_pairs": value}
        | {"energy_neighbours": None if control == "+unwired" else value}
        for control, by_seed in values.items()
        for seed, value in enumerate(by_seed)
    ]
    conditions = controls.conditions(["grid:4x4"], range(3), match=True)
    comparison = Comparison(tmp_path, ("graph",), rows, 0, None, (), conditions, 8.0)
    assert words in comparison.answers["grid:4x4"]


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([], "list of specs"),
        ([cs.topology.ring(5)], "Save a graph"),
        (["ring:5", "ring:5"], "twice"),
        (["ring:5", "rign:5"], "Did you mean 'ring'"),
    ],
)
def test_faulty_graphs_are_refused_before_anything_runs(tmp_path, graphs, message):
    with pytest.raises(cs.CortexsimError, match=message):
        compare(graphs, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_figure_names_graph_files_without_their_folder(tmp_path):
    (tmp_path / "loop.csv").write_text("pre,post\nA,B\nB,C\nC,D\nD,A\n")
    model = Model({"steps": 0, "stimuli": {"count": 1000}})
    found = compare([str(tmp_path / "loop.csv")], model, 1, out=tmp_path / "out", workers=1)
    labels = [label.get_text() for label in found.figure("graph").axes[0].get_yticklabels()]
    assert labels == ["loop.csv", "loop.csv+shuffle", "loop.csv+unwired"]
