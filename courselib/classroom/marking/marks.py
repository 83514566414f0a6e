"""What marking one notebook gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

# Each status and what it means to the student. Where several apply, the first is reported.
# These keep a mark out of the gradebook until the instructor has settled them.
UNSETTLED = {
    "blank id": "The first cell holds no student ID, so your instructor has yet to confirm this mark.",
    "shared id": "Another notebook holds the same ID, so your instructor has yet to confirm this mark.",
    "unknown id": "The ID is not known to be yours, so your instructor has yet to confirm this mark.",
    "incomplete": "This mark is incomplete: a written answer has yet to be marked.",
    "answer changed": "An answer has changed since your instructor marked it, so this mark is not final.",
    "earlier original": "This was marked against an earlier version of the set, so this mark is not final.",
    "too busy": "The marking machine was too busy to finish this notebook, so this mark is not final.",
    "review": "This notebook changes the code that checks it. The marks await your instructor's review.",
}
STATUSES = UNSETTLED | {
    "out of memory": "A cell ran out of memory and was left out. The rest was marked.",
    "dead kernel": "A cell crashed Python and was left out. The rest was marked.",
    "timeout": "Some code ran out of time and was stopped. The rest was marked.",
    "duplicate": "Several different versions were handed in. The latest counts.",
    "other version": "This is another version of the set than the one marked, so some questions differ.",
    "corrupt": "The file could not be read as a notebook, so it has no mark yet.",
    "unrecognised": "The file is not one of the sets in your exercises folder, so it has no mark yet.",
    "missing": "No notebook was handed in.",
    "not on roster": "",
    "ok": "",
}


class Item(NamedTuple):
    """One column of the marks, named by its cell's grade_id. A written one has its text and model answer."""

    name: str
    title: str
    points: float
    text: str = ""
    model: str = ""
    is_written: bool = False


@dataclass
class Outcome:
    """One exercise: its score, the student's code, and what the check said of it."""

    score: float = 0
    answered: bool = True
    message: str = ""
    mistakes: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # for the summary, such as "syntax error"


@dataclass
class Marks:
    """One notebook: an outcome per exercise, and a note for the instructor per status that applies."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls({name: Outcome(**each) for name, each in saved["outcomes"].items()}, saved["problems"])

    @property
    def score(self) -> float | None:
        """The total, or None if nothing could be run: that is not the same as 0."""
        return sum(outcome.score for outcome in self.outcomes.values()) if self.outcomes else None
