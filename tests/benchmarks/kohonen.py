"""Kohonen's map, 20×20 on 50,000 patches of 8×8, against one pass of MiniSom.

python tests/benchmarks/kohonen.py [FOLDER_OF_IMAGES]
"""

import sys

import numpy as np
from jobs import row, timed
from minisom import MiniSom
from scipy.spatial.distance import cdist

import cortexsim as cs

SIDE, SEEDS = 20, (11, 12, 13)


def errors(weights, x):
    """Quantization error, and the share of samples whose two nearest neurons do not touch."""
    distances = cdist(x, weights)
    first, second = np.array(np.divmod(distances.argpartition(1)[:, :2].T, SIDE)).swapaxes(0, 1)
    return distances.min(axis=1).mean(), (np.abs(first - second).max(axis=0) > 1).mean()


def theirs(x, seed):
    decays = {
        "decay_function": "linear_decay_to_zero",
        "sigma_decay_function": "linear_decay_to_one",
    }
    som = MiniSom(SIDE, SIDE, x.shape[1], 5, 0.5, random_seed=seed, **decays)
    som.random_weights_init(x)
    som.train(x, len(x))
    return som.get_weights().reshape(SIDE * SIDE, -1)


def ours(x, seed):
    stimuli = cs.Stimuli.from_array(x, whiten=False)
    sim = cs.Simulation(cs.topology.grid(SIDE, SIDE), stimuli, cs.rules.Kohonen(), seed=seed)
    sim.run(progress=False)
    return sim.weights


def main(images=None):
    for whiten in (False, True):
        stimuli = cs.Stimuli.from_images(images, 8, 50_000, remove_dc=False, whiten=whiten)
        x, times = stimuli.samples.astype(float), []
        ours(x[:500], 0)  # Loads the compiled code.
        for name, learn in (("MiniSom", theirs), ("Kohonen", ours)):
            maps, seconds = zip(*(timed(lambda s=s: learn(x, s)) for s in SEEDS), strict=True)  # noqa: B023
            quantization, topographic = np.median([errors(w, x) for w in maps], axis=0)
            times.append(np.median(seconds))
            row(
                f"{name}, {'white' if whiten else 'raw'} patches",
                f"{times[-1]:.2f} s, {times[0] / times[-1]:.1f}×",
                f"quantization error {quantization:.4f}, topographic error {topographic:.4f}",
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
