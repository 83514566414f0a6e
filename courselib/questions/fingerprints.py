"""Recognising an answer without showing it.

Each entry is enciphered, with its own rough size as the key. An answer that comes near opens it, and is then
judged by the code that judges a plain answer. So the verdicts are the same, and no collision can pass.

The text is `v2:HEAD:LOCK.LOCK...:CHECKSUM`. HEAD is JSON, in base 64, and there is a lock for each entry.
"""

import base64
import hashlib
import json
import math
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from courselib.engine.errors import ModelError
from courselib.questions.entries import NOISE, VANISHING, Entry, Known, Match, Sampled, Target
from courselib.questions.fingerprints_v1 import Hashed, digest
from courselib.questions.forms import Labels, Layout, Ordered, form_of, spell_out
from courselib.questions.sampling import TRIALS, Ranges, samples, trials_at_zero

TAG = bytes(12)  # starts every entry, to show that the key was right
BLOCK = 24  # entries are padded to a multiple of this, so that a zero looks like any short fraction
BANDS = 50  # keys for each factor of e
REACH = 36  # bands tried on either side: a factor of 2, past anything that can count as close


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _cipher(data: bytes, salt: str, key: str) -> bytes:
    stream = hashlib.shake_256(f"{salt} {key}".encode()).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


def _band(size: Fraction | float) -> int:
    top, bottom = size.as_integer_ratio()
    return round(BANDS * (math.log(abs(top)) - math.log(bottom)))


def _lock(entry: Entry, salt: str) -> tuple[str, Ranges]:
    """Encipher a number, or a formula's samples."""
    sizes: list[Any] = [entry.number]
    ranges: Ranges = {}
    if entry.number is not None:
        plain = f"n {entry.number.numerator:x} {entry.number.denominator:x} {entry.digits or 0:x}".encode()
    elif entry.value.is_infinite and not entry.value.free_symbols:
        plain = b"+" if entry.value > 0 else b"-"
    else:
        sampled = Sampled.of(entry.value)
        # Twelve digits are more than any comparison uses, and are the same on every machine.
        sizes, ranges = [float(f"{x:.12g}") for x in sampled.values], sampled.ranges
        if not any(map(math.isfinite, sizes)):
            raise ModelError(f"{entry.value} has no real values, so it cannot have a fingerprint.")
        plain = b"f" + struct.pack(f">{len(sizes)}d", *sizes)
        sizes = np.delete(sizes, list(trials_at_zero(ranges))).tolist()  # a near answer may be far out there
    key = min((_band(size) for size in sizes if size and NOISE < abs(size) < math.inf), key=abs, default=None)
    return _encode(_cipher(TAG + plain + b" " * (-len(plain) % BLOCK), salt, str(key))), ranges


def _unlocked(plain: bytes, ranges: Ranges) -> Known | Sampled:
    """Read what `_lock` enciphered."""
    if plain.startswith(b"f"):
        return Sampled(list(struct.unpack_from(f">{TRIALS}d", plain, 1)), ranges)
    if not plain.startswith(b"n"):
        return Known(Entry(sympy.oo if plain.startswith(b"+") else -sympy.oo))
    top, bottom, digits = (int(part, 16) for part in plain.split()[1:])
    return Known(Entry(sympy.Rational(top, bottom), digits or None))


@dataclass
class Locked:
    """A target that is known once an entry has come near it."""

    lock: bytes
    salt: str
    ranges: Ranges
    opened: Known | Sampled | None = None

    @property
    def values(self) -> list[float]:
        return self.opened.values if self.opened else []

    def compare(self, given: Entry) -> Match:
        for key in () if self.opened else self._keys(given):
            if _cipher(self.lock[: len(TAG)], self.salt, str(key)) == TAG:
                self.opened = _unlocked(_cipher(self.lock, self.salt, str(key))[len(TAG) :], self.ranges)
                break
        return self.opened.compare(given) if self.opened else Match.WRONG

    def _keys(self, given: Entry) -> Iterable[int | None]:
        yield None  # the key to infinity, zero and what is nearly zero
        if given.number == 0:
            yield from range(_band(NOISE), _band(VANISHING) + 1) if given.digits else ()
            return
        sizes: Any = (
            [given.number] if given.number else [abs(x) for x, _ in samples(given.value, self.ranges)]
        )
        bands = {_band(size) for size in sizes if 0 < abs(size) < math.inf}
        yield from {band + step for band in bands for step in range(-REACH, REACH + 1)}


def _label(label: Any) -> Any:
    return tuple(map(_label, label)) if isinstance(label, list) else label


