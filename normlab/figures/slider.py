"""A slider that needs no kernel: Python renders every frame, and a script selects one."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import product
from math import isclose, prod
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Template
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from normlab.errors import require
from normlab.figures.style import STYLE, style_context

MAX_FRAMES = 150  # more would make a notebook larger than 2 MB
FRAME_WIDTH = 900  # pixels


class Control:
    """One handle of a slider.

    Parameters
    ----------
    name : str
        The handle's label.
    values : iterable
        The values at which it stops, at least two.
    start : object, default=None
        The initial value, which must be in `values`. None selects the first.
    format : str or callable, default="{}"
        Formats a value as the text beside the handle.
    """

    def __init__(
        self,
        name: str,
        values: Iterable[Any],
        *,
        start: Any = None,
        format: str | Callable[[Any], str] = "{}",
    ) -> None:
        self.name = name
        self.values = list(values)
        require(len(self.values) > 1, f"Control {name!r} needs at least two values: {self.values}.")
        format_value = format if callable(format) else format.format
        self.labels = [format_value(value) for value in self.values]
        self.start = 0 if start is None else self._find_index(start)

    def _find_index(self, start: Any) -> int:
        for index, value in enumerate(self.values):
            if isclose(value, start, abs_tol=1e-12) if isinstance(start, Real) else value == start:
                return index
        raise ValueError(f"start={start!r} is not among the values of control {self.name!r}.")


@dataclass(frozen=True, repr=False)
class Slider:
    """A rendered slider. Jupyter displays the HTML, and a viewer without scripts the PNG."""

    html: str
    png: bytes
    alt: str

    def __repr__(self) -> str:
        return self.alt

    def _repr_html_(self) -> str:
        return self.html

    def _repr_png_(self) -> bytes:
        return self.png


def slider(
    figure: Figure,
    draw: Callable[..., str],
    *controls: Control,
    alt: str,
    moving: Sequence[Artist] = (),
) -> Slider:
    """Render a figure once for every combination of the controls' values.

    Parameters
    ----------
    figure : Figure
        The figure that `draw` updates.
    draw : callable
        Takes one value per control, updates `figure` and returns the frame's caption.
    *controls : Control
        One or two controls, with at most 150 combinations.
    alt : str
        The alt text.
    moving : sequence of Artist, default=()
        If given, every artist that `draw` changes. The others are then rendered only once, which
        is several times faster.

    Returns
    -------
    Slider
        Displays itself as the last expression of a notebook cell.
    """
    require(len(controls) in (1, 2), f"A slider has one or two controls, got {len(controls)}.")
    n_frames = prod(len(control.values) for control in controls)
    require(n_frames <= MAX_FRAMES, f"A slider has at most {MAX_FRAMES} frames, got {n_frames}.")

    with style_context():
        initial_readout = draw(*(control.values[control.start] for control in controls))
        require(
            isinstance(initial_readout, str),
            f"`draw` must return the frame's caption as a str, got {initial_readout!r}.",
        )
        render_frame = _make_frame_renderer(figure, moving)
        png = _encode_image(render_frame(), "png")
        frames = []
        for values in product(*(control.values for control in controls)):
            readout = draw(*values)
            frames.append([b64encode(_encode_image(render_frame(), "webp")).decode(), readout])

    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    html = Template(template, autoescape=True).render(
        controls=controls,
        labels=[control.labels for control in controls],
        frames=frames,
        image=b64encode(png).decode(),
        readout=initial_readout,
        relative_text_size=compute_relative_text_size(figure),
        alt=alt,
    )
    return Slider(html, png, alt)


def _make_frame_renderer(figure: Figure, moving: Sequence[Artist]) -> Callable[[], Image.Image]:
    """Return a function that renders the current state of `figure`."""
    figure.set_dpi(FRAME_WIDTH / figure.get_figwidth())
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")  # otherwise the axes would move between frames
    for artist in moving:
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    def render_frame() -> Image.Image:
        if moving:
            canvas.restore_region(background)
            for artist in sorted(moving, key=Artist.get_zorder):
                figure.draw_artist(artist)
        else:
            canvas.draw()
        image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
        return image.convert("RGB")

    return render_frame


def compute_relative_text_size(figure: Figure) -> float:
    """Return the smallest font size over the figure's width, from which pages size the image."""
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    font_sizes = [text.get_fontproperties().get_size() for text in texts]
    return round(min(font_sizes, default=STYLE["font.size"]) / 72 / figure.get_figwidth(), 4)


def quantize_image(image: Image.Image, n_colors: int) -> Image.Image:
    """Reduce `image` to a palette, which makes a plot's file about five times smaller."""
    original = image.convert("RGB")
    quantized = original.quantize(n_colors, Image.Quantize.FASTOCTREE)
    # Quantization tints the background, which would flicker. Restore it from a corner pixel.
    palette = np.reshape(quantized.getpalette() or [], (-1, 3))
    palette[np.asarray(quantized)[0, 0]] = original.getpixel((0, 0))
    quantized.putpalette(palette.ravel().tolist())
    return quantized


def _encode_image(image: Image.Image, format: str) -> bytes:
    buffer = BytesIO()
    quantize_image(image, 64).save(buffer, format, lossless=True, method=2, quality=50)
    return buffer.getvalue()
