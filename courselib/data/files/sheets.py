"""Load a file as lines of cells, with no thought yet for what they mean."""

import codecs
import csv
import io
import locale
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
from bs4 import UnicodeDammit
from openpyxl.utils import get_column_letter

from courselib.engine.errors import ModelError
from courselib.engine.inputs import typed
from courselib.engine.saving import MOST_STATES, WORKBOOKS
from courselib.engine.text import names

MOST_LINES = 2 * MOST_STATES + 100  # Room for titles and notes.
MOST_BYTES = 50_000_000
SEPARATORS = "\t;|, "  # Beside an earlier one, a comma is a decimal mark and a space is padding.
ZEROS = ("", "-", "\N{EN DASH}", "\N{EM DASH}")  # Printed tables write 0 so.
QUOTED = re.compile(r'"[^"]*"')
TOO_LARGE = (
    f"It is too large for a table of up to {MOST_STATES:,} states. "
    "Load a larger matrix with NumPy or SciPy and pass it to MarkovChain."
)

is_number = lru_cache(4096)(typed.is_number)


def is_word(text: str) -> bool:
    return text not in ZEROS and not is_number(text)


class SheetRow(NamedTuple):
    """A row that is not blank. In a text file, `source` is the line as it was typed."""

    number: int
    cells: list[str]
    source: str = ""
    spaced: bool = False  # A space follows the separator.

    def at(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    def filled(self) -> list[int]:
        return [column for column, text in enumerate(self.cells) if text]

    def value(self, column: int, marks: str = ".,") -> Fraction:
        return typed.read_number(self.at(column), f"Cell {self.address(column)}", decimal_marks=marks).value

    def address(self, column: int) -> str:
        return f"{get_column_letter(column + 1)}{self.number}"

    def cite(self, column: int) -> str:
        return f"Cell {self.address(column)} ({self.at(column)[:40]!r})"


def load(path: Path, sheet: str | None, encoding: str | None, separator: str | None) -> list[SheetRow]:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ModelError(TOO_LARGE)
    if not size:
        raise ModelError("It is empty. Save the matrix again.")
    if path.suffix.lower() in WORKBOOKS:
        return _load_workbook(path, sheet)
    text = read_text(path, encoding)
    try:
        return _kept(_text_rows(text, separator or find_separator(text)))
    except csv.Error as error:
        raise ModelError(f"It is not a table of text ({error}). Save it as CSV or xlsx.") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """Decode a file. Excel writes CSV in the code page of the machine that it runs on."""
    try:
        stated = [codecs.lookup(encoding).name] if encoding else []
    except (LookupError, TypeError):
        raise ModelError(f"There is no encoding {encoding!r}. Use a name such as 'cp1251'.") from None
    usual = ["utf-8", locale.getencoding(), "cp1252"]
    text = UnicodeDammit(path.read_bytes(), stated, user_encodings=usual).unicode_markup or ""
    if "\0" in text:
        raise ModelError("It is not a table of text, as it holds NUL bytes. Save it as CSV or xlsx.")
    return text


def find_separator(text: str) -> str:
    # Titles, notes and quoted names mislead the sniffer, so its sample is the middle line of figures.
    lines = [line for line in QUOTED.sub("0", text).splitlines() if re.search(r"\d", line)] or [""]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(lines[len(lines) // 2][:10_000], SEPARATORS).delimiter
    except csv.Error:
        raise ModelError(
            "Found no numbers with commas, semicolons, tabs, bars or spaces between them. Put one number in "
            'each cell, and say what stands between cells, as in separator=":".'
        ) from None


def _text_rows(text: str, separator: str) -> Iterator[SheetRow]:
    if not isinstance(separator, str) or len(separator) != 1:
        raise ModelError(f"The separator must be one character, such as ';', not {separator!r}.")
    lines = io.StringIO(text, newline="").readlines()
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for number, cells in enumerate(reader, 1):
        source, start = "".join(lines[start : reader.line_num]).strip(), reader.line_num
        # numpy.savetxt puts # before its header. A name such as #1 or #news has no space, and has company.
        if re.match(r"# +[^\s#][^#]*$", source) or (re.match(r"#\w\D*$", source) and text.count("#") == 1):
            between = "," if separator == " " and "," in source else separator
            cells = next(csv.reader([source[1:].strip(" ")], delimiter=between, skipinitialspace=True), [])
        spaced = separator.strip(" ") + " " in QUOTED.sub("0", source).lstrip("# ")
        yield SheetRow(number, [cell.strip() for cell in cells], source, spaced)


def _load_workbook(path: Path, name: str | None) -> list[SheetRow]:
    """Return the rows of the named sheet, or of the only visible sheet that holds a table of numbers."""
    saved = path.read_bytes()
    try:
        # A workbook stores each formula beside its last result, and openpyxl shows one or the other.
        results = openpyxl.load_workbook(io.BytesIO(saved), read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(saved), read_only=True)
        if name is not None and name not in results.sheetnames:
            raise ModelError(f"It has no sheet {name!r}. Its sheets are {names(results.sheetnames)}.")
        titles = [name] if name else [s.title for s in results.worksheets if s.sheet_state == "visible"]
        sheets = {title: _kept(_sheet_rows(results[title], formulas[title])) for title in titles}
    except (BadZipFile, KeyError, ParseError, OSError):
        raise ModelError("It is not an xlsx workbook. Save it again as xlsx or CSV.") from None
    tables = [title for title in titles if sum(any(map(is_number, row.cells)) for row in sheets[title]) > 1]
    if len(tables) > 1:
        raise ModelError(f"The sheets {names(tables)} all hold numbers. Choose one: sheet={tables[0]!r}.")
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def _sheet_rows(results: Any, formulas: Any) -> Iterator[SheetRow]:
    for sheet in (results, formulas):
        sheet.reset_dimensions()  # Some programs record them wrongly, which would cut the table short.
    for number, (stored, typed_in) in enumerate(zip(results.rows, formulas.rows, strict=True), 1):
        # A formula that was never calculated must not pass for a blank, which means 0.
        values = (
            formula.value if result.value is None and result.data_type != "str" else result.value
            for result, formula in zip(stored, typed_in, strict=True)
        )
        yield SheetRow(number, list(map(_as_text, values)))


def _as_text(value: object) -> str:
    if isinstance(value, float):
        # The extra 0 keeps 1.234 from looking like 1,234 with a thousands separator.
        return str(int(value)) if value.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", repr(value))
    return "" if value is None else str(value).strip()


def _kept(rows: Iterable[SheetRow]) -> list[SheetRow]:
    kept = list(islice((row for row in rows if any(row.cells)), MOST_LINES + 1))
    if len(kept) > MOST_LINES or any(any(row.cells[MOST_LINES:]) for row in kept):
        raise ModelError(TOO_LARGE)
    return kept
