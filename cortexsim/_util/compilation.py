"""Loops compiled by numba, and kept for the next process as far as the disk allows."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):
    """The cache only saves time, so a full disk or a damaged file must cost only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def compiled(loop: Callable[..., Any], **options: Any) -> Any:
    """`loop` as machine code, which is kept for the next process if any folder will take it."""
    function: Any = numba.njit(loop, nogil=True, error_model="numpy", **options)
    # numba refuses when the package and the home folder are both read-only, as in containers.
    with contextlib.suppress(RuntimeError):
        function._cache = _OptionalCache(loop)
    return function
