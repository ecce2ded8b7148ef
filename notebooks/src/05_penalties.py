# %% [markdown]
# # Penalties: what a weight costs
#
# A lab has ten measurements of the cells in {{ len(cells) }} breast tumours, and wants a short
# list of those that reveal cancer. The best single clue is *concave points*, which scores the
# dents in the outline of a cell's nucleus.
#
# The lab fits a model with an **L1 penalty**, a standard way to keep the useful columns and drop
# the rest. **The model throws the best clue away.** Why?

# %%
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import normlab
from normlab import datasets, make_scaler
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import INK, color, label, panels, use_style
from normlab.learning.regularization import compute_alpha_max, compute_l1_path, fit_ridge

use_style()

# %%
measurements, benign = datasets.breast_cancer()
cancer = 1 - benign
# The "worst" columns describe the most extreme cells of each tumour.
cells = measurements.filter(like="worst").rename(columns=lambda name: name.removeprefix("worst "))


def l1_weights(table):
    """The model's weight for each column. A column with weight 0 has been dropped."""
    # l1_ratio=1 asks for the L1 penalty, and alpha is its strength.
    model = LogisticRegression(alpha=1, l1_ratio=1, solver="newton-cd-gram", tol=1e-8)
    return pd.Series(model.fit(table, cancer).coef_[0], table.columns)


# %% name="cells"
clues = pd.DataFrame({"correlation with cancer": cells.corrwith(cancer), "deviation": cells.std()})
clues["kept"] = np.where(l1_weights(cells) != 0, "yes", "no")
clues.nlargest(5, "correlation with cancer").round(2)

# %% [markdown] tags=["slide"] name="puzzle"
# ## The model threw away the best clue
# Which measurements of a tumour reveal cancer? An **L1 penalty** should keep the useful ones.
# Show: cells
# Notes: These are the five best of ten measurements of real tumours. Ask what is special about the
# top row. Let someone spot its deviation.

# %% [markdown] tags=["predict"]
# You may rewrite *concave points* in one of three ways: add 1,000, multiply by 1,000, or divide by
# 1,000. None of them tells you any more about cancer. Will any make the model keep it?
#
# Answer: Multiplying does: the weight goes from exactly 0 to {{ weights["× 1000"]:.3f }}. That
# makes the column wide. The penalty was judging its spread, and not its worth as a clue.

# %%
clue = cells["concave points"]
weights = {}
for name, column in {"+ 1000": clue + 1000, "× 1000": clue * 1000, "÷ 1000": clue / 1000}.items():
    weights[name] = l1_weights(cells.assign(**{"concave points": column}))["concave points"]
    print(f"{name}: weight {weights[name]:.3f}")

# %% [markdown] tags=["slide"] name="rewrite"
# ## Predict: can we make it keep the clue?
# Rewrite *concave points* in one way:
#
# 1. add 1,000
# 2. multiply by 1,000
# 3. divide by 1,000
# Answer: Multiplying works: the penalty judges the spread.
# Notes: None of the three says any more about cancer. Take a show of hands, with "none" as a fourth
# choice. The next slide says why.

# %% [markdown]
# ## What the penalty charges for
#
# The lab's model is **logistic regression**. It forms a weighted sum of the columns, as linear
# regression does, and bends it into a probability of cancer between 0 and 1. Its *misfit* is large
# when it gives the true answer a low probability. A **penalty** adds a charge for the weights $w$
# to the loss, the number that fitting makes small. L1 charges for their sizes:
#
# $$
# \text{loss} = \text{misfit} + \lambda \sum_j |w_j|
# $$
#
# $\lambda$ (lambda) is the penalty's **strength**, and here it is 1.
#
# Now call a column's **effect** the size of its weight times its deviation: how far it typically
# moves the sum. The misfit cares about effects, but the penalty charges for weights. For an effect
# of 1, area needs a weight of only {{ 1 / cells["area"].std():.4f }}, and concave points one of
# {{ 1 / clue.std():.0f }}.
#
# That solves the puzzle. **A narrow column needs a large weight, and pays more for the same
# effect**: here {{ round(cells["area"].std() / clue.std(), -2):,.0f }} times more. So the model
# makes do with wider columns that tell much the same story. Standardized, all pay the same price.

