"""Scalers that earlier releases pickled or saved still load, and give their stored outputs."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from normlab import (
    load_scaler,
    make_scaler,
)
from normlab.scalers.saving import (
    deserialize_scaler,
    serialize_scaler,
)

RELEASED = Path(__file__).parents[1] / "released"
# The inputs from which the stored outputs were computed.
X_TRAIN = np.array([[0.3, 7, 5], [1.1, 7.1, 5], [0.5, np.nan, 5], [9, 6.2, 5], [0.6, 6.9, 5]])
X_TEST = np.array([[0.1, 6.5, 5], [2.3, 9, 7], [np.nan, 7, 5]])
PICKLES = {  # lists of (name, state, pickle, outputs)
    version: pickle.loads(gzip.decompress((RELEASED / version / "scaler_pickles.gz").read_bytes()))
    for version in ("0.1", "0.2")
}
JSON_FILES = json.loads(gzip.decompress((RELEASED / "0.2" / "scaler_files.json.gz").read_bytes()))
NAMES = list(dict.fromkeys(entry[0] for entry in PICKLES["0.2"]))


def compute_outputs(scaler, state):
    """Repeat the calls that produced the stored outputs of a scaler in this `state`."""
    if state == "unfitted":
        scaler.fit(X_TRAIN)
    if state == "part-way":
        scaler.partial_fit(X_TRAIN[2:])

    def transform(X):
        return scaler.transform(pd.DataFrame(X, columns=["a", "b", "c"]) if state == "frame" else X)

    outputs = [transform(X_TEST)]
    if state in ("fitted", "frame"):
        outputs.append(transform(X_TEST.astype(np.float32)))
    if hasattr(scaler, "inverse_transform"):
        outputs.append(scaler.inverse_transform(transform(X_TRAIN)))
    return [np.array(output) for output in outputs]


def assert_outputs_match(scaler, state, expected_outputs):
    for actual, expected in zip(compute_outputs(scaler, state), expected_outputs, strict=True):
        # 0.1 computed float32 outputs in float64, so they can differ in the last digit.
        rtol, atol = (2.4e-7, 1e-7) if actual.dtype == np.float32 else (1e-12, 1e-13)
        assert_allclose(actual, expected, rtol=rtol, atol=atol, strict=True)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", PICKLES)
def test_pickles_give_stored_outputs(version, name):
    for _, state, pickled, outputs in (entry for entry in PICKLES[version] if entry[0] == name):
        if (version, state) == ("0.1", "unfitted") and name in ("boxcox", "yeojohnson", "whiten"):
            # 0.2 changed the fit of nearly constant features, so only the training set agrees.
            assert_allclose(compute_outputs(pickle.loads(pickled), state)[-1], outputs[-1])
            continue
        scalers = [pickle.loads(pickled), pickle.loads(pickle.dumps(pickle.loads(pickled)))]
        if state != "unfitted":
            record = json.dumps(serialize_scaler(pickle.loads(pickled)), allow_nan=False)
            scalers.append(deserialize_scaler(json.loads(record)))
        for scaler in scalers:
            assert type(scaler) is type(make_scaler(name))
            assert repr(scaler).startswith(type(scaler).__name__)
            assert_outputs_match(scaler, state, outputs)


@pytest.mark.parametrize("entry", JSON_FILES, ids=lambda entry: f"{entry['name']}-{entry['state']}")
def test_json_file_gives_stored_outputs(entry, tmp_path):
    path = tmp_path / "scaler.json"
    path.write_text(entry["file"], encoding="utf-8")
    scaler = load_scaler(path)
    assert type(scaler) is type(make_scaler(entry["name"]))
    outputs = [np.array(output, np.float64) for output in entry["outputs"]]  # null becomes NaN
    if entry["state"] in ("fitted", "frame"):
        outputs[1] = outputs[1].astype(np.float32)
    assert_outputs_match(scaler, entry["state"], outputs)


def test_fixtures_cover_every_scaler_and_state():
    assert len(NAMES) == 28
    for entries in PICKLES.values():
        assert {entry[0] for entry in entries} == set(NAMES)
        assert {entry[1] for entry in entries} == {"unfitted", "fitted", "frame", "part-way"}
    assert {entry["name"] for entry in JSON_FILES} == set(NAMES)


def test_version_1_pickle_has_later_attributes():
    pickles = {entry[:2]: entry[2] for entry in reversed(PICKLES["0.1"])}
    assert_allclose(pickle.loads(pickles["minmax", "fitted"]).data_range_, [8.7, 0.9, 0])
    scaler = pickle.loads(pickles["standard", "frame"])
    assert scaler.n_samples_seen_.tolist() == [5, 4, 5]
    assert_allclose(scaler.select("b").mean_, 6.8)


def test_obsolete_rounds_last_attribute_is_ignored():
    """0.2 stored this attribute when it saved a scaler that 0.1 had pickled."""
    scaler = make_scaler("standard").fit(X_TRAIN)
    expected_outputs = compute_outputs(scaler, "fitted")
    scaler.rounds_last_ = True
    for loaded in pickle.loads(pickle.dumps(scaler)), deserialize_scaler(serialize_scaler(scaler)):
        assert_outputs_match(loaded, "fitted", expected_outputs)
