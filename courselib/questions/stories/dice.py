"""Random choices that depend on a text alone, and not on the version of Python or NumPy."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Throw number k is the SHA-256 digest of "k:key", read as an integer.

    >>> Dice("student 17").shuffled("abcd")
    ['d', 'a', 'b', 'c']
    """

    def __init__(self, key: str) -> None:
        self.key = key
        self.throws = 0

    def choose(self, options: Sequence[T]) -> T:
        self.throws += 1
        digest = hashlib.sha256(f"{self.throws}:{self.key}".encode()).digest()
        return options[int.from_bytes(digest, "big") % len(options)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.choose(range(len(left)))) for _ in items]

    def shares(self, total: int, parts: int) -> list[int]:
        """Split a total into positive whole numbers."""
        cuts = sorted(self.shuffled(range(1, total))[: parts - 1])
        return [high - low for low, high in zip([0, *cuts], [*cuts, total], strict=True)]
