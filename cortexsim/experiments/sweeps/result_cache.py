"""A sweep's folder. Each run has its own, named by its key, so that none replaces another."""

import hashlib
import itertools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cortexsim._util import atomic
from cortexsim.errors import StorageError
from cortexsim.experiments.runs import folder
from cortexsim.experiments.sweeps.jobs import METRICS, Job, Product
from cortexsim.experiments.sweeps.plan import Label
from cortexsim.io.opening import PathLike

INDEX, RUNS, RECORD, TABLE = "cortexsim-sweep.json", "runs", "run.json", "results.csv"
SUMMARIES = (TABLE, "report.html", "claims.md", "figure-*.png")
KEY_DIGITS = 12


class Shelf:
    """Opening one marks the folder as a sweep's, unless it holds results of another kind."""

    def __init__(self, out: PathLike) -> None:
        self.path = Path(out)
        if self.path.is_file():
            raise StorageError(f"{self.path} is a file. Give a folder for the results.")
        if not (self.path / INDEX).exists():
            for found in self._files([*SUMMARIES, *folder.OUTPUTS]):
                raise StorageError(
                    f"{self.path} already holds {found.name}, which no sweep wrote. "
                    "Choose another folder."
                )
            self._list([])
        self._runs = {path.name[-KEY_DIGITS:]: path for path in self._files([f"{RUNS}/*"])}

    def find(self, job: Job) -> dict[str, Any] | None:
        """The job's row, if it has been run here and its files are whole."""
        if (place := self._runs.get(job.key[:KEY_DIGITS])) is None:
            return None
        try:
            record = json.loads((place / RECORD).read_bytes())
            json.loads((place / METRICS).read_bytes())
            proof = [job.key, _digest((place / folder.RESULT).read_bytes())]
            if [record["key"], record["result"]] == proof and (place / folder.MODEL).exists():
                return record["row"] | {"folder": f"{RUNS}/{place.name}"}
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return None

    def keep(self, job: Job, labels: Mapping[str, Label], product: Product) -> dict[str, Any]:
        """Save a finished run, and give its row."""
        words = "-".join(f"{value}"[-24:] for key, value in labels.items() if key != "seed")
        name = re.sub(r"[^A-Za-z0-9.]+", "-", f"{words[:48]}-seed{labels['seed']}").strip("-.")
        short = job.key[:KEY_DIGITS]
        place = self._runs.setdefault(short, self.path / RUNS / f"{name}-{short}")
        record = {
            "key": job.key,
            "version": job.version,
            "result": _digest(product.files[folder.RESULT]),
            "row": product.row,
        }
        for file_name, content in product.files.items():
            with atomic.replacing(place / file_name) as file:
                file.write(content)
        atomic.write_text(place / folder.MODEL, job.experiment.model.to_toml())
        # Written last, because it is what makes the run count.
        atomic.write_text(place / RECORD, json.dumps(record, indent=2) + "\n")
        return product.row | {"folder": f"{RUNS}/{place.name}"}

    def make_way(self, runs: Sequence[str]) -> Path | None:
        """Get ready for a table of these runs. One that lists others is moved aside: to where?"""
        try:
            covered = set(json.loads((self.path / INDEX).read_bytes())["runs"]) <= set(runs)
        except (OSError, ValueError, LookupError, TypeError):
            covered = False
        aside = None
        if not covered and (summaries := self._files(SUMMARIES)):
            places = (self.path / f"earlier-{number}" for number in itertools.count(1))
            aside = next(place for place in places if not place.exists())
            try:
                aside.mkdir()
                for path in summaries:
                    path.rename(aside / path.name)
            except OSError as error:
                raise StorageError(
                    f"Cannot move the earlier table to {aside}: {error.strerror}. "
                    "Close it if it is open, and call the sweep again."
                ) from error
        self._list(runs)
        return aside

    def _list(self, runs: Sequence[str]) -> None:
        atomic.write_text(self.path / INDEX, json.dumps({"runs": list(runs)}, indent=2) + "\n")

    def _files(self, patterns: Sequence[str]) -> list[Path]:
        return [path for pattern in patterns for path in sorted(self.path.glob(pattern))]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
