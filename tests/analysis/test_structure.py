import csv

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import cortexsim as cs

SIDE = 12


def gabor(angle, frequency):
    y, x = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    across = x * np.sin(np.radians(angle)) + y * np.cos(np.radians(angle))
    return (np.exp(-(x**2 + y**2) / 12) * np.cos(2 * np.pi * frequency * across)).ravel()


@pytest.fixture(scope="module")
def planted():
    """Two stars. The hubs have finer stripes, and one star's angles lie on both sides of 0°."""
    graph = nx.disjoint_union(nx.star_graph(5), nx.star_graph(3))
    for node in graph:
        graph.nodes[node].update(area="V1" if node < 6 else "=V2", gabor_r2="mine")
    angles = [0, 10, 170, 20, 160, 0, 90, 90, 90, 90]
    frequencies = [0.3 if node in (0, 6) else 0.18 + node / 500 for node in graph]
    fields = np.array([gabor(*each) for each in zip(angles, frequencies, strict=True)])
    return cs.analysis.measure(cs.analysis.CorticalMap(graph, fields, fields, fields, (SIDE, SIDE)))


def test_measures_by_attribute_and_by_module(planted):
    structure = cs.analysis.by_structure(planted)
    areas, modules = structure.groups("area"), structure.groups("module")
    assert (areas["area"], areas["neurons"], modules["neurons"]) == (["=V2", "V1"], [4, 6], [6, 4])
    assert areas["orientation_deg"][0] == pytest.approx(90, abs=1)
    assert min(areas["orientation_deg"][1], 180 - areas["orientation_deg"][1]) < 1
    assert areas["frequency_cycles_per_px"] == pytest.approx([0.197, 0.187], abs=0.002)
    ax = cs.plot.by_group(planted, "gabor_r2", "area", cs.plot.canvas.detached())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["=V2", "V1"]
    with pytest.raises(cs.CortexsimError, match="Did you mean 'area'"):
        structure.groups("areas")


def test_hubs_against_scipy(planted):
    degrees = [degree for _, degree in planted.map.graph.degree]
    rho = stats.spearmanr(degrees, planted["gabors"].frequency).statistic
    found = cs.analysis.by_structure(planted).correlations["frequency_cycles_per_px"]
    assert found["in_degree"] == planted.scalars()["hub_frequency"] == pytest.approx(rho)
    ax = cs.plot.against_degree(planted, "frequency_cycles_per_px", ax=cs.plot.canvas.detached())
    assert list(ax.lines[0].get_xdata()) == degrees


def test_the_report_has_the_attributes_and_none_replaces_a_measure(planted, tmp_path):
    cs.report.write(planted.map, tmp_path)
    with (tmp_path / "neurons.csv").open(encoding="utf-8-sig") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["area"], last["node_gabor_r2"], last["in_degree"]) == ("'=V2", "mine", "1")
    assert float(last["gabor_r2"]) > 0.99
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "By area" in page
    assert "Do hubs learn other fields?" in page


def test_every_result_prints_in_a_few_lines(planted):
    for result in (*planted.results.values(), planted.map, cs.analysis.by_structure(planted)):
        assert len(repr(result)) < 900


def test_a_fitted_estimator_is_plotted_and_measured_like_its_simulation(tmp_path):
    x = np.random.default_rng(0).laplace(size=(2000, 9))
    ica = cs.TopographicICA(graph="grid:3x3", patch_shape=(3, 3), random_state=0).fit(x)
    sim = cs.Simulation(ica.graph_, cs.Stimuli.from_array(x), cs.rules.Santana(0.1))
    sim.run()
    assert np.allclose(cs.analysis.CorticalMap.of(ica).basis, sim.basis)
    assert cs.plot.receptive_fields(ica, cs.plot.canvas.detached()).images
    assert "cortical_map(X)" in cs.analysis.measure(ica).skipped["energy_correlation"]
    ours = cs.analysis.measure(ica.cortical_map(x))["sparseness"].kurtosis
    assert ours == pytest.approx(stats.kurtosis(ica.transform(x)), abs=0.01)
