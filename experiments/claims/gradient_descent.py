"""Ablate the causes of an ill-conditioned loss surface, and vary the learning rate on one."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from claims.descent_paths import select_extreme_scale_pair
from normlab.datasets import Dataset
from normlab.errors import require
from normlab.learning.least_squares import add_intercept, find_independent_features
from normlab.learning.loss_surface import MAX_MEASURED_ITER, LossSurface
from normlab.model_selection.targets import binarize_target, get_target
from normlab.scalers import make_scaler

SWEEP_N_ITER = 200
SWEEP_LOSS_RANGE = (1e-12, 100)  # the relative loss of a sweep is clipped to this range
# At 1% above the maximum stable learning rate, the loss along the steepest direction grows by 4%
# an iteration. This many iterations reveal that, however small its initial value.
STABILITY_N_ITER = 1000


# Causes of ill-conditioning


def run_ablations(
    dataset: Dataset, full_dataset: Dataset, rng: np.random.Generator
) -> pd.DataFrame:
    """Count the iterations on three ill-conditioned loss surfaces, and on their ablations.

    The rows of each surface are, in order: the baseline, the ablation of the hypothesized cause,
    and the ablations of the alternative causes. The third surface uses `full_dataset`.
    """
    shuffled_label = "each column shuffled, to remove correlation"
    X_pair = select_extreme_scale_pair(dataset).X.to_numpy(float)
    pair_stds = X_pair.std(axis=0)
    pair_variants = {
        "none": X_pair,
        "the narrow column made as wide as the other": X_pair * pair_stds.max() / pair_stds,
        "both columns divided by the largest value": X_pair / abs(X_pair).max(),
    }
    X_minmax = make_scaler("minmax").fit_transform(dataset.X.to_numpy(float))
    minmax_variants = {
        "minmax": X_minmax,
        "centered and widened": make_minmax_variants(X_minmax)["centered and widened"],
        "spreads made equal, but no wider on the whole": equalize_scales(X_minmax),
        shuffled_label: rng.permuted(X_minmax, axis=0),
    }
    X_standard = make_scaler("standard").fit_transform(full_dataset.X.to_numpy(float))
    standard_variants = {
        "standard": X_standard,
        shuffled_label: rng.permuted(X_standard, axis=0),
        "bell-shaped columns with the same correlations": sample_matching_gaussian(X_standard, rng),
    }
    iterations = {
        "two slopes": count_iterations(
            pair_variants, get_target(dataset), LossSurface.from_centered_data
        ),
        "min-max": count_iterations(minmax_variants, get_target(dataset)),
        "all columns": count_iterations(standard_variants, get_target(full_dataset)),
    }
    return pd.concat(iterations, names=["valley"])


def count_iterations(
    variants: Mapping[str, np.ndarray],
    y: pd.Series,
    make_surface: Callable[..., LossSurface] = LossSurface.from_data,
) -> pd.DataFrame:
    """Count the iterations that gradient descent needs to fit `y` on each variant of X."""
    counts = {name: make_surface(X, y).count_iterations() for name, X in variants.items()}
    return pd.DataFrame(counts).T.rename_axis("change")


def make_minmax_variants(X_minmax: np.ndarray) -> dict[str, np.ndarray]:
    """Return the stages from min-max to standardized features: center, rescale, equalize."""
    X_centered = X_minmax - X_minmax.mean(axis=0)
    return {
        "minmax": X_minmax,
        "only centered": X_centered,
        "only widened": rescale_by_best_factor(X_minmax),
        # No other common factor gives centered features a lower condition number.
        "centered and widened": X_centered / compute_geometric_mean_std(X_minmax),
        "standard": X_centered / X_minmax.std(axis=0),
    }


def rescale_by_best_factor(X: np.ndarray) -> np.ndarray:
    """Multiply `X` by the common factor, at least 1, that minimizes the condition number.

    For uncentered features the factor can be too large: their means raise the largest curvature.
    """
    R = np.linalg.qr(add_intercept(X), mode="r")  # has the same singular values in fewer rows
    factors = np.geomspace(1, 1 / X.std(axis=0).min(), 30)
    condition_numbers = [
        np.linalg.cond(R * np.append([factor] * X.shape[1], 1)) for factor in factors
    ]
    return X * factors[np.argmin(condition_numbers)]


def compute_geometric_mean_std(X: np.ndarray) -> float:
    """Return the geometric mean of the features' standard deviations."""
    return float(np.exp(np.log(X.std(axis=0)).mean()))


def equalize_scales(X: np.ndarray) -> np.ndarray:
    """Rescale each feature around its mean, to the geometric mean of the standard deviations."""
    mean = X.mean(axis=0)
    return mean + (X - mean) * compute_geometric_mean_std(X) / X.std(axis=0)


