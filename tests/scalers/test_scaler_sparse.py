"""Sparse input gives the same results as dense input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from normlab import UserError, make_scaler

X = np.random.default_rng(3).lognormal(sigma=0.5, size=(41, 3)) * [0.1, 1, 2]
SPARSE_PARAMETERS = {
    name: {} for name in ["none", "decimal", "log1p", "sqrt", "arcsinh", "arctan", "tanh"]
}
SPARSE_PARAMETERS |= {"quantile": {}, "unit": {}, "whiten": {}, "maxabs": {"clip": True}}
SPARSE_PARAMETERS |= {"standard": {"with_mean": False}, "robust": {"with_centering": False}}
SPARSE_PARAMETERS |= {"log1p+maxabs+unit": {}, "sqrt+whiten": {}}


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("name", SPARSE_PARAMETERS)
def test_sparse_matches_dense(name, container):
    dense = np.c_[X * (X > [0.12, 0.8, 0]), np.zeros(len(X)), 1e9 + X[:, 0], X[:, 0] * 1e-170]
    dense[3, 1] = np.nan
    dense[7] *= [0, 0, 0, 0, 1, 0]
    dense = dense[:, :5] if "whiten" in name else dense
    for weights in None, np.arange(len(X)) % 3:
        scaler = make_scaler(name, **SPARSE_PARAMETERS[name]).fit(
            container(dense), sample_weight=weights
        )
        dense_scaler = make_scaler(name, **SPARSE_PARAMETERS[name]).fit(
            dense, sample_weight=weights
        )
        X_scaled = scaler.transform(X_new := container(dense * 1.5))
        assert sparse.issparse(X_scaled) == ("whiten" not in name)
        assert_allclose(
            sparse.csr_array(X_scaled).toarray(), dense_scaler.transform(dense * 1.5), 1e-7, 1e-12
        )
        assert_array_equal(X_new.toarray(), dense * 1.5)
        if name in ("standard", "robust", "log1p"):
            assert_allclose(scaler.inverse_transform(X_scaled).toarray(), dense * 1.5)


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize(
    ("name", "params"),
    [("maxabs", {}), ("maxabs+unit", {}), ("unit", {"norm": "l1"}), ("unit", {"norm": "max"})],
)
def test_sparse_float32_preserves_dtype_and_sparsity(container, name, params):
    dense = np.array([[0, -3, 0, 1], [0, 0, 0, 0], [2e-30, np.nan, 0, 4], [1e30, 1, 0, 0]], "f4")
    X_sparse = container(dense)
    X_scaled = make_scaler(name, **params).fit_transform(X_sparse)
    assert sparse.issparse(X_scaled) and X_scaled.dtype == "f4" and X_scaled.nnz == X_sparse.nnz
    assert_allclose(X_scaled.toarray(), make_scaler(name, **params).fit_transform(dense), rtol=1e-6)
    assert_array_equal(X_sparse.toarray(), dense)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_unit_handles_extreme_magnitudes(scale):
    X_sparse = sparse.csr_array(np.array([[3, 0, -4], [0, 0, 0]]) * scale)
    assert_allclose(make_scaler("unit").fit_transform(X_sparse).data, [0.6, -0.8])


def test_partial_fit_sums_duplicate_entries():
    X_duplicates = sparse.csr_array(([100, 100, -50], [0, 0, 1], [0, 2, 3]), dtype="i1")
    scaler = (
        make_scaler("maxabs").partial_fit(X_duplicates).partial_fit(sparse.csc_array([[0, 100]]))
    )
    assert_array_equal(scaler.spread_, [200, 100])
    assert_array_equal(scaler.inverse_transform(scaler.transform(X_duplicates)).data, [200, -50])


@pytest.mark.parametrize("seed", range(5))
def test_unsorted_indices_with_negative_and_missing_values(seed):
    rng = np.random.default_rng(seed)
    dense = rng.normal(size=(30, 80)).round(1) * (rng.random((30, 80)) < np.linspace(0, 1, 80))
    dense[rng.random(dense.shape) < 0.05] = np.nan
    shuffled = sparse.csr_array(dense[:, ::-1])
    shuffled = sparse.csr_array(
        (shuffled.data, 79 - shuffled.indices, shuffled.indptr), dense.shape
    )
    scaler = make_scaler("robust", with_centering=False, quantile_range=(11, 83))
    expected = scaler.fit_transform(dense)
    assert_allclose(scaler.fit_transform(shuffled).toarray(), expected)
    expected = make_scaler("unit", norm="max").transform(dense)
    assert_allclose(make_scaler("unit", norm="max").transform(shuffled).toarray(), expected)


@pytest.mark.parametrize("sparse_format", ["csr", "csc"])
def test_sparse_input_spanning_several_blocks(sparse_format):
    X_sparse = sparse.random_array(
        (2000, 300), density=0.5, format=sparse_format, rng=0
    ) * np.arange(300)
    X_sparse = X_sparse.asformat(sparse_format)
    dense = X_sparse.toarray()
    for name in "maxabs", "unit":
        expected = make_scaler(name).fit_transform(dense)
        assert_allclose(make_scaler(name).fit_transform(X_sparse).toarray(), expected)


@pytest.mark.parametrize("name", ["standard", "minmax", "robust", "log", "boxcox", "sqrt+mad"])
def test_densifying_scalers_reject_sparse_input(name):
    with pytest.raises(UserError, match=r"sparse.*maxabs"):
        make_scaler(name).fit(sparse.csr_array(X))
