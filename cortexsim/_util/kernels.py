"""Compiling element loops, and the arctangent and logarithm that the processor can vectorize.

Every compiled loop treats each row alike, so a neuron's row is bit-identical alone and in a matrix.
None fuses a multiplication with an addition, so each rounds as the same formula does in NumPy.
"""

import functools
import math
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from cortexsim._util.compilation import compiled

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


@intrinsic
def prefetch(context, address):  # type: ignore[no-untyped-def]
    """Ask the processor to start loading an address. It is only a hint, and changes no result."""

    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(numba.intp), generate
