"""Two small exercises for the tour, to show how exercises work."""

import pandas as pd

from hpi_teach.course.lesson import Lesson
from hpi_teach.data import datasets

lesson = Lesson("00_tour", "A tour")


@lesson.given
def table() -> pd.DataFrame:
    return datasets.seattle()


@lesson.exercise(hint="Divide the rise by the value that it started from.")
def rise() -> float:
    """An index is read by dividing. Only from its base of 100 are points also percent."""
    rise = 100 * (150 / 120 - 1)
    return rise


@lesson.exercise(hint='`table["sale_price"]` is the column, and it has a `median` method.')
def median_price(table: pd.DataFrame) -> float:
    """Half of the sales fetched less than this. Lesson 6 shows why it makes a poor index."""
    median_price = table["sale_price"].median()
    return median_price


lesson.open_question(
    "another_base",
    "Drag the base to a month of 2011. Do the methods still agree on how far prices have risen "
    "since?",
    "No, and their order changes. From January 2010 the median shows the largest rise, and from "
    "most months of 2011 the smallest, because better homes were selling then. No curve has "
    "changed its shape, but each is now divided by its own value in that month. Every value of an "
    "index inherits the error of its base.",
    settings={"base": ["2010-01", "2011-03", "2011-07", "2011-11"]},
)
