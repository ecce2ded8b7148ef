"""Two distance-based models: k-nearest neighbors and k-means."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from normlab.course.playground.controls import ChoiceControl, PointControl, SliderControl
from normlab.course.playground.dataset import SceneDataset
from normlab.course.playground.plot import CORNERS, MAIN_ASPECT, WIDE_ASPECT, SvgPlot, compute_ticks
from normlab.course.playground.scene import Challenge, Params, Playback, Scene, ScenePanel
from normlab.formatting import format_percent
from normlab.learning import neighbors
from normlab.scalers import make_scaler

MARGIN_START = 0.86  # the position beyond which the axes are compressed
MARGIN_RANGE_RATIO = 50  # the margin ends about this many data ranges away
MAX_DISTANCE_COUNT = 450_000  # from grid cells to samples; more would make dragging lag
QUERY_CONTROL = PointControl("point", "The point", (0.56, 0.3), 0, 1)


class NeighborsFit(NamedTuple):
    scaler_name: str
    X: np.ndarray  # scaled, with the outlier last
    query: np.ndarray  # scaled
    predict: Callable[[np.ndarray], np.ndarray]  # maps plot positions to classes or clusters
    class_map: list[int]  # the class for each output of `predict`
    neighbor_indices: np.ndarray  # into X; empty for k-means
    query_label: int
    accuracy: float  # without the outlier; leave-one-out for KNN, and purity for k-means
    distance_fraction: float  # the first feature's fraction of the squared distances


def map_to_positions(X: np.ndarray) -> np.ndarray:
    """Return the plot positions of the samples, which lie from 0 to MARGIN_START."""
    return 0.04 + (MARGIN_START - 0.08) * (X - X.min(axis=0)) / np.ptp(X, axis=0)


def map_to_features(positions: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Invert `map_to_positions`. The margin is exponential, so a far outlier stays in view."""
    margin_fraction = np.maximum(positions - MARGIN_START, 0) / (1 - MARGIN_START)
    offsets = (positions - 0.04) / (MARGIN_START - 0.08) + MARGIN_RANGE_RATIO**margin_fraction - 1
    return X.min(axis=0) + offsets * np.ptp(X, axis=0)


def compute_result(dataset: SceneDataset, params: Params, scaler_name: str) -> NeighborsFit:
    """Fit the scaler and the model to the samples and the outlier, which has class 0."""
    X_raw = np.vstack([dataset.X, map_to_features(np.array(params.outlier), dataset.X)])
    labels = np.append(dataset.labels, 0)
    scaler = make_scaler(scaler_name).fit(X_raw)
    X = scaler.transform(X_raw)
    k = min(params.k, len(dataset.X))
    centers = neighbors.fit_kmeans(X, params.clusters) if params.model == "k-means" else None

    def predict(positions: np.ndarray) -> np.ndarray:
        points = scaler.transform(map_to_features(positions, dataset.X))
        if centers is None:
            return neighbors.predict_knn(points, X, labels, k)
        return neighbors.assign_clusters(points, centers)

    query = scaler.transform(map_to_features(np.array([params.point]), dataset.X))
    if centers is None:
        predictions = neighbors.predict_knn_leave_one_out(X, labels, k)
        class_map = [*range(labels.max() + 1)]
        [indices] = neighbors.find_nearest(neighbors.compute_squared_distances(query, X), k)
    else:
        predictions = neighbors.assign_clusters(X, centers)
        clusters = (labels[predictions == cluster] for cluster in range(len(centers)))
        class_map = [int(np.bincount(members, minlength=1).argmax()) for members in clusters]
        indices = np.array([], int)
    query_label = class_map[predict(np.array([params.point]))[0]]
    accuracy = (np.take(class_map, predictions) == labels)[:-1].mean()
    fraction = neighbors.compute_distance_contributions(X[:-1])[0]
    return NeighborsFit(
        scaler_name, X, query[0], predict, class_map, indices, query_label, accuracy, fraction
    )


def draw_panel(dataset: SceneDataset, params: Params, fit: NeighborsFit) -> ScenePanel:
    plots = [plot_decision_regions(dataset, params, fit), plot_distances(dataset, fit)]
    return ScenePanel(f"gets {fit.accuracy:.0%} right", plots)


