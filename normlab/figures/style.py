"""The figure style: text large enough for a projector, and one color for each scaler."""

from contextlib import AbstractContextManager
from typing import Any
from zlib import crc32

import matplotlib.style
from cycler import cycler

INK = "#222222"
GREY = "#8A8A8A"
FAINT = "#E4E4E4"

# From the colorblind-safe schemes of Okabe and Ito, and of Paul Tol.
SCALER_COLORS = {
    "none": "#D55E00",
    "standard": "#0072B2",
    "minmax": "#009E73",
    "robust": "#CC79A7",
    "maxabs": "#E69F00",
    "quantile": "#56B4E9",
    "yeojohnson": "#332288",
    "unit": "#999933",
    "whiten": "#882255",
    "center": "#666666",
    "mean": "#44AA99",
    "log": "#AA4499",
    # 25 colors cannot all be distinct. These appear together only in galleries, with labeled rows.
    "mad": "#6699CC",
    "pareto": "#CC6677",
    "vast": "#225555",
    "decimal": "#663333",
    "log1p": "#994455",
    "sqrt": "#997700",
    "exp": "#222255",
    "arcsinh": "#225522",
    "arctan": "#4477AA",
    "sigmoid": "#666633",
    "tanh": "#EE6677",
    "boxcox": "#117733",
    "winsor": "#004488",
}
FALLBACK_COLORS = ["#0099BB", "#AA3377", "#228833", "#EE8866", "#77AADD"]  # chains, custom scalers
SERIES = [INK, "#7B4FA3", "#B08500", "#2A8C99", "#BB5566", GREY]  # for series other than scalers
CLASS_COLORS = [*SERIES[1:], SERIES[0]]  # black comes last, because annotations use it

SCALER_LABELS = {
    "none": "raw",
    "standard": "standardized",
    "minmax": "min-max",
    "maxabs": "max-abs",
    "center": "centered",
    "mean": "mean-normalized",
    "whiten": "whitened",
    "unit": "unit length",
    "yeojohnson": "Yeo-Johnson",
    "boxcox": "Box-Cox",
    "mad": "MAD",
}

STYLE: dict[str, Any] = {
    "font.size": 13,
    "figure.titlesize": 17,
    "figure.titleweight": "bold",
    "figure.labelsize": 13,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "axes.titlesize": 14,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=SERIES),
    "text.color": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
    "grid.color": FAINT,
    "lines.linewidth": 2.4,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "svg.hashsalt": "normlab",  # the ids inside an SVG are otherwise random
}


def color(scaler: str) -> str:
    """Return the color that a scaler has in every figure.

    Parameters
    ----------
    scaler : str
        A scaler's name. A chain or a custom scaler gets a color from the hash of its name.

    Returns
    -------
    str
        A hex color, such as "#0072B2".
    """
    return SCALER_COLORS.get(scaler, FALLBACK_COLORS[crc32(scaler.encode()) % len(FALLBACK_COLORS)])


def label(scaler: str) -> str:
    """Return the label that a scaler has in every figure.

    Parameters
    ----------
    scaler : str
        A scaler's name, or a chain of names joined by "+".

    Returns
    -------
    str
        The label, which is the name itself for a custom scaler.

    Examples
    --------
    >>> label("none"), label("log+standard")
    ('raw', 'log + standardized')
    """
    return " + ".join(SCALER_LABELS.get(name, name) for name in scaler.split("+"))


def escape_mathtext(text: object) -> str:
    """Escape dollar signs in user text, because matplotlib parses text between two as math."""
    return str(text).replace("$", r"\$")


def style_context() -> AbstractContextManager[None]:
    """Apply `STYLE` inside a `with` block, regardless of the user's rcParams."""
    return matplotlib.style.context(["default", STYLE])


def use_style() -> None:
    """Apply normlab's style to all later figures, by updating matplotlib's rcParams.

    A notebook calls this once. An experiment's figures use the style without it.
    """
    matplotlib.style.use(STYLE)
