"""A small neural network classifier, trained incrementally so that the page can animate it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from normlab.course.playground.controls import ChoiceControl, SliderControl, make_log_grid
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import MAIN_ASPECT, SMALL_ASPECT, SvgPlot
from normlab.course.playground.scene import Challenge, Params, Playback, Scene, ScenePanel
from normlab.learning.activations import ACTIVATIONS
from normlab.learning.gradient_descent import run_descent
from normlab.learning.layers import NORMS, ActivationLayer, forward
from normlab.learning.network import Classifier
from normlab.learning.optimizers import OPTIMIZERS
from normlab.learning.zigzag import compute_same_sign_fraction
from normlab.scalers import make_scaler

MAX_ITER = 600
HIDDEN_WIDTH = 8
LOSS_INTERVAL = 10  # iterations between evaluations of the loss
INTERVALS_PER_FRAME = 2
WINDOW_SIZE = 40  # recent iterations, in which the signs of the updates are compared
Z_GRID = np.linspace(-6, 6, 97)  # the pre-activations at which the activation is plotted


class IncrementalTrainer:
    """Resumable minibatch training. Every scaler gets the same initial weights and batches."""

    def __init__(
        self,
        dataset: SceneDataset,
        scaler_name: str,
        network: Classifier,
        optimizer: str,
        learning_rate: float,
        batch_size: int,
    ) -> None:
        self.network = network
        self.batch_size = batch_size
        self.scaler = make_scaler(scaler_name).fit(dataset.X)
        self.X = self.scaler.transform(dataset.X)
        self.y = np.eye(network.layer_sizes[-1])[dataset.labels]
        self.update = OPTIMIZERS[optimizer](np.array(learning_rate))
        self.rng = np.random.default_rng(0)
        self.weights = [network.init_uniform_weights(self.rng)]  # at each iteration
        self.losses = [self.compute_loss(self.weights[0])]  # at each LOSS_INTERVAL

    def sample_gradient(self, weights: np.ndarray) -> np.ndarray:
        batch = (self.rng.random(self.batch_size) * len(self.X)).astype(int)
        return self.network.compute_gradient(weights, self.X[batch], self.y[batch])

    def compute_loss(self, weights: np.ndarray) -> float:
        return float(self.network.compute_loss(weights, self.X, self.y))

    def train_toward(self, step: int) -> int:
        """Do one frame's training toward iteration `step`, and return the iteration reached."""
        for _ in range(INTERVALS_PER_FRAME):
            if len(self.weights) <= step:
                result = run_descent(
                    self.sample_gradient,
                    self.weights[-1],
                    self.update,
                    LOSS_INTERVAL,
                    record=np.copy,
                )
                self.weights += list(result.history[1:])
                self.losses.append(self.compute_loss(result.weights))
        return min(step, len(self.weights) - 1)

    def predict(self, step: int, X_raw: np.ndarray) -> np.ndarray:
        """Predict classes at iteration `step`. Batch norm uses the training set's statistics."""
        weights = self.weights[step]
        network = self.network.to_eval_mode(self.network.compute_statistics(weights, self.X))
        return network.predict(weights, self.scaler.transform(X_raw)).argmax(axis=1)


get_trainer = lru_cache(4)(IncrementalTrainer)  # the same arguments resume the same training


class NetworkSnapshot(NamedTuple):
    trainer: IncrementalTrainer
    step: int
    loss: float
    accuracy: float  # on the training set
    recent_weights: np.ndarray  # of the first layer, for the last WINDOW_SIZE updates
    same_sign_fraction: float  # of those updates, where a neuron's two weights change alike
    z: np.ndarray  # the first layer's pre-activations, of shape (n_samples, HIDDEN_WIDTH)
    saturated_fraction: float  # of z


