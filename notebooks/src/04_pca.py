# %% [markdown]
# # PCA: structure, or units?
#
# An analyst has four measures of the size of {{ len(houses):, }} houses in Ames, Iowa: living
# area, rooms, bedrooms and bathrooms. She would like one number in place of the four. **Principal
# component analysis** (PCA) finds the mix of the columns that keeps the most of their variance, and
# calls it the first **component**. The result looks wonderful: **one number for each house keeps
# {{ raw_share:.3% }} of the variance**.
#
# Can she throw the rest away? Does one number really say all there is to say?

# %%
import numpy as np
from sklearn.decomposition import PCA

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import FAINT, GREY, INK, color, draw_labeled_bars, panels, use_style

use_style()

# %% name="houses"
houses = datasets.ames()[["living_area", "rooms", "bedrooms", "bathrooms"]]
houses.head(3)

# %%
raw = PCA().fit(houses)
raw_share = raw.explained_variance_ratio_[0]
print(f"share kept: {raw_share:.3%}")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Four columns, and one number keeps {{ raw_share:.3% }}
# **Principal component analysis** (PCA) finds the mix of the columns that keeps the most variance.
# Is the rest worthless?
# Show: houses
# Notes: These are real sales from Ames, Iowa, with area in square feet. PCA says that one mix of
# the four columns keeps nearly all the variance. Ask: would you throw the rest away?

# %% [markdown] tags=["predict"]
# Area is in square feet. Write it in *thousands* of square feet, and run PCA again. Which column
# will be the main ingredient of the mix? Will it still keep nearly everything?
#
# Answer: The number of {{ thousands_leader }}, which is now the widest column. And the share falls
# to {{ thousands_share:.0% }}, though no house has changed. PCA was describing the unit.

# %%
thousands = PCA().fit(houses.assign(living_area=houses["living_area"] / 1000))
thousands_share = thousands.explained_variance_ratio_[0]
thousands_leader = houses.columns[thousands.components_[0].argmax()]
print(f"mostly {thousands_leader}, share kept: {thousands_share:.0%}")

# %% [markdown] tags=["slide"] name="thousands"
# ## Predict: divide the areas by 1,000
# Will the mix still keep nearly everything? Which column will lead it?
# Show: houses
# Answer: It keeps {{ thousands_share:.0% }}, and is mostly {{ thousands_leader }}.
# Notes: The first house now has area 1.656. Take a show of hands for each column. Many expect that
# a change of unit cannot matter, because it does not in linear regression.

# %% [markdown]
# ## What PCA looks for
#
# Two columns are enough to see it. Take area, in hundreds of square feet, and rooms, and subtract
# the mean of each. Now draw a line through the middle of the cloud, and let each house cast a
# shadow on it. The shadow's place on the line is one number, a mix of the two columns:
#
# $$
# \text{shadow} = w_1 \cdot \text{area} + w_2 \cdot \text{rooms}
# $$
#
# The weights are the cosine and sine of the line's angle, so $w_1^2 + w_2^2 = 1$: more of one
# column means less of the other. The share *kept* is the variance of the shadows, divided by the
# sum of the two columns' variances.

# %%
pair = np.column_stack([houses["living_area"] / 100, houses["rooms"]])
pair -= pair.mean(axis=0)


