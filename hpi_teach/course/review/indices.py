"""Problems on lessons 6 to 11: indices, the two-branch network and SHAP."""

import numpy as np

from hpi_teach.course.review.problem import hundredths, problem


@problem(
    "median_misleads",
    "Flats sell for {flat} and houses for {house} thousand, in both of two years. Houses make up "
    "{before}% of the first year's sales and {after}% of the second's. By what percentage does "
    "the mean price rise?",
    "Work out each year's mean (lesson 6).",
    1,
    flat=range(150, 251, 10),
    house=range(400, 601, 20),
    before=range(20, 41, 5),
    after=range(50, 71, 5),
)
def composition(flat: float, house: float, before: float, after: float) -> float:
    """No home's price changed. The whole rise is composition."""
    first_mean = flat + before / 100 * (house - flat)
    second_mean = flat + after / 100 * (house - flat)
    composition = 100 * (second_mean / first_mean - 1)
    return composition


@composition.mistake
def quality_held_fixed() -> float:
    """That is the market's change. The mean price also follows what sold."""
    return 0


@problem(
    "median_misleads",
    "With {sales} sales a quarter, a median's bootstrap interval is {wide} points wide. About how "
    "many sales would make it {narrow} points wide?",
    "A standard error falls with the square root of the sample's size (lesson 6).",
    0,
    sales=range(100, 401, 20),
    wide=[12, 18, 24],
    narrow=[2, 3, 6],
)
def sales_needed(sales: float, wide: float, narrow: float) -> float:
    """Half the width takes four times the sales. No number of them removes a bias."""
    sales_needed = sales * (wide / narrow) ** 2
    return sales_needed


@sales_needed.mistake
def in_proportion(sales: float, wide: float, narrow: float) -> float:
    """The width falls only with the square root of the number of sales."""
    return sales * wide / narrow


@problem(
    "hedonic_index",
    "In a regression of log price, the time fixed effects of 2014 and 2016 are {early} and "
    "{late}. What is the index in 2016, with 2014 as 100?",
    "Subtract while they are logs (lesson 7).",
    1,
    early=hundredths(8, 20),
    late=hundredths(38, 55),
)
def fixed_effects(early: float, late: float) -> float:
    """A difference of logs is the log of a ratio."""
    fixed_effects = 100 * np.exp(late - early)
    return fixed_effects


@fixed_effects.mistake
def log_as_percentage(early: float, late: float) -> float:
    """A log change this large is not a percentage. Take its exponential."""
    return 100 * (1 + late - early)


@problem(
    "hedonic_index",
    "A garage adds {effect} to the log price, but your regression has no column for it. {before}% "
    "of the base period's sales had one, and {after}% of the last period's. True prices did not "
    "move. Where does the index end?",
    "The time dummy takes the omitted feature's effect times the change in its mean (lesson 7).",
    1,
    effect=hundredths(10, 25),
    before=range(10, 31, 5),
    after=range(55, 81, 5),
)
def omitted_bias(effect: float, before: float, after: float) -> float:
    """This is omitted-variable bias."""
    omitted_bias = 100 * np.exp(effect * (after - before) / 100)
    return omitted_bias


@omitted_bias.mistake
def the_truth() -> float:
    """That is the truth. The regression cannot see the garages."""
    return 100


@problem(
    "two_branch_network",
    "A two-branch network's market branch gives {then} for the quarter in which a home sold for "
    "{price},000 dollars, and {now} for today. Its property branch gives {quality} for the home. "
    "Carried forward from its sale, what is the home worth today, in thousands?",
    "What does the sum say about the change in one home's log price? (Lesson 8.)",
    0,
    then=hundredths(-20, -5),
    price=range(300, 601, 10),
    now=hundredths(15, 35),
    quality=hundredths(10, 30),
)
def revalued(then: float, price: float, now: float, quality: float) -> float:
    """The property branch is the same on both dates, so it cancels."""
    revalued = price * np.exp(now - then)
    return revalued


@revalued.mistake
def quality_added(then: float, price: float, now: float, quality: float) -> float:
    """The home's quality is already in its price. Only the market changed."""
    return price * np.exp(now - then + quality)


@problem(
    "two_branch_network",
    "{districts} districts feed a dense layer of {units} units. As dummies, one for each, they "
    "would need a weight to every unit. How many weights fewer are needed with an embedding of "
    "{length} numbers for each district?",
    "Count the embedding's table, and the weights from its output to the layer (lesson 8).",
    0,
    districts=range(40, 121, 5),
    units=[16, 32, 64],
    length=[2, 3, 4],
)
def embedding_saving(districts: float, units: float, length: float) -> float:
    """The table has a row for each district, and only its few columns reach the layer."""
    embedding_saving = districts * units - (districts * length + length * units)
    return embedding_saving


