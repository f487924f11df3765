"""The other rules on the classic job, against scikit-learn and plain NumPy.

python tests/benchmarks/rules.py [FOLDER_OF_IMAGES]
"""

import sys
import warnings

import numpy as np
from jobs import Job, best_time, reference, row, timed
from sklearn.decomposition import FastICA

import cortexsim as cs


class Cauchy(cs.rules.Rule):
    """A user's rule, in plain NumPy."""

    def fire(self, u):
        return np.log1p(u**2)

    def learn(self, u, y, v):
        return 2 * u / (1 + u**2) * (y + 0.5 * v)

    def objective(self, u, y, v):
        return y * (y + 0.5 * v) / 2


def on_whole_arrays(rule, job):
    u = job.w @ job.x.T
    y = rule.fire(u)
    return reference.polar(rule.learn(u, y, job.a @ y) @ job.x)


def measure(job):
    row("plain step", f"{job.plain_step:.3f} s")
    cost, seconds = job.runs(
        cs.rules.Hyvarinen(0.1), lambda w: reference.pooled_cost(w, job.x, job.a), "exact"
    )
    steps = f"{seconds / job.plain_step:.1f} plain steps"
    row("Hyvarinen", steps, f"{seconds:.2f} s, cost {cost:.4f}")

    peer, single = FastICA(whiten=False, random_state=0), job.x.astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        _, theirs = timed(lambda: peer.fit(single))
    cost = reference.log_cosh_cost(peer.components_, job.x)
    row(
        "scikit-learn's FastICA, float32",
        f"{peer.n_iter_} steps",
        f"{theirs:.2f} s, cost {cost:.5f}",
    )
    for precision in ("exact", "float32"):
        cost, ours = job.runs(
            cs.rules.FastICA(), lambda w: reference.log_cosh_cost(w, job.x), precision
        )
        row(
            f"FastICA, {precision}",
            f"{theirs / ours:.1f}× faster",
            f"{ours:.2f} s, cost {cost:.5f}",
        )

    whole, ours = best_time(lambda: on_whole_arrays(Cauchy(), job)), job.full_step(Cauchy())
    row(
        "a user's rule, against whole arrays", f"{whole / ours:.2f}× faster", f"{ours:.3f} s a step"
    )


def main(images=None):
    measure(Job.classic(images))


if __name__ == "__main__":
    main(*sys.argv[1:])
