"""The one mechanism behind sweep, compare and reproduce: do the runs that are missing."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from tqdm import tqdm

from cortexsim import report, topology
from cortexsim._util import atomic, ownership, paths
from cortexsim.errors import CortexsimError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.model import Model
from cortexsim.experiments.sweeps.executors import executor_for
from cortexsim.experiments.sweeps.jobs import Job, Product, failure, split
from cortexsim.experiments.sweeps.plan import Run
from cortexsim.experiments.sweeps.result_cache import FILES, RUNS, TABLE, ResultCache
from cortexsim.experiments.sweeps.results import Results
from cortexsim.io.opening import PathLike
from cortexsim.simulation.simulation import bar_is_hidden

LOST = "The worker was lost, perhaps killed for lack of memory."


def execute(
    runs: Sequence[Run],
    out: PathLike,
    workers: int | None,
    scheduler: str | None,
    progress: bool | None,
    further: Callable[[Results], Sequence[Run]] = lambda _: (),
) -> Results:
    """Do those of the runs that `out` does not hold yet, and write the table of them all.

    `further` sees the results so far, and gives the runs that they call for, until there are none.
    """
    rows: dict[Run, dict[str, Any]] = {}
    running: dict[Future[Product], tuple[Run, Job]] = {}
    folder, reused = paths.expanded(out), set[Run]()

    def end(run: Run, cells: dict[str, Any]) -> None:
        rows[run] = run.labels | {"status": "failed" if "error" in cells else "done"} | cells
        bar.update()

    def wait_until_fewer_than(count: int) -> None:
        # An endless wait would not notice Ctrl-C on Windows.
        while len(running) >= count or any(future.done() for future in running):
            for future in wait(running, 1, FIRST_COMPLETED).done:
                run, job = running.pop(future)
                lost = "Cancelled." if future.cancelled() else future.exception()
                product = failure(f"{LOST} {lost}"[:300]) if lost else future.result()
                end(run, cache.keep(job, run.labels, product) if product.files else product.row)

    def do(batch: Sequence[Run]) -> None:
        made: dict[str, Any] = {}
        for run in _by_stimuli(batch):
            try:
                if isinstance(run.model, CortexsimError):
                    raise run.model
                experiment = Experiment.prepare(run.model, made)
            except Exception as error:
                end(run, failure(error).row)
                continue
            job, stimuli = split(experiment, run.procedure, folder.resolve() / RUNS / "run")
            made = {key: each for key, each in made.items() if each in stimuli}
            if (row := cache.find(job)) is not None:
                reused.add(run)
                end(run, row)
                continue
            wait_until_fewer_than(capacity := executor.capacity(stimuli))
            running[executor.submit(job, stimuli)] = run, job
            wait_until_fewer_than(capacity + 1)
        wait_until_fewer_than(1)

    def results(earlier: Path | None = None) -> Results:
        settings = tuple(dict.fromkeys(key for run in runs for key in run.labels if key != "seed"))
        inputs = {path for run in runs if isinstance(run.model, Model) for path in run.model.inputs}
        return Results(folder, settings, [rows[run] for run in runs], len(reused), earlier, inputs)

    with (
        contextlib.closing(executor_for(workers, scheduler, len(runs))) as executor,
        ownership.locked(folder),
        tqdm(total=len(runs), disable=bar_is_hidden(progress), unit=" runs", smoothing=0) as bar,
    ):
        cache = ResultCache(folder)
        try:
            do(runs)
            while batch := further(results()):
                runs, bar.total = [*runs, *batch], len(runs) + len(batch)
                do(batch)
        except KeyboardInterrupt as interrupt:
            wait_until_fewer_than(len(running) + 1)
            interrupt.add_note(f"Finished runs are kept in {folder}. To go on, call it again.")
            raise
        done = results(cache.make_way([row["folder"] for row in rows.values() if "folder" in row]))
        with cache.own.writing(TABLE):
            table = {name: list(map(done.shown, column)) for name, column in done.table().items()}
            report.write_csv(folder / TABLE, table)
    return done


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a study's page and figures, over none but those of an earlier call."""
    with ownership.locked(folder), ownership.OwnFiles(folder / FILES).writing(*files):
        for name, content in files.items():
            with atomic.replacing(folder / name) as file:
                file.write(content)


def _by_stimuli(runs: Sequence[Run]) -> list[Run]:
    """The runs, with those that share stimuli next to each other, so that each set is made once."""
    size = functools.cache(lambda spec: len(topology.build(spec)))

    def recipe(run: Run) -> str:
        with contextlib.suppress(CortexsimError):  # The run will say why when its turn comes.
            if isinstance(run.model, Model):
                table = run.model.table
                neurons = size(table["graph"])
                return str(stimulus_tables.resolved(table["stimuli"], neurons, table["seed"]))
        return ""

    return sorted(runs, key=recipe)
