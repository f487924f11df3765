"""What a learning rule must say."""

from typing import ClassVar

import numpy as np

from cortexsim.topology.wiring import Wiring


class Rule:
    """A Hebbian rule: each weight vector w moves along E[x · learn(u, y, v)].

    A subclass writes `fire` and `learn`, and usually `objective`. Each method gets float32 arrays
    of one shape, (samples,) for one neuron or (neurons, samples) for all, and returns a new array
    of that shape. It keeps neurons apart, has no state, and changes none of its inputs:

        u: the drive w·x.
        y: the message that the neuron sent.
        v: the sum of the messages that it heard, each times its edge's weight.

    Attributes:
        newton: set this if E[u · learn] is negative, as in rules that descend a cost. Plain
            iteration would then run backwards, so `FixedPoint` subtracts E[∂learn/∂u] w.
        annealing: for how many steps per neuron `Accelerated` learning stays noisy.
    """

    newton: ClassVar[bool] = False
    annealing: ClassVar[float] = 3.6

    def fire(self, u: np.ndarray) -> np.ndarray:
        """The output y, which is sent to every neuron that hears this one."""
        raise NotImplementedError

    def reply(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
        """A second message, sent back along the edges on which the first ones came.

        Only rules that write this method have a second round. Their `learn` then gets the
        neuron's own reply as y, and the sum of the replies that reached it as v.
        """
        raise NotImplementedError

    def learn(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The postsynaptic factor, by which each sample is multiplied in the weight update."""
        raise NotImplementedError

    def objective(self, u: np.ndarray, y: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The neuron's share of the quantity that learning climbs, from the first round.

        `learn` should be the derivative in u of the sum over all neurons. A rule that climbs
        nothing can keep this default, which is watched only to see when learning levels off.
        """
        return y * (y + v)

    def coupling(self, wiring: Wiring) -> float | None:
        """How much a neuron's neighbours weigh together, against 1 for itself; None if unknown."""
        return None

    def accept(self, wiring: Wiring) -> None:
        """Raise a GraphError if the rule cannot work on this wiring."""

    def defines(self, method: str) -> bool:
        """Whether this rule writes the method itself."""
        return getattr(type(self), method) is not getattr(Rule, method)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
