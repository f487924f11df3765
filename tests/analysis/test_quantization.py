import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexsim import CortexsimError, analysis, report, topology

LINE = np.array([[0.0, 0], [2, 0], [1, 0]])
SAMPLES = [[0.2, 0], [1.9, 0], [1.4, 3], [-4, 3]]


def test_both_errors_by_hand():
    distances = [0.2, 0.1, np.hypot(0.4, 3), 5]
    assert analysis.quantization_error(LINE, SAMPLES) == pytest.approx(np.mean(distances))
    # The path folds back on itself, so its ends are nearest together but are not neighbours.
    assert analysis.topographic_error(LINE, SAMPLES, nx.path_graph(3)) == 0.5


def test_a_neuron_at_the_origin_competes_unless_it_is_lesioned():
    alive = [False, True, True]
    assert analysis.quantization_error(LINE, [[0.2, 0]], alive) == pytest.approx(0.8)
    assert analysis.topographic_error(LINE, SAMPLES, nx.path_graph(3), alive) == 0
    with pytest.raises(analysis.NotApplicable, match="fewer than two"):
        analysis.topographic_error(LINE, SAMPLES, nx.path_graph(3), [False, False, True])
    with pytest.raises(CortexsimError, match=r"shape \(samples, 2\)"):
        analysis.quantization_error(LINE, [[1, 2, 3]])


@given(st.integers(0, 1000), st.integers(2, 12), st.booleans(), st.sampled_from([0, 1e9]))
def test_errors_match_a_plain_loop(seed, count, directed, offset):
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(count, count, seed, directed)
    weights, samples = rng.normal(offset, 1, (count, 3)), rng.normal(offset, 1, (40, 3))
    distances = np.array([np.linalg.norm(weights - x, axis=1) for x in samples])
    apart = [not graph.to_undirected().has_edge(*row.argsort()[:2]) for row in distances]
    assert analysis.quantization_error(weights, samples) == pytest.approx(distances.min(1).mean())
    assert analysis.topographic_error(weights, samples, graph) == pytest.approx(np.mean(apart))


def test_the_report_of_prototypes_that_tile_a_square(tmp_path):
    graph = topology.grid(6, 6)
    weights = 100 * np.array(list(graph), float)
    samples = np.random.default_rng(0).uniform(-50, 550, (20_000, 2))
    cortex = analysis.CorticalMap(
        graph, *[weights] * 3, None, samples, alive=np.ones(36, bool), competitive=True
    )
    found = report.write(cortex, tmp_path)
    # The mean distance from the middle of a unit square is 0.3826.
    assert found.scalars()["quantization_error"] == pytest.approx(38.26, rel=0.01)
    assert found["topographic_error"].observed == pytest.approx(0)
    assert found["topographic_error"].chance == pytest.approx(1 - 110 / 630, abs=0.01)
    assert found["weight_distance"].observed == pytest.approx((6000 + 5000 * 2**0.5) / 110)
    assert found["neighbour_distances"][0] == pytest.approx((200 + 100 * 2**0.5) / 3)
    assert found.neurons()["share_of_samples_won"] == pytest.approx([1 / 36] * 36, abs=0.005)
    assert "compete by distance" in found.skipped["energy_correlation"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'id="u_matrix"' in page and "lesioned neurons" not in page
