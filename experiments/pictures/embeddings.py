"""Pictures for ../embeddings.py."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from normlab.figures import GREY, INK, color, draw_labeled_bars, label, label_line, panels
from normlab.figures.plots import shorten_name
from normlab.figures.scores import draw_gain_strips
from normlab.harness.pictures import Picture

LESSON = "14_embeddings"
CAPTIONS = {
    "dimensions": "Each dimension of the first model's last layer: its mean and standard deviation "
    "over the words, and its share of the squared lengths and of the variance.",
    "cosine_counts": "In that layer, the share of like and unlike pairs in each range of cosine.",
    "pairs": "The mean cosine of like and of unlike pairs, and how many of each are high.",
    "suspects": "The mean cosine of unlike words, without each thing that might make it high.",
    "neighbours": "The percentage of a word's nearest words that are of its kind, by each measure. "
    "As many are taken as there are others of its kind.",
    "narrowing": "The same by cosine, with some dimensions narrowed to the median spread.",
    "rankings": "The share of words for which cosine, dot product and distance agree on the "
    "nearest word, and on the order of all.",
    "softmax": "For random queries and keys of d dimensions: the spread of the scores, the mean "
    "top weight, and the length of a query's gradient (mean; 10th, 50th and 90th percentile).",
    "heads": "The percentage of those queries that are stuck, with over 99% on one key.",
    "head_suspects": "The same in the largest head, without each thing that might be to blame.",
    "real_heads": "The same over all of a trained model's heads, for each sentence's 16th token.",
}
ARMS = {"undivided": ("undivided", color("none")), "divided": ("divided by √d", color("standard"))}


def name_of(table: pd.DataFrame) -> str:
    return shorten_name(table["embedding"][0], 34)


def of_layer(table: pd.DataFrame, dimensions: pd.DataFrame) -> pd.DataFrame:
    """The rows of the layer that is looked at closely."""
    return table[table["embedding"] == dimensions["embedding"][0]]


def cosines(cosine_counts: pd.DataFrame, pairs: pd.DataFrame, dimensions: pd.DataFrame) -> Picture:
    means = of_layer(pairs, dimensions).set_index("scaler")
    raw = f"{means['unlike']['none']:z.3f}"
    title = f"In {name_of(dimensions)}, unlike words have a mean cosine of {raw}"
    figure, stack = panels(title, rows=3, width=7, height=5.6, sharex=True)
    arms = cosine_counts.groupby("scaler", sort=False)
    for axes, (scaler, bins) in zip(stack, arms, strict=True):
        edges, (like, unlike) = [*bins["from"], 1], means.loc[scaler, ["like", "unlike"]]
        axes.stairs(100 * bins["unlike"], edges, fill=True, color=GREY, alpha=0.6)
        axes.stairs(100 * bins["like"], edges, color=color(scaler), lw=2.4)
        axes.set_title(label(scaler), color=color(scaler), weight="bold")
        axes.text(0.01, 0.75, f"like: {like:z.3f}", color=color(scaler), transform=axes.transAxes)
        axes.text(0.01, 0.48, f"unlike: {unlike:z.3f}", transform=axes.transAxes)
    stack[1].set_ylabel("share of the pairs (%)")
    stack[2].set(xlabel="cosine of two words", xticks=[-1, -0.5, 0, 0.5, 1])
    return Picture(
        figure,
        caption="Pairs of one kind (like) are the outline, and pairs of two kinds (unlike) "
        "are shaded. The numbers are their means. The less they overlap, the more a cosine tells.",
        alt="Three histograms of cosines. The means of like and unlike pairs are "
        + "; ".join(
            f"{means['like'][arm]:z.2f} and {means['unlike'][arm]:z.2f} {label(arm)}"
            for arm in arms.groups
        )
        + ".",
    )


def dimensions(dimensions: pd.DataFrame) -> Picture:
    length, variance = (dimensions[f"share_of_{x}"].nlargest(3) for x in ("length", "variance"))
    title = f"Three of {len(dimensions)} dimensions supply {length.sum():.0%} of the squared length"
    figure, stack = panels(title, rows=2, width=7, height=5.5, sharex=True)
    for axes, column, top in zip(stack, ["mean", "deviation"], [length, variance], strict=True):
        axes.vlines(dimensions["dimension"], 0, dimensions[column], color=color("none"), lw=1.6)
        for number, value in dimensions[column][top.index].items():
            label_line(axes, str(number), (number, value), INK, (0, 9 if value > 0 else -9))
        axes.margins(y=0.16)
    stack[0].set_ylabel("mean")
    stack[1].set(ylabel="standard deviation", xlabel=f"dimension of {name_of(dimensions)}")
    return Picture(
        figure,
        caption="A line for each dimension, with its mean and its spread over the words. The three "
        f"widest have {variance.sum():.0%} of the variance.",
        alt=f"Two charts with a line for each dimension. {title}: "
        f"{', '.join(map(str, length.index))}.",
    )


def mends(neighbours: pd.DataFrame, dimensions: pd.DataFrame) -> Picture:
    scores = of_layer(neighbours, dimensions).groupby("scaler", sort=False).mean(numeric_only=True)
    raw, standardized = scores["cosine"][["none", "standard"]]
    title = (
        f"By cosine, {raw:.0f}% of neighbours are right raw, and {standardized:.0f}% standardized"
    )
    figure, sides = panels(title, 3, width=7, height=4.4, sharex=True, sharey=True)
    names, colors = [*map(label, scores.index)], [*map(color, scores.index)]
    for axes, (measure, values) in zip(sides, scores.items(), strict=True):
        draw_labeled_bars(axes, names, values, colors, "{:.0f}")
        axes.set(title=f"by {measure}", xlim=(0, 112), xticks=[0, 50, 100])
    figure.supxlabel("nearest words that are of the same kind (%)")
    return Picture(
        figure,
        caption=f"{dimensions['embedding'][0]}. Each word has as many neighbours as there are "
        "other words of its kind. At unit length the three measures pick the same ones.",
        alt=f"Bars for four scalers under three measures. {title}.",
    )


def gains(neighbours: pd.DataFrame) -> Picture:
    score = neighbours.set_index(["scaler", "embedding"])["cosine"]
    found = {
        arm: (score.xs(arm) - score.xs("none")).groupby("embedding", sort=False)
        for arm in ("center", "standard")
    }
    means = found["standard"].mean()
    title = f"Standardizing gains most in {shorten_name(means.idxmax(), 34)}"
    height = 2.2 + 0.45 * len(means)
    figure, sides = panels(title, 2, width=7, height=height, sharex=True, sharey=True)
    for axes, (arm, layers) in zip(sides, found.items(), strict=True):
        draw_gain_strips(
            axes, {shorten_name(name): gain for name, gain in layers}, [color(arm)] * len(means)
        )
        axes.set_title(label(arm), color=color(arm), weight="bold")
    figure.supxlabel("points of right neighbours gained over raw, by cosine")
    return Picture(
        figure,
        caption="A dot for each kind of word, and a bar at the mean, which is given at the right. "
        "A point is one neighbour in a hundred.",
        alt="Rows of dots. Standardizing gains "
        + "; ".join(f"{gain:z.0f} points in {name}" for name, gain in means.items())
        + ".",
    )


def narrowing(narrowing: pd.DataFrame) -> Picture:
    widest = narrowing[narrowing["which"] == "widest"]
    curves = widest.pivot_table("cosine", "count", "scaler")
    before, after = curves["center"][[0, 10]]
    title = f"Narrowing ten dimensions takes centered vectors from {before:.0f}% to {after:.0f}%"
    figure, axes = panels(title, width=7, height=5)
    for arm, name in {"none": "not centered", "center": "centered"}.items():
        axes.plot(curves.index.astype(str), curves[arm], "o-", color=color(arm))
        label_line(axes, name, (len(curves) - 1, curves[arm].iloc[-1]), color(arm), (9, 0))
    axes.set(xlabel="widest dimensions narrowed", ylabel="right neighbours (%)", ylim=(0, 100))
    return Picture(
        figure,
        caption=f"{narrowing['embedding'][0]}, by cosine. To narrow a dimension is to give it the "
        "median spread and keep its mean. The steps along the axis are uneven.",
        alt=f"Two lines, centered and not. {title}.",
    )


def by_head_size(axes: Axes, sizes: pd.Series) -> None:
    axes.set(xscale="log", xlabel="d, the dimensions in a query or key")
    axes.set_xticks(sizes, map(str, sizes))
    axes.xaxis.set_minor_locator(NullLocator())


def attention(heads: pd.DataFrame, real_heads: pd.DataFrame) -> Picture:
    random = heads.pivot_table("stuck", "d", "arm")
    real = real_heads.pivot_table("stuck", ["model", "d"], "arm", sort=False)
    figure, axes = panels("Undivided, a larger head gets stuck on one key", width=7, height=5.2)
    for arm, (name, shade) in ARMS.items():
        axes.plot(random[arm], "o-", color=shade)
        label_line(axes, name, (random.index[-1], random[arm].iloc[-1] + 6), shade, (-1, 0))
        for (model, d), stuck in real[arm].items():
            axes.plot(d, stuck, "*", color=shade, ms=16, mec="w")
            if arm == "undivided":
                label_line(axes, shorten_name(model, 16), (d, stuck), shade, (-11, 0))
    by_head_size(axes, random.index)
    axes.set(ylabel="queries with over 99% on one key (%)", ylim=(-4, 100))
    return Picture(
        figure,
        caption="Lines are random queries with 16 keys each. Stars are all the heads of trained "
        "models, on the last of 16 tokens. They were trained with the division.",
        alt=f"Undivided, {random['undivided'].iloc[0]:.0f}% of random queries are stuck at d = "
        f"{random.index[0]}, and {random['undivided'].iloc[-1]:.0f}% at d = {random.index[-1]}. "
        "Divided, the line stays at zero.",
    )


def gradients(softmax: pd.DataFrame) -> Picture:
    title = "Undivided, a large head's gradient goes to a few queries"
    figure, axes = panels(title, width=7, height=5.2)
    for arm, rows in softmax.groupby("arm"):
        (name, shade), last = ARMS[arm], rows.iloc[-1]
        band = rows["low_gradient"], rows["high_gradient"]
        axes.fill_between(rows["d"], *band, color=shade, alpha=0.18, lw=0)
        axes.plot(rows["d"], rows["median_gradient"], "o-", color=shade)
        label_line(axes, f"{name}:\nmedian", (last["d"], last["median_gradient"]), shade, (9, 0))
        if arm == "undivided":
            axes.plot(rows["d"], rows["mean_gradient"], "--", color=shade)
            label_line(axes, f"{name}:\nmean", (last["d"], last["mean_gradient"]), shade, (9, 8))
    by_head_size(axes, softmax["d"].unique())
    axes.set(yscale="log", ylim=(1e-5, 10), ylabel="length of a query's gradient")
    return Picture(
        figure,
        caption="Random queries and keys, with the same random gradient sent back to each arm's "
        "attention weights. A band holds the middle 80% of the queries, and is cut off below.",
        alt="Divided, the gradient is about the same for every query and size of head. Undivided, "
        "its median falls steeply in large heads, while its mean rises.",
    )


PICTURES = [cosines, dimensions, mends, gains, narrowing, attention, gradients]
