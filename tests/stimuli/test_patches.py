"""Patches from images: what is cut, from where, and what is done to it."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import cortexsim as cs
from cortexsim._util import threads
from cortexsim.errors import DataError, LimitError
from cortexsim.stimuli import Stimuli, photographs
from cortexsim.stimuli.images import ImageSet
from cortexsim.stimuli.patches import Patches, PatchSettings


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(1, 255, shape)


def raw(stimuli, samples=None):
    """The patches back in pixels, which is exact at full rank."""
    samples = stimuli.samples if samples is None else samples
    return samples @ stimuli.whitening.inverse + stimuli.whitening.mean


def pixel_numbers(images, patches):
    """Which pixel of the standardized images each value is, found by its value."""
    pixels = np.concatenate([((im - im.mean()) / im.std()).ravel() for im in images])
    order = np.argsort(pixels)
    halfway = (pixels[order][1:] + pixels[order][:-1]) / 2
    numbers = order[np.searchsorted(halfway, patches)]
    np.testing.assert_allclose(pixels[numbers], patches, atol=1e-5)
    return numbers


@given(
    shapes=st.lists(st.tuples(st.integers(8, 20), st.integers(7, 40)), min_size=2, max_size=12),
    seed=st.integers(0, 100),
)
def test_held_out_patches_share_no_pixel_with_training_ones(shapes, seed):
    images = [noise(*shape, seed=k) for k, shape in enumerate(shapes)]
    settings = PatchSettings(3, 3000, seed, False, False, False, None, False)
    patches, held_out = Patches(ImageSet.open(images)[0], settings).draw()
    train, held = (pixel_numbers(images, x) for x in (patches, held_out))
    # Two pixels may be too close in value to tell apart, so a patch is placed by most of its own.
    widths = np.repeat([w for _, w in shapes], [h * w for h, w in shapes])

    def covered(numbers):
        width = np.median(widths[numbers], axis=1).astype(int)[:, None]
        offsets = np.repeat(np.arange(3), 3) * width + np.tile(np.arange(3), 3)
        return set((np.median(numbers - offsets, axis=1)[:, None] + offsets).ravel())

    assert not covered(train) & covered(held)


def test_patches_are_upright_windows_dealt_evenly_and_shuffled():
    images = [noise(30, 40), 1000 * noise(30, 40, seed=1) + 5]
    stimuli = Stimuli.from_images(images, patch=2, count=1000, remove_dc=False)
    numbers = pixel_numbers(images, raw(stimuli))
    assert np.median(numbers - numbers[:, :1], axis=0).tolist() == [0, 1, 40, 41]
    from_second = np.median(numbers, axis=1) >= 1200
    assert from_second.sum() == 500
    assert 30 < from_second[:100].sum() < 70


def test_a_pillow_image_gives_its_colours_and_not_its_palette_indices():
    picture = Image.fromarray(noise(30, 30, 3).astype(np.uint8)).convert("P")
    given, colours = (Stimuli.from_images(im, 3, 200) for im in (picture, picture.convert("RGB")))
    np.testing.assert_array_equal(given.samples, colours.samples)


def test_a_tiny_image_is_not_repeated_to_fill_its_share():
    stimuli = Stimuli.from_images([noise(4, 4), noise(60, 60)], patch=4, count=1000)
    assert len(np.unique(stimuli.samples, axis=0)) == 1000
    assert "repeat" in Stimuli.from_images(noise(20, 20), patch=4, count=1000).notes[0]


def test_mean_removal_costs_one_dimension():
    stimuli = Stimuli.from_images(patch=6, count=3000)
    assert (stimuli.count, stimuli.dims, stimuli.patch_shape) == (3000, 35, (6, 6))
    np.testing.assert_allclose(np.cov(stimuli.samples.T, bias=True), np.eye(35), atol=1e-5)
    np.testing.assert_allclose(stimuli.whitening.matrix.sum(axis=1), 0, atol=1e-5)
    assert Stimuli.from_images(patch=6, count=3000, remove_dc=False).dims == 36
    with pytest.raises(DataError, match=r"at most 35.*remove_dc"):
        Stimuli.from_images(patch=6, count=3000, dims=36)


def test_contrast_normalization_and_transform():
    image = noise(60, 60) * np.linspace(0.5, 2, 60)[:, None]
    stimuli = Stimuli.from_images(image, patch=4, count=1000, normalize_contrast=True)
    spreads = raw(stimuli).std(axis=1)
    assert 0.9 < spreads.min() <= spreads.max() < 1
    patches = noise(5, 4, 4)
    by_hand = (patches - patches.mean(axis=(1, 2), keepdims=True)).reshape(5, 16)
    by_hand /= np.sqrt(by_hand.var(axis=1, keepdims=True) + 0.01)
    np.testing.assert_allclose(raw(stimuli, stimuli.transform(patches)), by_hand, atol=1e-5)


def test_log_intensity_treats_black_as_the_darkest_grey():
    image = noise(40, 40).round()
    image[:2], image[2] = 0, 1
    logged = Stimuli.from_images(image, patch=3, count=500, log_intensity=True)
    by_hand = Stimuli.from_images(np.log(image.clip(1)), patch=3, count=500)
    np.testing.assert_allclose(logged.samples, by_hand.samples, atol=1e-5)
    with pytest.raises(DataError, match="negative"):
        Stimuli.from_images(image - 9, patch=3, log_intensity=True)


def orientation_and_bias(stimuli):
    """From the patches' structure tensor: contours' angle from horizontal, and its strength."""
    patches = raw(stimuli).reshape(-1, *stimuli.patch_shape)
    rising, falling = (
        patches[:, :-1, 1:] - patches[:, 1:, :-1],
        patches[:, 1:, 1:] - patches[:, :-1, :-1],
    )
    gradients = (rising + falling) + 1j * (rising - falling)  # rightwards + i upwards
    mean = -np.sum(gradients**2) / np.sum(np.abs(gradients) ** 2)
    return np.degrees(np.angle(mean)) / 2, abs(mean)


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, -20])
def test_stripes_lie_at_the_angle_asked_for(degrees):
    stimuli = Stimuli.from_images(photographs()[4], patch=8, count=3000, stripes=degrees)
    angle, bias = orientation_and_bias(stimuli)
    assert abs((angle - degrees + 90) % 180 - 90) < 5
    assert bias > 0.7
    assert stimuli.dims == 63


def test_scrambling_keeps_the_spectrum_and_removes_sparseness():
    natural, scrambled = (
        Stimuli.from_images(photographs()[3], patch=6, count=20_000, scramble=scramble)
        for scramble in (False, True)
    )
    spectra = [np.linalg.norm(s.whitening.inverse, axis=1) for s in (natural, scrambled)]
    np.testing.assert_allclose(*spectra, rtol=0.1)
    assert stats.kurtosis(natural.samples).mean() > 1
    assert abs(stats.kurtosis(scrambled.samples).mean()) < 0.3


def test_scrambling_makes_no_streaks_of_the_borders():
    shaded = noise(200, 200) + 20 * np.arange(200)[:, None]
    stimuli = Stimuli.from_images(shaded, patch=6, count=3000, scramble=True)
    assert orientation_and_bias(stimuli)[1] < 0.2


@pytest.fixture
def folder(tmp_path):
    for k, name in enumerate(["b.png", "a.PNG", "ç.png"]):
        Image.fromarray(noise(40, 50, seed=k).astype(np.uint8)).save(tmp_path / name)
    return tmp_path


def test_stray_files_and_small_images_are_skipped_with_a_note(folder):
    clean = Stimuli.from_images(folder, patch=6, count=900)
    assert clean.notes == ()
    for name in ("notes.txt", "._a.png", "Thumbs.db"):
        (folder / name).write_bytes(b"\0junk")
    (folder / "old").mkdir()
    np.testing.assert_array_equal(Stimuli.from_images(folder, 6, 900).samples, clean.samples)
    np.save(folder / "labels.npy", np.arange(3))
    Image.new("L", (5, 5)).save(folder / "icon.png")
    stimuli = Stimuli.from_images(folder, patch=6, count=900)
    assert "from 3 images" in stimuli.description
    for name in ("notes.txt", "._a.png", "old/", "labels.npy", "icon.png (5×5)"):
        assert name in " ".join(stimuli.notes)


def test_bits_depend_on_the_seed_but_not_on_threads_or_listing_order(folder, monkeypatch):
    def make(source=folder, seed=0):
        return Stimuli.from_images(source, patch=12, count=12_000, dims=50, seed=seed)

    monkeypatch.setattr(threads, "default_threads", lambda: 1)
    first = make()
    listing = list(folder.iterdir())
    monkeypatch.setattr(Path, "iterdir", lambda _: iter(listing[::-1]))
    monkeypatch.setattr(threads, "default_threads", lambda: 3)
    for again in (make(), make(listing), make(listing[::-1])):
        assert again.whitening == first.whitening
        assert again.fingerprint == first.fingerprint
        np.testing.assert_array_equal(again.samples, first.samples)
        np.testing.assert_array_equal(again.held_out, first.held_out)
    assert make(seed=1).whitening != first.whitening


def test_images_are_not_in_memory_together_and_patches_are_held_once(tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "default_threads", lambda: 1)
    for k in range(60):
        Image.fromarray(noise(400, 400, seed=k).astype(np.uint8)).save(tmp_path / f"{k}.bmp")
    tracemalloc.start()
    # Every dimension is kept, because NumPy 2.5 traces an array twice while it shrinks in place.
    stimuli = Stimuli.from_images(tmp_path, patch=10, count=100_000, remove_dc=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * (stimuli.samples.nbytes + stimuli.held_out.nbytes)


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        (np.full((50, 50), 0.1), {}, "constant"),
        (np.where(noise(50, 50) > 250, np.nan, 1), {}, "NaN"),
        (noise(15, 10), {}, "smaller than a 16×16 patch"),
        (noise(50), {}, "shape"),
        ([], {}, "empty"),
        (7, {}, "shape"),
        ("", {}, "path"),
        ("no such folder", {}, "no file or folder"),
        (["a.png", noise(9, 9)], {}, "path"),
        (None, {"count": 100}, "too few"),
        (None, {"patch": 4.5}, "patch"),
        (None, {"dims": 0}, "dims"),
        (None, {"seed": -1}, "seed"),
        (None, {"stripes": True}, "degrees"),
        (None, {"remove_dc": "false"}, "remove_dc"),
    ],
)
def test_bad_input_is_refused_with_the_cause(source, settings, cause):
    with pytest.raises(cs.CortexsimError, match=cause):
        Stimuli.from_images(source, **settings)


def test_a_folder_without_images_says_so(tmp_path):
    (tmp_path / "cats").mkdir()
    with pytest.raises(DataError, match="Subfolders are not searched"):
        Stimuli.from_images(tmp_path)


@pytest.mark.parametrize("size", [{"count": 10**9}, {"patch": 200}, {"count": 10**7, "patch": 128}])
def test_too_much_is_refused_before_allocating(size):
    with pytest.raises(LimitError):
        Stimuli.from_images(**size)
