"""Exercises and quiz for lesson 17."""

import tempfile
from typing import Any

import pandas as pd

import hpi_teach as hpi
from hpi_teach.course.lesson import Lesson
from hpi_teach.course.practice import practice_file
from hpi_teach.data.names import words_of
from hpi_teach.data.sales import Sales
from hpi_teach.indices.price_index import PriceIndex

lesson = Lesson("17_your_own_sales", "Your own sales")


@lesson.given
def raw() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        return pd.read_csv(practice_file(folder), sep=";", skiprows=3, encoding="cp1252", dtype=str)


@lesson.given
def sales() -> Sales:
    with tempfile.TemporaryDirectory() as folder:
        return hpi.read_sales(practice_file(folder), sale_id="Deed", freq="quarter")


@lesson.given
def features() -> list[str]:
    return ["Area m2", "Grade", "Age", "District"]


@lesson.given
def hedonic(sales: Sales, features: list[str]) -> PriceIndex:
    return hpi.hedonic_index(sales, features)


def _as_numbers(answer: Any) -> Any:
    """Digits that are still text would compare equal to the numbers that they spell."""
    values = pd.Series(answer)
    return "text" if any(isinstance(value, str) for value in values) else values


@lesson.exercise(
    hint='Remove the points with `.str.replace(".", "")`, then call `pd.to_numeric` with '
    '`errors="coerce"`, which turns the dashes into missing values.',
    probe=_as_numbers,
)
def prices(raw: pd.DataFrame) -> pd.Series:
    """`errors="coerce"` hides whatever it cannot read, so always count what it left missing. Here
    that is only the dashes."""
    prices = pd.to_numeric(raw["Price"].str.replace(".", ""), errors="coerce")
    return prices


@prices.mistake
def took_points_for_decimals(raw: pd.DataFrame) -> pd.Series:
    """Your homes cost a few hundred dollars, and every price of a million or more is missing. The
    points separate thousands: remove them first."""
    return pd.to_numeric(raw["Price"], errors="coerce")


@prices.mistake
def multiplied_by_a_thousand(raw: pd.DataFrame) -> pd.Series:
    """That mends 365.000, but the prices with two points are still missing, and they are the
    dearest homes. Remove the points before converting."""
    return 1000 * pd.to_numeric(raw["Price"], errors="coerce")


@prices.mistake
def left_as_text(raw: pd.DataFrame) -> pd.Series:
    """These are still text, on which you can do no arithmetic. Finish with `pd.to_numeric`."""
    return raw["Price"].str.replace(".", "")


@prices.mistake
def filled_with_zero(raw: pd.DataFrame) -> pd.Series:
    """An unknown price is not a price of 0. Leave it missing."""
    return prices.solution(raw).fillna(0)


def _as_days(answer: Any) -> pd.Series:
    return pd.Series(answer).astype("str").str[:10]


@lesson.exercise(
    hint="Give `pd.to_datetime` a `format`, in which `%d` is the day, `%m` the month and `%Y` the "
    "year.",
    probe=_as_days,
)
def dates(raw: pd.DataFrame) -> pd.Series:
    """With a stated format and no `errors="coerce"`, a date that does not fit stops you with an
    error. That is what you want."""
    dates = pd.to_datetime(raw["Date"], format="%d/%m/%Y")
    return dates


@dates.mistake
def put_the_month_first(raw: pd.DataFrame) -> pd.Series:
    """The month is still read first, so every date after the 12th is missing."""
    return pd.to_datetime(raw["Date"], format="%m/%d/%Y", errors="coerce")


@dates.mistake
def read_minutes_for_months(raw: pd.DataFrame) -> pd.Series:
    """Every sale is now in January. `%M` means minutes; the month is `%m`."""
    return pd.to_datetime(raw["Date"], format="%d/%M/%Y")


@dates.mistake
def guessed_cell_by_cell(raw: pd.DataFrame) -> pd.Series:
    """Nothing is missing, yet 04/01/2010 became 1 April while 13/01/2010 became 13 January.
    `format="mixed"` guesses for each cell. State one format for the column."""
    return pd.to_datetime(raw["Date"], format="mixed")


@lesson.exercise(hint="`.duplicated()` marks each value that has appeared before. Sum it.", rtol=0)
def extra_rows(raw: pd.DataFrame) -> int:
    """Counting a sale twice gives it double weight, and makes the intervals too narrow."""
    extra_rows = raw["Deed"].duplicated().sum()
    return extra_rows


@extra_rows.mistake
def counted_repeat_sales(raw: pd.DataFrame) -> int:
    """A parcel can appear twice for a good reason: it sold twice, and repeat sales needs both.
    A sale is identified by its `Deed`."""
    return raw["Parcel"].duplicated().sum()


@extra_rows.mistake
def counted_both_copies(raw: pd.DataFrame) -> int:
    """That counts the first copy too, which we keep."""
    return raw["Deed"].duplicated(keep=False).sum()


