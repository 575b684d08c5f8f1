"""Written answers: where they are found, and what markers may do to their sheet."""

import pytest
from classroom import rows, save_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.grading.written import Sheet
from hpi_teach.course.classroom.handout import fingerprint
from hpi_teach.course.classroom.roster import Student

ANSWERS = {"007": "- Newer,\n\nand larger.", "7": "Same.", "123456789012": "Same.", "d": "较大。"}
MARKS = {"007": 1, "7": 2, "123456789012": 3, "d": 4}
ESSAY = "Homes with air sell for $80,000 more, but they're larger and newer too."


def merged(path, answers=ANSWERS):
    sheet = Sheet(path, 6, {student: [text] for student, text in answers.items()}, answers)
    sheet.save((Student(student), text) for student, text in answers.items())
    return {student: sheet.entry(student, text)[0] for student, text in answers.items()}


def marked_sheet(folder):
    merged(path := folder / "sheet.csv")
    return path, [row | {"mark": MARKS[row["id"]]} for row in rows(path)]


@settings(max_examples=25)
@given(st.permutations(range(4)), st.sets(st.sampled_from(["answer", "code"])))
def test_no_sorting_moves_a_mark_to_another_student(tmp_path_factory, order, left_behind):
    path, sheet = marked_sheet(tmp_path_factory.mktemp("sorted"))
    kept = [{column: row[column] for column in left_behind} for row in sheet]
    save_rows(path, [sheet[at] | stayed for at, stayed in zip(order, kept, strict=True)])
    try:
        assert merged(path) == merged(path) == MARKS
    except ValueError as error:
        assert "answer" in left_behind and "only some columns sorted" in str(error)


def test_a_row_survives_a_spreadsheet_that_alters_its_id_or_its_text(tmp_path):
    path, sheet = marked_sheet(tmp_path)
    sheet[0]["id"], sheet[2]["id"], sheet[3]["answer"] = "7", "1.23457E+11", "???"
    save_rows(path, sheet)
    assert merged(path) == MARKS


def test_two_marks_for_one_answer_are_refused(tmp_path):
    path, sheet = marked_sheet(tmp_path)
    save_rows(path, [*sheet, sheet[0], sheet[3] | {"mark": 5}])
    with pytest.raises(ValueError, match="student d: one answer has the marks 4 and 5"):
        merged(path)


def test_markers_sheets_can_be_pasted_together_and_sorted_without_their_codes(tmp_path):
    path, sheet = marked_sheet(tmp_path)
    blank, header = rows(path), {column: column for column in sheet[0]}
    pasted = [*sheet[:2], *blank[2:], header, *blank[:2], *sheet[2:]]
    by_id = sorted(pasted, key=lambda row: row["id"])
    save_rows(path, [row | {"code": old["code"]} for row, old in zip(by_id, pasted, strict=True)])
    assert merged(path) == merged(path) == MARKS


@pytest.mark.parametrize("mark", ["7", "nan", "good"])
def test_a_bad_mark_is_refused(tmp_path, mark):
    path, sheet = marked_sheet(tmp_path)
    save_rows(path, [sheet[3] | {"mark": mark}])
    with pytest.raises(ValueError, match=f"student d: the mark '{mark}' must be from 0 to 6"):
        merged(path)


def test_a_row_added_by_hand_is_never_the_mark_of_a_later_answer(tmp_path):
    path, _ = marked_sheet(tmp_path)
    with path.open("a", encoding="utf-8") as sheet:
        sheet.write("paper,,5\n")
    with pytest.raises(ValueError, match="'paper', who is not on the roster"):
        merged(path)
    assert merged(path, ANSWERS | {"paper": ""})["paper"] == 5
    assert merged(path)["d"] is None and len(rows(path)) == 5
    assert merged(path, ANSWERS | {"paper": "Typed up."})["paper"] is None


@pytest.mark.parametrize("form", ["{}", "# {}", '"""\n{}\n"""', 'answer = "{}"', "%%markdown\n{}"])
def test_an_answer_in_a_code_cell_goes_to_the_marker(form):
    submission = Submission("a", code=["x = 1", form.format(ESSAY)], prose=["Question"])
    assert submission.written_answer({fingerprint("Question")}) == ESSAY
    assert submission.runnable_code == ["x = 1", ""]


@pytest.mark.parametrize(
    "code",
    [f"# {ESSAY}\nx = 1", f"# {ESSAY}\nx = (", "# gap = train.groupby(air).mean() - a + b * c"],
)
def test_code_is_not_taken_for_an_answer(code):
    assert Submission("a", code=[code]).written_answer(set()) == ""
