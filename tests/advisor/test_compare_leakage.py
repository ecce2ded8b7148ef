"""Role inference and the default folds: a dataset that leaks its target gets no high score."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
lazy import polars
lazy import pyarrow

from normlab import UserError, compare, read_table
from normlab.advisor import fair_folds
from normlab.advisor.config import CompareConfig
from normlab.advisor.roles import infer_roles
from normlab.advisor.splitting import split_samples
from normlab.advisor.target import infer_task
from normlab.messages import format_for_cli

TABLES = Path(__file__).parents[3] / "shared" / "tables"
MANIFEST = json.loads((TABLES / "manifest.json").read_bytes()) if TABLES.is_dir() else []
FAST_OPTIONS = {"scalers": ["standard"], "models": ["knn"]}
DATES = pd.date_range("2020-01-01", periods=400).strftime("%d/%m/%Y")


def score_dataset(X, y, model="knn", **options):
    """Return the best mean score, and the notes by code."""
    comparison = compare(X, y, scalers=["standard"], models=[model], **options)
    return comparison.summary["mean"].max(), {note.code: note for note in comparison.notes}


def collect_notes(X, y, **options):
    """Return the notes of the first two stages by code, without fitting a model."""
    config = CompareConfig(**options)
    plan = split_samples(infer_roles(X, y, config), config)
    return {note.code: note for note in [*plan.roles.notes, *plan.notes]}


def make_subjects(rng, n_subjects, n_rows_per_subject):
    """Return each row's subject, features that cluster by subject, and a random label for each."""
    subjects = rng.permutation(np.repeat(np.arange(n_subjects), n_rows_per_subject))
    X = rng.normal(size=(n_subjects, 4))[subjects] + rng.normal(0, 0.1, (len(subjects), 4))
    return subjects, pd.DataFrame(X), rng.permutation(np.arange(n_subjects) % 2)[subjects]


def test_row_number_is_excluded(rng):
    X = np.column_stack([np.arange(1, 201), rng.normal(size=(200, 3))])
    y = np.repeat([0, 1], 100)
    score, notes = score_dataset(X, y)
    assert score < 0.62 and "'0' (ID)" in notes["excluded-columns"]
    assert score_dataset(X, y, use=["0"])[0] > 0.9


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_copy_of_target_is_excluded(rng, task):
    X = pd.DataFrame(rng.normal(size=(100, 2)), columns=["a", "b"])
    y = rng.integers(2, size=100) if task == "classification" else rng.normal(size=100)
    X["leak"] = np.where(y, "yes", "no") if task == "classification" else y / 1000
    score, notes = score_dataset(X, y, "tree")
    assert score < 0.7 and "'leak'" in notes["target-copy"]


@pytest.mark.parametrize("missing_value", [np.nan, -999])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_missing_value_does_not_hide_copy_of_target(rng, task, missing_value):
    y = rng.integers(6, size=100) if task == "classification" else rng.normal(size=100)
    X = pd.DataFrame({"a": rng.normal(size=100), "leak": 10.0 * y + 50})
    X.loc[3, "leak"] = missing_value
    score, notes = score_dataset(X, y, "tree", task=task)
    assert score < 0.4 and "'leak'" in notes["target-copy"]


@pytest.mark.parametrize("code", [9, -1])
def test_extra_code_does_not_hide_copy_of_classes(rng, code):
    y = rng.integers(2, size=100)
    X = pd.DataFrame({"a": rng.normal(size=100), "leak": [code, *y[1:]]})
    assert "'leak'" in collect_notes(X, y)["target-copy"]


def test_duplicate_rows_stay_in_one_fold(rng):
    indices = rng.permutation(np.tile(np.arange(80), 4))
    X = rng.normal(size=(80, 3))[indices]
    y = rng.integers(2, size=80)[indices]
    score, notes = score_dataset(X, y, "tree")
    assert score < 0.7 and "240" in notes["duplicate-rows"]
    assert score_dataset(X, y, "tree", cv=5)[0] > 0.95


