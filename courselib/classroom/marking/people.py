"""Gather attempts into students, never merging two people, and choose the attempt that counts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from courselib.classroom.marking.archive import SavedAttempt
from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.roster import Enrolled, Roster
from courselib.classroom.marking.tables import plain
from courselib.engine.errors import ModelError
from courselib.engine.text import names

SAME_MOMENT = 2  # seconds, which is as fine as a zip's dates are


@dataclass(eq=False)
class Student:
    """`name` is the one in the reports, and no other student has it."""

    name: str
    id: str
    attempts: list[SavedAttempt] = field(default_factory=list)
    enrolled: Enrolled | None = None

    @property
    def codes(self) -> set[str]:
        """Whatever may stand for this student as an ID."""
        own = {plain(each.sender.id or each.sender.name) for each in self.attempts}
        return (own | {plain(self.id)} | (self.enrolled.codes if self.enrolled else set())) - {""}


def gather(attempts: Sequence[SavedAttempt], roster: Roster | None) -> list[Student]:
    """Go by the system's ID where there is one, and by the name where there is not."""
    groups = defaultdict(list)
    for attempt in sorted(attempts, key=lambda each: each.run):
        name, code, system, *_ = attempt.sender
        groups[(system, code) if code else ("", name)].append(attempt)
    for key, own in list(groups.items()):
        if not key[0] and not own[-1].run and (heir := _heir(own, list(groups.values()), roster)):
            heir[:0] = groups.pop(key)
    students = [Student(own[-1].sender.name, own[-1].sender.id, own) for own in groups.values()]
    if roster:
        students = _enrol(students, roster)
    for describe in (
        lambda each: each.id,
        lambda each: each.attempts and (each.attempts[-1].sender.system or "folder"),
    ):
        uses = Counter(student.name for student in students)
        for student in students:
            if uses[student.name] > 1 and (detail := describe(student)):
                student.name += f" ({detail})"
    return sorted(students, key=lambda student: (student.name, student.id))


def _heir(
    old: list[SavedAttempt], groups: list[list[SavedAttempt]], roster: Roster | None
) -> list[SavedAttempt] | None:
    """Find the student whom release 0.1.0 knew by name alone: by their work, or else as the only one."""
    sender = old[0].sender
    namesakes = [own for own in groups if own[-1].sender.id and own[-1].sender.name == sender.name]
    same = [own for own in namesakes if any(same_work(first, second) for first in old for second in own)]
    if same:
        return min(same, key=lambda own: (own[0].run, own[0].sender.late, own[0].sender.stamp))
    is_unique = len(namesakes) == 1 and not (roster and len(roster.with_name(sender)) > 1)
    return namesakes[0] if is_unique else None


def _enrol(students: list[Student], roster: Roster) -> list[Student]:
    claims: dict[Enrolled, list[tuple[Student, SentBy, bool]]] = defaultdict(list)
    for student in students:
        sender = student.attempts[-1].sender
        by_id, by_name = roster.with_id(sender), roster.with_name(sender)
        found = [each for each in by_id if each in by_name] if by_id and by_name else by_id or by_name
        if len(found) == 1:
            claims[found[0]].append((student, sender, bool(by_id)))
    listed, placed = [], set()
    for enrolled in roster.students:
        sure = [(student, sender) for student, sender, by_id in claims[enrolled] if by_id]
        named = [(student, sender) for student, sender, by_id in claims[enrolled] if not by_id]
        # Two who fit one name may be namesakes, of whom the roster has only one.
        if len(named) == 1 and not (named[0][1].id and any(sender.id for _, sender in sure)):
            sure += named
        own = sorted((each for student, _ in sure for each in student.attempts), key=lambda each: each.run)
        code = next((student.id for student, _ in sure if student.id), enrolled.id)
        listed.append(Student(enrolled.name, code, own, enrolled))
        placed |= {student for student, _ in sure}
    return listed + [student for student in students if student not in placed]


