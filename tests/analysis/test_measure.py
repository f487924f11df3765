import dataclasses
import json

import networkx as nx
import numpy as np
import pytest
from analysis.planted_maps import gabor, map_of, ordered_map
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexsim import CortexsimError, analysis, topology
from cortexsim._util import threads

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def measures():
    return analysis.measure(ordered_map())


def test_planted_order_is_found_and_random_phase_is_not(measures):
    for name in ("orientation", "frequency", "position", "retinotopy", "phase_modulation"):
        assert measures[name].p == 0.001
        assert measures[name].z * analysis.MEANINGS[name].ordered > 3
    assert measures["phase"].p > 0.01
    assert measures["pinwheel_density"].count == 1
    assert "does not repeat" in measures.skipped["orientation_spectrum"]
    assert "orientation" in repr(measures)


def test_the_same_map_gives_the_same_numbers_on_more_threads(measures, monkeypatch):
    monkeypatch.setattr(threads, "default_threads", lambda: 3)
    assert analysis.measure(ordered_map()).to_json() == measures.to_json()


def test_poor_fits_stay_out_of_the_statistics():
    fields = [gabor(10 * k) for k in range(6)]
    fields[5] = np.random.default_rng(0).normal(size=256)
    found = analysis.measure(map_of(nx.path_graph(6), fields))
    assert found["orientation"].observed == pytest.approx(10, abs=0.01)
    assert found.scalars()["gabor_good_share"] == pytest.approx(5 / 6)
    assert found.neurons()["gabor_good"] == [True] * 5 + [False]


def test_it_says_which_field_was_fitted():
    cortex = map_of(nx.path_graph(3), [gabor(30)] * 3)
    cortex = dataclasses.replace(cortex, filters=[gabor(120)] * 3)
    for field, angle in [("basis", 30), ("filters", 120)]:
        found = analysis.measure(cortex, field=field)
        assert found.to_json()["measures"]["gabors"]["fitted_to"] == field
        assert found.neurons()["orientation_deg"] == pytest.approx([angle] * 3, abs=0.01)


def test_a_measure_that_does_not_apply_gives_a_reason_and_no_number():
    cortex = map_of(topology.ring(8), np.random.default_rng(0).normal(size=(8, 8)), None)
    found = analysis.measure(dataclasses.replace(cortex, samples=None, samples_note="Gone."))
    entries = found.to_json()["measures"]
    assert entries["pinwheel_density"] == {"not_applicable": "The stimuli are not images."}
    assert entries["energy_correlation"] == {"not_applicable": "Gone."}
    assert found.scalars()["orientation_difference"] is None
    assert found.scalars()["basis_correlation_absolute"] > 0
    with pytest.raises(analysis.NotApplicable, match="not images"):
        found["gabors"]
    with pytest.raises(CortexsimError, match="Did you mean 'orientation'"):
        found["orientaton"]


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10_000),
    count=st.integers(1, 9),
    density=st.sampled_from([0, 0.3, 0.6, 1]),
    directed=st.booleans(),
    weights=st.sampled_from([(1,), (-1, 2), (1e-200, 1e200), (-1,)]),
    lesioned=st.sampled_from([0, 0, 0.4, 0.8]),
    patch_shape=st.sampled_from([None, (6, 6), (2, 18)]),
)
def test_any_small_map_gives_strict_json(
    seed, count, density, directed, weights, lesioned, patch_shape
):
    rng, graph = np.random.default_rng(seed), nx.gnp_random_graph(count, density, seed, directed)
    nx.set_edge_attributes(graph, {edge: rng.choice(weights) for edge in graph.edges}, "weight")
    fields = [gabor(*rng.uniform([0, 0.1, 0], [180, 0.4, 180]), shape=(6, 6)) for _ in graph]
    cortex = map_of(graph, fields * (rng.random((count, 1)) >= lesioned), patch_shape)
    found = analysis.measure(dataclasses.replace(cortex, truth=rng.normal(size=(count, 36))))
    data = json.loads(json.dumps(found.to_json(), allow_nan=False))
    assert list(data["headlines"]) == list(analysis.SCALAR_TITLES)
    for test in found.tests.values():
        assert 0 < test.p <= 1 and np.isfinite([test.observed, test.chance, test.z]).all()
    assert {len(column) for column in found.neurons().values()} == {count}


def test_what_is_not_a_map_is_refused():
    with pytest.raises(CortexsimError, match="Simulation or a CorticalMap"):
        analysis.measure(np.eye(3))
    with pytest.raises(CortexsimError, match="each of the 4 neurons"):
        map_of(nx.path_graph(4), np.eye(3), None)