def test_rows_equal_by_chance_are_not_duplicates(rng):
    X = rng.integers(2, size=(200, 3))
    score, notes = score_dataset(X, X[:, 0] ^ X[:, 1] ^ X[:, 2], "tree")
    assert score == 1 and "duplicate-rows" not in notes


@pytest.mark.parametrize(("name", "options"), [("PatientID", {}), ("ward", {"groups": "Ward"})])
def test_group_stays_in_one_fold(rng, name, options):
    subjects = rng.permutation(np.repeat(np.arange(50), 6))
    X = pd.DataFrame(rng.normal(size=(50, 4))[subjects] + rng.normal(0, 0.01, (300, 4)))
    y = rng.integers(2, size=50)[subjects]
    score, notes = score_dataset(X.assign(**{name: subjects}), y, **options)
    assert score < 0.7 and repr(name) in notes["group-split"]
    assert score_dataset(X, y)[0] > 0.9


@pytest.mark.parametrize(("name", "format_id"), [("mouse_id", int), ("cage", "C{}".format)])
def test_few_subjects_are_groups_not_categories(rng, name, format_id):
    subjects, X, y = make_subjects(rng, 16, 12)
    X[name] = list(map(format_id, subjects))
    X["visit_id"] = X.groupby(subjects).cumcount()
    score, notes = score_dataset(X, y, "tree")
    assert score < 0.75 and re.findall(r"'(\w+)'", notes["group-split"]) == [name]
    assert score_dataset(X, y, "tree", use=name, ignore="visit_id")[0] > 0.9


@pytest.mark.parametrize(
    ("name", "n_subjects", "n_rows", "format_id", "options"),
    [
        ("mouse_id", 4, 30, int, {}),
        ("fish_id", 4, 30, int, {}),
        ("bird", 8, 20, int, {}),
        ("bird", 100, 2, "B{}".format, {}),
        ("weight", 16, 12, lambda subject: 20.3 + 0.7 * subject, {}),
        ("mouse_id", 16, 12, int, {"ignore": "mouse_id"}),
    ],
)
def test_no_subject_is_in_both_sets(rng, name, n_subjects, n_rows, format_id, options):
    subjects, X, y = make_subjects(rng, n_subjects, n_rows)
    y[0] = 1 - y[0]  # one wrong label must not prevent detection
    _, _, folds = fair_folds(X.assign(**{name: list(map(format_id, subjects))}), y, **options)
    assert len({tuple(test) for _, test in folds}) == len(folds) > 1
    assert all(set(subjects[train]).isdisjoint(subjects[test]) for train, test in folds)


@pytest.mark.parametrize("n_subjects", [4, 6, 8])
def test_baseline_is_unbiased_with_few_subjects(rng, n_subjects):
    subjects, X, y = make_subjects(rng, n_subjects, 20)
    comparison = compare(X.assign(mouse_id=subjects), y, scalers="none", models="knn")
    assert comparison.baseline_score == 0.5


@pytest.mark.parametrize(("name", "n_subjects"), [("mouse_id", 2), ("mouse_id", 3), ("fish_id", 3)])
def test_too_few_subjects_are_rejected(rng, name, n_subjects):
    subjects, X, y = make_subjects(rng, n_subjects, 30)
    X[name] = subjects
    with pytest.raises(UserError, match=f"'{name}' has {n_subjects} values.* shuffle=True"):
        fair_folds(X, y)
    assert len(fair_folds(X, y, shuffle=True)[2]) == 15


def test_causes_of_target_are_not_groups(rng):
    age = rng.integers(20, 60, 200)
    species = rng.integers(6, size=200)
    letters = np.array([*"abcdef"])[species]
    X = pd.DataFrame({"a": rng.normal(size=200), "sex_id": rng.integers(2, size=200)})
    for columns, y in [
        ({"age": age}, age > 40),
        ({"refund_id": np.where(age % 20, np.nan, age)}, age > 30),
        ({"x": age - 20}, (age - 20) ** 2),
        ({"stars": species + 1}, species > 2),
        ({"color": letters, "tags": [[value] for value in age]}, species % 2),
        ({"days": np.where(age < 35, 999, age - 34)}, age < 35),
        ({"species_id": species}, letters),
    ]:
        assert "group-split" not in collect_notes(X.assign(**columns), y)


