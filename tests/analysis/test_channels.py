import dataclasses

import numpy as np
import pytest
from analysis.planted_maps import angle_between, gabors, lattice, sheet_of
from hypothesis import given
from hypothesis import strategies as st

from cortexsim import CortexsimError, analysis, topology
from cortexsim.analysis import registry

pytestmark = pytest.mark.filterwarnings("error")
SHAPE = (12, 12)
GRID = topology.grid(24, 24)
X, Y = topology.positions(GRID).T
ANGLES = lattice(topology.positions(GRID), 12)
PHASES = np.random.default_rng(0).uniform(0, 360, 576)


def test_dominance_and_the_seven_groups_by_hand():
    left = np.array([1, 3, 2, 1, 1, 0, 0, 0])[:, None]
    right = np.array([0, 1, 1, -1, 2, 1, 5, 0])[:, None]
    found = analysis.eye_preferences(np.c_[left * gabors(8), right * gabors(8)], SHAPE)
    expected = [1, 0.8, 0.6, 0, -0.6, -1, -1, np.nan]
    assert found.dominance == pytest.approx(expected, abs=1e-6, nan_ok=True)
    assert found.groups == pytest.approx(np.array([2, 1, 0, 1, 0, 1, 2]) / 7)
    assert (found.monocular_share, found.left_share) == pytest.approx((4 / 7, 0.5))
    assert np.isfinite(found.disparity).tolist() == [False, False, *[True] * 3, *[False] * 3]


@given(st.floats(0, 180), st.floats(0, 360), st.floats(-2.5, 2.5))
def test_disparity_is_the_planted_shift(angle, phase, shift):
    eyes = [gabors(1, angle=angle, phase=phase, x=side * shift / 2, along=1.8) for side in (-1, 1)]
    found = analysis.eye_preferences(np.hstack(eyes), SHAPE)
    assert found.disparity[0] == pytest.approx(shift, abs=0.11)


def test_a_shift_of_phase_is_a_disparity_too_and_a_turn_is_a_mismatch():
    left = gabors(2, angle=[90, 170], across=4)
    right = gabors(2, angle=[90, 20], phase=[45, 0], across=4)
    found = analysis.eye_preferences(np.c_[left, right], SHAPE)
    assert found.disparity[0] == pytest.approx(0.5, abs=0.05)
    assert found.mismatch == pytest.approx([0, 30], abs=1)


def two_eyes(dominance, angles=ANGLES):
    field = gabors(576, angle=angles, phase=PHASES)
    gains = np.sqrt([1 + dominance, 1 - dominance])[:, :, None]
    return sheet_of(GRID, *(gains * field), kind="eyes")


def test_stripes_of_the_two_eyes():
    found = registry.on_demand(two_eyes(np.where(X // 4 % 2, 0.98, -0.98)))
    assert (found["eyes"].monocular_share, found["eyes"].left_share) == (1, 0.5)
    assert found["ocular_dominance"].chance == pytest.approx(0.49, abs=0.03)
    # Of 2 × 24 × 23 adjacent pairs, 5 × 24 lie across a border.
    assert found["ocular_clustering"].observed == pytest.approx(1 - 2 * 120 / 1104, abs=1e-4)
    assert found["ocular_spectrum"].column_spacing == pytest.approx(8, rel=0.06)
    assert "disparity" not in found and "Too few" in found.skipped["disparity"]


def test_binocular_neurons_match_their_eyes_and_form_no_columns():
    found = registry.on_demand(two_eyes(np.random.default_rng(1).uniform(-0.3, 0.3, 576)))
    assert found["eye_match"].observed < 0.1 and found["eye_match"].chance == pytest.approx(
        45, 0.05
    )
    assert found["disparity"].observed == 0 and found["disparity"].p == 0.001
    assert "crossing_angle" not in found and "no ocular" in found.skipped["crossing_angle"]


@pytest.mark.parametrize(("along", "expected"), [(Y, 90), (X, 0), (X + Y, 45)])
def test_borders_cross_contours_at_the_planted_angle(along, expected):
    found = analysis.orientation_map(15 * X + np.random.default_rng(0).normal(size=576), GRID)
    dominance = np.sin(2 * np.pi * (along + 0.3) / 10)
    assert analysis.crossing_angle(found, dominance).observed == pytest.approx(expected, abs=4)


def test_the_crossing_angle_of_aligned_maps_beats_sliding_them():
    graph = topology.grid(48, 48)
    points, rng = topology.positions(graph), np.random.default_rng(0)
    waves = np.exp(2j * np.pi * rng.random(30))
    phases = 2 * np.pi * (points @ [waves.real, waves.imag] / 14 + rng.random(30))
    field = np.exp(1j * phases).sum(axis=1)
    found = analysis.orientation_map(np.degrees(np.angle(field)) / 2, graph)
    # Where the real part is zero, orientation is ±45°, so those borders run along contours.
    test = analysis.crossing_angle(found, field.real)
    assert test.observed < 15 and test.chance == pytest.approx(45, abs=2) and test.p < 0.005


def test_colour_by_hand():
    mixes = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2], [1, 0, 0], [2, 1, 1]])
    fields = np.hstack([mix[:, None] * gabors(5) for mix in mixes.T])
    found = analysis.colour_preferences(fields, SHAPE)
    assert found.index == pytest.approx([0, 1, 1, 2 / 3, 1 / 9], abs=1e-6)
    assert angle_between(found.axis[1:4], [0, 90, 150]).max() < 0.01
    assert np.isnan(found.axis[[0, 4]]).all() and found.chromatic_share == 0.6


