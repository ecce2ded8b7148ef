"""A multilayer perceptron, built from the layers in layers.py.

All parameters of a network form one flat vector, `weights`, so `run_descent` trains it like any
other model. Leading axes hold independent networks: shape (n_rates, n_inits, n_parameters) trains
every learning rate from every initialization at once. Inputs of float32 are computed in float32.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from normlab.errors import UserError, make_choice_error
from normlab.learning.activations import ALL_ACTIVATIONS, softmax
from normlab.learning.layers import (
    NORMS,
    SAMPLE_AXIS,
    ActivationLayer,
    Layer,
    Linear,
    Normalization,
    NormConfig,
    NormStatistics,
    Residual,
    ScaleShift,
    backward,
    forward,
)

# The variance of a layer's initial weights under each initialization scheme.
INIT_VARIANCES: dict[str, Callable[[int, int], float]] = {
    "LeCun": lambda fan_in, fan_out: 1 / fan_in,  # preserves the variance of the inputs
    "Glorot": lambda fan_in, fan_out: 2 / (fan_in + fan_out),  # balances forward and backward
    "He": lambda fan_in, fan_out: 2 / fan_in,  # ReLU halves the mean square
    "PyTorch": lambda fan_in, fan_out: 1 / (3 * fan_in),  # the default of nn.Linear
}

type ArrayPair = tuple[np.ndarray, np.ndarray]


@dataclass
class NetworkTrace:
    """The layers of one pass through a network, with their cached values, such as x and dy."""

    linear_layers: list[Linear]
    norm_layers: list[Normalization] = field(default_factory=list)
    scale_shift_layers: list[ScaleShift] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)  # all layers, in order
    prediction: np.ndarray = field(init=False)
    gradient: np.ndarray = field(init=False)

    @property
    def statistics(self) -> list[NormStatistics]:
        return [layer.get_statistics() for layer in self.norm_layers]


@dataclass(frozen=True)
class Network:
    """A regression network. `layer_sizes` counts the inputs, hidden neurons and linear outputs.

    X and y have a row for each sample. Without a hidden layer this is linear regression:

    >>> slope_and_bias = np.array([2.0, 1.0])
    >>> Network((1, 1)).predict(slope_and_bias, np.array([[0.0], [3.0]])).tolist()
    [[1.0], [7.0]]

    A `norm` precedes each activation. In a `residual` network, the layers between the first and
    the last form pre-norm blocks, as in a transformer: x + linear(activation(linear(norm(x)))).
    """

    layer_sizes: tuple[int, ...]
    activation: str = "tanh"
    norm: str | NormConfig | None = None
    residual: bool = False
    post_norm: bool = False  # each block is norm(x + linear(activation(linear(x))))
    running_statistics: Sequence[NormStatistics] | None = None  # see `to_eval_mode`
    noise: Callable[[int], ArrayPair] | None = None  # a norm's index -> an extra scale and shift

    def __post_init__(self) -> None:
        if self.activation not in ALL_ACTIVATIONS:
            raise make_choice_error("activation", self.activation, ALL_ACTIVATIONS)
        if isinstance(self.norm, str) and self.norm not in NORMS:
            raise make_choice_error("norm", self.norm, NORMS)
        sizes = self.layer_sizes
        if self.residual and (len(sizes) % 2 == 0 or len(set(sizes[1:-1:2])) != 1):
            raise UserError(
                "A residual block has two layers, and equal input and output widths. "
                f"Use layer_sizes such as (64, 16, 32, 16, 10), not {sizes}."
            )

    @cached_property
    def _norm_config(self) -> NormConfig | None:
        return NORMS[self.norm] if isinstance(self.norm, str) else self.norm

    # Parameters

    @cached_property
    def norm_widths(self) -> tuple[int, ...]:
        """The number of features in each normalization layer."""
        hidden_sizes = self.layer_sizes[1:-1] if self.norm else ()
        if not self.residual:
            return hidden_sizes
        return hidden_sizes[2::2] if self.post_norm else hidden_sizes[::2]

    @cached_property
    def n_parameters(self) -> int:
        """The number of weights, biases, gammas and betas."""
        n_linear = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.layer_sizes))
        return n_linear + 2 * sum(self.norm_widths)

    def get_linear_parameters(self, weights: np.ndarray) -> list[ArrayPair]:
        """Return each linear layer's W and b, as views of `weights`."""
        parameters = []
        start = 0
        for fan_in, fan_out in pairwise(self.layer_sizes):
            stop = start + (fan_in + 1) * fan_out
            block = weights[..., start:stop].reshape(*weights.shape[:-1], fan_in + 1, fan_out)
            parameters.append((block[..., :-1, :], block[..., -1:, :]))
            start = stop
        return parameters

    def get_norm_parameters(self, weights: np.ndarray) -> list[ArrayPair]:
        """Return each normalization layer's gamma and beta, as views of the end of `weights`."""
        parameters = []
        start = self.n_parameters - 2 * sum(self.norm_widths)
        for width in self.norm_widths:
            block = weights[..., None, start : start + 2 * width]
            parameters.append((block[..., :width], block[..., width:]))
            start += 2 * width
        return parameters

    def init_uniform_weights(self, rng: np.random.Generator, *batch_shape: int) -> np.ndarray:
        """Sample weights and biases within ±√(2 / fan_in), which suits inputs of about ±1."""
        weights = rng.uniform(-1, 1, (*batch_shape, self.n_parameters))
        for W, b in self.get_linear_parameters(weights):
            limit = np.sqrt(2 / W.shape[-2])
            W *= limit
            b *= limit
        for gamma, beta in self.get_norm_parameters(weights):
            gamma[...] = 1
            beta[...] = 0
        return weights

    def init_normal_weights(
        self, scheme: str, rng: np.random.Generator, *batch_shape: int
    ) -> np.ndarray:
        """Sample weights with a variance in `INIT_VARIANCES`, whatever `norm` is. Biases are 0."""
        if scheme not in INIT_VARIANCES:
            raise make_choice_error("initialization", scheme, INIT_VARIANCES)
        weights = np.zeros((*batch_shape, self.n_parameters))
        for W, _ in self.get_linear_parameters(weights):
            W[...] = rng.normal(0, INIT_VARIANCES[scheme](*W.shape[-2:]) ** 0.5, W.shape)
        for gamma, _ in self.get_norm_parameters(weights):
            gamma[...] = 1
        return weights

    # Forward pass

    def _build_layers(self, weights: np.ndarray) -> NetworkTrace:
        """Create the layers in order, each with its slice of `weights`."""
        trace = NetworkTrace([Linear(W, b) for W, b in self.get_linear_parameters(weights)])
        norm_parameters = self.get_norm_parameters(weights)

        def build_norm() -> list[Layer]:
            if self._norm_config is None:
                return []
            index = len(trace.norm_layers)
            statistics = self.running_statistics[index] if self.running_statistics else None
            trace.norm_layers.append(Normalization(self._norm_config, statistics))
            trace.scale_shift_layers.append(ScaleShift(*norm_parameters[index]))
            noise = [ScaleShift(*self.noise(index))] if self.noise else []
            return [trace.norm_layers[index], trace.scale_shift_layers[index], *noise]

        activation = ALL_ACTIVATIONS[self.activation]
        if self.residual:
            first, *middle, last = trace.linear_layers
            trace.layers += [first]
            for inner, outer in zip(middle[::2], middle[1::2], strict=True):
                branch: list[Layer] = [inner, ActivationLayer(*activation), outer]
                if self.post_norm:
                    trace.layers += [Residual(branch), *build_norm()]
                else:
                    trace.layers += [Residual([*build_norm(), *branch])]
            trace.layers += [last] if self.post_norm else [*build_norm(), last]
        else:
            for linear in trace.linear_layers[:-1]:
                trace.layers += [linear, *build_norm(), ActivationLayer(*activation)]
            trace.layers += [trace.linear_layers[-1]]
        return trace

    def _apply_output(self, logits: np.ndarray) -> np.ndarray:
        """Return the prediction, given the output of the last linear layer."""
        return logits

    def _run_forward(self, weights: np.ndarray, X: np.ndarray) -> NetworkTrace:
        X = np.asarray(X)
        trace = self._build_layers(np.asarray(weights, X.dtype if X.dtype == np.float32 else None))
        trace.prediction = self._apply_output(forward(trace.layers, X))
        return trace

    def compute_activations(self, weights: np.ndarray, X: np.ndarray) -> list[np.ndarray]:
        """Return the input of each linear layer, followed by the prediction."""
        trace = self._run_forward(weights, X)
        return [*(linear.x for linear in trace.linear_layers), trace.prediction]

    def predict(self, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
        return self._run_forward(weights, X).prediction

    def compute_loss(self, weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return half the squared error, summed over the outputs and averaged over the samples."""
        return ((self.predict(weights, X) - y) ** 2).sum(axis=-1).mean(axis=-1) / 2

    # Backward pass

    def backpropagate(self, weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> NetworkTrace:
        """Run the forward and the backward pass."""
        trace = self._run_forward(weights, X)
        # delta is the gradient of the loss with respect to the last linear layer's output.
        delta = ((trace.prediction - y) / y.shape[-2]).astype(trace.prediction.dtype, copy=False)
        trace.linear_layers[0].dy = backward(trace.layers[1:], delta)  # dX is not needed
        gradient = np.empty((*delta.shape[:-2], self.n_parameters), delta.dtype)
        views = self.get_linear_parameters(gradient) + self.get_norm_parameters(gradient)
        trainable_layers = trace.linear_layers + trace.scale_shift_layers
        for layer, (dweight, dbias) in zip(trainable_layers, views, strict=True):
            dweight[...], dbias[...] = layer.compute_gradients()
        trace.gradient = gradient
        return trace

    def compute_gradient(self, weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the gradient of the loss, with the shape of `weights`."""
        return self.backpropagate(weights, X, y).gradient

    def compute_jacobian(self, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Return the derivatives of a single output, of shape (..., n_samples, n_parameters)."""
        # Treat each sample as a separate run. With a residual of 1, its gradient is its derivative.
        weights = weights[..., None, :]
        samples = X[..., None, :]
        return self.compute_gradient(weights, samples, self.predict(weights, samples) - 1)

    # Training mode and evaluation mode

    def compute_statistics(self, weights: np.ndarray, X: np.ndarray) -> list[NormStatistics]:
        """Return each normalization layer's mean and variance, with `X` as one batch."""
        return replace(self, running_statistics=None)._run_forward(weights, X).statistics

    def init_statistics(self) -> list[NormStatistics]:
        """Return the initial running statistics: a mean of 0 and a variance of 1."""
        variances = (np.ones((1, width), np.float32) for width in self.norm_widths)
        return [NormStatistics(np.zeros_like(variance), variance) for variance in variances]

    def to_eval_mode(self, running_statistics: Sequence[NormStatistics]) -> Self:
        """Return a copy without noise, in which no sample's prediction depends on the batch."""
        # Only batch normalization has running statistics.
        is_batch_norm = self._norm_config is not None and self._norm_config.axis == SAMPLE_AXIS
        statistics = running_statistics if is_batch_norm else None
        return replace(self, running_statistics=statistics, noise=None)


class Classifier(Network):
    """A network that predicts class probabilities. y is one-hot.

    With softmax and cross-entropy, delta is still prediction − y, so backpropagation is unchanged.
    """

    def _apply_output(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def compute_loss(self, weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the cross-entropy: the mean negative log probability of the true class."""
        return -np.log((self.predict(weights, X) * y).sum(axis=-1)).mean(axis=-1)
