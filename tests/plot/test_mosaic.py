import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import layout
from hypothesis import given
from hypothesis import strategies as st
from support import REAL_DATA, needs_real_data

from cortexsim import CortexsimError, topology
from cortexsim.plot import Mosaic


def assert_every_tile_shows(graph, shape=(3, 4)):
    mosaic = Mosaic.of(graph, shape)
    picture = mosaic.draw(np.ones((len(graph), shape[0] * shape[1])))
    assert np.count_nonzero(picture[..., 3]) == len(graph) * shape[0] * shape[1]
    assert picture[..., 3].size < 40 * len(graph) * shape[0] * shape[1]
    return mosaic


def edge_length(graph, mosaic):
    """The median length of an edge in the picture, in tiles."""
    place = dict(zip(graph, mosaic.centres / np.add(mosaic.tile[::-1], 1), strict=True))
    return np.median([np.linalg.norm(place[a] - place[b]) for a, b in graph.edges])


def test_a_grid_is_drawn_row_by_row_with_upright_tiles():
    fields = np.random.default_rng(0).uniform(-1, 1, (6, 4, 5))
    fields[:, 0, 0] = 1
    mosaic = Mosaic.of(topology.grid(2, 3), (4, 5))
    picture = mosaic.draw(7 * fields.reshape(6, -1))
    assert picture.shape == (9, 17, 4)
    assert np.allclose(picture[5:9, 6:11, 0], 127.5 + 127.5 * fields[4], atol=0.51)
    assert mosaic.centres[4].tolist() == [8.5, 7]
    assert (mosaic.neuron_at(8, 6), mosaic.neuron_at(5.5, 6)) == (4, None)


@pytest.mark.parametrize(
    "spec", ["hex:5x7", "ring:64", "ring:300", "sphere:642", "layers:4x4x3", "scattered:900"]
)
def test_tiles_hide_nothing_and_stay_beside_their_neighbours(spec):
    graph = topology.build(spec)
    assert edge_length(graph, assert_every_tile_shows(graph)) < (6 if "layers" in spec else 3)


@needs_real_data
def test_a_folded_cortex_is_laid_flat():
    graph = topology.read(REAL_DATA / "graphs" / "cortex_5124.surf.gii")
    assert edge_length(graph, assert_every_tile_shows(graph)) < 2.5


@given(
    st.integers(1, 30),
    st.sampled_from([0, 2, 3]),
    st.sampled_from([1, 3, 1000]),
    st.integers(0, 99),
)
def test_tiles_never_overlap_even_where_nodes_do(count, dimensions, places, seed):
    graph, rng = nx.gnp_random_graph(count, 0.2, seed), np.random.default_rng(seed)
    for node in graph if dimensions else ():
        graph.nodes[node]["pos"] = tuple(1e-9 * rng.integers(places, size=dimensions))
    assert_every_tile_shows(graph)


def test_lesioned_neurons_are_marked_in_colour():
    picture = Mosaic.of(topology.grid(1, 2), (8, 8)).draw([np.zeros(64), np.ones(64)]).astype(int)
    redness = picture[..., 0] - picture[..., 2]
    assert (redness[:, :8] > 0).all() and not redness[:, 8:].any()


def test_other_data_become_bars_that_lose_no_peak():
    field = np.zeros(500)
    field[[3, 499]] = 1, -1
    picture = Mosaic.of(nx.empty_graph(1), None).draw([field]).astype(int)
    redness = picture[..., 0] - picture[..., 2]
    assert redness[5, 0] > 50 and redness[-5, -1] < -50 and abs(redness[:, 1:-1]).max() < 10


def test_the_mosaic_needs_no_matplotlib():
    code = "import sys; from cortexsim.plot import Mosaic; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_eyes_and_frames_lie_side_by_side_and_colour_is_in_colour():
    graph, fields = nx.empty_graph(1), np.repeat([[1, 0, -1]], 144, axis=1)
    frames = Mosaic.of(graph, (12, 12), layout("frames")).draw(fields)
    assert frames.shape == (12, 38, 4)
    assert frames[5, [5, 18, 31], :3].tolist() == [[255] * 3, [128] * 3, [0] * 3]
    colour = Mosaic.of(graph, (12, 12), layout("colour")).draw(fields)
    assert colour.shape == (12, 12, 4) and (colour == [255, 128, 0, 255]).all()
    with pytest.raises(CortexsimError, match="2 channel"):
        Mosaic.of(graph, (12, 12), layout("eyes")).draw(fields)


def test_prototypes_share_one_scale_and_may_be_zero():
    mosaic = Mosaic.of(topology.grid(1, 3), (2, 2))
    picture = mosaic.draw(np.repeat([[0], [1], [4]], 4, axis=1), np.ones(3, bool), prototypes=True)
    assert picture[0, ::3, 0].tolist() == [0, 64, 255]
