# %% [markdown]
# # Drift
#
# A student forecasts next month's carbon dioxide at Mauna Loa, in parts per million (ppm), from the
# last twelve months. She takes lesson 9's care: she splits by time, fits a min-max scaler on the
# training years, and keeps it. Her tanh network is wrong by
# **{{ co2_error["tanh network"]:.1f }} times as much** as someone who repeats last month's number.
#
# Nothing leaks, and the record is about as regular as real data gets. What went wrong?

# %%
import numpy as np

from normlab import datasets
from normlab.course import Control, check, shipped_result, show, slider, verdicts
from normlab.figures import GREY, SERIES, color, label_line, panels, use_style
from normlab.learning.forecasting import predict_linear

use_style()

# %% name="forecasts"
result = shipped_result("drift")
frozen = result.tables["errors"].query("series == 'co2' and ruler == 'frozen min-max'")
co2_error = frozen.groupby("model")["error"].mean()  # repeating the last value scores 1
show(result.figures["forecasts"])

# %% [markdown] tags=["slide"] name="puzzle"
# ## She followed every rule. What went wrong?
# Show: forecasts
# Notes: Follow the green line, and leave the purple one for later. She split by time, and fitted
# the scaler on the years up to 1987. Each forecast is one month ahead, from twelve true values.

# %% [markdown] tags=["predict"]
# The later values are scaled to more than 1, which looks wrong. Suppose that she cheats, and fits
# the scaler on all the years, so that every value lies between 0 and 1. Is the network cured?
#
# Answer: No. Its error, over and above that of a good forecast, only goes from
# {{ extra["As it is"]:.1f }} ppm to
# {{ extra["Min-max of all years, so nothing passes 1"]:.1f }}. Keep her scaler, but train on months
# from all the years, and it is {{ extra["Same scaler, trained on months from all years"]:.1f }}.
# The trouble is that the network meets levels that it never trained on.

# %% name="causes"
extra = result.tables["causes"].mean()
show(result.figures["causes"])

# %% [markdown] tags=["slide"] name="new-levels"
# ## The levels are new, however they are scaled
# Show: causes
# Notes: Ask first whether keeping the values under 1 would cure it. The fourth row does that, and
# most of the error stays. It goes when the trend is taken out, or when training sees every level.

# %% [markdown]
# ## A ruler for each window
#
# Data **drifts** when new rows stop looking like the training rows. A **frozen** scaler, one that
# is fitted once and kept, hands that drift straight on to the model.
#
# A scaler subtracts a center and divides by a spread. Call that pair a **ruler**: we may choose
# which values it is measured on. Call the last twelve values $x_1, \dots, x_{12}$ a **window**.
# Take *their* mean $m$ and deviation $s$, let the model $f$ forecast on that scale, and turn its
# answer back into ppm:
#
# $$ z_i = \frac{x_i - m}{s}, \qquad \text{forecast} = m + s \, f(z_1, \dots, z_{12}) . $$
#
# Now multiply the whole window by any $a > 0$, and add any $b$. The mean becomes $am + b$ and the
# deviation $as$, so the model's input does not change:
#
# $$ \frac{(a x_i + b) - (a m + b)}{a s} = \frac{x_i - m}{s} . $$
#
# The model sees only the window's shape, and its level is added back afterwards. This is the heart
# of **reversible instance normalization** (RevIN), and it made the purple line above. It is lesson
# 13's layer norm once more: the statistics run along one row, not down a column.
#
# **Move the window through the years**, and watch what the model is given.

