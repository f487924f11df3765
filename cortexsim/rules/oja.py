"""Oja's rule (1982): Hebbian learning with a decay that holds the weights near length 1."""

# mypy: disable-error-code="override"

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cortexsim.rules.base import Rule, Values
from cortexsim.topology.wiring import Wiring


@dataclass(frozen=True)
class Oja(Rule):
    """Δw ∝ E[y (x − y w)], with y = w·x.

    Each neuron finds the direction in which the samples have most power. If their mean is zero,
    that is their first principal component. It ignores its neighbours.

    Examples:
        >>> x = np.random.default_rng(0).normal(size=(1000, 2)) * [3, 1]
        >>> cloud = cs.Stimuli.from_array(x, whiten=False)
        >>> sim = cs.Simulation(cs.topology.unconnected(1), cloud, cs.rules.Oja())
        >>> outcome = sim.run(200)
        >>> abs(sim.weights).round()  # the cloud's long axis
        array([[1., 0.]])
    """

    needs_white: ClassVar[bool] = False
    unit_weights: ClassVar[bool] = False
    competition: ClassVar[str] = "none"

    def fire(self, u: np.ndarray) -> np.ndarray:
        return u

    def learn(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
        return y

    def averaged(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> Values:
        return {"power": y * y}

    def direction(self, hebbian: np.ndarray, w: np.ndarray, power: np.ndarray) -> np.ndarray:
        """E[y x] − E[y²] w."""
        return hebbian - power * w

    def objective(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
        return y * y / 2

    def coupling(self, wiring: Wiring) -> float:
        return 0.0
