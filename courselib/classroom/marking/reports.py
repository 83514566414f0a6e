"""Write a marks folder: the tables, the file for the gradebook, the feedback pages and the class summary."""

import itertools
import re
import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from courselib.classroom import files
from courselib.classroom.files import first_unused, save, short_hash
from courselib.classroom.marking.archive import LAST_GRADES, SAVED, Paper
from courselib.classroom.marking.gradebook import BY_HAND, HAND_COLUMNS, NEXT_GRADES, Gradebook, Result
from courselib.classroom.marking.marks import STATUSES, Item
from courselib.classroom.marking.tables import as_csv, as_number, plain, read_records
from courselib.classroom.mathml import typeset
from courselib.engine.text import as_cell, names
from courselib.questions.feedback import UNANSWERED

REPORTS = ("grades.csv", "summary.html", "feedback", "upload.csv", BY_HAND)


def write_reports(book: Gradebook, only: str | None = None) -> list[str]:
    """Bring the folder up to date, and say what the instructor should know. `only` spares others' pages."""
    notes = _write_hand_marks(book) + _write_grades(book) + _write_uploads(book)
    by_student = defaultdict(list)
    for result in book.results:
        by_student[result.student.name].append(result)
    pages, folder = _page_names(by_student), book.out / "feedback"
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.html"):  # A page under a former name could be sent to the wrong student.
        if path.name not in pages.values() and b"<title>Feedback for " in path.read_bytes():
            path.unlink()
    for student in by_student if only is None else [only]:
        page = render("feedback.html", student=student, results=by_student[student])
        (folder / pages[student]).write_text(page, encoding="utf-8", errors="replace")
    marked = [result for result in book.results if result.items]
    tables = [
        _summarise(paper, own)
        for name, paper in sorted(book.papers.items())
        if (own := [each for each in marked if each.assignment == name])
    ]
    if earlier := [each.student.name for each in marked if each.paper is not book.papers[each.assignment]]:
        notes.append(f"Marked against an earlier version of the original: {names(earlier)}.")
    copies = sorted(path.name for kind in ("edited", "earlier") for path in book.out.glob(f"*-{kind}-*.csv"))
    summary = render("summary.html", book=book, pages=pages, tables=tables, notes=notes, copies=copies)
    save(book.out / "summary.html", summary)
    return notes


def hand_marks_are_as_written(out: Path) -> bool:
    path, last = out / BY_HAND, out / SAVED / BY_HAND
    return path.exists() and last.exists() and path.read_bytes() == last.read_bytes()


def _marked_in(path: Path) -> set[tuple[str, str | None, str]]:
    """Give the student, set and question of each mark in a table of marks by hand."""
    rows = [row for row in read_records(path, ["student"]).values() if row["points"]] if path.exists() else []
    return {(plain(row.get("id") or row["student"]), row.get("assignment"), row["question"]) for row in rows}


def _write_hand_marks(book: Gradebook) -> list[str]:
    """A spreadsheet that was left open can save an old table over newer marks, so a copy is kept."""
    path, last, notes = book.out / BY_HAND, book.out / SAVED / BY_HAND, []
    is_edited = last.exists() and not hand_marks_are_as_written(book.out)
    if is_edited and (removed := _marked_in(last) - _marked_in(path)):
        kept = last.rename(first_unused(book.out, "hand-marks-earlier-{}.csv"))
        notes.append(f"Marks removed from {path}: {len(removed)}. They are still in {kept}.")
    rows = book.hand_rows()
    columns = list(dict.fromkeys(itertools.chain(HAND_COLUMNS, *rows)))
    text = as_csv([columns, *([as_cell(row.get(column, "")) for column in columns] for row in rows)])
    save(path, text)
    save(last, text)
    return notes


