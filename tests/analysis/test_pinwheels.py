import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import lattice
from scipy import stats

from cortexsim import analysis, topology
from cortexsim.analysis import orientation_maps


def angles(field):
    return np.degrees(np.angle(field)) / 2 % 180


@pytest.mark.parametrize("sign", [1, -1])
def test_one_pinwheel_has_its_place_and_sign(sign):
    graph = topology.grid(8, 11)
    x, y = topology.positions(graph).T
    found = analysis.orientation_map(angles((x - 6.5) + sign * 1j * (y + 2.5)), graph)
    assert found.signs.tolist() == [sign]
    assert np.allclose(found.centres, [6.5, -2.5], atol=0.35)


def test_a_lattice_on_a_torus_has_density_four():
    graph = topology.torus(16, 24)
    found = analysis.pinwheel_density(lattice(topology.positions(graph), 8), graph)
    assert found.count == 4 * 2 * 3
    assert (found.column_spacing, found.observed) == pytest.approx((8, 4), rel=0.01)
    assert found.chance == pytest.approx(np.pi, rel=0.12)
    assert analysis.orientation_map(lattice(topology.positions(graph), 8), graph).signs.sum() == 0


@pytest.mark.parametrize("spec", ["grid:21x21", "hex:24x21"])
def test_a_lattice_on_a_bounded_sheet_with_poor_fits(spec, monkeypatch):
    monkeypatch.setattr(orientation_maps, "NOISE_MAPS", 19)
    graph = topology.build(spec)
    orientation = lattice(topology.positions(graph), 10)
    orientation[::13] = np.nan
    found = analysis.pinwheel_density(orientation, graph)
    assert found.count == 16
    assert (found.column_spacing, found.observed) == pytest.approx((10, 4), rel=0.1)


def test_band_passed_noise_is_not_told_from_its_null(monkeypatch):
    monkeypatch.setattr(orientation_maps, "NOISE_MAPS", 59)
    rng, graph, tests = np.random.default_rng(0), topology.grid(14, 14), []
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(64), np.fft.fftfreq(64)))
    for seed in range(25):
        white = rng.normal(size=(64, 64, 2)) @ [1, 1j]
        noise = np.fft.ifft2(white * np.exp(-(((7 * frequency - 1) / 0.4) ** 2)))
        tests.append(analysis.pinwheel_density(angles(noise[:14, :14].ravel()), graph, seed))
    assert np.mean([test.observed for test in tests]) == pytest.approx(np.pi, rel=0.2)
    assert stats.kstest([test.p for test in tests], "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (topology.grid(12, 12), "no orientation columns"),
        (topology.ring(64), "narrow strip"),
        (topology.grid(2, 40), "narrow strip"),
        (topology.grid(1, 40), "a line"),
        (topology.grid(4, 4), "at least 25"),
        (topology.sphere(162), "one plane"),
        (nx.karate_club_graph(), "no positions"),
    ],
)
def test_there_are_no_pinwheels_without_a_sheet_and_columns(graph, reason):
    with pytest.raises(analysis.NotApplicable, match=reason):
        analysis.pinwheel_density(np.random.default_rng(0).uniform(0, 180, len(graph)), graph)
