import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from hpi_teach.course.pictures import playground


def trained(layers, units, activation):
    model = playground.build_network(layers, units, activation, dropout=0.0, seed=0)
    return list(playground.watch_training(model, tracts=284))[-1]


def test_linear_layers_learn_the_regression_and_the_map_shows_it():
    train, validation = playground.validation_split()
    line = LinearRegression().fit(train[["RM", "NOX"]].to_numpy(), train["CMEDV"])
    predictions = line.predict(validation[["RM", "NOX"]].to_numpy())
    error = root_mean_squared_error(validation["CMEDV"], predictions)
    snapshot = trained(3, 4, "linear")
    assert snapshot.line_rmse == pytest.approx(error, abs=1e-3)
    assert snapshot.curves["validation"].iloc[-1] == pytest.approx(error, abs=0.05)
    bottom_corners = line.predict([[3.4, 0.36], [9.0, 0.36]])
    np.testing.assert_allclose(snapshot.values[0, [0, -1]], bottom_corners, atol=0.3)


def test_the_goal_that_the_lesson_sets_can_be_reached():
    assert trained(3, 16, "tanh").curves["validation"].iloc[-1] < 4.2


@pytest.mark.slow
def test_the_widget_shows_the_training_as_it_goes():
    explorer, frames, statuses = playground.explore_network(), [], []
    explorer.picture.observe(lambda change: frames.append(change["new"]), names="value")
    explorer.status.observe(lambda change: statuses.append(change["new"]), names="value")
    explorer.controls["dropout"].value = 0.2
    assert len(set(map(bytes, frames))) > 3
    assert any('value="0.6"' in status for status in statuses) and statuses[-1] == ""
