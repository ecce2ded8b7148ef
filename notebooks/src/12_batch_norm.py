# %% [markdown]
# # Batch norm
#
# Lesson 6 left a question open: can a scaler reach the hidden layers? Let us try. A network with
# eight hidden layers is to read written digits, at a bold learning rate of 2. We give every hidden
# neuron a standard scaler, and fit them all once on the training rows, as lesson 9 demands. The
# network learns nothing: it gets {{ right["fitted once"]:.0f }}% of the test digits right, as
# guessing would.
#
# Now we fit the scalers again on every batch of 32 rows, which lesson 9 called a bug.
# **It gets {{ right["batch norm"]:.0f }}% right.** Why does the bug work?

# %%
import numpy as np

from normlab import datasets
from normlab.course import Control, check, shipped_result, show, slider, verdicts
from normlab.figures import GREY, SERIES, color, panels, use_style
from normlab.learning.minibatch import (
    N_ITER,
    RepeatedSplit,
    TrainingConfig,
    compute_accuracy,
    iterate_training,
    train_classifier,
)

use_style()

# %%
# Three splits, each with a start of its own.
pixels = RepeatedSplit.from_data(*datasets.digits(), n_repeats=3)
task = pixels.standardize()  # the inputs are standardized in every case
arms = {
    "no norm": TrainingConfig(norm=None),
    "fitted once": TrainingConfig(use_batch_statistics=False),
    "batch norm": TrainingConfig(),
}

right = {}
for name, arm in arms.items():
    model = train_classifier(task, arm, learning_rates=2)
    right[name] = compute_accuracy(model.predict(task.X_test), task.y_test).mean()
    print(f"{name:12}{right[name]:3.0f}% right")

# %% [markdown] tags=["slide"] name="puzzle"
# ## A scaler for every hidden neuron
# Eight hidden layers learn to read digits, at a rate of 2.
#
# Scalers fitted once: **{{ right["fitted once"]:.0f }}% right**
#
# Fitted again on every batch: **{{ right["batch norm"]:.0f }}% right**
#
# Why does lesson 9's bug work here?
# Notes: Recall lesson 6: centering the data reaches only the first layer. Ask how a hidden
# neuron's column differs from a column of data. It changes whenever the weights before it do.

# %% [markdown] tags=["predict"]
# The scalers that were fitted once are right at the start: each hands on a deviation of 1. After
# one step, what deviation do those in the last hidden layer hand on: about 1, about 3, or far more?
#
# Answer: Far more: about {{ deviations[-1]:.0f }}. A column of data stays as it is, but a hidden
# neuron's column is made by the weights before it. A long step stretches the layers, and their
# stretches multiply.

# %%
model = train_classifier(
    task, TrainingConfig(use_batch_statistics=False, n_iter=1), learning_rates=2
)
norms = model.network.backpropagate(model.weights, task.X_train, task.y_train).norm_layers
deviations = [np.median(norm.z.std(axis=-2)) for norm in norms]  # of a typical neuron
print("layer by layer:", *[f"{deviation:.0f}" for deviation in deviations])

# %% [markdown] tags=["slide"] name="stale-scaler"
# ## Predict: how long does a fitted scaler stay right?
# At the start, the last hidden layer's scalers hand on a deviation of 1.
#
# After one step: about 1, about 3, or far more?
# Answer: About {{ deviations[-1]:.0f }}. Each layer stretches what the one before it stretched.
# Notes: Take a vote. The scaler was fitted to weights that are gone. This is at the bold rate of 2:
# the slider will show gentler ones.

