"""Every way of saving a file gives the clean file's sales, or an error that says what to do."""

import contextlib
import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpi_teach as hpi
from hpi_teach.data import limits
from hpi_teach.data.files import workbooks
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.parsing.numbers import parse_numbers

CLEAN = pd.DataFrame(
    {
        "parcel": ["007", "012", "007", "120", "031", "012"],
        "sale_date": pd.to_datetime(
            ["2017-01-04", "2017-02-25", "2017-04-01", "2017-04-13", "2018-06-30", "2018-11-02"]
        ),
        "price": [650_000, 1_240_000, 343_000, 185_000, 1_250_000, 99_000],
        "floor_area": [85.5, 120.0, 85.5, 60.25, 210.0, 120.0],
        "town": ["Zürich", "None", "Zürich", "NA", "St. Gallen, Ost", "None"],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "sales.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return hpi.read_sales(path, **options)

    return read


def changed(sep=",", **columns):
    return CLEAN.assign(**columns).to_csv(index=False, sep=sep)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def rows_of(table):
    return [list(table), *table.to_numpy().tolist()]


def assert_clean(sales):
    assert sales.set_aside.empty
    assert sales.table.to_numpy().tolist() == CLEAN.to_numpy().tolist()


FORMS = {
    "comma": TEXT,
    "semicolon": changed(";"),
    "tab": changed("\t"),
    "pipe": changed("|"),
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "xlsx": workbook(Sales=rows_of(CLEAN)),
    "xlsx with a title and notes": workbook(
        Notes=[["Exported for the course"]], Sales=[["Sales"], [], *rows_of(CLEAN)]
    ),
    "parquet": CLEAN.to_parquet(),
    "gzip": gzip.compress(TEXT.encode()),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": changed("\t").encode("utf-16"),
    "windows-1252": TEXT.encode("cp1252"),
    "title rows": "Land registry, sales of 2017\nExported,2019-01-05\n\n" + TEXT,
    "excel's separator line": "sep=;\n" + changed(";"),
    "blank rows": TEXT.replace("\n", "\n\n,,,,\n"),
    "unnamed empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "rows end in a separator": HEADER + "\n" + "".join(f"{line},\n" for line in LINES),
    "no last line break": TEXT.rstrip(),
    "spaces around cells": changed(";").replace(";", " ; "),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_file_gives_the_clean_sales(read, form):
    sales = read(FORMS[form])
    assert_clean(sales)
    assert list(sales.table) == list(CLEAN)


def test_column_names_may_differ_in_case_spaces_and_line_breaks(read):
    text = '" PARCEL ","Sale\nDate",Price ,Floor  area,town\n' + "\n".join(LINES)
    sales = read(text, date="sale_date", price="price", property_id="parcel")
    assert_clean(sales)
    assert sales.column("floor_area").tolist() == CLEAN["floor_area"].tolist()


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16-le"])
def test_a_stated_encoding_is_used(read, encoding):
    mark = "" if encoding == "cp1250" else "\ufeff"
    content = (mark + TEXT.replace("Zürich", "Łódź")).encode(encoding)
    sales = read(content, encoding=encoding, property_id="parcel")
    assert sales.table["town"].iloc[0] == "Łódź"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_stray_byte_spoils_no_other_letter_and_prints_nothing(read, encoding, caplog):
    sales = read(b"Sales \x81\n" + TEXT.encode(encoding))
    assert sales.table["town"].iloc[0] == "Zürich" and not caplog.records


@pytest.mark.parametrize(
    "spell",
    [
        "${:,}".format,
        "€{:,.2f}".format,
        "{:.5E}".format,
        "{},00".format,
        lambda price: f"{price:,}".replace(",", " "),
        lambda price: f"{price:,}\u00a0€".replace(",", "\u202f"),
        lambda price: f"{price:,}".replace(",", "."),
        lambda price: f"{price:,} руб.".replace(",", " "),
        lambda price: f"Rp {price:,}".replace(",", "."),
        lambda price: str(price).translate(str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")),
        lambda price: f"CHF {price:,}.-".replace(",", "'"),
    ],
)
def test_prices_are_read_as_meant(read, spell):
    assert_clean(read(changed(price=CLEAN["price"].map(spell))))


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["185000,50", "1,250,000", "1 250 000"], [185_000.5, 1_250_000, 1_250_000]),
        (["1.23E+06", "185000.50", " - "], [1_230_000, 185_000.5, np.nan]),
        (["650.000", "1.240.000"], [650_000, 1_240_000]),
        (["650.000", "480.500", "720.000"], [650_000, 480_500, 720_000]),
        (["12,50,000", "85,000"], [1_250_000, 85_000]),
        (["185000", "185٣", "99000"], [185_000, np.nan, 99_000]),
        (["($5,000)", "$7,000"], [-5_000, 7_000]),
    ],
)
def test_the_column_decides_how_a_price_is_read(cells, meant):
    np.testing.assert_array_equal(parse_numbers(pd.Series(cells)), meant)


def test_prices_that_read_both_ways_need_the_decimal_mark(read):
    text = "date,price\n2020-01-15,187.432\n2020-02-15,201.117\n"
    with pytest.raises(hpi.InputError, match=r"'187.432' \(line 2\).*--decimal"):
        read(text)
    assert read(text, decimal=",").table["price"].tolist() == [187_432, 201_117]
    assert read(text, decimal=".").table["price"].tolist() == [187.432, 201.117]


def test_one_price_with_three_decimals_puts_the_others_in_doubt():
    cells = pd.Series([f"{price},125" for price in [*range(200, 300), 1240]])
    with pytest.raises(hpi.InputError, match="--decimal"):
        parse_numbers(cells)
    assert parse_numbers(cells, ",").iloc[[0, -1]].tolist() == [200.125, 1240.125]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y%m%dT000000", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d %b %Y"),
        *("%B %d, %Y", "%d-%b-%y", "%Y-%m-%dT23:30:00-08:00", "%m/%d/%Y 12:00:00 AM"),
    ],
)
def test_dates_are_read_as_meant(read, form):
    assert_clean(read(changed(sale_date=CLEAN["sale_date"].dt.strftime(form))))


