"""A block of samples, and the sums that both backends take over it.

Floating-point sums depend on their order, and BLAS orders one neuron's product differently from a
matrix product. Sums of whole numbers are exact in any order, as long as they fit the significand.
So each factor is written as a unit times a vector of whole numbers, short enough that no partial
sum can overflow: by the Cauchy–Schwarz inequality, none exceeds the product of the two lengths.
"""

import math
from dataclasses import dataclass

import numpy as np

from cortexsim._util import kernels
from cortexsim.engine.batches import Part, Sampler
from cortexsim.errors import SettingError
from cortexsim.learning import Evidence
from cortexsim.rules import Rule

NUDGE = 2.0**-7


@dataclass(frozen=True)
class Arithmetic:
    """The type in which products are taken, and whether their factors are rounded to be exact."""

    dtype: type[np.floating]
    exact: bool

    @property
    def capacity(self) -> float:
        """Every whole number up to this one can be held exactly."""
        return 2.0**24 if self.dtype is np.float32 else 2.0**53

    @property
    def weight_length(self) -> float:
        return 2.0**12 if self.dtype is np.float32 else 2.0**28

    def rounded(self, weights: np.ndarray) -> np.ndarray:
        """Unit weight vectors, as `Block.drive` needs them."""
        if self.exact:
            weights = np.rint(weights * self.weight_length) / self.weight_length
        return weights.astype(self.dtype, copy=False)


class Block:
    """Some samples, as every neuron sees them. Methods take one neuron's row, or a matrix of rows.

    Args:
        probe: how much this block counts in the estimate of `Evidence.excess`; 0 skips that work.
    """

    def __init__(self, sampler: Sampler, part: Part, arithmetic: Arithmetic, probe: float) -> None:
        self.rows, self._shares = part
        self._arithmetic, self._probe = arithmetic, probe
        size, dims = len(self.rows), sampler.samples.shape[1]
        if not arithmetic.exact:
            self._x, self._units = sampler.samples[self.rows], np.ones(size, np.float32)
            return
        # The margin covers what rounding adds to a length. Tall blocks get shorter samples, which
        # leaves the postsynaptic factor as many digits as they have.
        length = 0.9 * arithmetic.capacity / arithmetic.weight_length
        length *= min(1, math.sqrt(dims / size))
        self._units = np.maximum(sampler.lengths[self.rows], 1e-15) / length
        self._x, squares = np.empty((size, dims), arithmetic.dtype), np.ones(dims)
        scales = 1 / self._units.astype(float)
        kernels.gather_whole(sampler.samples, self.rows, scales, self._x, squares)
        self._post_length = 0.99 * arithmetic.capacity / math.sqrt(squares.max()) - math.sqrt(size)
        self._post_shares = self._shares * self._units

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def x(self) -> np.ndarray:
        """The samples: (samples, dims)."""
        return np.asarray(self._x * self._units[:, None].astype(float))

    def drive(self, weights: np.ndarray) -> np.ndarray:
        """u = w·x for each sample: (..., samples)."""
        u = (weights @ self._x.T).astype(np.float32, copy=False)
        if self._arithmetic.exact:
            u *= self._units
        return signal(u, u)

    def evidence(
        self,
        rule: Rule,
        u: np.ndarray,
        first: tuple[np.ndarray, np.ndarray],
        latest: tuple[np.ndarray, np.ndarray],
    ) -> Evidence:
        """This block's part of the batch's means, from the first and the latest round's (y, v)."""
        post = signal(rule.learn(u, *latest), u)
        objective = self._mean(rule.objective(u, *first), u)
        excess = np.zeros_like(objective)
        if self._probe:
            # A finite difference spares every rule from writing a second derivative.
            slope = (rule.learn(u + NUDGE, *latest) - post) * (1 / NUDGE)
            excess = self._probe * self._mean(u * post - slope, u)
        return Evidence(self._hebbian(post), objective, excess)

    def _hebbian(self, post: np.ndarray) -> np.ndarray:
        if not self._arithmetic.exact:
            return np.asarray((post * self._shares) @ self._x, float)
        whole, units = np.empty(post.shape, self._x.dtype), np.empty((*post.shape[:-1], 1))
        kernels.weigh_whole(
            _rows(post), self._post_shares, self._post_length, _rows(whole), units.reshape(-1)
        )
        return np.asarray((whole @ self._x) * units)

    def _mean(self, values: np.ndarray, u: np.ndarray) -> np.ndarray:
        means = np.empty((*u.shape[:-1], 1))
        kernels.weighted_sums(_rows(signal(values, u)), self._shares, means.reshape(-1))
        return means


def signal(values: np.ndarray, u: np.ndarray) -> np.ndarray:
    """What a rule returned for the drive `u`, as a float32 array that nothing can change."""
    values = np.asarray(values, np.float32, order="C")
    if values.shape != u.shape:
        raise SettingError(
            f"The rule was given arrays of shape {u.shape} and returned {values.shape}. "
            "Each of its methods must return one value for each value of u."
        )
    values.setflags(write=False)
    return values


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
