"""Which samples a step presents, and in which blocks."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cortexsim._util import kernels, threads
from cortexsim.learning import Pace


class Part(NamedTuple):
    """One block's samples: their rows, and the share of each in the batch's mean."""

    rows: np.ndarray
    shares: np.ndarray


class Sampler:
    """Draws batches. A draw depends on the seed and on how many samples were asked for before."""

    def __init__(self, samples: np.ndarray, seed: list[int], workers: int) -> None:
        self.samples = samples
        self._seed = seed
        pieces = [samples[rows] for rows in threads.slices(len(samples), 16_384)]
        squares = threads.in_order(lambda x: np.einsum("ij,ij->i", x, x), pieces, workers)
        self.lengths = np.sqrt(np.concatenate(list(squares)))
        # Freeing one large array teaches glibc's allocator to keep freed memory. Otherwise it
        # returns each block's arrays to the system, and faulting them in again costs 20%.
        np.empty(30 * 2**20, np.uint8)

    def draw(self, pace: Pace, drawn: int, neurons: int) -> list[Part]:
        count = len(self.samples)
        if pace.rough:
            batch = self._by_contrast(pace.batch, drawn)
        elif pace.batch < count:
            rows = self._shuffled[np.arange(drawn, drawn + pace.batch) % count]
            batch = Part(rows, np.full(pace.batch, 1 / pace.batch, np.float32))
        else:
            batch = Part(np.arange(count), np.full(count, 1 / count, np.float32))
        blocks = _block_count(len(batch.rows), neurons, self.samples.shape[1])
        # Dealt out like cards, so that each block is a fair sample even of sorted data.
        return [Part(*(whole[first::blocks].copy() for whole in batch)) for first in range(blocks)]

    def _by_contrast(self, size: int, drawn: int) -> Part:
        # A faint patch teaches little, so it is shown less often and counts for more when it is.
        # The mean stays the same, with about half the variance.
        due = np.empty(len(self.samples), bool)
        kernels.due_samples(self._phases, self._rates, float(drawn), float(drawn + size), due)
        rows = np.flatnonzero(due) if due.any() else np.array([drawn % len(due)])
        chances = np.minimum(self._rates[rows] * size, 1)
        return Part(rows, (1 / (chances * len(due))).astype(np.float32))

    @cached_property
    def _rates(self) -> np.ndarray:
        energy = self.lengths.astype(float) ** 2
        salience = energy + 0.05 * energy.mean() + 1e-30
        return np.asarray(salience / salience.sum())

    @cached_property
    def _phases(self) -> np.ndarray:
        return np.random.default_rng(self._seed).random(len(self.samples))

    @cached_property
    def _shuffled(self) -> np.ndarray:
        return np.argsort(self._phases, kind="stable")


def _block_count(batch: int, neurons: int, dims: int) -> int:
    """Enough blocks for each to fit the cache. Results depend on it, so the machine must not."""
    size = min(max(2**18 // max(neurons, dims), 256), 8192)
    blocks = math.ceil(batch / size)
    worth_sharing = batch * neurons * dims > 2**23
    return min(blocks + blocks % 2, batch) if worth_sharing else blocks
