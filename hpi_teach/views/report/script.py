"""Print the recipes of indices as Python code that makes them again."""

from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hpi_teach.data.calls import Call, Given
from hpi_teach.data.features import Features
from hpi_teach.data.origin import shown_path
from hpi_teach.indices.price_index import PriceIndex

MOST_VALUES = 100_000  # of one array; a longer one is named, as a table is, and not written out
_PACKAGES = ("hpi-teach", "pandas", "statsmodels", "scikit-learn", "tensorflow", "keras", "shap")


def script(indices: Sequence[PriceIndex]) -> str:
    """Code that leaves the same indices in a list, with every setting spelled out.

    >>> import hpi_teach as hpi
    >>> sales = hpi.datasets.seattle_sales()
    >>> print(script([hpi.repeat_sales_index(sales, min_gap=12).fill()]))
    import hpi_teach as hpi
    ...
    indices = [
        hpi.repeat_sales_index(sales, estimator='ols', pairing='consecutive', min_gap=12).fill(),
    ]
    """
    writer = _Writer()
    calls = [
        f"    {code},"
        if (code := writer.index(index))
        else f"    # {index.name!r} was made in another way"
        for index in indices
    ]
    imports = [*sorted(writer.imports), "import hpi_teach as hpi"]
    needs = [f"# First define, as you had them: {', '.join(writer.given)}"] if writer.given else []
    made = [f"{name} = {code}" for code, name in writer.variables.items()]
    return "\n".join([*imports, "", *needs, *made, "indices = [", *calls, "]"])


def versions() -> str:
    """The packages whose release can change a result."""
    return ", ".join(
        f"{name} {found.version}" for name in _PACKAGES for found in distributions(name=name)
    )


class _Writer:
    """Spells values as code, and collects what must be imported or defined before that code."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.variables: dict[str, str] = {}  # by their code, so that what is shared is made once
        self.given: dict[str, int] = {}  # the name and the id of what the reader must supply

    def index(self, index: PriceIndex) -> str | None:
        """The code for an index, unless it was made in a way that has none."""
        recipe = index.recipe
        if recipe is None or not getattr(recipe.maker, "__module__", "").startswith("hpi_teach."):
            return None
        maker = Call(recipe.maker.__name__, (), recipe.options)
        if recipe.origin is None:
            return self.value(maker) + self.steps(recipe.steps)
        first, *subsets = recipe.origin.calls
        sales = self.variable("sales", self.value(first) + self.steps(subsets))
        if isinstance(recipe.maker, type):
            start = self.variable("network", f"{self.value(maker)}.fit({sales})")
        else:
            start = f"hpi.{self.call(maker, sales)}"
        return start + self.steps(recipe.steps)

    def steps(self, calls: Sequence[Call]) -> str:
        return "".join(f".{self.call(call)}" for call in calls)

    def call(self, call: Call, *first: str) -> str:
        arguments = [self.value(argument) for argument in call.arguments]
        options = [
            f"{name}={self.value(value, name)}"
            for name, value in call.options.items()
            if value is not None
        ]
        return f"{call.name}({', '.join([*first, *arguments, *options])})"

    def value(self, value: Any, name: str = "values") -> str:
        """Code for one argument. A user's text is quoted by `repr`, so it stays text."""
        match value:
            case Call():
                return f"hpi.{self.call(value)}"
            case Features():
                return self.variable("features", f"hpi.{value!r}")
            case Given():
                self.given[value.name] = id(value)
                return value.name
            case pd.DataFrame():
                return self.supplied("homes", value)
            case PriceIndex():
                return self.index(value) or self.supplied("index", value)
            case pd.Series():
                self.imports.add("import pandas as pd")
                return self.variable("levels", f"pd.Series({value.dropna().rename(str).to_dict()})")
            case Path():
                return repr(shown_path(value))
            case np.ndarray():
                return self.array("keep" if value.dtype == bool else name, value)
            case np.generic():
                return repr(value.item())
        return repr(value)

    def array(self, name: str, values: np.ndarray) -> str:
        if len(values) > MOST_VALUES:
            return self.supplied(name, values)
        if values.dtype == bool:
            digits = "".join(np.where(values, "1", "0"))
            return self.variable(name, f"[digit == '1' for digit in {digits!r}]")
        return self.variable(name, repr(values.tolist()))

    def variable(self, stem: str, code: str) -> str:
        return self.variables.setdefault(code, self._unused(stem))

    def supplied(self, stem: str, value: object) -> str:
        known = (name for name, held in self.given.items() if held == id(value))
        name = next(known, self._unused(stem))
        self.given[name] = id(value)
        return name

    def _unused(self, stem: str) -> str:
        earlier = sum(name.startswith(stem) for name in [*self.variables.values(), *self.given])
        return f"{stem}_{earlier + 1}" if earlier else stem