def compute_result(dataset: SceneDataset, params: Params, scaler_name: str) -> NetworkSnapshot:
    sizes = (2, *[HIDDEN_WIDTH] * params.layers, len(dataset.class_names))
    network = Classifier(sizes, params.activation, None if params.norm == "off" else params.norm)
    trainer = get_trainer(
        dataset, scaler_name, network, params.optimizer, params.rate, params.batch
    )
    step = trainer.train_toward(params.step)
    loss = trainer.compute_loss(trainer.weights[step])
    trace = network.backpropagate(trainer.weights[step], trainer.X, trainer.y)
    accuracy = (trace.prediction.argmax(axis=1) == dataset.labels).mean()
    window = np.array(trainer.weights[max(step - WINDOW_SIZE, 0) : step + 1])
    recent_weights, _ = network.get_linear_parameters(window)[0]
    same_sign = compute_same_sign_fraction(np.diff(recent_weights, axis=0))
    index = [isinstance(layer, ActivationLayer) for layer in trace.layers].index(True)
    z = forward(trace.layers[:index], trainer.X)
    saturated = is_saturated(z, params.activation).mean()
    return NetworkSnapshot(trainer, step, loss, accuracy, recent_weights, same_sign, z, saturated)


def is_saturated(z: np.ndarray, activation_name: str) -> np.ndarray:
    """Return where the activation's derivative is at most 1/8 of its maximum."""
    function, derivative = ACTIVATIONS[activation_name]
    return derivative(function(z)) <= derivative(function(Z_GRID)).max() / 8


def draw_panel(dataset: SceneDataset, params: Params, snapshot: NetworkSnapshot) -> ScenePanel:
    details = plot_loss_curve(snapshot), plot_updates(snapshot), plot_saturation(params, snapshot)
    plots = [plot_decision_regions(dataset, snapshot), *details]
    headline = "blows up" if np.isnan(snapshot.loss) else f"gets {snapshot.accuracy:.0%} right"
    return ScenePanel(headline, plots, finished=snapshot.step == params.step)


def plot_decision_regions(dataset: SceneDataset, snapshot: NetworkSnapshot) -> SvgPlot:
    X = dataset.X
    labels = [feature.format_label() for feature in dataset.features]
    padding = 0.06 * np.ptp(X, axis=0)
    percent = f"{snapshot.accuracy:.0%}"
    alt = f"The class that the network gives to each place. It gets {percent} of the rows."
    plot = SvgPlot(X.min(axis=0) - padding, X.max(axis=0) + padding, MAIN_ASPECT, labels, alt)
    plot.add_regions(snapshot.trainer.predict(snapshot.step, plot.make_grid(56)))
    plot.add_samples(X, dataset.labels)
    return plot


