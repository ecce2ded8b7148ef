"""General plot elements: strips, bars, direct labels and logarithmic axes."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator

from normlab.figures.style import INK, escape_mathtext

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def draw_strips(
    axes: Axes,
    groups: Sequence[tuple[str, str, pd.Series]],
    value_format: str,
    average: Callable[[pd.Series], float] = pd.Series.mean,
) -> None:
    """Draw a row for each (name, color, values): a dot for each value, and a tick at `average`."""
    for row, (_, color, values) in enumerate(groups):
        y = row + np.linspace(-0.16, 0.16, len(values))  # jitter, so that ties stay visible
        axes.scatter(values, y, s=26, color=color, alpha=0.5, linewidths=0)
        x = average(values)
        axes.plot([x, x], [row - 0.22, row + 0.22], color=INK)
        axes.text(x, row - 0.25, value_format.format(x), ha="center", va="bottom", size=12)
    axes.set_yticks(range(len(groups)), [name for name, _, _ in groups])
    axes.set_ylim(len(groups) - 0.6, -0.75)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def draw_labeled_bars(
    axes: Axes,
    names: Sequence[str],
    values: Sequence[float],
    colors: str | Sequence[str],
    value_format: str = "{:.3g}",
) -> None:
    """Draw horizontal bars from top to bottom, each labeled with its value."""
    bars = axes.barh(range(len(names)), values, color=colors, height=0.68)
    axes.bar_label(bars, [value_format.format(value) for value in values], padding=4, size=12)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.margins(x=0.2)


def label_line(
    axes: Axes, text: str, xy: tuple[float, float], color: str, offset: tuple[float, float] = (6, 0)
) -> None:
    """Label a line at its point `xy`, instead of in a legend. `offset` is in typographic points."""
    axes.annotate(
        text,
        xy,
        xytext=offset,
        textcoords="offset points",
        color=color,
        weight="bold",
        size=12,
        ha="left" if offset[0] > 0 else "right" if offset[0] < 0 else "center",
        va="center",
        annotation_clip=False,
    )


def shorten_name(name: str, max_length: int = 24) -> str:
    """Elide the middle of a user's column or dataset name to fit a figure, and escape it.

    >>> shorten_name("area"), shorten_name("Total revenue in the year 2024", 15)
    ('area', 'Total r…ar 2024')
    """
    name = " ".join(name.split())
    half = max_length // 2
    return escape_mathtext(name if len(name) <= max_length else f"{name[:half]}…{name[-half:]}")


def format_power_of_ten(value: float) -> str:
    """Format a power of ten without mathtext, which is slow to draw.

    >>> [format_power_of_ten(value) for value in (1e-12, 0.01, 1000, 1e6)]
    ['10⁻¹²', '0.01', '1,000', '10⁶']
    """
    if 1e-3 <= value <= 1e4:
        return f"{value:,g}"
    return "10" + f"{np.log10(value):.0f}".translate(SUPERSCRIPTS)


def set_log_scale(axis: Axis, low: float, high: float, ticks: Sequence[float] = ()) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic from `low` to `high`, with few ticks."""
    name = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low, high)})
    axis.set_major_locator(FixedLocator(ticks) if ticks else LogLocator(numticks=7))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: format_power_of_ten(value))
