"""16 small runs on two workers, against half the time that they take on one thread.

python tests/benchmarks/sweeps.py [FOLDER_OF_IMAGES]

The sweep's time is the whole call: starting the workers, their imports, and drawing the page.
"""

import sys
import tempfile
import time
from pathlib import Path

from cortexsim import analysis
from cortexsim._util.threads import default_threads
from cortexsim.experiments import Experiment, Model, sweep

ALPHAS, SEEDS = [0.1, 0.3, 0.6, 0.9], 4
TARGET = 1.15


def alone(model, cache, folder):
    """Seconds to learn, measure and save one run on one thread."""
    start = time.perf_counter()
    experiment = Experiment.prepare(model, cache)
    sim = experiment.run(experiment.simulation(threads=1), progress=False)
    analysis.measure(sim)
    sim.save(Path(folder, "alone.npz"))
    return time.perf_counter() - start


def measure(graph, images):
    model = Model({"graph": graph, "stimuli": {"images": images}})
    with tempfile.TemporaryDirectory() as folder:
        alone(model.override({"steps": 2}), {}, folder)  # Loads the compiled kernels.
        total = 0
        for seed in range(SEEDS):
            cache = {}
            for alpha in ALPHAS:
                total += alone(model.override({"seed": seed, "rule.alpha": alpha}), cache, folder)
        start = time.perf_counter()
        results = sweep(model, {"rule.alpha": ALPHAS}, SEEDS, out=folder, workers=2, progress=False)
        together = time.perf_counter() - start
    assert not results.failed, results.summary()
    inside = sum(row["seconds"] for row in results.rows)
    print(
        f"{len(results.rows)} runs on {graph}: {total:.1f} s on one thread, "
        f"{together:.1f} s on two workers ({inside / 2:.1f} s of it in the runs); "
        f"{together / (total / 2):.2f}× half their sum (target {TARGET}×)"
    )


def main(images=None):
    if default_threads() < 2:
        print("A sweep on two workers needs two cores.")
        return
    for graph in ("grid:10x10", "grid:12x12"):
        measure(graph, images)


if __name__ == "__main__":
    main(*sys.argv[1:])