def direction(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def shadow_variance(degrees):
    return np.var(pair @ direction(degrees))


# %% [markdown]
# **Turn the line** until the shadows spread out as far as they can.

# %% name="turn"
angles = np.arange(0, 180, 5)
kept = {angle: shadow_variance(angle) / pair.var(axis=0).sum() for angle in angles}
few = pair[::70]  # some of the houses, to keep the picture clear

figure, (cloud, curve) = panels(
    "PCA keeps the widest shadow", rows=2, width=7, height=5.6, height_ratios=[7, 2]
)
cloud.scatter(*few.T, color=GREY, s=30)
cloud.set(xlim=(-12.5, 12.5), ylim=(-6.3, 6.3), aspect="equal")
cloud.set(xlabel="area from the mean (100 sq ft)", ylabel="rooms from the mean")
curve.plot(angles, [100 * share for share in kept.values()], color=GREY)
curve.set(
    xlabel="angle of the line (degrees)", ylabel="kept (%)", ylim=(-12, 115), xticks=angles[::6]
)
(line,) = cloud.plot([], [], color=INK, lw=1.5)
(rays,) = cloud.plot([], [], color=color("none"), lw=0.8, alpha=0.5)
(shadows,) = cloud.plot([], [], "o", color=color("none"), ms=6)
(marker,) = curve.plot([], [], "o", color=color("none"), ms=11)


def turn(angle):
    w = direction(angle)
    feet = np.outer(few @ w, w)
    line.set_data(*np.outer([-20, 20], w).T)
    shadows.set_data(*feet.T)
    rays.set_data(*np.hstack([few, feet, np.nan * few]).reshape(-1, 2).T)  # NaN lifts the pen
    marker.set_data([angle], [100 * kept[angle]])
    best = " This is the widest: the first component." if angle == max(kept, key=kept.get) else ""
    return f"The shadows keep {kept[angle]:.0%} of the variance.{best}"


slider(
    figure,
    turn,
    Control("Angle", angles, start=60, format="{}°"),
    moving=[line, rays, shadows, marker],
    alt="Houses cast shadows on a line that turns. A curve below shows that the variance of the "
    "shadows peaks when the line lies along the cloud.",
)

# %% [markdown] tags=["slide"] name="turn"
# ## Turn the line until the shadows spread widest
# Show: turn
# Notes: Let the class call out "more" or "less". Then go to the bottom of the curve: it is a
# right angle away from the top, and is the second component. The weights of the two columns in
# a component are called its loadings.

# %% [markdown]
# The best line is the first component, and its weights are called **loadings**. The second
# component stands at a right angle to it, and keeps what is left.
#
# Why that angle? Square the shadow, and average over the houses. The columns are centered, so the
# mean of a square is a variance:
#
# $$
# \text{variance} = w_1^2 s_1^2 + w_2^2 s_2^2 + 2 w_1 w_2\, r s_1 s_2
# $$
#
# Here $s_1$ and $s_2$ are the two deviations. The mean of area times rooms, their **covariance**,
# is written as $r s_1 s_2$. That defines the **correlation** $r$, which runs from −1 to 1, and says
# how closely two columns rise and fall together. So a mix gains in two ways: from a wide column,
# and from columns that agree.
#
# ### Eigenvalues find it with no search
#
# Put the variances and the covariance in a table $C$, the **covariance matrix**. For centered
# columns it is lesson 2's Hessian. Multiplying a direction $w$ by such a table usually turns it.
# But a few directions, the **eigenvectors**, are only stretched, each by its own number $\lambda$
# (lambda), its **eigenvalue**:
#
# $$
# C w = \lambda w
# $$
#
# In lesson 2 they ran across the valley and along it. Here **the eigenvectors are the components,
# and the eigenvalues are their variances**.
#
# (Why, if you know some linear algebra: the shadows' variance is $w^\top C w$. At its peak no small
# turn of $w$ can help, so its gradient $2Cw$ has no sideways part, and points along $w$ itself.
# Multiply $Cw = \lambda w$ by $w^\top$ to see that $\lambda$ is the variance.)

# %%
C = np.cov(pair, rowvar=False)  # rowvar=False: the features are columns, not rows
variances, vectors = np.linalg.eigh(C)  # smallest first
across, up = vectors[:, -1]
print(f"angle {np.degrees(np.arctan(up / across)):.1f}°")
print(f"keeps {variances[-1] / variances.sum():.0%}")

# %% [markdown] tags=["slide"] name="eigenvector"
# ## The widest shadow is an eigenvector
# The table $C$ holds the columns' variances and covariance. An **eigenvector** is a direction $w$
# that $C$ stretches without turning:
#
# $$ C w = \lambda w $$
#
# The **eigenvalue** $\lambda$ is the variance of the shadows along it.
# Notes: The covariance is the mean product of two centered columns, so C is lesson 2's Hessian.
# For a class with linear algebra: the variance along w, of length 1, is wᵀCw. If its gradient 2Cw
# had a sideways part, turning that way would gain variance. Exercise 4.1 needs this slide.

# %% [markdown]
# ## Variance has units
#
# Look at the three terms again. A new unit that multiplies area by 100 multiplies $s_1^2$ by
# 10,000. The first term then dwarfs the others, and the best mix is all area. Make area narrow, and
# the best mix is all rooms. **Whoever picks the unit picks the answer.**
#
# Standardizing makes $s_1 = s_2 = 1$. Since $w_1^2 + w_2^2 = 1$, that leaves
#
# $$
# \text{variance} = 1 + 2 w_1 w_2\, r
# $$
#
# Now the only way to gain is from columns that agree, and $r$ has no unit.
#
# **Change the unit of area** and watch the component swing. Then switch to standardized columns,
# and try again.

# %% name="unit"
figure, axes = panels("A change of unit turns the component", width=7, height=5.2)
axes.set(xlim=(-9, 9), ylim=(-6, 6), aspect="equal")
axes.set(xlabel="area from the mean", ylabel="rooms from the mean")
axes.grid(color=FAINT)
(dots,) = axes.plot([], [], "o", ms=5, alpha=0.3, mew=0)
(component,) = axes.plot([], [], color=INK)


def change_unit(square_feet, scaling):
    points = pair * [100 / square_feet, 1]
    if scaling == "standardized":
        points = points / points.std(axis=0)
    pca = PCA().fit(points)
    across, up = np.abs(pca.components_[0])
    dots.set(data=points[::4].T, color=color("none" if scaling == "raw" else "standard"))
    component.set_data([-20 * across, 20 * across], [-20 * up, 20 * up])
    share = pca.explained_variance_ratio_[0]
    return f"The loadings are {across:.2f} for area and {up:.2f} for rooms. It keeps {share:.1%}."


slider(
    figure,
    change_unit,
    Control(
        "Unit of area",
        [25, 50, 100, 150, 200, 300, 400, 600, 1000, 2000, 5000],
        start=100,
        format="{:,} sq ft",
    ),
    Control("Columns", ["raw", "standardized"]),
    moving=[dots, component],
    alt="Rooms against area, with the first component as a line. As the unit of area grows, the "
    "cloud narrows and the line swings from flat to upright. Standardized, it stays diagonal.",
)

# %% [markdown] tags=["slide"] name="unit"
# ## Whoever picks the unit picks the answer
# The line is the first **component**. Its weights are the **loadings**.
# Show: unit
# Notes: Sweep the unit from end to end: the component goes from all area to all rooms, and at
# both ends it claims to keep nearly everything. Then standardize and sweep again. Nothing moves.

# %% [markdown] tags=["slide"] name="cancels"
# ## Standardizing cancels the unit
# Two columns have deviations $s$, loadings $w$ and correlation $r$. Their mix has variance
#
# $$ w_1^2 s_1^2 + w_2^2 s_2^2 + 2 w_1 w_2\, r s_1 s_2 $$
#
# Standardized, both deviations are 1:
#
# $$ 1 + 2 w_1 w_2\, r $$
# Notes: The squares of the loadings add up to 1. Ask which term wins when the first s is 500 and
# the second 1.6, as for area and rooms. Then set both to 1: what is left has no unit.

# %% [markdown]
# ## Back to the four columns
#
# Here is the analyst's first component three times over: with area in square feet, in thousands of
# square feet, and with all four columns standardized.

# %%
standardized = PCA().fit(normlab.make_scaler("standard").fit_transform(houses))
standardized_share = standardized.explained_variance_ratio_[0]

# %% name="loadings"
fits = {"sq ft": raw, "1,000 sq ft": thousands, "standardized": standardized}
figure, sides = panels(
    "The same houses, three answers", 3, width=8, height=3.8, sharex=True, sharey=True
)
for axes, (name, pca) in zip(sides, fits.items(), strict=True):
    shade = color("standard" if pca is standardized else "none")
    draw_labeled_bars(axes, houses.columns, pca.components_[0], shade, "{:.2f}")
    share = f"{pca.explained_variance_ratio_[0]:.{3 if pca is raw else 1}%}"
    axes.set(title=f"{name}\nkeeps {share}", xlabel="loading", xticks=[0, 1], xlim=(0, 1.35))
show(
    figure,
    alt="Three bar charts of loadings. In square feet area has all the weight, in thousands rooms "
    "have most, and standardized all four columns have about the same.",
)

# %% [markdown]
# That solves the puzzle. In square feet, the variance of area is
# {{ houses["living_area"].var(ddof=0):,.0f }} and that of rooms is
# {{ houses["rooms"].var(ddof=0):.1f }}, so the "mix" was area and nothing else. Standardized, the
# component is the overall size of a house, and keeps {{ standardized_share:.1% }}. The rest is
# real: houses of one size differ in how they are divided up.

# %% [markdown] tags=["slide"] name="loadings"
# ## The {{ raw_share:.3% }} only described the unit
# Show: loadings
# Notes: Back to all four columns. Only the right-hand answer is the same in any unit. Its share
# is lower, and that is no loss: the first figure came from writing area in square feet.

# %% [markdown]
# ## Does standardized PCA predict better?
#
# PCA is often a first step before a model. The experiment `pca` tries that on two tasks: guessing
# a wine's grape from two components, and predicting the price of a house from one.

# %% [markdown] tags=["predict"]
# Will standardizing before PCA help on both tasks?
#
# Answer: No. Accuracy on wine rises from {{ wine["none"]:.0% }} to {{ wine["standard"]:.0% }},
# but R² on prices falls from {{ price["none"]:.2f }} to {{ price["standard"]:.2f }}.

# %% name="scores"
result = normlab.run("pca")
scores = result.tables["prediction"].pivot(index="scaler", columns="model", values="mean")
wine, price = scores["Wine cultivar from 2 components"], scores["Ames price from 1 component"]
show(result.figures["prediction"])

# %% [markdown] tags=["slide"] name="target"
# ## PCA never sees what we want to predict
# Show: scores
# Notes: Each dot is one random split. In wine, raw PCA keeps the two widest of thirteen columns. In
# houses it keeps area, which happens to be the best guide to price. Over thirty real tables, two
# components go either way. But keep 95% of the variance, and with mixed units standardizing
# usually wins: raw PCA reaches 95% with too few components.

# %% [markdown]
# On both tables, raw PCA just keeps the widest columns. For wine those are proline and magnesium,
# two clues among thirteen. For houses it is living area, which happens to be the best guide to
# price. Is that luck, or insight? To find out, give each column in turn a unit that makes it the
# widest, and predict prices from the raw component again.

# %%
widened = result.tables["widened"].groupby("version", sort=False)["score"].mean()
widened.round(2).to_frame("test R²")

# %% [markdown]
# Luck: with any other column the widest, raw PCA falls below the standardized
# {{ price["standard"]:.2f }}. PCA never sees the **target**, the thing that we want to predict, so
# no scaling can promise to keep what predicts it.
#
# ## How many components to keep?
#
# Two tasks are only two stories, and each kept a fixed number of components. A common rule is to
# keep as many as hold 95% of the variance. Here are both ways on thirty real tables, with a linear
# model. A point is a hundredth of the test score.

# %%
mixed = result.tables["gains"].query("not shared_unit")
gains = mixed.pivot_table("gain", "table", "kept")
two, by_rule = gains["2 components"], gains["95% of the variance"]
counts = mixed.query("kept == '95% of the variance'")[["raw", "standardized"]].median()
show(result.figures["prediction_on_tables"])

# %% [markdown]
# Take the {{ len(gains) }} tables with mixed units. With two components, standardizing wins by over
# a point on {{ (two > 1).sum() }} and loses on {{ (two < -1).sum() }}. Under the 95% rule it wins
# on {{ (by_rule > 1).sum() }} and loses on {{ (by_rule < -1).sum() }}.
#
# That is the analyst's mistake again. A few wide columns fill the 95%, so on a typical table the
# rule keeps {{ counts["raw"]:.0f }} raw components, and {{ counts["standardized"]:.0f }}
# standardized ones. In the last row, raw PCA is given just as many, and the gain is gone. Given
# that many, the raw components serve this model as well. **Their share of the variance told us to
# stop too soon.**
#
# Most tables are less lopsided than the houses. The widest column is over 90% of the first raw
# component in only {{ (result.tables["widest"]["part"] > 0.9).sum() }} of the thirty tables.
#
# ## The verdicts

# %% name="verdicts"
verdicts(result)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict. The second was true of the houses,
# but of only {{ (result.tables["widest"]["part"] > 0.9).sum() }} of thirty real tables.

# %% [markdown]
# ## Exercises
#
# ### 4.1 The first component's share
#
# Without scikit-learn, find the share of the variance that the first component keeps. `X` is an
# array with a row for each house, and any number of columns. `np.cov` makes the covariance matrix,
# and `np.linalg.eigvalsh` gives its eigenvalues, the variances of the components.


# %%
def first_share(X):
    """The largest eigenvalue of the covariance matrix, as a share of their sum."""
    ### BEGIN SOLUTION
    eigenvalues = np.linalg.eigvalsh(np.cov(X, rowvar=False))
    return eigenvalues.max() / eigenvalues.sum()
    ### END SOLUTION


check("4.1", first_share)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [(np.array([[9.0, 4], [6, 3], [12, 8], [7, 1]]),), (np.array([[1.0, -9], [2, 4], [4, 0]]),)]


def random_case(rng):
    shape = rng.integers(6, 9), rng.integers(2, 5)
    X = rng.normal(rng.normal(0, 5, shape[1]), rng.uniform(1, 3, shape[1]), shape)
    return ((X * random_size(rng, 0.3, 100)).round(2),)


hint = "The covariance matrix has a row and a column for each column of X."


def share(matrix, which=-1, power=1):
    sizes = np.linalg.eigvalsh(matrix) ** power
    return sizes[which] / sizes.sum()


mistakes = {
    "You took the covariance of the rows. Pass rowvar=False, or X.T.": lambda X: share(np.cov(X)),
    "You took the smallest eigenvalue: eigvalsh sorts upwards.": lambda X: share(np.cov(X.T), 0),
    "That is the variance itself. Divide it by the sum of all the eigenvalues.": (
        lambda X: np.linalg.eigvalsh(np.cov(X.T))[-1]
    ),
    "That is the widest column's share. The best mix of columns keeps more.": (
        lambda X: X.var(axis=0).max() / X.var(axis=0).sum()
    ),
    "You did not subtract the column means.": lambda X: share(X.T @ X),
    "You used correlations, which standardizes the columns.": lambda X: share(np.corrcoef(X.T)),
    "The eigenvalues are variances already: do not square them.": (
        lambda X: share(np.cov(X.T), power=2)
    ),
}

# %% [markdown]
# ### 4.2 New houses on an old component
#
# PCA was fitted to the standardized `train` rows, and found the loadings `w`. Where do the
# shadows of the `new` rows fall? They come in raw units, so use the rule of lesson 1.


# %%
def shadows_of(new, train, w):
    """One number for each new row: its standardized values times w, added up."""
    ### BEGIN SOLUTION
    return (new - train.mean(axis=0)) / train.std(axis=0) @ w
    ### END SOLUTION


check("4.2", shadows_of)

# %% tags=["key"]
from normlab.course.cases import random_table

cases = [
    (np.array([[9.0, 2], [1, 7]]), np.array([[2.0, 5], [8, 4], [5, 9]]), np.array([0.6, -0.8]))
]


def random_case(rng):
    rows, new = random_table(rng, rng.integers(7, 11)), rng.integers(2, 5)
    w = rng.normal(size=rows.shape[1])
    return rows[:new], rows[new:], w / np.linalg.norm(w)


hint = "Standardize each column with the mean and standard deviation of train, then use @ w."
mistakes = {
    "You fitted the scaler on the new rows. Use the training rows' mean and deviation.": (
        lambda new, train, w: shadows_of(new, new, w)
    ),
    "You fitted the scaler on all rows. Use the training rows only.": (
        lambda new, train, w: shadows_of(new, np.vstack([new, train]), w)
    ),
    "You did not standardize the new rows.": lambda new, train, w: new @ w,
    "You centered the columns, but did not divide by their deviations.": (
        lambda new, train, w: (new - train.mean(axis=0)) @ w
    ),
    "You took one mean and deviation for the whole table. Pass axis=0.": (
        lambda new, train, w: (new - train.mean()) / train.std() @ w
    ),
    "Nearly: you divided by n − 1 (ddof=1), where the standard scaler divides by n.": (
        lambda new, train, w: (new - train.mean(axis=0)) / train.std(axis=0, ddof=1) @ w
    ),
}

# %% [markdown]
# ### To discuss
#
# The 64 pixels of a scanned digit all share one unit, and those at the edge are almost always
# blank. Would you standardize them before PCA? Here is each pixel's standard deviation.

# %%
pixels, _ = datasets.digits()
print(pixels.std().to_numpy().reshape(8, 8).round(1))

# %% [markdown] tags=["solution"]
# Probably not. The pixels share a unit, so their variances can be compared, and a small one means
# that little happens there. Standardizing would give a stray mark at the edge the same weight as
# a stroke through the middle. Standardize when the units are arbitrary, not by reflex. Among
# the thirty tables, those with one shared unit still go both ways, so it is worth trying both.

# %% [markdown]
# ## Summary
#
# - PCA keeps the directions of greatest variance, and a column's variance depends on its unit.
# - Standardize columns that are in different units: PCA then depends on correlations alone.
# - A large share of the variance is no promise of good predictions, least of all in raw units.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - [Principal Component Analysis Explained Visually](https://setosa.io/ev/principal-component-analysis/):
#   drag the points, and watch the components follow.
# - [Principal Component Regression vs Partial Least Squares Regression](https://scikit-learn.org/stable/auto_examples/cross_decomposition/plot_pcr_vs_pls.html),
#   a scikit-learn example: PCA drops the one direction that predicts, and a method that sees the
#   target keeps it.
# - Jolliffe (1982), "A note on the use of principal components in regression", *Applied
#   Statistics* 31. Four pages of real cases in which the small components matter.

# %% [markdown] tags=["misconceptions"]
# - **"99% of the variance is 99% of the information."** Sweep the unit slider: at both ends the
#   share is near 100%, for opposite components.
# - **"Raw PCA always returns the widest column."** It does if that column is far wider than the
#   rest. Otherwise, several narrower columns that agree can outweigh it.
# - **"PCA standardizes for me."** scikit-learn's `PCA` subtracts the means, and nothing more.
# - **"The share fell after scaling, so scaling made PCA worse."** The two shares are of different
#   totals, and cannot be compared.
# - **"The first component is the regression line."** Regression measures errors vertically, and
#   is the same line in any unit. PCA measures them at right angles, which mixes the two units.
