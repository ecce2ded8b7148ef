# %% [markdown]
# # Thirty tables
#
# Two tutorials ask whether to standardize before k-means. Each tests on a real table, with no leak,
# and repeats the test on twenty **splits** of its rows into training and test rows.
#
# On heart patients, standardizing **gains {{ gain["heart"].mean():.0f }} points**. On iris flowers,
# it **loses {{ -gain["iris"].mean():.0f }}**. Neither has a bug. Whose advice should you follow, on
# a table that neither has seen?

# %%
import numpy as np
import pandas as pd

from normlab import datasets
from normlab.course import Control, check, shipped_result, show, slider, verdicts
from normlab.figures import GREY, INK, color, label_line, panels, use_style
from normlab.model_selection.benchmark import (
    compute_gains_by_dataset,
    compute_gains_by_split,
    score_datasets,
)
from normlab.model_selection.pairwise_comparison import summarize_gains

use_style()

# %% [markdown]
# A **point** is a hundredth of a test score. For k-means, the score is how well its clusters agree
# with the true classes: 1 is perfect, and 0 is chance. After the ± comes a **95% interval**: how
# far luck may have moved the mean.

# %% name="two"
tables = datasets.corpus()  # thirty real tables, by name
arms, gain = ["none", "standard"], {}  # the arms of a test are the choices that it compares
for name in ["heart", "iris"]:
    runs = [score_datasets([tables[name]], ["k-means"], arms, seed) for seed in range(4)]
    gain[name] = pd.concat(
        compute_gains_by_split(run)["k-means"] for run in runs
    )  # five splits a run
    found = summarize_gains(gain[name])
    print(f"{name:6} {found['gain']:+.0f} ± {found['high'] - found['gain']:.0f} points")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Standardize before k-means?
# One tutorial, on **heart patients**: it gains {{ gain["heart"].mean():.0f }} points.
#
# Another, on **iris flowers**: it loses {{ -gain["iris"].mean():.0f }}.
#
# No bugs, and twenty splits each. Who is right?
# Notes: A point is a hundredth of the score: here, how well the clusters agree with the classes. We
# picked the two extremes of thirty tables, as two authors might have by chance. Take a vote.

# %% [markdown] tags=["predict"]
# The authors have time to test 30 more splits. Which will tell them most about *your* table?
#
# - 30 more splits of the two tables that they have
# - one split each of 30 other tables
#
# Answer: The other tables. More splits pin down the gain on hearts and on irises, and those two
# will go on disagreeing.

# %% [markdown] tags=["slide"] name="predict-tests"
# ## Predict: how to spend 30 more tests?
# - 30 more **splits** of these two tables
# - one split each of 30 other **tables**
# Answer: Other tables. More splits only make the disagreement more precise.
# Notes: Many choose splits, since that is what makes an error bar shrink. Ask what that error bar
# is the error of.

# %% [markdown]
# ## Two kinds of luck
#
# A measured gain has three parts: the mean $\mu$ over all tables, which is what general advice is
# about; how this table differs from that; and how this split differs from its table.
#
# $$
# \text{gain} = \mu + \text{luck of the table} + \text{luck of the split} .
# $$
#
# Call the standard deviations of the two kinds of luck $t$ and $s$. Average $m$ splits on each of
# $n$ tables. A mean of independent draws has their variance divided by their number, and there are
# $n$ draws of the first kind and $nm$ of the second. So the mean's own deviation, its
# **standard error**, is
#
# $$
# \sqrt{\frac{t^2}{n} + \frac{s^2}{n\,m}} .
# $$
#
# No number of splits $m$ touches the first term. Let us measure both, for k-means:

# %%
scores = score_datasets(tables.values(), ["k-means"], arms, seed=0)
score = scores.pivot(index="table", columns=["scaler", "split"], values="score")
points = 100 * (score["standard"] - score["none"])  # a row for each table, a column for each split

