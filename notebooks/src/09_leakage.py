# %% [markdown]
# # Leakage
#
# A trader has 200 days of prices for each of 2,000 stocks. He standardizes each stock, trains one
# model on the first 100 days of them all, and tests it on the last 100. The question is simple:
# will the price be higher in 70 days? His model is right **{{ leaky:.0% }} of the time**.
#
# But we simulated these prices. Each is a **random walk**: every day's step is a fresh random
# number, as likely up as down. Nothing can beat 50%. Find the bug before he bets his house.

# %%
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import FAINT, GREY, INK, SERIES, color, label_line, panels, use_style
from normlab.learning.random_walks import (
    score_per_walk_models,
    score_pooled_model,
    simulate_random_walks,
)

use_style()

# %%
# A row for each day, a column for each stock.
prices = simulate_random_walks(n_days=200, n_walks=2000, seed=0)
scaled = (prices - prices.mean(axis=0)) / prices.std(axis=0)

# Logistic regression learns "up or down?" before day 100, and is tested from day 100 on.
leaky = score_pooled_model(prices, scaled, n_train=100, horizon=70)
print(f"right {leaky:.0%} of the time")

# %% [markdown] tags=["slide"] name="puzzle"
# ## Random prices, forecast with {{ leaky:.0% }} accuracy
# ```python
# scaled = (prices - prices.mean(axis=0)) / prices.std(axis=0)
# train, test = scaled[:100], scaled[100:]
# ```
# Will the price be higher in 70 days?
#
# Every day's step is random. **Where is the bug?**
# Notes: Rows are 200 days and columns are simulated stocks. The model sees one scaled price and
# says whether it will be higher in 70 days. Give the class a minute with these two lines.

# %% [markdown] tags=["predict"]
# There are three suspects. Which is guilty?
#
# - **Luck**: with so many stocks, some forecasts must come true.
# - **Overfitting**: the model has learned the noise of the first 100 days.
# - **The scaler**: a mere mean and deviation for each stock.
#
# Answer: The scaler. Luck evens out over so many stocks, and overfitting does not help on new days.
# Take the mean and the deviation from the first 100 days only, and the accuracy falls to
# {{ honest:.0% }}.

# %%
past = prices[:100]
honest = score_pooled_model(prices, (prices - past.mean(axis=0)) / past.std(axis=0), 100, 70)
print(f"right {honest:.0%} of the time")

# %% [markdown] tags=["slide"] name="predict-suspect"
# ## Predict: which suspect is guilty?
# - **Luck**, among 2,000 stocks
# - **Overfitting** the first 100 days
# - **The scaler**: two numbers for each stock
# Answer: The scaler. Fitted on the past alone, it gives {{ honest:.0% }}.
# Notes: Take a vote. Luck evens out over so many stocks, and overfitting does not help on new days.
# Few believe that a mean and a deviation can carry so much.

# %% [markdown]
# ## Where the skill came from
#
# The test rows stand in for data that has not arrived yet. **Leakage** is any path by which they
# shape what is learned. A scaler is such a path, because it learns too: fitting it means taking a
# center and a spread from some rows. Lesson 1 said to use only the training rows. Here is why.
#
# The mean $m$ of all 200 days is halfway between the means of the past and of the future:
# $m = (m_\text{past} + m_\text{future}) / 2$. Subtract it from today's price $p$:
#
# $$
# p - m = \frac{p - m_\text{past}}{2} + \frac{p - m_\text{future}}{2} .
# $$
#
# The last term is negative exactly when the price is going to be higher, on average, than it is
# today. That is very nearly the answer to the trader's question, and it is inside his model's
# input. The model only has to learn "below zero: buy". Here is that rule with no model at all, on
# day 100, the test day with the most future ahead of it:

# %%
rises = prices[170] > prices[100]
for seen in (200, 100):
    looks_low = prices[100] < prices[:seen].mean(axis=0)
    print(f"with the mean of {seen} days: right {np.mean(looks_low == rises):.0%} of the time")

# %% [markdown]
# That solves the puzzle. In real trading the future's mean does not exist yet, and the skill is
# gone. **Let the scaler see more and more of the future**, and watch its mean move towards where
# the price is going. We picked a stock that shows it well; the accuracy is for all of them.

# %% name="peek"
peeks = range(0, 101, 10)


def accuracy_with(peek):
    known = prices[: 100 + peek]
    return score_pooled_model(prices, (prices - known.mean(axis=0)) / known.std(axis=0), 100, 70)


