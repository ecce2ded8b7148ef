"""Each scene's results against independent oracles, and its challenges."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, softmax
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from normlab import make_scaler
from normlab.course.build.runtime import collect_sources
from normlab.course.playground import frames
from normlab.course.playground.frames import compute_final_frame
from normlab.course.playground.scenes import SCENES
from normlab.course.playground.scenes.neighbors import map_to_features, map_to_positions
from normlab.course.playground.scenes.network import get_trainer
from normlab.course.playground.url_state import parse_fragment

SOLUTIONS = {
    "valley": ["unit=15", "rate=1.1", "optimizer=momentum&memory=0.6"],
    "neighbours": [
        "point=0.56,0.1",
        "scaler=minmax&outlier=0.5,1",
        "model=k-means&scaler=quantile&outlier=0.5,1",
    ],
    "components": ["unit=100000", "unit=4000", "scaler=pareto&unit=1"],
    "penalty": ["unit=1000", "unit=1000&strength=1", "strength=200"],
    "network": ["unit=1", "scaler=minmax", "norm=batch"],
}


def compute_results(fragment):
    """Return the dataset and the raw and scaled results, after any training has finished."""
    compute_final_frame(fragment)
    return frames.compute_results(parse_fragment(fragment))


def compute_axis_span(ticks):
    positions = [position for position, _ in ticks]
    values = [float(label.replace("−", "-")) for _, label in ticks]
    return np.polyfit(positions, values, 1)[0]


@pytest.mark.parametrize("scene_name", SCENES)
def test_challenges_start_unsolved_and_are_solvable(scene_name):
    assert compute_final_frame(f"scene={scene_name}")["solved"] == [False] * 3
    for index, solution in enumerate(SOLUTIONS[scene_name]):
        assert compute_final_frame(f"scene={scene_name}&{solution}")["solved"][index], solution


@pytest.mark.parametrize(
    ("fragment", "index"),
    [
        ("scene=network&rate=0.3", 0),
        ("scene=network&rate=0.003", 1),
        ("scene=neighbours&model=k-means&clusters=6&outlier=1,1", 2),
    ],
)
def test_challenge_rejects_solution_that_its_explanation_does_not_cover(fragment, index):
    assert not compute_final_frame(fragment)["solved"][index]


def test_each_lesson_has_at_most_one_scene():
    numbers = [number for scene in SCENES.values() for number in scene.lessons]
    assert len(numbers) == len(set(numbers))


@pytest.mark.parametrize("scaler_name", ["standard", "minmax", "whiten"])
def test_gradient_descent_matches_closed_form_from_equal_predictions(scaler_name):
    dataset, *runs = compute_results(f"scaler={scaler_name}&rate=0.8&start=0.7,-2")
    initial_predictions = []
    for run in runs:
        X = make_scaler(run.scaler_name).fit_transform(dataset.X)
        optimum = LinearRegression().fit(X, dataset.y).coef_
        X = X - X.mean(axis=0)
        hessian = X.T @ X / len(X)
        contraction = np.eye(2) - 0.8 * 2 / np.trace(hessian) * hessian
        initial_error = run.weights[0] - optimum
        errors = [np.linalg.matrix_power(contraction, n) @ initial_error for n in range(301)]
        assert run.weights == pytest.approx(optimum + errors)
        losses = ((X @ np.transpose(errors)) ** 2).mean(axis=0) / dataset.y.var()
        assert run.n_iter == np.argmax(losses <= 1e-4)
        initial_predictions.append(X @ run.weights[0])
    assert initial_predictions[0] == pytest.approx(initial_predictions[1])


def test_default_momentum_accelerates_raw_descent():
    _, raw_without_momentum, _ = compute_results("")
    _, raw, scaled = compute_results("optimizer=momentum")
    assert scaled.n_iter < raw.n_iter < raw_without_momentum.n_iter


@pytest.mark.parametrize("momentum", [0.1, 0.5, 0.6, 0.9])
@pytest.mark.parametrize("rate", [0.1, 1, 1.9])
def test_oscillation_is_reported_iff_convergence_rate_is_sqrt_momentum(momentum, rate):
    fragment = f"optimizer=momentum&memory={momentum}&rate={rate}"
    convergence_rates = [
        abs(np.roots([1, run.learning_rate * eigenvalue - 1 - momentum, momentum])).max()
        for run in compute_results(fragment)[1:]
        for eigenvalue in np.linalg.eigvalsh(run.surface.hessian)
    ]
    is_reported = "swing" in compute_final_frame(fragment)["summary"]
    assert is_reported == np.allclose(convergence_rates, momentum**0.5)


def test_handle_position_maps_back_to_control_value_in_both_panels():
    for panel in compute_final_frame("scaler=whiten&start=0.4,-0.3")["panels"]:
        [handle] = panel["plots"][0]["handles"]
        origin, *corners = np.array(handle["corner_values"])
        value = origin + handle["position"] @ (corners - origin)
        assert value == pytest.approx([0.4, -0.3], abs=2e-3)


def test_contour_plots_have_equal_axes():
    for panel in compute_final_frame("unit=300")["panels"]:
        plot = panel["plots"][0]
        x_span, y_span = map(compute_axis_span, plot["ticks"])
        assert x_span / y_span == pytest.approx(plot["aspect"], rel=1e-3)


def test_knn_and_kmeans_match_scikit_learn():
    fragment = "scene=neighbours&scaler=minmax&k=5&outlier=0.4,0.9"
    dataset, _, knn_fit = compute_results(fragment)
    assert map_to_features(map_to_positions(dataset.X), dataset.X) == pytest.approx(dataset.X)
    X = np.vstack([dataset.X, map_to_features(np.array([0.4, 0.9]), dataset.X)])
    scaler = MinMaxScaler().fit(X)

    knn = KNeighborsClassifier(5).fit(scaler.transform(X), [*dataset.labels, 0])
    positions = np.random.default_rng(0).random((200, 2))
    expected = knn.predict(scaler.transform(map_to_features(positions, dataset.X)))
    assert (knn_fit.predict(positions) == expected).all()
    leave_one_out_accuracy = (knn.predict(None)[:-1] == dataset.labels).mean()
    assert knn_fit.accuracy == pytest.approx(leave_one_out_accuracy, abs=0.006)

    _, _, kmeans_fit = compute_results(f"{fragment}&model=k-means")
    clusters = KMeans(3, n_init=30, random_state=0).fit_predict(scaler.transform(X))
    purity = contingency_matrix(dataset.labels, clusters[:-1]).max(axis=0).sum() / len(dataset.X)
    assert kmeans_fit.accuracy == pytest.approx(purity, abs=0.012)


def test_pca_matches_scikit_learn():
    dataset, raw, scaled = compute_results("scene=components&unit=2000")
    pca = PCA().fit(dataset.X)
    assert raw.explained_variance_ratio == pytest.approx(pca.explained_variance_ratio_)
    assert np.cos(np.radians(raw.angle)) == pytest.approx(abs(pca.components_[0, 0]))
    correlation = np.corrcoef(dataset.X.T)[0, 1]
    assert scaled.angle == pytest.approx(45)
    assert scaled.explained_variance_ratio[0] == pytest.approx((1 + abs(correlation)) / 2)


def test_l1_fits_satisfy_optimality_conditions():
    dataset, raw, scaled = compute_results("scene=penalty&unit=1000")
    X = StandardScaler().fit_transform(dataset.X)
    y = dataset.labels == 0
    for fit in raw, scaled:
        logits = X @ fit.coefficients
        intercept = brentq(lambda b, logits=logits: (y - expit(logits + b)).sum(), -50, 50)
        subgradient = X.T @ (y - expit(logits + intercept)) / fit.penalties
        assert subgradient[fit.support] == pytest.approx(np.sign(fit.coefficients[fit.support]))
        assert (abs(subgradient[~fit.support]) < 1).all()
    assert raw.penalties == pytest.approx(10 / dataset.X.std(axis=0))


def test_only_the_raw_l1_fit_depends_on_the_unit():
    _, raw_tonnes, scaled_tonnes = compute_results("scene=penalty&unit=1000")
    _, raw_kilograms, scaled_kilograms = compute_results("scene=penalty")
    assert scaled_kilograms.coefficients == pytest.approx(scaled_tonnes.coefficients)
    assert raw_kilograms.support[0]
    assert not raw_tonnes.support[0]


def test_network_metrics_match_manual_forward_pass():
    dataset, raw, _ = compute_results("scene=network&step=95")
    (W1, b1), (W2, b2) = raw.trainer.network.get_linear_parameters(raw.trainer.weights[95])
    hidden = np.tanh(dataset.X @ W1 + b1)
    assert raw.loss == pytest.approx(log_loss(dataset.labels, softmax(hidden @ W2 + b2, axis=1)))
    assert raw.saturated_fraction == (1 - hidden**2 <= 1 / 8).mean()
    updates = np.diff(np.array(raw.trainer.weights[55:96])[:, :16], axis=0)
    first, second = np.split(np.sign(updates), 2, axis=1)
    assert raw.same_sign_fraction == (first * second >= 0)[(first != 0) | (second != 0)].mean()


def test_infinite_initial_loss_is_not_reported_as_divergence():
    frame = compute_final_frame("scene=network&unit=0.001&activation=ReLU&step=0")
    assert "raw network has a loss too large to compute" in frame["summary"]
    assert frame["panels"][0]["headline"].startswith("gets")


def test_resumed_training_equals_uninterrupted_training():
    prefix = "scene=network&optimizer=Adam&norm=batch&step="
    expected = compute_final_frame(f"{prefix}130")
    get_trainer.cache_clear()
    for step in 7, 55, 20, 170:
        compute_final_frame(f"{prefix}{step}")
    assert compute_final_frame(f"{prefix}130") == expected


@pytest.mark.slow
def test_bundled_modules_compute_every_scene_with_numpy_alone(builtin_datasets, tmp_path):
    for path, source in collect_sources(frames.__name__).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(source, encoding="utf-8")
    (tmp_path / "normlab/__init__.py").touch()
    program = f"""import json, sys
sys.modules.update(dict.fromkeys(["scipy", "pandas", "sklearn", "matplotlib", "IPython"]))
import {frames.__name__} as frames
frames.register_datasets(json.load(sys.stdin))
print(json.dumps([frames.compute_final_frame("scene=" + s)["summary"] for s in frames.SCENES]))"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=json.dumps(builtin_datasets), cwd=tmp_path, text=True
    )
    expected = [compute_final_frame(f"scene={name}")["summary"] for name in SCENES]
    assert json.loads(output) == expected
