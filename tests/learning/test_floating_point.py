import numpy as np
import pytest

from normlab.learning.floating_point import BFLOAT16, FLOAT16, FLOAT32


@pytest.mark.parametrize(("float_format", "dtype"), [(FLOAT16, np.float16), (FLOAT32, np.float32)])
def test_round_values_matches_numpy(float_format, dtype):
    rng = np.random.default_rng(0)
    values = rng.normal(size=50_000) * 10.0 ** rng.uniform(-48, 41, 50_000)
    values = np.r_[values, np.arange(0, 70_000, 0.5), np.inf]  # the halves make ties
    with np.errstate(over="ignore"):
        assert np.array_equal(float_format.round_values(values), values.astype(dtype))
    assert float_format.max_value == np.finfo(dtype).max


def test_bfloat16_matches_upper_bits_of_float32():
    bits = np.random.default_rng(0).integers(0, 0x7F80_0000, 100_000, dtype=np.uint32)
    upper = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF_0000  # to the nearest, ties to even
    assert np.array_equal(BFLOAT16.round_values(bits.view(np.float32)), upper.view(np.float32))
