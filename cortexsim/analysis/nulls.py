"""A number beside what chance would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cortexsim._util import checks, threads
from cortexsim.analysis.cortical_map import NotApplicable

DRAWS = 999


@dataclass(frozen=True, eq=False)
class NullTest:
    """A statistic, tested against its values on maps that have no order.

    Attributes:
        observed: the statistic on this map.
        chance: its mean over the null maps.
        chance_interval: the middle 95% of its values over them.
        z: the standardized effect size, (observed − chance) / their standard deviation.
        p: two-sided. The share of all maps, this one included, at least as far from their mean.
        null: (draws,) its value on each null map.
    """

    observed: float
    chance: float
    chance_interval: tuple[float, float]
    z: float
    p: float
    null: np.ndarray


def against(observed: float, null: np.ndarray) -> NullTest:
    """Test a statistic against draws from its null."""
    everything = np.append(null, observed)
    # Arrangements that tie must count as ties, whatever order their sums were rounded in.
    rounding = 1e-6 * np.abs(everything).max()
    if not np.ptp(everything) > rounding:
        raise NotApplicable(
            "Every arrangement of these neurons gives the same value, as on a complete graph."
        )
    distance = np.abs(everything - everything.mean())
    p = np.mean(distance >= distance[-1] - rounding)
    spread = null.std() if np.ptp(null) > rounding else everything.std()
    low, high = np.percentile(null, [2.5, 97.5])
    z = (observed - null.mean()) / spread
    interval = float(low), float(high)
    return NullTest(float(observed), float(null.mean()), interval, float(z), float(p), null)


def against_flips(statistic: Callable[[np.ndarray], np.ndarray], count: int, seed: int) -> NullTest:
    """Test a statistic against maps in which each of `count` neurons is flipped at a coin's toss.

    `statistic` takes (maps, count) booleans, true where flipped, and gives a number for each map.
    """
    flips = generator(seed).integers(2, size=(DRAWS, count), dtype=bool)
    null = [statistic(flips[some]) for some in threads.slices(DRAWS, 50)]
    return against(statistic(np.zeros((1, count), bool))[0], np.concatenate(null))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for being tested together, by Holm's method."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(steps).clip(max=1)
    return [float(p) for p in adjusted]


def generator(seed: int) -> np.random.Generator:
    """Random numbers for a null, on a stream apart from any that made the map with this seed."""
    return np.random.default_rng([checks.integer("seed", seed), 0xC0FFEE])
