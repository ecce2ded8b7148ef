"""Mutation testing: each checker must reject every non-equivalent mutant of its solution."""

import ast
import copy
import inspect
import re
import warnings
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from normlab._utils.resources import get_bundled_directory
from normlab.course.grading.exercises import load_exercises
from normlab.course.lesson import list_lesson_sources, read_lesson

QUICK_LESSONS = {"01", "05", "09"}  # the others are marked slow
NONNEGATIVE_PARAMETER = re.compile("deviation|spread|var|std|length|count|square")
OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult]
COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
CONFUSABLE_ATTRIBUTES = [
    {"min", "max", "mean", "median", "sum", "std", "var"},
    {"argmin", "argmax"},
    {"minimum", "maximum"},
    {"sqrt", "square", "abs", "exp", "log", "tanh"},
    {"cumsum", "cumprod"},
    {"cov", "corrcoef"},
    {"float16", "float32", "float64"},
    {"any", "all"},
]
WRAPPERS = [
    "abs({})", "-({})", "np.maximum({}, 0)", "np.clip({}, -1, 1)", "np.round({})",
    "np.sort({}, axis=0)", "({})[::-1]", "({})[1:]", "({})[:-1]", "({}).T",
]  # fmt: skip


def generate_mutants(function):
    """Return the source of each single mutation of `function`, an `ast.FunctionDef`."""
    variables = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)} | {
        node.id
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    sources = set()
    for parent in ast.walk(function):
        for field, child in ast.iter_fields(parent):
            siblings = child if isinstance(child, list) else [child]
            for index, node in enumerate(siblings):
                for replacement in iter_replacements(node, variables):
                    mutated = [*siblings[:index], replacement, *siblings[index + 1 :]]
                    setattr(parent, field, mutated if siblings is child else replacement)
                    sources.add(ast.unparse(function))
            setattr(parent, field, child)
    return sorted(sources - {ast.unparse(function)})


def iter_replacements(node, variables):
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from map(parse_expression, {value + 1, value - 1, -value, 2 * value, 0})
        case ast.Name(id=name, ctx=ast.Load()) if name in variables:
            yield from map(parse_expression, variables)
        case ast.Attribute(attr=name):
            yield node.value
            for group in CONFUSABLE_ATTRIBUTES:
                yield from (copy.replace(node, attr=other) for other in group if name in group)
        case ast.Return():
            yield copy.replace(node, value=parse_expression("np.round({}, 2)", node.value))
        case ast.UnaryOp():
            yield node.operand
        case ast.BinOp(left=left, right=right):
            yield from (left, right, copy.replace(node, left=right, right=left))
            yield from (copy.replace(node, op=operator()) for operator in OPERATORS)
        case ast.AugAssign():
            yield from (copy.replace(node, op=operator()) for operator in OPERATORS)
        case ast.Compare(ops=[_]):
            yield from (copy.replace(node, ops=[comparison()]) for comparison in COMPARISONS)
        case ast.Subscript(ctx=ast.Load()):
            yield node.value
        case ast.Slice():
            yield copy.replace(node, lower=node.upper, upper=node.lower)
            for field in "lower", "upper":
                if bound := getattr(node, field):
                    for template in "{} + 1", "{} - 1":
                        yield copy.replace(node, **{field: parse_expression(template, bound)})
        case ast.Tuple(elts=items) | ast.List(elts=items):
            yield from (copy.replace(node, elts=swapped) for swapped in iter_swaps(items))
        case ast.Call(func=callee, args=arguments, keywords=keywords):
            yield from arguments
            yield from (copy.replace(node, args=swapped) for swapped in iter_swaps(arguments))
            for index in range(len(keywords)):
                yield copy.replace(node, keywords=keywords[:index] + keywords[index + 1 :])
            for name in "axis", "ddof":
                yield copy.replace(node, keywords=[*keywords, ast.keyword(name, ast.Constant(1))])
            if isinstance(callee, ast.Attribute):
                yield callee.value
                if callee.attr in ("min", "max"):  # correct only if the input is sorted
                    yield parse_expression("({})[0]", callee.value)
                    yield parse_expression("({})[-1]", callee.value)
    is_variable = isinstance(node, ast.Name) and node.id in variables
    if isinstance(node, ast.BinOp | ast.Call) or (is_variable and isinstance(node.ctx, ast.Load)):
        yield from (parse_expression(wrapper, node) for wrapper in WRAPPERS)


def parse_expression(template, node=None):
    return ast.parse(str(template).format(node and ast.unparse(node)), mode="eval").body


def iter_swaps(items):
    """Yield `items` with each adjacent pair swapped."""
    return ([*items[:i], items[i + 1], items[i], *items[i + 2 :]] for i in range(len(items) - 1))


def generate_oracle_cases(exercise, rng, n_random_cases):
    """Return the key's cases, and copies with new values: any order, sign and scale, and ties.

    The copies retain only the preconditions that an exercise may state: integer values, zero mean,
    unit norm, and the sign of a scalar or scale parameter that is nonnegative in every case.
    """
    cases = list(exercise.cases)
    if exercise.random_case:
        cases += [exercise.random_case(rng) for _ in range(n_random_cases)]
    names = inspect.signature(exercise.solution).parameters
    examples = list(zip(*cases, strict=False))
    return cases + [
        tuple(
            resample_argument(*argument, rng, strategy=index % 3)
            for argument in zip(case, names, examples, strict=False)
        )
        for index, case in enumerate(cases)
    ]


def resample_argument(value, name, examples, rng, strategy):
    if not isinstance(value, float | np.ndarray) or np.asarray(value).dtype.kind != "f":
        return value
    shape = np.shape(value)
    sample = [
        rng.normal(rng.normal(), 1, shape) * 10 ** rng.uniform(-2, 2),
        rng.integers(-4, 5, shape) / 2,
        value * rng.lognormal(0, 1, shape),
    ][strategy]
    may_require_sign = not shape or NONNEGATIVE_PARAMETER.search(name)
    if may_require_sign and all(np.min(example) >= 0 for example in examples):
        sample = abs(sample)
    if shape and all(abs(np.mean(example)) < 1e-9 for example in examples):
        sample = sample - sample.mean()
    if shape and all(np.isclose(np.linalg.norm(example), 1) for example in examples):
        sample = sample / np.linalg.norm(sample)
    return sample if shape else float(sample)


@contextmanager
def ignore_warnings():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def flatten_output(output):
    if isinstance(output, dict):
        output = list(output.values())
    if isinstance(output, list | tuple):
        return np.concatenate([[], *map(flatten_output, output)])
    return np.ravel(output)


def is_clearly_wrong(function, case, expected, tolerance):
    """The oracle. It shares no code with the checker."""
    try:
        actual = flatten_output(function(*copy.deepcopy(case)))
        if actual.shape != expected.shape or expected.dtype.kind not in "biuf":
            return not np.array_equal(actual, expected)
        return not np.all(abs(actual - expected) <= 100 * tolerance * abs(expected).max() + 1e-12)
    except Exception:
        return True


def is_accepted(checker, function):
    # Most mutants fail the first case, so try that alone first.
    first_task = replace(checker.task, cases=checker.task.cases[:1])
    first_checker = replace(checker, task=first_task, expected=checker.expected[:1], mistakes={})
    try:
        stages = first_checker, checker
        return all(stage.grade_function(function).status == "correct" for stage in stages)
    except Exception:
        return False


def iter_surviving_mutants(exercise, cell):
    """Yield the source of each mutant that the checker accepts but the oracle rejects."""
    name = exercise.solution.__name__
    [tree] = [node for node in ast.parse(cell.text).body if getattr(node, "name", None) == name]
    checker = exercise.make_checker()
    references = []
    n_random_cases = 8 if exercise.needs else 60
    for case in generate_oracle_cases(exercise, np.random.default_rng(1), n_random_cases):
        try:
            expected = flatten_output(exercise.solution(*copy.deepcopy(case)))
        except ArithmeticError, ValueError:
            continue
        if expected.dtype.kind != "f" or np.all(abs(expected) < 1e12):  # no division by zero
            references.append((case, expected))
    sources = generate_mutants(tree)
    assert len(sources) > 10
    assert len(references) > 10
    for source in sources:
        namespace = {"np": np, **exercise.solution.__globals__}
        try:
            exec(source, namespace)
        except SyntaxError:
            continue
        mutant = namespace[name]
        if is_accepted(checker, mutant) and any(
            is_clearly_wrong(mutant, *reference, exercise.tolerance) for reference in references
        ):
            yield source


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, marks=[] if path.name[:2] in QUICK_LESSONS else [pytest.mark.slow])
        for path in list_lesson_sources(get_bundled_directory("notebooks"))
    ],
    ids=lambda path: path.stem,
)
def test_no_mutant_survives(path):
    lesson = read_lesson(path)
    pairs = zip(load_exercises(lesson).values(), lesson.get_cells("exercise"), strict=True)
    with ignore_warnings():
        survivors = [source for pair in pairs for source in iter_surviving_mutants(*pair)]
    assert not survivors, "Add cases that reject these mutants:\n\n" + "\n\n".join(survivors)


def test_mutant_survives_weak_key(lessons):
    cosine_exercise = load_exercises(lessons[7])["8.1"]
    acute_angles_only = replace(
        cosine_exercise,
        cases=cosine_exercise.cases[:1],
        random_case=lambda rng: (u := rng.normal(size=3), u * rng.uniform(1, 2, 3)),
    )
    cell = lessons[7].get_cells("exercise")[0]
    with ignore_warnings():
        survivors = list(iter_surviving_mutants(acute_angles_only, cell))
    assert any("abs(u @ v)" in source for source in survivors)
