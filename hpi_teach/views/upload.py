"""`SalesUpload`: upload files of sales, say which column is which, and see what was read."""

import html
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.roles import guess_columns
from hpi_teach.data.choosing.suggestions import by_reason, review_columns
from hpi_teach.data.errors import InputError, reword_options
from hpi_teach.data.features import Features
from hpi_teach.data.files.tables import Paths, as_paths, read_table
from hpi_teach.data.reading import read_sales
from hpi_teach.data.sales import FREQUENCIES, Sales
from hpi_teach.views.card import Card
from hpi_teach.views.style import ORANGE
from hpi_teach.views.widget import WithStill

_MENUS = {"date": "Date", "month": "Month, if apart", "price": "Price", "sale_id": "Sale id"}
_BOXES = {
    "date_format": ("Date format", "%d/%m/%Y"),
    "decimal": ("Decimal mark", ". or ,"),
    "sheet": ("Sheet", "Sheet1"),
    "encoding": ("Encoding", "cp1250"),
    "where": ("Where", "rooms >= 3"),
}
# Where a message sends the learner, in place of each argument or flag.
_PLACES = {
    **{name: f"the “{label}” menu" for name, label in _MENUS.items()},
    **{name: f"the “{label}” box" for name, (label, _) in _BOXES.items()},
    "freq": "the “Period” menu",
    "property_id": "the “Home id” list",
    "features": "the “Features” list",
    "screen": "the “Screen” box",
}


