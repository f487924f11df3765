"""Symmetric orthogonalization, with bits that do not depend on the number of threads."""

import functools

import numpy as np
from scipy import linalg

from cortexsim._util import threads

ROWS_PER_PIECE = 128
TOO_FEW_TO_SHARE = 192


def orthonormalized(rows: np.ndarray, dtype: type[np.floating] = np.float64) -> np.ndarray:
    """The polar factor (R Rᵀ)^(−½) R: orthonormal rows, or orthonormal columns if R is tall."""
    tall = rows.shape[0] > rows.shape[1]
    scaled = (rows * (1 / max(rows.max(), -rows.min(), 1e-300))).astype(dtype, copy=False)
    wide = scaled.T if tall else scaled
    squares, axes = linalg.eigh(wide @ wide.T, driver="evd", check_finite=False)
    # Forming R Rᵀ squares the condition number, so awkward cases take the slower, safer road.
    if squares[0] > squares[-1] * np.finfo(dtype).eps ** 0.5:
        half = axes * squares**-0.25
        wide = (half @ half.T) @ wide
        if dtype is np.float32 and not tall:
            _straighten(wide, wide, slice(0, len(wide)))
        return np.ascontiguousarray(wide.T if tall else wide, float)
    left, _, right = linalg.svd(rows, full_matrices=False, lapack_driver="gesvd")
    return np.ascontiguousarray(left @ right)


def turned_towards(weights: np.ndarray, updates: np.ndarray, workers: int) -> np.ndarray:
    """`orthonormalized(updates)` to first order in their angle from the orthonormal `weights`.

    It takes half the time, and has the same fixed points: nothing turns if U Wᵀ is symmetric.
    """
    count = len(weights)
    pieces = threads.slices(count, ROWS_PER_PIECE if count > TOO_FEW_TO_SHARE else count)
    sizes = np.einsum("ij,ij->i", updates, weights)
    if not sizes.min() > 1e-6 * sizes.max():
        return orthonormalized(updates)
    w, sizes, scale = weights.astype(np.float32), sizes / sizes.max(), 1 / sizes.max()
    u = np.multiply(updates, scale, out=np.empty_like(w), casting="same_kind")
    size = sizes.astype(np.float32)[:, None]
    overlaps, rows = np.empty((count, count), np.float32), np.empty_like(w)
    list(threads.in_order(lambda k: np.matmul(u[k], w.T, out=overlaps[k]), pieces, workers))

    def turn(k: slice) -> None:
        # Two neurons turn by the difference of their pulls on each other. What an update has
        # outside the span of all the weights is taken as it is.
        angles = (overlaps[k] - overlaps[:, k].T) / (size[k] + size.T)
        rows[k] = w[k] + (angles - overlaps[k] / size[k]) @ w + u[k] / size[k]

    list(threads.in_order(turn, pieces, workers))
    for _ in range(8):
        crooked, rows = rows, np.empty_like(w)
        error = max(
            threads.in_order(functools.partial(_straighten, crooked, rows), pieces, workers)
        )
        if error < 5e-4:
            return rows
        if error > 0.7:
            break
    return orthonormalized(updates)


def _straighten(rows: np.ndarray, out: np.ndarray, k: slice) -> float:
    """Write rows k after a Newton–Schulz step, which squares their error. Return the old error."""
    excess = rows[k] @ rows.T
    excess[:, k].flat[:: len(excess) + 1] -= 1
    error = np.sqrt(np.einsum("ij,ij->i", excess, excess).max())
    excess *= 0.5
    np.subtract(rows[k], excess @ rows, out=out[k])
    return float(error)
