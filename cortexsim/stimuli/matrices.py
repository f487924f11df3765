"""Samples that come as a matrix, one in each row: from an array, or from a file."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cortexsim._util import checks
from cortexsim.errors import DataError, SettingError
from cortexsim.io.arrays import ARRAY_FORMATS
from cortexsim.io.image_files import DECODERS
from cortexsim.io.opening import suffix
from cortexsim.stimuli import values
from cortexsim.stimuli.sources import Files, Raw, Record, Source
from cortexsim.stimuli.tabular import read_samples
from cortexsim.stimuli.variables import read_variable


@dataclass(frozen=True, eq=False)
class GivenSamples(Source):
    """Our own read-only copies of a user's arrays."""

    kind = "array"
    samples: np.ndarray
    held_out: np.ndarray | None

    def draw(self) -> Raw:
        return self.samples, self.held_out

    def identity(self) -> object:
        return values.digest(*self.record()[1].values())

    def record(self) -> Record:
        held_out = {} if self.held_out is None else {"held_out": self.held_out}
        return {}, {"samples": self.samples, **held_out}

    @classmethod
    def restore(
        cls, meta: dict[str, Any], arrays: dict[str, np.ndarray], moved_to: Path | None
    ) -> Self:
        held_out = values.kept(arrays["held_out"]) if "held_out" in arrays else None
        return cls(values.kept(arrays["samples"]), held_out)


@dataclass(frozen=True, eq=False)
class SampleFile(Source):
    """A matrix in a file, read again whenever it is needed."""

    kind = "file"
    files: Files
    whiten: bool
    variable: str | None
    sheet: str | None
    columns: list[str | int] | None
    header: bool | None = None
    decimal: str | None = None
    sample_axis: int | None = None
    patch_shape: tuple[int, int] | None = None

    def read(self) -> tuple[np.ndarray, tuple[int, ...], list[str]]:
        """The samples (n, pixels), their shape in the file, and notes on what was left out."""
        path = self.files.paths[0]
        if suffix(path) in DECODERS:
            raise DataError(
                f"{path} is an image, not a matrix of samples. "
                "Use --images (in Python, from_images)."
            )
        is_table = suffix(path) not in ARRAY_FORMATS
        for name in ("variable",) if is_table else ("sheet", "columns"):
            if getattr(self, name) is not None:
                raise SettingError(f"{name} does not apply to a file like {path}. Leave it out.")
        if is_table:
            matrix, notes = read_samples(path, self.sheet, self.columns)
        elif len(found := read_variable(path, self.variable, least=2)) == 1:
            matrix, notes = found[0], []
        else:
            raise DataError(
                f"{path} holds {len(found) or 'no'} matrices of numbers. "
                "Save a single one, with a sample in each row."
            )
        return own_samples(matrix, self.whiten, str(path)), matrix.shape, notes

    def draw(self) -> Raw:
        return self.read()[0], None

    def verify(self) -> None:
        self.files.verify()

    def identity(self) -> object:
        # Settings of the layout count only when given, so that saved fingerprints still match.
        unset = [f.name for f in fields(self) if f.default is None is getattr(self, f.name)]
        settings = {name: value for name, value in asdict(self).items() if name not in unset}
        return settings | {"files": self.files.digests}

    def record(self) -> Record:
        return asdict(self), {}

    @classmethod
    def restore(
        cls, meta: dict[str, Any], arrays: dict[str, np.ndarray], moved_to: Path | None
    ) -> Self:
        settings = {name: value for name, value in meta.items() if name != "files"}
        return cls(Files(**meta["files"]).moved_to(moved_to), **settings)


def checked_columns(columns: Iterable[str | int] | None) -> list[str | int] | None:
    """A list of column names and positions, or None."""
    if columns is None:
        return None
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        raise SettingError(f"columns must be a list of names or positions, not {columns!r}.")
    return [c if isinstance(c, str) else checks.integer("A column's position", c) for c in columns]


def own_samples(given: ArrayLike, whiten: bool, what: str, width: int | None = None) -> np.ndarray:
    """A checked, read-only copy (n, pixels). Data still to be whitened keeps all its digits."""
    rows = values.sample_rows(given, what, width)
    dtype: type = np.float32 if not whiten or np.can_cast(rows.dtype, np.float32) else np.float64
    if whiten and rows.dtype == np.float16:
        dtype = np.float16  # The type tells the whitening how coarse the rounding is.
    return values.finite_copy(rows, dtype, what)


def patch_shape_of(shape: tuple[int, ...], given: Any) -> tuple[int, int] | None:
    """The patch shape of samples with this array shape, checked if the user gave one."""
    if given is None:
        return (shape[1], shape[2]) if len(shape) == 3 else None
    pixels = int(np.prod(shape[1:]))
    if isinstance(given, tuple | list) and len(given) == 2:
        height, width = (checks.integer("patch_shape", side, 1) for side in given)
        if height * width == pixels:
            return height, width
    raise SettingError(
        f"patch_shape must be a height and a width whose product is {pixels}, the number of "
        f"values in a sample, not {given!r}."
    )
