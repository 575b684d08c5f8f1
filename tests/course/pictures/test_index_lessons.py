"""The pictures of lessons 6, 7 and 12 show the numbers that their lessons say they show."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import hpi_teach as hpi
from hpi_teach.course.pictures import hedonic_index, median_misleads, repeat_sales_and_forests


def curves(ax):
    return [line.get_ydata() for line in ax.lines if len(line.get_ydata())]


@pytest.mark.parametrize("direction", [-1, 1])
def test_the_median_follows_the_size_of_the_homes_and_the_truth_stays(direction):
    _, steady = curves(median_misleads.plot_drifting_market(0, 10_000)[0])
    prices, homes = median_misleads.plot_drifting_market(0.3 * direction, 10_000)
    (median, truth), (sizes,) = curves(prices), curves(homes)
    assert truth == pytest.approx(steady)
    assert direction * np.log(median[-1] / truth[-1]) > 0.2
    assert direction * (sizes[-1] - sizes[0]) > 300


def test_only_the_ticked_features_enter_the_index(seattle):
    table = seattle.table.assign(quarter=seattle.table["sale_date"].dt.to_period("Q").astype(str))
    fit = smf.ols("np.log(sale_price) ~ quarter + np.log(tot_sf) + age", table).fit()
    ax = hedonic_index.plot_chosen_features(False, size=True, grade=False, age=True)
    assert curves(ax)[0] == pytest.approx(100 * np.exp([0, *fit.params.filter(like="quarter")]))


def test_the_minimum_gap_leaves_the_reference_number_of_pairs(seattle):
    ax = repeat_sales_and_forests.plot_min_gap(seattle, hpi.hedonic_index(seattle, ["beds"]), 12)
    assert ax.get_title().startswith("3,795 pairs")


def test_a_pair_is_drawn_with_minus_one_under_its_first_sale():
    pairs = pd.DataFrame({"first": [0, 1], "second": [2, 2], "log_change": [0.1, 0.2]})
    texts = repeat_sales_and_forests.draw_pair_matrix(pairs).texts
    drawn = {text.get_position(): text.get_text() for text in texts}
    rows = [[drawn[period, row] for period in range(3)] for row in range(2)]
    assert rows == [["−1", "0", "+1"], ["0", "−1", "+1"]]


def percent_in_title(ax):
    return float(ax.get_title().split()[-1].rstrip("%"))


def test_the_model_answers_on_the_mix_hold():
    markets = [(0, 1_000), (0, 40_000), (0.3, 1_000), (0.3, 40_000)]
    errors = [percent_in_title(median_misleads.plot_drifting_market(*m)[0]) for m in markets]
    assert errors == pytest.approx([10, 1, 13, 10.5], abs=0.5)
    median, truth = curves(median_misleads.plot_drifting_market(-0.2, 10_000)[0])
    assert (median[-1], truth[-1]) == pytest.approx((100, 150), abs=3)


def test_the_model_answers_on_the_features_hold():
    def error(*names, simulated=True):
        ticked = dict.fromkeys(names, True)
        return percent_in_title(hedonic_index.plot_chosen_features(simulated, **ticked))

    alone = {name: error(name) for name in hedonic_index.CHOICES}
    assert min(alone, key=alone.get) == "size" and 4.5 < alone["size"] < 5
    assert round(error()) == 12 and error() - alone["bedrooms"] > 2
    assert error("size", "district") == 1.2 and alone["size"] - error("size", "bedrooms") < 0.3
    assert (round(error(simulated=False)), error("size", "district", simulated=False)) == (4, 0.5)
