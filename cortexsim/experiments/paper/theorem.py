"""The paper's theorem on trial: does the iteration return to the truth when Φ″ says it will?"""

import numpy as np

from cortexsim._util import threads
from cortexsim.analysis import rotation_stability
from cortexsim.engine.orthogonal import orthonormalized
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.rules import Santana
from cortexsim.simulation import Simulation

# The length of the noise added to each true weight vector. It turns the worst by about 12°.
NUDGE = 0.25
STEPS = 200


def nudge_truth(experiment: Experiment, workers: int) -> tuple[Simulation, dict[str, float]]:
    """Predict whether planted sources are stable, then start near them and see."""
    fresh, stimuli = experiment.simulation(workers), experiment.stimuli
    rule, seed = fresh.rule, experiment.model.table["seed"]
    assert stimuli.truth is not None and isinstance(rule, Santana)
    with threads.serial_blas():
        truth = orthonormalized(stimuli.truth)
        stability = rotation_stability(truth, stimuli.samples, experiment.graph, rule)
        noise = np.random.default_rng(seed).normal(size=truth.shape) / len(truth) ** 0.5
        start = orthonormalized(truth + NUDGE * noise)
    sim = Simulation(
        experiment.graph,
        stimuli,
        rule,
        fresh.learning,
        seed=seed,
        initial_weights=start,
        threads=workers,
    )
    sim.run(experiment.model.table["steps"], progress=False)
    return sim, {
        "curvature": stability.largest_curvature,
        "growth": stability.largest_growth,
        "angle_before": _widest_angle(start, truth),
        "angle_after": _widest_angle(sim.weights, truth),
    }


def _widest_angle(weights: np.ndarray, truth: np.ndarray) -> float:
    """The largest angle, in degrees, between a neuron and its own source."""
    return float(np.degrees(np.arccos(min(np.abs((weights * truth).sum(axis=1)).min(), 1))))
