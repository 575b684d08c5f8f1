"""Exercises and quiz for lesson 12."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.lesson import Lesson

lesson = Lesson("12_repeat_sales_and_forests", "Repeat sales, forests and boosting")

Solver = Callable[[pd.DataFrame], np.ndarray]


@lesson.given
def table() -> pd.DataFrame:
    return hpi.datasets.seattle()


@lesson.given
def pairs() -> pd.DataFrame:
    found = hpi.repeat_pairs(hpi.datasets.seattle_sales("quarter", screen=False))
    first = (found["first_period"].array.asi8 - pd.Period("2010Q1").ordinal).astype(int)
    return found[["gap", "log_change"]].assign(first=first, second=first + found["gap"])


@lesson.given
def repeat_sales() -> Solver:
    def repeat_sales(pairs: pd.DataFrame) -> np.ndarray:
        dummies = np.eye(pairs["second"].max() + 1)
        matrix = dummies[pairs["second"]] - dummies[pairs["first"]]
        return 100 * np.exp([0, *np.linalg.lstsq(matrix[:, 1:], pairs["log_change"])[0]])

    return repeat_sales


@lesson.given
def market() -> np.ndarray:
    return np.linspace(0, 0.4, 28)


@lesson.given
def honest(pairs: pd.DataFrame, market: np.ndarray) -> pd.DataFrame:
    luck = np.random.default_rng(0).normal(0, 0.15, len(pairs))
    return pairs.assign(
        luck=luck, log_change=market[pairs["second"]] - market[pairs["first"]] + luck
    )


@lesson.given
def repriced() -> pd.DataFrame:
    """A stand-in for checks outside the notebook, which passes its own forest's table."""
    return pd.DataFrame([[12.5, 13.5], [12.6, 13.8], [12.7, 14.1]])


@lesson.exercise(
    hint='`table["pinx"].value_counts()` counts the sales of each home.',
    second_hint="Compare those counts with 1. The sum of a True/False column is a count.",
    rtol=0,
)
def resold_homes(table: pd.DataFrame) -> int:
    """That is about one home in eight. This method will ignore all the others."""
    resold_homes = (table["pinx"].value_counts() > 1).sum()
    return resold_homes


@resold_homes.mistake
def counted_their_sales(table: pd.DataFrame) -> int:
    """You counted the sales of those homes. Count each home once."""
    return table["pinx"].duplicated(keep=False).sum()


@resold_homes.mistake
def counted_the_resales(table: pd.DataFrame) -> int:
    """You counted resales, so a home that sold four times counts three times. Count it once."""
    return table["pinx"].duplicated().sum()


@resold_homes.mistake
def exactly_twice(table: pd.DataFrame) -> int:
    """Those sold exactly twice. Include the homes that sold three or four times."""
    return (table["pinx"].value_counts() == 2).sum()


@lesson.exercise(hint="The columns are periods 0, 1, 2 and 3. Only two of them are not 0.")
def pair_row() -> list[int]:
    """Times the four log levels, this row gives the level in period 3 minus that in period 1."""
    pair_row = [0, -1, 0, 1]
    return pair_row


@pair_row.mistake
def plain_dummies() -> list[int]:
    """That adds the two levels. The price change is their difference, so the first sale gets -1."""
    return [0, 1, 0, 1]


@pair_row.mistake
def counted_from_one() -> list[int]:
    """The first column is period 0, so both marks belong one place further right."""
    return [-1, 0, 1, 0]


@lesson.exercise(
    hint='Take the median `log_change` of `pairs[pairs["gap"] < 4]`, and undo the log.',
    second_hint="A log change `x` is a rise of `100 * (np.exp(x) - 1)` percent.",
    atol=0.05,
)
def flip_gain(pairs: pd.DataFrame) -> float:
    """In under a year! In no year did the hedonic index rise by even half as much."""
    quick = pairs[pairs["gap"] < 4]
    flip_gain = 100 * (np.exp(quick["log_change"].median()) - 1)
    return flip_gain


@lesson.exercise(hint='Pass it only the rows of `pairs` where `pairs["gap"] >= 8`.')
def patient_index(pairs: pd.DataFrame, repeat_sales: Solver) -> np.ndarray:
    """It ends at 157 instead of 174, much nearer to the hedonic index."""
    patient_index = repeat_sales(pairs[pairs["gap"] >= 8])
    return patient_index


@lesson.exercise(hint="Work out each pair's variance. Its weight is 1 over that.", atol=0.006)
def long_pair_weight() -> float:
    """An old pair still counts, but for less. This is weighted least squares."""
    short, long = 0.02 + 0.001 * 4, 0.02 + 0.001 * 40
    long_pair_weight = (1 / long) / (1 / short)
    return long_pair_weight


@long_pair_weight.mistake
def by_the_gap_alone() -> float:
    """The luck of the two sales is in both variances too. Add the 0.02."""
    return 4 / 40


@lesson.exercise(
    hint="Give `repeat_sales` the rows of `honest` whose `luck` is at most 0.15, and take the "
    "last value.",
    atol=0.06,
)
def trimmed_end(honest: pd.DataFrame, repeat_sales: Solver) -> float:
    """The truth is 149. Not one pair was a flip, and removing the lucky ones alone bent the
    index."""
    trimmed_end = repeat_sales(honest[honest["luck"] <= 0.15])[-1]
    return trimmed_end


@trimmed_end.mistake
def trimmed_both_sides(honest: pd.DataFrame, repeat_sales: Solver) -> float:
    """You dropped the unlucky pairs too, which keeps the balance. Drop only the lucky ones."""
    return repeat_sales(honest[honest["luck"].abs() <= 0.15])[-1]


