"""Do a language model's word vectors need scaling too?

GPT-2 turns a word into 768 numbers, its embedding, and words are compared by the cosine of the
angle between those. We take 120 words of twelve kinds, such as animals and colours, from four of
its layers, and from MiniLM and E5, two models trained to be compared by cosine. The kinds are
model-labelled. Two words are "like" if they are of one kind, and a near word of a word's own kind
is a "right neighbour". We ask what centering, standardizing and unit length each mend, and then
why attention divides its scores by √d. The vectors ship with normlab, so nothing is downloaded.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from normlab import Evidence, Result, make_scaler, require, run_script
from normlab.datasets.embeddings import Extract, load_extract
from normlab.harness.claims import Cause, Claim, make_evidence_by_setting
from normlab.harness.sources import COMMON_ADVICE
from normlab.learning.activations import backpropagate_softmax, softmax
from normlab.learning.layers import backpropagate_attention_scores, compute_attention_scores
from normlab.learning.neighbors import (
    compute_cosine_similarity,
    compute_dot_products,
    compute_euclidean_similarity,
    compute_r_precision,
    rank_neighbors,
    shrink_features,
)

SCALERS = ["none", "unit", "center", "standard"]
MEASURES = {
    "cosine": compute_cosine_similarity,
    "dot product": compute_dot_products,
    "distance": compute_euclidean_similarity,
}
FEW = 10  # dimensions. In GPT-2's last layer, any number from 6 to 100 gives the same answer.
NEEDED = 5  # points of gain. Twelve kinds of word cannot tell a much smaller one from none.
KEYS, QUERIES = 16, 1000  # of each simulated head
STUCK = 0.99  # of a query's attention, on one key


class Embedding(NamedTuple):
    """The words as one layer of one model has them."""

    name: str
    X: np.ndarray
    kinds: np.ndarray
    unrelated: np.ndarray  # vectors from sentences that share no lead-in


def run(
    seed: int = 0,
    extracts: tuple[str, ...] = ("gpt2", "minilm", "e5"),  # or see scripts/extract_embeddings.py
    high: float = 0.8,  # what counts as a high cosine
    head_sizes: tuple[int, ...] = (4, 16, 64, 256, 1024),
) -> Result:
    require(0 < high < 1, "high must be between 0 and 1.")
    require(
        all(isinstance(d, int) and 1 <= d <= 2048 for d in head_sizes),
        "head_sizes must be whole numbers from 1 to 2048.",
    )
    models = [load_extract(source) for source in extracts]
    require(
        len({model.name for model in models}) == len(models),
        "Two extracts have the same name. Leave one out, or make it again with another --name.",
    )
    embeddings = [each for model in models for each in layers_of(model)]
    last = layers_of(models[0])[-1]  # the first model's last layer is looked at closely
    tables = {
        "dimensions": describe_dimensions(last),
        "cosine_counts": count_cosines(last),
        "pairs": compare_pairs(embeddings, high),
        "suspects": without_each_suspect(last),
        "neighbours": score_neighbours(embeddings),
        "narrowing": narrow_the_widest(last),
        "rankings": compare_rankings(embeddings),
        **simulate_heads(sorted(set(head_sizes)), seed),
        "real_heads": real_heads(models),
    }
    claims = [
        high_cosine_means_alike(tables["pairs"], tables["suspects"], high),
        embeddings_need_no_scaling(tables["neighbours"], tables["narrowing"]),
        unit_length_ranks_alike(tables["rankings"]),
        root_d_is_cosmetic(tables["heads"], tables["real_heads"], tables["head_suspects"]),
    ]
    return Result(tables, claims)


def layers_of(model: Extract) -> list[Embedding]:
    kinds = model.kinds.to_numpy(str)
    return [
        Embedding(f"{model.name}, layer {layer}", X, kinds, model.unrelated[layer])
        for layer, X in model.vectors.items()
    ]


def scaled(X: np.ndarray, scaler: str) -> np.ndarray:
    """Fitted on the words that are searched, as on KNN's known rows. It never sees a kind."""
    return make_scaler(scaler).fit_transform(X)


