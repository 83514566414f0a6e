"""Tests of an installed course. `.ci/run` runs them with the wheel, in an environment of its own."""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import files
from pathlib import Path

import driver
import pytest

from courselib.classroom import course

CHECKOUT = Path(__file__).resolve().parents[1]
SHIPPED = sorted(
    path.relative_to(CHECKOUT)
    for part in ("notebooks", "exercises")
    for path in CHECKOUT.glob(f"{part}/*.ipynb")
)


def command(*words, cwd):
    program = Path(sysconfig.get_path("scripts"), "courselib")
    subprocess.run(
        [program, *words], cwd=cwd, env=os.environ | {"JUPYTER_DATA_DIR": str(cwd / "data")}, check=True
    )


@pytest.fixture(scope="module")
def browser():
    with driver.chromium() as chromium:
        yield chromium


def test_the_course_comes_from_the_environment_and_not_the_checkout():
    assert course.ROOT.is_relative_to(Path(sys.prefix).resolve())


def test_the_students_notebooks_are_installed_and_no_solution_is():
    notebooks = [path for path in files("courselib") if path.suffix == ".ipynb"]
    assert sorted(Path(path).relative_to("courselib/course") for path in notebooks) == SHIPPED
    for marker in ("BEGIN SOLUTION", "BEGIN HIDDEN TESTS"):
        assert [path for path in notebooks if marker in path.read_text(encoding="utf-8")] == []


def test_copied_notebooks_pass_nbval(tmp_path):
    command("copy", "mes leçons", cwd=tmp_path)
    folder = tmp_path / "mes leçons"
    assert sorted(path.relative_to(folder) for path in folder.rglob("*.ipynb")) == SHIPPED
    nbval = ["-q", "--nbval", "--nbval-current-env", "--numprocesses=2", "--dist=loadfile"]
    subprocess.run([sys.executable, "-m", "pytest", *nbval], cwd=folder, check=True)


def test_lab_runs_lesson_00_with_its_sliders(browser):
    with driver.open_lab(browser) as lab:
        lab.run_all()
        assert lab.page.locator(".noUi-handle").count() > 0
        assert lab.errors() + lab.outside_requests == []


def test_present_projects_a_lesson_with_its_sliders(browser):
    with driver.open_deck(browser, "0") as deck:
        assert deck.page.locator(".noUi-handle").count() > 0
        assert deck.faults() + deck.outside_requests == []


def test_sheet_writes_problems(tmp_path):
    command("sheet", "--topics", "predict", "values", "--out", "feuille d'été", cwd=tmp_path)
    pages = [page.read_text(encoding="utf-8") for page in (tmp_path / "feuille d'été").rglob("*.html")]
    assert pages and all("<math" in page for page in pages)
