"""Find the students and their notebooks in a folder or zip. Nothing is written or unpacked."""

import contextlib
import io
import json
import re
import sys
import time
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from courselib.classroom import course
from courselib.classroom.marking.assemble import Cell, changed_exercises, match
from courselib.classroom.marking.layouts import File, LayoutReader, SentBy
from courselib.classroom.marking.originals import ExerciseSet
from courselib.engine.errors import ModelError
from courselib.engine.text import listed, names

MOST_BYTES = 50 * 2**20
MOST_ZIPS = 3  # one within another: a student's, in a download, in a zip of the week
UNREADABLE = (OSError, ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error)


@dataclass
class Submission:
    """One attempt at one set. It has no cells if there is nothing to run."""

    sender: SentBy
    exercise_set: ExerciseSet | None
    file: str
    cells: list[Cell] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    modified: float = 0


def find_submissions(path: Path, sets: Sequence[ExerciseSet]) -> list[Submission]:
    """List every attempt, and one submission for each student who has nothing that can be marked."""
    files = read_files(path, sets)
    owned = LayoutReader(_clean(path.resolve().stem).name, sets).senders(files)
    if not any(file.is_notebook or sender.system for sender, file in owned):
        raise ModelError(f"There are no notebooks (.ipynb) in {path}.")
    strays = {file.path for file in files if file.path.name != "-"} - {file.path for _, file in owned}
    if strays:
        print(f"Left out, as no student's notebook: {names(sorted(map(str, strays)))}.", file=sys.stderr)
    if others := sorted({file.homework for file in files if file.homework and not file.exercise_set}):
        print(f"To mark the work on {names(others)}, give its source folder to --source.", file=sys.stderr)
    students = defaultdict(list)
    for sender, file in owned:
        students[sender.name, sender.id, sender.system].append((sender, file))
    return [submission for _, own in sorted(students.items()) for submission in sort_out(own)]


def read_files(path: Path, sets: Sequence[ExerciseSet]) -> list[File]:
    """Read all that a folder, a zip or a notebook holds, and recognise the set of each notebook."""
    if path.is_dir():
        files = list(_read_paths(sorted(path.rglob("*")), path))
    elif path.is_file() and path.suffix == ".ipynb":
        files = list(_read_paths([path], path.parent))
    elif zipfile.is_zipfile(path):
        files = list(_read_zip(path, PurePosixPath(), MOST_ZIPS - 1))
    else:
        raise ModelError(f"{path} is not a folder or a zip, nor a notebook. Name the one with the work.")
    for file in files:
        file.exercise_set = _recognise(file, sets) if file.is_notebook else None
    return files


def _clean(name: str) -> PurePosixPath:
    """A Mac stores an accent apart from its letter, and Windows may zip with backslashes."""
    text = unicodedata.normalize("NFC", name).encode(errors="replace").decode()
    return PurePosixPath(text.replace("\\", "/").lstrip("/"))


