"""Where a sweep's runs happen: in this process, in joblib's processes, or on a Dask cluster."""

import contextlib
import os
import shutil
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from pathlib import Path
from typing import Any

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from cortexsim._util import checks, extras, limits
from cortexsim._util.threads import default_threads
from cortexsim.errors import SettingError, StorageError
from cortexsim.experiments.sweeps.jobs import Job, Product, perform
from cortexsim.stimuli import Stimuli

Shared = Sequence[Stimuli | None]

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# A worker's libraries and measures, and the samples with what is worked out from them.
WORKER_BYTES, SAMPLE_COPIES = 400 * 2**20, 2


class Workers:
    """This process alone. Subclasses send the runs elsewhere.

    Attributes:
        attempts: how often a run is started before its lost worker counts as its failure.
    """

    attempts = 1

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads

    def capacity(self, stimuli: Shared) -> int:
        """How many runs on such stimuli may be under way."""
        return 1

    def submit(self, job: Job, stimuli: Shared) -> "Future[Product]":
        """Start a run. The future holds an exception only if its worker was lost."""
        future: Future[Product] = Future()
        future.set_result(perform(job, self._threads, *stimuli))
        return future

    def close(self) -> None:
        """Stop whatever is still under way."""


class Processes(Workers):
    """Processes of joblib's. A pool breaks when any worker dies, so each has a pool to itself.

    Stimuli are written once to a private scratch folder, and all workers map that one copy.
    """

    def __init__(self, count: int, threads: int) -> None:
        super().__init__(threads)
        self._count, self._memory = count, limits.available_memory()
        self._scratch = Path(tempfile.mkdtemp(prefix="cortexsim-"))
        self._pools: list[ProcessPoolExecutor] = []
        self._latest: dict[ProcessPoolExecutor, tuple[Future[Product], list[Path | None]]] = {}

    def capacity(self, stimuli: Shared) -> int:
        samples = sum(each.samples.nbytes for each in stimuli if each is not None)
        return max(1, min(self._count, self._memory // (WORKER_BYTES + SAMPLE_COPIES * samples)))

    def submit(self, job: Job, stimuli: Shared) -> "Future[Product]":
        files = [None if each is None else self._share(each) for each in stimuli]
        used = {file for run, its in self._latest.values() if not run.done() for file in its}
        for file in set(self._scratch.iterdir()) - used - set(files):
            with contextlib.suppress(OSError):  # Windows keeps a file that is still mapped.
                file.unlink()
        for pool in [pool for pool, (run, _) in self._latest.items() if run.done()]:
            try:
                return self._start(pool, job, files)
            except BrokenExecutor:
                del self._latest[pool]
        caps = dict.fromkeys(THREAD_LIMITS, str(self._threads))
        pool = ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(), self._scratch), env=caps
        )
        self._pools.append(pool)
        return self._start(pool, job, files)

    def close(self) -> None:
        for run, _ in self._latest.values():
            # A pool that is shut down before it has picked up its run prints a traceback.
            if not (run.running() or run.done()):
                wait([run], timeout=0.5)
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _share(self, stimuli: Stimuli) -> Path:
        file = self._scratch / stimuli.fingerprint
        try:
            if not file.exists():
                joblib.dump(stimuli, file)
        except OSError as error:
            raise StorageError(
                f"Cannot share the stimuli through {self._scratch}: {error.strerror}. "
                "Set TMPDIR to a folder with free space, or use one worker."
            ) from error
        return file

    def _start(
        self, pool: ProcessPoolExecutor, job: Job, files: list[Path | None]
    ) -> "Future[Product]":
        run: Future[Product] = pool.submit(_perform_on_files, job, self._threads, files)
        self._latest[pool] = run, files
        return run


class Cluster(Workers):
    """The workers of a Dask scheduler. Stimuli are sent once, and workers pass them on.

    Stimuli die with the last worker that holds them, and take the runs that wait for them along.
    Such a run is not at fault, so it is started again.
    """

    attempts = 3
    CONNECT_SECONDS = 15

    def __init__(self, address: str) -> None:
        super().__init__()
        if not isinstance(address, str) or not address.strip():
            raise SettingError(
                f"Give the scheduler's address, as tcp://HOST:8786, not {address!r}."
            )
        distributed = extras.require("distributed", "cluster", "Running on a cluster")
        self._address, self._sent = address, dict[str, Any]()
        try:
            self._client = distributed.Client(
                address, timeout=self.CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from error

    def capacity(self, stimuli: Shared) -> int:
        # With its next run already waiting, a worker neither idles nor lets go of the stimuli.
        return 2 * self._slots()

    def submit(self, job: Job, stimuli: Shared) -> "Future[Product]":
        future: Future[Product] = Future()

        def deliver(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except BaseException as error:
                future.set_exception(error)

        try:
            sent = [None if each is None else self._send(each) for each in stimuli]
            # Dask frees the earlier ones as soon as the last run that needs them is over.
            self._sent = {s.fingerprint: there for s, there in zip(stimuli, sent, strict=True) if s}
            self._client.submit(perform, job, 1, *sent, pure=False).add_done_callback(deliver)
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        self._client.close()

    def _send(self, stimuli: Stimuli) -> Any:
        there = self._sent.get(stimuli.fingerprint)
        if there is None or there.status != "finished":
            (there,) = self._client.scatter([stimuli], hash=False)
        return there

    def _slots(self) -> int:
        """The cluster's threads. Jobs may still be queueing, so wait until it has some."""
        while True:
            try:
                if self._client.status != "running":
                    raise OSError("the connection was lost")
                if slots := sum(self._client.nthreads().values()):
                    return int(slots)
            except (OSError, RuntimeError) as error:
                raise self._unreachable(error) from error
            warnings.warn(f"Waiting for a worker to join {self._address}.", stacklevel=1)
            time.sleep(1)

    def _unreachable(self, error: Exception) -> SettingError:
        return SettingError(
            f"Cannot reach the Dask scheduler at {self._address} ({error}). "
            "Check the address and that it is running. Finished runs are kept for the next call."
        )


def hire(workers: int | None, scheduler: str | None, runs: int) -> Workers:
    """The cluster at `scheduler`, or `workers` cores of this machine; by default all."""
    if scheduler is not None:
        if workers is not None:
            raise SettingError("A cluster has its own workers. Give workers or a scheduler.")
        return Cluster(scheduler)
    cores = default_threads() if workers is None else checks.integer("workers", workers, 1, 1024)
    count = min(cores, runs)
    return Workers() if cores == 1 else Processes(count, cores // count)


def _perform_on_files(job: Job, threads: int, files: list[Path | None]) -> Product:
    stimuli = [None if file is None else joblib.load(file, mmap_mode="r") for file in files]
    return perform(job, threads, *stimuli)


def _serve(parent: int, scratch: Path) -> None:
    """Leave Ctrl-C to the sweep, and do not outlive it if it is killed."""

    def watch(sweep: psutil.Process) -> None:
        with contextlib.suppress(psutil.Error):
            while sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a killed worker would leak.
    threading.Thread(target=watch, args=(psutil.Process(parent),), daemon=True).start()
