"""The fields and the order that the default α gives, on any graphs.

python tests/benchmarks/coupling.py [SPEC_OR_FILE ...]

Each is a default run, with a seed that played no part in choosing the coupling.
"""

import sys

import cortexsim as cs

SEED = 11
GRAPHS = ("scale-free:144", "modular:9x16", "small-world:12x12", "scattered:144")


def main(*specs):
    print(f"{'Graph':50}{'Nodes':>6}{'α':>9}{'Gabor R²':>10}{'Effect size':>13}")
    for spec in specs or GRAPHS:
        model = cs.experiments.Model({"graph": spec, "seed": SEED})
        sim = cs.experiments.Experiment.prepare(model).run(progress=False)
        found = cs.analysis.measure(sim).scalars()
        numbers = f"{sim.rule.alpha:9.3g}{found['gabor_r2']:10.2f}{found['energy_effect']:13.2f}"
        print(f"{sim.graph.name[:50]:50}{len(sim.graph):6}{numbers}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
