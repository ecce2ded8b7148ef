"""The recommendation, its prior, and the pipeline and code that implement it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler
from sklearn.svm import SVC

from normlab import UserError, compare
from normlab.advisor.config import DEFAULT_SCALERS
from normlab.advisor.prior import (
    compute_posterior,
    compute_prior_row,
    estimate_covariance,
    estimate_prior_moments,
    load_prior,
)
from normlab.advisor.recommendation import recommend_pair
from normlab.advisor.significance import FoldScores
from normlab.datasets import corpus
from normlab.tables.io.conversion import convert_frame

NO_PROBLEMS = pd.DataFrame(columns=["model", "scaler", "folds", "reason"])
FAST_OPTIONS = {"scalers": ["standard"], "models": ["knn"]}


def recommend_from_means(means, noise_std, model="knn", unit=1, seed=0):
    """Return the advice for 15 simulated folds that have exactly these means."""
    noise = np.random.default_rng(seed).normal(0, noise_std, (len(means), 15))
    noise -= noise.mean(axis=1, keepdims=True)
    scores = {(model, name): unit * (means[name] + noise[i]) for i, name in enumerate(means)}
    return recommend_pair(FoldScores(scores, np.zeros(15), 0.25), NO_PROBLEMS, "accuracy")


@pytest.mark.parametrize(
    ("means", "noise_std", "expected"),
    [
        ({"none": 0.7, "standard": 0.9, "robust": 0.901}, 0.03, "standard"),
        ({"none": 0.7, "standard": 0.9, "robust": 0.93}, 0.03, "robust"),  # not significant
        ({"none": 0.81, "standard": 0.8}, 0.05, "standard"),  # the prior outweighs weak evidence
        ({"none": 0.81, "standard": 0.8}, 0.001, "none"),
        ({"none": 0.9, "standard": 0.9, "yeojohnson": 0.9}, 0, "standard"),
        ({"none": 0.7, "standard": 0.719, "yeojohnson": 0.714}, 0.05, "standard"),
        ({"none": 0.7, "standard": 0.8, "custom": 0.9}, 0.02, "custom"),
        ({"none": 0.7, "standard": 0.8, "robust": 0.85, "unit": -1e6}, 0.01, "robust"),
        ({"none": 0.7, "standard": np.nan, "robust": 0.9}, 0.01, "robust"),
        ({"none": np.nan, "standard": 0.9}, 0.01, "standard"),
    ],
)
@pytest.mark.parametrize("model", ["knn", "custom"])
def test_best_expected_score_is_recommended_in_any_unit(means, noise_std, expected, model):
    for unit in 1, 1e9:
        assert recommend_from_means(means, noise_std, model, unit).choice == (model, expected)


@pytest.mark.parametrize("model", ["svm", "tree"])
def test_scaler_below_standard_is_never_recommended(model):
    for seed in range(15):
        scores = np.random.default_rng(seed).normal(0.8, 0.01, 8)
        means = dict(zip(DEFAULT_SCALERS, scores, strict=True))
        _, scaler = recommend_from_means(means, 0.04, model, seed=seed).choice
        assert means[scaler] >= means["standard"]


def test_less_noise_raises_win_probability():
    means = {"none": 0.7, "standard": 0.8, "robust": 0.83}
    noisy, precise = (recommend_from_means(means, noise_std) for noise_std in (0.03, 0.003))
    assert 0.5 < noisy.win_probabilities["knn"] < 0.95 < precise.win_probabilities["knn"]
    assert "over 90%" in precise.details[0]


def test_posterior_of_two_pairs_is_precision_weighted_mean():
    rng = np.random.default_rng(0)
    means = {"none": 0.8, "standard": 0.7}
    scores = {("svm", scaler): rng.normal(mean, 0.05, 15) for scaler, mean in means.items()}
    folds = pd.DataFrame(scores)
    contrast = np.array([-1, 1])
    observed = contrast @ folds.mean()
    noise_variance = contrast @ estimate_covariance(folds) @ contrast * (1 / 15 + 0.25)
    mean, covariance = estimate_prior_moments(load_prior(), folds.columns)
    prior_mean = contrast @ mean
    prior_variance = contrast @ covariance @ contrast
    scale = observed**2 / (prior_mean**2 + prior_variance)
    precisions = [1 / noise_variance, 1 / (scale * prior_variance)]
    expected = np.average([observed, np.sqrt(scale) * prior_mean], weights=precisions)
    posterior = compute_posterior(FoldScores(scores, np.zeros(15), 0.25), load_prior())
    assert contrast @ posterior.means == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", load_prior().index)
def test_prior_matches_recomputed_scores(name):
    prior = load_prior()
    scores = compute_prior_row(corpus()[name])
    assert list(prior.index) == list(corpus()) and list(prior) == list(scores.index)
    errors = abs(scores - prior.loc[name])  # ties and unconverged fits depend on the machine
    assert errors.median() < 0.001 and errors.max() < 0.03


def make_sensor_table(rng, n_rows):
    """Return readings with -200 for a missing value, prices as text, and an ID."""
    table = pd.DataFrame(rng.normal(50, 5, (n_rows, 3)), columns=["a", "b", "price"])
    table["contract"] = rng.choice(["1 year", "2 years", "monthly"], n_rows)
    table["y"] = table[["a", "b", "price"]].sum(axis=1) + 9 * (table["contract"] == "1 year")
    table.loc[rng.random(n_rows) < 0.1, "a"] = -200
    return table.assign(price=table["price"].map("${:.2f}".format), id=range(n_rows))


def test_pipeline_and_code_accept_unparsed_rows(rng, run_code, capsys):
    train, test = (make_sensor_table(rng, 200) for _ in range(2))
    comparison = compare(train, "y", scalers=["standard"], models=["ridge"])
    X_test = test.drop(columns=["y", "id"]).iloc[:, ::-1]
    pipeline = pickle.loads(pickle.dumps(comparison.pipeline))
    assert pipeline.score(X_test, test["y"]) > 0.95
    records = X_test[:8].rename(columns={"a": " A"}).to_dict("records")
    predictions = [pipeline.predict([record])[0] for record in records]
    assert predictions == pytest.approx(pipeline.predict(X_test)[:8])
    assert np.isfinite(pipeline.predict(X_test[:1].assign(price=None, b=" ", contract="new")))
    with pytest.raises(UserError, match="'b'"):
        pipeline.predict(X_test.drop(columns="b"))

    rebuilt = run_code(comparison.code, X=train)["pipeline"]
    assert rebuilt.predict(X_test) == pytest.approx(pipeline.predict(X_test))
    mean = comparison.fold_scores.by_pair[comparison.advice.choice].mean()
    assert capsys.readouterr().out == f"R² on held-out rows: {round(mean, 3)}\n"


def test_pipeline_rejects_another_unit(rng, run_code):
    mass = rng.integers(50, 100, 60)
    X = pd.DataFrame({"mass": [f"{value} kg" for value in mass], "age": [*range(59), "9 approx"]})
    comparison = compare(X, mass + rng.normal(size=60), scalers="standard", models="ridge", cv=3)
    X_new = pd.DataFrame({"mass": ["70 kg", 70, "70kg"], "age": 30})
    in_pounds = (
        X_new.assign(mass=["70 kg", "154 lb", 70]),
        convert_frame(X_new.assign(mass="154 lb")),
    )
    for pipeline in comparison.pipeline, run_code(comparison.code, X=X, y=mass)["pipeline"]:
        assert pipeline.predict(X) == pytest.approx(mass, abs=1.5)
        assert pipeline.predict(X_new) == pytest.approx([70] * 3, abs=1.5)
        for rows in in_pounds:
            with pytest.raises(UserError, match=r"'mass'.* kg .* lb"):
                pipeline.predict(rows)
        with pytest.raises(UserError, match=r"'age'.*months"):
            pipeline.predict(X_new.assign(age="360 months"))


@pytest.mark.parametrize(
    "options",
    [
        {"groups": "batch", "seed": 3, "scoring": "f1"},
        {"max_rows": 100},
        {"groups": np.arange(178) % 9},
        {"cv": KFold(3, shuffle=True)},
    ],
)
def test_code_prints_score_of_same_folds(run_code, capsys, options):
    X, classes = load_wine(return_X_y=True, as_frame=True)
    X = X[["ash", "proline"]].assign(batch=np.arange(178) % 9)
    comparison = compare(X, classes == 2, **FAST_OPTIONS, **options)
    run_code(comparison.code, X=X, y=classes == 2)
    expected = comparison.fold_scores.by_pair[comparison.advice.choice].mean()
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(expected, abs=6e-4)


@pytest.mark.parametrize("model", ["svm", "tree", "ridge"])
def test_code_reproduces_recommended_score(messy_table, run_code, model):
    messy_table.iloc[9, 3] = messy_table.iloc[10, 5] = np.inf
    X = messy_table.iloc[:, :-1]
    y = messy_table.iloc[:, -1].to_numpy()
    tune = model == "ridge"
    comparison = compare(X, y, scalers=["log+standard"], models=[model], cv=3, tune=tune)
    actual = run_code(comparison.code, X=X, y=y)["scores"].mean()
    expected = comparison.fold_scores.by_pair[comparison.advice.choice].mean()
    assert actual == pytest.approx(expected, rel=0.05 if tune else 1e-6)


def test_code_accepts_categories_of_any_dtype(run_code):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.assign(mixed=[1, ["x"]] * 89, nullable=pd.array(["a", None] * 89, "string"), kind=y)
    namespace = run_code(compare(X, "kind", **FAST_OPTIONS, cv=2).code, X=X)
    assert namespace["pipeline"].score(namespace["X"], y) > 0.9


def test_code_rebuilds_custom_estimators(run_code):
    X, y = load_wine(return_X_y=True)
    models = {"custom": make_pipeline(PCA(3), SVC(C=2))}
    comparison = compare(X, y, scalers={"r": RobustScaler()}, models=models, cv=3)
    scores = cross_val_score(run_code(comparison.code, X=X, y=y)["pipeline"], X, y, cv=3)
    assert scores.mean() == pytest.approx(comparison.summary["mean"].max())


def test_pipeline_passes_feature_names_to_custom_scaler(run_code):
    X, y = load_wine(return_X_y=True, as_frame=True)
    selector = ColumnTransformer([("two", StandardScaler(), ["flavanoids", "alcohol"])])
    comparison = compare(X, y, scalers={"selector": selector}, models=["knn"], cv=3)
    assert comparison.pipeline[-1].n_features_in_ == 2
    assert run_code(comparison.code, X=X, y=y)["pipeline"][-1].n_features_in_ == 2


def test_unsupervised_summary_matches_sklearn():
    X, y = load_wine(return_X_y=True, as_frame=True)
    comparison = compare(X, scalers=["standard", "log"])
    summary = comparison.summary.set_index("scaler")
    X_scaled = StandardScaler().fit_transform(X)
    kmeans = KMeans(3, n_init=4, random_state=0)
    expected = adjusted_rand_score(kmeans.fit_predict(X), kmeans.fit_predict(X_scaled))
    assert summary["agreement_with_raw"]["standard"] == pytest.approx(expected)
    assert summary["components_for_90"]["standard"] == PCA(0.9).fit(X_scaled).n_components_
    assert summary["splitting_column"]["none"] == summary["leading_column"]["none"] == "proline"
    assert adjusted_rand_score(y, comparison.pipeline.predict(X)) > 0.85


def test_unsupervised_advice_transforms_heavy_tails(rng):
    y = rng.integers(2, size=300)
    X = np.exp(rng.normal(4 * y[:, None], 1.5, (300, 4)))
    comparison = compare(X)
    assert comparison.advice.choice == ("k-means", "yeojohnson") and "outliers" in str(comparison)
    standardized = make_pipeline(StandardScaler(), KMeans(2, n_init=4, random_state=0))
    assert adjusted_rand_score(y, standardized.fit_predict(X)) < 0.1
    assert adjusted_rand_score(y, comparison.pipeline.predict(X)) > 0.8