# %% [markdown] tags=["slide"] name="price"
# ## A narrow column needs a large, costly weight
# $$ \text{loss} = \text{misfit} + \lambda \, (|w_1| + |w_2| + \dots) $$
#
# The penalty, of strength $\lambda$, charges for each weight $w$.
#
# **Effect** is weight × deviation. Which weight gives an effect of 1 to area
# (deviation {{ cells["area"].std():.0f }})? To concave points ({{ clue.std():.3f }})?
# Answer: {{ 1 / cells["area"].std():.4f }} and {{ 1 / clue.std():.0f }}.
# Notes: The model bends a weighted sum into a probability, and the misfit says how wrong that is.
# This solves the puzzle: the best clue costs thousands of times more than area, which tells much
# the same story.

# %% [markdown]
# **Tighten the penalty**, and watch the columns drop out. Which is the last to go, raw and
# standardized? The widest is at the top.

# %% name="tighten"
strengths = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 150, 210, 1000, 10_000, 100_000, 200_000]
ordered = cells[cells.std().sort_values(ascending=False).index]
rows = np.arange(ordered.shape[1])

figure, axes = panels("The columns that an L1 penalty keeps", width=7, height=5.3)
effects, bars = {}, {}
for name, shift in {"none": -0.2, "standard": 0.2}.items():
    X = make_scaler(name).fit_transform(ordered)
    path, _ = compute_l1_path(X, cancer, strengths)
    effects[name] = dict(zip(strengths, np.abs(path) * X.std(axis=0), strict=True))
    bars[name] = axes.barh(rows + shift, 0, height=0.38, color=color(name), label=label(name))
axes.set_yticks(rows, ordered.columns)
axes.get_yticklabels()[ordered.columns.get_loc("concave points")].set_weight("bold")
axes.set_xscale("function", functions=(np.sqrt, np.square))  # so that small bars show
axes.set(xlim=(0, 11), xticks=[0, 0.1, 1, 2, 5, 10], ylim=(9.6, -0.6))
axes.set_xlabel("effect (square-root scale)")
axes.xaxis.set_major_formatter("{x:g}")
axes.legend(loc="lower right")


def tighten(strength):
    sentences = []
    for name in bars:
        sizes = effects[name][strength]
        for bar, size in zip(bars[name], sizes, strict=True):
            bar.set_width(size)
        kept = ordered.columns[sizes > 0]
        listing = f"{len(kept)} columns" if len(kept) > 2 else " and ".join(kept) or "nothing"
        sentences.append(f"{label(name).capitalize()} keeps {listing}.")
    return " ".join(sentences)


slider(
    figure,
    tighten,
    Control("Strength λ", strengths, start=1, format="{:,g}"),
    moving=[*bars["none"], *bars["standard"]],
    alt="Bars for ten columns under a growing L1 penalty. Raw, the narrow ones go first and "
    "area stays longest. Standardized, concave points is the last to go.",
)

# %% [markdown] tags=["slide"] name="tighten"
# ## Tighten the penalty: who is left?
# Show: tighten
# Notes: The columns run from widest at the top to narrowest at the bottom. The raw bars vanish
# roughly from the bottom up. Stop at 210 and read out what each fit keeps. Then go to the end:
# area alone lasts hundreds of times longer than anything standardized.

# %% [markdown]
# ## Why exactly zero?
#
# A high price explains a small weight. But L1 drops columns altogether. To see why, we need one
# fact about the misfit: its slope along a weight has the same form as in lesson 2. It is the sum of
# each row's error times its value $x_i$ in that weight's column. The error is now $p_i - y_i$,
# where $p_i$ is the model's probability, and $y_i$ is 1 for cancer and 0 otherwise. Call the size
# of that slope the **pull** on the weight:
#
# $$
# \text{pull} = \Big|\sum_i (p_i - y_i)\, x_i\Big|
# $$
#
# Think of a weight that stands at zero. Does a tiny step of length $h$ pay? Taken downhill, it
# saves $h \cdot \text{pull}$ in misfit, and it costs $h \cdot \lambda$ in penalty. So **the
# weight leaves zero only if its pull is greater than $\lambda$**. L1 acts like friction: a weak
# pull moves nothing.
#
# And the pull has $x$ in it. **Multiply a column by 1,000, and it pulls 1,000 times as hard.** Here
# are the pulls while all weights are still zero.

