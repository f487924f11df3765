import dataclasses
import json

import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import angle_between, gabors, lattice, sheet_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cortexsim import analysis, topology
from cortexsim.analysis import nulls, registry
from cortexsim.analysis.raster import Raster

pytestmark = pytest.mark.filterwarnings("error")


def planted(graph, wavelength=12):
    angles = lattice(topology.positions(graph), wavelength)
    phases = np.random.default_rng(0).uniform(0, 360, len(graph))
    return sheet_of(graph, gabors(len(graph), angle=angles, phase=phases))


@given(
    st.floats(0, 180), st.floats(0.2, 0.3), st.floats(0, 360), st.floats(-1, 1), st.floats(-1, 1)
)
def test_a_spectrum_gives_a_gabors_preferences(angle, frequency, phase, x, y):
    field = gabors(1, angle=angle, frequency=frequency, phase=phase, x=x, y=y)
    found = analysis.spectral_preferences(np.r_[1e-200 * field, 0 * field], (12, 12))
    assert angle_between(found.orientation[0], angle) < 1
    assert found.frequency[0] == pytest.approx(frequency, abs=0.02)
    assert found.position[0] == pytest.approx([x, y], abs=0.1)
    assert found.selectivity[0] > 0.75 and np.isnan(found.position[1]).all()


def test_a_round_blob_is_not_selective():
    blob = gabors(1, frequency=0, along=1.5)
    assert analysis.spectral_preferences(blob, (12, 12)).selectivity[0] < 0.01


@pytest.fixture(scope="module")
def measures():
    cortex = planted(topology.grid(36, 48))
    rng, x = np.random.default_rng(0), cortex.centres[cortex.probed, 0]
    # Neurons share their variance with those in the same strip of the sheet.
    spreads = rng.lognormal(0, 0.4, (20, 3000))[x.astype(int)]
    drives = spreads * rng.normal(size=spreads.shape)
    return analysis.measure(dataclasses.replace(cortex, drives=drives))


def test_a_planted_sheet_has_its_spacing_and_its_pinwheels(measures):
    found, angles = measures.scalars(), measures.trusted("orientation").reshape(36, 48)
    assert found["pinwheels"] == 4 * 3 * 4
    assert (found["column_spacing"], found["pinwheel_density"]) == pytest.approx((12, 4), rel=0.1)
    assert found["ring"] > 10 and measures["orientation_spectrum"].chance_ring < 2
    assert found["axis_share"] > 0.8
    steps = np.concatenate([angle_between(a[1:], a[:-1]).ravel() for a in (angles, angles.T)])
    assert found["neighbour_angle"] == pytest.approx(steps.mean(), rel=1e-4)
    agreement = measures["neighbour_angle"]
    assert dict(zip(agreement.distances, agreement.by_distance, strict=True))[12] < 1
    assert found["retinotopy"] > 0.95
    assert (
        measures["retinal_orientation"].observed < 15 < 40 < measures["retinal_orientation"].chance
    )


def test_a_sheet_is_sampled_for_what_is_costly(measures):
    assert len(measures["gabors"].r2) == len(measures.map.probed) <= 600
    assert measures["phase"].p > 0.01
    energy = measures["energy_correlation"]
    assert energy.observed > 5 * energy.others and energy.p == 0.001
    assert "own window" in measures.skipped["largest_cosines"]
    assert {len(column) for column in measures.neurons().values()} == {36 * 48}
    assert json.loads(json.dumps(measures.to_json(), allow_nan=False))["headlines"]["ring"] > 10


def test_salt_and_pepper_has_no_columns_and_no_order_on_the_retina():
    graph, rng = topology.grid(40, 40), np.random.default_rng(0)
    angles, across = rng.uniform(0, 180, 1600), rng.uniform(-3, 3, 1600)
    # A long field can be off centre only across its stripes, which a plain shuffle takes for order.
    x, y = across * [-np.sin(np.radians(angles)), np.cos(np.radians(angles))]
    found = registry.on_demand(sheet_of(graph, gabors(1600, angle=angles, x=x, y=y)))
    assert found["neighbour_angle"].observed == pytest.approx(45, abs=1.5)
    assert found["retinal_orientation"].p > 0.01
    assert not len(found["orientation_map"].centres)
    with pytest.raises(analysis.NotApplicable, match="no orientation columns"):
        found["pinwheel_density"]


