"""Two eyes, colour and motion: each model's findings, and what its extra input costs.

python tests/benchmarks/senses.py [FOLDER_OF_IMAGES]
"""

import sys

import numpy as np
from cortex import SEEDS, experiment, step_time
from jobs import row, timed

import cortexsim as cs

EYES = ("monocular_share", "left_share", "ocular_clustering")
SCORES = {
    "two-eyes": ("monocular_share", "neighbour_angle"),
    "squint": EYES,
    "deprivation": ("left_share",),
    "colour": ("chromatic_share", "colour_clustering"),
    "motion": ("direction_share", "direction_difference"),
}


def report(what, names, found):
    for name in names:
        values = [each[name] for each in found]
        row(f"{what}: {name}", f"{np.median(values):.2f}", ", ".join(f"{v:.2f}" for v in values))


def main(images=None):
    graph = "grid:54x54,neighbours=4,radius=2"
    one, two = (
        step_time(experiment(name, images, graph=graph).simulation())
        for name in ("cortex", "two-eyes")
    )
    row("a step with two eyes", f"{two / one:.2f}× one eye")
    for model, names in SCORES.items():
        prepared = [experiment(model, images, seed=seed) for seed in SEEDS]
        sims, seconds = zip(
            *(timed(lambda e=e: e.run(progress=False)) for e in prepared), strict=True
        )
        row(f"{model}: learning", f"{np.median(seconds):.1f} s")
        report(model, names, [cs.analysis.measure(sim).scalars() for sim in sims])
        if model == "deprivation":
            for sim in sims:
                sim.stimuli = sim.stimuli.altered(deprive=None)
                sim.run(progress=False)
            report("opened again", names, [cs.analysis.measure(sim).scalars() for sim in sims])


if __name__ == "__main__":
    main(*sys.argv[1:])
