import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import normlab
from claims.leakage import compute_batch_statistics, measure_refit_losses
from normlab import datasets
from normlab.model_selection.benchmark import make_stratified_folds
from normlab.model_selection.splitters import make_random_splits

EXPERIMENT = "leakage"


def score_without_and_with_leakage(X, y, cv):
    knn = KNeighborsClassifier()
    without_leakage = cross_val_score(make_pipeline(StandardScaler(), knn), X, y, cv=cv)
    with_leakage = cross_val_score(knn, StandardScaler().fit_transform(X), y, cv=cv)
    return [without_leakage.mean(), with_leakage.mean()]


def test_batch_statistics_match_standard_scaler():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(size=30), np.full(30, 0.1)]
    batch_ids = np.append(rng.integers(3, size=29), 3)  # the last batch has one sample
    mean, std = compute_batch_statistics(X, batch_ids)
    for mask in batch_ids == np.arange(4)[:, None]:
        expected = StandardScaler().fit_transform(X[mask])
        assert_allclose(((X - mean) / std)[mask], expected, atol=1e-12)


def test_refit_losses_match_refitted_standard_scaler():
    X, y = map(np.asarray, datasets.wine())
    train = np.arange(0, 178, 2)
    test = np.arange(1, 178, 2)
    scaler = StandardScaler().fit(X[train])
    model = KNeighborsClassifier().fit(scaler.transform(X[train]), y[train])
    baseline = model.score(scaler.transform(X[test]), y[test])
    order = np.random.default_rng(0).permutation(len(test))
    batches_by_scheme = {
        "All at once": [test],
        "Ten at a time": [test[order % 8 == index] for index in range(8)],  # of 11 or 12 samples
        "One class at a time": [test[y[test] == label] for label in range(3)],
        "One row at a time": test[:, None],
    }
    losses = measure_refit_losses(X, y, train, test, np.random.default_rng(0))
    for scheme, batches in batches_by_scheme.items():
        y_pred = model.predict(np.vstack([StandardScaler().fit_transform(X[b]) for b in batches]))
        accuracy = np.mean(y_pred == y[np.concatenate(batches)])
        assert losses[scheme] == pytest.approx(baseline - accuracy)


def test_verdicts_and_causes(result, get_verdicts):
    assert get_verdicts(result) == {
        "scaling-before-split-inflates": "depends",
        "refitting-on-test-breaks": "holds",
    }
    assert all(claim.cause.confirmed for claim in result.claims)


def test_wine_scores_match_sklearn(tables):
    X, y = map(np.asarray, datasets.wine())
    cv = make_random_splits(y, 20, seed=0, stratify=False)
    scores = tables["inflation"].set_index(["data", "scaler"])[["honest", "leaky"]]
    assert_allclose(
        scores.loc["Shuffled wines", "standard"], score_without_and_with_leakage(X, y, cv)
    )


def test_corpus_scores_match_sklearn(tables):
    sonar = datasets.corpus()["sonar"]
    _, y = np.unique(sonar.y, return_inverse=True)
    expected = score_without_and_with_leakage(sonar.X.to_numpy(), y, make_stratified_folds(y, 0))
    query = "data == '30 real tables' and scaler == 'standard' and repeat == 'sonar'"
    assert_allclose(tables["gains"].query(query)[["honest", "leaky"]], [expected])


def test_forecasts_beat_chance_only_with_leakage(tables):
    accuracy = tables["inflation"].set_index("data").loc["Simulated prices"]
    assert accuracy["honest"].between(0.47, 0.53).all()
    assert (accuracy["leaky"] > 0.6).all()


def test_time_order_is_rejected_as_the_cause(tables):
    gains = tables["causes"]
    ablations = dict(gains[["Trained and tested on the same days"]])
    assert not normlab.Cause("Time order.", "gain", gains["As it is"], ablations).confirmed


def test_only_the_worst_batch_of_each_dataset_counts_towards_the_verdict(result):
    evidence = result.get_claim("refitting-on-test-breaks").evidence
    for dataset_name, n_batches in {"30 real tables": 4, "New tumours": 6}.items():
        items = [item for item in evidence if item.setting.startswith(dataset_name)]
        assert len(items) == n_batches
        counted = [item for item in items if item.role == "setting" and item.clear]
        assert counted == [max(items, key=lambda item: item.measured)]
    controls = [item.setting for item in evidence if item.role == "control"]
    assert controls == ["30 real tables, all at once", "New tumours, 37% malignant as in training"]


def test_batches_of_ten_lose_a_few_percentage_points(tables):
    assert 2 < tables["batches"]["Ten at a time"].mean() < 5


def test_user_data_is_the_only_setting():
    fuel = datasets.corpus()["fuel"]
    result = normlab.run(EXPERIMENT, data=fuel.X.assign(mpg=fuel.y), target="mpg", splits=3)
    settings = [item.setting for claim in result.claims for item in claim.evidence]
    assert all(setting.startswith(result.data) for setting in settings)
    assert not any(claim.cause for claim in result.claims)  # five folds are too few to test one
    assert list(result.figures) == ["inflation", "batches"]


def test_user_data_without_target_raises():
    with pytest.raises(normlab.UserError, match="--target"):
        normlab.run(EXPERIMENT, data=datasets.corpus()["fuel"].X)