def test_rmse_replaces_r2_if_test_target_is_constant(rng):
    subjects, X, _ = make_subjects(rng, 5, 20)
    comparison = compare(X.assign(mouse_id=subjects), 1.5 * subjects, **FAST_OPTIONS)
    assert comparison.metric == "neg root mean squared error"
    # The mean distance from each of 0, 1.5, ..., 6 to the mean of the others.
    assert comparison.baseline_score == pytest.approx(-2.25)


@pytest.mark.parametrize(
    "options", [{}, {"groups": "patient_id"}, {"groups": "patient_id", "time": "date"}]
)
def test_folds_respect_both_groups_and_time(rng, options):
    subjects, X, y = make_subjects(rng, 50, 8)
    comparison = compare(X.assign(patient_id=subjects, date=DATES), y, **FAST_OPTIONS, **options)
    assert comparison.summary["mean"].max() < 0.7 and len(comparison.plan.folds) == 10
    for train, test in comparison.plan.folds:
        assert train.max() < test.min() and set(subjects[train]).isdisjoint(subjects[test])
    notes = {note.code: note for note in comparison.notes}
    assert "'patient_id'" in notes["group-split"] and "'date'" in notes["time-split"]


@pytest.mark.parametrize("run_length", [4, 10])
def test_runs_of_similar_rows_stay_in_one_fold(rng, run_length):
    latent = np.repeat(rng.normal(size=(30, 3)), run_length, axis=0)
    latent += 0.1 * rng.normal(size=latent.shape)
    X = latent * [1, 100, 1e4]
    score, notes = score_dataset(X, latent.sum(axis=1))
    expected, _ = score_dataset(X, latent.sum(axis=1), groups=np.repeat(range(30), run_length))
    assert score == pytest.approx(expected, abs=0.15) and "group-split" in notes
    random_labels = np.repeat(rng.permutation(30) % 2, run_length)
    assert score_dataset(X, random_labels, "tree")[0] < 0.75
    assert score_dataset(X, random_labels, "tree", shuffle=True)[0] > 0.85


@pytest.mark.parametrize("order", ["ascending", "descending", "shuffled", "no dates"])
def test_independent_random_walks_do_not_predict_each_other(rng, order):
    table = pd.DataFrame(rng.normal(size=(400, 5)).cumsum(axis=0), columns=list("abcdy"))
    if order != "no dates":
        table["when"] = DATES
    reordered = {"descending": table[::-1], "shuffled": table.sample(frac=1, random_state=0)}
    table = reordered.get(order, table)
    comparison = compare(table, "y", **FAST_OPTIONS)
    assert comparison.summary["mean"].max() < 0
    assert "time-split" in [note.code for note in comparison.notes]
    days = table.index.to_numpy()
    assert all(days[train].max() < days[test].min() for train, test in comparison.plan.folds)
    assert score_dataset(table, "y", shuffle=True)[0] > 0.7


def test_sorted_dataset_is_not_time_series(rng):
    x = np.linspace(-1, 1, 100)
    cars = pd.DataFrame({"year": np.repeat(range(70, 80), 20), "weight": rng.normal(size=200)})
    for X, y in [
        load_iris(return_X_y=True),
        load_wine(return_X_y=True),
        (np.column_stack([x, x**2, np.sin(5 * x)]), np.cos(3 * x)),
        (cars, rng.normal(size=200)),
    ]:
        assert {"group-split", "time-split"}.isdisjoint(collect_notes(X, y))
    assert "time-split" in collect_notes(cars, rng.normal(size=200), time="year")


def test_missing_value_codes_are_not_learned(rng):
    X = rng.normal(20, 3, size=(200, 3))
    y = rng.normal(20, 3, size=200)
    is_missing = rng.random(200) < 0.15
    X[is_missing] = y[is_missing] = -200
    score, notes = score_dataset(X, y)
    assert score < 0 and f"{is_missing.sum()} rows" in notes["coded-target"]
    assert score_dataset(X, y, keep_codes=True, cv=5)[0] > 0.9


