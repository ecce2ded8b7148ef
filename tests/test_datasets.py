from normlab import datasets


def test_us_cities_has_unique_names_and_no_missing_values():
    cities = datasets.us_cities()
    assert cities.shape == (158, 6)
    assert cities.index.is_unique
    assert cities.index.str.fullmatch(r"([A-Z][a-z]+ )*[A-Z][a-z]+, [A-Z]{2}").all()
    assert not cities.index.str.contains("city,|division,").any()
    assert cities.notna().all(axis=None)
    assert cities.loc["New York, NY", "population"] == 7_322_564  # the census of 1990
