"""Problems on the electives, lessons 12 to 17."""

import numpy as np

from hpi_teach.course.review.problem import hundredths, problem


@problem(
    "repeat_sales_and_forests",
    "One pair of sales gains {whole} in log price from period 0 to 2. Another gains {late} from "
    "period 1 to 2. There are no others. What is the repeat-sales index in period 1, with period "
    "0 as 100?",
    "Go forward to period 2, and then back (lesson 12).",
    1,
    whole=hundredths(25, 45),
    late=hundredths(3, 11),
)
def chained_pairs(whole: float, late: float) -> float:
    """A chain of pairs joins periods that no single pair does."""
    chained_pairs = 100 * np.exp(whole - late)
    return chained_pairs


@chained_pairs.mistake
def the_last_step(late: float) -> float:
    """That is the step from period 1 to period 2."""
    return 100 * np.exp(late)


@problem(
    "repeat_sales_and_forests",
    "In boosting, a home's residual is {residual}. Suppose that each new tree predicts its "
    "current residual exactly, and the learning rate is {rate}. What is the residual after "
    "{trees} trees?",
    "Each tree removes a part of what is left (lesson 12).",
    1,
    residual=range(40, 91, 5),
    rate=[0.1, 0.15, 0.2],
    trees=[3, 4, 5],
)
def boosted_residual(residual: float, rate: float, trees: float) -> float:
    """Each tree is fitted to what the earlier ones left."""
    boosted_residual = residual * (1 - rate) ** trees
    return boosted_residual


@boosted_residual.mistake
def same_residual(residual: float, rate: float, trees: float) -> float:
    """Each tree sees the new, smaller residual, not the first one."""
    return residual * (1 - rate * trees)


@problem(
    "borrowing",
    "A month has {count} sales, whose mean evidence is {own}. Its neighbours' levels are {before} "
    "and {after}. The penalty on squared steps has the strength {strength}. What is the month's "
    "level?",
    "Each neighbour counts as that many sales (lesson 13).",
    3,
    count=range(5, 16),
    own=hundredths(25, 40),
    before=hundredths(5, 10),
    after=hundredths(11, 16),
    strength=[20, 30, 40],
)
def smoothed_level(count: float, own: float, before: float, after: float, strength: float) -> float:
    """It is a weighted mean of the month's own evidence and its two neighbours."""
    smoothed_level = (count * own + strength * (before + after)) / (count + 2 * strength)
    return smoothed_level


@smoothed_level.mistake
def plain_mean(own: float, before: float, after: float) -> float:
    """The three do not count equally."""
    return (own + before + after) / 3


@problem(
    "borrowing",
    "A street has {count} sales, with a mean residual of {mean}. Its effect b minimises the sum "
    "of their (residual − b)², plus {strength} × b². What is b?",
    "Set the derivative to zero (lesson 13).",
    3,
    count=range(3, 13),
    mean=hundredths(10, 30),
    strength=[5, 10, 15],
)
def ridge_effect(count: float, mean: float, strength: float) -> float:
    """A ridge penalty shrinks the mean toward zero, and more so when sales are few."""
    ridge_effect = count * mean / (count + strength)
    return ridge_effect


@ridge_effect.mistake
def no_shrinkage(mean: float) -> float:
    """That is the best b with no penalty."""
    return mean


@problem(
    "every_home",
    "The market's log level rises by {level}, and two factors by {first} and {second}. A home's "
    "loadings on them are {one} and {two}. By what percentage does its price rise?",
    "Add each loading times its factor's change to the level's (lesson 14).",
    1,
    level=hundredths(25, 40),
    first=hundredths(5, 12),
    second=hundredths(2, 4),
    one=[1.5, 2, 2.5],
    two=[-1, -0.5],
)
def own_gain(level: float, first: float, second: float, one: float, two: float) -> float:
    """A home leaves the common path by its loadings times the factors."""
    own_gain = 100 * (np.exp(level + one * first + two * second) - 1)
    return own_gain


@own_gain.mistake
def the_market_alone(level: float) -> float:
    """That is the gain of a home whose loadings are 0."""
    return 100 * (np.exp(level) - 1)


