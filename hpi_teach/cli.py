"""The ``hpi-teach`` command. Each subcommand is a file in ``commands``."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from hpi_teach.data.errors import InputError

COMMANDS = (
    *("lab", "index", "value", "edition", "assign", "grade"),
    *("progress", "exam", "colab", "site", "slides"),
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return the exit status."""
    parser = argparse.ArgumentParser(
        prog="hpi-teach", description="A course on house price indices."
    )
    subcommands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = importlib.import_module(f"hpi_teach.commands.{name}")
        about = command.__doc__ or ""
        subparser = subcommands.add_parser(name, help=about.splitlines()[0], description=about)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    args = parser.parse_args(argv)
    if argv is None:  # the process is ours
        _spare_time_and_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console can show every name
    warnings.filterwarnings("ignore", "Glyph")  # one for each letter that no installed font has
    try:
        args.run(args)
    except (InputError, OSError) as error:
        print(f"hpi-teach: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hpi-teach: interrupted", file=sys.stderr)
        return 130
    return 0


def _spare_time_and_memory() -> None:
    # Importing TensorFlow makes a million objects that last. Searching them for garbage, then and
    # at exit, would take a third of the time of a small job. Long jobs still collect.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    # The libraries read these as they load, here and in any kernel that we start. On our matrices
    # more threads only wait, and on a busy machine they make a regression ten times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # it gives memory back
