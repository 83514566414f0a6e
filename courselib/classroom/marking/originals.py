"""The instructor's originals, and the students' notebooks that nbgrader makes of them."""

import argparse
import ast
import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from courselib.classroom.authoring.code import Statement, behind, code_of
from courselib.classroom.authoring.definitions import ExerciseVersion, run
from courselib.classroom.authoring.editions import PROVED, Edition
from courselib.classroom.course import shipped_source
from courselib.classroom.marking.marks import Item
from courselib.classroom.notebooks import digest, read_notebook
from courselib.engine.errors import ModelError
from courselib.questions.exercises import Parts, parts_of, verdict
from courselib.questions.handout import unseal

STUB = "# YOUR CODE HERE"
MARKER = re.compile(r"\b(BEGIN|END)[ _]+(SOLUTION|HIDDEN[ _]+TEST|MARK[ _]+SCHEME)S?", re.IGNORECASE)
REGIONS = [(f"BEGIN {name}", f"END {name}") for name in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")]


class ExerciseSet:
    """A set or a homework, from the `notebook` that its author wrote.

    `original` is that notebook as nbgrader would have it, and `released` is what students get. These two have
    the same cells in the same order. `exercises` are its test cells, and `written` the questions that carry
    points and are marked by hand.
    """

    def __init__(self, name: str, notebook: NotebookNode) -> None:
        _check_markers(notebook)
        self.name, self.notebook = name, notebook
        self.edition = Edition(name, notebook)
        self.personal = self.edition.personal
        self._parts: dict[tuple[str, object], Parts | None] = {}
        self._outline = self.edition.for_nbgrader(sealed=False)
        # Sealing takes time, and is not needed to recognise a submission.
        self.outline = _release(self._outline)
        items = list(_items(self._outline))
        self.exercises = [item for item in items if not item.is_written]
        self.written = [item for item in items if item.is_written]

    @cached_property
    def original(self) -> NotebookNode:
        return self.edition.for_nbgrader()

    @cached_property
    def released(self) -> NotebookNode:
        return _release(self.original)

    def stamped(self, notebook: NotebookNode) -> NotebookNode:
        """Note in a notebook what it holds and what it came from, so that an edit to either shows."""
        stamp = {"digest": digest(notebook), "original": digest(self.notebook)}
        if "secret" in self.notebook.metadata.get("courselib", {}):
            stamp["homework"] = self.name  # It shares its exercises with the sets and with other weeks.
        return nbformat.from_dict({**notebook, "metadata": {**notebook.metadata, "courselib": stamp}})

    def prove(self, further: int = PROVED) -> dict[str, int]:
        """Try each check on its solution, and count the other good versions of each exercise that varies."""
        code: list[Statement] = []
        for cell in self.notebook.cells:
            name = grade_id(cell)
            if not is_test(cell):
                with suppress(ModelError):  # IPython's own syntax
                    code += code_of([cell])
            elif name not in self.edition.definitions and (parts := self.parts(name)):
                answers: dict[str, Any] = {}
                with suppress(Exception):  # Such an exercise may need a kernel, and `grade` tries it in one.
                    answers = run(behind(dict(parts), code), {})
                if not (feedback := verdict(parts, answers).feedback) and feedback.answered:
                    raise ModelError(f"The solution of {name} does not pass its check. {feedback.message}")
        return self.edition.prove(further)

    def parts(self, name: str, student: str = "", earlier: bool = False) -> Parts | None:
        """What a test cell asks of this student, or None if it is a plain nbgrader test.

        A notebook that began from the `earlier` release is spared the function inputs added since.
        """
        definition = self.edition.definitions.get(name)
        sealed = self.edition.sealed_for(definition, student) if definition else {"seed": None}
        if (key := (name, sealed["seed"])) not in self._parts:
            if definition is None:
                test = next(cell for cell in self._outline.cells if grade_id(cell) == name)
                self._parts[key] = _written_out_parts(test.source)
            elif "code" in sealed:
                self._parts[key] = ExerciseVersion(definition, sealed["seed"]).draw().check.parts
            else:
                self._parts[key] = unseal(sealed)
        parts = self._parts[key]
        return [part for part in parts if part[1].kind != "hidden and new"] if parts and earlier else parts


def _items(original: NotebookNode) -> Iterator[Item]:
    """Each cell that has points, under the title of the last heading, with the text from there on."""
    title, text = "", ""
    for cell in original.cells:
        if cell.cell_type == "markdown" and not utils.is_solution(cell):
            if heading := re.match(r"#+ +(.+)", cell.source):
                title, text = re.sub(r" *\([\d.]+ points?\)$|[`$]", "", heading[1]), ""
            text += f"{cell.source}\n\n"
        if utils.is_grade(cell) or utils.is_task(cell):
            name, points = cell.metadata.nbgrader.grade_id, cell.metadata.nbgrader.points
            if is_test(cell):
                yield Item(name, title or name, points)
            elif points:
                model = re.sub(rf"(?im)^.*{MARKER.pattern}.*\n?", "", cell.source).strip()
                model = f"```python\n{model}\n```" if cell.cell_type == "code" else model
                yield Item(name, title or name, points, text.strip(), model, is_written=True)


def _written_out_parts(source: str) -> Parts | None:
    """Read a test that holds one `@questions.exercise`, requires it, and does nothing else."""
    try:
        body = [node for node in ast.parse(source).body if not isinstance(node, ast.Import | ast.ImportFrom)]
    except SyntaxError:  # IPython's own syntax
        return None
    match body:
        case [ast.FunctionDef(decorator_list=[ast.Call(ast.Attribute(attr="exercise"))]) as check, last] if (
            ast.unparse(last) == f"{check.name}.require()"
        ):
            check.decorator_list = []
            namespace: dict[str, Any] = {}
            exec(compile(ast.Module([check], []), "<test>", "exec"), namespace)
            return parts_of(namespace[check.name])
    return None


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def is_test(cell: NotebookNode) -> bool:
    """Whether nbgrader marks this cell automatically."""
    return cell.cell_type == "code" and utils.is_grade(cell) and not utils.is_solution(cell)


def add_source_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        type=Path,
        default=shipped_source(),
        metavar="FOLDER",
        help="the originals (default: exercises/source in the checkout)",
    )


