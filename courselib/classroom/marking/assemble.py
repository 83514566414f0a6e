"""Merge a student's cells with the original's set-up and tests, in the order in which to run them."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from nbformat import NotebookNode
from nbgrader import utils

from courselib.classroom.authoring.editions import CHECKS
from courselib.classroom.marking.originals import ExerciseSet, grade_id, is_test
from courselib.questions.exercises import normal_id

SEALED = re.compile(r"^questions\.(load|show|check)\(", re.MULTILINE)
OTHER_SEAL = re.compile(r"#.*\nfrom courselib import questions\nquestions\.(load|show)\(.*")
# An ID with no quotes or with curly ones, in `str(...)`, or followed by more code.
LOOSE_ID = re.compile(r"""(?:str\(|f(?=["']))?["'“”‘’]*([^"'“”‘’#;)]*)""")


class Cell(NamedTuple):
    """As much of a submitted cell as marking reads."""

    source: str
    is_code: bool
    grade_id: str
    id: str


class Step(NamedTuple):
    """Code to run. A test has a name and points."""

    role: Literal["given", "student", "test"]
    source: str
    name: str = ""
    points: float = 0


def _test(cell: NotebookNode) -> Step:
    return Step("test", cell.source, grade_id(cell), cell.metadata.nbgrader.points)


def match(cells: Sequence[Cell], exercise_set: ExerciseSet) -> list[int | None]:
    """Find each cell's place in the original: by its grade_id, or, if an editor lost that, by id or text."""
    known = list(enumerate(exercise_set.outline.cells))
    grade_ids = {grade_id(cell): i for i, cell in known if grade_id(cell)}
    ids = {cell.get("id"): i for i, cell in known}
    sources = {cell.source: i for i, cell in known if cell.source != "YOUR ANSWER HERE"}
    places = [grade_ids.get(cell.grade_id, ids.get(cell.id, sources.get(cell.source))) for cell in cells]
    # Every set and homework has a title, set-up and a total, so those alone are no match.
    own = {i for i, cell in known if utils.is_grade(cell) or utils.is_task(cell) or utils.is_solution(cell)}
    return places if own.intersection(places) - {grade_ids.get("student_id")} else [None] * len(cells)


def assemble(cells: Sequence[Cell], exercise_set: ExerciseSet) -> list[Step]:
    """Run the student's code where Run All would, between set-up and tests taken from the original alone."""
    originals, released = exercise_set.original.cells, exercise_set.released.cells
    places = match(cells, exercise_set)
    copies = defaultdict(list)
    for cell, place in zip(cells, places, strict=True):
        if place is not None:
            copies[place].append(cell)
    # A pasted copy gets a new id. It counts as one of the student's own cells, wherever it stands.
    anchors = {
        place: max(found, key=lambda cell: (cell.is_code, cell.id == released[place].get("id")))
        for place, found in copies.items()
    }

    def is_edited(cell: Cell, place: int) -> bool:
        if exercise_set.edition.is_earlier(cell.source) or OTHER_SEAL.fullmatch(cell.source):
            return False  # It is as another release wrote it.
        is_restored = cell.source == originals[place].source and not utils.is_solution(originals[place])
        return cell.source != released[place].source and not is_restored

    own, last = defaultdict(list), -1
    for cell, place in zip(cells, places, strict=True):
        if place is not None and anchors[place] is cell:
            last = place
        elif cell.is_code and cell.source and (place is None or is_edited(cell, place)):
            own[last].append(Step("student", cell.source))

    # The sealed checks are of use in the student's process only to hand over their givens.
    needs_numbers = any("yours(" in cell.source for cell in cells)
    steps = own[-1]
    for place, original in enumerate(originals):
        if original.cell_type == "code":
            anchor = anchors.get(place)
            if anchor and is_edited(anchor, place):
                steps.append(Step("student", anchor.source))
            elif anchor and utils.is_solution(original):
                filled = [cell for cell in copies[place] if cell.is_code and is_edited(cell, place)]
                steps.append(Step("student", filled[-1].source) if filled else Step("given", anchor.source))
            if is_test(original):
                steps.append(_test(original))
            elif not utils.is_solution(original) and (needs_numbers or not SEALED.search(original.source)):
                steps.append(Step("given", original.source))
        steps += own[place]
    return steps


def changed_exercises(cells: Sequence[Cell], exercise_set: ExerciseSet) -> list[str]:
    """Name the exercises whose text or check a notebook lacks, or has in other words."""
    present = {cell.source for cell in cells}
    if began_earlier(cells, exercise_set):
        same = exercise_set.edition.as_before(present)
        return [exercise.title for exercise in exercise_set.exercises if exercise.name not in same]
    exercises, changed, differs = iter(exercise_set.exercises), [], False
    for cell in exercise_set.outline.cells:
        differs |= not utils.is_solution(cell) and cell.get("id") != CHECKS and cell.source not in present
        if is_test(cell):
            title = next(exercises).title
            changed += [title] if differs else []
            differs = False
    return changed


def original_steps(exercise_set: ExerciseSet) -> list[Step]:
    """The original as it stands, solutions included."""
    code = [cell for cell in exercise_set.original.cells if cell.cell_type == "code"]
    return [_test(cell) if is_test(cell) else Step("student", cell.source) for cell in code]


def stated_id(cells: Sequence[Cell]) -> str:
    """Read the ID that a notebook last gives to `student_id`, without running it. It may be blank."""
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    stated = ""
    for value in re.findall(r"(?m)^ *student_id *(?:: *str *)?=(?!=) *(.*)", code):
        try:
            stated = normal_id(ast.literal_eval(value)) or stated
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            stated = normal_id(LOOSE_ID.findall(value)[0]) or stated
    return stated


def began_earlier(cells: Sequence[Cell], exercise_set: ExerciseSet) -> bool:
    """Whether a notebook began from release 0.1.0 of a set that has since been rewritten."""
    is_new = any(re.search(r"questions\.(load|check)\(", cell.source) for cell in cells)
    return not is_new and any(exercise_set.edition.is_earlier(cell.source) for cell in cells)


def written_answers(cells: Sequence[Cell], exercise_set: ExerciseSet) -> dict[str, str]:
    """Give each written answer as Markdown, with any cells that the student added just below it.

    A blank scores 0 unseen, so it must be certain that there is no answer anywhere in the notebook.
    """
    found: dict[str, list[str]] = {question.name: [] for question in exercise_set.written}
    name, strays = "", []
    for cell, place in zip(cells, match(cells, exercise_set), strict=True):
        given = ""
        if place is not None:
            name, given = (
                grade_id(exercise_set.outline.cells[place]),
                exercise_set.outline.cells[place].source,
            )
        if cell.source.strip() in ("", given):
            continue
        if name in found:
            found[name].append(f"```python\n{cell.source}\n```" if cell.is_code else cell.source)
        # Some editors let a student type in the question's own cell, and some students write in comments.
        elif not cell.is_code or (place is None and not re.search(r"(?m)^ *[^#\s]", cell.source)):
            strays.append(re.sub(r"(?m)^#+", "", cell.source.replace(given, "")))
    elsewhere = ["*The answer's cell is blank. Elsewhere in the notebook:*", *strays] if any(strays) else []
    tasks = {grade_id(cell) for cell in exercise_set.outline.cells if utils.is_task(cell)}
    return {name: "\n\n".join(own or elsewhere) for name, own in found.items() if own or name not in tasks}