# %% [markdown]
# ## A standard scaler inside the network
#
# That solves the puzzle. In lesson 9 the model was finished, and refitting changed the meaning of
# its inputs. Here the weights change at every step, and refitting keeps up with them.
#
# The method is called **batch normalization**, or batch norm. Take one neuron. Its weighted sum $z$
# has a value for each row of the batch. Call their mean $m$, and their variance $s^2$. Then
#
# $$
# \hat z = \frac{z - m}{\sqrt{s^2 + \epsilon}}, \qquad \text{output} = \gamma \hat z + \beta .
# $$
#
# The first formula is lesson 1's standard scaler. The tiny $\epsilon$ ("epsilon", 0.00001) only
# prevents a division by zero. The second lets the neuron choose a spread and a mean of its own: the
# **gain** $\gamma$ ("gamma") starts at 1, the **shift** $\beta$ ("beta") at 0, and both are learned
# like weights. The output then goes to the activation, which is ReLU here.
#
# The gradient knows about the refitting: it counts how a change in the weights would move $m$ and
# $s$. That will turn out to matter.

# %%
z = np.array([[1.0, 100], [2, 300], [6, 200]])  # three rows, two neurons
z_hat = (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0) + 1e-5)
print(z_hat.round(2))

# %% [markdown] tags=["slide"] name="formula"
# ## Batch norm is a standard scaler, fitted on the batch
# $$
# \hat z = \frac{z - m}{\sqrt{s^2 + \epsilon}}, \qquad \text{output} = \gamma \hat z + \beta
# $$
#
# $z$: a neuron's sum. $m$, $s^2$: its mean and variance over the batch.
#
# $\gamma$, $\beta$: a learned gain and shift. $\epsilon$: tiny.
# Notes: Epsilon prevents a division by zero. The output goes on to the activation. The three
# questions are those of every lesson: which center, which spread, and from which rows?

# %% [markdown]
# **Raise the rate**, and see which network gives way first. Our networks are small: 24 neurons in
# each layer, and {{ N_ITER }} steps of plain descent, over which the rate fades to zero.

# %% name="rate"
rates, shown = 2.0 ** np.arange(-4, 4), np.arange(5, N_ITER + 1, 5)
shades = {"no norm": color("none"), "fitted once": SERIES[1], "batch norm": color("standard")}
curves = {}
for name, arm in arms.items():
    models = list(iterate_training(task, arm, rates))[4::5]
    hits = [
        compute_accuracy(each.predict(task.X_test), task.y_test).mean(axis=-1) for each in models
    ]
    curves[name] = dict(zip(rates, np.transpose(hits), strict=True))

figure, axes = panels("Three networks learn the digits", width=7, height=5.5)
lines = {
    name: axes.plot([], [], color=shade, lw=3, label=name)[0] for name, shade in shades.items()
}
axes.set(xlim=(0, N_ITER), ylim=(0, 100), xlabel="step", ylabel="test digits right (%)")
figure.legend(loc="outside lower center", ncols=3)


def change_rate(rate):
    for name, line in lines.items():
        line.set_data(shown, curves[name][rate])
    return (
        "At the end: " + ", ".join(f"{name} {curves[name][rate][-1]:.0f}%" for name in arms) + "."
    )


slider(
    figure,
    change_rate,
    Control("Rate", rates, start=0.125, format=lambda r: f"1/{1 / r:g}" if r < 1 else f"{r:g}"),
    moving=list(lines.values()),
    alt="Accuracy during training for three networks. At low rates all three learn alike. As the "
    "rate rises, only the one with batch norm goes on learning, until it fails too.",
)

# %% [markdown] tags=["slide"] name="raise-the-rate"
# ## Raise the rate: who gives way first?
# Show: rate
# Notes: At the lowest rates batch norm is no better. Go up a notch at a time. Its lead comes at
# rates that the others cannot bear, and at 8 it fails too. Each line is the mean of three runs.

# %% [markdown]
# At a low rate, batch norm is no better. Its lead comes at rates that the others cannot bear. The
# experiment `batch_norm` repeats this with more starts. It also keeps every gain at 1 and every
# shift at 0, and then the network bears higher rates still.

# %%
result = shipped_result("batch_norm")
show(result.figures["rates"])

