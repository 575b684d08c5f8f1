"""Every problem that an exam may set. The students' edition has only those of the reviews."""

from hpi_teach.course.review import electives, indices, models, reserve
from hpi_teach.course.review.problem import problems_in

PROBLEMS = problems_in(models, indices, electives, reserve)
