"""Measure the activations and gradients of deep networks, and train their variants."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from normlab.learning.gradient_descent import make_sgd, run_descent
from normlab.learning.layers import NormConfig, Residual
from normlab.learning.minibatch import (
    N_ITER,
    RepeatedSplit,
    TrainedClassifier,
    compute_accuracy,
    make_linear_schedule,
)
from normlab.learning.network import Classifier, Network
from normlab.learning.optimizers import OptimizerFactory, make_adam

N_BLOCKS = 24
N_SELECTION_SAMPLES = 300  # training samples on which the learning rate is selected
BRANCH_OUTPUT_LAYERS = slice(2, -1, 2)  # the last linear layer of each residual branch


def compute_rms(values: np.ndarray) -> np.ndarray:
    """Return the root mean square (RMS) over the last two axes: samples and features."""
    return np.sqrt(np.mean(np.square(values, dtype=float), axis=(-2, -1)))


def measure_layers(
    network: Network, weights: np.ndarray, X: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """Return, for each linear layer, the RMS of its input and of the gradient at its output."""
    layers = network.backpropagate(weights, X, y).linear_layers
    return np.array(
        [np.broadcast_arrays(compute_rms(layer.x), compute_rms(layer.dy)) for layer in layers]
    )


def measure_blocks(
    network: Network, weights: np.ndarray, X: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """Return three values for each residual block.

    They are the RMS of its input, that of its branch's output relative to it, and that of the
    gradient at the branch's output.
    """
    trace = network.backpropagate(weights, X, y)
    blocks = [layer for layer in trace.layers if isinstance(layer, Residual)]
    rows = []
    for block, output_layer in zip(blocks, trace.linear_layers[BRANCH_OUTPUT_LAYERS], strict=True):
        input_rms = compute_rms(block.x)
        branch_rms = compute_rms(output_layer.forward(output_layer.x))
        rows.append((input_rms, branch_rms / input_rms, compute_rms(output_layer.dy)))
    return np.array(rows)


def zero_residual_branches(network: Network, weights: np.ndarray) -> np.ndarray:
    """Return a copy of `weights` with zeros in the last layer of each residual branch."""
    weights = weights.copy()
    for W, _ in network.get_linear_parameters(weights)[BRANCH_OUTPUT_LAYERS]:
        W[...] = 0
    return weights


def score_at_best_rate(
    network: Classifier,
    initial_weights: np.ndarray,
    split: RepeatedSplit,
    learning_rates: Sequence[float],
    schedule: np.ndarray,
    make_optimizer: OptimizerFactory = make_sgd,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each repeat's best learning rate, by training accuracy, and its test accuracy.

    `schedule` has one factor on the learning rate for each iteration.
    """
    rng = np.random.default_rng([split.seed, 2])
    factors = iter(schedule.tolist())
    update = make_optimizer(np.array(learning_rates, np.float32)[:, None, None])

    def compute_gradient(weights: np.ndarray) -> np.ndarray:
        return network.compute_gradient(weights, *split.sample_batch(rng))

    def update_with_schedule(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        step = update(np.zeros(1, np.float32), gradient)  # at zero weights, this is just the step
        return weights + next(factors) * step

    weights = np.tile(initial_weights, (len(learning_rates), 1, 1))
    weights = run_descent(compute_gradient, weights, update_with_schedule, len(schedule)).weights
    train_predictions = TrainedClassifier(network, weights, []).predict(
        split.X_train[:, :N_SELECTION_SAMPLES]
    )
    best_indices = compute_accuracy(
        train_predictions, split.y_train[:, :N_SELECTION_SAMPLES]
    ).argmax(axis=0)
    best_weights = weights[best_indices, np.arange(len(initial_weights))]
    test_predictions = TrainedClassifier(network, best_weights, []).predict(split.X_test)
    return np.take(learning_rates, best_indices), compute_accuracy(test_predictions, split.y_test)


def negate_alternate_images(split: RepeatedSplit) -> RepeatedSplit:
    """Negate every other image. A linear model cannot fit that, so the residual branches must."""
    X_train = split.X_train.copy()
    X_train[:, ::2] *= -1
    X_test = split.X_test.copy()
    X_test[:, ::2] *= -1
    return split._replace(X_train=X_train, X_test=X_test)


class NetworkVariant(NamedTuple):
    """The architecture, initialization and training of a deep ReLU network."""

    learning_rates: tuple[float, ...]  # the candidates
    norm: str | NormConfig | None = "layer"
    n_blocks: int = N_BLOCKS
    n_plain_layers: int = 0  # if not 0, hidden layers without residual connections replace blocks
    post_norm: bool = False
    init: str = "He"
    zero_init_residual: bool = False
    n_iter: int = N_ITER
    n_warmup_steps: int = 1
    use_adam: bool = False
    negate_images: bool = False

    def build_network(self, split: RepeatedSplit) -> tuple[Classifier, np.ndarray]:
        """Return the network, and the initial weights of each repeat."""
        is_residual = self.n_plain_layers == 0
        hidden_sizes = [16] * (2 * self.n_blocks + 1) if is_residual else [32] * self.n_plain_layers
        layer_sizes = (split.X_train.shape[-1], *hidden_sizes, split.y_train.shape[-1])
        network = Classifier(layer_sizes, "ReLU", self.norm, is_residual, self.post_norm)
        weights = network.init_normal_weights(
            self.init, np.random.default_rng([split.seed, 1]), len(split.X_train)
        )
        if self.zero_init_residual:
            weights = zero_residual_branches(network, weights)
        return network, weights

    def train_and_score(self, split: RepeatedSplit) -> tuple[np.ndarray, np.ndarray]:
        """Return each repeat's best learning rate and its test accuracy."""
        if self.negate_images:
            split = negate_alternate_images(split)
        warmup = np.minimum(1, np.arange(1, self.n_iter + 1) / self.n_warmup_steps)
        schedule = make_linear_schedule(self.n_iter) * warmup
        optimizer = make_adam if self.use_adam else make_sgd
        network, weights = self.build_network(split)
        return score_at_best_rate(network, weights, split, self.learning_rates, schedule, optimizer)
