import numpy as np
import pandas as pd
import pytest

import normlab
from normlab import UserError
from normlab.cli import main
from normlab.harness.user_data import DEPENDENT_ROWS_NOTE, prepare_dataset


@pytest.fixture
def flats():
    rng = np.random.default_rng(0)
    area, age = rng.uniform(30, 150, 60).round(1), rng.uniform(0, 90, 60).round(1)
    price = (3 * area - age + rng.normal(0, 20, 60)).round(1)
    town = rng.choice(["north", "south"], 60)
    return pd.DataFrame({"id": range(60), "area": area, "age": age, "town": town, "price": price})


def test_only_complete_numeric_features_are_used(flats):
    table = flats.assign(copy=flats["price"] / 1000, rare=flats["age"].where(flats["id"] < 9))
    table.loc[3, "age"], table.loc[[5, 6], "area"] = np.nan, -999
    data = prepare_dataset(table, "Price", 0)
    expected = flats.drop([3, 5, 6]).reset_index(drop=True)
    pd.testing.assert_frame_equal(data.X, expected[["area", "age"]])
    assert (data.y.tolist(), data.task) == (expected["price"].tolist(), "regression")
    for excluded in "'id'", "'town'", "'copy'", "'rare'", "-999", "3 rows with missing values":
        assert excluded in data.description
    assert DEPENDENT_ROWS_NOTE not in data.description


def test_duplicate_rows_are_dropped_and_groups_are_reported(flats):
    assert len(prepare_dataset(pd.concat([flats, flats]).drop(columns="id"), "price", 0).X) == 60
    assert (
        DEPENDENT_ROWS_NOTE
        in prepare_dataset(flats.assign(owner_id=flats["id"] % 10), "price", 0).description
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.head(12), "at least 20 rows"),
        (lambda table: table.assign(age=1.5), "2 to 200 non-constant"),
        (lambda table: table.assign(age=table["age"] * 1e160), "range of 'age'"),
    ],
)
def test_unsuitable_dataset_is_rejected(flats, change, message):
    with pytest.raises(UserError, match=message):
        normlab.run("pca", data=change(flats), target="price")


def test_experiment_without_data_support_lists_alternatives(flats):
    with pytest.raises(UserError, match=r"precision cannot .* These can: .*pca"):
        normlab.run("precision", data=flats)


def test_script_parameter_may_be_named_data(write_script):
    path = write_script(
        "custom", "import normlab\ndef run(data='a', target=1): return normlab.Result()"
    )
    assert normlab.run(path, data="b", target=2).parameters == {"data": "b", "target": 2}


def test_run_command_reads_semicolon_file_into_separate_directory(flats, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flats.to_csv("flats.csv", sep=";", decimal=",", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["run", "pca", "--data", "flats.csv", "--ignore", "price"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["flats-results", "flats.csv"]
    first = pd.read_csv("flats-results/pca/components.csv").iloc[0]
    variances = np.linalg.eigvalsh(flats[["area", "age"]].cov())
    assert first["share"] == pytest.approx(variances.max() / variances.sum(), rel=1e-4)
