import json
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from nbformat.sign import NotebookNotary

from courselib.classroom import cli, course
from courselib.classroom.serving import OwnKernelOnly

CHECKOUT = Path(__file__).parents[2]
LESSON = "notebooks/01_markov_basics.ipynb"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    return tmp_path / "Zoë's cours d'été"


def copy(folder):
    return cli.main(["copy", str(folder)])


def is_trusted(path):
    return NotebookNotary().check_signature(nbformat.read(path, as_version=4))


def test_a_copy_is_the_lessons_and_exercises_without_the_originals(folder):
    assert copy(folder) == 0
    copied = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    shipped = [*CHECKOUT.glob("notebooks/*.ipynb"), *CHECKOUT.glob("exercises/*.ipynb")]
    assert copied == {path.relative_to(CHECKOUT): path.read_bytes() for path in shipped}
    assert Path(LESSON) in copied
    assert not (folder / "exercises/source").exists()


def test_a_second_copy_restores_missing_files_and_overwrites_none(folder, capsys):
    copy(folder)
    (folder / LESSON).write_text("my work", encoding="utf-8")
    (folder / "notebooks/00_start_here.ipynb").unlink()
    assert copy(folder) == 0
    assert (folder / LESSON).read_text(encoding="utf-8") == "my work"
    assert (folder / "notebooks/00_start_here.ipynb").read_bytes() == course.lessons()[0].read_bytes()
    assert f"1 added, {len(course.student_notebooks()) - 1} already there" in capsys.readouterr().out


def test_only_what_was_shipped_is_trusted(folder):
    (folder / "notebooks").mkdir(parents=True)
    altered = nbformat.read(CHECKOUT / LESSON, as_version=4)
    altered.cells[0].source = "From somewhere else"
    nbformat.write(altered, folder / LESSON)
    copy(folder)
    assert [path.name for path in folder.rglob("*.ipynb") if not is_trusted(path)] == [Path(LESSON).name]


def test_an_interrupted_copy_leaves_no_partial_notebook(folder, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "read_bytes", interrupt)
    assert copy(folder) == 130
    assert list(folder.rglob("*.ipynb")) == []


@pytest.mark.parametrize("obstacle", [".", "exercises"])
def test_a_file_in_a_folders_place_is_named_before_anything_is_copied(folder, obstacle, capsys):
    (folder / obstacle).parent.mkdir(exist_ok=True)
    (folder / obstacle).write_text("mine", encoding="utf-8")
    assert copy(folder) == 1
    assert f"'{folder / obstacle}' is a file" in capsys.readouterr().err
    assert not (folder / "notebooks").exists()


def test_the_kernel_is_this_python_even_if_the_user_has_another_python3(tmp_path, monkeypatch):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    other = {"argv": ["another-python"], "display_name": "Other", "language": "python"}
    (tmp_path / "kernels/python3/kernel.json").write_text(json.dumps(other), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    assert KernelSpecManager().get_kernel_spec("python3").argv == ["another-python"]
    assert list(OwnKernelOnly().get_all_specs()) == ["python3"]
    assert OwnKernelOnly().get_kernel_spec("python3").argv[0] == sys.executable
