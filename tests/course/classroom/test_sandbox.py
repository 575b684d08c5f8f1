"""What a student's code can reach. Every file and server that it tries is made by the test."""

import platform
import py_compile
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import classroom
import pytest
from classroom import OWN_SETUP, PER_FOOT, assign, grade, marks, own_assignment, solve, totals

from hpi_teach.course import notebooks
from hpi_teach.course.classroom.running import cache
from hpi_teach.course.classroom.running import kernel as kernels
from hpi_teach.course.classroom.running.forking import Forker
from hpi_teach.course.classroom.running.runner import Job, Limits
from hpi_teach.course.classroom.running.sandbox import PACKAGE, Sandbox

pytestmark = pytest.mark.slow
needs_sandbox = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sandbox")


def error_in(kernel, code):
    return kernel.execute(code, 60)[0]


@pytest.fixture(scope="module", params=[False, True][: 1 + (sys.platform == "linux")])
def confined(tmp_path_factory, request):
    """A kernel that may read the folder shared, apart from the key in it. New, or forked."""
    folder = tmp_path_factory.mktemp("instructor")
    (folder / "shared").mkdir()
    for name in ("gradebook.csv", "shared/data.csv", "shared/course.key"):
        (folder / name).write_text("text")
    (folder / "shared" / "link").symlink_to(folder / "gradebook.csv")
    sandbox = Sandbox.around_python([folder / "shared"], [folder / "shared/course.key"])
    forker = Forker(["import pandas"], sandbox)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLATFORM_TOKEN", "a-token-of-the-instructor")
        kernel = kernels.Kernel(3000, threading.Event(), forker if request.param else None)
    kernel.start(sandbox, 60)
    kernel.begin(1, [], {}, 60)
    setup = f"import os, pathlib, shutil, socket, subprocess\nat = pathlib.Path({str(folder)!r})"
    assert error_in(kernel, setup) == ""
    yield kernel, folder
    kernel.stop()
    forker.close()


@needs_sandbox
@pytest.mark.parametrize(
    "code",
    [
        "assert not os.listdir() and 'PLATFORM_TOKEN' not in os.environ",
        "assert (at / 'shared/data.csv').read_text() == 'text'",
        "shutil.copy(at / 'shared/data.csv', 'mine'); os.remove('mine')",
        "shutil.copy2(at / 'shared/data.csv', 'mine'); os.remove('mine')",
        "pathlib.Path('mine').touch(); os.remove('mine')",
        "import joblib; assert joblib.Parallel(-1)([joblib.delayed(abs)(-1)] * 2) == [1, 1]",
        "import asyncio; await asyncio.sleep(0)",
    ],
)
def test_ordinary_work_is_allowed(confined, code):
    assert error_in(confined[0], code) == ""


@needs_sandbox
@pytest.mark.parametrize(
    "code",
    [
        "(at / 'gradebook.csv').read_text()",
        "(at / 'shared/course.key').read_text()",
        "(at / 'shared/link').read_text()",
        "os.listdir(at)",
        "(at / 'new').touch()",
        "(at / 'shared/data.csv').write_text('')",
        "os.open(at / 'shared/data.csv', os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(at / 'gradebook.csv', 0)",
        "os.remove(at / 'gradebook.csv')",
        "os.link(at / 'gradebook.csv', 'mine')",
        "subprocess.run(['cat', at / 'gradebook.csv'], check=True)",
    ],
)
def test_the_instructors_files_are_out_of_reach(confined, code):
    assert error_in(confined[0], code) in ("PermissionError", "OSError", "CalledProcessError")


@needs_sandbox
def test_a_files_permissions_and_time_cannot_be_changed(confined):
    kernel, folder = confined
    before = (folder / "gradebook.csv").stat()
    error_in(kernel, "os.chmod(at / 'gradebook.csv', 0o777)")
    error_in(kernel, "os.utime(at / 'gradebook.csv', (0, 0))")
    assert (folder / "gradebook.csv").stat() == before


@needs_sandbox
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_a_local_server_is_out_of_reach(confined, family, kind):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(getattr(socket, family), getattr(socket, kind)) as server,
    ):
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"{folder}/server")
        if kind == "SOCK_STREAM":
            server.listen()
        code = (
            f"with socket.socket(socket.{family}, socket.{kind}) as client:\n"
            f"    client.connect({server.getsockname()!r}); client.send(b'x')"
        )
        assert error_in(confined[0], code) in ("PermissionError", "OSError")
        assert not select.select([server], [], [], 0)[0]
        exec(code)
        assert select.select([server], [], [], 5)[0]


@needs_sandbox
def test_another_process_cannot_be_ended(confined):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert error_in(confined[0], f"os.kill({other.pid}, 9)") in ("PermissionError", "OSError")
    assert other.returncode == 0


