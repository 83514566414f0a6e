"""Choose how to confine the students' code on this machine, and start the `server` in that way.

- "namespaces": the server runs in bubblewrap, and gives each notebook namespaces of its own inside that.
- "bubblewrap": where the system allows no more than one level, each notebook gets a new server.
- "user": where root has no bubblewrap, each notebook runs as a throwaway user.
- "none": `--no-sandbox`.
"""

import contextlib
import os
import re
import shutil
import signal
import site
import stat
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from courselib.classroom.course import PACKAGE
from courselib.engine.errors import ModelError

SCRATCH_BYTES = 128 * 2**20
SYSTEM = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/usr/share/fonts", "/usr/share/zoneinfo")
# One thread each, as the notebooks run side by side; one order of sets, so that marks can be repeated.
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "agg",
}
THROWAWAY_USERS = range(61184, 65520)  # Linux distributions give no account these numbers.
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_MEND = """AppArmor is stopping bubblewrap, as it does by default on Ubuntu 24.04. Allow it, once:
  echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap"""
INSTALL = "It needs Linux and bubblewrap 0.8 or later: `sudo apt install bubblewrap`."
CONTAINER = "On another system, mark in a container, as docs/sandbox.md shows."


def visible() -> list[Path]:
    """What Python needs. Never a whole prefix or sys.path: either may be the checkout, with the solutions."""
    interpreters = [Path(sys.executable)]
    while interpreters[-1].is_symlink():
        interpreters.append(interpreters[-1].parent / interpreters[-1].readlink())
    prefixes = ["/", "/usr", sys.prefix, sys.base_prefix, *(str(each.parents[1]) for each in interpreters)]
    paths = [Path(prefix, part) for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    paths += map(Path, [*SYSTEM, *site.getsitepackages()])
    if site.ENABLE_USER_SITE:
        paths.append(Path(site.getusersitepackages()))
    existing = {Path(os.path.normpath(path)) for path in paths if path.exists()}
    return sorted(path for path in existing if existing.isdisjoint(path.parents))


def python_command(kind: str) -> list[str]:
    """The command that starts a Python which sees its own installation, courselib and nothing else."""
    command = [str(shutil.which("bwrap")), "--unshare-all", "--unshare-user", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
    if kind == "namespaces":  # The privilege holds inside the sandbox alone, and no notebook keeps it.
        command += ["--uid", "0", "--gid", "0", "--cap-add", "CAP_SYS_ADMIN", "--dir", "/tmp"]
    else:
        for scratch in ("/tmp", "/dev/shm"):
            command += ["--size", str(SCRATCH_BYTES), "--tmpfs", scratch]
    for path in visible():
        command += ["--ro-bind", str(path), str(path)]
    command += ["--ro-bind", str(PACKAGE), "/course/courselib", "--setenv", "PYTHONPATH", "/course"]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", sys.executable]


def start_server(kind: str, megabytes: int, control: Any) -> subprocess.Popen[str]:
    python = [sys.executable] if kind in ("user", "none") else python_command(kind)
    bare = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONUSERBASE": site.getuserbase()}
    return subprocess.Popen(
        [*python, "-P", "-m", f"{__package__}.server", kind, str(megabytes)],
        env={"PYTHONPATH": str(PACKAGE.parent), **(os.environ if kind == "none" else bare), **SETTINGS},
        stdin=control,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        cwd="/",
        start_new_session=True,
    )


def _fault(kind: str) -> str:
    """Try a kind of confinement, and say what is wrong with it."""
    if kind != "user" and not shutil.which("bwrap"):
        return "bwrap is not installed"
    trial = start_server(kind, 0, subprocess.DEVNULL)
    complaint = trial.communicate()[1].strip()
    return (complaint or f"exit status {trial.returncode}") if trial.returncode else ""


def choose_sandbox(private: Sequence[Path], is_wanted: bool = True) -> str:
    """Give the best kind of confinement that works here, or refuse. It must hide the `private` paths."""
    if sys.platform == "win32":
        raise ModelError(f"Marking cannot run on Windows itself. {INSTALL} {CONTAINER}")
    if not is_wanted:
        print("No sandbox: the students' code can reach your files and network.", file=sys.stderr)
        return "none"
    for path in private:
        for folder in [*visible(), PACKAGE]:
            if path.resolve().is_relative_to(folder.resolve()):
                raise ModelError(
                    f"{path} is inside {folder}, which the students' code can read. Move it out."
                )
    for kind in ("namespaces", "bubblewrap"):
        if not (fault := _fault(kind)):
            return kind
    is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
    if re.search("uid map: Permission denied|RTM_NEWADDR", fault) or (is_restricted and "ermi" in fault):
        mend = APPARMOR_MEND.format(os.path.realpath(shutil.which("bwrap") or ""))
    else:
        mend = f"{INSTALL} {CONTAINER}"
    if sys.platform != "linux" or os.geteuid() != 0:
        raise ModelError(f"There is no sandbox for the students' code ({fault}). {mend}")
    if second_fault := _fault("user"):
        raise ModelError(
            f"There is no sandbox for the students' code ({fault}), and it cannot run as another user "
            f"({second_fault}). {mend}"
        )
    print(
        f"Bubblewrap cannot start ({fault}), so each notebook runs as a throwaway user. It cannot read the "
        "originals, submissions or marks of this run. It is NOT kept from the network, or from other files "
        "that every user may read or write." + ("" if mend.startswith(INSTALL) else f"\n{mend}"),
        file=sys.stderr,
    )
    return "user"


def _is_open(path: Path) -> bool:
    """Try a path as a throwaway user, from each place where the server gives it a foothold."""
    user = THROWAWAY_USERS[0]
    for start in map(os.path.realpath, {"/", sys.prefix, sys.base_prefix, str(PACKAGE)}):
        look = ["/bin/sh", "-c", 'test -r "$0" || test -w "$0" || test -x "$0"', os.path.relpath(path, start)]
        if not subprocess.call(look, cwd=start, env={}, user=user, group=user, extra_groups=[]):
            return True
    return False


@contextlib.contextmanager
def hiding(kind: str, source: Path, *others: Path) -> Iterator[None]:
    """Close the private paths to throwaway users, and put their modes back afterwards."""
    if kind != "user":
        yield
        return
    import fcntl

    paths = [source, *others, PACKAGE.parent / "exercises" / "source", PACKAGE.parent / ".git"]
    paths += [each for each in [*source.glob("*"), *source.glob("*/*")] if each.is_symlink()]
    with contextlib.ExitStack() as afterwards:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            afterwards.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        for path in sorted({each.resolve() for each in paths if each.exists()}):
            # A second run waits its turn, or the first would reopen the folder under it.
            afterwards.callback(os.close, lock := os.open(path, os.O_RDONLY))
            fcntl.flock(lock, fcntl.LOCK_EX)
            holds_python = any(each.resolve().is_relative_to(path) for each in [*visible(), PACKAGE])
            if _is_open(path) and not holds_python:
                mode = stat.S_IMODE(path.stat().st_mode)
                with contextlib.suppress(OSError):
                    path.chmod(mode & ~0o077)
                    afterwards.callback(path.chmod, mode)
            if _is_open(path):
                raise ModelError(
                    f"{path} cannot be closed to other users, so the students' code could read it. "
                    "Copy it to a folder of its own, inside one that only root can open."
                )
        yield
