"""Cross-validation scores equal scikit-learn's and published ones."""

from inspect import signature
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.datasets import load_diabetes, load_wine, make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, get_scorer, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR
lazy import distributed

from normlab import UserError, compare
from normlab.advisor import auc
from normlab.advisor.config import MODELS, N_NEIGHBORS

PUBLISHED = Path(__file__).parents[3] / "shared" / "published"
FAST_OPTIONS = {"scalers": ["standard"], "models": ["knn"]}
X, y = load_wine(return_X_y=True)


def get_scores(comparison, model, scaler):
    return comparison.scores.query("model == @model and scaler == @scaler")["score"].to_numpy()


@pytest.mark.parametrize(
    ("cv", "scoring"),
    [
        (4, None),
        (ShuffleSplit(3, random_state=0), "f1_macro"),
        ([(np.arange(0, 178, 2), np.arange(1, 178, 2))], make_scorer(f1_score, average="micro")),
        (3, lambda model, X, y: -np.sum(model.predict(X) != y)),
    ],
)
def test_scores_equal_cross_val_score(cv, scoring):
    scalers = {"none": "passthrough", "robust": RobustScaler()}
    models = {"3nn": KNeighborsClassifier(3), "svm": SVC(C=3)}
    comparison = compare(X, y, scalers=scalers, models=models, cv=cv, scoring=scoring)
    for model_label, model in models.items():
        for scaler_label, scaler in scalers.items():
            actual = get_scores(comparison, model_label, scaler_label)
            expected = cross_val_score(make_pipeline(scaler, model), X, y, cv=cv, scoring=scoring)
            np.testing.assert_array_equal(actual, expected)
    assert not hasattr(models["svm"], "classes_")


def test_imputer_and_encoder_are_fitted_on_training_set(rng):
    X = pd.DataFrame({"a": np.sort(rng.normal(size=90)), "b": rng.normal(size=90)})
    X["kind"] = ["first fold only"] * 5 + list(rng.choice(["p", "q", "r"], 85))
    y = X["a"] + (X["kind"] == "p") + rng.normal(size=90)
    X.loc[::4, "a"] = X.loc[::9, "kind"] = np.nan
    numeric = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = ColumnTransformer([("n", numeric, ["a", "b"]), ("c", encoder, ["kind"])])
    expected = cross_val_score(make_pipeline(columns, Ridge()), X, y, cv=3)
    comparison = compare(X, y, scalers=["minmax"], models=["ridge"], cv=3)
    np.testing.assert_allclose(get_scores(comparison, "ridge", "minmax"), expected)


def test_named_svm_regressor_scales_target():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    comparison = compare(X, y, scalers=["standard"], models=["svm"], cv=2)
    model = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    for label, scaler in ("none", None), ("standard", StandardScaler()):
        expected = cross_val_score(make_pipeline(scaler, model), X, y, cv=2)
        np.testing.assert_allclose(get_scores(comparison, "svm", label), expected, atol=1e-3)


@pytest.mark.parametrize("model", [SVC(), SVR()])
def test_fast_kernel_matches_libsvm(model):
    X, y = make_classification(700, 8, flip_y=0.2, random_state=0)
    X = 1e3 + X * np.logspace(-1, 2, 8)
    comparison = compare(X, y, scalers=["standard"], models={"svm": model}, cv=2)
    for label, scaler in ("none", None), ("standard", StandardScaler()):
        expected = cross_val_score(make_pipeline(scaler, model), X, y, cv=2)
        np.testing.assert_allclose(get_scores(comparison, "svm", label), expected, atol=1e-4)


def test_custom_scorer_sees_original_kernel():
    X, y = make_classification(700, 8, random_state=0)
    options = {"scalers": "none", "models": SVC(), "cv": 2}
    comparison = compare(X, y, scoring=lambda svm, *_: svm.kernel == "rbf", **options)
    assert comparison.summary["mean"][0] == 1


