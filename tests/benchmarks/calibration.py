"""How often `compare` finds order in random graphs, and whether it finds it in ordered ones.

python tests/benchmarks/calibration.py [FIRST_SEED]

The random graphs are made here, independently of cortexsim's null models. Each is judged as
`compare` judges it, with 5 seeds and 10 null graphs, but without the other measures and the page.
"""

import sys
from collections import Counter

import networkx as nx
import numpy as np

import cortexsim as cs
from cortexsim.experiments.comparisons.inference import NO_EVIDENCE, NullComparison
from cortexsim.rules.coupling import default_alpha

NODES = 36
SEEDS, NULL_GRAPHS = 5, 10


def mostly_reciprocal(rng):
    """Random pairs, of which three in four are joined both ways: 86% of the edges."""
    graph = nx.empty_graph(NODES, nx.DiGraph)
    for pair in nx.gnm_random_graph(NODES, 4 * NODES, seed=rng).edges:
        graph.add_edge(*rng.permutation(pair).tolist())
        if rng.random() < 0.75:
            graph.add_edges_from([pair, pair[::-1]])
    return graph


def two_hemispheres(rng):
    """Random weighted edges, far more of them within a hemisphere than between the two."""
    graph = nx.planted_partition_graph(2, NODES // 2, 0.45, 0.05, seed=rng)
    for node in graph:
        graph.nodes[node]["hemisphere"] = "LR"[node >= NODES // 2]
    nx.set_edge_attributes(graph, {edge: rng.lognormal(0, 0.5) for edge in graph.edges}, "weight")
    return graph


FAMILIES = ((mostly_reciprocal, "degrees", 40), (two_hemispheres, "hemisphere", 20))


def judge(graph, keep, stimuli):
    rule = cs.rules.Santana(default_alpha(cs.topology.Wiring.of(graph)))

    def effect(wired, seed):
        sim = cs.Simulation(wired, stimuli[seed], rule, seed=seed, threads=1)
        sim.run(progress=False)
        energy = cs.analysis.energy_correlations(sim.weights, stimuli[seed].held_out)
        return cs.analysis.pair_order(energy, wired).d

    own = [effect(graph, seed) for seed in list(stimuli)[:SEEDS]]
    null = [effect(cs.topology.randomize(graph, keep, seed), seed) for seed in stimuli]
    return NullComparison.of(own, null, +1)


def main(first=100):
    stimuli = {
        seed: cs.Stimuli.from_images(patch=8, dims=NODES, count=10_000, seed=seed)
        for seed in range(first, first + NULL_GRAPHS)
    }
    for spec in ("grid:6x6", "hex:6x6", "modular:4x9"):
        print(f"{spec}: {judge(cs.topology.build(spec, first), 'degrees', stimuli)}", flush=True)
    for make, keep, count in FAMILIES:
        rng = np.random.default_rng(first)
        verdicts = Counter(judge(make(rng), keep, stimuli).verdict for _ in range(count))
        print(
            f"{make.__name__}, against {keep}: {count - verdicts[NO_EVIDENCE]} of {count} "
            f"get a verdict (target: at most {count // 10})",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
