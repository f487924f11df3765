import json
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexsim import topology
from cortexsim.errors import LimitError, SettingError
from cortexsim.topology import build, grid, positions

EXAMPLES = [entry.example for entry in topology.GENERATORS.values()]


def degrees(graph):
    return {degree for _, degree in graph.degree}


def lengths(graph):
    place = dict(graph.nodes(data="pos"))
    return np.array([np.linalg.norm(np.subtract(place[a], place[b])) for a, b in graph.edges])


def test_the_papers_example_of_equation_7():
    graph = grid(8, 8)
    number = {node: k for k, node in enumerate(graph, 1)}
    assert sorted(number[node] for node in graph[list(graph)[27]]) == [
        19,
        20,
        21,
        27,
        29,
        35,
        36,
        37,
    ]


@given(
    rows=st.integers(1, 7),
    cols=st.integers(1, 7),
    periodic=st.booleans(),
    neighbours=st.sampled_from([4, 8]),
    radius=st.sampled_from([1, 1.5, 2, 3, 5, 100]),
)
def test_grids_match_the_definition(rows, cols, periodic, neighbours, radius):
    places = np.indices((rows, cols)).reshape(2, -1).T
    gaps = np.abs(places[:, None] - places)
    if periodic:
        gaps = np.minimum(gaps, (rows, cols) - gaps)
    distance = gaps.max(axis=2) if neighbours == 8 else np.sqrt((gaps**2).sum(axis=2))
    graph = grid(rows, cols, periodic, neighbours, radius)
    assert list(graph) == [tuple(place) for place in places]
    assert np.array_equal(nx.to_numpy_array(graph), (distance > 0) & (distance <= radius))


def test_rows_go_down_and_columns_right():
    assert grid(2, 3).nodes[1, 2]["pos"] == (2, -1)
    assert (2, 1) in grid(3, 2) and (2, 1) not in grid(2, 3)
    assert grid(2, 3, periodic=True).graph["period"] == (3, 2)


def test_a_tiny_torus_has_no_loops_or_double_edges():
    assert np.array_equal(nx.to_numpy_array(build("torus:2x2")), 1 - np.eye(4))


@pytest.mark.parametrize("spec", EXAMPLES)
def test_every_generator_gives_a_plain_placed_repeatable_graph(spec):
    graph = build(spec)
    assert type(graph) is nx.Graph and graph.name == spec
    assert nx.number_of_selfloops(graph) == 0
    assert topology.has_positions(graph)
    assert len(np.unique(positions(graph), axis=0)) == len(graph)
    json.dumps([graph.graph, list(graph.nodes(data=True)), list(graph.edges(data=True))])
    assert nx.utils.graphs_equal(graph, build(spec))


@pytest.mark.parametrize("kind", ["scattered", "patchy", "small-world", "scale-free", "modular"])
def test_seeds_change_random_wiring(kind):
    spec = topology.GENERATORS[kind].example
    assert set(build(spec, seed=1).edges) != set(build(spec, seed=2).edges)


def test_hexagonal_neighbours_are_six_and_equally_far():
    assert degrees(topology.hexagonal(6, 5, periodic=True)) == {6}
    assert np.allclose(lengths(topology.hexagonal(5, 6)), 1)
    assert degrees(topology.hexagonal(8, 8, periodic=True, radius=2)) == {18}


def test_rings_match_networkx():
    assert nx.utils.edges_equal(topology.ring(9, 2).edges, nx.circulant_graph(9, [1, 2]).edges)
    assert [topology.ring(n).number_of_edges() for n in (1, 2, 3)] == [0, 1, 3]


@pytest.mark.parametrize("n", [4, 12, 162, 1000])
def test_a_sphere_is_a_closed_triangulation(n):
    graph = topology.sphere(n)
    assert graph.number_of_edges() == 3 * n - 6  # Euler
    assert np.ptp(np.linalg.norm(positions(graph), axis=1)) < 1e-9
    assert max(degrees(graph)) <= 7


