"""Answers as plain data, so that they can be judged where no code of the student's runs.

`pack` writes JSON, and `unpack` rebuilds it from a fixed list of types, trusting nothing that it reads. A
notebook's check sends each answer through both, so its verdict is the marker's.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from courselib.engine.labelled import Matrix, Vector
from courselib.engine.lazy import is_a
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import Iteration
from courselib.questions.entries import Unreadable, why_unreadable
from courselib.questions.feedback import Feedback, wrong
from courselib.questions.forms import COLLECTIONS, unwrap
from courselib.questions.question import Task

MOST_PARTS = 250_000
MOST_CHARACTERS = 2**24
MOST_BITS = 100_000  # in a number, or in what a formula would come to
DEEPEST = 60
TOO_LARGE = "Your answer is too large to check."
CONSTANTS = "Pi Exp1 ImaginaryUnit Infinity NegativeInfinity ComplexInfinity NaN GoldenRatio EulerGamma"
GROWING = "exp sinh cosh factorial gamma binomial harmonic fibonacci RisingFactorial FallingFactorial"
REPEATING = "Sum Product Derivative"
OPERATIONS = f"""Add Mul Pow Mod Abs Min Max log sign floor ceiling re im conjugate arg sin cos tan tanh asin
    acos atan KroneckerDelta Heaviside Piecewise Equality Unequality LessThan StrictLessThan GreaterThan
    StrictGreaterThan And Or Not Tuple Integral Limit Subs UnevaluatedExpr {GROWING} {REPEATING}"""


@dataclass(frozen=True)
class Refused:
    """Stands for an answer that cannot travel."""

    reason: str


@dataclass(frozen=True, repr=False)
class Foreign:
    """Stands for an object of any other type. It keeps its text, by which labels are compared."""

    text: str

    def __repr__(self) -> str:
        return self.text


def is_function(answer: object) -> bool:
    return callable(answer) and (not isinstance(answer, sympy.Expr) or isinstance(answer, sympy.Lambda))


def check(question: Task, answer: object) -> Feedback:
    """Judge an answer as the marker receives it. A function stays behind, and its results travel."""
    answer = answer if is_function(answer) else unpack(pack(answer))
    return wrong(answer.reason, "unreadable") if isinstance(answer, Refused) else question.check(answer)


def pack(answer: object) -> str:
    """Write any answer as JSON. This never raises.

    >>> pack({"dry": (Fraction(1, 3), 0.5)})
    '["dict", ["tuple", "dry", ["tuple", ["fraction", 1, 3], 0.5]]]'
    """
    try:
        return json.dumps(_tree(answer, iter(range(MOST_PARTS)), DEEPEST))
    except Exception as error:  # an answer is any object at all, and its own methods may fail
        return json.dumps(["refused", why_unreadable(error)])


def unpack(text: str) -> Any:
    """Rebuild what `pack` wrote. Whatever else the text holds gives a `Refused`.

    >>> unpack(pack(sympy.Pow(9, 9**9, evaluate=False)))
    Refused(reason='Your answer is too large to check.')
    """
    try:
        _require_small(len(text), MOST_CHARACTERS)
        return _rebuild(json.loads(text))
    except Exception as error:
        return Refused(why_unreadable(error))


def _require_small(size: float, most: int) -> None:
    if not size <= most:
        raise Unreadable(TOO_LARGE)


def _tree(value: Any, allowance: Iterator[int], depth: int) -> Any:
    """Give a value as itself, if JSON has it, or else as `[kind, *parts]`."""
    if next(allowance, None) is None or not depth:
        raise Unreadable(TOO_LARGE)
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, int) and value.bit_length() > 64:  # Python will not write a long one in decimal
        return ["int", hex(value)]
    if value is None or isinstance(value, int | float | str):
        return value
    kind, parts = _take_apart(value)
    return [kind, *(_tree(part, allowance, depth - 1) for part in parts)]


def _take_apart(value: Any) -> tuple[str, Any]:
    if isinstance(value, Iteration):
        value = value.values
    for kind in COLLECTIONS:
        if isinstance(value, kind):
            return kind.__name__, value
    match value:
        case Fraction():
            return "fraction", (value.numerator, value.denominator)
        case Decimal():
            return "decimal", [str(value)]
        case complex():
            return "complex", (value.real, value.imag)
        case Refused():
            return "refused", [value.reason]
        case MarkovChain():
            return "chain", [value.matrix]
        case Vector():
            return "vector", (value.entries, value.states)
        case Matrix():
            return "matrix", (value.entries, value.rows, value.columns)
        case Mapping():
            return "dict", value.items()
        case sympy.Rational():
            return "rational", (int(value.p), int(value.q))
        case sympy.Float():
            return "float", (*sympy.Rational(value).as_numer_denom(), value._prec)
        case sympy.Symbol():
            return "symbol", (str(value), value.assumptions0)
    if value is ...:
        return "blank", ()
    if isinstance(value, np.ndarray | sympy.MatrixBase) or hasattr(value, "toarray"):
        _require_small(math.prod(value.shape), MOST_PARTS)
        if isinstance(value, sympy.MatrixBase):
            return "formulas", (*value.shape, *value)
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        return "array", (array.dtype.kind, array.shape, *array.ravel().tolist())
    if is_a(value, "pandas", "Series"):
        return "series", (value.to_numpy(), list(value.index))
    if is_a(value, "pandas", "DataFrame"):
        return "frame", (value.to_numpy(), list(value.index), list(value.columns))
    listed = value if isinstance(value, sympy.Tuple) else unwrap(value)  # A formula may have one inside it.
    if listed is not value or isinstance(value, Sequence):
        return "list", listed
    if isinstance(value, sympy.Basic):
        return "formula", (type(value).__name__, *value.args)
    return "foreign", (type(value).__name__, str(value)[:200])


def _rebuild(tree: Any) -> Any:
    if isinstance(tree, dict):
        raise TypeError
    if not isinstance(tree, list):
        return tree
    kind, *parts = tree
    _require_small(len(parts), MOST_PARTS)
    return BUILDERS[kind](*map(_rebuild, parts))


def _whole(digits: str) -> int:
    _require_small(4 * len(digits), MOST_BITS)
    return int(digits, 16)


def _only(kinds: Any, *values: Any) -> Any:
    """SymPy evaluates any text that it is given, so none may reach it."""
    if not all(isinstance(value, kinds) for value in values):
        raise TypeError
    return values


def _array(kind: str, shape: tuple[int, ...], *entries: Any) -> np.ndarray:
    _require_small(math.prod(max(1, side) for side in shape), MOST_PARTS)  # an empty one can be long too
    types = {"b": bool, "i": np.int64, "u": np.uint64, "f": float, "c": complex}
    return np.fromiter(entries, types.get(kind, object), len(entries)).reshape(shape)


def _labelled(kind: Callable[..., Any], entries: np.ndarray, *labels: tuple) -> Any:
    if entries.dtype == object:
        _only(int | float | Fraction | sympy.Expr, *entries.flat)
    return kind(entries.reshape([len(axis) for axis in labels]), *labels)


def _pandas(kind: str, entries: np.ndarray, *labels: list) -> Any:
    import pandas

    axes = [pandas.Index(axis, dtype=object, tupleize_cols=False) for axis in labels]
    return getattr(pandas, kind)(entries.reshape([len(axis) for axis in axes]), *axes)


def _float(top: sympy.Integer, bottom: sympy.Integer, bits: int) -> sympy.Float:
    _require_small(bits, MOST_BITS)
    return sympy.Float(sympy.Rational(*_only(sympy.Integer, top, bottom)), precision=bits)


def _formulas(height: int, width: int, *entries: sympy.Expr) -> sympy.Matrix:
    _require_small(max(_only(int, height, width)), MOST_PARTS)
    return sympy.Matrix(height, width, _only(sympy.Basic, *entries))


def _formula(name: str, *parts: Any) -> Any:
    if name in ("BooleanTrue", "BooleanFalse"):
        return sympy.true if name == "BooleanTrue" else sympy.false
    if name in CONSTANTS.split():
        return getattr(sympy.S, name)
    name = "Tuple" if name == "ExprCondPair" else name
    if name not in OPERATIONS.split():
        raise Unreadable(
            f"Your answer uses SymPy's {name:.40}, which cannot be checked. Write it more simply."
        )
    _require_small(_bits(name, _only(sympy.Basic, *parts)), MOST_BITS)
    return getattr(sympy, name)(*parts)


def _bits(name: str, parts: Sequence[Any]) -> float:
    """Estimate the length of a formula's exact value, before SymPy sets about finding it."""
    lengths = [
        max(abs(part.p), part.q).bit_length() if part.is_Rational else _bits(type(part).__name__, part.args)
        for part in parts
    ]
    if name == "Pow":
        return lengths[0] * _reach(parts[1]) + lengths[1]
    if name in REPEATING.split():
        return sum(lengths) * math.prod(max(map(_reach, limits)) for limits in parts[1:])
    return (sum(lengths) or 4) * (max(map(_reach, parts)) if name in GROWING.split() else 1)


