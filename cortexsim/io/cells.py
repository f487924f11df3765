"""What a table's cell holds: a number, with a decimal point or comma, a name, or nothing."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from cortexsim.errors import DataError

BLANK = frozenset(["", "-", "–", "—", "."])
TRUTH = {"true": True, "yes": True, "false": False, "no": False}
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
SUMMARY = re.compile(r"(grand |row |column )?(totals?|sum|mean|average):?", re.IGNORECASE)
# These could also be names, and so count only below a summary.
STATISTIC = re.compile(
    r"(s\.?d|st(an)?d(ard)?\.? ?(dev|err)?\w*|sem?|var(iance)?|min\w*|max\w*|median|n|count)[.:]?",
    re.IGNORECASE,
)

_MISSING = BLANK | {"nan", "na", "n/a", "null", "none"}
# Thousands are also set apart by spaces and apostrophes; typesetting has its own minus and point.
_TYPOGRAPHY = str.maketrans("\u2212\uff0e", "-.", "\u00a0\u2009\u202f'’")
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # before decimals, and between thousands


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, says so (NA), or holds a spreadsheet's error (#REF!)."""
    return cell.lower() in _MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


@lru_cache(4096)
def kind_of(cell: str) -> str:
    """One of "number" (with either decimal mark), "missing" and "text"."""
    if is_missing(cell):
        return "missing"
    return "number" if any((x := _value(cell, mark)) == x for mark in _MARKS) else "text"


def is_number(cell: str) -> bool:
    return kind_of(cell) == "number"


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0 or from 1."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def decimal_mark(cells: Iterable[str], separator: str, where: object) -> str:
    """Whether cells from a table with this separator have a decimal "point" or "comma"."""
    text = "\n".join(cells).translate(_TYPOGRAPHY)
    either = r"[-+]?[1-9]\d{0,2}[%s]\d{3}$"
    proofs = {}
    for mark, (own, other) in _MARKS.items():
        decimals = rf"(?!{either % own})[-+]?[\d{other}]*[{own}]\d+([eE][-+]?\d+)?"
        if found := re.search(rf"(?m)^({decimals}|[-+]?\d+([{other}]\d{{3}}){{2,}})$", text):
            proofs[mark] = found[0]
    if separator == "sheet":  # Its numeric cells say nothing about how the others were typed.
        proofs.pop("point", None)
    # Semicolons come from countries where a point sets thousands apart.
    doubt = re.search("(?m)^" + either % (".," if separator == ";" else ","), text)
    if len(proofs) > 1:
        problem = "both {point!r} and {comma!r}, with different decimal marks".format(**proofs)
    elif doubt and not proofs:
        problem = f"{doubt[0]!r}, whose mark may set apart decimals or thousands"
    else:
        return next(iter(proofs), "point")
    raise DataError(
        f"{where} has {problem}. Write all numbers one way, or add decimal=point or decimal=comma."
    )


def to_numbers(cells: Sequence[str], mark: str = "point") -> np.ndarray:
    """The cells as floats, with NaN for each one that is not a number."""
    text, (own, other) = "\n".join(cells), _MARKS[mark]
    if other not in text and "_" not in text:
        with suppress(ValueError):
            return np.array(text.replace(own, ".").split("\n"), dtype=float)
    values = {cell: _value(cell, mark) for cell in set(cells)}
    return np.array([values[cell] for cell in cells], dtype=float)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Some items for a message."""
    items = list(items)
    return ", ".join(f"{item!s:.40}" for item in items[:most]) + ", ..." * (len(items) > most)


def _value(cell: str, mark: str) -> float:
    cell, (own, other) = cell.translate(_TYPOGRAPHY), _MARKS[mark]
    if other in cell and re.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{own}]\d*)?", cell
    ):
        cell = cell.replace(other, "")
    with suppress(ValueError):  # Python reads "1_2" as 12, but in a table it is a name.
        return np.nan if "_" in cell else float(cell.replace(own, "."))
    return np.nan
