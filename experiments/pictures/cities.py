"""Pictures for ../cities.py."""

from typing import Any

import pandas as pd
from matplotlib.patches import Ellipse

from normlab.figures import INK, color, draw_labeled_bars, label, panels
from normlab.figures.plots import shorten_name
from normlab.figures.samples import (
    draw_class_grid,
    draw_class_points,
    draw_contribution_bars,
    draw_distance_triangle,
)
from normlab.figures.scores import plot_dataset_gains, plot_dataset_scatter, plot_score_panels
from normlab.formatting import format_percent
from normlab.harness.pictures import Picture

LESSON = "03_cities"
CAPTIONS = {
    "three_cities": "Distances between the invented cities, and each column's share of them.",
    "story": "The closest pair of invented cities, in each draw of their numbers.",
    "real_story": "Every trio of US cities that fits the story, and its closest pair: raw, raw "
    "with crime per 1,000 people, and standardized.",
    "typical_trio": "The most typical of those trios: A, B and C. Area is in square miles, crime "
    "in violent crimes per 100,000 people, and education in percent with a degree.",
    "typical_pairs": "Its distances, and each column's share of their squares.",
    "shares": "Each raw column's share of the squared distances.",
    "clusters": "How far k-means on all columns agrees with k-means on the widest raw column "
    "alone (adjusted Rand index: 1 for the same groups, 0 for chance).",
    "groups": "Each row's two widest columns, and its group under each scaler.",
    "widest": "That agreement for each table. Where the widest column has over 90% of the "
    "variance, or the table is yours, it is also narrowed, centered, and shuffled.",
    "wines": "Two columns of each wine, and whether it is among the star's 5 nearest.",
    "regions": "The cultivar that the 5 nearest wines vote for, on a grid.",
    "stars": "A new wine, and the size of the outline that holds its 5 nearest.",
    "knn": "KNN's mean test score: accuracy, or R² for a numeric target.",
    "knn_scores": "The same, split by split.",
    "knn_gains": "For each real table: the widest column's share of the variance, and the points "
    "of accuracy or R² that KNN gains by standardizing.",
    "height": "Mean test R² for simulated voice pitch.",
    "height_scores": "The same, for each sample of people.",
    "height_changed": "Raw KNN's R² on those samples, with height narrowed or centered.",
    "height_shares": "Each raw column's share of the squared distances between the people.",
}
BEFORE_AND_AFTER = ["none", "standard"]
STORY_COLUMNS = ["area", "crime", "education"]
UNITS = {
    "US cities": ["population (people)", "income (dollars)"],
    "US states": ["area (square miles)", "population (thousands)"],
}


