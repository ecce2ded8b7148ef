# %% [markdown]
# # Training a network, and precision
#
# A small tanh network is to learn the price of a house from its area in square feet. Even a
# straight line can do that passably. We try plain descent at {{ len(rates) }} rates, and keep the
# best. Then we ask about a cottage, a family home and a mansion.
#
# **The network says \${{ 100_000 * answers[0, 0]:,.0f }} for all three.** What went wrong?
#
# This lesson takes two sittings. The first is about a network's inputs, and ends with exercises 7.1
# and 7.2. The second is about its targets and its digits, and ends with exercise 7.3.

# %%
import numpy as np

import normlab
from normlab import datasets
from normlab.course import Control, check, show, slider, verdicts
from normlab.figures import FAINT, GREY, INK, color, panels, use_style
from normlab.learning.activations import TANH_SATURATION
from normlab.learning.floating_point import BFLOAT16, FLOAT16
from normlab.learning.gradient_descent import make_sgd, run_descent
from normlab.learning.network import Network
from normlab.learning.optimizers import make_adam
from normlab.learning.training import search_learning_rates

use_style()

# %%
houses = datasets.ames()[::30]  # every 30th house
area = houses[["living_area"]].to_numpy(float)
price = houses[["price"]].to_numpy() / 100_000  # in units of $100,000

network = Network((1, 8, 1), "tanh")  # 1 input, 8 hidden neurons, 1 output
start = network.init_uniform_weights(np.random.default_rng(0))
rates = 10.0 ** np.arange(-8, 1)


def best_weights(X, steps=200):
    """Train from `start` at each of the rates, and keep the weights that fit best."""
    return search_learning_rates(network, start[None], X, price, rates, steps).best_weights[0]


asked = np.array([[700], [1500], [3500]])
answers = network.predict(best_weights(area), asked)
for size, answer in zip(asked.flat, answers.flat, strict=True):
    print(f"{size:5,} sq ft: ${100_000 * answer:,.0f}")

# %% [markdown] tags=["slide"] name="puzzle"
# ## One price for every house
# A tanh network learns the price from the area.
#
# A cottage, 700 sq ft: **\${{ 100_000 * answers[0, 0]:,.0f }}**
#
# A family home, 1,500 sq ft: **\${{ 100_000 * answers[1, 0]:,.0f }}**
#
# A mansion, 3,500 sq ft: **\${{ 100_000 * answers[2, 0]:,.0f }}**
# Notes: Real houses from Ames, Iowa, at the best of many learning rates, and no error message. Ask
# what that number might be. It is the mean price.

# %% [markdown] tags=["predict"]
# Which would help: ten times as many steps, or writing the area in *thousands* of square feet?
#
# Answer: Only the unit. The network is not learning slowly: it cannot tell the houses apart at all,
# and the gradient that could teach it to is zero.

# %%
longer = network.predict(best_weights(area, steps=2000), asked)
in_thousands = network.predict(best_weights(area / 1000), asked / 1000)
print("more steps:", *[f"${100_000 * answer:,.0f}" for answer in longer.flat])
print("new unit:  ", *[f"${100_000 * answer:,.0f}" for answer in in_thousands.flat])

# %% [markdown] tags=["slide"] name="predict-cure"
# ## Predict: what would help?
# Ten times as many steps?
#
# Or area in *thousands* of square feet?
# Answer: Only the unit. The network cannot tell the houses apart.
# Notes: Take a vote. After lesson 2, many expect that raw inputs are merely slow. Here they are
# worse than slow.

# %% [markdown]
# ## First sitting: saturation
#
# This is the network of lesson 6, with one input and 8 hidden neurons. Neuron $j$ forms the sum
# $z_j = w_j x + b_j$, and bends it with tanh, the S-curve from −1 to 1. The last neuron weighs
# those outputs by $v_j$ and adds its bias $c$, which gives the prediction:
#
# $$ \hat y = \sum_j v_j \tanh(z_j) + c . $$
#
# Training starts from random weights of about ±1. With $x = 1500$, then, $z$ is in the hundreds or
# more. Here is what the 8 neurons hand on, with a row for each of our three houses:

# %%
_, hidden, _ = network.compute_activations(start, asked)
print(hidden.round(2))

# %% [markdown]
# The three rows are the same. Far from zero tanh is flat, and a neuron out there is **saturated**.
# It cannot learn its way back, either. Its weight reaches the loss $L = \frac12 (\hat y - y)^2$
# through a chain of four links:
#
# | Raise this a little... | and this rises... | so many times as much |
# |---|---|---|
# | the weight $w$ | the sum $z$ | $x$ |
# | the sum $z$ | the output | $1 - \tanh^2 z$ |
# | the output | the prediction | $v$ |
# | the prediction | the loss | $\hat y - y$ |
#
# By the chain rule, the gradient is their product:
#
# $$
# \frac{\partial L}{\partial w} = x \cdot (1 - \tanh^2 z) \cdot v \cdot (\hat y - y) .
# $$
#
# The second factor is the slope of tanh. It is 1 at zero, an eighth at ±{{ TANH_SATURATION }},
# and next to nothing at ±10. One broken link breaks the chain. **Change the unit of area**, and
# bring the sums back to the steep part, which is shaded. Then center the area, and try again.

# %% name="saturate"
figure, (curve, fit) = panels(
    "A saturated network cannot see its input", rows=2, width=7, height=5.5, height_ratios=[2, 3]
)
z = np.linspace(-8, 8, 200)
curve.axvspan(-TANH_SATURATION, TANH_SATURATION, color=FAINT)
curve.plot(z, np.tanh(z), color=GREY, lw=1.5)
curve.set(xlabel="weighted sums at the start", ylabel="tanh", ylim=(-1.3, 1.3))
curve.set_xticks([-8, -4, 0, 4, 8], ["≤ −8", "−4", "0", "4", "≥ 8"])
fit.scatter(area, 100 * price, color=GREY, s=16)
fit.set(xlabel="area (sq ft)", ylabel=r"price (\$1,000)", ylim=(0, 500))
(sums,) = curve.plot([], [], "o", color=color("none"), ms=9, alpha=0.4, mew=0)
(learned,) = fit.plot([], [], color=color("none"), lw=3)


def change_unit(square_feet, centering):
    X = (area - (area.mean() if centering == "centered" else 0)) / square_feet
    w, b = network.get_linear_parameters(start)[0]
    z = X @ w + b
    shown = z[::6].clip(-8, 8).ravel()
    sums.set_data(shown, np.tanh(shown))
    guess, order = network.predict(best_weights(X), X), area.ravel().argsort()
    learned.set_data(area[order], 100 * guess[order])
    saturated, score = (
        np.mean(abs(z) > TANH_SATURATION),
        1 - np.mean((guess - price) ** 2) / price.var(),
    )
    return f"{saturated:.0%} of the sums start saturated. After training, R² is {score:z.2f}."


slider(
    figure,
    change_unit,
    Control(
        "Unit of area",
        [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000],
        start=100,
        format="{:,} sq ft",
    ),
    Control("Area", ["as measured", "centered"]),
    moving=[sums, learned],
    alt="Above, the neurons' sums as dots on the tanh curve. Below, the trained network's curve "
    "through the houses. In small units the dots sit on the flat ends and the curve is level. Near "
    "1,000 square feet they spread over the steep part and the curve follows the houses.",
)

# %% [markdown] tags=["slide"] name="gradient"
# ## On the flat part, the gradient dies
# A neuron hands on tanh of $z = wx + b$, which the next weighs by $v$. The loss $L$ then has the
# gradient
#
# $$
# \frac{\partial L}{\partial w} = x \cdot
# \underbrace{(1 - \tanh^2 z)}_{\text{slope of tanh}} \cdot
# v \cdot \underbrace{(\hat y - y)}_{\text{error}}
# $$
#
# With the input $x = 1500$ and a weight $w$ near 1, that slope is zero.
# Notes: Walk the chain rule from w to the loss. The error is the prediction less the true price.

# %% [markdown] tags=["slide"] name="saturate"
# ## Bring the sums back to the steep part
# Show: saturate
# Notes: Start at 1 square foot, which is the puzzle, and go up. Go on to the far end: tiny inputs
# fail too. Then center the area, and see the range of units that work grow.