def plot_decision_regions(dataset: SceneDataset, params: Params, fit: NeighborsFit) -> SvgPlot:
    """Plot the model's predictions on raw axes, which are the same in both panels."""
    x_ticks, y_ticks = (
        [(MARGIN_START * (x - low) / (high - low), text) for x, text in compute_ticks(low, high)]
        for low, high in map_to_features(np.array([[0], [MARGIN_START]]), dataset.X).T
    )
    labels = [feature.format_label() for feature in dataset.features]
    query_class = dataset.class_names[fit.query_label]
    alt = f"The regions of {params.model}. The point is given {query_class}."
    plot = SvgPlot((0, 0), (1, 1), MAIN_ASPECT, labels, alt, (x_ticks, y_ticks))
    grid_size = min(int((MAX_DISTANCE_COUNT / len(fit.X)) ** 0.5), 64)
    plot.add_regions(fit.predict(plot.make_grid(grid_size)), fit.class_map)
    plot.add_rectangles([(MARGIN_START, 0, 1, MARGIN_START), (0, MARGIN_START, 1, 1)], "margin")
    plot.add_text((0, (1 + MARGIN_START) / 2), "far out", "right muted")
    positions = np.vstack([map_to_positions(dataset.X), params.outlier])
    segments = [(params.point, neighbor) for neighbor in positions[fit.neighbor_indices]]
    plot.add_line(np.reshape(segments, (-1, 2)), "line")
    plot.add_samples(positions[:-1], dataset.labels)
    plot.add_handle("outlier", params.outlier, "outlier", CORNERS, "class0")
    plot.add_handle("point", params.point, query_class, CORNERS)
    return plot


def plot_distances(dataset: SceneDataset, fit: NeighborsFit) -> SvgPlot:
    """Plot the scaled samples on equal axes, so that distances appear as the model sees them."""
    x_label, y_label = (feature.format_label(fit.scaler_name) for feature in dataset.features)
    labels = x_label, f"{y_label}: true distances, on equal axes"
    percent = format_percent(fit.distance_fraction)
    alt = f"On equal axes, {dataset.features[0].name} makes {percent} of the squared distances."
    plot = SvgPlot.with_equal_axes(fit.X[:-1], WIDE_ASPECT, labels, alt)
    plot.add_samples(fit.X[:-1], dataset.labels)
    if len(fit.neighbor_indices):
        radius = np.linalg.norm(fit.X[fit.neighbor_indices] - fit.query, axis=1).max()
        plot.add_ellipse(fit.query, radius * np.eye(2), "line")
    plot.add_markers(fit.query, "current")
    return plot


def describe_results(
    dataset: SceneDataset, params: Params, raw: NeighborsFit, scaled: NeighborsFit
) -> str:
    method = "from their neighbours" if params.model == "KNN" else "by their cluster"
    return (
        f"Raw, {dataset.features[0].name} makes {format_percent(raw.distance_fraction)} of the "
        f"squared distances, and {params.model} names the class of {raw.accuracy:.0%} of the rows "
        f"{method}. Scaled, it makes {format_percent(scaled.distance_fraction)}, and "
        f"{params.model} gets {scaled.accuracy:.0%}."
    )


SCENE = Scene(
    title="Neighbours",
    question="Who counts as near?",
    guide="The tint is the model's answer at each place. Drag the black point to see its "
    f"neighbours. Drag the outlier into the margin, which reaches {MARGIN_RANGE_RATIO} times as "
    "far as the data. Play runs through the units.",
    lessons=[1, 3, 8],
    target_kind="classification",
    has_legend=True,
    controls=[
        SliderControl.for_unit(1.0, -3, 5),
        ChoiceControl.for_scaler("standard", "minmax", "robust", "maxabs", "quantile"),
        ChoiceControl("model", "Model", "KNN", ["KNN", "k-means"]),
        SliderControl(
            "k", "Neighbours", 9, range(1, 26, 2), is_enabled=lambda params: params.model == "KNN"
        ),
        SliderControl(
            "clusters", "Clusters", 3, range(2, 7), is_enabled=lambda params: params.model != "KNN"
        ),
        QUERY_CONTROL,
        PointControl("outlier", "The outlier", (0.76, 0.76), 0, 1),
    ],
    playback=Playback("unit", seconds=12),
    compute_result=compute_result,
    draw_panel=draw_panel,
    describe_results=describe_results,
    challenges=[
        Challenge(
            "Drag the black point to a place where raw and scaled give it different classes.",
            lambda params, raw, scaled: (
                params.point != QUERY_CONTROL.default and raw.query_label != scaled.query_label
            ),
            "The same wines and the same model: only the meaning of near has changed.",
        ),
        Challenge(
            "With KNN and min-max, move the outlier in one column until scaled gets under 75%.",
            lambda params, raw, scaled: (
                (params.model, params.scaler) == ("KNN", "minmax")
                and max(params.outlier) > MARGIN_START
                and scaled.accuracy < 0.745
            ),
            "One row set a column's range, and squeezed all the others together. Try robust.",
        ),
        Challenge(
            "With 3 clusters and the outlier at the far edge, find a scaler with which k-means "
            "gets over 75%.",
            lambda params, raw, scaled: (
                (params.model, params.clusters) == ("k-means", 3)
                and max(params.outlier) > 0.97
                and scaled.accuracy > 0.755
            ),
            "Robust scaling leaves the outlier far away, where it takes a cluster for itself. "
            "Quantile scaling puts it next to the last real row.",
        ),
    ],
)
