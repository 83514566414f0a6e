"""Reading an exercise from an original, and running it with its own givens or with others."""

import ast
import copy
import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from types import CodeType
from typing import Any

from nbformat import NotebookNode

from courselib.classroom.authoring.code import Statement, behind, code_of, needs, sets, statements
from courselib.engine.errors import ModelError
from courselib.questions import givens
from courselib.questions.exercises import Check

HEADING = re.compile(
    r"\s*#+ +(?P<number>\S*\d\S*?)[.:]? +(?P<title>.*?) *"
    r"\((?P<points>\d+(?:\.\d+)?) points?(?P<optional> in a homework)?\) *$",
    re.MULTILINE,
)
PLACEHOLDER = re.compile(r"\{\{(?: (.+?) |([A-Za-z_]\w+))\}\}")
DEFINE = re.compile(r"""^@(?:questions\.)?define\(\s*["']([\w-]+)["']""", re.MULTILINE)
SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION.*\n((?s:.*?))^ *### END SOLUTION.*", re.MULTILINE)
HIDDEN = re.compile(r"^ *### BEGIN HIDDEN TESTS(?s:.*?)### END HIDDEN TESTS.*", re.MULTILINE)


class Unfit(AssertionError):
    """These givens make a poor exercise. Others may not."""


@dataclass
class Section:
    """A numbered heading and the cells up to the next, with all the cells that stand `above` it."""

    heading: re.Match[str]
    cells: list[NotebookNode]
    above: list[NotebookNode]

    @property
    def number(self) -> str:
        return self.heading["number"]

    @property
    def points(self) -> float:
        points = float(self.heading["points"])
        return int(points) if points.is_integer() else points

    @cached_property
    def own_cells(self) -> list[NotebookNode]:
        """The cells from the heading to the last that is an answer or a check."""
        return self.cells[: 1 + max((i for i, cell in enumerate(self.cells) if _is_asked(cell)), default=0)]

    @cached_property
    def set_up(self) -> list[NotebookNode]:
        """The code above the notebook's first exercise that students have too."""
        first = sections([*self.above, self.cells[0]])[0]
        return [cell for cell in first.above if _is_source(cell) and not holds_givens(cell)]

    @cached_property
    def borrowed(self) -> list[NotebookNode]:
        """The cells above the heading that set what this exercise uses, in order."""
        code, givens = code_of(self.own_cells), sets(code_of(filter(_is_source, self.own_cells)))
        wanted, kept = needs(code), []
        for cell in self.own_cells if self.definition else ():
            wanted |= _placeholders(cell.source) - (sets(code) if cell.cell_type == "code" else givens)
        for cell in filter(_is_source, reversed(self.above)):
            if sets(above := statements(cell.source)) & wanted:
                wanted = wanted - sets(above) | needs(above)
                kept.append(cell)
        return kept[::-1]

    @cached_property
    def definition(self) -> "Definition | None":
        """The exercise, unless it is written out cell by cell for nbgrader."""
        checks = [cell for cell in self.cells if cell.cell_type == "code" and DEFINE.search(cell.source)]
        answers = [cell for cell in self.cells if SOLUTION.search(cell.source)]
        if not checks and (not answers or any("nbgrader" in cell.metadata for cell in answers)):
            return None
        if len(answers) != 1 or len(checks) != (answers[0].cell_type == "code"):
            raise ModelError(
                f"Exercise {self.number} needs one answer cell with a solution between its markers and, "
                'unless that is Markdown, one check with @questions.define("name"). '
                "Give each exercise a heading such as `## 20.1 Two dry days (2 points)`."
            )
        below = self.cells[len(self.own_cells) :]
        if any(re.search(r"check\.(accepts|rejects)", cell.source) for cell in below):
            raise ModelError(f"Exercise {self.number}: put `accepts` and `rejects` in the cell of the check.")
        return Definition(self, answers[0], checks[0] if checks else None)


def sections(cells: Sequence[NotebookNode]) -> list[Section]:
    """Cut a notebook at its numbered headings."""
    found: list[Section] = []
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown" and (heading := HEADING.match(cell.source)):
            found.append(Section(heading, [], list(cells[:place])))
        if found:
            found[-1].cells.append(cell)
        elif DEFINE.search(cell.source):
            raise ModelError("An exercise needs a heading such as `## 20.1 Two dry days (2 points)`.")
    return found


def holds_givens(cell: NotebookNode) -> bool:
    """Whether a cell is the author's alone, wherever it stands."""
    return cell.cell_type == "code" and bool(re.search(r"\A# Givens|=\s*(\w+\.)?given\(", cell.source))


def _is_asked(cell: NotebookNode) -> bool:
    """Whether a cell is an answer or a check."""
    role = cell.metadata.get("nbgrader", {})
    return bool("points" in role or SOLUTION.search(cell.source) or DEFINE.search(cell.source))


def _is_source(cell: NotebookNode) -> bool:
    """Whether an exercise may take names from a cell."""
    return cell.cell_type == "code" and not _is_asked(cell)


def _placeholders(text: str) -> set[str]:
    return needs(each for found in PLACEHOLDER.finditer(text) for each in statements(found[1] or found[2]))


