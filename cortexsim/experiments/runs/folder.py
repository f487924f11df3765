"""A run in its own folder: checkpoints while it lasts, and a result and a report when it ends."""

import contextlib
import itertools
import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from cortexsim import topology
from cortexsim._util import atomic, ownership, paths
from cortexsim._util.ownership import OwnFiles
from cortexsim.errors import DataError, StorageError
from cortexsim.experiments.runs import outputs, stimulus_tables
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.runs.outputs import CHECKPOINT, MODEL, RESULT
from cortexsim.io.opening import PathLike
from cortexsim.simulation import Simulation, load

OUTPUTS = (CHECKPOINT, RESULT, MODEL, outputs.RECORD, outputs.FILM, *outputs.REPORT)


class Checkpoints:
    """Saves every few seconds, or more rarely if saving would take over 2% of the run."""

    PERIOD = 3.0

    def __init__(self, path: Path) -> None:
        self._path, self._due = path, 0.0

    def __call__(self, sim: Simulation) -> None:
        if (start := time.monotonic()) >= self._due:
            try:
                sim.save(self._path)
            except StorageError as error:
                # Another program holds the last checkpoint, which will do until the next.
                if not (isinstance(error.__cause__, PermissionError) and self._path.exists()):
                    raise
            now = time.monotonic()
            self._due = now + max(self.PERIOD, 50 * (now - start))


@contextlib.contextmanager
def new_folder(name: str) -> Iterator[Path]:
    """Make the first of runs/NAME-1, runs/NAME-2, ... that is free. It goes if it stays empty.

    Making it at once keeps runs that start together from choosing the same one.
    """
    for number in itertools.count(1):
        folder = Path("runs") / f"{name}-{number}"
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not os.path.lexists(folder):
                raise StorageError(
                    f"Cannot make {folder}: {error.strerror}. Choose another folder with --out."
                ) from error
    try:
        yield folder
    finally:
        with contextlib.suppress(OSError):
            os.removedirs(folder)


