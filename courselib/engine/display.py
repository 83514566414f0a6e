"""Tables of results, as plain text and as HTML. Large ones show only their ends."""

import html
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from courselib.engine.arithmetic import Array
from courselib.engine.lazy import sympy
from courselib.engine.text import as_html, is_expression, is_long_fraction, number_text, term_order

MOST_LINES = 24
MOST_COLUMNS = 17
MOST_ACROSS = 9
LONGEST_FORMULA = 600
TABLE = "font-size:inherit;margin:0.3em 0"
CELL = "text-align:center;padding:0.3em 0.8em"


class Table(NamedTuple):
    corner: str
    rows: list[Any]
    columns: list[Any]
    cells: list[list[Any]]
    note: str = ""
    across: bool = False  # In HTML, whether to lay the rows side by side.


def _shown(count: int, most: int) -> Sequence[int | None]:
    return range(count) if count <= most else [*range(5), None, *range(count - 3, count)]


def _pick(items: Sequence | np.ndarray, positions: Sequence[int | None]) -> list[Any]:
    return ["..." if position is None else items[position] for position in positions]


def vector_table(entries: np.ndarray, states: Sequence, title: str, column: bool) -> Table:
    lines = _shown(len(states), MOST_LINES)
    values = _pick(entries, lines)
    numbers = not any(getattr(value, "free_symbols", None) for value in values)
    cells, columns = [[value] for value in values], [title]
    if numbers and any(is_expression(value) and value.is_finite and not value.is_Integer for value in values):
        cells = [[value, value if isinstance(value, str) else _decimal(value)] for value in values]
        columns = [title or "exact", "decimal"]
    note = f"{len(states):,} states" if None in lines else ""
    across = not column and numbers and len(values) <= MOST_ACROSS and not note
    return Table("", _pick(states, lines), columns, cells, note, across)


def _decimal(value: Any) -> Any:
    """A float, unless the number is out of a float's range."""
    return float(value) if value == 0 or 1e-300 < abs(float(value)) < 1e300 else value.evalf(6)


def matrix_table(entries: Array, rows: Sequence, columns: Sequence) -> Table:
    down, along = _shown(len(rows), MOST_LINES), _shown(len(columns), MOST_COLUMNS)
    cells = [["..." if i is None or j is None else entries[i, j] for j in along] for i in down]
    note = f"{len(rows):,} rows, {len(columns):,} columns" if None in (*down, *along) else ""
    return Table("from \\ to", _pick(rows, down), _pick(columns, along), cells, note)


def _too_long(value: Any) -> bool:
    if not is_expression(value) or value.is_Atom:
        return False
    parts = zip(range(LONGEST_FORMULA + 1), sympy.preorder_traversal(value), strict=False)
    return sum(1 for _ in parts) > LONGEST_FORMULA


def _entry_text(value: Any) -> str:
    return "(a long formula: look it up by state)" if _too_long(value) else number_text(value)


def entry_html(value: Any) -> str:
    plain = not is_expression(value) or value.is_Integer or is_long_fraction(value) or _too_long(value)
    if plain:
        return as_html(_entry_text(value).replace("inf", "\N{INFINITY}").replace("~", "\N{ALMOST EQUAL TO} "))
    return rf"$\displaystyle {html.escape(sympy.latex(value, order=term_order(value)))}$"


def as_text(table: Table, assuming: str) -> str:
    grid = [[str(label), *map(_entry_text, row)] for label, row in zip(table.rows, table.cells, strict=True)]
    if table.columns != [""]:
        grid.insert(0, [table.corner, *map(str, table.columns)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [
        "  ".join(
            text.rjust(width) if k else text.ljust(width)
            for k, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        for line in grid
    ]
    if table.note:
        lines.append(f"({table.note})")
    if assuming:
        lines.append(f"assuming {assuming}")
    return "\n".join(lines)


def as_page(table: Table, assuming: str) -> str:
    rows, columns, cells = table.rows, table.columns, table.cells
    if table.across:
        rows, columns, cells = columns, rows, [list(line) for line in zip(*cells, strict=True)]

    def heading(label: Any) -> str:
        return f'<th style="{CELL}">{as_html(label)}</th>'

    head = "".join(map(heading, [table.corner, *columns])) if columns != [""] else ""
    body = "".join(
        "<tr>"
        + heading(label)
        + "".join(f'<td style="{CELL}">{entry_html(value)}</td>' for value in row)
        + "</tr>"
        for label, row in zip(rows, cells, strict=True)
    )
    page = f'<table style="{TABLE}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    if table.note:
        page += f"<p>{table.note}</p>"
    return page + (f"<p>assuming ${html.escape(assuming)}$</p>" if assuming else "")
