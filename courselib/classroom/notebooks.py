"""Read the instructor's notebooks, and write generated ones without ever replacing somebody's work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from courselib.classroom.files import short_hash
from courselib.engine.errors import ModelError

KERNEL = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame the file for whatever a malformed notebook raises."""
    try:
        yield
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise ModelError(f"'{path}' is not a valid notebook. Save it again in JupyterLab.") from error


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook as its author saved it. Editors differ over the schema, so it need not fit that."""
    with reading(path):
        return nbformat.convert(nbformat.reader.reads(path.read_bytes()), 4)


def digest(notebook: NotebookNode) -> str:
    """A hash of the cells' text, which tells a generated notebook from one that holds somebody's work."""
    return short_hash("".join(cell.source for cell in notebook.cells))


def require_no_work(path: Path) -> None:
    """Refuse to replace a notebook that is not as it was generated."""
    if not path.exists():
        return
    with suppress(ModelError):
        notebook = read_notebook(path)
        if notebook.metadata.get("courselib", {}).get("digest") == digest(notebook):
            return
    raise ModelError(f"{path} has been edited since it was generated. Move it away, then try again.")


def is_up_to_date(notebook: NotebookNode, path: Path) -> bool:
    return path.exists() and path.read_text("utf-8") == nbformat.writes(notebook) + "\n"


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    print(f"Wrote {path}")
