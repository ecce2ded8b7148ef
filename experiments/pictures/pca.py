"""Pictures for ../pca.py."""

from typing import Any

import numpy as np
import pandas as pd

from normlab.figures import GREY, INK, Chart, color, draw_labeled_bars, label, panels
from normlab.figures.plots import shorten_name
from normlab.figures.samples import draw_class_points
from normlab.figures.scores import draw_gain_strips, draw_score_strips, plot_dataset_scatter
from normlab.figures.style import CLASS_COLORS
from normlab.formatting import format_percent
from normlab.harness.pictures import Picture

LESSON = "04_pca"
CAPTIONS = {
    "components": "The first components' shares of the variance, and their loadings.",
    "suspects": "Area's part of the first raw component: as it is, narrowed, centered, and "
    "shuffled against the other columns.",
    "units": "The first component, with living area in four units.",
    "houses": "Each house's living area in square feet, and its rooms.",
    "turns": "The angle of the first component of area and rooms, each divided by its unit.",
    "widest": "The widest column, its share of the variance and its part (squared loading) of the "
    "first raw component. Then the most that random new units move a component's share.",
    "shadows": "Rows on the first two components.",
    "prediction": "Mean test scores from the first components: accuracy, or R² for a number.",
    "scores": "The same, split by split.",
    "widened": "Raw PCA's R² for prices on those splits, with each column in turn the widest.",
    "gains": "For each real table, fold and way to choose: the numbers of components, and the "
    "points of accuracy or R² gained by standardizing. Two ways vary the 95% rule: the raw arm "
    "gets the same number as the standardized arm, or the same directions.",
}
BEFORE_AND_AFTER = ["none", "standard"]


def loadings(components: pd.DataFrame, widest: pd.DataFrame, data: Any) -> Picture:
    first = components[components["component"] == 1].set_index("scaler").loc[BEFORE_AND_AFTER]
    shares, weights = first["share"], first.drop(columns=["component", "share"])
    leaders, shown = weights.abs().idxmax(axis=1), list(weights)
    title = "Unscaled, the first component is just living area"
    if data:
        column, part = widest.loc[0, ["column", "part"]]
        title = (
            f"Raw, the widest column ({shorten_name(column)}) is {format_percent(part)} of the "
            "first component"
        )
        heaviest = weights.abs().max().nlargest(8).index
        wanted = [*weights.columns.intersection([column]), *leaders, *heaviest]
        shown = list(dict.fromkeys(wanted))[:8]
    figure, sides = panels(title, 2, height=2.4 + 0.4 * len(shown), sharex=True, sharey=True)
    for axes, arm in zip(sides, BEFORE_AND_AFTER, strict=True):
        names = [shorten_name(name if data else name.replace("_", " "), 20) for name in shown]
        draw_labeled_bars(axes, names, weights.loc[arm, shown], color(arm), "{:z.3f}")
        axes.set_title(
            f"{label(arm)}:\n{format_percent(shares[arm])} of variance", color=color(arm)
        )
        axes.set(xlabel="loading (no unit)")
        axes.margins(x=0.35)
    return Picture(
        figure,
        caption="The first component is a mix of the columns, and a loading is a column's weight "
        f"in it. The squares of all {weights.shape[1]} loadings add up to 1."
        + " The widest column is shown, and some of the heaviest."
        * (len(shown) < weights.shape[1]),
        alt="Two bar charts of loadings. "
        + " ".join(
            f"{label(arm).capitalize()}, the largest is {weights.loc[arm, name]:.2f}, for {name}."
            for arm, name in leaders.items()
        ),
    )


def variance(components: pd.DataFrame) -> Picture:
    raw, standardized = components.groupby("scaler")["share"].first()[BEFORE_AND_AFTER]
    kept = f"keeps {format_percent(raw)} raw, and {format_percent(standardized)} standardized"
    figure, axes = panels(f"The first component {kept}", height=4.4)
    for arm, shares in (100 * components["share"]).groupby(components["scaler"], sort=False):
        fading = [(color(arm), alpha) for alpha in (1, 0.45, 0.28, 0.15)]
        bars = axes.barh(label(arm), shares, left=shares.cumsum() - shares, color=fading, ec="w")
        texts = [format_percent(share / 100) if share > 9 else "" for share in shares]
        axes.bar_label(bars, texts, label_type="center", size=12)[0].set(color="w", weight="bold")
    axes.invert_yaxis()
    count = components["component"].max()
    axes.set(xlabel=f"share of the variance in components 1 to {count} (%)", xlim=(0, 100))
    return Picture(
        figure,
        caption="Each bar shares out a different total, so a longer first part does not mean a "
        "better summary of the rows.",
        alt=f"Stacked bars, one for each scaler. The first component {kept}.",
    )


def turning_axes(houses: pd.DataFrame, turns: pd.DataFrame) -> Picture:
    figure, grid = panels("Change a unit, and the first component turns", 2, 2, height=7.4)
    for axes, (_, view, *units, degrees) in zip(grid.flat, turns.itertuples(), strict=True):
        raw = view != "deviations"
        points = ((houses if raw else houses - houses.mean()) / units).to_numpy()
        shade, name = (
            (color("none"), f"raw, area in {view}") if raw else (color("standard"), "standardized")
        )
        axes.scatter(*points.T, s=9, color=shade, alpha=0.25, lw=0, rasterized=True)
        axes.axline(points.mean(axis=0), slope=np.tan(np.radians(degrees)), color=INK, lw=1.6)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_title(f"{name}: {degrees:.0f}°", color=shade)
        axes.set(xlabel=f"living area ({view})", ylabel="rooms" if raw else "rooms (deviations)")
    return Picture(
        figure,
        caption="The same houses four times, on equal axes, with the first component of area and "
        "rooms as a line. Only the unit of area changes between the raw panels. The standardized "
        "panel is the same in any unit.",
        alt="Four scatter plots of rooms against living area. The first component lies flat with "
        "area in square metres, tilts in hundreds of square feet, stands almost upright in "
        "thousands, and is diagonal after standardizing.",
    )


