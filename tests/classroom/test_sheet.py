import ast
import re

import pytest
from bs4 import BeautifulSoup

from courselib import MarkovChain, RewardProcess, practice, questions
from courselib.classroom import cli, sheet
from courselib.classroom.mathml import with_mathml
from courselib.questions.random_problems import TOPICS


def write(folder, *options, topics=("values", "period")):
    return cli.main(["sheet", "--topics", *topics, "--out", str(folder), *options])


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_student_gets_a_different_quiz_even_where_problems_are_few(tmp_path):
    assert (
        write(tmp_path, "--versions", "40", "--level", "1", "--seed", "1", topics=["stationary_distribution"])
        == 0
    )
    quizzes = [quiz.get_text() for quiz in read(tmp_path / "quizzes.html").select(".questions")]
    assert len(set(quizzes)) == len(quizzes) == 40


def test_the_key_solves_the_same_problems_and_the_quiz_gives_nothing_away(tmp_path):
    folder = tmp_path / "semaine 5 é"
    assert write(folder, "--versions", "3", "--seed", 'se"cret é') == 0
    quizzes, key = read(folder / "quizzes.html"), read(folder / "key.html")
    assert not re.search("cret|Answer|solution", str(quizzes))
    assert len(key.select(".solution")) == len(key.select(".answers li")) == 6
    pairs = zip(quizzes.select(".question"), key.select(".question"), key.select(".answers li"), strict=True)
    for asked, solved, answer in pairs:
        call = ast.parse(solved.code.extract().get_text(), mode="eval").body
        question = practice(call.args[0].value, *(keyword.value.value for keyword in call.keywords))
        assert asked.get_text().split() == solved.get_text().split()
        assert [cell.get_text() for cell in asked.select("td")] == [
            str(entry) for entry in getattr(question.model, "chain", question.model).matrix.entries.flat
        ]
        shown = [formula.get_text().split("=")[1].replace("−", "-") for formula in answer.select("math")]
        assert shown == list(map(str, question.answer if question.kind == "values" else [question.answer]))


def test_a_seed_gives_the_same_sheets_again_and_the_seed_chosen_for_you_is_told(tmp_path, capsys):
    write(tmp_path / "first", "--versions", "2")
    seed = re.search(r"Seed: +(\w+)", capsys.readouterr().out)[1]
    write(tmp_path / "again", "--versions", "2", "--seed", seed)
    write(tmp_path / "other", "--versions", "2")
    assert contents(tmp_path / "first") == contents(tmp_path / "again") != contents(tmp_path / "other")


@pytest.mark.parametrize("level", "123")
def test_pages_hold_no_latex_no_script_and_no_address(tmp_path, level):
    write(tmp_path, "--versions", "3", "--level", level, "--seed", "1", topics=TOPICS)
    for page in contents(tmp_path).values():
        assert b"<math" in page
        assert not re.search(rb"\\[A-Za-z(]|\$|<script|https?:|@import", page)


@pytest.mark.parametrize("name", sheet.PAGES)
def test_an_existing_file_is_left_alone_and_nothing_is_written(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(b"last week's")
    assert write(tmp_path) == 1
    assert "already exists" in capsys.readouterr().err
    assert contents(tmp_path) == {name: b"last week's"}


@pytest.mark.parametrize(
    ("topics", "options", "words"),
    [
        (["periods"], [], "Choose one of"),
        (["period", "period"], [], "each once"),
        (["period"], ["--versions", "0"], "from 1 to 500"),
        (["period"], ["--versions", "501"], "from 1 to 500"),
        (["stationary_distribution"], ["--versions", "500", "--level", "1", "--seed", "1"], "Found only"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_and_leaves_nothing(tmp_path, capsys, topics, options, words):
    assert write(tmp_path / "out", *options, topics=topics) == 1
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_state_names_and_the_title_stay_text():
    names = ["<b>&$_%", "$x$", r"\(y\)", "&lt;{é}"]
    rows = [["1/2", "1/3", "1/6", 0], ["1/4", "1/4", "1/4", "1/4"], [0, 0, 1, 0], [0, 0, 0, 1]]
    chain = MarkovChain(rows, names)
    posed = [
        questions.absorption_probabilities(chain),
        questions.values(RewardProcess(chain, [1, 2, 0, 0], "1/2")),
    ]
    for text in sheet.render([sheet.Version("1", posed)], "<i>$5$</i>", 1):
        page = BeautifulSoup(text, "html.parser")
        assert page.h1.get_text().endswith("<i>$5$</i>")
        assert [heading.get_text() for heading in page.thead.select("th")[1:]] == names
    assert [cell.get_text() for cell in page.select_one(".solution mtr").select("mtd")[1:]] == names


def test_the_rules_of_a_block_matrix_become_borders():
    table = BeautifulSoup(
        with_mathml(r"\(\begin{array}{c|c} 1 & 2 \\[3pt] \hline 3 & 4 \end{array}\)"), "html.parser"
    )
    borders = [re.findall(r"border-(\w+)", cell.get("style", "")) for cell in table.select("mtd")]
    assert borders == [["bottom", "right"], ["bottom"], ["right"], []]
