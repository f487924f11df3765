"""How to step. A rule says what to learn; these say from how many samples, and how far to go.

`update` is local: it takes one neuron's vectors, or all neurons' as rows, and treats rows alike.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from cortexsim._util import checks

if TYPE_CHECKING:
    from cortexsim.rules import Rule


class Problem(NamedTuple):
    """What a learning method may adapt itself to.

    Attributes:
        asymmetry: the share of the coupling that is one-way, and so has no objective to climb.
    """

    rule: "Rule"
    neurons: int
    dims: int
    samples: int
    asymmetry: float


class StepParameters(NamedTuple):
    """The settings of one step.

    Attributes:
        batch: how many samples to present.
        stochastic: the batch is meant to be noisy. It is drawn by contrast, and coarsely rounded.
        momentum: how far ahead of its weights a neuron evaluates the rule.
        damping: how much a neuron holds on to its weights, per unit of the pull on them.
        excess_damping: the same, per unit of its `excess`.
        excess_every: measure `excess` on one block in this many; 0 for none.
        final: the schedule is over, so that learning may stop.
        rate: the factor of the Hebbian mean in the update.
        progress: how far the schedule has come, from 0 to 1.
    """

    batch: int
    stochastic: bool = False
    momentum: float = 0.0
    damping: float = 0.0
    excess_damping: float = 0.0
    excess_every: int = 0
    final: bool = True
    rate: float = 1.0
    progress: float = 1.0


class BatchStatistics(NamedTuple):
    """What a neuron has averaged over a batch. `post` is the rule's postsynaptic factor.

    Attributes:
        hebbian: E[x · post], the right side of Eq. 5; (..., dims).
        objective: the neuron's share of the rule's objective; (..., 1).
        excess: E[u · post − ∂post/∂u]; (..., 1). It is 0 for a Gaussian drive, and tells how
            sharply the objective bends when w turns towards an independent source.
        means: the mean of each signal that the rule's `averaged` names; (..., 1).
    """

    hebbian: np.ndarray
    objective: np.ndarray
    excess: np.ndarray
    means: dict[str, np.ndarray]

    def plus(self, other: "BatchStatistics | None") -> "BatchStatistics":
        if other is None:
            return self
        hebbian, objective, excess = map(np.add, self[:3], other[:3])
        means = {name: mean + other.means[name] for name, mean in self.means.items()}
        return BatchStatistics(hebbian, objective, excess, means)


class Learning:
    """A way to step.

    Attributes:
        step_limit: how many steps after the end of its schedule `run()` gives up.
        turns_only: it changes only the direction of the weights, which must have length 1.
    """

    step_limit: ClassVar[int] = 20_000
    turns_only: ClassVar[bool] = False

    def duration(self, problem: Problem) -> int:
        """The age at which its schedule ends."""
        return 0

    def parameters(self, age: float, problem: Problem) -> StepParameters:
        """The settings of the step that follows `age` steps of learning."""
        raise NotImplementedError

    def update(
        self, w: np.ndarray, statistics: BatchStatistics, step: StepParameters, rule: "Rule"
    ) -> np.ndarray:
        """The raw new weights, before competition, given the statistics gathered at `w`."""
        raise NotImplementedError

    def plateau(self, problem: Problem) -> tuple[int, float]:
        """Over how many steps to average the objective, and what relative gain is a plateau."""
        raise NotImplementedError

    def reopened(self, age: float, problem: Problem) -> float:
        """The age from which to go on after a lesion, a rewiring or another change."""
        return age


@dataclass(frozen=True)
class FixedPoint(Learning):
    """Plain Eq. 5 on all samples: w ← E[x · post]."""

    turns_only: ClassVar[bool] = True

    def parameters(self, age: float, problem: Problem) -> StepParameters:
        return StepParameters(problem.samples, excess_every=int(problem.rule.newton))

    def update(
        self, w: np.ndarray, statistics: BatchStatistics, step: StepParameters, rule: "Rule"
    ) -> np.ndarray:
        if not rule.newton:
            return statistics.hebbian
        return (_across(w, statistics.hebbian) + statistics.excess * w) * _sign(statistics.excess)

    def plateau(self, problem: Problem) -> tuple[int, float]:
        return 100, 1e-4


@dataclass(frozen=True)
class Accelerated(Learning):
    """The fixed points of Eq. 5, reached sooner and usually higher.

    Neurons use momentum and choose their own step sizes. Small, noisy batches first let order
    spread across the map, as annealing does. Then the batches grow until they hold every sample.

    Attributes:
        annealing: the number of noisy steps. None takes the rule's choice. More gives a map
            with fewer defects. With 0 every batch is full, and a finished map stays in place.
        heat: how many times noisier than usual the first steps are. The default suits
            photographs. Strong planted sources freeze into a poor order unless it is 3 or so.
    """

    annealing: int | None = None
    heat: float = 1.0
    turns_only: ClassVar[bool] = True

    # Batches in samples for each dimension, which makes the noise alike in problems of any size.
    HOT_BATCH: ClassVar[int] = 7
    WARM_BATCH: ClassVar[int] = 19
    COLD_BATCH: ClassVar[int] = 100
    COOLING: ClassVar[int] = 70

    def __post_init__(self) -> None:
        object.__setattr__(self, "heat", checks.number("heat", self.heat, 0.1, 100))
        if self.annealing is not None:
            annealing = checks.integer("annealing", self.annealing, 0, 10**6)
            object.__setattr__(self, "annealing", annealing)

    def parameters(self, age: float, problem: Problem) -> StepParameters:
        annealing = self._annealing(problem)
        warmth = min(age / max(annealing, 1), 1)
        chill = min(max(age - annealing, 0) / self.COOLING, 1) if annealing else 1
        per_dimension = _between(self.HOT_BATCH / self.heat, self.WARM_BATCH, warmth)
        batch = round(_between(per_dimension, self.COLD_BATCH, chill) * max(problem.dims, 16))
        final = chill == 1
        # One-way edges push the weights round in circles, which momentum would only widen.
        circling = problem.asymmetry**2
        return StepParameters(
            batch=problem.samples if final else max(batch, 32),
            stochastic=not final,
            momentum=_between(_between(0.945, 0.88, chill), 0.6, circling),
            damping=_between(_between(3.2, 5, chill), 2, circling),
            excess_damping=0.8 * chill**3,
            # A step size needs only a rough `excess`, but Newton's rules need its sign right.
            excess_every=(1 if final else 4) if problem.rule.newton else 8 * (chill > 0),
            final=final,
            progress=warmth if annealing else 1,
        )

    def update(
        self, w: np.ndarray, statistics: BatchStatistics, step: StepParameters, rule: "Rule"
    ) -> np.ndarray:
        # This is Eq. 5 plus a multiple of w, which orthogonalization cannot tell from Eq. 5 at
        # a fixed point. The multiple sets the step size: the larger, the smaller the turn.
        pull = _across(w, statistics.hebbian)
        if rule.newton:
            pull *= _sign(statistics.excess)
        hold = step.damping * length(pull) + step.excess_damping * np.abs(statistics.excess)
        return pull + (hold + 1e-30) * w

    def plateau(self, problem: Problem) -> tuple[int, float]:
        # Small problems can afford to wait longer, and so end nearer to their fixed point.
        work = problem.neurons * problem.dims * problem.samples
        window = min(math.ceil(1e9 / work), 50)
        return window, max(1e-3 / window, 1e-4)

    def duration(self, problem: Problem) -> int:
        annealing = self._annealing(problem)
        return annealing and annealing + self.COOLING

    def reopened(self, age: float, problem: Problem) -> float:
        return min(age, 0.7 * self._annealing(problem))

    def _annealing(self, problem: Problem) -> int:
        if self.annealing is not None:
            return self.annealing
        wanted = round(problem.rule.annealing * min(max(problem.neurons, 64), 256))
        # A step's work grows as neurons × dims², so the largest networks settle for fewer.
        affordable = max(round(2e11 / problem.neurons / problem.dims**2), 100)
        return min(wanted, affordable)


@dataclass(frozen=True)
class Online(Learning):
    """Hebbian learning as the samples come: w ← w + rate · x · post.

    Attributes:
        rate: the learning rate, per sample. Halve it if the map stays noisy.
        batch: how many samples a step adds up.
    """

    rate: float = 1e-3
    batch: int = 1
    step_limit: ClassVar[int] = 1_000_000

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", checks.number("rate", self.rate, 0, above=True))
        object.__setattr__(self, "batch", checks.integer("batch", self.batch, 1))

    def parameters(self, age: float, problem: Problem) -> StepParameters:
        batch = min(self.batch, problem.samples)
        progress = min(age * batch / 20_000, 1)
        return StepParameters(batch, rate=self.rate * batch, progress=progress)

    def update(
        self, w: np.ndarray, statistics: BatchStatistics, step: StepParameters, rule: "Rule"
    ) -> np.ndarray:
        return w + step.rate * statistics.hebbian

    def plateau(self, problem: Problem) -> tuple[int, float]:
        # Whole passes over the samples, so that two averages differ by learning and not by luck.
        passes = math.ceil(20_000 / problem.samples)
        return max(round(passes * problem.samples / self.batch), 20), 3e-3


@dataclass(frozen=True)
class Decaying(Online):
    """`Online` learning whose rate falls to a hundredth, so that the weights come to rest.

    Attributes:
        steps: how many steps the rate takes to fall, along a straight line.
    """

    batch: int = 256
    steps: int = 1000
    step_limit: ClassVar[int] = 20_000

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "steps", checks.integer("steps", self.steps, 1))

    def parameters(self, age: float, problem: Problem) -> StepParameters:
        batch, progress = min(self.batch, problem.samples), min(age / self.steps, 1)
        rate = self.rate * batch * (1 - 0.99 * progress)
        return StepParameters(batch, final=progress == 1, rate=rate, progress=progress)

    def plateau(self, problem: Problem) -> tuple[int, float]:
        return 10, 0.02

    def duration(self, problem: Problem) -> int:
        return self.steps

    def reopened(self, age: float, problem: Problem) -> float:
        return min(age, 0.5 * self.steps)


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
