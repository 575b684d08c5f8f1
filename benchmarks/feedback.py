"""How many wrong answers have their mistake named?

``wrong_answers.txt`` holds model-written answers, as expressions of a lesson's givens. The checks
have been mended with them in view, so fresh answers are named less often.
"""

import importlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from hpi_teach.course.checks.exercise import Verdict


def verdict_on(module: str, name: str, code: str) -> Verdict:
    lesson = importlib.import_module(f"hpi_teach.course.lessons.{module}").lesson
    needed = set(re.findall(r"(?<![.\"\w])\w+", code)) & set(lesson.makers)
    names = {"np": np, "pd": pd, "smf": smf} | {given: lesson.givens[given] for given in needed}
    return lesson.exercises[name].judge(eval(code, names), lesson.givens)


if __name__ == "__main__":
    lines = Path(__file__).with_name("wrong_answers.txt").read_text("utf-8").splitlines()
    verdicts = {line: verdict_on(*line.split(" ", 2)) for line in lines}
    for line, verdict in verdicts.items():
        if not verdict.mistake:
            print(f"{verdict.outcome}: {line}")
    print(f"{sum(bool(v.mistake) for v in verdicts.values())} of {len(verdicts)} are named")
