"""`Explorer`: a few controls above the picture that a plotting function draws from them."""

import base64
import html
import io
import math
import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import ipywidgets
from PIL import Image

from hpi_teach.data.errors import InputError
from hpi_teach.views import stopping
from hpi_teach.views.style import as_png as as_png

Stage = tuple[Callable[[], Any], float]  # a function that draws, and the share of the work done
_UNFINISHED = "<b>Stopped early, so the picture is not the result. Move a control to try again.</b>"
# A slider's own readout follows a drag, and the box that can be typed in takes its place after.
_STYLE = """<style>
.hpi-list:not(:has(.noUi-active, .ui-state-active)) .widget-readout,
.hpi-list:has(.noUi-active, .ui-state-active) .widget-text { visibility: hidden }
.hpi-list .widget-text { flex: none; width: 74px; margin: 0 2px 0 -76px }
.hpi-list .widget-text input { padding: 0; text-align: center; border-color: transparent }
</style>"""


class WithStill:
    """For a widget whose output also carries a still, for readers who have no kernel."""

    model_id: str
    _ipython_display_ = None  # ipywidgets 7 displays through this, and would drop the still

    def still(self) -> dict[str, str]:
        """What to show in the widget's place, by MIME type."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> Any:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        text = {"text/plain": "Run this cell to use the widget."}
        return {"application/vnd.jupyter.widget-view+json": view} | text | self.still()


class Explorer(WithStill, ipywidgets.VBox):
    """Redraw ``plot(name=value, ...)`` whenever one of the controls changes.

    Parameters
    ----------
    plot : function
        Draws one figure with pyplot. It takes one keyword for each control.
    controls : dict
        The ipywidgets control for each keyword.
    busy : str
        What to say while a slow plot, such as one that trains a network, is under way. A slow
        plot is not drawn for a setting that a newer one has replaced.
    stages : function, optional
        Takes the same keywords, and yields a `Stage` for each picture on the way to a slow plot.
        The last is the plot itself.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> def plot_line(slope):
    ...     plt.axline((0, 0), slope=slope)
    >>> explorer = Explorer(plot_line, {"slope": ipywidgets.FloatSlider(1, description="Slope")})
    """

    def __init__(
        self,
        plot: Callable[..., Any],
        controls: Mapping[str, ipywidgets.Widget],
        busy: str = "",
        stages: Callable[..., Iterable[Stage]] | None = None,
    ) -> None:
        self.plot, self.controls, self.busy, self.stages = plot, dict(controls), busy, stages
        self.picture = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        self.status = ipywidgets.HTML()
        for control in self.controls.values():
            control.style.description_width = "initial"
            if control.has_trait("continuous_update"):
                control.continuous_update = False  # or a drag would queue dozens of redraws
            control.observe(self._restart, names="value")
        style = ipywidgets.HTML(_STYLE, layout={"display": "none"})
        shown = [*map(_with_box, controls.values()), self.status, style]
        panel = ipywidgets.HBox(shown, layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.picture], layout={"align_items": "flex-start"})
        self.add_class("hpi-explorer")
        self._steps = self._redraw(stages=None)
        list(self._steps)

    def still(self) -> dict[str, str]:
        return {"image/png": base64.b64encode(self.picture.value).decode()}

    def _repr_mimebundle_(self, **options: Any) -> Any:
        size = {"width": int(self.picture.width)} if self.picture.width else {}
        return super()._repr_mimebundle_(), {"image/png": size}

    def _show(self, draw: Callable[[], Any]) -> None:
        """With twice the pixels that the page needs, so that it stays sharp on a slide."""
        png = as_png(draw, dpi=200)
        with self.picture.hold_sync():
            self.picture.value, self.picture.width = png, Image.open(io.BytesIO(png)).width // 2

    def _restart(self, change: object) -> None:
        self._steps.close()
        self._steps = self._redraw(self.stages)
        stopping.take_steps(self._steps, slow=bool(self.busy))

    def _redraw(self, stages: Callable[..., Iterable[Stage]] | None) -> Generator[None, None, None]:
        """Show each picture in turn, and pause before the work on each."""
        values = {name: control.value for name, control in self.controls.items()}
        label, message = html.escape(self.busy), _UNFINISHED
        try:
            self.status.value = label and f"<progress></progress> {label}"
            yield
            for draw, done in stages(**values) if stages else [(partial(self.plot, **values), 1)]:
                self._show(draw)
                if done < 1:
                    self.status.value = f'<progress value="{done}"></progress> {label}'
                    yield
            message = ""
        except InputError as error:
            message = f"<b>{html.escape(str(error))}</b>"
        finally:
            self.status.value = message


def _with_box(control: ipywidgets.Widget) -> ipywidgets.Widget:
    """A `SelectionSlider` ignores what is typed in its readout, so give it a box that listens."""
    if not isinstance(control, ipywidgets.SelectionSlider):
        return control
    box = ipywidgets.Text(control.label, continuous_update=False)

    def choose(change: object) -> None:
        control.label = nearest_label(box.value, control._options_labels) or control.label
        box.value = control.label

    box.observe(choose, names="value")
    ipywidgets.dlink((control, "label"), (box, "value"))
    return ipywidgets.HBox([control, box], layout={"align_items": "center"}).add_class("hpi-list")


def nearest_label(text: str, labels: Sequence[str]) -> str | None:
    """The first label that starts with the text or, among numbers, the nearest.

    >>> nearest_label("13000", ["5,000", "15,000"]), nearest_label("2012", ["2011-12", "2012-01"])
    ('15,000', '2012-01')
    """
    distances = {label: abs(_number(text) - _number(label)) for label in labels}
    if near := [label for label in labels if math.isfinite(distances[label])]:
        return min(near, key=distances.__getitem__)
    return next((label for label in labels if text and label.startswith(text.strip())), None)


def _number(text: str) -> float:
    try:
        return float(re.sub(r"[,$%\s]", "", text).replace("−", "-"))
    except ValueError:
        return math.nan
