"""The dataset that a scene fits its models to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

UNIT_NAMES = {"1,000 kg": "tonnes", "0.001 kg": "g", "1,000 mg/L": "g/L"}


class SceneFeature(NamedTuple):
    """A feature or a target, measured in `multiplier` times `base_unit`."""

    name: str
    base_unit: str = ""
    multiplier: float = 1

    @property
    def unit(self) -> str:
        """The display name of the unit.

        >>> [SceneFeature("", *unit).unit for unit in [("kg", 20), ("kg", 1000), ("", 5)]]
        ['20 kg', 'tonnes', '5 units']
        """
        if self.multiplier == 1:
            return self.base_unit or "unit"
        number = f"{self.multiplier:,.10g}"
        unit = f"${number}" if self.base_unit == "$" else f"{number} {self.base_unit or 'units'}"
        return UNIT_NAMES.get(unit, unit)

    def format_label(self, scaler_name: str = "none") -> str:
        """Return the axis label of the feature after scaling with `scaler_name`."""
        if scaler_name != "none":
            return f"{self.name} (scaled)"
        return self.name if self.unit == "unit" else f"{self.name} ({self.unit})"


@dataclass(frozen=True, eq=False)  # hashed by identity, so that it can be a cache key
class SceneDataset:
    """Features `X`, with a regression target `y` and class `labels`."""

    description: str
    features: Sequence[SceneFeature]
    X: np.ndarray
    target: SceneFeature
    y: np.ndarray
    class_names: Sequence[str]
    labels: np.ndarray  # indices into `class_names`


@lru_cache(4)  # the network scene resumes training only if it gets the same object again
def convert_unit(dataset: SceneDataset, multiplier: float) -> SceneDataset:
    """Return `dataset` with its first feature in a unit that is `multiplier` times as large."""
    first, *others = dataset.features
    X = dataset.X / [multiplier, *np.ones(len(others))]
    return replace(dataset, features=[first._replace(multiplier=multiplier), *others], X=X)
