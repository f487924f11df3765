"""The command line, and runs that are interrupted."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

import cortexsim as cs
from cortexsim.cli import main
from cortexsim.experiments import Experiment, Model
from cortexsim.experiments.runs import folder

TINY = ["--graph", "grid:3x3", "--count", "1000"]
EVENTFUL = """
graph = "grid:4x4"
stimuli = { count = 2000 }
learning = { annealing = 20 }
schedule = { message_loss = 0.1 }
monitors = { objective = 7 }
events = [{ step = 10, lesion = [[1, 1]] }, { stimuli = { stripes = 0 }, alpha = 0.5 }]
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(folder, "write_report", lambda sim, out: None)


def weights(out):
    with np.load(Path(out) / "result.npz") as plain:
        return plain["weights"]


def test_a_run_writes_its_folder_and_its_model_repeats_it(capsys):
    assert main(["run", *TINY, "--alpha", "0.5", "--steps", "20", "--seed", "3", "--animate"]) == 0
    out = Path("runs/demo-1")
    assert {path.name for path in out.iterdir()} == {
        *("result.npz", "model.toml", "receptive_fields.png", "forming.gif"),
        *("report.html", "metrics.json", "neurons.csv", "cortexsim-run.json"),
    }
    assert "step limit after 20 steps" in capsys.readouterr().out
    assert main(["run", str(out / "model.toml"), "--backend", "agents", "--out", "né$"]) == 0
    assert np.array_equal(weights(out), weights("né$"))
    metrics = (out / "metrics.json").read_bytes()
    (out / "metrics.json").unlink()
    assert main(["report", str(out)]) == 0
    assert (out / "metrics.json").read_bytes() == metrics


def test_earlier_results_are_kept_unless_told_otherwise(capsys, no_report):
    command = ["run", *TINY, "--steps", "2"]
    assert main(command) == main(command) == 0
    assert sorted(path.name for path in Path("runs").iterdir()) == ["demo-1", "demo-2"]
    first, command = weights("runs/demo-1"), [*command, "--out", "runs/demo-1", "--seed", "1"]
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite", "--images", "missing"]) == 1
    assert np.array_equal(weights("runs/demo-1"), first)
    assert main([*command, "--overwrite"]) == 0
    assert not np.array_equal(weights("runs/demo-1"), first)


def test_flags_and_set_override_the_file(no_report):
    flags = ["--rule", "hyvarinen", "--epsilon", "0.2", "--set", "schedule.message_loss=0.25"]
    assert (
        main(["run", *TINY, *flags, "--set", "learning=online", "--steps", "1", "--out", "a"]) == 0
    )
    sim = cs.load("a/result.npz")
    assert (sim.rule, sim.learning) == (cs.rules.Hyvarinen(0.2), cs.learning.Online())
    assert "message_loss=0.25" in sim.summary()