@dataclass
class Definition:
    """An exercise in which each given is written once. A written question has no `check`."""

    section: Section
    answer: NotebookNode
    check: NotebookNode | None

    @property
    def name(self) -> str:
        """The exercise's column in the marks."""
        if self.check is None:
            return re.sub(r"\W", "_", f"{self.section.number}_written")
        return DEFINE.findall(self.check.source)[0]

    @cached_property
    def text(self) -> str:
        """The text below the heading."""
        prose = [cell for cell in self.section.own_cells if cell.cell_type == "markdown"]
        text = "\n\n".join(cell.source for cell in prose if cell is not self.answer)
        return text[self.section.heading.end() :].strip()

    @cached_property
    def starter(self) -> str:
        """The code that students start from."""
        return SOLUTION.sub(r"\1pass", self.answer.source) if self.check else ""

    @cached_property
    def solution(self) -> tuple[Statement, ...]:
        return statements(self.answer.source if self.check else "")

    def check_code(self, hidden: bool) -> str:
        """The check as a plain function, with or without its hidden tests."""
        source = self.check.source if self.check else ""
        for each in statements(source if hidden else HIDDEN.sub("", source)):
            if isinstance(each.node, ast.FunctionDef) and DEFINE.match(each.source):
                node = copy.copy(each.node)
                node.name, node.decorator_list = "check", []
                return ast.unparse(node)
        return ""

    @cached_property
    def code(self) -> list[Statement]:
        """The set-up and the givens that this exercise needs."""
        return code_of([*self.section.borrowed, *filter(_is_source, self.section.own_cells)])

    @cached_property
    def set_up(self) -> list[Statement]:
        """The part of `code` that students have too."""
        public = code_of(self.section.set_up)
        return [each for each in self.code if each in public]

    @cached_property
    def shown(self) -> list[Statement]:
        """The givens that students are told, in the text or in their starting code."""
        names = _placeholders(self.text) | needs(statements(self.starter))
        return [each for each in behind(names, self.code) if each.given]

    @property
    def varies(self) -> bool:
        return self.check is not None and any(each.given and each.given.keywords for each in self.shown)


@cache
def _compiled(source: str, mode: str = "exec") -> CodeType:
    return compile(source, "<original>", mode)


def run(code: Iterable[Statement], namespace: dict[str, Any]) -> dict[str, Any]:
    """Run statements in a namespace, and return it."""
    for statement in code:
        exec(_compiled(statement.source), namespace)
    return namespace


def _fill(text: str, namespace: dict[str, Any], is_code: bool) -> str:
    def value(found: re.Match[str]) -> str:
        is_maths = len(re.findall(r"(?<!\\)\$\$?", text[: found.start()])) % 2
        result = eval(found[1] or found[2], {"table": givens.table, "decimal": givens.decimal, **namespace})
        return givens.shown(result, "code" if is_code else "maths" if is_maths else "text")

    return PLACEHOLDER.sub(value, text)


@dataclass
class ExerciseVersion:
    """An exercise with its givens drawn from a seed or, with none, as they are written."""

    definition: Definition
    seed: str | None = None
    namespace: dict[str, Any] = field(default_factory=dict)
    values: dict[Statement, Any] = field(default_factory=dict)  # of the givens, as an author would type them

    def _run(self, statement: Statement) -> None:
        if statement.condition is None:
            run([statement], self.namespace)
            return
        is_binding = self.seed is not None or isinstance(statement.node, ast.Assert)
        if is_binding and not eval(_compiled(ast.unparse(statement.condition), "eval"), self.namespace):
            raise Unfit(f"`{statement.source}` fails.")

    def draw(self) -> "ExerciseVersion":
        """Run the cells of givens, and fill in the text."""
        rng = random.Random(self.seed)
        for each in self.definition.code:
            if not each.given:
                self._run(each)
                continue
            is_drawn = self.seed is not None and each in self.definition.shown
            self.namespace["__give__"] = partial(givens.draw, rng) if is_drawn else givens.given
            call = ast.unparse(ast.Call(ast.Name("__give__"), each.given.args, each.given.keywords))
            self.namespace["__value__"] = value = eval(_compiled(call, "eval"), self.namespace)
            self.values[each] = givens.typed(value)
            exec(_compiled(f"{each.target} = __value__"), self.namespace)
        self.text = _fill(self.definition.text, self.namespace, is_code=False)
        return self

    @cached_property
    def check(self) -> Check:
        """Run the solution and the cell of the check."""
        definition, check = self.definition, Check(list)
        for each in definition.solution:
            self._run(each)
        for each in statements(definition.check.source if definition.check else ""):
            if isinstance(each.node, ast.FunctionDef) and DEFINE.match(each.source):
                exec(_compiled(definition.check_code(hidden=True)), self.namespace)
                check = self.namespace[each.node.name] = Check(self.namespace["check"])
            else:
                self._run(each)
        return check

    def preamble(self, code: Sequence[Statement], spell: Callable[[Statement], str] | None = None) -> str:
        """Write statements out, with this version's values in place of the ways in which they vary."""
        lines = [
            f"{each.target} = {spell(each) if spell else f'given({self.values[each]!r})'}"
            if each.given
            else each.source
            for each in code
        ]
        if any(each.given for each in code):
            lines.insert(0, f"from courselib.questions import {'yours' if spell else 'given'}")
        return "".join(f"{line}\n" for line in lines)

    def answer(self, spell: Callable[[Statement], str] | None = None) -> str:
        """Write the answer cell so that it stands on its own, with the solution between its markers."""
        definition, _ = self.definition, self.check
        source = _fill(definition.answer.source, self.namespace, is_code=definition.check is not None)
        code = [each for each in definition.code if each not in definition.set_up]
        handed = behind(needs(statements(definition.starter)), code)
        kept_back = [each for each in behind(needs(definition.solution), code) if each not in handed]
        region = next(SOLUTION.finditer(source))
        if kept_back and region[1]:
            raise ModelError(
                f"The solution needs `{kept_back[-1].source}`, which a student's function would not have. "
                "Move that into the solution, or use its name in the starting code."
            )
        start = region.start(2)
        return self.preamble(handed, spell) + source[:start] + self.preamble(kept_back) + source[start:]
