"""The numbers in a table's cells, written with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from cortexsim.errors import DataError

_MISSING = frozenset(["", "-", "–", "—", ".", "nan", "na", "n/a", "#n/a", "null", "none"])
_SUMMARY = re.compile(r"(grand |row |column )?(totals?|sum|mean|average):?", re.IGNORECASE)
# Thousands are also set apart by spaces and apostrophes; typesetting has its own minus and point.
_TYPOGRAPHY = str.maketrans("\u2212\uff0e", "-.", "\u00a0\u2009\u202f'’")
_GROUPED = {
    "point": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    "comma": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or one of the usual ways of saying so, such as NA."""
    return cell.lower() in _MISSING


def is_summary(cell: str) -> bool:
    """Whether a cell is a heading such as Total or Mean."""
    return bool(_SUMMARY.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark. Infinity is one and NaN is not."""
    return any((value := _value(cell, mark)) == value for mark in _GROUPED)


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether more than half of the cells that are not missing are numbers."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def decimal_mark(cells: Iterable[str], where: object, remedy: str) -> str:
    """Whether cells are written with a decimal "point" or "comma".

    "1,234" alone could be either, which is an error that names `where` and ends with `remedy`.
    """
    marked = [cell for cell in cells if "," in cell or "." in cell]
    comma = next((cell for cell in marked if "," in cell and is_number(cell)), None)
    if comma is None:
        return "point"
    proofs = ((mark, next((c for c in marked if _proves(c, mark)), "")) for mark in _GROUPED)
    proof = {mark: cell for mark, cell in proofs if cell}
    if len(proof) == 1:
        return next(iter(proof))
    problem = (
        f"has both {proof['point']!r} and {proof['comma']!r}, with different decimal marks"
        if proof
        else f"has {comma!r}, whose comma may mark decimals or thousands"
    )
    raise DataError(f"{where} {problem}. {remedy}")


def to_numbers(cells: Sequence[str], mark: str) -> np.ndarray:
    """The cells as floats, with NaN for each one that is not a number."""
    if mark == "point":
        try:
            return np.array(cells, dtype=float)
        except ValueError:
            pass  # Some cell needs a closer look.
    values = {cell: _value(cell, mark) for cell in set(cells)}
    return np.array([values[cell] for cell in cells], dtype=float)


def _proves(cell: str, mark: str) -> bool:
    """Whether a cell is a number under this decimal mark only: "2.5" is, and "2.500" is not."""
    own, other = (".", ",") if mark == "point" else (",", ".")
    if other in cell:
        return bool(_GROUPED[mark].fullmatch(cell)) and (own in cell or cell.count(other) > 1)
    return not any(grouped.fullmatch(cell) for grouped in _GROUPED.values()) and is_number(cell)


def _value(cell: str, mark: str) -> float:
    if not cell.isascii() or "'" in cell:
        cell = cell.translate(_TYPOGRAPHY)
    if _GROUPED[mark].fullmatch(cell):
        cell = cell.replace("," if mark == "point" else ".", "")
    try:
        # Python reads "1_2" as 12, but in a table it is a name.
        return np.nan if "_" in cell else float(cell.replace(",", ".") if mark == "comma" else cell)
    except ValueError:
        return np.nan
