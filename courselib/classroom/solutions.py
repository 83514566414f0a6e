"""`courselib solutions [SET ...]`: write solved, explained and executed notebooks."""

import argparse
import copy
import re
import tempfile
from pathlib import Path

from nbformat import NotebookNode

from courselib.classroom.authoring.definitions import HIDDEN, SOLUTION
from courselib.classroom.authoring.editions import ANYONE
from courselib.classroom.course import shipped_source
from courselib.classroom.marking.originals import ExerciseSet, choose, find_originals, read_set
from courselib.classroom.notebooks import read_notebook, require_no_work, write_notebook
from courselib.classroom.serving import execute
from courselib.engine.errors import ModelError
from courselib.questions.exercises import normal_id


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sets", metavar="SET", nargs="*", help="a set's name or number (default: all)")
    parser.add_argument(
        "--source", type=Path, metavar="FOLDER", help="originals of your own, or a homework's"
    )
    parser.add_argument(
        "--student", default=ANYONE, metavar="ID", help="whose numbers, in a personal homework"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")


def run(arguments: argparse.Namespace) -> int:
    if not normal_id(arguments.student):
        raise ModelError("--student is blank. Give the ID that the student typed.")
    paths = find_originals(arguments.source or shipped_source())
    if arguments.source and arguments.sets and shipped_source().is_dir():
        paths = find_originals(shipped_source()) + paths
    targets = {path: arguments.out / path.name for path in choose(paths, arguments.sets)}
    for target in filter(Path.exists, targets.values()):
        require_no_work(target)
        if not read_notebook(target).metadata.courselib.get("solved"):
            raise ModelError(f"{target} is for students, and would get the solutions. Choose another --out.")
    for path, target in targets.items():
        write_notebook(solve(read_set(path), arguments.student), target)
    return 0


def add_to(folder: Path) -> None:
    """Give a student's folder the solutions that it lacks."""
    for path in find_originals(shipped_source()):
        if not (target := folder / "solutions" / path.name).exists():
            write_notebook(solve(read_set(path), ANYONE), target)


def solve(exercise_set: ExerciseSet, student: str) -> NotebookNode:
    """Fill in a student's notebook, and run it."""
    notebook = copy.deepcopy(exercise_set.edition.for_nbgrader(student))
    for cell in notebook.cells:
        source = SOLUTION.sub(lambda region: region[2].rstrip("\n"), HIDDEN.sub("", cell.source))
        if source != cell.source:  # The blanks go where the solution fills them.
            source = re.sub(r'(?m)^(\w+) = (\.\.\.|"").*\n(?=(?s:.*)^[\w, ]*\b\1\b[\w, ]*=)', "", source)
        cell.source = source.strip()
    with tempfile.TemporaryDirectory() as folder:
        execute(notebook, Path(folder))
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if not (record := output.get("metadata", {}).get("courselib", {})).get("correct", True):
            raise ModelError(f"The solution of exercise {record['exercise']} fails. {record['message']}")
    notebook = exercise_set.stamped(notebook)
    notebook.metadata.courselib.solved = True
    return notebook
