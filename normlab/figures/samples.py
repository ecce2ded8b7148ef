"""Plots of samples and features: classes, decision regions, distances and histograms."""

from collections.abc import Callable, Sequence
from itertools import combinations
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from normlab.figures.chart import Chart, panels
from normlab.figures.plots import label_line
from normlab.figures.style import CLASS_COLORS, FAINT, GREY, INK, color, escape_mathtext, label

CLASS_MARKERS = "os^DvP"
MARKER_SCALES = [1, 0.85, 1.4, 0.8, 1.4, 1.3]  # so that the markers appear equally large


def draw_class_points(
    axes: Axes, points: ArrayLike, classes: ArrayLike, name: str = "class", size: float = 34
) -> None:
    """Scatter `points` with a color and a marker for each class 0, 1, ..."""
    points = np.asarray(points)
    classes = np.asarray(classes)
    for index in np.unique(classes):
        axes.scatter(
            points[classes == index, 0],
            points[classes == index, 1],
            s=size * MARKER_SCALES[index],
            color=CLASS_COLORS[index],
            marker=CLASS_MARKERS[index],
            edgecolors="white",
            linewidths=0.5,
            label=f"{name} {index + 1}",
        )


def draw_decision_regions(
    axes: Axes, predict: Callable[[np.ndarray], np.ndarray], resolution: int = 120
) -> AxesImage:
    """Tint each pixel within the limits of `axes` by its predicted class."""
    centers = (np.arange(resolution) + 0.5) / resolution
    x, y = np.meshgrid(
        np.interp(centers, [0, 1], axes.get_xlim()), np.interp(centers, [0, 1], axes.get_ylim())
    )
    return draw_class_grid(axes, predict(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape))


def draw_class_grid(axes: Axes, classes: ArrayLike) -> AxesImage:
    """Fill the limits of `axes` with a grid of classes, whose first row is at the bottom."""
    extent = (*axes.get_xlim(), *axes.get_ylim())
    tints = 0.75 + 0.25 * np.array([to_rgb(class_color) for class_color in CLASS_COLORS])
    pixels = tints[np.asarray(classes)]
    return axes.imshow(pixels, extent=extent, origin="lower", aspect=axes.get_aspect(), zorder=0)


def draw_distance_triangle(
    axes: Axes, distances: Sequence[float], names: Sequence[str], color: str
) -> None:
    """Draw three points to scale from the distances AB, AC and BC, with the shortest in `color`."""
    ab, ac, bc = sides = np.array(distances)
    x = (ab**2 + ac**2 - bc**2) / (2 * ac)  # the law of cosines, with A and C on the x-axis
    vertices = np.array([[0, 0], [x, np.sqrt(max(ab**2 - x**2, 0))], [ac, 0]]) / sides.max()
    for side, ends in zip(sides, combinations(vertices, 2), strict=True):
        shortest = side == sides.min()
        axes.plot(*np.transpose(ends), color=color if shortest else GREY, lw=7 if shortest else 1.5)
    axes.plot(*vertices.T, "o", ms=9, color=INK)
    for name, vertex, y_offset in zip(names, vertices, [-18, 17, -18], strict=True):
        label_line(axes, name, vertex, INK, (0, y_offset))
    axes.set(xlim=(-0.3, 1.35), ylim=(-0.15, max(0.7, vertices[1, 1] + 0.15)), aspect="equal")
    axes.set_axis_off()


def draw_contribution_bars(axes: Axes, contributions: pd.DataFrame) -> None:
    """Draw a stacked bar for each row of `contributions`, which has a fraction per feature."""
    percent = 100 * contributions
    starts = percent.cumsum(axis=1) - percent
    for name, bar_color in zip(percent, CLASS_COLORS, strict=False):
        bars = axes.barh(percent.index, percent[name], left=starts[name], color=bar_color, ec="w")
        bars.set_label(name)
        texts = [f"{value:.0f}%" if value > 13 else "" for value in percent[name]]
        axes.bar_label(bars, texts, label_type="center", size=12, color="w", weight="bold")
    axes.set(xlim=(0, 100), ylim=(len(contributions) - 0.5, -0.5), xticks=[0, 50, 100])
    axes.set_xlabel("share of the squared distance (%)")
    axes.tick_params(axis="y", length=0)


def plot_histogram_gallery(title: str, histograms: pd.DataFrame) -> Chart:
    """Plot a panel for each `column`, with a histogram of the `bin_*` counts for each `scaler`."""
    scalers = histograms["scaler"].unique()
    features = histograms.groupby("column", sort=False)
    height = 1.1 + 0.72 * len(scalers)
    figure, grid = panels(title, len(features), height=height, sharey=True, squeeze=False)
    for axes, (feature, rows) in zip(grid.flat, features, strict=True):
        for index, (_, row) in enumerate(rows.iterrows()):
            if row["in_domain"]:
                _draw_histogram(axes, row, baseline=-index)
            else:
                box = {"color": FAINT, "boxstyle": "round,pad=0.5"}
                axes.text(0.5, 0.15 - index, "outside its domain", ha="center", size=12, bbox=box)
        axes.set(xlim=(-0.06, 1.06), ylim=(0.65 - len(rows), 0.7), xticks=[], frame_on=False)
        panel_title = escape_mathtext(fill(feature, 20, max_lines=2, placeholder="…"))
        axes.set_title(panel_title, loc="center", size=13)
        axes.tick_params(length=0, labelsize=13)
    grid[0, 0].set_yticks(0.2 - np.arange(len(scalers)), [label(scaler) for scaler in scalers])
    return figure


def _draw_histogram(axes: Axes, row: pd.Series, baseline: float) -> None:
    """Draw a histogram across the panel's width, labeled with its minimum and maximum."""
    counts = row.filter(like="bin_").to_numpy(float)
    scaler_color = color(row["scaler"])
    # A single outlier would be less than a pixel high.
    heights = np.where(counts > 0, np.maximum(0.6 * counts / counts.max(), 0.06), 0)
    edges = np.linspace(0, 1, len(counts) + 1)
    axes.stairs(baseline + heights, edges, baseline=baseline, fill=True, color=scaler_color)
    axes.plot([0, 1], [baseline, baseline], color=scaler_color, lw=0.8)
    for x, side, value in ((0, "left", row["lowest"]), (1, "right", row["highest"])):
        text = f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
        axes.text(x, baseline - 0.05, text.replace("-", "−"), ha=side, va="top", size=11, color=INK)
