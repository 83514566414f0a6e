"""Sheets as Chromium prints them, and solutions and the drill as JupyterLab shows them."""

import io
from pathlib import Path

import nbformat
import pypdf
import pytest
from playwright.sync_api import expect

from courselib import practice
from courselib.classroom import cli
from courselib.questions.random_problems import TOPICS

TALLEST_FIRST = ["period", "values", "communicating_classes", "cesaro_limit", "absorption_probabilities"]
OVERFLOW = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const wide = all(".version, .question, .equations").map((box) => box.scrollWidth - box.clientWidth);
    return Math.max(...wide, ...all(".version").map((box) => box.scrollHeight - box.clientHeight));
}"""
AWKWARD = """
from courselib import MarkovChain, RewardProcess, questions
from courselib.demos.drill import drill
name = "<b>&$_%"
ring = MarkovChain([["1/3", "2/3"], ["1/2", "1/2"]], [name, "$x$"])
ends = MarkovChain([["1/3", "1/3", "1/3"], [0, 1, 0], [0, 0, 1]], [name, "$x$", "y"])
process = RewardProcess(ring, [1, 2], "1/2")
for question in (
    questions.predict(ring, name, 2), questions.communicating_classes(ends), questions.period(ring),
    questions.stationary_distribution(ring), questions.cesaro_limit(ends), questions.absorption_times(ends),
    questions.absorption_probabilities(ends), questions.values(process),
    questions.iterations_needed(process, 0.1),
):
    display(question.solution())
drill("stationary_distribution", seed=1)
"""


@pytest.mark.parametrize(
    "topics",
    [TALLEST_FIRST[::2], [*TALLEST_FIRST, "absorption_times"], TOPICS],
    ids=lambda topics: len(topics),
)
def test_each_quiz_fills_one_printed_page_and_nothing_spills(browser, tmp_path, topics):
    options = ["--versions", "8", "--level", "3", "--seed", "1", "--out", str(tmp_path)]
    assert cli.main(["sheet", "--topics", *topics, *options]) == 0
    with browser.new_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for name in ("key.html", "quizzes.html"):
            page.goto((tmp_path / name).as_uri())
            assert page.evaluate(OVERFLOW) <= 1
        assert all(address.startswith("file:") for address in requests)
        for paper in ("A4", "Letter"):
            printed = [
                sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf(format=paper))).pages
            ]
            assert len(printed) == 8
            for number, text in enumerate(printed, 1):
                assert f"Version {number}" in text and f"{len(topics)}. " in text


def test_solutions_typeset_names_as_typed_and_the_drill_answers(open_lab, tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "exercises/practice.ipynb", as_version=4)
    notebook.cells = [nbformat.v4.new_code_cell(AWKWARD)]
    nbformat.write(notebook, tmp_path / "awkward.ipynb")
    lab = open_lab(tmp_path / "awkward.ipynb")
    lab.run_all()
    page = lab.page
    expect(page.locator(".solution")).to_have_count(9)
    for solution in page.locator(".solution").all():
        assert "<b>&$_%" in "".join(solution.locator("mjx-math").all_text_contents())
        assert "\\(" not in solution.inner_text()

    answer = practice("stationary_distribution", seed=1).answer
    for box, share in zip(page.locator(".widget-text input").all(), answer, strict=True):
        box.fill(str(share))
    page.get_by_role("button", name="Check", exact=True).click()
    page.get_by_text("right first time").wait_for()
    expect(page.get_by_text("Correct.")).to_be_visible()
    page.get_by_role("button", name="Show solution").click()
    page.locator(".widget-htmlmath .solution mjx-container").first.wait_for()
    assert page.locator("mjx-merror").count() == 0
    assert lab.errors() == []
