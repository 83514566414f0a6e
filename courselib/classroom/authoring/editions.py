"""Writing an original out cell by cell, as nbgrader needs it, with its checks sealed."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode, v4

from courselib.classroom.authoring.definitions import Definition, ExerciseVersion, holds_givens, sections
from courselib.classroom.authoring.sealing import blaming, proved_versions, seal, whole_check
from courselib.classroom.files import short_hash
from courselib.classroom.notebooks import KERNEL, digest
from courselib.engine.errors import ModelError
from courselib.questions.handout import Sealed, pack, pick, unpack

PROVED, PERSONAL = 20, 40  # versions of each exercise: that a set is tried on, and that a homework carries
ANYONE = "anyone"  # the student whose numbers stand in a personal original
CHECKS = "checks"  # the cell that holds the sealed checks
IMPORT = "from courselib import questions\n"
PROGRESS = (
    "## Your progress\n\n"
    "This cell sums up what the checks above last found, and leaves out written answers. "
    "Before you hand in, restart the kernel and run all cells."
)


def worth(points: float) -> str:
    return "1 point" if points == 1 else f"{points:g} points"


def _cell(kind: str, source: str, name: str, folded: bool = False, **role: Any) -> NotebookNode:
    flags = {"grade": False, "solution": False, "locked": "solution" not in role, "task": False, **role}
    metadata: dict[str, Any] = {"nbgrader": {**flags, "grade_id": name, "schema_version": 3}}
    if folded:
        metadata["jupyter"] = {"source_hidden": True}
    make = v4.new_code_cell if kind == "code" else v4.new_markdown_cell
    return make(source, id=name if len(name) <= 64 else short_hash(name), metadata=metadata)


class Edition:
    """An original with the secret that seals it. A homework keeps that, and its versions, in its metadata."""

    def __init__(self, name: str, notebook: NotebookNode) -> None:
        settings = notebook.metadata.get("courselib", {})
        self.notebook, self.sections = notebook, sections(notebook.cells)
        self.secret: str = settings.get("secret", name)
        self.personal: bool = settings.get("personal", False)
        # Hashes of what release 0.1.0 of this set held: its checks and title, and each exercise's `stamp`.
        self.earlier: set[str] = set(settings.get("earlier", "").split())
        defined = [section.definition for section in self.sections if section.definition]
        self.definitions = {definition.name: definition for definition in defined}
        numbers = [section.number for section in self.sections]
        for labels in ([each.name for each in defined], numbers if defined else []):
            if twice := [label for label in labels if labels.count(label) > 1]:
                raise ModelError(f"Two exercises are called {twice[0]}. Give each its own number and name.")
        self.is_generated = bool(defined) or "secret" in settings
        is_current = "versions" in settings and settings.get("digest") == digest(notebook)
        self.versions: dict[str, list[Sealed]] = unpack(settings["versions"]) if is_current else {}

    def _is_personal(self, definition: Definition) -> bool:
        return self.personal and definition.varies

    def prove(self, further: int = PROVED) -> dict[str, int]:
        """Prove every exercise, and count the other good versions of each that varies."""
        counts = {}
        for each in self.definitions.values():
            if self._is_personal(each):  # Finding its versions is their proof.
                counts[each.section.number] = len(self.sealed(each))
            elif each.check and (found := proved_versions(each, self.secret, further)):
                counts[each.section.number] = len(found)
        return counts

    def sealed(self, definition: Definition) -> list[Sealed]:
        """The versions of an exercise that are handed out."""
        if definition.name in self.versions:
            return self.versions[definition.name]
        if self._is_personal(definition):
            found = proved_versions(definition, self.secret, PERSONAL)
        else:
            with blaming(version := ExerciseVersion(definition)):
                found = [seal(version.draw(), self.secret, personal=False)]
        return self.versions.setdefault(definition.name, found)

    def sealed_for(self, definition: Definition, student: str) -> Sealed:
        """The version of an exercise that a student gets."""
        versions = self.sealed(definition)
        return versions[pick(len(versions), self.secret, definition.section.number, student or ANYONE)]

    def version_for(self, definition: Definition, student: str) -> ExerciseVersion:
        """Run the version of an exercise that a student gets."""
        seed = self.sealed_for(definition, student)["seed"] if self._is_personal(definition) else None
        with blaming(version := ExerciseVersion(definition, seed)):
            version.draw().answer()
        return version

    def stamp(self, definition: Definition, text: str) -> str:
        """Pair the text that a student has with the values that an exercise's givens now have."""
        values = self.version_for(definition, ANYONE).values
        return short_hash(text + repr([values[each] for each in definition.shown]))

    def is_earlier(self, source: str) -> bool:
        """Whether a cell is a check or the title of release 0.1.0, as it was."""
        return short_hash(source) in self.earlier

    def as_before(self, texts: set[str]) -> set[str]:
        """Name the exercises that, in a notebook from 0.1.0, have the numbers that they have now."""
        return {
            name
            for name, definition in self.definitions.items()
            for text in texts
            if text.startswith(f"## {definition.section.number} ")
            and self.stamp(definition, text) in self.earlier
        }

    def _exercise(self, definition: Definition, student: str, sealed: bool) -> Iterator[NotebookNode]:
        section, name, version = definition.section, definition.name, self.version_for(definition, student)
        number, points = section.number, 0 if section.heading["optional"] else section.points
        value = worth(points) if points else "no points" if definition.check else "written, no points"
        heading = f"## {number} {section.heading['title']} ({value})"
        if self._is_personal(definition):
            yield _cell("markdown", heading, f"{name}_text")
            # The hash tells the marker of a notebook from another year, or from before a change.
            told = [(each["seed"], each["text"], each["givens"]) for each in self.sealed(definition)]
            show = f'# Run this cell to see exercise {number}.\n{IMPORT}questions.show("{number}")'
            show += f"  # {short_hash(repr(told))}"
            yield _cell("code", show, f"{name}_numbers", folded=True)
            answer = version.answer(lambda given: f'yours("{number}", "{given.target}")')
        else:
            yield _cell("markdown", f"{heading}\n\n{version.text}", f"{name}_text")
            answer = version.answer()
        if definition.check is None:
            yield _cell("markdown", answer, name, solution=True, grade=True, points=points)
            return
        yield _cell("code", answer, f"{name}_answer", solution=True)
        check = f'{IMPORT}questions.check("{number}")'
        if section.heading["optional"]:  # It is checked, but has no column in the marks.
            yield _cell("code", check, name)
            return
        further = ""
        if sealed and definition.check_code(hidden=True) != definition.check_code(hidden=False):
            versions = [ExerciseVersion(definition, each["seed"]).draw() for each in self.sealed(definition)]
            further = f', "{pack({each.seed: whole_check(each) for each in versions})}"'
        hidden = f'### BEGIN HIDDEN TESTS\nquestions.credit("{number}"{further})\n### END HIDDEN TESTS'
        test = _cell("code", f"{check}\n{hidden}", name, grade=True, points=points)
        test.metadata.tags = definition.check.metadata.get("tags", [])
        yield test

    def _load(self) -> str:
        marked = [each for each in self.definitions.values() if each.check]
        points = {
            section.number: section.points
            for section in self.sections
            if not section.heading["optional"]
            and any(
                cell.cell_type == "code" and re.search(r"(?m)^@.*(define|exercise)\(", cell.source)
                for cell in section.cells
            )
        }
        versions = {each.section.number: self.sealed(each) for each in marked}
        return f'questions.load("{pack({"secret": self.secret, "points": points, "versions": versions})}")'

    def for_nbgrader(self, student: str = ANYONE, sealed: bool = True) -> NotebookNode:
        """Write the original out with a student's numbers. Unless it is `sealed`, its checks cannot run."""
        if not self.is_generated:
            return self.notebook
        starts = {id(each.section.cells[0]): each for each in self.definitions.values()}
        # Code below a check stays private too, as it may well use the solution.
        replaced = {
            id(cell)
            for section in self.sections
            for place, cell in enumerate(section.cells)
            if section.definition and (place < len(section.own_cells) or cell.cell_type == "code")
        }
        cells: list[NotebookNode] = []
        for place, cell in enumerate(self.notebook.cells):
            shows_progress = re.search(r"(?m)^questions\.progress\(", cell.source)
            if id(cell) in starts:
                cells += self._exercise(starts[id(cell)], student, sealed)
            elif id(cell) in replaced or holds_givens(cell) or shows_progress:
                continue
            elif "nbgrader" in cell.metadata or cell.cell_type == "raw":
                cells.append(copy.deepcopy(cell))
            elif cell.source.strip():
                cells.append(_cell(cell.cell_type, cell.source, cell.get("id", f"cell_{place}")))
        load = f"# Set-up: run this cell before any check.\n{IMPORT}{self._load() if sealed else ''}"
        opening = [_cell("code", load, CHECKS, folded=True)]
        if self.personal:
            ask = 'student_id = ""  # Type your ID between the quotes, then choose Run > Run All Cells.'
            source = f"{ask}\n### BEGIN SOLUTION\nstudent_id = {student!r}\n### END SOLUTION"
            opening.insert(0, _cell("code", source, "student_id", solution=True))
        place = int(cells[0].cell_type == "markdown" and not sections(cells[:1]))  # below the title
        cells[place:place] = opening
        if not any(cell.get("id") == "progress_text" for cell in cells):
            cells.append(_cell("markdown", PROGRESS, "progress_text"))
        cells.append(_cell("code", f"{IMPORT}questions.progress()", "progress"))
        return v4.new_notebook(cells=cells, metadata=KERNEL)