def test_a_month_or_a_quarter_is_a_date():
    for cells in (["2017-04", "2018-10"], ["Apr 2017", "Oct 2018"], ["2017Q2", "2018Q4"]):
        assert parse_dates(pd.Series(cells)).astype("str").tolist() == ["2017-04-01", "2018-10-01"]


def test_dates_that_read_both_ways_need_a_format(read):
    text = "date,price\n1/04/2017,100000\n2/05/2017,110000\n"
    with pytest.raises(hpi.InputError, match=r'line 2.*--date-format.*"%d/%m/%Y" or "%m/%d/%Y"'):
        read(text)
    assert str(read(text, date_format="%d/%m/%Y").periods[0]) == "2017-04"
    assert str(read(text, date_format="%m/%d/%Y").periods[0]) == "2017-01"


@pytest.mark.parametrize("form", ["%y%m%d", "excel"])
def test_numbers_are_dates_only_with_a_stated_format(read, form):
    dates = CLEAN["sale_date"]
    days = (dates - pd.Timestamp("1899-12-30")).dt.days
    table = CLEAN.assign(sale_date=days if form == "excel" else dates.dt.strftime(form).astype(int))
    for content in (table.to_csv(index=False), table.to_parquet(), workbook(A=rows_of(table))):
        with pytest.raises(hpi.InputError, match="--date-format"):
            read(content)
        assert_clean(read(content, date_format=form))


def test_ids_are_kept_as_text_and_may_span_columns(read):
    text = "street,flat,date,price\n07,1,2020-01-15,9000\n7,1,2020-02-15,9100\n"
    sales = read(
        text + "07,2,2020-03-15,9200\n07,1,2020-04-15,9300\n", property_id=["street", "flat"]
    )
    assert sales.table["street"].tolist() == ["07", "7", "07", "07"]
    assert pd.factorize(sales.home_codes)[0].tolist() == [0, 1, 2, 0]