# %% [markdown]
# The prize is mostly speed. Give both networks ten times the steps, and much of the gap closes.
# Keep that in mind wherever this lesson compares ways to train.

# %%
for name, norm, tried in [("no norm", None, [1 / 16, 1 / 8]), ("batch norm", "batch", [1 / 2, 1])]:
    model = train_classifier(task, TrainingConfig(norm, n_iter=10 * N_ITER), tried)
    best = compute_accuracy(model.predict(task.X_test), task.y_test).mean(axis=-1).max()
    print(f"{name:12}{best:3.0f}% right")

# %% [markdown]
# ## Two things that a norm cannot see
#
# Like any standard scaler, batch norm cannot see an offset or a unit. Add $c$ to every $z$,
# and $m$ rises by $c$. Multiply every $z$ by a positive $a$, and $m$ and $s$ are multiplied too:
#
# $$ \frac{(a z + c) - (a m + c)}{a s} = \frac{z - m}{s} . $$
#
# Apart from $\epsilon$, nothing changes. Much follows from this one line.
#
# **The bias does nothing.** It is such a $c$, so its gradient is zero. The shift $\beta$ has taken
# over its job.
#
# **The size of the weights does nothing.** Multiply all of a neuron's weights by $a$, and its
# output stays the same. Without a norm, doubling the starting weights of eight layers makes the
# signal $2^8 = 256$ times as wide. We try halved and doubled starts on the digits, and on a table
# that sorts patches of outdoor photographs into sky, grass and the like ("image segments").
# Each dot is one run, and the bar is their mean.

# %% [markdown] tags=["slide"] name="blind-spots"
# ## A norm cannot see an offset, or a unit
# $$ \frac{(a z + c) - (a m + c)}{a s} = \frac{z - m}{s} $$
#
# Multiply every sum $z$ by $a > 0$, and add $c$: nothing changes.
#
# What does the bias do now? And the size of the weights?
# Answer: Neither changes any prediction.
# Notes: The bias is a c, and a factor on all of a neuron's weights is an a. So layers before a norm
# are built without a bias, and a start of the wrong size is forgiven.

# %% name="starts"
show(result.figures["starts"])

# %% [markdown]
# Ten times the steps would rescue the digits' halved start without a norm, but not the doubled one.

# %% [markdown] tags=["predict"]
# Every hidden layer now has batch norm. Can we stop scaling the inputs?
#
# Answer: Only if they share a unit, as pixels do. The first norm comes *after* the columns are
# added up. It can remove their offsets and a common unit, but a narrow column has already drowned
# in the sum, as in lesson 3. On a table for spotting spam, raw inputs cost
# {{ spam["standardized"] - spam["raw"]:.0f }} points of accuracy. Ten times the steps win back
# much of that, but not all.

# %% name="inputs"
spam = result.tables["inputs"].groupby(["data", "arm"])["test"].mean()["Spam"]
show(result.figures["inputs"])

# %% [markdown] tags=["slide"] name="predict-inputs"
# ## Predict: can we stop scaling the inputs?
# Every hidden layer has batch norm.
# Answer: Only if the columns share a unit. The norm comes after they are added up.
# Notes: Take a vote. A batch norm placed on the inputs themselves would be another matter: that is
# a standard scaler, fitted on few rows.

# %% [markdown] tags=["slide"] name="inputs"
# ## The norm comes too late for mixed units
# Show: inputs
# Notes: Look at the spam rows. Centering the columns gains nothing, as the norm does that already.
# Dividing each by its own deviation wins it all back.