def _write_grades(book: Gradebook) -> list[str]:
    path, notes = book.out / "grades.csv", []
    if book.is_edited:
        kept = path.rename(first_unused(book.out, "grades-edited-{}.csv"))
        notes = [f"You had edited {path}. That version is now {kept}.", *book.edits]
    results = sorted(book.results, key=lambda result: result.assignment)
    papers = [result.paper for result in results if result.paper]
    columns = list(dict.fromkeys(item.name for paper in papers for item in paper.items))
    rows = [["student", "assignment", "score", "max_score", "status", *columns, "id", "late"]]
    for result in book.results:
        scores = {item.name: as_number(result.score_of(item)) for item in result.items}
        is_known = result.paper or result.score is not None
        name, most = (result.assignment, as_number(result.total.points)) if is_known else ("", "")
        rows.append([result.student.name, name, as_number(result.score), most, result.status])
        rows[-1] += [scores.get(column, "") for column in columns]
        rows[-1] += [result.student.id, "yes" if result.attempt.sender.late else ""]
    text = as_csv(map(as_cell, row) for row in rows)
    save(book.out / NEXT_GRADES, text)
    save(path, text)
    (book.out / NEXT_GRADES).replace(book.out / LAST_GRADES)
    return notes


def _write_uploads(book: Gradebook) -> list[str]:
    """Each set has a file of its own, as a blank beside one mark would erase another in the gradebook."""
    if not book.roster:
        return []
    notes = []
    for name, paper in book.papers.items():
        own = [each for each in book.results if each.assignment == name]
        scores = {r.student.enrolled: r.score or 0 for r in own if r.student.enrolled and r.is_final}
        path = book.out / f"upload-{name}.csv"
        if name == book.main:
            path.unlink(missing_ok=True)
            path = book.out / "upload.csv"
        save(path, as_csv(book.roster.upload(name, paper.max_score, scores)))
        notes.append(f"{path.name} has the marks of {len(scores)} of {len(own)} students for {name}.")
        if (most := book.roster.maximum(paper.max_score)) != paper.max_score:
            notes.append(f"They are scaled from {paper.max_score:g} to the worksheet's maximum, {most:g}.")
    return notes


def _page_names(students: Iterable[str]) -> dict[str, str]:
    """File names that are safe on any system, and differ even where capitals are ignored."""
    stems = {student: re.sub(r"[^\w-]+", "_", student).strip("_-")[:60] or "student" for student in students}
    uses = Counter(stem.casefold() for stem in stems.values())
    for student, stem in stems.items():
        if uses[stem.casefold()] > 1:
            stems[student] += "-" + short_hash(ascii(student), 8)
    return {student: f"{stem}.html" for student, stem in stems.items()}


def _summarise(paper: Paper, marked: Sequence[Result]) -> dict[str, Any]:
    rows = [_summarise_item(item, marked) for item in paper.items]
    mistakes = [(count, name, row["item"]) for row in rows for name, count in row["mistakes"].items()]
    scores = [result.score or 0 for result in marked]
    return {
        "paper": paper,
        "count": len(marked),
        "mean": statistics.fmean(scores),
        "median": statistics.median(scores),
        "rows": rows,
        "commonest": sorted(mistakes, key=lambda mistake: -mistake[0])[:10],
    }


def _summarise_item(item: Item, marked: Sequence[Result]) -> dict[str, Any]:
    scores, blank, mistakes = [], 0, Counter[str]()
    for result in marked:
        for own in result.items:
            if own.name == item.name and (score := result.score_of(own)) is not None:
                outcome = result.attempt.marks.outcomes.get(item.name)
                tried = outcome.answered or outcome.findings if outcome else any(result.answer(own))
                scores.append(score)
                blank += not (tried or score)
                mistakes.update(outcome.mistakes if outcome else [])
    right = sum(score == item.points for score in scores)
    counts = {"right": right, "wrong": len(scores) - right - blank, "blank": blank}
    return {"item": item, "mean": statistics.fmean(scores or [0]), "mistakes": mistakes, **counts}


def _as_final(message: str) -> str:
    """Reword a check's message for a student who cannot try again."""
    for unanswered in (UNANSWERED.message, "Not answered yet."):
        message = message.replace(unanswered, "Not answered.")
    return message.removeprefix("Not yet.").lstrip()


def render(template: str, **values: object) -> str:
    helpers = {"statuses": STATUSES, "as_final": _as_final, "typeset": typeset, "quoted": shlex.quote}
    return files.render(f"marking/templates/{template}", **helpers, **values)
