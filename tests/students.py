"""Exercise sets and students' notebooks for the tests of marking."""

import copy
import csv
import os
import re
from pathlib import Path

import nbformat
import pytest
import sympy
from nbformat import v4

from courselib import ModelError
from courselib.classroom import cli
from courselib.classroom.authoring.code import behind, statements
from courselib.classroom.authoring.definitions import DEFINE
from courselib.classroom.marking.sandbox import choose_sandbox
from courselib.questions.exercises import RESULTS
from courselib.questions.forms import unwrap

CHECKOUT = Path(__file__).parents[1]
SOURCE = CHECKOUT / "exercises" / "source"


def best_sandbox():
    try:
        return choose_sandbox([])
    except ModelError:
        return "none"


SANDBOX = best_sandbox()
# In CI a missing sandbox is a failure, not a reason to skip.
HAS_SANDBOX = bool(os.environ.get("CI")) or SANDBOX in ("namespaces", "bubblewrap")
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason="bubblewrap cannot start here")


def nbgrader_cell(make, source, grade_id, **flags):
    kind = {"grade": False, "solution": False, "locked": True, "task": False, "schema_version": 3}
    return make(source, id=grade_id, metadata={"nbgrader": {**kind, "grade_id": grade_id, **flags}})


def write_set(source, name="sums", tests=("assert x1 == 1", "assert x2 == 2")):
    """Write a plain nbgrader original, in which exercise k is worth k points and its answer is xk = k."""
    cells = [nbgrader_cell(v4.new_code_cell, "import math", "setup")]
    for k, test in enumerate(tests, 1):
        answer = f"x{k} = ...\n### BEGIN SOLUTION\nx{k} = {k}  # explained\n### END SOLUTION"
        hidden = f"# Check {name} {k}\n### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"
        cells += [
            nbgrader_cell(v4.new_markdown_cell, f"## Part {k} of {name} ({k} points)", f"{name}_{k}_text"),
            nbgrader_cell(v4.new_code_cell, answer, f"{name}_{k}_answer", solution=True, locked=False),
            nbgrader_cell(v4.new_code_cell, hidden, f"{name}_{k}", grade=True, points=k),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    save(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), source / name / f"{name}.ipynb")


def add_proof(source, name="sums"):
    """Add one of nbgrader's manually graded cells, worth 5 points, to an original."""
    path = source / name / f"{name}.ipynb"
    original = nbformat.read(path, as_version=4)
    model = (
        "### BEGIN SOLUTION\nThe model answer: $(AB)\\mathbf 1 = A\\mathbf 1 = \\mathbf 1$.\n### END SOLUTION"
    )
    original.cells += [
        nbgrader_cell(v4.new_markdown_cell, "## Products (5 points)\n\nShow that $AB$ is stochastic.", "ask"),
        nbgrader_cell(
            v4.new_markdown_cell, model, "proof", grade=True, solution=True, locked=False, points=5
        ),
    ]
    save(original, path)


def own_source(source, *edits):
    """Write the manual's own example of an exercise as a set, after some replacements."""
    manual = (CHECKOUT / "docs/homework.md").read_text("utf-8").partition("## Writing an exercise")[2]
    cells = []
    for language, text in re.findall(r"(?s)```(\w+)\n(.*?)\n```", manual)[:4]:
        for old, new in [("two_dry = ...", "chance = float(stays)\ntwo_dry = ..."), ("20_01_", ""), *edits]:
            text = text.replace(old, new)
        cells.append(v4.new_markdown_cell(text) if language == "markdown" else v4.new_code_cell(text))
    save(v4.new_notebook(cells=cells), source / "mine/mine.ipynb")
    return source


def run_notebook(notebook, before_checks=""):
    """Run a notebook's cells in this process, and give its variables. `RESULTS` has what the checks found."""
    RESULTS.clear()
    namespace = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(before_checks + cell.source if "questions.check(" in cell.source else cell.source, namespace)
    return namespace


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def cell_of(notebook, grade_id):
    return next(
        cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == grade_id
    )


def automatic_points(exercise_set):
    return sum(exercise.points for exercise in exercise_set.exercises)


def spelled(answer):
    """Python source for an answer."""
    answer = unwrap(answer)
    if isinstance(answer, dict):
        return "{" + ", ".join(f"{key!r}: {spelled(part)}" for key, part in answer.items()) + "}"
    if isinstance(answer, list | tuple | set | frozenset):
        return f"[{', '.join(map(spelled, answer))}]"
    if isinstance(answer, sympy.Rational):
        return str(answer) if answer.is_Integer else f'"{answer}"'
    if isinstance(answer, sympy.Expr):
        return f"__import__('sympy').sympify({sympy.srepr(answer)!r})"
    return repr(answer)


def wrong_answer(exercise_set, name, student):
    """Code that gets every part of an exercise wrong, in a way that its author lists."""
    definition = exercise_set.edition.definitions.get(name)
    if definition is None:
        return "\n".join(
            re.findall(r"# wrong: (.*)", cell_of(exercise_set.original, f"{name}_answer").source)
        )
    version = exercise_set.edition.version_for(definition, student)
    lines = []
    for variable, task in dict(reversed(version.check.parts)).items():
        listed = [trial.answers[variable] for trial in version.check.trials if not trial.is_right]
        if listed and callable(listed[0]):
            code = behind([listed[0].__name__], statements(definition.check.source))
            functions = [each.source for each in code if not DEFINE.match(each.source)]
            lines += [re.sub(r"@check.*\n", "", each) for each in functions]
            lines.append(f"{variable} = {listed[0].__name__}")
        else:
            listed += [each.answer for each in getattr(task, "mistakes", ()) if not task.check(each.answer)]
            lines.append(f"{variable} = {spelled(listed[0]) if listed else -12345}")
    return "\n".join(lines)


def solved(exercise_set, wrong=(), blank=(), student=""):
    """The released notebook with every answer filled in, bar the exercises named. Written ones stay blank."""
    notebook = copy.deepcopy(exercise_set.released)
    original = exercise_set.edition.for_nbgrader(student, sealed=False)
    if exercise_set.personal:
        cell_of(notebook, "student_id").source = f"student_id = {student!r}"
    for exercise in exercise_set.exercises:
        if exercise.name not in blank:
            lines = cell_of(original, f"{exercise.name}_answer").source.split("\n")
            code = [line for line in lines if not line.lstrip().startswith("#")]
            if exercise.name in wrong:
                code.append(wrong_answer(exercise_set, exercise.name, student))
            cell_of(notebook, f"{exercise.name}_answer").source = "\n".join(code)
    return notebook


def insert(notebook, after, source):
    notebook.cells.insert(notebook.cells.index(cell_of(notebook, after)) + 1, v4.new_code_cell(source))
    return notebook


def grade_command(submissions, out, source, *options):
    unconfined = [] if HAS_SANDBOX else ["--no-sandbox"]
    return ["grade", str(submissions), "--out", str(out), "--source", str(source), *unconfined, *options]


def grade(submissions, out, source, *options):
    """Mark, and return the rows of grades.csv."""
    assert cli.main(grade_command(submissions, out, source, *options)) == 0
    return read_grades(out)


def read_grades(out):
    with (out / "grades.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
