"""A worked solution, and the board on which it is written."""

import html
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from courselib.engine.labelled import Matrix, Vector
from courselib.engine.text import as_html, as_latex, listed
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess
from courselib.questions.solutions.notation import ROUNDED, TOO_LONG, Notation, equation, state_set, sub
from courselib.questions.solutions.plain import as_plain_text

MOST_STATES = 6  # past this the arithmetic would run to pages
MOST_SPARSE_STATES, SPARSE_ARROWS = 8, 3  # unless a state has at most so many arrows, on average
MOST_STATES_WITH_LONG_FORMULAS = 3
MOST_ENTRIES = 24
MOST_COLUMNS = 10
INDENTED = "margin: 0.4em 0 0.7em 1.5em; padding: 2px 0; overflow-x: auto; overflow-y: hidden"


@dataclass(frozen=True, repr=False)
class Solution:
    """A derivation that typesets itself in a notebook and prints as plain text.

    Attributes
    ----------
    html : str
        The working, with its mathematics in LaTeX.
    conclusion : str
        The end of the working, which states the answer.
    hints : list of str
        Nudges in HTML, gentlest first. None of them gives the answer.
    """

    html: str
    conclusion: str
    hints: list[str]

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return as_plain_text(self.html)


def maths(latex: str) -> str:
    """Put a formula inside a sentence."""
    return rf"\({html.escape(latex, quote=False)}\)"


def named(states: Sequence[Hashable]) -> str:
    """List states inside a sentence."""
    text = listed(states, spell=lambda state: f"<i>{as_html(state)}</i>", rest=" and {:,} more")
    return " and <i>".join(text.rsplit(", <i>", 1)) if text.endswith("</i>") else text


def _has_long_numbers(entries: np.ndarray) -> bool:
    return any(entry.is_Rational and entry.q > 10**4 for entry in entries.flat)