def three_cities(three_cities: pd.DataFrame) -> Picture:
    title = "Raw, the large cities are closest; standardized, the safe ones"
    figure, grid = panels(title, 2, 2, height=5.8, height_ratios=[4, 3])
    for (above, below), arm in zip(grid.T, BEFORE_AND_AFTER, strict=True):
        pairs = three_cities[three_cities["scaler"] == arm].set_index("pair")
        names = ["A: large, unsafe", "B: large, safe", "C: mid-sized, safe"]
        draw_distance_triangle(above, pairs["distance"], names, color(arm))
        above.set_title(label(arm), color=color(arm))
        draw_contribution_bars(below, pairs[STORY_COLUMNS])
    figure.legend(*below.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Picture(
        figure,
        caption="Three invented cities. A is large, unsafe and little schooled; B is large, safe "
        "and well schooled; C is like B, but mid-sized. The triangles are to scale, with the "
        "closest pair in colour. The bars split each squared distance among the columns.",
        alt="Two triangles above stacked bars. Raw, A and B are close together and area makes up "
        "almost all of the distances to C. Standardized, B and C are the closest pair.",
    )


def real_cities(
    real_story: pd.DataFrame, typical_trio: pd.DataFrame, typical_pairs: pd.DataFrame
) -> Picture:
    title = "Among real cities, the unit of crime picks the closest pair"
    figure, grid = panels(title, 3, 2, height=6.2, height_ratios=[4, 3])
    names = dict(zip("ABC", typical_trio["city"].str.split(",").str[0], strict=True))
    views = {
        "none": ("raw, crime per 100,000", color("none")),
        "per_1000": ("raw, crime per 1,000", color("none")),
        "standard": ("standardized", color("standard")),
    }
    for (above, below), (view, (heading, shade)) in zip(grid.T, views.items(), strict=True):
        pairs = typical_pairs[typical_pairs["view"] == view].set_index("pair")
        closest = pairs["distance"].idxmin()
        count = f"{closest} in {(real_story[view] == closest).sum()} of {len(real_story)} trios"
        draw_distance_triangle(
            above, pairs["distance"], [f"{k}: {name}" for k, name in names.items()], shade
        )
        above.set_title(f"{heading}\n{count}", color=shade, size=13)
        draw_contribution_bars(below, pairs[STORY_COLUMNS])
        below.set_xlabel("")
        below.tick_params(labelleft=view == "none")
    grid[1, 1].set_xlabel("share of the squared distance (%)")
    figure.legend(*below.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Picture(
        figure,
        caption="US cities in 1990. A is in the top third for area and crime, and the bottom third "
        "for education. B and C are in the bottom third for crime and the top for education; B is "
        f"in the top third for area, and C in the middle. Of all {len(real_story)} such trios, "
        "this one's standardized triangle is nearest to the median. Each heading counts the trios "
        "that have the same closest pair.",
        alt=f"Three triangles of {', '.join(names.values())}, above stacked bars. With crime per "
        "100,000, B and C are closest. Per 1,000, area fills the bars and A and B are closest. "
        "Standardized, B and C are closest again.",
    )


def shares(shares: pd.DataFrame, data: Any) -> Picture | None:
    if not data:
        return None
    top = shares.head(8)
    finding = (
        f"({shorten_name(top['column'][0])}) has {format_percent(top['share'][0])} of the say in "
        "distances"
    )
    figure, axes = panels(f"Raw, the widest column {finding}", height=2.2 + 0.4 * len(top))
    names = [shorten_name(name) for name in top["column"]]
    draw_labeled_bars(axes, names, 100 * top["share"], color("none"), "{:.1f}%")
    axes.set_xlabel("share of the squared distances between rows (%)")
    return Picture(
        figure,
        caption=f"The widest {len(top)} of {len(shares)} columns. Standardized, each column would "
        f"have {format_percent(1 / len(shares))}.",
        alt=f"Bars of each column's share. The longest is that of {top['column'][0]}.",
    )


def scale_for(values: pd.Series) -> str:
    """A log axis, if a few huge values would squeeze the rest against one edge."""
    return "log" if values.min() > 0 and values.max() > 10 * values.median() else "linear"


def clusters(
    clusters: pd.DataFrame, groups: pd.DataFrame, shares: pd.DataFrame, data: Any
) -> Picture:
    found, places = clusters.set_index(["places", "scaler"]), groups.groupby("places", sort=False)
    least = found.xs("none", level="scaler")["agreement"].min()
    title = f"agrees at {least:z.2f} out of 1 with k-means on the widest column alone"
    if least > 0.9 and not data:
        title = "just slices the widest column"
    figure, grid = panels(
        f"Raw k-means {title}", 2, len(places), height=2 + 2.4 * len(places), squeeze=False
    )
    for sides, (name, rows) in zip(grid, places, strict=True):
        columns = shares.loc[shares["places"] == name, "column"][:2]
        across, up = UNITS.get(name) or map(shorten_name, columns)
        for axes, arm in zip(sides, BEFORE_AND_AFTER, strict=True):
            # Number the groups from left to right, so that the colours do not follow the seed.
            order = rows.groupby(arm)["widest"].mean().rank(method="first").astype(int) - 1
            draw_class_points(axes, rows[["widest", "second"]], rows[arm].map(order), size=50)
            voice = f"{format_percent(found.loc[(name, arm), 'share_of_distance'])} of distance"
            heading = f"{name}, {label(arm)}" if name in UNITS else label(arm)
            axes.set_title(
                f"{heading}\n{shorten_name(columns.iloc[0], 12)}: {voice}", color=color(arm)
            )
            axes.set(xscale=scale_for(rows["widest"]), yscale=scale_for(rows["second"]))
            if not data:  # powers of ten have small exponents
                axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.set_xlabel(across + ", log scale" * (axes.get_xscale() == "log"))
        sides[0].set_ylabel(up + ", log scale" * (axes.get_yscale() == "log"))
        sides[1].tick_params(labelleft=False)
    agreements = [
        f"{own['none']:z.2f} raw and {own['standard']:z.2f} standardized"
        + ("" if data else f" for {name}")
        for name, own in found["agreement"].unstack().iterrows()
    ]
    return Picture(
        figure,
        caption="k-means was given all the columns, and the two widest are shown. Its agreement "
        "with k-means on the widest alone (1 is the same groups, and 0 is chance) is "
        f"{', and '.join(agreements)}.",
        alt=f"Scatter plots of rows coloured by group, raw and standardized. Raw k-means {title}.",
    )


def widest(widest: pd.DataFrame, data: Any) -> Picture | None:
    if data:
        return None
    corpus = widest.dropna(subset="shared_unit")
    title = f"One column decides the clusters in {(corpus['raw'] > 0.9).sum()}"
    return Picture(
        plot_dataset_scatter(
            f"{title} of {len(corpus)} tables", corpus, "raw", "agreement (0 to 1)"
        ),
        caption="A dot for each real table: how far raw k-means agrees with k-means on the widest "
        "column alone. 1 is the same groups, 0 is chance, and over 0.9 counts as deciding.",
        alt="A scatter plot of each table's agreement against its widest column's share.",
    )


def neighbourhoods(wines: pd.DataFrame, regions: pd.DataFrame, stars: pd.DataFrame) -> Picture:
    figure, sides = panels("Raw, a wine's neighbours lie in a thin strip", 2, height=6, sharey=True)
    points, outlines = wines[["proline", "flavanoids"]], stars.set_index("scaler")
    aspect = outlines.loc["standard", "width"] / outlines.loc["standard", "height"]
    for axes, (arm, *star, width, height) in zip(sides, outlines.itertuples(), strict=True):
        axes.set(xlim=(197.5, 1757.5), ylim=(0, 5.28), aspect=aspect)  # the edges of the grid
        draw_class_grid(axes, regions.pivot(index="flavanoids", columns="proline", values=arm))
        draw_class_points(axes, points, wines["cultivar"], "cultivar")
        axes.add_patch(Ellipse(star, width, height, fill=False, ec=INK))
        axes.scatter(*points[wines[arm]].to_numpy().T, s=70, facecolors="none", edgecolors=INK)
        axes.scatter(*star, marker="*", s=330, color=INK, edgecolors="white", zorder=3)
        axes.set_title(label(arm), color=color(arm))
        axes.set_xlabel("proline (mg/L)")
    sides[0].set_ylabel("flavanoids (as recorded)")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, markerscale=1.6
    )
    return Picture(
        figure,
        caption="The tint is the cultivar that the 5 nearest wines vote for, and the outline holds "
        "the 5 nearest to the star. A deviation is as long on both axes, so the raw outline, a "
        "circle in raw numbers, is stretched into a strip.",
        alt="Two maps of wines by proline and flavanoids. Raw, the regions are upright stripes "
        "and the neighbourhood is a strip. Standardized, there are three regions and a circle.",
    )


def knn(knn: pd.DataFrame, knn_scores: pd.DataFrame, splits: int, data: Any) -> Picture:
    raw, standardized = knn[knn["model"] == "k tuned"].set_index("scaler")["mean"][BEFORE_AND_AFTER]
    scores = f"scores {raw:z.2f} raw and {standardized:z.2f} standardized"
    title = f"With k tuned, KNN {scores}" if data else "Tuning k does not make up for raw units"
    measure = "R²" if data and data.task == "regression" else "accuracy"
    target = shorten_name(data.y.name) if data else "the wine's cultivar"
    return Picture(
        plot_score_panels(title, knn_scores, f"test {measure} for {target}"),
        caption=f"A dot for each of {splits} random splits, and a bar at the mean. On the right, "
        "each arm chooses its own number of neighbours, k, on its training rows.",
        alt=f"Two strip plots of {measure} by scaler. With k tuned, KNN {scores}.",
    )


def knn_on_tables(knn_gains: pd.DataFrame) -> Picture:
    return Picture(
        plot_dataset_gains("KNN gains a lot on a few tables, and little on most", knn_gains),
        caption=f"A dot for each of {len(knn_gains)} real tables. A point is 0.01 of test accuracy "
        "or R², with 5 neighbours and up to 300 training rows, over five folds.",
        alt="Each table's gain against its widest column's share. Most dots lie near zero. The "
        "large gains are all where the widest column has most of the variance.",
    )


def height(height_scores: pd.DataFrame, height_shares: pd.DataFrame) -> Picture:
    title = "Height drowns a 0/1 column for KNN, if rows are few"
    people = {name: f"{name}, with 70 people" for name in ("KNN, k tuned", "Least squares")}
    return Picture(
        plot_score_panels(title, height_scores.replace({"model": people}), "test R²"),
        caption="Voice pitch from height and sex, learned from simulated people, with a dot for "
        f"each new sample. Raw, height is {format_percent(height_shares['share'][0])} of the "
        "squared distances. Least squares measures no distance between people: it gives each "
        "column a weight to suit its unit.",
        alt="Three strip plots of R² by scaler. Raw is far the lowest for KNN with 70 people, and "
        "nearly level with 2,000. For least squares all tie.",
    )


PICTURES = [
    three_cities,
    real_cities,
    shares,
    clusters,
    widest,
    neighbourhoods,
    knn,
    knn_on_tables,
    height,
]