s2 = points.var(axis=1).mean()
t2 = points.mean(axis=1).var() - s2 / 5  # a table's mean still holds some luck of its 5 splits
for n, m in [(1, 10), (1, 1000), (30, 1), (30, 5)]:
    print(f"n = {n:2}, m = {m:4}: standard error {np.sqrt(t2 / n + s2 / (n * m)):4.1f} points")

# %% [markdown]
# That solves the puzzle. Each tutorial is right about one table, and its interval covers only the
# luck of the split. (We gave them the two extremes of our thirty.) For general advice, **a table is
# one piece of evidence**, however often you split it. A 95% interval reaches about two standard
# errors to each side.

# %% [markdown] tags=["slide"] name="formula"
# ## A table is one piece of evidence
# $$ \text{standard error} = \sqrt{\frac{t^2}{n} + \frac{s^2}{n\,m}} $$
#
# $n$ tables, each split $m$ times.
#
# $t$ is the luck of the table, and $s$ of the split.
#
# Only more tables shrink the first term.
# Notes: t is how much tables differ, and s how much the splits of one table differ. For k-means, t
# is about {{ np.sqrt(t2):.0f }} points, so one table says next to nothing about the next.

# %% [markdown]
# ## How many tables are enough?
#
# The experiment `many_tables` scores six models on all thirty, raw and under five scalers. That
# takes about half a minute, so from here on we open the result that ships with normlab.
#
# Imagine a thousand tutorials, each testing on a few tables drawn at random from ours. **Give them
# more tables**, and see how many still report that standardizing hurts.

# %% name="studies"
result = shipped_result("many_tables")
by_table = result.tables["gains"].pivot(index="table", columns="model", values="gain")
drawn = np.random.default_rng(0).integers(30, size=(1000, 30))  # each tutorial's tables
heights = np.random.default_rng(1).uniform(size=1000)  # only to keep the dots apart

figure, axes = panels("What 1,000 tutorials would report", width=7, height=4.6)
axes.axvline(0, color=GREY, lw=1.2)
label_line(axes, "it hurts", (0, 1.1), color("none"), (-8, 0))
label_line(axes, "it helps", (0, 1.1), color("standard"), (8, 0))
(hurts,) = axes.plot([], [], "o", ms=4, alpha=0.5, mew=0, color=color("none"))
(helps,) = axes.plot([], [], "o", ms=4, alpha=0.5, mew=0, color=color("standard"))
truth = axes.axvline(0, ymax=0.85, color=INK)
axes.set(xlim=(-18, 46), ylim=(-0.03, 1.18), yticks=[])
axes.set_xlabel("mean points gained by standardizing (line: all thirty)")
axes.spines["left"].set_visible(False)


def report(count, model):
    means = by_table[model].to_numpy()[drawn[:, :count]].mean(axis=1)
    hurts.set_data(means[means < 0], heights[means < 0])
    helps.set_data(means[means >= 0], heights[means >= 0])
    truth.set_xdata([by_table[model].mean()] * 2)
    return f"{np.sum(means < 0)} of the 1,000 report that standardizing hurts."


slider(
    figure,
    report,
    Control("Tables each", [1, 2, 3, 5, 10, 20, 30]),
    Control("Model", ["k-means", "KNN", "SVM"]),
    moving=[hurts, helps, truth],
    alt="A dot for each of 1,000 tutorials, at the gain that it reports. With one table each they "
    "lie on both sides of zero. With more tables they gather around the mean of all thirty.",
)

# %% [markdown] tags=["slide"] name="studies"
# ## How many tables are enough?
# Show: studies
# Notes: With one table each, about half of the k-means tutorials say that it hurts. Slide to 30:
# some still do. Then pick the SVM, whose gain is large enough to show on a few tables.