@pytest.mark.parametrize("options", [{}, {"cv": 3}, {"missing": {"days": 999}}])
def test_predictive_missing_code_gets_indicator(rng, options):
    y = rng.integers(2, size=200)
    days = np.where(y == 0, 999, rng.integers(0, 30, 200))
    X = pd.DataFrame({"days": days, "noise": rng.normal(size=200)})
    assert score_dataset(X, y, "logistic", **options)[0] == 1


def test_outlying_zeros_are_reported(rng):
    table = pd.DataFrame({"pressure": rng.normal(70, 8, 100), "y": np.arange(100) % 2})
    table.loc[:9, "pressure"] = 0
    note = collect_notes(table, "y")["outlying-zeros"]
    assert "missing={'pressure': 0}" in note and '--missing "pressure=0"' in format_for_cli(note)
    _, notes = score_dataset(table, "y", missing=0)
    assert "10 missing values" in notes["imputed"] and "missing-target" not in notes


def test_notes_have_codes_and_spell_options_as_keywords(rng):
    subjects, X, _ = make_subjects(rng, 50, 8)
    y = rng.normal(size=400)
    X = X.assign(patient_id=subjects, date=DATES, leak=2 * y, suspect=np.exp(y), text=DATES + "!")
    X = X.assign(coded=rng.normal(9, 1, 400), pressure=rng.normal(70, 8, 400), ignored=0)
    X.loc[:9, ["coded", "pressure"]] = -999, 0
    y[-3:] = -999
    notes = compare(X, y, scalers="none", models="knn", max_rows=300).notes
    assert all(note.code and "--" not in note for note in notes)
    keywords = set(re.findall(r"(\w+)=", " ".join(notes)))
    assert keywords == {"task", "keep_codes", "use", "ignore", "missing", "max_rows", "shuffle"}
    flags = set(re.findall(r"--([\w-]+)", " ".join(map(format_for_cli, notes))))
    assert flags == {keyword.replace("_", "-") for keyword in keywords}


def test_notes_do_not_suggest_options_that_only_read_table_has(rng):
    X = pd.DataFrame({"a": rng.normal(size=40), "b": ["1,200", "2,300"] * 20})
    assert "=" not in collect_notes(X, rng.normal(size=40))["thousands-separator"]


def test_note_does_not_rewrite_column_name_that_looks_like_flag(rng):
    X = pd.DataFrame({"a": rng.normal(size=40), "a --seed b": ["x", "y"] * 20})
    assert "'a --seed b'" in collect_notes(X, rng.normal(size=40))["encoded-categories"]


def test_class_imbalance_does_not_hide_gain(rng):
    y = rng.random(600) < 0.22
    X = np.column_stack([rng.normal(0.8 * y), rng.normal(0, 1000, 600)])
    by_default = compare(X, y, **FAST_OPTIONS)
    by_accuracy = compare(X, y, **FAST_OPTIONS, scoring="accuracy")
    assert by_default.metric == "AUC"
    assert by_default.summary["gain"][1] > 0.06 > 2 * by_accuracy.summary["gain"][1]


def test_rare_classes_are_dropped_and_imbalanced_ones_use_auc(rng):
    y = np.array(["majority"] * 180 + ["minority"] * 18 + ["first", "second"])
    score, notes = score_dataset(rng.normal(size=(200, 2)), y)
    assert score < 0.6 and "AUC" in notes["scoring"]
    assert "2 rows" in notes["rare-classes"]


def test_large_dataset_is_subsampled_only_for_slow_models(rng):
    X = rng.normal(size=(4000, 2))
    y = rng.integers(2, size=4000)
    assert "1,500 of the 4,000" in collect_notes(X, y, models="knn")["subsampled"]
    assert "subsampled" not in collect_notes(X, y, models="bayes")
    assert "subsampled" not in collect_notes(X, y, models="knn", cv=2)


