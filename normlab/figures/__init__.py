"""The figure style, and the plots that experiments, lessons and reports share.

Functions named `draw_*` draw on existing axes, and those named `plot_*` return a new figure.
"""

from normlab.figures.chart import Chart, panels, render_png, render_png_and_svg
from normlab.figures.plots import draw_labeled_bars, label_line
from normlab.figures.style import (
    FAINT,
    GREY,
    INK,
    SERIES,
    color,
    escape_mathtext,
    label,
    style_context,
    use_style,
)

__all__ = [
    "FAINT",
    "GREY",
    "INK",
    "SERIES",
    "Chart",
    "color",
    "draw_labeled_bars",
    "escape_mathtext",
    "label",
    "label_line",
    "panels",
    "render_png",
    "render_png_and_svg",
    "style_context",
    "use_style",
]