# %% [markdown]
# ## The map
#
# Here are five scalers against raw columns. *Robust* subtracts a column's median and divides by the
# width of its middle half. *Quantile* replaces each value by its rank, and *Yeo-Johnson* bends the
# column towards a bell curve.
#
# A lead of over one point is a **win**, as much behind is a **loss**, and the rest are **ties**.
# The score is accuracy, or R² where the target is a number. *Linear* is logistic or ridge
# regression, and PCA is scored by a prediction from its first two components. To save time, every
# model trains on at most 300 rows. With all their training rows, up to 800, the means for
# standardizing move by under half a point.

# %% name="map"
show(result.figures["against_raw"])

# %% [markdown]
# Read the bars for *how often*, and the numbers for *how much*. For k-means the intervals include
# zero, so thirty tables crown neither tutorial. They do for PCA too, but that is for two
# components: keep more, and standardizing tends to win (lesson 4).
#
# Now read down a column. For KNN and the SVM, *whether* you scale matters much more than *how*.
# For the linear model it is the other way round.

# %% [markdown] tags=["slide"] name="map"
# ## KNN and SVM: whether matters more than how
# Show: map
# Notes: Bars are how often, and numbers how much. Go along the first row, then down the SVM's
# column. Ask for the exception: min-max with a linear model, which is explained later.

# %% [markdown]
# ## Is the contest fair?
#
# Those models had scikit-learn's default settings, which may suit scaled columns better. A fair
# contest also lets each **arm**, raw and standardized, tune its own settings on its training rows.

# %% [markdown] tags=["predict"]
# Standardizing gains an SVM {{ tuned["SVM", "default"]:.1f }} points, and KNN
# {{ tuned["KNN", "default"]:.1f }}. Which lead shrinks when both arms are tuned?
#
# Answer: The SVM's, to {{ tuned["SVM", "tuned"]:.1f }}. KNN's is still
# {{ tuned["KNN", "tuned"]:.1f }}: the number of neighbours does not change which rows are near.

# %% name="tuning"
tuned = result.tables["tuning"].set_index(["model", "settings"])["gain"]
show(result.figures["tuning"])

# %% [markdown]
# Merely centering the raw columns takes the SVM's lead to
# {{ tuned["SVM", "default, raw centered"]:.1f }}, though centering changes no distance.
# scikit-learn sets the SVM's `gamma` (lesson 8) from the variance of all the table's values taken
# together, and columns with different means inflate that. So about half of the SVM's mean
# gain is a gain over that default, most of it on three tables.

# %% [markdown] tags=["slide"] name="tuning"
# ## Let the raw arm tune too
# Show: tuning
# Notes: Ask first which lead will shrink. Each arm chooses its settings on its own training rows.
# Standardizing is still the cheap way: it needs no search.

# %% [markdown]
# ## Can you tell in advance?
#
# Divide the deviation of a table's widest column by that of its narrowest. Where this **spread
# ratio** is small, KNN and the SVM gain little. Where it is large, the gain may be large, or
# nothing: the ratio does not say whether the narrow columns are useful. (A **rank correlation** is
# 1 if the ratio puts the tables in the very order of their gains, and 0 if it tells nothing.)

# %% name="spread"
show(result.figures["spread"])

# %% [markdown] tags=["slide"] name="spread"
# ## Alike spreads: little to gain for KNN or SVM
# Show: spread
# Notes: Each mark is a table. A rank correlation of 1 would put the tables in perfect order. Skew
# and outliers foretell the gain less well: see the figure `predictors` in the result.

# %% [markdown]
# Outliers and **skew**, a long tail to one side, are the usual reasons to choose another scaler. On
# the skewed tables, that hardly pays. So we added typos: one row in fifty is too high, by 10
# deviations (small) or by 100 (huge).

# %%
show(result.figures["outliers"])

# %% [markdown]
# Only one kind pays. Huge typos inflate a column's deviation, so standardizing squeezes its other
# values, and KNN stops hearing that column. With typos in every column, all are squeezed alike.
# Had we shown you the second panel alone, you would have believed too much.

# %% [markdown]
# ## When a scaler is worse than none
#
# A mean can hide a disaster. Here are min-max and robust scaling on their worst tables. For each we
# remove the suspected cause, and the loss goes. We also remove a rival suspect, the center, and the
# loss stays. Only then may we say "because".

