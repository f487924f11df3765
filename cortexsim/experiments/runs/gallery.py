"""The model files that come with cortexsim."""

import tomllib
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the folder inside the package; a source checkout has it alongside.
FOLDER = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def descriptions() -> dict[str, str]:
    return {
        name: tomllib.loads(path.read_text("utf-8"))["description"]
        for name, path in paths().items()
    }