@problem(
    "every_home",
    "A model is level + loading × factor. Since the base period the level has risen by {level} "
    "and the factor from 0 to {factor}. A home's loading is {loading}. What is the date's Shapley "
    "value, against a home with a loading of 0 in the base period?",
    "Shapley values split an interaction evenly (lesson 14).",
    3,
    level=hundredths(20, 40),
    factor=hundredths(6, 15),
    loading=[1, 2, 3],
)
def half_the_product(level: float, factor: float, loading: float) -> float:
    """The date gets all of the level, and half of the product."""
    half_the_product = level + loading * factor / 2
    return half_the_product


@half_the_product.mistake
def against_itself(level: float, factor: float, loading: float) -> float:
    """That needs the home itself as the reference."""
    return level + loading * factor


@problem(
    "local_markets",
    "A city grew by {city}%, and its areas truly differ with a standard deviation of {spread} "
    "points. One area's own sales say {own}%, with a standard error of {error} points. What is "
    "the best estimate of its growth, in percent?",
    "Weigh the two by variances (lesson 15).",
    1,
    city=range(4, 11),
    spread=[2, 3],
    own=range(18, 29),
    error=[4, 5, 6],
)
def shrunk_growth(city: float, spread: float, own: float, error: float) -> float:
    """The noisier its own figure, the further it is shrunk toward the city's."""
    weight = spread**2 / (spread**2 + error**2)
    shrunk_growth = city + weight * (own - city)
    return shrunk_growth


@shrunk_growth.mistake
def weights_swapped(city: float, spread: float, own: float, error: float) -> float:
    """The noisier figure should get the smaller weight."""
    return own + spread**2 / (spread**2 + error**2) * (city - own)


@problem(
    "local_markets",
    "In a back-test, an index predicts held-out resales with a root mean square error of "
    "{total}%. The luck of the two prices alone would give {luck}%. How large is the index's own "
    "error, in percent?",
    "Independent errors add as variances (lesson 15).",
    1,
    total=[11.3, 11.5, 11.7, 12.0, 12.4],
    luck=[10.6, 10.8, 11.0],
)
def index_error(total: float, luck: float) -> float:
    """A small gap between two scores can hide a large gap between two indices."""
    index_error = np.sqrt(total**2 - luck**2)
    return index_error


@index_error.mistake
def subtracted_errors(total: float, luck: float) -> float:
    """Subtract the squares, and then take the root."""
    return total - luck


@problem(
    "fair_valuation",
    "Three homes have assessment ratios of {low}, {middle} and {high}. What is their coefficient "
    "of dispersion?",
    "The mean distance from the median ratio, in percent of that median (lesson 16).",
    1,
    low=hundredths(60, 72),
    middle=hundredths(78, 86),
    high=hundredths(100, 125),
)
def dispersion(low: float, middle: float, high: float) -> float:
    """The middle home's distance is 0, and it counts as one of the three."""
    dispersion = 100 * ((middle - low) + (high - middle)) / 3 / middle
    return dispersion


@dispersion.mistake
def not_relative(low: float, high: float) -> float:
    """Divide by the median ratio, so that the level does not matter."""
    return 100 * (high - low) / 3


@problem(
    "fair_valuation",
    "Log worth has a standard deviation of {worth}, and the luck in a log price one of {luck}. A "
    "home sells {above} above the mean log price. How much of that do you expect to be luck?",
    "Luck takes its part of the variance (lesson 16).",
    3,
    worth=[0.3, 0.35, 0.4],
    luck=hundredths(12, 20),
    above=[0.6, 0.7, 0.8, 0.9],
)
def expected_luck(worth: float, luck: float, above: float) -> float:
    """This is regression to the mean: even a perfect valuation would be that far below the
    price."""
    expected_luck = above * luck**2 / (worth**2 + luck**2)
    return expected_luck


@expected_luck.mistake
def luck_averages_zero() -> float:
    """Luck averages 0 over all sales, but not over those picked for a high price."""
    return 0


@problem(
    "your_own_sales",
    "Homes gained {homes}% while consumer prices rose by {prices}%. What did homes gain in real "
    "terms, in percent?",
    "Divide one index by the other (lesson 17).",
    1,
    homes=range(45, 91),
    prices=range(15, 36),
)
def real_growth(homes: float, prices: float) -> float:
    """A real price is a price divided by consumer prices."""
    real_growth = 100 * ((100 + homes) / (100 + prices) - 1)
    return real_growth


@real_growth.mistake
def subtracted(homes: float, prices: float) -> float:
    """Subtracting is close only for small changes."""
    return homes - prices
