import numpy as np
import pytest

import normlab

EXPERIMENT = "precision"


def test_example_products_are_adjacent_floats():
    assert np.nextafter(421 * 0.00243, 0.421 * 2.43) == 0.421 * 2.43 != 421 * 0.00243


def test_product_error_is_at_most_three_roundings_in_the_normal_range(tables):
    products = tables["products"]
    smallest_normals = [np.finfo(dtype).smallest_normal for dtype in products["format"]]
    is_normal = 1 / products["factor"] >= smallest_normals  # the smallest weight is 1 / factor
    assert (products["max"].between(0.5, 1.5) == is_normal).all()
    assert (~is_normal).sum() == 1


def test_distance_absorbs_a_feature_at_the_square_root_of_the_ratio_for_a_sum(tables):
    absorbed = tables["swallowed"]
    exponents = np.log10(absorbed["ratio"])
    sum_exponent = np.interp(0.5, absorbed["sum, equal weights"], exponents)
    distance_exponent = np.interp(0.5, absorbed["raw distance"], exponents)
    assert sum_exponent == pytest.approx(np.log10(2**24), abs=0.3)  # float32 has 24 bits
    assert distance_exponent == pytest.approx(sum_exponent / 2, abs=0.2)


def test_division_prevents_overflow_and_centering_prevents_cancellation(tables):
    errors = tables["damage"].set_index("scaler")
    assert (errors > 0.01).T.to_dict("list") == {
        "none": [True, True, True],
        "maxabs": [False, True, True],
        "center": [True, False, False],
        "minmax": [False, False, False],
        "standard": [False, False, False],
    }


def test_bfloat16_represents_every_eighth_year(tables):
    years_lost = tables["formats"].set_index(["format", "scaler"])["years lost"]
    # From 1024 to 2048, 8 significand bits give a spacing of 8: 1904, 1912, ..., 2024.
    assert years_lost["bfloat16", "none"] == pytest.approx(1 - 16 / 125)
    assert years_lost["bfloat16", "standard"] == 0


@pytest.mark.slow
def test_small_offset_and_ratio_change_verdicts(get_verdicts):
    verdicts = get_verdicts(normlab.run(EXPERIMENT, offset=0, ratio=10))
    assert verdicts["large-inputs-swallow-small"] == "fails"
    assert verdicts["scale-causes-overflow-and-cancellation"] == "depends"
