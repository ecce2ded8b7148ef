"""Principal component analysis of two features."""

from typing import NamedTuple

import numpy as np

from normlab.course.playground.controls import ChoiceControl, SliderControl
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import MAIN_ASPECT, WIDE_ASPECT, SvgPlot
from normlab.course.playground.scene import Challenge, Params, Playback, Scene, ScenePanel
from normlab.formatting import format_percent
from normlab.learning.pca import compute_principal_components
from normlab.scalers import make_scaler


class PcaFit(NamedTuple):
    scaler_name: str
    X: np.ndarray  # scaled
    explained_variance_ratio: np.ndarray
    components: np.ndarray

    @property
    def angle(self) -> float:
        """The angle between the first component and the first feature, from 0 to 90 degrees."""
        x, y = abs(self.components[0])
        return np.degrees(np.arctan2(y, x))


def compute_result(dataset: SceneDataset, params: Params, scaler_name: str) -> PcaFit:
    X = make_scaler(scaler_name).fit_transform(dataset.X)
    return PcaFit(scaler_name, X, *compute_principal_components(X))


def draw_panel(dataset: SceneDataset, params: Params, fit: PcaFit) -> ScenePanel:
    plots = [plot_components(dataset, fit), plot_loadings(dataset, fit)]
    return ScenePanel(f"first axis at {fit.angle:.0f}°", plots)


def plot_components(dataset: SceneDataset, fit: PcaFit) -> SvgPlot:
    """Plot the samples on equal axes, and each component to ±2 standard deviations."""
    labels = [feature.format_label(fit.scaler_name) for feature in dataset.features]
    center = fit.X.mean(axis=0)
    variances = fit.explained_variance_ratio * fit.X.var(axis=0).sum()
    semi_axes = 2 * np.sqrt(variances)[:, None] * fit.components
    semi_axes *= np.copysign(1, semi_axes.diagonal())[:, None]  # so labels never switch ends
    alt = f"A cloud of rows, whose longest axis is {fit.angle:.0f} degrees from the horizontal."
    points = [*fit.X, *center + semi_axes, *center - semi_axes]
    plot = SvgPlot.with_equal_axes(points, MAIN_ASPECT, labels, alt)
    plot.add_ellipse(center, semi_axes, "contour")
    plot.add_markers(fit.X, "translucent")
    for name, semi_axis, style in zip(("1st", "2nd"), semi_axes, ("axis", "line"), strict=True):
        plot.add_line([center - semi_axis, center + semi_axis], style)
        plot.add_text(center + semi_axis, name, "above")
    return plot


def plot_loadings(dataset: SceneDataset, fit: PcaFit) -> SvgPlot:
    """Plot each feature's squared loading on the first component."""
    squares = fit.components[0] ** 2
    texts = [f"{dataset.features[i].name}: {format_percent(squares[i])}" for i in range(2)]
    labels = "squared loading", "what the first component is made of"
    plot = SvgPlot((0, 0), (1, 2), WIDE_ASPECT, labels, "; ".join(texts), (None, []))
    for row, square, text in zip((1, 0), squares, texts, strict=True):
        plot.add_rectangles((0, row + 0.12, square, row + 0.88), "bar")
        plot.add_text((0, row + 0.5), text, "right")
    return plot


def describe_results(dataset: SceneDataset, params: Params, raw: PcaFit, scaled: PcaFit) -> str:
    return (
        f"Raw, the first component lies {raw.angle:.0f}° from the axis of "
        f"{dataset.features[0].name}, and holds {format_percent(raw.explained_variance_ratio[0])} "
        f"of the variance. Scaled, it lies at {scaled.angle:.0f}°, and holds "
        f"{format_percent(scaled.explained_variance_ratio[0])}."
    )


SCENE = Scene(
    title="Components",
    question="Does PCA find structure, or units?",
    guide="The thick line is the direction in which the rows spread most. Stretch the unit, or "
    "press Play, and watch it turn.",
    lessons=[4],
    target_kind=None,
    controls=[
        SliderControl.for_unit(1000.0, -3, 6),
        ChoiceControl.for_scaler("standard", "minmax", "robust", "pareto", "center"),
    ],
    playback=Playback("unit", seconds=12),
    compute_result=compute_result,
    draw_panel=draw_panel,
    describe_results=describe_results,
    challenges=[
        Challenge(
            "Make the raw first component hold over 99% of the variance, and stand upright.",
            lambda params, raw, scaled: raw.explained_variance_ratio[0] > 0.99 and raw.angle > 45,
            "It looks like a discovery, but the cities are the same. The unit chose the axis.",
        ),
        Challenge(
            "Find the unit in which the raw axis lies within 10° of 45°.",
            lambda params, raw, scaled: abs(raw.angle - 45) < 10,
            "Two columns of equal spread always give a diagonal, as standardized ones do.",
        ),
        Challenge(
            "Find a scaler that divides the columns, and whose axis the unit can still turn "
            "to under 10°.",
            lambda params, raw, scaled: params.scaler != "center" and scaled.angle < 10,
            "Pareto scaling divides by the root of the deviation, so some of the unit stays.",
        ),
    ],
)
