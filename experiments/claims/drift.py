"""Changes of lighting in images, and leaks in forecasting.

An image is a row of 8 × 8 pixels, with values from 0 to 255.
"""

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.forecasting import (
    WINDOW_SIZE,
    ScaledWindows,
    compute_mean_and_std,
    compute_min_and_range,
)


def adjust_lighting(
    images: np.ndarray, contrast: ArrayLike = 1, brightness: ArrayLike = 0
) -> np.ndarray:
    """Return `contrast * images + brightness`, quantized to integers from 0 to 255.

    >>> adjust_lighting(np.array([0, 101, 255]), contrast=0.8, brightness=100).tolist()
    [100.0, 181.0, 255.0]
    """
    pixels = np.asarray(contrast) * images + np.asarray(brightness)
    return pixels.round().clip(0, 255).astype(np.float32)


def randomize_lighting(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each image a random contrast and brightness."""
    contrast, brightness = rng.uniform([0.2, 0], [1, 150], (len(images), 2)).T
    return adjust_lighting(images, contrast[:, None], brightness[:, None])


def make_lighting_variants(images: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return `images` under five lighting conditions."""
    horizontal_ramp = np.tile(np.linspace(0, 175, 8), 8)
    return {
        "same light": adjust_lighting(images),
        "dim": adjust_lighting(images, contrast=0.3),
        "haze": adjust_lighting(images, contrast=0.3, brightness=150),
        "lamp at one side": adjust_lighting(images, contrast=0.3, brightness=horizontal_ramp),
        "each its own light": randomize_lighting(images, rng),
    }


def standardize_per_image(images: np.ndarray) -> np.ndarray:
    """Standardize each image with the mean and standard deviation of its pixels."""
    return (images - images.mean(axis=-1, keepdims=True)) / images.std(axis=-1, keepdims=True)


# Ablations of forecasting. The three scalings leak: they read values after t.


def fit_minmax_on_all(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    return compute_min_and_range(values)


def fit_standard_per_split(values: np.ndarray, t: int, n_train: int) -> tuple[float, float]:
    """Fit one standard scaler on the training windows, and another on the test windows."""
    is_train = t + 1 < n_train
    return compute_mean_and_std(values[:n_train] if is_train else values[n_train - WINDOW_SIZE :])


def fit_standard_on_window_and_target(
    values: np.ndarray, t: int, n_train: int
) -> tuple[float, float]:
    return compute_mean_and_std(values[t + 1 - WINDOW_SIZE : t + 2])


def shuffle_windows(
    train: ScaledWindows, test: ScaledWindows, rng: np.random.Generator
) -> tuple[ScaledWindows, ScaledWindows]:
    """Split the same windows at random, so that training covers all periods. This leaks."""
    fields = [np.concatenate(pair) for pair in zip(train, test, strict=True)]
    parts = np.split(rng.permutation(len(fields[0])), [len(train.y)])
    train, test = (ScaledWindows(*(field[indices] for field in fields)) for indices in parts)
    return train, test
