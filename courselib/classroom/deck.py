"""Notebooks as one deck of screens. The tag `screen` starts one, and `present` and `step` add to it."""

from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from courselib.classroom import course
from courselib.classroom.notebooks import KERNEL, read_notebook, reading
from courselib.engine.errors import ModelError


def find_notebook(lesson: str) -> Path:
    """Find a shipped lesson by its number, or any notebook by its path."""
    if lesson.isdecimal():
        numbered = {int(path.name[:2]): path for path in course.lessons()}
        if int(lesson) not in numbered:
            choices = "".join(f"\n  {number}  {path.name}" for number, path in numbered.items())
            raise ModelError(f"There is no lesson {lesson}. The lessons are:{choices}")
        return numbered[int(lesson)]
    path = Path(lesson).expanduser()
    if not path.is_file() or path.suffix != ".ipynb":
        raise ModelError(
            f"There is no notebook at '{lesson}'. Give a lesson's number, or the path of an .ipynb file."
        )
    return path.resolve()


def read_deck(paths: Sequence[Path]) -> NotebookNode:
    """Join notebooks for one kernel. Each starts in its own folder, with none of the others' variables."""
    deck = v4.new_notebook(metadata=KERNEL)
    for path in paths:
        if deck.cells:
            deck.cells.append(v4.new_code_cell(f"%reset -f\n__import__('os').chdir({str(path.parent)!r})"))
        notebook = read_notebook(path)
        with reading(path):
            language = notebook.metadata.get("kernelspec", {}).get("language")
            language = language or notebook.metadata.get("language_info", {}).get("name") or "python"
            for number, cell in enumerate(notebook.cells, start=1):
                # Editors disagree on ids, and a page does not need the author's.
                cell.id, cell.metadata.place = f"cell-{len(deck.cells)}", f"cell {number} of {path.name}"
                deck.cells.append(cell)
            nbformat.validate(deck, relax_add_props=True)
        _require_screens(path, notebook.cells, language)
    return deck


def _require_screens(path: Path, cells: list[NotebookNode], language: str) -> None:
    """Refuse a notebook that would give an empty or broken page."""
    if "python" not in language.lower():
        raise ModelError(f"'{path}' is written in {language}. Only Python notebooks can be projected.")
    if not any("screen" in cell.metadata.get("tags", []) for cell in cells):
        raise ModelError(
            f"No cell of '{path}' is tagged for projecting. Tag a cell 'screen' to start a screen with it, "
            "and 'present' to add it to the current one. JupyterLab has tags under the right sidebar's cog."
        )
