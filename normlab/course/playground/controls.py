"""A scene's controls. Each takes its value from the URL or from the page."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from normlab.course.playground.dataset import SceneFeature
from normlab.errors import require
from normlab.formatting import format_number, quote_cells

Params = SimpleNamespace  # each control's value, as an attribute named by its URL parameter

MANTISSAS = 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8


@dataclass(frozen=True)
class SceneControl:
    """The base class of controls."""

    name: str  # the URL parameter, which stored links depend on
    label: str  # "{feature}" stands for the name of the first feature
    default: Any
    _: KW_ONLY
    is_enabled: Callable[[Params], bool] = lambda params: True
    hint: str = ""

    def parse_value(self, text: str) -> Any:
        """Return the value that `text` in a URL stands for, or raise `UserError`."""
        raise NotImplementedError

    def format_value(self, value: Any) -> str:
        """Return `value` as text for a URL."""
        return str(value)

    def convert_input(self, page_input: Any) -> Any:
        """Return the value for the input that the page sends."""
        return page_input

    def serialize(self, value: Any, feature: SceneFeature) -> dict[str, Any]:
        """Return the data from which the page renders the control."""
        label = self.label.format(feature=feature.name)
        return {"name": self.name, "label": label, "hint": self.hint, "value": value}

    def _require_valid(self, is_valid: bool, text: str, expected: str) -> None:
        require(is_valid, f"URL parameter {self.name} must be {expected}; got {quote_cells(text)}.")


@dataclass(frozen=True)
class ChoiceControl(SceneControl):
    """A group of radio buttons."""

    options: Sequence[str]

    @classmethod
    def for_scaler(cls, *scaler_names: str) -> Self:
        """Return the choice of the right panel's scaler, which every scene has."""
        return cls("scaler", "Scaler", scaler_names[0], scaler_names)

    def parse_value(self, text: str) -> str:
        self._require_valid(text in self.options, text, f"one of {', '.join(self.options)}")
        return text

    def serialize(self, value: str, feature: SceneFeature) -> dict[str, Any]:
        return super().serialize(value, feature) | {"kind": "choice", "options": self.options}


@dataclass(frozen=True)
class SliderControl(SceneControl):
    """A slider over the sorted `values`. The page sends and receives an index into them."""

    values: Sequence[float]
    format_text: Callable[[float, SceneFeature], str] = lambda value, feature: format_number(value)

    @classmethod
    def for_unit(cls, default: float, min_exponent: int, max_exponent: int) -> Self:
        """Return the slider for the unit of the first feature, which every scene has."""

        def format_unit(multiplier: float, feature: SceneFeature) -> str:
            return feature._replace(multiplier=multiplier).unit

        multipliers = make_log_grid(min_exponent, max_exponent)
        return cls("unit", "Unit of {feature}", default, multipliers, format_unit)

    def parse_value(self, text: str) -> float:
        number = _parse_float(text)
        low, high = self.values[0], self.values[-1]
        self._require_valid(low <= number <= high, text, f"a number from {low:g} to {high:g}")
        return min(self.values, key=lambda value: abs(value - number))

    def format_value(self, value: float) -> str:
        return f"{value:.10g}"

    def convert_input(self, page_input: int) -> float:
        return self.values[page_input]

    def serialize(self, value: float, feature: SceneFeature) -> dict[str, Any]:
        text = self.format_text(value, feature)
        slider = {"kind": "slider", "max": len(self.values) - 1, "text": text}
        return super().serialize(self.values.index(value), feature) | slider


@dataclass(frozen=True)
class PointControl(SceneControl):
    """Two coordinates from `low` to `high`, which are set by dragging a handle in a plot."""

    low: float
    high: float

    def parse_value(self, text: str) -> tuple[float, ...]:
        point = tuple(map(_parse_float, text.split(",")))
        is_valid = len(point) == 2 and all(self.low <= value <= self.high for value in point)
        expected = f"two numbers from {self.low:g} to {self.high:g}, such as 0.5,0.2"
        self._require_valid(is_valid, text, expected)
        return point

    def format_value(self, value: Sequence[float]) -> str:
        return ",".join(f"{coordinate:z.10g}" for coordinate in value)

    def convert_input(self, page_input: Sequence[float]) -> tuple[float, ...]:
        return tuple(np.clip(page_input, self.low, self.high).round(3).tolist())


def make_log_grid(min_exponent: int, max_exponent: int) -> list[float]:
    """Return round numbers between two powers of 10, about evenly spaced on a log scale.

    >>> make_log_grid(-1, 0)
    [0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0]
    """
    exponents = range(min_exponent, max_exponent)
    values = [float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in MANTISSAS]
    return [*values, 10.0**max_exponent]


def _parse_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
