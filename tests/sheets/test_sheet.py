"""A retinotopic sheet is the same simulator, is local, and grows a map."""

import functools
import pickle

import networkx as nx
import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import cortexsim as cs
from cortexsim.learning import Accelerated, FixedPoint, Online
from cortexsim.rules import BCM, FastICA, Hyvarinen, Santana
from cortexsim.topology import surfaces

PHOTOGRAPH = cs.stimuli.photographs()[0][100:260, 150:330]


@functools.cache
def retina(**viewing):
    return cs.Stimuli.from_images(PHOTOGRAPH, 6, 300, retinotopic=True, **viewing)


def sheet(side):
    return cs.topology.grid(side, side, neighbours=4, radius=2)


def looking_at(centres):
    graph = nx.path_graph(len(centres))
    nx.set_node_attributes(graph, dict(enumerate(map(tuple, centres))), "centre")
    return graph


class Energy(cs.rules.Rule):
    def fire(self, u):
        return u * u

    def learn(self, u, y, v):
        return u * (y + v / 2)


@settings(max_examples=25)
@given(st.data())
def test_identical_on_any_sheet_with_any_rule_through_events(data):
    places = st.tuples(st.floats(-6, 6), st.floats(-6, 6))
    graph = data.draw(
        st.sampled_from([cs.topology.hexagonal(4, 5), cs.topology.layered(3, 3, 2), sheet(5)])
        | st.lists(places, min_size=2, max_size=12).map(looking_at)
    )
    viewing = data.draw(st.sampled_from([{}, {"eyes": 2}, {"frames": 2, "speed": 1}]))
    rule = data.draw(st.sampled_from([Santana(0.9), Hyvarinen(), FastICA(), Energy(), BCM()]))
    turning = [FixedPoint(), Accelerated(1)] * rule.unit_weights
    learning = data.draw(st.sampled_from([None, Online(batch=3), *turning]))
    schedule = cs.Schedule(*data.draw(st.sampled_from([(1, 0), (0.6, 0.2)])))
    results = []
    for backend in ("agents", "vectorized"):
        sim = cs.Simulation(graph, retina(**viewing), rule, learning, backend, schedule=schedule)
        sim.run(2)
        sim.lesion([next(iter(graph))])
        sim.stimuli = retina(**viewing, scotoma=(1, -1, 2))
        sim.run(2)
        results.append((sim.state, sim.objective))
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("graph", [sheet(34), looking_at(np.zeros((300, 2)))])
def test_identical_across_groups_tiles_and_threads_and_from_a_file(graph, tmp_path):
    agents = cs.Simulation(graph, retina(), backend="agents")
    agents.run(2)
    for threads in (1, 3):
        sim = cs.Simulation(graph, retina(), threads=threads)
        sim.step()
        sim.save(tmp_path / "sim.npz")
        for resumed in (cs.load(tmp_path / "sim.npz"), pickle.loads(pickle.dumps(sim))):
            resumed.step()
            assert np.array_equal(resumed.weights, agents.weights)
    label = list(graph)[-7]
    assert np.array_equal(resumed.neurons[label].x, agents.neurons[label].x)


def test_a_distant_lesion_changes_no_bit_in_one_step():
    graph = cs.topology.grid(6, 60)
    whole, hurt = (cs.Simulation(graph, retina()) for _ in range(2))
    hurt.lesion([(3, 0), (3, 1)])
    whole.step()
    hurt.step()
    changed = (whole.weights != hurt.weights).any(axis=1).reshape(6, 60).any(axis=0)
    # Windows 6 pixels across overlap up to 5 pixels apart, which is 17 neurons from the lesion.
    assert changed[:9].all()
    assert not changed[18:].any()


def test_a_step_against_plain_numpy():
    # The sparks' random signs leave an error in each step, which averages out.
    found, expected = np.mean([step_and_its_formula(seed) for seed in range(60)], axis=0)
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)


