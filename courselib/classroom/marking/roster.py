"""The class list, from Canvas, Moodle or a plain table, and the file that takes the marks back."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.tables import as_number, from_number, plain
from courselib.engine.errors import ModelError
from courselib.engine.text import as_cell

CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
ID_HEADING = r"(?i)\b(\w{0,7}id|identifi\w+|number|no|nr|login|user ?name)\b|matr[ií]|nummer|num[eé]ro"
NAME_HEADING = r"(?i)name|\b(nom|prénom|nombre|apellidos?|first|last|student)\b"


class Enrolled(NamedTuple):
    """A student on the roster, with every ID and address that it gives for them."""

    name: str
    id: str
    codes: frozenset[str]
    row: tuple[str, ...]


@dataclass
class Roster:
    """`grade` is the column of a Moodle worksheet that takes the marks."""

    system: str
    header: list[str]
    students: list[Enrolled]
    grade: int = 0
    stated_maximum: str = ""

    def with_id(self, sender: SentBy) -> list[Enrolled]:
        code = plain(sender.id or sender.name)
        same = [each for each in self.students if sender.id and plain(each.id) == code]
        if sender.system == "Moodle":  # A group's number may equal a participant's, so the name must fit too.
            words, blind = set(_words(sender.name)), _title(sender.name + sender.id)
            return [each for each in same if words & set(_words(each.name)) or blind in map(_title, each.row)]
        if sender.system == self.system != "":
            return same
        if sender.system and self.system == "Moodle":
            return []
        return [each for each in self.students if code in each.codes]

    def with_name(self, sender: SentBy) -> list[Enrolled]:
        """Match `lovelaceada` and `Ada Lovelace` to `Lovelace, Ada`, if the roster lacks their ID."""
        if sender.system == self.system != "":
            return []
        exact = [each for each in self.students if each.name.casefold() == sender.name.casefold()]
        squashed = "".join(_words(sender.name))
        return exact or [each for each in self.students if squashed in _rotations(each.name)]

    def maximum(self, points: float) -> float:
        """What full marks come to in the gradebook. An import sets that in Canvas, but cannot in Moodle."""
        return from_number(self.stated_maximum) or points

    def upload(self, title: str, points: float, scores: Mapping[Enrolled, float]) -> list[list[str]]:
        """Give the rows of the file to import. A student who is not in `scores` is left as they are."""
        if self.system == "Moodle":
            cells = [self.stated_maximum, *(each.row[self.grade] for each in self.students)]
            mark = "," if any("," in cell and from_number(cell) is not None for cell in cells) else "."
            scale, rows = self.maximum(points) / points if points else 1, [self.header]
            for each in self.students:
                rows.append([as_cell(cell) if cell == each.name else cell for cell in each.row])
                score = as_number(scores[each] * scale if each in scores else None)
                rows[-1][self.grade] = score.replace(".", mark)
            return rows
        if self.system == "Canvas":
            # Under any other heading than its own, Canvas offers to make a new assignment.
            own = [cell for cell in self.header if _title(cell) == _title(title) and cell.endswith(")")]
            rows = [[*CANVAS, own[0] if len(own) == 1 else title], ["Points Possible", "", "", "", ""]]
            rows[1].append(as_number(points))
        else:
            rows = [["id", "name", title]]
        for each in self.students:
            if each in scores:
                known = dict(zip(map(str.casefold, self.header), each.row, strict=True))
                canvas = [each.name, *(known.get(heading.casefold(), "") for heading in CANVAS[1:])]
                who = canvas if self.system else [each.id, each.name]
                rows.append([*map(as_cell, who), as_number(scores[each])])
        return rows


def _words(name: str) -> list[str]:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters.casefold())


@cache
def _rotations(name: str) -> set[str]:
    words = _words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def _title(heading: str) -> str:
    return "".join(_words(re.sub(r"\(\d+\)$", "", heading)))


def read_roster(table: Sequence[Sequence[str]]) -> Roster:
    """Recognise the system by the table's columns. Titles above it and notes below it are passed over."""
    rows = [[unicodedata.normalize("NFC", cell) for cell in row] for row in table if any(row)]
    rows = [[re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in row] for row in rows]  # IDs that became floats
    if all(len(row) == 1 for row in rows):  # typed as `1001 Ada Lovelace`, or names or IDs alone
        pairs = [re.fullmatch(r"(\S*\d\S*)\s+(.+)", row[0]) for row in rows]
        rows = [list(pair.groups()) for pair in pairs if pair] if all(pairs[1:]) and any(pairs) else rows
    if not rows:
        raise ModelError("The roster is empty. It needs a row for each student, with an ID and a name.")
    if wide := [row for row in rows if sum(map(bool, row)) > 1]:  # A lone cell is then a note, or an ID.
        rows = [row for row in rows if row in wide or re.fullmatch(r"\w*\d\w*", "".join(row))]
    for top, header in enumerate(rows[:5]):
        if roster := _canvas(header, rows[top + 1 :]) or _moodle(header, rows[top + 1 :]):
            break
    else:
        roster = _plain_list(rows)
    seen: dict[str, Enrolled] = {}
    for each in roster.students:
        if re.fullmatch(r"(?i)\d[.,]\d+e\+\d+", each.id):
            raise ModelError(f"A spreadsheet has rounded the roster's ID {each.id}. Use the file as it came.")
        other = seen.setdefault(plain(each.id) or each.name, each)
        if other.name != each.name or (other is not each and not each.id):
            raise ModelError(f"{other.name} and {each.name} need an ID each in the roster, and not the same.")
    roster.students = list(seen.values())
    if not seen:
        raise ModelError("The roster lists no student. It needs a row for each, with an ID and a name.")
    return roster


