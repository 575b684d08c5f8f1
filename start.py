"""Install the course into .venv, then open it or test it. This needs nothing but Python.

python start.py [FOLDER]    open the course in JupyterLab; the options are those of `hpi-teach lab`
python start.py test        run the tests; further options go to pytest
"""

import ast
import ctypes
import os
import platform
import signal
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
ENVIRONMENT = PROJECT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LONGEST_PROJECT_PATH = 100  # Windows allows 259 characters, and the packages' modules need 150

# uv installs several times faster than pip, but does not read pip's settings.
UV_NAMES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "keyring-provider": "UV_KEYRING_PROVIDER",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "no-index": "UV_OFFLINE",
}


def require_suitable_machine() -> None:
    """Say now, and not after the download, why the course would not run here."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit("The course needs a Python from 3.11 to 3.14, the newest that TensorFlow runs on.")
    if platform.system() == "Darwin" and platform.machine() != "arm64":
        sys.exit(
            "TensorFlow has no build for an Intel Python on macOS. On Apple silicon, install "
            "Python from python.org. On an Intel Mac, use Google Colab: see docs/colab.md."
        )
    if platform.system() == "Windows":
        if platform.machine() == "ARM64":
            sys.exit(
                "TensorFlow has no build for Windows on ARM. Run the course in WSL 2, or use "
                "Google Colab: see docs/colab.md."
            )
        if len(str(PROJECT)) > LONGEST_PROJECT_PATH:
            sys.exit(
                "This folder's path is too long for Windows to load the packages from it. "
                r"Move the folder to a short one, such as C:\hpi_teach, and start again."
            )
        try:
            ctypes.CDLL("msvcp140_1.dll")
        except OSError:
            sys.exit(
                "TensorFlow needs Microsoft's Visual C++ runtime. Install it from "
                "https://aka.ms/vs/17/release/vc_redist.x64.exe and start again."
            )


def uv_settings(pip_config: str) -> "dict[str, str]":
    """The output of ``pip config list``, as environment variables for uv."""
    found = dict(line.split("=", 1) for line in pip_config.splitlines())
    # As pip does: trust the system's certificates, and look in every index.
    settings = {"UV_SYSTEM_CERTS": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for section in ["global", "install", ":env:"]:  # the later one wins
        for option, name in UV_NAMES.items():
            if value := ast.literal_eval(found.get(f"{section}.{option}", "''")):
                if option in ("extra-index-url", "find-links", "trusted-host"):
                    value = ("," if option == "find-links" else " ").join(value.split())
                settings[name] = value
    return settings


def install(target: str) -> None:
    """Install the tested versions. Once that is done, later starts need no network."""
    lists = [(PROJECT / name).read_bytes() for name in ["pyproject.toml", "constraints.txt"]]
    wanted = b"".join([*lists, bytes(PROJECT)])  # the commands in .venv name the folder
    done = ENVIRONMENT / f"installed{target}"
    if PYTHON.exists() and done.exists() and done.read_bytes() == wanted:
        return

    def run(*arguments: str, **settings: str) -> None:
        subprocess.run([PYTHON, *arguments], cwd=PROJECT, env=settings | os.environ, check=True)

    try:
        print(f"1/3 Preparing {ENVIRONMENT}", flush=True)
        if not PYTHON.exists():  # otherwise it may be the Python that is running this
            venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")
        subprocess.check_output([PYTHON, "-m", "ensurepip", "--default-pip"])
        print("2/3 Fetching the installer", flush=True)
        pinned = ["--constraint", "constraints.txt"]
        run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pinned, "uv")
        print("3/3 Installing the packages", flush=True)
        pip_config = subprocess.check_output([PYTHON, "-m", "pip", "config", "list"], text=True)
        run("-m", "uv", "pip", "install", *pinned, "--editable", target, **uv_settings(pip_config))
    except subprocess.CalledProcessError:
        sys.exit("The installation failed. docs/install.md says what to try.")
    except KeyboardInterrupt:
        sys.exit("\nThe installation was interrupted. Start again to finish it.")
    done.write_bytes(wanted)


def main(arguments: "list[str]") -> int:
    require_suitable_machine()
    testing = arguments[:1] == ["test"]
    install(".[test,site]" if testing else ".")
    # In iCloud Drive, macOS hides the .pth file through which Python would find the course.
    paths = [str(PROJECT), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    if testing:
        options = ["-n2", "--dist=worksteal", *arguments[1:]]
        return subprocess.call([PYTHON, "-m", "pytest", *options], cwd=PROJECT)
    with subprocess.Popen([PYTHON, "-m", "hpi_teach", "lab", *arguments]) as lab:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab answers Ctrl-C itself
    return lab.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