def step_and_its_formula(seed):
    centres = np.random.default_rng(0).integers(0, 4, (12, 2))
    graph, rate = looking_at(centres), 1e-4
    learning, competition = Online(rate, 200), cs.Overlap(0.5, centring=0)
    start = np.random.default_rng(0).normal(size=(12, retina().dims))
    options = {"decorrelation": competition, "seed": seed, "initial_weights": start}
    sim = cs.Simulation(graph, retina(), Santana(0.7), learning, **options)
    w, windows = sim.weights, np.arange(len(graph))
    sim.step()
    x = np.array([sim.neurons[k].x for k in graph])
    u = np.einsum("ksd,kd->ks", x, w)
    y = reference.f(u)
    post = np.arctan(u / 2) * (y + 0.7 * reference.adjacency(graph) @ y)
    hebbian = np.einsum("ksd,ks->kd", x, post) / 200
    np.testing.assert_allclose([sim.neurons[k].u for k in graph], u, atol=1e-4)
    np.testing.assert_allclose([sim.neurons[k].evidence.hebbian for k in graph], hebbian, atol=1e-4)

    # Each neuron's axes on one canvas. So few neurons never crowd a pixel, so λ is the strength.
    axes = sim.stimuli.whitening.matrix
    axes = (axes / np.linalg.norm(axes, axis=1, keepdims=True)).reshape(-1, 6, 6)
    canvas = np.zeros((len(graph), len(axes), 9, 9))
    for k, (right, up) in zip(windows, centres, strict=True):
        canvas[k, :, 3 - up : 9 - up, right : right + 6] = axes
    canvas = canvas.reshape(len(graph), len(axes), -1)
    fields = np.einsum("kd,kdp->kp", w, canvas)
    push = np.einsum("kdp,kp->kd", canvas, fields @ fields.T @ fields)
    push -= ((push * w).sum(axis=1, keepdims=True) + 6) * w
    new = w + rate * 200 * (hebbian - 0.5 * np.abs((hebbian * w).sum(1, keepdims=True)) * push)
    new /= np.linalg.norm(new, axis=1, keepdims=True)
    return sim.weights - w, new - w


def test_windows_move_pixel_by_pixel_with_y_upwards():
    sim = cs.Simulation(looking_at([(0, 0), (1, 0), (0, 1)]), retina(turn=False, magnification=1))
    sim.step()
    here, right, above = (
        (sim.neurons[k].x @ sim.stimuli.whitening.inverse).reshape(-1, 6, 6) for k in range(3)
    )
    assert np.corrcoef(here[:, 2, 3], right[:, 2, 2])[0, 1] > 0.95
    assert np.corrcoef(here[:, 2, 2], above[:, 3, 2])[0, 1] > 0.95


def test_centres_follow_positions_in_any_units_unless_a_node_says_otherwise():
    graph = sheet(6)
    expected = np.array([point for _, point in graph.nodes(data="pos")]) / 2
    tilted = {n: (1e-3 * x, 0.8e-3 * y, 0.6e-3 * y + 5) for n, (x, y) in graph.nodes(data="pos")}
    nx.set_node_attributes(graph, tilted, "pos")
    centres = cs.Simulation(graph, retina(magnification=2)).centres
    np.testing.assert_allclose(centres - centres[0], expected, atol=1e-6)
    graph.nodes[2, 2]["centre"] = (40, 7.5)
    assert cs.Simulation(graph, retina()).centres[14].tolist() == [40, 7.5]
    scattered = cs.Simulation(cs.topology.scattered(900), retina()).centres
    assert np.ptp(scattered, axis=0) == pytest.approx([10, 10], rel=0.1)


def test_a_scotoma_silences_the_neurons_that_look_into_it():
    sim = cs.Simulation(looking_at([(20, 5), (20, -5), (0, 0)]), retina())
    sim.stimuli = sim.stimuli.altered(scotoma=(20, 5, 4))
    before = sim.weights
    sim.run(2)
    assert [bool(sim.neurons[k].u.any()) for k in range(3)] == [False, True, True]
    np.testing.assert_allclose(sim.weights[0], before[0])


def test_held_out_scenes_share_no_pixel_with_training():
    other = PHOTOGRAPH.copy()
    other[:, -30:] = other[::-1, -30:]  # The same values, so the same mean and variance.
    first, second = retina(), cs.Stimuli.from_images(other, 6, 300, retinotopic=True)
    np.testing.assert_allclose(first.samples, second.samples, atol=0.01)
    assert np.abs(first.held_out - second.held_out).mean() > 0.5


