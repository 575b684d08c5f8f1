"""`Forker`: import an assignment's libraries once, and copy that process for each notebook.

Importing takes most of a short notebook's time. The process that is copied runs no student's code
and holds no secret, and each copy enters the sandbox before it is given any. This is for Linux:
Windows cannot fork, and the system libraries of macOS do not survive it.
"""

import ast
import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from hpi_teach.course.classroom.running import worker
from hpi_teach.course.classroom.running.environment import environment
from hpi_teach.course.classroom.running.sandbox import Sandbox


class Forked:
    """As much of `subprocess.Popen` as a kernel needs, for a process that is not our own child."""

    def __init__(self, stdin: int, stdout: int, status: int) -> None:
        self.stdin, self.stdout = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb")
        self._status, self._code = os.fdopen(status, "rb", buffering=0), list[int]()
        if not (line := self._status.readline()):
            raise ChildProcessError
        self.pid = int(line)

    def wait(self, timeout: float | None = None) -> int:
        if not self._code:
            if not select.select([self._status], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired("kernel", timeout or 0)
            with self._status:
                self._code.append(int(self._status.readline() or -signal.SIGKILL))
        return self._code[0]


class Forker:
    """Starts with the first `fork`, and lasts until `close`."""

    def __init__(self, setup: list[str], sandbox: Sandbox | None) -> None:
        # A library that the sandbox hides must fail in the setup, not later in a student's cell.
        found = _imports_in(setup).items()
        self.imports = [line for line, name in found if not sandbox or sandbox.can_import(name)]
        self._lock = threading.Lock()
        self._running = contextlib.ExitStack()
        self._channel: socket.socket | None = None

    def fork(self, scratch: Path) -> Forked:
        """A new worker in this scratch folder. Raises `OSError` if the original has ended."""
        (their_in, stdin), (stdout, their_out), (status, their_status) = [os.pipe() for _ in "abc"]
        request = json.dumps({"cwd": str(scratch / "work"), "env": environment(scratch)})
        try:
            with self._lock:
                self._channel = self._channel or self._start()
                socket.send_fds(
                    self._channel, [request.encode()], [their_in, their_out, their_status]
                )
        finally:
            for end in (their_in, their_out, their_status):
                os.close(end)
        return Forked(stdin, stdout, status)

    def close(self) -> None:
        """Call this once every kernel has stopped."""
        self._running.close()

    def _start(self) -> socket.socket:
        keep = self._running.enter_context
        scratch = Path(keep(tempfile.TemporaryDirectory(prefix="hpi-grade-")))
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-m", worker.__name__, str(theirs.fileno()), *self.imports],
                cwd=scratch,
                env=environment(scratch),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        keep(process)
        return keep(ours)  # closed first, which tells the process to end


def _imports_in(cells: list[str]) -> dict[str, str]:
    """Each import statement, with its library.

    >>> _imports_in(["from scipy.stats import norm\\nx = 1", "%magic"])
    {'from scipy.stats import norm': 'scipy'}
    """
    found: dict[str, str] = {}
    for cell in cells:
        with contextlib.suppress(SyntaxError):
            for node in ast.parse(cell).body:
                if isinstance(node, ast.Import):
                    found |= {f"import {one.name}": one.name for one in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    found[ast.unparse(node)] = str(node.module)
    return {line: module.partition(".")[0] for line, module in found.items()}
