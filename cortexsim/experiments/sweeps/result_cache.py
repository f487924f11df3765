"""A sweep's folder. Each run gets a new folder of its own in it, so that none replaces another."""

import contextlib
import hashlib
import itertools
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from cortexsim._util import atomic
from cortexsim._util.ownership import OwnFiles
from cortexsim.errors import StorageError
from cortexsim.experiments.runs.folder import MODEL, RESULT
from cortexsim.experiments.sweeps.jobs import METRICS, Job, Product

INDEX, FILES = "cortexsim-sweep.json", "cortexsim-sweep-files.json"
RUNS, RECORD, TABLE = "runs", "run.json", "results.csv"
KEY_DIGITS = 12


class ResultCache:
    """Opening one refuses a folder that holds results of another kind."""

    def __init__(self, path: Path) -> None:
        self.path, self.own, self._listed = path, OwnFiles(path / FILES), set[str]()
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            self._listed = set(json.loads((path / INDEX).read_bytes())["runs"])
        if self._listed and not self.own.record.exists():
            # Version 0.1 recorded only its runs. Its summaries are moved aside, never replaced.
            figures = [figure.name for figure in path.glob("figure-*.png")]
            self.own.adopt([TABLE, "report.html", "claims.md", *figures])
        self.own.require_replaceable([TABLE, "report.html", RESULT])

    def find(self, job: Job) -> dict[str, Any] | None:
        """The job's row, if it has been run here and its files are whole."""
        for place in sorted(self.path.glob(f"{RUNS}/*-{job.key[:KEY_DIGITS]}")):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                record = json.loads((place / RECORD).read_bytes())
                json.loads((place / METRICS).read_bytes())
                proof = [job.key, hashlib.sha256((place / RESULT).read_bytes()).hexdigest()]
                if [record["key"], record["result"]] == proof and (place / MODEL).exists():
                    return record["row"] | {"folder": f"{RUNS}/{place.name}"}
        return None

    def keep(self, job: Job, labels: Mapping[str, object], product: Product) -> dict[str, Any]:
        """Save a finished run, and give its row."""
        words = [Path(str(value)).name[-24:] for key, value in labels.items() if key != "seed"]
        name = re.sub(r"[^A-Za-z0-9.]+", "-", f"{'-'.join(words)[:48]}-seed{labels['seed']}")
        place = _unused(self.path / RUNS, f"{name.strip('-.')}-{{}}-{job.key[:KEY_DIGITS]}")
        digest = hashlib.sha256(product.files[RESULT]).hexdigest()
        for file_name, content in product.files.items():
            with atomic.replacing(place / file_name) as file:
                file.write(content)
        settings = {k: v for k, v in job.settings().items() if v not in ("", [], {}, None)}
        atomic.write_text(place / MODEL, tomli_w.dumps(settings))
        record = {"key": job.key, "version": job.version, "result": digest, "row": product.row}
        atomic.write_text(place / RECORD, json.dumps(record, indent=2))  # This makes it count.
        return product.row | {"folder": f"{RUNS}/{place.name}"}

    def make_way(self, runs: Sequence[str]) -> Path | None:
        """Get ready for a table of these runs. One that lists others is moved aside: to where?"""
        dropped = {name[-KEY_DIGITS:] for name in self._listed} - {r[-KEY_DIGITS:] for r in runs}
        aside = _unused(self.path, "earlier-{}")
        for name in self.own.present() if dropped else ():
            try:
                os.renames(self.path / name, aside / name)
            except OSError as error:
                raise StorageError(
                    f"Cannot move {name} to {aside}: {error.strerror}. Close it if it is open."
                ) from error
        atomic.write_text(self.path / INDEX, json.dumps({"runs": list(runs)}, indent=2))
        return aside if aside.exists() else None


def _unused(folder: Path, pattern: str) -> Path:
    places = (folder / pattern.format(number) for number in itertools.count(1))
    return next(place for place in places if not place.exists())
