"""The pair of bars under a map: how alike neighbours are, against all other pairs."""

import contextlib
from typing import NamedTuple

import numpy as np

from cortexsim import analysis
from cortexsim.lab.trial import Trial

SAMPLES, MOST_PAIRS = 4_000, 20_000


class Bars(NamedTuple):
    """A likeness, and the value that would fill a bar."""

    title: str
    meaning: str
    full: float
    neighbours: float
    others: float


def bars(trial: Trial) -> Bars | None:
    """`analysis.pair_order` without its test, which would cost as much as the learning.

    It is None if there are no neighbours, or no other pairs.
    """
    sim = trial.sim
    with contextlib.suppress(analysis.NotApplicable):
        first, second, shares = trial.neighbourhood.edges()
        one, other, hops = trial.neighbourhood.pairs()
        if not len(far := np.flatnonzero(hops > 1)):
            return None
        far = far[:: len(far) // MOST_PAIRS + 1]
        pairs = np.r_[first, one[far]], np.r_[second, other[far]]
        if sim.stimuli.retinotopic:
            # Neighbours' windows overlap, so they would fire together even with no map.
            found = analysis.spectral_preferences(sim.basis, sim.stimuli.patch_shape)
            angles = np.radians(2 * found.orientation)
            kind = "Alike in orientation", "1 is parallel, and 0 is chance", 1.0
            alike = np.cos(angles[pairs[0]] - angles[pairs[1]])
        elif sim.rule.drive == "distance":
            with np.errstate(invalid="ignore"):
                alike = np.corrcoef(sim.weights)[pairs]
            kind = "Alike in weights", "the correlation of two tiles", 1.0
        else:
            held_out = sim.stimuli.held_out
            samples = (sim.stimuli.samples if held_out is None else held_out)[:SAMPLES]
            kind = "Firing together", "the correlation of u² on new patches", 0.4
            alike = analysis.energy_correlations(sim.weights, samples)[pairs]
        return Bars(*kind, float(alike[: len(first)] @ shares), float(alike[len(first) :].mean()))
    return None