@pytest.mark.parametrize("model", [SVC(), KNeighborsClassifier()])
def test_auc_matches_sklearn(model):
    model.fit(X, y == 1)
    assert auc(model, X, y == 1) == pytest.approx(get_scorer("roc_auc")(model, X, y == 1))
    model.fit(X, y)
    y_score = (getattr(model, "predict_proba", None) or model.decision_function)(X)
    assert auc(model, X, y) == pytest.approx(roc_auc_score(np.eye(3)[y], y_score))


def test_groups_are_passed_to_custom_splitter():
    groups = np.arange(len(y)) % 9
    expected = cross_val_score(KNeighborsClassifier(), X, y, cv=GroupKFold(3), groups=groups)
    comparison = compare(X, y, **FAST_OPTIONS, cv=GroupKFold(3), groups=groups)
    np.testing.assert_array_equal(get_scores(comparison, "knn", "none"), expected)


def test_explicit_folds_index_input_rows_when_targets_are_missing():
    y_missing = np.where(np.arange(len(y)) % 10 == 0, np.nan, y)
    train = np.arange(0, 178, 2)
    test = np.arange(1, 178, 2)
    comparison = compare(X, y_missing, **FAST_OPTIONS, cv=[(train, test)])
    train = train[train % 10 != 0]
    expected = KNeighborsClassifier().fit(X[train], y[train]).score(X[test], y[test])
    assert get_scores(comparison, "knn", "none") == [expected]


def test_tuning_equals_nested_grid_search():
    comparison = compare(X, y, **FAST_OPTIONS, cv=3, tune=True)
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
    expected = []
    for train, test in comparison.plan.folds:
        inner_folds = [
            [np.searchsorted(train, indices) for indices in fold]
            for fold in comparison.plan.splitter.split(train, 3)
        ]
        grid = {"kneighborsclassifier__n_neighbors": N_NEIGHBORS}
        search = GridSearchCV(pipeline, grid, cv=inner_folds).fit(X[train], y[train])
        expected.append(search.score(X[test], y[test]))
    np.testing.assert_array_equal(get_scores(comparison, "knn", "standard"), expected)


def test_custom_scaler_may_select_by_name_or_overwrite_input():
    frame = load_wine(as_frame=True).data
    scalers = {
        "in place": StandardScaler(copy=False),
        "by name": ColumnTransformer([("one", "passthrough", ["proline"])]),
    }
    comparison = compare(frame, y, scalers=scalers, models=["knn"], cv=3)
    expected = cross_val_score(KNeighborsClassifier(), frame[["proline"]], y, cv=3)
    np.testing.assert_array_equal(get_scores(comparison, "knn", "by name"), expected)
    np.testing.assert_array_equal(frame, X)


@pytest.mark.parametrize("task", MODELS)
def test_every_named_model_learns(task):
    target = y if task == "classification" else X[:, 6]
    features = np.delete(X, 6, axis=1)
    cv = ShuffleSplit(1, train_size=100, random_state=0)
    comparison = compare(features, target, scalers=["standard"], models=list(MODELS[task]), cv=cv)
    assert (comparison.summary.query("scaler == 'standard'")["mean"] > 0.4).all()


def test_failed_and_unconverged_pairs_are_reported(recwarn):
    comparison = compare(X - 1, y, scalers=["log", "standard"], models=["logistic"], cv=3)
    reasons = comparison.problems.set_index("scaler")["reason"]
    assert reasons["none"] == "did not converge"
    assert reasons["log"].startswith("could not run")
    summary = comparison.summary.set_index("scaler")
    assert np.isnan(summary.loc["log", "mean"]) and summary.loc["log", "verdict"] == "unclear"
    assert summary.loc["standard", "mean"] > 0.9
    assert "failed" in repr(comparison) and not recwarn


def test_invalid_hyperparameter_fails_with_every_scaler():
    comparison = compare(X, y, scalers=["standard"], models={"invalid": SVC(C=-1)}, cv=2)
    assert comparison.problems["reason"].str.contains("'C' parameter").tolist() == [True, True]
    assert comparison.advice.choice is None


