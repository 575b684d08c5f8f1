"""The HTML report says what the indices say, and its code makes them again."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import hpi_teach as hpi
from hpi_teach.course.practice import practice_file
from hpi_teach.views.report import drivers
from hpi_teach.views.report.findings import findings, subject
from hpi_teach.views.report.gains import clear_gains

pytestmark = pytest.mark.slow  # each report draws several charts

FEATURES = hpi.datasets.SEATTLE_FEATURES


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def market():
    return hpi.simulate_market(4_000, mix_drift=0.6, freq="quarter")


def report(*indices, **options):
    hpi.write_report("report.html", *indices, **options)
    return BeautifulSoup(Path("report.html").read_text("utf-8"), "html.parser")


def words(element):
    return " ".join(element.text.replace("\N{MINUS SIGN}", "-").split())


def rows_under(page, heading):
    table = page.find("h2", string=heading).find_next("table")
    return [[words(cell) for cell in row(["th", "td"])] for row in table("tr")[1:]]


def known_sales(levels, start="2020-01"):
    """In each month the same 20 homes sell, at exactly these levels."""
    months = pd.period_range(start, periods=len(levels), freq="M").to_timestamp()
    table = pd.DataFrame({"date": months, "level": levels})
    table = table.merge(pd.DataFrame({"size": np.arange(60, 80)}), how="cross")
    table["price"] = 10 * table.pop("level") * table["size"]
    return hpi.Sales(table, "date", "price", screen=False)


def exact_index(levels):
    return hpi.hedonic_index(known_sales(levels), hpi.Features(log=["size"]))


def test_the_page_stands_alone_and_its_script_makes_the_same_indices():
    sales = hpi.read_sales(practice_file(), property_id="Parcel", sale_id="Deed", freq="year")
    network = hpi.TwoBranchNetwork(["Area m2", "Grade"], hidden_dims=[], seed=3).fit(sales)
    indices = [
        hpi.hedonic_index(sales, ["Area m2", "District"], "robust", by="Grade").smooth(),
        hpi.repeat_sales_index(sales, min_gap=2),
        hpi.forest_index(sales, ["Area m2", "Grade"], num_trees=5, seed=4),
        hpi.median_index(sales),
        network.residual_index(),
        network.attributional_index(),
    ]
    page = report(*indices, network=network)

    assert page.h1.text == f"House prices in {practice_file().name}"
    assert {image["src"][:22] for image in page("img")} == {"data:image/png;base64,"}
    assert all(len(image["alt"]) > 40 for image in page("img"))
    assert not page(["script", "link"]) and sales.table["Parcel"].iloc[0] not in str(page)
    assert [link["href"] for link in page("a")] == [f"#{title['id']}" for title in page("h2")]
    shown = [indices[4], *indices[:4]]  # the attributional index equals the residual one
    sizes = {row.th.text: float(row.td.text[:-1]) for row in page.find(id="importance")("tr")}
    assert {"Area m2", "Grade"} < sizes.keys() and min(sizes.values()) > 1
    assert "attributional" in page.find(id="methods").text
    assert [words(bold) for bold in page(["strong", "b"])] == [
        f"rose {shown[0].values.iloc[-1] - 100:.1f}%"
    ]
    for row, index in zip(rows_under(page, "Which index to believe"), shown, strict=True):
        changes = [index.to_frame().iloc[-1, :3] - 100, index.change("year").iloc[-1]]
        assert row == [index.name, *("{:+.1f}% ({:+.1f} to {:+.1f})".format(*c) for c in changes)]
    assert [term.text for term in page("dt")] == [index.name for index in shown]
    volatilities = [row[1] for row in rows_under(page, "How the methods score")]
    assert volatilities == [f"{100 * index.volatility():.2f}" for index in shown]
    lines = practice_file().read_text("cp1252").splitlines()
    stray = [str(number) for number, line in enumerate(lines, start=1) if "/1900" in line]
    reason = f"stray date (years from the rest) Line {', '.join(stray)}"
    assert [reason, "2"] in rows_under(page, "What was set aside")

    script, made = page.find(id="script").text, {}
    assert script.count("TwoBranchNetwork") == 1
    exec(script, made)
    for again, index in zip(made["indices"], indices, strict=True):
        pd.testing.assert_frame_equal(again.to_frame(), index.to_frame())
        assert list(again.local) == list(index.local)


def test_the_finding_is_the_change_that_made_the_prices():
    index = exact_index(np.r_[np.linspace(100, 162.5, 13), np.linspace(160, 130, 12)])
    page = report(index.rebase("2021-01"))
    assert words(page.find(id="finding")) == "Prices rose 30.0% from January 2020 to January 2022."
    assert words(page.find(id="last-year")).startswith(
        "In the year to January 2022 they fell 20.0%. The index stood at 80.0 (January 2021 = 100)."
    )
    assert not page(class_="caution")


def test_a_thin_start_does_not_rule_the_headline():
    table = known_sales([50] + [100] * 23 + [120] * 13).table
    table = pd.concat([table[:10], *[table[20:]] * 3], ignore_index=True)
    page = report(hpi.hedonic_index(hpi.Sales(table, "date", "price", screen=False), ["size"]))
    assert words(page.find(id="finding")) == "Prices rose 25.2% from 2020 to January 2023."


def test_a_change_within_chance_is_no_rise_and_no_features_is_a_caution():
    page = report(hpi.hedonic_index(known_sales([100, 100, 101]), []))
    assert "showed no clear change" in words(page.find(id="finding"))
    assert "no annual change" in words(page.find(id="last-year"))
    assert "mix of homes sold will pass for" in page.find(class_="caution").text


def test_a_median_that_differs_is_no_caution_but_methods_that_disagree_are(market):
    median, hedonic = hpi.median_index(market.sales), hpi.hedonic_index(market.sales, FEATURES)
    page = report(median, hedonic)
    assert hpi.disagreement(median, hedonic) and not page.find(class_="caution")
    assert page.strong.text == f"rose {hedonic.values.iloc[-1] - 100:.1f}%"
    poor = hpi.hedonic_index(market.sales, ["wfnt"])
    caution = report(hedonic, poor).find(id="finding").find_next(class_="caution")
    assert caution.text == hpi.disagreement(hedonic, poor)


def test_a_market_is_ranked_only_over_years_in_which_it_had_sales():
    table = known_sales(np.geomspace(100, 150, 37)).table
    months = np.arange(len(table)) // 20
    towns = {"slow": table, "fast": table.assign(price=table["price"] * 1.01**months)}
    towns |= {"late": towns["fast"][months >= 24], "lone": table[-50:-49]}
    table = pd.concat(towns, names=["town"]).reset_index("town").reset_index(drop=True)
    table["price"] *= np.random.default_rng(0).lognormal(0, 0.02, len(table))
    sales = hpi.Sales(table, "date", "price", screen=False)
    network = hpi.TwoBranchNetwork(["size"], hidden_dims=[], by="town").fit(sales, progress=False)
    page = report(network.residual_index())
    assert [name.text for name in page.find(id="where")("em")] == ["fast", "slow"]
    fast, slow, late, lone = rows_under(page, "Local markets")
    assert "ahead" in fast[0] and "behind" in slow[0]
    assert "not ranked" in late[0] and "from January 2022 to January 2023" in late[0]
    assert "%" not in " ".join(lone)


def test_a_loaded_network_makes_a_report_alone_or_beside_an_index_of_the_sales(market):
    fitted = hpi.TwoBranchNetwork(["tot_sf"], hidden_dims=[]).fit(market.sales, progress=False)
    fitted.save("network.npz")
    network = hpi.TwoBranchNetwork.load("network.npz")
    said = f"rose {fitted.residual_index().values.iloc[-1] - 100:.1f}%"
    assert report(network.residual_index(), network=network).strong.text == said
    page = report(network.residual_index(), hpi.median_index(market.sales), network=network)
    assert page.strong.text == said and page.find(id="gains")


def test_a_model_of_your_own_is_not_described_as_ours(market):
    import keras

    period = keras.Input((len(market.sales.periods),), name="period")
    model = keras.Model(period, keras.layers.Dense(1)(period))
    dummies = np.eye(len(market.sales.periods))[market.sales.period_codes]
    page = report(hpi.residual_index(model, dummies, market.sales), network=model)
    assert "your own model" in page.find(id="choice").text
    assert "neighbouring periods" not in page.text and "smooth" not in page.dl.text


def test_the_back_test_is_repeated_and_real_prices_are_not_set_against_nominal_in_silence(seattle):
    median = hpi.median_index(seattle)
    backtest, cpi = hpi.backtest(median, progress=False), pd.Series(100, median.periods)
    page = report(median.deflate(cpi), backtest=backtest, official=median.values)
    assert backtest.verdict in page.find(id="backtest").text
    assert "inflation" in page.find(id="official").find_next(class_="caution").text


def test_an_index_with_few_values_is_not_quoted():
    table = known_sales(range(100, 106)).table.assign(home=np.r_[0:20, 0:100])
    sales = hpi.Sales(table, "date", "price", "home", screen=False)
    quoted = findings([hpi.repeat_sales_index(sales), hpi.median_index(sales)])[0]
    assert (quoted.name, quoted.overall.percent) == ("median", pytest.approx(5))


def test_the_first_index_decides_what_the_headline_is_about():
    nominal = exact_index(np.geomspace(100, 150, 37))
    cpi = pd.Series(np.geomspace(100, 120, 37), nominal.periods)
    page = report(nominal.deflate(cpi).seasonally_adjusted(), nominal)
    assert words(page.find(id="finding")).startswith("Seasonally adjusted real prices rose 25.0%")
    assert "has not been taken out" not in page.text
    assert "No second method checks" in page.text


def test_a_stock_or_some_homes_are_not_called_the_market(market):
    by_type = hpi.hedonic_index(market.sales, ["tot_sf"], by="use_type")
    assert subject(by_type.for_stock({"sfr": 3, "townhouse": 1})) == "Prices of the housing stock"
    network = hpi.TwoBranchNetwork(["tot_sf"], hidden_dims=[]).fit(market.sales, progress=False)
    assert subject(network.attributional_index(market.sales.table[:9])).endswith("chosen homes")


def test_an_official_series_is_compared_at_its_own_frequency():
    ours = exact_index(np.repeat([100, 110, 120, 130], 3) + np.tile([-2, 0, 2], 4))
    levels = [50, 200, 220, 240, 250]
    official = pd.Series(levels, pd.period_range("2019Q4", periods=5, freq="Q"))
    gap = 100 * np.std(np.log([1, 1, 1, 130 / 125]))
    page = report(ours, official=official)
    said = words(page.find(id="official"))
    assert rows_under(page, "Beside the official series")[-1] == [
        "2020Q4",
        "130.0",
        "125.0",
        "+4.0%",
    ]
    assert "rose 25.0% from Q1 2020 to Q4 2020" in said
    assert "+30.0%" in said and f"{gap:.2f}%" in said


@pytest.mark.parametrize("differences", [0, 1])
def test_homes_are_told_apart_only_if_they_gained_differently(differences):
    sales, _ = hpi.simulate_market(8_000, freq="year", differences=differences)
    network = hpi.TwoBranchNetwork(FEATURES, hidden_dims=[], by="area").fit(sales, progress=False)
    page = report(network.residual_index(), network=network)
    assert ("no clear difference" in page.find(id="gains").text) == (not differences)
    assert len(page.select(".map img")) == differences
    assert "by area" not in page.find(id="gains").text  # the table of markets has that


def test_gains_are_the_networks_own_with_intervals_and_in_the_headlines_money():
    sales, _ = hpi.simulate_market(6_000, freq="year", differences=1.5)
    sales = sales.with_column("lease", sales.table["tot_sf"] / 36)
    network = hpi.TwoBranchNetwork(["lease", "area"], hidden_dims=[]).fit(sales, progress=False)
    index = network.residual_index()
    real = index.deflate(pd.Series(np.geomspace(100, 125, 7), index.periods))
    gains = clear_gains(network, sales, findings([real]))
    assert gains.growth.market == pytest.approx(real.values.iloc[-1] - 100)
    drawn = gains.tables["area"]
    nominal = network.gains(sales.table, "area").rename(str).loc[drawn.index, drawn.columns]
    np.testing.assert_allclose(100 + drawn, (100 + nominal.astype(float)) / 1.25, rtol=1e-3)
    assert all(re.fullmatch(r"\d+ to \d+", label) for label in gains.tables["lease"].index)
    bars = hpi.plot_gains_by_feature(network, sales.table, "2012", most=1).axes[0].collections[0]
    assert all(low[0] < high[0] for low, high in bars.get_segments())


def test_a_network_from_another_file_is_refused(market):
    market.sales.table.to_csv("earlier.csv")
    earlier = hpi.read_sales("earlier.csv", "sale_date", "sale_price", freq="year", screen=False)
    network = hpi.TwoBranchNetwork(["tot_sf"], hidden_dims=[]).fit(earlier, progress=False)
    with pytest.raises(hpi.InputError, match=r"fitted to earlier\.csv"):
        report(hpi.median_index(market.sales), network=network)


def test_effects_are_those_that_made_the_prices():
    random = np.random.default_rng(0)
    homes = pd.DataFrame(
        {
            "date": random.choice(["2020-01-15", "2020-02-15"], 200),
            "size": random.uniform(50, 200, 200),
            "age": random.integers(0, 100, 200),
            "town": random.choice(["east", "west"], 200),
            "storeys": 2,
        }
    )
    homes["price"] = 1000 * homes["size"] * 0.99 ** (homes["age"] / 10)
    homes["price"] *= np.where(homes["town"] == "west", 1.25, 1)
    sales = hpi.Sales(homes, "date", "price")
    forest = hpi.forest_index(sales, ["size", "age", "town", "storeys"], num_trees=5)
    effects = drivers.effects([forest], sales).set_index("feature").loc[["size", "age", "town"]]
    assert effects["change"].tolist() == ["10% more", "10 more", "east instead of west"]
    np.testing.assert_allclose(effects["effect"], [10, -1, -20], atol=0.001)
    assert "cannot be measured" in report(forest).text


def test_a_town_that_the_streets_nearly_tell_does_not_distort_their_effects():
    street = np.arange(1_200) % 12
    town = np.where((street == 4) & (np.arange(1_200) < 60), 1, street // 2)  # one street has two
    homes = pd.DataFrame({"town": town, "street": street, "price": 1e5 * 1.1**town})
    homes["date"] = np.random.default_rng(0).choice(["2020-01-15", "2020-02-15"], 1_200)
    sales = hpi.Sales(homes, "date", "price", screen=False)
    hedonic = hpi.hedonic_index(sales, hpi.Features(categorical=["town", "street"]))
    effects = drivers.effects([hedonic], sales).set_index("change")["effect"].dropna()
    assert effects["2 instead of 0"] == pytest.approx(10, abs=0.1)
    assert effects["11 instead of 0"] == pytest.approx(61, abs=0.2)


def overlapping_effects(homes, features):
    random = np.random.default_rng(0)
    homes["price"] *= random.lognormal(0, 0.1, len(homes))
    homes["date"] = random.choice(["2020-01-15", "2020-02-15"], len(homes))
    sales = hpi.Sales(homes, "date", "price", screen=False)
    effects = drivers.effects([hpi.hedonic_index(sales, features)], sales)
    return effects.set_index(["feature", "change"])


def test_each_of_two_nearly_equal_categories_shows_their_whole_effect():
    homes = pd.DataFrame({"now": ["flat"] * 600 + ["house"] * 300 + ["shop"] * 100})
    homes["price"] = homes["now"].map({"flat": 1e5, "house": 2e5, "shop": 3e5})
    homes["then"] = homes["now"].mask(homes.index == 0, "shop")
    homes.loc[0, "price"] = 1e4  # this one sale alone tells the two apart
    effects = overlapping_effects(homes, hpi.Features(categorical=["now", "then"]))["effect"]
    for name in ("now", "then"):
        assert effects[name].tolist() == pytest.approx([100, 200], rel=0.1)


def test_a_town_shows_the_mean_of_its_streets_and_a_street_includes_its_town():
    homes = pd.DataFrame({"street": np.repeat([*"abcd"], [400, 200, 200, 200])})
    homes["town"] = homes["street"].map({"a": "east", "b": "east", "c": "west", "d": "west"})
    homes["miles"] = homes["street"].map({"a": 1.0, "b": 5.0, "c": 2.0, "d": 7.0})
    homes["price"] = homes["street"].map({"a": 1e5, "b": 1e5, "c": 1e5, "d": 4e5})
    effects = overlapping_effects(homes.copy(), hpi.Features(categorical=["town", "street"]))
    assert effects["effect"]["town", "west instead of east"] == pytest.approx(100, abs=4)
    effects = overlapping_effects(homes, hpi.Features(["miles"], categorical=["town", "street"]))
    row = effects.loc["street", "d instead of a"]
    assert 285 < row.lower < 300 < row.upper < 315


def test_a_count_and_its_near_copy_each_show_their_whole_effect():
    random = np.random.default_rng(1)
    homes = pd.DataFrame({"rooms": random.integers(1, 8, 1_000)})
    homes["size"] = random.uniform(50, 200, 1_000)
    homes["price"] = 1e3 * homes["size"] * 1.1 ** homes["rooms"]
    homes["all rooms"] = homes["rooms"] + (homes.index == 0)
    homes.loc[0, "price"] /= 2
    features = hpi.Features(ordinal=["rooms", "all rooms"], log=["size"])
    effects = overlapping_effects(homes, features)["effect"]
    assert effects.tolist() == pytest.approx([10, 10, 10], abs=0.5)


def test_levels_are_compared_with_the_commonest_and_not_with_one_odd_sale():
    random = np.random.default_rng(0)
    homes = pd.DataFrame({"kind": ["attic"] + ["flat"] * 199 + ["house"] * 400})
    homes["price"] = homes["kind"].map({"attic": 3e5, "flat": 1.6e5, "house": 2e5})
    homes["price"] *= random.lognormal(0, 0.1, 600)
    homes["date"] = random.choice(["2020-01-15", "2020-02-15"], 600)
    sales = hpi.Sales(homes, "date", "price")
    (row,) = drivers.effects([hpi.hedonic_index(sales, ["kind"])], sales).itertuples()
    assert row.change == "flat instead of house"
    assert -23 < row.lower < -20 < row.upper < -17


def test_text_from_the_file_stays_text():
    town, size = "<b>town</b> $\\frac$", "size + `x`{{ 1 }}"
    names = ["<script>alert(1)</script>", '$\\nosuch$ "&amp;']
    table = hpi.datasets.seattle().iloc[::50]
    table = table.assign(**{town: np.resize(names, len(table)), size: table["tot_sf"]})
    sales = hpi.Sales(table, "sale_date", "sale_price", freq="year")
    index = hpi.hedonic_index(sales, [town, size], by=town)
    page = report(index, title="<u>Mine</u>")
    assert not page(["script", "u", "b"])
    assert all(text in page.text for text in [town, size, *names])
    assert any(town in image["alt"] for image in page("img"))
    made = {"table": table}
    exec(page.find(id="script").text, made)
    assert made["indices"][0].values.equals(index.values)


def test_methods_are_refitted_only_on_request(seattle):
    median = hpi.median_index(seattle)
    assert "revision %" not in report(median).text
    assert "revision %" in report(median, refit=True).text


def test_indices_of_different_sales_are_refused_and_the_earlier_report_stays(seattle):
    Path("report.html").write_text("earlier")
    part = seattle.subset(seattle.table["beds"] == 3)
    with pytest.raises(hpi.InputError, match="different sales"):
        report(hpi.median_index(seattle), hpi.median_index(part))
    assert Path("report.html").read_text() == "earlier"


def test_an_age_is_said_to_be_held_fixed_only_without_a_year_built():
    table = hpi.datasets.seattle().head(2000).assign(built=lambda t: 2016 - t["age"])
    sales = hpi.Sales(table, "sale_date", "sale_price", freq="year")
    alone, beside = (hpi.hedonic_index(sales, names) for names in (["age"], ["age", "built"]))
    assert [findings([index])[0].ages for index in (alone, beside)] == [["age"], []]