accuracy = {peek: accuracy_with(peek) for peek in peeks}
# To show one stock: the first that looks high today, and then climbs a long way.
climbs = (prices[100] > past.mean(axis=0) + 2) & (prices[170] > prices[100] + 15)
price = prices[:, climbs.argmax()]

figure, (chart, curve) = panels(
    "The mean moves towards the future", rows=2, width=7, height=5.8, height_ratios=[3, 2]
)
window = chart.axvspan(0, 100, color=color("standard"), alpha=0.12, lw=0)
chart.plot(price, color=GREY, lw=1.6)
chart.plot(100, price[100], "o", color=INK, ms=10)
label_line(chart, "today", (100, price[100]), INK, (9, -11))
mean_line = chart.axhline(100, color=color("standard"))
mean_name = chart.text(198, 100, "scaler's mean", color=color("standard"), ha="right", va="bottom")
chart.set(xlim=(0, 200), xlabel="day (shaded: seen by the scaler)", ylabel="one price ($)")
curve.axhline(50, color=FAINT)
curve.plot(peeks, [100 * accuracy[peek] for peek in peeks], color=GREY)
label_line(curve, "a coin toss", (100, 50), GREY, (-1, 10))
(marker,) = curve.plot([], [], "o", color=color("standard"), ms=12)
curve.set(xlabel="future days seen by the scaler", ylabel="accuracy (%)", ylim=(46, 72))
curve.set_title("all 2,000 stocks")


def peek_ahead(peek):
    mean = price[: 100 + peek].mean()
    window.set_width(100 + peek)
    mean_line.set_ydata([mean, mean])
    mean_name.set_y(mean)
    marker.set_data([peek], [100 * accuracy[peek]])
    looks = "high" if price[100] > mean else "low"
    return f"Today this price looks {looks}. Over all stocks, accuracy is {accuracy[peek]:.0%}."


slider(
    figure,
    peek_ahead,
    Control("Future seen", peeks, format="{} days"),
    moving=[window, mean_line, mean_name, marker],
    alt="A rising price with the scaler's mean as a level line. As the scaler sees more future "
    "days, the line climbs past today's price, and a curve of accuracy rises from a coin toss.",
)

# %% [markdown] tags=["slide"] name="peek"
# ## Let the scaler peek
# Show: peek
# Notes: At first today's price is above the mean, and looks high. Slide on: the coming rise pulls
# the mean up until today looks low. This stock was picked to show it; the curve is for all 2,000.

# %% [markdown] tags=["slide"] name="formula"
# ## The answer is inside the input
# $$ p - m = \frac{p - m_\text{past}}{2} + \frac{p - m_\text{future}}{2} $$
#
# $p$ is today's price. $m$ is the mean of all days, halfway between those of the past and the
# future.
#
# The last term says whether the price will rise.
# Notes: In real use the future mean does not exist yet, so the skill vanishes.

# %% [markdown]
# The experiment `leakage` colours many walks by whether they look high or low today, and follows
# them. With an honest scaler, the two colours have the same future.

# %% name="walks"
result = normlab.run("leakage")
show(result.figures["walks"])

# %% [markdown] tags=["slide"] name="walks"
# ## After a peek, what looks low tends to rise
# Show: walks
# Notes: Both panels draw on the same walks. Only the colouring differs, and on the right it was
# done with knowledge of the future.

# %% [markdown]
# ## Is it always that bad?
#
# Many tutorials scale a whole table and then split its rows at random.

# %% [markdown] tags=["predict"]
# Do that with the wines, and tell their grape by KNN. By how many percentage points does the leak
# raise the accuracy: about 0, 3 or 15?
#
# Answer: About 0. Averaged over many splits, the change is
# {{ gained["Shuffled wines", "standard"]:+.1f }} points. Over thirty real tables it is
# {{ gained["30 real tables", "standard"]:+.1f }}, against
# {{ gained["Simulated prices", "standard"]:+.0f }} for the prices.

# %% name="inflation"
gained = result.tables["inflation"].set_index(["data", "scaler"])["points_gained"]
show(result.figures["inflation"])

# %% [markdown] tags=["predict"]
# Why does the leak gain so much on the prices? The usual answer is that they are in time order. We
# keep the prices, their order and the leak, but use *one* mean and deviation for all the stocks
# together. Is the trader still right more often than a coin?
#
# Answer: No. He is right {{ one_scaler:.0% }} of the time. Time order alone is not the cause.

