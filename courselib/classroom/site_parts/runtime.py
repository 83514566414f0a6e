"""Make the browser's Python: Pyodide, and one archive that holds every package with its bytecode."""

import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from importlib.metadata import files as installed_files
from pathlib import Path

from packaging.utils import canonicalize_name
from platformdirs import user_cache_path

from courselib.classroom.course import PACKAGE
from courselib.classroom.files import copy_into, short_hash
from courselib.engine.errors import ModelError

PARTS = Path(__file__).parent
PYODIDE_VERSION = "314.0.8"
DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full"  # Pyodide's own
PLATFORM = ("--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14")
UNUSED = {"tests", "benchmarks", "__pycache__", "f2py", "include", "_examples", "_pyinstaller"}


def files_in(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def extension(package: str) -> Path:
    """Find the JupyterLab extension that a package has installed."""
    found = (file for file in installed_files(package) or () if file.match("labextensions/*/*/package.json"))
    return Path(next(found).locate()).resolve().parent


def call(purpose: str, *command: str | Path, folder: Path) -> None:
    """Run a program, and show its output only if it fails."""
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise ModelError(f"Could not {purpose}. The cause:\n{(done.stdout + done.stderr).strip()[-1500:]}")


def build() -> Path:
    """Give a folder with all that the kernel loads. Its name changes whenever its content does."""
    pins = short_hash((PARTS / "pins.txt").read_bytes() + PYODIDE_VERSION.encode(), 12)
    downloads = _cached(f"downloads-{pins}", _download)
    library = {
        f"courselib/{name}": path
        for name, path in files_in(PACKAGE).items()
        if not name.startswith(("classroom/", "course/", "__main__")) and "__pycache__" not in name
    }
    library["course_kernel.py"] = PARTS / "course_kernel.py"
    sources = [*library.values(), *(PARTS / name for name in ("runtime.py", "compile.mjs", "kernel.js"))]
    version = short_hash(b"".join([pins.encode(), *map(Path.read_bytes, sources)]), 12)
    return _cached(f"python-{version}", lambda out: _assemble(downloads, library, out))


def _cached(name: str, make: Callable[[Path], None]) -> Path:
    folder = user_cache_path("courselib", ensure_exists=True) / name
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (made := Path(scratch, name)).mkdir()
            make(made)
            if not folder.is_dir():  # another build may have been quicker
                made.rename(folder)
    return folder


def _program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise ModelError(f"Building the site needs `{name}`. Install Node.js 18 or later, with npm.")
    return found


def _download(out: Path) -> None:
    npm = _program("npm")
    print("Fetching Pyodide and the packages. Later builds reuse them.", flush=True)
    call("fetch Pyodide with npm", npm, "pack", f"pyodide@{PYODIDE_VERSION}", folder=out)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    call("fetch the packages with pip", *pip, *PLATFORM, "-r", PARTS / "pins.txt", folder=out)


def _assemble(downloads: Path, library: dict[str, Path], out: Path) -> None:
    node = _program("node")
    print("Compiling the packages for the browser.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        core, packages, standard = (Path(scratch, name) for name in ("package", "packages", "standard"))
        with tarfile.open(next(downloads.glob("*.tgz"))) as archive:
            archive.extractall(scratch, filter="data")
        shutil.unpack_archive(core / "python_stdlib.zip", standard)
        kernel = extension("jupyterlite-pyodide-kernel") / "static/pypi"
        wheels = [*downloads.glob("*.whl"), *kernel.glob("[!w]*.whl")]  # not widgetsnbextension
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as contents:
                contents.extractall(packages, [name for name in contents.namelist() if _is_used(name)])
        copy_into(packages, library)
        call("compile the packages with Node.js", node, PARTS / "compile.mjs", folder=Path(scratch))

        with zipfile.ZipFile(out / "python_stdlib.zip", "w") as contents:
            for name, path in files_in(standard).items():
                contents.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
        # A line of names and sizes, then the files: JavaScript unpacks it faster than Python does a zip.
        files = {name: path.read_bytes() for name, path in files_in(packages).items()}
        index = json.dumps([[name, len(content)] for name, content in files.items()]).encode()
        (out / "packages.bin").write_bytes(_gzip(b"".join([index, b"\n", *files.values()])))
        (out / "pyodide.bin").write_bytes(_gzip((core / "pyodide.asm.wasm").read_bytes()))
        for path in (core / "pyodide.mjs", core / "pyodide.asm.mjs", PARTS / "kernel.js"):
            shutil.copyfile(path, out / path.name)
        shipped = {canonicalize_name(wheel.name.split("-")[0]) for wheel in wheels}
        lock = remote_lock(json.loads((core / "pyodide-lock.json").read_bytes()), shipped)
        (out / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")


def _gzip(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=6, mtime=0)


def _is_used(name: str) -> bool:
    return UNUSED.isdisjoint(name.split("/")) and not name.endswith((".pyi", ".pxd", ".a", "/RECORD"))


def remote_lock(official: dict, shipped: set) -> dict:
    """Send Pyodide to its own distribution for each package that the site lacks, and for no other."""
    packages = {
        name: entry
        | {
            "file_name": f"{DISTRIBUTION}/{entry['file_name']}",
            "depends": [each for each in entry["depends"] if canonicalize_name(each) not in shipped],
        }
        for name, entry in official["packages"].items()
        if canonicalize_name(name) not in shipped
    }
    return official | {"packages": packages}
