"""How to step. A rule says what to learn; these say from how many samples, and how far to go.

`update` is local: it takes one neuron's vectors, or all neurons' as rows, and treats rows alike.
"""

from cortexsim.learning.base import (
    BatchStatistics,
    Learning,
    Problem,
    StepParameters,
    across,
    dot,
    length,
    unit,
)
from cortexsim.learning.batch import Accelerated, FixedPoint
from cortexsim.learning.online import Decaying, Online

__all__ = [
    "Accelerated",
    "BatchStatistics",
    "Decaying",
    "FixedPoint",
    "Learning",
    "Online",
    "Problem",
    "StepParameters",
    "across",
    "dot",
    "length",
    "unit",
]
