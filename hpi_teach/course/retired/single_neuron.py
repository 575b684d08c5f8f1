"""What has left lesson 4."""

from hpi_teach.course.lessons import single_neuron
from hpi_teach.course.lessons.single_neuron import Table
from hpi_teach.course.retired import retired_from

lesson = retired_from(single_neuron.lesson)


@lesson.exercise(hint="Compare `CMEDV` with 50. The sum of a True/False column is a count.")
def capped(boston: Table) -> int:
    """For these 16 tracts we know only that the value was at least 50,000 dollars. We keep them,
    so our models will learn values that are too low at the top of the market."""
    capped = (boston["CMEDV"] == 50).sum()
    return capped


@capped.mistake
def above_the_cap(boston: Table) -> int:
    """No value is above the cap. `CMEDV` is in thousands, so count those that equal 50."""
    return (boston["CMEDV"] > 50).sum()


@capped.mistake
def share_at_the_cap(boston: Table) -> float:
    """That is the share of tracts at the cap. Use the sum for a count."""
    return (boston["CMEDV"] == 50).mean()