# %%
standardized = make_scaler("standard").fit_transform(cells)
pulls = pd.DataFrame(
    {
        "raw": compute_alpha_max(cells, cancer),
        "standardized": compute_alpha_max(standardized, cancer),
    },
    index=cells.columns,
)
pulls.sort_values("raw", ascending=False).round(1)

# %% [markdown]
# The pull follows the spread, and not the size of the values: adding 1,000 changed nothing. Alone,
# concave points would pull hard enough to be kept, with {{ pulls["raw"]["concave points"]:.0f }}
# against a $\lambda$ of 1. But wider columns get in first. The four widest explain most of the
# errors, and concavity and compactness, which say much the same as concave points, explain more.
# The pull that is left for it is less than $\lambda$. Standardized,
# {{ pulls["standardized"].idxmax() }} pulls hardest, and so it is the last to go.

# %% [markdown] tags=["slide"] name="friction"
# ## L1 is friction: a weak pull moves nothing
# A weight leaves zero only if its pull beats the strength $\lambda$:
#
# $$ \text{pull} = \Big|\sum_\text{rows} \text{error} \cdot \text{value}\Big| > \lambda $$
#
# The values are those of its column, so a wide column pulls harder.
# Notes: The model is logistic regression: an error is its probability of cancer minus 1 or 0. The
# pull is what a tiny step gains, and lambda is what it costs. Ask what times 1,000 does.

# %% [markdown]
# ## Why penalize at all?
#
# A short list is one reason. For the other, take 15 simulated readings of the temperature through a
# day. We fit a curve by linear regression on the powers of the time, $t, t^2, \dots, t^{12}$. With
# so many weights, the curve can chase the noise in the readings, and be badly wrong between them.
# That is **overfitting**.
#
# Wild swings need large weights, so a penalty can calm them. This time we charge for their squares:
#
# $$
# \underbrace{\sum_i \text{error}_i^2}_{\text{misfit}}
# \;+\; \lambda \underbrace{\sum_j w_j^2}_{\text{penalty}}
# $$
#
# This is the **L2** or **ridge** penalty. A tiny step $h$ from zero now costs $\lambda h^2$, next
# to nothing, so ridge shrinks weights without dropping them.


# %%
def true_temperature(hour):
    return 15 + 6 * np.sin(2 * np.pi * (hour - 9) / 24)


hours = np.linspace(0, 24, 15)
readings = true_temperature(hours) + np.random.default_rng(0).normal(0, 2, 15)


def powers(hour):
    """Twelve columns: the hours from noon, their squares, their cubes, and so on."""
    return (hour[:, None] - 12) ** np.arange(1, 13)


def fitted(hour, strength):
    """The temperature at these hours, by a ridge fit to the standardized powers."""
    scaler = make_scaler("standard").fit(powers(hours))
    w, intercept = fit_ridge(scaler.transform(powers(hours)), readings, strength)
    return scaler.transform(powers(hour)) @ w + intercept


# %% [markdown]
# **Tighten the penalty** until the curve follows the dashed truth. Then go too far.

# %% name="stiffen"
all_day = np.linspace(0, 24, 200)
figure, axes = panels("A penalty stiffens the curve", width=7, height=4.8)
axes.plot(all_day, true_temperature(all_day), "--", color=INK, lw=1.5, label="truth")
axes.plot(hours, readings, "o", color=INK, label="readings")
(curve,) = axes.plot([], [], color=color("standard"), lw=3, label="fit")
axes.set(xlabel="time of day (h)", ylabel="temperature (°C)", ylim=(0, 30), xticks=range(0, 25, 6))
axes.legend(loc="upper center", ncols=3)


def stiffen(strength):
    curve.set_data(all_day, fitted(all_day, strength))
    misfit = np.sqrt(np.mean((fitted(hours, strength) - readings) ** 2))
    error = np.sqrt(np.mean((fitted(all_day, strength) - true_temperature(all_day)) ** 2))
    return f"The fit misses the readings by {misfit:.1f} °C, and the truth by {error:.1f} °C."


slider(
    figure,
    stiffen,
    Control(
        "Strength λ",
        [0, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 1, 3, 10, 30, 100, 1000],
        format=lambda strength: np.format_float_positional(strength, trim="-"),
    ),
    moving=[curve],
    alt="A curve fitted to 15 temperature readings. With no penalty it swings wildly between "
    "them. As the penalty grows it settles near the truth, and then flattens.",
)

