"""The upload widget's logic, given the messages that a browser would send."""

import ipywidgets
import pytest

import hpi_teach as hpi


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
    widget.roles["date"].value, widget.roles["month"].value = "vuosi", "kk"
    assert (len(widget.sales), widget.sales.source) == (12, "a.csv, b.csv")
    widget.chosen.value = ["size"]
    widget.form["where"].value = "vuosi == 2021"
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
    widget.freq.value = "week"
    for name in ("sales", "features", "path"):
        with pytest.raises(hpi.InputError):
            getattr(widget, name)
    assert "a.csv" not in widget.status.value
    send(widget, b=good)
    assert widget.sales.source == "b.csv"