def widest(widest: pd.DataFrame, data: Any) -> Picture | None:
    if data:
        return None
    count = f"{(widest['part'] > 0.9).sum()} of {len(widest)} tables"
    title = f"The widest column is nearly all of the first component in {count}"
    return Picture(
        plot_dataset_scatter(title, widest, "part", "its part of the first component"),
        caption="A dot for each real table, unscaled. A column's part is its squared loading, from "
        "0 to 1. Over 0.9 counts as nearly all.",
        alt="The widest column's part of the first component rises with its share of the variance.",
    )


def two_planes(title: str, shadows: pd.DataFrame, kind: str) -> Chart:
    """The rows on two components, raw and standardized, in the colours of their `kind` if any."""
    figure, sides = panels(title, 2)
    for axes, (arm, rows) in zip(sides, shadows.groupby("scaler"), strict=True):
        if kind:
            classes = pd.factorize(rows["class"], sort=True)[0]
            draw_class_points(axes, rows[["first", "second"]], classes, kind)
        else:
            axes.scatter(rows["first"], rows["second"], s=16, color=GREY, alpha=0.6, lw=0)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_title(label(arm), color=color(arm))
        axes.locator_params(nbins=5)
        unit = "raw units" if arm == "none" else "deviations"
        axes.set(xlabel=f"component 1 ({unit})", ylabel=f"component 2 ({unit})")
    return figure


def wine(shadows: pd.DataFrame, data: Any) -> Picture | None:
    if data:
        return None
    figure = two_planes(
        "Standardized, two components separate the three wines", shadows, "cultivar"
    )
    figure.axes[0].legend(markerscale=1.6)
    return Picture(
        figure,
        caption="178 wines on the first two components of 13 measurements, on equal axes. Raw, "
        "they are nearly all proline and magnesium, the two widest, and two cultivars overlap.",
        alt="Two scatter plots. Raw, the wines lie along a thin line with cultivars mixed. "
        "Standardized, they form three separate groups.",
    )


def plane(shadows: pd.DataFrame, data: Any) -> Picture | None:
    if not data:
        return None
    coloured = "class" in shadows and shadows["class"].nunique() <= len(CLASS_COLORS)
    return Picture(
        two_planes("The same rows, on two pairs of components", shadows, "class" * coloured),
        caption=f"{len(shadows) // 2:,} rows on their first two components, on equal axes."
        + (f" Each class of {data.y.name} has its own colour and shape." if coloured else ""),
        alt="Two scatter plots of the rows on their first two components, raw and standardized.",
    )


def prediction(prediction: pd.DataFrame, scores: pd.DataFrame, splits: int, data: Any) -> Picture:
    means = prediction.pivot(index="model", columns="scaler", values="mean")[BEFORE_AND_AFTER]
    told = [f"{raw:z.2f} raw and {other:z.2f} standardized" for raw, other in means.to_numpy()]
    title = "Here, scaling before PCA helps on wine and hurts on houses"
    measures = ["accuracy", "R²"]
    if data:
        title = f"With {means.index[-1]} kept, a model scores {told[-1]}"
        measure = "R²" if data.task == "regression" else "accuracy"
        measures = [f"{measure} for {shorten_name(data.y.name, 18)}"] * 2
    figure, sides = panels(title, 2, sharex=bool(data), sharey=True)
    tasks = scores.groupby("model", sort=False)
    for axes, (task, own), measure in zip(sides, tasks, measures, strict=True):
        draw_score_strips(axes, own)
        axes.set_title(task, size=13)
        axes.set_xlabel(f"test {measure}")
    return Picture(
        figure,
        caption=f"A dot for each of {splits} random splits, and a bar at the mean. The model is "
        "least squares for a number, and linear discriminant analysis (LDA) for a class. Neither "
        "cares about units, so the arms differ only in the directions that PCA kept.",
        alt="Strip plots of test scores by scaler. "
        + " ".join(f"{task}: {text}." for task, text in zip(means.index, told, strict=True)),
    )


def prediction_on_tables(gains: pd.DataFrame) -> Picture:
    names = {"same number": "95%, raw given as many"}
    tables = gains[gains["kept"] != "same directions"].replace({"kept": names})
    means = tables.groupby(["shared_unit", "kept", "table"], sort=False)["gain"].mean()
    title = "Standardizing gains most if units are mixed and you keep 95% of the variance"
    figure, sides = panels(title, 2, sharex=True, sharey=True)
    for axes, shared, kind in zip(sides, [False, True], ["mixed units", "one unit"], strict=True):
        rows = dict(list(means.xs(shared).groupby("kept", sort=False)))
        draw_gain_strips(axes, rows, [color("standard")] * len(rows))
        axes.set_title(f"{len(rows['1 component'])} tables with {kind}")
    sides[0].set_ylabel("what is kept")
    figure.supxlabel("points gained by standardizing (mean at the right)")
    return Picture(
        figure,
        caption="A dot for each real table, and a bar at the mean. A point is 0.01 of a linear "
        "model's test accuracy or R², with up to 300 training rows, over five folds. In the last "
        "row, raw PCA keeps as many components as standardized PCA needs for 95%.",
        alt="Rows of dots. With 1, 2 or 3 components they lie on both sides of zero. With mixed "
        "units and 95% of the variance most are gains, which go when raw PCA keeps as many.",
    )


PICTURES = [loadings, variance, turning_axes, widest, wine, plane, prediction, prediction_on_tables]
