import numpy as np
import pytest

from normlab.figures import panels, render_png
from normlab.figures.descent import CONTOUR_RADII, draw_loss_surface
from normlab.learning.loss_surface import LossSurface


def test_ellipses_are_loss_contours_on_equal_axes():
    X = np.random.default_rng(0).normal(size=(30, 2)) @ [[1, 2], [0, 1]]
    surface = LossSurface.from_centered_data(X, X @ [1, -2])
    path = surface.descend(surface.optimal_learning_rate, 20).history
    figure, axes = panels("A surface")
    plot = draw_loss_surface(axes, surface, path, "red", aspect_ratio=2)
    render_png(figure, dpi=figure.dpi)
    origin, corner = axes.transData.transform([[0, 0], [1, 1]])
    x_scale, y_scale = corner - origin
    assert x_scale == pytest.approx(y_scale)
    circle = np.array([[1, 0], [0, 1], [0.6, 0.8], [-0.8, 0.6]])
    for radius, matrix in zip(CONTOUR_RADII, plot.contours.get_transforms(), strict=True):
        points = surface.optimum + circle @ matrix[:2, :2].T
        assert surface.compute_relative_loss(points) == pytest.approx(radius**2)