# %% [markdown]
# The miss on the readings only ever grows. The miss on the truth first falls, and then rises as the
# curve becomes too stiff: **underfitting**.
#
# Adding a penalty is called **regularization**. That sounds like normalization, but it is no kind
# of scaling. Scaling rewrites the columns, and a penalty changes the goal. (In a network, ridge is
# called *weight decay*, and lesson 12 finds that it can do quite another job there.)

# %% [markdown] tags=["slide"] name="stiffen"
# ## Why penalize at all?
# **Ridge** minimizes misfit + strength × the squared weights.
# Show: stiffen
# Notes: At zero the curve chases the noise: overfitting. Let the class call "stop". Then go on
# to the flat line: underfitting. The miss on the readings only grows, so it cannot choose lambda.

# %% [markdown]
# ## A weight has a unit
#
# Suppose each kilogram of body mass adds 0.1 to a prediction. Then each tonne adds 100. It is the
# same model, and without a penalty nobody minds. But the ridge penalty charges $0.1^2$ for the
# first and $100^2$ for the second: a million times as much.
#
# We can see exactly what that does. Take one centered column $x$, and a centered target $y$. The
# loss is $\sum (w x_i - y_i)^2 + \lambda w^2$. At its bottom, its slope along $w$ is zero:
#
# $$
# 2 \sum x_i (w x_i - y_i) + 2 \lambda w = 0
# $$
#
# Collect the terms with $w$, and divide:
#
# $$
# w = \frac{\sum x_i y_i}{\sum x_i^2 + \lambda}
# $$
#
# With $\lambda = 0$ this is the weight of plain linear regression. And $\sum x_i^2$ is $n s^2$, the
# number of rows times the variance. So the penalty multiplies the plain weight by the factor
#
# $$
# \frac{n s^2}{n s^2 + \lambda}
# $$
#
# **A wide column hardly feels the penalty. A narrow one is crushed by it.** Here is body mass for
# 150 people, with a deviation of 12 kg, in three units.

# %%
n, strength = 150, 1
for unit, s in {"grams": 12_000, "kg": 12, "tonnes": 0.012}.items():
    print(f"in {unit:6} the factor is {n * s**2 / (n * s**2 + strength):.3f}")

# %% [markdown] tags=["slide"] name="ridge"
# ## Ridge crushes a narrow column too
# 0.1 per kilogram is 100 per tonne.
#
# Ridge multiplies a lone column's weight by
#
# $$ \frac{n s^2}{n s^2 + \lambda} $$
#
# for $n$ rows, deviation $s$ and strength $\lambda$.
# Notes: Set the derivative to zero on the board: it takes two lines. With 150 people, lambda 1
# and a deviation of 12 kg, nearly all of the weight is left. Ask the class to try 0.012 tonnes.

# %% [markdown]
# ## Can tuning repair it?
#
# Nobody should trust the default $\lambda = 1$. To **tune** it, we try many strengths, and keep the
# one that does best on rows held back from the fit. The experiment `l1_logistic` does so on
# simulated patients, where we know the truth: their illness depends only on body mass. It is
# written in tonnes, beside five wide and useless columns.

# %% [markdown] tags=["predict"]
# At the default strength, the raw fit drops body mass and can only guess. Will tuning win back its
# accuracy? Will it find the right short list?
#
# Answer: The accuracy, yes: from {{ accuracy["default", "none"]:.0% }} to
# {{ accuracy["tuned", "none"]:.0% }}, beside {{ accuracy["tuned", "standard"]:.0% }} standardized.
# The short list, no. A penalty weak enough to let body mass in lets everything in: on average it
# keeps {{ kept["tuned", "none"]:.1f }} of the six columns, and the standardized fit
# {{ kept["tuned", "standard"]:.1f }}.

# %% name="tuned"
result = normlab.run("l1_logistic")
scores = result.tables["accuracy"].set_index(["data", "model", "scaler"]).sort_index()
patients = scores.loc["Simulated patients"].query("scaler in ['none', 'standard']")
accuracy, kept = patients["accuracy"], patients["features_kept"]