def _is_clutter(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _read_paths(paths: Sequence[Path], folder: Path) -> Iterator[File]:
    for path in paths:
        name = _clean(path.relative_to(folder).as_posix())
        if _is_clutter(name):
            continue
        if path.is_symlink():  # It could point at the solutions, or at another student's work.
            yield File(name, fault="It is a link, not a file." if name.suffix in ("", ".ipynb") else "")
        elif path.is_dir():
            yield File(name / "-")  # "-" stands for a folder, which may be empty
        elif path.is_file():
            yield from _read(name, partial(path.open, "rb"), path.stat().st_mtime, MOST_ZIPS)


def _read_zip(zipped: Path | IO[bytes], inside: PurePosixPath, zips: int) -> Iterator[File]:
    with zipfile.ZipFile(zipped) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            text = member.filename
            if not member.flag_bits & 0x800:  # A Mac writes UTF-8 without setting the flag that says so.
                with contextlib.suppress(UnicodeError):
                    text = text.encode("cp437").decode()
            name = inside / _clean(text)
            if name.parts and not _is_clutter(name):
                modified = time.mktime((*member.date_time, 0, 0, -1))
                opener = partial(archive.open, member)
                yield from _read(name / "-" if member.is_dir() else name, opener, modified, zips)


def _read(name: PurePosixPath, opener: Callable[[], IO[Any]], modified: float, zips: int) -> list[File]:
    try:
        if re.search(r"(?i)\.ipynb(-\d+| ?\(\d+\))?(\.json|\.txt)?$", name.name):  # as browsers save it
            with opener() as stream:
                return [replace(_parse(name, _content(stream)), modified=modified)]
        if name.suffix.lower() == ".zip" and zips:
            with opener() as stream:
                # A zip on disk may be a whole download, and is read in place whatever its size.
                archive = stream if zips == MOST_ZIPS else io.BytesIO(_content(stream))
                return [File(name / "-"), *_read_zip(archive, name, zips - 1)]
        if re.search(r"_attempt_[\d-]+\.txt$", name.name):
            with opener() as stream:
                return [File(name, receipt=stream.readline(500).decode(errors="replace"))]
    except UNREADABLE as error:
        return [File(name, modified, fault=str(error))]
    return [File(name)]


def _content(stream: IO[bytes]) -> bytes:
    if len(content := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise ValueError(f"It is larger than {MOST_BYTES // 2**20} MB. Clear its outputs, or unzip it.")
    return content


def _parse(name: PurePosixPath, content: bytes) -> File:
    if not content:
        raise ValueError("It is empty.")
    # Not nbformat: a notebook whose outputs or metadata break the schema can still be marked.
    try:
        notebook = json.loads(content)
        cells = list(map(_cell, notebook["cells"]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError("It is cut short, damaged, or not a notebook. Ask for it again.") from error
    match notebook:
        case {"metadata": {"courselib": {"digest": str(digest)} as stamp}}:
            return File(name, cells=cells, digest=digest, homework=str(stamp.get("homework", "")))
    return File(name, cells=cells)


def _cell(cell: dict[str, Any]) -> Cell:
    """Read a cell, with any picture that was pasted into an answer, such as a handwritten proof."""
    role = cell.get("metadata", {}).get("nbgrader", {})
    text = "".join(cell["source"]).replace("\r\n", "\n").rstrip()
    if not role.get("locked"):
        for name, forms in (cell.get("attachments") or {}).items():
            for kind, picture in forms.items():
                address = f"data:{kind};base64,{''.join(''.join(picture).split())}"
                text = text.replace(f"(attachment:{name})", f"({address})")
    text = text.encode(errors="replace").decode()
    return Cell(text, cell["cell_type"] == "code", str(role.get("grade_id", "")), str(cell.get("id", "")))


def _recognise(file: File, sets: Sequence[ExerciseSet]) -> ExerciseSet | None:
    """The set that shares most cells with a notebook, whatever it is called; by name if it is unreadable."""
    if file.cells is None:
        return next((each for each in sets if each.name in str(file.path)), None)
    if file.homework:
        sets = [each for each in sets if _clean(each.name) == _clean(file.homework)]
    shared = [len(set(match(file.cells, each)) - {None}) for each in sets]
    most = max(shared, default=0)
    # All sets share a set-up cell and a last cell, so a match needs more than those.
    return sets[shared.index(most)] if most > 2 and shared.count(most) == 1 else None


def sort_out(own: list[tuple[SentBy, File]]) -> Iterator[Submission]:
    """Give each of one student's sets and broken notebooks or, failing those, say what else there is."""
    work = [(sender, file) for sender, file in own if file.exercise_set or file.fault]
    for sender, file in work:
        found, cells = file.exercise_set, file.cells or []
        problems = {"corrupt": f"{file.path}: {file.fault}"} if file.fault else {}
        is_other = found and file.digest not in ("", found.released.metadata.courselib["digest"])
        if found and is_other and (changed := changed_exercises(cells, found)):
            problems["other version"] = f"It differs from the original in: {'; '.join(changed)}."
        yield Submission(sender, found, str(file.path), cells, problems, file.modified)
    if not work:
        strangers = [file for _, file in own if file.cells is not None]
        others = strangers or [file for _, file in own if file.path.name != "-" and not file.receipt]
        notes = listed(others, 5, " ", _describe)
        problem = {"unrecognised" if strangers else "missing": notes or "Nothing was handed in."}
        yield Submission(own[-1][0], None, str(own[-1][1].path), problems=problem)


def _describe(file: File) -> str:
    """Say what an unmarkable file is. A lesson has its set's name, and is easily sent in its place."""
    if file.cells is None:
        return f"{file.path} is not a notebook."
    if file.homework:
        return f"{file.path} is the homework {file.homework}."
    sources = {cell.source for cell in file.cells}
    for lesson in course.lessons():
        cells = _parse(file.path, lesson.read_bytes()).cells or []
        if 2 * sum(cell.source in sources for cell in cells) > len(cells):
            return f"{file.path} is lesson {lesson.name[:2]}, not its exercises."
    return f"{file.path} is not an exercise set."
