"""`courselib release`: prove the originals, and write the students' notebooks."""

import argparse
from pathlib import Path

from courselib.classroom.authoring.editions import PROVED
from courselib.classroom.marking.originals import ExerciseSet, add_source_argument, read_sets
from courselib.classroom.notebooks import is_up_to_date, require_no_work, write_notebook
from courselib.engine.errors import ModelError
from courselib.engine.text import quantity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sets", metavar="SET", nargs="*", help="a set's name or number (default: all)")
    add_source_argument(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="where to write (default: the folder above the originals)"
    )
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a notebook is stale")
    parser.add_argument(
        "--nbgrader",
        type=Path,
        metavar="FOLDER",
        help="write originals for stock nbgrader there, and nothing else",
    )


def run(arguments: argparse.Namespace) -> int:
    source = arguments.source.resolve()
    out = arguments.nbgrader or arguments.out or source.parent
    if out.resolve().is_relative_to(source):
        raise ModelError(f"{out} is among the originals. Choose another folder to write to.")
    sets, stale = read_sets(source, arguments.sets), {}
    for each in sets:
        folder, notebook = (out / each.name, each.original) if arguments.nbgrader else (out, each.released)
        path, notebook = folder / f"{each.name}.ipynb", each.stamped(notebook)
        if not is_up_to_date(notebook, path):
            stale[path] = each, notebook
    if arguments.check:
        for path in stale:
            print(f"{path} is stale. Run `courselib release`.")
        return 1 if stale else 0
    for path, (each, _) in stale.items():
        require_no_work(path)
        prove(each)
    for path, (_, notebook) in stale.items():
        write_notebook(notebook, path)
    print(f"Up to date in {out}: {quantity(len(sets), 'notebook')}.")
    return 0


def prove(exercise_set: ExerciseSet) -> None:
    """Prove a set, and say how many of its exercises vary."""
    counts = exercise_set.prove()
    few = ", ".join(f"{number} has {count}" for number, count in counts.items() if count < PROVED)
    print(
        f"{exercise_set.name}: {quantity(len(counts), 'exercise')} can vary, "
        f"and {quantity(sum(counts.values()), 'further version')} were proved."
        + (f" Few versions: {few}." if few else ""),
        flush=True,
    )
