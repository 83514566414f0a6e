"""Every routine of a chain and a process: at a lesson's size, at a large one, and at ten times that.

Each time runs from the user's matrix to the displayed answer, and is the median over three matrices. A ratio
is to building the chain alone.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import diags_array, issparse

from benchmarks.models import dense_matrix, exact_rows, sparse_matrix
from courselib import MarkovChain, ModelError, RewardProcess

COLUMNS = [
    *(("exact", exact_rows, size) for size in (3, 10, 100)),
    *(("dense", dense_matrix, size) for size in (3, 200, 2000)),
    *(("sparse", sparse_matrix, size) for size in (25_000, 250_000)),
]


def process(matrix: Any) -> RewardProcess:
    chain = MarkovChain(matrix)
    return RewardProcess(chain, np.arange(len(chain)) % 7, "0.9")


def absorbing(matrix: Any) -> MarkovChain:
    """The chain with its first two states made absorbing."""
    if issparse(matrix):
        ends = np.arange(matrix.shape[0]) < 2
        return MarkovChain(diags_array(1.0 - ends) @ matrix + diags_array(1.0 * ends))
    ends = [[int(i == j) for j in range(len(matrix))] for i in (0, 1)]
    return MarkovChain(ends + matrix[2:] if isinstance(matrix, list) else np.vstack([ends, matrix[2:]]))


ROUTINES: dict[str, Callable[[Any], Any]] = {
    "MarkovChain": MarkovChain,
    "periods": lambda A: MarkovChain(A).periods,
    "canonical_form": lambda A: absorbing(A).canonical_form(),
    "predict, 100 steps": lambda A: MarkovChain(A).predict(0, 100),
    "power(20)": lambda A: MarkovChain(A).power(20),
    "stationary_distribution": lambda A: MarkovChain(A).stationary_distribution(),
    "cesaro_average(20)": lambda A: MarkovChain(A).cesaro_average(20),
    "cesaro_limit": lambda A: absorbing(A).cesaro_limit(),
    "eigenvalues": lambda A: MarkovChain(A).eigenvalues(),
    "eigendecomposition": lambda A: MarkovChain(A).eigendecomposition(),
    "fundamental_matrix": lambda A: absorbing(A).fundamental_matrix(),
    "absorption_probabilities": lambda A: absorbing(A).absorption_probabilities(),
    "hitting_times": lambda A: MarkovChain(A).hitting_times([0]),
    "simulate, 100,000 steps": lambda A: MarkovChain(A).simulate(0, 100_000),
    "episodes, 10": lambda A: absorbing(A).episodes(2, 10),
    "values": lambda A: process(A).values(),
    "value_iteration(1e-6)": lambda A: process(A).value_iteration(1e-6),
    "sample_returns, 1,000": lambda A: process(A).sample_returns(0, 1000),
}


def seconds(routine: Callable[[Any], Any], matrix: Any) -> float | None:
    start = time.perf_counter()
    try:
        answer = routine(matrix)
    except ModelError:
        return None
    getattr(answer, "_repr_html_", str)()
    return time.perf_counter() - start


def median_seconds(routine: Callable[[Any], Any], matrices: list) -> float | None:
    times = [taken for matrix in matrices if (taken := seconds(routine, matrix)) is not None]
    return statistics.median(times) if times else None


def main() -> None:
    columns = [[draw(size) for _ in range(3)] for _, draw, size in COLUMNS]
    for routine in ROUTINES.values():
        seconds(routine, exact_rows(3))
    building = [median_seconds(MarkovChain, matrices) or 0 for matrices in columns]
    print("| ms (ratio) | " + " | ".join(f"{kind} {size:,}" for kind, _, size in COLUMNS) + " |")
    print("|---" + "|--:" * len(COLUMNS) + "|")
    for name, routine in ROUTINES.items():
        times = zip((median_seconds(routine, matrices) for matrices in columns), building, strict=True)
        cells = ("refused" if t is None else f"{t * 1e3:,.1f} ({t / base:,.0f}x)" for t, base in times)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