def _enrol(row: list[str], names: Sequence[int], code: str, codes: Sequence[int]) -> Enrolled:
    addresses = [cell for cell in row if re.fullmatch(r"\S+@\S+", cell)]
    known = [*(row[column] for column in codes), *addresses, *(each.split("@")[0] for each in addresses)]
    name = " ".join(word for column in names for word in row[column].split())
    return Enrolled(name or code, code, frozenset(map(plain, filter(None, known))), tuple(row))


def _columns(header: list[str], pattern: str) -> list[int]:
    return [column for column, heading in enumerate(header) if re.search(pattern, heading.replace("_", " "))]


def _canvas(header: list[str], rows: list[list[str]]) -> Roster | None:
    names, ids = _columns(header, r"(?i)^(student|lastname|firstname)$"), _columns(header, r"(?i)^id$")
    if not (names and ids and _columns(header, r"(?i)^(section|sis user id|sis login id)$")):
        return None
    codes = ids + _columns(header, r"(?i)^(sis \w+|integration) id$")
    students = [_enrol(row, names, row[ids[0]], codes) for row in rows if row[ids[0]] and row != header]
    return Roster("Canvas", header, [each for each in students if each.name != "Student, Test"])


def _moodle(header: list[str], rows: list[list[str]]) -> Roster | None:
    """The headings are in the marker's language, so go by their form and by what stands below them."""
    rows = [row for row in rows if row != header]
    columns = list(zip(*rows, strict=True))
    identifiers = [
        column
        for column, cells in enumerate(columns)
        if all(re.fullmatch(r"\D+\d+", cell) for cell in cells)
        and len({cell.rstrip("0123456789") for cell in cells}) == 1
    ]
    # `Last modified (grade)` names the column `Grade`. Failing that, it stands before the maximum.
    bracketed = [found[1].casefold() for cell in header if (found := re.search(r"[(（](.+)[)）]$", cell))]
    numeric = [c for c, cells in enumerate(columns) if None not in map(from_number, filter(None, cells))]
    constant = [column for column in numeric if len(set(columns[column])) == 1 and columns[column][0]]
    grades = [column for column, cell in enumerate(header) if cell.casefold() in bracketed]
    if not grades and len(header) > 6:
        grades = [column - 1 for column in constant if column > 2 and column - 1 in numeric]
    if not (identifiers and grades):
        return None
    code, grade = identifiers[0], grades[-1]
    nearest = sorted(set(range(len(header))) - {code, grade}, key=lambda column: abs(column - code))
    personal = [column for column in nearest if 2 * len(set(columns[column]) - {""}) > len(rows)]
    # Blind marking leaves the names out.
    names = [column for column in personal if not re.search(r"[\d@]", columns[column][0])][:1] or [code]
    codes = [column for column in personal if column not in names]
    maximum = next((columns[column][0] for column in constant if abs(column - grade) == 1), "")
    students = [_enrol(row, names, re.sub(r"^\D+", "", row[code]), codes) for row in rows]
    return Roster("Moodle", header, students, grade, maximum)


def _plain_list(rows: list[list[str]]) -> Roster:
    heading = f"{ID_HEADING}|{NAME_HEADING.removeprefix('(?i)')}"
    tops = [top for top, row in enumerate(rows[:5]) if _columns(row, heading) and not _columns(row, r"\d\d")]
    has_digits = [bool(_columns(row, r"\d")) for row in rows]
    top = tops[0] if tops else 0 if all(has_digits[1:]) and not has_digits[0] and rows[1:] else -1
    header = rows[top] if top >= 0 else [""] * len(rows[0])
    rows = [row for row in rows[top + 1 :] if row != header]
    columns = {column: cells for column, cells in enumerate(zip(*rows, strict=True)) if any(cells)}
    numbered = [column for column, cells in columns.items() if all(re.search(r"\d", c) for c in cells if c)]
    # A column that merely counts the rows is the ID only if there is no other.
    counting = tuple(str(n + 1) for n in range(len(rows)))
    codes = [column for column in _columns(header, ID_HEADING) if column in columns] or numbered
    codes = [column for column in codes if columns[column] != counting] or codes
    others = [c for c in columns if c not in codes + numbered and "@" not in "".join(columns[c])]
    names = [column for column in _columns(header, NAME_HEADING) if column in others] or others[:2]
    if not codes and not any(header) and len(names) == 2 and "".join(columns[names[0]]).islower():
        codes, names = names[:1], names[1:]  # user names, then real ones
    return Roster("", header, [_enrol(row, names, row[codes[0]] if codes else "", codes) for row in rows])
