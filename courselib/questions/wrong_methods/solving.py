"""Plain linear algebra for wrong methods, in floats or in symbols."""

import numpy as np
import sympy


def solve(matrix: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """Solve a linear system. A singular one in floats gives NaN, which matches no answer."""
    if object not in (matrix.dtype, right_side.dtype):
        try:
            return np.linalg.solve(matrix, right_side)
        except np.linalg.LinAlgError:
            return np.full(right_side.shape, np.nan)
    solved = sympy.Matrix(matrix).LUsolve(sympy.Matrix(right_side))
    return np.array(solved).reshape(right_side.shape)


def identity_minus(matrix: np.ndarray) -> np.ndarray:
    """Form I - matrix."""
    return np.eye(len(matrix), dtype=int) - matrix
