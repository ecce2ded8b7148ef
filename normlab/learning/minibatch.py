"""Minibatch training of a deep classifier, with batch normalization's running statistics.

Every array has an axis of repeats. Each repeat has its own train-test split, initial weights and
sequence of batches, which all variants in an experiment share.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from normlab.learning.layers import NormConfig, NormStatistics, update_running_statistics
from normlab.learning.network import Classifier

HIDDEN_LAYER_SIZES = (24,) * 8
N_ITER = 150
BATCH_SIZE = 32
N_TEST_SAMPLES = 320


class RepeatedSplit(NamedTuple):
    """A training set and a test set for each repeat. The targets are one-hot."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    seed: int

    @classmethod
    def from_data(cls, X: ArrayLike, labels: ArrayLike, n_repeats: int = 1, seed: int = 0) -> Self:
        X = np.asarray(X, np.float32)
        labels = np.asarray(labels)
        y = (labels[:, None] == np.unique(labels)).astype(np.float32)
        permutations = np.random.default_rng(seed).random((n_repeats, len(X))).argsort()
        test, train = np.split(permutations, [N_TEST_SAMPLES], axis=1)
        return cls(X[train], y[train], X[test], y[test], seed)

    def standardize(self, with_mean: bool = True, with_std: bool = True) -> Self:
        """Return a copy that is standardized with the statistics of the training set."""
        mean = self.X_train.mean(axis=1, keepdims=True) * with_mean
        std = self.X_train.std(axis=1, keepdims=True)
        std = np.where(with_std & (std > 0), std, 1)
        return self._replace(X_train=(self.X_train - mean) / std, X_test=(self.X_test - mean) / std)

    def sample_batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return X and y of a random training batch for each repeat."""
        n_repeats, n_samples = self.X_train.shape[:2]
        index = np.arange(n_repeats)[:, None], rng.integers(n_samples, size=(n_repeats, BATCH_SIZE))
        return self.X_train[index], self.y_train[index]


@dataclass(frozen=True)
class TrainingConfig:
    """A variant of training. The default is standard batch normalization."""

    norm: str | NormConfig | None = "batch"
    n_iter: int = N_ITER
    use_batch_statistics: bool = True  # or fit each norm once, on the training set, before training
    detach_statistics: bool = False  # backpropagation treats the batch statistics as constants
    learn_affine: bool = True  # train gamma and beta
    init_scale: float = 1.0  # multiplies the hidden layers' initial weights
    micro_batch_size: int = BATCH_SIZE  # the samples per forward pass; gradients are accumulated
    weight_decay: float = 0.0  # for the hidden layers' weights
    learning_rate_factor: ArrayLike = 1.0  # for those weights; a scalar, or one per iteration
    injected_noise: np.ndarray | None = None  # an extra scale and shift, by iteration and norm


class TrainedClassifier(NamedTuple):
    """A network in training mode, with weights of shape (n_rates, n_repeats, n_parameters)."""

    network: Classifier
    weights: np.ndarray
    running_statistics: Sequence[NormStatistics]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict classes in evaluation mode. A diverged run always predicts class 0."""
        network = replace(self.network, running_statistics=self.running_statistics)
        with np.errstate(all="ignore"):
            return network.predict(self.weights, X).argmax(axis=-1)

    def predict_in_batches(self, X: np.ndarray, batch_size: int) -> np.ndarray:
        """Predict classes in training mode, where each batch uses its own statistics."""
        batches = split_into_batches(X, batch_size)
        probabilities = self.network.predict(self.weights[..., None, :], batches)
        return probabilities.argmax(axis=-1).reshape(*self.weights.shape[:-1], -1)


