"""A run's folder: the user's files are safe in it, and it can be moved and shared."""

import hashlib
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cortexsim as cs
from cortexsim._util import atomic, ownership, paths
from cortexsim.cli import main
from cortexsim.experiments import Experiment, Model
from cortexsim.experiments.runs import folder
from cortexsim.report.tables import write_csv

MODEL = """
graph = "edges.csv"
steps = 6
stimuli = { images = "photos", count = 500 }
events = [{ step = 2, stimuli = { stripes = 0 } }, { step = 4, alpha = 0.5 }]
"""
TINY = ["--graph", "ring:4", "--count", "500", "--steps", "2"]
RUN = ["run", "project/mine.toml", "--out", "project/out"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home folder with a project in it. Reports, which are slow, are cut down to one table."""
    home = tmp_path / "alice"
    (home / "project/photos").mkdir(parents=True)
    monkeypatch.chdir(home)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    pixels = np.random.default_rng(0).integers(256, size=(60, 60), dtype=np.uint8)
    Image.fromarray(pixels).save("project/photos/a.png")
    Image.fromarray(pixels[:3]).save("project/photos/sliver.png")
    Path("project/edges.csv").write_text("source,target\na,b\nb,c\nc,a\n")
    Path("project/mine.toml").write_text(MODEL)

    def table(sim, out):
        write_csv(out / "neurons.csv", {"neuron": [0], "alive": [1], "seed": [sim.weights[0, 0]]})

    monkeypatch.setattr(folder, "write_report", table)
    monkeypatch.setattr(cs.report, "write_picture", lambda sim, path: path.write_text("picture"))
    return home


def contents(place):
    files = (path for path in Path(place).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def refused(arguments, message, capsys):
    before = contents(".")
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert contents(".") == before


def interrupted(monkeypatch):
    def checkpoint(self, sim):
        sim.save(self._path)
        if sim.steps == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder.Checkpoints, "__call__", checkpoint)
        assert main(RUN) == 130


def test_inputs_are_never_replaced(capsys):
    Path("project/model.toml").write_text(MODEL)
    command = ["run", "project/model.toml", "--out", "project", "--overwrite"]
    refused([*command, "--seed", "1"], "reads project/model.toml", capsys)
    refused([*RUN[:3], "project/photos"], "takes its images from", capsys)
    assert main(command) == main(command) == 0
    assert Path("project/model.toml").read_text() == MODEL
    assert main(["run", *TINY, "--out", "out"]) == 0
    labelled = ["--graph", "project/edges.csv", "--labels", "out/neurons.csv"]
    refused(["run", *labelled, "--out", "out", "--overwrite"], "reads out/neurons.csv", capsys)


@pytest.mark.parametrize("recorded", [True, False])
def test_only_a_run_s_own_files_are_replaced(recorded, capsys):
    assert main(RUN) == 0
    if not recorded:  # As version 0.1 left it.
        Path("project/out/cortexsim-run.json").unlink()
    mine = {"before_event_notes.png", "before_event_3.png", "forming.gif", ".draft.partial"}
    for name in mine:
        Path("project/out", name).write_text("mine")
    table = Path("project/out/neurons.csv").read_bytes()
    Path("project/out/neurons.csv").write_text("name\nAVAL\n")
    for command in (["report", "project/out"], [*RUN, "--overwrite"]):
        refused(command, "neurons.csv would be replaced", capsys)
    Path("project/out/neurons.csv").write_bytes(table)
    assert main(["report", "project/out"]) == 0
    assert main(["run", *TINY, "--out", "project/out", "--overwrite"]) == 0
    ours = {"result.npz", "model.toml", "neurons.csv", "cortexsim-run.json"}
    assert {path.name for path in Path("project/out").iterdir()} == mine | ours


def test_resume_spares_a_user_s_table(monkeypatch, capsys):
    interrupted(monkeypatch)
    Path("project/out/neurons.csv").write_text("name\nAVAL\n")
    refused(["resume", "project/out"], "neurons.csv would be replaced", capsys)


def test_a_record_cannot_claim_files_outside_its_folder():
    Path("out").mkdir()
    Path("out/cortexsim-run.json").write_text('{"files": {"../project/edges.csv": null}}')
    assert main(["run", *TINY, "--out", "out", "--overwrite"]) == 0
    assert Path("project/edges.csv").exists()


def test_one_run_at_a_time(capsys):
    assert main(RUN) == 0
    with ownership.locked(Path("project/out")):
        for command in ([*RUN, "--overwrite"], ["report", "project/out"]):
            refused(command, "Another run is writing", capsys)


def test_resume_is_not_advised_before_the_old_result_has_gone(monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    assert main(RUN) == 0
    monkeypatch.setattr(Experiment, "prepare", interrupt)
    assert main([*RUN, "--overwrite"]) == 130
    assert "resume" not in capsys.readouterr().err


def test_a_moved_project_resumes_reports_and_runs_again(monkeypatch):
    whole = Experiment.prepare(Model.load("project/mine.toml")).run().weights
    interrupted(monkeypatch)
    Path("elsewhere").mkdir()
    shutil.move("project", "elsewhere/moved")
    assert main(["resume", "elsewhere/moved/out"]) == main(["report", "elsewhere/moved/out"]) == 0
    assert main(["run", "elsewhere/moved/out/model.toml", "--out", "again"]) == 0
    for out in ("elsewhere/moved/out", "again"):
        assert np.array_equal(cs.load(f"{out}/result.npz").weights, whole)
    alone = shutil.move("again/result.npz", "project.npz")
    assert cs.load(alone).stimuli.samples.shape[0] == 500


def test_resume_survives_libraries_that_round_differently(monkeypatch):
    whole = Experiment.prepare(Model.load("project/mine.toml")).run().weights
    interrupted(monkeypatch)
    eigh = np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: eigh(matrix * (1 + 1e-15)))
    assert main(["resume", "project/out"]) == 0
    np.testing.assert_allclose(cs.load("project/out/result.npz").weights, whole, atol=1e-5)


def test_a_version_1_checkpoint_on_the_built_in_photographs_resumes():
    Path("old").mkdir()
    shutil.copy(Path(__file__).with_name("version_1_checkpoint.npz"), "old/checkpoint.npz")
    assert main(["resume", "old"]) == 0
    sim = cs.load("old/result.npz")
    assert (sim.steps, [step for step, _ in sim.changes]) == (30, [4, 20])
    assert not Path("old/checkpoint.npz").exists()


def test_missing_sources_are_refused_until_they_are_pointed_to(monkeypatch, capsys):
    whole = Experiment.prepare(Model.load("project/mine.toml")).run().weights
    interrupted(monkeypatch)
    shutil.move("project/photos", "pictures")
    shutil.move("project/edges.csv", "wiring.csv")
    command = ["resume", "project/out", "--images", "pictures"]
    refused(command[:2], "which is missing", capsys)
    refused(command, "edges.csv, which is missing", capsys)
    assert main([*command, "--graph", "wiring.csv"]) == main(["report", "project/out"]) == 0
    assert np.array_equal(cs.load("project/out/result.npz").weights, whole)
    assert tomllib.loads(Path("project/out/model.toml").read_text())["graph"] == "../../wiring.csv"
    shutil.move("pictures", "gone")
    refused(["report", "project/out"], "--images", capsys)
    assert main(["report", "project/out", "--images", "gone"]) == 0


@pytest.mark.parametrize("out", ["~/project/out", "../outside"])
def test_results_do_not_hold_the_home_folder(out, home):
    Image.open("project/photos/a.png").rotate(90).save("../b.png")
    both = f"stimuli.images=['{home.parent / 'b.png'}', '~/project/photos']"
    for flags in ([], ["--set", both, "--overwrite"]):
        assert main([*RUN[:2], f"--out={out}", *flags]) == main(["report", out]) == 0
        assert not [path for path in contents(paths.expanded(out)) if b"alice" in path.read_bytes()]
    cs.load(f"{out}/result.npz").save("~/copy.npz")
    assert cs.load("copy.npz").stimuli.samples.shape[0] == 500
    assert not Path("~").exists()


PARTS = st.lists(st.sampled_from(["alice", "~", "~root", "a b", "é", "built-in"]), max_size=3)


@given(PARTS, PARTS)
def test_any_path_is_found_again_from_any_folder(tmp_path_factory, target, base):
    root = tmp_path_factory.getbasetemp()
    target, base = root.joinpath(*target), root.joinpath(*base)
    assert paths.absolute(paths.portable(target, base), base) == target


@pytest.mark.parametrize("denials", [2, 10**6])
def test_a_denied_rename_of_a_checkpoint_does_not_end_the_run(denials, monkeypatch):
    replace, left = Path.replace, iter(range(denials))

    def scanned(draft, target):
        if target.name == "checkpoint.npz" and target.exists() and next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", scanned)
    monkeypatch.setattr(atomic, "PAUSES", (0, 0))
    monkeypatch.setattr(folder, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(folder.Checkpoints, "PERIOD", 0)
    assert main(RUN) == 0
    assert cs.load("project/out/result.npz").steps == 6


def test_labels_are_safe_for_terminals_and_excel(capsys):
    Path("odd.csv").write_text("source,target\n\x1b[2Ja,b\nb,b\n")
    main(["graph", "odd.csv"])
    main(["graph", "\x1b[2J.csv"])
    shown = "".join(capsys.readouterr())
    assert "\x1b" not in shown
    assert r"\x1b[2J" in shown
    write_csv("names.csv", {"neuron": ["Ärger"]})
    assert Path("names.csv").read_bytes() == "neuron\r\nÄrger\r\n".encode("utf-8-sig")