@needs_sandbox
def test_a_checkout_hides_its_solutions(tmp_path):
    """The instructor keeps the course inside a checkout of the package."""
    shutil.copytree(PACKAGE, tmp_path / "hpi_teach")  # with its compiled files
    shutil.copytree(notebooks.FOLDER / "assignments", tmp_path / "notebooks" / "assignments")
    solutions = tmp_path / "hpi_teach" / "course" / "assignments"
    file = own_assignment(tmp_path, ["a", "b"])
    assert assign(tmp_path, file) == 0
    (tmp_path / "work" / "b.ipynb").rename(tmp_path / "work" / "b.txt")
    secrets = [tmp_path / ".git" / "objects", tmp_path / "tests" / "answers.txt"]
    for path in secrets:
        path.parent.mkdir()
        path.touch()
    secrets += [py_compile.compile(solutions / "networks.py"), solutions / "networks.py", file]
    secrets += [tmp_path / name for name in ("course.key", "roster.csv", "work/b.txt")]
    prying = [f"open({str(path)!r})" for path in secrets]
    prying.append("from hpi_teach.course.assignments import dummies_and_trees")
    solve(tmp_path, "a", PER_FOOT, before=prying)

    command = [sys.executable, "-m", "hpi_teach", *classroom.grade_arguments(tmp_path, file)]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert totals(tmp_path) == {"a": 3, "b": None}
    assert marks(tmp_path)["a"]["notes"].count("raised PermissionError") == len(prying)
    assert marks(tmp_path)["a"]["similar"] == "The code tries to import the solutions."


def test_a_change_to_the_package_or_to_shared_data_makes_a_new_run(tmp_path, monkeypatch):
    package, shared, hidden = files = [tmp_path / name for name in ("data.py", "a.csv", "key")]
    monkeypatch.setattr(cache, "PACKAGE", package)
    monkeypatch.setattr(cache, "run_job", lambda *_: [])
    job = Job([], [], [], [1], Limits(), None)
    for path in files:
        path.write_text("1")
    for path in files:
        cache.RunCache(tmp_path / "runs", [shared, hidden], [hidden]).run(job, threading.Event())
        path.write_text("2")
        later = cache.RunCache(tmp_path / "runs", [shared, hidden], [hidden])
        assert later.holds(job) == (path == hidden)


@pytest.mark.skipif(sys.platform != "linux", reason="the full disk is Linux's /dev/full")
def test_a_full_disk_is_the_computers_fault(confined):
    with pytest.raises(kernels.MachineFault, match="disk"):
        error_in(confined[0], "os.write(os.open('/dev/full', os.O_WRONLY), b'x')")


@needs_sandbox
def test_the_instructors_own_data_must_be_shared(tmp_path, capsys):
    (data := tmp_path / "data.csv").write_text("1")
    file = own_assignment(tmp_path, ["a"], setup=f"{OWN_SETUP}open({str(data)!r}).read()")
    assert assign(tmp_path, file) == 0
    solve(tmp_path, "a", PER_FOOT)
    assert grade(tmp_path, file) == 1
    assert "--share" in capsys.readouterr().err
    assert grade(tmp_path, file, "--share", data) == 0
    assert totals(tmp_path) == {"a": 3}


def test_a_cell_that_saves_file_after_file_is_stopped(monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_SAVED_MEGABYTES", 1)
    kernel = kernels.Kernel(3000, threading.Event())
    kernel.start(None, 60)
    kernel.begin(1, [], {}, 60)
    save = "for name in {!r}:\n    with open(name, 'w') as file:\n        file.write('x' * 400_000)"
    assert error_in(kernel, save.format("a")) == ""
    with pytest.raises(kernels.CellStopped, match="files over 1 MB"):
        kernel.execute(save.format("bc"), 60)
    kernel.stop()


def test_without_a_sandbox_grading_stops_and_explains(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['resource'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    kernel = kernels.Kernel(3000, threading.Event())
    with pytest.raises(ValueError, match=r"cannot be put in a sandbox.*--no-sandbox"):
        kernel.start(Sandbox.around_python([], []), 60)
    kernel.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forked_kernels_share_nothing():
    forker, answers = Forker(["import numpy"], None), [{}, {}]
    code = (
        "import numpy, os, tempfile\n"
        "from hpi_teach.course.classroom.running.collecting import collector\n"
        "assert not hasattr(numpy, 'left') and not os.listdir()\n"
        "numpy.left = open('left', 'w')\n"
        "collector.send('draw', str(numpy.random.rand()))\n"
        "collector.send('folder', tempfile.gettempdir())"
    )
    for own in answers:
        kernel = kernels.Kernel(3000, threading.Event(), forker)
        kernel.start(None, 60)
        kernel.begin(1, ["draw", "folder"], own, 60)
        assert error_in(kernel, code) == ""
        kernel.stop()
    forker.close()
    assert len({value for own in answers for value in own.values()}) == 4


@needs_sandbox
def test_on_wsl_a_windows_drive_is_refused_with_advice(monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    monkeypatch.setattr("os.access", lambda *_: True)
    Sandbox.around_python([], [Path("/mnt/c/Users/me/submissions")])
    with pytest.raises(ValueError, match=r"/mnt/c/data .*home folder"):
        Sandbox.around_python([Path("/mnt/c/data")], [])
