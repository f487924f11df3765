"""The download: a zip file that holds the results, and runs again wherever it is unpacked."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from cortexsim._util import paths
from cortexsim.analysis.probes import Probe
from cortexsim.experiments.runs.model import stated
from cortexsim.lab import png, views
from cortexsim.lab.trial import Trial

PICTURE_WIDTH = 1_000


def pack(trials: Sequence[Trial], root: Path) -> bytes:
    """model.toml, result.npz and receptive_fields.png; those of a second map end in -2.

    Args:
        root: the folder of the uploads, which the zip file stands for.
    """

    def base(path: Path) -> Path:
        # Other files stay where they are, so their paths cannot start from the zip file.
        return root if path.is_relative_to(root) else Path(path.anchor)

    files: dict[str, bytes] = {}
    for trial, ending in zip(map(Trial.settled, trials), ("", "-2"), strict=False):
        model, result = trial.model(), root / "result.npz"
        table = model.relocated(lambda path: paths.portable(path, base(path)))
        files[f"model{ending}.toml"] = tomli_w.dumps(stated(table)).encode()
        images = model.override({"graph": None, "events": None}).inputs
        trial.sim.save(result, base=base(images[0]) if images else root)
        files[f"result{ending}.npz"] = result.read_bytes()
        pixels = views.picture(trial, views.FIELDS, Probe()).pixels
        zoom = max(PICTURE_WIDTH // pixels.shape[1], 1)
        files[f"receptive_fields{ending}.png"] = png.encoded(pixels.repeat(zoom, 0).repeat(zoom, 1))
        uploads = (path for path in model.inputs if path.is_relative_to(root))
        files |= {path.relative_to(root).as_posix(): path.read_bytes() for path in uploads}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    return packed.getvalue()
