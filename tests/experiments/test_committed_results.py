"""Compare results/ with what the code computes, on any processor.

Values must agree within `RTOL`, except in the columns that `TOLERANCES` lists. Those amplify
rounding error: training is chaotic, a tie between distances breaks differently, or a solver stops
at another iteration.

The tolerances come from `normlab run` on x86-64, in five configurations: OPENBLAS_CORETYPE=Haswell
with numpy's AVX-512 code and with its AVX2 code, Nehalem, and Sandybridge and Prescott with
NPY_DISABLE_CPU_FEATURES=X86_V3. Each bound is two to three times the largest difference between two
of these runs. A few flipped values give a poor estimate, so no bound is below `Tolerance`'s
default. ARM was not measured.
"""

import io
import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from normlab._utils.resources import get_bundled_directory
from normlab._utils.spreadsheet import escape_formulas
from normlab.course import shipped_result
from normlab.harness.discovery import list_bundled_experiments
from normlab.harness.pages import render_gallery, render_ledger
from normlab.harness.storage import read_records

RESULTS = get_bundled_directory("results")
OUTDATED = "The committed results differ from the code's. If the code is right: uv run normlab run"

RTOL = 1e-4
NOISE_LEVEL = 1e-13  # smaller values count as 0; the largest rounding noise in a table is 2e-14
NUMBER = re.compile(r"[-+−]?\d+([.,]\d+)*(e[-+]?\d+)?")


class Tolerance(NamedTuple):
    """Bounds on each of some columns of a table."""

    columns: str  # a regular expression
    max_changed: float = 0.1  # the fraction of values that may differ by more than RTOL
    max_error: float = 0.005  # the mean absolute difference, relative to the mean magnitude
    rows: str = ""  # a query; other rows must agree within RTOL


TOLERANCES = {
    # Chaotic training. Where two learning rates score alike, either may be selected.
    "batch_norm/biases": [Tolerance("changed", 0.2, 0.01)],
    "batch_norm/decay": [Tolerance("training|test", 1, 0.1)],
    "batch_norm/groups": [Tolerance("training|test", 1, 0.15), Tolerance("rate", 1, 0.8)],
    "batch_norm/inputs": [Tolerance("training|test", 1, 0.06), Tolerance("rate", 1, 0.96)],
    "batch_norm/limits": [Tolerance("rate", 0.35, 0.3)],
    "batch_norm/modes": [Tolerance("test", 1, 0.09), Tolerance("changed", 1, 0.16)],
    "batch_norm/rates": [Tolerance("training|test", 1, 0.09)],
    "batch_norm/shift": [
        Tolerance("training|test", 1, 0.06),
        Tolerance("shift", 1, 0.19),
        Tolerance("rate", 0.43, 0.6),
    ],
    "batch_norm/starts": [Tolerance("training|test", 1, 0.03), Tolerance("rate", 0.5, 0.7)],
    "deep_networks/inputs": [Tolerance("accuracy")],
    "deep_networks/signals": [Tolerance("gradient", 0.75, rows="varied == 'norm'")],
    "deep_networks/training": [Tolerance("accuracy", 1, 0.06), Tolerance("rate", 0.41, 0.45)],
    "drift/accuracy": [Tolerance("(?!light|split).*", 0.38)],
    "drift/batches": [Tolerance("(?!light|split).*")],
    "drift/causes": [Tolerance("(?!start).*", 0.15)],
    "drift/errors": [Tolerance("error", rows="model.str.contains('network')")],
    "drift/leaks": [Tolerance("tested|live", 0.3, rows="model.str.contains('network')")],
    "drift/longer": [Tolerance("error", 1, 0.075)],
    "network_training/inputs": [Tolerance("score", 1, 0.06)],
    "network_training/levenberg": [Tolerance("score", 0.26, 0.007)],
    # These are one run's predictions, and share no digits. test_network_training.py bounds the R².
    "network_training/maps": [Tolerance("raw.*", 1, math.inf)],
    "network_training/pairs": [Tolerance("score", 0.5, 0.11)],
    "network_training/shocks": [Tolerance("score", 0.19)],
    "network_training/targets": [Tolerance("score", 0.37, 0.02)],
    "optimizers/steps": [
        Tolerance("steps", 1, 0.4, rows="optimizer == 'Adam'"),
        Tolerance("rate", 1, 30, rows="optimizer == 'Adam'"),
    ],
    "optimizers/variants": [Tolerance("steps|rate", 0.6, 0.2, "optimizer.str.startswith('Adam')")],
    "sigmoid_zigzag/runs": [Tolerance("steps")],
    # Ties in KNN and k-means, the stopping of logistic regression, and summaries of those scores.
    "invariance/gains": [Tolerance("gain", max_error=0.007)],
    "leakage/batches": [Tolerance("(?!table).*", max_error=0.02)],
    "leakage/gains": [Tolerance("honest|leaky|points_gained", max_error=0.015)],
    "leakage/inflation": [Tolerance("honest|leaky|points_gained|deviation", 0.75, 0.01)],
    "many_tables/choosing": [Tolerance("hindsight|honest")],
    "many_tables/contests": [
        Tolerance("wins|ties|losses", 0.36, 0.03),
        Tolerance("gain|low|high", 0.75, 0.008),
    ],
    "many_tables/gains": [Tolerance("gain", 0.17, 0.014)],
    "many_tables/one_unit": [Tolerance("lead", max_error=0.011)],
    "many_tables/outliers": [Tolerance("lead")],
    "many_tables/predictors": [Tolerance("correlation|low|high", 0.6, 0.07)],
    "many_tables/scores": [Tolerance("score")],
    "many_tables/tuning": [Tolerance("gain|low|high", 0.6)],
}

