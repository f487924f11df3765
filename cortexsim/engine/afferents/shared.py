"""Every neuron sees the same sample, as in the paper."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from cortexsim._util import threads
from cortexsim._util.kernels import compiled
from cortexsim.engine.afferents import Block, Rows
from cortexsim.engine.context import StepContext
from cortexsim.engine.exact import Arithmetic, Samples
from cortexsim.learning import length
from cortexsim.stimuli import Stimuli

LARGEST_GROUP = 1024


class WholeSample:
    """The connection field of a neuron that sees all of each sample."""

    def filter(self, weights: np.ndarray, context: StepContext) -> tuple[np.ndarray, str]:
        return context.arithmetic.rounded(weights, context.rule.unit_weights), context.rule.drive

    def drive(self, filter: tuple[np.ndarray, str], block: Block) -> np.ndarray:
        weights, kind = filter
        if kind == "product":
            u = block.samples.dot(weights)
        else:
            # −|x − w|²/2, in float64 because its three terms nearly cancel.
            u = block.samples.dot(weights, np.float64)
            u -= length(weights.astype(float)) ** 2 / 2
            u -= length(block.samples.values)[:, 0] ** 2 / 2
            u = u.astype(np.float32)
        u.setflags(write=False)
        return u

    def correlate(self, post: np.ndarray, block: Block) -> np.ndarray:
        return block.samples.weighted_sum(post, block.shares)

    def stimulus(self, block: Block) -> np.ndarray:
        return block.samples.values


class SharedSamples:
    """A draw depends only on the seed, and on how many samples were asked for before."""

    def __init__(self, stimuli: Stimuli, neurons: int, seed: list[int], workers: int) -> None:
        self._stimuli, self._neurons, self._seed, self._workers = stimuli, neurons, seed, workers
        self.groups: list[Rows] = list(threads.slices(neurons, LARGEST_GROUP))

    def field(self, rows: Rows) -> WholeSample:
        return WholeSample()

    def batch(self, context: StepContext, drawn: int) -> tuple[int, list[Callable[[], Block]]]:
        count, size = self._stimuli.count, context.parameters.batch
        if context.parameters.stochastic:
            rows, shares = self._by_contrast(size, drawn)
        else:
            rows = np.arange(min(size, count))
            if size < count:
                rows = self._shuffled[(drawn + rows) % count]
            shares = np.full(len(rows), 1 / len(rows), np.float32)
        blocks = _block_count(len(rows), self._neurons, self._stimuli.dims)
        make = partial(_block, self._stimuli, self._lengths, context.arithmetic)
        # Dealt out like cards, so that each block is a fair sample even of sorted data.
        dealt = [(rows[k::blocks].copy(), shares[k::blocks].copy()) for k in range(blocks)]
        return len(rows), [partial(make, *hand) for hand in dealt]

    def held_out_drives(self, weights: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        held_out = self._stimuli.held_out
        samples = self._stimuli.samples if held_out is None else held_out
        return np.asarray(samples[:count] @ weights[rows].T.astype(np.float32))

    def _by_contrast(self, size: int, drawn: int) -> tuple[np.ndarray, np.ndarray]:
        # A faint patch teaches little, so it is shown less often and counts for more when it is.
        # The mean stays the same, with about half the variance.
        due = np.empty(self._stimuli.count, bool)
        _mark_due(self._phases, self._rates, float(drawn), float(drawn + size), due)
        rows = np.flatnonzero(due) if due.any() else np.array([drawn % len(due)])
        chances = np.minimum(self._rates[rows] * size, 1)
        return rows, (1 / (chances * len(due))).astype(np.float32)

    @cached_property
    def _lengths(self) -> np.ndarray:
        samples = self._stimuli.samples
        pieces = [samples[rows] for rows in threads.slices(len(samples), 16_384)]
        lengths = threads.in_order(length, pieces, self._workers)
        return np.concatenate(list(lengths))[:, 0].astype(np.float32)

    @cached_property
    def _rates(self) -> np.ndarray:
        energy = self._lengths.astype(float) ** 2
        salience = energy + 0.05 * energy.mean() + 1e-300
        return np.asarray(salience / salience.sum())

    @cached_property
    def _phases(self) -> np.ndarray:
        return np.random.default_rng(self._seed).random(self._stimuli.count)

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return np.argsort(self._phases, kind="stable")


def _block(
    stimuli: Stimuli,
    lengths: np.ndarray,
    arithmetic: Arithmetic,
    rows: np.ndarray,
    shares: np.ndarray,
) -> Block:
    return Block(Samples(stimuli.samples, rows, lengths[rows], arithmetic), shares)


def _block_count(batch: int, neurons: int, dims: int) -> int:
    """Enough blocks for each to fit the cache. Results depend on it, so the machine must not."""
    size = min(max(2**18 // max(neurons, dims), 256), 8192)
    blocks = math.ceil(batch / size)
    worth_sharing = batch * neurons * dims > 2**23
    return min(blocks + blocks % 2, batch) if worth_sharing else blocks


@compiled
def _mark_due(
    phases: np.ndarray, rates: np.ndarray, start: float, stop: float, due: np.ndarray
) -> None:
    """Mark the samples whose clock, phase + rate · time, ticks between `start` and `stop`."""
    for i in range(len(phases)):
        due[i] = np.floor(phases[i] + rates[i] * stop) > np.floor(phases[i] + rates[i] * start)
