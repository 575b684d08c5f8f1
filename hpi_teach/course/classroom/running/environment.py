"""The environment variables of a process that will run a student's code."""

import os
import shutil
import site
from pathlib import Path

import matplotlib.font_manager  # which lists the fonts, if that was never done

from hpi_teach.course.classroom.running.sandbox import PACKAGE

_INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CONDA_PREFIX", "LANG"),
    *("LC_ALL", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT"),
    # On Windows, `getpass.getuser` and `platform.machine` have these to go by.
    *("USERNAME", "PROCESSOR_ARCHITECTURE"),
)
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
_THREADS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
)


def environment(scratch: Path) -> dict[str, str]:
    """The variables that Python needs in order to start, and none that could hold a secret."""
    (home := scratch / "home").mkdir()
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        shutil.copy(fonts, home)  # or each kernel would spend seconds on listing the fonts
    search = filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")])
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys((*_HOMES, "MPLCONFIGDIR"), str(home)),
        **dict.fromkeys(_THREADS, "1"),
        "PYTHONPATH": os.pathsep.join(search),
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "agg",
        "CUDA_VISIBLE_DEVICES": "-1",
    }
