"""The ratio study, against Cook County's assesspy 2.0.2 on the same numbers."""

import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.stats.bootstrap import MOST_ROWS, bootstrap

MEASURES = ["median_ratio", "cod", "prd", "prb"]


@pytest.fixture(scope="module")
def homes():
    homes = hpi.datasets.seattle().iloc[::20]
    return homes.assign(value=150.0 * homes["tot_sf"] + 30_000.0 * homes["bldg_grade"])


@pytest.fixture(scope="module")
def study(homes):
    return hpi.ratio_study(homes["value"], homes["sale_price"], by=homes["use_type"])


def test_the_measures_and_their_intervals_are_assesspys(study):
    overall = study.overall
    expected = [0.9418058161350844, 28.340406965127094, 1.1739258172122533, -0.4417462074157702]
    assert overall["estimate"].tolist() == pytest.approx(expected)
    expected = [1.0176848175507436, 24.7396455155733, 1.103845451856557, -0.7966985944736474]
    assert study.by_group.loc["townhouse", MEASURES].tolist() == pytest.approx(expected)
    # From its cod_ci and prd_ci, with 1,000 draws.
    assert overall.loc["cod", ["lower", "upper"]].tolist() == pytest.approx([27.34, 29.37], abs=0.2)
    assert overall.loc["prd", ["lower", "upper"]].tolist() == pytest.approx(
        [1.158, 1.191], abs=4e-3
    )
    assert overall["finding"].tolist() == ["within", "above", "above", "below"]


def test_a_fair_valuation_looks_regressive_by_price_alone():
    random = np.random.default_rng(0)
    values = random.lognormal(12, 0.3, 3000)
    study = hpi.ratio_study(values, values * random.lognormal(0, 0.15, 3000))
    assert study.by_price["sales"].tolist() == [300] * 10
    assert study.by_price.loc[1, "median_ratio_lower"] > 1.08
    assert study.by_price.loc[10, "median_ratio_upper"] < 0.92
    assert study.by_value["median_ratio"].between(0.97, 1.03).all()


def test_rows_are_matched_by_label_and_their_order_does_not_matter(homes, study):
    again = hpi.ratio_study(homes["value"].sample(frac=1, random_state=0), homes["sale_price"])
    pd.testing.assert_frame_equal(again.overall, study.overall)


def test_blanks_are_counted_and_a_group_of_one_has_no_interval():
    study = hpi.ratio_study([90, None, 210, 300], [100, 150, 200, 300], by=["a", "a", "a", None])
    assert study.left_out == 1 and study.by_group["sales"].to_dict() == {"a": 2, "(blank)": 1}
    assert np.isnan(study.by_group.loc["(blank)", "median_ratio_lower"])


@pytest.mark.parametrize(
    ("arguments", "fact"),
    [
        (([1, 2], [1, 2, 3]), r"\(3,\)"),
        (([1, 2], [1, 2], "district"), "names"),
        (([1, 2], [1, 0]), "prices.*row 1"),
        (([1, "n/a"], [1, 2]), "values.*n/a"),
        ((pd.Series([1, 2]), pd.Series([1, 2], [5, 6])), "row labels"),
        (([], []), "two sales"),
    ],
)
def test_bad_input_is_named(arguments, fact):
    with pytest.raises(hpi.InputError, match=fact):
        hpi.ratio_study(*arguments)


def test_drawing_fewer_rows_gives_the_standard_error_of_all():
    rows = np.random.default_rng(0).normal(size=9 * MOST_ROWS)
    assert bootstrap(np.mean, rows)[1].std() == pytest.approx(len(rows) ** -0.5, rel=0.1)


def test_the_plots_draw_the_tables(study):
    by_price, by_value = hpi.plot_ratios(study).lines
    np.testing.assert_allclose(by_price.get_ydata(), study.by_price["median_ratio"])
    np.testing.assert_allclose(by_value.get_ydata(), study.by_value["median_ratio"])
    ax = hpi.plot_ratios(study, "group", "cod")
    assert ax.get_yticklabels()[0].get_text() == "townhouse (444)"
    assert ax.collections[-1].get_offsets()[0, 0] == study.by_group.loc["townhouse", "cod"]