# %% name="failures"
show(result.figures["failures"])

# %% [markdown]
# - Min-max leaves narrow columns, which need large weights, and the default penalty holds those
#   back (lesson 5).
# - Robust scaling is not *moved* by outliers, but it does not *shrink* them. Divided by a narrow
#   middle half, they come out in the hundreds. That inflates the variance from which the SVM's
#   default `gamma` is set. Cut them off, or keep them and fix `gamma`: either mends it.
#
# Both disasters are a scaler meeting a default setting that does not suit it.

# %% [markdown] tags=["slide"] name="failures"
# ## Remove the cause, and the loss goes
# Show: failures
# Notes: In each panel: the failure, then without the suspected cause, then without a rival cause.
# Min-max is too narrow for the default penalty. Robust scaling leaves outliers in the hundreds,
# and they spoil the default gamma.

# %% [markdown]
# ## The winner's curse
#
# So why not try every scaler on your table, and keep the best? Do, but do not believe its score.
# The best of six noisy scores is partly the luckiest. To learn what choosing is worth, choose on
# some splits and score on another.

# %% name="choosing"
show(result.figures["choosing"])

# %% [markdown] tags=["slide"] name="choosing"
# ## The best of six is partly the luckiest
# Show: choosing
# Notes: Grey chooses and scores on the same splits. Even a tree, which cannot care, seems to gain.
# For KNN, the SVM and the linear model, choosing is honestly worth about one point.

# %% [markdown]
# ## The verdicts
#
# They are about tables like these: small, numeric, and all from one public collection. We tried no
# large table, and no neural network (see lessons 7, 12 and 13 for those).

# %%
verdicts(
    result,
    "scaling-helps-on-most-tables",
    "scaling-does-not-help-trees",
    "one-unit-needs-no-scaling",
    "columns-are-bell-shaped",
)

# %% name="verdicts"
verdicts(
    result,
    "standardizing-beats-minmax",
    "robust-scalers-predict-better",
    "one-scaler-is-best",
    "wrong-scaler-worse-than-none",
)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown]
# ## Exercises
#
# ### 11.1 Wins, ties and losses
#
# `gains` is an array with one gain for each table. A gain above `margin` is a win, and one below
# `-margin` a loss. For `np.array([6, 1, -0.5, -2])` and a margin of 1, that gives `(1, 2, 1)`.


# %%
def count_outcomes(gains, margin):
    """The numbers of (wins, ties, losses)."""
    ### BEGIN SOLUTION
    return np.sum(gains > margin), np.sum(abs(gains) <= margin), np.sum(gains < -margin)
    ### END SOLUTION


check("11.1", count_outcomes)

# %% tags=["key"]
cases = [
    (np.array([6.0, 2.5, 2, -0.5, -2.5, -3, 4]), 2.5),
    (np.array([0.0, 0.5, 0, -1]), 0),
    (np.array([0.25, -0.25]), 0.5),
]


def random_case(rng):
    # Halves are exact, so a gain that lies on the margin does so however it is compared.
    return rng.integers(-8, 11, rng.integers(8, 30)) / 2, float(rng.integers(1, 7) / 2)


hint = "np.sum(gains > margin) counts the wins. Every table is in exactly one of the three."
mistakes = {
    "A gain of exactly the margin is a tie. Use > and <.": (
        lambda g, m: (np.sum(g >= m), np.sum(abs(g) < m), np.sum(g <= -m))
    ),
    "You left out the margin: a tiny gain is a tie.": lambda g, m: count_outcomes(g, 0),
    "Use the `margin` that is passed in, not 1.": lambda g, m: count_outcomes(g, 1),
    "A loss is below minus the margin. You counted the ties as losses too.": (
        lambda g, m: (np.sum(g > m), np.sum(abs(g) <= m), np.sum(g < m))
    ),
    "Those are shares. Return counts.": lambda g, m: np.divide(count_outcomes(g, m), len(g)),
}

