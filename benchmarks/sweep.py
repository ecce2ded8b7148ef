"""Time a sweep of 200 learning rates as one array and as a loop, and print a Markdown table.

python benchmarks/sweep.py
"""

import time
from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np

from normlab import datasets, make_scaler
from normlab.learning.loss_surface import LossSurface

N_LEARNING_RATES = 200


def sweep_in_loop(surface: LossSurface, learning_rates: np.ndarray, n_iter: int) -> np.ndarray:
    """Return the same relative losses from a minimal loop over the learning rates."""
    hessian = surface.hessian
    losses = np.empty((n_iter + 1, len(learning_rates)))
    for column, learning_rate in enumerate(learning_rates):
        error = -surface.optimum
        for iteration in range(n_iter + 1):
            gradient = hessian @ error
            losses[iteration, column] = error @ gradient
            error = error - learning_rate * gradient
    return losses / losses[0]


def measure_seconds(function: Callable[[], object]) -> float:
    return min(repeat(function, timer=time.process_time, number=3, repeat=3)) / 3


def main() -> None:
    ames = datasets.ames()
    problems = {
        "Ames": (ames[["age", "living_area"]], ames["price"]),
        "Wine": datasets.wine(),
    }
    print("| Data | Weights | Steps | Loop over rates | One array | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (X, y) in problems.items():
        surface = LossSurface.from_data(make_scaler("minmax").fit_transform(X), y)
        learning_rates = surface.max_learning_rate * np.geomspace(1e-3, 0.99, N_LEARNING_RATES)
        for n_iter in (200, 1000):
            loop = partial(sweep_in_loop, surface, learning_rates, n_iter)
            array = partial(surface.sweep_learning_rates, learning_rates, n_iter)
            np.testing.assert_allclose(array(), loop(), rtol=1e-6, atol=1e-12)
            loop_seconds = measure_seconds(loop)
            array_seconds = measure_seconds(array)
            print(
                f"| {name} | {len(surface.optimum)} | {n_iter:,} "
                f"| {1000 * loop_seconds:,.0f} ms | {1000 * array_seconds:.1f} ms "
                f"| {loop_seconds / array_seconds:.0f}x |"
            )


if __name__ == "__main__":
    main()
