"""The paper's job, against the same equations in plain NumPy.

python tests/benchmarks/paper.py [FOLDER_OF_IMAGES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from jobs import ALPHA, Job, reference, row, timed

import cortexsim as cs


def measure(job):
    row("plain step; bare products", f"{job.plain_step:.2f} s; {job.products:.2f} s")
    sim, w = job.simulation(learning=cs.learning.FixedPoint()), job.w
    sim.run(10, progress=False)
    for _ in range(10):
        w = reference.equation_5(w, job.x, job.a, ALPHA)
    row("10 FixedPoint steps against plain NumPy", f"differ by {np.abs(sim.weights - w).max():.0e}")
    step, agents = job.full_step(), job.full_step(backend="agents", repeats=1)
    row("one full-batch step", f"{step / job.products:.2f}× the products", f"{step:.2f} s")
    row("one step on the agent backend", f"{agents / step:.1f}× vectorized", f"{agents:.2f} s")
    for precision in ("exact", "float32"):
        phi, seconds = job.runs(None, lambda w: reference.phi(w, job.x, job.a, ALPHA), precision)
        steps = f"{seconds / job.plain_step:.1f} plain steps"
        row(f"run(), {precision}", steps, f"{seconds:.1f} s, Φ = {phi:.2f}")


def report_and_checkpoints(images):
    from cortexsim.experiments import Experiment, Model
    from cortexsim.experiments.runs import folder

    experiment = Experiment.prepare(Model.load("paper").override({"stimuli.images": images}))
    with tempfile.TemporaryDirectory() as out:
        checkpoints, spent = folder.Checkpoints(Path(out) / "checkpoint.npz"), []

        def checkpoint(sim):
            spent.append(timed(lambda: checkpoints(sim))[1])

        sim, training = timed(lambda: experiment.run(progress=False, after_step=checkpoint))
        _, reporting = timed(lambda: folder.write_report(sim, out))
    row("checkpoints", f"{sum(spent) / training:.1%} of the run")
    row("analysis and report", f"{reporting / training:.2f}× the training", f"{reporting:.1f} s")


def main(images=None):
    measure(Job.paper(images))
    report_and_checkpoints(images)


if __name__ == "__main__":
    main(*sys.argv[1:])
