"""Saving scalers as JSON, and loading them."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from normlab import (
    SCALERS,
    StandardScaler,
    UserError,
    load_scaler,
    make_scaler,
    save_scaler,
)
from normlab.scalers.saving import (
    deserialize_scaler,
    read_scaler_file,
    serialize_scaler,
    write_scaler_file,
)

FRAME = pd.DataFrame(
    {
        "größe": [0.1, 1 / 3, None, 7, 2],
        "constant": 5.0,
        "empty": np.nan,
        "offset": 9 + np.arange(5) / 7e9,
    }
)


def copy_via_json(scaler):
    return deserialize_scaler(json.loads(json.dumps(serialize_scaler(scaler), allow_nan=False)))


@pytest.mark.parametrize("name", [*SCALERS, "none", "log+winsor+standard"])
def test_round_trip_is_bit_exact(name, tmp_path):
    scaler = make_scaler(name).set_output(transform="pandas").fit(FRAME)
    save_scaler(scaler, tmp_path / "s.json")
    json.loads((tmp_path / "s.json").read_bytes(), parse_constant=pytest.fail)
    loaded = load_scaler(str(tmp_path / "s.json"))
    assert repr(loaded) == repr(scaler) and serialize_scaler(loaded) == serialize_scaler(scaler)
    for X_new in FRAME * 1.01, FRAME.astype("f4") / 10:
        pd.testing.assert_frame_equal(
            loaded.transform(X_new), scaler.transform(X_new), check_exact=True
        )
    if hasattr(scaler, "inverse_transform"):
        X_scaled = scaler.transform(FRAME)
        assert_array_equal(loaded.inverse_transform(X_scaled), scaler.inverse_transform(X_scaled))
    with pytest.raises(UserError, match="same order"):
        loaded.transform(FRAME.iloc[:, ::-1])


def test_parameters_and_partial_fit_state_are_saved():
    scaler = make_scaler("minmax", feature_range=(np.float32(-1), np.int64(3)), clip=np.True_)
    loaded = copy_via_json(scaler.partial_fit([[0], [2]])).partial_fit([[4]])
    assert loaded.get_params() == {"feature_range": (-1, 3), "clip": True}
    assert loaded.transform([[1], [9]]).tolist() == [[0], [3]] and loaded.n_samples_seen_ == 3


@pytest.fixture
def saved_path(tmp_path):
    save_scaler(make_scaler("standard").fit([[10], [30]]), tmp_path / "s.json")
    return tmp_path / "s.json"


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace("20.0", "21.0"), "damaged"),
        (lambda text: text.replace('"standard"', '"os.system"'), "damaged"),
        (lambda text: text.replace('"checksum"', '"sum"'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer normlab.*Upgrade"),
        (lambda text: "", "not a saved scaler"),
        (lambda text: "[1, 2]", "not a saved scaler"),
        (lambda text: "[" * 100_000, "not a saved scaler"),
        (lambda text: "a,b\n1,2\n", "not a saved scaler"),
    ],
)
def test_corrupt_file_is_rejected_and_not_overwritten(saved_path, corrupt, message):
    saved_path.write_text(text := corrupt(saved_path.read_text()))
    with pytest.raises(UserError, match=rf"s\.json is .*{message}"):
        load_scaler(saved_path)
    with pytest.raises(UserError, match="exists"):
        save_scaler(make_scaler("log"), saved_path)
    assert saved_path.read_text() == text
    save_scaler(make_scaler("log"), saved_path, overwrite=True)
    assert load_scaler(saved_path).transform([[1]]) == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reformatted_file_loads(saved_path, encoding):
    text = json.dumps(json.loads(saved_path.read_text()), sort_keys=True, indent=8)
    saved_path.write_text(text.replace("20.0", "20"), encoding, newline="\r\n")
    assert load_scaler(saved_path).transform([[40]]) == 2


def test_saved_scaler_is_replaced_with_extra_sections(saved_path):
    write_scaler_file(
        saved_path, {"scaler": serialize_scaler(make_scaler("maxabs").fit([[4]])), "units": ["kg"]}
    )
    assert (
        read_scaler_file(saved_path)["units"] == ["kg"]
        and load_scaler(saved_path).transform([[2]]) == 0.5
    )
    assert list(saved_path.parent.iterdir()) == [saved_path]


def test_invalid_scaler_path_or_record_raises(tmp_path):
    class CustomScaler(StandardScaler):
        pass

    path = tmp_path / "s.json"
    with pytest.raises(NotFittedError):
        save_scaler(make_scaler("standard"), path)
    for scaler in CustomScaler().fit([[1]]), make_pipeline(StandardScaler()):
        with pytest.raises(UserError, match="Pickle"):
            save_scaler(scaler, path)
    with pytest.raises(UserError, match="Cannot read"):
        load_scaler(path)
    with pytest.raises(UserError, match="Cannot write"):
        save_scaler(make_scaler("log"), tmp_path / "absent" / "s.json")
    assert not list(tmp_path.iterdir())
    path.write_bytes(pickle.dumps(make_scaler("log")))
    with pytest.raises(UserError, match="not a saved scaler"):
        load_scaler(path)
    with pytest.raises(UserError, match=r"no scaler 'os\.system'"):
        deserialize_scaler(serialize_scaler(make_scaler("log")) | {"name": "os.system"})
    with pytest.raises(UserError, match="damaged"):
        deserialize_scaler({"name": "log"})


def test_file_name_may_start_with_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_scaler(make_scaler("minmax").fit([[0], [4]]), "~draft.json")
    assert load_scaler("~draft.json").transform([[1]]).tolist() == [[0.25]]
