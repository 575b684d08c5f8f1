"""Files as registers and statistical offices write them, and advice that works when followed."""

import re
from contextlib import suppress

import pandas as pd
import pytest
from paths import CASES

import hpi_teach as hpi
from hpi_teach.data.parsing.dates import parse_dates


def changed(tmp_path, name, old, new):
    """A copy of a case, with a regular expression replaced in each line."""
    text = re.sub(old, new, (CASES / name).read_text("utf-8"), flags=re.MULTILINE)
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "set_aside"),
    [
        ("word_before_date", 0),
        ("word_before_price", 0),
        ("one_stray_word_in_dates", 1),
        ("price_and_price_change", 0),
        ("header_one_short", 0),
    ],
)
def test_a_scraped_file_gives_its_true_index(name, set_aside):
    sales = hpi.read_sales(CASES / f"{name}.csv")
    index = hpi.hedonic_index(sales, hpi.Features(log=[sales.table.columns[2]]))
    assert (len(sales), len(sales.set_aside)) == (480 - set_aside, set_aside)
    assert index.values.iloc[-1] == pytest.approx(112.2, abs=0.5)


@pytest.mark.parametrize(
    "form", ["Sold on %Y-%m-%d", "Sold: %b %d, %Y", "%d.%m.%Y (verkauft)", "Продано %d.%m.%Y"]
)
def test_a_word_that_all_dates_share_is_no_part_of_them(form):
    days = pd.Series(pd.date_range("2020-01-01", periods=40, freq="9D"))
    assert (parse_dates(days.dt.strftime(form)) == days).all()


def test_a_shared_word_does_not_turn_quarters_into_months():
    with pytest.raises(hpi.InputError):
        parse_dates(pd.Series([f"trimestre {quarter} 2020" for quarter in "1234"]))


def test_a_spare_field_that_may_have_shifted_the_columns_is_refused(tmp_path):
    for row in ["2020-0{0}-15,25{0},000,UK", "{0},2020-0{0}-15,250000,t{0}"]:
        lines = ["date,price,place", *(row.format(month) for month in range(1, 7))]
        (tmp_path / "sales.csv").write_text("\n".join(lines))
        with pytest.raises(hpi.InputError, match="Line 2 has 4 fields"):
            hpi.read_sales(tmp_path / "sales.csv")


@pytest.mark.parametrize("order", [1, -1])
def test_price_paid_updates_correct_and_delete(order):
    paths = [CASES / "price_paid_year.csv", CASES / "price_paid_update.csv"]
    last = pd.concat(pd.read_csv(path, header=None) for path in paths).groupby(0).last()
    standing = last[(last[15] != "D") & (last[14] == "A")]
    table = hpi.read_sales(paths[::order]).table
    assert sorted(zip(table["Transaction id"], table["Price"], strict=True)) == [
        *standing[1].items()
    ]


def test_a_price_paid_report_is_read_as_the_bulk_file_is(tmp_path):
    expected = pd.read_csv(CASES / "price_paid_report.csv").query("transaction_category == 'A'")
    bare = changed(tmp_path, "price_paid_report.csv", r"^unique_id.*\n", "")
    for path in (CASES / bare.name, bare):
        sales = hpi.read_sales(path)
        assert sales.table[sales.price].tolist() == expected["price_paid"].tolist()
        assert sales.column("PAON").astype(int).tolist() == expected["paon"].tolist()


def test_a_price_paid_report_keeps_its_flags_under_a_retyped_header(tmp_path):
    path = changed(tmp_path, "price_paid_report.csv", "transaction_c", "Transaction C")
    assert hpi.read_sales(path).set_aside.equals(hpi.read_sales(CASES / path.name).set_aside)