def run(
    model: Model | PathLike,
    out: PathLike,
    *,
    overwrite: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> Simulation:
    """Run a model, or one given by name or path, and write its results and report into `out`.

    Examples:
        >>> model = cs.experiments.Model({"graph": "ring:4", "steps": 5, "stimuli": {"count": 500}})
        >>> sim = cs.experiments.run(model, "ring")
        >>> cs.load("ring/result.npz").steps
        5
    """
    folder, model = paths.expanded(out), model if isinstance(model, Model) else Model.load(model)
    outputs.make_way(folder, model, overwrite)
    experiment = Experiment.prepare(model)
    sim = experiment.simulation(threads)
    # Only now is the model known to be sound, and only now may earlier results go.
    with ownership.locked(folder):
        own, earlier = outputs.make_way(folder, model, overwrite)
        own.remove(*earlier)
        if not outputs.holds_model(folder, model):
            _write_model(experiment.model, own)
        return _finish(experiment, sim, own, progress)


def resume(
    out: PathLike,
    *,
    threads: int | None = None,
    progress: bool | None = None,
    source: PathLike | None = None,
    graph: PathLike | None = None,
) -> Simulation:
    """Go on from a folder's last checkpoint. The result is bit-identical to an unbroken run's.

    Args:
        source, graph: where the images or samples, and the graph file, are if they have moved.
            Any other file that is missing is looked for beside them.
    """
    folder = paths.expanded(out)
    if not any((folder / name).is_file() for name in (CHECKPOINT, RESULT, MODEL)):
        raise StorageError(f"{folder} holds no run. Give the folder that `cortexsim run` wrote.")
    if (folder / RESULT).exists() and not (folder / CHECKPOINT).exists():
        return load(folder / RESULT, source=source, threads=threads)
    with ownership.locked(folder):
        if (folder / CHECKPOINT).exists():
            experiment, sim = _interrupted(folder, threads, source, graph)
        else:
            experiment = Experiment.prepare(_located(Model.load(folder / MODEL), source, graph))
            sim = experiment.simulation(threads)
        own = outputs.own_files(folder)
        own.require_replaceable(outputs.planned(experiment.model))
        if MODEL in own:
            _write_model(experiment.model, own)
        return _finish(experiment, sim, own, progress)


def report_again(out: PathLike, source: PathLike | None = None) -> None:
    """Rebuild a finished run's report. `source` is where its images or samples are now."""
    folder = paths.expanded(out)
    if not (folder / RESULT).exists() and (folder / CHECKPOINT).exists():
        raise StorageError(f"The run in {folder} has not finished. `cortexsim resume` finishes it.")
    sim = load(folder / RESULT, source=source)
    _ = sim.stimuli.samples  # Names any source file that has changed or gone.
    with (
        ownership.locked(folder),
        outputs.own_files(folder).writing(*outputs.derived(sim.monitors)),
    ):
        write_report(sim, folder)


def write_report(sim: Simulation, out: PathLike) -> None:
    """Write all that is derived from a result."""
    from cortexsim import plot, report  # matplotlib is slow to import, and only needed now.

    events = range(1, sim.annotations.get("events_done", 0) + 1)
    saved = (Path(out) / outputs.before_event(number)[0] for number in events)
    report.write(sim, out, before=(load(path) for path in saved if path.exists()))
    if "weights" in sim.monitors and len(sim.monitors["weights"].readings) > 1:
        plot.animation(sim).save(Path(out) / outputs.FILM)


def _write_model(model: Model, own: OwnFiles) -> None:
    with own.writing(MODEL):
        atomic.write_text(own.folder / MODEL, model.to_toml(own.folder))


def _interrupted(
    folder: Path, threads: int | None, source: PathLike | None, graph: PathLike | None
) -> tuple[Experiment, Simulation]:
    """The checkpoint and its experiment, whose files must be as they were."""
    sim = load(folder / CHECKPOINT, threads=threads)
    if "model" not in (run := sim.annotations):
        raise StorageError(f"No run wrote {folder / CHECKPOINT}. Open it with cs.load instead.")
    model = _located(Model(run["model"], folder), source, graph)
    if source or graph:
        recipe, done = model.table["stimuli"], model.table["events"][: run["events_done"]]
        changes = [recipe, *(event["stimuli"] for event in done if "stimuli" in event)]
        place = stimulus_tables.place(stimulus_tables.changed(recipe, changes[-1]))
        sim = load(folder / CHECKPOINT, source=place or source, threads=threads)
    _ = sim.stimuli.samples  # Names any source file that has changed.
    experiment = Experiment.prepare(model).through(sim.stimuli.whitening)
    if experiment.fingerprint_with(run["model"]) != run["fingerprint"]:
        raise DataError(
            f"A graph file or an image that {folder / MODEL} names has changed since the run "
            "began, or this version of cortexsim reads it differently. Put the old one back, or "
            "start a new run."
        )
    return experiment, sim


def _located(model: Model, source: PathLike | None, graph: PathLike | None) -> Model:
    """The model with its files where the user says that they are now."""
    table = model.table
    graph_file = next(iter(topology.spec_files(table["graph"])), None)
    pairs = ((stimulus_tables.place(table["stimuli"]), source), (graph_file, graph))
    told = [(old, paths.absolute(new)) for old, new in pairs if new]

    def find(path: Path) -> str:
        given = [place for old, new in told if old == path for place in (new / path.name, new)]
        nearby = [folder / path.name for _, new in told for folder in (new, new.parent)]
        for place in given or [path, *nearby]:
            if place.exists():
                return str(place)
        raise DataError(
            f"The run needs {(given or [path])[-1]}, which is missing. Put it back, or say where "
            "it is now with --images, --samples or --graph (in Python, source= or graph=)."
        )

    return Model(model.relocated(find))


def _finish(
    experiment: Experiment, sim: Simulation, own: OwnFiles, progress: bool | None
) -> Simulation:
    def keep_before_event(sim: Simulation) -> None:
        from cortexsim import report

        state, picture = outputs.before_event(sim.annotations["events_done"] + 1)
        with own.writing(state, picture):
            sim.save(folder / state)
            report.write_picture(sim, folder / picture)

    folder = own.folder
    table = experiment.model.seen_from(folder)
    sim.annotations |= {"model": table, "fingerprint": experiment.fingerprint_with(table)}
    save = Checkpoints(folder / CHECKPOINT)
    try:
        with own.writing(CHECKPOINT):
            save(sim)
            experiment.run(sim, progress=progress, after_step=save, before_event=keep_before_event)
            with own.writing(RESULT):
                sim.save(folder / RESULT)
            with own.writing(*outputs.derived(sim.monitors)):
                write_report(sim, folder)
            with contextlib.suppress(StorageError):  # One that stays behind does no harm.
                own.remove(CHECKPOINT)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"To go on: cortexsim resume {shlex.quote(str(folder))}")
        raise
    for draft in folder.glob(atomic.DRAFTS):
        with contextlib.suppress(OSError):
            draft.unlink()
    return sim
