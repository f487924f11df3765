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

from cortexsim import checks, extras, limits
from cortexsim.errors import DataError
from cortexsim.files.cells import decimal_mark, is_missing, is_number, to_numbers
from cortexsim.files.opening import PathLike, reading, suffix

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")

# "#N/A" and "#REF!" are a spreadsheet's errors, and "sep=;" is a hint to Excel.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//|```|sep=.\s*$)")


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

    `sheet` names a spreadsheet's sheet, and is needed only if several have something in them.
    """
    comments: list[Row] = []
    with reading(path, "a table") as plain:
        limits.require_memory(8 * plain.stat().st_size, f"Reading {path}", "Save it as .npz.")
        # Names and zeros repeat, and interning keeps one copy of each.
        rows = [
            Row(line, list(map(sys.intern, cells)))
            for line, cells in _rows(plain, path, sheet, spaces, comments)
        ]
    if not rows:
        raise DataError(f"{path} has only blank lines and comments. Export it again.")
    return Table(rows, comments)


def read_numbers(path: PathLike, sheet: str | None = None) -> np.ndarray:
    """A table of finite numbers as a (rows, columns) array, read a block at a time.

    Titles, column names and row names are left out, as is the numbering that pandas and R add.
    """
    with reading(path, "a table") as plain:
        limits.require_memory(2 * plain.stat().st_size, f"Reading {path}", "Save it as .npy.")
        rows = _rows(plain, path, sheet, True, [])
        head = list(itertools.islice(rows, 100))
        start, skip = _first_number(head, path)
        width = len(head[start].cells)
        rows = itertools.chain(head[start:], rows)
        blocks, mark = [], ""
        while block := list(itertools.islice(rows, 1 + 200_000 // width)):
            for row in block:
                if len(row.cells) != width:
                    raise DataError(
                        f"Line {row.line} of {path} has {len(row.cells)} cells, and line "
                        f"{head[start].line} has {width}. Complete or remove the shorter one."
                    )
            cells = [cell for row in block for cell in row.cells[skip:]]
            mark = mark or decimal_mark(cells, path, "Write numbers like 1234.5.")
            values = to_numbers(cells, mark).reshape(len(block), -1)
            for row_index, column in np.argwhere(~np.isfinite(values))[:1]:
                row = block[row_index]
                raise DataError(
                    f"Line {row.line} of {path} has {row.cells[skip + column]!r} in column "
                    f"{skip + column + 1}. Put a finite number there, or remove the line."
                )
            blocks.append(values)
        return np.concatenate(blocks)


def is_numbering(cells: list[str]) -> bool:
    """Whether cells count up from 0 or from 1."""
    return any(cells == [str(k + first) for k in range(len(cells))] for first in (0, 1))


def _first_number(head: list[Row], path: PathLike) -> tuple[int, int]:
    """The row and the column at which a table's numbers begin."""
    last = head[-1].cells if head else []
    skip = next((k for k, cell in enumerate(last) if is_number(cell)), len(last))
    for start, (_, cells) in enumerate(head):
        values = cells[skip:]
        filled = [cell for cell in values if not is_missing(cell)]
        is_title = len(cells) < len(last) and not all(map(is_number, cells))
        if is_title or 2 * sum(map(is_number, filled)) <= len(filled):
            continue
        named_by_pandas = len(values) > 2 and is_numbering(values if cells[0] else cells[1:])
        if named_by_pandas and "0" in cells[:2] and start + 1 < len(head):
            start += 1
        above = head[start - 1].cells if start else []
        if above and (above[0] == "" or len(above) == len(last) - 1 > 1):
            skip = max(
                skip, int(above[0] == "" or is_numbering([r.cells[0] for r in head[start:]]))
            )
        if skip < len(head[start].cells):
            return start, skip
    raise DataError(f"{path} has no rows of numbers. Give a table with a number in every cell.")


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
        elif cells:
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
        names = [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
        if len(names) > 1:
            raise DataError(
                f"{path} has {len(names)} sheets ({', '.join(names)}). "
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
