import csv
import gc
import itertools
import weakref

import numpy as np
import pytest
from scipy import stats

import cortexsim as cs
from cortexsim.cli import main
from cortexsim.experiments import Estimate, Experiment, Model, sweep
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.sweeps import jobs

ALPHAS = {"rule.alpha": [0.1, 0.9]}


def table(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_path(file, nodes):
    lines = [f"{a},{b}\n{b},{a}\n" for a, b in itertools.pairwise(nodes)]
    file.write_text("source,target\n" + "".join(lines))


def test_a_sweep_file_gives_a_table_a_page_and_runs_that_stand_alone(tmp_path, monkeypatch):
    home = tmp_path / "study"
    home.mkdir()
    write_path(home / "=path $x^$.csv", range(16))
    (home / "base.toml").write_text("steps = 5\n[stimuli]\ncount = 1000\n")
    (home / "sweep.toml").write_text(
        'model = "base.toml"\nseeds = [4, 2]\nstimuli.patch = 6\n'
        '[vary]\ngraph = ["grid:4x4", "=path $x^$.csv"]\nrule.alpha = [0.1, 0.9]\n'
    )
    monkeypatch.chdir(tmp_path)
    assert main(["sweep", "study/sweep.toml", "--out", "out", "--workers", "1"]) == 0

    out = tmp_path / "out"
    rows = table(out)
    assert [(row["graph"], row["rule.alpha"], row["seed"]) for row in rows] == [
        (graph, alpha, seed)
        for graph in ("grid:4x4", "'=path $x^$.csv")
        for alpha in ("0.1", "0.9")
        for seed in ("4", "2")
    ]
    assert len({row["objective"] for row in rows}) == 8
    assert {path.name for path in out.glob("*.png")} == {
        "figure-graph.png",
        "figure-rule.alpha.png",
    }
    assert (out / "report.html").read_text("utf-8").count("<img") == 2 + 4

    place = out / rows[-1]["folder"]
    inside = cs.load(place / "result.npz")
    alone = Experiment.prepare(Model.load(place / "model.toml")).run()
    assert inside.stimuli.patch_shape == (6, 6)
    assert np.array_equal(inside.weights, alone.weights)
    assert float(rows[-1]["kurtosis"]) == cs.analysis.measure(alone).scalars()["kurtosis"]
    metrics = (place / "metrics.json").read_text("utf-8")
    assert main(["report", str(place)]) == 0
    assert (place / "metrics.json").read_text("utf-8") == metrics


def test_each_replicate_has_its_own_seed(tiny, tmp_path):
    results = sweep(tiny.override({"seed": 7, "steps": 0}), seeds=3, out=tmp_path, workers=1)
    sims = [results.load(row) for row in results.rows]
    assert [row["seed"] for row in results.rows] == [7, 8, 9]
    assert len({sim.weights.tobytes() for sim in sims}) == 3
    assert len({sim.stimuli.fingerprint for sim in sims}) == 3


def test_stimuli_are_made_once_and_do_not_pile_up(tiny, tmp_path, monkeypatch, no_pages):
    made, alive, make = [], [], stimulus_tables.make

    def watched(*arguments):
        gc.collect()
        alive.append(sum(reference() is not None for reference in made))
        stimuli = make(*arguments)
        made.append(weakref.ref(stimuli))
        return stimuli

    monkeypatch.setattr(stimulus_tables, "make", watched)
    sweep(tiny, ALPHAS | {"stimuli.sharing": [0, 1]}, 3, out=tmp_path, workers=1)
    assert len(made) == 2 * 3
    assert max(alive) == 1


def test_a_second_call_runs_only_what_is_missing(tiny, tmp_path, no_pages):
    first = sweep(tiny, ALPHAS, 2, out=tmp_path, workers=1)
    text = (tmp_path / "results.csv").read_bytes()
    assert sweep(tiny, ALPHAS, 2, out=tmp_path, workers=1).reused == 4
    assert (tmp_path / "results.csv").read_bytes() == text

    damaged = tmp_path / first.rows[0]["folder"] / "result.npz"
    damaged.write_bytes(damaged.read_bytes()[:-9])
    (tmp_path / first.rows[1]["folder"] / "run.json").unlink()
    wider = sweep(tiny, {"rule.alpha": np.array([0.1, 0.5, 0.9])}, 2, out=tmp_path, workers=1)
    assert (wider.reused, wider.earlier) == (2, None)
    assert wider.load(wider.rows[0]).objective == first.rows[0]["objective"]


def test_other_settings_data_or_code_are_never_reused_and_nothing_is_lost(tmp_path, monkeypatch):
    samples, wiring, out = tmp_path / "x.npy", tmp_path / "g.csv", tmp_path / "out"
    model = Model({"graph": str(wiring), "steps": 2, "stimuli": {"samples": str(samples)}})

    def reused(model):
        results = sweep(model, out=out, workers=1)
        assert not results.failed
        return results.reused

    np.save(samples, np.random.default_rng(0).laplace(size=(300, 4)))
    write_path(wiring, "abcd")
    assert [reused(model), reused(model)] == [0, 1]
    first = table(out)
    np.save(samples, np.random.default_rng(1).laplace(size=(300, 4)))
    assert reused(model) == 0
    write_path(wiring, "abcad")
    assert reused(model) == 0
    assert reused(model.override({"rule.nonlinearity": "sqrt"})) == 0
    assert reused(model) == 1
    monkeypatch.setattr(jobs, "code_version", lambda: "0.0.1")
    assert reused(model) == 0
    assert table(out / "earlier-1") == first
    assert cs.load(out / first[0]["folder"] / "result.npz").steps == 2


def test_failures_are_recorded_and_tried_again(tiny, tmp_path, capsys, no_pages):
    late, file = tmp_path / "&amp;late.csv", tmp_path / "sweep.toml"
    graphs = f'["ring:12", "{late.name}", "ring:12+strength=1e30", "ring:12,radius=2"]'
    file.write_text(f'{tiny.to_toml()}\n[vary]\ngraph = {graphs}\nrule.alpha = [0.5, "half"]\n')
    command = ["sweep", str(file), "--out", str(tmp_path / "out"), "--workers", "1"]
    assert main(command) == 1
    errors = [row["error"] for row in table(tmp_path / "out")]
    assert errors[0] == errors[6] == ""
    assert "does not exist" in errors[2]
    assert "overflow" in errors[4]
    assert all("alpha must be" in error for error in errors[1::2])
    assert "&amp;amp;late.csv" in (tmp_path / "out" / "report.html").read_text("utf-8")

    write_path(late, range(12))
    main(command)
    assert "1 made, 2 reused, 5 failed" in capsys.readouterr().out


def test_a_sweep_in_which_all_fail_still_writes_its_table(tiny, tmp_path):
    results = sweep(tiny, {"graph": ["gone.csv", "lost.csv"]}, out=tmp_path, workers=1)
    assert [row["status"] for row in table(tmp_path)] == ["failed"] * 2
    with pytest.raises(cs.CortexsimError, match="failed"):
        results.load(results.rows[0])


def test_tables_as_values_and_differences_paired_by_seed(tiny, tmp_path, no_pages):
    rules = [{"name": "santana", "alpha": 0.2}, "fastica"]
    results = sweep(tiny, {"rule": rules}, 3, out=tmp_path, workers=1)
    assert results.cases == [{"rule": "name=santana alpha=0.2"}, {"rule": "fastica"}]
    values = np.reshape(results.table()["kurtosis"], (2, 3))
    difference = results.difference("kurtosis", *results.cases)
    assert difference.p == pytest.approx(stats.ttest_rel(*values).pvalue)
    assert results.estimate("gabor_r2", results.cases[0]) is None
    ax = results.plot("kurtosis", "rule", cs.plot.canvas.detached())
    assert list(ax.lines[-1].get_xdata()) == pytest.approx(values.mean(axis=1))
    with pytest.raises(cs.CortexsimError, match="Did you mean 'kurtosis'"):
        results.estimate("kurtosys", results.cases[0])
    with pytest.raises(cs.CortexsimError, match="no case"):
        results.estimate("kurtosis", {"rule": "hyvarinen"})


@pytest.mark.parametrize("name", ["result.npz", "results.csv", "report.html"])
def test_a_folder_of_other_results_is_refused(tiny, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(cs.CortexsimError, match=f"{name} would be replaced"):
        sweep(tiny, out=tmp_path, workers=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[vary]\nrule.alfa = [1, 2]", "Did you mean 'alpha'"),
        ("[vary]\nalpha = [1, 2]", "rule.alpha"),
        ("[vary]\nrule.alpha = 1", "list of its values"),
        ("[vary]\nrule.alpha = []", "list of its values"),
        ("[vary]\nrule.alpha = [1, 1.0]", "twice"),
        ("[vary]\nseed = [1, 2]", "seeds = 5"),
        ("[varry]\nrule.alpha = [1, 2]", "Did you mean 'vary'"),
        ("vary = 3", "table of settings"),
        ("seeds = [1, 1]", "twice"),
        ("seeds = 0", "at least 1"),
        ("seeds = 2.5", "whole number"),
        ("seeds = 1_000_000_000_000", "at most 100,000 runs"),
        ('model = "demmo"', "Did you mean 'demo'"),
        ("[vary", "TOML"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_is_written(tmp_path, text, message):
    (tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(cs.CortexsimError, match=message):
        sweep(tmp_path / "sweep.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_interval_by_hand():
    # The standard error is 1, and Student's t for two degrees of freedom is 4.303.
    found = Estimate.of([5 - 3**0.5, 5, 5 + 3**0.5])
    assert (found.low, found.high) == pytest.approx((0.697, 9.303), abs=1e-3)
    assert (Estimate.of([2.0, 2.0]).p, Estimate.of([0.0, 0.0]).p) == (0, 1)


def test_an_interval_stays_within_what_the_measure_can_be(tmp_path):
    rows = [{"seed": k, "status": "done", "gabor_r2": r2} for k, r2 in enumerate([0.8, 0.99])]
    found = cs.experiments.Results(tmp_path, (), rows, 0, None, ()).estimate("gabor_r2", {})
    assert (found.low, found.high) == (0, 1)


def test_one_seed_has_no_interval():
    assert str(Estimate.of([0.25])) == "0.250 (one seed, so no interval)"
    assert Estimate.of([]) is None


def test_a_users_files_in_a_sweeps_folder_are_never_replaced(tiny, tmp_path):
    first = sweep(tiny, out=tmp_path, workers=1)
    mine = [tmp_path / "figure-rule.alpha.png", tmp_path / first.rows[0]["folder"] / "result.npz"]
    for file in mine:
        file.write_text("mine")
    assert sweep(tiny, out=tmp_path, workers=1).reused == 0
    with pytest.raises(cs.CortexsimError, match=r"figure-rule\.alpha\.png would be replaced"):
        sweep(tiny, ALPHAS, out=tmp_path, workers=1)
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(cs.CortexsimError, match=r"results\.csv would be replaced"):
        sweep(tiny, out=tmp_path, workers=1)
    assert {file.read_text() for file in [*mine, tmp_path / "results.csv"]} == {"mine"}


def test_the_summaries_of_a_version_0_1_folder_are_moved_aside(tiny, tmp_path):
    (tmp_path / "cortexsim-sweep.json").write_text('{"runs": ["runs/seed0-0123456789ab"]}')
    for name in ("results.csv", "report.html", "figure-graph.png"):
        (tmp_path / name).write_text("old")
    earlier = sweep(tiny, out=tmp_path, workers=1).earlier
    assert [file.read_text() for file in earlier.iterdir()] == ["old"] * 3


def test_what_is_shared_holds_no_absolute_path(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    files = [tmp_path / "left" / "g.csv", tmp_path / "right" / "g.csv", tmp_path / "gone.csv"]
    for file in files[:2]:
        file.parent.mkdir()
        write_path(file, range(12))
    results = sweep(tiny, {"graph": files}, out="~/out", workers=1)
    assert results.estimate("kurtosis", {"graph": str(files[0])}) is not None
    out = tmp_path / "out"
    assert [row["graph"] for row in table(out)] == ["left/g.csv", "right/g.csv", "gone.csv"]
    for file in (file for file in out.rglob("*") if file.is_file()):
        assert tmp_path.name.encode() not in file.read_bytes() + bytes(file.relative_to(out))


def test_a_moved_project_still_finds_its_samples(tiny, tmp_path):
    project = tmp_path / "before"
    project.mkdir()
    np.save(project / "x.npy", np.random.default_rng(0).laplace(size=(300, 12)))
    model = tiny.override({"stimuli.samples": str(project / "x.npy")})
    (row,) = sweep(model, out=project / "out", workers=1).rows
    moved = project.rename(tmp_path / "after")
    assert len(cs.load(moved / "out" / row["folder"] / "result.npz").stimuli.samples) > 200
    model = tiny.override({"stimuli.samples": str(moved / "x.npy")})
    assert sweep(model, out=moved / "out", workers=1).reused == 1
