"""Read the LaTeX that a solution displays, and evaluate it. This shares no code with what wrote it."""

import html
import math
import re

import sympy

LAYOUT = r"\\\\\[2pt\]|\\displaystyle|\\(begin|end)\{aligned\}|\\hline|\\quad|\\,|\\ "
TOKEN = r"\\text\{.*?\}|\\begin\{array\}.*?\\end\{array\}|\d+\.?\d*|\\[A-Za-z]+|\\.|\S"
RELATIONS = ("=", r"\approx", r"\le")
CLOSERS = (*RELATIONS, "+", "-", "}", ")", ",", r"\right", r"\}", None)


def displayed(page):
    """Every displayed line, in order."""
    lines = []
    for block in re.findall(r'<div class="equations".*?</div>', page):
        for formula in map(html.unescape, re.findall(r"\\\((.*?)\\\)", block)):
            if "aligned" in formula:
                formula = formula.replace("&", "").replace(r"\\[5pt]", r"\Longrightarrow")
            lines += [re.sub(LAYOUT, " ", line).strip() for line in formula.split(r"\Longrightarrow")]
    return lines


def labels(text):
    return re.findall(r"\\text\{(.*?)\}", text)


class Table(dict):
    """A labelled matrix, by (row, column)."""


class Reader:
    """Evaluates one line, given the value of each name in LaTeX."""

    def __init__(self, line, known):
        names = "|".join(re.escape(name) for name in sorted(known, key=len, reverse=True))
        self.tokens = re.findall(f"{names}|{TOKEN}", line)
        self.known = known
        self.largest = 0

    def peek(self):
        return self.tokens[0] if self.tokens else None

    def take(self, *expected):
        for token in expected:
            assert self.tokens.pop(0) == token
        return None if expected else self.tokens.pop(0)

    def sides(self):
        values, relations = [self.sum()], []
        while self.tokens:
            relations.append(self.take())
            values.append(self.sum())
        assert relations and set(relations) <= set(RELATIONS)
        return values, relations

    def sum(self):
        total = 0 if self.peek() == "-" else self.product()
        while self.peek() in ("+", "-"):
            total = total + self.product() if self.take() == "+" else total - self.product()
        return total

    def product(self):
        value = self.power()
        while self.peek() not in CLOSERS:
            operation = self.take() if self.peek() in (r"\cdot", r"\times", r"\div") else None
            value = value / self.power() if operation == r"\div" else value * self.power()
        if isinstance(value, sympy.Expr) and not value.is_Matrix and value.is_finite:
            self.largest = max(self.largest, abs(value))
        return value

    def power(self):
        value = self.atom()
        if self.peek() == "^":
            self.take()
            return value ** self.atom()
        return value

    def several(self, *closer):
        values = [self.sum()]
        while self.peek() == ",":
            self.take()
            values.append(self.sum())
        self.take(*closer)
        return values

    def atom(self):
        token = self.take()
        if token in self.known:
            return self.known[token]
        if token[0].isdigit():
            return sympy.Rational(token)
        if token.startswith(r"\text"):
            return labels(token)[0]
        if token.startswith(r"\begin"):
            return self.table(token)
        match token:
            case "{":
                return self.several("}")[0]
            case "(":
                return self.several(")")[0]
            case r"\{":
                return frozenset(self.several(r"\}"))
            case r"\left":
                self.take("(")
                values = self.several(r"\right", ")")
                return values[0] if len(values) == 1 else sympy.Matrix([values])
            case r"\frac":
                return self.atom() / self.atom()
            case r"\ln":
                return sympy.log(self.atom())
            case r"\gcd":
                self.take("(")
                return sympy.Integer(math.gcd(*self.several(")")))
            case r"\max":
                self.take(r"\left", r"\{")
                return max(self.several(r"\right", r"\}"))
            case r"\infty":
                return sympy.oo
        raise AssertionError(f"Nothing is known about {token}")

    def table(self, token):
        body = re.fullmatch(r"\\begin\{array\}\{.*?\}(.*)\\end\{array\}", token)[1]
        head, *rows = body.split(r"\\[3pt]")
        return Table(
            ((labels(row)[0], column), Reader(cell, self.known).sum())
            for row in rows
            for column, cell in zip(labels(head), row.split("&")[1:], strict=True)
        )


def entries(value, states):
    """Flatten a number, a row or a matrix, so that any two can be compared entry by entry."""
    if isinstance(value, Table):
        return dict(value)
    if not isinstance(value, sympy.MatrixBase):
        return {(states[0], states[0]): sympy.S(value)}
    return {(states[i], states[j]): value[i, j] for i in range(value.rows) for j in range(value.cols)}


def holds(line, known, states):
    """Whether a line is true: exactly where it says "equals", and to four digits where it says "about"."""
    reader = Reader(line, known)
    values, relations = reader.sides()
    for left, relation, right in zip(values, relations, values[1:], strict=False):
        if isinstance(left, frozenset) or relation == r"\le":
            if not (left <= right if relation == r"\le" else left == right):
                return False
            continue
        left, right = entries(left, states), entries(right, states)
        scale = max(reader.largest, *map(abs, left.values()))
        slack = 0 if relation == "=" else scale / 400
        if left.keys() != right.keys():
            return False
        if not all(x == right[at] or abs(sympy.expand(x - right[at])) <= slack for at, x in left.items()):
            return False
    return True