# %% [markdown]
# ### 11.2 An honest error bar
#
# Now `gains` has a row for each table and a column for each split. Return the standard error of the
# mean gain, with tables as the evidence. The standard error of a mean of $n$ values is their
# `std(ddof=1)`, divided by $\sqrt{n}$.


# %%
def standard_error(gains):
    """How far the mean gain may move on other tables."""
    ### BEGIN SOLUTION
    per_table = gains.mean(axis=1)
    return per_table.std(ddof=1) / np.sqrt(len(per_table))
    ### END SOLUTION


check("11.2", standard_error)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [(np.array([[1.0, 3], [-4, 0], [8, 5]]),)]


def random_case(rng):
    tables, splits = rng.integers(3, 8), rng.integers(2, 7)
    gains = rng.normal(1, 8, (tables, 1)) + rng.normal(0, 4, (tables, splits))
    return ((gains * random_size(rng, 0.1, 10)).round(3),)


hint = "First take each table's mean, with axis=1. Then you have one value for each table."
mistakes = {
    "You counted every split as a table of its own, so the error is too small.": (
        lambda g: g.std(ddof=1) / np.sqrt(g.size)
    ),
    "You averaged over the tables, which leaves only the luck of the split. Use axis=1.": (
        lambda g: standard_error(g.T)
    ),
    "Nearly. Pass ddof=1 to std.": lambda g: g.mean(axis=1).std() / np.sqrt(len(g)),
    "That is how much tables differ. Divide by the root of their number.": (
        lambda g: g.mean(axis=1).std(ddof=1)
    ),
    "Divide by the root of the number of tables, not by the number.": (
        lambda g: g.mean(axis=1).std(ddof=1) / len(g)
    ),
}

# %% [markdown]
# ### 11.3 Lift the curse
#
# `scores` has a row for each split and a column for each scaler. For each split, choose the scaler
# with the best mean on the *other* splits, and note its score on this one. Return the mean of what
# you noted. `np.delete(scores, i, axis=0)` leaves out row `i`.


# %%
def honest_best(scores):
    """The score to expect from choosing the best scaler."""
    ### BEGIN SOLUTION
    noted = []
    for i, row in enumerate(scores):
        chosen = np.delete(scores, i, axis=0).mean(axis=0).argmax()
        noted.append(row[chosen])
    return np.mean(noted)
    ### END SOLUTION


check("11.3", honest_best)

# %% tags=["key"]
cases = [
    (np.array([[0.9, 0.6], [0.5, 0.7], [0.6, 0.65]]),),
    (np.array([[-9.0, -4, -5], [-1, -3, -6], [-1, -2, -7], [-2, -3.5, -1]]),),
]


def random_case(rng):
    while True:  # until no two scalers tie, as either of them would be a right choice
        scores = rng.normal(0.8, 0.05, (rng.integers(4, 9), rng.integers(2, 6))).round(3)
        if np.diff(np.sort(scores.sum(axis=0) - scores)).min() > 1e-6:
            return (scores,)


hint = "For row i: take the column means of the other rows, their argmax, and row i's score there."


def others(scores, i):
    return np.delete(scores, i, axis=0).mean(axis=0)


mistakes = {
    "You chose on all the splits, the scored one too. That is the curse.": (
        lambda scores: scores.mean(axis=0).max()
    ),
    "You took each split's own best score, which no one can know in advance.": (
        lambda scores: scores.max(axis=1).mean()
    ),
    "You noted the winner's score on the splits that chose it. Note it on the one left out.": (
        lambda scores: np.mean([others(scores, i).max() for i in range(len(scores))])
    ),
    "You chose the lowest score. Higher is better here.": lambda scores: -honest_best(-scores),
}

