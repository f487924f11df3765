"""One neuron. Read it beside Fig. 1 of the paper: x → u → f(u) → ε."""

from collections.abc import Hashable

import numpy as np

from cortexsim.engine.backend import Lesson
from cortexsim.engine.block import Block, signal
from cortexsim.engine.inhibition import Claim, inhibited
from cortexsim.learning import Evidence

Inbox = dict[Hashable, np.ndarray]
NOTHING_YET = np.empty(0, np.float32)


class Neuron:
    """Owns its weights, sees the stimulus, and knows of other neurons only what they send it.

    A signal has a value for each sample of the latest block. It is empty until its phase has run.

    Attributes:
        label: its node in the graph.
        weights: its unit weight vector w; (dims,). All zeros once it is lesioned.
        change: how the weights changed in the last step.
        ahead: the weights at which this step evaluates the rule; w itself without momentum.
        synapses: for each neuron that it hears, the edge's weight a.
        targets: for each neuron that hears it, the edge's weight.
        u, y, v: the drive w·x, the output f(u), and the neighbourhood input Σ a y.
        inbox: each sender's y.
        answer, replies: its own second message and those that reached it, if the rule has them.
        evidence: its running means over this step's blocks.
        proposal: its raw update, before and during decorrelation.
        inhibitors: the claim of each neuron that inhibits it, under lateral inhibition.
    """

    lesson: Lesson

    def __init__(self, label: Hashable, weights: np.ndarray, change: np.ndarray) -> None:
        self.label = label
        self.weights = self.ahead = self.proposal = weights
        self.change = change
        self.synapses: dict[Hashable, float] = {}
        self.targets: dict[Hashable, float] = {}
        self.u = self.y = self.v = self.answer = NOTHING_YET
        self.inbox: Inbox = {}
        self.replies: Inbox = {}
        self.inhibitors: dict[Hashable, Claim] = {}
        self.evidence: Evidence | None = None

    def begin(self, lesson: Lesson) -> None:
        self.lesson, self.evidence = lesson, None
        self.ahead = lesson.look_ahead(self.weights, self.change)
        self._rounded = lesson.arithmetic.rounded(self.ahead)

    def present(self, block: Block) -> None:
        """Eq. 1: u = w·x."""
        self.block = block
        self.u = block.drive(self._rounded)
        self.y = self.v = self.answer = NOTHING_YET
        self.inbox, self.replies = {}, {}

    def fire(self) -> np.ndarray:
        """Eq. 1: y = f(u). What this returns is sent to every neuron that hears this one."""
        self.y = signal(self.lesson.rule.fire(self.u), self.u)
        return self.y

    def receive(self, sender: Hashable, message: np.ndarray) -> None:
        self.inbox[sender] = message

    def listen(self) -> None:
        """Eq. 2: v = Σ a y, over the messages that arrived."""
        self.v = self._total(self.inbox, self.synapses)

    def reply(self) -> np.ndarray:
        """What this returns is sent back to every neuron in the inbox."""
        self.answer = signal(self.lesson.rule.reply(self.u, self.y, self.v), self.u)
        return self.answer

    def learn(self) -> None:
        """Eqs. 3 and 5: add this block to the mean of x f′(u) ε."""
        first = latest = (self.y, self.v)
        if self.answer.size:
            latest = (self.answer, self._total(self.replies, self.targets))
        found = self.block.evidence(self.lesson.rule, self.u, first, latest)
        self.evidence = found.plus(self.evidence)

    def propose(self) -> np.ndarray:
        """The weights that it would take if it were alone."""
        return self.lesson.update(self.ahead, self.evidence)

    def yield_to_inhibitors(self, strengths: np.ndarray, population: int) -> None:
        """Turn away from the neurons that respond as it does."""
        claims = self.inhibitors.values()
        directions = np.array([claim.direction for claim in claims]).reshape(-1, len(self.weights))
        others = Claim(directions, np.array([claim.give for claim in claims]).reshape(-1, 1))
        self.proposal = inhibited(Claim.of(self.proposal, np.True_), others, strengths, population)

    @property
    def x(self) -> np.ndarray:
        """The latest block of stimuli: (samples, dims)."""
        return self.block.x if self.u.size else np.empty((0, len(self.weights)))

    def _total(self, messages: Inbox, strengths: dict[Hashable, float]) -> np.ndarray:
        total = np.zeros_like(self.u)
        for sender, message in messages.items():
            total += strengths[sender] * message
        return signal(total, self.u)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.label!r}, hearing {len(self.synapses)}>"
