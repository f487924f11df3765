"""What the scheduler asks of a backend, and what it hands over for each step."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from cortexsim.engine.block import Arithmetic, Block
from cortexsim.learning import Evidence, Learning, Pace, unit
from cortexsim.rules import Rule
from cortexsim.topology.wiring import Wiring

if TYPE_CHECKING:
    from cortexsim.engine.neuron import Neuron


@dataclass(frozen=True)
class Lesson:
    """What every neuron is told at the start of a step. It says nothing about the network."""

    rule: Rule
    learning: Learning
    pace: Pace
    arithmetic: Arithmetic

    def look_ahead(self, weights: np.ndarray, change: np.ndarray) -> np.ndarray:
        """The weights at which to evaluate the rule: where the last change is heading."""
        return unit(weights + self.pace.momentum * change)

    def update(self, ahead: np.ndarray, evidence: Evidence | None) -> np.ndarray:
        assert evidence is not None, "the scheduler presents at least one block in each step"
        return self.learning.update(ahead, evidence, self.pace, self.rule)


class Activity(Protocol):
    """All neurons' work on one block of samples. There is one method for each phase."""

    def present(self, block: Block) -> None: ...
    def fire(self) -> None: ...
    def deliver(self) -> None: ...
    def reply(self) -> None: ...
    def learn(self) -> None: ...


class Backend(Protocol):
    """Holds the neurons' state. Arrays have a row for each neuron, in the wiring's order.

    Attributes:
        parallel: whether several blocks' activities can run at once.
    """

    parallel: bool

    def connect(self, wiring: Wiring) -> None:
        """Give the neurons these synapses."""

    def begin(self, lesson: Lesson, arriving: Wiring) -> None:
        """Start a step, in which messages arrive along these of the edges."""

    def activity(self) -> Activity:
        """A place to work on the next block."""

    def follow(self, activity: Activity) -> None:
        """Make this the activity that inspection shows."""

    def absorb(self, activity: Activity) -> None:
        """Add a finished block to the step's evidence. Blocks come in their fixed order."""

    def evidence(self) -> Evidence:
        """What each neuron has gathered over this step's batch."""

    def propose(self, moving: np.ndarray) -> None:
        """Work out raw updates. Neurons that are not `moving` propose the weights they have."""

    def inhibit(self, wiring: Wiring | None, moving: np.ndarray, workers: int) -> None:
        """One round of lateral inhibition among the proposals; all to all if `wiring` is None."""

    def proposals(self) -> np.ndarray: ...

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights, and their change in the last step."""

    def commit(self, weights: np.ndarray, change: np.ndarray) -> None: ...

    def neuron(self, label: Hashable) -> "Neuron":
        """The neuron itself, or one made to show what it would hold."""