@embedding_saving.mistake
def table_alone(districts: float, units: float, length: float) -> float:
    """The embedding's numbers need weights to the layer too."""
    return districts * units - districts * length


@problem(
    "training",
    "You train on {sales:,} sales in batches of {batch}, for {epochs} epochs. How many steps does "
    "the optimiser take?",
    "One step for each batch (lesson 9).",
    0,
    sales=range(4000, 20001, 2000),
    batch=[50, 100, 200],
    epochs=range(5, 16),
)
def step_count(sales: float, batch: float, epochs: float) -> float:
    """It is steps, not epochs, that move the weights."""
    step_count = sales / batch * epochs
    return step_count


@step_count.mistake
def a_step_an_epoch(epochs: float) -> float:
    """The weights move after every batch."""
    return epochs


@problem(
    "training",
    "The true log level rises by {rise}. A feature gives the date away, and the property branch "
    "takes {leak}% of that rise. Where does the residual index end?",
    "The index reads only the market branch (lesson 9).",
    1,
    rise=hundredths(35, 55),
    leak=range(20, 46, 5),
)
def leaked_index(rise: float, leak: float) -> float:
    """The prices still fit, so the loss gives no warning of this leakage."""
    leaked_index = 100 * np.exp(rise * (1 - leak / 100))
    return leaked_index


@leaked_index.mistake
def no_leak(rise: float) -> float:
    """That is the truth. The market branch holds only what did not leak."""
    return 100 * np.exp(rise)


@problem(
    "shap_index",
    "A model predicts 0 for the reference. With only the size changed it predicts {size}, with "
    "only the date {date}, and with both {both}. What is the date's Shapley value?",
    "Average what the date adds when it goes first and when it goes last (lesson 10).",
    3,
    size=hundredths(20, 40),
    date=hundredths(5, 15),
    both=hundredths(62, 80),
)
def shapley_value(size: float, date: float, both: float) -> float:
    """Each of the two features gets half of their interaction."""
    shapley_value = (date + (both - size)) / 2
    return shapley_value


@shapley_value.mistake
def date_first(date: float) -> float:
    """That is one order. Average it with the date going last."""
    return date


@shapley_value.mistake
def date_last(size: float, both: float) -> float:
    """That is one order. Average it with the date going first."""
    return both - size


@problem(
    "shap_index",
    "A ReLU's input is {low} for the reference and {high} for a home. What is its DeepLIFT "
    "multiplier?",
    "The change in its output, over the change in its input (lesson 10).",
    2,
    low=range(-6, 0),
    high=range(2, 10),
)
def relu_multiplier(low: float, high: float) -> float:
    """DeepLIFT takes the chord between the two points, where backpropagation takes the slope."""
    relu_multiplier = high / (high - low)
    return relu_multiplier


@relu_multiplier.mistake
def the_gradient() -> float:
    """That is the gradient at the home. The ReLU is off for a part of the way."""
    return 1


@problem(
    "shap_index",
    "For one home sold in every quarter, the date's SHAP value is {first} in the base quarter and "
    "{last} in the last. The model predicts log prices. Where does the attributional index end?",
    "The background is not the base period (lesson 10).",
    1,
    first=hundredths(-25, -10),
    last=hundredths(15, 35),
)
def attributional_value(first: float, last: float) -> float:
    """Subtracting the base quarter's contribution removes the background."""
    attributional_value = 100 * np.exp(last - first)
    return attributional_value


@attributional_value.mistake
def background_as_base(last: float) -> float:
    """That compares with the background's average date, not with the base quarter."""
    return 100 * np.exp(last)


@problem(
    "build_it_yourself",
    "Log prices have a mean of {mean} and a standard deviation of {spread}. You forget to centre "
    "them, and a new network predicts 0 for every home. What is its mean squared error?",
    "It is the squared bias plus the variance (lessons 3 and 11).",
    2,
    mean=[11.5, 12.0, 12.5, 13.0, 13.5],
    spread=[0.3, 0.4, 0.5, 0.6],
)
def uncentred_loss(mean: float, spread: float) -> float:
    """A first loss above 100 is the mark of an uncentred target."""
    uncentred_loss = mean**2 + spread**2
    return uncentred_loss


@uncentred_loss.mistake
def as_if_centred(spread: float) -> float:
    """That is the loss with a centred target."""
    return spread**2
