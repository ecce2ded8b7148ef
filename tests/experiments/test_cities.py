from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.cluster import AgglomerativeClustering

import normlab
from claims.cities import compute_pair_distances, make_knn_models, predict_clusters
from claims.dominant_feature import make_feature_ablations
from normlab import datasets
from normlab.figures.samples import draw_distance_triangle

EXPERIMENT = "cities"
THREE_CITIES = np.array([[1000, 90, 30], [950, 10, 85], [400, 15, 80]])
US_CITIES = datasets.us_cities()[["area", "crime", "education"]]


def test_pair_distances_match_scipy():
    pairs = compute_pair_distances(pd.DataFrame(THREE_CITIES, index=list("ABC")))
    assert pairs.index.tolist() == ["A and B", "A and C", "B and C"]
    assert_allclose(pairs["distance"], pdist(THREE_CITIES))
    assert_allclose(pairs.loc["A and B", [0, 1, 2]], np.square([50, 80, 55]) / 11_925)


def test_feature_ablations_change_one_property_each():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 1)) * [50, 1, 2, 3] + 900, columns=list("wabc"))
    ablations = make_feature_ablations(X, "w", seed=0)
    actual = {name: (Z.w.std(), Z.w.mean(), Z.w.corr(Z.a)) for name, Z in ablations.items()}
    assert actual["narrowed"] == pytest.approx((X.b.std(), X.w.mean(), 1))
    assert actual["centered"] == pytest.approx((X.w.std(), 0, 1), abs=1e-9)
    assert actual["shuffled"] == pytest.approx((X.w.std(), X.w.mean(), 0), abs=0.1)
    assert all(Z.a.corr(Z.c) == pytest.approx(1) for Z in ablations.values())


@pytest.mark.filterwarnings("error")
def test_cluster_count_is_limited_to_distinct_samples():
    assert len(set(predict_clusters([[0], [1]] * 10, 3, seed=0))) == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_samples", [20, 33, 34, 55, 56])
def test_knn_grid_is_limited_to_training_set_size(n_samples):
    X_train = np.random.default_rng(0).normal(size=(int(0.7 * n_samples), 2))
    search = make_knn_models(n_samples, is_regression=True)["k tuned"].fit(X_train, X_train[:, 0])
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


def test_triangle_is_drawn_to_scale():
    axes = Figure().subplots()
    draw_distance_triangle(axes, [3, 5, 4], "ABC", "red")
    assert_allclose(pdist(axes.lines[-1].get_xydata()), [0.6, 1, 0.8])


def test_verdicts_and_causes(result, get_verdicts):
    assert get_verdicts(result) == {
        "scaling-regroups-cities": "depends",
        "widest-feature-rules-distance": "depends",
        "scaling-helps-knn": "holds",
        "height-drowns-sex": "depends",
    }
    assert [claim.cause.confirmed for claim in result.claims if claim.cause] == [True, True]


def test_three_city_distances_match_scipy(tables):
    distances = tables["three_cities"].set_index("scaler")["distance"]
    assert_allclose(distances["none"], pdist(THREE_CITIES))
    assert_allclose(distances["standard"], pdist(zscore(THREE_CITIES)))


def test_real_triples_are_all_that_meet_the_criteria(tables):
    low = US_CITIES.lt(US_CITIES.quantile(1 / 3))
    high = US_CITIES.gt(US_CITIES.quantile(2 / 3))
    is_safe = low["crime"] & high["education"]
    large_unsafe = US_CITIES.index[high["area"] & high["crime"] & low["education"]]
    large_safe = US_CITIES.index[high["area"] & is_safe]
    medium_safe = US_CITIES.index[~high["area"] & ~low["area"] & is_safe]
    actual = tables["real_story"][list("ABC")].itertuples(index=False)
    assert set(actual) == set(product(large_unsafe, large_safe, medium_safe))


def test_closest_pairs_match_agglomerative_clustering(tables):
    variants = {
        "none": US_CITIES,
        "per_1000": US_CITIES / [1, 100, 1],
        "standard": US_CITIES.apply(zscore),
    }
    for _, triple in tables["real_story"][::5].iterrows():
        for name, X in variants.items():
            labels = AgglomerativeClustering(2).fit_predict(X.loc[triple[list("ABC")]].to_numpy())
            closest_pair = np.array(list("ABC"))[labels == np.bincount(labels).argmax()]
            assert triple[name] == " and ".join(closest_pair)


