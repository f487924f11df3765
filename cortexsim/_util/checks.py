"""Validation of settings, with messages that say what would be right."""

import contextlib
import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np

from cortexsim.errors import SettingError


def number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; `above` excludes `low` itself."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            real = float(value)
            if math.isfinite(real) and low <= real <= high and not (above and real == low):
                return real
    raise SettingError(f"{name} must be a finite number{_range(low, high, above)}, not {value!r}.")


def integer(name: str, value: object, low: float = 0, high: float = math.inf) -> int:
    """A whole number from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise SettingError(f"{name} must be a whole number{_range(low, high, False)}, not {value!r}.")


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely behaves like them, such as the text "false"."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise SettingError(f"{name} must be true or false, not {value!r}.")


def choice(what: str, value: object, options: Iterable[str]) -> str:
    """One of `options`; anything else is an error that suggests the nearest."""
    options = list(options)
    if isinstance(value, str) and value in options:
        return value
    closest = nearest(str(value), options)
    guess = f" Did you mean {closest!r}?" if closest else ""
    raise SettingError(f"Unknown {what} {value!r}.{guess} Choose from: {', '.join(options)}.")


def nearest(word: str, options: Iterable[str]) -> str | None:
    """The option that `word` is most likely a misspelling of."""
    return next(iter(difflib.get_close_matches(word.lower(), options, n=1, cutoff=0.5)), None)


def _range(low: float, high: float, above: bool) -> str:
    bounds = []
    if low > -math.inf:
        bounds.append(f"above {low:,}" if above else f"at least {low:,}")
    if high < math.inf:
        bounds.append(f"at most {high:,}")
    return f" ({' and '.join(bounds)})" if bounds else ""
