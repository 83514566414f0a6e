"""`courselib homework NAME`: build one notebook from any exercises, and the source from which to mark it."""

import argparse
import copy
import re
import secrets
import shutil
from pathlib import Path

from nbformat import NotebookNode, v4

from courselib.classroom.authoring.code import code_of, sets, statements
from courselib.classroom.authoring.definitions import Section, holds_givens, sections
from courselib.classroom.authoring.editions import worth
from courselib.classroom.course import shipped_source
from courselib.classroom.files import first_unused
from courselib.classroom.marking.originals import ExerciseSet, find_originals, grade_id
from courselib.classroom.marking.tables import from_number
from courselib.classroom.notebooks import KERNEL, digest, read_notebook, require_no_work, write_notebook
from courselib.engine.errors import ModelError
from courselib.questions.handout import pack

ASK_FOR_ID = (
    "**Type your ID in the first cell, then choose Run All Cells in the Run menu.** "
    "That shows your own numbers. Use the same ID every time, as your work is marked against them."
)
INSTRUCTIONS = """\
Write each answer in the cell under its exercise, in place of the dots or of `# YOUR CODE HERE`, and run it. \
Then run the next cell, which checks your answer. You can try as often as you like.

Give numbers as fractions in quotes, such as `"2/7"`, or as decimals correct to three significant digits. \
Give formulas in SymPy symbols. Where you are asked for a function, write it with NumPy: one that calls \
`courselib` earns nothing, and marking tries it on further inputs."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the notebook's name, such as week1")
    parser.add_argument(
        "--exercises", nargs="+", required=True, metavar="N", help="such as 4.1 5.2; 5.2=4 is worth 4 points"
    )
    parser.add_argument("--personal", action="store_true", help="give each student their own numbers")
    parser.add_argument(
        "--source", type=Path, metavar="FOLDER", help="originals of your own, to pick from too"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--gradescope", action="store_true", help="also write an autograder for Gradescope")


def run(arguments: argparse.Namespace) -> int:
    name, out = arguments.name.removesuffix(".ipynb"), arguments.out
    if not re.fullmatch(r"\w([\w .-]*\w)?", name):
        raise ModelError(f"{name!r} cannot name a file. Use letters, digits, spaces and hyphens.")
    originals = [shipped_source(), *filter(None, [arguments.source])]
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in originals):
        raise ModelError(f"{out} is among the originals. Choose another --out.")
    hand_out, original = out / f"{name}.ipynb", out / "source" / name / f"{name}.ipynb"
    notebook = _splice(name, _pick(arguments.exercises, arguments.source), arguments.personal)
    settings = {"secret": secrets.token_hex(16), "personal": arguments.personal, "digest": digest(notebook)}
    is_same = False
    if original.exists():
        before = read_notebook(original)
        if "secret" not in before.metadata.get("courselib", {}):
            raise ModelError(f"{original} is not a homework's source. Choose another name or --out.")
        is_same = digest(before) == settings["digest"]
        settings["secret"] = before.metadata.courselib.secret
        if is_same:
            settings = before.metadata.courselib
    elif hand_out.exists():
        raise ModelError(
            f"{hand_out} exists, without {original}. Move it away, or choose another name or --out."
        )
    require_no_work(hand_out)
    notebook.metadata.courselib = settings
    homework = ExerciseSet(name, notebook)
    counts = homework.prove(further=0)
    released = homework.stamped(homework.released)
    # The marker judges by the very checks that were handed out, whatever later changes in the library.
    notebook.metadata.courselib.versions = pack(homework.edition.versions)
    if original.exists() and not is_same:
        _keep_earlier(out, [original, hand_out])
    write_notebook(notebook, original)
    write_notebook(released, hand_out)
    if arguments.gradescope:
        from courselib.classroom.gradescope import write_bundle

        write_bundle(original, bundle := out / f"{name}-autograder.zip")
        print(f"Wrote {bundle}")
    if homework.personal:
        numbers = [section.number for section in homework.edition.sections]
        print(f"Versions: {', '.join(f'{number} has {counts.get(number, 1)}' for number in numbers)}.")
    total = sum(item.points for item in homework.exercises + homework.written)
    print(f"Hand out {hand_out} ({worth(total)}). Keep {out / 'source'} private, for marking.")
    return 0


def _keep_earlier(out: Path, paths: list[Path]) -> None:
    """Copy what may have been handed out, so that work on it can still be marked."""
    folder = first_unused(out, "earlier-{}")
    for path in filter(Path.exists, paths):
        (target := folder / path.relative_to(out)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    print(
        f"This homework has changed, and the earlier one is now in {folder}. If students already have that, "
        f"mark their work with --source {folder / 'source'}."
    )


def _pick(wanted: list[str], own: Path | None) -> list[tuple[Section, float]]:
    """Find each exercise and its points. The instructor's own replaces a shipped one of that number."""
    known: dict[str, list[tuple[Path, Section]]] = {}
    shipped = shipped_source()
    for folder in [shipped, own] if own and shipped.is_dir() else [own or shipped]:
        found: dict[str, list[tuple[Path, Section]]] = {}
        for path in find_originals(folder):
            for section in sections(read_notebook(path).cells):
                found.setdefault(section.number.upper(), []).append((path, section))
        known |= found
    picked: dict[str, tuple[Section, float]] = {}
    for word in " ".join(wanted).replace(",", " ").split():
        number, equals, typed = word.upper().partition("=")
        if number not in known:
            near = [each for each in known if each.partition(".")[0] == number.partition(".")[0]]
            advice = "Your own needs --source, and a heading such as `## 20.1 Title (2 points)`."
            raise ModelError(f"There is no exercise {number}. {f'That set has {near}.' if near else advice}")
        (path, section), *others = known[number]
        if others:
            raise ModelError(f"Both {path} and {others[0][0]} have an exercise {number}. Renumber one.")
        if len(section.own_cells) == 1:
            raise ModelError(
                f"Exercise {number} has no answer between ### BEGIN SOLUTION and ### END SOLUTION."
            )
        if number in picked:
            raise ModelError(f"Exercise {number} is listed twice.")
        if (points := from_number(typed) if equals else section.points) is None:
            raise ModelError(f"{word!r} should give a number of points, as in {number}=3.")
        picked[number] = section, points
    return list(picked.values())


