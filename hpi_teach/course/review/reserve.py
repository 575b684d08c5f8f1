"""Problems that no review sets. They are for exams, and the students' edition leaves them out."""

import numpy as np

from hpi_teach.course.review.problem import hundredths, problem


@problem(
    "median_misleads",
    "An index stands at {start} in one year and {end} in the next. By what percentage did prices "
    "rise?",
    "Index points are not percent (lesson 6).",
    1,
    start=range(125, 161),
    end=range(170, 191),
)
def growth_rate(start: float, end: float) -> float:
    """A rise is measured from where it starts."""
    growth_rate = 100 * (end / start - 1)
    return growth_rate


@growth_rate.mistake
def index_points(start: float, end: float) -> float:
    """Those are index points, which are percentages of the base period's price."""
    return end - start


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
