import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from hpi_teach.course.pictures import decision_trees as pictures


def test_yes_leads_to_the_leaf_of_the_smaller_homes():
    homes = pd.DataFrame({"Gr_Liv_Area": [900, 1000, 2000, 2100, 2200]})
    tree = DecisionTreeRegressor(max_depth=1).fit(homes, [1000, 3000, 8000, 9000, 10_000])
    texts = sorted(pictures.draw_tree(tree).texts, key=lambda text: text.get_position()[0])
    left_to_right = ["2,000\n2 homes", "yes", "area ≤ 1,500?\n5 homes", "no", "9,000\n3 homes"]
    assert [text.get_text() for text in texts] == left_to_right


def test_the_map_has_north_at_the_top_and_west_on_the_left():
    homes = pd.DataFrame({"Longitude": [-93.7, -93.6] * 2, "Latitude": [42.0, 42.0, 42.1, 42.1]})
    prices = [100_000, 200_000, 300_000, 400_000]
    image = pictures.plot_price_map(DecisionTreeRegressor().fit(homes, prices), homes).images[0]
    west, east, south, north = image.get_extent()
    assert west < east and south < north and image.origin == "lower"
    assert image.get_array()[[0, 0, -1, -1], [0, -1, 0, -1]].tolist() == prices
