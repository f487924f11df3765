"""One full-batch step at other sizes, and what ten times the samples or edges costs.

python tests/benchmarks/scaling.py
"""

import tracemalloc

import networkx as nx
import numpy as np
from jobs import Job, row, timed

import cortexsim as cs


def white(count, dims):
    return np.random.default_rng(0).laplace(scale=0.5**0.5, size=(count, dims))


def cost_of_a_run(graph, x):
    """Seconds and peak bytes, from the raw samples to the end of learning."""

    def run():
        cs.Simulation(graph, cs.Stimuli.from_array(x)).run(progress=False)

    seconds = timed(run)[1]
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def main(images=None):
    for spec, count in [
        ("grid:10x10", 50_000),
        ("ring:100", 1_000_000),
        ("hex:14x15", 120_000),
        ("small-world:20x25", 50_000),
        ("sphere:1000", 50_000),
        ("ring:16", 2_000_000),
        ("cliques:1x200", 50_000),
    ]:
        graph = cs.topology.build(spec)
        job = Job(white(count, len(graph)), graph)
        step = job.full_step()
        row(
            f"{spec}, {count:,} samples",
            f"{step / job.products:.2f}× the products",
            f"{step:.3f} s",
        )
    grid, x = cs.topology.grid(8, 8), white(2_000_000, 64)
    sparse, dense = (nx.gnm_random_graph(200, edges, seed=0) for edges in (1000, 10_000))
    few = white(20_000, 64)
    for what, small, large in [
        ("200,000 to 2,000,000 samples", (grid, x[:200_000]), (grid, x)),
        ("1,000 to 10,000 edges", (sparse, few), (dense, few)),
    ]:
        time, memory = cost_of_a_run(*large) / cost_of_a_run(*small)
        row(f"a whole run, {what}", f"{time:.1f}× the time", f"{memory:.1f}× the memory")


if __name__ == "__main__":
    main()
