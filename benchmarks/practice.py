"""Time a practice problem, a check and a worked solution against the target of 100 ms each."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from courselib import practice
from courselib.questions import Question
from courselib.questions.random_problems import LEVELS, TOPICS

TARGET = 100  # milliseconds
SEEDS = 50


def shown(action: Callable[[], Any], times: list[float]) -> Any:
    """Record how long it takes to make something, and to write it out as a notebook does."""
    start = time.perf_counter()
    result = action()
    repr(result), result._repr_html_()
    times.append(1000 * (time.perf_counter() - start))
    return result


def main() -> None:
    practice(TOPICS[0], seed=0).solution()  # the target holds once the library is loaded
    print(f"Milliseconds, median / worst, over {SEEDS} seeds at each level. The check is of a wrong answer.")
    print(f"{'topic':26}{'problem':>14}{'check':>14}{'solution':>14}")
    slowest = 0.0
    for topic in TOPICS:
        posing: list[float] = []
        checking: list[float] = []
        solving: list[float] = []
        for level in LEVELS:
            for seed in range(SEEDS):
                question: Question = shown(partial(practice, topic, seed, level), posing)
                # From a twin, so that this question has yet to work out its wrong methods.
                wrong = practice(topic, seed, level).mistakes[0].answer
                shown(partial(question.check, wrong), checking)
                shown(question.solution, solving)
        columns = [
            f"{statistics.median(times):.1f} / {max(times):.1f}" for times in (posing, checking, solving)
        ]
        print(f"{topic:26}" + "".join(f"{column:>14}" for column in columns))
        slowest = max(slowest, *posing, *checking, *solving)
    print(f"The slowest took {slowest:.1f} ms, which is {slowest / TARGET:.2f} of the {TARGET} ms target.")


if __name__ == "__main__":
    main()
