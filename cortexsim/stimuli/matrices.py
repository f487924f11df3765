"""Samples that come as a matrix, one in each row: from an array, or from a file."""

import math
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
from cortexsim.io.tables import read_table
from cortexsim.stimuli import values
from cortexsim.stimuli.sources import Files, Raw, Record, Source
from cortexsim.stimuli.tabular import samples_in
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
        for name in ("variable",) if is_table else ("sheet", "columns", "header", "decimal"):
            if getattr(self, name) is not None:
                raise SettingError(f"{name} does not apply to a file like {path}. Leave it out.")
        if is_table:
            header = None if self.header is None else checks.flag("header", self.header)
            if self.decimal is not None:
                checks.choice("decimal mark", self.decimal, ("point", "comma"))
            table = read_table(path, "samples", self.sheet, self.decimal)
            matrix, notes = samples_in(table, self.columns, header)
        elif len(found := read_variable(path, self.variable, least=2)) == 1:
            matrix, notes = found[0], []
        else:
            raise DataError(
                f"{path} holds {len(found) or 'no'} matrices of numbers. "
                "Save a single one, with a sample in each row."
            )
        if self._has_samples_last(matrix.shape, path):
            notes.append(f"The samples lie along the last axis of {path.name}.")
            if self.patch_shape and suffix(path) == ".mat" and matrix.ndim == 2:
                sides = patch_shape_of(matrix.T.shape, self.patch_shape) or ()
                matrix = matrix.reshape(*sides, -1, order="F")  # as MATLAB's reshape folds them
            matrix = np.moveaxis(matrix, -1, 0)
        return own_samples(matrix, self.whiten, str(path)), matrix.shape, notes

    def _has_samples_last(self, shape: tuple[int, ...], path: Path) -> bool:
        if self.sample_axis is not None:
            return checks.integer("sample_axis", self.sample_axis, -1, len(shape) - 1) != 0
        # Columns of 16×16 pixels are pictures, however few; but 400 and 10,000 are round counts.
        squares = [math.isqrt(size) ** 2 == size for size in shape]
        are_pictures = squares == [True, False] and shape[0] >= 64 and shape[0] % 100
        if suffix(path) != ".mat" or (shape[0] >= shape[-1] and not are_pictures):
            return False
        if len(shape) == 3 and shape[0] == shape[1]:
            return True
        raise DataError(
            f"The array in {path} has the shape {shape}. Set stimuli.sample_axis (in Python, "
            "sample_axis) to -1 if each column is a sample, or to 0 if each row is."
        )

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
