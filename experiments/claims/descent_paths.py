"""Compare scalers by gradient descent on two weights, and tabulate the paths for plotting."""

from dataclasses import replace

import numpy as np
import pandas as pd

from normlab.datasets import Dataset
from normlab.learning.loss_surface import LossSurface
from normlab.model_selection.targets import get_target
from normlab.scalers import make_scaler

MAX_PATH_LENGTH = 3000
MIN_VISIBLE_DISTANCE = 1e-3  # to the optimum, relative to the initial distance

type DescentPaths = dict[tuple[str, str], tuple[LossSurface, np.ndarray]]  # by (view, variant)


def tabulate_surfaces(paths: DescentPaths) -> pd.DataFrame:
    """Return a row for each loss surface: its optimum and Hessian, which define the contours."""
    columns = ["best_across", "best_up", "curvature_across", "curvature_up", "curvature_mixed"]
    rows = [
        (*key, *surface.optimum, *surface.hessian.diagonal(), surface.hessian[0, 1])
        for key, (surface, _) in paths.items()
    ]
    return pd.DataFrame(rows, columns=["view", "arm", *columns])


def tabulate_paths(paths: DescentPaths) -> pd.DataFrame:
    """Return a row for each visible iteration of each path, with five significant digits."""
    rows = []
    for key, (surface, path) in paths.items():
        distances = np.linalg.norm(path - surface.optimum, axis=1)
        last_visible = np.flatnonzero(distances >= MIN_VISIBLE_DISTANCE * distances[0])[-1]
        for weights in path[: last_visible + 2]:
            rows.append((*key, *(float(f"{weight:.5g}") for weight in weights)))
    return pd.DataFrame(rows, columns=["view", "arm", "across", "up"])


def select_most_correlated_pair(dataset: Dataset) -> Dataset:
    """Keep the two features with the largest absolute correlation."""
    correlations = dataset.X.corr().abs() - 2 * np.eye(dataset.X.shape[1])
    return replace(dataset, X=dataset.X[list(correlations.stack().idxmax())])


def select_extreme_scale_pair(dataset: Dataset) -> Dataset:
    """Keep the features with the smallest and the largest standard deviation."""
    names = dataset.X.std().sort_values(kind="stable").index[[0, -1]]
    return replace(dataset, X=dataset.X[names])


def compute_descent_views(
    dataset: Dataset, correlated_pair: Dataset
) -> tuple[DescentPaths, pd.DataFrame]:
    """Descend on two slopes, on a slope and an intercept, and on two correlated features."""
    pair = select_extreme_scale_pair(dataset)
    paths = {}
    rows = []
    for view, subset, scalers, make_surface in (
        ("slopes", pair, ["none", "standard"], LossSurface.from_centered_data),
        (
            "line",
            replace(pair, X=pair.X.iloc[:, 1:]),
            ["minmax", "standard"],
            LossSurface.from_data,
        ),
        ("twins", correlated_pair, ["standard", "whiten"], LossSurface.from_centered_data),
    ):
        features = {"first": subset.X.columns[0], "second": subset.X.columns[-1]}
        features["correlation"] = subset.X.corr().iloc[0, -1]
        for scaler in scalers:
            surface = make_surface(make_scaler(scaler).fit_transform(subset.X), get_target(subset))
            path = surface.descend(surface.optimal_learning_rate, MAX_PATH_LENGTH).history
            paths[view, scaler] = surface, path
            rows.append({"view": view, "arm": scaler, **features, **surface.count_iterations()})
    return paths, pd.DataFrame(rows)
