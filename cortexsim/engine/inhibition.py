"""Lateral inhibition, as one neuron computes it. Both backends call these with one row or many.

On white stimuli, w_k·w_j is the correlation of two neurons' responses. So a message that carries
w_j stands for the anti-Hebbian synapse that would have learned that correlation.
"""

import numpy as np

from cortexsim.learning import length, unit

# Messages and overlaps lie on grids that make both products exact, in any order.
MESSAGE_BITS = 25
SIGNIFICAND_BITS = 53


def message(proposal: np.ndarray) -> np.ndarray:
    return _on_grid(unit(proposal), MESSAGE_BITS)


def inhibited(
    own: np.ndarray, others: np.ndarray, strengths: np.ndarray, population: int
) -> np.ndarray:
    """w ← w − ½ Σ s_j (w·w_j) w_j, at unit length.

    Args:
        own: the neuron's own message; (..., dims).
        others: the messages of its inhibitors; (inhibitors, dims).
        strengths: s, from 0 to 1; (..., inhibitors).
        population: the number of neurons, which bounds the sum.
    """
    overlap_bits = SIGNIFICAND_BITS - MESSAGE_BITS - population.bit_length() - 1
    push = _on_grid((own @ others.T) * strengths, overlap_bits) @ others
    # A neuron much like many others would overshoot, so its turn is capped.
    return unit(own - 0.5 * push / np.maximum(length(push), 1))


def _on_grid(values: np.ndarray, bits: int) -> np.ndarray:
    return np.asarray(np.rint(values * 2.0**bits) / 2.0**bits)