# %% [markdown]
# That solves the puzzle: the network could learn only a constant, and so answered with the mean
# price. The far end fails too, where a tiny $x$ is the weak link.
#
# If flatness is the cause, then ReLU, which never flattens as its sum grows, should learn from raw
# areas. It does find a straight line, which is most of what there is to find, while even Adam
# (lesson 2) cannot save tanh. But on wines, with columns in many units, ReLU with Adam lags too, a
# little in some runs and badly in others.

# %% name="recipes"
result = normlab.run("network_training")
show(result.figures["recipes"])

# %% [markdown] tags=["slide"] name="recipes"
# ## ReLU solves the puzzle, but not every problem
# Show: recipes
# Notes: Changing the optimizer does not help tanh, and changing the activation does: that is the
# test of our explanation. Then point to the wines, where even ReLU with Adam lags.

# %% [markdown]
# ## A better start is not enough
#
# What saturates is $w x$, not $x$. Say that $x$ is $s$ times too large, and divide the starting $w$
# by $s$. With this **fitted start**, every sum is as in the scaled network. So are three of the
# four links, but the first is $x$ itself. The weights $w$ are now $s$ times smaller, and their
# gradients $s$ times larger. For their size, plain descent gives them steps **$s^2$ times too
# long**. A rate that is safe for them leaves the others standing still, as in lesson 2's valley.
#
# Here the network learns a simulated hill from two inputs, one 100 times as wide as the other.

# %% name="landscapes"
show(result.figures["landscapes"])

# %% [markdown] tags=["slide"] name="start"
# ## A better start is not enough
# An input is $s$ times too large. Divide its weights by $s$.
#
# - The weights are $s$ times smaller.
# - Their gradients are $s$ times larger.
# - So plain descent's steps are **$s^2$ times too long**.
# Notes: The sums are healthy now, but the gradient still has the factor x. With s = 1,000,
# those weights need a rate a million times smaller than all the others.

# %% [markdown] tags=["slide"] name="hill"
# ## Plain descent finds no rate for all the weights
# Show: landscapes
# Notes: A simulated hill, and three networks, each at its best rate. Bottom left is saturated.
# Bottom right has the better start, and still no rate suits every weight. Adam copes at this width.

# %% [markdown]
# So give those weights a rate of their own, $s^2$ times smaller. That is the scaled run, step for
# step. Adam divides each gradient by its usual size, which cancels one factor $s$. It learns
# this hill unaided, though not one ten times wider still. To match its scaled run, you divide its
# rate by $s$ alone.

# %%
s, shrink = 1000, np.ones(network.n_parameters)
shrink[:8] = 1 / s  # the first 8 weights are the w


def predictions(X, weights, rule):
    run = run_descent(lambda w: network.compute_gradient(w, X, price), weights, rule, 200)
    return network.predict(run.weights, X)


for name, optimizer, power in ("plain descent", make_sgd, 2), ("Adam", make_adam, 1):
    raw = predictions(area, start * shrink, optimizer(0.01 * shrink**power))
    scaled = predictions(area / s, start, optimizer(0.01))
    print(f"{name}: the predictions differ by {abs(raw - scaled).max():.5f}")

# %% [markdown]
# **To divide an input is to choose a start and a rate for its weights.** It adds nothing to what
# the network can express. After training, a scaler with center $m$ and spread $s$ can be **folded**
# into the first layer, as in exercise 2.3. Fold it in or keep it, but never leave it out.
#
# $$ w \, \frac{x - m}{s} + b = \frac{w}{s} \, x + \left( b - \frac{w m}{s} \right) $$
#
# In a *deep* network the start matters even with scaled inputs, as lesson 13 shows.

# %% [markdown] tags=["slide"] name="folding"
# ## Scaling is a start and a rate in disguise
# Dividing an input by $s$ gives the same run as dividing its weights' start by $s$, and their rate
# by $s^2$ (Adam: $s$).
#
# Center $m$ and spread $s$ fold into weight $w$ and bias $b$:
#
# $$ w \, \frac{x - m}{s} + b = \frac{w}{s} \, x + \left( b - \frac{w m}{s} \right) $$
# Notes: Scaling changes nothing in what a network can express, only how descent gets there. An
# off-center input needs a further correction.

