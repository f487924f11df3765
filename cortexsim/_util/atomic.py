"""Writing a file so that a crash or a full disk leaves the old one whole."""

import contextlib
import os
import time
import uuid
from collections.abc import Callable, Iterator
from typing import BinaryIO

from cortexsim._util import paths
from cortexsim.errors import StorageError

# What a killed process may leave behind.
DRAFTS = f".{'[0-9a-f]' * 12}.partial"
# Seconds to wait between tries, while a virus scanner or an indexer holds a file on Windows.
PAUSES = (0.02, 0.1, 0.4, 1.0)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a new binary file, which takes the place of `path` once it is complete."""
    target = paths.expanded(path)
    draft = target.parent / f".{uuid.uuid4().hex[:12]}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: draft.replace(target))
    except OSError as error:
        raise StorageError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Choose a writable folder with free space."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def patiently(act: Callable[[], object]) -> object:
    """Rename or remove a file, trying again for a while if that is denied."""
    for pause in PAUSES:
        with contextlib.suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))
