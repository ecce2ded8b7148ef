"""Gradient descent on the two weights of a linear regression, drawn on the loss contours."""

from typing import NamedTuple

import numpy as np

from normlab.course.playground.controls import ChoiceControl, PointControl, SliderControl
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import CORNERS, MAIN_ASPECT, WIDE_ASPECT, SvgPlot
from normlab.course.playground.scene import Challenge, Params, Playback, Scene, ScenePanel
from normlab.formatting import format_count, format_large_number, format_number
from normlab.learning.gradient_descent import make_sgd, run_descent
from normlab.learning.loss_surface import LossSurface
from normlab.learning.optimizers import make_adam, make_momentum, make_newton
from normlab.learning.regularization import fit_ridge
from normlab.scalers import make_scaler

MAX_ITER = 300
TOLERANCE = 1e-4  # of `DescentTrajectory.losses`


class DescentTrajectory(NamedTuple):
    scaler_name: str
    surface: LossSurface
    radius: float  # the major semi-axis of the contour at which `losses` is 1
    start_transform: np.ndarray  # maps `params.start` to an offset from the optimal weights
    learning_rate: float
    weights: np.ndarray  # at each iteration
    losses: np.ndarray  # the excess loss, as a fraction of the loss of predicting the mean
    n_iter: float  # from which the loss stays within TOLERANCE; inf if it does not converge

    @property
    def diverged(self) -> bool:
        return not self.losses[-1] <= 10 * max(self.losses[0], 1)  # also True for NaN


def compute_result(dataset: SceneDataset, params: Params, scaler_name: str) -> DescentTrajectory:
    """Run the optimizer from initial weights that give the same predictions for every scaler."""
    X = make_scaler(scaler_name).fit_transform(dataset.X)
    y = dataset.y
    surface = LossSurface.from_centered_data(X, y)
    radius = y.std() / surface.min_curvature**0.5
    transform = fit_ridge(X, dataset.X / dataset.X.std(axis=0) * y.std(), alpha=0)[0].T
    w0 = surface.optimum + params.start @ transform
    base_rate = radius / 10 if params.optimizer == "Adam" else surface.optimal_learning_rate
    learning_rate = params.rate * base_rate
    update = {
        "plain": make_sgd(learning_rate),
        "momentum": make_momentum(learning_rate, params.memory),
        "Adam": make_adam(learning_rate, params.memory),
        "Newton": make_newton(lambda weights: surface.hessian),
    }[params.optimizer]
    descent = run_descent(surface.compute_gradient, w0, update, MAX_ITER, record=np.copy)
    losses = surface.compute_excess_loss(descent.history) / (y.var() / 2)
    unconverged = np.flatnonzero(~(losses <= TOLERANCE))
    n_iter = np.inf if MAX_ITER in unconverged else int(unconverged.max(initial=-1)) + 1
    return DescentTrajectory(
        scaler_name, surface, radius, transform, learning_rate, descent.history, losses, n_iter
    )


def draw_panel(dataset: SceneDataset, params: Params, run: DescentTrajectory) -> ScenePanel:
    plots = [plot_contours(dataset, params, run), plot_loss_curve(params, run)]
    return ScenePanel(describe_progress(run, params.step), plots)


def plot_contours(dataset: SceneDataset, params: Params, run: DescentTrajectory) -> SvgPlot:
    """Plot the trajectory so far, on contours that have the same loss levels in both panels."""
    optimum = run.surface.optimum
    half_size = 1.15 * run.radius * np.array([MAIN_ASPECT, 1])
    labels = [
        f"weight of {feature.name} ({dataset.target.unit} per "
        f"{feature.unit if run.scaler_name == 'none' else 'scaled unit'})"
        for feature in dataset.features
    ]
    progress = describe_progress(run, params.step)
    alt = f"Contours of a valley {describe_shape(run)}. Descent {progress}."
    plot = SvgPlot(optimum - half_size, optimum + half_size, MAIN_ASPECT, labels, alt)
    eigenvalues, eigenvectors = np.linalg.eigh(run.surface.hessian)
    eigenvalues[0] = run.surface.min_curvature  # more accurate for an ill-conditioned Hessian
    semi_axes = dataset.y.std() * eigenvectors.T / np.sqrt(eigenvalues[:, None])
    for scale in (6, 5, 4, 3.25, 2.6, 2.1, 1.7, 1.35, 1.05, 0.8, 0.6, 0.4, 0.2):
        plot.add_ellipse(optimum, scale * semi_axes, "contour")
    weights = run.weights[: params.step + 1]
    plot.add_line(weights, "line")
    plot.add_markers(weights[1:13], "iterate")
    plot.add_text(optimum, "★", "optimum")
    plot.add_markers(weights[-1], "current")
    corner_values = np.linalg.solve(run.start_transform.T, (plot.to_points(CORNERS) - optimum).T).T
    plot.add_handle("start", weights[0], "start", corner_values)
    return plot


