"""The table of methods: all that the command line, refits, plots and report know about each.

It imports nothing heavy, because ``hpi-teach --help`` reads it.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Method:
    """What sets one way of measuring prices apart from the others.

    Attributes
    ----------
    maker : str
        The ``hpi.`` function that makes the index, or the model that it is read from.
    reading : str, optional
        For a model, the name of the method that reads the index from it once it is fitted.
    options : tuple of str
        The maker's arguments that the command line can set, besides ``by``.
    takes_homes : bool
        Whether the maker, or the reading, can give the index of any ``homes``.
    about, weakness : str
        For a reader of the report: what the method does, and what misleads it.
    default : bool
        Whether the command line runs it unasked.
    smooths : bool
        Whether the method takes sampling noise out by itself.
    color, dashed, bold
        How its line is drawn. The colours are those of ``views/style.py``.
    """

    maker: str = ""
    reading: str | None = None
    options: tuple[str, ...] = ()
    takes_homes: bool = False
    about: str = ""
    weakness: str = "it may hold other things fixed"
    default: bool = False
    smooths: bool = False
    color: str | None = None
    dashed: bool = False
    bold: bool = False


_RESIDUAL = Method(
    "TwoBranchNetwork",
    "residual_index",
    options=("features", "seed"),
    about="A neural network learns what each home is worth. What remains of the prices, "
    "the residual, is the movement of the market.",
    weakness="it follows a sudden turn late, and misses changes in the homes that no feature "
    "records",
    default=True,
    smooths=True,
)
# Where methods differ, believe the one that comes first.
METHODS = {
    "residual": replace(_RESIDUAL, color="blue", bold=True),
    "attributional": replace(
        _RESIDUAL,
        reading="attributional_index",
        takes_homes=True,
        about="The same neural network, asked (with SHAP values) how much of each price it "
        "attributes to the date of the sale.",
        color="red",
        dashed=True,  # lets the residual index show through where the two are equal
    ),
    "rolling": Method(
        "rolling_index",
        options=("features", "window"),
        about="A hedonic regression on the last year of sales adds each new period, and leaves "
        "the earlier ones alone. Sales that are registered late still revise it.",
        weakness="its small errors add up from one window to the next",
        color="sky",
    ),
    "imputation": Method(
        "imputation_index",
        options=("features", "formula", "chained"),
        takes_homes=True,
        about="A regression for each period estimates, or imputes, what the same homes would "
        "fetch then and now.",
        weakness="it fits each period alone, and so needs many sales in each",
        color="green",
        dashed=True,
    ),
    "hedonic": Method(
        "hedonic_index",
        options=("features", "estimator", "weights"),
        about="A regression of price on the features of a home, called hedonic, holds them "
        "fixed and finds a price level for each period.",
        weakness="it gives each feature one value for all time, and misses changes in the homes "
        "that no feature records",
        default=True,
        color="orange",
    ),
    "forest": Method(
        "forest_index",
        options=("features", "seed"),
        about="A random forest prices the same homes in every period.",
        weakness="its trees use the features only coarsely, so part of a change in the mix of "
        "homes remains",
        color="purple",
    ),
    "spar": Method(
        "spar_index",
        options=("appraisal",),
        about="The total price of the homes sold is set against their total appraised value.",
        weakness="it inherits the appraisals' errors, and takes renovations for a rise in prices",
        color="purple",
        dashed=True,
    ),
    "repeat-sales": Method(
        "repeat_sales_index",
        options=("estimator", "pairing", "min_gap"),
        about="Each home that sold more than once is compared with itself.",
        weakness="it sees only the homes that sold twice, and takes renovations for a rise in "
        "prices",
        color="green",
    ),
    "stratified": Method(
        "stratified_index",
        options=("strata",),
        about="The median price of each kind of home is compared with its own earlier one.",
        weakness="it takes a change in the mix of homes within one kind for a change in prices",
        color="sky",
        dashed=True,
    ),
    "median": Method(
        "median_index",
        about="The price of the middle sale in each period, whichever homes sold.",
        weakness="it takes a change in the mix of homes sold for a change in prices",
        color="grey",
    ),
}
# Indices that are not made from sales, but are drawn beside those that are.
REFERENCES = {
    "truth": Method(color="black", dashed=True),
    "official": Method(
        about="A series from a file, as its publisher gave it.", color="black", dashed=True
    ),
}


def method_named(name: str) -> Method:
    """A row of the table. A method of your own gets the defaults."""
    return METHODS.get(name) or REFERENCES.get(name) or Method()


def methods_with(option: str) -> list[str]:
    """The methods that heed an option.

    >>> methods_with("estimator")
    ['hedonic', 'repeat-sales']
    """
    return [name for name, method in METHODS.items() if option in method.options]
