"""How fast `fit` is beside collections.Counter, and how its time and memory grow.

Usage: python -m benchmarks.fitting
"""

import time
import timeit
import tracemalloc
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from courselib import examples, fit

LETTERS = 1_000_000
ORDER = 3


def english(length: int) -> str:
    """Words drawn from Alice, so that the letters have the 4-grams of a real text."""
    words = np.random.default_rng(0).choice(examples.alice().split(), size=length // 4)
    return " ".join(words)[:length]


def count_grams(text: str) -> Counter:
    return Counter(text[i : i + ORDER + 1] for i in range(len(text) - ORDER))


def seconds(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3))


def peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    long = english(10 * LETTERS)
    short = long[:LETTERS]
    jobs = [partial(fit, text, order=ORDER, dead_ends="drop") for text in (short, long)]
    counter = seconds(partial(count_grams, short))
    times, peaks = [seconds(job) for job in jobs], [peak_megabytes(job) for job in jobs]
    print(f"fit at order {ORDER}, in CPU time")
    print(f"{LETTERS:,} letters: {times[0]:.3f} s and {peaks[0]:.0f} MB; Counter takes {counter:.3f} s")
    print(f"  fit / Counter: {times[0] / counter:.2f} (the goal is under 10)")
    print(f"{10 * LETTERS:,} letters: {times[1]:.3f} s and {peaks[1]:.0f} MB")
    print(f"  growth: {times[1] / times[0]:.1f} times the time, {peaks[1] / peaks[0]:.1f} times the memory")


if __name__ == "__main__":
    main()