# %% [markdown]
# ## The verdicts on inputs

# %% name="faults"
verdicts(result, "networks-need-scaled-inputs", "one-rate-cannot-serve-all")

# %% [markdown] tags=["slide"] name="verdicts"
# ## True, false, or it depends?
# Show: faults
# Notes: Vote on each claim first. Both are true of tanh with plain descent. ReLU and Adam cope in
# some settings, but only scaling worked in all of them.

# %% [markdown]
# The steps of our argument were tried too, and so was the advice to prefer min-max for networks.

# %%
verdicts(
    result,
    "raw-inputs-saturate",
    "large-values-inflate-gradients",
    "rescaled-updates-equal-scaling",
    "scalers-fold-into-weights",
    "standardizing-unfit-for-networks",
)

# %% [markdown]
# ## Exercises for the first sitting

# %% [markdown]
# ### 7.1 Who is saturated?
#
# A tanh neuron has the weight `w` and the bias `b`, and `x` is an array of inputs. Call it
# saturated wherever its sum lies beyond ±`limit`. For what share of the inputs is that?


# %%
def share_saturated(w, b, x, limit):
    """A number from 0 to 1."""
    ### BEGIN SOLUTION
    return np.mean(abs(w * x + b) > limit)
    ### END SOLUTION


check("7.1", share_saturated)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [
    (0.5, -1.0, np.array([-6.0, -2, 1, 3, 6, 9, 12]), 2.0),  # two sums lie on the limit
    (-2.0, 0.5, np.array([-1.0, 0.125, 0.51, 0.75, 2]), 0.5),  # a limit that tanh can pass
]


def random_case(rng):
    w, b = round(rng.normal(0, 1.5), 1), round(rng.normal(0, 1.5), 1)
    x = rng.normal(0, 2, rng.integers(8, 30)).round(1)
    return w, b, x, round(random_size(rng, 0.5, 4) + 0.005, 3)  # no sum is a rounding away from it


hint = "Form the sums w * x + b. The mean of an array of True and False is the share of True."
mistakes = {
    "tanh is flat on both sides: a very negative sum saturates too.": (
        lambda w, b, x, limit: np.mean(w * x + b > limit)
    ),
    "You tested the input. What saturates is the sum, w * x + b.": (
        lambda w, b, x, limit: share_saturated(1, 0, x, limit)
    ),
    "You left the bias out of the sum.": lambda w, b, x, limit: share_saturated(w, 0, x, limit),
    "Test the sum before tanh bends it: the output never passes ±1.": (
        lambda w, b, x, limit: np.mean(abs(np.tanh(w * x + b)) > limit)
    ),
    "Nearly: a sum of exactly the limit does not lie beyond it. Use >.": (
        lambda w, b, x, limit: np.mean(abs(w * x + b) >= limit)
    ),
    "That is a percentage. Give a share, from 0 to 1.": lambda *case: 100 * share_saturated(*case),
    "That is a count. Divide it by len(x).": lambda *case: share_saturated(*case) * len(case[2]),
    "That is the share on the steep part.": lambda *case: 1 - share_saturated(*case),
}

# %% [markdown]
# ### 7.2 A rate for each weight
#
# Plain descent trains a network well at `rate` on `x / spread`, where `spread` has a number for
# each input. You must feed it the raw `x`, and have divided the starting weights already. Which
# rate does each input's weight need?


# %%
def raw_rates(rate, spread):
    """One rate for each input, so that training takes the same course as on scaled inputs."""
    ### BEGIN SOLUTION
    return rate / spread**2
    ### END SOLUTION


check("7.2", raw_rates)

# %% tags=["key"]
from normlab.course.cases import random_size

cases = [(0.1, np.array([2.0, 30.0, 0.5])), (3.0, np.array([0.25, 4]))]


def random_case(rng):
    spread = [random_size(rng, 0.1, 100) for _ in range(rng.integers(2, 7))]
    return random_size(rng, 0.001, 3), np.array(spread)


