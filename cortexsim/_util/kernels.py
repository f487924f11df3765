"""The few element loops that are worth compiling.

Each treats every row alike, so one neuron's row gives the same bits alone as inside a matrix.
None fuses a multiplication with an addition, so each rounds as the same formula does in NumPy.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload


def compiled(loop: Callable[..., Any], **options: Any) -> Any:
    """`loop` as machine code, which is kept for the next process if any folder will take it."""
    function: Any = numba.njit(loop, nogil=True, error_model="numpy", **options)
    # numba refuses when the package and the home folder are both read-only, as in containers.
    with contextlib.suppress(RuntimeError):
        function.enable_caching()
    return function


# The compiler may regroup these loops' sums to vectorize them, but does so alike for every row.
compiled_sum = functools.partial(compiled, fastmath={"reassoc"})

single = np.float32
ONE, HALF = single(1), single(0.5)
QUARTER_TURN, LN_2 = single(math.pi / 2), single(math.log(2))

# Highest power first: a fit of atan(z)/z in z² on [0, 1], and the series of 2·artanh(s)/s in s².
ARCTAN_TERMS = tuple(
    single(term)
    for term in np.polynomial.Chebyshev.interpolate(
        lambda square: np.arctan(np.sqrt(square)) / np.sqrt(square), 8, domain=[0, 1]
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
)
ARTANH_TERMS = tuple(single(2 / power) for power in (9, 7, 5, 3, 1))


def arctan(t: float) -> float:
    """math.atan; in compiled float32 code, a version that the processor can vectorize."""
    return math.atan(t)


def log1p(t: float) -> float:
    """math.log1p for t ≥ 0; in compiled float32 code, a version that can be vectorized."""
    return math.log1p(t)


@numba.njit(inline="always")
def _polynomial(terms: Any, z: Any) -> Any:
    total = terms[0]
    for power in range(1, len(terms)):
        total = total * z + terms[power]
    return total


@overload(arctan, jit_options={"error_model": "numpy", "forceinline": True})
def _compiled_arctan(t):  # type: ignore[no-untyped-def]
    def by_polynomial(t):  # type: ignore[no-untyped-def]
        size = abs(t)
        z = min(size, ONE / size)
        angle = z * _polynomial(ARCTAN_TERMS, z * z)
        return math.copysign(QUARTER_TURN - angle if size > ONE else angle, t)

    return by_polynomial if t == numba.float32 else lambda t: math.atan(t)


@overload(log1p, jit_options={"error_model": "numpy", "forceinline": True})
def _compiled_log1p(t):  # type: ignore[no-untyped-def]
    def by_series(t):  # type: ignore[no-untyped-def]
        # With p the power of two nearest to q = 1 + t, ln q = ln p + 2·artanh((q − p)/(q + p)).
        exponent = np.int32(single((ONE + t) * single(1.4142135)).view(np.int32) >> 23)
        power = np.int32(exponent << 23).view(single)
        s = (t + (ONE - power)) / (t + (ONE + power))
        return single(np.int32(exponent - 127)) * LN_2 + s * _polynomial(ARTANH_TERMS, s * s)

    return by_series if t == numba.float32 else lambda t: math.log1p(t)


@compiled
def atan_value(u: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(u)):
        half = u[i] * HALF
        out[i] = u[i] * arctan(half) - log1p(half * half)


@compiled
def atan_slope(u: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(u)):
        out[i] = arctan(u[i] * HALF)


@compiled
def add_messages(
    starts: np.ndarray, senders: np.ndarray, strengths: np.ndarray, y: np.ndarray, out: np.ndarray
) -> None:
    """out = A y for a sparse A, adding each row's senders in their stored order."""
    for k in range(len(out)):
        total = out[k]
        total[:] = 0
        for edge in range(starts[k], starts[k + 1]):
            strength, message = strengths[edge], y[senders[edge]]
            for i in range(len(total)):
                total[i] += strength * message[i]


@compiled_sum
def weighted_sums(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """out = rows @ weights. Unlike BLAS, it adds in the same order for one row as for many."""
    for k in range(len(rows)):
        total = 0.0
        for i in range(len(weights)):
            total += rows[k, i] * weights[i]
        out[k] = total


@intrinsic
def _prefetch(context, address):  # type: ignore[no-untyped-def]
    """Ask the processor to start loading an address. It is only a hint, and changes no result."""

    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(numba.intp), generate


@compiled
def gather_whole(
    samples: np.ndarray, rows: np.ndarray, scales: np.ndarray, out: np.ndarray, squares: np.ndarray
) -> None:
    """Copy some samples, scaled and rounded to whole numbers, and add up each column's squares."""
    for k in range(len(rows)):
        # The rows are scattered over memory, and waiting for each would take most of the time.
        coming = np.intp(samples.ctypes.data) + rows[min(k + 4, len(rows) - 1)] * samples.strides[0]
        for offset in range(0, samples.strides[0], 64):
            _prefetch(coming + offset)  # type: ignore[call-arg]
        sample, scale = samples[rows[k]], scales[k]
        for i in range(len(sample)):
            whole = np.rint(sample[i] * scale)
            out[k, i] = whole
            squares[i] += whole * whole


@compiled_sum
def weigh_whole(
    rows: np.ndarray, weights: np.ndarray, length: float, out: np.ndarray, units: np.ndarray
) -> None:
    """Write each row times `weights` as units[k] times whole numbers of at most that `length`."""
    for k in range(len(rows)):
        square = 1e-200
        for i in range(len(weights)):
            square += np.float64(rows[k, i] * weights[i]) ** 2
        units[k] = math.sqrt(square) / length
        scale = 1 / units[k]
        for i in range(len(weights)):
            out[k, i] = np.rint((rows[k, i] * weights[i]) * scale)


@compiled
def due_samples(
    phases: np.ndarray, rates: np.ndarray, start: float, stop: float, due: np.ndarray
) -> None:
    """Mark the samples whose clock, phase + rate · time, ticks between `start` and `stop`."""
    for i in range(len(phases)):
        due[i] = np.floor(phases[i] + rates[i] * stop) > np.floor(phases[i] + rates[i] * start)
