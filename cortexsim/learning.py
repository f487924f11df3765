"""How to step. A rule says what to learn; these say from how many samples, and how far to go.

`update` is local: it takes one neuron's vectors, or all neurons' as rows, and treats rows alike.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cortexsim import checks
from cortexsim.rules import Rule


class Problem(NamedTuple):
    """What a learning method may adapt itself to."""

    rule: Rule
    neurons: int
    dims: int
    samples: int


class Pace(NamedTuple):
    """The settings of one step.

    Attributes:
        batch: how many samples to present.
        rough: the batch is there to be noisy. It is drawn by contrast, and rounded more coarsely.
        momentum: how far ahead of its weights a neuron evaluates the rule.
        inertia: how much a neuron holds on to its weights, per unit of the pull on them.
        stiffness: the same, per unit of its objective's curvature.
        final: the schedule is over, so that learning may stop.
    """

    batch: int
    rough: bool = False
    momentum: float = 0.0
    inertia: float = 0.0
    stiffness: float = 0.0
    final: bool = True


class Evidence(NamedTuple):
    """What a neuron has averaged over a batch. `post` is the rule's postsynaptic factor.

    Attributes:
        hebbian: E[x · post], the right side of Eq. 5; (..., dims).
        objective: the neuron's share of the rule's objective; (..., 1), as are the next two.
        excess: E[u · post − ∂post/∂u], which is 0 for a Gaussian drive.
        curvature: how sharply the objective bends when w turns, averaged over all directions.
    """

    hebbian: np.ndarray
    objective: np.ndarray
    excess: np.ndarray
    curvature: np.ndarray

    def plus(self, other: "Evidence | None") -> "Evidence":
        return self if other is None else Evidence(*map(np.add, self, other))


class Learning:
    """A way to step. `step_limit` is where `run()` gives up."""

    step_limit: ClassVar[int] = 20_000

    def pace(self, age: float, problem: Problem) -> Pace:
        """The settings of the step that follows `age` steps of learning."""
        raise NotImplementedError

    def update(self, w: np.ndarray, evidence: Evidence, pace: Pace, rule: Rule) -> np.ndarray:
        """The raw new weights, before decorrelation, given the evidence gathered at `w`."""
        raise NotImplementedError

    def patience(self, problem: Problem) -> int:
        """Over how many steps to average the objective when looking for a plateau."""
        raise NotImplementedError

    def reopened(self, age: float, problem: Problem) -> float:
        """The age from which to go on after a lesion, a rewiring or another change."""
        return age


@dataclass(frozen=True)
class FixedPoint(Learning):
    """Plain Eq. 5 on all samples: w ← E[x · post]."""

    def pace(self, age: float, problem: Problem) -> Pace:
        return Pace(problem.samples)

    def update(self, w: np.ndarray, evidence: Evidence, pace: Pace, rule: Rule) -> np.ndarray:
        if not rule.newton:
            return evidence.hebbian
        step = _across(w, evidence.hebbian) + evidence.excess * w
        return step * _sign(evidence.excess)

    def patience(self, problem: Problem) -> int:
        return 100


@dataclass(frozen=True)
class Accelerated(Learning):
    """The fixed points of Eq. 5, reached sooner and usually higher.

    Neurons use momentum and choose their own step sizes. Small, noisy batches first let order
    spread across the map, as annealing does. Then the batches grow until they hold every sample.

    Attributes:
        annealing: the number of noisy steps. None takes the rule's choice. More gives a map
            with fewer defects.
    """

    annealing: int | None = None

    # Batches in samples for each dimension, which makes the noise alike in problems of any size.
    HOT_BATCH: ClassVar[int] = 6
    WARM_BATCH: ClassVar[int] = 16
    COLD_BATCH: ClassVar[int] = 90

    def __post_init__(self) -> None:
        if self.annealing is not None:
            annealing = checks.integer("annealing", self.annealing, 0, 10**6)
            object.__setattr__(self, "annealing", annealing)

    def pace(self, age: float, problem: Problem) -> Pace:
        annealing, cooling = self._lengths(problem)
        warmth = min(age / max(annealing, 1), 1)
        chill = min(max(age - annealing, 0) / cooling, 1)
        per_dimension = _between(self.HOT_BATCH, self.WARM_BATCH, warmth)
        batch = round(_between(per_dimension, self.COLD_BATCH, chill) * max(problem.dims, 16))
        final = chill == 1
        return Pace(
            batch=problem.samples if final else batch,
            rough=not final,
            momentum=_between(0.945, 0.88, chill),
            inertia=_between(3.7, 4, chill),
            stiffness=_between(0.1, 1, chill),
            final=final,
        )

    def update(self, w: np.ndarray, evidence: Evidence, pace: Pace, rule: Rule) -> np.ndarray:
        # This is Eq. 5 plus a multiple of w, which orthogonalization cannot tell from Eq. 5 at
        # a fixed point. The multiple sets the step size: the larger, the smaller the turn.
        pull = _across(w, evidence.hebbian)
        if rule.newton:
            pull *= _sign(evidence.excess)
        hold = pace.inertia * length(pull) + pace.stiffness * np.abs(evidence.curvature)
        return pull + hold * w

    def patience(self, problem: Problem) -> int:
        # Small problems can afford to wait longer, and so end nearer to their fixed point.
        work = problem.neurons * problem.dims * problem.samples
        return min(math.ceil(1e9 / work), 50)

    def reopened(self, age: float, problem: Problem) -> float:
        annealing, _ = self._lengths(problem)
        return min(age, 0.7 * annealing)

    def _lengths(self, problem: Problem) -> tuple[int, int]:
        annealing = problem.rule.annealing if self.annealing is None else self.annealing
        return annealing, 50 + annealing // 14


@dataclass(frozen=True)
class Online(Learning):
    """Hebbian learning as the samples come: w ← w + rate · x · post.

    Attributes:
        rate: the learning rate, per sample. Halve it if the map stays noisy.
        batch: how many samples a step adds up.
    """

    rate: float = 2e-4
    batch: int = 1
    step_limit: ClassVar[int] = 1_000_000

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", checks.number("rate", self.rate, 0, 1000, above=True))
        object.__setattr__(self, "batch", checks.integer("batch", self.batch, 1))

    def pace(self, age: float, problem: Problem) -> Pace:
        return Pace(min(self.batch, problem.samples))

    def update(self, w: np.ndarray, evidence: Evidence, pace: Pace, rule: Rule) -> np.ndarray:
        return w + self.rate * pace.batch * evidence.hebbian

    def patience(self, problem: Problem) -> int:
        # Whole passes over the samples, so that two averages differ by learning and not by luck.
        passes = math.ceil(20_000 / problem.samples)
        return max(round(passes * problem.samples / self.batch), 20)


def length(vectors: np.ndarray) -> np.ndarray:
    """The length of each vector along the last axis: (..., 1)."""
    return np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A lesioned neuron's zeros stay zeros."""
    return vectors / np.maximum(length(vectors), 1e-150)


def _across(w: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - (vectors * w).sum(axis=-1, keepdims=True) * w


def _sign(values: np.ndarray) -> np.ndarray:
    return np.where(values < 0, -1.0, 1.0)


def _between(start: float, end: float, fraction: float) -> float:
    return float(start * (end / start) ** fraction)