hint = "Ask how much smaller the step should be, and how much larger the gradient is."
mistakes = {
    "That suits Adam. In plain descent the gradient is larger, and the weight smaller too.": (
        lambda rate, spread: rate / spread
    ),
    "The wrong way round: a wider input needs a smaller rate.": (
        lambda rate, spread: rate * spread**2
    ),
    "A wider input needs a smaller rate, and the spread counts twice.": (
        lambda rate, spread: rate * spread
    ),
}

# %% [markdown] tags=["slide"] name="halfway"
# ## End of the first sitting
# - Raw inputs saturate tanh.
# - A better start still leaves plain descent no good rate.
# - Scaling the inputs mends both.
#
# **Exercises 7.1 and 7.2.** Next: targets, and digits.
# Notes: Stop here, or go on if you have a double period. Leave a question to think about: we wrote
# the prices in units of 100,000 dollars. Did that matter? Exercise 7.3 goes with the second.

# %% [markdown]
# ## Second sitting: the target has a unit too
#
# Scaling the inputs keeps the sums on tanh's steep part, and lets one rate serve all the weights.
# (In Jupyter, choose *Run All Cells* when you come back.)
#
# But we quietly wrote prices in units of \$100,000. With a target $t$ times larger, the error
# grows $t$ times. So must the last neuron's weights $v$, as tanh hands on at most 1. The gradient
# of a hidden weight has both factors and grows $t^2$ times, so again plain descent has no rate that
# suits both layers. With two targets, such as price and rooms, the loss adds their squared errors
# and hears only the larger. Here the target is the height of the simulated hill.

# %% name="targets"
show(result.figures["targets"])

# %% [markdown] tags=["slide"] name="targets"
# ## Second sitting: the target has a unit too
# Show: targets
# Notes: Recall the hill, and the fitted start. The inputs are well scaled here. ReLU with Adam
# nearly copes with one large target, but not with a small one beside it. Remember to turn
# predictions back into the original unit.

# %% [markdown]
# ### Would a cleverer optimizer do?
#
# Levenberg-Marquardt, from lesson 2, divides the gradient by the curvature, and brakes when a step
# fails. If each weight has its own brake, its steps adapt to any unit. The usual starting weights
# do not, so it still needs the fitted ones. With one brake for all, as in MATLAB, some runs fall
# short from either start.

# %%
show(result.figures["levenberg"])

# %% [markdown]
# An **adaptive rate** grows after a step that lowers the loss, and halves after a bad one. A huge
# first gradient is said to wreck the weights before such a rate can shrink. It does, unless the
# rule takes bad steps back, or ignores the gradient's size as Adam does. But that first shock is
# not what ails a raw target: at the bottom right, a gentle start ends no better.

# %% name="shock"
show(result.figures["first_gradient"])

# %% [markdown] tags=["slide"] name="shock"
# ## A huge first gradient need not be fatal
# Show: shock
# Notes: The rate grows after a good step, and halves after a bad one. At the bottom right both runs
# fall short: the layers need different rates throughout.

# %% [markdown]
# ### The verdicts on targets

# %% name="target_faults"
verdicts(result, "targets-need-scaling", "first-gradient-ruins-the-start")

# %%
verdicts(result, "levenberg-marquardt-copes")

# %% [markdown] tags=["slide"] name="target-verdicts"
# ## Targets: true, false, or it depends?
# Show: target_faults
# Notes: Vote on each claim before you show its verdict.

# %% [markdown]
# ## Is it also a matter of precision?
#
# A computer stores a **floating-point** number as in scientific notation, $4.21 \times 10^2$, but
# in binary: a fixed count of digits, and an exponent. The usual format, float64, has 64 bits and
# keeps about 16 decimal digits. Networks mostly use float32, which keeps about 7, or only 16 bits.
#
# That suggests one more reason for scaling. A large input needs a tiny weight, and computers are
# said to multiply those badly. Here is the evidence: two products that should be equal.

# %%
print(421 * 0.00243)
print(0.421 * 2.43)

