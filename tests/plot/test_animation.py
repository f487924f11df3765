import numpy as np
import pytest
from PIL import Image

import cortexsim as cs
from cortexsim import plot


@pytest.fixture
def sim():
    stimuli = cs.Stimuli.from_images(patch=6, count=1000, dims=6)
    return cs.Simulation(cs.topology.grid(2, 3), stimuli)


def test_the_film_has_a_frame_for_each_record_and_ends_on_the_map(sim, tmp_path):
    sim.monitor("weights", every=2)
    sim.run(6)
    film = plot.animation(sim)
    film.save(tmp_path / "forming.gif")
    assert film._repr_html_().startswith('<img src="data:image/gif;base64,R0lG')
    with Image.open(tmp_path / "forming.gif") as gif:
        assert gif.n_frames == 4
        gif.seek(3)
        last = np.array(gif.convert("L"), float)
    expected = plot.Mosaic.of(sim.graph, (6, 6)).draw(sim.basis)[..., 0]
    zoom = last.shape[1] // expected.shape[1]
    assert np.abs(last[::zoom, ::zoom][: len(expected)] - expected).max() <= 8


def test_a_film_needs_a_monitor(sim):
    with pytest.raises(cs.CortexsimError, match=r'sim\.monitor\("weights"'):
        plot.animation(sim)