def sample_matching_gaussian(X_centered: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample Gaussian features with exactly the covariance matrix of `X_centered`."""
    noise = rng.normal(size=X_centered.shape)
    return np.linalg.qr(noise - noise.mean(axis=0)).Q @ np.linalg.qr(X_centered).R


# The learning rate


def sweep_learning_rates(surfaces: Mapping[str, LossSurface]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return, by scaler, the final relative loss at 200 learning rates, and the best loss curve."""
    final_losses = {}
    best_curves = {}
    for scaler, surface in surfaces.items():
        learning_rates = pd.Index(
            surface.max_learning_rate * np.geomspace(1e-3, 1.2, 200), name="rate"
        )
        losses = surface.sweep_learning_rates(learning_rates, SWEEP_N_ITER).clip(*SWEEP_LOSS_RANGE)
        curves = pd.DataFrame(losses, columns=learning_rates)
        final_losses[scaler] = curves.iloc[-1]
        best_curves[scaler] = curves[np.log(curves).mean().idxmin()]
    return (
        pd.concat(final_losses, names=["scaler"]).to_frame("loss_left"),
        pd.concat(best_curves, names=["scaler", "step"]).to_frame("loss_left"),
    )


def measure_stability_limits(surfaces: Mapping[str, LossSurface]) -> pd.DataFrame:
    """Return, by scaler, the maximum stable learning rate and the loss 1% below and above it."""
    rows = []
    for surface in surfaces.values():
        learning_rates = surface.max_learning_rate * np.array([0.99, 1.01])
        rows.append(
            (
                surface.max_learning_rate,
                *surface.sweep_learning_rates(learning_rates, STABILITY_N_ITER)[-1],
            )
        )
    return pd.DataFrame(rows, pd.Index(surfaces, name="scaler"), ["cap", "under", "over"])


def trace_zigzag_paths(surface: LossSurface) -> dict[str, np.ndarray]:
    """Return descent paths on a diagonal surface of two weights, with and without oscillation.

    Each variant has two learning rates: for the direction of low curvature, and of high curvature.
    At the optimal learning rate both directions converge equally slowly, so a speedup of either
    alone gains nothing. Below it, as at 90%, the direction of low curvature sets the pace.
    """
    optimal = surface.optimal_learning_rate
    suboptimal = 0.9 * surface.optimal_learning_rate
    barely_stable = 0.999 * surface.max_learning_rate
    non_oscillating = (
        1 / surface.max_curvature
    )  # the direction of high curvature converges in one step
    learning_rates = {
        "best rate": [optimal, optimal],
        "half that rate": [optimal / 2, optimal / 2],
        "best rate, with no zigzag": [optimal, non_oscillating],
        "90% of the best rate": [suboptimal, suboptimal],
        "90%, with no zigzag": [suboptimal, non_oscillating],
        "90%, quick floor": [1 / surface.min_curvature, suboptimal],
        "just under the cap": [barely_stable, barely_stable],
        "just under the cap, with no zigzag": [barely_stable, non_oscillating],
    }
    return {
        name: surface.descend(pair, MAX_MEASURED_ITER).history
        for name, pair in learning_rates.items()
    }


def measure_path_lengths(paths: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return each path's iteration count, and its length relative to the straight line."""
    lengths = pd.DataFrame(index=pd.Index(paths, name="rate"))
    lengths["steps"] = [len(path) - 1 for path in paths.values()]
    lengths["path_over_straight_line"] = [
        np.linalg.norm(np.diff(path, axis=0), axis=1).sum() / np.linalg.norm(path[-1] - path[0])
        for path in paths.values()
    ]
    return lengths


def prepare_least_squares(dataset: Dataset) -> Dataset:
    """Return `dataset` with a numeric target, and without collinear features."""
    y = get_target(dataset)
    if dataset.task == "classification":
        y = binarize_target(y, dataset.task)
    X = dataset.X.iloc[:, find_independent_features(dataset.X)]
    require(
        X.shape[1] > 1,
        "Least squares needs 2 linearly independent features, "
        f"but all in {dataset.name} are collinear with the first.",
    )
    return replace(dataset, X=X, y=y)


def tabulate_used_features(dataset: Dataset, prepared: Dataset) -> pd.DataFrame:
    """Return each feature's mean and standard deviation, and whether `prepared` retains it."""
    X = dataset.X.rename_axis(columns="column")
    table = pd.DataFrame({"mean": X.mean(), "spread": X.std(ddof=0)})
    return table.assign(used=X.columns.isin(prepared.X), target=get_target(prepared).name)
