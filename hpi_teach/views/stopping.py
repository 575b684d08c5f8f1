"""Jupyter's Stop button: one line in place of a traceback, and a way to reach a slow widget."""

import _thread
import asyncio
import signal
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import Any
from weakref import WeakSet

_PAUSE = 0.05  # seconds, in which the kernel can hear of a newer setting
_STOPPED = "Stopped before the end, so this cell has no result. Rebuild any half-trained network."
_under_way: WeakSet[Any] = WeakSet()


def shorten_traceback() -> None:
    """In a notebook, say only that a cell was stopped, and not where inside Keras it was."""
    from IPython import get_ipython

    def show(shell: Any, kind: type, error: Any, traceback: Any, tb_offset: Any = None) -> None:
        error._render_traceback_ = lambda: [_STOPPED]
        shell.showtraceback((kind, error, traceback))

    if shell := get_ipython():
        shell.set_custom_exc((KeyboardInterrupt,), show)
        sys.unraisablehook = _stop_again


def _stop_again(dropped: Any) -> None:
    """Python drops an error in a finaliser, and Keras runs thousands. A Stop must not be lost."""
    if dropped.exc_type is KeyboardInterrupt:
        threading.Timer(_PAUSE, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(dropped)


def take_steps(steps: Generator[None, None, None], slow: bool) -> None:
    """Take every step, until Stop is pressed. A kernel gets control back between slow steps."""
    loop = _kernel_loop() if slow else None
    # Between cells, a kernel ignores Stop.
    ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    if loop and ignored and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, _stop)
    _under_way.add(steps)
    with suppress(KeyboardInterrupt):
        for _ in steps:
            if loop:
                loop.call_later(_PAUSE, take_steps, steps, slow)
                return


def _stop(number: int, frame: object) -> None:
    running = [steps for steps in _under_way if steps.gi_running]
    for steps in set(_under_way).difference(running):
        steps.close()
    if running:
        raise KeyboardInterrupt


def _kernel_loop() -> asyncio.AbstractEventLoop | None:
    if "google.colab" in sys.modules:  # it may hold back what a kernel sends while idle
        return None
    try:
        return asyncio.get_running_loop()
    except RuntimeError:  # a script
        return None
