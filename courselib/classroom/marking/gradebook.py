"""A marks folder as it stands: each student's latest attempt, with the instructor's marks laid over it."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from courselib.classroom.marking import people
from courselib.classroom.marking.archive import LAST_GRADES, RECORD, Archive, Paper, SavedAttempt, digest_of
from courselib.classroom.marking.first_release import read_first_release
from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.marks import STATUSES, UNSETTLED, Item, Marks
from courselib.classroom.marking.people import Student
from courselib.classroom.marking.roster import read_roster
from courselib.classroom.marking.submissions import Submission
from courselib.classroom.marking.tables import as_number, from_number, plain, read_records
from courselib.engine.errors import ModelError

BY_HAND = "hand-marks.csv"
HAND_COLUMNS = ["student", "id", "assignment", "question", "points", "out_of", "comment", "seen"]
NEXT_GRADES = f"{LAST_GRADES}.next"  # so that a crash between two writes is not taken for an edit
ROUNDING = 0.006  # A spreadsheet may save a number as it shows it, to two places.
TOTAL = "score"  # As in grades.csv, where each question has a column of its name.


@dataclass
class HandMark:
    """What the instructor entered. `seen` is a hash of the answer at the time, and `extra` their columns."""

    points: float | None = None
    comment: str = ""
    seen: str = ""
    extra: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    """One row of the marks. Work of no known set has no paper, and stands in for the main `assignment`."""

    student: Student
    assignment: str
    paper: Paper | None
    attempt: SavedAttempt
    others: list[SavedAttempt]
    found: dict[str, str]
    total: Item
    by_hand: dict[str, HandMark] = field(default_factory=dict)

    @property
    def items(self) -> list[Item]:
        is_marked = self.attempt.marks.outcomes or self.attempt.answers
        return self.paper.items if self.paper and is_marked else []

    @property
    def columns(self) -> list[Item]:
        return [*self.items, self.total]

    def item(self, name: str) -> Item:
        for each in self.columns:
            if plain(each.name) == plain(name):
                return each
        raise ModelError(f"{self.student.name} has no question {name!r} in {self.assignment}.")

    def automatic(self, item: Item) -> float | None:
        """Give the score without the instructor's. None is not the same as 0: it has yet to be marked."""
        if item is self.total:
            return sum(self.score_of(each) or 0 for each in self.items) if self.items else None
        if item.is_written:
            return 0 if self.attempt.answers.get(item.name) == "" else None
        return self.attempt.marks.outcomes[item.name].score

    def entered(self, item: Item) -> float | None:
        return self.by_hand[item.name].points if item.name in self.by_hand else None

    def score_of(self, item: Item) -> float | None:
        return self.automatic(item) if self.entered(item) is None else self.entered(item)

    @property
    def score(self) -> float | None:
        return self.score_of(self.total)

    def answer(self, item: Item) -> list[str]:
        if item is self.total:
            return [text for each in self.items for text in self.answer(each)]
        if item.is_written:
            return [self.attempt.answers.get(item.name, "")]
        return self.attempt.marks.outcomes[item.name].code

    def seen(self, item: Item) -> str:
        """A total also rests on the ID and on the marks that it replaces."""
        rest = [self.attempt.stated_id, as_number(self.automatic(item))] if item is self.total else []
        return digest_of(*self.answer(item), *rest)

    def has_changed(self, item: Item) -> bool:
        return self.entered(item) is not None and self.by_hand[item.name].seen not in ("", self.seen(item))

    @property
    def problems(self) -> dict[str, str]:
        problems = dict(self.found)
        if waiting := [item.title for item in self.items if self.score_of(item) is None]:
            problems["incomplete"] = f"Yet to be marked: {'; '.join(waiting)}."
        if self.entered(self.total) is not None:  # A total by hand is the last word.
            problems = {status: note for status, note in problems.items() if status not in UNSETTLED}
        if changed := [item.title for item in self.columns if self.has_changed(item)]:
            problems["answer changed"] = f"Changed since you marked it: {'; '.join(changed)}."
        return {status: problems[status] for status in STATUSES if status in problems}

    @property
    def status(self) -> str:
        return next(iter(self.problems), "ok")

    @property
    def is_final(self) -> bool:
        # Points lost on an exercise that has since changed may be the change's fault.
        changed = self.found.get("other version", "") if self.entered(self.total) is None else ""
        automatic = [item for item in self.items if self.entered(item) is None]
        is_lost = any(item.title in changed and self.score_of(item) != item.points for item in automatic)
        return self.score is not None and not is_lost and self.problems.keys().isdisjoint(UNSETTLED)

    def read_points(self, item: Item, text: str) -> float | None:
        """A total has room for a bonus, but not for a slipped decimal point."""
        most = 2 * item.points if item is self.total else item.points
        points = from_number(text)
        if text and (points is None or points > most):
            raise ModelError(f"{text!r} is not a number from 0 to {most:g}.")
        return points

    def enter(self, item: Item, points: float | None, comment: str | None = None) -> None:
        mark = self.by_hand.setdefault(item.name, HandMark())
        mark.points, mark.seen = points, self.seen(item)
        mark.comment = mark.comment if comment is None else comment