def _reach(count: sympy.Expr) -> float:
    """Give the size of an exponent or a bound, with each symbol about as large as a check makes it."""
    size = abs(count.xreplace(dict.fromkeys(count.free_symbols, sympy.Float(13.1))).evalf(5))
    return max(1, float(size)) if size.is_Float else 1


BUILDERS: dict[str, Callable[..., Any]] = {
    "blank": lambda: ...,
    "int": _whole,
    "fraction": lambda top, bottom: Fraction(*_only(int, top, bottom)),
    "decimal": lambda digits: Decimal(*_only(str, digits)),
    "complex": complex,
    "list": lambda *parts: list(parts),
    "tuple": lambda *parts: parts,
    "set": lambda *parts: set(parts),
    "frozenset": lambda *parts: frozenset(parts),
    "dict": lambda *pairs: dict(pairs),
    "array": _array,
    "series": lambda *parts: _pandas("Series", *parts),
    "frame": lambda *parts: _pandas("DataFrame", *parts),
    "vector": lambda *parts: _labelled(Vector, *parts),
    "matrix": lambda *parts: _labelled(Matrix, *parts),
    "chain": lambda matrix: MarkovChain(*_only(Matrix, matrix)),
    "rational": lambda top, bottom: sympy.Rational(*_only(int, top, bottom)),
    "float": _float,
    "symbol": lambda name, facts: sympy.Symbol(name, **facts),
    "formula": _formula,
    "formulas": _formulas,
    "foreign": lambda name, text: type(name[:40], (Foreign,), {})(*_only(str, text)),
    "refused": lambda reason: Refused(f"{reason:.200}"),
}
