"""What `courselib site` publishes, and what it refuses. tests/browser/test_site.py builds and runs a site."""

import nbformat
import pytest
from students import SOURCE

from courselib import ModelError
from courselib.classroom import cli, course, site
from courselib.classroom.site_parts import runtime


def write(folder, **texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return runtime.files_in(folder)


def contents(folder):
    return {name: path.read_text() for name, path in runtime.files_in(folder).items() if name != site.RECORD}


def test_every_students_notebook_is_published_unless_its_set_is_left_out():
    everything = site.choose_files([], None, False)
    assert list(everything.values()) == course.student_notebooks()
    assert everything.keys() - site.choose_files([], ["4", "01_markov_basics"], False).keys() == {
        "exercises/01_markov_basics.ipynb",
        "exercises/04_absorbing_chains.ipynb",
    }
    left = [name for name in site.choose_files([], [], False) if name.startswith("exercises/")]
    assert left == ["exercises/practice.ipynb"]
    with pytest.raises(ModelError, match="There is no set '44'"):
        site.choose_files([], ["44"], False)


def test_a_homeworks_folder_gives_its_hand_out_and_nothing_private(tmp_path):
    assert cli.main(["homework", "week1", "--exercises", "1.2", "--gradescope", "--out", str(tmp_path)]) == 0
    added = site.choose_files([tmp_path], None, False)
    assert [name for name in added if name.startswith("class/")] == ["class/week1.ipynb"]
    for private in [*tmp_path.glob("source/*/*.ipynb"), tmp_path / "week1-autograder.zip"]:
        with pytest.raises(ModelError, match="holds solutions|may be private"):
            site.choose_files([private], None, False)


def test_a_notebook_with_solutions_is_added_only_when_they_are_asked_for(tmp_path):
    solved = tmp_path / "solved.ipynb"
    nbformat.write(nbformat.v4.new_notebook(metadata={"courselib": {"solved": True}}), solved)
    task = nbformat.v4.new_markdown_cell("Prove it.\n=== BEGIN MARK SCHEME ===\nSo.\n=== END MARK SCHEME ===")
    nbformat.write(nbformat.v4.new_notebook(cells=[task]), scheme := tmp_path / "task.ipynb")
    for path in solved, scheme, SOURCE / "01_markov_basics/01_markov_basics.ipynb":
        with pytest.raises(ModelError, match="holds solutions"):
            site.choose_files([path], None, False)
        assert site.choose_files([path], None, True)[f"class/{path.name}"] == path


def test_a_missing_damaged_or_doubled_addition_is_named(tmp_path):
    write(tmp_path, **{"cut.ipynb": '{"cells": [', "a/data.csv": "1", "b/data.csv": "2"})
    for names, cause in [
        (["absent.ipynb"], "no notebook to add at .*absent"),
        (["cut.ipynb"], "cut.ipynb"),
        (["a/data.csv", "b/data.csv"], "Two added files are named data.csv"),
    ]:
        with pytest.raises(ModelError, match=cause):
            site.choose_files([tmp_path / name for name in names], None, False)


def test_a_second_build_replaces_the_first_and_leaves_other_files(tmp_path):
    out = tmp_path / "out"
    write(out, CNAME="mine", **{"old/notes": "mine"})
    site.publish(write(tmp_path / "first", index="1", **{"old/page": "1"}), out)
    site.publish(write(tmp_path / "second", index="2"), out)
    assert contents(out) == {"CNAME": "mine", "old/notes": "mine", "index": "2"}


@pytest.mark.parametrize("name", ["index", "index/inside", "files"])
def test_a_build_that_would_overwrite_anothers_file_writes_nothing(tmp_path, name):
    write(out := tmp_path / "out", **{name: "mine"})
    with pytest.raises(ModelError, match="not the site's"):
        site.publish(write(tmp_path / "built", about="1", index="1", **{"files/one": "1"}), out)
    assert contents(out) == {name: "mine"}


def test_a_missing_extra_or_npm_is_a_plain_message(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runtime, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    for found, message in (None, "`site` extra is missing"), (True, "needs `npm`"):
        monkeypatch.setattr(site, "find_spec", lambda _, found=found: found)
        assert cli.main(["site", "--out", str(tmp_path / "out")]) == 1
        assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
