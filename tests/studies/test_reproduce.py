import pytest

from cortexsim.cli import main
from cortexsim.experiments import Experiment, Model, Results
from cortexsim.experiments.paper import reproduction, theorem, verdicts


def test_the_command_writes_claims_and_figures(tmp_path, monkeypatch, capsys):
    tiny = reproduction.Size(4, 1000, 3, 500, "ring:5", 2000)
    monkeypatch.setitem(reproduction.SIZES, "quick", tiny)
    monkeypatch.setattr(reproduction, "ALPHAS", verdicts.FIGURE_2)
    monkeypatch.setattr(theorem, "STEPS", 30)
    command = ["reproduce", "--quick", "--seeds", "1", "--workers", "1", "--out", str(tmp_path)]
    assert main(command) == 0
    assert "11 made" in capsys.readouterr().out
    claims = (tmp_path / "claims.md").read_text("utf-8")
    assert "smaller than the paper's" in claims
    rows = [line.split(" | ") for line in claims.splitlines() if line.startswith("|")]
    assert [len(row) for row in rows] == [4] * (2 + 9)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img") == len(list(tmp_path.glob("figure-*.png"))) == 4
    assert page.count(">fails<") == claims.count("**fails**")


def test_missing_images_are_refused_at_once(tmp_path, capsys):
    assert main(["reproduce", "--images", str(tmp_path / "no"), "--out", str(tmp_path / "a")]) == 1
    assert str(tmp_path / "no") in capsys.readouterr().err
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("sharing", [0, 1])
@pytest.mark.parametrize(("alpha", "stable"), [(0.05, True), (1.5, False)])
def test_the_simulation_does_what_the_theorem_predicts(sharing, alpha, stable):
    stimuli = {"planted": "torus:4x4", "count": 20_000, "sharing": sharing}
    table = {"graph": "torus:4x4", "stimuli": stimuli, "learning": "fixed-point", "steps": 40}
    experiment = Experiment.prepare(Model(table | {"rule": {"alpha": alpha}}))
    _, row = theorem.nudge_truth(experiment, 1)
    assert abs(row["growth"] - 1) > verdicts.MARGIN
    assert (row["curvature"] < 0) == (row["angle_after"] < row["angle_before"]) == stable


def judged(tmp_path, good):
    """The verdicts on made-up runs in which every claim holds, or none."""
    rows, effects = [], {0.005: 0.05 if good else -0.3, 0.9: -1 if good else -0.1}
    for seed, alpha in [(seed, alpha) for seed in (0, 1) for alpha in reproduction.ALPHAS]:
        run = {"alpha": alpha, "seed": seed, "status": "done"}
        level = (alpha**0.3 if good else -alpha) + 0.01 * seed
        levels = {"basis_correlation_absolute": level, "basis_correlation_signed": level}
        rows.append(run | levels | {"part": verdicts.MAPS, "gabor_r2": 0.9 if good else 0.5})
        stays = alpha < 0.4
        angles = {"angle_before": 10, "angle_after": 1 if stays and good else 60}
        predicted = {"curvature": -1 if stays else 1, "growth": 0.5 if stays else 1.5}
        for part in (verdicts.INDEPENDENT, verdicts.TOPOGRAPHIC):
            rows.append(run | angles | predicted | {"part": part})
    for part, objective in [(verdicts.PLAIN, 99.5 if good else 98), (verdicts.ACCELERATED, 100)]:
        quality = {"objective": objective, "energy_neighbours": 0.2, "gabor_r2": 0.8}
        rows.append(run | quality | {"part": part, "steps_run": 1})

    class MadeUp(Results):
        def metrics(self, row):
            test = {"observed": 1, "chance": 2, "d": effects[row["alpha"]], "p_holm": 0.01}
            return {"measures": {"orientation": test, "position": test}}

    return MadeUp(tmp_path, ("part", "alpha"), rows, 0, None, ())


@pytest.mark.parametrize(("good", "verdict"), [(True, "holds"), (False, "fails")])
def test_every_verdict_follows_the_numbers(tmp_path, good, verdict):
    assert {each.verdict for each in verdicts.judge(judged(tmp_path, good))} == {verdict}


def test_claims_whose_runs_failed_are_undecided(tmp_path):
    results = judged(tmp_path, good=True)
    results.rows[0]["status"] = "failed"
    found = [each.verdict for each in verdicts.judge(results)]
    assert found == ["undecided"] * 2 + ["holds"] + ["undecided"] * 3 + ["holds"] * 3
