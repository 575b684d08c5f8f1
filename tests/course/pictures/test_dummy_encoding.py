import pytest
import statsmodels.formula.api as smf

from hpi_teach import datasets
from hpi_teach.course.pictures import dummy_encoding as pictures


@pytest.mark.parametrize("reference", pictures.TYPE_COLORS)
def test_a_new_reference_moves_the_bars_and_not_the_lines(reference):
    train, _ = datasets.ames_split()
    fit = smf.ols("Sale_Price ~ 0 + Bldg_Type + Gr_Liv_Area", train).fit().params
    heights = [fit[f"Bldg_Type[{level}]"] for level in pictures.TYPE_COLORS]
    gaps = [height - fit[f"Bldg_Type[{reference}]"] for height in heights]

    lines, bars = pictures.plot_reference_level(train, reference)
    assert [line.get_xy1()[1] for line in lines.lines[1:]] == pytest.approx(heights)
    assert [bar.get_width() for bar in bars.patches] == pytest.approx(gaps)