# %%
one_scaler = score_pooled_model(prices, (prices - prices.mean()) / prices.std(), 100, 70)
print(f"right {one_scaler:.0%} of the time")

# %% [markdown]
# One mean for all the stocks still holds the future. But it moves every example by the same amount,
# and the model's intercept takes that back. The wines were like that too: all were moved alike, so
# no gap between them changed.
#
# The trader gave each stock a mean *of its own*. So each was moved by its own future, and then one
# model compared them all. Give each stock its own model, with its own intercept, and the skill is
# nearly gone:

# %%
print(f"right {score_per_walk_models(prices, scaled, 100, 70):.0%} of the time")

# %% [markdown]
# The experiment changes one thing at a time, and shows what the leak then gains. It travels in the
# mean, not in the deviation. It also depends on the question: a mean of many days says much about
# day 170, and little about tomorrow. Yet a trader who found even {{ tomorrow:.1f }} points for
# tomorrow would bet on them.

# %%
tomorrow = result.tables["causes"]["Forecast one day ahead"].mean()
show(result.figures["causes"])

# %% [markdown] tags=["slide"] name="inflation"
# ## Usually tiny, sometimes everything
# Show: inflation
# Notes: Be honest here: on a shuffled table this leak is next to nothing. Ask why the prices
# differ, and someone will say time order. But one scaler for all the stocks gains nothing: it took
# a mean for each stock, one model for all, and a question about a distant day. Doing it right is
# free, so always do.

# %% [markdown]
# ## The opposite mistake: fitting again
#
# Having learned to keep the test rows apart, it is tempting to give them a scaler of their own:
# `fit_transform` on the training rows, and `fit_transform` again on the new ones.
#
# Take a rule that calls a tumour malignant when the radius of its cell nuclei, standardized, is
# above some line. A refitted scaler gives *every* batch mean 0 and deviation 1, even a batch from
# a cancer ward.
#
# **Change the mix of the new batch**, and compare the two strips. About
# {{ 100 * old_malignant.mean():.0f }} in 100 of the training tumours were malignant.

# %% name="refit"
tumours, benign = datasets.breast_cancer()
radius, malignant = tumours[["worst radius"]].to_numpy(), 1 - benign.to_numpy()
old, new, old_malignant, new_malignant = train_test_split(
    radius, malignant, test_size=0.5, stratify=malignant, random_state=0
)
kept = normlab.make_scaler("standard").fit(old)
rule = LogisticRegression().fit(kept.transform(old), old_malignant)
line = -rule.intercept_[0] / rule.coef_[0, 0]

figure, strips = panels("Refitting moves the patients", rows=2, width=7, height=5.4, sharex=True)
heights = np.random.default_rng(0).uniform(size=100)  # only to keep the dots apart
dots = {}
for axes, way in zip(strips, ["kept", "refitted"], strict=True):
    axes.axvline(line, color=INK)
    label_line(axes, "called benign", (line, 1.15), INK, (-8, 0))
    label_line(axes, "called malignant", (line, 1.15), INK, (8, 0))
    axes.set(title=f"scaler {way}", xlim=(-3, 4.5), ylim=(-0.1, 1.3), yticks=[])
    (dots[way, 0],) = axes.plot([], [], "o", color=SERIES[3], label="really benign")
    (dots[way, 1],) = axes.plot([], [], "^", color=SERIES[4], label="really malignant")
strips[1].set_xlabel("radius (deviations from the scaler's mean)")
figure.legend(handles=[dots["kept", 0], dots["kept", 1]], loc="outside lower center", ncols=2)


def new_batch(count):
    batch = np.vstack([new[new_malignant == 1][:count], new[new_malignant == 0][count:100]])
    truth, right = np.arange(100) < count, {}
    for way, scaler in [("kept", kept), ("refitted", normlab.make_scaler("standard").fit(batch))]:
        values = scaler.transform(batch)
        right[way] = rule.score(values, truth)
        for kind in (0, 1):
            dots[way, kind].set_data(values[truth == kind, 0], heights[truth == kind])
    return "Accuracy is {kept:.0%} with the scaler kept, and {refitted:.0%} refitted.".format(
        **right
    )


slider(
    figure,
    new_batch,
    Control("Malignant", range(0, 101, 10), start=90, format="{} of 100"),
    moving=list(dots.values()),
    alt="Two strips of 100 tumours beside a decision line. With the scaler kept, each kind stays "
    "on its side. Refitted, a batch of one kind is spread across both sides of the line.",
)

