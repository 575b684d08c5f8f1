"""Files are replaced whole, with their permissions, and tables open in a spreadsheet."""

import os
import stat

import pandas as pd
import pytest

from hpi_teach.data.saving import replacing, write_csv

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
        (ACCENTED, {"bom": False}, b"id,comment\ns1,Tr\xc3\xa8s bien\n"),
    ],
)
def test_a_byte_order_mark_only_where_excel_needs_one(tmp_path, table, options, expected):
    write_csv(table, tmp_path / "marks.csv", **options)
    assert (tmp_path / "marks.csv").read_bytes() == expected
    assert pd.read_csv(tmp_path / "marks.csv").equals(table)