for_each_experiment = pytest.mark.parametrize("name", list_bundled_experiments())


def find_tolerance(table_id, column):
    matches = (t for t in TOLERANCES.get(table_id, []) if re.fullmatch(t.columns, column))
    return next(matches, None)


def find_mismatches(table_id, actual, expected):
    """Return a description of each column that differs by more than its tolerance."""
    assert list(actual) == list(expected), f"{table_id} has other columns. {OUTDATED}"
    assert len(actual) == len(expected), f"{table_id} has another row count. {OUTDATED}"
    mismatches = {}
    for column in expected:
        is_changed = find_changed_values(actual[column], expected[column])
        if not is_changed.any():
            continue
        description = f"{is_changed.sum()} of {len(is_changed)} values differ"
        tolerance = find_tolerance(table_id, column)
        if tolerance is None:
            mismatches[column] = description
            continue
        rows = expected.query(tolerance.rows).index if tolerance.rows else expected.index
        difference = actual[column][rows] - expected[column][rows]
        error = difference.abs().mean() / expected[column][rows].abs().mean()
        if (
            is_changed.drop(rows).any()
            or is_changed[rows].mean() > tolerance.max_changed
            or not error <= tolerance.max_error  # also if it is NaN
            or not actual[column].isna().equals(expected[column].isna())
        ):
            mismatches[column] = f"{description}, with a relative error of {error:.2g}"
    return mismatches


def find_changed_values(actual, expected):
    if actual.dtype.kind not in "if" or expected.dtype.kind not in "if":
        return (actual != expected) & ~(actual.isna() & expected.isna())
    is_noise = np.maximum(actual.abs(), expected.abs()) < NOISE_LEVEL
    return ~(is_noise | np.isclose(actual, expected, rtol=RTOL, atol=0, equal_nan=True))


def assert_tables_match(name, actual_tables, expected_tables):
    mismatches = {
        f"{table_name}.csv: {column}": description
        for table_name, actual in actual_tables.items()
        for column, description in find_mismatches(
            f"{name}/{table_name}", actual, expected_tables[table_name]
        ).items()
    }
    assert mismatches == {}, OUTDATED


def convert_like_csv(table):
    """Return `table` with the column names and types that it has after saving and loading."""
    return pd.read_csv(io.StringIO(escape_formulas(table).to_csv(index=False)))


def extract_text(name, record):
    """Return the prose of a result. Measured numbers are masked if any of its tables is inexact."""
    fixed = [record[key] for key in ("question", "introduction", "parameters", "lesson", "tables")]
    measured = [text for figure in record["figures"] for text in figure.values()]
    for claim in record["claims"]:
        fixed += [claim[key] for key in ("id", "statement", "correction", "figure", "source")]
        fixed.append(claim["cause"] and claim["cause"]["explanation"])
        measured.append(claim["finding"])
    if any(table_id.startswith(f"{name}/") for table_id in TOLERANCES):
        measured = [NUMBER.sub("#", text) for text in measured]
    return fixed + measured


@pytest.mark.slow
@for_each_experiment
def test_committed_tables_agree_with_the_code(name, compute_default_result, load_committed_result):
    actual = compute_default_result(name).tables
    expected = load_committed_result(name).tables
    assert list(actual) == list(expected), OUTDATED
    assert_tables_match(name, actual, expected)


@pytest.mark.slow
@for_each_experiment
def test_committed_verdicts_and_text_agree_with_the_code(
    name, compute_default_result, load_committed_result, get_verdicts
):
    actual = compute_default_result(name)
    expected = load_committed_result(name)
    assert get_verdicts(actual) == get_verdicts(expected), OUTDATED
    assert extract_text(name, actual.record) == extract_text(name, expected.record), OUTDATED


