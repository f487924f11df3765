"""Two eyes, colour and motion: what each channel is shown, on images with a known answer."""

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import cortexsim as cs

TEXTURE = ndimage.gaussian_filter(
    np.random.default_rng(0).normal(size=(120, 160)), 1.5, mode="wrap"
)
BOTH = pytest.mark.parametrize("retinotopic", [False, True])


def windows(source, **settings):
    """Raw samples: (samples, channels, 8, 8)."""
    stimuli = cs.Stimuli.from_images(source, 8, 600, remove_dc=False, whiten=False, **settings)
    return stimuli.samples.reshape(-1, *stimuli.layout.shape)


def alike(first, second):
    """The median correlation of two channels."""
    return np.median(
        [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(first, second, strict=True)]
    )


def saved(folder, images):
    for name, image in images.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray((128 + 100 * image).astype(np.uint8)).save(folder / name)
    return folder


def test_disparity_is_a_sideways_shift_of_the_given_spread():
    down, right = np.indices((400, 400)) / np.arange(400).std()
    along, across = windows(right, disparity=3), windows(down, disparity=3)
    shifts = np.diff(along.mean(axis=(2, 3)))[:, 0] * np.arange(400).std()
    assert shifts.std() == pytest.approx(3, rel=0.1)
    np.testing.assert_allclose(across[:, 0], across[:, 1], atol=1e-3)


def test_drift_moves_by_fractions_of_a_pixel_in_all_directions():
    ramp = np.indices((400, 400))[1] + 0.0
    steps = np.diff(windows(ramp, frames=3, speed=0.4).mean(axis=(2, 3))) * ramp.std()
    assert np.median(np.abs(steps[:, 0] - steps[:, 1])) < 0.05
    assert steps.std() == pytest.approx(0.4 / 2**0.5, rel=0.15)


def test_squinting_eyes_see_unrelated_scenes():
    assert abs(alike(*windows(TEXTURE, squint=True).swapaxes(0, 1))) < 0.1


@pytest.mark.parametrize(
    "names", [("a_left.png", "a_right.png"), ("RIGHT/1.png", "LEFT/1.png"), ("R1.png", "L1.png")]
)
def test_stereo_pairs_go_by_their_names(names, tmp_path):
    left, right = sorted(names, key=lambda name: "r" in name.lower())
    saved(tmp_path, {left: TEXTURE, right: np.roll(TEXTURE, 2, axis=1)})
    files = [tmp_path / name for name in names]
    x = windows(files, stereo=True)
    assert alike(x[:, 0, :, :-2], x[:, 1, :, 2:]) > 0.999
    with pytest.raises(cs.CortexsimError, match="stereo=True"):
        windows(files, eyes=2)
    with pytest.raises(cs.CortexsimError, match="partner"):
        windows(files[:1], stereo=True)


def test_a_movie_keeps_its_order_as_an_array_and_as_a_folder(tmp_path):
    movie = np.array([np.roll(TEXTURE, t, axis=0) for t in range(12)])
    folder = saved(tmp_path, {f"frame{t}.png": frame for t, frame in enumerate(movie)})
    for source in (movie, list(movie), folder):
        x = windows(source, frames=3, movie=True)
        away = np.abs(x[:, 0, :-2] - x[:, 2, 2:]).max(axis=(1, 2))
        assert (away < 0.2).mean() > 0.85  # The rest reach past a border, where it is mirrored.


def test_colour_is_kept_as_red_green_blue_or_the_summary_says_that_it_was_not():
    image = np.stack([3 * TEXTURE, 2 * TEXTURE, TEXTURE], axis=-1) + 5
    spreads = windows([image, TEXTURE], colour=True).std(axis=(0, 2, 3))
    assert spreads / spreads[2] == pytest.approx([3, 2, 1], rel=0.02)
    grey = cs.Simulation(nx.path_graph(2), cs.Stimuli.from_images(image, 4, 500))
    assert "made grey" in grey.summary()


@BOTH
@pytest.mark.parametrize("how", [{"contrast": 0.25}, {"blur": 3}])
def test_whitening_does_not_undo_deprivation(retinotopic, how):
    options = {"squint": True, "retinotopic": retinotopic}
    healthy = cs.Stimuli.from_images(TEXTURE, 6, 4000, 20, **options)
    from_birth = cs.Stimuli.from_images(TEXTURE, 6, 4000, 20, deprive="right", **options, **how)
    later = healthy.altered(deprive="right", **how)
    assert np.array_equal(from_birth.samples, later.samples)
    left, right = (later.samples @ later.whitening.inverse).reshape(-1, 2, 36).std(axis=(0, 2))
    assert right < 0.4 * left
    assert np.array_equal(later.altered(deprive=None).samples, healthy.samples)


