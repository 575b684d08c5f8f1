"""The upload widget's logic, given the messages that a browser would send."""

from pathlib import Path

import ipywidgets
import pytest

import hpi_teach as hpi

GOOD = (
    "date,price,Street name,no\n2020-01-15,1e5,Elm,1\n2020-02-15,2e5,Elm,12\n2020-03-15,3e5,Oak,1"
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("practice.csv").write_text(GOOD)


def send(widget, **files):
    """Set the button's state as a browser does, in the protocol of ipywidgets 7 or 8."""
    about = [{"name": f"{name}.csv", "type": "", "size": 0, "last_modified": 0} for name in files]
    contents = [memoryview(text.encode()) for text in files.values()]
    if ipywidgets.__version__.startswith("7"):
        count = widget.button._counter + len(files)
        widget.button.set_state({"metadata": about, "data": contents, "_counter": count})
    else:
        value = [{**file, "content": data} for file, data in zip(about, contents, strict=True)]
        widget.button.set_state({"value": value})


def year_of_sales(year):
    rows = [f"{month},{year},{month + 1}00000,{40 + month * 7 % 5}" for month in range(1, 7)]
    return "\n".join(["kk,vuosi,price,size", *rows])


def test_several_files_are_one_table_and_messages_name_the_controls():
    widget = hpi.SalesUpload()
    send(widget, a=year_of_sales(2020), b=year_of_sales(2021))
    assert "the “Date” menu" in widget.status.value and "--date" not in widget.status.value
    widget.controls["date"].value, widget.controls["month"].value = "vuosi", "kk"
    assert (len(widget.sales), widget.sales.source) == (12, "a.csv, b.csv")
    widget.controls["features"].value = ["size"]
    widget.controls["where"].value = "vuosi == 2021"
    assert len(widget.sales) == 6 and list(widget.features.columns) == ["size"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"b": "%PDF-1.7"}, "b.csv: This is a PDF"), ({"b": ""}, "empty"), ({"b" * 300: "x"}, "bbb")],
    ids=range(3),
)
def test_a_refused_upload_leaves_nothing_of_the_earlier_file(files, cause):
    good = "date,price\n2020-01-15,100000\n2020-02-15,110000"
    widget = hpi.SalesUpload()
    send(widget, a=good)
    assert widget.path.name == "a.csv"
    send(widget, **files)
    assert cause in widget.status.value
    widget.controls["freq"].value = "week"
    for name in ("sales", "features", "path"):
        with pytest.raises(hpi.InputError):
            getattr(widget, name)
    assert "a.csv" not in widget.status.value
    send(widget, b=good)
    assert widget.sales.source == "b.csv"


def test_while_an_upload_is_on_its_way_there_are_no_sales_even_after_run_all():
    widget = hpi.SalesUpload("practice.csv")
    assert widget.button.layout.display == "none" and len(widget.sales) == 3
    widget.another.click()
    for waiting in (widget, hpi.SalesUpload("practice.csv")):
        assert waiting.button.layout.display is None
        with pytest.raises(hpi.InputError, match="Upload"):
            waiting.sales  # noqa: B018


@pytest.mark.slow
def test_run_all_keeps_the_upload_and_the_settings_until_the_learner_starts_again():
    widget = hpi.SalesUpload("practice.csv")
    send(widget, a=year_of_sales(2020), b=year_of_sales(2021))
    widget.controls["date"].value, widget.controls["month"].value = "vuosi", "kk"
    widget.controls["freq"].value, widget.controls["where"].value = "quarter", "kk > 1"
    widget.controls["features"].value, widget.controls["by"].value = ["size"], "size"

    again = hpi.SalesUpload("practice.csv")
    assert again.sales.table.equals(widget.sales.table) and again.sales.freq == "quarter"
    assert (again.features, again.by) == (widget.features, "size")
    Path("other.csv").write_text(GOOD)
    assert hpi.SalesUpload("other.csv").sales.source == "other.csv"

    again.reset.click()
    assert again.sales.source == hpi.SalesUpload("practice.csv").sales.source == "practice.csv"
    assert [path.name for path in Path().rglob("*.csv")].count("a.csv") == 0


def test_a_home_is_looked_up_by_whole_words():
    widget = hpi.SalesUpload("practice.csv")
    widget.controls["property_id"].value = ["Street name", "no"]
    for text, price in [("", 3e5), ("1 elm", 1e5), ("Elm, 12", 2e5)]:
        widget.controls["search"].value = text
        assert widget.one_home["price"].tolist() == [price]
    widget.controls["search"].value = "elm"
    assert "Elm 1, Elm 12" in widget.status.value and len(widget.sales) == 3


def test_the_help_for_where_keeps_its_backticks_and_a_part_has_its_own_name():
    widget = hpi.SalesUpload("practice.csv")
    widget.controls["where"].value = "Street name == 'Elm'"
    assert "`floor area`" in widget.status.value
    stems = set()
    for where in ["", "`Street name` == 'Elm'", "no <= 1", "no >= 1"]:
        widget.controls["where"].value = where
        stems.add(widget.sales.origin.stem)
    assert len(stems) == 4 and "practice" in stems


def test_the_same_file_can_be_uploaded_again():
    widget = hpi.SalesUpload()
    for _ in range(2):
        widget.another.click()
        send(widget, a=GOOD)
        assert widget.sales.source == "a.csv"