# %% [markdown]
# ## Design a fair test
#
# One tutorial advises scaling each *row* to length one, above all for a model that measures
# distances. Put that on trial, or a claim that you have met. Write your plan **before** you see any
# result:
#
# 1. **The claim.** Word it as strongly as its author did, and no more. What result would refute it?
# 2. **The arms.** What must it beat: raw columns, or the usual choice? Is any arm held back by a
#    default setting?
# 3. **The tables.** Include some on which its author would expect to win.
# 4. **The margin.** How many points would be worth changing your habits for?
# 5. **The cause.** Which arm would remove the author's reason, and nothing else?
#
# The claim holds if the whole interval is above your margin, and fails if it is all below.
# Otherwise say that you cannot tell.

# %% [markdown] tags=["predict"]
# Here is one plan: on all thirty tables, KNN on rows of length one must beat raw columns by
# {{ margin }} point. What is the verdict?
#
# Answer: The lead is {{ lead["gain"]:+.1f }} points, with an interval from {{ lead["low"]:+.1f }}
# to {{ lead["high"]:+.1f }}. Verdict: {{ verdict }}. In Jupyter, you can put your own plan into
# the first two lines below.

# %%
scaler, rival, model, margin = "unit", "none", "KNN", 1  # or "tuned KNN", "SVM", "linear", ...
chosen = list(tables.values())  # or some: [t for t in tables.values() if t.shared_unit]

trial = compute_gains_by_dataset(
    score_datasets(chosen, [model], [scaler, rival], seed=0), scaler, rival
)
lead = summarize_gains(trial[model])
verdict = "holds" if lead["low"] > margin else "fails" if lead["high"] < margin else "cannot tell"
print(f"lead {lead['gain']:+.1f} points, from {lead['low']:+.1f} to {lead['high']:+.1f}")
print("verdict:", verdict)

# %% [markdown] tags=["solution"]
# A good plan names its rival and margin first, and keeps them when the result comes. Against raw
# columns, unit length leads by {{ lead["gain"]:+.1f }} points, with an interval from
# {{ lead["low"]:+.1f }} to {{ lead["high"]:+.1f }}. But standardizing is the rival that matters,
# and the tables with one shared unit are the author's best ground. Step 5 is for a lead that you
# do find. If the reason is "a row's length misleads", use tables whose rows are about equally long
# already: there the lead must go.
# Mark down a plan that counts splits as evidence, or that tries many arms and reports the best.

# %% [markdown] tags=["slide"] name="your-turn"
# ## Your turn: design a fair test
# "For distances, scale each row to length one."
#
# 1. What would refute the claim?
# 2. What must it beat?
# 3. Where should it win?
# 4. What margin matters?
# 5. Which arm removes the cause?
# Notes: Pairs write a plan for "scale each row to length one", swap it with another pair, and only
# then try it in Jupyter. Compare how the choice of rival changed the verdict.

# %% [markdown]
# ## Summary
#
# - A table is one piece of evidence. More splits of it say little more about other tables.
# - Scaling helps KNN and SVMs on most tables, mainly where spreads differ. For them, which scaler
#   matters less on average, though a wrong one can be a disaster.
# - In a fair test, each arm is tuned, the margin is set first, and the winner is scored on rows
#   that did not choose it.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Demšar (2006), "Statistical comparisons of classifiers over multiple data sets", gives tests
#   for this kind of study that one extreme table cannot sway.
# - de Amorim, Cavalcanti and Cruz (2023), "The choice of scaling technique matters for
#   classification performance", asks our question of 82 tables and twenty classifiers.

# %% [markdown] tags=["misconceptions"]
# - **"I used 100 splits, so the result is general."** It is precise, for that one table.
# - **"The interval includes zero, so scaling makes no difference to k-means."** It makes a large
#   difference on many tables, in either direction. Only the mean is near zero.
# - **"The interval says what will happen on my table."** It is for the mean. Single tables spread
#   about five times as far.
# - **"The robust scaler removes outliers."** It ignores them when it picks its center and spread,
#   and then leaves them as far out as they were.
# - **"I tried six scalers, and the best gained two points."** Part of that is luck. Score the
#   winner on other rows.