def plot_loss_curve(params: Params, run: DescentTrajectory) -> SvgPlot:
    ticks = [(0, "100%"), (-2, "1%"), (-4, "0.01%")]
    alt = f"The loss left after each step. Descent {describe_progress(run, params.step)}."
    labels = "step", "loss left (guessing the mean has 100%)"
    plot = SvgPlot((0, -5), (1.08 * MAX_ITER, 1.5), WIDE_ASPECT, labels, alt, (None, ticks))
    plot.add_rectangles((0, -5, 2 * MAX_ITER, np.log10(TOLERANCE)), "tolerance")
    log_losses = np.log10(run.losses[: params.step + 1]).clip(-4.9, 9)
    plot.add_line(list(enumerate(log_losses)), "curve")
    return plot


def describe_progress(run: DescentTrajectory, step: int) -> str:
    if step >= run.n_iter:
        return f"arrives in {format_count(int(run.n_iter), 'step')}"
    if step < MAX_ITER:
        return f"is at step {step}"
    return "blows up" if run.diverged else f"needs over {MAX_ITER} steps"


def describe_shape(run: DescentTrajectory) -> str:
    axis_ratio = run.surface.condition_number**0.5
    if axis_ratio < 1.05:
        return "round"
    return f"{format_large_number(round(axis_ratio, 1))} times as long as it is wide"


def is_underdamped(run: DescentTrajectory, beta: float) -> bool:
    """Return whether momentum `beta` oscillates in every direction, and so converges at √beta."""
    step_sizes = run.learning_rate * np.linalg.eigvalsh(run.surface.hessian)
    return bool((abs(1 + beta - step_sizes) < 2 * beta**0.5).all())


def describe_results(
    dataset: SceneDataset, params: Params, raw: DescentTrajectory, scaled: DescentTrajectory
) -> str:
    def describe_run(run: DescentTrajectory) -> str:
        method = "descent" if params.optimizer == "plain" else params.optimizer
        if method != "Newton":
            method += f" at a rate of {format_number(run.learning_rate)}"
        return f"{describe_shape(run)}, and {method} {describe_progress(run, MAX_ITER)}"

    summary = f"Raw, the valley is {describe_run(raw)}. Scaled, it is {describe_run(scaled)}."
    both_oscillate = is_underdamped(raw, params.memory) and is_underdamped(scaled, params.memory)
    if params.optimizer == "momentum" and both_oscillate:
        return f"{summary} Both swing past the bottom, so the share kept sets their pace."
    return summary


SCENE = Scene(
    title="Valley",
    question="Why does gradient descent crawl on raw columns?",
    guide="Each map shows the loss for two weights, with the intercept kept at its best. The star "
    "is the bottom. Both runs start from the same predictions. Drag the start, or press Play.",
    lessons=[2],
    target_kind="regression",
    controls=[
        SliderControl.for_unit(100, -3, 3),
        ChoiceControl.for_scaler("standard", "minmax", "robust", "maxabs", "whiten"),
        ChoiceControl("optimizer", "Optimizer", "plain", ["plain", "momentum", "Adam", "Newton"]),
        SliderControl(
            "rate",
            "Learning rate",
            1.0,
            [n / 100 for n in range(2, 202, 2)],
            lambda factor, feature: f"× {factor:.2f}",
            is_enabled=lambda params: params.optimizer != "Newton",
            hint="× 1 is each valley's own best rate for plain descent. "
            "For Adam it is a step of a twentieth of the valley's length.",
        ),
        SliderControl(
            "memory",
            "Share of the last step kept",
            0.5,  # the momentum; the common 0.9 would slow both default runs
            [n / 100 for n in range(100)],
            is_enabled=lambda params: params.optimizer in ("momentum", "Adam"),
            hint="The same on both sides. A rounder valley does best with less.",
        ),
        SliderControl("step", "Step", MAX_ITER, range(MAX_ITER + 1)),
        # The initial weights minus the optimal weights, for standardized features and target.
        PointControl("start", "The start", (-1.1, 0.95), -1000, 1000),
    ],
    playback=Playback("step", seconds=12, exponent=2.5),
    compute_result=compute_result,
    draw_panel=draw_panel,
    describe_results=describe_results,
    challenges=[
        Challenge(
            "Change the unit until the raw valley is less than 1.5 times as long as it is wide.",
            lambda params, raw, scaled: raw.surface.condition_number < 1.5**2,
            "Both columns now have about the same spread. You have scaled by hand.",
        ),
        Challenge(
            "Find a rate at which raw descent blows up, while scaled descent still arrives.",
            lambda params, raw, scaled: raw.diverged and scaled.n_iter < np.inf,
            "In a narrow valley the best rate lies just under the one that blows up.",
        ),
        Challenge(
            "With the unit at 100 ft², bring raw descent home in under 25 steps with momentum.",
            lambda params, raw, scaled: (
                params.optimizer == "momentum" and params.unit == 100 and raw.n_iter < 25
            ),
            "Momentum helps in a narrow valley, once it is tuned. Scaling needed no tuning.",
        ),
    ],
)
