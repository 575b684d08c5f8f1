"""A notebook of three slides: a widget, an exercise and a quiz."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

CELLS = [
    new_code_cell(
        "from hpi_teach.course.lessons.linear_models import lesson\n"
        "from hpi_teach.views.widget import Explorer\n"
        "import hpi_teach as hpi, ipywidgets, matplotlib.pyplot as plt\n"
        "hpi.use_course_style()",
        metadata={"slideshow": {"slide_type": "skip"}},
    ),
    new_markdown_cell("# Lines\n\nReading text.", metadata={"notes": "Ask how *steep* $x^2$ is."}),
    new_markdown_cell("**A [slope](glossary.md#slope) tilts a line.**"),
    new_code_cell(
        'controls = {"slope": ipywidgets.IntSlider(1, max=9)}\n'
        "Explorer(lambda slope: plt.plot([0, slope]), controls)"
    ),
    new_markdown_cell("**Exercise 1.** Add two and two."),
    new_code_cell(
        "answer = ...\nlesson.check([*lesson.exercises][0], answer)",
        metadata={"notes": "Give them a minute."},
    ),
    new_code_cell("lesson.quiz()", metadata={"slideshow": {"slide_type": "slide"}}),
]


def write(folder, name="small", cells=CELLS):
    kernel = {"name": "python3", "display_name": "Python 3"}
    folder.mkdir(exist_ok=True)
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / f"{name}.ipynb"
    )
    return folder / f"{name}.ipynb"
