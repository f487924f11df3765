"""Writing in a user's folder: one process at a time, and over none but our own files."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from cortexsim._util import atomic
from cortexsim.errors import StorageError

LOCK = ".cortexsim.lock"


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out of it. A killed process lets go by itself."""
    lock = filelock.FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise StorageError(
            f"Another run is writing in {folder}. Wait until it ends, or choose another folder."
        ) from None
    except OSError as error:
        raise StorageError(
            f"Cannot write in {folder}: {error.strerror}. Choose a writable folder."
        ) from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()


class OwnFiles:
    """The files that we wrote in a folder, as the JSON file `record` lists them.

    Each has its SHA-256, so a file that the user has edited or replaced is no longer ours.
    One that is being written has None instead.
    """

    def __init__(self, record: Path) -> None:
        self.record, self.folder = record, record.parent
        self._digests: dict[str, str | None] = {}
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            self._digests = dict(json.loads(record.read_bytes())["files"])

    def __contains__(self, name: str) -> bool:
        return name in self._digests and self._digests[name] in (None, self._digest(name))

    def present(self) -> list[str]:
        # From the folder's own listing, so that no record can name a file outside it.
        return sorted(path.name for path in self.folder.glob("*") if path.name in self)

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files as ours, as they are now."""
        self._digests |= {name: digest for name in names if (digest := self._digest(name))}

    def require_replaceable(self, names: Iterable[str]) -> None:
        for name in names:
            if (self.folder / name).exists() and name not in self:
                raise StorageError(
                    f"{self.folder / name} would be replaced, but cortexsim did not write it, or "
                    "it has been edited since. Move or rename it, or choose another folder."
                )

    @contextlib.contextmanager
    def writing(self, *names: str) -> Iterator[None]:
        """Record the files that the block writes. They are ours even if it is killed."""
        self.require_replaceable(names)
        self._digests |= dict.fromkeys(names)
        self._save()
        try:
            yield
        finally:
            self._digests = {k: v for k, v in self._digests.items() if k not in names}
            self.adopt(names)
            self._save()

    def remove(self, *names: str) -> None:
        """Delete those of the files that are ours."""
        for name in names:
            try:
                if name in self:
                    atomic.patiently((self.folder / name).unlink)
            except FileNotFoundError:
                pass
            except OSError as error:
                raise StorageError(
                    f"Cannot remove {self.folder / name}: {error.strerror}. Close it if it is open."
                ) from error
            self._digests.pop(name, None)
        self._save()

    def _digest(self, name: str) -> str:
        try:
            with (self.folder / name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return ""

    def _save(self) -> None:
        atomic.write_text(self.record, json.dumps({"files": self._digests}, indent=2) + "\n")
