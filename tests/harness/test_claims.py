import numpy as np
import pytest
from scipy import stats

from normlab import Cause, Claim, Evidence, Source, UserError
from normlab.harness.pages import render_card


def make_evidence(measured, **kwargs):
    return Evidence("here", "x", measured, ">", 1, **kwargs)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        ([make_evidence(2), make_evidence(3)], "holds"),
        ([make_evidence(0), make_evidence(1)], "fails"),
        ([make_evidence(0), make_evidence(2)], "depends"),
        (
            [make_evidence(2), make_evidence(0, role="control"), make_evidence(0, role="caveat")],
            "holds",
        ),
        ([make_evidence(0), make_evidence(2, interval=(0.5, 3.5))], "fails"),
        ([make_evidence(0), make_evidence(2, interval=(1.5, 2.5))], "depends"),
        ([make_evidence(2, interval=(0.5, 3.5))], "depends"),
    ],
)
def test_verdict_counts_only_clear_settings(evidence, verdict):
    assert Claim("id", "x is large", evidence).verdict == verdict


def test_claim_rejects_missing_or_non_finite_evidence():
    for evidence in [], [make_evidence(2, role="control")]:
        with pytest.raises(UserError, match="at least one"):
            Claim("id", "anything", evidence)
    with pytest.raises(UserError, match="measured nan"):
        make_evidence(np.nan)
    with pytest.raises(UserError, match="at least 2"):
        Evidence.sampled("here", "x", [2], ">", 1)


@pytest.mark.parametrize("count", [2, 5, 40])
def test_interval_matches_t_test(count):
    repeats = np.random.default_rng(count).normal(3, 2, count)
    expected = stats.ttest_1samp(repeats, 0).confidence_interval()
    assert Evidence.sampled("here", "x", repeats, ">", 1).interval == pytest.approx(expected)


def test_ablation_rejects_false_cause():
    """A distance is dominated by the feature with the larger variance, not the larger mean."""
    X = np.random.default_rng(0).normal([5000, 0], [100, 1], (200, 2))

    def compute_log_ratio(X):
        return np.log(X[:, 0].var() / X[:, 1].var())

    shifted = {"Centered": compute_log_ratio(X - [5000, 0])}
    rescaled = {"Unit variance": compute_log_ratio((X - [5000, 0]) / [100, 1] + [5000, 0])}
    true = Cause("High variance.", "log ratio", compute_log_ratio(X), rescaled, shifted)
    false = Cause("Large mean.", "log ratio", compute_log_ratio(X), shifted, rescaled)
    assert (true.confirmed, false.confirmed) == (True, False)
    cards = [
        render_card(Claim("id", "x", [make_evidence(2)], cause=cause).to_record())
        for cause in (true, false)
    ]
    assert "*Why:* High variance." in cards[0]
    assert "*Why:*" not in cards[1]
    assert "did not pass its test" in cards[1]


@pytest.mark.parametrize(
    ("measured", "removed", "rival"),
    [(0, -1, 1), (-8, -9, 1), (8, 0, 1), (8, [-4, 0, 5], 8), ([-20, 8, 36], 0, 8)],
)
def test_cause_needs_a_significant_effect(measured, removed, rival):
    assert not Cause("So.", "x", measured, {"removed": removed}, {"rival": rival}).confirmed


def test_card_shows_verdict_before_collapsed_evidence():
    source = Source("A post", "It says so.", "The author")
    evidence = [make_evidence(0.521, interval=(0.4, 0.6)), make_evidence(2, role="caveat")]
    claim = Claim("id", "x is large", evidence, "It is small.", "", "It is 52%.", source)
    summary, details = render_card(claim.to_record()).split("<details")
    assert summary == "**“x is large”**\n\n**Fails.** It is small.\n\nIt is 52%.\n\n"
    assert "Failed. here: x: 0.521 (95% interval 0.4 to 0.6); needs over 1." in details
    assert "Caveat, passed." in details
    assert "The author, *A post*. It says so." in details
