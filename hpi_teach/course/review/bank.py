"""Every problem, in the order of the lessons. The bank holds no seed, and so no paper's key."""

from hpi_teach.course.review import electives, indices, models
from hpi_teach.course.review.problem import Problem

PROBLEMS = [
    value
    for module in (models, indices, electives)
    for value in vars(module).values()
    if isinstance(value, Problem)
]
