"""The two compiled loops behind the null models. Each changes its first arrays in place.

Both pick a link at random, and a partner from `order[start[link]:stop[link]]`, its class.
"""

import numpy as np

from cortexsim._util.compilation import compiled

Array = np.ndarray
# The annealing temperature falls between these, in units of the mean squared weight.
HOT, COLD = 10.0, 1e-4


@compiled
def length(points: Array, period: Array, first: int, second: int) -> float:
    """The distance between two nodes, the short way round any axis that has a period."""
    total = 0.0
    for axis in range(len(period)):
        gap = abs(points[first, axis] - points[second, axis])
        total += (min(gap, period[axis] - gap) if period[axis] else gap) ** 2
    return total**0.5


@compiled
def swap_ends(
    ends: Array,
    order: Array,
    start: Array,
    stop: Array,
    reversible: Array,
    points: Array,
    period: Array,
    limits: Array,
    tries: int,
    rng: np.random.Generator,
) -> None:
    """Maslov and Sneppen's swaps: a–b and c–d become a–d and c–b.

    Each link stays in its own bin of length, between two of the `limits`.
    """
    # Links are counted in slots, since numba's own set can hang after many removals. Past 4,096
    # nodes several pairs share a slot, which only refuses a few swaps that would have been fine.
    stride = len(points) | 1
    mask = 2 ** int(np.ceil(np.log2(min(stride**2, max(2**24, 32 * len(ends)))))) - 1
    counts = np.zeros(mask + 1, np.int8)

    def joined(a: int, b: int) -> bool:
        return counts[(min(a, b) * stride + max(a, b)) & mask] != 0

    def count(a: int, b: int, change: int) -> None:
        counts[(min(a, b) * stride + max(a, b)) & mask] += change

    def bin_of(a: int, b: int) -> int:
        return int(np.searchsorted(limits, length(points, period, a, b))) if limits[-1] else 0

    for link in ends:
        count(link[0], link[1], 1)
    for _ in range(tries):
        i = int(rng.random() * len(ends))
        j = order[start[i] + int(rng.random() * (stop[i] - start[i]))]
        side = int(reversible[j] and rng.random() < 0.5)
        a, b, c, d = ends[i, 0], ends[i, 1], ends[j, side], ends[j, 1 - side]
        if i == j or a == d or c == b or joined(a, d) or joined(c, b):
            continue
        before, after = (bin_of(a, b), bin_of(c, d)), (bin_of(a, d), bin_of(c, b))
        if after != before:
            if (after[1], after[0]) != before:
                continue
            i, j = j, i
        for first, second, change in ((a, b, -1), (c, d, -1), (a, d, 1), (c, b, 1)):
            count(first, second, change)
        ends[i, 0], ends[i, 1], ends[j, 0], ends[j, 1] = a, d, c, b


@compiled
def trade_weights(
    ends: Array,
    sent: Array,
    order: Array,
    start: Array,
    stop: Array,
    reversible: Array,
    wanted: Array,
    scale: float,
    tries: int,
    rng: np.random.Generator,
) -> None:
    """Trade weights between links, by annealing towards the `wanted` (nodes, 4) strengths.

    Those are the outgoing and incoming ones of positive edges, then of negative ones, over
    `scale`. If all are 0, every trade is taken.
    """
    error, aimed = -wanted, wanted.any()

    def add(link: int, sign: float) -> float:
        """Count a link's weights in or out, and give the change in the summed squared error."""
        change = 0.0
        for side in range(2):
            size = sign * abs(sent[link, side]) / scale
            for way in range(2):
                node, column = ends[link, side ^ way], way + 2 * (sent[link, side] < 0)
                change += size * (2 * error[node, column] + size)
                error[node, column] += size
        return change

    def trade(i: int, j: int, side: int) -> float:
        change = add(i, -1.0) + add(j, -1.0)
        for end in range(2):
            sent[i, end], sent[j, end ^ side] = sent[j, end ^ side], sent[i, end]
        return change + add(i, 1.0) + add(j, 1.0)

    for link in range(len(ends)):
        add(link, 1.0)
    temperature, cooling = HOT * np.mean((sent / scale) ** 2), (COLD / HOT) ** (1 / tries)
    for _ in range(tries):
        i = int(rng.random() * len(ends))
        j = order[start[i] + int(rng.random() * (stop[i] - start[i]))]
        side = int(reversible[j] and rng.random() < 0.5)
        temperature *= cooling
        if i != j and trade(i, j, side) > temperature * rng.exponential() and aimed:
            trade(i, j, side)
