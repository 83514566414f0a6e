"""`courselib review DIR`: mark by hand, question by question, on a page that Voila serves."""

import argparse
import json
import tempfile
from itertools import chain, repeat
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import ipywidgets
import nbformat

from courselib.classroom.marking.gradebook import TOTAL, Gradebook, HandMark, Result
from courselib.classroom.marking.marks import Item
from courselib.classroom.marking.reports import hand_marks_are_as_written, render, write_reports
from courselib.classroom.marking.tables import as_number
from courselib.classroom.notebooks import KERNEL
from courselib.classroom.serving import add_server_arguments
from courselib.engine.errors import ModelError

TEMPLATE = Path(__file__).with_name("desk")
Question = tuple[str, str]  # the set's name, and the item's


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `grade --out` wrote")
    add_server_arguments(parser, port=8867)


def run(arguments: argparse.Namespace) -> int:
    from courselib.classroom.present import serve_notebook  # The page's kernel need not load Voila.

    out = arguments.folder.resolve()
    book = Gradebook(out)
    if not book.papers:
        raise ModelError(f"{out} holds no marks. Name the folder that you gave to `courselib grade --out`.")
    for note in write_reports(book):
        print(note)
    with tempfile.TemporaryDirectory() as folder:
        notebook = Path(folder, "review.ipynb")
        cell = nbformat.v4.new_code_cell(f"from {__name__} import Desk\nDesk({str(out)!r}).widget")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=KERNEL), notebook)
        serve_notebook(notebook, TEMPLATE, arguments, f"Marking {out}. Each entry is saved at once.")
    return 0


class Desk:
    """One answer at a time. The page sends its whole form through `channel`, and gets a new page back.

    A form names the student and the answer that it showed, so that no mark can reach another.
    """

    def __init__(self, folder: str) -> None:
        self.out = Path(folder)
        self.page, self.channel = ipywidgets.HTML(), ipywidgets.Text().add_class("channel")
        self.channel.observe(lambda change: self.receive(json.loads(change.new)), "value")
        self.widget = ipywidgets.VBox([self.page, self.channel])
        self.comments: dict[Question, dict[str, str]] = {}  # each with its points, in a lasting order
        self.turn = 0
        self.book = Gradebook(self.out)
        self.show(*self.next_waiting() or (self.questions()[0], ""))

    def questions(self) -> list[Question]:
        """Written questions first, then automatic ones, then totals."""
        kinds = {
            (result.assignment, item.name): (not item.is_written, item is result.total)
            for result in self.book.results
            for item in result.columns
        }
        return sorted(kinds, key=lambda question: (*kinds[question], question[0]))

    def pile(self, question: Question) -> list[tuple[Result, Item]]:
        results = [result for result in self.book.results if result.assignment == question[0]]
        return [(each, item) for each in results for item in each.columns if item.name == question[1]]

    def next_waiting(self, question: Question | None = None, after: str = "") -> tuple[Question, str] | None:
        """Find the next answer that needs a mark: in this question if there is one, and else in any."""
        for each in sorted(self.questions(), key=lambda each: each != question):
            waiting = [result.student.name for result, item in self.pile(each) if is_waiting(result, item)]
            later = [name for name in waiting if each == question and name > after]
            if waiting:
                return each, (later or waiting)[0]
        return None

    def receive(self, form: dict[str, Any]) -> None:
        question, student = (form["assignment"], form["question"]), form["student"]
        try:
            self.book = Gradebook(self.out)
            result = self.book.find(student, form["id"], question[0])
            item, student, said = result.item(question[1]), result.student.name, ""
            was_waiting = is_waiting(result, item)
            if form["is_edited"] or (form["action"] == "save" and result.has_changed(item)):
                said = self.save(result, item, form)
            students = [each.student.name for each, _ in self.pile(question)]
            questions, action = self.questions(), form["action"]
            waiting = self.next_waiting(question, student) if action == "save" else None
            if waiting and (was_waiting or waiting[0] == question):
                question, student = waiting
            elif action in ("save", "next", "previous"):
                step = -1 if action == "previous" else 1
                student = students[(students.index(student) + step) % len(students)]
            elif action == "student":
                student = form["to"]
            else:
                question = questions[int(form["to"]) % len(questions)]
            self.show(question, student, said)
        except (ModelError, OSError) as error:
            self.show(question, student, str(error), form)

    def save(self, result: Result, item: Item, form: dict[str, Any]) -> str:
        points = result.read_points(item, form["points"].strip())
        result.enter(item, points, form["comment"].strip())
        result.by_hand[item.name].seen = form["seen"]
        is_only_change = not self.book.is_edited and hand_marks_are_as_written(self.out)
        notes = write_reports(self.book, result.student.name if is_only_change else None)
        saved = f"Saved: {result.student.name}, {as_number(points) or 'no mark by hand'}."
        return " ".join([saved] if is_only_change else [saved, *notes])

    def show(self, question: Question, student: str, said: str = "", refused: dict | None = None) -> None:
        pile = self.pile(question)
        result, item = next((pair for pair in pile if pair[0].student.name == student), pile[0])
        comments = self.comments.setdefault(question, {})
        for each, _ in pile:
            if (mark := each.by_hand.get(item.name)) and mark.comment:
                comments.setdefault(mark.comment, as_number(mark.points))
        mark = result.by_hand.get(item.name, HandMark())
        self.turn += 1
        self.page.value = render(
            "review.html",
            desk=self,
            question=question,
            pile=pile,
            result=result,
            item=item,
            form=refused or {"points": as_number(mark.points), "comment": mark.comment},
            is_refused=bool(refused),
            said=said,
            comments=zip(comments.items(), chain(ascii_lowercase, repeat("")), strict=False),
            is_waiting=is_waiting,
        )


def is_waiting(result: Result, item: Item) -> bool:
    if result.has_changed(item):
        return True
    if item.name == TOTAL:  # Its turn comes when the rest is done, if the ID or the like is in doubt.
        return result.score is not None and not result.is_final and "incomplete" not in result.problems
    return result.score_of(item) is None and "incomplete" in result.problems
