"""What a worker does with one run. It reads no file of the user's, and answers with plain data."""

import functools
import hashlib
import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from cortexsim import analysis
from cortexsim.errors import CortexsimError, SettingError
from cortexsim.experiments.runs.experiment import Experiment
from cortexsim.experiments.runs.folder import RESULT
from cortexsim.experiments.sweeps.plan import Trial
from cortexsim.stimuli import Stimuli
from cortexsim.topology.wiring import Wiring

METRICS = "metrics.json"
# Code that only shows results. Changing it cannot change a number.
PRESENTATION = ("cli", "lab", "plot", "report")


@dataclass(frozen=True)
class Product:
    """A run's cells of the table, and its files by name. A failed run has only an "error"."""

    row: dict[str, Any]
    files: dict[str, bytes]

    @classmethod
    def failure(cls, cause: BaseException | str) -> "Product":
        if isinstance(cause, MemoryError):
            cause = "Out of memory. Use fewer workers, neurons or samples."
        explained = isinstance(cause, CortexsimError | str)
        return cls({"error": str(cause) if explained else repr(cause)}, {})


@dataclass(frozen=True, eq=False)
class Job:
    """A run without its stimuli, which are large and shared, and so travel by themselves."""

    experiment: Experiment
    trial: Trial
    fingerprint: str
    version: str

    @classmethod
    def split(cls, experiment: Experiment, trial: Trial) -> tuple["Job", list[Stimuli | None]]:
        stimuli = [experiment.stimuli, *(event.stimuli for event in experiment.events)]
        bare = _with_stimuli(experiment, [None] * len(stimuli))
        return cls(bare, trial, experiment.fingerprint, code_version()), stimuli

    @property
    def key(self) -> str:
        """Equal for two jobs only if their settings, their data and the code are."""
        facts = [self.fingerprint, self.version, self.trial.__name__]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def perform(job: Job, threads: int, *stimuli: Stimuli | None) -> Product:
    """Learn, measure and save. Whatever goes wrong becomes part of the answer."""
    try:
        return _perform(job, threads, stimuli)
    except Exception as error:
        return Product.failure(error)


@functools.cache
def code_version() -> str:
    """The release with a digest of its source, because a checkout changes between releases."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for parts in sorted(path.relative_to(package).parts for path in package.rglob("[!.]*.py")):
        if parts[0].removesuffix(".py") not in PRESENTATION:
            digest.update(package.joinpath(*parts).read_text("utf-8").encode())
    return f"{metadata.version('cortexsim')}+{digest.hexdigest()[:12]}"


def _perform(job: Job, threads: int, stimuli: Sequence[Stimuli | None]) -> Product:
    if job.version != code_version():
        raise SettingError(
            f"The worker has cortexsim {code_version()}, and the sweep {job.version}. "
            "Install the same version everywhere, and restart Python and the workers."
        )
    start = time.perf_counter()
    experiment = _with_stimuli(job.experiment, stimuli)
    sim, numbers = job.trial(experiment, threads)
    sim.annotations |= {"model": experiment.model.table, "fingerprint": job.fingerprint}
    with tempfile.TemporaryDirectory() as scratch:
        sim.save(Path(scratch, RESULT))
        result = Path(scratch, RESULT).read_bytes()
    measures = analysis.measure(sim)
    row = {
        "neurons": len(sim.graph),
        "coupling": sim.rule.coupling(Wiring.of(sim.graph)),
        "stopped": sim.outcome.reason,
        "steps_run": sim.steps,
        "objective": sim.objective,
        **numbers,
        **measures.scalars(),
        "seconds": round(time.perf_counter() - start, 3),
    }
    metrics = json.dumps(measures.to_json(), indent=2) + "\n"
    return Product(row, {RESULT: result, METRICS: metrics.encode()})


def _with_stimuli(experiment: Experiment, stimuli: Sequence[Any]) -> Experiment:
    first, *later = stimuli
    events = (replace(event, stimuli=s) for event, s in zip(experiment.events, later, strict=True))
    return replace(experiment, stimuli=first, events=tuple(events))
