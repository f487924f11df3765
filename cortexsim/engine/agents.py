"""The agent backend: real Neuron objects, with a postal service between them."""

from collections.abc import Hashable

import numpy as np
from scipy import sparse

from cortexsim.engine.backend import Activity, Lesson
from cortexsim.engine.block import Block
from cortexsim.engine.inhibition import Claim
from cortexsim.engine.neuron import Neuron
from cortexsim.learning import Evidence
from cortexsim.topology.wiring import Wiring


class Agents:
    """See `Backend` and `Activity` for what each method does."""

    parallel = False

    def __init__(
        self, wiring: Wiring, weights: np.ndarray, change: np.ndarray, kind: type[Neuron] = Neuron
    ) -> None:
        self._neurons = {
            label: kind(label, weights[k].copy(), change[k].copy())
            for k, label in enumerate(wiring.labels)
        }
        self._wiring: Wiring | None = None
        self.connect(wiring)

    def connect(self, wiring: Wiring) -> None:
        if wiring is not self._wiring:
            self._wiring = wiring
            for k, neuron in enumerate(self._neurons.values()):
                neuron.synapses = partners(wiring, wiring.incoming, k)
                neuron.targets = partners(wiring, wiring.outgoing, k)

    def begin(self, lesson: Lesson, arriving: Wiring) -> None:
        self._senders = [partners(arriving, arriving.incoming, k) for k in range(len(arriving))]
        for neuron in self._neurons.values():
            neuron.begin(lesson)

    def activity(self) -> Activity:
        return self

    def present(self, block: Block) -> None:
        for neuron in self._neurons.values():
            neuron.present(block)

    def fire(self) -> None:
        self._sent = {label: neuron.fire() for label, neuron in self._neurons.items()}

    def deliver(self) -> None:
        for neuron, senders in zip(self._neurons.values(), self._senders, strict=True):
            for sender in senders:
                neuron.receive(sender, self._sent[sender])
            neuron.listen()

    def reply(self) -> None:
        for neuron in self._neurons.values():
            answer = neuron.reply()
            for sender in neuron.inbox:
                self._neurons[sender].replies[neuron.label] = answer

    def learn(self) -> None:
        for neuron in self._neurons.values():
            neuron.learn()

    def follow(self, activity: Activity) -> None:
        """The neurons hold their own signals."""

    def absorb(self, activity: Activity) -> None:
        """The neurons have added up their own evidence."""

    def evidence(self) -> Evidence:
        gathered = [neuron.evidence for neuron in self._neurons.values()]
        return Evidence(*map(np.array, zip(*gathered, strict=True)))

    def propose(self, moving: np.ndarray) -> None:
        for neuron, moves in zip(self._neurons.values(), moving, strict=True):
            neuron.proposal = neuron.propose() if moves else neuron.weights

    def inhibit(self, wiring: Wiring | None, moving: np.ndarray, workers: int) -> None:
        neurons = list(self._neurons.values())
        sent = {n.label: Claim.of(n.proposal, moving[k]) for k, n in enumerate(neurons)}
        for k, neuron in enumerate(neurons):
            if wiring is None:
                strengths = dict.fromkeys(sent, 1.0)
                del strengths[neuron.label]
            else:
                strengths = partners(wiring, wiring.incoming, k)
            neuron.inhibitors = {label: sent[label] for label in strengths}
            if moving[k]:
                neuron.yield_to_inhibitors(np.array(list(strengths.values())), len(sent))

    def proposals(self) -> np.ndarray:
        return np.array([neuron.proposal for neuron in self._neurons.values()], float)

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        neurons = self._neurons.values()
        return np.array([n.weights for n in neurons]), np.array([n.change for n in neurons])

    def commit(self, weights: np.ndarray, change: np.ndarray) -> None:
        for k, neuron in enumerate(self._neurons.values()):
            neuron.weights, neuron.change = weights[k].copy(), change[k].copy()

    def neuron(self, label: Hashable) -> Neuron:
        return self._neurons[label]


def partners(wiring: Wiring, matrix: sparse.csr_array, row: int) -> dict[Hashable, float]:
    """One row of `wiring.incoming` or `wiring.outgoing`, as weights by label."""
    edges = slice(matrix.indptr[row], matrix.indptr[row + 1])
    labels = [wiring.labels[k] for k in matrix.indices[edges]]
    return dict(zip(labels, matrix.data[edges].tolist(), strict=True))