@lesson.exercise(
    hint='`sales.set_aside` has a column `"reason"`. Pick the rows where it is `"missing price"`, '
    'and take their `"row"`.'
)
def lines_without_price(sales: Sales) -> set[int]:
    """With these line numbers you can open the file and see for yourself, or ask whoever made
    it."""
    is_missing = sales.set_aside["reason"] == "missing price"
    lines_without_price = set(sales.set_aside.loc[is_missing, "row"])
    return lines_without_price


@lines_without_price.mistake
def took_every_reason(sales: Sales) -> set[int]:
    """Those are all the lines set aside. Keep the ones whose reason is a missing price."""
    return set(sales.set_aside["row"])


@lines_without_price.mistake
def took_the_labels(sales: Sales) -> set[int]:
    """Those are positions in the table `set_aside`. The lines of the file are in its column
    `row`."""
    return set(sales.set_aside.index[sales.set_aside["reason"] == "missing price"])


def _as_names(answer: Any) -> set[str]:
    """The file spells m² and the reader m2: both pass, in a list or as `Features`."""
    return {" ".join(words_of(name)) for name in getattr(answer, "columns", answer)}


@lesson.exercise(
    hint="Ask of each column: does it describe the home, and could you know it before the sale?",
    probe=_as_names,
)
def feature_names() -> list[str]:
    """Each describes the home, and none is worked out from the price. `Age` is safe alone. Beside
    the year of construction it would give away the year of the sale."""
    feature_names = ["Area m2", "Grade", "Age", "District"]
    return feature_names


@feature_names.mistake
def kept_the_leak() -> list[str]:
    """`Price per m2` is worked out from the price. Hold it fixed and the market cannot move."""
    return ["Area m2", "Price per m2", "Grade", "Age", "District"]


@feature_names.mistake
def left_out_the_district() -> list[str]:
    """The numbers in `District` are labels, but they do describe the home: they say where it
    is. It goes in as a category."""
    return ["Area m2", "Grade", "Age"]


@feature_names.mistake
def kept_the_parcel() -> list[str]:
    """`Parcel` names a home and does not describe it. Most parcels sold once, so a dummy for each
    would explain those prices completely."""
    return ["Parcel", "Area m2", "Grade", "Age", "District"]


@lesson.exercise(
    hint='`hedonic.rebase("2015Q4")` has `.values`, `.lower` and `.upper`. Look at `"2016Q4"`, and '
    "subtract 100.",
    atol=0.06,
)
def last_year(hedonic: PriceIndex) -> tuple[float, float, float]:
    """`change("year")` gives the same. A single year's growth is known only to within a few
    points. Say so whenever you quote it."""
    row = hedonic.rebase("2015Q4").to_frame().loc["2016Q4"]
    last_year = (row["index"] - 100, row["lower"] - 100, row["upper"] - 100)
    return last_year


@last_year.mistake
def over_a_quarter(hedonic: PriceIndex) -> tuple[float, ...]:
    """That is the change over one quarter. Pass `"year"` to `change`."""
    return tuple(hedonic.change(1).iloc[-1, :3])


@last_year.mistake
def subtracted_index_points(hedonic: PriceIndex) -> tuple[float, ...]:
    """Those are index points, which are percentages of prices in 2010. Rebase to 2015Q4."""
    row = hedonic.to_frame().loc["2016Q4", ["index", "lower", "upper"]]
    return tuple(row - hedonic.values["2015Q4"])


@last_year.mistake
def divided_the_old_interval(hedonic: PriceIndex) -> tuple[float, ...]:
    """The growth is right, but those ends belong to a comparison with 2010Q1, and carry that
    quarter's sampling error in place of 2015Q4's. `rebase` works out the interval afresh."""
    row = hedonic.to_frame().loc["2016Q4", ["index", "lower", "upper"]]
    return tuple(100 * (row / hedonic.values["2015Q4"] - 1))


@lesson.exercise(
    hint="Turn both into index values, with 100 at the start. Divide one by the other.", atol=0.05
)
def real_gain() -> float:
    """`deflate` does this in every period."""
    real_gain = 100 * (150 / 120 - 1)
    return real_gain


@real_gain.mistake
def subtracted() -> float:
    """Subtracting is only close for small changes. The home now fetches 150, but each of those
    dollars buys less: divide by 1.2."""
    return 50 - 20


@real_gain.mistake
def divided_the_gains() -> float:
    """Divide the whole price by 1.2, and not only the gain."""
    return 50 / 1.2


@real_gain.mistake
def took_a_fifth_off() -> float:
    """When prices rise by 20%, a dollar loses a sixth, not a fifth. Divide by 1.2."""
    return 100 * (1.5 * 0.8 - 1)


@real_gain.mistake
def inflated() -> float:
    """That adds the inflation a second time. Divide by 1.2."""
    return 100 * (1.5 * 1.2 - 1)


@lesson.given
def by_district(sales: Sales, features: list[str]) -> PriceIndex:
    return hpi.hedonic_index(sales, features, by="District")


