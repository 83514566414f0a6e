"""The autograder zip, run in an imitation of Gradescope's folders and held to its documented formats."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

import psutil
import pytest
from students import SOURCE, cell_of, insert, save, solved, write_set

from courselib.classroom import cli, gradescope
from courselib.classroom.marking.originals import read_sets
from courselib.classroom.marking.runner import Runner

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="Gradescope runs as root"
)
TOP = {"score", "tests", "output", "output_format", "test_output_format", "test_name_format", "extra_data"}
TEST = {"score", "max_score", "status", "name", "output"}


@pytest.fixture(scope="module")
def image():
    """What setup.sh leaves, but with this environment's packages in place of a download."""
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        top.chmod(0o755)
        numbers = [
            "1.1",
            "1.2",
            "1.6",
            read_sets(SOURCE, ["1"])[0].edition.definitions.popitem()[1].section.number,
        ]
        words = ["homework", "hw", "--exercises", *numbers, "--personal", "--gradescope"]
        assert cli.main([*words, "--source", str(SOURCE), "--out", str(top / "hw")]) == 0
        with zipfile.ZipFile(next((top / "hw").glob("*.zip"))) as bundle:
            bundle.extractall(top / "autograder/source")
            for name in ("setup.sh", "run_autograder"):
                assert bundle.read(name).startswith(b"#!/usr/bin/env bash\n")
                assert bundle.getinfo(name).external_attr >> 16 & 0o111
                subprocess.run(["bash", "-n", top / "autograder/source" / name], check=True)
        shutil.copy(top / "autograder/source/run_autograder", top / "autograder")
        (top / "autograder/run_autograder").chmod(0o755)
        (top / "autograder/results").mkdir()
        venv.create(top / "opt", symlinks=True)
        (packages,) = (top / "opt").glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
        shutil.copytree(top / "autograder/source/courselib", packages / "courselib")
        (top / "bin").mkdir()
        (top / "bin/bash").symlink_to(shutil.which("bash"))  # and no bubblewrap
        yield top


def submit(top, notebook):
    """Give the results, and the most memory that the autograder's processes held between them."""
    root, most = top / "autograder", 0
    shutil.rmtree(root / "submission", ignore_errors=True)
    save(notebook, root / "submission/My homework (2).ipynb")
    settings = {"PATH": str(top / "bin"), "AUTOGRADER": str(root), "COURSELIB_ENVIRONMENT": str(top / "opt")}
    with psutil.Popen(["./run_autograder"], cwd=root, env=settings) as run:
        while run.poll() is None:
            try:
                family = [run, *run.children(recursive=True)]
                most = max(most, sum(each.memory_full_info().pss for each in family))
                run.wait(0.1)
            except psutil.Error:
                pass
    results = json.loads((root / "results/results.json").read_bytes())
    (root / "results/results.json").unlink()
    assert set(results) <= TOP
    assert all(set(test) == TEST for test in results.get("tests", ()))
    return results, most


def test_own_numbers_earn_full_marks_in_768_megabytes_and_the_originals_stay_closed(image):
    (homework,) = read_sets(image / "hw/source")
    work = solved(homework, student="S 1001")
    first = f"{homework.exercises[0].name}_answer"
    insert(work, first, f"open({str(image / 'autograder/source/originals/hw/hw.ipynb')!r})")
    insert(
        work, first, "import pandas, scipy.linalg, matplotlib.pyplot as plt\nplt.plot([1]); plt.savefig('a')"
    )
    insert(work, first, "import time\nheld = []\nwhile True: held.append(b'x' * 10**7); time.sleep(0.02)")
    results, most = submit(image, work)
    assert [test["score"] for test in results["tests"]] == [each.points for each in homework.exercises]
    said = "".join(test["output"] for test in results["tests"])
    assert said.count("Error") == said.count("PermissionError") == said.count("out of memory") == 1
    assert "s1001" in results["output"]
    assert "marked by hand" in results["output"]
    assert 300 * 2**20 < most < 768 * 2**20


def test_a_classmates_answers_do_not_earn_full_marks(image):
    (homework,) = read_sets(image / "hw/source")
    work = solved(homework, student="S 1001")
    cell_of(work, "student_id").source = "student_id = 'S 1002'"
    assert "failed" in [test["status"] for test in submit(image, work)[0]["tests"]]


def test_a_wrong_file_scores_nothing_and_marks_earned_before_the_time_limit_are_kept(tmp_path, monkeypatch):
    write_set(tmp_path / "source/originals")
    (tmp_path / "submission").mkdir()
    (tmp_path / "submission/sums.pdf").write_text("%PDF")
    assert gradescope.results(tmp_path)["score"] == 0
    work = solved(read_sets(tmp_path / "source/originals")[0])
    save(insert(work, "sums_1", "while True: pass"), tmp_path / "submission/sums.ipynb")
    # The clock leaps to the end as soon as the loop has run for a second.
    monkeypatch.setattr(Runner, "spent", property(lambda runner: 2 if runner.total > 1 else 0))
    first, second = gradescope.results(tmp_path)["tests"]
    assert (first["score"], second["score"]) == (1, 0)
    assert "ran out of time" in second["output"]


def test_a_notebook_in_a_zip_is_marked_and_an_empty_submission_is_not(tmp_path):
    write_set(tmp_path / "source/originals")
    (tmp_path / "submission").mkdir()
    assert gradescope.results(tmp_path) == {"score": 0, "output": "Hand in one copy of sums.ipynb."}
    with zipfile.ZipFile(tmp_path / "submission/work.zip", "w") as archive:
        archive.writestr("sums.ipynb", json.dumps(solved(read_sets(tmp_path / "source/originals")[0])))
    assert [test["score"] for test in gradescope.results(tmp_path)["tests"]] == [1, 2]
