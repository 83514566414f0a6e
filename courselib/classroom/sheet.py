"""`courselib sheet`: a different printable quiz for each student, and a key with worked solutions."""

import argparse
import re
import secrets
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from courselib.classroom import files
from courselib.classroom.mathml import with_mathml
from courselib.engine.errors import ModelError
from courselib.questions.question import Question
from courselib.questions.random_problems import LEVELS, TITLES, TOPICS, practice

MOST_VERSIONS = 500
MOST_REPEATS = 100  # this many repeats in a row mean that the different quizzes have all but run out
PAGES = ("quizzes.html", "key.html")
_progress = partial(tqdm, unit="quiz", delay=2, leave=False)


class Version(NamedTuple):
    seed: str
    questions: list[Question]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--topics",
        nargs="+",
        required=True,
        metavar="TOPIC",
        help=f"one question on each, in this order; from {', '.join(TOPICS)}",
    )
    parser.add_argument("--versions", type=int, default=30, help="how many different quizzes (default: 30)")
    parser.add_argument("--level", type=int, choices=LEVELS, default=2, help="3 sets traps (default: 2)")
    parser.add_argument("--seed", help="a number or text that gives the same sheets again (default: random)")
    parser.add_argument("--title", default="Markov chains quiz", help="the heading of each quiz")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help=f"for {' and '.join(PAGES)}"
    )


def run(arguments: argparse.Namespace) -> int:
    topics = " ".join(arguments.topics).replace(",", " ").split()
    if not topics or len(set(topics)) < len(topics):
        raise ModelError("Name one topic or more, each once, so that a quiz fits on a page.")
    if not 1 <= arguments.versions <= MOST_VERSIONS:
        raise ModelError(f"--versions must be from 1 to {MOST_VERSIONS}, not {arguments.versions}.")
    paths = [arguments.out / name for name in PAGES]
    if taken := [path for path in paths if path.exists()]:
        raise ModelError(f"{taken[0]} already exists, and was left alone. Choose another --out, or move it.")
    seed = secrets.token_hex(4) if arguments.seed is None else arguments.seed
    drawn = islice(different_versions(topics, arguments.level, seed), arguments.versions)
    versions = list(_progress(drawn, "Setting", arguments.versions))
    pages = render(versions, arguments.title, arguments.level)
    # Only now is anything written, so an error or an interruption above leaves no half-made sheets.
    arguments.out.mkdir(parents=True, exist_ok=True)
    for path, page in zip(paths, pages, strict=True):
        with path.open("x", encoding="utf-8") as file:
            file.write(page)
    print(f"Quizzes: {paths[0]} ({len(versions)}, one to a printed page)")
    print(f"Key:     {paths[1]}")
    print(f"Seed:    {seed} (keep it private: it gives the solutions)")
    return 0


def render(versions: Sequence[Version], title: str, level: int) -> list[str]:
    """Give the HTML of the quizzes and of the key."""
    helpers = {"titles": TITLES, "progress": _progress, "with_mathml": with_mathml, "slashed": _slashed}
    values = {"versions": versions, "title": title, "level": level}
    return [files.render(f"sheets/{name}", **helpers, **values) for name in PAGES]


def _slashed(page: str) -> str:
    """Write fractions as 2/3, which keeps a matrix short and its digits large."""
    return re.sub(r"\\frac{(\d+)}{(\d+)}", r"\\text{\1/\2}", page)


def different_versions(topics: Sequence[str], level: int, seed: str) -> Iterator[Version]:
    """Draw quizzes, passing over any that repeats an earlier one."""
    seen: set[tuple[str, ...]] = set()
    repeats = 0
    for number in count(1):
        questions = [practice(topic, f"{seed}/{number}", level) for topic in topics]
        prompts = tuple(question.prompt for question in questions)
        repeats = repeats + 1 if prompts in seen else 0
        if repeats == MOST_REPEATS:
            raise ModelError(
                f"Found only {len(seen)} different quizzes at level {level}. Add a topic, or raise the level."
            )
        if not repeats:
            seen.add(prompts)
            yield Version(f"{seed}/{number}", questions)
