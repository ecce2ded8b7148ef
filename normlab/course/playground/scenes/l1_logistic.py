"""Logistic regression with L1 regularization, which sets some weights to exactly zero."""

from typing import NamedTuple

import numpy as np

from normlab.course.playground.controls import ChoiceControl, SliderControl, make_log_grid
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import MAIN_ASPECT, WIDE_ASPECT, SvgPlot
from normlab.course.playground.scene import Challenge, Params, Playback, Scene, ScenePanel
from normlab.formatting import format_number
from normlab.learning.regularization import compute_l1_path
from normlab.scalers import make_scaler

MIN_AXIS_LIMIT = 4  # log odds per standard deviation


class L1Fit(NamedTuple):
    coefficients: np.ndarray  # standardized, so that they are comparable between scalers
    penalties: np.ndarray  # for each feature, the penalty on a standardized coefficient of 1
    accuracy: float  # on the training set
    support: np.ndarray  # True for each nonzero coefficient


def compute_result(dataset: SceneDataset, params: Params, scaler_name: str) -> L1Fit:
    """Fit class 0 against the rest."""
    X = make_scaler(scaler_name).fit_transform(dataset.X)
    y = dataset.labels == 0
    [weights], [intercept] = compute_l1_path(X, y, [params.strength])
    accuracy = ((X @ weights + intercept > 0) == y).mean()
    return L1Fit(weights * X.std(axis=0), params.strength / X.std(axis=0), accuracy, weights != 0)


def draw_panel(dataset: SceneDataset, params: Params, fit: L1Fit) -> ScenePanel:
    plots = [plot_coefficients(dataset, fit), plot_penalties(dataset, fit)]
    return ScenePanel(f"keeps {fit.support.sum()} of {len(fit.support)} columns", plots)


def plot_coefficients(dataset: SceneDataset, fit: L1Fit) -> SvgPlot:
    values = [format_number(w).replace("-", "−") if w else "dropped" for w in fit.coefficients]
    texts = [f"{feature.format_label()}: {values[i]}" for i, feature in enumerate(dataset.features)]
    labels = "size of effect (log odds per deviation)", f"predicting “{dataset.class_names[0]}”"
    x_max = max(MIN_AXIS_LIMIT, abs(fit.coefficients).max())
    plot = SvgPlot((0, -len(texts)), (x_max, 0), MAIN_ASPECT, labels, "; ".join(texts), (None, []))
    for row, (value, text) in enumerate(zip(fit.coefficients, texts, strict=True)):
        plot.add_rectangles((0, -row - 0.9, abs(value), -row - 0.1), "bar")
        plot.add_text((0, -row - 0.5), text, "right" if value else "right muted dropped")
    return plot


def plot_penalties(dataset: SceneDataset, fit: L1Fit) -> SvgPlot:
    """Plot the penalties. A low-variance feature needs a larger weight, so it is penalized more."""
    names = [feature.name for feature in dataset.features]
    alt = "; ".join(f"{name}: {format_number(fit.penalties[i])}" for i, name in enumerate(names))
    ticks = [(-2, "0.01"), (0, "1"), (2, "100")]
    labels = "penalty (log scale)", "what an effect of 1 costs"
    plot = SvgPlot((-4, -len(names)), (4, 0), WIDE_ASPECT / 1.5, labels, alt, (ticks, []))
    for row, log_penalty in enumerate(np.log10(fit.penalties).clip(-3.8, 4)):
        style = "bar" if fit.support[row] else "bar muted"
        plot.add_rectangles((-4, -row - 0.88, log_penalty, -row - 0.12), style)
        plot.add_text((-4, -row - 0.5), names[row], "right")
    return plot


def describe_results(dataset: SceneDataset, params: Params, raw: L1Fit, scaled: L1Fit) -> str:
    def describe_fit(fit: L1Fit) -> str:
        names = [dataset.features[index].name for index in np.flatnonzero(~fit.support).tolist()]
        dropped = (", ".join(names) or "nothing") if fit.support.any() else "every column"
        return f"drops {dropped}, and gets {fit.accuracy:.0%} of the rows right"

    return (
        f"An effect of 1 from {dataset.features[0].name} costs {format_number(raw.penalties[0])} "
        f"raw, and {format_number(scaled.penalties[0])} scaled. "
        f"Raw, the model {describe_fit(raw)}. Scaled, it {describe_fit(scaled)}."
    )


SCENE = Scene(
    title="Penalty",
    question="Which columns does a penalty drop?",
    guide="An L1 penalty charges for the size of each weight, and drops the columns that are not "
    "worth it. A column's effect is its weight times its deviation. Slide the unit up to tonnes, "
    "or press Play.",
    lessons=[5],
    target_kind="classification",
    controls=[
        SliderControl.for_unit(1.0, -1, 4),
        ChoiceControl.for_scaler("standard", "minmax", "robust", "maxabs"),
        SliderControl("strength", "Strength of the penalty", 10.0, make_log_grid(-1, 4)),
    ],
    playback=Playback("unit", seconds=8),
    compute_result=compute_result,
    draw_panel=draw_panel,
    describe_results=describe_results,
    challenges=[
        Challenge(
            "Change the unit until the raw model drops the mass, while the scaled one keeps it.",
            lambda params, raw, scaled: scaled.support[0] and not raw.support[0],
            "The cars are the same. In a larger unit the same effect takes a larger weight.",
        ),
        Challenge(
            "With the mass in tonnes, weaken the penalty until the raw model takes it back.",
            lambda params, raw, scaled: params.unit == 1000 and raw.support[0],
            "The mass was useful all along. A dropped column need not be a useless one.",
        ),
        Challenge(
            "Find a strength at which the scaled model keeps nothing, and the raw one something.",
            lambda params, raw, scaled: raw.support.any() and not scaled.support.any(),
            "A strength means nothing without the units: tune it again after scaling.",
        ),
    ],
)