@pytest.mark.parametrize("spec", ["hex:42x36", "scattered:1300", "layers:24x24x3"])
def test_other_sheets_give_the_planted_spacing_and_density(spec):
    found = registry.on_demand(planted(topology.build(spec)))["pinwheel_density"]
    assert (found.column_spacing, found.observed) == pytest.approx((12, 4), rel=0.12)


def test_a_curved_sheet_is_seen_from_above():
    flat = planted(topology.grid(36, 36))
    graph = flat.graph.copy()
    for row, column in graph:
        graph.nodes[row, column]["pos"] = (30 * np.sin(column / 30), -row, 30 * np.cos(column / 30))
    found = registry.on_demand(dataclasses.replace(flat, graph=graph))["pinwheel_density"]
    assert (found.count, found.column_spacing) == pytest.approx((36, 12), rel=0.05)


@pytest.mark.parametrize("missing", [(14, 15), (14, 15, 16, 17, 18, 19)])
@pytest.mark.parametrize("lesioned", [False, True])
def test_nothing_is_drawn_where_there_are_no_neurons(missing, lesioned):
    graph = topology.grid(24, 36)
    if not lesioned:
        graph = nx.Graph(graph.subgraph(node for node in graph if node[1] not in missing))
    cortex = planted(graph)
    alive = np.array([column not in missing for _, column in graph])
    found = registry.on_demand(dataclasses.replace(cortex, alive=alive))["orientation_map"]
    raster = found.raster
    x = raster.corner[0] + (np.arange(raster.covered.shape[1]) + 0.5) * raster.pixel[0]
    assert (raster.covered == ~np.isin(np.rint(x), missing)).all()
    # The lattice would have four pinwheels at x = 14.7.
    assert len(found.centres) == 20 and np.abs(found.centres[:, 0] - 14.7).min() > 4


@given(st.integers(5, 40), st.integers(5, 40), st.sampled_from([1e-6, 1, 1e4]))
def test_every_grid_is_covered_and_adjacent_along_its_rows_and_columns(rows, columns, unit):
    graph = topology.grid(rows, columns, neighbours=4)
    for row, column in graph:
        graph.nodes[row, column]["pos"] = (unit * column, -unit * row)
    raster = Raster.of(graph)
    assert raster.covered.all()
    assert not (raster.adjacency().links != nx.to_scipy_sparse_array(graph)).nnz


def test_few_draws_on_a_large_map_still_give_true_p_values(monkeypatch):
    monkeypatch.setattr(nulls, "FULLY_TESTED", 1)
    rng, near = np.random.default_rng(0), analysis.Neighbourhood.of(topology.grid(12, 12))
    tests = [analysis.clustering(rng.normal(size=144), near, seed) for seed in range(1000)]
    p = np.array([test.p for test in tests])
    assert len(tests[0].null) == 39 and stats.kstest(p, "uniform").statistic < 0.06
    assert 0.002 < np.mean(p <= 0.01) < 0.025


def test_two_sheets_are_compared_neuron_by_neuron():
    graph = topology.grid(12, 12)
    before = sheet_of(graph, gabors(144, angle=np.arange(144.0)))
    fields = np.r_[-before.basis[:100], gabors(44, angle=np.arange(100.0, 144), phase=90)]
    found = analysis.map_similarity(before, sheet_of(graph, fields))
    assert found.by_node == pytest.approx([1] * 100 + [0] * 44, abs=1e-6)
    assert found.in_place.observed == pytest.approx(100 / 144) and found.edges is None
    with pytest.raises(analysis.NotApplicable, match="same windows"):
        analysis.map_similarity(before, dataclasses.replace(before, centres=2 * before.centres))
