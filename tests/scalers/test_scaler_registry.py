"""The registry, the docs that are generated from it, and custom scalers."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import normlab
from normlab import AffineScaler

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", normlab.SCALERS)
def test_scaler_is_exported_and_described(name):
    cls = normlab.SCALERS[name]
    assert cls.__name__ in normlab.scalers.__all__
    assert getattr(normlab, cls.__name__) is cls
    assert cls()._quoted_name == repr(name), "messages name a scaler after its class"
    assert all([cls.family, cls.formula, cls.output_range, cls.outliers, cls.use_when])


def test_generated_docs_are_current():
    script = runpy.run_path(str(ROOT / "docs" / "update_scalers.py"))
    page = script["PAGE_PATH"].read_text(encoding="utf-8")
    assert page == script["update_page"](page), "run: python docs/update_scalers.py"


def test_center_and_spread_receives_numpy_arrays():
    results = []

    class CustomScaler(AffineScaler):
        def center_and_spread(self, column):
            low, high = column.percentiles(0, 100)
            modified = column.mean
            modified[:] = 100
            results.extend([column.mean + low, 2 * column.mean, abs(low), high - low, 300 - high])
            results.extend([np.where(True, low, 0), np.sqrt(high - 50), modified, column.mean])
            return modified, column.mean.rounded

    assert CustomScaler().fit_transform([[50], [150]]).tolist() == [[-0.5], [0.5]]
    assert [a.tolist() for a in results] == [
        [v] for v in (150, 200, 50, 100, 150, 50, 10, 100, 100)
    ]
    assert all(type(result) is np.ndarray for result in results[:7])


def test_value_scaler_subclass_gets_inverse_and_missing_values():
    class CubeScaler(normlab.ValueScaler):
        def forward(self, x):
            return x**3

        def backward(self, y):
            return np.cbrt(y)

    X_scaled = CubeScaler().transform([[2, None]])
    assert_array_equal(X_scaled, [[8, np.nan]])
    assert_allclose(CubeScaler().inverse_transform(X_scaled), [[2, np.nan]])
