"""Work at each size limit, and just past it, in a fresh process with capped memory and time. Linux only."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import sympy
from scipy.sparse import csr_array, kronsum

from benchmarks.models import dense_matrix, exact_rows, sparse_matrix
from courselib import MarkovChain, ModelError, RewardProcess, examples

MEMORY_CAP = 8 * 2**30
TIME_CAP = 120


def ring(size: int) -> csr_array:
    step = csr_array((np.ones(size), (np.arange(size), np.roll(np.arange(size), 1))))
    return step + step.T


def all_symbols(size: int) -> sympy.Matrix:
    A = sympy.Matrix(size, size, lambda i, j: sympy.Symbol(f"a{i}{j}") if i != j else 0)
    return A + sympy.diag(*(1 - sum(A[i, :]) for i in range(size)))


def stationary(matrix: Any) -> None:
    MarkovChain(matrix).stationary_distribution()


def in_gamma(matrix: Any) -> None:
    RewardProcess(matrix, range(len(matrix)), sympy.Symbol("gamma")).values()


def sparse_routines(weights: Any) -> None:
    chain = MarkovChain(weights, normalize=True)
    chain.periods, chain.predict(0, 100), chain.simulate(0, 100_000)
    chain.stationary_distribution(), chain.hitting_times([0])
    RewardProcess(chain, np.arange(len(chain)) % 7, 0.99).values()


JOBS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "Stationary, 500 exact states": (lambda: exact_rows(500), stationary),
    "Stationary, 501 exact states": (lambda: exact_rows(501), stationary),
    "V in gamma, 50 dense states": (lambda: exact_rows(50), in_gamma),
    "V in gamma, 51 dense states": (lambda: exact_rows(51), in_gamma),
    "Gambler's ruin in p, 100 states": (
        lambda: examples.gamblers_ruin(99, sympy.Symbol("p")),
        MarkovChain.absorption_times,
    ),
    "Stationary, a symbol in every entry, 6 states": (lambda: all_symbols(6), stationary),
    "Stationary, a symbol in every entry, 7 states": (lambda: all_symbols(7), stationary),
    "A^k in k, a symbol in every entry, 3 states": (
        lambda: MarkovChain(all_symbols(3)),
        lambda chain: chain.power(sympy.Symbol("k")),
    ),
    "Exact A^(10^18), 2 states": (examples.weather, lambda chain: chain.power(10**18)),
    "Stationary, 10,000 dense states": (lambda: dense_matrix(10_000), stationary),
    "Eigendecomposition, 2,500 states": (
        lambda: MarkovChain(dense_matrix(2500)),
        MarkovChain.eigendecomposition,
    ),
    "Six sparse routines, 250,000 states, random": (lambda: sparse_matrix(250_000), sparse_routines),
    "Six sparse routines, 250,000 states, ring": (lambda: ring(250_000), sparse_routines),
    "Six sparse routines, 250,000 states, torus": (lambda: kronsum(ring(500), ring(500)), sparse_routines),
    "Six sparse routines, 1,000,000 states, random": (lambda: sparse_matrix(10**6), sparse_routines),
    "Six sparse routines, 1,000,000 states, torus": (
        lambda: kronsum(ring(1000), ring(1000)),
        sparse_routines,
    ),
    "200 million simulated steps": (examples.weather, lambda chain: chain.simulate("dry", 1999, paths=10**5)),
}


def run(name: str, report: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    build, work = JOBS[name]
    given, start, outcome = build(), time.perf_counter(), "answered"
    try:
        work(given)
    except ModelError:
        outcome = "refused"
    except MemoryError:
        outcome = "out of memory"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    report.send(f"{outcome} | {time.perf_counter() - start:.1f} | {megabytes:,.0f}")


def main() -> None:
    print("| Work | Outcome | Seconds | Peak MB |\n|---|---|--:|--:|")
    context = multiprocessing.get_context("spawn")
    for name in JOBS:
        results, report = context.Pipe(duplex=False)
        process = context.Process(target=run, args=(name, report))
        process.start()
        print(f"| {name} | {results.recv() if results.poll(TIME_CAP) else 'no answer | |'} |", flush=True)
        process.kill()


if __name__ == "__main__":
    main()
