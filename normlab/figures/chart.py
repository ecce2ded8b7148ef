"""Create and render figures without pyplot, so that no display is needed."""

from base64 import b64encode
from io import BytesIO
from textwrap import fill
from typing import Any

from matplotlib.figure import Figure

from normlab.figures.style import style_context

FIGURE_WIDTH = 9.0  # inches; a common width keeps the text the same size in every figure
TITLE_CHARACTERS_PER_INCH = 6.6
SCREEN_DPI = 90
PROJECTOR_DPI = 140


class Chart(Figure):
    """A figure that displays itself in Jupyter, with alt text."""

    alt = ""

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        alt = self.alt or self.get_suptitle().replace("\n", " ")
        image = b64encode(render_png(self, SCREEN_DPI)).decode("ascii")
        return {"image/png": image, "text/plain": alt}, {"image/png": {"alt": alt}}


def panels(
    title: str,
    columns: int = 1,
    rows: int = 1,
    *,
    height: float = 5.2,
    width: float = FIGURE_WIDTH,
    **subplot_options: Any,
) -> tuple[Chart, Any]:
    """Create a figure with a grid of axes.

    Parameters
    ----------
    title : str
        The finding that the figure shows. It is wrapped to the figure's width.
    columns, rows : int, default=1
        The shape of the grid.
    height, width : float, default=5.2 and 9.0
        The size in inches.
    **subplot_options
        Passed to `Figure.subplots`, such as `sharex`.

    Returns
    -------
    figure : Chart
        A matplotlib figure that needs no display, and displays itself in Jupyter.
    axes : Axes or ndarray of Axes
        An array has shape (rows, columns), without the axes of length 1.
    """
    figure = Chart(figsize=(width, height), layout="constrained")
    wrapped_title = fill(title, int(width * TITLE_CHARACTERS_PER_INCH), break_on_hyphens=False)
    figure.suptitle(wrapped_title, x=0.01, ha="left")
    return figure, figure.subplots(rows, columns, **subplot_options)


def render_png(figure: Figure, dpi: int = PROJECTOR_DPI) -> bytes:
    return _render_figure(figure, format="png", dpi=dpi, metadata={"Software": None})


def render_png_and_svg(figure: Figure) -> tuple[bytes, bytes]:
    """Render both formats. Layout takes half of the time, so the SVG reuses the PNG's."""
    png = render_png(figure)
    layout_engine = figure.get_layout_engine()
    with style_context():
        figure.set_layout_engine(None)
    svg = _render_figure(figure, format="svg", metadata={"Date": None, "Creator": None})
    figure.set_layout_engine(layout_engine)
    return png, svg


def _render_figure(figure: Figure, **savefig_options: Any) -> bytes:
    buffer = BytesIO()
    with style_context():
        figure.savefig(buffer, **savefig_options)
    return buffer.getvalue()
