"""What a marks folder remembers between runs: every attempt, what it was marked against, and the roster."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from courselib.classroom.files import save, short_hash
from courselib.classroom.marking.assemble import stated_id, written_answers
from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.marks import Item, Marks
from courselib.classroom.marking.originals import ExerciseSet
from courselib.classroom.marking.submissions import Submission
from courselib.classroom.notebooks import digest
from courselib.engine.errors import ModelError

SAVED = ".marking"
RECORD = f"{SAVED}/class.json"
LAST_GRADES = f"{SAVED}/last.csv"  # grades.csv as it was written, to tell the instructor's edits by


@dataclass
class Paper:
    """As much of one version of a set as the reports need."""

    name: str
    items: list[Item]
    max_score: float
    personal: bool = False


@dataclass
class SavedAttempt:
    """A marked submission. `run` counts the runs of `courselib grade` up to the one that first saw it.

    Run 0 is what release 0.1.0 left in the folder.
    """

    sender: SentBy
    paper: str  # a key of `Archive.papers`, or nothing if the set is unknown
    marks: Marks
    file: str = ""
    origin: str = ""
    run: int = 0
    modified: float = 0
    content: str = ""
    stated_id: str = ""
    answers: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        return digest_of(*(source for outcome in self.marks.outcomes.values() for source in outcome.code))


def digest_of(*texts: str) -> str:
    """A short hash that ignores spacing, and that no spreadsheet takes for a number."""
    return "x" + short_hash(ascii(" ".join(texts).split()), 12)


@dataclass
class Archive:
    """`papers` ends with the one last marked against."""

    papers: dict[str, Paper] = field(default_factory=dict)
    attempts: list[SavedAttempt] = field(default_factory=list)
    roster: list[list[str]] = field(default_factory=list)

    @classmethod
    def load(cls, out: Path) -> Self:
        try:
            saved = json.loads((out / RECORD).read_bytes())
        except ValueError as error:
            raise ModelError(f"{out / RECORD} is damaged. Restore it from a backup.") from error
        archive = cls(roster=saved["roster"])
        for key, paper in saved["papers"].items():
            archive.papers[key] = Paper(**paper | {"items": [Item(*item) for item in paper["items"]]})
        for each in saved["attempts"]:
            parts = {"sender": SentBy(*each["sender"]), "marks": Marks.from_dict(each["marks"])}
            archive.attempts.append(SavedAttempt(**each | parts))
        return archive

    def save(self, out: Path) -> None:
        save(out / RECORD, json.dumps(asdict(self)))

    def name_of(self, attempt: SavedAttempt) -> str:
        return self.papers[attempt.paper].name if attempt.paper else ""

    def add(self, marked: Sequence[tuple[Submission, Marks]], origin: str) -> None:
        """Take in a run. Work that was seen before keeps its place in time, and gets its new marks."""
        run = 1 + max((each.run for each in self.attempts), default=0)
        sets = {each.exercise_set.name: each.exercise_set for each, _ in marked if each.exercise_set}
        keys = {name: self._add_paper(found) for name, found in sets.items()}
        for work, marks in marked:
            found = work.exercise_set
            content = digest_of(repr([cell.source for cell in work.cells] or list(work.problems)))
            marks = Marks(marks.outcomes, marks.problems | work.problems)
            new = SavedAttempt(work.sender, keys[found.name] if found else "", marks, work.file, origin, run)
            new.modified, new.content, new.stated_id = work.modified, content, stated_id(work.cells)
            new.answers = written_answers(work.cells, found) if found and work.cells else {}
            own = [each for each in self.attempts if each.sender[:3] == work.sender[:3] and each.run < run]
            here = [each for each in own if (each.origin, each.file) == (origin, work.file)]
            was_put_back = bool(here) and max(here, key=lambda each: each.run).content != content
            for old in own:
                is_same = (old.content, old.sender.stamp) == (content, new.sender.stamp)
                if is_same and self.name_of(old) == self.name_of(new):
                    self.attempts.remove(old)
                    if not was_put_back:
                        new.run, new.modified, new.sender = old.run, old.modified, old.sender
                    is_other = "other version" in marks.problems.keys() - old.marks.problems.keys()
                    if is_other and (old.marks.score or 0) > (marks.score or 0):
                        new = old  # It has been marked against its own version, and that stands.
                    break
            self.attempts.append(new)

    def _add_paper(self, found: ExerciseSet) -> str:
        items = found.exercises + found.written
        key = f"{found.name} {digest_of(digest(found.notebook), repr(items))}"
        self.papers.pop(key, None)
        self.papers[key] = Paper(found.name, items, sum(item.points for item in items), found.personal)
        return key
