"""Everything that a simulation holds between two steps, to and from its file."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np

from cortexsim._util import checks
from cortexsim.engine.asynchrony import Schedule
from cortexsim.engine.backend import Lesson
from cortexsim.engine.neuron import Neuron
from cortexsim.engine.progress import Progress
from cortexsim.engine.setup import Setup
from cortexsim.errors import LimitError, StorageError
from cortexsim.io import graph_records, result_files
from cortexsim.io.opening import PathLike
from cortexsim.io.result_files import Arrays, Header
from cortexsim.rules import Nonlinearity, Rule
from cortexsim.simulation import settings
from cortexsim.simulation.monitors import Monitor
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring

HISTORY = ("objective", "change", "batch")
COUNTERS = ("age", "drawn", "final_steps")


@dataclass
class Snapshot:
    graph: nx.Graph
    setup: Setup
    weights: np.ndarray
    change: np.ndarray
    backend: str
    neuron: type[Neuron]
    progress: Progress = field(default_factory=Progress)
    monitors: dict[str, Monitor] = field(default_factory=dict)
    changes: list[tuple[int, str]] = field(default_factory=list)
    annotations: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class UnsavedRule(Rule):
    """Stands for a user's own rule, whose code a file cannot hold."""

    description: str

    def fire(self, u: np.ndarray, *messages: np.ndarray) -> np.ndarray:
        raise StorageError(
            f"This result was learned with your own rule, {self}, and a file holds no code. "
            "To run on, pass the rule again: cs.load(path, rule=...)."
        )

    learn = fire  # type: ignore[assignment]

    def __repr__(self) -> str:
        return self.description


class UnsavedNeuron(Neuron):
    """Stands for a user's own class of neuron."""

    def begin(self, lesson: Lesson) -> None:
        raise StorageError(
            "This result was learned with your own class of neuron, and a file holds no code. "
            "To run on, pass the class again: cs.load(path, neuron=...)."
        )


def write(
    path: PathLike, snapshot: Snapshot, readouts: Arrays, base: PathLike | None = None
) -> None:
    """Save the snapshot, with `readouts` that spare a reader of the file from deriving them."""
    setup, progress = snapshot.setup, snapshot.progress
    graph, arrays = graph_records.record(snapshot.graph, "graph")
    stimuli, samples = setup.stimuli.record(base or result_files.folder_of(path))
    arrays |= {f"stimuli_{name}": array for name, array in samples.items()}
    arrays |= {f"history_{name}": progress.history()[name] for name in HISTORY}
    arrays |= {"weights": snapshot.weights, "change": snapshot.change, "alive": setup.alive}
    for signal, monitor in snapshot.monitors.items():
        arrays |= {f"monitor_{signal}": monitor.values, f"monitor_{signal}_steps": monitor.steps}
    tables = {kind: _table(kind, getattr(setup, kind)) for kind in settings.KINDS}
    if tables["decorrelation"].get("graph") is not None:
        inhibitory, edges = graph_records.record(tables["decorrelation"]["graph"], "inhibitory")
        tables["decorrelation"]["graph"] = inhibitory
        arrays |= edges
    header = {
        **tables,
        "graph": graph,
        "stimuli": stimuli,
        "schedule": dataclasses.asdict(setup.schedule),
        "backend": snapshot.backend,
        "own_neuron": snapshot.neuron is not Neuron,
        "precision": setup.precision,
        "seed": setup.seed,
        "progress": {name: getattr(progress, name) for name in COUNTERS},
        "monitors": {signal: monitor.every for signal, monitor in snapshot.monitors.items()},
        "changes": snapshot.changes,
        "annotations": graph_records.encode(snapshot.annotations),
    }
    result_files.write(path, header, arrays | readouts)


def read(path: PathLike, workers: int, source: PathLike | None) -> Snapshot:
    header, arrays = result_files.read(path)
    try:
        return _restored(header, arrays, workers, source, result_files.folder_of(path))
    except LimitError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise result_files.damaged(path, repr(error)) from error


def _table(kind: str, value: object) -> Header:
    table = settings.table(kind, value)
    if table is not None and not isinstance(table.get("nonlinearity"), Nonlinearity):
        return table
    if kind != "rule":
        raise StorageError(f"Cannot save {value!r}. Use one of the built-in kinds of {kind}.")
    return {"own": repr(value)}


def _restored(
    header: Header, arrays: Arrays, workers: int, source: PathLike | None, base: PathLike
) -> Snapshot:
    graph = graph_records.restore(header["graph"], arrays, "graph")
    samples = {k.removeprefix("stimuli_"): v for k, v in arrays.items() if k.startswith("stimuli_")}
    rule, decorrelation = header["rule"], header["decorrelation"]
    if decorrelation.get("graph") is not None:
        decorrelation["graph"] = graph_records.restore(decorrelation["graph"], arrays, "inhibitory")
    setup = Setup(
        wiring=Wiring.of(graph),
        alive=arrays["alive"].astype(bool).reshape(len(graph)),
        stimuli=Stimuli.from_record(header["stimuli"], samples, source, base),
        rule=UnsavedRule(rule["own"]) if "own" in rule else settings.build("rule", rule),
        learning=settings.build("learning", header["learning"]),
        decorrelation=settings.build("decorrelation", decorrelation),
        schedule=Schedule(**header["schedule"]),
        precision=header["precision"],
        seed=checks.integer("seed", header["seed"]),
        workers=workers,
    )
    state = np.array([arrays["weights"], arrays["change"]], float)
    if state.shape != (2, len(graph), setup.stimuli.dims) or not np.isfinite(state).all():
        raise ValueError("the weights do not fit the graph and the stimuli")
    monitors = {signal: Monitor(signal, every) for signal, every in header["monitors"].items()}
    for signal, monitor in monitors.items():
        steps, values = arrays[f"monitor_{signal}_steps"].tolist(), arrays[f"monitor_{signal}"]
        monitor.readings = dict(zip(steps, values, strict=True))
    history = {name: arrays[f"history_{name}"].tolist() for name in HISTORY}
    return Snapshot(
        graph=graph,
        setup=setup,
        weights=state[0],
        change=state[1],
        backend=header["backend"],
        neuron=UnsavedNeuron if header["own_neuron"] else Neuron,
        progress=Progress(**history, **{name: header["progress"][name] for name in COUNTERS}),
        monitors=monitors,
        changes=[(step, description) for step, description in header["changes"]],
        annotations=graph_records.decode(header["annotations"]),
    )
