"""The electives' checks name a learner's faults, and their prose says what their data show."""

import re

import kernels
import numpy as np
import pandas as pd
import pytest

import hpi_teach as hpi
from hpi_teach.course.lessons import (
    borrowing,
    every_home,
    fair_valuation,
    local_markets,
    repeat_sales_and_forests,
)
from hpi_teach.course.pictures import every_home as home_pictures
from hpi_teach.course.pictures import fair_valuation as fair_pictures
from hpi_teach.course.pictures import local_markets as local_pictures
from hpi_teach.course.practice import practice_file


def judge(module, name, answer, **yours):
    return module.lesson.exercises[name].judge(answer, module.lesson.givens.replacing(yours))


def test_a_revision_without_abs_is_refused():
    givens = local_markets.lesson.givens.replacing({"cutoff": "2011-07-01"})
    assert 'cutoff = "2011-07-01"' in str(kernels.read("15_local_markets").cells)
    revisions = 100 * (givens["values"] / givens["old_values"] - 1)
    answers = revisions.max(), revisions.min(), round(revisions.abs().max(), 2)
    verdicts = [local_markets.largest_revision.judge(answer, givens) for answer in answers]
    assert [v.mistake or v.outcome for v in verdicts] == ["signs_ignored"] * 2 + ["right"]


@pytest.mark.parametrize("growth", [12, 100 * (1.2**0.2 * 1.1**0.8 - 1), 11.9])
def test_a_blend_of_percentages_or_of_logs_is_right(growth):
    assert judge(local_markets, "shrunk", growth).outcome == "right"


def test_each_bar_of_the_race_is_the_distance_of_its_line_from_the_truth():
    paths, scores = local_pictures.plot_race("crash in the last month", 1_000, network=False)
    *racers, truth = np.log([line.get_ydata() for line in paths.lines])
    distances = 100 * np.sqrt(np.mean((np.array(racers) - truth) ** 2, axis=1))
    assert [bar.get_width() for bar in scores.patches] == pytest.approx(distances)
    assert np.flatnonzero(np.diff(truth) < -0.1).tolist() == [82]


def test_the_star_marks_the_nearest_home_of_the_chosen_size():
    homes = pd.DataFrame({"latitude": [47.5, 47.6, 47.7] * 2, "longitude": -122.3, "area": 6})
    homes["tot_sf"] = [900, 1500, 3000, 3100, 1000, 1600]
    paths = np.outer(np.arange(6), [0, 0.1])
    index = hpi.PriceIndex.from_series(
        pd.Series([1, 2], pd.period_range("2020", periods=2, freq="Y"))
    )
    city, ax = home_pictures.plot_home(homes, paths, 2 * paths, index, 47.58, -122.3, "large")
    assert city.lines[0].get_ydata() == [47.5]
    assert [line.get_ydata()[1] for line in ax.lines[1:]] == pytest.approx(100 * np.exp([0.3, 0.6]))


def solved(module, name):
    return module.lesson.givens.call(module.lesson.exercises[name].solution)


def test_the_flat_market_is_flat():
    truth = hpi.simulate_market(1_000, **local_pictures.MARKETS["flat"]).truth
    assert np.ptp(truth.values) < 1e-6


def test_a_one_sided_screen_biases_honest_pairs_and_a_two_sided_one_does_not():
    lesson = repeat_sales_and_forests
    assert solved(lesson, "trimmed_end") < 140
    assert lesson.lesson.givens.call(lesson.trimmed_both_sides) == pytest.approx(149.2, abs=2)


def test_a_little_shrinkage_beats_none_and_much():
    totals, others = (borrowing.lesson.givens[name] for name in ("totals", "others"))
    unshrunk = others["residual"] - totals["mean"].fillna(0)[others["area"]].to_numpy()
    little, _, much = solved(borrowing, "shrunk_errors")
    assert little < min(much, np.sqrt(np.mean(unshrunk**2)))


@pytest.mark.slow
def test_on_real_resales_the_blend_clearly_beats_the_city_which_beats_the_areas():
    city, areas = (local_markets.lesson.givens[f"{name}_errors"].std() for name in ("city", "area"))
    assert solved(local_markets, "blend_score") < 100 * city < 100 * areas
    assert solved(local_markets, "paired_t") > 2.5


@pytest.mark.slow
def test_the_ratio_study_finds_what_its_memo_says():
    by_price = fair_valuation.lesson.givens.call(fair_valuation.sorted_by_price)
    assert by_price[0] > 1.1 and by_price[9] == pytest.approx(0.92, abs=0.01)
    assert np.ptp(solved(fair_valuation, "by_value")) < 0.025
    *rest, dearest = solved(fair_valuation, "by_other_sale")
    assert np.ptp(rest) < 0.02 and np.mean(rest) - dearest == pytest.approx(0.04, abs=0.012)
    assert solved(fair_valuation, "areas_apart") > 6
    study = fair_valuation.lesson.givens["study"].overall["estimate"]
    assert [solved(fair_valuation, name) for name in ("cod", "prd")] == pytest.approx(
        study[["cod", "prd"]].tolist()
    )
    assert study[["median_ratio", "cod", "prd"]].tolist() == pytest.approx(
        [0.99, 13.3, 1.033], rel=0.02
    )


@pytest.mark.parametrize(
    ("faults", "tilted"),
    [
        ((0.2, 0, 0), [True, False, False]),
        ((0, 0.2, 0), [True, False, True]),
        ((0, 0, 0.2), [True] * 3),
    ],
)
def test_each_fault_of_the_assessor_tilts_its_own_lines(faults, tilted):
    lines = [line.get_ydata() for line in fair_pictures.plot_assessor(*faults).lines[1:]]
    assert [line[0] - line[-1] > 0.05 for line in lines] == tilted


@pytest.mark.slow
def test_the_rivals_take_most_of_the_networks_lead(tmp_path_factory):
    cells = kernels.run_lesson("14_every_home", tmp_path_factory)[1].cells
    [race] = [kernels.shown(cell) for cell in cells if cell.source.startswith("for name, rival in")]
    hedonic, regression, boosting, network = map(float, re.findall(r"\d\.\d", race))
    assert network < 0.6 * hedonic and abs(boosting - regression) < 0.4
    assert hedonic - regression > 0.7 * (hedonic - network)


@pytest.mark.slow
def test_a_misreading_of_your_own_home_is_named():
    givens = every_home.lesson.givens
    right = solved(every_home, "my_home")
    _, path, market = every_home.my_home.comparable(right, givens)
    answers = {
        "against_other_homes": 100 * np.exp((path + market) / 2),
        "not_an_index": path - path[0],
        "another_home": 100 * np.exp(market - market[0]),
        None: right.round(1).tolist(),
    }
    assert [judge(every_home, "my_home", a).mistake for a in answers.values()] == list(answers)


@pytest.mark.slow
@pytest.mark.parametrize("content", ["Date,Price\n2020-01-05,100\n2020-03-05,120\n", "no table"])
def test_the_export_keeps_an_index_under_its_own_files_name(content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = hpi.read_sales(practice_file(), freq="year")
    (tmp_path / "newer.csv").write_text(content)
    [export] = [c for c in kernels.read("17_your_own_sales").cells if "write_report" in c.source]
    upload = hpi.SalesUpload("newer.csv")
    variables = {"upload": upload, "indices": [hpi.median_index(sales)], "my_network": None}
    exec(export.source.replace("= False", "= True"), variables | {"hpi": hpi})
    written = sorted(path.name for path in tmp_path.glob("*_[ir]*"))
    assert written == ["practice_sales_index.csv", "practice_sales_report.html"]