def pair_cosines(X: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cosines of the pairs of one kind, and those of the pairs of two kinds."""
    first, second = np.triu_indices(len(X), 1)
    values, alike = compute_cosine_similarity(X)[first, second], kinds[first] == kinds[second]
    return values[alike], values[~alike]


def describe_dimensions(words: Embedding) -> pd.DataFrame:
    """Each dimension's mean and spread, and its shares of squared length and of variance."""
    squares, variance = (words.X**2).mean(axis=0), words.X.var(axis=0)
    table = {
        "embedding": words.name,
        "mean": words.X.mean(axis=0),
        "deviation": np.sqrt(variance),
        "share_of_length": squares / squares.sum(),
        "share_of_variance": variance / variance.sum(),
    }
    return pd.DataFrame(table).rename_axis("dimension").round(6)


def count_cosines(words: Embedding) -> pd.DataFrame:
    """A histogram of the cosines under each scaler, for like pairs and for unlike pairs."""
    edges, counts = np.linspace(-1, 1, 51).round(2), {}
    for scaler in ("none", "center", "standard"):
        both = pair_cosines(scaled(words.X, scaler), words.kinds)
        like, unlike = (np.histogram(each.clip(-1, 1), edges)[0] / len(each) for each in both)
        bins = {"from": edges[:-1], "to": edges[1:], "like": like, "unlike": unlike}
        counts[scaler] = pd.DataFrame(bins)
    return pd.concat(counts, names=["scaler"]).droplevel(1).reset_index()


def compare_pairs(embeddings: list[Embedding], high: float) -> pd.DataFrame:
    """The mean cosine of like and of unlike words, and how many pairs of each are high."""
    rows = []
    for words, scaler in product(embeddings, SCALERS):
        like, unlike = pair_cosines(scaled(words.X, scaler), words.kinds)
        counts = (like > high).sum(), (unlike > high).sum()
        rows.append((words.name, scaler, like.mean(), unlike.mean(), *counts))
    columns = ["embedding", "scaler", "like", "unlike", "like_high", "unlike_high"]
    return pd.DataFrame(rows, columns=columns)


def without_each_suspect(words: Embedding) -> pd.DataFrame:
    """The mean cosine of unlike words, without each thing that might make it high."""
    X, largest = words.X, np.argsort(-(words.X**2).mean(axis=0))[:3]
    versions = {
        "As it is": X,
        "Centered": scaled(X, "center"),
        "Wide dimensions narrowed, with their means kept": shrink_features(
            X, np.arange(X.shape[1])
        ),
        "The three largest dimensions left out": np.delete(X, largest, axis=1),
    }
    pairs = {name: pair_cosines(each, words.kinds)[1] for name, each in versions.items()}
    _, unrelated = pair_cosines(words.unrelated, np.arange(len(words.unrelated)))
    pairs["From unrelated sentences, with no shared lead-in"] = unrelated
    rows = [(words.name, name, values.mean()) for name, values in pairs.items()]
    return pd.DataFrame(rows, columns=["embedding", "version", "cosine"])


def high_cosine_means_alike(pairs: pd.DataFrame, suspects: pd.DataFrame, high: float) -> Claim:
    raw = pairs[pairs["scaler"] == "none"].set_index("embedding")
    name, left = suspects["embedding"][0], suspects.set_index("version")["cosine"]
    test = f"percent of the pairs with a cosine over {high:g} that are of different kinds"
    misleading = 100 * raw["unlike_high"] / (raw["like_high"] + raw["unlike_high"]).clip(lower=1)
    lowest, highest = raw["unlike"].idxmin(), raw["unlike"].idxmax()
    elsewhere = f", and {raw['unlike'][lowest]:z.3f} in {lowest}" * (lowest != highest)
    return Claim(
        "high-cosine-means-alike",
        "A high cosine means that two words are alike",
        make_evidence_by_setting(misleading, test, "<", 5),
        correction="What counts as high differs from model to model. Compare a cosine with what "
        "unrelated words get in the same layer.",
        finding=f"Words of different kinds have a mean cosine of {raw['unlike'][highest]:z.3f} in "
        f"{highest}{elsewhere}.",
        source=COMMON_ADVICE.with_paraphrase("A cosine near 1 means nearly the same meaning."),
        cause=Cause(
            "All the words share one large mean vector, and a cosine is an angle seen from 0.",
            f"mean cosine of unlike words in {name}",
            left["As it is"],
            removed={"Centered": left["Centered"]},
            rivals=left.drop(["As it is", "Centered"]).to_dict(),
        ),
        figure="cosines",
    )


def by_kind(similarity: np.ndarray, kinds: np.ndarray) -> pd.Series:
    """The percentage of right neighbours. A kind's words err together, so each kind is a repeat."""
    return pd.Series(100 * compute_r_precision(similarity, kinds)).groupby(kinds, sort=False).mean()


def score_neighbours(embeddings: list[Embedding]) -> pd.DataFrame:
    """How many of a word's nearest words are of its kind, under each scaler and measure."""
    scores = {}
    for words, scaler in product(embeddings, SCALERS):
        X = scaled(words.X, scaler)
        found = {name: by_kind(measure(X), words.kinds) for name, measure in MEASURES.items()}
        scores[words.name, scaler] = pd.DataFrame(found)
    return pd.concat(scores, names=["embedding", "scaler", "kind"]).reset_index()


def narrow_the_widest(words: Embedding) -> pd.DataFrame:
    """The same score by cosine, as ever more of the widest dimensions are narrowed."""
    widest, scores = np.argsort(-words.X.std(axis=0), kind="stable"), {}
    chosen = {("widest", count): widest[:count] for count in (0, 1, 2, 3, 5, FEW, 20, 50)}
    chosen["all but the widest", FEW] = widest[FEW:]
    for scaler, (which, count) in product(["none", "center"], chosen):
        X = scaled(shrink_features(words.X, chosen[which, count]), scaler)
        scores[words.name, scaler, which, count] = by_kind(
            compute_cosine_similarity(X), words.kinds
        )
    names = ["embedding", "scaler", "which", "count", "kind"]
    return pd.concat(scores, names=names).reset_index(name="cosine")


def embeddings_need_no_scaling(neighbours: pd.DataFrame, narrowing: pd.DataFrame) -> Claim:
    score = neighbours.set_index(["scaler", "embedding"])["cosine"]
    raw, standardized = score.xs("none"), score.xs("standard")
    gain, name = standardized - raw, narrowing["embedding"][0]
    least = gain.groupby("embedding").mean().idxmin()

    def change(embedding: str) -> str:
        before, after = raw[embedding].mean(), standardized[embedding].mean()
        return f"from {before:.0f}% to {after:.0f}% in {embedding}"

    def lost(which: str, count: int) -> np.ndarray:
        arm = narrowing.query(f"scaler == 'center' and which == '{which}' and count == {count}")
        return standardized[name].to_numpy() - arm["cosine"].to_numpy()

    return Claim(
        "embeddings-need-no-scaling",
        "Embeddings need no scaling, as their dimensions share a unit",
        make_evidence_by_setting(
            gain, "points of right neighbours gained by standardizing", "<", NEEDED
        ),
        correction="A model that was trained to be compared by cosine may need none. Vectors taken "
        "from inside a language model can gain a lot from standardizing.",
        finding="Standardizing takes the share of a word's nearest words that are of its kind "
        f"{', and '.join(map(change, dict.fromkeys([name, least])))}.",
        source=COMMON_ADVICE.with_paraphrase("Columns in one unit can be left as they are."),
        cause=Cause(
            f"In {name}, a few dimensions are far wider than the rest, and all the words share "
            "one large mean. It takes mending both.",
            "points of right neighbours lost to standardized vectors",
            gain[name],
            removed={f"Centered, with the {FEW} widest narrowed": lost("widest", FEW)},
            rivals={
                "Only centered": lost("widest", 0),
                "Centered, with all the others narrowed": lost("all but the widest", FEW),
            },
        ),
        figure="gains",
    )


def compare_rankings(embeddings: list[Embedding]) -> pd.DataFrame:
    """For how many words the three measures agree: on the nearest word, and on the whole order."""
    rows = []
    for words, scaler in product(embeddings, ["none", "unit"]):
        X = scaled(words.X, scaler)
        order = rank_neighbors(compute_cosine_similarity(X))
        in_order = np.array([np.take_along_axis(f(X), order, axis=1) for f in MEASURES.values()])
        # A word is in its place if no later one beats it. Rounding may part a tie either way.
        best_left = np.maximum.accumulate(in_order[..., ::-1], axis=-1)[..., ::-1]
        in_place = np.isclose(in_order, best_left, rtol=1e-12, atol=1e-12).all(axis=0)
        rows.append((words.name, scaler, in_place[:, 0].mean(), in_place.all(axis=1).mean()))
    return pd.DataFrame(rows, columns=["embedding", "scaler", "same_nearest", "same_order"])


def unit_length_ranks_alike(rankings: pd.DataFrame) -> Claim:
    test = "share of words for which all three put the other words in one order"
    unit, raw = (rankings[rankings["scaler"] == arm] for arm in ("unit", "none"))
    control = Evidence("At raw lengths", test, raw["same_order"].mean(), ">=", 1, role="control")
    return Claim(
        "unit-length-ranks-alike",
        "At length one, cosine, dot product and distance rank alike",
        [
            *make_evidence_by_setting(unit.set_index("embedding")["same_order"], test, ">=", 1),
            control,
        ],
        correction="They give the very same order. It is the cosine's order, good or bad.",
        finding=f"The three agree on the nearest word {unit['same_nearest'].mean():.0%} of the "
        f"time at length one, and {raw['same_nearest'].mean():.0%} at the raw lengths.",
        source=COMMON_ADVICE.with_paraphrase(
            "Normalize embeddings, and the measure no longer matters."
        ),
        figure="mends",
    )


def percent_stuck(scores: np.ndarray) -> np.ndarray:
    """How often a softmax gives nearly all to one key, for each repeat along the first axis."""
    return 100 * (softmax(scores).max(axis=-1) > STUCK).mean(axis=1)


def divisors(d: int) -> dict[str, float]:
    return {"undivided": 1, "divided": np.sqrt(d)}


def simulate_heads(sizes: list[int], seed: int) -> dict[str, pd.DataFrame]:
    """Queries and keys of standardized noise, as at the start of training, with and without √d."""
    rng, rows, repeats, scores = np.random.default_rng(seed), [], {}, {}
    for d in sizes:
        keys = rng.standard_normal((QUERIES, KEYS, d), np.float32)
        scores[d] = compute_attention_scores(rng.standard_normal((QUERIES, d), np.float32), keys)
        by_weights = rng.standard_normal((QUERIES, KEYS))  # what some loss sends back
        for arm, divisor in divisors(d).items():
            seen = scores[d].astype(float) / divisor
            weights = softmax(seen)
            by_query = backpropagate_attention_scores(
                keys, backpropagate_softmax(weights, by_weights)
            )
            size = np.linalg.norm(by_query / divisor, axis=1)
            spread = np.quantile(size, [0.1, 0.5, 0.9])
            rows.append((d, arm, seen.std(), weights.max(axis=1).mean(), size.mean(), *spread))
            repeats[d, arm] = pd.Series(percent_stuck(seen.reshape(10, -1, KEYS)))
    gradient = ["mean_gradient", "low_gradient", "median_gradient", "high_gradient"]
    return {
        "softmax": pd.DataFrame(rows, columns=["d", "arm", "spread", "top_weight", *gradient]),
        "heads": pd.concat(repeats, names=["d", "arm", "repeat"]).reset_index(name="stuck"),
        "head_suspects": head_suspects(scores),
    }


def head_suspects(scores: dict[int, np.ndarray]) -> pd.DataFrame:
    """How often the largest head is stuck, without each thing that might be to blame."""
    small, large = min(scores), max(scores)
    versions = {
        f"As it is, with d = {large}": scores[large],
        "Scores narrowed to a spread of 1": scores[large] / scores[large].std(),
        "Scores centered on 0": scores[large] - scores[large].mean(axis=1, keepdims=True),
        f"Only {small} dimensions, with scores as wide": scores[small] * np.sqrt(large / small),
    }
    return pd.DataFrame({v: percent_stuck(s.reshape(10, -1, KEYS)) for v, s in versions.items()})


def real_heads(models: list[Extract]) -> pd.DataFrame:
    """For each sentence, how many of a trained model's heads are stuck, with and without √d."""
    stuck = {
        (model.name, model.head_size, arm): pd.Series(percent_stuck(model.scores / divisor))
        for model in models
        for arm, divisor in divisors(model.head_size).items()
    }
    return pd.concat(stuck, names=["model", "d", "arm", "repeat"]).reset_index(name="stuck")


def root_d_is_cosmetic(heads: pd.DataFrame, real: pd.DataFrame, suspects: pd.DataFrame) -> Claim:
    both = pd.concat([heads.assign(model="Random queries and keys"), real])
    both.index = both["model"] + ", d = " + both["d"].astype(str)
    undivided, divided = (both["stuck"][both["arm"] == arm] for arm in ("undivided", "divided"))
    stuck, first = f"percent of queries with over {STUCK:.0%} on one key", both.index[len(heads)]
    as_it_is, narrow, *rivals = suspects
    return Claim(
        "root-d-is-cosmetic",
        "Attention's division by √d is cosmetic",
        make_evidence_by_setting(undivided - divided, f"rise, without it, in the {stuck}", "<", 5),
        correction="Leave it out, and many words attend to just one word, unless d is tiny or "
        "the scores are made smaller in another way.",
        finding=f"Take it out of the trained {real['model'][0]}, and "
        f"{undivided[first].mean():.0f}% of its queries put over {STUCK:.0%} of their attention on "
        f"one key, up from {divided[first].mean():.0f}%.",
        source=COMMON_ADVICE.with_paraphrase("It is only a constant, which changes no key's rank."),
        cause=Cause(
            "A sum of d independent products has √d times the spread of one, and a softmax of "
            "widely spread scores picks a single key.",
            stuck,
            suspects[as_it_is],
            removed={narrow: suspects[narrow]},
            rivals={rival: suspects[rival] for rival in rivals},
        ),
        figure="attention",
    )


if __name__ == "__main__":
    run_script(__file__)