def test_a_price_paid_report_whose_first_sale_is_on_the_line_of_the_header(tmp_path):
    path = tmp_path / "report.csv"
    rows = [f'"{month}00000","2020-0{month}-15","http://x"\n' for month in (1, 2, 3)]
    path.write_text("price_paid,deed_date,linked_data_uri" + "".join(rows))
    prices = hpi.read_sales(path).table["price_paid"]
    assert prices.to_dict() == {1: 100_000, 2: 200_000, 3: 300_000}


def test_a_file_with_no_header_whose_months_are_six_digits(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("".join(f"east,1993,20170{month},20{month}000\n" for month in (5, 6, 7)))
    assert [*map(str, hpi.read_sales(path).periods)] == ["2017-05", "2017-06", "2017-07"]


def test_levels_with_three_decimals():
    assert hpi.read_index(CASES / "cpi_three_decimals.csv").values.iloc[0] == pytest.approx(231.407)


def test_flagged_levels_are_read_and_no_figure_vanishes(tmp_path):
    values = hpi.read_index(CASES / "eurostat_flags.tsv").values
    assert values.count() == 15
    assert values[["2015Q2", "2017Q4"]].tolist() == pytest.approx([101.5, 114.5])
    with pytest.raises(hpi.InputError, match="1O2"):
        hpi.read_index(changed(tmp_path, "eurostat_flags.tsv", "102.80", "1O2.80"))


def test_a_footnote_on_a_price():
    table = pd.DataFrame({"day": ["2020-01", "2020-02"], "price": ["250,000*", "260,000 (p)"]})
    assert hpi.Sales(table, "day", "price").table["price"].tolist() == [250_000, 260_000]


def test_the_advice_leads_to_one_place_in_a_file_of_many():
    path = CASES / "fhfa_master.csv"
    with pytest.raises(hpi.InputError, match="--official-where") as refusal:
        hpi.read_index(path)
    where = re.search('"(.*)"', str(refusal.value))[1]
    with pytest.raises(hpi.InputError, match="index_nsa, index_sa"):
        hpi.read_index(path, where=where)
    values = hpi.read_index(path, column="index_nsa", where=where).values
    assert len(values) == 16 and values["2014Q2"] == pytest.approx(203.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dates", "prices"),
    [
        (["01/04/2017", "01/05/2017", "02/06/2017"], None),
        (["Sold 01/04/2017", "Sold 01/05/2017", "Sold 02/06/2017"], None),
        (["Sat 01-04-2017", "Mon 01-05-2017", "Fri 02-06-2017"], None),
        (["1.4.17", "1.5.17", "2.6.17"], None),
        (["Apr-17", "May-17", "Jun-17"], None),
        (["170401", "170501", "170602"], None),
        (["42826", "42856", "42888"], None),
        (["2017.25", "2017.33", "2017.42"], None),
        (None, ["187.432", "190.125", "201.777"]),
    ],
)
def test_a_value_that_an_error_offers_reads_the_file(tmp_path, dates, prices):
    table = {"date": dates or ["2017-04", "2017-05", "2017-06"], "price": prices or [2e5] * 3}
    pd.DataFrame(table).to_csv(path := tmp_path / "sales.csv", index=False)
    with pytest.raises(hpi.InputError) as refusal:
        hpi.read_sales(path)
    option = re.search(r"(\w+) \(--", str(refusal.value))[1]
    starts = set()
    for offered in re.findall('"(.*?)"', str(refusal.value)):
        with suppress(hpi.InputError):
            starts.add(tuple(map(str, hpi.read_sales(path, **{option: offered}).periods)))
    assert ("2017-04", "2017-05", "2017-06") in starts


def test_a_spare_field_that_is_one_word_or_blank_is_ignored(tmp_path):
    rows = [
        f"2020-0{1 + day % 2}-{day},{day}0000,{'' if day % 4 == 0 else 'link'}"
        for day in range(10, 30)
    ]
    (tmp_path / "sales.csv").write_text("\n".join(["date,price", *rows]))
    prices = hpi.read_sales(tmp_path / "sales.csv").table["price"]
    assert sorted(prices) == [10_000 * day for day in range(10, 30)]
