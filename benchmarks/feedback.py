"""How many wrong answers have their mistake named?

    python benchmarks/feedback.py [file of answers] [start of a notebook's name ...]

``wrong_answers.txt`` holds model-written answers under the names of their notebooks. A line is
``exercise | model-labelled cause | code``, in which `` ;; `` starts a new line and the last
expression is the answer. Each is typed into its notebook's cell. One whose cause is ``right``
must pass, and later exercises build on it. A cause of ``-`` was not recorded. The checks have been
mended with all of these in view, so fresh answers are named less often.

Whether a message names the *true* cause takes a reader, so each is printed under its label.
"""

import ast
import contextlib
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

HERE = Path(__file__).resolve().parent
Answer = tuple[str, str, str]  # the exercise, the cause and the code


def read(path: Path) -> dict[str, list[Answer]]:
    answers = defaultdict(list)
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("["):
            notebook = line.strip("[]")
        else:
            exercise, cause, code = line.split(" | ", 2)
            answers[notebook].append((exercise, cause, code.replace(" ;; ", "\n")))
    return answers


def filled_in(exercise: str, code: str, blank_cell: str) -> str:
    """The exercise's cell, as the learner who wrote this code would have it."""
    *steps, answer = map(ast.unparse, ast.parse(code).body)
    return "\n".join([*steps, f"{exercise} = {answer}", blank_cell.splitlines()[-1]])


def cards(notebook: str, answers: list[Answer]) -> Iterator[tuple[Answer, Any]]:
    """Run a notebook as far as its last answer, and give the card that each answer gets."""
    shell, answers = InteractiveShell.instance(), list(answers)
    shell.reset()
    path = HERE.parent / "notebooks" / f"{notebook}.ipynb"
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if not answers or cell["cell_type"] != "code" or source.startswith("pictures."):
            continue
        with capture_output(display=False):
            shell.run_cell(source, store_history=True).raise_error()
        for answer in [each for each in answers if f'lesson.check("{each[0]}"' in source]:
            answers.remove(answer)
            exercise, cause, code = answer
            before = dict(shell.user_ns)
            with capture_output(display=False):
                ran = shell.run_cell(filled_in(exercise, code, source), store_history=True)
            yield answer, ran.error_in_exec or ran.result
            if cause != "right":
                shell.user_ns.clear()
                shell.user_ns.update(before)


def main(path: Path, chosen: tuple[str, ...]) -> None:
    counts: Counter[str] = Counter()
    for notebook, answers in read(path).items():
        if not notebook.startswith(chosen):
            continue
        for (exercise, cause, _), card in cards(notebook, answers):
            if isinstance(card, Exception):
                result, words = "raised", repr(card)
            elif card.facts["outcome"] == "right":
                result, words = "passed", ""
            else:
                result = "named" if card.facts["mistake"] else "not named"
                words = card.text.partition(" For help:")[0]
            counts[f"{'right' if cause == 'right' else 'wrong'} answers {result}"] += 1
            print(f"{notebook[:2]} {exercise}: {cause}\n    {result}. {words}", flush=True)
    print(*(f"{count} {result}" for result, count in counts.most_common()), sep="\n")


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    answers_file = Path(sys.argv[1] if sys.argv[1:] else HERE / "wrong_answers.txt").resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # for `progress`
        main(answers_file, tuple(sys.argv[2:]) or ("",))
