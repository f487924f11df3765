import numpy as np
import pytest
from PIL import Image

import cortexsim as cs
from cortexsim import analysis, report
from cortexsim.experiments.runs import folder


def test_a_learned_map_is_ordered_and_its_random_start_is_not():
    stimuli = cs.Stimuli.from_images(patch=10, count=10_000, dims=36)
    graph = cs.topology.grid(6, 6)
    start = np.linalg.qr(np.random.default_rng(0).normal(size=(36, 36)))[0]
    sim = cs.Simulation(graph, stimuli, initial_weights=start)
    before = analysis.CorticalMap.of(sim)
    sim.run(60)
    assert "held-out" in before.samples_note
    assert analysis.measure(before)["energy_correlation"].p > 0.01
    assert analysis.measure(sim)["energy_correlation"].z > 5


def test_planted_sources_add_their_recovery(tmp_path):
    graph = cs.topology.ring(8)
    stimuli = cs.Stimuli.planted(graph, count=2000)
    measures = report.write(cs.Simulation(graph, stimuli, initial_weights=stimuli.truth), tmp_path)
    scalars = measures.scalars()
    assert scalars["recovered_correlation"] == pytest.approx(1, abs=1e-3)
    assert scalars["recovered_edges"] == pytest.approx(1)
    assert 'id="recovered_edges"' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_array_is_measured_on_its_training_samples_and_says_so():
    stimuli = cs.Stimuli.from_array(np.random.default_rng(0).laplace(size=(500, 5)))
    measures = analysis.measure(cs.Simulation(cs.topology.ring(5), stimuli))
    assert "training samples" in measures.to_json()["samples"]
    assert "sparseness" in measures


def test_a_result_whose_images_are_gone_is_refused_unless_asked_without_samples(tmp_path):
    photograph = tmp_path / "photos" / "noise.png"
    photograph.parent.mkdir()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8)).save(photograph)
    stimuli = cs.Stimuli.from_images(photograph.parent, patch=6, count=1000, dims=9)
    sim = cs.Simulation(cs.topology.grid(3, 3), stimuli)
    sim.run(3)
    sim.save(tmp_path / "result.npz")
    photograph.unlink()

    loaded = cs.load(tmp_path / "result.npz")
    with pytest.raises(cs.CortexsimError, match=r"noise\.png"):
        report.write(loaded, tmp_path / "report")
    assert not (tmp_path / "report").exists()
    measures = analysis.measure(analysis.CorticalMap.of(loaded, samples=False))
    assert "no samples" in measures.skipped["energy_correlation"]
    assert "gabors" in measures and "basis_correlation_absolute" in measures


def test_a_runs_folder_shows_its_events_even_when_reported_again(tmp_path):
    model = tmp_path / "model.toml"
    model.write_text(
        'graph = "ring:6"\nsteps = 4\n[stimuli]\npatch = 5\ncount = 1000\n'
        "[[events]]\nstep = 2\nlesion = [3]\n"
    )
    cs.experiments.run(model, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "At step 2: lesioned 1 neuron." in page and "Before: receptive fields" in page
    folder.report_again(tmp_path / "out")
    assert (tmp_path / "out" / "report.html").read_text(encoding="utf-8") == page
