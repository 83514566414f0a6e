"""Modules that load on first use. Floats need NumPy alone, and SymPy and SciPy are slow to import."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any


class LazyModule:
    """Stands for a module, and imports it when one of its names is first asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):  # doctest and inspect probe for these
            raise AttributeError(attribute)
        setattr(self, attribute, value := getattr(import_module(self._name), attribute))
        return value


if TYPE_CHECKING:
    import pandas
    import sympy
else:
    pandas, sympy = LazyModule("pandas"), LazyModule("sympy")


def is_a(value: object, module: str, kind: str) -> bool:
    """`isinstance` with no import: nothing is of a class whose module has not been loaded.

    >>> is_a(0.5, "pandas", "DataFrame"), is_a(sympy.Rational(1, 2), "sympy", "Expr")
    (False, True)
    """
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))
