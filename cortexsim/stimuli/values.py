"""Checking a user's arrays, and keeping copies of them that cannot change."""

import hashlib
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cortexsim._util import limits, threads
from cortexsim.errors import DataError


def frozen(array: np.ndarray) -> np.ndarray:
    """`array` itself, made read-only."""
    array.setflags(write=False)
    return array


def blocks(count: int, width: int) -> list[slice]:
    """Pieces of a (count, width) matrix. Their size depends on the width alone, so the bits do."""
    return threads.slices(count, max(2**19 // width, 1024))


def real_array(values: ArrayLike, what: str) -> np.ndarray:
    """`values` as an array of real numbers, without a copy where it already is one."""
    if sparse.issparse(values):
        raise DataError(f"{what}: a sparse matrix cannot be whitened. Pass its .toarray().")
    if np.ma.is_masked(values):
        raise DataError(f"{what}: some values are masked. Fill or drop them.")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(
            f"{what}: expected an array of numbers, with rows of one length ({error})."
        ) from error
    if array.dtype.kind not in "biuf":
        raise DataError(f"{what}: expected an array of real numbers, not of {array.dtype.name}.")
    return array


def sample_rows(values: ArrayLike, what: str, width: int | None = None) -> np.ndarray:
    """(n, pixels) from samples in rows, or from patches of shape (n, height, width)."""
    array = real_array(values, what)
    if array.ndim not in (2, 3) or array.size == 0:
        raise DataError(
            f"{what}: expected one sample in each row, as (samples, values) or "
            f"(samples, height, width), not the shape {array.shape}."
        )
    found = math.prod(array.shape[1:])
    if width is not None and found != width:
        raise DataError(
            f"{what}: each sample has {found} values, where {width} are needed. "
            "Give samples of the same size as the training ones, one in each row."
        )
    limits.require_within("samples", len(array), "Use fewer.")
    limits.require_within("values in a sample", found, "Put one sample in each row.")
    return array.reshape(len(array), found)


def require_finite(rows: np.ndarray, what: str, first_row: int = 0) -> None:
    """Refuse NaN and infinity in a 2-D array, and say where the first one is."""
    finite = np.isfinite(rows)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        found = "NaN (a missing value)" if np.isnan(rows[row, column]) else "an infinite value"
        raise DataError(
            f"{what}: {found} in row {first_row + row}, column {column}, counting from 0. "
            "Remove or replace such values."
        )


def finite_copy(rows: np.ndarray, dtype: np.dtype | type, what: str) -> np.ndarray:
    """A read-only, C-contiguous copy of a 2-D array, checked for NaN and infinity."""
    limits.require_memory(rows.size * np.dtype(dtype).itemsize, what, "Use less data.")
    copy = np.empty(rows.shape, dtype)

    def convert(block: slice) -> None:
        with np.errstate(over="ignore"):
            copy[block] = rows[block]
        if not np.isfinite(copy[block]).all():
            require_finite(rows[block], what, block.start)
            raise DataError(f"{what}: some values are too large for {copy.dtype}. Rescale them.")

    list(threads.in_order(convert, blocks(*rows.shape)))
    return frozen(copy)


def digest(*arrays: np.ndarray) -> str:
    """SHA-256 of the arrays' shapes, types and values."""
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(f"{array.shape}{array.dtype.str}".encode())
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()


def kept(array: np.ndarray) -> np.ndarray:
    """`array` if it is read-only, and otherwise a read-only copy."""
    return frozen(array.copy()) if array.flags.writeable else array
