import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from claims.drift import adjust_lighting, standardize_per_image
from normlab import datasets

EXPERIMENT = "drift"


def test_per_image_standardization_is_invariant_to_lighting():
    images = 2.0 * np.random.default_rng(0).integers(128, size=(5, 64))
    adjusted = adjust_lighting(images, contrast=0.5, brightness=60)
    assert_allclose(standardize_per_image(adjusted), standardize_per_image(images), atol=1e-5)


def test_verdicts_and_causes(result):
    assert [claim.verdict for claim in result.claims] == ["depends"] * 3
    assert all(claim.cause.confirmed for claim in result.claims)


@pytest.mark.parametrize(
    ("name", "model"), [("line", LinearRegression()), ("KNN", KNeighborsRegressor())]
)
def test_frozen_scaler_errors_match_sklearn_on_raw_windows(tables, name, model):
    windows = sliding_window_view(datasets.series()["gdp"].to_numpy(), 13)
    train, test = np.split(windows, [121 - 12])  # the training set is 60% of 203 quarters
    residuals = model.fit(train[:, :12], train[:, 12]).predict(test[:, :12]) - test[:, 12]
    expected = np.abs(residuals).mean() / np.abs(test[:, 12] - test[:, 11]).mean()
    errors = tables["errors"].query("series == 'gdp' and model == @name").set_index("ruler")
    assert_allclose(errors["error"][["frozen min-max", "frozen standard"]], expected, rtol=1e-6)


def test_longer_training_reduces_but_does_not_remove_the_error(tables):
    query = "series == 'co2' and ruler == 'frozen min-max' and model.str.startswith('tanh')"
    default = tables["errors"].query(query)["error"]
    longer = tables["longer"].query(query)["error"]
    assert 1 < longer.min() < longer.mean() < default.mean()


def test_division_by_255_is_compared_with_frozen_standardization(result):
    accuracy = result.tables["accuracy"].groupby("light").mean()
    losses = accuracy["frozen, one mean"] - accuracy["÷ 255"]
    evidence = result.get_claim("dividing-by-255-is-as-good").evidence
    assert {item.setting: item.measured for item in evidence} == pytest.approx(losses.to_dict())
    assert abs(losses["same light"]) < 2
    assert losses["dim"] < -10
    assert losses["each its own light"] > 10


def test_only_leaking_scalers_score_worse_without_future_values(tables):
    errors = tables["leaks"].groupby(["ruler", "model"]).mean()
    optimism = (errors["live"] - errors["tested"]).unstack()
    assert (optimism.loc[["frozen standard", "each window's own"]] == 0).all(axis=None)
    assert (optimism.loc[["the test years' own", "window and answer"]] > 0).all(axis=None)


def test_window_statistics_as_features_recover_most_of_the_accuracy(tables):
    frozen, per_window, with_statistics = tables["levels"].drop(columns=["series", "run"]).mean()
    assert frozen - per_window > 5
    assert 100 - per_window > 2 * (100 - frozen)  # stated in lesson 15
    assert frozen - with_statistics < (frozen - per_window) / 3


def test_normalization_cancels_only_changes_shared_along_its_axis(tables):
    accuracy = tables["accuracy"].groupby("light").mean()
    per_image = accuracy["each image's own"]
    per_batch = accuracy["batch norm, batch's own"]
    assert per_image[["haze", "each its own light"]].min() > 90 > per_image["lamp at one side"]
    assert per_batch[["haze", "lamp at one side"]].min() > 90 > per_batch["each its own light"]


def test_single_class_batch_fails_where_a_smaller_mixed_batch_does_not(tables):
    accuracy = tables["batches"].groupby("light").mean().loc["same light"]
    assert accuracy["A batch of one class"] < 20
    assert accuracy["A batch of 32"] > 90
