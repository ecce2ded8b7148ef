"""One-step forecasting of a time series from a sliding window, under several kinds of scaling.

A scaling gives each window a center and a scale. The model forecasts in scaled units, and the same
center and scale convert the forecast back to the unit of the series.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

WINDOW_SIZE = 12

# (values, t, n_train) -> (center, scale), where t is the index of the window's last value.
type WindowScaling = Callable[[np.ndarray, int, int], tuple[float, float]]
# (X_train, y_train, X_test) -> forecasts
type Forecaster = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def compute_mean_and_std(values: np.ndarray) -> tuple[float, float]:
    return values.mean(), values.std()


def compute_min_and_range(values: np.ndarray) -> tuple[float, float]:
    return values.min(), np.ptp(values)


def fit_minmax_on_train(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    return compute_min_and_range(values[:n_train])


def fit_standard_on_train(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    return compute_mean_and_std(values[:n_train])


def fit_standard_on_window(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    """Fit reversible instance normalization, without its learned scale and shift."""
    return compute_mean_and_std(values[t + 1 - WINDOW_SIZE : t + 1])


def fit_differencing(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    """Center on the last value, so that the model forecasts the next difference."""
    return values[t], np.diff(values[:n_train]).std()


class ScaledWindows(NamedTuple):
    """A row for each time step: the scaled window, the scaled next value, and their scaling."""

    X: np.ndarray
    y: np.ndarray
    center: np.ndarray
    scale: np.ndarray


@dataclass(frozen=True)
class Backtest:
    """Train on the first `n_train` values, and forecast each later one from the preceding window.

    >>> backtest = Backtest(np.arange(40.0), n_train=30)
    >>> compute_forecasts(predict_knn, *backtest.make_windows(fit_minmax_on_train))[-3:].round()
    array([27., 27., 27.])
    >>> compute_forecasts(predict_knn, *backtest.make_windows(fit_standard_on_window))[-3:].round()
    array([37., 38., 39.])
    """

    values: np.ndarray
    n_train: int

    def make_windows(
        self, scaling: WindowScaling, causal: bool = False
    ) -> tuple[ScaledWindows, ScaledWindows]:
        """Return the training and test windows. `causal` hides future values from `scaling`."""

        def fit_scaling(t: int) -> tuple[float, float]:
            visible = self.values[: max(self.n_train, t + 1)] if causal else self.values
            return scaling(visible, t, self.n_train)

        def scale_windows(times: np.ndarray) -> ScaledWindows:
            center, scale = np.transpose([fit_scaling(t) for t in times])
            windows = self.values[times[:, None] + np.arange(1 - WINDOW_SIZE, 2)]
            windows = (windows - center[:, None]) / scale[:, None]
            return ScaledWindows(windows[:, :-1], windows[:, -1], center, scale)

        train = scale_windows(np.arange(WINDOW_SIZE, self.n_train) - 1)
        test = scale_windows(np.arange(self.n_train, len(self.values)) - 1)
        return train, test

    @property
    def naive_error(self) -> float:
        """The mean absolute test error of the naive forecast, which repeats the last value."""
        return float(np.abs(np.diff(self.values[self.n_train - 1 :])).mean())


def compute_forecasts(model: Forecaster, train: ScaledWindows, test: ScaledWindows) -> np.ndarray:
    """Return the forecasts for `test`, in the unit of the series."""
    return test.center + test.scale * model(train.X, train.y, test.X)


def compute_mean_absolute_error(
    model: Forecaster, train: ScaledWindows, test: ScaledWindows
) -> np.ndarray:
    """Return the error on `test`, in the unit of the series."""
    return (test.scale * np.abs(model(train.X, train.y, test.X) - test.y)).mean(axis=-1)


def predict_linear(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """Forecast with linear regression."""
    mean = X_train.mean(axis=0)
    weights = np.linalg.lstsq(X_train - mean, y_train - y_train.mean(), rcond=1e-10)[0]
    return y_train.mean() + (X_test - mean) @ weights


def predict_knn(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """Forecast the mean target of the five nearest training windows."""
    distances = ((X_test[:, None] - X_train) ** 2).sum(axis=-1)
    return y_train[distances.argsort(kind="stable")[:, :5]].mean(axis=1)
