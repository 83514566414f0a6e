"""Read and write the small tables that an instructor opens in a spreadsheet."""

import csv
import io
import re
import statistics
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import openpyxl

from courselib.data.files import sheets
from courselib.engine.errors import ModelError
from courselib.engine.inputs.typed import read_number
from courselib.engine.text import from_cell

SEPARATORS = sheets.SEPARATORS.strip(" ")  # Here a space is part of a name.


def read_rows(path: Path) -> list[list[str]]:
    """Give every row of a CSV file or of a workbook's first sheet, as text, and all of one length."""
    try:
        if is_zipfile(path):
            sheet = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True).worksheets[0]
            rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
        else:
            text = re.sub(r"\Asep=.", "", sheets.read_text(path))
            lines = io.StringIO(text, newline="")
            rows = list(csv.reader(lines, delimiter=_separator(text), skipinitialspace=True))
    except (csv.Error, BadZipFile, KeyError, ModelError) as error:
        raise ModelError(f"{path} cannot be read as a table. Save it as CSV or xlsx.") from error
    width = max(map(len, rows), default=0)
    return [[from_cell(cell.strip()) for cell in row] + [""] * (width - len(row)) for row in rows]


def _separator(text: str) -> str:
    """Names and comments hold separators too, so go by our own header, or else by the commonest line."""
    lines = re.findall(rf'(?im)^"?student"? *[{SEPARATORS}][^\r\n]*', text)[:1] or [text]
    shapes = re.sub(rf'"[^"]*"|[^{SEPARATORS}\r\n"]+', "0", lines[0]).splitlines()
    shape = statistics.mode([line for line in shapes if "0" in line] or [""])
    return sheets.find_separator(shape) if shape.strip("0") else "\t"


def read_records(path: Path, required: Sequence[str]) -> dict[int, dict[str, str]]:
    """Give the rows below the header by their numbers, each with its cells under their headings."""
    rows = read_rows(path)
    for top, row in enumerate(rows):
        if set(required) <= set(map(str.casefold, row)):
            header = [cell.casefold() for cell in row]
            below = enumerate(rows[top + 1 :], top + 2)
            return {line: dict(zip(header, cells, strict=True)) for line, cells in below if any(cells)}
    raise ModelError(f"{path} has lost its header. It needs the columns {', '.join(required)}.")


def as_csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def from_number(text: str) -> float | None:
    """Read points, or give None. 3/5 and 60% are not taken, as they could mean a share of the points.

    >>> [from_number(text) for text in ("2,5", "1.250", "3/5", "60%", "-1", "EX")]
    [2.5, 1.25, None, None, None, None]
    """
    with suppress(ModelError, OverflowError):
        if not re.search("[/%]", text) and (value := read_number(text, decimal_marks=".,").value) >= 0:
            return float(value)
    return None


def as_number(points: float | None) -> str:
    return "" if points is None else f"{points:g}"


@cache
def plain(code: str) -> str:
    """Reduce an ID to what survives a spreadsheet and a student's typing.

    >>> plain(" 007"), plain("S 12"), plain("1234.0")
    ('7', 's12', '1234')
    """
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"\s|(?<=\d)\.0$", "", code.casefold()))