class SalesUpload(WithStill, ipywidgets.VBox):
    """Controls for `read_sales` (lesson 17). Later cells take its ``sales`` and ``features``.

    Parameters
    ----------
    path : str, Path, or a list of them, optional
        The files, or the folder, to show until others are uploaded.
    """

    def __init__(self, path: Paths | None = None) -> None:
        self._paths = [] if path is None else as_paths(path)
        self._sales: Sales | None = None
        self._problem = "Upload a file first."
        self._suggested: tuple[str, ...] = ()
        self._reasons: dict[str, str | None] = {}
        self._busy = False

        self.button = ipywidgets.FileUpload(description="Upload sales", multiple=True)
        self.freq = ipywidgets.Dropdown(options=[*FREQUENCIES], value="month", description="Period")
        self.screen = ipywidgets.Checkbox(True, description="Screen")
        self.roles = {role: ipywidgets.Dropdown(description=text) for role, text in _MENUS.items()}
        self.form = {
            name: ipywidgets.Text(description=label, placeholder=like, continuous_update=False)
            for name, (label, like) in _BOXES.items()
        }
        self.home = ipywidgets.SelectMultiple(description="Home id", rows=8)
        self.chosen = ipywidgets.SelectMultiple(description="Features", rows=8)
        self.status = ipywidgets.HTML(layout={"margin": "0.5em 0"})

        settings = [*self.roles.values(), self.freq, self.screen, *self.form.values(), self.home]
        for control in [*settings, self.chosen]:
            control.observe(self._show if control is self.chosen else self._read, names="value")
            control.layout.width, control.style.description_width = "19em", "7.5em"
        self.button.observe(self._receive, names="value")
        self.button.layout.width = "12em"
        rows = [[self.button], settings[:-1], [self.home, self.chosen], [self.status]]
        super().__init__([ipywidgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows])
        self.add_class("hpi-upload")
        self._read()

    @property
    def sales(self) -> Sales:
        """The sales as the controls now describe them. Their ``source`` names the files."""
        self._require_sales()
        return self._sales  # type: ignore[return-value]

    @property
    def features(self) -> Features:
        """The selected columns, each with its inferred kind."""
        return infer_features(self.sales.table, self.chosen.value)

    @property
    def path(self) -> Path:
        """The first of the files behind `sales`. After a refused upload there is none."""
        self._require_sales()
        return self._paths[0]

    def still(self) -> dict[str, str]:
        note = '<p class="widget-note">In the notebook, you can upload a file here.</p>'
        page = self.status.value + note
        return {"text/html": page, "text/plain": "Run this cell to use the widget."}

    def _require_sales(self) -> None:
        if self._sales is None:
            raise InputError(self._problem)

    def _receive(self, change: Any) -> None:
        if not change.new:
            return
        if isinstance(change.new, dict):  # ipywidgets 7
            files = {name: file["content"] for name, file in change.new.items()}
        else:
            files = {file["name"]: file["content"] for file in change.new}
        with self._reading():
            self._paths = []
            self._forget_columns()
            for box in self.form.values():
                box.value = ""
            # An upload must not replace a learner's file. The earlier upload's folder now goes.
            self._folder = tempfile.TemporaryDirectory()
            paths = [Path(self._folder.name, Path(name).name) for name in files]
            for path, content in zip(paths, files.values(), strict=True):
                path.write_bytes(content)
            self._paths = paths
            self._read_files()

    def _read(self, change: Any = None) -> None:
        if self._busy:  # the controls are being set from here, not by the learner
            return
        with self._reading():
            if change and change.owner in (self.form["sheet"], self.form["encoding"]):
                self._forget_columns()
            self._read_files()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Drop the earlier result first, so that nothing that goes wrong can leave it in place."""
        self._busy, self._sales = True, None
        self._problem = "The reading stopped early. Upload the file again."
        self.status.value = "<progress></progress> Reading"
        try:
            yield
        except (InputError, OSError) as error:
            self._problem = reword_options(str(error), _PLACES)
        finally:
            self._busy = False
            self._show()

    def _read_files(self) -> None:
        if not self._paths:
            raise InputError("Upload a file first.")
        form: dict[str, Any] = {name: box.value.strip() or None for name, box in self.form.items()}
        if not self.home.options:
            self._offer_columns(form["sheet"], form["encoding"])
        roles = {role: menu.value for role, menu in self.roles.items()}
        roles["date"] = [name for name in (roles["date"], roles.pop("month")) if name]
        roles["property_id"] = [name for name in self.home.value if name]
        sales = read_sales(
            self._paths, **roles, freq=self.freq.value, screen=self.screen.value, **form
        )
        self._offer_features(sales)
        self._sales = sales

    def _forget_columns(self) -> None:
        for control in [*self.roles.values(), self.home, self.chosen]:
            control.options = []
        self._suggested = ()

    def _offer_columns(self, sheet: str | None, encoding: str | None) -> None:
        table = read_table(self._paths, sheet, encoding)
        for control in [*self.roles.values(), self.home]:
            control.options = [("(none)", None), *((name, name) for name in table)]
        # A wrong id would drop sales or pair strangers, so ids are the learner's to choose.
        guesses = guess_columns(table)
        for role, menu in self.roles.items():
            is_plain = role in ("date", "price") and len(guesses[role]) == 1
            menu.value = guesses[role][0] if is_plain else None

    def _offer_features(self, sales: Sales) -> None:
        """Suggest features afresh, unless the learner has made a choice of their own."""
        chosen = self.chosen.value
        if chosen == self._suggested:
            self._reasons = review_columns(sales)
            chosen = self._suggested = tuple(n for n, why in self._reasons.items() if why is None)
        self.chosen.options = [
            name for name in sales.table if name not in (sales.date, sales.price)
        ]
        self.chosen.value = [name for name in chosen if name in self.chosen.options]

    def _show(self, change: Any = None) -> None:
        if self._busy:
            return
        try:
            kinds = ", ".join(f"{name} ({kind})" for name, kind in self.features.kinds.items())
        except InputError as error:
            problem = reword_options(str(error), _PLACES)
            self.status.value = Card("Not yet.", problem, ORANGE)._repr_html_()
            return
        lines = {"File": self.sales.source, **self.sales.summary(), "Features": kinds or "none"}
        if left_out := by_reason(
            {n: why for n, why in self._reasons.items() if n not in self.chosen.value}
        ):
            lines["Not features"] = left_out
        text = "".join(
            f"<b>{html.escape(name)}:</b> {html.escape(str(it))}<br>" for name, it in lines.items()
        )
        self.status.value = (
            f'<div class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4">{text}</div>'
        )
