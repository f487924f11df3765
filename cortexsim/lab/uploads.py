"""The files that one tab has uploaded, in a temporary folder of its own."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from cortexsim._util import atomic
from cortexsim.errors import CortexsimError, DataError, LimitError

MOST_BYTES_AT_ONCE = 50_000_000
MOST_BYTES_KEPT = 250_000_000

# A file's name, as the browser gave it, and its content.
File = tuple[str, bytes]


class Uploads:
    """Everything lies under `root`/uploads, as it will beside a downloaded model file."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(
            prefix="cortexsim-lab-", ignore_cleanup_errors=True
        )
        self.root = Path(self._temporary.name)
        self._count = self._bytes = 0

    @contextlib.contextmanager
    def trying(self, files: Sequence[File]) -> Iterator[list[Path]]:
        """Yield the files' paths in a new folder, which is kept only if the block succeeds."""
        size = sum(len(content) for _, content in files)
        if not files:
            raise DataError("No file arrived. Choose it again.")
        if size > MOST_BYTES_AT_ONCE or self._bytes + size > MOST_BYTES_KEPT:
            raise LimitError(
                f"The lab takes {MOST_BYTES_AT_ONCE // 10**6} MB at once, and "
                f"{MOST_BYTES_KEPT // 10**6} MB in all. Use smaller files, or `cortexsim run`."
            )
        self._count += 1
        folder = self.root / "uploads" / str(self._count)
        files = sorted(files)
        paths = [folder / _safe_name(k, name) for k, (name, _) in enumerate(files, 1)]
        try:
            for path, (_, content) in zip(paths, files, strict=True):
                with atomic.replacing(path) as file:
                    file.write(content)
            yield paths
        except CortexsimError as error:
            shutil.rmtree(folder, ignore_errors=True)
            message = str(error)
            for path, (name, _) in zip(paths, files, strict=True):
                message = message.replace(str(path), name).replace(path.name, name)
            raise type(error)(message.replace(str(folder), "the upload")) from error
        self._bytes += size

    def relative(self, path: str | Path) -> str:
        """An uploaded file's path from `root`. Any other path stays as it is."""
        inside = Path(path).is_relative_to(self.root)
        return Path(path).relative_to(self.root).as_posix() if inside else os.fspath(path)

    def close(self) -> None:
        self._temporary.cleanup()


def _safe_name(number: int, name: str) -> str:
    # The number keeps equal names apart, and rules out ".." and Windows' reserved names.
    return f"{number}-{re.sub(r'[^A-Za-z0-9._-]', '_', name)[-80:]}"
