"""A deck's screens as one HTML file to print or post, with a still for each demo."""

import base64
import html
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from nbformat import NotebookNode

from courselib.classroom.deck import read_deck
from courselib.classroom.files import render
from courselib.classroom.mathml import from_markdown, with_mathml
from courselib.classroom.serving import execute
from courselib.engine.errors import ModelError

SIGNATURE = '<meta name="generator" content="courselib present">'
PICTURES = ("image/svg+xml", "image/png", "image/jpeg")


def write_handout(paths: Sequence[Path], file: Path) -> int:
    """Run the notebooks and write their screens. Give the number of screens."""
    if file.suffix.lower() not in (".html", ".htm"):
        raise ModelError(f"A handout is a web page, so call it {file.stem}.html. For a PDF, print that page.")
    if file.exists() and SIGNATURE.encode() not in file.read_bytes():
        raise ModelError(f"'{file}' is not a handout, and would be overwritten. Choose another name.")
    screens: list[str] = []
    for cell in execute(read_deck(paths), paths[0].parent).cells:
        tags = cell.metadata.get("tags", [])
        if {"screen", "present", "step"} & set(tags):
            if "screen" in tags or not screens:
                screens.append("")
            parts = [_prose(cell)] if cell.cell_type == "markdown" else map(_output, cell.get("outputs", []))
            screens[-1] += "".join(parts)
    title = ", ".join(path.stem.replace("_", " ") for path in paths)
    page = render("sheets/handout.html", title=title, screens=map(Markup, screens))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")
    return len(screens)


def _prose(cell: NotebookNode) -> str:
    page = from_markdown(cell.source)
    for name, bundle in cell.get("attachments", {}).items():
        page = page.replace(f"attachment:{name}", "data:{};base64,{}".format(*next(iter(bundle.items()))))
    return page.replace("<details>", "<details open>")


def _output(output: NotebookNode) -> str:
    data = {"text/plain": output.text} if output.get("name") == "stdout" else output.get("data", {})
    if "text/html" in data:
        body: str = with_mathml(data["text/html"])
    elif kind := next((kind for kind in PICTURES if kind in data), None):
        encoded = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind]
        body = f'<img src="data:{kind};base64,{encoded}" alt="">'
    elif text := data.get("text/markdown") or data.get("text/latex"):
        body = from_markdown(text)
    else:
        body = f"<pre>{html.escape(data.get('text/plain', ''))}</pre>"
    return f"<figure>{body}</figure>"
