"""The jobs that the benchmarks share, and the units of time that they are measured in."""

import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np

import cortexsim as cs

sys.path.insert(0, str(Path(__file__).parent.parent))
import reference

ALPHA = 0.9


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def best_time(work, repeats=3):
    return min(timed(work)[1] for _ in range(repeats))


def row(what, value, detail=""):
    print(f"  {what:<46}{value:<26}{detail}", flush=True)


@dataclass
class Job:
    """White float64 samples in rows, and a graph."""

    x: np.ndarray
    graph: nx.Graph

    @classmethod
    def paper(cls, images):
        stimuli = cs.Stimuli.from_images(images, 16, 200_000, 256, remove_dc=False)
        return cls(stimuli.samples.astype(float), cs.topology.grid(16, 16))

    @classmethod
    def classic(cls, images):
        stimuli = cs.Stimuli.from_images(images, 16, 50_000, 160)
        return cls(stimuli.samples.astype(float), cs.topology.torus(10, 16))

    @cached_property
    def stimuli(self):
        return cs.Stimuli.from_array(self.x, whiten=False)

    @cached_property
    def a(self):
        return reference.adjacency(self.graph)

    @cached_property
    def w(self):
        return self.simulation().weights

    @cached_property
    def plain_step(self):
        """Seconds for Eq. 5 and an SVD in plain NumPy, on whole float64 arrays."""
        w, a = self.w, self.a
        # Its large arrays make it erratic, and a slow reading would flatter every ratio.
        return best_time(lambda: reference.equation_5(w, self.x, a, ALPHA), repeats=8)

    @cached_property
    def products(self):
        """Seconds for the two float64 matrix products that no step can avoid."""
        w = self.w
        return best_time(lambda: (w @ self.x.T) @ self.x, repeats=5)

    def simulation(self, *args, **options):
        return cs.Simulation(self.graph, self.stimuli, *args, **options)

    def full_step(self, rule=None, repeats=5, **options):
        self.simulation(rule, cs.learning.Online(), **options).step()  # Loads the compiled code.
        return best_time(self.simulation(rule, cs.learning.FixedPoint(), **options).step, repeats)

    def runs(self, rule, score, precision, seeds=(0, 1, 2)):
        """The median score and seconds of whole runs, from making the Simulation to its stop."""

        def run(seed):
            sim = self.simulation(rule, precision=precision, seed=seed)
            sim.run(progress=False)
            return sim.weights

        self.simulation(rule, precision=precision).run(2)
        weights, seconds = zip(*(timed(lambda s=seed: run(s)) for seed in seeds), strict=True)
        return np.median([score(w) for w in weights]), np.median(seconds)
