"""`hpi-teach value`, and the report's search for one home."""

from functools import partial
from pathlib import Path

import browser
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from hpi_teach.cli import main

HOMES = """Ref;Size;Town;Bought;Price paid;note
007;100;north;15/01/2018;100.000;=1+1
008;50;South;;;
009;80;Atlantis;;;
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A square metre costs 1,000 in 2018, or 2,000 in the south, and gains 10% a year."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    homes = pd.DataFrame(
        {"size": random.integers(40, 140, 400), "floor": random.integers(0, 5, 400)}
    )
    homes = homes.assign(
        town=np.resize(["North", "South"], 400), address=homes.index.map("{} <Elm> Road".format)
    )
    sales = homes.sample(1200, replace=True, random_state=0)
    years = random.integers(0, 4, len(sales))
    worth = 1000 * sales["size"] * 1.1**years * np.where(sales["town"] == "South", 2, 1)
    sales["date"] = [
        f"{2018 + year}-{month:02}-15"
        for year, month in zip(years, np.resize(range(1, 13), 1200), strict=True)
    ]
    sales["price"] = (worth * random.lognormal(0, 0.03, len(sales))).round()
    sales.to_csv("sales.csv", index=False)
    Path("homes.csv").write_text(HOMES)
    return sales


def value(options):
    return main(["value", "sales.csv", "--freq", "year", *options.split()])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "growth"),
    [("--out v.xlsx --id address", 1.1**3), ("--out v.csv --period 2019", 1.1)],
)
def test_homes_are_valued_in_the_period_and_keep_their_columns(options, growth, capsys):
    assert value(f"--homes homes.csv {options}") == 0
    read = partial(pd.read_excel, engine="openpyxl") if "xlsx" in options else pd.read_csv
    table = read(options.split()[1], dtype={"Ref": str})
    assert list(table)[:9] == [*HOMES.splitlines()[0].split(";"), "value", "lower", "upper"]
    assert table["Ref"].tolist() == ["007", "008", "009"] and table["note"][0].endswith("=1+1")
    np.testing.assert_allclose(table["value"], [1e5 * growth, 1e5 * growth, np.nan], rtol=0.03)
    assert table["gain"][0] == pytest.approx(100 * growth - 100, abs=4)
    assert "Atlantis" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("homes", "options", "cause"),
    [
        (HOMES, "--out homes.csv", "would replace the homes"),
        (HOMES, "--out v.docx", ".xlsx"),
        (HOMES, "--features floor", "'floor'"),
        (HOMES, "--period soon", "soon"),
        (HOMES.replace("Bought", "Seen"), "", "'Seen'"),
        ("name,colour\nmine,red\n", "", "none of the features"),
    ],
    ids=range(6),
)
def test_a_fault_is_found_before_the_fit(homes, options, cause, capsys, monkeypatch):
    monkeypatch.delattr("hpi_teach.network.two_branch.TwoBranchNetwork.fit")
    Path("homes.csv").write_text(homes)
    assert value(f"--homes homes.csv {options}") == 1
    assert cause in capsys.readouterr().err and Path("homes.csv").read_text() == homes


@pytest.mark.slow
def test_a_reader_looks_up_one_home_offline(files):
    options = "--id address --freq year --method residual --report r.html --look-up"
    assert main(["index", "sales.csv", *options.split()]) == 0
    home = files.iloc[0]
    with browser.chromium() as chromium, browser.offline_page(chromium) as page:
        page.goto(Path("r.html").resolve().as_uri())
        page.get_by_label("Its id or address").fill(home["address"].lower())
        cells = page.locator("#found td")
        expect(cells).to_have_count(3, timeout=browser.PATIENCE * 1000)
        name, _, worth = cells.all_text_contents()
    truth = 1000 * home["size"] * 1.1**3 * (2 if home["town"] == "South" else 1)
    assert name == home["address"]
    assert float(worth.split()[0].replace(",", "")) == pytest.approx(truth, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("options", "year"), [("", 2021), ("--period 2022", 2022)])
def test_a_last_period_with_one_sale_is_quoted_only_on_request(files, options, year, capsys):
    pd.concat([files, files.head(1).assign(date="2022-01-02")]).to_csv("sales.csv", index=False)
    assert value(f"--homes homes.csv {options}") == 0
    assert f" in {year} (90% range" in capsys.readouterr().out
