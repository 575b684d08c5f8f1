"""`SalesUpload`: upload files of sales, say which column is which, and see what was read."""

import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from ipywidgets import (
    HTML,
    Button,
    Checkbox,
    Dropdown,
    FileUpload,
    HBox,
    SelectMultiple,
    Text,
    VBox,
)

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

_CALLED = {Dropdown: "menu", SelectMultiple: "list", Checkbox: "box", Text: "box"}


class SalesUpload(WithStill, VBox):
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
        self._choices = self._kept.settings()  # only what the learner has set, by control
        self._columns: list[str] = []

        # A browser says nothing until a file has arrived whole. So the upload button shows only
        # once the earlier file is gone, and a slow or dropped upload cannot leave that in use.
        self.another = Button(description="Use another file")
        self.button = FileUpload(description="Upload sales", multiple=True)
        self.reset = Button(description="Start again", tooltip="Forget the upload")
        self.another.on_click(lambda _: self._start_with({}))
        self.reset.on_click(lambda _: self._start_with(None))
        self.button.observe(self._receive, names="value")
        self.status = HTML(layout={"margin": "0.5em 0"})
        self.controls = {
            "date": Dropdown(description="Date"),
            "month": Dropdown(description="Month, if apart"),
            "price": Dropdown(description="Price"),
            "sale_id": Dropdown(description="Sale id"),
            "freq": Dropdown(description="Period", options=[*FREQUENCIES]),
            "screen": Checkbox(description="Screen"),
            "date_format": _box("Date format", "%d/%m/%Y"),
            "decimal": _box("Decimal mark", ". or ,"),
            "sheet": _box("Sheet", "Sheet1"),
            "encoding": _box("Encoding", "cp1250"),
            "where": _box("Where", "rooms >= 3"),
            "property_id": SelectMultiple(description="Home id", rows=8),
            "features": SelectMultiple(description="Features", rows=8),
            "by": Dropdown(description="Local markets"),
            "search": _box("Look up a home", "its id or address"),
        }
        for name, control in self.controls.items():
            control.observe(lambda change, name=name: self._choose(name, change.new), "value")
            control.layout.width, control.style.description_width = "19em", "8.3em"
        *form, home, features, by, search = self.controls.values()
        buttons = [self.another, self.button, self.reset]
        rows = [buttons, form, [home, features], [by, search], [self.status]]
        super().__init__([HBox(row, layout={"flex_flow": "row wrap"}) for row in rows])
        self.add_class("hpi-upload")
        with self._reading():
            self._read_files()

    @property
    def sales(self) -> Sales:
        """The sales as the controls now describe them. Their ``source`` names the files."""
        if self._sales is None:
            raise InputError(self._problem)
        return self._sales

    @property
    def features(self) -> Features:
        """The selected columns, each with its inferred kind."""
        return infer_features(self.sales.table, self.controls["features"].value)

    @property
    def by(self) -> str | None:
        """The column that divides the sales into local markets, if one is chosen."""
        by = self.controls["by"].value
        return by if by in self.sales.table else None

    @property
    def one_home(self) -> pd.DataFrame:
        """The last sale of the home that was looked up, or else of any home, as one row."""
        return look_up(self.sales, self.controls["search"].value)

    @property
    def path(self) -> Path:
        """The first of the files behind `sales`. After a refused upload there is none."""
        if self._sales is None:
            raise InputError(self._problem)
        return self._kept.paths[0]

    def still(self) -> dict[str, str]:
        note = '<p class="widget-note">In the notebook, you can upload a file here.</p>'
        return {"text/html": self.status.value + note}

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
            self._choices, self._columns = {}, []
            for name in ("date", "month", "price", "sale_id", "property_id", "features", "by"):
                self.controls[name].options = []
            # Or the same file, sent again, would be no change.
            self.button.set_trait("value", type(self.button.value)())
            self._kept.forget()
            if files is not None:
                self._kept.receive(files)
            self._read_files()

    def _choose(self, name: str, value: Any) -> None:
        if self._busy:  # the controls are being set from here, not by the learner
            return
        self._choices[name] = value
        self._kept.save(self._choices)
        if name in ("sheet", "encoding"):
            self._columns = []
        if name in ("features", "by", "search"):
            self._show()
        else:
            with self._reading():
                self._read_files()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Drop the earlier result first, so that nothing that goes wrong can leave it in place."""
        self._sales: Sales | None = None
        self._busy, self._problem = True, "The reading stopped early. Upload the file again."
        self.status.value = "<progress></progress> Reading"
        try:
            yield
        except (InputError, OSError) as error:
            self._problem = self._reworded(error)
        finally:
            self._busy = False
            self.another.layout.display = None if self._kept.paths else "none"
            self.button.layout.display = "none" if self._kept.paths else None
            self._show()

    def _read_files(self) -> None:
        """Set each control as soon as its options are known, and read the sales as they say."""
        boxes = ["date_format", "decimal", "sheet", "encoding", "where"]
        options: dict[str, Any] = {name: self._set(name, "").strip() or None for name in boxes}
        options |= {"freq": self._set("freq", "month"), "screen": self._set("screen", True)}
        self._set("search", "")
        if not (paths := self._kept.paths):
            raise InputError("Upload a file first. A large one takes a while to arrive.")
        if not self._columns:
            table = read_table(paths, options["sheet"], options["encoding"])
            self._columns, guesses = list(table), guess_columns(table)
            # A wrong id would drop sales or pair strangers, so ids are the learner's to choose.
            self._guesses = {
                it: guesses[it][0] for it in ("date", "price") if len(guesses[it]) == 1
            }
        for role in ("date", "month", "price", "sale_id"):
            options[role] = self._set(role, self._guesses.get(role), [None, *self._columns])
        options["date"] = [name for name in (options["date"], options.pop("month")) if name]
        home = self._set("property_id", [], [None, *self._columns])
        sales = read_sales(paths, property_id=[name for name in home if name], **options)

        self._reasons = review_columns(sales)
        others = [name for name in sales.table if name not in (sales.date, sales.price)]
        self._set("features", [name for name, why in self._reasons.items() if why is None], others)
        self._set("by", None, [None, *others])
        self._sales = sales

    def _set(self, name: str, default: Any, columns: Sequence[str | None] | None = None) -> Any:
        """Give a control the learner's choice, or else its default, and return that value."""
        control, choice = self.controls[name], self._choices.get(name, default)
        if columns is not None:
            control.options = [(column or "(none)", column) for column in columns]
            if isinstance(control, SelectMultiple):
                choice = [column for column in choice if column in columns]
            elif choice not in columns:
                choice = default
        control.value = choice
        return choice

    def _reworded(self, error: Exception) -> str:
        """A message sends the learner to a control, in place of an argument or a flag."""
        places = {
            n: f"the “{it.description}” {_CALLED[type(it)]}" for n, it in self.controls.items()
        }
        return reword_options(str(error), places)

    def _show(self) -> None:
        try:
            lines = [
                f"<b>{html.escape(name)}:</b> {html.escape(text)}<br>"
                for name, text in self._summary().items()
                if text
            ]
            style = 'class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4"'
            self.status.value = f"<div {style}>{''.join(lines)}</div>"
        except InputError as error:
            # A card would set backticks as code, and the help for “Where” must show them.
            problem = self._reworded(error).replace("`", "\0")
            self.status.value = Card("Not yet.", problem, ORANGE)._repr_html_().replace("\0", "`")

    def _summary(self) -> dict[str, Any]:
        sales, kinds = self.sales, self.features.kinds
        copy = f" (a copy stays in {FOLDER} until you start again)" * self._kept.replaces_given
        lines = {"File": f"{sales.source}{copy}", **sales.summary()}
        chosen = ", ".join(f"{name} ({kind})" for name, kind in kinds.items())
        lines["Features"] = chosen or without_features(sales)
        lines["Not features"] = by_reason(
            {n: it for n, it in self._reasons.items() if n not in kinds}
        )
        if self.by:
            lines["Local markets"] = listing(find_markets(sales, self.by)[0])
        if self.controls["search"].value.strip():
            home = self.one_home.iloc[0]
            sold = f"sold on {home[sales.date]:%Y-%m-%d} for {home[sales.price]:,.0f}"
            lines["Home"] = "; ".join([sold, *(f"{name} {home[name]}" for name in kinds)])
        return lines


def _box(label: str, example: str) -> Text:
    return Text(description=label, placeholder=example, continuous_update=False)
