"""Tell whose each file is, from the names that Canvas, Moodle, Blackboard, Brightspace and people give."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import NamedTuple

from courselib.classroom.marking.assemble import Cell
from courselib.classroom.marking.originals import ExerciseSet
from courselib.engine.errors import ModelError

CANVAS_FILE = r"(?:(?P<stamp>[1-9]\d*)_.|(?:text|link)\.html$)"
# The first that fits counts. Of two attempts, the later has the higher stamp.
SYSTEMS = [
    ("Moodle", r"(?P<name>.+?)_(?P<id>\d*)_?assignsubmission_"),
    ("Blackboard", r"(?P<name>.+_(?P<id>[^_]+))_attempt_(?P<stamp>\d{4}(?:-?\d\d){2,5})"),
    ("Brightspace", r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<stamp>[^-]*\b\d{4}\b[^-]*)"),
    ("Canvas", r"(?P<name>\D*?)_?(?P<id>\d+)_question_\d+_" + CANVAS_FILE),
    ("anonymous", r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[^\W_]+))_" + CANVAS_FILE),
    ("Canvas", r"(?P<name>[^\sA-Z]*?)_(?P<late>LATE_|late_)?(?P<id>\d+)_" + CANVAS_FILE),
]
LATE = "late|lates|resubmissions?|resubmitted|extensions?"
# Words that name a class's work, and further words that name one student's. Neither names a person.
CLASS_WORDS = (
    f"{LATE}|submissions|downloads?|students|all|week|(section|tutorial)( [a-z])?|batch|on time|"
    "hw|homework|assignment|exercises?|problems?|p?set|sheet|work"
)
WORK_WORDS = (
    f"{CLASS_WORDS}|notebooks?|markov course|answers?|solutions?|submission|my|the|of|v|version|attempt|try|"
    "copy|draft|backup|old|new|first|second|final|done|fixed|corrected|untitled"
)


@dataclass
class File:
    """A file that was handed in: a notebook has `cells`, a broken one a `fault`, and any other neither."""

    path: PurePosixPath
    modified: float = 0
    cells: list[Cell] | None = None
    fault: str = ""
    digest: str = ""  # of the release that the notebook began as
    homework: str = ""  # the name of that release, unless it is a set
    exercise_set: ExerciseSet | None = None
    receipt: str = ""  # the start of Blackboard's note on an attempt

    @property
    def is_notebook(self) -> bool:
        return self.cells is not None or bool(self.fault)


class SentBy(NamedTuple):
    """What a file's path says of the student and of the attempt."""

    name: str
    id: str = ""
    system: str = ""
    late: bool = False
    stamp: int = 0


Folder = dict[str, list[File]]  # the files at or below each of its entries


class LayoutReader:
    """Walk down through the folders and zips that hold a class, as far as those that hold one student."""

    def __init__(self, name: str, sets: Sequence[ExerciseSet]) -> None:
        self.name = name
        self.set_names = "|".join(re.escape(each.name) for each in sets)

    def senders(self, files: list[File]) -> list[tuple[SentBy, File]]:
        found = list(self._walk(files, 0, _is_late(self.name)))
        places = defaultdict(list)
        for sender, file, depth in found:
            if file.cells and file.exercise_set and not sender.id and not sender.late:
                places[sender.name, file.exercise_set.name].append((file, file.path.parts[:depth]))
        for (name, _), own in places.items():
            for (first, here), (second, there) in combinations(own, 2):
                if first.cells != second.cells and _without_copies(here) != _without_copies(there):
                    raise ModelError(
                        f"{first.path} and {second.path} may be from one {name} or from two. For two, "
                        "rename one of them. For one, put the later work in a folder called late."
                    )
        return [(sender, file) for sender, file, _ in found]

    def _walk(self, files: list[File], depth: int, late: bool) -> Iterator[tuple[SentBy, File, int]]:
        folder = _entries(files, depth)
        named = _named_by_system(folder, depth)
        with_work = [entry for entry, own in folder.items() if any(file.is_notebook for file in own)]
        for entry, own in folder.items():
            is_late = _is_late(entry)
            if sender := named.get(entry):
                sender = sender if sender.system in ("Canvas", "anonymous") else sender._replace(late=late)
                yield from ((sender, file, depth) for file in own)
            elif self._holds_a_class(entry, own, depth, with_work == [entry], bool(named)):
                yield from self._walk(own, depth + 1, late or is_late)
            elif entry in with_work or _is_folder(own, depth):
                if (depth or is_late) and not self._owner(entry, CLASS_WORDS):
                    raise ModelError(f"Nothing says whose {own[-1].path} is. Name it after the student.")
                name = entry
                if not _is_folder(own, depth):
                    name = re.sub(self.set_names, "", _stem(entry)).strip("_- ") or _stem(entry)
                yield from ((SentBy(name, late=late), file, depth) for file in own)

    def _holds_a_class(self, entry: str, files: list[File], depth: int, alone: bool, in_system: bool) -> bool:
        is_class_name = not self._owner(entry, CLASS_WORDS)
        inside = _entries(files, depth + 1)
        if not inside:
            if is_class_name and entry.lower().endswith(".zip"):
                raise ModelError(f"{files[0].path} cannot be read as a zip. {files[0].fault}")
            return is_class_name and _is_folder(files, depth)
        parts = {part for file in files for part in file.path.parts[depth + 1 :]}
        below = {(sender.system, sender.id) for sender in map(_parse, parts) if sender}
        # One name of Canvas's form could be a student's own choice, such as hw_1_2_final.ipynb.
        if len(below) > 1 or below and (min(below)[0] != "Canvas" or is_class_name or alone or in_system):
            return True
        to_work = [part for file in files if file.is_notebook for part in file.path.parts[depth + 1 :]]
        if (is_class_name or entry == self.name) and any(map(self._owner, to_work)):
            return True
        rivals = self._rivals(files, depth + 1)
        if rivals and not alone:
            raise ModelError(
                f"{rivals[0]} and {rivals[1]} may be one student's versions or two students' work. For one "
                f"student, call them v1 and v2. For two, move them out of {entry}."
            )
        return bool(rivals)

    def _rivals(self, files: list[File], depth: int) -> list[PurePosixPath]:
        """Find two notebooks of one set whose paths seem to name different people."""
        own = self._owner(files[0].path.parts[depth - 1])
        work = []
        for file in files:
            if file.exercise_set:
                words = [word for part in file.path.parts[depth:] for word in self._owner(part)]
                work.append((file, [word for word in words if word not in own]))
        for (first, these), (second, those) in combinations(work, 2):
            if first.exercise_set is second.exercise_set and any(map(str.__ne__, these, those)):
                return [first.path, second.path]
        return []

    def _owner(self, entry: str, words: str = WORK_WORDS) -> list[str]:
        """Give the words of a name that could be a person's: `ada_hw1_final (2).ipynb` has only `ada`."""
        name = _spaced(re.sub(self.set_names, " set ", _without_copies([entry])[0]))
        return re.sub(rf"\b({words})( \d\d?)*\b", "", name).split()