# %% [markdown] tags=["predict"]
# Over thousands of such pairs, which form is more accurate: large times small, or two numbers of
# middling size?
#
# Answer: Neither. The mean error of large times small is {{ error_ratio:.2f }} times that of the
# balanced form.

# %% [markdown]
# Storing a number rounds it by a tiny *relative* error $e$, whose bound is the same for large and
# small numbers within the format's range. A product is rounded three times, and the sizes of $x$
# and $w$ do not enter. The experiment `precision` checks that against exact fractions.
#
# $$ x (1 + e_1) \cdot w (1 + e_2) \cdot (1 + e_3) \approx x w \, (1 + e_1 + e_2 + e_3) $$

# %%
precision = normlab.run("precision")
growth = precision.tables["products"].set_index(["format", "factor"])["growth"]
error_ratio = growth["float64", 1000]

# %% [markdown] tags=["slide"] name="predict-product"
# ## Predict: is large times small less accurate?
# `421 * 0.00243` gives {{ 421 * 0.00243 }}
#
# `0.421 * 2.43` gives {{ 0.421 * 2.43 }}
# Answer: No. Over thousands of pairs, its mean error is {{ error_ratio:.2f }} times the other's.
# Notes: A float is scientific notation with a fixed count of digits. A number's size goes into
# the exponent. Only beyond the format's range are digits lost: in float16, under 0.00006.

# %% [markdown]
# ### Where digits are really lost
#
# The danger is in *adding*. With 7 digits, a large number has no room left for a small
# difference. Clocks count seconds since 1970, which now takes 10 digits. **Move the clock
# forward**, and see what float32 makes of one minute. Then center the times first.

# %% name="clock"
seconds = np.arange(60)
figure, axes = panels("A large offset uses up the digits", width=7, height=5)
axes.plot(seconds, seconds, color=GREY, lw=1)
axes.set(xlabel="true seconds into the minute", ylabel="seconds as stored", ylim=(-5, 70))
(stored,) = axes.plot([], [], "o", color=INK, ms=5)


def store(offset, order):
    times = offset + seconds
    if order == "center, then float32":
        times = times - times.mean()
    kept = times.astype(np.float32)
    stored.set_data(seconds, kept - kept[0])
    return f"The stored values tell apart {len(np.unique(kept))} of the 60 seconds."


slider(
    figure,
    store,
    Control(
        "Clock",
        [0, 10**6, 10**7, 2 * 10**7, 5 * 10**7, 10**8, 2 * 10**8, 5 * 10**8, 10**9, 17 * 10**8],
        start=10**8,
        format="{:,} s",
    ),
    Control("Order", ["float32 at once", "center, then float32"]),
    moving=[stored],
    alt="Stored against true seconds. As the clock's reading grows, the diagonal turns into a "
    "staircase and then a flat line. Centered first, it stays a diagonal.",
)

# %% [markdown] tags=["slide"] name="clock"
# ## The real damage: a minute becomes one number
# Show: clock
# Notes: float32 keeps about 7 digits, and float64 about 16. The right end is a timestamp from 2023:
# the whole minute becomes one number. No later scaling can bring the seconds back. Center first, in
# float64, and convert afterwards.

# %% [markdown]
# No scaler can bring back digits that were rounded away: center first, and convert afterwards.
# A distance is a sum too, and in float32 it can lose a narrow column whole beside a wide one.

# %%
income_gap, height_gap = np.float32(20_000), np.float32(0.3)  # dollars, metres
print("the distance ignores height:", income_gap**2 + height_gap**2 == income_gap**2)

# %% [markdown]
# ### Sixteen bits: range or digits
#
# Sixteen bits are too few for both, so there are two formats.
#
# - **float16** keeps about 3 digits, in a short range. Above 65,504 a value **overflows** and
#   becomes infinite, and under 0.00006 a weight loses digits.
# - **bfloat16** moves three bits from the digits to the exponent. That buys the whole range of
#   float32, and leaves 2 or 3 digits: too few for a year.

# %%
for name, bits in {"float16": FLOAT16, "bfloat16": BFLOAT16}.items():
    square, year = bits.round_values([421**2, 1987])
    print(f"{name:8} stores 421² as {square:,.0f}, 1987 as {year:.0f}")

