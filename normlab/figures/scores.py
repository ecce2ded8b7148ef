"""Plots of scores and gains, by scaler, model, setting or dataset."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from normlab.figures.chart import FIGURE_WIDTH, Chart, panels
from normlab.figures.plots import draw_strips, label_line
from normlab.figures.style import CLASS_COLORS, GREY, INK, color, escape_mathtext, label
from normlab.formatting import format_signed


def draw_score_strips(axes: Axes, scores: pd.DataFrame, value_format: str = "{:.2f}") -> None:
    """Draw a strip of the column `score` for each `scaler`, in that scaler's color."""
    groups = scores.groupby("scaler", sort=False)["score"]
    draw_strips(axes, [(label(name), color(name), values) for name, values in groups], value_format)


def plot_score_panels(title: str, scores: pd.DataFrame, xlabel: str) -> Chart:
    """Plot the result of `cross_validate_scalers`: a panel per model, and a strip per scaler."""
    models = scores.groupby("model", sort=False)
    height = 2.2 + 0.6 * scores["scaler"].nunique()
    figure, _ = panels(title, len(models), height=height, sharex=True, sharey=True)
    # Draw the panel with the most scalers last, because it sets the shared row labels.
    model_panels = sorted(zip(figure.axes, models, strict=True), key=lambda pair: len(pair[1][1]))
    for axes, (model, model_scores) in model_panels:
        draw_score_strips(axes, model_scores)
        axes.set_title(fill(model, 60 // len(models)))
        axes.margins(x=max(0.05, 0.08 * len(models) - 0.08))
    figure.supxlabel(xlabel)
    return figure


def plot_heatmap(
    title: str, texts: pd.Series, intensities: pd.Series, xlabel: str, width: float = FIGURE_WIDTH
) -> Chart:
    """Plot `texts`, indexed by row and column, on cells shaded by `intensities` in [0, 1]."""
    cells = texts.unstack(sort=False)
    shades = intensities.unstack(sort=False).to_numpy()
    figure, axes = panels(title, width=width, height=2.2 + 0.27 * len(cells))
    axes.pcolormesh(shades, cmap="Purples", vmin=0, vmax=1, edgecolors="white", lw=3)
    for (row, column), text in np.ndenumerate(cells):
        text_color = "white" if shades[row, column] > 0.6 else INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=text_color)
    axes.set_xticks(np.arange(cells.shape[1]) + 0.5, [name.replace(": ", "\n") for name in cells])
    axes.set_yticks(np.arange(len(cells)) + 0.5, cells.index)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=13)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.set_xlabel(xlabel)
    return figure


def draw_gain_strips(
    axes: Axes, gains: Mapping[str, pd.Series], colors: Sequence[str], limit: float = np.inf
) -> None:
    """Draw a labeled row of dots for each series of gains, with its mean at the right.

    Values beyond ±`limit` are drawn there as arrows, so that an outlier cannot compress the rest.
    """
    for row, (values, row_color) in enumerate(zip(gains.values(), colors, strict=True)):
        x = values.clip(-limit, limit)
        y = row + np.linspace(-0.2, 0.2, len(values))
        for marker, mask in {"o": values == x, "<": values < x, ">": values > x}.items():
            axes.plot(x[mask], y[mask], marker, ms=5.5, color=row_color, alpha=0.55, mew=0)
        axes.plot([values.mean()] * 2, [row - 0.32, row + 0.32], color=INK)
        mean = format_signed(values.mean())
        axes.text(1.01, row, mean, transform=axes.get_yaxis_transform(), va="center", weight="bold")
    axes.axvline(0, color=GREY, lw=1, zorder=0)
    axes.set_yticks(range(len(gains)), list(gains))
    axes.set_ylim(len(gains) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def plot_setting_strips(title: str, values: pd.Series, xlabel: str, color: str) -> Chart:
    """Plot a strip for each setting in the first index level of `values`."""
    groups = [
        (escape_mathtext(fill(setting, 24, max_lines=3, placeholder="…")), color, repeats)
        for setting, repeats in values.groupby(level=0, sort=False)
    ]
    figure, axes = panels(title, width=7, height=2 + 0.7 * len(groups))
    axes.axvline(0, color=GREY, lw=1.2, zorder=0)
    draw_strips(axes, groups, "{:+z.1f}")
    figure.supxlabel(xlabel)
    return figure


def describe_setting_means(values: pd.Series) -> str:
    """List the means of `plot_setting_strips`, for its alt text."""
    means = values.groupby(level=0, sort=False).mean()
    return "; ".join(f"{setting}: {mean:+z.1f}" for setting, mean in means.items())


def plot_dataset_scatter(title: str, datasets: pd.DataFrame, column: str, ylabel: str) -> Chart:
    """Plot each dataset's `column` against `share`, its largest feature's variance fraction."""
    figure, axes = panels(title)
    groups = [(False, "mixed units", "o"), (True, "one shared unit", "s")]
    for (shared_unit, name, marker), group_color in zip(groups, CLASS_COLORS, strict=False):
        group = datasets[datasets["shared_unit"] == shared_unit]
        x = 100 * group["share"]
        axes.scatter(x, group[column], 80, group_color, marker=marker, ec="w", label=name)
    axes.set(xlim=(0, 103), xlabel="the widest column's share of the variance (%)", ylabel=ylabel)
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def plot_dataset_gains(title: str, datasets: pd.DataFrame) -> Chart:
    """Plot each dataset's `gain` from standardization, and label the largest and the smallest."""
    figure = plot_dataset_scatter(title, datasets, "gain", "points gained by standardizing")
    (axes,) = figure.axes
    axes.axhline(0, color=INK, lw=1, zorder=0.9)
    for _, row in datasets.loc[[datasets["gain"].idxmax(), datasets["gain"].idxmin()]].iterrows():
        xy = (100 * row["share"], row["gain"])
        label_line(axes, row["table"].replace("_", " "), xy, INK, (-10, 0))
    return figure
