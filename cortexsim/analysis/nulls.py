"""A number beside what chance would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from cortexsim._util import checks, threads
from cortexsim.analysis.brief import Brief
from cortexsim.analysis.cortical_map import NotApplicable

DRAWS, FEWEST_DRAWS = 999, 39
# Past this many neurons there are fewer draws, so that a test costs no more.
FULLY_TESTED = 1000
VALUES_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class NullTest(Brief):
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


def against(observed: float, null: np.ndarray, stands_for: int = 0) -> NullTest:
    """Test a statistic against draws from its null.

    A mean over very many neurons is normal, so a few draws can stand for more. If none of them
    reaches the statistic, p then comes from Student's t, down to what that many could give.
    """
    everything = np.append(null, observed)
    # Arrangements that tie must count as ties, whatever order their sums were rounded in.
    rounding = 1e-6 * np.abs(everything).max()
    if not np.ptp(everything) > rounding:
        raise NotApplicable(
            "Every arrangement of these neurons gives the same value, as on a complete graph or "
            "when they are all alike."
        )
    distance = np.abs(everything - everything.mean())
    p = np.mean(distance >= distance[-1] - rounding)
    spread = null.std() if np.ptp(null) > rounding else everything.std()
    low, high = np.percentile(null, [2.5, 97.5])
    z = (observed - null.mean()) / spread
    if len(null) < stands_for and p * len(everything) < 1.5:
        tails = 2 * special.stdtr(
            len(null) - 1, -abs(z) * np.sqrt((len(null) - 1) / len(everything))
        )
        p = np.clip(tails, 1 / (stands_for + 1), p)
    interval = float(low), float(high)
    return NullTest(float(observed), float(null.mean()), interval, float(z), float(p), null)


def against_shuffles(
    statistic: Callable[[np.ndarray], np.ndarray],
    groups: Sequence[np.ndarray],
    nodes: int,
    cost: int,
    seed: int,
) -> NullTest:
    """Test a statistic against shuffles of each group of neurons among its own nodes.

    `statistic` takes (maps, nodes), the neuron at each node, and gives a number for each map.
    It looks at about `cost` values of each, which sets how many maps it is given at once.
    """
    rng, at_once = generator(seed), max(1, VALUES_AT_ONCE // max(cost, nodes))
    draws = _draws(sum(map(len, groups)))
    maps = np.tile(np.arange(nodes), (min(at_once, draws), 1))
    observed, null = statistic(maps[:1])[0], []
    for _ in range(0, draws, at_once):
        for group in groups:
            maps[:, group] = rng.permuted(maps[:, group], axis=1)
        null.append(statistic(maps))
    return against(observed, np.concatenate(null)[:draws], DRAWS)


def against_flips(statistic: Callable[[np.ndarray], np.ndarray], count: int, seed: int) -> NullTest:
    """Test a statistic against maps in which each of `count` neurons is flipped at a coin's toss.

    `statistic` takes (maps, count) booleans, true where flipped, and gives a number for each map.
    """
    flips = generator(seed).integers(2, size=(_draws(count), count), dtype=bool)
    pieces = threads.slices(len(flips), max(1, VALUES_AT_ONCE // (8 * count)))
    null = np.concatenate([statistic(flips[some]) for some in pieces])
    return against(statistic(np.zeros((1, count), bool))[0], null, DRAWS)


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


def _draws(neurons: int) -> int:
    return min(DRAWS, max(FEWEST_DRAWS, DRAWS * FULLY_TESTED // max(neurons, 1)))
