"""An exercise that has left a lesson still judges the answers of a released notebook."""

import pytest

from hpi_teach.course.retired import shap_index, training

pytestmark = pytest.mark.slow


def verdict(module, name, answer):
    judged = module.lesson.exercises[name].judge(answer, module.lesson.givens)
    return judged.mistake or judged.outcome


def test_an_ensemble_must_have_three_members_that_left_out_their_folds():
    members = training.lesson.givens.call(training.members.solution)
    assert verdict(training, "members", members[1:] + members[:1]) == "wrong_folds"
    assert verdict(training, "members", members[:1] * 3) == "all_alike"
    assert verdict(training, "quick", members[0]) == "not yet"  # it had eight epochs


def test_the_areas_shap_value_must_be_that_of_the_learners_own_network():
    model, value = shap_index.lesson.givens.call(shap_index.explained.solution)
    assert verdict(shap_index, "explained", (model, round(value, 3))) == "right"
    assert verdict(shap_index, "explained", (model, value + 0.002)) == "not yet"
