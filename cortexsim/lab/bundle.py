"""The download: a zip file that holds the results, and runs again wherever it is unpacked."""

import io
import json
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from cortexsim import topology
from cortexsim.io import result_files
from cortexsim.lab import drawing
from cortexsim.lab.trial import Trial
from cortexsim.lab.uploads import Uploads

PICTURE_ZOOM = 6


def pack(trials: Sequence[Trial], uploads: Uploads) -> bytes:
    """model.toml, result.npz and receptive_fields.png; those of a second map end in -2."""
    files: dict[str, bytes] = {}
    for trial, ending in zip(trials, ("", "-2"), strict=False):
        if trial.sim.scheduler.next_phase == "record":
            trial.advance()  # The weights have moved, so the step must be counted.
        files[f"result{ending}.npz"] = _result(trial, uploads.root)
        picture = trial.mosaic.draw(trial.sim.basis)
        files[f"receptive_fields{ending}.png"] = drawing.png(picture, PICTURE_ZOOM)
        text, used = _model(trial, uploads)
        files[f"model{ending}.toml"] = text.encode()
        files |= {uploads.relative(path): path.read_bytes() for path in used}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return packed.getvalue()


def _model(trial: Trial, uploads: Uploads) -> tuple[str, list[Path]]:
    """The model file's text, and the uploads that it names by relative paths."""
    table = {key: value for key, value in trial.model().table.items() if value not in ("", [], {})}
    paths = topology.spec_files(table["graph"])
    table["graph"] = topology.relocated_spec(table["graph"], uploads.relative)
    if isinstance(images := table["stimuli"]["images"], list):
        paths += map(Path, images)
        table["stimuli"]["images"] = [uploads.relative(path) for path in images]
    return tomli_w.dumps(table), [path for path in paths if path.is_relative_to(uploads.root)]


def _result(trial: Trial, root: Path) -> bytes:
    """The saved simulation, which looks for its uploads in the folder where it is opened."""
    path = root / "result.npz"
    trial.sim.save(path)
    header, arrays = result_files.read(path)
    prefix = json.dumps(f"{root}{os.sep}")[1:-1]
    result_files.write(path, json.loads(json.dumps(header).replace(prefix, "")), arrays)
    return path.read_bytes()