def test_blobs_of_colour_cluster_and_scattered_colour_does_not():
    field, blobs = gabors(576, angle=ANGLES, phase=PHASES), (X % 12 < 4) & (-Y % 12 < 4)
    for chromatic, clustered in [
        (blobs, True),
        (np.random.default_rng(0).permutation(blobs), False),
    ]:
        mixes = np.where(chromatic[:, None], [1, -1, 0], 1)
        found = registry.on_demand(sheet_of(GRID, *(mixes.T[:, :, None] * field), kind="colour"))
        assert found["colours"].chromatic_share == pytest.approx(1 / 9)
        assert (found["colour_clustering"].observed > 0.7) == clustered
        assert (found["colour_clustering"].p < 0.01) == clustered
    assert found["colour_index"].chance == pytest.approx(2 / 3, abs=0.03)


def drifting(count, angle, step, frames=3, phase=0):
    """Stripes that move by `step` degrees a frame, at 90° anticlockwise from their own angle."""
    return [gabors(count, angle=angle, phase=phase - step * k) for k in range(frames)]


@given(st.floats(0, 360), st.floats(40, 140), st.integers(2, 6))
def test_the_direction_index_is_that_of_the_spatiotemporal_spectrum(angle, step, frames):
    found = analysis.motion_preferences(np.hstack(drifting(1, angle, step, frames)), SHAPE)
    power = np.abs(np.fft.fft(np.exp(1j * np.radians(step) * np.arange(frames)), 4000)) ** 2
    assert found.index[0] == pytest.approx(2 * power[:2000].sum() / power.sum() - 1, abs=0.02)
    assert abs((found.direction[0] - angle - 90 + 180) % 360 - 180) < 1


def test_flickering_stripes_prefer_no_direction():
    found = analysis.motion_preferences(np.c_[gabors(1), 0.2 * gabors(1), -gabors(1)], SHAPE)
    assert found.index[0] < 1e-5 and np.isnan(found.direction[0])


def test_an_orientation_map_alone_is_no_direction_map():
    coin = np.random.default_rng(0).choice([-90, 90], 576)
    smooth = registry.on_demand(
        sheet_of(GRID, *drifting(576, 15 * X, 90, 3, PHASES), kind="frames")
    )
    mixed = registry.on_demand(sheet_of(GRID, *drifting(576, 15 * X, coin), kind="frames"))
    assert smooth["motion"].selective_share == 1 and smooth["direction_index"].chance < 0.3
    assert smooth["direction_clustering"].observed == pytest.approx(7.5, abs=0.1)
    assert smooth["direction_clustering"].p == 0.001 and mixed["direction_clustering"].p > 0.01


def test_shared_patches_on_a_ring_have_the_same_measures():
    left = (np.arange(40) < 20)[:, None]
    field = gabors(40, angle=9 * np.arange(40))
    cortex = sheet_of(topology.ring(40), left * field, ~left * field, kind="eyes")
    found = analysis.measure(dataclasses.replace(cortex, centres=None))
    assert found["ocular_clustering"].observed == pytest.approx(1 - 2 * 2 / 40)
    assert found["orientation"].observed == pytest.approx(9, abs=0.1)
    assert found.neurons()["ocular_dominance"] == pytest.approx([1] * 20 + [-1] * 20)
    assert "ocular_spectrum" not in found and "not in colour" in found.skipped["colours"]


def test_fields_of_the_wrong_channels_are_refused():
    with pytest.raises(CortexsimError, match="two eyes"):
        analysis.eye_preferences(gabors(3), SHAPE)
    with pytest.raises(CortexsimError, match="two or more frames"):
        analysis.motion_preferences(gabors(3), SHAPE)
