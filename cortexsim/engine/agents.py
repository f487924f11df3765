"""The agent backend: real Neuron objects, with a postal service between them."""

import copy
from collections.abc import Hashable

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
        self.restore(setup, state | {k: v for k, v in self._added().items() if k not in state})

    def restore(self, setup: Setup, state: State) -> None:
        self.setup, wiring = setup, setup.living
        self.assign(state)
        for k, neuron in enumerate(self.cells):
            vars(neuron).update(
                field=setup.afferents.field(k),
                _synapses=Synapses.of(wiring.labels, wiring.incoming, k),
                _targets=Synapses.of(wiring.labels, wiring.outgoing, k),
            )

    def assign(self, state: State) -> None:
        self._arrays = [name for name, array in state.items() if array.dtype != object]
        for k, neuron in enumerate(self.cells):
            for name in vars(neuron).keys() - STANDARD:
                delattr(neuron, name)
            for name, array in state.items():
                if array[k] is not ...:
                    setattr(neuron, name, copy.deepcopy(array[k]))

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

    def _added(self) -> State:
        """The attributes that a subclass has added, as objects. `...` marks a neuron without it."""
        added: State = {}
        for k, neuron in enumerate(self.cells):
            for name in sorted(vars(neuron).keys() - STANDARD):
                if name not in added:
                    added[name] = np.full(len(self), ..., object)
                added[name][k] = copy.deepcopy(vars(neuron)[name])
        return added
