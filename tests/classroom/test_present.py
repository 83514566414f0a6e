import json

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from courselib.classroom import cli
from courselib.classroom.deck import find_notebook, read_deck

SCREEN = new_markdown_cell("# Hello", metadata={"tags": ["screen"]})
R_KERNEL = {"kernelspec": {"name": "ir", "display_name": "R", "language": "R"}}


@pytest.mark.parametrize("number", ["1", "01"])
def test_a_number_names_a_lesson(number):
    assert find_notebook(number).name == "01_markov_basics.ipynb"


@pytest.mark.parametrize(
    ("lesson", "message"),
    [
        ("12", "1  01_markov_basics.ipynb"),
        ("missing.ipynb", "no notebook at 'missing.ipynb'"),
        (".", "no notebook"),
    ],
)
def test_an_unknown_lesson_is_refused_with_the_choices(lesson, message, capsys):
    assert cli.main(["present", lesson]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a valid notebook"),
        (b"\xff\xfe", "not a valid notebook"),
        (b"[1, 2]", "not a valid notebook"),
        (b"{}", "not a valid notebook"),
        (b'{"nbformat": 4, "nbformat_minor": 5}', "not a valid notebook"),
        (b'{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": 3}', "not a valid notebook"),
        (nbformat.writes(new_notebook(cells=[new_markdown_cell("# Hello")])).encode(), "Tag a cell 'screen'"),
        (nbformat.writes(new_notebook(cells=[SCREEN], metadata=R_KERNEL)).encode(), "written in R"),
    ],
    ids=["empty", "binary", "list", "no version", "no cells", "wrong type", "untagged", "not Python"],
)
def test_a_notebook_that_cannot_be_projected_is_refused_with_the_cause(content, message, tmp_path, capsys):
    (tmp_path / "mine.ipynb").write_bytes(content)
    assert cli.main(["present", str(tmp_path / "mine.ipynb")]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("minor", [2, 4, 5])
@pytest.mark.parametrize("ids", [{}, {"id": "twice"}, {"id": "not an id!"}])
@pytest.mark.parametrize("metadata", [{}, {"kernelspec": {"name": "conda-env"}}, {"language_info": {}}])
def test_cell_ids_and_kernel_names_never_stop_a_notebook(minor, ids, metadata, tmp_path):
    cell = {"cell_type": "markdown", "source": "# Hello", "metadata": {"tags": ["screen"]}} | ids
    content = json.dumps({"nbformat": 4, "nbformat_minor": minor, "metadata": metadata, "cells": [cell] * 2})
    (tmp_path / "mine.ipynb").write_text(content, encoding="utf-8")
    assert len(read_deck([tmp_path / "mine.ipynb"]).cells) == 2
    assert (tmp_path / "mine.ipynb").read_text(encoding="utf-8") == content


def lecture(folder, *cells):
    folder.mkdir()
    (folder / "name.txt").write_text(folder.name, encoding="utf-8")
    nbformat.write(new_notebook(cells=[SCREEN, *cells]), folder / "lecture.ipynb")
    return str(folder / "lecture.ipynb")


def test_a_handout_has_every_screen_of_every_notebook_with_stills_and_open_answers(tmp_path):
    shown, step = {"metadata": {"tags": ["present"]}}, {"metadata": {"tags": ["step"]}}
    first = lecture(
        tmp_path / "first",
        new_markdown_cell("A private remark"),
        new_markdown_cell("$$a < b$$\n\n<details><summary>Answer</summary>\n\n$x_1$\n</details>", **step),
        new_code_cell("from courselib import demos\nleft_over = 1\ndemos.discount()", **shown),
    )
    second = lecture(
        tmp_path / "second",
        new_code_cell("print(open('name.txt').read(), 'left_over' in dir(), '<b>')", **shown),
    )
    assert cli.main(["present", first, second, "--handout", str(tmp_path / "pages.html")]) == 0
    page = BeautifulSoup((tmp_path / "pages.html").read_text(encoding="utf-8"), "html.parser")
    one, two = page.select("section")
    assert [formula.text for formula in one.select("math")] == ["a<b", "x1"]
    assert one.select("details[open]") and one.select("figure :is(img, svg)")
    assert two.pre.text == "second False <b>\n"
    assert "private" not in page.text and "$" not in page.text and not page.select("script")


def test_a_handout_overwrites_nothing_else_and_names_a_cell_that_fails(tmp_path, capsys):
    broken = lecture(tmp_path / "week", new_code_cell("1 / 0"))
    (tmp_path / "notes.html").write_text("mine", encoding="utf-8")
    for name, message in [
        ("notes.html", "overwritten"),
        ("a.pdf", "a.html"),
        ("a.html", "cell 2 of lecture"),
    ]:
        assert cli.main(["present", broken, "--handout", str(tmp_path / name)]) == 1
        assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.glob("*.*")] == ["notes.html"]


@pytest.mark.parametrize(
    ("cell", "text", "formulas"),
    [
        (new_markdown_cell(r"\begin{align} a &= b \end{align}"), "a=b", 1),
        (new_markdown_cell(r"Costs \$5 or \$6."), "Costs $5 or $6.", 0),
        (new_markdown_cell("Type `$x$`, and not $x^$."), "Type $x$, and not $x^$.", 0),
        (new_code_cell("from IPython.display import HTML\nHTML('$$x$$ and $y$')"), "x and y", 2),
    ],
)
def test_a_handout_tells_formulas_from_prices_code_and_slips(cell, text, formulas, tmp_path):
    cell.metadata.tags = ["screen"]
    assert cli.main(["present", lecture(tmp_path / "week", cell), "--handout", str(tmp_path / "a.html")]) == 0
    screen = BeautifulSoup((tmp_path / "a.html").read_text("utf-8"), "html.parser").select("section")[1]
    assert (screen.text.strip().removeprefix("2"), len(screen.select("math"))) == (text, formulas)
