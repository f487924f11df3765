"""The conditions that a step runs under, checked once and then left unchanged."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from cortexsim._util import checks
from cortexsim.engine.asynchrony import Schedule
from cortexsim.engine.competition import Decorrelation
from cortexsim.errors import GraphError, SettingError
from cortexsim.learning import Learning, Problem
from cortexsim.rules import Rule
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring

PRECISIONS = ("exact", "float32")
HEAVIEST_EDGE = 1e15


class Stream(IntEnum):
    """Independent random streams of one seed. They keep no state, so there is none to lose."""

    WEIGHTS = 101
    BATCHES = 102
    SCHEDULE = 103


@dataclass(frozen=True, eq=False)
class Setup:
    wiring: Wiring
    alive: np.ndarray
    stimuli: Stimuli
    rule: Rule
    learning: Learning
    decorrelation: Decorrelation
    schedule: Schedule
    precision: str
    seed: int
    workers: int

    def __post_init__(self) -> None:
        require_kind("stimuli", self.stimuli, Stimuli, "cs.Stimuli.from_array(x)")
        require_kind("rule", self.rule, Rule, "cs.rules.Santana()")
        require_kind("learning", self.learning, Learning, "cs.learning.Accelerated()")
        require_kind("decorrelation", self.decorrelation, Decorrelation, "cs.Symmetric()")
        require_kind("schedule", self.schedule, Schedule, "cs.Schedule(message_loss=0.1)")
        checks.choice("precision", self.precision, PRECISIONS)
        if not (self.rule.defines("fire") and self.rule.defines("learn")):
            raise SettingError(f"{self.rule} must define fire(self, u) and learn(self, u, y, v).")
        heaviest = np.abs(self.wiring.incoming.data).max(initial=0)
        if heaviest > HEAVIEST_EDGE:
            raise GraphError(
                f"An edge weighs {heaviest:.3g}, past the limit of {HEAVIEST_EDGE:g}, and messages "
                "would overflow. Rescale the weights, as cs.topology.scale_strength(graph, 8) does."
            )
        self.rule.accept(self.wiring)
        _ = self.inhibitory

    @cached_property
    def living(self) -> Wiring:
        """The wiring among the neurons that are alive."""
        return self.wiring if self.alive.all() else self.wiring.among(self.alive)

    @cached_property
    def inhibitory(self) -> Wiring | None:
        return self.decorrelation.wiring(self.wiring, self.stimuli.dims)

    @cached_property
    def problem(self) -> Problem:
        # A reply carries the gradient back along one-way edges, which makes them two-way.
        one_way = not self.rule.defines("reply") and self.rule.coupling(self.wiring) != 0
        sizes = len(self.wiring), self.stimuli.dims, self.stimuli.count
        asymmetry = self.living.asymmetry if one_way else 0.0
        return Problem(self.rule, *sizes, asymmetry, hurried=self.precision == "float32")


def require_kind(name: str, value: object, kind: type, example: str) -> None:
    if not isinstance(value, kind):
        given = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        raise SettingError(f"{name} must be something like {example}, not {given}.")
