"""The one mechanism behind sweep, compare and reproduce: do the runs that are missing."""

import contextlib
import functools
import json
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from tqdm import tqdm

from cortexsim import report, topology
from cortexsim.errors import CortexsimError
from cortexsim.experiments.runs import stimulus_tables
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.sweeps.executors import Shared, Workers, hire
from cortexsim.experiments.sweeps.jobs import Job, Product
from cortexsim.experiments.sweeps.plan import Run
from cortexsim.experiments.sweeps.result_cache import TABLE, Shelf
from cortexsim.experiments.sweeps.results import Results
from cortexsim.io.opening import PathLike
from cortexsim.simulation.simulation import bar_is_hidden
from cortexsim.stimuli import Stimuli


def execute(
    runs: Sequence[Run],
    out: PathLike,
    workers: int | None,
    scheduler: str | None,
    progress: bool | None,
) -> Results:
    """Do those of the runs that `out` does not hold yet, and write the table of them all."""
    with (
        contextlib.closing(hire(workers, scheduler, len(runs))) as hired,
        tqdm(total=len(runs), disable=bar_is_hidden(progress), unit=" runs", smoothing=0) as bar,
    ):
        shelf = Shelf(out)
        dispatcher = _Dispatcher(runs, shelf, hired, bar)
        try:
            dispatcher.work()
        except KeyboardInterrupt as interrupt:
            dispatcher.collect(block=False)
            interrupt.add_note(f"Finished runs are kept in {shelf.path}. To go on, call it again.")
            raise
    rows = [dispatcher.rows[run] for run in runs]
    earlier = shelf.make_way([row["folder"] for row in rows if "folder" in row])
    settings = tuple(dict.fromkeys(key for run in runs for key in run.labels if key != "seed"))
    results = Results(shelf.path, settings, rows, dispatcher.reused, earlier)
    report.write_csv(shelf.path / TABLE, results.table())
    return results


class _Dispatcher:
    """Prepares one run ahead of the workers, so that few stimuli are in memory at a time."""

    def __init__(self, runs: Sequence[Run], shelf: Shelf, workers: Workers, bar: tqdm) -> None:
        self.rows: dict[Run, dict[str, Any]] = {}
        self.reused = 0
        self._shelf, self._workers, self._bar = shelf, workers, bar
        self._waiting = deque(_by_stimuli(runs))
        self._running: dict[Future[Product], tuple[Run, Job]] = {}
        self._losses: Counter[Run] = Counter()
        self._stimuli: dict[str, Stimuli] = {}

    def work(self) -> None:
        while self._waiting or self._running:
            if self._waiting:
                self._start(self._waiting.popleft())
            self.collect(block=not self._waiting)

    def collect(self, block: bool) -> None:
        """Save the runs that have ended. With `block`, give one a second to do so."""
        # An endless wait would not notice Ctrl-C on Windows.
        ended, _ = wait(self._running, 1 if block else 0, FIRST_COMPLETED)
        for future in ended:
            run, job = self._running[future]
            if (cause := future.exception()) is not None:
                self._lose(run, cause)
            elif (product := future.result()).files:
                self._end(run, self._shelf.keep(job, run.labels, product))
            else:
                self._end(run, product.row)
            del self._running[future]

    def _start(self, run: Run) -> None:
        try:
            job, stimuli = self._prepare(run)
        except Exception as error:
            self._end(run, Product.failure(error).row)
            return
        if (row := self._shelf.find(job)) is not None:
            self.reused += 1
            self._end(run, row)
            return
        # A run that has been lost twice goes alone, in case it is what kills the workers.
        alone = self._losses[run] >= 2
        while len(self._running) >= (1 if alone else self._workers.capacity(stimuli)):
            self.collect(block=True)
        self._running[self._workers.submit(job, stimuli)] = run, job
        while alone and self._running:
            self.collect(block=True)

    def _prepare(self, run: Run) -> tuple[Job, Shared]:
        if isinstance(run.model, CortexsimError):
            raise run.model
        job, stimuli = Job.split(Experiment.prepare(run.model, self._stimuli), run.trial)
        self._stimuli = {key: each for key, each in self._stimuli.items() if each in stimuli}
        return job, stimuli

    def _lose(self, run: Run, cause: BaseException) -> None:
        self._losses[run] += 1
        if self._losses[run] < self._workers.attempts:
            self._waiting.appendleft(run)
            return
        detail = " ".join(f"{type(cause).__name__}: {cause}".split())[:200]
        advice = f"The worker was lost, perhaps killed for lack of memory. {detail}"
        self._end(run, Product.failure(advice).row)

    def _end(self, run: Run, cells: dict[str, Any]) -> None:
        status = "failed" if "error" in cells else "done"
        self.rows[run] = run.labels | {"status": status} | cells
        self._bar.update()


def _by_stimuli(runs: Sequence[Run]) -> list[Run]:
    """The runs, with those that share stimuli next to each other."""

    @functools.cache
    def size(spec: str) -> int:
        try:
            return len(topology.build(spec))
        except CortexsimError:
            return 1

    groups: dict[str, list[Run]] = {}
    for run in runs:
        recipe = None
        # A run that cannot be prepared will say why when its turn comes.
        with contextlib.suppress(CortexsimError):
            if not isinstance(run.model, CortexsimError):
                table = run.model.table
                neurons = size(table["graph"])
                recipe = stimulus_tables.resolved(table["stimuli"], neurons, table["seed"])
        groups.setdefault(json.dumps(recipe, default=str), []).append(run)
    return [run for group in groups.values() for run in group]
