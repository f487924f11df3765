"""The rule of Bienenstock, Cooper and Munro (1982), in the form of Law and Cooper (1994)."""

# mypy: disable-error-code="override"

from dataclasses import dataclass
from typing import ClassVar

import networkx as nx
import numpy as np

from cortexsim._util import checks
from cortexsim.learning import length
from cortexsim.rules.base import Rule, Values
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring


@dataclass(frozen=True)
class BCM(Rule):
    """Δw ∝ E[x y (y − θ)] / θ, with y = max(w·x, 0) and a threshold θ that slides towards E[y²].

    Responses above the threshold grow and those below it fade, so each neuron becomes selective.
    It ignores its neighbours.

    Attributes:
        memory: over how many steps the threshold averages. If it lags the weights, they oscillate.

    Examples:
        >>> two = cs.Stimuli.from_array(np.tile(np.eye(2), (200, 1)), whiten=False)
        >>> sim = cs.Simulation(cs.topology.unconnected(1), two, cs.rules.BCM())
        >>> outcome = sim.run(200)
        >>> np.sort(abs(sim.weights)).round()  # it answers one pattern, and not the other
        array([[0., 2.]])
    """

    memory: float = 2.0
    needs_white: ClassVar[bool] = False
    unit_weights: ClassVar[bool] = False
    competition: ClassVar[str] = "none"

    def __post_init__(self) -> None:
        object.__setattr__(self, "memory", checks.number("memory", self.memory, 1))

    def initial_state(self, w: np.ndarray) -> Values:
        return {"threshold": 1.0}

    def fire(self, u: np.ndarray) -> np.ndarray:
        return np.maximum(u, 0)

    def learn(
        self, u: np.ndarray, y: np.ndarray, v: np.ndarray, threshold: np.ndarray
    ) -> np.ndarray:
        return y * (y - threshold) / (threshold + 1e-3)

    def averaged(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> Values:
        return {"power": y * y}

    def adapt(self, threshold: np.ndarray, power: np.ndarray) -> Values:
        return {"threshold": threshold + (power - threshold) / self.memory}

    def initial_weights(
        self, graph: nx.Graph, stimuli: Stimuli, rng: np.random.Generator
    ) -> np.ndarray:
        """A few samples added up, since a neuron that answers to none would never learn."""
        x = stimuli.samples[rng.integers(stimuli.count, size=(3, len(graph)))].astype(float)
        return np.asarray(
            (x * rng.random((3, len(graph), 1))).mean(0) / ((length(x) ** 2).mean() + 1e-60)
        )

    def coupling(self, wiring: Wiring) -> float:
        return 0.0
