"""The vectorized backend: what the neurons do, on a matrix with a row for each."""

from collections.abc import Hashable

import numpy as np
from scipy import sparse

from cortexsim._util import kernels, threads
from cortexsim.engine.agents import partners
from cortexsim.engine.backend import Activity, Lesson
from cortexsim.engine.block import Block, signal
from cortexsim.engine.inhibition import Claim, inhibited
from cortexsim.engine.neuron import NOTHING_YET, Neuron
from cortexsim.learning import Evidence
from cortexsim.topology.wiring import Wiring


class Sheet:
    """Every neuron's signals for one block: (neurons, samples). See `Neuron` for their names."""

    evidence: Evidence

    def __init__(self, lesson: Lesson, arriving: Wiring, rounded: np.ndarray) -> None:
        self.rule, self.arriving, self._rounded = lesson.rule, arriving, rounded
        self.u = self.y = self.v = self.answer = NOTHING_YET

    def present(self, block: Block) -> None:
        self.block = block
        self.u = block.drive(self._rounded)

    def fire(self) -> None:
        self.y = signal(self.rule.fire(self.u), self.u)

    def deliver(self) -> None:
        self.v = _totals(self.arriving.incoming, self.y)

    def reply(self) -> None:
        self.answer = signal(self.rule.reply(self.u, self.y, self.v), self.u)

    def learn(self) -> None:
        first = latest = (self.y, self.v)
        if self.answer.size:
            latest = (self.answer, _totals(self.arriving.outgoing, self.answer))
        self.evidence = self.block.evidence(self.rule, self.u, first, latest)


class Vectorized:
    """See `Backend` for what each method does."""

    parallel = True

    def __init__(self, wiring: Wiring, weights: np.ndarray, change: np.ndarray) -> None:
        self._wiring = wiring
        self._weights = self._ahead = self._proposals = weights
        self._change = change
        self._shown: Sheet | None = None
        self._evidence: Evidence | None = None
        self._inhibition: tuple[Wiring | None, Claim] | None = None

    def connect(self, wiring: Wiring) -> None:
        self._wiring = wiring

    def begin(self, lesson: Lesson, arriving: Wiring) -> None:
        self._lesson, self._arriving, self._evidence = lesson, arriving, None
        self._ahead = lesson.look_ahead(self._weights, self._change)
        self._rounded = lesson.arithmetic.rounded(self._ahead)

    def activity(self) -> Activity:
        return Sheet(self._lesson, self._arriving, self._rounded)

    def follow(self, activity: Activity) -> None:
        assert isinstance(activity, Sheet)
        self._shown = activity

    def absorb(self, activity: Activity) -> None:
        assert isinstance(activity, Sheet)
        self._evidence = activity.evidence.plus(self._evidence)

    def evidence(self) -> Evidence:
        assert self._evidence is not None
        return self._evidence

    def propose(self, moving: np.ndarray) -> None:
        self._proposals = self._lesson.update(self._ahead, self._evidence)
        if not moving.all():
            # Not in place: the update may be the evidence itself, which is still needed.
            self._proposals = np.where(moving[:, None], self._proposals, self._weights)

    def inhibit(self, wiring: Wiring | None, moving: np.ndarray, workers: int) -> None:
        sent = Claim.of(self._proposals, moving)

        def turn(rows: slice) -> np.ndarray:
            if wiring is None:
                senders: slice | np.ndarray = slice(None)
                strengths = 1 - np.eye(rows.stop - rows.start, len(moving), rows.start)
            else:
                senders = np.unique(wiring.incoming[rows].indices)
                strengths = wiring.incoming[rows][:, senders].toarray()
            return inhibited(sent.rows(rows), sent.rows(senders), strengths, len(moving))

        turned = threads.in_order(turn, threads.slices(len(moving), 128), workers)
        self._proposals = np.where(moving[:, None], np.concatenate(list(turned)), self._proposals)
        self._inhibition = wiring, sent

    def proposals(self) -> np.ndarray:
        return self._proposals

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        return self._weights, self._change

    def commit(self, weights: np.ndarray, change: np.ndarray) -> None:
        self._weights, self._change = weights, change

    def neuron(self, label: Hashable) -> Neuron:
        wiring, sheet = self._wiring, self._shown
        k = wiring.index[label]
        neuron = Neuron(wiring.labels[k], self._weights[k].copy(), self._change[k].copy())
        neuron.ahead, neuron.proposal = self._ahead[k].copy(), self._proposals[k].copy()
        neuron.synapses = partners(wiring, wiring.incoming, k)
        neuron.targets = partners(wiring, wiring.outgoing, k)
        if self._evidence is not None:
            neuron.evidence = Evidence(*(mean[k].copy() for mean in self._evidence))
        if self._inhibition is not None:
            lateral, sent = self._inhibition
            inhibitors = partners(lateral, lateral.incoming, k) if lateral else wiring.labels
            neuron.inhibitors = {j: sent.rows(wiring.index[j]) for j in inhibitors if j != label}
        if sheet is None:
            return neuron
        neuron.lesson, neuron.block = self._lesson, sheet.block
        for name in ("u", "y", "v", "answer"):
            if getattr(sheet, name).size:
                setattr(neuron, name, getattr(sheet, name)[k])
        if sheet.v.size:
            senders = partners(wiring, sheet.arriving.incoming, k)
            neuron.inbox = {j: sheet.y[wiring.index[j]] for j in senders}
        if sheet.answer.size:
            repliers = partners(wiring, sheet.arriving.outgoing, k)
            neuron.replies = {j: sheet.answer[wiring.index[j]] for j in repliers}
        return neuron


def _totals(matrix: sparse.csr_array, messages: np.ndarray) -> np.ndarray:
    totals = np.empty_like(messages)
    strengths = matrix.data.astype(np.float32)
    kernels.add_messages(matrix.indptr, matrix.indices, strengths, messages, totals)
    return signal(totals, messages)
