"""`History`: the marks that the last grading gave, so that none can fall unnoticed."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.roster import Student, folded, read_rows
from hpi_teach.data.errors import InputError
from hpi_teach.data.saving import replacing


class History:
    """``history.json`` in the grades' `folder`: each student's last marks, and every fall."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "history.json"
        try:
            kept = json.loads(self.path.read_bytes())
            self.students, self.falls = dict(kept["students"]), list(kept["falls"])
        except FileNotFoundError:
            self.students, self.falls = _from_marks(folder / "marks.csv"), []
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path} is damaged. Restore it, or delete it.") from None

    def answer_of(self, student: str) -> str | None:
        """The written answer that the markers were last shown."""
        return self.students.get(folded(student), {}).get("answer")

    def falls_to(self, results: list[Result]) -> list[str]:
        """A sentence for each student whose total, or else a part of it, is lower in `results`."""
        now = {folded(result.student.id): _entry(result) for result in results}
        falls = []
        for student, before in self.students.items():
            for part in ("total", "mark for the tasks", "written mark"):
                old, new = before.get(part), now.get(student, {}).get(part)
                if old is not None and (old > (new or 0) or (new is None and part == "total")):
                    to = "none" if new is None else f"{new:g}"
                    why = "" if student in now else ", as they are not on the roster"
                    falls.append(f"{before['who']}: the {part} fell from {old:g} to {to}{why}.")
                    break
        return falls

    def save(self, results: list[Result]) -> None:
        self.falls += [[f"{datetime.now():%Y-%m-%d %H:%M}", one] for one in self.falls_to(results)]
        # The blank after a fault is no mark, so the next one is compared with the last real one.
        faulty = {folded(result.student.id) for result in results if result.fault}
        before = {student: one for student, one in self.students.items() if student in faulty}
        self.students = {folded(result.student.id): _entry(result) for result in results} | before
        with replacing(self.path) as draft:
            kept = {"students": self.students, "falls": self.falls}
            draft.write_text(json.dumps(kept, indent=1), encoding="utf-8")


def _entry(result: Result) -> dict[str, Any]:
    return {
        "who": str(result.student),
        "total": result.total,
        "mark for the tasks": round(sum(result.task_marks.values()), 6),
        "written mark": result.written_mark,
        "answer": result.written_answer,
    }


def _from_marks(path: Path) -> dict[str, dict[str, Any]]:
    """A folder of version 0.2 or earlier has only its table of marks."""
    students = {}
    for row in read_rows(path).values() if path.exists() else ():
        cells = [row.get(column, "").replace(",", ".") for column in ("total mark", "written mark")]
        total, written = (pd.to_numeric(cell, errors="coerce") for cell in cells)
        if "id" in row and pd.notna(total):
            students[folded(row["id"])] = {
                "who": str(Student(row["id"], row.get("name", ""))),
                "total": float(total),
                "written mark": float(written) if pd.notna(written) else None,
            }
    return students
