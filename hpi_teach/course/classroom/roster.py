"""The class list: a plain table of ids, or a learning platform's export of its gradebook."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from hpi_teach.course.classroom.platforms import NO_PLATFORM, Platform, platform_of
from hpi_teach.data.errors import InputError, require_known
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.parsing.cells import as_text
from hpi_teach.data.saving import write_csv

# An id becomes a file name, so it has no separators and is not a name that Windows reserves.
_SAFE_ID = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.@+'-]{0,79}", re.IGNORECASE)
NAME_PARTS = ("name", "student", "first name", "firstname", "last name", "lastname", "surname")


@dataclass(frozen=True)
class Student:
    """A row of the roster. `columns` is the part of it that goes back in the gradebook."""

    id: str
    name: str = ""
    columns: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.id} ({' '.join(self.name.split())})" if self.name else self.id


@dataclass(frozen=True)
class Roster:
    """The students, and the platform and columns of the file that listed them."""

    students: list[Student]
    platform: Platform
    columns: list[str]

    def write_gradebook(
        self, title: str, out_of: float, totals: Mapping[str, float | None], path: Path
    ) -> None:
        """Write the totals, by id, as the platform imports them. None is left blank."""
        platform, heading = self.platform, self.platform.heading(title, self.columns)
        rows = [student.columns | {heading: totals[student.id]} for student in self.students]
        if platform.points_row:
            first, *others = rows[0]
            rows.insert(0, {first: platform.points_row, **dict.fromkeys(others), heading: out_of})
        table = pd.DataFrame(rows)
        if platform.last_column:
            table[platform.last_column] = "#"
        write_csv(table, path, quote_all=platform.quote_all)


def folded(text: str) -> str:
    """Text without the differences that Windows and macOS ignore in file names."""
    return unicodedata.normalize("NFC", text).casefold().strip()


def by_typed_id(students: list[Student]) -> dict[str, str]:
    """Each id by its `folded` form, and by what a spreadsheet makes of one such as 007."""
    ids = {folded(student.id).lstrip("0"): student.id for student in students}
    ids.pop("", None)
    return ids | {folded(student.id): student.id for student in students}


def read_rows(path: Path) -> dict[int, dict[str, str]]:
    """The rows of a table by line, as text, so that an id such as 007 keeps its zeros."""
    table = read_table(path, header_first=True).apply(as_text).fillna("")
    return table.to_dict("index")


def read_roster(path: Path, id_column: str | None = None) -> Roster:
    """The ids are in `id_column`, or else in ``id``, or else where the platform has them."""
    rows = read_rows(path)
    columns = list(next(iter(rows.values()), ()))
    platform, known = platform_of(columns), [*map(folded, columns)]
    choices = [folded(name) for name in ([id_column] if id_column else ["id", *platform.ids])]
    ids = next((name for name in choices if name in known), choices[0])
    students: dict[str, Student] = {}
    for line, row in rows.items():
        require_known(ids, known, f"column of ids (--id-column) in {path} called")
        # Brightspace puts "#" before an id, to keep spreadsheets from making it a number.
        fields = {folded(column): text.removeprefix("#") for column, text in row.items()}
        name = " ".join(fields[part] for part in NAME_PARTS if part in fields).strip()
        if platform.points_row and _is_canvas_filler(fields, name):
            continue
        kept = {c: text for c, text in row.items() if c in platform.kept or platform is NO_PLATFORM}
        student = Student(fields[ids], fields.get("name", name), kept)
        if not _SAFE_ID.fullmatch(student.id):
            raise InputError(
                f"Line {line} of {path}: the id {student.id!r} cannot be a file name. Use up to "
                "80 letters, digits and . _ - + @ ', starting with a letter or a digit."
            )
        if students.setdefault(folded(student.id), student) is not student:
            raise InputError(f"Line {line} of {path} repeats the id {student.id!r}. Remove one.")
    if not students:
        raise InputError(f"{path} lists no students. It needs a header, then one row a student.")
    return Roster(list(students.values()), platform, columns)


def _is_canvas_filler(fields: dict[str, str], name: str) -> bool:
    """Canvas describes its columns in rows without an id, and lists a test student of its own."""
    is_test = name in ("Student, Test", "Test Student") and not fields.get("sis user id")
    return is_test or not fields["id"]
