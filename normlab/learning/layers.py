"""The layers of a neural network. Each forward rule stands beside its derivative.

Inputs have shape (..., n_samples, n_features), where leading axes hold independent networks.
`forward` maps x to y, and caches what `backward` needs. `backward` applies the chain rule: from
dy, the gradient of the loss with respect to y, it computes dx, the gradient with respect to x.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

SAMPLE_AXIS = -2
FEATURE_AXIS = -1


class Layer(Protocol):
    def forward(self, x: np.ndarray) -> np.ndarray: ...
    def backward(self, dy: np.ndarray) -> np.ndarray: ...


def forward(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """Propagate an input from the first layer to the last."""
    for layer in layers:
        x = layer.forward(x)
    return x


def backward(layers: Sequence[Layer], dy: np.ndarray) -> np.ndarray:
    """Backpropagate a gradient from the last layer to the first."""
    for layer in reversed(layers):
        dy = layer.backward(dy)
    return dy


def sum_along(x: np.ndarray, axis: int) -> np.ndarray:
    """Return `x.sum(axis, keepdims=True)` as a product with ones, which is several times faster."""
    ones = np.ones((1, x.shape[axis]), x.dtype)
    return ones @ x if axis == SAMPLE_AXIS else x @ ones.T


def average_along(x: np.ndarray, axis: int) -> np.ndarray:
    return sum_along(x, axis) / x.shape[axis]


@dataclass
class Linear:
    """A fully connected layer. W has shape (fan_in, fan_out), and the bias b (1, fan_out)."""

    W: np.ndarray
    b: np.ndarray

    def forward(self, x: np.ndarray) -> np.ndarray:
        self.x = x
        return x @ self.W + self.b

    def backward(self, dy: np.ndarray) -> np.ndarray:
        self.dy = dy
        return dy @ self.W.mT

    def compute_gradients(self) -> tuple[np.ndarray, np.ndarray]:
        """Return dW and db. Each is an input times its neuron's dy, and a bias has input 1."""
        return self.x.mT @ self.dy, sum_along(self.dy, SAMPLE_AXIS)


@dataclass
class ActivationLayer:
    """An elementwise activation. `derivative` takes the output of `function`."""

    function: Callable[[np.ndarray], np.ndarray]
    derivative: Callable[[np.ndarray], np.ndarray]

    def forward(self, x: np.ndarray) -> np.ndarray:
        self.y = self.function(x)
        return self.y

    def backward(self, dy: np.ndarray) -> np.ndarray:
        return dy * self.derivative(self.y)


class NormConfig(NamedTuple):
    """The axis along which a layer normalizes, and whether it centers and scales."""

    axis: int
    with_mean: bool = True
    with_std: bool = True
    eps: float = 1e-5  # added to the variance, which may be 0


NORMS = {
    "batch": NormConfig(SAMPLE_AXIS),  # each feature: a standard scaler fitted on the batch
    "layer": NormConfig(FEATURE_AXIS),  # each sample, over its features
    "RMS": NormConfig(FEATURE_AXIS, with_mean=False),  # each sample, by its root mean square
}


class NormStatistics(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray


@dataclass
class Normalization:
    """z = (x − mean) / std, with the statistics of x, or `running_statistics` in evaluation mode.

    >>> x = np.array([[1.0, 7.0], [3.0, 21.0]])
    >>> for name, config in NORMS.items():
    ...     print(name, Normalization(config).forward(x).round(1).tolist())
    batch [[-1.0, -1.0], [1.0, 1.0]]
    layer [[-1.0, 1.0], [-1.0, 1.0]]
    RMS [[0.2, 1.4], [0.2, 1.4]]
    """

    config: NormConfig
    running_statistics: NormStatistics | None = None

    def forward(self, x: np.ndarray) -> np.ndarray:
        axis, with_mean, with_std, eps = self.config
        running = self.running_statistics
        self.mean = running.mean if running else average_along(x, axis)
        if with_mean:
            x = x - self.mean
        self.variance = running.variance if running else average_along(x * x, axis)
        self.std = np.sqrt(self.variance + eps) if with_std else 1
        self.z = x / self.std
        return self.z

    def backward(self, dy: np.ndarray) -> np.ndarray:
        axis, with_mean, with_std, _ = self.config
        dx = dy
        # In training mode the statistics depend on x, and cancel part of any change to it.
        if with_mean and not self.running_statistics:
            dx = dx - average_along(dy, axis)  # z is invariant to shifting x
        if with_std and not self.running_statistics:
            dx = dx - self.z * average_along(dy * self.z, axis)  # and to scaling x
        return dx / self.std

    def get_statistics(self) -> NormStatistics:
        """Return the statistics to store. As in PyTorch, the stored variance is unbiased."""
        n = self.z.shape[self.config.axis]
        unbiased_variance = self.variance * n / max(n - 1, 1)
        return self.running_statistics or NormStatistics(self.mean, unbiased_variance)


def update_running_statistics(
    running_statistics: Sequence[NormStatistics],
    batch_statistics: Sequence[NormStatistics],
    momentum: float = 0.1,
) -> list[NormStatistics]:
    """Return each layer's exponential moving averages, in which the batch has weight `momentum`."""
    return [
        NormStatistics(mean + momentum * (new.mean - mean), var + momentum * (new.variance - var))
        for (mean, var), new in zip(running_statistics, batch_statistics, strict=True)
    ]


@dataclass
class ScaleShift:
    """The affine step after normalization, which sets each feature's std and mean."""

    gamma: np.ndarray
    beta: np.ndarray

    def forward(self, x: np.ndarray) -> np.ndarray:
        self.x = x
        return x * self.gamma + self.beta

    def backward(self, dy: np.ndarray) -> np.ndarray:
        self.dy = dy
        return dy * self.gamma

    def compute_gradients(self) -> tuple[np.ndarray, np.ndarray]:
        return sum_along(self.x * self.dy, SAMPLE_AXIS), sum_along(self.dy, SAMPLE_AXIS)


@dataclass
class Residual:
    """A residual connection: y = x + branch(x). The gradient also bypasses the branch."""

    branch: Sequence[Layer]

    def forward(self, x: np.ndarray) -> np.ndarray:
        self.x = x
        return x + forward(self.branch, x)

    def backward(self, dy: np.ndarray) -> np.ndarray:
        return dy + backward(self.branch, dy)


def compute_attention_scores(queries: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the dot products of `queries` (n_samples, d) with `keys` (n_samples, n_keys, d)."""
    return np.einsum("nd,nkd->nk", queries, keys)


def backpropagate_attention_scores(keys: np.ndarray, dscores: np.ndarray) -> np.ndarray:
    """Return the gradient for the queries, given the gradient for the scores."""
    return np.einsum("nk,nkd->nd", dscores, keys)
