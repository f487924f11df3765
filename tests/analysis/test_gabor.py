import numpy as np
import pytest
from analysis.planted_maps import angle_between, gabor
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

from cortexsim import CortexsimError, analysis


@pytest.mark.parametrize("shape", [(16, 16), (14, 20)])
def test_planted_gabors_of_every_orientation_are_recovered(shape):
    angles = np.arange(3.0, 180, 7.5)
    phases = (37 * np.arange(len(angles))) % 180
    fields = [gabor(a, 0.2, p, 2, -1, 1.8, 2.6, shape) for a, p in zip(angles, phases, strict=True)]
    fits = analysis.fit_gabors(fields, shape)
    assert fits.whole.all() and fits.r2.min() > 0.9999
    assert angle_between(fits.orientation, angles).max() < 0.1
    assert angle_between(fits.phase, phases).max() < 0.5
    found = np.c_[fits.x, fits.y, fits.frequency, fits.sigma_across, fits.sigma_along, fits.nx]
    assert np.allclose(found, [2, -1, 0.2, 1.8, 2.6, 0.36], atol=0.01)
    assert np.allclose(fits.position, [2, -1], atol=0.02)
    assert np.allclose(fits.fitted, fields, atol=0.005)


def test_axes_are_those_of_the_picture():
    row, column = np.indices((16, 16))
    top_right = np.exp(-((row - 4) ** 2 + (column - 10) ** 2) / 12)
    horizontal, vertical, rising = np.cos(1.3 * row), np.cos(1.3 * column), np.cos(row + column)
    fields = [(top_right * stripes).ravel() for stripes in (horizontal, vertical, rising)]
    fits, tuning = analysis.fit_gabors(fields, (16, 16)), analysis.grating_tuning(fields, (16, 16))
    assert angle_between(fits.orientation, [0, 90, 45]).max() < 0.5
    assert angle_between(tuning.orientation, [0, 90, 45]).max() < 1.5
    assert np.allclose(np.c_[fits.x, fits.y], [2.5, 3.5], atol=0.05)


@given(
    st.floats(1, 179),
    st.floats(0.1, 0.38),
    st.floats(0, 180),
    st.floats(-4, 4),
    st.sampled_from([-1e-150, -1, 1e150]),
)
def test_any_gabor_is_recovered_whatever_its_sign_and_scale(angle, frequency, phase, x, scale):
    fit = analysis.fit_gabors([scale * (gabor(angle, frequency, phase, x) + 0.1)], (16, 16))
    assert fit.r2[0] > 0.999
    assert angle_between(fit.orientation[0], angle) < 0.5
    assert angle_between(fit.phase[0], phase) < 2


def test_noisy_fits_reach_the_minimum_that_scipy_finds_from_the_truth():
    rng = np.random.default_rng(0)
    truths = rng.uniform([0, 0.1, 0, -6, -6, 1.2, 2], [180, 0.35, 180, 6, 6, 2.5, 4], (12, 7))
    fields = np.array([gabor(*truth) for truth in truths]) + rng.normal(0, 0.1, (12, 256))
    for truth, field, r2 in zip(
        truths, fields, analysis.fit_gabors(fields, (16, 16)).r2, strict=True
    ):
        peer = least_squares(
            lambda p, f: p[7] * gabor(*p[:7]) + p[8] - f, [*truth, 1, 0], args=[field]
        )
        assert r2 == pytest.approx(1 - 2 * peer.cost / (256 * field.var()), abs=1e-3)


def test_noise_blobs_and_blanks_are_flagged():
    noise = np.random.default_rng(0).normal(size=(10, 256))
    blob = gabor(across=2, along=2, frequency=0)
    fits = analysis.fit_gabors([*noise, blob, np.ones(256), np.zeros(256)], (16, 16))
    assert not fits.good.any()
    assert fits.r2[10] > 0.99 and np.isnan(fits.r2[11:]).all()


def test_a_field_cut_off_by_the_edge_has_a_position_but_no_shape():
    fit = analysis.fit_gabors([gabor(0, x=11, along=4)], (16, 16))
    assert fit.good[0] and not fit.whole[0]
    assert 5 < fit.position[0, 0] < 7.5


def test_tuning_matches_gratings_shown_one_by_one():
    field = gabor(50, 0.23, 30)
    tuning = analysis.grating_tuning([field, np.zeros(256)], (16, 16))

    def response(angle):
        quadrature = [gabor(angle, tuning.frequency[0], p, across=1e9, along=1e9) for p in (0, 90)]
        return np.hypot(*(quadrature @ field))

    curve = np.array([response(angle) for angle in tuning.angles])
    assert np.allclose(tuning.curves[0], curve / curve.max())
    resultant = abs(curve @ np.exp(2j * np.radians(tuning.angles))) / curve.sum()
    assert tuning.circular_variance[0] == pytest.approx(1 - resultant)
    assert tuning.frequency[0] == pytest.approx(0.23, abs=0.01)
    assert np.isnan([tuning.half_bandwidth[1], tuning.circular_variance[1]]).all()


def test_bandwidth_of_a_round_gabor_and_of_a_point():
    point = np.eye(1, 32 * 32, 500)[0]
    round_one = gabor(100, 0.25, across=3, along=3, shape=(32, 32))
    tuning = analysis.grating_tuning([round_one, point], (32, 32))
    # The spectrum is a Gaussian of σ = 1 / (2π·3), and a turn of δ moves 2f·sin(δ/2) from its peak.
    expected = 2 * np.degrees(np.arcsin(np.sqrt(np.log(2)) / (2 * np.pi * 3) / (2 * 0.25)))
    assert tuning.half_bandwidth == pytest.approx([expected, 90], abs=0.3)
    assert tuning.circular_variance[1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("fields", "shape", "message"),
    [
        (np.ones((2, 9)), None, "not images"),
        (np.ones((2, 9)), (3, 3), "cannot hold stripes"),
        (np.ones((2, 30)), (6, 6), "not patches of shape"),
        (np.full((2, 36), np.nan), (6, 6), "NaN"),
        (np.ones(36), (6, 6), "a row for each neuron"),
    ],
)
def test_unusable_fields_are_refused(fields, shape, message):
    with pytest.raises(CortexsimError, match=message):
        analysis.fit_gabors(fields, shape)
