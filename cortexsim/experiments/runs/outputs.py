"""The files in a run's folder, and which of them a run may replace."""

import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cortexsim._util.ownership import OwnFiles
from cortexsim.errors import CortexsimError, StorageError
from cortexsim.experiments.runs.model import Model, stated
from cortexsim.io import graph_records, result_files

MODEL, CHECKPOINT, RESULT = "model.toml", "checkpoint.npz", "result.npz"
RECORD, FILM = "cortexsim-run.json", "forming.gif"
# The report's files, each with a sign by which one of ours is known where there is no record.
REPORT = {
    "receptive_fields.png": b"Matplotlib",
    "orientation_map.png": b"Matplotlib",
    "report.html": "· cortexsim".encode(),
    "metrics.json": b'"alive":',
    "neurons.csv": b"neuron,alive,",
}


def before_event(number: int) -> tuple[str, str]:
    return f"before_event_{number}.npz", f"before_event_{number}.png"


def derived(monitors: Iterable[str]) -> list[str]:
    """The files that are made from a result with these monitors."""
    return [*REPORT, *[FILM] * ("weights" in monitors)]


def planned(model: Model) -> list[str]:
    """The files that running the model writes, apart from the model file."""
    table = model.table
    events = [name for k in range(len(table["events"])) for name in before_event(k + 1)]
    return [CHECKPOINT, RESULT, *events, *derived(table["monitors"])]


def own_files(folder: Path) -> OwnFiles:
    """What runs wrote in the folder. Sweeps and version 0.1 keep no record, but a result tells."""
    own = OwnFiles(folder / RECORD)
    for name in () if own.record.exists() else (CHECKPOINT, RESULT):
        with suppress(CortexsimError, OSError, ValueError, LookupError):
            header = result_files.read(folder / name)[0]
            if name == RESULT:
                signs = {file: REPORT.get(file, b"GIF") for file in derived(header["monitors"])}
                found = [file for file in signs if (folder / file).is_file()]
                own.adopt(file for file in found if signs[file] in (folder / file).read_bytes())
            run = graph_records.decode(header["annotations"])
            model = run["model"]
            # A run may have come to one more event since its checkpoint.
            events = range(1, min(run["events_done"] + 1, len(model["events"])) + 1)
            own.adopt([name, *(file for number in events for file in before_event(number))])
            if tomllib.loads((folder / MODEL).read_text("utf-8")) == stated(model):
                own.adopt([MODEL])
    return own


def make_way(folder: Path, model: Model, overwrite: bool) -> tuple[OwnFiles, list[str]]:
    """The folder's record, and the earlier files to remove. Refuses if anything would be lost."""
    own = own_files(folder)
    spared = [MODEL] if holds_model(folder, model) else []
    earlier = [name for name in own.present() if name not in spared]
    names = [name for name in (MODEL, *planned(model), *earlier) if name not in spared]
    for source in model.inputs:
        if _same(source, folder) and folder.is_dir():
            raise StorageError(
                f"The run takes its images from {folder}, so its own pictures would count as "
                "images next time. Choose another folder, or one inside it."
            )
        for name in names:
            if _same(source, folder / name):
                raise StorageError(
                    f"The run reads {folder / name}, and would replace it. "
                    "Choose another folder, or rename the file."
                )
    own.require_replaceable(names)
    if earlier and not overwrite:
        unfinished = " `cortexsim resume` finishes that run." if CHECKPOINT in earlier else ""
        raise StorageError(
            f"{folder} already holds a run. Choose another folder, or replace the earlier "
            f"results with --overwrite (overwrite=True in Python).{unfinished}"
        )
    return own, earlier


def holds_model(folder: Path, model: Model) -> bool:
    """Whether the folder's model file is the one being run, unaltered, and so can stay as it is."""
    return bool(
        model.file and _same(model.file, folder / MODEL) and Model.load(model.file) == model
    )


def _same(one: Path, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False
