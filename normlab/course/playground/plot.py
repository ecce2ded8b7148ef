"""Build a plot as JSON-compatible data: SVG paths, text and drag handles.

Points are in data coordinates. Positions are in axes coordinates, from (0, 0) at the bottom left
to (1, 1) at the top right. Each `style` is a list of classes in playground.css.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

SVG_WIDTH = 1000
MAIN_ASPECT = 1.25  # width / height
SMALL_ASPECT = 1.4
WIDE_ASPECT = 2.6
MAX_TICK_POSITION = 0.97  # a label beyond it would overflow the plot
CORNERS = np.array([[0, 0], [1, 0], [0, 1]])  # bottom left, bottom right, top left
MARKERS = [  # one per class, so that classes differ in more than color
    "m-11,0a11,11 0 1 0 22,0a11,11 0 1 0-22,0z",
    "m-9,-9h18v18h-18z",
    "m0,-13l12,22h-24z",
    "m0,-13l12,13l-12,13l-12,-13z",
    "m0,13l12,-22h-24z",
    "m-4,-12h8v8h8v8h-8v8h-8v-8h-8v-8h8z",
]
# The unit circle as four Bézier curves, whose control points can be transformed linearly.
QUARTER_CIRCLE = np.array([1 + 0.5523j, 0.5523 + 1j, 1j])
UNIT_CIRCLE = np.append(1, np.outer(1j ** np.arange(4), QUARTER_CIRCLE)).view(float).reshape(-1, 2)

type Ticks = Sequence[tuple[float, str]]


def compute_ticks(low: float, high: float) -> Ticks:
    """Return up to six round values from `low` to `high`, with their labels.

    >>> [label for _, label in compute_ticks(-0.13, 0.25)]
    ['−0.1', '0', '0.1', '0.2']
    """
    min_step = (high - low) / 5
    steps = 10 ** np.floor(np.log10(min_step)) * np.array([1, 2, 5, 10])
    step = steps[steps >= min_step][0]
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    format_spec = "z,.9g" if 1e-4 <= step < 1e6 else "z.4g"
    return [(value, format(value, format_spec).replace("-", "−")) for value in values.tolist()]


class SvgPlot:
    """A view from the corner `low` to the corner `high`. playground-plots.js renders its `data`."""

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        aspect: float,
        labels: Sequence[str],  # of the x and y axes
        alt: str,
        ticks: tuple[Ticks | None, Ticks | None] = (None, None),  # None is automatic
    ) -> None:
        self.low = np.asarray(low, float)
        self.span = np.asarray(high, float) - self.low
        self.size = np.array([SVG_WIDTH, SVG_WIDTH / aspect])
        self.data: dict[str, Any] = {"aspect": aspect, "labels": labels, "alt": alt}
        self.data |= {"paths": [], "texts": [], "handles": [], "ticks": []}
        for start, span, custom_ticks in zip(self.low, self.span, ticks, strict=True):
            values = compute_ticks(start, start + span) if custom_ticks is None else custom_ticks
            positions = [(round((value - start) / span, 4), label) for value, label in values]
            self.data["ticks"].append([tick for tick in positions if tick[0] < MAX_TICK_POSITION])

    @classmethod
    def with_equal_axes(cls, points: ArrayLike, aspect: float, *args: Any) -> Self:
        """Return a plot that contains all `points`, with the same scale on both axes."""
        points = np.asarray(points)
        low, high = points.min(axis=0), points.max(axis=0)
        proportions = np.array([aspect, 1])
        half_size = 0.56 * proportions * (((high - low) / proportions).max() or 1)
        return cls((low + high) / 2 - half_size, (low + high) / 2 + half_size, aspect, *args)

    def to_positions(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self.low) / self.span

    def to_points(self, positions: ArrayLike) -> np.ndarray:
        return self.low + self.span * np.asarray(positions)

    def make_grid(self, size: int) -> np.ndarray:
        """Return the centers of `size` × `size` cells that cover the view, bottom row first."""
        centers = (np.arange(size) + 0.5) / size
        return self.to_points(np.stack(np.meshgrid(centers, centers), axis=-1).reshape(-1, 2))

    def add_line(self, points: ArrayLike, style: str) -> None:
        """Add a line through `points`, up to the first that has diverged."""
        positions = self.to_positions(points)
        is_bounded = np.logical_and.accumulate((abs(positions) < 1e4).all(axis=1))
        path = self._format_path("L%.1f,%.1f", positions[is_bounded])
        self.data["paths"].append({"style": style, "d": path.replace("L", "M", 1)})

    def add_markers(self, points: ArrayLike, style: str, marker: int = 0) -> None:
        positions = self.to_positions(np.reshape(points, (-1, 2)))
        is_visible = (abs(positions - 0.5) < 0.6).all(axis=1)
        self._add_path(f"marker {style}", "M%.0f,%.0f" + MARKERS[marker], positions[is_visible])

    def add_samples(self, points: np.ndarray, labels: np.ndarray) -> None:
        """Add `points`, each with the color and marker of its class."""
        for label in range(labels.max() + 1):
            self.add_markers(points[labels == label], f"class{label}", label)

    def add_rectangles(self, bounds: ArrayLike, style: str) -> None:
        """Add a rectangle for each (left, bottom, right, top) in `bounds`."""
        positions = self.to_positions(np.reshape(bounds, (-1, 2, 2)))
        vertices = positions[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
        self._add_path(style, "M%.1f,%.1f" + "L%.1f,%.1f" * 3 + "z", vertices)

    def add_ellipse(self, center: np.ndarray, semi_axes: np.ndarray, style: str) -> None:
        """Add an ellipse. Each row of `semi_axes` is a vector from `center`."""
        positions = self.to_positions(center + UNIT_CIRCLE @ semi_axes)
        self._add_path(style, "M%.1f,%.1fC" + "%.1f,%.1f " * 12 + "z", positions[None])

    def add_regions(self, labels: np.ndarray, colors: Sequence[int] = range(len(MARKERS))) -> None:
        """Fill each cell of `make_grid` with the color of the class `colors[label]`."""
        size = round(len(labels) ** 0.5)
        # Without padding, the page's smoothing filter would round the corners of the view.
        padded = np.pad(labels.reshape(size, size), 2, mode="edge")
        for label, color in enumerate(colors[: labels.max() + 1]):
            rows, edges = np.nonzero(np.diff(padded == label, prepend=False, append=False))
            bounds = np.column_stack([edges[::2], rows[::2], edges[1::2], rows[::2] + 1])
            points = self.to_points((bounds.reshape(-1, 2) - 2) / size)
            self.add_rectangles(points, f"region class{color}")

    def add_text(self, point: ArrayLike, text: str, style: str = "") -> None:
        position = self.to_positions(point).round(4).tolist()
        self.data["texts"].append({"position": position, "text": text, "style": style})

    def add_handle(
        self, name: str, point: ArrayLike, text: str, corner_values: ArrayLike, style: str = ""
    ) -> None:
        """Add a handle for the `PointControl` `name`, which has `corner_values` at `CORNERS`."""
        position = self.to_positions(point)
        style += " clamped" * bool((abs(position - 0.5) > 0.501).any())
        style += " label-below" * bool(position[1] > 0.9)
        self.data["handles"].append(
            {"name": name, "position": position.clip(0, 1).round(4).tolist(), "text": text}
            | {"style": style, "corner_values": np.asarray(corner_values).tolist()}
        )

    def _format_path(self, pattern: str, positions: np.ndarray) -> str:
        """Repeat `pattern` for each row of `positions`. In SVG, y increases downward."""
        coordinates = (positions * [1, -1] + [0, 1]) * self.size
        return pattern * len(positions) % tuple(coordinates.ravel().tolist())

    def _add_path(self, style: str, pattern: str, positions: np.ndarray) -> None:
        self.data["paths"].append({"style": style, "d": self._format_path(pattern, positions)})