@lesson.exercise(
    hint="`by_district.local[6].relative_to(by_district)` is an index like any other. Rebase it "
    'to `"2010"`, and take the last of its `lower` and of its `upper`.',
    atol=0.06,
)
def district_lead(by_district: PriceIndex) -> tuple[float, float]:
    """If such an interval holds 100, these sales cannot say that the district left the city's
    path."""
    relative = by_district.local[6].relative_to(by_district).rebase("2010")
    district_lead = (relative.lower.iloc[-1], relative.upper.iloc[-1])
    return district_lead


@district_lead.mistake
def the_city_over_the_district(by_district: PriceIndex) -> tuple[float, float]:
    """That is the city relative to the district. Turn the two round."""
    relative = by_district.relative_to(by_district.local[6]).rebase("2010")
    return relative.lower.iloc[-1], relative.upper.iloc[-1]


@district_lead.mistake
def the_district_alone(by_district: PriceIndex) -> tuple[float, float]:
    """That is the district's own index. Set it against the city's, with `relative_to`."""
    own = by_district.local[6].rebase("2010")
    return own.lower.iloc[-1], own.upper.iloc[-1]


@district_lead.mistake
def ends_divided(by_district: PriceIndex) -> tuple[float, float]:
    """Dividing the ends by the city's value treats the city as certain, though it holds the
    district's own sales. Use `relative_to`."""
    city = by_district.rebase("2010").values.iloc[-1]
    return tuple(100 * end / city for end in the_district_alone(by_district))


lesson.open_question(
    "with_a_sale_id",
    "Choose `Deed` as the sale id, and then `Parcel` as the home id. What does each change?",
    "With the sale id, the rows that were entered twice are set aside as repeated ids. The home id "
    "sets no sale aside. It lets sales be paired, and a line appears for the pairs that screening "
    "leaves out.",
)
lesson.open_question(
    "which_period",
    "Set the period to a week, a month and a quarter. Which would you choose for this file?",
    "Divide the sales by the periods: about 15 a week, 64 a month and 190 a quarter. Weeks are too "
    "thin for a regression. Months suit the network, which borrows from neighbours. For a hedonic "
    "index, and a question about years, quarters lose nothing that we need.",
)
lesson.open_question(
    "who_is_missing",
    "In your registry, buyers may ask to keep the price secret, and more of the dearest homes' "
    "buyers ask each year. Those rows are set aside. What happens to your indices?",
    "The median drifts down against the market, since the top is cut off ever more deeply. A "
    "hedonic or neural index suffers less, because it compares like with like. But if prices are "
    "withheld because they were high for such a home, it too understates the rise, and its "
    "interval will not show that. Count the rows set aside in each year, compare their features "
    "with the rest, and report what you find.",
)

lesson.question(
    "ambiguous_dates",
    "Every date in a file looks like 01/04/2017 or 01/11/2018. What should a program do?",
    right=("Ask for the format", "Both readings fit every row. Only the file's maker knows."),
    wrong=[
        ("Take the month first", "If they are the first days of months, all land in January."),
        ("Take the day first", "That is likely here, but a guess that fails would fail silently."),
        ("Decide cell by cell", "No cell decides it, and one column has one format."),
    ],
)
lesson.question(
    "flat_index",
    "Your hedonic index stays at 100 through a boom, with a tiny interval. What do you suspect?",
    right=("A feature made from the price", "It explains the rise, and leaves the periods none."),
    wrong=[
        ("Too few sales in each period", "That would make the index jumpy and its interval wide."),
        (
            "Many sales that were entered twice",
            "That narrows the interval a little, but leaves the rise.",
        ),
        ("The wrong base period", "A new base rescales the index and keeps its shape."),
    ],
)
lesson.question(
    "thin_market",
    "A village has five sales a month, and its hedonic index zigzags. What helps?",
    right=("Longer periods, or smoothing", "Either way, each value rests on more sales."),
    wrong=[
        ("Weekly periods", "Each value would rest on about one sale."),
        ("Repeat sales instead", "It uses only homes that sold twice, so even fewer sales."),
        ("Dropping sales until it is smooth", "That draws the index you expected to see."),
    ],
)
lesson.question(
    "tiers_by_price",
    "In a boom, you make an index of the sales between 400,000 and 600,000. What will it show?",
    right=("Too small a rise", "Homes that gain a lot leave the range, and cheaper ones enter it."),
    wrong=[
        ("The true rise of middling homes", "The range holds different homes as prices rise."),
        ("Too large a rise", "No price in it can pass 600,000, however far the market goes."),
    ],
)
lesson.question(
    "what_agreement_shows",
    "The residual and hedonic indices of your file agree closely. What does that show?",
    right=("Either method will do here", "That is worth reporting, and no more."),
    wrong=[
        ("The file was read correctly", "Both got the same dates and prices, right or wrong."),
        (
            "No important feature is missing",
            "Both got the same features, so both would lack it alike.",
        ),
    ],
)
