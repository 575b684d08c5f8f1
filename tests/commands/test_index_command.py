"""`hpi-teach index`, from its options to the files that it writes."""

import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from paths import ROOT

import hpi_teach as hpi
from hpi_teach.cli import main
from hpi_teach.course.practice import practice_file

REFERENCE = pd.read_csv(ROOT / "tests/reference/seattle_monthly.csv")
TINY = "date,price,home\n2020-01-15,100000,a\n2020-02-15,110000,a\n2020-04-15,130000,a\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.csv").write_text(TINY)


def index(options):
    assert main(["index", *options.split(), "--out", "index.csv"]) == 0
    return pd.read_csv("index.csv", dtype={"market": str, "period": str})


@pytest.mark.slow
def test_by_default_there_is_one_network_for_both_neural_indices(capsys, monkeypatch):
    fits, fit = [], hpi.TwoBranchNetwork.fit
    monkeypatch.setattr(
        hpi.TwoBranchNetwork, "fit", lambda *args, **more: fits.append(1) or fit(*args, **more)
    )
    table = index(f"{practice_file()} --sale-id deed --plot index.png --report index.html")
    assert list(table) == ["method", "market", "period", "index", "lower", "upper", "sales"]
    assert table["method"].unique().tolist() == ["residual", "attributional", "hedonic"]
    assert set(table["market"]) == {"all"} and len(fits) == 1
    assert table.groupby("method")["sales"].sum().tolist() == [5_368] * 3
    assert (table["lower"] <= table["index"]).all() and (table["index"] <= table["upper"]).all()
    values = table.pivot(index="period", columns="method", values="index")
    assert values.loc["2010-01"].tolist() == [100] * 3
    assert values.loc["2016-12"].between(140, 170).all()
    np.testing.assert_allclose(values["attributional"], values["residual"], rtol=1e-4)
    assert plt.imread("index.png").std() > 0
    assert "SHAP value" in Path("index.html").read_text("utf-8")
    assert f"hedonic: {values['hedonic'].iloc[-1]:.1f} in 2016-12" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("median", "median"),
        ("hedonic_ols", "hedonic --numeric tot_sf,beds --numeric baths"),
        ("hedonic_ols_log_sqft", "hedonic --features tot_sf,beds,baths"),
        ("hedonic_ols", "hedonic --features tot_sf,beds,baths --numeric TOT_SF"),
        ("hedonic_huber", "hedonic --numeric tot_sf,beds,baths --estimator robust"),
        ("repeat_ols_all_pairs", "repeat-sales --pairing all"),
        ("repeat_ols_min_gap_12", "repeat-sales --min-gap 12"),
    ],
)
def test_options_give_the_reference_indices(column, options):
    expected = 100 * REFERENCE[column] / REFERENCE[column][0]
    np.testing.assert_allclose(
        index(f"--no-screen --method {options}")["index"], expected, atol=1e-3
    )


def test_weights_come_from_a_column_of_the_file():
    table = hpi.datasets.seattle()[["sale_date", "sale_price", "tot_sf", "beds", "baths"]]
    table.assign(weight=1 / table["tot_sf"]).to_parquet("sales.parquet")
    found = index("sales.parquet --method hedonic --numeric tot_sf,beds,baths --weights weight")
    np.testing.assert_allclose(found["index"], REFERENCE["hedonic_weighted"], atol=1e-3)


def test_an_empty_month_has_no_value_unless_it_is_filled(capsys):
    options = "tiny.csv --id home --method hedonic,median --method repeat-sales"
    table = index(options)
    np.testing.assert_allclose(table["index"], [100, 110, np.nan, 130] * 3)
    assert table["sales"].tolist() == [1, 1, 0, 1] * 3
    assert "No value: 2020-03" in capsys.readouterr().out
    march = index(f"{options} --fill").query("period == '2020-03'")
    np.testing.assert_allclose(march["index"], np.sqrt(110 * 130))
    assert "Most periods" not in capsys.readouterr().out
    index("tiny.csv --method median --freq week")
    assert "Most periods have no sale" in capsys.readouterr().out


@pytest.mark.slow
def test_a_messy_file_is_summarised_and_its_features_are_chosen(capsys):
    options = f"{practice_file()} --sale-id deed --freq quarter --method hedonic"
    rough = index(options)["index"]
    shown = " ".join(capsys.readouterr().out.split())
    for part in [
        "Sales used: 5,368",
        "27 repeated sale id",
        "2010-01-04 to 2016-12-27 (column 'Date')",
        "504,750 (column 'Price')",
        "chosen for you",
        "numeric Age log Area m2 ordinal Grade categorical District Not features:",
    ]:
        assert part in shown
    assert index(f"{options} --smooth")["index"].diff().std() < rough.diff().std()
    assert not np.allclose(index(f"{options} --no-features")["index"], rough, atol=1)