def plot_loss_curve(snapshot: NetworkSnapshot) -> SvgPlot:
    losses = snapshot.trainer.losses[: snapshot.step // LOSS_INTERVAL + 1]
    y_max = 1.5 * np.log(snapshot.trainer.y.shape[1])  # 1.5 times the loss of uniform predictions
    title = f"loss: {snapshot.loss:.2f}" if np.isfinite(snapshot.loss) else "loss: too large"
    alt = f"The loss at each step so far. Now, {title}."
    plot = SvgPlot((0, 0), (MAX_ITER, y_max), SMALL_ASPECT, ("step", title), alt)
    steps = LOSS_INTERVAL * np.arange(len(losses))
    plot.add_line(np.column_stack([steps, np.minimum(losses, y_max)]), "curve")
    return plot


def plot_updates(snapshot: NetworkSnapshot) -> SvgPlot:
    """Plot the recent weights of the first-layer neuron that changed most."""
    weights = snapshot.recent_weights
    offsets = np.nan_to_num(weights - weights[-1], posinf=0, neginf=0)
    path = offsets[..., np.ptp(offsets, axis=0).sum(axis=0).argmax()]
    fraction = snapshot.same_sign_fraction
    title = "no move" if np.isnan(fraction) else f"same way: {fraction:.0%}"
    alt = f"The last steps of one neuron's two weights. {title}."
    plot = SvgPlot.with_equal_axes(path, SMALL_ASPECT, ("zigzag, close up", title), alt, ([], []))
    plot.add_line(path, "line colored")
    return plot


def plot_saturation(params: Params, snapshot: NetworkSnapshot) -> SvgPlot:
    """Plot the activation function over a histogram of the first layer's pre-activations."""
    percent = f"{snapshot.saturated_fraction:.0%}"
    labels = "a neuron's sum", f"saturated: {percent}"
    alt = f"{percent} of the first layer's sums are where the activation is flat."
    plot = SvgPlot((-6, 0), (6, 1), SMALL_ASPECT, labels, alt, (None, []))
    counts, edges = np.histogram(np.nan_to_num(snapshot.z).clip(-6, 6), Z_GRID[::4])
    bars = np.column_stack([edges[:-1], 0 * counts, edges[1:], 0.9 * counts / counts.max()])
    saturated = is_saturated(edges[:-1] + 0.25, params.activation)
    plot.add_rectangles(bars[saturated], "bar muted")
    plot.add_rectangles(bars[~saturated], "bar")
    curve = ACTIVATIONS[params.activation].function(Z_GRID)
    heights = 0.05 + 0.9 * (curve - curve[0]) / np.ptp(curve)
    plot.add_line(np.column_stack([Z_GRID, heights]), "line")
    return plot


def describe_results(
    dataset: SceneDataset, params: Params, raw: NetworkSnapshot, scaled: NetworkSnapshot
) -> str:
    def describe_snapshot(snapshot: NetworkSnapshot) -> str:
        if np.isnan(snapshot.loss):
            return "has blown up"
        loss = f"of {snapshot.loss:.2f}" if np.isfinite(snapshot.loss) else "too large to compute"
        return f"has a loss {loss}, and is {snapshot.saturated_fraction:.0%} saturated"

    summary = (
        f"At step {min(raw.step, scaled.step)}, the raw network {describe_snapshot(raw)}. "
        f"The scaled one {describe_snapshot(scaled)}."
    )
    if np.isnan(raw.same_sign_fraction + scaled.same_sign_fraction):
        return summary
    return (
        f"{summary} Lately a neuron's two weights moved the same way in "
        f"{raw.same_sign_fraction:.0%} of the raw steps, and in {scaled.same_sign_fraction:.0%} "
        "of the scaled ones."
    )


SCENE = Scene(
    title="Network",
    question="What do raw inputs do to a network?",
    guide="Two networks start from the same weights, and see the same batches. Both are scored on "
    "the rows that they learn from. “Saturated” counts the first layer's sums that land on a flat "
    "part of the activation. Press Play to watch them learn.",
    lessons=[6, 7, 12, 13],
    target_kind="classification",
    has_legend=True,
    controls=[
        SliderControl.for_unit(100.0, -3, 4),
        ChoiceControl.for_scaler("standard", "minmax", "robust", "center"),
        ChoiceControl("activation", "Activation", "tanh", [*ACTIVATIONS]),
        ChoiceControl("norm", "Norm layer", "off", ["off", *NORMS]),
        ChoiceControl("optimizer", "Optimizer", "plain descent", [*OPTIMIZERS]),
        SliderControl(
            "rate", "Learning rate", 0.1, make_log_grid(-4, 1), hint="The same on both sides."
        ),
        SliderControl("layers", f"Hidden layers of {HIDDEN_WIDTH} neurons", 1, range(1, 5)),
        SliderControl("batch", "Rows in a batch", 16, [2, 4, 8, 16, 32, 64]),
        SliderControl("step", "Step", MAX_ITER, range(MAX_ITER + 1)),
    ],
    playback=Playback("step", seconds=12, exponent=1.7),
    compute_result=compute_result,
    draw_panel=draw_panel,
    describe_results=describe_results,
    challenges=[
        Challenge(
            "Change the unit until over 99% of the raw network's first layer is saturated.",
            lambda params, raw, scaled: params.unit != 100 and raw.saturated_fraction > 0.99,
            "Where the curve is flat, almost no gradient gets back to the first weights.",
        ),
        Challenge(
            "Find a scaler after which the network still zigzags: over 80% “same way”.",
            lambda params, raw, scaled: (
                # At a low learning rate, any network's updates can keep their signs for a while.
                raw.step >= WINDOW_SIZE
                and scaled.same_sign_fraction > 0.8
                and scaled.trainer.X.min() >= 0
            ),
            "A row with no negative input pushes both weights the same way. Min-max makes all so.",
        ),
        Challenge(
            "With the unit at 100 mg/L, bring the raw network's loss under 0.5 with a norm layer.",
            lambda params, raw, scaled: (
                params.unit == 100 and params.norm != "off" and raw.loss < 0.5
            ),
            "Only batch norm centers each sum over the rows. Now try mg/L: it is no scaler.",
        ),
    ],
)
