"""Activation functions, each beside its derivative."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

TANH_SATURATION = 1.7  # beyond ± this, tanh has at most an eighth of its slope at zero


def sigmoid(z: np.ndarray) -> np.ndarray:
    """Map each value into (0, 1) with the logistic function."""
    with np.errstate(over="ignore"):  # for very negative z, 1 / inf gives the correct limit
        return 1 / (1 + np.exp(-z))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Map logits to probabilities that sum to 1 along the last axis.

    >>> softmax(np.log([1, 3]) + 1000).round(2).tolist()
    [0.25, 0.75]
    """
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))  # cannot overflow
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def backpropagate_softmax(y: np.ndarray, dy: np.ndarray) -> np.ndarray:
    """Return the gradient for the logits, given the output `y`. It is 0 if `y` is one-hot."""
    return y * (dy - (y * dy).sum(axis=-1, keepdims=True))


class Activation(NamedTuple):
    """A function of the pre-activation z, and its derivative as a function of the output a."""

    function: Callable[[np.ndarray], np.ndarray]
    derivative: Callable[[np.ndarray], np.ndarray]

    def add_offset(self, offset: float) -> Activation:
        """Return this activation with `offset` added to its output."""
        function, derivative = self
        return Activation(lambda z: function(z) + offset, lambda a: derivative(a - offset))


ACTIVATIONS = {
    "sigmoid": Activation(sigmoid, derivative=lambda a: a * (1 - a)),
    "tanh": Activation(np.tanh, derivative=lambda a: 1 - a * a),
    "ReLU": Activation(lambda z: np.maximum(z, 0), derivative=lambda a: a > 0),
}
# Each variant isolates one of the differences between the sigmoid and tanh.
ACTIVATION_VARIANTS = {
    "sigmoid − ½": ACTIVATIONS["sigmoid"].add_offset(-0.5),  # zero-centered
    "4 × sigmoid": Activation(lambda z: 4 * sigmoid(z), lambda a: a * (1 - a / 4)),  # tanh's slope
    "tanh + 1": ACTIVATIONS["tanh"].add_offset(1),  # nonnegative
}
ALL_ACTIVATIONS = ACTIVATIONS | ACTIVATION_VARIANTS