def test_typical_triple_agrees_with_the_majority(tables):
    closest = tables["typical_pairs"].set_index("pair").groupby("view")["distance"].idxmin()
    assert closest.to_dict() == {"none": "B and C", "per_1000": "A and B", "standard": "B and C"}
    assert all((tables["real_story"][view] == pair).mean() > 0.5 for view, pair in closest.items())


def test_lesson_statements_on_real_cities(tables):
    clusters = tables["groups"].query("places == 'US cities'")
    singletons = clusters.loc[~clusters["none"].duplicated(keep=False), "row"]
    assert list(singletons) == ["New York, NY", "Los Angeles, CA"]
    z_scores = US_CITIES.apply(zscore)
    exceptions = tables["real_story"].query("standard != 'B and C'")
    differences = z_scores.loc[exceptions.C].to_numpy() - z_scores.loc[exceptions.B].to_numpy()
    area, crime, education = differences.T
    assert (education > np.hypot(area, crime)).all()


def test_distance_contribution_equals_variance_ratio(tables):
    contribution = tables["clusters"].set_index(["places", "scaler"])["share_of_distance"]
    variances = datasets.us_states().var()
    assert contribution["US states", "none"] == pytest.approx(variances["area"] / variances.sum())
    assert contribution["US states", "standard"] == pytest.approx(1 / 8)


def test_least_squares_is_invariant_to_the_scaler(tables):
    assert np.ptp(tables["height"].set_index("model").loc["Least squares", "mean"]) < 1e-12


def test_feature_decides_clusters_only_with_most_of_the_variance(tables):
    assert (tables["widest"].query("raw > 0.9")["share"] > 0.8).all()


def test_large_training_set_lets_raw_knn_use_the_binary_feature(tables):
    scores = tables["height"].set_index(["scaler", "model"])["mean"]
    gains = scores["standard"] - scores["none"]
    assert gains["KNN, k = 5, with 2,000 people"] < 0.03
    assert gains["KNN, k tuned"] > 0.15
    heights = np.random.default_rng(0).normal([[165], [178]], 7, (2, 1000)).ravel()
    fifth_neighbor_distances = [np.partition(abs(heights - height), 5)[5] for height in heights]
    assert np.less(fifth_neighbor_distances, 1).mean() > 0.95


@pytest.mark.slow
def test_equal_units_and_large_jitter_reverse_verdicts(run_without_figures, get_verdicts):
    result = run_without_figures(
        EXPERIMENT, equal_units=True, jitter=0.9, scalers="standard", splits=2
    )
    assert get_verdicts(result)["widest-feature-rules-distance"] == "fails"
    assert get_verdicts(result)["scaling-regroups-cities"] == "fails"


def test_user_data_with_low_variance_noise_features(get_verdicts):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(200, 8))).add_prefix("noise")
    data["US$ in $"] = rng.normal(0, 100, 200)
    data["y"] = data["US$ in $"] ** 2
    result = normlab.run(EXPERIMENT, data=data, target="y", splits=4)
    assert get_verdicts(result) == {
        "widest-feature-rules-distance": "holds",
        "scaling-helps-knn": "fails",
    }
    assert list(result.figures) == ["shares", "clusters", "knn"]
    assert "(US$ in $)" in result.to_record()["figures"][0]["title"]
    assert result.tables["knn"]["mean"].between(0, 1).all()  # R², with default and tuned k


def test_user_data_with_equal_variances_and_no_target(get_verdicts):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 6)))
    result = normlab.run(EXPERIMENT, data=data)
    assert get_verdicts(result) == {"widest-feature-rules-distance": "fails"}
    assert "slices" not in result.figures["clusters"].get_suptitle()


def test_user_data_with_redundant_features_has_no_dominant_one(run_without_figures, get_verdicts):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([0, 5, 10], (90, 1)) + rng.normal(0, 0.3, (90, 12)))
    result = run_without_figures(EXPERIMENT, data=datasets.Dataset("user.csv", X.add_prefix("x")))
    assert result.tables["widest"]["raw"].item() == 1
    assert get_verdicts(result) == {"widest-feature-rules-distance": "fails"}
