"""Whitening of arrays: rank, scale, and what is refused."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cortexsim as cs
from cortexsim.errors import DataError, SettingError
from cortexsim.stimuli import Stimuli, Whitening


def mixed(count=3000, features=16, seed=0):
    rng = np.random.default_rng(seed)
    return rng.laplace(size=(count, features)) @ rng.normal(size=(features, features))


def assert_white(samples, tolerance=1e-4):
    z = samples.astype(float)
    np.testing.assert_allclose(z.mean(axis=0), 0, atol=tolerance)
    np.testing.assert_allclose(z.T @ z / len(z), np.eye(z.shape[1]), atol=tolerance)


@pytest.mark.parametrize("units", [np.ones(16), np.logspace(0, 4, 16)])
def test_kept_dimensions_are_the_leading_principal_components(units):
    x = mixed() * units + 7
    stimuli = Stimuli.from_array(x, dims=5)
    left = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0][:, :5] * np.sqrt(len(x))
    np.testing.assert_allclose(np.abs(stimuli.samples), np.abs(left), atol=1e-4)
    assert stimuli.samples.dtype == np.float32
    assert stimuli.samples.flags.c_contiguous


@given(
    features=st.integers(2, 20),
    lost=st.integers(0, 10),
    decades=st.sampled_from([0, 1, 6, 10]),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 1000),
)
def test_any_rank_on_any_scales_is_found_and_inverted(features, lost, decades, dtype, seed):
    rng = np.random.default_rng(seed)
    rank = max(features - lost, 1)
    axes = np.linalg.qr(rng.normal(size=(features, rank)))[0].T
    units = 10 ** rng.uniform(-decades / 2, decades / 2, features)
    x = ((rng.laplace(size=(400, rank)) @ axes + 1) * units).astype(dtype)
    stimuli = Stimuli.from_array(x)
    whitening = stimuli.whitening
    assert stimuli.dims == rank
    assert_white(stimuli.samples)
    restored = stimuli.samples @ whitening.inverse + whitening.mean
    np.testing.assert_allclose(restored / units, x / units, atol=1e-4)


def without_row_means(x):
    return x - x.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("spread", [1, 0.3])
@pytest.mark.parametrize(
    "make",
    [
        without_row_means,
        lambda x: without_row_means(x.astype(np.float32)),
        lambda x: without_row_means(x).astype(np.float16),
        lambda x: without_row_means((x + 100).astype(np.float32)),
        lambda x: without_row_means((x + 100).astype(np.float32)).astype(float),
        lambda x: without_row_means(x).astype(np.float32) + 100,
        lambda x: without_row_means(x).astype(np.float32) + 10_000,
    ],
)
def test_removing_row_means_leaves_rank_15(make, spread):
    x = make(spread * np.random.default_rng(0).normal(size=(3000, 16)))
    assert Stimuli.from_array(x).dims == 15
    with pytest.raises(DataError, match="at most 15"):
        Stimuli.from_array(x, dims=16)


def test_a_column_in_other_units_keeps_full_rank_and_a_constant_one_is_dropped():
    x = mixed()
    x[:, 3] *= 1e6
    assert Stimuli.from_array(x.astype(np.float32)).dims == 16
    x[:, 5] = 0.1
    stimuli = Stimuli.from_array(x)
    assert stimuli.dims == 15
    assert_white(stimuli.samples)


@pytest.mark.parametrize("scale", [1e-6, 1e6, 1e-100])
@pytest.mark.parametrize("already_white", [False, True])
def test_scale_does_not_change_the_samples(scale, already_white):
    x = mixed()
    if already_white:
        x = np.linalg.qr(x - x.mean(axis=0))[0]
    scaled = Stimuli.from_array(x * scale).samples
    assert_white(scaled)
    np.testing.assert_allclose(scaled, Stimuli.from_array(x).samples, atol=1e-3)


def with_value(value):
    x = np.random.default_rng(0).normal(size=(50_000, 16))
    x[41_234, 7] = value
    return x


@pytest.mark.parametrize("whiten", [True, False])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: mixed(count=10), "too few"),
        (lambda: with_value(np.nan), "NaN.*row 41234, column 7"),
        (lambda: with_value(np.inf), "infinite"),
        (lambda: with_value(1e200), "large"),
        (lambda: np.full((100, 4), 0.1), "constant|white"),
        (lambda: np.zeros((0, 4)), "shape"),
        (lambda: np.arange(9.0), "shape"),
        (lambda: [[1, 2], [3]], "one length"),
        (lambda: [["a", "b"]], "numbers"),
        (lambda: mixed() * 1j, "real"),
        (lambda: np.ma.masked_greater(mixed(), 3), "masked"),
    ],
)
def test_bad_samples_are_refused_with_the_cause(make, cause, whiten):
    with pytest.raises(cs.CortexsimError, match=cause):
        Stimuli.from_array(make(), whiten=whiten).require_white()


def test_white_samples_are_used_as_given_and_copied():
    x = np.random.default_rng(0).normal(size=(500, 8)).astype(np.float32)
    before = x.copy()
    stimuli = Stimuli.from_array(x, whiten=False, held_out=x[:9])
    assert x.flags.writeable
    x[:] = 0
    np.testing.assert_array_equal(stimuli.samples, before)
    np.testing.assert_array_equal(stimuli.held_out, before[:9])
    np.testing.assert_array_equal(stimuli.transform(before), before)
    before.setflags(write=False)
    assert Stimuli.from_array(before, whiten=False).count == 500


@given(dims=st.integers(1, 40), ratio=st.integers(3, 100), seed=st.integers(0, 1000))
def test_a_modest_sample_of_a_white_distribution_is_accepted(dims, ratio, seed):
    x = np.random.default_rng(seed).laplace(size=(20 + dims * ratio, dims)) / np.sqrt(2)
    assert "given white" in Stimuli.from_array(x, whiten=False).description


def test_subsets_of_whitened_patches_are_accepted():
    samples = Stimuli.from_images(patch=10, count=20_000).samples
    for count in (300, 1000, 5000):
        assert "given white" in Stimuli.from_array(samples[:count], whiten=False).description


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: 1.5 * x,
        lambda x: 0.6 * x,
        lambda x: x + 0.5,
        lambda x: x * np.r_[3, np.ones(63)],
        lambda x: x + 0.5 * np.roll(x, 1, axis=1) - 0.1 * x,
        without_row_means,
    ],
)
def test_samples_far_from_white_are_kept_as_given_but_do_not_pass_for_white(spoil):
    x = np.random.default_rng(0).normal(size=(10_000, 64))
    stimuli = Stimuli.from_array(spoil(x), whiten=False)
    np.testing.assert_array_equal(stimuli.samples, spoil(x).astype(np.float32))
    assert "unwhitened" in stimuli.description
    with pytest.raises(DataError, match=r"whiten=True.*Oja"):
        stimuli.require_white()


def test_patch_shape_and_held_out_are_checked():
    x = mixed(features=6)
    assert Stimuli.from_array(x).patch_shape is None
    assert Stimuli.from_array(x.reshape(-1, 2, 3)).patch_shape == (2, 3)
    assert Stimuli.from_array(x, patch_shape=[3, 2]).patch_shape == (3, 2)
    stimuli = Stimuli.from_array(x, held_out=x[:5])
    np.testing.assert_allclose(stimuli.held_out, stimuli.samples[:5], atol=1e-6)
    with pytest.raises(SettingError, match="product is 6"):
        Stimuli.from_array(x, patch_shape=(2, 2))
    with pytest.raises(DataError, match="held_out"):
        Stimuli.from_array(x, held_out=x[:, :5])
    with pytest.raises(SettingError, match="whiten=True"):
        Stimuli.from_array(x, whiten=False, dims=3)


def test_whitenings_compare_by_value():
    whitening = Whitening([1, 2], [[1, 1]], [[0.5, 0.5]])
    assert whitening == Whitening([1.0, 2.0], [[1, 1]], [[0.5, 0.5]])
    assert whitening != Whitening([1, 3], [[1, 1]], [[0.5, 0.5]])
    assert whitening.apply([[4, 6]]).tolist() == [[7]]