def find_originals(source: Path) -> list[Path]:
    """List the originals in order of name. As in nbgrader, each has a subfolder of its own."""
    paths = sorted(source.glob("[!.]*/*.ipynb"))
    if not paths and any(source.glob("source/*/*.ipynb")):
        raise ModelError(f"The originals are in {source / 'source'}. Name that folder with --source.")
    if not paths and (loose := sorted(source.glob("*.ipynb"))):
        raise ModelError(
            f"An original has a folder of its own, as in {source / loose[0].stem / loose[0].name}."
        )
    if not paths:
        raise ModelError(
            f"There is no original, SET/SET.ipynb, in {source}. They are not installed with the package: "
            "run this in the instructor's checkout, or name their folder with --source."
        )
    for path in paths:
        if path.stem != path.parent.name:
            raise ModelError(f"{path} must have the name of its folder. Rename it, or move it away.")
    return paths


def choose(paths: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """Pick originals by name, or by the number that begins it. No name picks all, and a later one wins."""
    known = {name: path for path in paths for name in (path.stem.partition("_")[0].lstrip("0"), path.stem)}
    chosen = []
    for name in names:
        if (path := known.get(name.removesuffix(".ipynb"), known.get(name.lstrip("0")))) is None:
            raise ModelError(f"There is no set {name!r}, only {', '.join(each.stem for each in paths)}.")
        chosen.append(path)
    return list(dict.fromkeys(chosen or paths))


def read_set(path: Path) -> ExerciseSet:
    notebook = read_notebook(path)
    try:
        return ExerciseSet(path.stem, notebook)
    except (ValueError, RuntimeError, ValidationError) as error:
        raise ModelError(f"The original {path} needs mending: {error}") from error


def read_sets(source: Path, names: Sequence[str] = ()) -> list[ExerciseSet]:
    """Read every original, or those named."""
    return [read_set(path) for path in choose(find_originals(source), names)]


def _check_markers(original: NotebookNode) -> None:
    for cell in original.cells:
        # nbgrader passes over a mistyped marker, and would release the secret that it marks.
        markers = [found[0] for found in MARKER.finditer(cell.source)]
        if any(marker not in REGIONS for marker in zip_longest(markers[::2], markers[1::2])):
            raise ValueError(f"a cell has the markers {markers}. Pair each BEGIN with its END, in capitals.")


def _release(original: NotebookNode) -> NotebookNode:
    MetadataValidator().validate_nb(original)
    notebook = copy.deepcopy(original)
    notebook.metadata.pop("widgets", None)
    for step in (
        preprocessors.LockCells(),
        # nbgrader's own stub raises, which would stop Run All at the first exercise.
        preprocessors.ClearSolutions(code_stub={"python": STUB}),
        preprocessors.ClearHiddenTests(),
        preprocessors.ClearMarkScheme(),
        preprocessors.ClearOutput(),
    ):
        step.preprocess(notebook, {})
    for cell in notebook.cells:
        # After `answer = ...`, the dots already show where to write.
        cell.source = re.sub(rf'(= (\.\.\.|"").*)\n{STUB}$', r"\1", cell.source, flags=re.MULTILINE).rstrip()
        if cell.cell_type == "code":  # so that Run All shows an error, and goes on to the total
            cell.metadata.tags = sorted({*cell.metadata.get("tags", ()), "raises-exception"})
    notebook.metadata.courselib = {"digest": digest(notebook)}
    return preprocessors.ComputeChecksums().preprocess(notebook, {})[0]
