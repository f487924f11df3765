"""What a neuron is told at the start of a step, and how the rule is applied to it."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cortexsim.engine.exact import Arithmetic
from cortexsim.errors import RuleError
from cortexsim.learning import BatchStatistics, Learning, StepParameters, unit
from cortexsim.rules import Rule

if TYPE_CHECKING:
    from cortexsim.engine.neuron import Neuron

NUDGE = 2.0**-7


@dataclass(frozen=True)
class StepContext:
    """The same for every neuron. It says nothing about the network."""

    rule: Rule
    learning: Learning
    parameters: StepParameters
    arithmetic: Arithmetic

    def look_ahead(self, weights: np.ndarray, change: np.ndarray) -> np.ndarray:
        """The weights at which to evaluate the rule: where the last change is heading."""
        return self.constrained(weights + self.parameters.momentum * change)

    def constrained(self, weights: np.ndarray) -> np.ndarray:
        return unit(weights) if self.rule.unit_weights else weights


class LocalRule:
    """The rule for one neuron. It hands each method the further values that the method names."""

    def __init__(self, neuron: "Neuron") -> None:
        self._neuron, self._context, self._rule = neuron, neuron.context, neuron.context.rule

    def _signal(self, method: str, u: np.ndarray, *messages: np.ndarray) -> np.ndarray:
        return _as_signal(self._call(method, u.dtype, u, *messages), u, method)

    fire, relay, reply, learn, objective = (
        functools.partialmethod(_signal, "fire"),
        functools.partialmethod(_signal, "relay"),
        functools.partialmethod(_signal, "reply"),
        functools.partialmethod(_signal, "learn"),
        functools.partialmethod(_signal, "objective"),
    )

    def averaged(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> dict[str, np.ndarray]:
        named = self._call("averaged", u.dtype, u, y, v)
        return {name: _as_signal(values, u, "averaged") for name, values in named.items()}

    def statistics(self, hebbian: np.ndarray, y: np.ndarray, v: np.ndarray) -> BatchStatistics:
        """The latest block's part of the batch's means. `y` and `v` are what `learn` was given."""
        neuron, block, u = self._neuron, self._neuron.block, self._neuron.u
        objective = block.mean(self.objective(u, neuron.y, neuron.v))
        excess = np.zeros_like(objective)
        if block.excess_share:
            # A finite difference spares every rule from writing a second derivative.
            slope = (self.learn(u + NUDGE, y, v) - neuron.post) * (1 / NUDGE)
            excess = block.excess_share * block.mean(u * neuron.post - slope)
        means = {name: block.mean(values) for name, values in self.averaged(u, y, v).items()}
        return BatchStatistics(hebbian, objective, excess, means)

    def updated_weights(self) -> np.ndarray:
        neuron, context = self._neuron, self._context
        assert neuron.evidence is not None, "each step presents at least one block"
        direction = self._call("direction", float, neuron.evidence.hebbian)
        statistics = neuron.evidence._replace(hebbian=direction)
        return context.learning.update(neuron.ahead, statistics, context.parameters, self._rule)

    def updated_state(self) -> dict[str, np.ndarray]:
        return self._call("adapt", float)

    def _call(self, method: str, dtype: Any, *given: np.ndarray) -> Any:
        named = {name: self._value(name, dtype) for name in self._rule.further_inputs(method)}
        return getattr(self._rule, method)(*given, **named)

    def _value(self, name: str, dtype: Any) -> Any:
        neuron = self._neuron
        if name in ("progress", "rate"):
            return getattr(self._context.parameters, name)
        if neuron.evidence is not None and name in neuron.evidence.means:
            return neuron.evidence.means[name].copy()
        # A copy, so that no rule can write to a neuron.
        return np.array(neuron.ahead if name == "w" else getattr(neuron, name), dtype)


def _as_signal(values: np.ndarray, u: np.ndarray, method: str) -> np.ndarray:
    values = np.asarray(values, u.dtype, order="C")
    if values.shape != u.shape:
        raise RuleError(
            f"The rule's {method} was given arrays of shape {u.shape} and returned "
            f"{values.shape}. It must return one value for each value of u."
        )
    values.setflags(write=False)
    return values