@pytest.mark.slow
@for_each_experiment
def test_run_is_deterministic(name, compute_default_result, run_without_figures):
    first = compute_default_result(name)
    second = run_without_figures(name)
    assert [claim.to_record() for claim in second.claims] == first.record["claims"]
    assert list(second.tables) == list(first.tables)
    for table_name, table in second.tables.items():
        expected = first.tables[table_name]
        pd.testing.assert_frame_equal(convert_like_csv(table), expected, check_exact=True)


@pytest.mark.usefixtures("small_corpus")
@pytest.mark.parametrize(
    ("name", "parameters", "constants", "changed_tables"),
    [
        ("gradient_descent", {"condition_numbers": (3, 1e6)}, {}, "real_tables|steps"),
        ("cities", {"splits": 2}, {}, "widest|knn.*|height.*"),
        ("pca", {"splits": 2}, {}, "widest|gains|prediction|scores|widened"),
        ("l1_logistic", {"repeats": 2}, {}, "survival|sizes|ranking|scores|accuracy"),
        ("sigmoid_zigzag", {"shifts": (3.0,)}, {"STARTS": 2}, "cost|runs|curves|cures"),
    ],
    ids=["gradient_descent", "cities", "pca", "l1_logistic", "sigmoid_zigzag"],
)
def test_small_run_reproduces_size_independent_tables(
    name, parameters, constants, changed_tables, load_script, load_committed_result
):
    script = load_script(name)
    vars(script).update(constants)
    result = script.run(**parameters)
    expected = load_committed_result(name)
    assert [claim.id for claim in result.claims] == [claim.id for claim in expected.claims]
    tables = {key: convert_like_csv(table) for key, table in result.tables.items()}
    assert {key: list(table) for key, table in tables.items()} == {
        key: list(table) for key, table in expected.tables.items()
    }
    unchanged = {key: tables[key] for key in tables if not re.fullmatch(changed_tables, key)}
    assert_tables_match(name, unchanged, expected.tables)


@pytest.mark.parametrize(
    "name",
    [
        *("gradient_descent", "cities", "pca", "l1_logistic", "sigmoid_zigzag"),
        pytest.param("many_tables", marks=pytest.mark.slow),  # its lesson does this
    ],
)
def test_figures_are_redrawn_from_committed_tables(name, load_committed_result):
    redrawn = shipped_result(name)
    record = load_committed_result(name).record
    assert [claim.to_record() for claim in redrawn.claims] == record["claims"]
    assert {
        key: (figure.get_suptitle().replace("\n", " "), figure.alt)
        for key, figure in redrawn.figures.items()
    } == {figure["name"]: (figure["title"], figure["alt"]) for figure in record["figures"]}


@for_each_experiment
def test_comparison_detects_one_percent_in_any_exact_column(name, load_committed_result):
    for table_name, table in load_committed_result(name).tables.items():
        table_id = f"{name}/{table_name}"
        modified = {}
        for column, values in table.select_dtypes("number").items():
            magnitudes = values.abs()[values.abs().between(NOISE_LEVEL, np.inf, inclusive="left")]
            if len(magnitudes) and not find_tolerance(table_id, column):
                modified[column] = values * np.where(values.index == magnitudes.idxmin(), 1.01, 1)
        assert list(find_mismatches(table_id, table.assign(**modified), table)) == list(modified)


@pytest.mark.parametrize("table_id", TOLERANCES)
def test_comparison_detects_a_doubled_inexact_column(table_id, load_committed_result):
    name, table_name = table_id.split("/")
    table = load_committed_result(name).tables[table_name]
    for tolerance in TOLERANCES[table_id]:
        columns = [column for column in table if re.fullmatch(tolerance.columns, column)]
        assert columns, f"{tolerance.columns!r} matches no column"
        doubled = table.assign(**{column: 2 * table[column] for column in columns})
        expected = columns if math.isfinite(tolerance.max_error) else []
        assert list(find_mismatches(table_id, doubled, table)) == expected


def test_committed_gallery_and_ledger_match_committed_results():
    records = read_records(RESULTS)
    lessons = [path.stem for path in get_bundled_directory("notebooks").glob("*.ipynb")]
    assert list(records) == list(list_bundled_experiments())
    assert (RESULTS / "README.md").read_text("utf-8") == render_gallery(records), OUTDATED
    assert (RESULTS / "CLAIMS.md").read_text("utf-8") == render_ledger(records, lessons), OUTDATED


def test_claim_ids_are_unique():
    ids = [claim["id"] for record in read_records(RESULTS).values() for claim in record["claims"]]
    assert len(ids) == len(set(ids)) > 0
