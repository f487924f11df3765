"""TopographicICA's defaults against scikit-learn's FastICA, on several kinds of mixtures.

python tests/benchmarks/separation.py [FIRST_SEED] [SEEDS]

A fit's score is the correlation of its worst-recovered source with the component matched to it.
"""

import sys
import warnings

import numpy as np
from scipy import signal
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import FastICA

import cortexsim as cs

TOLERANCE = 0.02


def source(kind, rng, count):
    phase = rng.uniform(0.05, 1) * np.arange(count) + rng.uniform(0, 7)
    values = {
        "sine": lambda: np.sin(phase),
        "square": lambda: signal.square(phase),
        "sawtooth": lambda: signal.sawtooth(phase),
        "uniform": lambda: rng.uniform(size=count),
        "laplace": lambda: rng.laplace(size=count),
        "skewed": lambda: rng.exponential(size=count),
        "spikes": lambda: rng.normal(size=count) * (rng.random(count) < 0.05),
        "student": lambda: rng.standard_t(5, count),
    }[kind]()
    return (values - values.mean()) / values.std()


# Each mixture's sources, channels, sensor noise and samples.
MIXTURES = {
    "2 sines, 4 Laplace, 20 noisy channels": (["sine"] * 2 + ["laplace"] * 4, 20, 0.05, 5000),
    "1 sine, 3 spike trains, 32 noisy channels": (["sine"] + ["spikes"] * 3, 32, 0.05, 10_000),
    "sine, square and sawtooth": (["sine", "square", "sawtooth"], 3, 0, 2000),
    "8 uniform, 12 noisy channels": (["uniform"] * 8, 12, 0.02, 5000),
    "16 Laplace": (["laplace"] * 16, 16, 0, 10_000),
    "skewed, Student and uniform, 3 each": (["skewed", "student", "uniform"] * 3, 9, 0, 10_000),
    "2 sines, 2 Laplace, 500 samples": (["sine", "laplace"] * 2, 6, 0.05, 500),
}


def worst_correlation(sources, found):
    matrix = np.abs(np.corrcoef(sources.T, found.T)[: sources.shape[1], sources.shape[1] :])
    return matrix[linear_sum_assignment(-matrix)].min()


def scores(mixture, seed):
    kinds, channels, noise, count = mixture
    rng = np.random.default_rng(seed)
    sources = np.column_stack([source(kind, rng, count) for kind in kinds])
    x = sources @ rng.normal(size=(len(kinds), channels))
    x += noise * rng.normal(size=x.shape)
    with warnings.catch_warnings(action="ignore"):
        fits = cs.TopographicICA(random_state=seed), FastICA(random_state=seed)
        return [worst_correlation(sources, each.fit_transform(x)) for each in fits]


def main(first=100, seeds=20):
    print(f"{'Median and worst of the seeds':44}TopographicICA  FastICA      more than 0.02 behind")
    for name, mixture in MIXTURES.items():
        ours, theirs = np.transpose([scores(mixture, first + k) for k in range(seeds)])
        cells = "     ".join(f"{np.median(each):.3f} {each.min():.3f}" for each in (ours, theirs))
        print(f"{name:44}{cells}  {(ours < theirs - TOLERANCE).sum()} of {seeds}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