def test_a_map_forms_with_neighbours_and_salt_and_pepper_without():
    stimuli = cs.Stimuli.from_images(retinotopic=True, count=20_000)
    found = []
    for graph in (sheet(24), cs.topology.shuffle(sheet(24))):
        sim = cs.Simulation(graph, stimuli)
        assert sim.run().reason == "plateau"
        power = np.abs(np.fft.fft2(sim.basis.reshape(24, 24, 12, 12), (24, 24))) ** 2
        waves = np.fft.fftfreq(24) + 1j * np.fft.fftfreq(24)[:, None]
        z = (power * np.exp(2j * np.angle(waves))).sum((2, 3)) / power.sum((2, 3))
        assert np.median(np.abs(z)) > 0.6
        found.append(np.degrees(np.abs(np.angle(z[1:] * z[:-1].conj())).mean() / 2))
        assert sim.held_out_drives([5, 300], 2000).std(axis=0) == pytest.approx([1, 1], abs=0.3)
    assert found[0] < 13
    assert found[1] > 38


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: cs.Simulation(nx.path_graph(4), retina()), '"pos".*"centre"'),
        (lambda: cs.Simulation(looking_at([(0, np.nan)]), retina()), "two numbers"),
        (lambda: cs.Simulation(sheet(3), retina(), decorrelation=cs.Symmetric()), "Overlap"),
        (lambda: cs.Simulation(sheet(3), retina(), cs.rules.Kohonen()), "without windows"),
        (lambda: cs.Stimuli.from_images(magnification=2), "only with retinotopic"),
        (lambda: cs.Stimuli.from_images(retinotopik=True), "Did you mean 'retinotopic'"),
        (lambda: cs.Stimuli.from_images(np.eye(20), retinotopic=True), "smaller than 36"),
        (lambda: retina(scotoma=(1, 2)), "x, y, radius"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(attempt, message):
    with pytest.raises(cs.CortexsimError, match=message):
        attempt()


def test_a_piece_of_a_folded_surface_unfolds():
    graph = cs.topology.hexagonal(20, 20)
    flat = dict(graph.nodes(data="pos"))
    rolled = {node: (4 * np.cos(x / 4), y, 4 * np.sin(x / 4)) for node, (x, y) in flat.items()}
    nx.set_node_attributes(graph, rolled, "pos")
    unfolded = surfaces.flatten(surfaces.piece(graph, 217, around=210))
    assert max(nx.shortest_path_length(unfolded, (10, 10)).values()) == 8
    centres = cs.Simulation(unfolded, retina()).centres
    assert np.corrcoef(pdist(centres), pdist([flat[node] for node in unfolded]))[0, 1] > 0.99


def test_threads_that_share_the_blocks_do_not_wait_for_each_other():
    alone, shared = (
        cs.Simulation(sheet(5), retina(), None, Online(batch=900), threads=n) for n in (1, 2)
    )
    assert alone.run(2) == shared.run(2)


def test_windows_stay_where_they_are_through_changes():
    sim = cs.Simulation(sheet(4), retina(magnification=2))
    centres = sim.centres
    sim.rewire(cs.topology.hexagonal(4, 4))
    with pytest.raises(cs.CortexsimError, match="magnification=2"):
        sim.stimuli = retina(scotoma=(0, 0, 1))
    assert np.array_equal(sim.centres, centres)


def test_an_upright_sheet_and_one_of_close_pairs_get_their_true_size():
    upright, doubled = nx.empty_graph(400), nx.empty_graph(800)
    for k in range(800):
        upright.nodes[k % 400]["pos"] = (k % 20, 0, k % 400 // 20)
        doubled.nodes[k]["pos"] = (k % 20 + 0.01 * (k >= 400), k % 400 // 20)
    for graph in (upright, doubled):
        assert np.ptp(cs.Simulation(graph, retina()).centres, axis=0) == pytest.approx(
            [8, 8], abs=2.5
        )
