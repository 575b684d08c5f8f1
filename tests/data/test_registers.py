"""Files as registers publish them: split, unnamed, with dates in parts, and filtered by `where`."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from data.test_reading import CLEAN, LINES, TEXT, assert_clean, changed, rows_of, workbook
from hypothesis import given
from hypothesis import strategies as st
from paths import CASES

import hpi_teach as hpi
from hpi_teach.data.choosing.suggestions import suggest_features
from hpi_teach.data.files.tables import read_table
from hpi_teach.data.parsing.dates import parse_dates
from hpi_teach.data.parsing.where import rows_where
from hpi_teach.data.reading import read_values

DATES = CLEAN["sale_date"].dt


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(content, name="sales.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


KOREAN = {"encoding": "cp949", "price": "거래금액(만원)"}


@pytest.mark.parametrize(
    ("case", "options", "first", "right"),
    [
        ("year_and_month_columns", {}, "2008-10", [100, 99.6, 104.0, 108.7, 108.2, 109.4]),
        ("price_paid_no_header", {}, "2023-01", [100, 101.0, 101.9, 104.0]),
        ("weekday_and_zone_dates", {}, "2008-04", [100, 101.6, 105.0]),
        ("japanese_quarters", {"freq": "quarter"}, "2021Q1", [100, 101.6, 105.0]),
    ],
)
def test_a_register_gives_its_index_with_the_features_chosen_for_it(case, options, first, right):
    sales = hpi.read_sales(CASES / f"{case}.csv", **options)
    index = hpi.hedonic_index(sales, suggest_features(sales))
    assert str(sales.periods[0]) == first and sales.set_aside.empty
    np.testing.assert_allclose(index.values, right, atol=0.051)


@pytest.mark.parametrize("date", ["계약년월", ["계약년월", "계약일"]])
def test_a_korean_file_asks_for_its_encoding(date):
    with pytest.raises(hpi.InputError, match=r"korean_cp949.csv.*--encoding.*cp949"):
        hpi.read_sales(CASES / "korean_cp949.csv")
    sales = hpi.read_sales(CASES / "korean_cp949.csv", date=date, **KOREAN)
    index = hpi.hedonic_index(sales, hpi.Features(log=["전용면적(m2)"]))
    assert index.values.iloc[-1] == pytest.approx(105.0, abs=0.051)


def test_the_rows_that_price_paid_flags_are_set_aside_unless_screening_is_off():
    lines = (CASES / "price_paid_no_header.csv").read_text().splitlines()
    lines[0], lines[1] = lines[0][:-7] + '"B","A"', lines[1][:-7] + '"A","D"'
    assert hpi.read_sales(save("\n".join(lines))).set_aside["row"].tolist() == [1, 2]
    assert len(hpi.read_sales("sales.csv", screen=False)) == len(lines)


def test_a_file_with_no_header_has_its_columns_named_by_position():
    for content in ("Sales\n" + "\n".join(LINES), workbook(A=rows_of(CLEAN)[1:])):
        sales = hpi.read_sales(save(content))
        assert_clean(sales)
        assert (sales.date, sales.price) == ("column 2", "column 3")
    with pytest.raises(hpi.InputError, match=r"column 3 \(650000\), column 6 \(500000\)"):
        hpi.read_sales(save(",500000\n".join([*LINES, ""])))


def test_files_of_any_form_and_spelling_are_one_table():
    first, second, third = CLEAN[:2], CLEAN[2:4], CLEAN[4:]
    save(first.to_csv(index=False, date_format="%d/%m/%Y", sep=";", decimal=","), "all/1.csv")
    save(workbook(A=rows_of(second.rename(columns=str.upper))), "all/2.xlsx")
    save(gzip.compress(third.iloc[:, ::-1].to_csv(index=False).encode()), "all/3.csv.gz")
    save(b"lock", "all/~$2.xlsx"), save("About", "all/README.md")
    for paths in ("all", ["all/1.csv", Path("all/2.xlsx"), "all/3.csv.gz", "all/1.csv"]):
        sales = hpi.read_sales(paths, property_id="parcel")
        assert_clean(sales)
        assert sales.table.index[[0, -1]].tolist() == [("1.csv", 2), ("3.csv.gz", 3)]
    assert hpi.read_sales("all").source == "all"


def test_an_id_is_the_same_in_a_file_of_numbers_and_in_one_of_text():
    save(CLEAN[:3].assign(parcel=[7, None, 8]).to_parquet(), "a.parquet")
    save(CLEAN[3:].assign(parcel=[7, 9, 8]).to_csv(index=False), "b.csv")
    sales = hpi.read_sales(["a.parquet", "b.csv"], property_id="parcel")
    assert sales.home_codes.tolist() == [0, -1, 1, 0, 2, 1]


def test_sales_in_two_overlapping_downloads_count_once():
    save(CLEAN[:4].to_csv(index=False), "a.csv"), save(CLEAN[3:].to_csv(index=False), "b.csv")
    sales = hpi.read_sales(["a.csv", "b.csv"])
    assert sales.table["price"].tolist() == CLEAN["price"].tolist()
    assert sales.set_aside.to_numpy().tolist() == [[("b.csv", 2), "also in an earlier file"]]


def test_a_later_download_may_revise_and_add_sales_and_spell_them_otherwise():
    day = pd.DataFrame({"price": [200_000, 200_000, 300_000, 410_000], "area": [50, 60, 70, 80]})
    first = pd.concat([day.assign(date=pd.Timestamp(2020, month, 25)) for month in (1, 2)])
    late = pd.DataFrame({"price": [200_000], "area": [55], "date": first["date"].max()})
    second = pd.concat([late, first[4:].replace({"area": {80: 85}})]).assign(note="new column")
    second["price"] = second["price"].map("${:,}".format)
    save(first.to_csv(index=False), "a.csv")
    save(second.to_csv(index=False, date_format="%m/%d/%Y"), "b.csv")
    sales = hpi.read_sales(["a.csv", "b.csv"], screen=False)
    assert sales.table["area"].tolist() == [*first["area"], 55]


def test_towns_whose_round_prices_coincide_are_no_overlap():
    for seed, name in enumerate(["a.csv", "b.csv"]):
        prices = np.random.default_rng(seed).lognormal(12.5, 0.3, 1200).round(-4)
        table = pd.DataFrame({"date": ["2020-01", "2020-02"] * 600, "price": prices})
        table.to_csv(name, index=False)
    assert len(hpi.read_sales(["a.csv", "b.csv"], screen=False)) == 2400


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("period,index\n2017-01,100\n", "b.csv has other columns.*pandas.merge"),
        (TEXT.replace("price", "paid"), "b.csv has nothing in 'price'"),
        (changed(price="12k"), r"'12k' \(b.csv, line 2\)"),
        (changed(price=CLEAN["price"] // 1000), "different units.* in b.csv, but .* in a.csv"),
        (TEXT + "1,2,3,4,5,6\n", "b.csv: Line 8"),
    ],
)
def test_a_file_that_does_not_go_with_the_others_is_named(second, cause):
    with pytest.raises(hpi.InputError, match=cause):
        hpi.read_sales([save(TEXT, "a.csv"), save(second, "b.csv")], price="price")


@pytest.mark.parametrize(
    ("parts", "options", "freq"),
    [
        ({"day": DATES.day, "month": DATES.month, "year": DATES.year}, {}, "D"),
        ({"Year_Built": 1990, "Mo_Sold": DATES.month, "Year_Sold": DATES.year}, {}, "M"),
        ({"Month": DATES.month_name(), "Year": DATES.year}, {"date": "year"}, "M"),
        ({"sale year": DATES.year, "sale quarter": DATES.quarter}, {}, "Q"),
        ({"kk": DATES.month, "vuosi": DATES.year}, {"date": ["kk", "vuosi"]}, "M"),
        ({"y": DATES.year % 100, "m": DATES.month}, {"date": [*"ym"], "date_format": "%y-%m"}, "M"),
    ],
)
def test_a_date_may_be_spread_over_columns(parts, options, freq):
    table = CLEAN.drop(columns="sale_date").assign(**parts)
    sales = hpi.read_sales(save(table.to_csv(index=False)), **options)
    assert sales.table[sales.date].tolist() == DATES.to_period(freq).dt.start_time.tolist()
    assert hpi.read_sales("sales.csv", **sales.origin.options).table.equals(sales.table)


def test_another_date_beside_the_year_and_month_of_sale_is_not_taken_unasked():
    table = CLEAN.rename(columns={"sale_date": "listed"}).assign(YrSold=2019, MoSold=DATES.month)
    with pytest.raises(hpi.InputError, match="Choose from: listed, YrSold"):
        hpi.read_sales(save(table.to_csv(index=False)))


def test_a_year_is_never_taken_for_january_nor_a_quarter_for_a_month():
    save("vuosi,osa,price\n2017,4,100000\n2018,1,110000\n")
    with pytest.raises(hpi.InputError, match="months or quarters"):
        hpi.read_sales("sales.csv", date=["vuosi", "osa"])
    with pytest.raises(hpi.InputError, match=r"years alone.*--freq"):
        hpi.read_sales("sales.csv", date="vuosi", date_format="%Y")
    assert len(hpi.read_sales("sales.csv", "vuosi", date_format="%Y", freq="year").periods) == 2


@pytest.mark.parametrize(
    ("cells", "form"),
    [
        (["Sat Apr 01 00:00:00 EDT 2017", "Mon Oct 01 23:00:00 GMT+01:00 2018"], None),
        (["Sat, 01 Apr 2017 09:30:00 +0100", "Monday, 1 October 2018"], None),
        (["2017-04-01 UTC", "2018-10-01 (Mon)"], None),
        (["2017年第２四半期", "2018년 4분기"], None),
        (["2Q2017", "4th quarter 2018"], None),
        (["2017년 4월 1일", "2018年10月1日"], None),
        (["1 de abril de 2017", "1 de octubre de 2018"], None),
        (["1 апреля 2017 г.", "1 октября 2018 г."], None),
        (["1. huhtikuuta 2017", "1. lokakuuta 2018"], None),
        (["avr. 2017", "oct. 2018"], None),
        ([201704, 201810], None),
        ([2017.04, 2018.10], None),
        ([2017.25, 2018.75], "decimal"),
        ([2017.247, 2018.748], "decimal"),
    ],
)
def test_more_spellings_of_dates(cells, form):
    dates = parse_dates(pd.Series(cells), form)
    assert dates.dt.strftime("%Y-%m-%d").tolist() == ["2017-04-01", "2018-10-01"]


@pytest.mark.parametrize("cells", [["2013.25", "2013.5", "2013.75"], ["201104", "201210"]])
def test_numbers_that_could_be_other_dates_need_a_format(cells):
    with pytest.raises(hpi.InputError, match="--date-format"):
        parse_dates(pd.Series(cells))


@pytest.mark.parametrize(
    ("where", "lines"),
    [
        ("town == 'zürich'", [2, 4]),
        ("town = \"None\" OR town = 'St. Gallen, Ost'", [3, 6, 7]),
        ("town not in ['NA', 'None'] & price > 400000", [2, 6]),
        ("80 < `Floor area` <= 120 and not parcel == '012'", [2, 4]),
        ("sale_date <= 2017", [2, 3, 4, 5]),
        ("sale_date == '2017Q1' or sale_date > '2018-06'", [2, 3, 7]),
    ],
)
def test_where_keeps_the_rows_that_meet_it(where, lines):
    save(changed(sale_date=DATES.strftime("%d/%m/%Y"), price=CLEAN["price"].map("${:,}".format)))
    sales = hpi.read_sales("sales.csv", where=where)
    assert sales.table.index.tolist() == lines
    assert sales.table["sale_date"].tolist() == CLEAN["sale_date"][np.subtract(lines, 2)].tolist()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("open('made', 'w')", "Cannot read"),
        ("town == open('made', 'w')", "Cannot read"),
        ("price.to_csv('made') > 0", "Cannot read"),
        ("price > 9**9**9", "Cannot read"),
        ("not " * 2000 + "price > 0", "Cannot read"),
        ("town == Bern", "in quotes"),
        ("twon == 'NA'", "Did you mean 'town'"),
        ("town != 'Zurich'", "Did you mean 'Zürich'"),
        ("town > 3", "holds labels"),
        ("sale_date > '1/4/2017'", "Write a date as"),
        ("price < 0", "None of the 6 rows"),
    ],
    ids=range(11),
)
def test_where_runs_no_code_and_refuses_a_slip(where, cause):
    with pytest.raises(hpi.InputError, match=cause):
        hpi.read_sales(save(TEXT), where=where)
    assert not Path("made").exists()


SIGNS = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])
COMPARISONS = st.builds("{} {} {}".format, st.sampled_from("ab"), SIGNS, st.integers(-1, 3))


@given(
    st.recursive(
        COMPARISONS,
        lambda part: (
            st.builds("not ({})".format, part)
            | st.builds("({} {} {})".format, part, st.sampled_from(["and", "or"]), part)
        ),
        max_leaves=4,
    )
)
def test_where_agrees_with_pandas(condition):
    table = pd.DataFrame({"a": [0, 1, 2, np.nan, 1], "b": [2, 1, 0, 1, -1]})
    assert rows_where(table, condition).tolist() == table.eval(condition).tolist()


LONG_IDS = [10**17 + 1, 10**17 + 2, None, 10**17 + 1, 10**17 + 3, 10**17 + 2]


def test_long_ids_beside_a_blank_stay_apart():
    table = CLEAN.assign(parcel=pd.array(LONG_IDS, dtype="Int64"))
    as_text = CLEAN.assign(parcel=[id and str(id) for id in LONG_IDS])
    for content in (table.to_parquet(), table.to_csv(index=False), workbook(A=rows_of(as_text))):
        sales = hpi.read_sales(save(content), property_id="parcel", screen=False)
        assert sales.home_codes.tolist() == [0, 1, -1, 0, 2, 1]


def test_long_ids_that_were_saved_as_floats_are_refused():
    table = CLEAN.assign(parcel=pd.Series(LONG_IDS, dtype=float))
    for content in (table.to_parquet(), table.to_csv(index=False), workbook(A=rows_of(table))):
        with pytest.raises(hpi.InputError, match="rounded the ids"):
            hpi.read_sales(save(content), property_id="parcel")


def test_parquet_keeps_its_types_and_may_hold_outlines():
    grades = pd.Categorical([*"babbab"], ["b", "a"], ordered=True)
    table = hpi.read_sales(save(CLEAN.assign(grade=grades, outline=b"\xff").to_parquet())).table
    assert table["grade"].dtype == grades.dtype and table["outline"].isna().all()


@pytest.mark.parametrize(
    ("wording", "is_duration"),
    [
        ("{} years {:02} months", True),
        ("築{}年{}ヶ月", True),
        ("{} Jahre, {} Mon.", True),
        ("{} TO {:02}", False),
        ("19{}年{}月", False),
        ("{0} Avenue {2}, {1} fl", False),
    ],
)
def test_years_and_months_in_words_are_a_number(wording, is_duration):
    months = np.arange(700, 760)
    text = [wording.format(*divmod(n, 12), "ABCDE"[n % 5]) for n in months]
    read = read_values(save(pd.DataFrame({"x": text, "y": 1}).to_csv(index=False)))["x"]
    assert read.tolist() == (pytest.approx(months / 12) if is_duration else text)


def test_a_unit_in_any_language_is_dropped_from_measurements_but_not_from_labels():
    table = pd.DataFrame({"x": [f"{n},5 кв.м" for n in range(60)], "y": ["3 ROOM", "4 ROOM"] * 30})
    read = read_values(save(table.to_csv(index=False)))
    assert read["x"].tolist() == list(np.arange(60) + 0.5) and set(read["y"]) == set(table["y"])


def test_a_file_of_homes_may_have_one_column():
    assert read_values(save("rooms\n3\n\n4\n"))["rooms"].to_dict() == {2: 3, 4: 4}


def archive(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def sheet_of(cells, shared=""):
    real = zipfile.ZipFile(io.BytesIO(workbook(A=[["a"]])))
    sheet = f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
    texts = f"<sst><si><t>{shared}</t></si></sst>"
    parts = {"xl/sharedStrings.xml": texts, "xl/worksheets/sheet1.xml": sheet}
    return archive({name: real.read(name) for name in real.namelist()} | parts)


def open_document(text, rows):
    cell = (
        f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    )
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="A">{row}</table:table>',
        }
    )


def parquet_sharing(text, rows):
    column = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])
    pyarrow.parquet.write_table(
        pa.table({"note": column}), file := io.BytesIO(), store_schema=False
    )
    return file.getvalue()


NOT_READ = {
    "picture": lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR,,\n,",
    "PDF": lambda: b"%PDF-1.7\n1 0 obj,\n",
    "web page": lambda: "<!DOCTYPE html>\n<p>Sign in, please</p>",
    "JSON": lambda: CLEAN[["parcel", "price"]].to_json(orient="records"),
    "binary": lambda: np.random.default_rng(0).bytes(3000),
    "zip archive.*a.csv": lambda: archive({"a.csv": TEXT}),
    "5,001 columns": lambda: "a," * 5000 + "a\n" + "1," * 5000 + "1\n",
    "5,000,000 characters in one cell": lambda: changed(town=["x" * 5_000_000, *"abcde"]),
    r"one cell of 'town' \(line 2\)": lambda: changed(town=["x" * 200_000, *"abcde"]),
    r"one cell of 'town' \(row 1\)": lambda: CLEAN.assign(town="x" * 200_000).to_parquet(),
    "sheet is too large": lambda: sheet_of('<c r="XFD1048576"><v>1</v></c>'),
    "200,000,000 bytes": lambda: sheet_of('<c t="s"><v>0</v></c>' * 10_000, "x" * 30_000),
    "limit is 20,000,000 cells": lambda: open_document("x" * 30_000, 10_000),
    "3,000,000,000 bytes": lambda: parquet_sharing("x" * 30_000, 100_000),
    "packed file of this size": lambda: gzip.compress((b"x" * 9_999 + b"\n") * 100) * 300,
}


@pytest.mark.parametrize("cause", NOT_READ)
def test_what_is_no_table_or_too_large_is_named_with_the_cause(cause):
    with pytest.raises(hpi.InputError, match=f"^sales.csv: .*{cause}"):
        hpi.read_sales(save(NOT_READ[cause]()))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id\n007\n\nNA\n", {2: ["007"], 4: ["NA"]}),
        ("id,name\n", {}),
        ('1;2020\n#1\n-;"a,\nb"\n3;c;\n', {2: ["#1", ""], 3: ["-", "a,\nb"], 5: ["3", "c"]}),
        ('"id"\t"a, b, c"\n"1"\t"2"'.encode("utf-16"), {2: ["1", "2"]}),
        ("id,note\n1,Très bien".encode("cp1252"), {2: ["1", "Très bien"]}),
        (workbook(A=[["id", "name"], [7, "Ann"], ["s2"]]), {2: [7, "Ann"], 3: ["s2", ""]}),
    ],
    ids=range(6),
)
def test_a_typed_list_has_its_header_first_and_may_have_short_rows(content, rows):
    table = read_table(save(content), header_first=True)
    assert table.fillna("").T.to_dict("list") == rows


def test_a_postcode_is_not_read_as_years_and_months():
    table = hpi.read_sales(CASES / "price_paid_no_header.csv").table
    assert table["Postcode"].iloc[0] == "LS17 2AB"
