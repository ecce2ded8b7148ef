"""Find the statements that an answer depends on, by static analysis.

Only those statements are run: a page cannot run most of a notebook, and an infinite loop or an
error in one answer must not fail another.
"""

import ast
import builtins
import re
import symtable
import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

# For example: %time, !pip install, files = !ls, np.mean?
IPYTHON_LINE = re.compile(r"^([ \t]*)(?:(?:\w+ *= *)?[%!?].*|[\w.]+\?+ *)$", re.M)
MUTATORS = {"add", "append", "extend", "insert", "pop", "remove", "reverse", "sort", "update"}
UNCONDITIONAL_BINDING = ast.FunctionDef | ast.ClassDef | ast.Assign | ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Statement:
    """A top-level statement, and the global names that it accesses."""

    source: str
    writes: set[str]  # possibly bound or mutated
    overwrites: set[str]  # certainly bound, so that earlier values are irrelevant
    reads: set[str]
    deferred_reads: set[str]  # read only when a function that it defines is called


def extract_dependencies(previous_cells: Sequence[str], cell: str) -> str:
    """Return the code in `previous_cells` that `cell` depends on.

    >>> extract_dependencies(["a = 1", "b = 2"], "def f(): return a")
    'a = 1'
    """
    statements = _parse_cells(previous_cells)
    names = {name for item in _parse_cells([cell]) for name in item.reads | item.deferred_reads}
    return _slice_program(statements, names, len(statements))


def extract_definition(name: str, cells: Sequence[str], cell_index: int) -> str:
    """Return the code that determines the value of `name` after `cells[cell_index]` has run."""
    end = len(_parse_cells(cells[: cell_index + 1]))
    return _slice_program(_parse_cells(cells), {name}, end)


@lru_cache(maxsize=1000)
def parse_statements(cell: str) -> list[Statement] | None:
    """Return the statements of `cell` without IPython's lines, or None if its syntax is invalid."""
    cell = re.sub(r"\r\n?", "\n", cell)
    for code in cell, IPYTHON_LINE.sub(r"\1pass", cell):
        try:
            with warnings.catch_warnings(action="ignore"):
                lines = code.split("\n")
                return [_analyze_statement(node, lines) for node in ast.parse(code).body]
        except SyntaxError, ValueError, RecursionError, MemoryError:
            continue
    return None


def _parse_cells(cells: Iterable[str]) -> list[Statement]:
    return [statement for cell in cells for statement in parse_statements(cell) or []]


def _slice_program(statements: list[Statement], names: set[str], end: int) -> str:
    """Return the backward slice: the code that determines `names` just before index `end`."""
    writer_indices = defaultdict(list)
    for index, statement in enumerate(statements):
        for name in statement.writes:
            writer_indices[name].append(index)
    required = set(writer_indices["*"])
    visited = set()
    pending = [(name, end) for name in names]
    while pending:
        name, read_index = pending.pop()
        if (name, read_index) in visited or not writer_indices[name]:
            continue
        visited.add((name, read_index))
        n_earlier = bisect_left(writer_indices[name], read_index)
        if n_earlier == 0 and (read_index != end or hasattr(builtins, name)):
            continue
        # With no earlier writer this selects the last one, since cells can run in any order.
        index = writer_indices[name][n_earlier - 1]
        required.add(index)
        pending += [(dependency, index) for dependency in statements[index].reads]
        pending += [(dependency, end) for dependency in statements[index].deferred_reads]
        if name not in statements[index].overwrites:
            pending.append((name, index))
    return "\n\n".join(statements[index].source for index in sorted(required))


def _analyze_statement(node: ast.stmt, lines: list[str]) -> Statement:
    first_line = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])])
    source = "\n".join(lines[first_line - 1 : node.end_lineno])
    if node.col_offset or ";" in lines[(node.end_lineno or first_line) - 1]:  # it may share a line
        source = ast.unparse(node)
    scope = symtable.symtable(source, "cell", "exec")
    bindings = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        bindings = {"*"}
    return Statement(
        source,
        writes=bindings | set(_iter_mutated_names(node)),
        overwrites=bindings if isinstance(node, UNCONDITIONAL_BINDING) else set(),
        reads={symbol.get_name() for symbol in scope.get_symbols() if symbol.is_referenced()},
        deferred_reads=set(_iter_nested_globals(scope)),
    )


def _iter_nested_globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for child in scope.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _iter_nested_globals(child)


def _iter_mutated_names(node: ast.AST) -> Iterator[str]:
    """Yield the names that are modified in place, as by `a[0] = 1` or `a.append(1)`."""
    match node:
        case ast.Subscript(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.Attribute(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in MUTATORS:
            if name != "np":  # np.sort(a) and np.append(a, 1) do not mutate the module
                yield name
        case ast.FunctionDef() | ast.ClassDef():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _iter_mutated_names(child)
