import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler, normalize

import normlab
from normlab.datasets.embeddings import BUNDLED_EXTRACTS, load_extract

EXPERIMENT = "embeddings"
EXTRACTION_SCRIPT = Path(__file__).parents[2] / "scripts" / "extract_embeddings.py"


@pytest.fixture(scope="module")
def gpt2():
    return load_extract("gpt2")


def compute_precision_at_9(X, labels, metric="cosine"):
    """Return, for each word, the percentage of its 9 nearest neighbors that have its label."""
    labels = np.asarray(labels, str)
    _, neighbors = NearestNeighbors(n_neighbors=9, metric=metric).fit(X).kneighbors()
    return 100 * (labels[neighbors] == labels[:, None]).mean(axis=1)


def write_extract(path, **overrides):
    """Write three tight, standardized clusters. An override of None omits that array."""
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(3, 40)), 4, axis=0) + rng.normal(0, 0.1, (12, 40))
    arrays = {
        "name": "Custom",
        "words": list("abcdefghijkl"),
        "kinds": np.repeat(["x", "y", "z"], 4),
        "layers": [2],
        "vectors": [StandardScaler().fit_transform(vectors)],
        "unrelated": rng.normal(size=(1, 3, 40)),
        "scores": rng.normal(size=(3, 2, 16)),
        "head_size": 8,
    } | overrides
    np.savez(path, **{key: value for key, value in arrays.items() if value is not None})
    return str(path)


def test_verdicts(result, get_verdicts):
    assert get_verdicts(result) == {
        "high-cosine-means-alike": "depends",
        "embeddings-need-no-scaling": "depends",
        "unit-length-ranks-alike": "holds",
        "root-d-is-cosmetic": "depends",
    }


@pytest.mark.parametrize("threshold", [0.6, 0.7, 0.9, 0.99])
def test_cosine_verdict_is_robust_to_the_threshold(committed_tables, load_script, threshold):
    script = load_script(EXPERIMENT)
    layers = [layer for name in BUNDLED_EXTRACTS for layer in script.layers_of(load_extract(name))]
    pairs = script.compare_pairs(layers, threshold)
    claim = script.high_cosine_means_alike(pairs, committed_tables["suspects"], threshold)
    assert claim.verdict == "depends"


@pytest.mark.parametrize("n_dimensions", [6, 20, 100])
def test_scaling_cause_is_robust_to_the_dimension_count(
    committed_tables, load_script, gpt2, n_dimensions
):
    script = load_script(EXPERIMENT)
    script.FEW = n_dimensions
    ablations = script.narrow_the_widest(script.layers_of(gpt2)[-1])
    claim = script.embeddings_need_no_scaling(committed_tables["neighbours"], ablations)
    assert claim.cause.confirmed


def test_neither_centering_nor_shrinking_suffices(tables):
    scores = tables["narrowing"].query("which == 'widest'").pivot_table("cosine", "count", "scaler")
    gains = scores - scores.loc[0, "none"]
    assert max(gains["none"].max(), gains.loc[0, "center"]) < 0.75 * gains.loc[10, "center"]


@pytest.mark.parametrize(("column", "metric"), [("cosine", "cosine"), ("distance", "euclidean")])
def test_neighbor_scores_match_sklearn(tables, gpt2, column, metric):
    X = gpt2.vectors[12]
    scores = tables["neighbours"].groupby(["embedding", "scaler"])[column].mean()
    variants = {
        "none": X,
        "unit": normalize(X),
        "center": X - X.mean(axis=0),
        "standard": StandardScaler().fit_transform(X),
    }
    for scaler, X_scaled in variants.items():
        expected = compute_precision_at_9(X_scaled, gpt2.kinds, metric).mean()
        assert scores["GPT-2, layer 12", scaler] == pytest.approx(expected)


def test_gain_generalizes_to_a_held_out_category(gpt2):
    X = gpt2.vectors[12]
    baseline = compute_precision_at_9(X, gpt2.kinds)
    gains = []
    for category in gpt2.kinds.unique():
        is_held_out = (gpt2.kinds == category).to_numpy()
        X_scaled = StandardScaler().fit(X[~is_held_out]).transform(X)
        gains.append((compute_precision_at_9(X_scaled, gpt2.kinds) - baseline)[is_held_out].mean())
    assert np.mean(gains) > 30


def test_cosines_match_sklearn(tables, gpt2):
    labels = gpt2.kinds.to_numpy(str)
    between_categories = cosine_similarity(gpt2.vectors[8])[labels[:, None] != labels]
    row = tables["pairs"].set_index(["embedding", "scaler"]).loc["GPT-2, layer 8", "none"]
    assert row["unlike"] == pytest.approx(between_categories.mean())
    assert row["unlike_high"] == np.sum(between_categories > 0.8) / 2
    assert_allclose(tables["cosine_counts"].groupby("scaler")[["like", "unlike"]].sum(), 1)


def test_mean_cosine_formula_is_exact_for_unit_vectors(gpt2):
    X = normalize(gpt2.vectors[12])
    squared_mean = (X.mean(axis=0) ** 2).sum()
    expected = cosine_similarity(X).mean()
    assert squared_mean / (squared_mean + X.var(axis=0).sum()) == pytest.approx(expected)


def test_lesson_statements(tables, gpt2):
    assert gpt2.kinds.index[cosine_similarity(gpt2.vectors[12])[0].argsort()[-2]] == "cat"
    assert (load_extract("minilm").vectors[6].std(axis=0) == 0).sum() == 2
    scores = tables["neighbours"].pivot_table("cosine", "embedding", "scaler")
    gains = scores.sub(scores["none"], axis=0).loc[[f"GPT-2, layer {n}" for n in (0, 4, 8)]]
    assert (gains["center"] > 0.9 * gains["standard"]).all()
    gradients = tables["softmax"].pivot_table("median_gradient", "d", "arm")
    assert gradients.loc[64, "undivided"] > gradients.loc[64, "divided"]