def test_layers_are_joined_in_columns():
    graph = topology.layered(3, 4, 3)
    assert set(graph[1, 1, 1]) == {(*cell, 1) for cell in grid(3, 4)[1, 1]} | {(1, 1, 0), (1, 1, 2)}
    assert graph.nodes[2, 3, 1]["pos"] == (3, -2, -1)


def test_centre_excites_and_surround_inhibits():
    heard = topology.centre_surround(7, 7)[3, 3]
    assert sorted(edge["weight"] for edge in heard.values()) == [-0.2] * 16 + [1] * 8
    assert heard[2, 2]["weight"] == 1


def test_scattered_cells_follow_the_gaussian_fall_off():
    graph = topology.scattered(3000, reach=1)
    assert 2 * graph.number_of_edges() / 3000 == pytest.approx(2 * np.pi, rel=0.08)
    assert lengths(graph).mean() == pytest.approx(np.sqrt(np.pi / 2), rel=0.04)  # Rayleigh


def test_patches_lie_in_six_directions_beyond_a_gap():
    graph = topology.patchy(21, 21, spacing=6, probability=1)
    far = [node for node, edge in graph[10, 10].items() if edge["weight"] == 0.5]
    steps = np.array([complex(col - 10, row - 10) for row, col in far])
    assert (np.abs(np.abs(steps) - 6) <= 1).all()
    assert set(np.round(np.angle(steps) / (np.pi / 3)) % 6) == set(range(6))
    assert set(graph[10, 10]) - set(far) == set(grid(21, 21)[10, 10])


@pytest.mark.parametrize("size", ["16x16", "256"])
def test_small_worlds_have_short_paths_and_stay_clustered(size):
    lattice, rewired = build(f"small-world:{size},rewire=0"), build(f"small-world:{size}")
    assert rewired.number_of_edges() == lattice.number_of_edges()
    before, after = topology.describe(lattice), topology.describe(rewired)
    assert after.path_length < 0.65 * before.path_length
    assert after.clustering > 0.6 * before.clustering


def test_modules_have_their_two_densities():
    graph = topology.modular(20, 30, within=0.5, between=0.02)
    inside = sum(a // 30 == b // 30 for a, b in graph.edges)
    assert inside / (20 * 435) == pytest.approx(0.5, abs=0.03)
    assert (graph.number_of_edges() - inside) / (600 * 570 / 2) == pytest.approx(0.02, abs=0.002)
    assert nx.utils.edges_equal(topology.cliques(5, 4).edges, nx.caveman_graph(5, 4).edges)


@pytest.mark.parametrize(
    "spec",
    [
        *(f"{kind}:100000x100000" for kind in topology.GENERATORS),
        "layers:100x100x100000",
        "grid:200x200,radius=1000",
        "ring:50000,radius=9000",
        "cliques:1x50000",
        "scattered:20000,reach=100",
        "scale-free:50000,links=1000",
        "small-world:50000,neighbours=1000",
    ],
)
def test_huge_graphs_are_refused_before_they_are_made(spec):
    with pytest.raises(LimitError, match="past the limit"):
        build(spec)


def test_a_graph_past_the_free_memory_is_refused(monkeypatch):
    monkeypatch.setattr("cortexsim._util.limits.available_memory", lambda: 2**27)
    with pytest.raises(LimitError, match="memory"):
        grid(60, 60, radius=15)


@pytest.mark.parametrize(
    "settings",
    [{"rows": 0}, {"cols": 2.5}, {"neighbours": 6}, {"radius": np.nan}, {"periodic": "no"}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        grid(**{"rows": 3, "cols": 3} | settings)


def test_nothing_depends_on_the_hash_seed(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text(
        "pre,post\n" + "".join(f"c{k},c{k * 7 % 30}\nc{k},d{k % 4}\n" for k in range(30))
    )
    code = (
        "import sys; from cortexsim.topology import *; g = build(sys.argv[1]);"
        "print(list(g.edges), positions(g).tolist(), describe(g))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code, f"{path}+shuffle+widen=2+largest"],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    }
    assert len(outputs) == 1
