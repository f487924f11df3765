"""Everything that a simulation holds between two steps, to and from its file."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cortexsim._util import checks
from cortexsim.engine.asynchrony import Schedule
from cortexsim.engine.network import State
from cortexsim.engine.neuron import Neuron
from cortexsim.engine.progress import Progress
from cortexsim.engine.rule_contract import initial_state
from cortexsim.engine.setup import Setup, require_kind
from cortexsim.errors import LimitError
from cortexsim.io import graph_records, result_files
from cortexsim.io.opening import PathLike
from cortexsim.io.result_files import Arrays, Header
from cortexsim.rules import Nonlinearity
from cortexsim.simulation import own_code, settings
from cortexsim.simulation.monitors import Monitor, Monitors
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring, frozen_copy

HISTORY = ("objective", "change", "batch")
COUNTERS = ("age", "drawn", "final_steps", "reason")
# A setup's choices, by their names in a file.
CHOICES = {"rule": "rule", "learning": "learning", "decorrelation": "competition"}
# The parts of the state whose arrays go by their bare names, for other programs to find.
BARE = ("weights", "change")


@dataclass
class Snapshot:
    setup: Setup
    state: State
    backend: str
    neuron: type[Neuron]
    progress: Progress = field(default_factory=Progress)
    monitors: Monitors = field(default_factory=Monitors)
    annotations: dict[str, Any] = field(default_factory=dict)


def write(path: PathLike, snapshot: Snapshot, readouts: Arrays, base: PathLike | None) -> None:
    """Save the snapshot, with `readouts` that spare a reader of the file from deriving them."""
    setup, progress = snapshot.setup, snapshot.progress
    graph, arrays = graph_records.record(setup.graph, "graph")
    stimuli, samples = setup.stimuli.record(base or result_files.folder_of(path))
    arrays |= {f"stimuli_{name}": array for name, array in samples.items()}
    arrays |= {f"history_{name}": progress.history()[name] for name in HISTORY}
    attributes = {}
    for name, array in snapshot.state.items():
        if array.dtype == object:
            attributes[name] = [own_code.encode(name, value) for value in array]
        else:
            arrays[name if name in BARE else f"state_{name}"] = array
    for key, monitor in snapshot.monitors.items():
        arrays |= {f"monitor_{key}": monitor.values, f"monitor_{key}_steps": monitor.steps}
    tables = {kind: _table(kind, getattr(setup, name)) for kind, name in CHOICES.items()}
    if tables["decorrelation"].get("graph") is not None:
        inhibitory, edges = graph_records.record(tables["decorrelation"]["graph"], "inhibitory")
        tables["decorrelation"]["graph"] = inhibitory
        arrays |= edges
    header = {
        **tables,
        "defaults": setup.defaults,
        "graph": graph,
        "stimuli": stimuli,
        "schedule": dataclasses.asdict(setup.schedule),
        "backend": snapshot.backend,
        "own_neuron": snapshot.neuron is not Neuron,
        "attributes": attributes,
        "precision": setup.precision,
        "seed": setup.seed,
        "progress": {name: getattr(progress, name) for name in COUNTERS},
        "monitors": {
            k: [m.signal, m.every, m.rows, m.samples] for k, m in snapshot.monitors.items()
        },
        "changes": progress.changes,
        "annotations": graph_records.encode(snapshot.annotations),
    }
    result_files.write(path, header, arrays | {"alive": setup.alive} | readouts)


def read(
    path: PathLike,
    workers: int,
    source: PathLike | None,
    own: dict[str, Any],
    neuron: type[Neuron] | None,
) -> Snapshot:
    """A saved snapshot. `own` and `neuron` give back the code that the file only names."""
    header, arrays = result_files.read(path)
    try:
        snapshot = _restored(_upgraded(header), arrays, workers, source, path)
    except LimitError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise result_files.damaged(path, repr(error)) from error
    for name, choice in own.items():
        require_kind(name, choice)
        if isinstance(getattr(snapshot.setup, name), own_code.Unsaved):
            given: dict[str, Any] = {
                name: snapshot.setup.suited(choice) if name == "rule" else choice
            }
            snapshot.setup = dataclasses.replace(snapshot.setup, **given)
    setup = snapshot.setup
    if own and not isinstance(setup.rule, own_code.Unsaved):
        _ = setup.averaged
        setup.check()
        snapshot.state = initial_state(setup.rule, snapshot.state["weights"]) | snapshot.state
    if neuron is not None:
        snapshot.neuron = neuron
        for name in header["attributes"]:
            own_code.require_whole(name, snapshot.state[name])
    if header["version"] == 1:
        snapshot.progress.reason = snapshot.progress.verdict(setup)
    return snapshot


def _upgraded(header: Header) -> Header:
    if header["version"] == 1:
        header |= {"defaults": [], "attributes": {}}
        header["monitors"] = {name: [name, every] for name, every in header["monitors"].items()}
        header["progress"]["reason"] = None
    return header


def _table(kind: str, value: Any) -> Header:
    table = settings.table(kind, value)
    if table is not None and not isinstance(table.get("nonlinearity"), Nonlinearity):
        return table
    # Measures must know whether a user's rule was a competitive one, even without its code.
    traits = {name: getattr(value, name) for name in ("drive", "unit_weights") if kind == "rule"}
    return {"own": repr(value), **traits}


def _choice(kind: str, table: Header) -> Any:
    if "own" not in table:
        return settings.build(kind, table)
    stand_in = own_code.STAND_INS[kind](table["own"], kind)
    vars(stand_in).update({key: table[key] for key in ("drive", "unit_weights") if key in table})
    return stand_in


def _restored(
    header: Header, arrays: Arrays, workers: int, source: PathLike | None, path: PathLike
) -> Snapshot:
    def named(prefix: str) -> Arrays:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    graph = graph_records.restore(header["graph"], arrays, "graph")
    if (inhibitory := header["decorrelation"].get("graph")) is not None:
        header["decorrelation"]["graph"] = graph_records.restore(inhibitory, arrays, "inhibitory")
    folder = result_files.folder_of(path)
    setup = Setup(
        graph=frozen_copy(graph),
        wiring=Wiring.of(graph),
        alive=arrays["alive"].astype(bool).reshape(len(graph)),
        stimuli=Stimuli.from_record(header["stimuli"], named("stimuli_"), source, folder),
        **{name: _choice(kind, header[kind]) for kind, name in CHOICES.items()},
        schedule=Schedule(**header["schedule"]),
        precision=checks.choice("precision", header["precision"], ("exact", "float32")),
        seed=checks.integer("seed", header["seed"]),
        workers=workers,
        defaults=tuple(header["defaults"]),
    )
    state = {name: arrays[name] for name in BARE} | named("state_")
    state = {name: array.astype(float).reshape(len(graph), -1) for name, array in state.items()}
    vectors = np.array([state[name] for name in BARE])
    if vectors.shape[-1] != setup.stimuli.dims or not np.isfinite(vectors).all():
        raise ValueError("the weights do not fit the graph and the stimuli")
    for name, values in header["attributes"].items():
        state[name] = np.fromiter(map(own_code.decode, values), object, len(graph))
    monitors = Monitors({key: Monitor(*given) for key, given in header["monitors"].items()})
    for key, monitor in monitors.items():
        steps, values = arrays[f"monitor_{key}_steps"].tolist(), arrays[f"monitor_{key}"]
        monitor.readings = dict(zip(steps, values, strict=True))
    progress = Progress(
        **{name: arrays[f"history_{name}"].tolist() for name in HISTORY},
        **{name: header["progress"][name] for name in COUNTERS},
        changes=[(step, description) for step, description in header["changes"]],
    )
    neuron = own_code.UnsavedNeuron if header["own_neuron"] else Neuron
    annotations = graph_records.decode(header["annotations"])
    return Snapshot(setup, state, header["backend"], neuron, progress, monitors, annotations)
