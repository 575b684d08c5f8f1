"""`Explorer`: a few controls above the picture that a plotting function draws from them."""

import asyncio
import base64
import html
import io
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import ipywidgets
from PIL import Image

from hpi_teach.data.errors import InputError
from hpi_teach.views.style import as_png as as_png

Stage = tuple[Callable[[], Any], float]  # a function that draws, and the share of the work done
_PAUSE = 0.05  # seconds, in which the kernel can hear of a newer setting
_UNFINISHED = "<b>Stopped early, so the picture is not the result. Move a control to try again.</b>"


class WithStill:
    """For a widget whose output also carries a still, for readers who have no kernel."""

    model_id: str
    _ipython_display_ = None  # ipywidgets 7 displays through this, and would drop the still

    def still(self) -> dict[str, str]:
        """What to show in the widget's place, by MIME type."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> Any:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {"application/vnd.jupyter.widget-view+json": view, **self.still()}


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
        panel = ipywidgets.HBox([*controls.values(), self.status], layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.picture], layout={"align_items": "flex-start"})
        self.add_class("hpi-explorer")
        self._steps = self._redraw(stages=None)
        _advance(self._steps, loop=None)

    def still(self) -> dict[str, str]:
        picture = base64.b64encode(self.picture.value).decode()
        return {"image/png": picture, "text/plain": "Run this cell to use the widget."}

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
        _advance(self._steps, _kernel_loop() if self.busy else None)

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


def _advance(steps: Iterator[None], loop: asyncio.AbstractEventLoop | None) -> None:
    """Take every step. Given a loop, hand control back to it between steps."""
    for _ in steps:
        if loop:
            loop.call_later(_PAUSE, _advance, steps, loop)
            return


def _kernel_loop() -> asyncio.AbstractEventLoop | None:
    if "google.colab" in sys.modules:  # it may hold back what a kernel sends while idle
        return None
    try:
        return asyncio.get_running_loop()
    except RuntimeError:  # a script
        return None
