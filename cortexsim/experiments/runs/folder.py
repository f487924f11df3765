"""A run in its own folder: checkpoints while it lasts, and a result and a report when it ends."""

import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

from cortexsim._util import atomic
from cortexsim.errors import DataError, StorageError
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import Model
from cortexsim.io.opening import PathLike
from cortexsim.simulation import Simulation, load

MODEL, CHECKPOINT, RESULT = "model.toml", "checkpoint.npz", "result.npz"
OUTPUTS = (
    *(CHECKPOINT, RESULT, "before_event_*.npz", "before_event_*.png", "receptive_fields.png"),
    *("forming.gif", "report.html", "metrics.json", "neurons.csv", MODEL),
)


class Checkpoints:
    """Saves every few seconds, or more rarely if saving would take over 2% of the run."""

    PERIOD = 3.0

    def __init__(self, path: Path) -> None:
        self._path, self._due = path, 0.0

    def __call__(self, sim: Simulation) -> None:
        if (start := time.monotonic()) >= self._due:
            sim.save(self._path)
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
    """Run a model, or one given by name or path, and write its results and report into `out`."""
    folder = Path(out)
    if not overwrite:
        _require_no_results(folder)
    experiment = Experiment.prepare(model if isinstance(model, Model) else Model.load(model))
    sim = experiment.simulation(threads)
    # Only now is the model known to be sound, and only now may earlier results go.
    if not overwrite:
        _require_no_results(folder)
    _remove(folder, *OUTPUTS[:-1])
    atomic.write_text(folder / MODEL, experiment.model.to_toml())
    return _finish(experiment, sim, folder, progress)


def resume(
    out: PathLike, *, threads: int | None = None, progress: bool | None = None
) -> Simulation:
    """Go on from a folder's last checkpoint, to the same bits as an unbroken run."""
    folder = Path(out)
    saved = next((path for path in (folder / CHECKPOINT, folder / RESULT) if path.exists()), None)
    if saved is None and not (folder / MODEL).is_file():
        raise StorageError(f"{folder} holds no run. Give the folder that `cortexsim run` wrote.")
    if saved == folder / RESULT:
        return load(saved, threads=threads)
    if saved is None:
        experiment = Experiment.prepare(Model.load(folder / MODEL))
        return _finish(experiment, experiment.simulation(threads), folder, progress)
    sim = load(saved, threads=threads)
    if "model" not in sim.annotations:
        raise StorageError(f"{saved} was not written by a run. Open it with cs.load instead.")
    _ = sim.stimuli.samples  # Names any source file that has changed or gone.
    experiment = Experiment.prepare(Model(sim.annotations["model"]))
    if experiment.fingerprint != sim.annotations["fingerprint"]:
        raise DataError(
            f"A graph file or an image that {folder / MODEL} names has changed since the run "
            "began. Put the old one back, or start a new run."
        )
    return _finish(experiment, sim, folder, progress)


def result(out: PathLike, source: PathLike | None = None) -> Simulation:
    """The finished simulation in a run's folder. `source` is where its images are now."""
    folder = Path(out)
    if not (folder / RESULT).exists() and (folder / CHECKPOINT).exists():
        raise StorageError(f"The run in {folder} has not finished. `cortexsim resume` finishes it.")
    return load(folder / RESULT, source=source)


def write_report(sim: Simulation, out: PathLike) -> None:
    """Write all that is derived from a result."""
    from cortexsim import plot, report  # matplotlib is slow to import, and only needed now.

    report.write(sim, out)
    if "weights" in sim.monitors and len(sim.monitors["weights"].readings) > 1:
        plot.animation(sim).save(Path(out) / "forming.gif")


def _finish(
    experiment: Experiment, sim: Simulation, folder: Path, progress: bool | None
) -> Simulation:
    def keep_before_event(sim: Simulation) -> None:
        from cortexsim import report

        name = f"before_event_{sim.annotations['events_done'] + 1}"
        sim.save(folder / f"{name}.npz")
        report.write_picture(sim, folder / f"{name}.png")

    sim.annotations |= {"model": experiment.model.table, "fingerprint": experiment.fingerprint}
    checkpoints = Checkpoints(folder / CHECKPOINT)
    checkpoints(sim)
    experiment.run(sim, progress=progress, after_step=checkpoints, before_event=keep_before_event)
    sim.save(folder / RESULT)
    write_report(sim, folder)
    _remove(folder, CHECKPOINT, atomic.DRAFTS)
    return sim


def _require_no_results(folder: Path) -> None:
    if found := [path.name for pattern in OUTPUTS for path in folder.glob(pattern)]:
        unfinished = " `cortexsim resume` finishes that run." if CHECKPOINT in found else ""
        raise StorageError(
            f"{folder} already holds {found[0]}. Choose another folder, or replace the earlier "
            f"results with --overwrite (overwrite=True in Python).{unfinished}"
        )


def _remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        try:
            path.unlink()
        except OSError as error:
            raise StorageError(f"Cannot remove {path}: {error.strerror}.") from error
