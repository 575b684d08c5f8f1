import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.api as sm

from hpi_teach.course.pictures import single_neuron as pictures


def title_of(plot, *settings):
    plot(*settings)
    return plt.gcf().axes[-1].get_title()


def test_descent_ends_at_the_least_squares_fit():
    train = pictures.boston_split()[0]
    inputs = train.loc[:, "CRIM":"LSTAT"]
    inputs = (inputs - inputs.mean()) / inputs.std()
    weights, bias, _ = pictures.descend(inputs, train["CMEDV"], 0.1, 1000)
    expected = sm.OLS(train["CMEDV"], sm.add_constant(inputs)).fit().params
    np.testing.assert_allclose([bias, *weights], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("rate", "standardise", "outcome"),
    [(0.9, True, "loss 43.7"), (1.05, True, "diverging"), (1.05, False, "diverging")],
)
def test_the_descent_says_how_it_ended(rate, standardise, outcome):
    assert title_of(pictures.plot_descent, rate, 30, standardise) == f"Step 30: {outcome}"


@pytest.mark.parametrize(
    ("settings", "goal"), [((0.12, 0.46, "linear"), 6700), ((0.56, -0.2, "sigmoid"), 6500)]
)
def test_the_goals_that_the_lesson_sets_can_be_reached(settings, goal):
    error = int(title_of(pictures.plot_neuron, *settings).split()[-2].replace(",", ""))
    assert goal - 200 < error < goal