def test_models_and_graphs_are_listed_and_described(capsys):
    Path("pair.csv").write_text("pre,post,a,b\nx,y,1,5\ny,x,2,6\n")
    assert main(["models"]) == main(["graph"]) == 0
    assert main(["graph", "pair.csv", "--weight", "b", "--draw", "pair.svg"]) == 0
    out = capsys.readouterr().out
    assert all(word in out for word in ("paper", "hex:12x12", "+shuffle", "directed", "11"))
    assert "<svg" in Path("pair.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "dmeo"], "Did you mean 'demo'"),
        (["run", "none.toml"], "does not exist"),
        (["run", "broken.toml"], "TOML"),
        (["run", "--set", "stimuli.count={" + "a." * 900 + "a=1}"], "nested"),
        (["run", "--graph", "grid:100000x100000"], "limit"),
        (["run", "--count", "10000000000"], "limit"),
        (["run", "--alpha", "nan"], "finite"),
        (["run", "--set", "alpha"], "KEY=VALUE"),
        (["run", *TINY, "--out", "broken.toml"], "Cannot write"),
        (["run", "--variable", "X"], "--set stimuli.variable="),
        (["run", "--weight", "synapses"], "is for graph files"),
        (["resume", "."], "holds no run"),
        (["report", "."], "Cannot open"),
        (["graph", "gird:3x3"], "Did you mean 'grid'"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(arguments, message, capsys):
    Path("broken.toml").write_text("graph = grid")
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["broken.toml"]


def test_help_imports_no_numerical_library():
    script = "import sys, cortexsim.cli as c; c.main([]); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def interrupt_at(save, monkeypatch, fault=KeyboardInterrupt):
    """Checkpoint at every step, and fail in place of the checkpoint with this number."""
    saves = iter(range(10**9))

    def checkpoint(self, sim):
        if next(saves) == save:
            raise fault
        if sim.steps % 5 == 0:
            sim.save(self._path)

    monkeypatch.setattr(folder.Checkpoints, "__call__", checkpoint)


@pytest.mark.parametrize("moment", [0, 1, 11, 12, 60, -60, -1])
def test_resume_is_bit_identical(moment, monkeypatch, capsys, no_report):
    Path("model.toml").write_text(EVENTFUL)
    whole = Experiment.prepare(Model.load("model.toml")).run()
    interrupt_at(moment % (whole.steps + 1), monkeypatch)
    figures = plt.get_fignums()
    assert main(["run", "model.toml", "--out", "out"]) == 130
    assert "cortexsim resume out" in capsys.readouterr().err
    assert main(["resume", "out"]) == main(["resume", "out"]) == 0
    resumed = cs.load("out/result.npz")
    assert np.array_equal(resumed.weights, whole.weights)
    assert resumed.changes == whole.changes
    assert resumed.monitors["objective"].readings == whole.monitors["objective"].readings
    assert cs.load("out/before_event_1.npz").steps == 10
    assert plt.get_fignums() == figures


@pytest.mark.parametrize("changed", ["photo.png", "edges.csv"])
def test_resume_notices_changed_files(changed, monkeypatch, capsys):
    pixels = np.random.default_rng(0).integers(256, size=(60, 60), dtype=np.uint8)
    Image.fromarray(pixels).save("photo.png")
    Path("edges.csv").write_text("source,target\na,b\nb,a\n")
    interrupt_at(7, monkeypatch, OSError(28, "No space left on device"))
    files = ["--images", "photo.png", "--graph", "edges.csv"]
    assert main(["run", *files, "--count", "500", "--out", "out"]) == 1
    Image.fromarray(pixels.T if changed == "photo.png" else pixels).save("photo.png")
    Path("edges.csv").write_text("source,target\na,b\nb,a\n" + "a,b\n" * (changed == "edges.csv"))
    assert main(["resume", "out"]) == 1
    assert "changed" in capsys.readouterr().err


def test_a_killed_process_is_resumed(no_report):
    Path("model.toml").write_text(EVENTFUL)
    # Saving after every step makes it likely that the kill lands in the middle of a write.
    script = """
from cortexsim.experiments.runs import folder
folder.Checkpoints.__call__ = lambda self, sim: sim.save(self._path)
folder.run("model.toml", "out")
"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not Path("out/before_event_1.png").exists():
            time.sleep(0.01)
        time.sleep(0.05)
        process.kill()
    assert process.returncode == (1 if os.name == "nt" else -signal.SIGKILL)
    assert main(["resume", "out"]) == 0
    assert np.array_equal(
        weights("out"), Experiment.prepare(Model.load("model.toml")).run().weights
    )
    assert not list(Path("out").glob(".*"))


def test_runs_that_start_together_get_their_own_folders():
    with folder.new_folder("demo") as first, folder.new_folder("demo") as second:
        (second / "model.toml").touch()
    assert first != second
    assert list(Path("runs").iterdir()) == [second]
