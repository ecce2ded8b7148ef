# %% [markdown]
# # Your own data: is the winner real?
#
# A teacher gives each of her {{ students }} students the table of wines, with a yes or no to
# predict for each wine. Every student has different answers. They set some test rows aside, and try
# KNN on the raw columns and with seven scalers. **{{ winners }} of them find a scaler that beats
# raw**, on average by {{ 100 * lead:.0f }} percentage points of accuracy.
#
# Then she tells them where the answers came from: she tossed a coin. There was nothing to learn.
# When you try scalers on *your* table, how will you know that your winner is any different?

# %%
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

import numpy as np
from scipy import stats
from sklearn.model_selection import RepeatedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import (
    GREY,
    INK,
    SERIES,
    color,
    draw_labeled_bars,
    escape_mathtext,
    panels,
    use_style,
)

use_style()

# %%
wines, grape = datasets.wine()
students = 20
coins = np.random.default_rng(0).integers(2, size=(students, len(wines)))  # a row for each student
one_split = ShuffleSplit(1, test_size=0.2, random_state=0)


def best_gain(answers):
    """The accuracy with the best scaler, less that on the raw columns."""
    summary = normlab.compare(wines, answers, models=["knn"], cv=one_split).summary
    return summary.query("scaler != 'none'")["gain"].max()


best = np.array([best_gain(answers) for answers in coins])
winners, lead = np.sum(best > 0), best[best > 0].mean()

# %% name="class"
figure, axes = panels("What the best of seven scalers gained", width=7, height=3.8)
axes.bar(range(students), -np.sort(-100 * best), color=SERIES[3])
axes.axhline(0, color=INK, lw=1)
axes.set(xticks=[], xlabel="a bar for each student", ylabel="points of accuracy")
show(figure, alt="A bar for each student's best gain over raw columns. Most are well above zero.")

# %% [markdown] tags=["slide"] name="puzzle"
# ## {{ winners }} of {{ students }} students find a scaler that helps
# Show: class
# Answer: The answers to predict were coin tosses.
# Notes: Each student tried seven scalers on one split, and kept the best. Ask whether the class is
# convinced, and only then reveal where the answers came from.

# %% [markdown]
# ## How sure is a gain?
#
# A **gain** is the score with a scaler, minus the score on the raw columns.
# The students made two mistakes. They trusted one split, and they kept the best of seven tries.
# Start with the split, and compare just two things: raw and standardized.
#
# Cross-validation (lesson 9) deals the rows into five folds, and tests on each in turn. Shuffle and
# repeat, and you have as many folds as you like. Raw and standardized get the **same folds**, so
# whatever makes a fold hard for both drops out when we subtract. Here are one student's first five
# gains, where 0.1 is 10 points of accuracy:

