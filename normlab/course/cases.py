"""Random arguments for exercise keys. Values have few digits, so that feedback is readable."""

import numpy as np


def random_column(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Return `rows` distinct unsorted values, with a random offset and a unit from 0.01 to 10."""
    integers = rng.choice(200, rows, replace=False) + rng.integers(-250, 50)
    return (integers * 10.0 ** rng.integers(-2, 2)).round(2)


def random_table(rng: np.random.Generator, rows: int, columns: int | None = None) -> np.ndarray:
    """Return a matrix of shape (rows, columns) from `random_column`, by default 2 or 3 wide."""
    return np.column_stack([random_column(rng, rows) for _ in range(columns or rng.integers(2, 4))])


def random_size(rng: np.random.Generator, low: float, high: float) -> float:
    """Return a log-uniform number from `low` to `high`, with two significant digits."""
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")
