"""Symmetric orthogonalization, with bits that do not depend on the number of threads."""

import functools

import numpy as np
from scipy import linalg

from cortexsim import threads

ROWS_PER_PIECE = 128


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
            wide, _ = _straightened(wide, slice(0, len(wide)))
        return np.ascontiguousarray(wide.T if tall else wide, float)
    left, _, right = linalg.svd(rows, full_matrices=False, lapack_driver="gesvd")
    return np.ascontiguousarray(left @ right)


def turned_towards(weights: np.ndarray, updates: np.ndarray, workers: int) -> np.ndarray:
    """`orthonormalized(updates)` to first order in their angle from the orthonormal `weights`.

    It takes a third of the time, and has the same fixed points: nothing turns if U Wᵀ is symmetric.
    """
    pieces = threads.slices(len(weights), ROWS_PER_PIECE)
    sizes = np.einsum("ij,ij->i", updates, weights)
    if not sizes.min() > 1e-6 * sizes.max():
        return orthonormalized(updates)
    w, sizes, scale = weights.astype(np.float32), sizes / sizes.max(), 1 / sizes.max()
    u = np.multiply(updates, scale, out=np.empty_like(w), casting="same_kind")
    size = sizes.astype(np.float32)[:, None]
    overlaps = np.concatenate(list(threads.in_order(lambda k: u[k] @ w.T, pieces, workers)))

    def turned(k: slice) -> np.ndarray:
        # Two neurons turn by the difference of their pulls on each other. What an update has
        # outside the span of all the weights is taken as it is.
        angles = (overlaps[k] - overlaps[:, k].T) / (size[k] + size.T)
        return np.asarray(w[k] + (angles - overlaps[k] / size[k]) @ w + u[k] / size[k])

    rows = np.concatenate(list(threads.in_order(turned, pieces, workers)))
    for _ in range(8):
        results = threads.in_order(functools.partial(_straightened, rows), pieces, workers)
        parts, errors = zip(*results, strict=True)
        rows = np.concatenate(parts)
        if max(errors) < 5e-4:
            return rows
        if max(errors) > 0.7:
            break
    return orthonormalized(updates)


def _straightened(rows: np.ndarray, k: slice) -> tuple[np.ndarray, float]:
    """Rows k after one Newton–Schulz step, which squares their error; and that error before it."""
    excess = rows[k] @ rows.T
    excess[:, k].flat[:: len(excess) + 1] -= 1
    error = np.sqrt(np.einsum("ij,ij->i", excess, excess).max())
    return rows[k] - (0.5 * excess) @ rows, float(error)