def _splice(name: str, picked: list[tuple[Section, float]], personal: bool) -> NotebookNode:
    """Join exercises into an original, each after the cells that it needs."""
    opening = ASK_FOR_ID if personal else "Run the set-up cells below first."
    title = v4.new_markdown_cell(f"# {name}\n\n{opening}\n\n{INSTRUCTIONS}", id="title")
    if any(section.definition and not section.definition.check for section, _ in picked):
        title.source += " For a written answer, double-click YOUR ANSWER HERE, and type Markdown and LaTeX."
    set_up = dict.fromkeys(cell.source for section, _ in picked for cell in section.set_up)
    cells = [title, *map(v4.new_code_cell, set_up)]
    # Which cell last set each name: shared givens are written once, unless another exercise reuses a name.
    setters = {variable: source for source in set_up for variable in sets(statements(source))}
    for section, points in picked:
        own = copy.deepcopy(section.own_cells)
        heading = f"## {section.number} {section.heading['title']} ({worth(points)})"
        own[0].source = heading + own[0].source[section.heading.end() :]
        graded = [cell.metadata.nbgrader for cell in own if "points" in cell.metadata.get("nbgrader", {})]
        before = sum(each.points for each in graded)
        for each in graded:
            each.points = points * each.points / before if before else points / len(graded)
        for cell in [*section.borrowed, *own]:
            variables = sets(code_of([cell]))
            if any(cell is each for each in own):
                cells.append(cell)
            elif any(setters.get(variable) != cell.source for variable in variables):
                is_plain = section.definition is None or holds_givens(cell)
                cells.append(v4.new_code_cell(cell.source if is_plain else f"# Givens\n{cell.source}"))
            setters |= dict.fromkeys(variables, cell.source)
    for place, cell in enumerate(cells[1:], start=1):
        cell.id = grade_id(cell)[:64] or f"cell_{place}"
    return v4.new_notebook(cells=cells, metadata=KERNEL)