outcome = pd.DataFrame({"accuracy": accuracy.round(2), "columns kept, of 6": kept.round(1)})
outcome.set_axis([f"{strength} λ, {label(scaler)}" for strength, scaler in outcome.index])

# %% [markdown] tags=["slide"] name="tuning"
# ## One λ cannot undo many units
# Only body mass matters. It is in tonnes, beside five wide and useless columns. To **tune** the
# strength $\lambda$ is to try many.
# Show: tuned
# Notes: These are simulated patients under an L1 penalty, and 0.5 is guessing. Strengths are judged
# on rows held back. Tuning wins back the raw fit's accuracy, but only by keeping every useless
# column.

# %% [markdown]
# One strength sets one price for all columns, so it cannot undo many different units. **Scale
# first, and then tune.**
#
# ## Weights are not a league table
#
# Standardized weights can be compared, but they may not rank the columns by importance. When two
# columns are nearly the same, as radius and perimeter are, the model can hardly tell which deserves
# the weight, and in a small sample noise decides.
#
# Below, a simulated outcome depends on one strong and one weak column, and each dot is a fit to a
# fresh sample. A third column is useless. On the right it is a near twin of the strong one, and it
# often outranks the weak one, which really matters. With 30 times the rows, the order is right in
# {{ in_order["twin, 30 times the rows"]:.0% }} of the fits.

# %%
in_order = result.tables["ranking"].set_index("arm")["in_order"]
show(result.figures["ranking"])

# %% [markdown]
# ## The verdicts

# %% name="verdicts"
verdicts(result)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each. For the last, recall that radius, perimeter and area say nearly the
# same thing, so the weight can land on any of them.

# %% [markdown]
# The experiment `regularization` repeats the temperature curve on many simulated days. It also
# writes the time in days. Once tuned, those raw columns do as well as standardized ones: a unit can
# happen to suit the problem. Scaling spares you from needing that luck.

# %%
verdicts(normlab.run("regularization"))

# %% [markdown]
# ## Exercises
#
# ### 5.1 Ridge with one column
#
# `x` and `y` both have mean zero. Find the weight that minimizes the summed squared error plus
# `strength` times the squared weight. Both are arrays.


# %%
def ridge_weight(x, y, strength):
    """The best weight for the one column x."""
    ### BEGIN SOLUTION
    return (x * y).sum() / ((x**2).sum() + strength)
    ### END SOLUTION


check("5.1", ridge_weight)

# %% tags=["key"]
from normlab.course.cases import random_size, random_table

cases = [
    (np.array([-2.0, -1, 0, 3]), np.array([-3.0, 2, -3, 4]), 5),
    (np.array([1.0, -3, 2]), np.array([2.0, 3, -5]), 0),
]


def random_case(rng):
    x, y = random_table(rng, rng.integers(3, 9), 2).T
    return x - x.mean(), y - y.mean(), random_size(rng, 0.1 * x.var(), 100 * x.var())


hint = "The formula is in the section 'A weight has a unit'."
mistakes = {
    "That is the weight with no penalty. The strength belongs in the denominator.": (
        lambda x, y, strength: ridge_weight(x, y, 0)
    ),
    "You used means where the loss has sums, which makes the penalty n times as strong.": (
        lambda x, y, strength: ridge_weight(x, y, len(x) * strength)
    ),
    "That is the factor by which ridge shrinks the weight, and not the weight.": (
        lambda x, y, strength: ridge_weight(x, x, strength)
    ),
    "You added the strength after dividing. Put brackets around the denominator.": (
        lambda x, y, strength: ridge_weight(x, y, 0) + strength
    ),
    "Keep the signs of x * y: rows that disagree cancel, and a weight may be negative.": (
        lambda x, y, strength: ridge_weight(abs(x), abs(y), strength)
    ),
    "The weight is squared in the penalty, but the strength is not.": (
        lambda x, y, strength: ridge_weight(x, y, strength**2)
    ),
}

# %% [markdown]
# ### 5.2 The strength that drops everything
#
# While all weights are zero, the model gives every row the same probability $p$: the mean of `y`.
# Work out the pull on each column of `X`. What is the least strength at which L1 keeps none?


# %%
def last_strength(X, y):
    """The hardest pull on any weight, while all of them are zero."""
    ### BEGIN SOLUTION
    return np.abs((y.mean() - y) @ X).max()
    ### END SOLUTION