# %% name="window"
co2 = datasets.series()["co2"]
values, past = co2.to_numpy(), int(0.6 * len(co2))
years = co2.to_numpy().reshape(-1, 12)  # a row for each year
rulers = {
    "frozen min-max": (years - values[:past].min()) / np.ptp(values[:past]),
    "each window's own": (years - years.mean(1, keepdims=True)) / years.std(1, keepdims=True),
}
figure, sides = panels("Only one ruler keeps new windows familiar", rows=2, width=7, height=6)
months, lines = np.arange(1, 13), {}
for axes, name, shade in zip(sides, rulers, [color("minmax"), SERIES[1]], strict=True):
    axes.plot(months, rulers[name][: past // 12].T, color=GREY, lw=1, alpha=0.5)
    (lines[name],) = axes.plot(months, rulers[name][-1], "o-", color=shade, lw=3.5)
    axes.set(title=name, ylabel="model's input")
label_line(sides[0], "training years", (1, -0.15), GREY)
sides[0].set_ylim(-0.3, 1.9)
sides[1].set(xlabel="month of the window", ylim=(-2.2, 2.2))


def window_of(year):
    for name, drawn in lines.items():
        drawn.set_ydata(rulers[name][year - 1965])
    top = rulers["frozen min-max"][year - 1965].max()
    return f"In {year} the frozen scaler's inputs reach {top:.2f}. In training they reached 1."


slider(
    figure,
    window_of,
    Control("Year", range(1965, 2002, 2), start=1997),
    moving=list(lines.values()),
    alt="Twelve months of scaled CO₂ among the training years. Under the frozen scaler, later "
    "years float above them all. Under each window's own statistics, all years nearly coincide.",
)

# %% [markdown] tags=["slide"] name="own-ruler"
# ## Give each window its own ruler
# $$ z_i = \frac{x_i - m}{s}, \qquad \text{forecast} = m + s \, f(z) $$
#
# $m$ and $s$ are the mean and deviation of the last twelve values $x_i$.
#
# The model $f$ sees only their shape.
#
# **Differences** are simpler: subtract today's value.
# Notes: Add 50 to the window: m rises by 50, z stays, and the forecast rises by 50. This is RevIN.

# %% [markdown] tags=["slide"] name="window"
# ## Every year looks familiar
# Show: window
# Notes: Slide from 1965 to 2001. The training years end in 1987.

# %% [markdown]
# Forecasters have an older cure, **differences**: subtract today's value from the window, and
# forecast the next step. That is a ruler too, with a fresh center and a frozen spread. The
# experiment tries both cures, on three series that climb and three that keep returning to their
# usual level.

# %% [markdown] tags=["predict"]
# Replace the student's network by plain linear regression, and keep her frozen scaler. Is it better
# or worse than repeating the last value?
#
# Answer: Far better, with {{ co2_error["line"]:.2f }} of the error. A line goes on rising beyond
# its training rows, and lesson 8 showed that no frozen center and spread changes its predictions.
# KNN can only average answers that it has seen. (Each number below is a mean over three series.)

# %% name="errors"
longer = result.tables["longer"].query("ruler == 'frozen min-max'").groupby("model")["error"]
long_relu, long_tanh = (errors for _, errors in longer)
show(result.figures["errors"])

# %% [markdown]
# So the two cures rescue KNN and the networks, but only to about where a line already stood.
# Differences do about as well as each window's own statistics, or better: a fresh center was all
# that these series needed. On the steady ones, frozen min-max serves the line and the networks
# well.
#
# Were the networks only stopped too soon? With ten times the training, the student's error is still
# {{ long_tanh.mean():.1f }} times that of repeating the last value. ReLU does not level off as tanh
# does, and a ReLU network that trains as long often follows the trend. But it is a gamble: its best
# random start scores {{ long_relu.min():.1f }}, and its worst {{ long_relu.max():.1f }}. Our
# networks have 8 hidden neurons and look one step ahead. RevIN was made for far larger ones, and
# for longer forecasts.

# %% [markdown] tags=["slide"] name="baselines"
# ## Always try a line, and differences
# Show: errors
# Notes: Over 1 is worse than repeating the last value. Read the first column: a line needs no
# rescue. Then the last row of each table: the oldest cure is hard to beat.

# %% [markdown]
# ## Is that not a leak?
#
# We have just taken statistics from test rows. But all twelve values are known on the day of the
# forecast, so lesson 9's firm rule is kept. **A leak is the use of what will not be known at the
# time of prediction.** Whether a row is called a test row is not the point.
#
# It takes only one slip to cross that line. Here the statistics come from thirteen values: the
# window, and the answer.

# %%
rows = np.lib.stride_tricks.sliding_window_view(values, 13)  # twelve months, and the next
m, s = rows.mean(axis=1), rows.std(axis=1)
z = (rows - m[:, None]) / s[:, None]
train, test = z[: past - 12], z[past - 12 :]
guess = predict_linear(train[:, :12], train[:, 12], test[:, :12])
print(f"mean error: {np.mean(s[past - 12 :] * np.abs(guess - test[:, 12])):.6f} ppm")

# %% [markdown]
# A perfect forecast, and it would be perfect for lottery numbers too. Centered values add up to
# zero, so $z_{13} = -(z_1 + \dots + z_{12})$, and the line has learned just that.
#
# There is a test for a ruler that leaks: **hide everything after today, and forecast again**. If
# any forecast changes, it leaked. A scaler fitted on all the test years fails this test too: on the
# day of each forecast, the later ones have not yet come.

# %% name="leaks"
show(result.figures["leaks"])

# %% [markdown] tags=["slide"] name="leak-test"
# ## A leak uses what is not yet known
# Show: leaks
# Notes: The second row uses test rows, and does not leak: its bars are equal. The last row's
# statistics hold the answer, and a line reads it off exactly. The first row is honest, and for the
# network it is bad: leaking and helping are two separate questions.

# %% [markdown]
# ## Honest, and harmful
#
# A window's own ruler hides its level from the model. Above, we added the level back afterwards.
# But ask "will unemployment be high next quarter?", and the level is most of the answer. Nothing
# leaks, and on our three steady series the mistakes more than double. Give the model $m$ and $s$ as
# two more inputs, and most of that harm goes.

# %% name="levels"
show(result.figures["levels"])

# %% [markdown] tags=["slide"] name="level"
# ## What you subtract, the model cannot see
# Show: levels
# Notes: No leak here. Ask for other cases where the level is the signal: a fever, or a dark X-ray.

# %% [markdown]
# ## When the light changes
#
# Images drift too. A change of contrast and brightness turns each pixel $x$ into $ax + b$, which is
# just the change that cancelled above. Small networks learn to read digits in good light, and are
# tested in five simulated lights. Pixels run from 0 to 255, and the usual advice is to divide by
# 255.

# %% [markdown] tags=["predict"]
# In haze, dividing by 255 reads {{ in_haze["÷ 255"]:.0f }}% of the digits. Now standardize instead,
# with one mean and deviation for all the training pixels. Is that a cure?
#
# Answer: No, that reads {{ in_haze["frozen, one mean"]:.0f }}%. It is one more frozen ruler. Each
# image's own mean and deviation give {{ by_image:.0f }}%.

# %% name="lights"
in_haze = result.tables["accuracy"].groupby("light").mean().loc["haze"]
by_image = in_haze["each image's own"]
show(result.figures["lights"])

# %% [markdown]
# In unchanged light the advice is sound. In a new light, neither of the first two rows is safe:
# dividing wins when it is dim, and standardizing when each image has its own light.
#
# A fresh ruler cancels a change that is shared by all the values it is measured on. An image's own
# cancels one brightness and one contrast, but not a lamp at one side. The last row is lesson 12's
# batch norm, measuring each neuron on the new batch in place of its stored statistics. That cancels
# a lamp that all the images share, but not a different light for each. Training in varied light
# works too, for the kinds of change that you thought of.

# %% [markdown] tags=["slide"] name="lights"
# ## A fresh ruler cancels a shared change
# Show: lights
# Notes: In the first column little matters. Compare the last two rows in the last two columns, and
# ask why each fails where the other works.

# %% [markdown] tags=["predict"]
# Letting batch norm measure each new batch looks like a free cure. The light is good, and a batch
# arrives of about 100 sevens. How many are read rightly: nearly all, half, or a tenth?
#
# Answer: {{ one_class:.0f }}%, averaged over the ten digits: a mere guess. The batch's mean *is*
# the typical seven, and it is subtracted. This is lesson 9's cancer ward again.

# %% name="batches"
one_class = result.tables["batches"].query("light == 'same light'")["A batch of one class"].mean()
show(result.figures["batches"])

# %% [markdown]
# The second row shows that the gain in haze is no peeking: statistics of *other* hazy images do as
# well. So collect a large, mixed sample in the new light, measure it once, and freeze that.

# %% [markdown]
# ## In PyTorch
#
# With `x` of shape (batch, channels, time) and `images` of shape (batch, channels,
# height, width):
#
# ```python
# z = torch.nn.functional.instance_norm(x)         # each window's own, for each channel
# z = torch.nn.functional.instance_norm(images)    # each image's own, for each channel
# torch.optim.swa_utils.update_bn(loader, model)   # measure batch norm's statistics afresh
# ```
#
# `instance_norm` divides the variance by the number of values, as we do, and adds $10^{-5}$ to it,
# so that a flat window does not divide by zero. It does not return $m$ and $s$: keep those
# yourself. `update_bn` averages over the loader's batches, so shuffle them, and call `model.eval()`
# to predict.

# %% [markdown] tags=["slide"] name="batches"
# ## A batch cannot tell a new light from a new mix
# Show: batches
# Notes: Ask first what happens to a batch of sevens. A random batch of 32 is smaller, and does
# well. The second row is the safe way: measure a mixed sample in the new light, and freeze it.

# %% [markdown]
# ## The verdicts

# %% name="verdicts"
verdicts(result)

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: verdicts
# Notes: Take a vote on each claim before you show its verdict.

# %% [markdown]
# The whole course has turned on four questions, and you can put them to any normalization that you
# meet. What is subtracted? What is it divided by? Over which rows are those measured? And when?

# %% [markdown] tags=["slide"] name="four-questions"
# ## Four questions for any normalization
# - What is subtracted?
# - What is it divided by?
# - Over which rows?
# - Measured when?
# Notes: Have the class answer them for a standard scaler, batch norm, layer norm and RevIN.

# %% [markdown]
# ## Exercises
#
# ### 15.1 There and back
#
# Each row of `windows` is one window, and no row is flat. Our model is a line: for standardized
# windows `z` it forecasts `z @ weights`, plus `bias`. Standardize each window by its own mean and
# deviation, forecast, and return the forecasts in the windows' own unit.


# %%
def forecast_by_window(windows, weights, bias):
    """One forecast for each row."""
    ### BEGIN SOLUTION
    m, s = windows.mean(axis=1), windows.std(axis=1)
    z = (windows - m[:, None]) / s[:, None]
    return m + s * (z @ weights + bias)
    ### END SOLUTION


check("15.1", forecast_by_window)

# %% tags=["key"]
cases = [(np.array([[1.0, 2, 6], [50, 30, 40]]), np.array([0.5, -1, 2]), 0.5)]
hint = "Take m and s along axis=1. Scale each row with them, and return m + s * (the forecast)."


def random_case(rng):
    rows, length = rng.integers(2, 4), rng.integers(3, 5)
    windows = rng.normal(rng.normal(0, 50), rng.uniform(2, 20), (rows, length))
    return windows.round(2), rng.normal(size=length).round(2), round(rng.normal(), 2)


def measured(axis=1, ddof=0, back=lambda m, s, f: m + s * f):
    def attempt(windows, weights, bias):
        m, s = windows.mean(axis, keepdims=True), windows.std(axis, ddof=ddof, keepdims=True)
        return back(m.ravel(), s.ravel(), (windows - m) / s @ weights + bias)

    return attempt


mistakes = {
    "Those forecasts are still standardized. Turn them back.": measured(back=lambda m, s, f: f),
    "You added the mean back, but did not multiply by s.": measured(back=lambda m, s, f: m + f),
    "Multiply by s first, and then add the mean.": measured(back=lambda m, s, f: (m + f) * s),
    "You took one ruler for all the windows. Pass axis=1.": measured(axis=None),
    "A scaler's deviation divides by n. Leave out ddof=1.": measured(ddof=1),
}

# %% [markdown]
# ### 15.2 Catch a leak
#
# Someone has scaled a series, to give `scaled`. You change every value after position `today`, run
# their code again, and get `again`. Return the first position, up to and including `today`, at
# which the two differ. If there is none, this test found no leak: return −1.


# %%
def first_leak(scaled, again, today):
    """The first position that depended on the values after today, or -1."""
    ### BEGIN SOLUTION
    for day in range(today + 1):
        if scaled[day] != again[day]:
            return day
    return -1
    ### END SOLUTION


check("15.2", first_leak)

# %% tags=["key"]
cases = [
    (np.array([1.0, 2, 3, 4]), np.array([1.0, 2, 3, 9]), 2),
    (np.array([1.0, 2, 3, 4]), np.array([1.0, 2, 7, 9]), 2),
    (np.array([1.0, 2, 3, 4]), np.array([0.0, 1, 2, 9]), 2),
]
hint = "Compare the two at positions 0 to today. Later positions are expected to differ."


def random_case(rng):
    scaled = rng.normal(size=rng.integers(4, 9)).round(2)
    changed = np.arange(len(scaled)) >= rng.integers(len(scaled))
    again = (scaled + changed * rng.choice([-1.5, 2])).round(2)
    return scaled, again, int(rng.integers(len(scaled) - 1))


mistakes = {
    "Positions after today are expected to differ. Stop at today.": (
        lambda scaled, again, today: first_leak(scaled, again, len(scaled) - 1)
    ),
    "You stopped before today, whose value must not depend on the future either.": (
        lambda scaled, again, today: first_leak(scaled, again, today - 1)
    ),
}

# %% [markdown]
# ### To discuss
#
# A hospital buys a new thermometer, and that same week the readings rise by a degree. Should it
# refit its scaler on this week's patients?

# %% [markdown] tags=["solution"]
# The readings alone cannot say. If the thermometer reads high, refitting mends it. If there is an
# outbreak of fever, refitting hides it. Neither is a leak. Measure some people with both
# thermometers, correct for the difference, and keep the scaler.

# %% [markdown]
# ## Summary
#
# - A frozen scaler is the safe default, but it passes drift on to the model. Differences, or a
#   window's, image's or batch's own statistics, can cancel drift.
# - A leak is the use of what will not be known at the time of prediction. Hide the future, and see
#   whether anything changes.
# - What you subtract, the model cannot see. That does harm when the level, or the mix of the
#   batch, is the answer.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Kim and others (2022), "Reversible instance normalization for accurate time-series forecasting
#   against distribution shift", gives each window its own ruler in large networks.
# - Schneider and others (2020), "Improving robustness against common corruptions by covariate shift
#   adaptation", measures batch norm's statistics afresh on damaged photographs.
# - "Stationarity and differencing", in Hyndman and Athanasopoulos's *Forecasting: Principles and
#   Practice*, teaches the older cure.

# %% [markdown] tags=["misconceptions"]
# - **"Any statistic of test rows is a leak."** Ask when it becomes known. Last month's value is
#   known; the mean of all the test years is not.
# - **"It fails because the inputs pass 1."** Fit the scaler on all years, and most of the error
#   stays. The levels are new to the model on any frozen scale.
# - **"No leak, so no harm."** A batch of one class leaks nothing, and is read at chance.
# - **"The forecast follows the curve, so it is good."** So does repeating the last value. Compare
#   with that, and with a line.
# - **"Standardizing makes a model safe from changes of light."** Not with frozen statistics. Ask
#   over which pixels they are measured, and when.
