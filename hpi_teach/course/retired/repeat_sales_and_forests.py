"""What only the released notebooks on repeat sales use."""

from hpi_teach.course.lessons import repeat_sales_and_forests
from hpi_teach.course.retired import retired_from

lesson = retired_from(repeat_sales_and_forests.lesson)


@lesson.exercise(
    hint="Compare `forest.predict(basket.assign(time=31))` with the same at 27. Can any split tell "
    "the two dates apart?",
    atol=0.01,
)
def forecast() -> float:
    """No split lies beyond 27, so every later date ends in the same leaves. A forest cannot carry
    a trend past its data."""
    forecast = 0
    return forecast


@forecast.mistake
def gave_the_level() -> float:
    """That is the new level, with `time` 27 as 100. By how much has it risen?"""
    return 100