class Directory:
    """Find the student that a row of a spreadsheet means, though its ID be spoilt or its name out of date."""

    def __init__(self, students: Sequence[Student]) -> None:
        self.by_id, self.by_name = defaultdict(list), defaultdict(list)
        for student in students:
            senders = [each.sender for each in student.attempts]
            codes = [student.id, student.enrolled.id if student.enrolled else "", *(s.id for s in senders)]
            for code in set(map(plain, codes)):
                self.by_id[code].append(student)
            forms = {student.name, *(s.name for s in senders), *(f"{s.name} ({s.id})" for s in senders)}
            for name in set(map(plain, forms)):
                self.by_name[name].append(student)

    def find(self, name: str, code: str = "") -> Student:
        by_id, by_name = self.by_id[plain(code)] if code else [], self.by_name[plain(name)]
        found = [each for each in by_id if each in by_name] if by_id and by_name else by_id or by_name
        if len(found) > 1 and not code:
            unnumbered = [one for one in found if any(not each.sender.id for each in one.attempts)]
            found = [each for each in found if each.name == name] or unnumbered or found
        if len(found) == 1:
            return found[0]
        if possible := [each.name for each in found or by_id + by_name]:
            raise ModelError(f"{name!r} with the ID {code!r} could be any of {names(possible)}.")
        raise ModelError(f"There is no student {name!r}.")


def same_work(first: SavedAttempt, second: SavedAttempt) -> bool:
    if not (first.marks.outcomes and second.marks.outcomes):
        return first.marks == second.marks and first.answers == second.answers
    if first.run and second.run:
        return (first.code, first.answers) == (second.code, second.answers)
    # Release 0.1.0 kept no written answer, and its code may have gone with the feedback pages.
    has_code = all(any(each.code for each in one.marks.outcomes.values()) for one in (first, second))
    return first.marks.score == second.marks.score and (first.code == second.code or not has_code)


def latest(attempts: list[SavedAttempt]) -> SavedAttempt:
    """Go by the best evidence that tells the attempts apart. Blank or broken work never replaces any."""
    attempts = _best(_best(attempts, lambda each: bool(each.marks.outcomes)), has_work)
    last = max(each.sender.stamp for each in attempts)
    attempts = [each for each in attempts if each.sender.stamp in (0, last)]
    attempts = _best(attempts, lambda each: 2 * each.run + each.sender.late)
    attempts = _best(attempts, lambda each: each.modified, SAME_MOMENT)
    return max(attempts, key=lambda each: (_copy_number(each), each.marks.score or 0))


def _best(
    attempts: list[SavedAttempt], measure: Callable[[SavedAttempt], float], within: float = 0
) -> list[SavedAttempt]:
    best = max(map(measure, attempts))
    return [each for each in attempts if measure(each) >= best - within]


def has_work(attempt: SavedAttempt) -> bool:
    coded = [outcome for outcome in attempt.marks.outcomes.values() if outcome.code]
    has_tried = any(each.answered or each.errors or each.findings for each in coded)
    return has_tried or any(attempt.answers.values()) or bool(attempt.marks.score)


def _copy_number(attempt: SavedAttempt) -> int:
    found = re.search(r"(?i)(?:-|\(|[\W_](?:v|version|attempt) ?)(\d\d?)\)?(?:\.ipynb|/[^/]*$)", attempt.file)
    return int(found[1]) if found else 0


def doubt_ids(stated: dict[Student, str], students: Sequence[Student]) -> dict[Student, dict[str, str]]:
    """Flag each ID in a personal homework that is blank, shared, another's, or not on the roster."""
    owners, users = defaultdict(list), defaultdict(list)
    for student in students:
        for code in student.codes:
            owners[code].append(student)
    for student, code in stated.items():
        users[plain(code)].append(student)
    # A Moodle worksheet often lacks the university's IDs. Then a whole class is not to be doubted.
    is_listed = any(owner.enrolled for code in users for owner in owners[code])
    can_tell = any(student.enrolled for student in students) and (is_listed or len(users) < 5)
    doubts = {}
    for student, code in stated.items():
        own = owners[plain(code)]
        whose = f" It belongs to {names([each.name for each in own])}." if own else ""
        if not code:
            doubts[student] = {"blank id": "The first cell holds no ID."}
        elif student in own:
            continue
        elif others := [each.name for each in users[plain(code)] if each is not student]:
            doubts[student] = {"shared id": f"The ID {code} is also in the work of {names(others)}.{whose}"}
        elif own or can_tell:
            doubts[student] = {"unknown id": f"The ID is {code}.{whose or ' It is not on the roster.'}"}
    return doubts