def test_division_by_sqrt_d_equalizes_head_sizes(tables):
    unscaled = tables["softmax"].query("arm == 'undivided'")
    scaled = tables["softmax"].query("arm == 'divided'")
    assert_allclose(unscaled["spread"], np.sqrt(unscaled["d"]), rtol=0.03)
    assert_allclose(scaled["spread"], 1, rtol=0.03)
    assert_allclose(scaled["median_gradient"], 0.25, rtol=0.15)
    assert unscaled["median_gradient"].iloc[-1] < scaled["median_gradient"].iloc[-1] / 100
    assert unscaled["mean_gradient"].iloc[-1] > 3 * scaled["mean_gradient"].iloc[-1]


@pytest.mark.parametrize(("variant", "divisor"), [("undivided", 1), ("divided", 8)])
def test_saturation_of_real_heads_matches_scipy(tables, gpt2, variant, divisor):
    actual = tables["real_heads"].query("model == 'GPT-2' and arm == @variant")["stuck"].mean()
    max_weights = softmax(gpt2.scores / divisor, axis=-1).max(axis=-1)
    assert actual == pytest.approx(100 * np.mean(max_weights > 0.99))


@pytest.mark.parametrize("name", BUNDLED_EXTRACTS)
def test_most_saturated_heads_attend_to_the_first_token(name):
    weights = softmax(load_extract(name).scores.astype(float), axis=-1)
    saturated = weights[weights.max(axis=-1) > 0.99]
    assert np.mean(saturated.argmax(axis=-1) == 0) > 0.5  # stated in lesson 14


@pytest.mark.slow
def test_claims_hold_on_a_standardized_extract_with_mathtext_in_its_name(tmp_path):
    path = write_extract(tmp_path / "custom.npz", name=r"$\nonsense$")
    result = normlab.run(EXPERIMENT, extracts=path, head_sizes=[4])
    assert [claim.verdict for claim in result.claims] == ["holds"] * 4
    assert not result.claims[1].cause.confirmed
    for figure in result.figures.values():
        figure.draw_without_rendering()  # raises if the name is parsed as mathtext


def test_extract_with_fewer_dimensions_than_are_ablated(tmp_path, run_without_figures):
    vectors = np.random.default_rng(0).normal(size=(1, 12, 5))
    path = write_extract(tmp_path / "custom.npz", vectors=vectors, unrelated=vectors[:, :3])
    result = run_without_figures(EXPERIMENT, extracts=path, head_sizes=4)
    assert not result.claims[1].cause.confirmed


def test_ranking_claim_holds_with_parallel_vectors(tmp_path, run_without_figures, get_verdicts):
    duplicates = np.repeat(np.random.default_rng(0).normal(size=(1, 6, 40)), 2, axis=1)
    path = write_extract(tmp_path / "custom.npz", vectors=duplicates * np.arange(1, 13)[:, None])
    result = run_without_figures(EXPERIMENT, extracts=path, head_sizes=4)
    assert get_verdicts(result)["unit-length-ranks-alike"] == "holds"


@pytest.mark.parametrize(
    "overrides",
    [
        {"scores": None},
        {"layers": [1, 2]},
        {"words": list("abc")},
        {"vectors": np.full((1, 12, 40), np.nan)},
        {"vectors": np.ones((12, 40))},
        {"unrelated": np.ones((1, 1, 40))},
        {"scores": np.ones((1, 2, 16))},
        {"name": np.array({"needs": "pickle"})},
        {"kinds": list("xxxxxxxxxxxy")},
    ],
)
def test_load_extract_rejects_invalid_arrays(tmp_path, overrides):
    with pytest.raises(normlab.UserError, match=r"invalid\.npz"):
        load_extract(write_extract(tmp_path / "invalid.npz", **overrides))


@pytest.mark.parametrize(
    "content", [b"", b"word,kind\n", BUNDLED_EXTRACTS["minilm"].read_bytes()[:5000]], ids=len
)
def test_load_extract_rejects_corrupt_file(tmp_path, content):
    (tmp_path / "invalid.npz").write_bytes(content)
    with pytest.raises(normlab.UserError, match=r"invalid\.npz"):
        load_extract(tmp_path / "invalid.npz")


@pytest.mark.parametrize(
    ("extracts", "pattern"), [("bert", "bert.*gpt2"), (["gpt2", "gpt2"], "same name")]
)
def test_unknown_or_duplicate_extract_raises(extracts, pattern):
    with pytest.raises(normlab.UserError, match=pattern):
        normlab.run(EXPERIMENT, extracts=extracts)


def test_bundled_extracts_are_small_and_match_the_extraction_script():
    words = runpy.run_path(str(EXTRACTION_SCRIPT))["WORDS"]
    assert all(load_extract(name).kinds.to_dict() == words for name in BUNDLED_EXTRACTS)
    assert sum(path.stat().st_size for path in BUNDLED_EXTRACTS.values()) < 1_000_000


@pytest.mark.parametrize(
    ("model", "output", "invalid_path"),
    [
        ("", "existing.npz", "existing.npz"),
        ("", "missing/new.npz", "missing"),
        ("missing", "new.npz", "missing"),
    ],
)
def test_extraction_script_validates_paths_first(tmp_path, model, output, invalid_path):
    (tmp_path / "existing.npz").write_text("user data")
    command = [sys.executable, EXTRACTION_SCRIPT, tmp_path / model, tmp_path / output]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 2
    assert str(tmp_path / invalid_path) in process.stderr
    assert (tmp_path / "existing.npz").read_text() == "user data"
