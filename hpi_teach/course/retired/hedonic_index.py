"""What has left lesson 7."""

from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.course.lessons import hedonic_index
from hpi_teach.course.lessons.hedonic_index import homes_only
from hpi_teach.course.retired import retired_from

lesson = retired_from(hedonic_index.lesson)


@lesson.given
def first(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["quarter"] == "2010Q1"]


@lesson.given
def last(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["quarter"] == "2016Q4"]


@lesson.given
def then(first: pd.DataFrame) -> Any:
    return homes_only(first)


@lesson.given
def now(last: pd.DataFrame) -> Any:
    return homes_only(last)


@lesson.exercise(
    hint="Both models must price the same homes. Which homes does Paasche use?",
    second_hint="`now.predict(last) - then.predict(last)` is each home's gain, in logs.",
    rtol=5e-4,
)
def paasche(then: Any, now: Any, last: pd.DataFrame) -> float:
    """Very near Laspeyres, because the two quarters' homes have nearly the same mean grade.
    The more the mix and the prices of features both change, the further apart the two lie."""
    paasche = 100 * np.exp((now.predict(last) - then.predict(last)).mean())
    return paasche


@paasche.mistake
def priced_the_first_homes(then: Any, now: Any, first: pd.DataFrame) -> float:
    """That is Laspeyres again. Paasche prices the homes of the last period, `last`."""
    return paasche.solution(then, now, first)


@paasche.mistake
def let_each_price_its_own(then: Any, now: Any, first: pd.DataFrame, last: pd.DataFrame) -> float:
    """Each model has priced its own quarter's homes, so the mix is back. Give both of them
    `last`."""
    return 100 * np.exp(now.predict(last).mean() - then.predict(first).mean())


@paasche.mistake
def averaged_the_ratios(then: Any, now: Any, last: pd.DataFrame) -> float:
    """Nearly. Average the gains while they are logs, and use `np.exp` afterwards."""
    return 100 * np.exp(now.predict(last) - then.predict(last)).mean()
