"""The process that runs a student's cells. It talks to `Kernel` in lines of JSON, through pipes.

It has one thread until it is in the sandbox, which holds only the thread that enters it. With
arguments it is the original that `Forker` copies: a socket's number, and then import statements.
"""

import contextlib
import errno
import gc
import json
import os
import queue
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from hpi_teach.course.classroom.running.sandbox import Sandbox


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the grader, never for a cell
    gc.disable()  # it finds nothing among the imports, and looking takes a tenth of their time
    if sys.argv[1:]:
        _fork_on_request(socket.socket(fileno=int(sys.argv.pop(1))))
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def send(kind: str, *values: str) -> None:
        print(json.dumps([kind, *values]), file=replies, flush=True)

    try:
        if sandbox := json.loads(requests.readline()):
            Sandbox(**sandbox).enter(Path.cwd().parent)
    except Exception as error:  # each system and library has its own way to say no
        send("no sandbox", str(error))
    else:
        send("done", "", "")
        _serve(requests, send)


def _fork_on_request(channel: socket.socket) -> None:
    """Returns only in a copy, which has the pipes, folder and variables that it was asked for."""
    ours = ["hpi_teach.course.classroom.running.collecting", "IPython.core.interactiveshell"]
    for statement in [*(f"import {name}" for name in ours), *sys.argv[1:]]:
        with contextlib.suppress(Exception):  # it will fail again in the copy, and be reported
            exec(statement, {})
    del sys.argv[1:]
    gc.freeze()
    while True:
        message, pipes, *_ = socket.recv_fds(channel, 1 << 20, 3)
        with contextlib.suppress(ChildProcessError):  # none is left
            while os.waitpid(-1, os.WNOHANG if message else 0)[0]:
                pass
        if not message:  # the grader has finished
            os._exit(0)
        if os.fork() == 0:
            break
        for pipe in pipes:
            os.close(pipe)
    channel.close()
    stdin, stdout, status = pipes
    if copy := os.fork():  # only a parent can learn how a process ended, so this one stays to say
        os.close(stdin)
        os.close(stdout)
        os.write(status, b"%d\n" % copy)
        os.write(status, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]))
        os._exit(0)
    os.setsid()
    os.dup2(stdin, 0)
    os.dup2(stdout, 1)
    for pipe in pipes:
        os.close(pipe)
    request = json.loads(message)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    if len([*Path("/proc/self/task").iterdir()]) > 1:  # a library has started a thread again
        os.execv(sys.executable, [sys.executable, "-m", __spec__.name])
    sys.path[0], tempfile.tempdir = request["cwd"], None
    sys.modules["numpy"].random.seed()  # or every copy would draw the same numbers


def _serve(requests: TextIO, send: Callable[..., None]) -> None:
    from hpi_teach.course.classroom.running import collecting

    def listen() -> None:
        for line in requests:
            waiting.put(json.loads(line))
        os._exit(0)  # the grader has gone, perhaps during an endless loop

    waiting: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=listen, daemon=True).start()
    shell = _quiet_shell()
    while True:
        request, error = waiting.get(), None
        if "seed" in request:
            shell.reset()
            collector = collecting.Collector(lambda *answer: send("answer", *answer), **request)
            collecting.collector = collector
        else:
            result = shell.run_cell(request["code"])
            error = result.error_before_exec or result.error_in_exec
            collector.keep_variables(shell.user_ns)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            send("disk full")
        else:
            send("done", *((type(error).__name__, str(error)[:300]) if error else ("", "")))


def _quiet_shell() -> Any:
    """IPython without outputs, which nobody would see, and without ``!`` and ``%pip`` commands."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell: Any = InteractiveShell.instance(
        config=Config({"HistoryManager": {"enabled": False}}), ast_node_interactivity="none"
    )
    shell.system = shell.showtraceback = shell.showsyntaxerror = lambda *_, **__: None
    shell.enable_matplotlib = lambda *_: (None, "agg")
    shell.display_formatter.active_types = ["text/plain"]
    shell.ask_exit = sys.exit
    shell.events.register("post_run_cell", _close_figures)
    return shell


def _close_figures(_: Any) -> None:
    """As Jupyter does after each cell."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


if __name__ == "__main__":
    main()
