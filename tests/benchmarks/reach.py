"""How a sheet's wiring shapes its orientation map. It also draws the manual's picture of that.

python tests/benchmarks/reach.py [PICTURE]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from cortex import experiment
from jobs import row

import cortexsim as cs

DISC = "grid:60x60,neighbours=4,radius="
GRAPHS = {
    "radius 1": DISC + "1",
    "radius 2": DISC + "2",
    "radius 3": DISC + "3",
    "radius 4": DISC + "4",
    "8 neighbours": "grid:60x60",
    "patchy": "patchy:60x60",
    "small world": "small-world:60x60",
    "shuffled": DISC + "2+shuffle",
}
SCORES = ("column_spacing", "neighbour_angle", "selectivity", "ring")


def main(picture=None):
    figure, axes = plt.subplots(2, 4, figsize=(12, 6.4), layout="constrained")
    row("", "", ", ".join(SCORES))
    for (name, graph), ax in zip(GRAPHS.items(), axes.flat, strict=True):
        sims = [
            experiment("cortex", graph=graph, seed=seed).run(progress=False) for seed in (11, 12)
        ]
        found = [cs.analysis.measure(sim).scalars() for sim in sims]
        means = [np.mean([each.get(score) or np.nan for each in found]) for score in SCORES]
        row(name, "", ", ".join(f"{mean:.2f}" for mean in means))
        cs.plot.feature_map(sims[0], "orientation", ax=ax).set_title(name)
    if picture:
        figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
