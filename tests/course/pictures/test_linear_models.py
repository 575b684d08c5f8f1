import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from hpi_teach import datasets
from hpi_teach.course.pictures import linear_models as pictures


@pytest.fixture(scope="module")
def train():
    return datasets.ames_split()[0]


def test_line_reports_its_errors(train):
    price, predicted = train["Sale_Price"], 20_000 + 90 * train["Gr_Liv_Area"]
    title = pictures.plot_line(train, intercept=20_000, slope=90).get_title()
    assert f"MAE {mean_absolute_error(price, predicted):,.0f}" in title
    assert f"RMSE {root_mean_squared_error(price, predicted):,.0f}" in title


def test_the_sum_on_paper_ends_in_the_models_prediction(train):
    columns = train[["Year_Built", "Gr_Liv_Area"]]
    model = LinearRegression().fit(columns, train["Sale_Price"])
    ax = pictures.draw_multiply_and_add(model, train.iloc[0])
    assert ax.texts[-1].get_text() == f"{model.predict(columns)[0]:,.0f}"