def _outline(positions: np.ndarray, labels: list[Any]) -> Any:
    if not positions.ndim:
        return int(positions)
    parts = [_outline(part, labels[1:]) for part in positions]
    return Ordered(zip(map(_label, labels[0]), parts, strict=True)) if labels[0] else parts


class Fingerprint:
    """Stands for an answer in `equals`, so that a student who reads the cell does not see it.

    It stops reading, not guessing: like any instant feedback, it lets a program try candidates.

    Parameters
    ----------
    text : str
        As printed by `fingerprint`, in this release or an earlier one.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._head: dict[str, Any] = {}
        is_whole = False
        if parts := re.fullmatch(r"(v2:([\w-]+):([\w.-]+)):([\w-]+)", text):
            is_whole = digest(parts[1], 6) == parts[4]
            self._head = json.loads(_decode(parts[2])) if is_whole else {}
            self.form, self.shape = self._head.get("form", "numbers"), tuple(self._head.get("shape", ()))
            self._locks = parts[3].split(".")
        elif parts := re.fullmatch(r"(word|set|groups|(?:\d+(?:x\d+)?)?):([^:]*):([\w-]+)", text):
            self.form = parts[1] if parts[1].isalpha() else "numbers"
            self.shape = tuple(map(int, re.findall(r"\d+", parts[1])))
            self._whole, self._locks = frozenset(parts[2].split(",")), re.findall(".{12}", parts[3])
            is_whole = len(parts[3]) == 12 * math.prod(self.shape)
        elif not text.startswith("v2:"):
            raise ModelError(f"{text!r} is not a fingerprint. Make one with questions.fingerprint(answer).")
        if not is_whole:
            raise ModelError(f"The fingerprint {text!r} is cut short or altered. Copy the whole of it.")

    @property
    def outline(self) -> Any:
        """The answer's shape and labels, with each entry's position, from 1, in place of the entry."""
        positions = np.arange(1, len(self._locks) + 1).reshape(self.shape)
        return _outline(positions, [self._head.get("states"), self._head.get("columns")])

    def targets(self, layout: Layout) -> list[Target]:
        """List the entries' targets, row by row, in the order of a question's layout."""
        targets: list[Target] = [Known(Entry(sympy.S.Zero))]  # for a state that the answer left out
        for place, lock in enumerate(self._locks):
            if self._head:
                ranges = self._head.get("ranges", {}).get(str(place), {})
                targets.append(Locked(_decode(lock), f"{self._head['salt']} {place}", ranges))
            else:
                targets.append(Hashed(lock, place, self._whole))
        return [targets[int(position.value)] for position in layout.read(self.outline)]

    def spells(self, answer: object) -> bool:
        """Tell whether an answer is the word, set or groups that this stands for."""
        salt = f"{self._head['salt']} " if self._head else ""
        return self._locks == [digest(salt + spell_out(answer, self.form), len(self._locks[0]))]

    def __repr__(self) -> str:
        return f'questions.Fingerprint("{self.text}")'


def fingerprint(
    answer: object, *, salt: str = "", states: Labels = None, columns: Labels = None
) -> Fingerprint:
    """Make the fingerprint of an answer, for a marked question.

    Parameters
    ----------
    answer : object
        Anything that `equals` takes. Give exact numbers where you have them.
    salt : str
        Under different salts, equal answers do not look alike. The fingerprint holds only its hash.
    states, columns : list, optional
        As for `equals`. The fingerprint shows these labels, or else the answer's own.

    Examples
    --------
    >>> from courselib import questions
    >>> question = questions.equals(questions.fingerprint("1/3"))
    >>> question.check(0.333).correct, question.check(0.3).correct
    (True, False)
    """
    salt = digest(f"salt {salt}", 12)
    head: dict[str, Any] = {"salt": salt}
    if (form := form_of(answer)) != "numbers":
        head["form"], locks = form, [digest(f"{salt} {spell_out(answer, form)}", 24)]
    else:
        layout = Layout.of(answer, states, columns)
        locked = [_lock(entry, f"{salt} {place}") for place, entry in enumerate(layout.read(answer))]
        locks = [lock for lock, _ in locked]
        head |= {
            "shape": layout.shape,
            "states": list(layout.states or ()),
            "columns": list(layout.columns or ()),
        }
        head["ranges"] = {place: ranges for place, (_, ranges) in enumerate(locked) if ranges}
    facts = {key: value for key, value in head.items() if value}
    written = json.dumps(facts, separators=(",", ":"), sort_keys=True, default=str)
    text = f"v2:{_encode(written.encode())}:{'.'.join(locks)}"
    return Fingerprint(f"{text}:{digest(text, 6)}")