def test_each_row_is_used_or_set_aside_under_its_line_number(read):
    more = [
        '500,2017-05-01,200000,70,"Two\nlines"',  # lines 10 and 11
        "501,2017-05-02, - ,70,Bern",
        "502,2017-05-03,withheld,70,Bern",
        "503,,200000,70,Bern",
        "504,2017-02-30,200000,70,Bern",
        "",
        "505,2017-05-04,0,70,Bern",
        "506,2017-05-05,10,70,Bern",
        "507,1917-05-06,200000,70,Bern",
        "508,2017-05-07,200000",
        "500,2017-05-01,200000,70,Bern",
        "Total,,4567000,,",
    ]
    sales = read("Sales\n\n" + TEXT + "\n".join(more), sale_id="parcel")
    assert sales.table.index.tolist() == [4, 5, 7, 8, 10]
    assert dict(sales.set_aside.to_numpy().tolist()) == {
        **dict.fromkeys([6, 9, 21], "repeated sale id"),
        12: "missing price",
        13: "unreadable price",
        14: "missing date",
        15: "unreadable date",
        17: "zero or negative price",
        18: "nominal price (under 1% of the median)",
        19: "stray date (years from the rest)",
        20: "too few fields",
        22: "totals row",
    }


def test_a_slip_in_a_feature_keeps_the_sale_and_is_counted(read):
    sales = read(changed(floor_area=["85.5 m²", "120 m²", "ask", "", "n/a", "90 m²"]))
    np.testing.assert_array_equal(sales.table["floor_area"], [85.5, 120, *[np.nan] * 3, 90])
    assert "1 in 'floor_area'" in repr(sales)


SWAPPED = [datetime.date(2017, 4, 1), "25/02/2017", datetime.date(2017, 1, 4), *["13/04/2017"] * 3]
REFUSED = {
    "Line 8 has 6 fields": TEXT + "1,2017-05-01,250,000,70,Bern\n",
    "quotation mark .* line 2": TEXT.replace("Zürich", '"Zürich', 1).replace('"St.', "St.")[:-1],
    "is empty": "",
    "no rows": HEADER,
    "one column": "price\n100\n200\n",
    "cut short": gzip.compress(TEXT.encode())[:-20],
    "another calendar": changed(sale_date=["1396/01/15", "1396/02/20"] * 3),
    "1060115.*another calendar": changed(sale_date=["1060115", "1060220"] * 3),
    "be the price.*--price.*price, list_price": changed(list_price=CLEAN["price"] + 1),
    "be the date.*--date.*sale_date, list_date": changed(list_date=CLEAN["sale_date"]),
    "plainly the price.*--price": TEXT.replace("price", "x"),
    "2017, 2018.*--sheet": workbook(**{"2017": rows_of(CLEAN), "2018": rows_of(CLEAN)}),
    "swapped day and month": workbook(A=rows_of(CLEAN.assign(sale_date=SWAPPED))),
    "thousands for decimals": workbook(A=rows_of(CLEAN.assign(price=[650, "1.240.000"] * 3))),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(read, cause):
    with pytest.raises(hpi.InputError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (TEXT, {"price": "prize"}, "Did you mean 'price'"),
        (TEXT, {"encoding": "ascii"}, "--encoding"),
        (TEXT, {"encoding": "klingon"}, "--encoding"),
        (TEXT, {"decimal": ";"}, "--decimal"),
        (changed(price=["650.000"] * 5 + ["1.240.000"]), {"decimal": "."}, "not fit.*line 7"),
        (TEXT, {"date_format": "dd/mm/yyyy"}, "--date-format"),
        (TEXT, {"date_format": "%d/%m/%Y"}, "Cannot read 6 of the 6 dates"),
        (TEXT, {"sheet": "Sales"}, "not a workbook"),
        (FORMS["xlsx"], {"sheet": "sale"}, "Did you mean 'Sales'"),
        (changed(parcel="1.23457E+11"), {"property_id": "parcel"}, "rounded the ids"),
    ],
    ids=range(10),
)
def test_an_option_that_does_not_fit_is_refused(read, content, options, cause):
    with pytest.raises(hpi.InputError, match=cause):
        read(content, **options)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    for path, cause in [(tmp_path / "absent.csv", "Cannot read"), (tmp_path, "holds no CSV")]:
        with pytest.raises(hpi.InputError, match=cause):
            hpi.read_sales(path)


