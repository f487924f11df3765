"""Lateral inhibition, as one neuron computes it. Both backends call these with one row or many.

On white stimuli, w_k·w_j is the correlation of two neurons' responses. So a message that carries
w_j stands for the anti-Hebbian synapse that would have learned that correlation.
"""

from typing import NamedTuple

import numpy as np

from cortexsim.learning import length, unit

# Directions and overlaps lie on grids that make every sum over neurons exact, in any order.
DIRECTION_BITS = 25
SIGNIFICAND_BITS = 53


class Claim(NamedTuple):
    """What a neuron tells those that it inhibits.

    Attributes:
        direction: its proposed weights at unit length; (..., dims).
        give: how readily it yields; (..., 1). The stronger its update, the less; 0 if it rests.
    """

    direction: np.ndarray
    give: np.ndarray

    @classmethod
    def of(cls, proposal: np.ndarray, moving: np.ndarray | np.bool_) -> "Claim":
        give = np.expand_dims(moving, -1) / np.maximum(length(proposal), 1e-100)
        return cls(_on_grid(unit(proposal), DIRECTION_BITS), give)

    def rows(self, which: int | slice | np.ndarray) -> "Claim":
        return Claim(self.direction[which], self.give[which])


def inhibited(own: Claim, others: Claim, strengths: np.ndarray, population: int) -> np.ndarray:
    """The proposal after w ← w − Σ s_j h_j (w·w_j) w_j, where h_j = ½ between equal neurons.

    Two neurons split the work of undoing their overlap by how readily each gives. That is what
    symmetric orthogonalization does too, so the fixed points are nearly the same.

    Args:
        others: the claims of the neuron's inhibitors, a row for each.
        strengths: s, from 0 to 1; (..., inhibitors).
        population: the number of neurons, which bounds the sum.
    """
    shares = strengths * own.give / (own.give + others.give[:, 0] + 1e-300)
    overlap_bits = SIGNIFICAND_BITS - DIRECTION_BITS - population.bit_length() - 1
    overlaps = _on_grid((own.direction @ others.direction.T) * shares, overlap_bits)
    push = overlaps @ others.direction
    # Inhibitors that are alike all push the same way, and together would flip the neuron over.
    crowding = (length(push) / (length(overlaps) + 1e-100)) ** 2
    turned = unit(own.direction - push / np.maximum(crowding / 1.5, 2 * length(push)).clip(1))
    return np.asarray(turned / np.maximum(own.give, 1e-300))


def _on_grid(values: np.ndarray, bits: int) -> np.ndarray:
    return np.asarray(np.rint(values * 2.0**bits) / 2.0**bits)
