"""The response to a bar or a grating, for fields that are planted."""

import numpy as np
import pytest

import cortexsim as cs
from cortexsim.analysis.probes import Probe, probe_responses

X, Y = np.meshgrid(np.arange(12) - 5.5, 5.5 - np.arange(12))


def gabor(degrees):
    """Stripes with a period of 4 pixels, at an angle anticlockwise from horizontal."""
    across = Y * np.cos(np.radians(degrees)) - X * np.sin(np.radians(degrees))
    return (np.cos(np.pi * across / 2) * np.exp(-(X**2 + Y**2) / 10)).ravel()


def planted(graph, stimuli, filters):
    weights = np.array(filters) @ stimuli.whitening.inverse.T
    return cs.Simulation(graph, stimuli, initial_weights=weights)


@pytest.fixture(scope="module")
def retina():
    return cs.Stimuli.from_images(retinotopic=True, squint=True, count=5_000)


@pytest.mark.parametrize("shape", ["bar", "grating"])
def test_each_neuron_answers_its_own_angle(shape):
    noise = np.random.default_rng(0).normal(size=(5_000, 12, 12))
    angles = [0, 45, 90, 135]
    sim = planted(cs.topology.grid(2, 2), cs.Stimuli.from_array(noise), list(map(gabor, angles)))
    found = np.array([probe_responses(sim, Probe(shape, orientation=angle)) for angle in angles])
    assert found.diagonal().min() > 0.4
    assert (found - np.diag(found.diagonal())).max() < 0.15


def test_a_bar_lights_the_part_of_a_sheet_that_looks_at_it(retina):
    sim = planted(cs.topology.grid(30, 30), retina, [np.tile(gabor(0), 2)] * 900)
    heights = sim.centres[:, 1]
    for y in np.percentile(heights, [10, 80]):
        found = probe_responses(sim, Probe(x=sim.centres[:, 0].mean(), y=y, orientation=0))
        assert heights[found.argmax()] == pytest.approx(y, abs=0.34)
        assert found[np.abs(heights - y) > 6.5].max() < 0.1 * found.max()


def test_a_closed_eye_and_a_lesion_answer_less(retina):
    left, right = np.kron(np.eye(2), gabor(45))
    sim = planted(cs.topology.grid(2, 2), retina, [left, right, left, right])
    before = probe_responses(sim, Probe("grating"))
    sim.stimuli = retina.altered(deprive="right", contrast=0.3)
    sim.lesion([(1, 0)])
    assert probe_responses(sim, Probe("grating")) / before == pytest.approx(
        [1, 0.3, 0, 0.3], abs=0.03
    )


def test_kohonens_nearest_neuron_answers_most():
    noise = np.random.default_rng(0).normal(size=(500, 12, 12))
    stimuli, weights = cs.Stimuli.from_array(noise, whiten=False), [*map(gabor, (0, 45, 90, 135))]
    sim = cs.Simulation(
        cs.topology.grid(2, 2), stimuli, cs.rules.Kohonen(), initial_weights=weights
    )
    assert probe_responses(sim, Probe(orientation=90)) == pytest.approx([0, 0, 1, 0], abs=0.1)
