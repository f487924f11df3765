"""How good the maps are: overcomplete, under lateral inhibition, and on planted sources.

python tests/benchmarks/quality.py [FOLDER_OF_IMAGES]
"""

import sys

import numpy as np
from jobs import ALPHA, reference, row

import cortexsim as cs
from cortexsim.learning import Accelerated
from cortexsim.rules import Santana


def learned(*args, **options):
    sim = cs.Simulation(*args, **options)
    sim.run(progress=False)
    return sim


def likeness(w):
    return np.median(np.abs(w @ w.T - np.eye(len(w))).max(axis=1))


def overcomplete(images):
    graph, stimuli = cs.topology.grid(20, 20), cs.Stimuli.from_images(images, 16, 100_000, 100)
    w = learned(graph, stimuli).weights
    near, far = reference.energy_correlations(w, stimuli.held_out, reference.adjacency(graph))
    row("400 neurons on 100 dimensions", f"largest |cos| {likeness(w):.2f}", f"{near / far:.1f}×")


def inhibition(images):
    graph, stimuli = cs.topology.grid(10, 10), cs.Stimuli.from_images(images, 14, 50_000, 100)
    a = reference.adjacency(graph)

    def phi(sim):
        return reference.phi(sim.weights, stimuli.samples, a, ALPHA)

    start = phi(cs.Simulation(graph, stimuli))
    gain = np.mean([phi(learned(graph, stimuli, seed=seed)) for seed in range(3)]) - start
    for radius in (None, 7, 5, 3, 1):
        lateral = cs.LateralInhibition(radius and cs.topology.grid(10, 10, radius=radius))
        sims = [learned(graph, stimuli, seed=seed, decorrelation=lateral) for seed in range(3)]
        share = (np.mean([phi(sim) for sim in sims]) - start) / gain
        largest = np.mean([likeness(sim.weights) for sim in sims])
        rank = np.mean([np.sum(np.linalg.svdvals(sim.weights) > 0.5) for sim in sims])
        detail = f"largest |cos| {largest:.2f}, spanning {rank:.0f} dimensions"
        row(f"inhibition within {radius or 'any distance'}", f"{share:.0%} of the gain", detail)


def planted(seeds=range(10)):
    """The recipe of docs/rules.md."""
    torus, found = cs.topology.torus(6, 6), []
    for seed in seeds:
        stimuli = cs.Stimuli.planted(torus, seed=seed)
        learning = Accelerated(annealing=2000, heat=3)
        tries = [learned(torus, stimuli, Santana(1), learning, seed=4 * seed + k) for k in range(4)]
        sim = max(tries, key=lambda sim: sim.objective)
        sim.rule, sim.learning = Santana(0.3), Accelerated(annealing=0)
        sim.run(progress=False)
        match = cs.analysis.recovery(sim.weights, stimuli.truth, torus)
        found.append((match.correlation, match.edges.observed))
    correlation, edges = np.median(found, axis=0)
    worst = f"worst seed {np.min(found, axis=0)[1]:.0%}"
    row("planted 6×6 torus", f"|corr| {correlation:.3f}, edges {edges:.0%}", worst)


def main(images=None):
    overcomplete(images)
    inhibition(images)
    planted()


if __name__ == "__main__":
    main(*sys.argv[1:])
