"""The report's figures. Each is narrow enough to read on a phone."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from normlab.advisor.diagnosis import PCAProjection
from normlab.figures import GREY, INK, Chart, color, draw_labeled_bars, escape_mathtext, panels
from normlab.figures.style import CLASS_COLORS
from normlab.formatting import format_number, format_percent

WIDTH = 5.4
MAX_POINTS = 1500
OTHER_CLASS_COLOR = "#C8C8C8"


def plot_gains(summary: pd.DataFrame, metric: str) -> Chart:
    """Plot each scaler's gain over none with its interval, from one model's rows of `summary`."""
    model = summary["model"].iloc[0]
    rows = summary[summary["scaler"] != "none"]
    n_better = int((rows["verdict"] == "better").sum())
    finding = f"{n_better} of {len(rows)} clearly better" if n_better else "no clear gain"
    title = f"{escape_mathtext(model)}: {finding}"
    figure, axes = panels(title, width=WIDTH, height=1.4 + 0.33 * len(rows))
    axes.axvline(0, color=INK, lw=1)
    for y, row in enumerate(rows.itertuples()):
        line_color = color(row.scaler)
        line_width, face_color = (1.5, "white") if row.verdict == "unclear" else (4, line_color)
        axes.plot([row.gain_low, row.gain_high], [y, y], color=line_color, lw=line_width)
        axes.plot(row.gain, y, "o", ms=10, mew=2, color=line_color, mfc=face_color)
    # An extreme gain would compress all the others, so it is clipped.
    extents = rows[["gain_low", "gain_high"]].abs().max(axis=1).dropna()
    limit = max(6 * extents.median(), 1) if len(extents) else 1
    low, high = np.clip(axes.get_xlim(), -limit, limit)
    for y, gain in enumerate(rows["gain"]):
        if np.isnan(gain):
            axes.text(0, y, "  failed", va="center", color=GREY)
        elif not low <= gain <= high:
            axes.plot(np.clip(gain, low, high), y, "<>"[gain > 0], color=INK, clip_on=False)
    axes.set_yticks(range(len(rows)), map(escape_mathtext, rows["scaler"]))
    axes.set(xlim=(low, high), ylim=(len(rows) - 0.5, -0.5), xlabel=f"gain in {metric} over none")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    figure.alt = f"The gain of each scaler for {model}, with its interval: {finding}."
    return figure


def plot_iterations(scalers: pd.DataFrame) -> Chart:
    """Plot the predicted number of gradient descent iterations for each scaler."""
    scalers = scalers[np.isfinite(scalers["descent_steps"])]
    names = list(scalers["scaler"])
    n_iter = scalers["descent_steps"].to_numpy()
    title = f"Descent is fastest with {escape_mathtext(names[n_iter.argmin()])}"
    figure, axes = panels(title, width=WIDTH, height=1.4 + 0.33 * len(names))
    labels = list(map(escape_mathtext, names))
    draw_labeled_bars(axes, labels, np.log10(n_iter), list(map(color, names)))
    for label, count in zip(axes.texts, n_iter, strict=True):
        label.set_text(format_number(count))
    axes.margins(x=0.35)
    axes.set(xticks=[], xlabel="predicted iterations (log scale)")
    figure.alt = "Predicted iterations of gradient descent for each scaler, as in the next table."
    return figure


def plot_projection(projection: PCAProjection, scaler: str, colors: np.ndarray | None) -> Chart:
    """Plot the samples on their first two principal components, with equal axes."""
    title = "Raw" if scaler == "none" else "Standardized"
    first, second = map(format_percent, projection.explained_variance_ratio)
    figure, axes = panels(f"{title}: PC1 explains {first}", width=WIDTH, height=4.4)
    subset = slice(None, None, 1 + len(projection.points) // MAX_POINTS)
    point_colors = color(scaler) if colors is None else colors[subset]
    axes.scatter(*projection.points[subset].T, c=point_colors, s=22, alpha=0.7, linewidths=0)
    axes.set(xlabel=f"component 1 ({first})", ylabel=f"component 2 ({second})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.locator_params(nbins=4)
    figure.alt = f"{title} rows on their first two principal components."
    return figure


def assign_target_colors(y: np.ndarray, is_classification: bool) -> tuple[np.ndarray, dict]:
    """Return each sample's color, by its class or by its tercile of `y`, and the legend."""
    if is_classification:
        labels = pd.Series(y.astype(str))
        most_frequent = labels.value_counts().index[: len(CLASS_COLORS)]
        legend = dict(zip(sorted(most_frequent), map(to_hex, CLASS_COLORS), strict=False))
        if labels.nunique() > len(legend):
            legend["other classes"] = OTHER_CLASS_COLOR
    else:
        legend = {"lowest third": "#E3B505", "middle third": "#2A8C99", "highest third": "#3B1F6B"}
        labels = pd.cut(pd.Series(y).rank(), 3, labels=list(legend)).astype(str)
    return labels.map(legend).fillna(OTHER_CLASS_COLOR).to_numpy(str), legend
