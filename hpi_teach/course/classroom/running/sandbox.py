"""`Sandbox`: no network, one folder to write in, and little to read but Python and its libraries.

A process enters it before it starts any thread. Neither it nor its children can leave again.
"""

import ctypes
import errno
import json
import mimetypes
import os
import platform
import re
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from hpi_teach.data.errors import InputError

PACKAGE = Path(__file__).resolve().parents[3]
_MAX_FILE_BYTES = 200_000_000
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SYSTEM_FILES = (
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/os-release", "/etc/fonts"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system", "/sys/fs/cgroup"),
    *("/System/Library", "/Library/Fonts", "/private/var/db/timezone"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/nix/store"),
    *mimetypes.knownfiles,
)

# Landlock guards the contents of files. It leaves their permissions and times open, and before
# Linux 6.12 also signals and much of the network. So every system call but these is refused.
_SYSTEM_CALLS = """
    read readv pread64 preadv write writev pwrite64 pwritev lseek sendfile copy_file_range
    close close_range dup dup2 dup3 pipe pipe2 fcntl ioctl flock fsync fdatasync ftruncate fadvise64
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents64
    readlink readlinkat getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 symlink symlinkat
    brk mmap mremap munmap mprotect madvise msync mbind get_mempolicy membarrier
    clone clone3 fork vfork execve wait4 waitid exit exit_group arch_prctl prctl
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity sched_getparam
    sched_getscheduler sched_get_priority_min sched_get_priority_max getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    getsockname sendto recvfrom nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday
    time times getrusage getrlimit getrandom sysinfo uname getpid getppid gettid getpgrp
    getuid geteuid getgid getegid getgroups
"""

_MACOS_RULES = """
    (version 1) (deny default)
    (allow process-fork process-exec sysctl-read file-read-metadata)
    (allow signal process-info* (target same-sandbox))
    (allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
    (allow file-read* (literal "/"))
"""


@dataclass(frozen=True)
class Sandbox:
    """What is in the files and folders `readable` can be read, apart from those `hidden`."""

    readable: list[str]
    hidden: list[str]

    @classmethod
    def around_python(cls, shared: Iterable[Path], hidden: Iterable[Path]) -> "Sandbox":
        """Room for this Python to run. Of a checkout, only the package itself can be read."""
        prefixes = {*map(Path, (sys.prefix, sys.base_prefix, "/", "/usr", "/usr/local"))}
        parts = ("bin", "lib", "lib64", "share", "pyvenv.cfg")
        libraries = [prefix / part for prefix in prefixes for part in parts]
        libraries += [Path(site.getusersitepackages()), *map(Path, _SYSTEM_FILES)]
        copies = {
            copy.resolve()
            for folder in libraries
            for pattern in (PACKAGE.name, f"python*/*-packages/{PACKAGE.name}")
            for copy in folder.glob(pattern)
        }
        readable = [path for path in [*libraries, PACKAGE, *shared] if os.access(path, os.R_OK)]
        _require_linux_drive(_resolved([*readable, Path(tempfile.gettempdir())]))
        return cls(_resolved(readable), _resolved([*hidden, *copies - {PACKAGE}]))

    def can_import(self, library: str) -> bool:
        """Whether a top-level module lies among the readable files."""
        spec = find_spec(library)
        place = Path(spec.origin if spec and spec.origin else "/").resolve()
        return any(map(place.is_relative_to, self.readable)) and str(place) not in self.hidden

    def enter(self, scratch: Path) -> None:
        """Confine this process, with `scratch` to write in, or else raise an error."""
        if sys.platform not in ("linux", "darwin"):
            raise OSError("this system has none")
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE_BYTES, _MAX_FILE_BYTES))
        writable = [scratch.resolve(), *filter(Path.exists, map(Path, _DEVICES))]
        (self._enter_landlock if sys.platform == "linux" else self._enter_macos)(writable)
        try:
            os.listdir(scratch.parent)  # noqa: PTH208 (Path.iterdir can be lazy)
        except PermissionError:
            return
        raise OSError("the system accepted its rules but does not enforce them")

    def _enter_landlock(self, writable: list[Path]) -> None:
        import pyseccomp as seccomp
        from landlock import FSAccess, Ruleset

        rules, hidden = Ruleset(), {*map(Path, self.hidden)}
        for root in [*map(Path, self.readable), Path("/proc/self")]:
            rules.allow(*parts_of(root, hidden), rules=FSAccess.READ_FILE | FSAccess.EXECUTE)
            if root.is_dir():
                rules.allow(root, rules=FSAccess.READ_DIR)
        # An administrator could otherwise make a device file for the whole disk.
        in_folder = FSAccess.all() & ~(FSAccess.MAKE_BLOCK | FSAccess.MAKE_CHAR)
        for path in writable:
            rules.allow(path, rules=in_folder if path.is_dir() else FSAccess.all_file())
        rules.apply()

        calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
        for name in _SYSTEM_CALLS.split():
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # processors differ
                calls.add_rule(seccomp.ALLOW, name)
        # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only for reading.
        for name, at in [("open", 1), ("openat", 2)]:
            for mask, flags in [(os.O_TRUNC, 0), (3, os.O_WRONLY), (3, os.O_RDWR)]:
                calls.add_rule(seccomp.ALLOW, name, seccomp.Arg(at, seccomp.MASKED_EQ, mask, flags))
        calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # reading only
        # asyncio needs a pair of stream sockets (type 1), which reach nothing but each other.
        calls.add_rule(seccomp.ALLOW, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, 1))
        # Copying a file also copies its permissions, times and extended attributes.
        for name in ("chmod", "fchmod", "fchmodat", "listxattr", "llistxattr"):
            calls.add_rule(seccomp.ERRNO(0), name)  # success, and nothing is done
        # Without given times it must fail, or `Path.touch` would take a missing file to exist.
        calls.add_rule(seccomp.ERRNO(0), "utimensat", seccomp.Arg(2, seccomp.NE, 0))
        calls.load()

    def _enter_macos(self, writable: list[Path]) -> None:
        rules = [(path, "allow file-read* file-map-executable") for path in self.readable]
        rules += [(path, "deny file-read*") for path in self.hidden]
        rules += [(str(path), "allow file-read* file-write*") for path in writable]
        profile = _MACOS_RULES + "".join(
            f"({rule} (subpath {json.dumps(path, ensure_ascii=False)}))"
            for path, rule in sorted(rules)  # the last rule wins, and so the innermost path
        )
        error = ctypes.c_char_p()
        system = ctypes.CDLL("/usr/lib/libSystem.dylib")
        if system.sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(error)):
            raise OSError(error.value)


def _require_linux_drive(paths: list[str]) -> None:
    """On a Windows drive Landlock denies even what it was told to allow (landlock-lsm/linux#45)."""
    on_windows = [path for path in paths if re.match(r"/mnt/[a-z](/|$)", path)]
    if on_windows and "microsoft" in platform.release().lower():
        raise InputError(
            f"{on_windows[0]} is on a Windows drive, which the sandbox cannot read in WSL 2. Work "
            "under your Linux home folder (cd ~): install the course there, and copy there "
            "whatever you --share. The submissions and the grades may stay where they are."
        )


def _resolved(paths: Iterable[Path]) -> list[str]:
    return sorted({str(path.resolve()) for path in paths})


def parts_of(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Files and whole folders that make up `path`, less what is hidden. Landlock can only allow."""
    if any(path in secret.parents for secret in hidden):
        for part in path.iterdir():
            if not part.is_symlink():  # a rule would apply to its target
                yield from parts_of(part, hidden)
    elif path not in hidden:
        yield path
