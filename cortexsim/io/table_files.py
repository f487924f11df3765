"""Splitting delimited text and spreadsheets into rows, each with its cells joined by tabs."""

import csv
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from xml.etree import ElementTree

from cortexsim._util import checks, extras, limits
from cortexsim.errors import DataError
from cortexsim.io.cells import SPREADSHEET_ERROR, is_number, listing
from cortexsim.io.opening import suffix

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
# "sep=;" is a hint to Excel, and dashes alone underline a Markdown table's header.
COMMENT = re.compile(
    rf"\s*((?!{SPREADSHEET_ERROR.pattern})#+|%+|//|```|sep=.?\s*$|[|:\s]*---[-|:+\s]*$)"
)
# These look like tables, but list nodes and edges in sections.
_OTHER_FORMATS = (".tgf", ".gdf", ".dl", ".lgl")
_NOT_A_TABLE = re.compile(
    r"[\0-\x08\x0e-\x19]|^\s*(<[?!]|<\w+[ >]|[{[]\s*[\"{[]|\*vertices|@relation"
    r"|(strict )?(di)?graph[ \w\"]*\s*[{[])",
    re.IGNORECASE | re.MULTILINE,
)
# networkx leaves the commas and spaces within (0, 1) and {'weight': 2} unquoted.
_PYTHON_VALUE = re.compile(r"""(?<!")(\(-?\d+(, ?-?\d+)+\)|\{('.*)?\}(?=\s*$))""", re.MULTILINE)


def is_comment(line: str) -> bool:
    """Whether a line is surely a comment. One that starts like "#4," may be a numbered row."""
    return bool(COMMENT.match(line)) and not re.match(r"#\d+[\s,;|]", line)


def decode(data: bytes) -> str:
    """Text in UTF-8, in UTF-16 with its byte-order mark, or in Windows' Western encoding."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def text_rows(text: str, path: Path, spaces: bool) -> tuple[str, list[str]]:
    """The separator, and a row for each line. Comments keep their marks and quotes."""
    # Joined files repeat their byte-order mark, and an accent can be typed in two ways.
    text = unicodedata.normalize("NFC", text.replace("\ufeff", "")).rstrip("\0\x1a")
    lines = text.splitlines()
    head = list(islice((line for line in lines if line.strip() and not is_comment(line)), 40))
    start = "".join(head[:1]) + " ".join(head[1:])[:2000]
    if suffix(path) in _OTHER_FORMATS or _NOT_A_TABLE.search(start):
        raise DataError(
            f"{path} is in a format that is not read, has the wrong extension, or holds control "
            f"characters. Tables are read from delimited text and {listing(SPREADSHEETS)}; "
            "arrays from .npy, .npz, .mat, .mtx; graphs also from .graphml, .gexf, .gml, .net, "
            ".json, .adjlist, .gii, .obj, .ply, .off, FreeSurfer and The Virtual Brain's .zip."
        )
    if spaces and any(map(_PYTHON_VALUE.search, head)):
        lines, head = ([_PYTHON_VALUE.sub(_quoted, line) for line in old] for old in (lines, head))
    separator = _separator(head, spaces)
    return separator, list(_split(iter(lines), separator, path))


def _quoted(found: re.Match) -> str:
    return '"' + found[0].replace('"', "'") + '"'


def _split(lines: Iterator[str], separator: str, path: Path) -> Iterator[str]:
    number = 0
    for line in lines:
        number += 1
        if '"' in line and not is_comment(line):
            first = " ".join(line.split()) if separator == " " else line.rstrip(" ")
            reader = csv.reader(
                chain([first], (f" {more}" for more in lines)),
                delimiter=separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                yield "\t".join(cell.replace("\t", " ") for cell in next(reader))
            except csv.Error as error:
                raise DataError(
                    f"Cannot split line {number} of {path} into cells: {error}. Check its quotes."
                ) from error
            yield from [""] * (reader.line_num - 1)  # A quoted cell may span lines.
            number += reader.line_num - 1
        elif separator == " ":
            yield "\t".join(line.split())
        else:
            yield line if separator == "\t" else line.replace("\t", " ").replace(separator, "\t")


def _separator(lines: list[str], spaces: bool) -> str:
    """The separator that splits most lines. The first lines may be titles, and do not count."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines[min(len(lines) // 2, 10) :]]
    counts = {mark: [line.count(mark) for line in lines] for mark in "\t;|,"}
    best = max(counts, key=lambda mark: sum(map(bool, counts[mark])))
    rare = 2 * sum(map(bool, counts[best])) < len(lines)
    words = [line.split() for line in lines]
    even = len(set(map(len, words))) == 1 and len(words[0]) > 1
    if best == "\t":  # Tabs may only be lining up columns, or be mixed with spaces.
        numeric = even and len(words[0]) > counts[best][0] + 1 and all(map(is_number, words[0]))
        blanks = numeric or len({line.strip().count(best) for line in lines}) > 1
    else:  # Commas may be decimal marks.
        blanks = all(is_number(word) for word in chain(*words) if best in word)
    return " " if spaces and (rare or (even and blanks)) else "\t" if rare else best