# %% [markdown]
# ### The size of the weights is a rate
#
# If only the *direction* of a neuron's weights matters, then learning means turning them. Make them
# $a$ times as long. A given nudge now turns them $1/a$ as far, so the gradient is $1/a$ as large.
# And the step, already $1/a$ as long, turns them $1/a$ as far for its length. Together:
#
# $$ \text{weights} \times a \quad \text{acts like} \quad \text{rate} \div a^2 . $$
#
# That changes the meaning of **weight decay**, which takes a small share off every weight at each
# step. It is what lesson 5's penalty on squared weights does under plain descent: the share is the
# rate times the penalty's strength. There, small weights meant a simpler model. Before a norm they
# mean the same model, and a higher rate.
#
# We can test that. At a rate of 1/2, our decay would by itself shrink each hidden weight about 45
# times. So drop the decay, and let those weights' rate rise step by step, to about
# $45^2 \approx 2000$ times what it would be. Those runs are the rings. The squares do the
# reverse: they keep the decay, and let the rate fall to cancel it.

# %% name="decay"
show(result.figures["decay"])

# %% [markdown]
# The rings land on the line with decay, and the squares on the line without. And decay does not
# lower the peak, but moves it to a lower rate. There it even *helps* the network to fit its
# training rows, which is not what a penalty is for. Only at 100 times our decay does the peak sink
# a little. Without a norm, 10 times is enough to stop this network from learning at every rate we
# tried.

# %% [markdown] tags=["slide"] name="size-is-a-rate"
# ## The size of the weights is a rate
# $$ \text{weights} \times a \quad \text{acts like} \quad \text{rate} \div a^2 $$
#
# Weight decay shrinks the weights. What does it do before a norm?
# Answer: It raises the rate.
# Notes: Draw the weights as an arrow, of which only the direction counts. A longer arrow gets a
# smaller gradient, and the same step turns it less: that is a, twice. This is for plain descent.

# %% [markdown] tags=["slide"] name="decay"
# ## A rising rate copies weight decay
# Show: decay
# Notes: The rings have no decay at all, and the squares have a falling rate that cancels it. All
# three lines peak equally high. At the left, decay improves the fit, which no penalty is meant to.

# %% [markdown]
# ## Is the famous explanation true?
#
# Batch norm's inventors explained it like this. As the early layers learn, the inputs of the later
# ones keep moving, and those must chase a moving target. They named that **internal covariate
# shift** ("covariate" means input, and this shift is not $\beta$). Batch norm was to hold the
# target still.
#
# It does: a step moves the mean of a layer's inputs by {{ moved["no norm"]:.0% }} of a deviation
# without a norm, and by {{ moved["batch norm"]:.0% }} with it. But is that *why* it helps? To find
# out, put the movement back. We record how each neuron's mean and spread move in the network with
# no norm. Then, just after its batch norm, we give each neuron the **jolt** that its twin got in
# that step.

# %% [markdown] tags=["predict"]
# With no norm, the network gets {{ score["no norm"]:.0f }}% right at its best rate, and with batch
# norm {{ score["batch norm"]:.0f }}%. With the jolts, its layers' inputs move more than with no
# norm at all. Which score will it be near?
#
# Answer: Batch norm's. It gets {{ score["jolts"]:.0f }}%.

# %% name="shift"
on_digits = result.tables["shift"].query("data == 'Digits'").groupby("arm")
moved, score = on_digits["shift"].mean(), on_digits["test"].mean()
show(result.figures["shift"])

# %% [markdown]
# So movement as such does little harm. A believer may answer that the real movement is slow and
# lasting, and has a point. Scalers that are **fitted once** let it all back in: they bear no high
# rate, and most of the lead goes. Playing back each neuron's **drift** since the start hurts too.
# But drifting signals also grow wide, and ones that are **wide but still** do no better.
#
# Now try the story from the other side: are steady inputs enough? We refit on every batch, but use
# a **blind gradient**, which takes $m$ and $s$ for fixed numbers. Every sum is standardized as
# before, and yet most of the lead goes. (The inventors knew that the gradient must not be blind.)
#
# So the story is only a part of the truth. Batch norm keeps the signals from growing, as in our
# puzzle, and it also changes the gradient. None of these tests changes the movement and nothing
# else, and our small network cannot settle why batch norm works in large ones.