def _entries(files: list[File], depth: int) -> Folder:
    folder = defaultdict(list)
    for file in files:
        if len(file.path.parts) > depth and file.path.parts[depth] != "-":
            folder[file.path.parts[depth]].append(file)
    return folder


def _is_folder(files: list[File], depth: int) -> bool:
    return len(files[0].path.parts) > depth + 1 and not files[0].path.parts[depth].lower().endswith(".zip")


def _stem(entry: str) -> str:
    return re.sub(r"(?i)\.(ipynb.*|zip)$", "", entry)


def _is_late(name: str) -> bool:
    return bool(re.search(rf"^({LATE})\b|\b({LATE})$", _spaced(_stem(name))))


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def _without_copies(entries: Sequence[str]) -> list[str]:
    """Drop the number that a browser gives to a second download."""
    return [re.sub(r" ?\(\d\d?\)$", "", _stem(entry)) for entry in entries]


def _parse(entry: str) -> SentBy | None:
    for system, pattern in SYSTEMS:
        if found := re.match(pattern, entry):
            stamp = found.groupdict().get("stamp") or "0"
            number = _moment(stamp) if system == "Brightspace" else int(stamp.replace("-", ""))
            late = bool(found.groupdict().get("late"))
            return SentBy(found["name"] or found["id"], found["id"], system, late, number)
    return None


def _moment(date: str) -> int:
    """Read Brightspace's `Sep 24, 2024 926 PM`. In another language, the files' own dates must serve."""
    try:
        padded = re.sub(r" (\d{3}) ", r" 0\1 ", re.sub(r"(?<=[AP]M).*", "", date))
        return int(datetime.strptime(padded, "%b %d, %Y %I%M %p").strftime("%Y%m%d%H%M"))
    except ValueError:
        return 0


def _named_by_system(folder: Folder, depth: int) -> dict[str, SentBy]:
    named = {
        entry: sender
        for entry, files in folder.items()
        if (sender := _parse(entry)) and not (sender.system == "Canvas" and _is_folder(files, depth))
    }
    # Blackboard joins the title to the user name, and both may hold underscores. A receipt tells them apart.
    joined = {entry: sender.name for entry, sender in named.items() if sender.system == "Blackboard"}
    title = commonprefix(list(joined.values())).rpartition("_")[0]
    users = {text: (text[len(title) :].removeprefix("_"),) * 2 for text in joined.values()}
    for entry, text in joined.items():
        receipt = re.match(r"[^:\n]+: (.+) \((.+)\)", folder[entry][0].receipt)
        if receipt and text.endswith(f"_{receipt[2]}"):
            users[text] = receipt[1], receipt[2]
    for entry, text in joined.items():
        named[entry] = named[entry]._replace(name=users[text][0], id=users[text][1])

    first: dict[tuple[str, str], str] = {}
    for entry, sender in named.items():
        other = first.setdefault((sender.system, sender.id), entry)
        if sender.id and named[other].name != sender.name:
            raise ModelError(
                f"{other} and {entry} have two names but one {sender.system} ID, {sender.id}. If they are "
                "two students' work, put each in a folder of that student's name."
            )
    if len(first) == 1 and min(first)[0] == "Canvas":
        files = [file for entry in named for file in folder[entry] if file.exercise_set]
        if len(files) > 2 + len({id(file.exercise_set) for file in files}):
            raise ModelError(
                f"{files[0].path} and {len(files) - 1} more are named as one Canvas student's work, but look "
                "like a class's. Put each student's notebook in a folder of that student's name."
            )
    return named
