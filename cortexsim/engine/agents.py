"""The agent backend: real Neuron objects, with a postal service between them."""

import copy
import itertools
from collections.abc import Hashable
from typing import Any

import numpy as np

from cortexsim.engine.network import Network, State, Step
from cortexsim.engine.neuron import Neuron
from cortexsim.engine.setup import Setup
from cortexsim.engine.synapses import Synapses
from cortexsim.errors import SettingError

# What every neuron has, as against what a rule or a subclass adds.
STANDARD = {*vars(Neuron(0, np.ones(1), np.ones(1))), *Neuron.__annotations__}
STANDARD |= {"_synapses", "_targets"}


class Agents(Network):
    name = "agents"

    def __init__(self, setup: Setup, state: State, kind: type[Neuron] = Neuron) -> None:
        if setup.precision != "exact":
            raise SettingError('The agent backend needs precision="exact"; float32 is vectorized.')
        self.rows = range(len(setup.wiring))
        self.cells = [
            kind(label, state["weights"][k].copy(), state["change"][k].copy())
            for k, label in enumerate(setup.wiring.labels)
        ]
        self._arrays: list[str] = []
        self._set(state)
        self.restore(setup, state)

    def restore(self, setup: Setup, state: State) -> None:
        self.setup, wiring = setup, setup.living
        self._remove(set(self._arrays) - state.keys())
        # What a subclass keeps stays as it is, since the user may hold the same objects.
        self._set({name: array for name, array in state.items() if array.dtype != object})
        for k, neuron in enumerate(self.cells):
            vars(neuron).update(
                field=setup.afferents.field(k),
                _synapses=Synapses.of(wiring.labels, wiring.incoming, k),
                _targets=Synapses.of(wiring.labels, wiring.outgoing, k),
            )

    def assign(self, state: State) -> None:
        self._remove({name for neuron in self.cells for name in vars(neuron)} - STANDARD)
        self._set(state)

    def state(self) -> State:
        try:
            arrays = {n: np.array([vars(c)[n] for c in self.cells], float) for n in self._arrays}
        except (TypeError, ValueError) as error:
            raise SettingError(
                "A neuron was given weights or state of another shape than the rest. "
                f"Give it an array of numbers, with {self.setup.stimuli.dims} for the weights."
            ) from error
        return self._added() | arrays

    def begin(self, step: Step) -> None:
        super().begin(step)
        self._senders = [
            np.split(edges.indices, edges.indptr[1:-1])
            for edges in (step.arriving.incoming, step.arriving.outgoing)
        ]

    def send(self, messages: list[np.ndarray], backwards: bool = False) -> None:
        labels = self.setup.wiring.labels
        for neuron, senders in zip(self.cells, self._senders[backwards], strict=True):
            receive = neuron.replies.__setitem__ if backwards else neuron.receive
            for k in senders.tolist():
                receive(labels[k], messages[k])

    def neuron(self, label: Hashable) -> Neuron:
        return self.cells[self.setup.wiring.index[label]]

    def _set(self, state: State) -> None:
        self._arrays = [name for name, array in state.items() if array.dtype != object]
        copies: dict[int, Any] = {}
        for name, array in state.items():
            for neuron, value in zip(self.cells, array, strict=True):
                if value is not ...:
                    setattr(neuron, name, _copied(value, copies))

    def _remove(self, names: set[str]) -> None:
        for neuron, name in itertools.product(self.cells, names):
            vars(neuron).pop(name, None)

    def _added(self) -> State:
        """The attributes that a subclass has added, as objects. `...` marks a neuron without it."""
        names = {name for neuron in self.cells for name in vars(neuron)}
        copies: dict[int, Any] = {}
        return {
            name: np.fromiter((_copied(vars(n).get(name, ...), copies) for n in self.cells), object)
            for name in sorted(names - STANDARD - {*self._arrays})
        }


def _copied(value: Any, copies: dict[int, Any]) -> Any:
    """What several neurons share is copied once. An open file, say, is not copied at all."""
    try:
        return copy.deepcopy(value, copies)
    except TypeError:
        return value
