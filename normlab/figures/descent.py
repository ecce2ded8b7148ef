"""Plots of gradient descent on two weights: the contours of the loss, and the path."""

from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from normlab.figures.plots import label_line
from normlab.figures.style import FAINT, INK
from normlab.learning.zigzag import INITIAL_WEIGHTS, TARGET_WEIGHTS

CONTOUR_RADII = np.arange(20, 0, -1) / 5  # the contour of radius 1 passes through the start
MARKED_ITERATIONS = slice(41)  # these get a dot each, to show the step length


class QuadraticSurface(Protocol):
    """What defines the contours: a `LossSurface` or a `StoredDescent`."""

    @property
    def hessian(self) -> np.ndarray: ...
    @property
    def optimum(self) -> np.ndarray: ...


class StoredDescent:
    """One surface and its path, read from the tables of `claims.descent_paths`."""

    def __init__(
        self, surfaces: pd.DataFrame, paths: pd.DataFrame, view: str, variant: str
    ) -> None:
        self.row = surfaces.set_index(["view", "arm"]).loc[view, variant]
        xx, xy, yy = self.row[["curvature_across", "curvature_mixed", "curvature_up"]]
        self.hessian = np.array([[xx, xy], [xy, yy]])
        self.optimum = self.row[["best_across", "best_up"]].to_numpy(float)
        selected = paths[(paths["view"] == view) & (paths["arm"] == variant)]
        self.path = selected[["across", "up"]].to_numpy()


class LossSurfacePlot:
    """Contours on equal axes, darker where the loss is lower. A slider calls `update` per frame."""

    def __init__(self, axes: Axes, color: str) -> None:
        intensities = 0.85 * np.exp(-0.85 * CONTOUR_RADII)[:, None]
        tints = 1 - intensities * (1 - np.array(to_rgb(color)))
        self.axes = axes
        self.contours = EllipseCollection(0, 0, 0, units="xy", offset_transform=axes.transData)
        self.contours.set(fc=tints, ec=("white", 0.7), lw=0.6)
        axes.add_collection(self.contours, autolim=False)
        (self.path_line,) = axes.plot([], [], color=INK, ms=4.5, markevery=MARKED_ITERATIONS)
        (self.start_marker,) = axes.plot([], [], "o", ms=10, color=INK, mec="white")
        (self.optimum_marker,) = axes.plot([], [], "*", ms=19, color="white", mec=INK, mew=1.2)
        self.artists = [self.contours, self.path_line, self.start_marker, self.optimum_marker]
        axes.set(aspect="equal", facecolor=tints[0])
        axes.spines[:].set_visible(False)
        axes.locator_params(nbins=4)

    def update(self, surface: QuadraticSurface, path: np.ndarray) -> None:
        """Draw `surface` and a `path` of shape (n_iter + 1, 2)."""
        # A contour is an ellipse whose axes are the eigenvectors, scaled by 1 / √eigenvalue.
        eigenvalues, eigenvectors = np.linalg.eigh(surface.hessian)
        error = path[0] - surface.optimum
        diameters = 2 * np.sqrt(error @ surface.hessian @ error / eigenvalues)
        widths, heights = np.outer(diameters, CONTOUR_RADII)
        angle = np.degrees(np.arctan2(eigenvectors[1, 0], eigenvectors[0, 0]))
        centers = np.tile(surface.optimum, (len(CONTOUR_RADII), 1))
        self.contours.set(widths=widths, heights=heights, angles=angle, offsets=centers)
        # A path that crosses the view many times needs a thin line, or it fills the view.
        is_dense = abs(np.diff(path, axis=0)).sum() / np.ptp(path, axis=0).sum() > 12
        self.path_line.set(data=path.T, marker="" if is_dense else "o", lw=0.7 if is_dense else 1.4)
        self.start_marker.set_data(*path[:1].T)
        self.optimum_marker.set_data(*surface.optimum[:, None])

    def is_too_thin(self) -> bool:
        """Return whether the contour through the start is thinner than a line in this view."""
        minor_axis = np.asarray(self.contours.get_heights()).max() / CONTOUR_RADII.max()
        return bool(minor_axis < np.ptp(self.axes.get_ylim()) / 200)

    def set_view(self, points: np.ndarray, aspect_ratio: float, margin: float = 0.1) -> None:
        """Center `points` in a view whose width is `aspect_ratio` times its height."""
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        sides = np.array([aspect_ratio, 1])
        half_size = (0.5 + margin) * sides * (np.ptp(points, axis=0) / sides).max()
        xlim, ylim = np.column_stack([center - half_size, center + half_size])
        self.axes.set(xlim=xlim, ylim=ylim)


def draw_loss_surface(
    axes: Axes,
    surface: QuadraticSurface,
    path: np.ndarray,
    color: str,
    aspect_ratio: float = 1,
    margin: float = 0.1,
) -> LossSurfacePlot:
    """Draw the contours and the path, with the entire path and the optimum in view."""
    plot = LossSurfacePlot(axes, color)
    plot.update(surface, path)
    plot.set_view(np.vstack([path, surface.optimum]), aspect_ratio, margin)
    return plot


def draw_weight_plane(axes: Axes, color: str) -> tuple[Line2D, Polygon]:
    """Mark the zigzag's start and target. Return an empty path and the same-sign quadrants."""
    x, y = np.array([[0, 9, 9, 0, 0, -9, -9], [0, 0, 9, 9, -9, -9, 0]]) + INITIAL_WEIGHTS[:, None]
    (quadrants,) = axes.fill(x, y, color=FAINT, lw=0)
    (path,) = axes.plot([], [], "o-", color=color, lw=1.5, ms=4.5)
    axes.plot(*INITIAL_WEIGHTS, "o", color=INK, ms=9, zorder=3)
    axes.plot(*TARGET_WEIGHTS, "*", color=INK, ms=17, zorder=3)
    label_line(axes, "start", (INITIAL_WEIGHTS[0], INITIAL_WEIGHTS[1]), INK, (-8, 11))
    label_line(axes, "goal", (TARGET_WEIGHTS[0], TARGET_WEIGHTS[1]), INK, (10, -11))
    axes.set(xlim=(-2, 2), ylim=(-2, 2), xlabel="weight 1", ylabel="weight 2")
    axes.set(aspect="equal", xticks=range(-2, 3), yticks=range(-2, 3))
    return path, quadrants