# %% [markdown]
# With a refitted scaler, your diagnosis depends on who else came in that day. A large batch with
# the training mix comes to little harm, since it has nearly the same mean and deviation. That is
# what makes this bug dangerous: it passes a test on a random split, and strikes later. The
# experiment finds the same with all 30 measurements, and with other scalers.

# %% [markdown] tags=["slide"] name="refit"
# ## Refit, and your diagnosis depends on the queue
# Show: refit
# Notes: Go to 40, near the training mix: the strips agree, so this bug passes a test on a random
# split. Go to 100: every patient has cancer, and the refitted scaler sends many of them home.

# %%
show(result.figures["refitting"])

# %% [markdown]
# It is no quirk of tumours. Here the test rows of thirty real tables reach a model in four ways,
# and each batch gets a scaler of its own. Each dot is a table. A test on a random split tries only
# the first way. Even ten rows drawn at random cost a few points.

# %%
show(result.figures["batches"])

# %% [markdown]
# ## One cure for both
#
# The scaler is part of the model: fit it once, on the training rows, and keep it. A **pipeline**
# joins the two, so that `fit` fits both and `predict` fits neither. It also keeps
# **cross-validation** honest. That deals the rows into parts, called **folds**, and tests on each
# in turn after training on the others. Each turn needs a scaler of its own.

# %%
wines, grape = datasets.wine()
model = make_pipeline(normlab.make_scaler("standard"), KNeighborsClassifier())
cross_val_score(model, wines, grape, cv=5).round(2)  # the accuracy on each of five folds

# %% [markdown]
# For rows in time order, also split by time, so that the training rows come first. scikit-learn's
# `TimeSeriesSplit` does that.
#
# Must you never refit, then? The firm rule is narrower: never use what will not be known at the
# time of prediction. Refitting on new rows that you *do* have is no leak, but it erases what sets
# them apart. For the tumours that was the diagnosis. If it is only a series that has climbed, or a
# camera's light that has changed, fresh statistics can be right, as lesson 15 shows.

# %% [markdown] tags=["slide"] name="pipeline"
# ## The scaler is part of the model
# ```python
# model = make_pipeline(scaler, classifier)
# model.fit(X_train, y_train)  # fits both
# model.predict(X_new)         # fits neither
# ```
# Split first. Fit once. Save them together.
# Notes: A pipeline prevents both mistakes, in cross-validation too. It cannot choose the split for
# you: rows in time order must be split by time. "Fit once" is the safe default: lesson 15 shows
# when data that drifts is better scaled by its own statistics.

# %% [markdown]
# ## The verdicts

# %% name="verdicts"
verdicts(result)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown]
# ## Exercises
#
# ### 9.1 Mend the trader's code
#
# `X` is an array with a row for each day. Its first `today` rows are for training, and the rest for
# testing. Return both parts, with each column standardized, and with no leak.


# %%
def split_and_scale(X, today):
    """The pair (scaled training rows, scaled test rows)."""
    ### BEGIN SOLUTION
    train, test = X[:today], X[today:]
    mean, deviation = train.mean(axis=0), train.std(axis=0)
    return (train - mean) / deviation, (test - mean) / deviation
    ### END SOLUTION


check("9.1", split_and_scale)

# %% tags=["key"]
from normlab.course.cases import random_table

cases = [(np.array([[1.0, 200], [3, 100], [8, 600], [2, 300], [9, 900]]), 3)]


def random_case(rng):
    X = random_table(rng, rng.integers(6, 9), rng.integers(1, 3))
    return X, int(rng.integers(3, len(X) - 1))


hint = "Split first. Take each column's mean and deviation from X[:today], and use them for both."


def scaled_by(mean_of, deviation_of, axis=0, ddof=0):
    def attempt(X, today):
        rows = {"train": X[:today], "test": X[today:], "all": X}
        Z = (X - rows[mean_of].mean(axis)) / rows[deviation_of].std(axis, ddof=ddof)
        return Z[:today], Z[today:]

    return attempt


mistakes = {
    "You fitted on all rows, as the trader did. Split first.": scaled_by("all", "all"),
    "You fitted again on the test rows. Keep the training rows' mean and deviation.": (
        lambda *case: (split_and_scale(*case)[0], scaled_by("test", "test")(*case)[1])
    ),
    "The mean is right, but the deviation still comes from all rows.": scaled_by("train", "all"),
    "The deviation is right, but the mean still comes from all rows.": scaled_by("all", "train"),
    "You took one mean and deviation for the whole table. Pass axis=0.": (
        scaled_by("train", "train", axis=None)
    ),
    "No leak, but a scaler's deviation divides by n. Leave out ddof=1.": (
        scaled_by("train", "train", ddof=1)
    ),
    "The test rows are still raw. Did you skip them, or fit on rows that were scaled already?": (
        lambda X, today: (split_and_scale(X, today)[0], X[today:])
    ),
}

