"""Markov chains and Markov reward processes, in exact, symbolic and numeric arithmetic."""

from importlib import import_module
from typing import Any

# Names load on first use, so the command line starts at once and mathematics never waits for matplotlib.
_HOMES = {
    "MarkovChain": "chain",
    "ModelError": "errors",
    "RewardProcess": "rewards",
    "check_merge": "growing",
    "confidence_intervals": "fitting",
    "count_transitions": "fitting",
    "fit": "fitting",
    "fit_panel": "fitting",
    "group_test": "fitting",
    "log_likelihood": "fitting",
    "order_test": "fitting",
    "practice": "questions",
    "read_chain": "files",
    "with_clock": "growing",
    "with_memory": "growing",
}
_PACKAGES = ("demos", "examples", "plots", "questions")

__all__ = sorted([*_HOMES, *_PACKAGES])


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"courselib.{name}")
    if name in _HOMES:
        return getattr(import_module(f"courselib.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'courselib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