def test_max_rows_holds_with_many_classes(rng):
    X = rng.normal(size=(12_000, 2))
    with pytest.raises(UserError, match="max_rows=5000"):
        fair_folds(X, np.arange(12_000) % 1000, task="classification", max_rows=1500)
    y = np.minimum(np.arange(12_000) // 20, 200)
    _, _, [(train, test), *_] = fair_folds(X, y, task="classification", max_rows=1500)
    assert len(train) + len(test) == 1500 and len(set(y[test])) == 201


def test_text_cells_are_parsed_as_in_files():
    X, y = load_wine(return_X_y=True, as_frame=True)
    X_text = X.assign(proline=X["proline"].map("${:,.0f}".format), ash=X["ash"].astype(object))
    X.loc[:5, "ash"] = np.nan
    X_text.loc[:5, "ash"] = " "
    assert score_dataset(X_text, y)[0] == score_dataset(X, y)[0]


def test_spelling_variants_are_one_category(rng):
    X = pd.DataFrame({"a": rng.normal(size=60), "town": ["Köln", "Oslo"] * 30})
    y = X["a"] + np.arange(60) % 2
    X_variants = X.copy()
    X_variants.loc[:3, "town"] = ["Ko\u0308ln", "OSLO", "köln.", "Ｏｓｌｏ"]
    assert score_dataset(X_variants, y)[0] == score_dataset(X, y)[0]


def test_spelling_variants_are_one_class(run_code):
    X, classes = load_wine(return_X_y=True)
    y = np.where(classes == 0, "Yes", "No").astype(object)
    y_variants = y.copy()
    y_variants[::4] = [f"{label.upper()} " for label in y[::4]]
    comparison = compare(X, y_variants, **FAST_OPTIONS)
    pd.testing.assert_frame_equal(comparison.scores, compare(X, y, **FAST_OPTIONS).scores)
    assert "'YES' as 'Yes'" in collect_notes(X, y_variants)["merged-labels"]
    assert list(run_code(comparison.code, X=X, y=y_variants)["pipeline"].classes_) == ["No", "Yes"]


@pytest.mark.slow
@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_frame_libraries_match_pandas(library):
    table = load_wine(as_frame=True).frame.assign(cellar=["a", None] * 89)
    columns = table.astype(object).where(table.notna(), None).to_dict("list")
    frame = polars.DataFrame(columns) if library == "polars" else pyarrow.table(columns)
    options = FAST_OPTIONS | {"ignore": "hue"}
    expected = compare(table, "target", **options)
    actual = compare(frame, "target", **options)
    assert actual.scores.equals(expected.scores) and actual.notes == expected.notes
    assert actual.diagnosis.columns["column"][0] == "proline"
    assert compare(frame, frame["target"], **options).scores.equals(expected.scores)
    assert list(actual.pipeline.predict(frame)) == list(expected.pipeline.predict(table))


def test_score_is_independent_of_container_type():
    X, y = load_wine(return_X_y=True)
    X[5, 1] = 0
    expected, _ = score_dataset(X, y, cv=2)
    frame = pd.DataFrame(X, index=np.zeros(178))
    for table in X.tolist(), X.astype(object), sparse.csr_array(X), frame, frame.convert_dtypes():
        assert score_dataset(table, y, cv=2)[0] == expected
    labels = np.array(["a", "b", "c"])[y]
    for target in y.tolist(), y[:, None], 1.0 * y, labels, pd.Categorical(labels), pd.DataFrame(y):
        assert score_dataset(X, target, cv=2)[0] == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["a", "b", "c"], "classification"),
        ([2, 4], "classification"),
        ([1, 2, 3, 5, 6, 7], "classification"),
        (range(10), "classification"),
        (range(3, 9), "regression"),
        (np.repeat(range(7), [14, 27, 27, 18, 9, 3, 1]), "regression"),
        ([0.5, 1.5, 2.5], "regression"),
        (range(100), "regression"),
    ],
)
def test_infer_task(values, expected):
    assert infer_task(pd.Series(list(values) * 10))[0] == expected


@pytest.mark.parametrize(
    "entry", [pytest.param(entry, id=entry["file"]) for entry in MANIFEST if entry["target"]]
)
def test_real_files_get_expected_task_and_features(entry):
    table = read_table(TABLES / entry["file"])
    plan = compare(table, entry["target"], scalers=["none"], models=["bayes"], cv=2).plan
    assert plan.target.task == entry["task"]
    assert list(plan.roles.numeric_features) == entry["numeric_features"]