def test_complete_orthogonalization_refuses_to_show_deprivation():
    stimuli = cs.Stimuli.from_images(TEXTURE, 6, 4000, 16, squint=True)
    sim = cs.Simulation(cs.topology.grid(4, 4), stimuli)
    with pytest.raises(cs.CortexsimError, match="whatever it sees"):
        sim.stimuli = stimuli.altered(deprive="left")


@BOTH
@pytest.mark.parametrize("sense", [{"eyes": 2}, {"colour": True}, {"frames": 2}], ids=str)
def test_every_sense_is_identical_on_both_backends_and_resumes(sense, retinotopic, tmp_path):
    stimuli = cs.Stimuli.from_images(None, 6, 1000, 12, retinotopic=retinotopic, **sense)
    graph = cs.topology.grid(3, 4)
    agents, whole = (cs.Simulation(graph, stimuli, backend=b) for b in ("agents", "vectorized"))
    agents.run(2)
    agents.save(tmp_path / "sim.npz")
    resumed = cs.load(tmp_path / "sim.npz")
    assert resumed.run(2) == whole.run(4)
    assert np.array_equal(resumed.basis, whole.basis)
    assert resumed.stimuli.layout == stimuli.layout
    assert whole.basis.shape == (12, 36 * len(stimuli.layout.channels))


def test_squint_gives_monocular_stripes_and_a_closed_eye_loses_them():
    def dominance():
        left, right = (sim.basis.reshape(24, 24, 2, -1) ** 2).sum(axis=3).transpose(2, 0, 1)
        return (left - right) / (left + right)

    stimuli = cs.Stimuli.from_images(None, 10, 10_000, retinotopic=True, squint=True)
    sim = cs.Simulation(
        cs.topology.grid(24, 24, neighbours=4, radius=2), stimuli, decorrelation=cs.Overlap(0.6)
    )
    sim.run()
    before = dominance()
    assert (np.abs(before) > 5 / 7).mean() > 0.8  # Much of so small a sheet is border.
    assert np.corrcoef(before[1:].ravel(), before[:-1].ravel())[0, 1] > 0.6
    sim.stimuli = stimuli.altered(deprive="right")
    sim.run()
    assert (dominance() > 5 / 7).mean() > 0.75 > 0.6 > (before > 0).mean()


def test_arrays_with_channels_keep_their_layout(tmp_path):
    x = np.random.default_rng(0).laplace(size=(500, 2, 3, 4))
    np.save(tmp_path / "x.npy", x.reshape(500, -1))
    from_file = cs.Stimuli.from_file(tmp_path / "x.npy", patch_shape=(3, 4), channels="eyes")
    stimuli = cs.Stimuli.from_array(x, channels="eyes")
    assert stimuli.layout == from_file.layout == cs.stimuli.Layout("eyes", (2, 3, 4))
    np.testing.assert_allclose(stimuli.transform(x), from_file.samples, atol=1e-4)
    assert cs.Stimuli.from_record(*stimuli.record()).layout.channels == ("left", "right")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: windows(TEXTURE, frames=3), "movie=True.*speed"),
        (lambda: windows(TEXTURE, frames=3, movie=True), "only 1 frames"),
        (lambda: windows(TEXTURE, colour=True), "grey"),
        (lambda: windows(TEXTURE, eyes=2, colour=True), "cannot be combined"),
        (lambda: windows(TEXTURE, eyes=1, squint=True), "eyes"),
        (lambda: windows(TEXTURE, deprive="rigth"), "Did you mean 'right'"),
        (lambda: windows(TEXTURE, eyes=2, blur=1), "only with deprive"),
        (lambda: windows([TEXTURE, TEXTURE[1:]], stereo=True), "differ in size"),
        (lambda: cs.Stimuli.from_array(np.ones((9, 2, 2, 2))), "channels="),
        (lambda: cs.Stimuli.from_array(np.ones((9, 2, 2, 2)), channels="colour"), "have 2"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(attempt, message):
    with pytest.raises(cs.CortexsimError, match=message):
        attempt()


def test_stereo_arrays_come_in_turn_or_as_a_stack_for_each_eye():
    left = np.array([TEXTURE, TEXTURE[::-1], -TEXTURE[:, ::-1]])
    right = np.roll(left, 2, axis=2)
    in_turn = [image for pair in zip(left, right, strict=True) for image in pair]
    assert np.array_equal(windows([left, right], stereo=True), windows(in_turn, stereo=True))