# %% [markdown] tags=["slide"] name="predict-shift"
# ## Predict: put the covariate shift back
# The story: batch norm helps by holding each layer's inputs still.
#
# No norm: {{ score["no norm"]:.0f }}%. Batch norm: {{ score["batch norm"]:.0f }}%.
#
# Batch norm, jolted at every step?
# Answer: {{ score["jolts"]:.0f }}%, though its inputs now move most of all.
# Notes: Ask first how one could test the story. The idea of injecting shift is from Santurkar and
# others (2018). They used random noise, and we use the movements of the network with no norm.

# %% [markdown] tags=["slide"] name="shift"
# ## Movement is a poor guide to learning
# Show: shift
# Notes: Jolts move most and cost little. Be fair to the story: scalers fitted once lose the lead,
# and lasting drift can too. But the last two rows move little, and do no better. In the last, the
# scalers are refitted, but the gradient takes their mean and spread for fixed numbers.

# %% [markdown]
# ## The bug comes back
#
# Once training is over, lesson 9 is right again: the answer for a digit should not depend on the
# other digits in its batch. So batch norm has two modes. In **training mode** it uses the batch's
# own $m$ and $s^2$, and keeps a running average of each:
#
# $$ \text{stored} \leftarrow 0.9 \times \text{stored} + 0.1 \times \text{this batch's} . $$
#
# In **evaluation mode** it uses the stored numbers, like any scaler that was fitted and kept.
#
# Here is a trained network, and a batch of 32 test digits. **Fill the batch with one kind of
# digit**, and watch the answers. Then switch the mode.

# %% name="company"
model = train_classifier(task, arms["batch norm"], learning_rates=1)
truth = task.y_test[0].argmax(axis=-1)
kind = np.bincount(truth).argmax()  # the commonest digit, so that there are 32 of it
alike, others = np.flatnonzero(truth == kind), np.flatnonzero(truth != kind)

