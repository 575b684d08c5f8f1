"""Files are replaced whole, with their permissions, and tables open in a spreadsheet."""

import os
import stat

import openpyxl
import pandas as pd
import pytest

from hpi_teach.data.saving import replacing, write_csv, write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
PLAIN = pd.DataFrame({"id": ["s1"], "comment": ["Good"]})
ACCENTED = pd.DataFrame({"id": ["s1"], "comment": ["Très bien"]})


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_permissions_but_not_its_age(tmp_path, mode):
    path = tmp_path / "gradebook.csv"
    path.write_text("old")
    os.utime(path, (0, 0))
    path.chmod(mode)
    write_csv(PLAIN, path)
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert path.stat().st_mtime > 0 and "Good" in path.read_text()


@posix
def test_a_replaced_file_keeps_its_owner_and_group(tmp_path):
    path = tmp_path / "gradebook.csv"
    path.touch()
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), max([os.getgid(), *os.getgroups()]))
    os.chown(path, *owner)
    write_csv(PLAIN, path)
    assert (path.stat().st_uid, path.stat().st_gid) == owner


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_csv(PLAIN, tmp_path / "new.csv")
    assert (tmp_path / "new.csv").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "index.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (PLAIN, {}, b"id,comment\ns1,Good\n"),
        (PLAIN, {"quote_all": True}, b'"id","comment"\n"s1","Good"\n'),
        (ACCENTED, {}, b"\xef\xbb\xbfid,comment\ns1,Tr\xc3\xa8s bien\n"),
    ],
)
def test_a_byte_order_mark_only_where_excel_needs_one(tmp_path, table, options, expected):
    write_csv(table, tmp_path / "marks.csv", **options)
    assert (tmp_path / "marks.csv").read_bytes() == expected
    assert pd.read_csv(tmp_path / "marks.csv").equals(table)


def test_the_draft_lies_beside_the_target_and_is_as_private(tmp_path):
    path = tmp_path / "gradebook.csv"
    path.touch(0o600)
    with replacing(path) as draft:
        draft.write_text("marks")
        assert draft.parent == tmp_path and draft.stat().st_mode == path.stat().st_mode


VALUES = pd.DataFrame(
    {
        "=id": ["007", "=1+1", "{=A1}", "http://example.org", "-122,3", None],
        "parcel": [123456789012345678, 2, 3, 4, 5, 6],
        "value": [1.5, None, 3, 4, 5, -6],
        "bought": pd.to_datetime(["2017-04-25", *[None] * 5]),
        "period": pd.period_range("2020Q1", periods=6, freq="Q"),
    }
)


def test_in_excel_text_stays_text_and_numbers_are_numbers(tmp_path):
    write_table(VALUES, tmp_path / "values.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "values.xlsx").active
    assert [cell.value for cell in header] == list(VALUES)
    assert [row[0].value for row in rows] == [*VALUES["=id"][:5], None]
    assert not any(c.data_type == "f" or c.hyperlink for row in [header, *rows] for c in row)
    first = ["007", "123456789012345678", 1.5, VALUES["bought"][0], "2020Q1"]
    assert [cell.value for cell in rows[0]] == first


def test_in_csv_no_text_starts_a_formula(tmp_path):
    write_table(VALUES, tmp_path / "values.csv")
    saved = pd.read_csv(tmp_path / "values.csv", dtype=str)
    assert saved["'=id"][:5].tolist() == ["007", "'=1+1", "{=A1}", "http://example.org", "-122,3"]
    assert saved["value"][5] == "-6.0"