# %% [markdown]
# Here both meet calendar years, and proline, the widest column of a table of wines. The cure is the
# same for both: standardize in float64, and then convert.

# %% name="formats"
show(precision.figures["formats"])

# %% [markdown] tags=["slide"] name="sixteen-bits"
# ## Sixteen bits buy range or digits, not both
# Show: formats
# Notes: float16 ends at 65,504: beyond that a value overflows, and becomes infinite. bfloat16 has
# the range of float32, but stores the years around 2000 in steps of 8. Proline is the wines' widest
# column. Standardized before converting, nothing goes wrong in either.

# %% [markdown]
# ### The verdicts on precision

# %% name="digits"
verdicts(precision)

# %% [markdown] tags=["slide"] name="precision-verdicts"
# ## Precision: true, false, or it depends?
# Show: digits
# Notes: Multiplying is safe within the format's range. Adding and subtracting is where digits go.

# %% [markdown]
# ## Exercise for the second sitting

# %% [markdown]
# ### 7.3 Keep the seconds
#
# `times` is an array of timestamps in float64. A network wants them standardized, and in float32.
# `array.astype(np.float32)` converts an array. Which comes first?


# %%
def for_the_network(times):
    """The standardized times as float32, with no two of them merged."""
    ### BEGIN SOLUTION
    return ((times - times.mean()) / times.std()).astype(np.float32)
    ### END SOLUTION


check("7.3", for_the_network)

# %% tags=["key"]
cases = [(1.7e9 + np.array([0.0, 20, 50, 170, 300, 410]),), (np.array([0.25, -1.5, 0.5, 3]),)]
same_dtype = True


def random_case(rng):
    seconds = rng.choice(rng.integers(1000, 5000), rng.integers(6, 12), replace=False)
    return (rng.choice([-1, 1]) * rng.uniform(1e9, 2e9) // 1 + seconds,)


hint = "Subtract the mean and divide by the standard deviation. Convert with .astype at the end."
tolerance = 1e-4
mistakes = {
    "You converted to float32 first, which rounded the seconds away. Convert last.": (
        lambda times: for_the_network(times.astype(np.float32))
    ),
    "You converted to float32 before subtracting the mean. The seconds were gone by then.": (
        lambda times: (times.astype(np.float32) - times.mean()) / times.std()
    ),
    "You divided without centering, so the offset still uses up the digits.": (
        lambda times: (times / times.std()).astype(np.float32)
    ),
    "Nearly: the scaler's deviation divides by n, so leave out ddof=1.": (
        lambda times: (times - times.mean()) / times.std(ddof=1)
    ),
    "You centered the times, but did not divide by their deviation.": (
        lambda times: (times - times.mean()).astype(np.float32)
    ),
}

# %% [markdown]
# ## Summary
#
# - Raw inputs saturate tanh, and can leave plain descent no rate for all the weights. ReLU and
#   Adam forgive more, but not everything: scale the inputs and the targets.
# - Scaling is a choice of start and rate: it can be folded into the weights, but never left out.
# - Within a format's range, large times small is as accurate as any product. Offsets and overflow
#   do real damage.

# %% [markdown] tags=["reading"]
# ## Read next
#
# - Kingma and Ba (2015), "Adam: A Method for Stochastic Optimization", on steps that do not depend
#   on the gradient's size.
# - Goldberg (1991), "What Every Computer Scientist Should Know About Floating-Point Arithmetic", on
#   where digits go.

# %% [markdown] tags=["misconceptions"]
# - **"A network can learn any function, so it will learn the scale."** It can express the answer,
#   as folding shows. Training from the usual start often does not find it.
# - **"Smaller inputs are always safer."** Take the unit slider to its far end.
# - **"Dividing the rate by the scale is enough."** For Adam, yes; plain descent takes the square.
#   Both need the start divided too.
# - **"A network's inputs must lie between 0 and 1."** Standardized ones do as well: the experiment
#   tries both on wines.
# - **"Two products differ, so one of them is inaccurate."** Both are rounded, in the 16th digit.
# - **"bfloat16 is a better float16."** It trades digits for range, and cannot tell 1985 from 1987.