check("5.2", last_strength)

# %% tags=["key"]
from normlab.course.cases import random_table

table, ill = np.array([[1.0, 90], [2, 70], [4, 75], [3, 40], [6, 35]]), np.array([0, 0, 0, 1, 1])
cases = [(table, ill), (table[:, ::-1] / 8, 1 - ill)]


def random_case(rng):
    X = random_table(rng, rng.integers(5, 9), rng.integers(2, 5))
    return X, rng.permutation(np.arange(len(X)) < rng.integers(1, len(X))).astype(int)


hint = "For each column, add up x times the error p − y. Then take the largest size."
mistakes = {
    "A pull downwards counts too. Take absolute values before the maximum.": (
        lambda X, y: ((y.mean() - y) @ X).max()
    ),
    "A pull counts in either direction. Take absolute values before the maximum.": (
        lambda X, y: ((y - y.mean()) @ X).max()
    ),
    "You took absolute values too soon. Add up the rows first: they can cancel.": (
        lambda X, y: (np.abs(y.mean() - y) @ np.abs(X)).max()
    ),
    "You used y itself. The pull comes from the error, p − y.": lambda X, y: np.abs(y @ X).max(),
    "You took p to be one half. The intercept is free, so p is the mean of y.": (
        lambda X, y: np.abs(X.T @ (y - 0.5)).max()
    ),
    "That strength only stops the weakest pull. It must stop the hardest.": (
        lambda X, y: compute_alpha_max(X, y).min()
    ),
    "You averaged over the rows. This loss is a sum.": lambda X, y: last_strength(X, y) / len(y),
    "Those are the pulls on all columns. Return the largest.": compute_alpha_max,
}

# %% [markdown]
# ### 5.3 The same fit in a new unit
#
# Ridge was fitted to one column, with some `strength`. Now the column is multiplied by `a`. Which
# strength gives the same predictions as before? Look at what becomes of $n s^2$.


# %%
def matching_strength(strength, a):
    """The ridge strength for a * x that fits as `strength` did for x."""
    ### BEGIN SOLUTION
    return strength * a**2
    ### END SOLUTION


check("5.3", matching_strength)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [(5.0, 10.0), (3.0, 0.001), (2.0, -3.0)]


def random_case(rng):
    return random_size(rng, 0.01, 1000), random_size(rng, 0.001, 1000)


hint = "The share of the weight that is left, ns² / (ns² + λ), must stay the same."
mistakes = {
    "That would suit L1. Ridge charges for the square of the weight.": lambda old, a: old * a,
    "Wrong way round: a wider column needs a smaller weight, so the price must rise.": (
        lambda old, a: old / a**2
    ),
    "A wider column needs a higher price, and ridge squares the weight.": lambda old, a: old / a,
    "The weight changes with the unit, so the same strength charges differently.": (
        lambda old, a: old
    ),
}

# %% [markdown]
# ## Summary
#
# - A penalty trades fit for small weights: too little overfits, and too much underfits.
# - A narrow column needs a large weight, so on raw columns L1 selects by unit as much as by worth.
# - Scale first and then tune the strength, and do not read the weights as a ranking of causes.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - James, Witten, Hastie and Tibshirani, *An Introduction to Statistical Learning*, on shrinkage
#   methods. Ridge and L1 side by side, with the advice to standardize first.
# - scikit-learn's example *Common pitfalls in the interpretation of coefficients of linear models*.
#   What units and correlated columns do to the weights of a real model.
# - Robert Tibshirani, *Regression Shrinkage and Selection via the Lasso* (1996). The paper that
#   gave the L1 penalty its other name.

# %% [markdown] tags=["misconceptions"]
# - **"Regularization and normalization are the same thing."** One changes the goal, the other the
#   columns. With no penalty, standardizing leaves the fitted curve where it was.
# - **"I did not ask for a penalty."** scikit-learn's `LogisticRegression` has an L2 penalty by
#   default. Its `C` is 1/λ, so a *small* `C` is a strong penalty; `alpha`, from version 1.10, is λ.
# - **"L1 dropped it, so it is useless."** It may be narrow, or have a twin that was kept.
# - **"The biggest raw weight marks the most important feature."** It often marks the column with
#   the narrowest spread.
# - **"λ = 1 is a sensible value."** Only for some scales, and for one way of writing the loss.
