"""Problems on the electives, lessons 12 to 17."""

import numpy as np

from hpi_teach.course.review.problem import hundredths, problem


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
