"""The pickles, code and reports that version 0.2 stored still work."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

from normlab import read_table

RELEASED = Path(__file__).parents[1] / "released" / "0.2"
FLATS = RELEASED / "flats"
TASKS = ["regression", "classification", "clustering"]


def check_predictions(pipeline, task):
    expected = json.loads((FLATS / "predictions.json").read_bytes())[task]
    assert pipeline.predict(pd.read_csv(FLATS / "new_flats.csv")).tolist() == pytest.approx(
        expected
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("task", TASKS)
def test_stored_pipeline_reproduces_predictions(task):
    check_predictions(pickle.loads((FLATS / f"{task}_pipeline.pickle").read_bytes()), task)


@pytest.mark.parametrize("task", TASKS)
def test_stored_code_reproduces_predictions(run_code, task):
    X = read_table(FLATS / "flats.csv")
    price = X.pop("price")
    y = price > price.median() if task == "classification" else price
    code = (FLATS / f"{task}_code.txt").read_text(encoding="utf-8")
    check_predictions(run_code(code, X=X, y=y)["pipeline"], task)


@pytest.mark.parametrize("is_edited", [False, True])
def test_stored_manifest_protects_only_edited_files(run_command, is_edited):
    shutil.copytree(RELEASED / "report", "report")
    summary_path = Path("report/summary.csv")
    if is_edited:
        summary_path.write_bytes(summary_path.read_bytes() + b"edited\n")
    original = summary_path.read_bytes()
    flags = "--target", "price", "--models", "knn", "--scalers", "standard", "--out", "report"
    status, output = run_command(FLATS / "flats.csv", *flags)
    assert status == 0
    assert (summary_path.read_bytes() == original) == ("Kept your" in output) == is_edited
    names = {path.name for path in Path("report").iterdir()}
    assert names == {".normlab-report.json", "report.html", "summary.csv"}