def test_too_many_rows_are_refused_before_they_are_unpacked(read):
    content = gzip.compress(b"date,price\n") + gzip.compress(b"2020-01-15,1\n" * 100_000) * 51
    with pytest.raises(hpi.InputError, match="limit is 5,000,000"):
        read(content + b"damage that a full read would reach first")


@pytest.mark.parametrize(
    ("module", "limit", "form"),
    [
        (limits, "MAX_ROWS", "parquet"),
        (limits, "MAX_PERIODS", "comma"),
        (limits, "MAX_CELLS", "comma"),
        (workbooks, "MAX_SHEET_CELLS", "xlsx"),
    ],
)
def test_each_limit_is_enforced(read, monkeypatch, module, limit, form):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(hpi.InputError, match="the limit is 5"):
        read(FORMS[form])


@given(
    st.lists(st.integers(1_000, 10**9), min_size=1),
    st.sampled_from([",.", ".,", " ,", "'.", " ."]),
    st.sampled_from(["{}", "${}", "{} €", "GBP {}"]),
    st.booleans(),
)
def test_any_prices_are_read_back_or_refused(prices, marks, currency, with_cents):
    figures = [f"{price + 0.25:,.2f}" if with_cents else f"{price:,}" for price in prices]
    cells = [currency.format(text.translate(str.maketrans(",.", marks))) for text in figures]
    try:
        values = parse_numbers(pd.Series(cells))
    except hpi.InputError:
        assert marks == ".," and not with_cents and max(prices) < 10**6
        values = parse_numbers(pd.Series(cells), decimal=",")
    assert values.tolist() == [price + 0.25 * with_cents for price in prices]


@given(
    st.lists(st.dates(datetime.date(1980, 1, 1), datetime.date(2024, 12, 31)), min_size=1),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d %B %Y"]),
)
def test_any_dates_are_read_back_or_refused(dates, form):
    cells = pd.Series([date.strftime(form) for date in dates])
    try:
        values = parse_dates(cells)
    except hpi.InputError:
        assert "%y" in form or ("/" in form and max(date.day for date in dates) <= 12)
        values = parse_dates(cells, form)
    assert values.dt.date.tolist() == dates


@pytest.mark.slow
@given(
    st.lists(st.text('aé,;|\t"\n ', max_size=8), min_size=6, max_size=6), st.sampled_from(",;\t|")
)
def test_any_text_in_a_cell_leaves_the_columns_in_line(tmp_path_factory, notes, separator):
    path = tmp_path_factory.mktemp("text") / "sales.csv"
    path.write_bytes(changed(separator, town=notes).encode())
    table = read_table(path)
    assert table["price"].astype(int).tolist() == CLEAN["price"].tolist()
    assert table["town"].fillna("").tolist() == [note.strip() for note in notes]


@given(st.sampled_from(list(FORMS)), st.integers(0, 400), st.binary(min_size=1, max_size=6))
@pytest.mark.slow
def test_a_damaged_file_never_gives_a_traceback(tmp_path_factory, form, place, damage):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    path = tmp_path_factory.mktemp("damaged") / "sales"
    path.write_bytes(content[:place] + damage + content[place + 3 :])
    with contextlib.suppress(hpi.InputError):
        assert len(hpi.read_sales(path)) <= len(CLEAN)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"decimal": ";"}, "--decimal"),
        ({"freq": "mnoth"}, "'month'"),
        ({"date_format": "%Y"}, "--freq"),
    ],
)
def test_a_slip_in_an_option_is_caught_before_the_file_is_opened(options, said, tmp_path):
    with pytest.raises(hpi.InputError, match=said):
        hpi.read_sales(tmp_path / "absent.csv", **options)