def test_the_columns_that_were_not_chosen_are_shown(capsys):
    index(f"{practice_file()} --method hedonic --id Parcel --sale-id Deed")
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "Not features:" in line]
    assert "Price per m2 (refused or in doubt)" in line
    assert "Grade" not in line and "Parcel" in line and "Deed" in line


@pytest.mark.parametrize(("is_own", "name"), [(True, "Grade"), (False, "latitude")])
def test_one_chosen_feature_can_be_dropped(capsys, is_own, name):
    def chosen(more=""):
        index(f"{practice_file() if is_own else ''} --method hedonic --freq year {more}")
        shown = capsys.readouterr().out
        return set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^  [a-z]+ +(.*)", shown))))

    assert chosen() ^ chosen(f"--without {name.upper()}") == {name}


def test_a_file_with_an_id_and_no_features_is_sent_to_repeat_sales(capsys):
    index("tiny.csv --id home --method hedonic --report r.html")
    assert "repeat sales is the method" in capsys.readouterr().out
    assert "repeat sales is the method" in Path("r.html").read_text("utf-8")


@pytest.mark.slow
def test_the_seed_decides_the_forest():
    options = f"{practice_file()} --freq year --method forest --seed"
    first, again, other = (index(f"{options} {seed}") for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_options_for_reading_reach_the_reader():
    text = "when;paid;town\n01/02/2020;187.432;Łódź\n01/03/2020;374.864;Łódź\n"
    Path("sales.csv").write_text(text, encoding="cp1250")
    options = "--date when --price paid --date-format %d/%m/%Y --decimal , --encoding cp1250"
    table = index(f"sales.csv {options} --by town --method median")
    assert table[["market", "period", "index"]].to_numpy().tolist()[2:] == [
        ["Łódź", "2020-02", 100],
        ["Łódź", "2020-03", 200],
    ]


def test_a_market_states_its_own_base_and_stays_text_in_a_spreadsheet(capsys):
    Path("tiny.csv").write_text(TINY + "2020-02-15,200000,=1+1\n2020-04-15,300000,=1+1\n")
    table = index("tiny.csv --method median --by home").query('market == "\'=1+1"')
    np.testing.assert_allclose(table["index"], [np.nan, 100, np.nan, 150])
    assert "another base: =1+1 (2020-02)" in capsys.readouterr().out


@pytest.fixture
def register():
    """Seattle in a file for each year, beside an official index, consumer prices and a stock."""
    columns = ["sale_date", "sale_price", "tot_sf", "bldg_grade", "use_type"]
    table = hpi.datasets.seattle()[columns].iloc[::8]
    Path("years").mkdir()
    for year, rows in table.groupby(table["sale_date"].dt.year):
        rows.to_csv(f"years/{year}.csv", index=False)
    Path("official.csv").write_text("year,all,flats\n2010,80,1\n2011,77,2\n2012,81,3\n")
    months = pd.period_range("2010-01", "2016-12", freq="M")
    pd.Series(1.002 ** np.arange(84), months.rename("month"), name="cpi").to_csv("cpi.csv")
    table[columns[2:4]].assign(use_type="townhouse").head(99).to_csv("homes.csv", index=False)
    return hpi.Sales(table, "sale_date", "sale_price", freq="quarter")


@pytest.mark.slow
def test_the_back_test_is_printed_and_reported(capsys):
    index("--freq year --method repeat-sales --estimator arithmetic --backtest --report r.html")
    verdict = capsys.readouterr().out.split("Back-test:\n")[1].splitlines()[0]
    assert "held-out resales" in verdict
    assert verdict in BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser").text


@pytest.mark.slow
def test_the_offices_steps_give_what_they_give_in_python(register, capsys):
    options = (
        "years --freq quarter --method rolling,median --window 3 --by use_type --stock homes.csv"
    )
    options += " --features tot_sf --deflate cpi.csv --seasonally-adjust --base 2015 --change year"
    table = index(f"{options} --official official.csv --official-column all --report index.html")
    expected = hpi.rolling_index(register, ["tot_sf"], 3, "use_type").local["townhouse"]
    expected = expected.deflate("cpi.csv").seasonally_adjusted().rebase(2015)
    found = table.head(28)
    assert set(found["method"]) == {"rolling, housing stock, real, seasonally adjusted"}
    np.testing.assert_allclose(found[["index", "lower"]], expected.to_frame().iloc[:, :2])
    np.testing.assert_allclose(found["change_upper"], expected.change(4)["upper"], atol=1e-6)
    gap = hpi.error_against(expected, hpi.read_index("official.csv", column="all"))
    assert f"Gap to official.csv: {gap:.2f}%" in capsys.readouterr().out
    made = {}
    exec(
        BeautifulSoup(Path("index.html").read_text("utf-8"), "html.parser").find(id="script").text,
        made,
    )
    np.testing.assert_allclose(made["indices"][0].values, expected.values)


def test_a_stock_of_homes_is_priced_with_the_features_that_it_has(register, capsys):
    pd.read_csv("homes.csv")[["tot_sf"]].to_csv("homes.csv", index_label="id")
    table = index("years --freq year --method imputation --stock homes.csv --compare")
    sales = hpi.Sales(register.table, "sale_date", "sale_price", freq="year")
    expected = hpi.imputation_index(sales, ["tot_sf"], homes=pd.read_csv("homes.csv"))
    np.testing.assert_allclose(table["index"], expected.values)
    assert "assistive %" in capsys.readouterr().out


@pytest.mark.slow
def test_each_year_is_added_to_the_same_table(register, capsys):
    options = "--freq quarter --features tot_sf --where bldg_grade>6"
    first = index(f"years/2010.csv years/2011.csv {options} --method hedonic --base 2011")
    second = index(f"years/2011.csv years/2012.csv {options} --extend index.csv")
    pd.testing.assert_frame_equal(second.head(8), first, check_exact=True)
    assert len(second) == 12 and second["sales"].iloc[-1] < register.counts["2012Q4"]
    assert index(f"years/2011.csv years/2012.csv {options} --extend index.csv").equals(second)
    for wrong, cause in [("--deflate cpi.csv", "was written"), ("--base 2012", "2011 = 100")]:
        assert main(["index", "years", *f"{options} {wrong} --extend index.csv".split()]) == 1
        assert cause in capsys.readouterr().err


def test_methods_far_apart_are_the_first_finding(capsys):
    sales, _ = hpi.simulate_market(3000, mix_drift=0.7, freq="year")
    sales.table.to_csv("sales.csv", index=False)
    index("sales.csv --freq year --method median,hedonic --features tot_sf,bldg_grade,area")
    assert capsys.readouterr().out.split("\n\n")[1].startswith("The methods disagree")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("absent.csv", "Cannot read absent.csv"),
        ("tiny.csv --method hedonik", "Did you mean 'hedonic'"),
        ("tiny.csv --freq monthly", "Did you mean 'month'"),
        ("tiny.csv --estimator robst", "Did you mean 'robust'"),
        ("tiny.csv --features hom", "Did you mean 'home'"),
        ("tiny.csv --method median --features hom", "Did you mean 'home'"),
        ("tiny.csv --by hom", "Did you mean 'home'"),
        ("tiny.csv --log home", "list it as categorical"),
        ("tiny.csv --features price", "is the price"),
        ("tiny.csv --features home --no-features", "--no-features"),
        ("tiny.csv --features home --without home", "--without"),
        ("tiny.csv --without hom", "Did you mean 'home'"),
        ("tiny.csv --location home", "two columns"),
        ("tiny.csv --freq year", "one period"),
        ("tiny.csv --method repeat-sales", "--id"),
        ("tiny.csv --min-gap 6", "--min-gap needs --method repeat-sales"),
        ("tiny.csv --method median --estimator robust", "--estimator needs"),
        ("tiny.csv --look-up", "--look-up needs --report"),
        ("tiny.csv --seed -1", "--seed"),
        ("tiny.csv --window 3", "--window needs --method rolling"),
        ("tiny.csv --method median --base 2020", "whole of 2020"),
        ("tiny.csv --method median --stock tiny.csv", "--stock needs --by"),
        ("tiny.csv --extend tiny.csv", "a table that --out wrote"),
        ("tiny.csv --official index.csv", "would replace the official index"),
        ("tiny.csv --method median --seasonally-adjust", "3 years"),
        ("--sheet Sales", "--sheet says how to read a FILE"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_an_earlier_result(capsys, options, cause):
    Path("index.csv").write_text("earlier")
    assert main(["index", *options.split(), "--out", "index.csv"]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert Path("index.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out folder/../tiny.csv", "would replace the sales"),
        ("--out absent/index.csv", "Cannot write"),
        ("--plot folder", "not a file"),
        ("--plot index.docx", "should end in"),
        ("--report index.csv", "should end in"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(capsys, options, cause):
    Path("folder").mkdir()
    assert main(["index", "tiny.csv", *options.split()]) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and printed.out == ""
    assert Path("tiny.csv").read_text() == TINY


def test_an_interruption_while_writing_leaves_the_earlier_file_whole(monkeypatch):
    def write_half(path, content):
        path.write_text("method,mar")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", write_half)
    Path("index.csv").write_text("earlier")
    assert main(["index", "tiny.csv", "--method", "median", "--out", "index.csv"]) == 130
    assert Path("index.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["index.csv", "tiny.csv"]


@pytest.mark.parametrize(
    ("options", "unused"),
    [("--help", "pandas"), ("tiny.csv --method hedonic --report index.html", "tensorflow")],
)
@pytest.mark.slow
def test_heavy_libraries_load_only_when_needed(options, unused):
    command = [sys.executable, "-X", "importtime", "-m", "hpi_teach", "index", *options.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "argparse" in imports and unused not in imports


def test_the_index_is_saved_though_the_sales_are_too_few_for_a_back_test(capsys):
    assert index("tiny.csv --method median --backtest")["index"].iloc[-1] == 130
    assert "No back-test. " in capsys.readouterr().out
