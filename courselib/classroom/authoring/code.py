"""Which statements of an original a piece of its code depends on."""

import ast
import re
import symtable
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from nbformat import NotebookNode

from courselib.engine.errors import ModelError


class Statement(NamedTuple):
    """One top-level statement, with the names that it sets or alters, and those that it reads."""

    source: str
    node: ast.stmt
    sets: frozenset[str]
    reads: frozenset[str]

    @property
    def given(self) -> ast.Call | None:
        """The call, if this is `name = given(...)`."""
        match self.node:
            case ast.Assign(value=ast.Call(ast.Name("given") | ast.Attribute(attr="given")) as call):
                return call
        return None

    @property
    def condition(self) -> ast.expr | None:
        """What is tested, if this is `assert ...` or `prefer(...)`."""
        match self.node:
            case ast.Assert(test) | ast.Expr(
                ast.Call(ast.Name("prefer") | ast.Attribute(attr="prefer"), [test])
            ):
                return test
        return None

    @property
    def target(self) -> str:
        """What stands before the equals sign."""
        return self.source.partition("=")[0].strip()


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    own = {each.get_name() for each in table.get_symbols() if each.is_referenced() and each.is_global()}
    return own.union(*map(_globals_read, table.get_children()))


def _bound(table: symtable.SymbolTable) -> set[str]:
    return {each.get_name() for each in table.get_symbols() if each.is_assigned() or each.is_imported()}


def _altered(node: ast.AST) -> set[str]:
    """Name what `rows[0] = ...`, `rows += ...` or `rows.append(...)` changes in place."""
    match node:
        case ast.FunctionDef() | ast.ClassDef() | ast.Expr(ast.Call(ast.Attribute(attr="prefer"))):
            return set()
        case ast.Subscript(ctx=ast.Store()) | ast.Expr(ast.Call(ast.Attribute())) | ast.AugAssign():
            return set(re.findall(r"^\w+", ast.unparse(node)))
    return set().union(*map(_altered, ast.iter_child_nodes(node)))


def _read_before_set(nodes: Sequence[ast.AST], known: set[str]) -> set[str]:
    """Name what some code may read before it has set it. A loop's own variables are not among them."""
    wanted: set[str] = set()
    for node in nodes:
        match node:
            case ast.For(target, items, body, otherwise):
                own = {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}
                wanted |= _read_before_set([items, *otherwise], known) | _read_before_set(body, known | own)
            case ast.If(test, body, otherwise) | ast.While(test, body, otherwise):
                wanted |= _read_before_set([test, *body], known) | _read_before_set(otherwise, known)
            case _:
                table = symtable.symtable(ast.unparse(node), "<cell>", "exec")
                wanted |= (_globals_read(table) | _altered(node)) - known
                known = known | _bound(table)
    return wanted


@cache
def statements(source: str) -> tuple[Statement, ...]:
    """Split a cell into statements, passing over IPython's magics."""
    source = re.sub(r"(?m)^[%!].*", "", source) if not source.startswith("%%") else ""
    try:
        tree, found = ast.parse(source), []
    except SyntaxError as error:
        raise ModelError(f"`{(error.text or source).strip()}` is not Python: {error.msg}.") from None
    for node in tree.body:
        text = ast.unparse(node)
        changed = _bound(symtable.symtable(text, "<cell>", "exec")) | _altered(node)
        if not getattr(node, "decorator_list", None):  # a segment would lack its decorators
            text = ast.get_source_segment(source, node) or text
        found.append(Statement(text, node, frozenset(changed), frozenset(_read_before_set([node], set()))))
    return tuple(found)


def code_of(cells: Iterable[NotebookNode]) -> list[Statement]:
    """List the statements of some cells, in order."""
    return [each for cell in cells if cell.cell_type == "code" for each in statements(cell.source)]


def sets(code: Iterable[Statement]) -> set[str]:
    """Name all that some code sets."""
    return {name for statement in code for name in statement.sets}


def needs(code: Iterable[Statement]) -> set[str]:
    """Name what some code reads before it has set it."""
    wanted: set[str] = set()
    known: set[str] = set()
    for statement in code:
        wanted |= statement.reads - known
        known |= statement.sets
    return wanted


def behind(names: Iterable[str], code: Sequence[Statement]) -> list[Statement]:
    """List, in order, the statements that give some names their values."""
    wanted, kept = set(names), []
    for statement in reversed(code):
        if statement.sets & wanted:
            if isinstance(statement.node, ast.Assign | ast.FunctionDef | ast.Import | ast.ImportFrom):
                wanted -= statement.sets
            wanted |= set() if statement.given else statement.reads
            kept.append(statement)
    return kept[::-1]