def compute_accuracy(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each run's accuracy in percent, for one-hot `y`."""
    return 100 * (predictions == y.argmax(axis=-1)).mean(axis=-1)


def split_into_batches(X: np.ndarray, batch_size: int) -> np.ndarray:
    return X.reshape(*X.shape[:-2], -1, batch_size, X.shape[-1])


def make_linear_schedule(n_iter: int) -> np.ndarray:
    """Return a learning rate factor for each iteration, which decays linearly from 1."""
    return np.linspace(1, 0, n_iter, endpoint=False)


def iterate_training(
    split: RepeatedSplit, config: TrainingConfig, learning_rates: ArrayLike
) -> Iterator[TrainedClassifier]:
    """Run SGD at each of `learning_rates`, and yield the classifier after every iteration."""
    rng = np.random.default_rng([split.seed, 1])
    layer_sizes = (split.X_train.shape[-1], *HIDDEN_LAYER_SIZES, split.y_train.shape[-1])
    network = Classifier(layer_sizes, "ReLU", config.norm)
    is_hidden = np.zeros(network.n_parameters, bool)
    for W, _ in network.get_linear_parameters(is_hidden)[:-1]:
        W[...] = True
    is_trainable = np.ones(network.n_parameters)
    for gamma, beta in network.get_norm_parameters(is_trainable):
        gamma[...] = beta[...] = config.learn_affine
    weights = network.init_normal_weights("He", rng, len(split.X_train))
    weights *= np.where(is_hidden, config.init_scale, 1)
    if not config.use_batch_statistics:
        network = network.to_eval_mode(network.compute_statistics(weights, split.X_train))

    dtype = split.X_train.dtype
    learning_rates = np.reshape(learning_rates, (-1, 1, 1))
    weights = np.tile(weights.astype(dtype), learning_rates.shape)
    running_statistics = network.init_statistics()
    hidden_factors = np.broadcast_to(config.learning_rate_factor, config.n_iter)
    for iteration, schedule in enumerate(make_linear_schedule(config.n_iter)):
        if config.injected_noise is not None:
            network = replace(network, noise=config.injected_noise[iteration].__getitem__)
        X, y = split.sample_batch(rng)
        factors = schedule * is_trainable * np.where(is_hidden, hidden_factors[iteration], 1)
        step_size = (learning_rates * factors).astype(dtype)
        decay = (1 - learning_rates * (config.weight_decay * schedule * is_hidden)).astype(dtype)
        with np.errstate(all="ignore"):  # divergence is a valid result
            model = detach_statistics(network, weights, X) if config.detach_statistics else network
            gradient, stats = accumulate_gradient(model, weights, X, y, config.micro_batch_size)
            weights = decay * weights - step_size * gradient
            running_statistics = update_running_statistics(running_statistics, stats)
        yield TrainedClassifier(network, weights, running_statistics)


def train_classifier(
    split: RepeatedSplit, config: TrainingConfig, learning_rates: ArrayLike
) -> TrainedClassifier:
    """Return the classifier after the last iteration."""
    return deque(iterate_training(split, config, learning_rates), maxlen=1).pop()


def detach_statistics(network: Classifier, weights: np.ndarray, X: np.ndarray) -> Classifier:
    """Return a network with the same output on `X`, but no gradient through its statistics."""
    to_biased = 1 - 1 / X.shape[-2]  # `compute_statistics` returns unbiased variances
    statistics = network.compute_statistics(weights, X)
    return network.to_eval_mode([NormStatistics(mean, var * to_biased) for mean, var in statistics])


def accumulate_gradient(
    network: Classifier, weights: np.ndarray, X: np.ndarray, y: np.ndarray, micro_batch_size: int
) -> tuple[np.ndarray, list[NormStatistics]]:
    """Return the gradient and the batch statistics, each averaged over the micro-batches."""
    if micro_batch_size == X.shape[-2]:
        trace = network.backpropagate(weights, X, y)
        return trace.gradient, trace.statistics
    X = split_into_batches(X, micro_batch_size)
    y = split_into_batches(y, micro_batch_size)
    trace = network.backpropagate(weights[..., None, :], X, y)
    statistics = [NormStatistics(mean.mean(-3), var.mean(-3)) for mean, var in trace.statistics]
    return trace.gradient.mean(axis=-2), statistics
