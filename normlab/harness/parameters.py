"""Validate an experiment's seed and parameters, and convert each to the type of its default."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from normlab.errors import make_choice_error, require
from normlab.harness.discovery import Experiment
from normlab.messages import Message, Option

MAX_SEED = 2**32 - 1  # the maximum that scikit-learn accepts


def check_parameters(experiments: Iterable[Experiment], seed: int, names: Iterable[str]) -> None:
    """Reject a seed that is out of range, and a parameter that none of the experiments has."""
    require(
        isinstance(seed, Integral) and 0 <= seed <= MAX_SEED,
        f"seed must be an integer from 0 to {MAX_SEED}, not {seed!r}.",
    )
    choices = sorted({name for experiment in experiments for name in experiment.parameters})
    for name in names:
        require(name != "seed", "Pass the seed with --seed, not with --set.")
        if name not in choices:
            raise make_choice_error("parameter", name, choices)


def bind_arguments(
    function: Callable[..., Any], seed: int, parameters: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Return every argument of `function`, and the names of those that differ from the default."""
    arguments, changed = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "seed":
            arguments[name] = seed
        elif name in parameters:
            arguments[name] = _convert_value(name, parameters[name], parameter.default)
            if repr(arguments[name]) != repr(parameter.default):
                changed.append(name)
        elif parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            option = Option(name, flag=f"--set {name}=VALUE")
            has_default = parameter.default is not parameter.empty
            require(has_default, Message(t"{name} has no default. Pass {option}."))
            arguments[name] = parameter.default
    return arguments, changed


def _convert_value(name: str, value: Any, default: Any) -> Any:
    """Convert `value` to the type of `default`. A scalar is accepted for a sequence."""
    match default:
        case list() | tuple():
            is_sequence = isinstance(value, Iterable) and not isinstance(value, str)
            items = list(value) if is_sequence else [value]
            require(items or not default, f"{name} needs at least one value, such as {default!r}.")
            example = default[0] if default else None
            return type(default)(
                # A default of (1, 10) also accepts 2.5.
                _convert_value(name, item, 0.0)
                if type(example) is int and not _is_integer(item)
                else _convert_value(name, item, example)
                for item in items
            )
        case bool():
            require(isinstance(value, bool), f"{name} must be True or False, not {value!r}.")
        case int():
            require(_is_integer(value), f"{name} must be an integer, not {value!r}.")
            return int(value)
        case float():
            require(isinstance(value, Real), f"{name} must be a number, not {value!r}.")
            return float(value)
        case str():
            require(isinstance(value, str), f"{name} must be a string, not {value!r}.")
    return value


def _is_integer(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0