figure, axes = panels("Each digit, and what the network calls it", width=7, height=5.6)
corners = [(10 * (place % 8), 14 * (place // 8)) for place in range(32)]
sheet = np.zeros((56, 78))
image = axes.imshow(sheet, cmap="gray_r", vmin=0, vmax=16)
labels = [axes.text(x + 3.5, y + 10.3, "", size=17, ha="center", va="center") for x, y in corners]
axes.axis("off")


def fill_batch(count, mode):
    rows = np.concatenate([alike[:count], others[count:32]])
    X = task.X_test[:, rows]
    guesses = (model.predict_in_batches(X, 32) if mode == "training" else model.predict(X))[0, 0]
    for (x, y), label, row, guess in zip(corners, labels, rows, guesses, strict=True):
        sheet[y : y + 8, x : x + 8] = pixels.X_test[0, row].reshape(8, 8)
        if guess == truth[row]:
            label.set(text=f"{guess}", color=GREY, weight="normal")
        else:
            label.set(text=f"{guess} ✗", color=color("none"), weight="bold")
    image.set_data(sheet)
    return f"In {mode} mode, {np.sum(guesses == truth[rows])} of the 32 are right."


slider(
    figure,
    fill_batch,
    Control(f"{kind}s in the batch", range(4, 33, 4), start=4),
    Control("Mode", ["training", "evaluation"], start="training"),
    moving=[image, *labels],
    alt="A batch of 32 written digits, each with the network's answer. In training mode, more and "
    "more answers go wrong as the batch fills with one kind. In evaluation mode they stay right.",
)

# %% [markdown] tags=["slide"] name="two-modes"
# ## Two modes: refit while learning, then keep
# **Training mode** uses the batch's own mean and variance.
#
# **Evaluation mode** uses their running averages.
#
# ```python
# model.train()  # before learning
# model.eval()   # before predicting
# ```
# Notes: The two lines are PyTorch's. A new model is in training mode, and you can predict in it
# with no warning. Ask what lesson 9 expects to happen then.

# %% [markdown] tags=["slide"] name="company"
# ## In training mode, the answer depends on the company
# Show: company
# Notes: Slide to 32, and watch the first four digits, which never change. The norm subtracts what
# the batch has in common, and that is now the very thing to be read. Then switch the mode.

# %% [markdown]
# It is the cancer ward of lesson 9. A norm subtracts what its batch has in common, and here that is
# the very thing to be read. Again the bug hides in a large shuffled batch. (Lesson 15 asks when new
# rows *should* be measured afresh.)

# %%
show(result.figures["modes"])

# %% [markdown]
# Small batches hurt during training too. When memory is short, people send a few rows through at a
# time, and average the gradients before taking a step. Without a norm, that gives the very same
# step. With batch norm, each few rows get a mean and a variance of their own.

# %% name="groups"
show(result.figures["groups"])

# %% [markdown]
# With ten times the steps, the digits catch up at 8 rows at a time, but not at 4. Do not carry
# these sizes over to networks for photographs. There, a mean is also taken over every place in each
# picture, so a few pictures supply many numbers. Lesson 13 meets a norm that needs no batch at all.
#
# ### In PyTorch
#
# ```python
# model = nn.Sequential(nn.Linear(64, 24, bias=False), nn.BatchNorm1d(24), nn.ReLU(), ...)
# model.train()  # before learning; a new model is in this mode
# model.eval()   # before predicting
# ```
#
# `BatchNorm1d` has `eps=1e-5`, and calls the gain `weight` and the shift `bias`. Its `momentum=0.1`
# is the *new* batch's share in the running average, unlike lesson 2's momentum. For a batch of $n$
# rows, it normalizes with the variance over $n$ but stores the one over $n - 1$ (`ddof=1`).
# In training mode it refuses a batch of one row.

# %% [markdown] tags=["slide"] name="small-batches"
# ## The same rows, normalized a few at a time
# Show: groups
# Notes: Every step averages the gradients of the same 32 rows, so only the statistics differ.
# Networks for photographs bear smaller batches: they average over the places in a picture too.

# %% [markdown]
# ## The verdicts

# %% name="promises"
verdicts(
    result,
    "batch-norm-allows-larger-rates",
    "batch-norm-forgives-the-start",
    "batch-norm-reduces-covariate-shift",
)

# %% name="habits"
verdicts(
    result,
    "bias-before-batch-norm-is-needed",
    "batch-norm-replaces-input-scaling",
    "decay-before-batch-norm-limits-learning",
)

# %%
verdicts(result, "batch-norm-needs-no-evaluation-mode", "batch-norm-ignores-batch-size")

# %% [markdown] tags=["slide"] name="verdicts"
# ## The inventors' claims: true, false, or it depends?
# Show: promises
# Notes: Take a vote on each. A method can work as promised, while the reason stays in dispute.

# %% [markdown] tags=["slide"] name="habits"
# ## Old habits: true, false, or it depends?
# Show: habits
# Notes: All three follow from the two things that a norm cannot see. Ask which follows from which.

# %% [markdown]
# ## Exercises
#
# ### 12.1 Batch norm in training mode
#
# `Z` has a row for each example of a batch, and a column for each neuron. `gain` and `shift` have a
# number for each neuron. Use the variance that divides by $n$, as `np.var` does.


# %%
def batch_norm(Z, gain, shift, epsilon):
    """The outputs, in the shape of Z."""
    ### BEGIN SOLUTION
    return gain * (Z - Z.mean(axis=0)) / np.sqrt(Z.var(axis=0) + epsilon) + shift
    ### END SOLUTION


check("12.1", batch_norm)

# %% tags=["key"]
cases = [
    (np.array([[1.0, 10], [2, 30], [6, 20]]), np.array([2.0, 0.5]), np.array([1.0, -3]), 0.1),
    (np.array([[4.0, 1], [4, 5]]), np.array([3.0, -1]), np.array([0.5, 2]), 5.0),
]
hint = "Standardize each column, with epsilon inside the root. Then apply the gain, then the shift."


def random_case(rng):
    rows, neurons = rng.integers(2, 5), rng.integers(1, 4)
    Z = rng.normal(rng.normal(0, 5), 10 ** rng.uniform(-0.5, 1), (rows, neurons)).round(2)
    return Z, *rng.normal(0, 2, (2, neurons)).round(2), float(rng.choice([0.01, 0.1, 0.5]))


def with_spread(spread):
    return lambda Z, gain, shift, e: gain * (Z - Z.mean(axis=0)) / spread(Z, e) + shift


mistakes = {
    "You standardized each row. Batch norm takes each neuron over the rows: axis=0.": (
        lambda Z, gain, shift, e: gain * batch_norm(Z.T, 1, 0, e).T + shift
    ),
    "You took one mean and variance for the whole batch. Pass axis=0.": (
        lambda Z, gain, shift, e: gain * (Z - Z.mean()) / np.sqrt(Z.var() + e) + shift
    ),
    "Epsilon goes inside the root, with the variance.": with_spread(lambda Z, e: Z.std(0) + e),
    "You divided by the variance. Take its root.": with_spread(lambda Z, e: Z.var(0) + e),
    "This variance divides by n. Leave out ddof=1.": (
        with_spread(lambda Z, e: np.sqrt(Z.var(0, ddof=1) + e))
    ),
    "Multiply by the gain first, and add the shift last.": (
        lambda Z, gain, shift, e: batch_norm(Z, gain, gain * shift, e)
    ),
    "That is the standardized sum. Now apply the gain and the shift.": (
        lambda Z, gain, shift, e: batch_norm(Z, 1, 0, e)
    ),
}

# %% [markdown]
# ### 12.2 What is stored
#
# Update the stored `mean` and `variance` with the batch `Z`, as PyTorch does by default. The new
# batch's share is 0.1, and its variance divides by $n - 1$ here: `ddof=1`.


# %%
def update_stored(mean, variance, Z):
    """The pair (new stored mean, new stored variance), each with a number for each neuron."""
    ### BEGIN SOLUTION
    return 0.9 * mean + 0.1 * Z.mean(axis=0), 0.9 * variance + 0.1 * Z.var(axis=0, ddof=1)
    ### END SOLUTION


check("12.2", update_stored)

# %% tags=["key"]
cases = [(np.array([0.0, 5]), np.array([1.0, 2]), np.array([[1.0, 10], [2, 30], [6, 20]]))]
hint = "Each new value is 0.9 times the stored one, plus 0.1 times the batch's."


def random_case(rng):
    rows, neurons = rng.integers(2, 5), rng.integers(1, 4)
    mean, variance = rng.normal(0, 3, neurons).round(2), rng.uniform(0.1, 9, neurons).round(2)
    Z = rng.normal(rng.normal(0, 5), 10 ** rng.uniform(-0.5, 1), (rows, neurons)).round(2)
    return mean, variance, Z


def storing(spread=lambda Z: Z.var(0, ddof=1), axis=0, share=0.1):
    return lambda mean, variance, Z: (
        mean + share * (Z.mean(axis) - mean),
        variance + share * (spread(Z) - variance),
    )


mistakes = {
    "The shares are swapped: 0.1 is the new batch's.": storing(share=0.9),
    "The stored variance divides by n − 1. Pass ddof=1.": storing(lambda Z: Z.var(0)),
    "Store the variance, not the deviation.": storing(lambda Z: Z.std(0, ddof=1)),
    "Each neuron has statistics of its own. Pass axis=0.": storing(lambda Z: Z.var(ddof=1), None),
    "Those are the batch's own. Mix them with the stored ones.": storing(share=1),
}

# %% [markdown]
# ### 12.3 Make the norm vanish
#
# In evaluation mode, batch norm is a fixed scaler, so it can be folded into the weights, as in
# lesson 7. A layer computes `Z = X @ W`, and then `gain * (Z - mean) / deviation + shift`. `W` has
# a column for each neuron. Find a new `W` and a bias `b` for which `X @ W + b` gives the same.


# %%
def fold_norm(W, mean, deviation, gain, shift):
    """The pair (new W, b)."""
    ### BEGIN SOLUTION
    factor = gain / deviation
    return W * factor, shift - mean * factor
    ### END SOLUTION


check("12.3", fold_norm)

# %% tags=["key"]
cases = [(np.array([[1.0, 2], [3, -4], [0, 5]]), *np.array([[1.0, -2], [2, 4], [3, 6], [5, 1]]))]
hint = "Multiply out. What multiplies X @ W belongs in the new W, and the rest is b."


def random_case(rng):
    inputs, neurons = rng.integers(1, 4, 2)
    mean, gain, shift = rng.normal(0, 3, (3, neurons)).round(2)
    deviation = (10 ** rng.uniform(-1, 1, neurons)).round(2)
    return rng.normal(0, 2, (inputs, neurons)).round(2), mean, deviation, gain, shift


mistakes = {
    "The mean is divided by the deviation and multiplied by the gain too.": (
        lambda W, mean, deviation, gain, shift: (W * gain / deviation, shift - mean)
    ),
    "The mean is subtracted, so it enters b with a minus sign.": (
        lambda W, mean, *rest: fold_norm(W, -mean, *rest)
    ),
    "You left the mean out of b.": lambda W, mean, *rest: fold_norm(W, 0, *rest),
    "You left out the gain.": (
        lambda W, mean, deviation, gain, shift: fold_norm(W, mean, deviation, 1, shift)
    ),
    "You left the shift out of b.": lambda *case: fold_norm(*case[:-1], 0),
}

# %% [markdown]
# ### To discuss
#
# A batch has just two rows. What can $\hat z$ be? What is left of the two sums?

# %% [markdown] tags=["solution"]
# Each sum lies one deviation from the mean of the two, so $\hat z$ is 1 for the larger and −1 for
# the smaller, unless they are so close that epsilon matters. All that is left is which was larger.
# A small change in the weights does not alter that, so next to no gradient passes through.

# %% [markdown]
# ## Summary
#
# - Batch norm is a standard scaler for each hidden neuron, fitted again on every batch. It lets a
#   deep network bear higher rates, and careless starts.
# - It cannot see an offset or a unit. So the bias before it is idle, and weight decay acts as a
#   rate. Inputs in mixed units still need scaling.
# - It ties each row to the rest of its batch. Train on batches that are large enough, and predict
#   in evaluation mode.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Ioffe and Szegedy (2015), "Batch Normalization: Accelerating Deep Network Training by Reducing
#   Internal Covariate Shift", gives the method and the famous explanation.
# - Santurkar and others (2018), "How Does Batch Normalization Help Optimization?", inject shift
#   into a larger network, and argue that batch norm smooths the loss instead.
# - Li and Arora (2020), "An Exponential Learning Rate Schedule for Deep Learning", prove that a
#   rising rate can stand in for weight decay.

# %% [markdown] tags=["misconceptions"]
# - **"Batch norm standardizes each example."** It standardizes each neuron, over the examples of
#   the batch. Lesson 13's layer norm goes the other way.
# - **"It makes the sums bell-shaped."** It is a standard scaler: it moves and stretches, and leaves
#   the shape as it was.
# - **"The gain and the shift just undo it."** They could restore any one mean and spread. But those
#   are now two weights of their own, and no longer follow from all the layers before.
# - **"Then lesson 9 was wrong about refitting."** Here the refitting is part of training. Refit
#   while predicting, and the same bug is back: see the batch of one kind of digit.
# - **"I forgot evaluation mode, and the score was fine."** On one large shuffled batch it is. Sort
#   the test rows, or send four at a time.
# - **"Weight decay before a norm does nothing."** It changes no prediction at once, but it changes
#   every later step.
