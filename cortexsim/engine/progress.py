"""How far a run has come, and whether it should stop."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Reason = Literal["settled", "plateau", "step limit"]
# The steps, age, drawn and final_steps of a `Progress`.
Mark = tuple[int, float, int, int]

SETTLED_CHANGE = 1e-4


@dataclass
class Progress:
    """With the weights, this is all that the next step depends on.

    Attributes:
        objective, change, batch: for each step so far, the objective on its batch, the largest
            change of a neuron's weights, and the number of samples.
        age: the learning method's clock, which a lesion or rewiring can turn back.
        drawn: how many samples have been asked for, which decides the next batch.
        final_steps: how many steps have run since the schedule ended and anything last changed.
    """

    objective: list[float] = field(default_factory=list)
    change: list[float] = field(default_factory=list)
    batch: list[int] = field(default_factory=list)
    age: float = 0.0
    drawn: int = 0
    final_steps: int = 0

    @property
    def steps(self) -> int:
        return len(self.objective)

    def mark(self) -> Mark:
        return self.steps, self.age, self.drawn, self.final_steps

    def rewind(self, mark: Mark) -> None:
        steps, self.age, self.drawn, self.final_steps = mark
        del self.objective[steps:], self.change[steps:], self.batch[steps:]

    def history(self) -> dict[str, np.ndarray]:
        return {
            "step": np.arange(1, self.steps + 1),
            "objective": np.array(self.objective, float),
            "change": np.array(self.change, float),
            "batch": np.array(self.batch, int),
        }

    def verdict(
        self, patience: int, tolerance: float, deterministic: bool, either_way: bool
    ) -> Reason | None:
        """Why learning is over, or None if it is not.

        Args:
            either_way: the objective may also be on its way down to a minimum.
        """
        if deterministic and self.final_steps >= 2 and max(self.change[-2:]) < SETTLED_CHANGE:
            return "settled"
        if self.final_steps >= 2 * patience and self.final_steps % patience == 0:
            before = math.fsum(self.objective[-2 * patience : -patience])
            gain = math.fsum(self.objective[-patience:]) - before
            if (abs(gain) if either_way else gain) <= tolerance * abs(before):
                return "plateau"
        return None


@dataclass(frozen=True)
class Outcome:
    """Why a run stopped, after how many steps in all, and how much the weights still moved."""

    reason: Reason
    steps: int
    change: float

    def __str__(self) -> str:
        why = {
            "settled": "the weights have come to rest",
            "plateau": "the objective has stopped rising",
            "step limit": "learning has not settled",
        }[self.reason]
        steps = f"{self.steps:,} step{'s' * (self.steps != 1)}"
        return f"{self.reason} after {steps}: {why} (largest weight change {self.change:.1e})"
