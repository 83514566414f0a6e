import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from courselib.classroom import cli
from courselib.classroom.present import find_notebook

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
