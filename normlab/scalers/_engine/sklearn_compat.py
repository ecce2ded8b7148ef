"""The optional imports from scikit-learn and scipy, and scikit-learn's fitted attributes.

A browser's Python has numpy alone. There a scaler gives the same numbers, but has no `get_params`
or `set_output`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from normlab.errors import require

try:
    from scipy.special import ndtr, ndtri  # the standard normal CDF and its inverse
    from sklearn import get_config
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.metaestimators import available_if

    class Transformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
        """scikit-learn's transformer interface."""

except ImportError:
    from statistics import NormalDist

    from normlab.errors import UserError as NotFittedError  # noqa: F401

    ndtr = np.vectorize(NormalDist().cdf, [float])
    ndtri = np.vectorize(NormalDist().inv_cdf, [float])
    Transformer = object  # type: ignore[misc, assignment]

    def get_config() -> dict[str, str]:
        return {"transform_output": "default", "display": "text"}

    def available_if(check: Any) -> Any:
        def bind_method(method: Any, scaler: Any) -> Any:
            if not check(scaler):
                raise AttributeError(f"{type(scaler).__name__} has no {method.__name__}.")
            return partial(method, scaler)

        return lambda method: property(partial(bind_method, method))


class DerivedAttribute:
    """A fitted attribute computed from others. It is read-only, as a change would be ignored."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, scaler: Any, owner: type | None = None) -> Any:
        if scaler is None:
            return self
        if not hasattr(scaler, "n_features_in_"):
            raise AttributeError(f"{self.name} is not defined until the scaler is fitted.")
        with np.errstate(all="ignore"):
            value = self.compute(scaler)
        if isinstance(value, np.ndarray):
            value = value.view()
            value.flags.writeable = False
        return value

    def __set__(self, scaler: Any, value: Any) -> None:
        raise AttributeError(
            f"{self.name} is derived from other fitted attributes, so it cannot be set. To "
            "restore a scaler, use normlab.save_scaler and normlab.load_scaler."
        )


def count_samples_seen(scaler: Any) -> Any:
    """Return a scalar unless missing values make the features differ; an integer if possible."""
    counts = scaler.statistics_.get("count", scaler.statistics_["rows"])
    counts = counts.astype(np.int64) if ((counts % 1 == 0) & (counts < 2**53)).all() else counts
    return counts if np.ptp(counts) > 0 else counts[0]


def get_variance(scaler: Any) -> np.ndarray | None:
    std = scaler.statistics_.get("deviation")
    return None if std is None else std**2


def get_mean(scaler: Any) -> np.ndarray | None:
    return scaler.center_ if getattr(scaler, "with_mean", True) else scaler.statistics_.get("mean")


def set_mean(scaler: Any, value: Any) -> None:
    mean = _validate_attribute(scaler, "mean_", value)
    scaler.statistics_.update(mean=mean.copy(), mean_remainder=np.zeros_like(mean))
    if getattr(scaler, "with_mean", True):
        scaler.center_ = mean
        scaler.center_remainder_ = np.zeros_like(mean)


def get_scale(scaler: Any) -> np.ndarray:
    return scaler.spread_


def set_scale(scaler: Any, value: Any) -> None:
    spread = _validate_attribute(scaler, "scale_", value)
    require(spread.all(), "scale_ cannot be 0. Use 1 for a constant feature.")
    scaler.spread_ = spread
    if "deviation" in getattr(scaler, "statistics_", {}):  # partial_fit continues from it
        scaler.statistics_["deviation"] = abs(spread)


def _validate_attribute(scaler: Any, name: str, value: Any) -> np.ndarray:
    require(hasattr(scaler, "n_features_in_"), f"Fit the scaler before setting {name}.")
    array = np.array(value, np.float64)
    require(
        array.shape in ((), (scaler.n_features_in_,)) and np.isfinite(array).all(),
        f"{name} must be {scaler.n_features_in_} finite numbers, one per feature.",
    )
    return np.full(scaler.n_features_in_, array)