def sheet_rows(plain: Path, path: Path, sheet: str | None) -> list[str]:
    """The rows of the named sheet, or of the only one that holds a table."""
    calamine = extras.require("python_calamine", "files", "Reading a spreadsheet")
    if zipfile.is_zipfile(plain):
        with zipfile.ZipFile(plain) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.require_within("bytes in a table of samples", size, f"Use a part of {path}.")
    with plain.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    if sheet is None:
        pages = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = [name for name, page in pages.items() if page.height]
        sheet, *others = [name for name in filled if pages[name].width > 1] or filled or [*pages]
        if others:
            raise DataError(
                f"{path} has {len(others) + 1} sheets: {listing([sheet, *others], 20)}. "
                f"Choose one, as in sheet={sheet}."
            )
    page = book.get_sheet_by_name(checks.choice("sheet", sheet, book.sheet_names))
    rows, errors = page.to_python(skip_empty_area=False), _errors(plain, sheet)
    return [
        "\t".join(
            _text((errors and errors.get(cell_name(line, k))) or v) for k, v in enumerate(row)
        )
        for line, row in enumerate(rows, 1)
    ]


def cell_name(line: int, column: int) -> str:
    """A spreadsheet's name for a cell, such as C2. Columns count from 0."""
    before = cell_name(0, column // 26 - 1)[:-1] if column > 25 else ""
    return f"{before}{column % 26 + 65:c}{line}"


def _errors(plain: Path, sheet: str) -> dict[str, str]:
    """The cells with an error or an uncomputed formula, which calamine reports as empty."""
    with plain.open("rb") as file:
        if file.read(2) != b"PK":
            xlrd = extras.require("xlrd", "files", "Reading an .xls file")
            page = xlrd.open_workbook(file_contents=plain.read_bytes()).sheet_by_name(sheet)
            return {
                cell_name(line, k): xlrd.error_text_from_code[cell.value]
                for line, row in enumerate(page.get_rows(), 1)
                for k, cell in enumerate(row)
                if cell.ctype == xlrd.XL_CELL_ERROR
            }
    with zipfile.ZipFile(plain) as archive:
        if "content.xml" in archive.namelist():  # OpenDocument
            if b'value-type="error"' in archive.read("content.xml"):
                raise ValueError("some cell shows an error like #DIV/0!, so correct it")
            return {}
        book = ElementTree.XML(archive.read("xl/workbook.xml"))
        entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
        links = ElementTree.XML(archive.read("xl/_rels/workbook.xml.rels"))
        link = next(link for link in links if link.get("Id") in entry.attrib.values())
        xml = archive.read("xl/" + link.attrib["Target"].removeprefix("/xl/"))
    cells = ElementTree.XML(xml).iterfind(".//{*}c") if re.search(rb'[<:]f\b|t="e"', xml) else ()
    return {
        cell.get("r", ""): cell.findtext("{*}v") or "#UNCOMPUTED!"
        for cell in cells
        if cell.get("t") == "e"
        or (cell.find("{*}f") is not None and cell.get("t") != "str" and not cell.findtext("{*}v"))
    }


def _text(value: object) -> str:
    if isinstance(value, float):  # With a fourth decimal, 1.125 cannot be taken for 1,125.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value).removesuffix(".0"))
    return unicodedata.normalize("NFC", re.sub(r"[\t\r\n]", " ", str(value)))
