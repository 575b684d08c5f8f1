"""`SalesUpload`: upload files of sales, say which column is which, and see what was read."""

import html
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ipywidgets
import pandas as pd
from traitlets import TraitError

from hpi_teach.data.choosing.kinds import infer_features
from hpi_teach.data.choosing.roles import guess_columns
from hpi_teach.data.choosing.suggestions import by_reason, review_columns, without_features
from hpi_teach.data.errors import InputError, listing, reword_options
from hpi_teach.data.features import Features
from hpi_teach.data.files.tables import Paths, as_paths, read_table
from hpi_teach.data.reading import read_sales
from hpi_teach.data.sales import FREQUENCIES, Sales
from hpi_teach.indices.markets import find_markets
from hpi_teach.views.card import Card
from hpi_teach.views.kept_upload import FOLDER, KeptUpload
from hpi_teach.views.look_up import look_up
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
    "by": "the “Local markets” menu",
    "screen": "the “Screen” box",
}


class SalesUpload(WithStill, ipywidgets.VBox):
    """Controls for `read_sales` (lesson 17).

    Later cells take its ``sales``, ``features``, ``by`` and ``one_home``. The upload and the
    settings are kept beside the notebook, so they outlast Run All and a restart.

    Parameters
    ----------
    path : str, Path, or a list of them, optional
        The files, or the folder, to show until others are uploaded.
    """

    def __init__(self, path: Paths | None = None) -> None:
        self._kept = KeptUpload([] if path is None else as_paths(path))
        self._sales: Sales | None = None
        self._suggested: tuple[str, ...] = ()
        self._reasons: dict[str, str | None] = {}
        self._busy = False

        # A browser says nothing until a file has arrived whole. So the upload button shows only
        # once the earlier file is gone, and a slow or dropped upload cannot leave that in use.
        self.another = ipywidgets.Button(description="Use another file")
        self.button = ipywidgets.FileUpload(description="Upload sales", multiple=True)
        self.reset = ipywidgets.Button(description="Start again", tooltip="Forget the upload")
        self.freq = ipywidgets.Dropdown(options=[*FREQUENCIES], value="month", description="Period")
        self.screen = ipywidgets.Checkbox(True, description="Screen")
        self.roles = {role: ipywidgets.Dropdown(description=text) for role, text in _MENUS.items()}
        self.form = {name: _box(*texts) for name, texts in _BOXES.items()}
        self.home = ipywidgets.SelectMultiple(description="Home id", rows=8)
        self.chosen = ipywidgets.SelectMultiple(description="Features", rows=8)
        self.markets = ipywidgets.Dropdown(description="Local markets")
        self.search = _box("Look up a home", "its id or address")
        self.status = ipywidgets.HTML(layout={"margin": "0.5em 0"})

        self._controls = self.roles | {"freq": self.freq, "screen": self.screen} | self.form
        first, last = [*self._controls.values()], [self.markets, self.search]
        self._controls |= {"home": self.home, "chosen": self.chosen}
        self._controls |= {"markets": self.markets, "search": self.search}
        for control in self._controls.values():
            control.observe(self._change, names="value")
            control.layout.width, control.style.description_width = "19em", "8.3em"
        self.another.on_click(lambda _: self._start_with({}))
        self.reset.on_click(lambda _: self._start_with(None))
        self.button.observe(self._receive, names="value")
        buttons = [self.another, self.button, self.reset]
        rows = [buttons, first, [self.home, self.chosen], last, [self.status]]
        super().__init__([ipywidgets.HBox(row, layout={"flex_flow": "row wrap"}) for row in rows])
        self.add_class("hpi-upload")
        with self._reading():
            self._read_files(self._kept.settings())

    @property
    def sales(self) -> Sales:
        """The sales as the controls now describe them. Their ``source`` names the files."""
        return self._require_sales()

    @property
    def features(self) -> Features:
        """The selected columns, each with its inferred kind."""
        return infer_features(self.sales.table, self.chosen.value)

    @property
    def by(self) -> str | None:
        """The column that divides the sales into local markets, if one is chosen."""
        self._require_sales()
        return self.markets.value

    @property
    def one_home(self) -> pd.DataFrame:
        """The last sale of the home that was looked up, or else of any home, as one row."""
        return look_up(self.sales, self.search.value)

    @property
    def path(self) -> Path:
        """The first of the files behind `sales`. After a refused upload there is none."""
        self._require_sales()
        return self._kept.paths[0]

    def still(self) -> dict[str, str]:
        note = '<p class="widget-note">In the notebook, you can upload a file here.</p>'
        page = self.status.value + note
        return {"text/html": page, "text/plain": "Run this cell to use the widget."}

    def _require_sales(self) -> Sales:
        if self._sales is None:
            raise InputError(self._problem)
        return self._sales

    def _receive(self, change: Any) -> None:
        if isinstance(change.new, dict):  # ipywidgets 7
            files = {name: file["content"] for name, file in change.new.items()}
        else:
            files = {file["name"]: file["content"] for file in change.new}
        if files:
            self._start_with(files)

    def _start_with(self, files: dict[str, bytes] | None) -> None:
        """Begin afresh with these files or, given None, with those that the cell names."""
        with self._reading():
            self._forget_columns()
            for box in [*self.form.values(), self.search]:
                box.value = ""
            self.freq.value, self.screen.value = "month", True
            # Or the same file, sent again, would be no change.
            self.button.set_trait("value", type(self.button.value)())
            self._kept.forget()
            if files is not None:
                self._kept.receive(files)
            self._read_files({})

    def _change(self, change: Any) -> None:
        if self._busy:  # the controls are being set from here, not by the learner
            return
        if change.owner in (self.chosen, self.markets, self.search):
            self._show()
        else:
            with self._reading():
                if change.owner in (self.form["sheet"], self.form["encoding"]):
                    self._forget_columns()
                self._read_files({})
        settings = {name: control.value for name, control in self._controls.items()}
        if self.chosen.value == self._suggested:
            del settings["chosen"]
        self._kept.save(settings)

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
            self.another.layout.display = None if self._kept.paths else "none"
            self.button.layout.display = "none" if self._kept.paths else None
            self._show()

    def _read_files(self, settings: dict[str, Any]) -> None:
        """Read as the controls say, each of which first takes any earlier setting that it can."""
        if not (paths := self._kept.paths):
            raise InputError("Upload a file first. A large one takes a while to arrive.")
        self._restore(settings, *self.form, "freq", "screen", "search")
        form: dict[str, Any] = {name: box.value.strip() or None for name, box in self.form.items()}
        if not self.home.options:
            self._offer_columns(read_table(paths, form["sheet"], form["encoding"]))
        self._restore(settings, *self.roles, "home")
        roles = {role: menu.value for role, menu in self.roles.items()}
        roles["date"] = [name for name in (roles["date"], roles.pop("month")) if name]
        roles["property_id"] = [name for name in self.home.value if name]
        sales = read_sales(paths, **roles, freq=self.freq.value, screen=self.screen.value, **form)
        self._offer_features(sales)
        self._restore(settings, "chosen", "markets")
        self._sales = sales

    def _restore(self, settings: dict[str, Any], *names: str) -> None:
        for name in settings.keys() & names:
            with suppress(TraitError):  # the file no longer has that column
                self._controls[name].value = settings[name]

    def _forget_columns(self) -> None:
        for control in [*self.roles.values(), self.home, self.chosen, self.markets]:
            control.options = []
        self._suggested = ()

    def _offer_columns(self, table: pd.DataFrame) -> None:
        for control in [*self.roles.values(), self.home]:
            control.options = [("(none)", None), *((name, name) for name in table)]
        # A wrong id would drop sales or pair strangers, so ids are the learner's to choose.
        guesses = guess_columns(table)
        for role, menu in self.roles.items():
            is_plain = role in ("date", "price") and len(guesses[role]) == 1
            menu.value = guesses[role][0] if is_plain else None

    def _offer_features(self, sales: Sales) -> None:
        """Suggest features afresh, unless the learner has made a choice of their own."""
        chosen, by = self.chosen.value, self.markets.value
        if chosen == self._suggested:
            self._reasons = review_columns(sales)
            chosen = self._suggested = tuple(n for n, why in self._reasons.items() if why is None)
        names = [name for name in sales.table if name not in (sales.date, sales.price)]
        self.chosen.options = names
        self.chosen.value = [name for name in chosen if name in names]
        self.markets.options = [("(none)", None), *((name, name) for name in names)]
        self.markets.value = by if by in names else None

    def _show(self) -> None:
        try:
            self.status.value = _as_lines(self._summary())
        except InputError as error:
            # A card would set backticks as code, and the help for “Where” must show them.
            problem = reword_options(str(error), _PLACES).replace("`", "\0")
            self.status.value = Card("Not yet.", problem, ORANGE)._repr_html_().replace("\0", "`")

    def _summary(self) -> dict[str, Any]:
        kinds = ", ".join(f"{name} ({kind})" for name, kind in self.features.kinds.items())
        copy = f" (a copy stays in {FOLDER} until you start again)" * self._kept.replaces_given
        lines = {"File": f"{self.sales.source}{copy}", **self.sales.summary()}
        lines["Features"] = kinds or without_features(self.sales)
        left_out = {n: why for n, why in self._reasons.items() if n not in self.chosen.value}
        lines["Not features"] = by_reason(left_out)
        if self.by:
            lines["Local markets"] = listing(find_markets(self.sales, self.by)[0])
        if self.search.value.strip():
            home = self.one_home.iloc[0]
            sold = f"sold on {home[self.sales.date]:%Y-%m-%d} for {home[self.sales.price]:,.0f}"
            lines["Home"] = "; ".join([sold, *(f"{n} {home[n]}" for n in self.chosen.value)])
        return lines


def _box(label: str, example: str) -> ipywidgets.Text:
    return ipywidgets.Text(description=label, placeholder=example, continuous_update=False)


def _as_lines(lines: dict[str, Any]) -> str:
    text = "".join(
        f"<b>{html.escape(n)}:</b> {html.escape(it)}<br>" for n, it in lines.items() if it
    )
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4">{text}</div>'
