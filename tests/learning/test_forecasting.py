import numpy as np
import pytest

from claims import drift
from normlab import datasets
from normlab.learning import forecasting as f

WALK = np.random.default_rng(0).normal(size=120).cumsum()
CAUSAL_SCALINGS = [
    f.fit_minmax_on_train,
    f.fit_standard_on_train,
    f.fit_standard_on_window,
    f.fit_differencing,
]
LEAKY_SCALINGS = [
    drift.fit_minmax_on_all,
    drift.fit_standard_per_split,
    drift.fit_standard_on_window_and_target,
]


def forecast_series(values, scaling, causal=False):
    return f.compute_forecasts(
        f.predict_linear, *f.Backtest(values, 80).make_windows(scaling, causal)
    )


@pytest.mark.parametrize("scaling", CAUSAL_SCALINGS + LEAKY_SCALINGS)
@pytest.mark.parametrize("causal", [False, True])
def test_future_values_change_forecasts_only_with_leaky_scaling(scaling, causal):
    changed = WALK + 100 * (np.arange(120) >= 100)
    before, after = (forecast_series(values, scaling, causal)[:21] for values in (WALK, changed))
    # A linear model cancels a scaling that all windows share, even one fitted on the future.
    leaks = not causal and scaling in (
        drift.fit_standard_per_split,
        drift.fit_standard_on_window_and_target,
    )
    assert np.allclose(before, after) != leaks


def test_window_including_target_forecasts_noise_exactly():
    noise = np.random.default_rng(1).normal(size=120)
    assert forecast_series(noise, drift.fit_standard_on_window_and_target) == pytest.approx(
        noise[80:]
    )


@pytest.mark.parametrize("scaling", CAUSAL_SCALINGS)
def test_forecasts_and_errors_are_in_series_units(scaling):
    assert forecast_series(3 * WALK + 7, scaling) == pytest.approx(
        3 * forecast_series(WALK, scaling) + 7
    )
    expected = np.abs(forecast_series(WALK, scaling) - WALK[80:]).mean()
    assert f.compute_mean_absolute_error(
        f.predict_linear, *f.Backtest(WALK, 80).make_windows(scaling)
    ) == pytest.approx(expected)


def test_shuffle_windows_keeps_fields_aligned():
    parts = f.Backtest(WALK, 80).make_windows(f.fit_standard_on_window)
    shuffled = drift.shuffle_windows(*parts, np.random.default_rng(0))
    targets = np.concatenate([part.center + part.scale * part.y for part in shuffled])
    assert len(shuffled[0].y) == len(parts[0].y)
    assert np.sort(targets) == pytest.approx(np.sort(WALK[f.WINDOW_SIZE :]))


def test_bundled_series_are_evenly_spaced_and_complete():
    for series in datasets.series().values():
        assert series.notna().all()
        assert np.ptp(np.diff(series.index)) < 0.011  # years have two decimals
    assert datasets.series()["sunspots"][1957] == 190.2  # the highest on record
