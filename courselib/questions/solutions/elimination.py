"""Solving x = b + Q x by hand, one unknown at a time. Most topics come to this."""

from typing import Any

import sympy

from courselib.questions.solutions.board import Board, maths
from courselib.questions.solutions.notation import add, bracket, equation, tidy

# The right-hand side of an equation: coefficients by the unknown's position, and the constant under CONSTANT.
Side = dict[int, Any]
CONSTANT = -1
MOST_TERMS = 6  # a longer substitution is shown only once it is tidied


class Equations:
    """Equations that each give one unknown in terms of the unknowns."""

    def __init__(self, board: Board, names: dict[int, str], sides: dict[int, Side]) -> None:
        self.board = board
        self.names = {CONSTANT: "", **names}
        self.sides = {i: _without_zeros(side) for i, side in sides.items()}

    def written(self, side: Side) -> str:
        return self.board.linear((side[j], self.names[j]) for j in sorted(side))

    def show(self) -> None:
        for i, side in self.sides.items():
            self.board.show(self.names[i], self.written(side))

    def example(self) -> str:
        """One equation for a hint. It keeps an unknown on the right, so it gives no value away."""
        for i, side in self.sides.items():
            if set(side) - {CONSTANT}:
                return f" For instance, {maths(equation(self.names[i], self.written(side)))}."
        return ""

    def solve(self, keep: int = CONSTANT) -> dict[int, Any]:
        """Show the elimination, and return the values, or with `keep` the multiples of that unknown."""
        pending = {i: side for i, side in self.sides.items() if i != keep}
        if keep == CONSTANT:
            self.board.step("Solve")
        if all(set(side) <= {keep} for side in pending.values()):
            self.board.say("There is nothing to eliminate: the equations can be read off as they stand.")
        isolated: dict[int, Side] = {}
        while pending:
            # As by hand: next comes the equation with the fewest other unknowns.
            k = min(reversed(pending), key=lambda i: len(set(pending[i]) - {i, keep}))
            isolated[k] = self._isolate(k, pending.pop(k))
            self._substitute(k, isolated[k], pending)
        return self._work_backwards(isolated, keep)

    def check(self, values: dict[int, Any], remark: str) -> None:
        """Put the values into the original equations."""
        board = self.board
        board.step("Check", remark)
        for i, side in self.sides.items():
            terms = (
                board.number(side[j]) if j == CONSTANT else board.product(side[j], values[j])
                for j in sorted(side)
            )
            board.show(add(terms), board.number(values[i]), self.names[i])

    def _isolate(self, k: int, side: Side) -> Side:
        if k not in side:
            return side
        pivot = tidy(1 - side[k])
        rest = {j: c for j, c in side.items() if j != k}
        divided = {j: tidy(c / pivot) for j, c in rest.items()}
        collected = equation(self.board.times(pivot, self.names[k]), self.written(rest))
        self.board.say(f"Collect {maths(self.names[k])} on the left of its own equation, and divide:")
        self.board.display(
            rf"{collected} \quad\Longrightarrow\quad {equation(self.names[k], self.written(divided))}"
        )
        return divided

    def _substitute(self, k: int, value: Side, pending: dict[int, Side]) -> None:
        affected = {i: side for i, side in pending.items() if k in side}
        if affected:
            self.board.say(f"Substitute for {maths(self.names[k])} in what remains:")
        for i, side in affected.items():
            pending[i] = _substituted(side, {k: value})
            raw = [self._with_brackets(side, {k: value})] if len(side) + len(value) <= MOST_TERMS else []
            self.board.show(self.names[i], *raw, self.written(pending[i]))

    def _work_backwards(self, isolated: dict[int, Side], unit: int) -> dict[int, Any]:
        if any(set(side) - {unit} for side in isolated.values()):
            self.board.say("Now work backwards:")
        known: dict[int, Side] = {}
        for k, side in reversed(isolated.items()):
            known[k] = _substituted(side, known)
            if set(side) - {unit}:
                self.board.show(self.names[k], self._with_brackets(side, known), self.written(known[k]))
        return {i: known[i].get(unit, sympy.S.Zero) if i in known else sympy.S.One for i in self.sides}

    def _with_brackets(self, side: Side, values: dict[int, Side]) -> str:
        """Write a side with values in place of some unknowns, not yet multiplied out."""
        board, terms = self.board, []
        for j in sorted(side):
            if j not in values:
                terms.append(board.times(side[j], self.names[j]))
            elif side[j] == 1:
                terms.append(self.written(values[j]))
            elif set(values[j]) <= {CONSTANT}:
                terms.append(board.product(side[j], values[j].get(CONSTANT, 0)))
            else:
                terms.append(board.times(side[j], bracket(self.written(values[j]))))
        return add(terms)


def first_step(
    board: Board, names: dict[int, str], constants: dict[int, Any], discount: Any = 1
) -> Equations:
    """The equations x_i = b_i + discount * sum_j a_ij x_j, where x is 0 at every state that has no name."""
    sides = {i: {CONSTANT: constants[i], **{j: discount * board.A[i, j] for j in names}} for i in names}
    return Equations(board, names, sides)


def _substituted(side: Side, values: dict[int, Side]) -> Side:
    total: Side = {}
    for j, coefficient in side.items():
        for unknown, amount in values.get(j, {j: 1}).items():
            total[unknown] = total.get(unknown, 0) + coefficient * amount
    return _without_zeros(total)


def _without_zeros(side: Side) -> Side:
    tidied = {j: tidy(sympy.S(c)) for j, c in side.items()}
    return {j: c for j, c in tidied.items() if c != 0}