class Board(Notation):
    """Collects the steps of one solution about one chain.

    The working is exact even for a chain of floats, so that it reads the same on every machine.
    """

    def __init__(
        self, chain: MarkovChain, subject: RewardProcess | Vector | None = None, symbols: int | None = None
    ) -> None:
        """A `subject` other than the chain has its own arithmetic, assumptions and count of `symbols`."""
        self._subject = chain if subject is None else subject
        super().__init__(decimals=not self._subject.is_exact)
        symbols = len(chain.symbols) if symbols is None else symbols
        self.states = chain.states
        self.chain = chain
        self.fits = len(chain) <= MOST_STATES or (
            len(chain) <= MOST_SPARSE_STATES and int(np.sum(self.A != 0)) <= SPARSE_ARROWS * len(chain)
        )
        if self.fits and symbols and (symbols > 2 or _has_long_numbers(self.A)):
            self.fits = len(chain) <= MOST_STATES_WITH_LONG_FORMULAS
        if self.fits:
            self.chain = chain.to_exact()  # the arithmetic of the working
        self.hints: list[str] = []
        self._blocks: list[str] = []
        self._rows: list[str] = []  # of the last block, if `show` wrote it
        self._steps = 0
        self._answer_starts = 0

    @cached_property
    def A(self) -> np.ndarray:
        return self.chain.to_exact().matrix.entries

    def positions(self, states: Sequence[Hashable]) -> list[int]:
        return [self.states.index(state) for state in states]

    def successors(self, i: int) -> list[int]:
        return [j for j, entry in enumerate(self.A[i]) if entry != 0]

    def route(self, positions: Sequence[int]) -> str:
        return r" \to ".join(as_latex(self.states[i]) for i in positions)

    def step(self, title: str, text: str = "") -> None:
        self._steps += 1
        self.say(f"<b>{self._steps}. {title}.</b> {text}")

    def say(self, text: str) -> None:
        # Braces keep a short formula from being broken across two lines.
        unbroken = re.sub(r"\\\((.*?)\\\)", r"\\({\1}\\)", text)
        self._write(f'<p style="margin: 0.6em 0 0.3em">{unbroken}</p>')

    def show(self, *sides: str) -> None:
        """Display things that are equal. Lines shown one after another are aligned as one block."""
        if self._rows:
            self._blocks.pop()
        rows = [*self._rows, equation(*sides, aligned=True)]
        self.display(r"\begin{aligned} " + r" \\[5pt] ".join(rows) + r" \end{aligned}")
        self._rows = rows

    def display(self, *formulas: str) -> None:
        """Display formulas side by side, as far as the page's width allows."""
        if any(TOO_LONG in formula for formula in formulas):
            self.say("These formulas are too long for a board.")
            return
        style = "display: inline-block; margin: 0.2em 2.5em 0.2em 0"
        typeset = (maths(rf"\displaystyle {formula}") for formula in formulas)
        spans = "".join(f'<span style="{style}">{formula}</span>' for formula in typeset)
        self._write(f'<div class="equations" style="{INDENTED}">{spans}</div>')

    def _write(self, block: str) -> None:
        self._blocks.append(block)
        self._rows = []

    def entries(self, letter: str, vector: Vector | dict[Hashable, Any]) -> None:
        """Display a vector entry by entry, cut short when it is long. An entry may be LaTeX already."""
        shown = islice(vector.items(), MOST_ENTRIES)
        self.display(
            *(equation(sub(letter, s), x if isinstance(x, str) else self.number(x)) for s, x in shown)
        )
        if len(vector) > MOST_ENTRIES:
            self.say(f"These are the first {MOST_ENTRIES} of {len(vector):,} entries.")

    def matrix(self, name: str, matrix: Matrix) -> None:
        """Display a matrix with its labels, cut short when it is large."""
        rows, columns = matrix.rows[:MOST_ENTRIES], matrix.columns[:MOST_COLUMNS]
        self.display(
            equation(name, self.table([[matrix[i, j] for j in columns] for i in rows], rows, columns))
        )
        if (len(rows), len(columns)) != matrix.shape:
            self.say("This is the top left corner of a {:,} by {:,} matrix.".format(*matrix.shape))

    def classes(self, classes: Sequence[Sequence[Hashable]], first: int = 1) -> None:
        """Display numbered sets of states, cut short when there are many."""
        shown = classes[:MOST_ENTRIES]
        self.display(*(equation(f"C_{{{k}}}", state_set(members)) for k, members in enumerate(shown, first)))
        if len(classes) > len(shown):
            self.say(f"These are the first {len(shown)} of {len(classes):,}.")

    def leave_to_computer(self, method: str = "") -> None:
        if method:
            self.step("Method", method)
        reason = f"{len(self.states):,} states" if len(self.states) > MOST_STATES else "formulas this long"
        self.say(f"With {reason} the arithmetic is a job for the computer.")

    def answer(self, text: str = "") -> None:
        self._answer_starts = len(self._blocks)
        self.say(f"<b>Answer.</b> {text}")

    def finish(self) -> Solution:
        body = "\n".join(self._blocks)
        notes = []
        if assumptions := self._subject.assumptions:
            notes.append(f"We assume {maths(assumptions.latex())}.")
        if ROUNDED in body:
            notes.append("Long numbers are shown rounded, but the working keeps every digit.")
        style = (
            "border-left: 3px solid #0072b2; padding: 0.1em 0 0.1em 1em; max-width: 56em; line-height: 1.5"
        )
        heading = f'<p style="margin: 0.3em 0"><b>Worked solution.</b> {" ".join(notes)}</p>'
        page = f'<div class="solution" style="{style}">\n{heading}\n{body}\n</div>'
        conclusion = "\n".join(self._blocks[self._answer_starts :])
        page, conclusion, *hints = (text.replace(ROUNDED, "") for text in (page, conclusion, *self.hints))
        return Solution(page, conclusion, hints)
