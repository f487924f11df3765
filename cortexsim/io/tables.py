"""Rows of text cells from CSV, TSV, plain text and spreadsheets."""

import csv
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cortexsim._util import checks, extras, limits
from cortexsim.errors import DataError
from cortexsim.io.cells import is_number
from cortexsim.io.opening import PathLike, reading, suffix

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")

# "#N/A" and "#REF!" are a spreadsheet's errors, and "sep=;" is a hint to Excel.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//|```|sep=.\s*$)")
_RULE = re.compile(r":?-{3,}:?")  # the line under a Markdown table's header


class Row(NamedTuple):
    """A line's number, from 1, and its stripped cells, without the empty ones at its end."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    """A file's rows, without blank ones. Comments are split like rows, without their mark."""

    rows: list[Row]
    comments: list[Row]


def read_table(path: PathLike, sheet: str | None = None, *, spaces: bool = True) -> Table:
    """Read a table, finding its separator: tab, semicolon, bar, comma or (if `spaces`) spaces.

    `sheet` names a spreadsheet's sheet, and is needed only if several hold tables.
    """
    comments: list[Row] = []
    with reading(path, "a table") as plain:
        limits.require_memory(12 * plain.stat().st_size, f"Reading {path}", "Save it as .npz.")
        # Short cells, such as names and zeros, repeat; interning keeps one copy of each.
        rows = [
            Row(line, [sys.intern(cell) if len(cell) < 6 else cell for cell in cells])
            for line, cells in _rows(plain, path, sheet, spaces, comments)
        ]
    if not rows:
        raise DataError(f"{path} has only blank lines and comments. Export it again.")
    return Table(rows, comments)


def column(rows: Iterable[Row], k: int) -> list[str]:
    """Each row's cell number `k`, from 0, which is empty if the row ends before it."""
    return [cells[k] if k < len(cells) else "" for _, cells in rows]


def is_numbering(cells: list[str]) -> bool:
    """Whether cells count up from 0 or from 1."""
    return any(cells == [str(k + first) for k in range(len(cells))] for first in (0, 1))


def _rows(
    plain: Path, path: PathLike, sheet: str | None, spaces: bool, comments: list[Row]
) -> Iterator[Row]:
    if suffix(path) in SPREADSHEETS:
        records = _sheet_records(plain, path, sheet)
    elif sheet is not None:
        raise DataError(f"{path} is not a spreadsheet, so it has no sheets. Leave out sheet=.")
    else:
        records = _text_records(plain, path, spaces)
    for line, record in records:
        cells = list(map(str.strip, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells and (comment := _COMMENT.match(cells[0])):
            first = cells[0][comment.end() :].lstrip("#% ")
            comments.append(Row(line, ([first] if first else []) + cells[1:]))
        elif not all(map(_RULE.fullmatch, filter(None, cells))):
            yield Row(line, cells)


def _text_records(plain: Path, path: PathLike, spaces: bool) -> Iterator[tuple[int, list[str]]]:
    with plain.open(encoding="utf-8-sig") as file:
        filled = (line for line in file if line.strip() and not _COMMENT.match(line))
        separator = _separator(list(itertools.islice(filled, 40)), spaces)
        file.seek(0)
        reader = _split((_tidy(line) for line in file), separator, strict=True)
        line = 1
        try:
            for record in reader:
                yield line, record
                line = reader.line_num + 1
        except csv.Error as error:
            raise DataError(
                f"Cannot split line {line} of {path} into cells: {error}. Check its quotes."
            ) from error


def _tidy(line: str) -> str:
    if _COMMENT.match(line):
        line = line.replace('"', "")  # A comment's quotes need not pair up.
    # One name must not become two nodes because its accents were typed in two ways.
    return unicodedata.normalize("NFC", line).replace("\0", "")


def _split(lines: Iterable[str], separator: str, strict: bool = False):  # type: ignore[no-untyped-def]
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: list[str], spaces: bool) -> str:
    """The separator that splits most lines. The first lines may be titles, and do not count."""
    lines = lines[min(len(lines) // 2, 10) :]
    widths = {mark: [len(cells) for cells in _split(lines, mark)] for mark in "\t;|,"}
    share = {mark: np.mean(np.array(counts or [0]) > 1) for mark, counts in widths.items()}
    best = max(share, key=lambda mark: share[mark])
    if not spaces:
        return best if share[best] >= 0.5 else "\t"
    words = [line.split() for line in lines]
    even = len({len(line) for line in words}) == 1 and len(words[0]) > 1
    if best == "\t":  # Tabs may only be lining up columns, or be mixed with spaces.
        ragged = len(set(widths[best])) > 1
        numeric = all(is_number(word) for line in words for word in line)
        blanks = even and (ragged or (numeric and len(words[0]) > widths[best][0]))
    else:  # Commas may be decimal marks.
        marked = (word for line in words for word in line if best in word)
        blanks = even and all(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", word) for word in marked)
    return " " if blanks or share[best] < 0.5 else best


def _sheet_records(
    plain: Path, path: PathLike, sheet: str | None
) -> Iterator[tuple[int, list[str]]]:
    calamine = extras.require("python_calamine", "files", "Reading a spreadsheet")
    with plain.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    if sheet is None:
        pages = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = [name for name, page in pages.items() if page.height]
        names = [name for name in filled if pages[name].width > 1] or filled  # not the read-me
        if len(names) > 1:
            shapes = (f"{name} ({pages[name].height}x{pages[name].width})" for name in names)
            raise DataError(
                f"{path} has {len(names)} sheets: {', '.join(shapes)}. "
                f"Choose one, as in sheet={names[0]}."
            )
        sheet = (names or book.sheet_names)[0]
    page = book.get_sheet_by_name(checks.choice("sheet", str(sheet), book.sheet_names))
    top = page.start[0] if page.start else 0
    for line, values in enumerate(page.to_python(), top + 1):
        yield line, [_sheet_text(value) for value in values]


def _sheet_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return unicodedata.normalize("NFC", str(value))