# %% [markdown]
# ### 9.2 A mean that never peeks
#
# The trader wants a mean that keeps up with the price. For each day, subtract the mean of the
# prices *up to and including* that day. For the array `[10, 20, 60]` that gives `[0, 5, 30]`.
# A loop will do.


# %%
def center_on_the_past(price):
    """Each day's price, less the mean of what was known on that day."""
    ### BEGIN SOLUTION
    return price - np.cumsum(price) / np.arange(1, len(price) + 1)
    ### END SOLUTION


check("9.2", center_on_the_past)

# %% tags=["key"]
from normlab.course.cases import random_column

cases = [(np.array([10.0, 20, 60, 30, 45, 5]),), (np.array([4.0, -2, -2, 8]),)]


def random_case(rng):
    return (random_column(rng, rng.integers(5, 12)),)


hint = "Day i may use price[: i + 1], and nothing after it."


def less_mean_of(window):
    return lambda price: np.array([p - window(price, i).mean() for i, p in enumerate(price)])


def overwriting(price):
    for i in range(len(price)):
        price[i] -= price[: i + 1].mean()
    return price


mistakes = {
    "You overwrote prices that later means still need. Fill a new array.": overwriting,
    "You used the mean of all days, which holds the future.": lambda price: price - price.mean(),
    "Your mean includes tomorrow. One day is enough to leak.": (
        less_mean_of(lambda price, i: price[: i + 2])
    ),
    "You used the days from today on: the future in place of the past.": (
        less_mean_of(lambda price, i: price[i:])
    ),
    "You left out today, whose price is known. The first day then has no mean.": (
        lambda price: price - (np.cumsum(price) - price) / np.arange(len(price))
    ),
    "Those are the means. Subtract them from the prices.": (
        lambda price: price - center_on_the_past(price)
    ),
}

# %% [markdown]
# ### To discuss
#
# A website predicts for one visitor at a time, and calls `fit_transform` on that single row with a
# standard scaler. What does the model see?

# %% [markdown] tags=["solution"]
# A row of zeros, for every visitor: each value is the mean of its own one-row column. So everyone
# gets the same prediction, and no error is raised. Save the fitted pipeline, and call `predict`.

# %% [markdown]
# ## Summary
#
# - A scaler learns from data, so it must never see what will not be known when you predict.
# - Fitting it before the split gains little on a shuffled table, but a mean for each stock can
#   invent skill from nothing.
# - Fit it on the training rows, and keep it in a pipeline. Refitting erases what sets new rows
#   apart, which helps only if that is a nuisance (lesson 15).

# %% [markdown] tags=["reading"]
# ## Read next
#
# - "Common pitfalls and recommended practices", in scikit-learn's user guide, shows leaks and their
#   cure in a few lines of code each.
# - Kapoor and Narayanan (2023), "Leakage and the reproducibility crisis in machine-learning-based
#   science", sorts the leaks of published papers into eight kinds.
# - Moscovich and Rosset (2022), "On the cross-validation bias due to unsupervised preprocessing",
#   shows that a step which never sees the target can still bias a score.

# %% [markdown] tags=["misconceptions"]
# - **"The scaler never sees the target, so it cannot leak."** In a forecast, tomorrow's input *is*
#   today's target.
# - **"Scaling before the split always inflates the score a lot."** On shuffled tables it is lost
#   in the noise. Say so, or students who try it will stop believing the rule.
# - **"It leaks because the rows are in time order."** One scaler for all the stocks, on the same
#   days, gains nothing. Ask whether the scaler moves some rows differently from others.
# - **"The test rows should have mean 0 too."** If they differ from the training rows in what you
#   predict, the model needs to see that. If only the instrument has changed, see lesson 15.
# - **"Any statistic of the new data is a leak."** Only one that holds what is not yet known.
#   Refitting on a batch that has arrived does its harm by erasing what sets the batch apart.
# - **"I refitted on the test rows, and the score was fine."** A random split has the training mix.
#   Move the slider away from it, or predict for one row.
# - **"I scaled first, but I cross-validated."** Then every fold's test rows were in the scaler.
#   Put the scaler in the pipeline.