# %%
most = 40
folds = RepeatedKFold(n_splits=5, n_repeats=most // 5, random_state=0)


def fold_gains(answers):
    scores = normlab.compare(wines, answers, scalers=["standard"], models=["knn"], cv=folds).scores
    accuracy = scores.pivot(index="fold", columns="scaler", values="score")
    return (accuracy["standard"] - accuracy["none"]).to_numpy()


coin_gains = np.array([fold_gains(answers) for answers in coins])  # a row for each student
print(coin_gains[0, :5].round(2))

# %% [markdown]
# They scatter, with some standard deviation $s$. A mean of $J$ independent numbers scatters less:
# its variance is $s^2 / J$, and the root of that is its **standard error**. The usual **95%
# interval** reaches about two standard errors to each side of the mean. It is meant to hold the
# true gain 19 times in 20.
#
# $$ \text{mean gain} \pm t \, \sqrt{s^2 / J} $$
#
# Here $t$ is the "about two". It comes from Student's $t$ distribution, and is larger when there
# are few folds. An interval that misses zero says "this effect is real". On coin tosses, that is a
# **false alarm**.

# %% [markdown] tags=["predict"]
# Each of the {{ students }} students works out this interval from {{ most }} folds. How many get a
# false alarm?
#
# Answer: {{ usual_alarms }} of them, where "95%" promises about one. More folds made the intervals
# narrower, but brought no new wines.

# %%
t = stats.t.ppf(0.975, most - 1)  # leaves 2.5% on each side
means, variances = coin_gains.mean(axis=1), coin_gains.var(axis=1, ddof=1)
usual_alarms = np.sum(abs(means) > t * np.sqrt(variances / most))
print(f"t is {t:.2f}. False alarms: {usual_alarms} of {students}")

# %% [markdown] tags=["slide"] name="predict-folds"
# ## Predict: would cross-validation cure it?
# Test raw against standardized on {{ most }} folds, and put the usual 95% interval around the gain.
#
# Of {{ students }} students, how many still find an effect?
# Answer: As many as {{ usual_alarms }}. The interval promised about one.
# Notes: Most will say one, or none. Repeating cross-validation feels like collecting data. The
# interval is the mean gain, give or take about two standard errors; an effect is one that misses 0.

# %% [markdown]
# ## What the formula assumes
#
# More folds are not more data. They are not independent, because all are cut from one table. If the
# coins happened to fall in a way that suits standardizing, they did so for every fold. Is that
# really the cause? We take it away, and keep the wines, the folds and the formula, but toss new
# coins for every fold.

# %%
tosses = np.random.default_rng(1)


def gains_on_new_coins(train, test):
    """Each student's gain on one fold. KNN can learn a column of answers for each at once."""
    answers = tosses.integers(2, size=(len(wines), students))
    accuracy = {}
    for scaler in ("none", "standard"):
        knn = make_pipeline(normlab.make_scaler(scaler), KNeighborsClassifier())
        knn.fit(wines.iloc[train], answers[train])
        accuracy[scaler] = np.mean(knn.predict(wines.iloc[test]) == answers[test], axis=0)
    return accuracy["standard"] - accuracy["none"]


new = np.array([gains_on_new_coins(train, test) for train, test in folds.split(wines)])
new_alarms = np.sum(abs(new.mean(axis=0)) > t * np.sqrt(new.var(axis=0, ddof=1) / most))
print(f"False alarms: {new_alarms} of {students}")

# %% [markdown]
# The false alarms fall from {{ usual_alarms }} to {{ new_alarms }}. You cannot toss your own table
# again, so each of your gains has two kinds of luck in it:
#
# - **The luck of the fold**: which wines it tests on. This is the scatter $s^2$ that we can see,
#   and averaging divides it by $J$.
# - **The luck of the table**: which wines and answers we have at all. It is the same in every fold,
#   so we cannot see it, and no averaging removes it.
#
# How large is the second? A table has several times the rows of a fold, so its luck should vary
# less. Nadeau and Bengio (2003) put its variance at $s^2$ times the ratio of test rows to
# training rows, which for five folds is $1/4$. Add the two variances:
#
# $$
# \text{standard error} = \sqrt{\frac{s^2}{J} + s^2 \, \frac{n_\text{test}}{n_\text{train}}}
# $$
#
# That is a rule of thumb, so let us try it.

# %%
fair_alarms = np.sum(abs(means) > t * np.sqrt(variances / most + variances / 4))
print(f"False alarms: {fair_alarms} of {students}")

# %% [markdown] tags=["slide"] name="formula"
# ## No averaging removes the luck of the table
# $$
# \text{standard error}^2 = \underbrace{\frac{s^2}{J}}_{\text{luck of the folds}} +
# \underbrace{s^2 \, \frac{n_\text{test}}{n_\text{train}}}_{\text{luck of the table}}
# $$
#
# There are $J$ folds, and $s$ is the standard deviation of their gains. $n$ counts a fold's test
# or training rows.
# Notes: The usual formula has the first term only. The second is Nadeau and Bengio's rule of thumb.
# Ask what happens to each as J grows.

# %% [markdown]
# Now the second mistake. Seven scalers are seven chances of a false alarm, and those chances can
# add up to $7 \times 5\%$. So allow each only $5\% / 7$, by taking a larger $t$. That is
# **Bonferroni's rule**.
#
# Each line below is one student's interval. The blue one at the top is a real effect: the same
# wines, with their grape to predict. **Add folds**, and count the false alarms. Then change the
# rule.

# %% name="intervals"
real_gains = fold_gains(grape)
rules = {"usual": (0, 1), "+ table's luck": (1 / 4, 1), "+ seven tries": (1 / 4, 7)}
place = means.argsort().argsort()

figure, axes = panels("One interval for each student", width=7, height=5.5)
axes.axvline(0, color=INK, lw=1)
axes.set(xlim=(-35, 50), ylim=(-1, students + 2), xlabel="gain from standardizing (points)")
axes.set_yticks([students / 2, students + 1], ["coin\ntosses", "real\neffect"])
lines = [axes.plot([], [], "o-", markevery=[1], ms=7)[0] for _ in range(students + 1)]


def intervals(count, rule):
    gains = 100 * np.vstack([coin_gains, real_gains])[:, :count]
    ratio, tries = rules[rule]
    errors = gains.std(axis=1, ddof=1) * np.sqrt(1 / count + ratio)
    means, margins = gains.mean(axis=1), stats.t.ppf(1 - 0.025 / tries, count - 1) * errors
    clear = abs(means) > margins
    for line, row, mean, half in zip(lines, [*place, students + 1], means, margins, strict=True):
        line.set_data([mean - half, mean, mean + half], [row] * 3)
        line.set(color=color("none") if abs(mean) > half else GREY, lw=3 if abs(mean) > half else 1)
    lines[-1].set(color=color("standard"), lw=3)
    real = "clear" if clear[-1] else "not clear"
    return f"False alarms (orange): {clear[:-1].sum()} of {students}. The real gain is {real}."


slider(
    figure,
    intervals,
    Control("Folds", range(5, most + 1, 5), start=5, format="{}"),
    Control("Rule", list(rules)),
    moving=lines,
    alt="Twenty intervals for a gain that is truly zero, and one for a real gain. With more folds "
    "the usual intervals shrink until many miss zero. The corrected ones stay wide, and the real "
    "gain still stands clear.",
)

# %% [markdown] tags=["slide"] name="intervals"
# ## More folds are not more data
# Show: intervals
# Notes: Add folds with the usual rule, and count the orange lines: each is a student with a false
# finding. Then allow for the table's luck, and for seven tries, which gives each only 5% / 7. The
# real gain, in blue, survives.

# %% [markdown]
# That solves the puzzle. `normlab.compare` uses the last rule, and calls a scaler `better` only if
# the whole interval is above zero and the model beats guessing. Now for a real table, in four
# steps.
#
# ## Step 1: read it, and see what was assumed
#
# Here are 400 Ames houses, saved as an office might save them: with dollar signs, and with −999
# where nobody measured the lot. `normlab.read_table` turns the prices back into numbers.

# %% name="office"
saved = datasets.ames().sample(400, random_state=0).drop(columns="year_built")
saved = saved.sort_values("price", kind="stable")
saved.insert(0, "id", range(1, 401))
saved["price"] = saved["price"].map("${:,}".format)
saved.loc[saved.index[::25], "lot_area"] = -999

with TemporaryDirectory() as folder:
    file = Path(folder, "houses.csv")
    saved.to_csv(file, index=False)
    houses = normlab.read_table(file)
houses.loc[50::100, ["id", "rooms", "age", "price"]]  # a few rows and columns

# %% [markdown] tags=["predict"]
# A model could predict these prices almost perfectly, and still be useless on the next house to be
# sold. Which column would it use?
#
# Answer: `id`. The rows were numbered after sorting by price, so the number gives the price away.
# With it, the best R² is {{ leaky:.2f }}; without it, {{ honest:.2f }}.

# %% name="leak"
leaky, honest = (
    normlab.compare(houses, "price", use=kept, scalers=["standard"]).summary["mean"].max()
    for kept in (["id"], [])
)
print(f"Best R² with the row number: {leaky:.2f}\nBest R² without it:          {honest:.2f}")

# %% [markdown] tags=["slide"] name="predict-leak"
# ## Predict: which column is too good to be true?
# Show: office
# Answer: The id. With it, R² is {{ leaky:.2f }}; without it, {{ honest:.2f }}.
# Notes: The rows were sorted by price, then numbered. No interval protects against a leak, because
# the leak is in every fold. Ask of each column: would I know this before I knew the answer?

# %% [markdown]
# That is a leak (lesson 9), and no interval protects you, because it is in every fold. `compare`
# leaves such a column out unless you insist, and says so.
#
# ### Read the notes
#
# `compare` lists what it assumed. Those are guesses, and you know your table better. A word such as
# `task=` in a note is the argument of `compare` that overrules that guess.
#
# **Your own file needs Jupyter** (`normlab lab`), or the command in step 4. In Jupyter, put the
# file beside this notebook, change the first line below to
# `table, target = normlab.read_table("my_file.csv"), "my column"`, and run the cells from there on.

# %%
table, target = houses, "price"
comparison = normlab.compare(table, target)
for note in [*table.attrs.get("notes", []), *comparison.notes]:
    print(fill(note, 84, subsequent_indent="  "))

# %% [markdown]
# ## Step 2: look at the columns before any model
#
# You know what to look for: each column's share of the distances (lesson 3), the condition number
# (lesson 2), the first component (lesson 4), and skew and outliers (lesson 1).

# %% name="shares"
columns = comparison.diagnosis.columns.head(10)
widest = columns["column"][0]
figure, axes = panels("Unscaled, columns count by their spread", width=7, height=4)
names = [escape_mathtext(fill(str(name), 30)) for name in columns["column"]]
draw_labeled_bars(axes, names, 100 * columns["distance_share"], color("none"), "{:.1f}%")
axes.set(xlabel="share of the squared distance between rows (%)", xticks=[0, 50, 100])
show(figure, alt=f"A bar for each column's share of the squared distance. {widest} has the most.")

# %%
print(comparison.diagnosis)

# %% [markdown] tags=["slide"] name="shares"
# ## Raw KNN would price a house mostly by its lot
# Show: shares
# Notes: No model has run yet. Ask the class to predict which of KNN, SVM, ridge and a tree will
# gain from scaling.

# %% [markdown]
# Lesson 1 showed that standardizing mends neither skew nor outliers:

# %% name="verdicts"
result = normlab.run("shapes")
verdicts(result, "standardizing-makes-normal", "standardizing-resists-outliers")

# %% [markdown]
# ## Step 3: compare
#
# Most scalers only slide and stretch a column. Against skew and outliers, the comparison also
# tries two that bend it. `quantile` replaces each value by its place in the sorted column, and
# `yeojohnson` picks a curve, such as a root or a logarithm, that makes the column more like a bell.
# Another, `unit`, scales each *row* to length one.
#
# The models are KNN, an SVM and a tree (lesson 8), and ridge regression (lesson 5). Each number is
# a mean score on the test rows, here R²: 1 is perfect, and 0 is no better than guessing the mean.
# A plus or a minus after it marks a clear difference from `none`, the raw columns.
# `comparison.summary` has every interval.

# %% name="grid"
comparison.grid().replace(" ", "\N{NO-BREAK SPACE}", regex=True)

# %% [markdown] tags=["slide"] name="grid"
# ## Read the signs, not the third decimal
# Show: grid
# Notes: R² on the test houses. Plus is clearly better than none, minus clearly worse. Deciding to
# scale is worth far more than choosing among the good scalers.

# %%
print(comparison.legend)
print(comparison.advice)

# %% [markdown]
# A plus answers "is this gain proven?" Advice answers another question: "I must use something, so
# what is my best bet?" The highest of several close scores is partly the luckiest. So `compare`
# weighs your scores against how the same scalers did on thirty other tables, and the more your
# folds scatter, the more those tables count. It advises the best expected score, and gives the
# chance that this wins on as many new rows. A chance of 60% is little more than a coin toss.
#
# ## Step 4: take the pipeline with you
#
# The scaler belongs inside the model's pipeline, so that it is fitted on training rows only and
# new rows are scaled the same way. So does the cleaning: to a model, −999 is just a very small lot.
# `comparison.pipeline` is the advised one, already fitted, and it takes rows as raw as yours.

# %%
print("Predicted for the first three rows:", comparison.pipeline.predict(table.head(3)))

# %% [markdown]
# To build it in a script of your own, set `X = table` and paste this. `RawRows` does the
# cleaning, and `fair_folds` gives the same folds as above, so it prints the same score.

# %%
print(comparison.code)

# %% [markdown]
# From a terminal, one line does all four steps and writes a report that you can send to someone:
#
# ```sh
# normlab compare houses.csv --target price
# ```

# %% [markdown] tags=["slide"] name="your-table"
# ## Now try your own table
# ```sh
# normlab compare houses.csv --target price
# ```
#
# 1. Read what was assumed.
# 2. Look at the columns.
# 3. Claim only clear gains.
# 4. Paste the pipeline.
# Notes: Have each student predict from the diagnosis before reading the scores. "No clear
# difference" is a good answer. Ask what the advice bets on all the same, and how sure it is.

# %% [markdown]
# ## Exercises
#
# ### 10.1 The standard error of a gain
#
# `scaled` and `raw` are arrays with a score for each fold. Find the standard error of the mean
# gain, allowing for the luck of the table. For $s^2$, use `var(ddof=1)`: it divides by $J - 1$, as
# is usual when a variance is estimated from a few numbers.


# %%
def gain_error(scaled, raw, n_test, n_train):
    """The standard error, for folds with n_test test rows and n_train training rows."""
    ### BEGIN SOLUTION
    gains = scaled - raw
    return np.sqrt(gains.var(ddof=1) * (1 / len(gains) + n_test / n_train))
    ### END SOLUTION


check("10.1", gain_error)

# %% tags=["key"]
cases = [
    (np.array([0.9, 0.7, 0.95, 0.6]), np.array([0.8, 0.75, 0.8, 0.7]), 20, 60),
    (np.array([-3.0, 1.5, 4]), np.array([2.0, -1, 4]), 50, 20),
]


def random_case(rng):
    scaled, raw = rng.normal(rng.uniform(-1, 1), 0.1, (2, rng.integers(5, 12))).round(3)
    unit = rng.choice([1, 100])  # shares or percentages
    return unit * scaled, unit * raw, int(rng.integers(5, 100)), int(rng.integers(50, 500))


hint = "Multiply the variance of scaled - raw by 1 / folds + n_test / n_train. Then take the root."
mistakes = {
    "That is only the luck of the folds. Add the variance times n_test / n_train.": (
        lambda a, b, test, train: gain_error(a, b, 0, train)
    ),
    "That is the variance. Take its square root.": lambda *given: gain_error(*given) ** 2,
    "You did not pair the folds. Subtract first, then take the variance.": (
        lambda a, b, *sizes: np.hypot(gain_error(a, 0, *sizes), gain_error(b, 0, *sizes))
    ),
    "Keep the gains' signs: a fold where scaling lost is no gain.": (
        lambda a, b, *sizes: gain_error(abs(a - b), 0, *sizes)
    ),
    "You divided the test rows by all rows. Divide by the training rows.": (
        lambda a, b, test, train: gain_error(a, b, test, test + train)
    ),
    "Nearly: the sample variance divides by folds − 1. Pass ddof=1.": (
        lambda a, *rest: gain_error(a, *rest) * np.sqrt(1 - 1 / len(a))
    ),
}

# %% [markdown]
# ### 10.2 Gaps, without a leak
#
# A column writes "missing" as a number, `code`, such as −999. A common repair is to fill each gap
# with the column's median. Do that for `test`, with no leak. `train` and `test` are arrays with
# the column's training and test values.


# %%
def filled(test, train, code):
    """The test values, with a median in place of each missing one."""
    ### BEGIN SOLUTION
    return np.where(test == code, np.median(train[train != code]), test)
    ### END SOLUTION


check("10.2", filled)

# %% tags=["key"]
from normlab.course.cases import random_column

cases = [
    (np.array([50.0, -999, 70, 90]), np.array([-999.0, 1, 2, -999, 4, 8, 30]), -999),
    (np.array([0.0, -3, 0.125, 0]), np.array([-8.0, 0, -2, 0, 7, -3, 0.25, 9]), 0),
    (np.array([-999.0, 4]), np.array([1.0, 99, 6]), 99),  # no gap to fill
]


def random_case(rng):
    values, code = random_column(rng, 14), int(rng.choice([-9999, -99, -1, 0, 77, 999]))
    test = np.append(values[: rng.integers(3, 6)], [code] * rng.integers(1, 3))
    train = np.append(values[rng.integers(5, 10) :], [code] * rng.integers(1, 4))
    return rng.permutation(test), rng.permutation(train), code


hint = "Find the median of train[train != code], then use np.where."
mistakes = {
    "You took the median of the test rows. Use the training rows.": (
        lambda test, train, code: filled(test, test, code)
    ),
    "You took the median of all rows. Use the training rows only.": (
        lambda test, train, code: filled(test, np.append(train, test), code)
    ),
    "The codes in train pulled the median down. Leave them out first.": (
        lambda test, train, code: np.where(test == code, np.median(train), test)
    ),
    "Use the `code` that is passed in. It is not always −999.": (
        lambda test, train, code: filled(test, train, -999)
    ),
    "You used the mean, which one large value can drag. Use the median.": (
        lambda test, train, code: np.where(test == code, train[train != code].mean(), test)
    ),
}

# %% [markdown]
# ### To discuss
#
# A clinic's table has ten visits for each of 50 patients, and no column that says who is who.
# KNN predicts the diagnosis with 99% accuracy, and the interval is narrow. What would you ask for?

# %% [markdown] tags=["solution"]
# The patient's ID. A visit's nearest neighbours are probably the same patient's other visits, so
# the model may only be recognizing people. Pass the ID as `groups=`, which keeps each patient in
# one fold. The narrow interval is no comfort: a leak is in every fold alike.

# %% [markdown]
# ## Summary
#
# - The best of several scores is partly luck: claim a gain only when a fair interval misses zero.
# - No interval catches a leak, so first look for IDs, copied rows and rows in time order.
# - Diagnose the columns, compare on shared folds, and keep the scaler inside the pipeline.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - scikit-learn's example "Statistical comparison of models using grid search" applies Nadeau and
#   Bengio's correction and Bonferroni's rule to the kernels of an SVM.
# - Cawley and Talbot (2010), "On over-fitting in model selection and subsequent selection bias in
#   performance evaluation", *Journal of Machine Learning Research* 11: the price of keeping the
#   best of many tries.
# - Kapoor and Narayanan (2023), "Leakage and the reproducibility crisis in machine-learning-based
#   science", *Patterns* 4: the kinds of leak that reach published papers.

# %% [markdown] tags=["misconceptions"]
# - **"The highest score is the best scaler."** Among close scores it is partly the luckiest. Go
#   back to the coin tosses.
# - **"With enough repeats, any gain becomes certain."** Repeats remove the luck of the split, and
#   not the luck of the table. Only new rows do that.
# - **"Unclear means that scaling does nothing."** It means that this table cannot tell. Look at
#   how large a gain the interval still allows.
# - **"The tool found no leak, so there is none."** It cannot know that a column was recorded after
#   the answer. Only someone who knows the data can.