def test_seed_determines_scores():
    first, repeated, other = (
        compare(X, y, scalers=["none"], models=["tree"], seed=seed).scores for seed in (1, 1, 2)
    )
    assert first.equals(repeated) and not first.equals(other)
    assert list(first) == ["model", "scaler", "fold", "score"]
    assert first["fold"].tolist() == list(range(15))


def test_docstring_documents_every_parameter():
    lines = [line for line in compare.__doc__.splitlines() if " : " in line]
    documented = {name for line in lines for name in line.split(" : ")[0].split(", ")}
    assert documented == set(signature(compare).parameters)


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ({"models": ["kn"]}, "Did you mean 'knn'"),
        ({"models": ["ridge", "logistic"]}, "'ridge'.*classification"),
        ({"models": [SVC]}, "a name or an estimator"),
        ({"models": {"a": None}}, "'a'"),
        ({"models": []}, "empty"),
        ({"scalers": ["standrd"]}, "Did you mean 'standard'"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": ["f1", "accuracy"]}, "scoring.*'f1'"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
        ({"seed": -1}, "seed=-1"),
        ({"max_rows": 10}, "max_rows=10"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"cv": 500}, "cv.*500"),
        ({"cv": [([0, 1], [999])]}, "cv.*999"),
        ({"cv": []}, "no folds"),
        ({"y": y[:-1]}, r"178.*\(177,\)"),
        ({"y": None, "models": ["knn"]}, "y="),
        ({"y": 0 * y}, "constant"),
        ({"y": np.nan * y}, "empty"),
        ({"y": [f"wine {index}" for index in range(178)]}, "too small to split"),
        ({"y": ["a", "b"] * 89, "task": "regression"}, "'a', 'b'"),
        ({"X": X[:, 0]}, r"shape \(178,\)"),
        ({"X": X[:10], "y": X[:10, 0] ** 3}, "10 usable rows"),
        ({"X": np.full((178, 2), "a")}, "no numeric feature"),
        ({"X": np.full((178, 2), np.nan)}, "no numeric feature.* use="),
        ({"X": np.broadcast_to(1.0, (10**7, 100))}, "10,000,000 rows"),
        ({"groups": 0 * y}, "groups=.* time=.* shuffle=True"),
    ],
)
def test_invalid_arguments_raise_user_error_without_flags(arguments, pattern):
    with pytest.raises(UserError, match=pattern) as error_info:
        compare(**{"X": X, "y": y} | arguments)
    assert "--" not in str(error_info.value)


@pytest.mark.slow
def test_dask_cluster_gives_same_results():
    options = {"scalers": ["standard", "log"], "models": ["logistic", "tree"], "cv": 4}
    expected = compare(X - 1, y, **options)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        actual = compare(X - 1, y, **options, n_jobs=-1)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    pd.testing.assert_frame_equal(actual.scores, expected.scores)
    pd.testing.assert_frame_equal(actual.summary, expected.summary)
    pd.testing.assert_frame_equal(actual.problems, expected.problems)


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published folds are not in the repository")
@pytest.mark.parametrize("name", ["glass1", "new-thyroid1", "pima", "vehicle2"])
def test_scores_match_de_amorim_cavalcanti_and_cruz_2023(name):
    table = pd.read_csv(PUBLISHED / f"{name}.csv")
    folds = [
        (fold.index[fold["part"] == "train"], fold.index[fold["part"] == "test"])
        for _, fold in table.groupby("fold")
    ]
    scores = compare(
        table.filter(regex="^x"),
        table["label"],
        scalers=["none", "standard", "minmax", "maxabs"],
        models={"knn": KNeighborsClassifier(5), "svm": SVC()},
        cv=folds,
        scoring="f1",
    ).scores
    merged = pd.read_csv(PUBLISHED / "f1.csv").query("dataset == @name").merge(scores)
    assert len(merged) == 40
    np.testing.assert_allclose(merged["score"], merged["f1"], atol=1e-6)