class Gradebook:
    """Read the folder afresh for each change, as a spreadsheet may have saved its files meanwhile."""

    def __init__(self, out: Path) -> None:
        if not (out / RECORD).exists() and (out / LAST_GRADES).exists():
            read_first_release(out).save(out)
        self.out, self.archive = out, Archive.load(out) if (out / RECORD).exists() else Archive()
        self.results: list[Result]
        self.edits: list[str] = []
        self._lay_out()
        if (out / BY_HAND).exists():
            for line, row in read_records(out / BY_HAND, ["student", "question", "points"]).items():
                self._take_hand_mark(row, f"row {line}")
        self._read_edited_grades()
        for result in self.results:
            for name, mark in result.by_hand.items():
                mark.seen = mark.seen or result.seen(result.item(name))

    def forget(self, names: Sequence[str]) -> None:
        """Drop some students' attempts and marks by hand."""
        gone = [self.directory.find(name) for name in names]
        self.archive.attempts = [each for one in self.students if one not in gone for each in one.attempts]
        self.results = [result for result in self.results if result.student not in gone]

    def add(self, marked: Sequence[tuple[Submission, Marks]], origin: str, roster: list[list[str]]) -> None:
        """Take in a run, and save it. That may rename students, and their marks by hand follow them."""
        rows = self.hand_rows()
        self.archive.roster = roster or self.archive.roster
        self.archive.add(marked, origin)
        self._lay_out()
        for row in rows:
            self._take_hand_mark(row, f"the row of {row['student']} for {row['question']}")
        self.archive.save(self.out)

    def _lay_out(self) -> None:
        """Give each student a row for each set, with no marks by hand yet."""
        archive = self.archive
        self.roster = read_roster(archive.roster) if archive.roster else None
        self.students = people.gather(archive.attempts, self.roster)
        self.directory = people.Directory(self.students)
        self.papers = {paper.name: paper for paper in archive.papers.values()}
        self.main = self._main_set()
        self.results = [result for student in self.students for result in self._results(student)]
        self._rows = {(result.student, plain(result.assignment)): result for result in self.results}
        personal = [each for each in self.results if each.items and each.paper and each.paper.personal]
        for name in self.papers:
            own = {result.student: result for result in personal if result.assignment == name}
            stated = {student: result.attempt.stated_id for student, result in own.items()}
            for student, doubt in people.doubt_ids(stated, self.students).items():
                own[student].found |= doubt

    def find(self, student: str, code: str, assignment: str) -> Result:
        """Give a student's row for a set. Work that came on paper gets its row here."""
        found, name = self.directory.find(student, code), assignment or self.main
        if (key := (found, plain(name))) not in self._rows:
            if name not in self.papers:
                raise ModelError(f"There is no set {name!r}.")
            self._rows[key] = self._result(found, name, [])
            self.results = sorted(self._rows.values(), key=lambda each: (each.student.name, each.assignment))
        return self._rows[key]

    def hand_rows(self) -> list[dict[str, str]]:
        """Give a row for each entry, and an empty one for each written answer that awaits its own."""
        rows = []
        for result in self.results:
            for item in result.columns:
                mark = result.by_hand.get(item.name, HandMark())
                if item.is_written or mark != HandMark(seen=mark.seen):
                    seen = result.seen(item) if mark.points is None else mark.seen
                    where = [result.student.name, result.student.id, result.assignment, item.name]
                    cells = [*where, as_number(mark.points), as_number(item.points), mark.comment, seen]
                    rows.append(dict(zip(HAND_COLUMNS, cells, strict=True)) | mark.extra)
        return sorted(rows, key=lambda row: (row["assignment"], row["question"]))

    def _main_set(self) -> str:
        """The set that upload.csv is for: the one that most of the roster, or of the class, worked on."""
        counts = Counter[str]()
        for student in [each for each in self.students if each.enrolled and each.attempts] or self.students:
            counts.update({self.archive.name_of(each) for each in student.attempts if people.has_work(each)})
        return max(reversed(self.papers), key=lambda name: counts[name], default="")

    def _results(self, student: Student) -> list[Result]:
        by_set = defaultdict(list)
        for attempt in student.attempts:
            by_set[self.archive.name_of(attempt)].append(attempt)
        unknown = by_set.pop("", [])
        newest = max((each.run for own in by_set.values() for each in own), default=-1)
        unknown = [each for each in unknown if each.run + ("corrupt" in each.marks.problems) > newest]
        if unknown or not by_set:
            by_set[self.main] += unknown
        return [self._result(student, name, own) for name, own in sorted(by_set.items())]

    def _result(self, student: Student, name: str, attempts: list[SavedAttempt]) -> Result:
        missing = Marks(problems={"missing": "Nothing was handed in."})
        chosen = people.latest(attempts) if attempts else SavedAttempt(SentBy(student.name), "", missing)
        others: list[SavedAttempt] = []
        for each in sorted(attempts, key=lambda each: -each.run):
            is_news = people.has_work(each) or each.run + (not each.marks.outcomes) > chosen.run
            if is_news and not any(each is one or people.same_work(each, one) for one in [chosen, *others]):
                others.append(each)
        paper, found = self.archive.papers.get(chosen.paper), dict(chosen.marks.problems)
        if any((each.origin, each.file) != (chosen.origin, chosen.file) for each in others):
            found["duplicate"] = f"Marked {chosen.file}. Also found {'; '.join(map(describe, others))}"
        if paper and chosen.marks.outcomes and paper.max_score != self.papers[name].max_score:
            found["earlier original"] = f"It is out of {paper.max_score:g}. Mark this submission again."
        if self.roster and not student.enrolled:
            found["not on roster"] = "No one student on the roster has this ID or name."
        points = (paper or self.papers.get(name) or Paper("", [], 0)).max_score
        return Result(student, name, paper, chosen, others, found, Item(TOTAL, "Total", points))

    def _take_hand_mark(self, cells: dict[str, str], where: str) -> None:
        row = dict.fromkeys(HAND_COLUMNS, "") | cells
        extra = {column: cell for column, cell in cells.items() if column not in HAND_COLUMNS and cell}
        if not (row["points"] or row["comment"] or extra):
            return
        try:
            result = self.find(row["student"], row["id"], row["assignment"])
            item = result.item(row["question"])
            mark = HandMark(result.read_points(item, row["points"]), row["comment"], row["seen"], extra)
            if result.by_hand.setdefault(item.name, mark) != mark:
                raise ModelError(f"An earlier row marks {item.name} of {result.student.name} too.")
        except ModelError as error:
            raise ModelError(f"{self.out / BY_HAND}, {where}: {error} Correct or delete that row.") from None

    def _read_edited_grades(self) -> None:
        """Take each mark that the instructor has changed in grades.csv as a mark by hand."""
        path = self.out / "grades.csv"
        written = [self.out / name for name in (LAST_GRADES, NEXT_GRADES) if (self.out / name).exists()]
        self.is_edited = path.exists() and path.read_bytes() not in map(Path.read_bytes, written)
        if not self.is_edited or not written:
            return
        try:
            rows = read_records(path, ["student"])
        except ModelError as error:
            self.edits.append(f"Not taken: {error}")
            return
        before = {}
        for row in read_records(written[0], ["student"]).values():
            with contextlib.suppress(ModelError):
                before[id(self.find(row["student"], row.get("id", ""), row["assignment"]))] = row
        for line, row in rows.items():
            try:
                result = self.find(row["student"], row.get("id", ""), row.get("assignment", ""))
                self._take_edits(result, row, before.get(id(result), {}))
            except ModelError as error:
                self.edits.append(f"Not taken from row {line}: {error}")

    def _take_edits(self, result: Result, row: dict[str, str], before: dict[str, str]) -> None:
        cells = [row.get(item.name.casefold(), "") for item in result.items]
        added = sum(from_number(cell) or 0 for cell in cells)
        for item in result.columns:
            text, old = row.get(item.name.casefold(), ""), before.get(item.name.casefold(), "")
            if text in ("", old) or (points := result.read_points(item, text)) is None:
                continue
            if old and abs(points - float(old)) < ROUNDING:
                continue
            # A total that merely follows the exercises must go on following them.
            if item is result.total and any(cells) and abs(points - added) < ROUNDING:
                result.enter(item, None)
                continue
            result.enter(item, points)
            self.edits.append(f"Taken as a mark by hand: {result.student.name}, {item.name}, {points:g}.")


def describe(attempt: SavedAttempt) -> str:
    if not attempt.marks.outcomes:
        return " ".join(attempt.marks.problems.values())
    earlier = "work under this name that release 0.1.0 marked (check that it is not a namesake's)"
    return f"{attempt.file or earlier}, with {attempt.marks.score:g} automatic points"
