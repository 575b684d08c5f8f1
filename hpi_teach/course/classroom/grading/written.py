"""The sheet in which markers enter their marks for the written answers.

Markers sort it, paste copies of it together and add rows, and their spreadsheets alter ids and
text. So a row is placed by its id, its answer and its code together, and refused if they conflict.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from hpi_teach.course.classroom.roster import Student, by_typed_id, folded, read_rows
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.saving import write_csv

_COLUMNS = ["id", "name", "mark", "comment", "answer", "code"]
_CELL_LENGTH = 30_000  # a spreadsheet's cell holds little more

Row = dict[str, str]


class Sheet:
    """A row for each answer. A mark belongs to that one text of that one student, for good.

    `texts` holds every text that each student has handed in, by id. A row that a marker added with
    only an id is about the text in `shown`.
    """

    def __init__(
        self, path: Path, out_of: float, texts: Mapping[str, list[str]], shown: Mapping[str, str]
    ) -> None:
        self.path, self.out_of, self.shown = path, out_of, shown
        self.ids = by_typed_id([Student(student) for student in texts])
        self.by_code = {_code(who, text): who for who, own in texts.items() for text in ["", *own]}
        self.by_words: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for student, own in texts.items():
            for text in filter(None, own):
                self.by_words[_words(text[:_CELL_LENGTH])][student].append(text)
        found = [*read_rows(path).values()] if path.exists() else []
        for column in ("id", "mark", "comment", "code") if found else ():
            require_known(column, found[0], f"column in {path} called")
        self.saved_codes = [row["code"] for row in found]
        self.rows = [dict.fromkeys(_COLUMNS, "") | row for row in found]
        self.rows_of: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            if row["mark"] != "mark":  # the header of a second marker's sheet
                row["code"] = self._code_for(row)
                self.rows_of[row["code"]].append(row)

    def entry(self, student: str, text: str) -> tuple[float | None, str]:
        """The mark and the comment that this text has been given."""
        rows, where = self.rows_of[_code(student, text)], f"{self.path}, student {student}"
        marks = {mark_in(row["mark"], self.out_of, where) for row in rows if row["mark"]}
        if len(marks) > 1:
            both = " and ".join(f"{mark:g}" for mark in sorted(marks))
            raise InputError(f"{where}: one answer has the marks {both}. Keep one of them.")
        comments = [row["comment"].removeprefix("'") for row in rows if row["comment"]]
        return marks.pop() if marks else None, "\n\n".join(dict.fromkeys(comments))

    def save(self, answers: Iterable[tuple[Student, str]]) -> None:
        """Give a row to each of these answers that has none. No row is ever removed."""
        for student, text in answers:
            if not self.rows_of[code := _code(student.id, text)]:
                values = [student.id, student.name, "", "", text[:_CELL_LENGTH], code]
                self.rows.append(dict(zip(_COLUMNS, values, strict=True)))
        if not self.path.exists() or [row["code"] for row in self.rows] != self.saved_codes:
            write_csv(pd.DataFrame(self.rows, columns=None if self.rows else _COLUMNS), self.path)

    def _code_for(self, row: Row) -> str:
        """The code of the answer that a row is about."""
        coded, authors = self.by_code.get(row["code"]), self.by_words.get(_words(row["answer"]), {})
        named = self.ids.get(folded(row["id"]))
        # A spreadsheet may have turned the id 007 into 7, or a long one into 1.2E+11.
        lost_zeros = coded and folded(coded).lstrip("0") == folded(row["id"])
        if (lost_zeros and named not in authors) or (
            coded in authors and (lost_zeros or not named)
        ):
            named = coded
        is_by_hand = not row["code"] and not row["answer"]
        if named is None and is_by_hand:
            raise InputError(f"{self.path} has a row for {row['id']!r}, who is not on the roster.")
        if named is None:  # a student who has left
            return "" if coded else row["code"]
        if is_by_hand:
            return _code(named, self.shown[named])
        if row["code"] in [_code(named, text) for same in authors.values() for text in same]:
            return row["code"]  # even if that text was a classmate's, and has been withdrawn
        if named in authors:
            return _code(named, authors[named][-1])
        if authors or coded not in (None, named):
            raise InputError(
                f"In {self.path}, the row of {row['id']} holds another student's answer or code. "
                "Were only some columns sorted? Undo that. Or delete the rows that are mixed up: "
                "their answers will get new rows, to be marked again."
            )
        return row["code"]


def _code(student: str, answer: str) -> str:
    return "w" + hashlib.sha256(f"{student}\n{answer}".encode()).hexdigest()[:12]


def _words(text: str) -> str:
    return " ".join(text.split()).lstrip("'")


def mark_in(text: str, out_of: float, where: str) -> float:
    """Read a mark that someone typed, with a decimal point or a comma."""
    try:
        mark = float(text.replace(",", "."))
    except ValueError:
        mark = math.nan
    if not 0 <= mark <= out_of:
        raise InputError(f"{where}: the mark {text!r} must be from 0 to {out_of:g}.")
    return mark
