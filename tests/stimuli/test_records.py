"""Stimuli survive a record, a pickle and a change of whitening."""

import json
import pickle
import shutil

import networkx as nx
import numpy as np
import pytest
from PIL import Image

from cortexsim.errors import DataError, StorageError
from cortexsim.stimuli import Stimuli, built_in

NOISE = np.random.default_rng(0).uniform(0, 255, (3, 30, 40))
WHITE = np.random.default_rng(1).normal(size=(400, 16))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for k, image in enumerate(NOISE):
        Image.fromarray(image.astype(np.uint8)).save(tmp_path / "photos" / f"{k}.png")
    np.savetxt(tmp_path / "photos" / "x.csv", WHITE, delimiter=",")
    return tmp_path / "photos"


def small(source=None, **settings):
    return Stimuli.from_images(source, **{"patch": 4, "count": 500} | settings)


MAKERS = {
    "built-in": lambda _: small(dims=9),
    "folder": lambda folder: small(folder, scramble=True, stripes=np.int16(30), seed=np.int64(2)),
    "image arrays": lambda _: small(NOISE, normalize_contrast=True),
    "array": lambda _: Stimuli.from_array(WHITE, dims=5, held_out=WHITE[:7], patch_shape=(2, 8)),
    "white array": lambda _: Stimuli.from_array(WHITE, whiten=False),
    "pixels": lambda folder: small(folder, whiten=False),
    "file": lambda folder: Stimuli.from_file(folder / "x.csv", columns=range(9)),
    "planted": lambda _: Stimuli.planted(nx.path_graph("abcd"), count=300),
    "through": lambda folder: small(folder).through(small(dims=6).whitening),
}


def stored(stimuli, **options):
    meta, arrays = stimuli.record()
    arrays = {name: np.array(array) for name, array in arrays.items()}
    return Stimuli.from_record(json.loads(json.dumps(meta)), arrays, **options)


def assert_same(copy, original):
    for name in (
        "count",
        "dims",
        "patch_shape",
        "description",
        "notes",
        "fingerprint",
        "whitening",
    ):
        assert getattr(copy, name) == getattr(original, name)
    for name in ("samples", "held_out", "truth"):
        np.testing.assert_array_equal(getattr(copy, name), getattr(original, name))
    for stimuli in (copy, original):
        for array in (stimuli.samples, stimuli.held_out, stimuli.truth, stimuli.whitening.matrix):
            assert array is None or not array.flags.writeable
        with pytest.raises(AttributeError):
            stimuli.count = 1


@pytest.mark.parametrize("kind", MAKERS)
def test_records_and_pickles_give_the_same_bits(folder, kind):
    stimuli = MAKERS[kind](folder)
    assert_same(stored(stored(stimuli)), stimuli)
    pickled = pickle.dumps(stored(stimuli))
    shutil.rmtree(folder)
    assert_same(pickle.loads(pickled), stimuli)


@pytest.mark.parametrize("kind", ["built-in", "folder", "file", "planted"])
def test_a_recipe_does_not_hold_the_samples(folder, kind):
    stimuli = MAKERS[kind](folder)
    assert sum(array.size for array in stimuli.record()[1].values()) < stimuli.samples.size / 5


def test_missing_and_changed_images_are_named_only_when_needed(folder):
    stimuli = small(folder)
    (folder / "1.png").unlink()
    copy = stored(stimuli)
    assert copy.fingerprint == stimuli.fingerprint
    patches = NOISE[:, :4, :4]
    np.testing.assert_array_equal(copy.transform(patches), stimuli.transform(patches))
    with pytest.raises(DataError, match=r"1\.png, which is missing"):
        _ = copy.samples
    shutil.copy(folder / "0.png", folder / "1.png")
    with pytest.raises(DataError, match=r"1\.png has changed"):
        _ = copy.held_out


def test_moved_sources_are_found_and_added_files_are_ignored(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    images, matrix = small("photos"), Stimuli.from_file("photos/x.csv")
    monkeypatch.chdir(folder.parent.parent)
    shutil.copy(folder / "0.png", folder / "new.png")
    assert_same(stored(images), images)
    moved = folder.rename(folder.with_name("moved"))
    assert_same(stored(stored(images, source=moved)), images)
    assert_same(stored(matrix, source=(moved / "x.csv").rename(moved / "y.csv")), matrix)


def test_a_saved_result_applies_to_new_images_without_the_old(folder):
    stimuli = small(folder, dims=8, log_intensity=True)
    shutil.rmtree(folder)
    fresh = stored(stimuli).on_images(NOISE.astype(np.uint8))
    assert fresh.whitening == stimuli.whitening
    np.testing.assert_array_equal(fresh.samples, stimuli.samples)
    assert stimuli.on_images(None, count=3).samples.shape == (3, 8)


def test_whiteness_is_known_without_the_source(folder):
    pixels, white = small(folder, whiten=False), small(folder)
    np.testing.assert_allclose(white.whitening.apply(pixels.samples), white.samples, atol=1e-5)
    shutil.rmtree(folder)
    stored(white).require_white()
    for stimuli in (stored(pixels), pixels.on_images(NOISE)):
        with pytest.raises(DataError, match="must be white"):
            stimuli.require_white()


def test_a_rebuild_that_gives_other_samples_is_noticed():
    meta, arrays = small().record()
    meta["recipe"]["settings"]["seed"] = 1
    with pytest.raises(DataError, match="other samples"):
        _ = Stimuli.from_record(meta, arrays).samples


def test_a_replaced_photograph_is_noticed(monkeypatch):
    stimuli, photographs = small(), built_in.stacks()
    monkeypatch.setattr(built_in, "stacks", lambda: [255 - photographs[0], *photographs[1:]])
    assert small().fingerprint != stimuli.fingerprint
    with pytest.raises(DataError, match="photographs have changed"):
        _ = stored(stimuli).samples


def test_a_damaged_record_is_refused():
    meta, arrays = small().record()
    for bad in ((meta, {}), ({}, arrays), (meta | {"recipe": 3}, arrays)):
        with pytest.raises(StorageError, match="damaged"):
            Stimuli.from_record(*bad)


def test_through_uses_what_the_stimuli_s_own_pca_dropped():
    old = Stimuli.from_array(WHITE * np.arange(1, 17), dims=4)
    x = WHITE * np.arange(16, 0, -1) + 1
    changed = Stimuli.from_array(x, dims=4).through(old.whitening)
    by_hand = (x - old.whitening.mean) @ old.whitening.matrix.T
    np.testing.assert_allclose(changed.samples, by_hand, atol=1e-6)
    assert old.through(stored(old).whitening) is old
    with pytest.raises(DataError, match=r"9 values each.*takes 16"):
        small(patch=3).through(old.whitening)


def test_fingerprints_follow_data_and_settings_but_not_paths(folder):
    copied = shutil.copytree(folder, folder.with_name("copy"))
    assert small(copied).fingerprint == small(folder).fingerprint
    shutil.copy(copied / "0.png", copied / "1.png")
    changes = [{}, {"seed": 1}, {"dims": 5}, {"count": 501}, {"stripes": 0}, {"scramble": True}]
    different = [
        *(small(folder, **change) for change in changes),
        *(make(folder) for make in MAKERS.values()),
        small(copied),
        small(folder).through(small(dims=6, seed=1).whitening),
        Stimuli.from_array(WHITE),
        Stimuli.from_array(WHITE[::-1]),
        Stimuli.planted(nx.cycle_graph("abcd"), count=300),
    ]
    assert len({stimuli.fingerprint for stimuli in different}) == len(different)
