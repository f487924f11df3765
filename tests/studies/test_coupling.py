import networkx as nx
import numpy as np
import pytest

import cortexsim as cs
from cortexsim.cli import main
from cortexsim.lab.bench import Bench
from cortexsim.rules import Santana
from cortexsim.rules.coupling import default_alpha
from cortexsim.topology import Wiring


@pytest.mark.parametrize(
    ("spec", "alpha"),
    [
        ("grid:16x16", 0.9),
        ("grid:5x5+shuffle", 0.9),
        ("hex:6x6", 0.9),
        ("none:9", 0.9),
        ("scale-free:30+strength=5", 0.9),
        ("grid:30x30,neighbours=4,radius=2", 7.2 / 12),
        ("cliques:2x13", 3 / 12),
    ],
)
def test_the_alpha_of_a_graph(spec, alpha):
    assert default_alpha(Wiring.of(cs.topology.build(spec))) == pytest.approx(alpha)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e4])
def test_the_unit_of_the_weights_does_not_matter_and_a_given_alpha_stands(unit, tmp_path):
    graph = nx.DiGraph([(k, (k + 1) % 4, {"weight": (k + 1) * unit}) for k in range(4)])
    stimuli = cs.Stimuli.from_array(np.random.default_rng(0).laplace(size=(200, 4)))
    sim = cs.Simulation(graph, stimuli)
    assert sim.rule.alpha == pytest.approx(3 / (2.5 * unit))
    sim.save(tmp_path / "sim.npz")
    assert cs.load(tmp_path / "sim.npz").rule == sim.rule
    assert cs.Simulation(graph, stimuli, Santana(0.9)).rule.alpha == 0.9


def test_a_run_prints_and_records_it(tmp_path, capsys):
    small = ["--count", "1000", "--steps", "1", "--out", str(tmp_path)]
    assert main(["run", "--graph", "cliques:1x13", *small]) == 0
    assert "alpha=0.25" in capsys.readouterr().out
    assert "alpha = 0.25" in (tmp_path / "model.toml").read_text("utf-8")


def test_the_lab_keeps_two_graphs_in_proportion():
    bench = Bench("Grid", "cliques:2x13")
    assert [trial.sim.rule.alpha for trial in bench.trials] == [0.9, 0.25]
    bench.set_alpha(0.45)
    assert [trial.sim.rule.alpha for trial in bench.trials] == [0.45, 0.125]
    bench.choose(wiring="cliques:2x13", compare=None)
    assert bench.alpha == bench.trials[0].sim.rule.alpha == 0.125
