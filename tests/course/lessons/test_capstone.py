"""The capstone's checks name a learner's faults, and its picture shows what it says."""

import kernels
import numpy as np
import pytest

import hpi_teach as hpi
from hpi_teach.course.lessons.build_it_yourself import lesson
from hpi_teach.course.pictures import build_it_yourself as town_pictures
from hpi_teach.course.retired.build_it_yourself import lesson as retired
from hpi_teach.course.town import FEATURES, found_town

STAGES = retired.givens


def judge(stage, answer, **yours):
    return (lesson.exercises | retired.exercises)[stage].judge(answer, STAGES.replacing(yours))


def fault(stage, answer, **yours):
    verdict = judge(stage, answer, **yours)
    return verdict.mistake or verdict.outcome


def test_each_name_has_its_own_town_which_an_experiment_cannot_spoil():
    town, other = STAGES["town"], found_town("Ada")
    records = town.records
    records["price"] = 0
    assert town.records["price"].min() > 0
    assert hpi.error_against(other.truth, town.truth) > 1
    assert fault("sales", STAGES["sales"], town=other) == "other_sales"


def test_the_stages_before_the_network_name_their_faults():
    records, sales, inputs = STAGES["records"], STAGES["sales"], STAGES["inputs"]
    (target, held_out), numbers = STAGES["split"], inputs["numbers"]
    deed = (records["deed_number"] - records["deed_number"].mean()) / records["deed_number"].std()
    others = [name for name in FEATURES.columns if name != "district"]
    cases = {
        "sales": {
            "not_quarters": hpi.Sales(records, "sold", "price"),
            "other_sales": hpi.Sales(records.dropna(), "sold", "price", freq="quarter"),
            "right": hpi.Sales(records.sort_values("sold"), "sold", "price", freq="quarter"),
        },
        "features": {
            "unknown_column": FEATURES + hpi.Features(["rooms"]),
            "gives_the_price_away": FEATURES + hpi.Features(["agent_fee"]),
            "gives_the_date_away": FEATURES + hpi.Features(["deed_number"]),
            "left_out": hpi.Features(others),
            "wrong_kind": hpi.Features(log=others, categorical=["district"]),
            "right": hpi.Features(others[:4] + others[6:], [], [], ["district"], others[4:6]),
        },
        "hedonic": {"another_index": hpi.hedonic_index(sales, ["age"])},
        "inputs": {
            "not_dummies": inputs | {"period": sales.period_codes[:, None]},
            "has_gaps": inputs | {"numbers": np.where(numbers == 0, np.nan, numbers)},
            "no_codes": inputs | {"district": inputs["district"] + 1},
            "not_standardised": inputs | {"numbers": 100 * numbers},
            "leaks": inputs | {"numbers": np.column_stack([numbers, deed])},
            "numbers_missing": inputs | {"numbers": numbers[::-1]},
            "right": inputs | {"period": inputs["period"] > 0, "numbers": numbers[:, ::-1]},
        },
        "split": {
            "not_log_prices": (target / target.std(), held_out),
            "target_uncentred": (sales.log_prices, held_out),
            "wrong_proportion": (target, ~held_out),
            "quarters_held_out": (target, sales.period_codes > 15),
        },
    }
    for stage, answers in cases.items():
        assert [fault(stage, answer) for answer in answers.values()] == list(answers)


@pytest.mark.slow
def test_the_stages_with_a_network_name_their_faults():
    import keras

    network, home_network, index = STAGES["network"], STAGES["home_network"], STAGES["residual"]
    assert fault("network", keras.models.clone_model(network)) == "undertrained"
    assert "different paths" in judge("network", home_network).message
    assert fault("home_network", network) == "one_path"
    jumpy = keras.models.clone_model(network)
    shake = 0.013 * np.resize([[1], [-1]], (20, 1))
    jumpy.set_weights([w + shake if w.shape == shake.shape else w for w in network.get_weights()])
    assert fault("network", jumpy) == "unsettled"

    path = np.log(index / 100)
    readings = {"still_logs": path, "not_rebased": 2 * index, "no_exp": 100 + 100 * path}
    readings |= {"another_path": STAGES["baseline"], "right": index.round(1).tolist()}
    assert [fault("residual", answer) for answer in readings.values()] == list(readings)
    assert fault("attributional", (path / 2, index)) == "other_values"
    assert fault("attributional", (path, index)) == "not_from_a_sample"
    assert fault("my_home", np.sqrt(STAGES["my_home"] * index)) == "against_other_homes"
    assert fault("my_home", index) == "another_path"


def test_the_score_shows_finished_stages_against_the_chosen_truth():
    town = STAGES["town"]
    mine = {"residual": town.truth.values.to_numpy(), "my home": ...}
    legends = [town_pictures.plot_score(town, mine, t).get_legend() for t in town_pictures.TRUTHS]
    hidden, whole, home = ([text.get_text() for text in legend.texts] for legend in legends)
    assert hidden == ["median", "residual"]
    assert whole[1] == "residual: 0.0%" != home[1]


@pytest.mark.slow
def test_the_last_stages_can_be_done_with_a_network_that_takes_a_dict():
    import keras

    network = STAGES["network"]
    by_name = keras.Model({tensor.name: tensor for tensor in network.inputs}, network.output)
    assert by_name.inputs[0].name != "period"
    for stage in ("residual", "attributional"):
        answer = STAGES.replacing({"network": by_name}).call(lesson.exercises[stage].solution)
        assert fault(stage, answer, network=by_name) == "right"


def test_the_truth_can_be_drawn_as_soon_as_the_town_is_founded():
    code = [cell.source for cell in kernels.read(lesson.name).cells if cell.cell_type == "code"]
    names = {"found_town": found_town, "pictures": town_pictures, "network": "of another town"}
    for call in ("found_town(", "explore_score("):
        exec(next(source for source in code if call in source), names)
    assert names["network"] is ...