@trimmed_end.mistake
def trimmed_by_gain(honest: pd.DataFrame, repeat_sales: Solver) -> float:
    """`log_change` includes the market's rise. What a pair gained beyond that is its `luck`."""
    return repeat_sales(honest[honest["log_change"] <= 0.15])[-1]


@lesson.exercise(
    hint="Each round adds half of the current residual to the prediction. Work out the residual "
    "afresh each time.",
    atol=0.006,
)
def boosted() -> float:
    """The residual halves in each round. With enough rounds the training error vanishes, so their
    number is a hyperparameter, to be chosen on held-out sales."""
    boosted = 13.0
    for _ in range(3):
        boosted = boosted + 0.5 * (13.8 - boosted)
    return boosted


@boosted.mistake
def only_the_trees() -> float:
    """That is what the trees add. The prediction includes the 13 that they start from."""
    return 0.7


@boosted.mistake
def same_residual() -> float:
    """You added the first residual three times. Each tree is fitted to what is *still* left."""
    return 13 + 3 * 0.5 * 0.8


@lesson.exercise(
    hint="`repriced.mean(axis=1)` averages each row. Subtract the first mean, then undo the log.",
    second_hint="With the row means stored as `means`, the index is 100 times `np.exp(means - "
    "means.iloc[0])`.",
    rtol=5e-4,
)
def forest_levels(repriced: pd.DataFrame) -> pd.Series:
    """The same homes stand behind every value, so quality is held fixed with no formula."""
    means = repriced.mean(axis=1)
    forest_levels = 100 * np.exp(means - means.iloc[0])
    return forest_levels


@forest_levels.mistake
def averaged_dollars(repriced: pd.DataFrame) -> pd.Series:
    """You averaged dollars, which gives dear homes more say. That is a fair index too, but to match
    the hedonic one, average the logs and use `np.exp` afterwards."""
    means = np.exp(repriced).mean(axis=1)
    return 100 * means / means.iloc[0]


lesson.open_question(
    "falling_end",
    "Raise the minimum gap one step at a time. Where does the end of the index stop falling "
    "quickly?",
    "At about 7 or 8 quarters. It drops from 174 to 162 when the resales within a year go, and to "
    "157 at two years. Five more steps take off only 3 points.",
    settings={"min_gap": ...},
)
lesson.open_question(
    "fewer_pairs",
    "What happens to the number of pairs, and to the band?",
    "The pairs fall from 4,767 to 2,978 at a gap of 8, and yet the band narrows, because quick "
    "resales are the noisiest. Beyond that, ordinary pairs are lost, and it widens again.",
    settings={"min_gap": [1, 8, 14]},
)
lesson.open_question(
    "thin_middle",
    "What goes wrong in the middle years when the gap is very long?",
    "With a gap of 14 quarters, a sale in mid-2013 can pair only with one at the very start or "
    "the very end of the data. Few such pairs exist, so the middle of the index is the least sure "
    "part.",
    settings={"min_gap": 14},
)
lesson.open_question(
    "which_homes_resell",
    "A city builds many new homes on its edge, and their prices then lag the centre's. What does "
    "a repeat-sales index make of that?",
    "At first, nothing: a new home has no pair until it sells again, perhaps many years later. "
    "Until then the index describes the older homes, and overstates the city's growth. When the "
    "new homes do resell, their pairs reach back and pull down values published long ago.",
)

lesson.question(
    "what_cancels",
    "Which of these does a repeat-sales index allow for, although no column records it?",
    right=("A view of the lake", "It is in both prices, so it cancels from their log difference."),
    wrong=[
        ("A new kitchen", "It is in the second price only, and so is counted as market growth."),
        ("Ten years of wear", "The home has changed, so this is counted as a fall in the market."),
    ],
)
lesson.question(
    "chain_of_pairs",
    "The only pairs gain 0.10 in log price from period 0 to 2, and 0.04 from period 1 to 2. "
    "With period 0 at 0, what is the log level of period 1?",
    right=("0.06", "Period 2 is at 0.10, and period 1 lies 0.04 below it."),
    wrong=[
        ("0.04", "That is the step from period 1 to period 2."),
        ("0.14", "The second pair ends in period 2, so go back from there: subtract."),
        ("It cannot be known", "No pair joins periods 0 and 1, but a chain through 2 does."),
    ],
)
lesson.question(
    "price_of_a_gap",
    "What is the cost of a long minimum gap?",
    right=(
        "There are fewer pairs",
        "Ordinary resales go out with the flips, and some periods get thin.",
    ),
    wrong=[
        ("More flips get in", "Flips are quick, so a longer gap keeps more of them out."),
        ("The index needs features", "It still uses only the two prices and the two dates."),
    ],
)
lesson.question(
    "why_a_basket",
    "Why not average the forest's predictions for the homes that really sold in each quarter?",
    right=(
        "Composition would matter again",
        "Different homes sold in each quarter, as with the median.",
    ),
    wrong=[
        (
            "A forest cannot put a price on those homes",
            "It can price any home, and it was trained on most of these.",
        ),
        (
            "It would be too smooth",
            "It would follow each quarter's mean log price, composition and all.",
        ),
    ],
)
lesson.question(
    "bagging_or_boosting",
    "What does bagging mainly reduce, and what does boosting?",
    right=(
        "Variance, and bias",
        "Deep trees' accidents average out. Shallow trees correct each other.",
    ),
    wrong=[
        ("Bias, and variance", "An average of trees has the same bias as one of them."),
        ("Selection bias, in both cases", "No model repairs a sample that leaves homes out."),
    ],
)
