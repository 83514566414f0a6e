"""Runs in the browser's Python, and makes its kernel behave as a desktop's does."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

OFFLINE = (
    "This cell needs {}, which is not part of this site and could not be downloaded: "
    "connect to the internet, and run the cell again."
)


def start() -> None:
    """Start the kernel, and import what every notebook will, while the page is still loading."""
    import pyodide_kernel

    # Each look into the student's folder is a round trip to the page, so imports try it last.
    sys.path[:] = [*filter(None, sys.path), ""]
    kernel, shell = pyodide_kernel.kernel_instance, pyodide_kernel.ipython_shell
    shell.Completer.use_jedi = False  # it would add 5 MB
    pyodide_kernel.kernel._load_packages_from_imports = _load
    run = kernel.run

    async def run_cell(code: str) -> dict[str, Any]:
        reply = await run(code)
        if reply["status"] == "error":
            if isinstance(sys.last_value, ModuleNotFoundError):
                reply["traceback"] = await _explain(sys.last_value) or reply["traceback"]
            # JupyterLite drops the waiting cells after any error, even one that an exercise's cell allows.
            if not kernel.get_parent()["content"].get("stop_on_error", True):
                print(*reply["traceback"], sep="\n", file=sys.stderr)
                reply["status"] = "ok"
        return reply

    kernel.run = run_cell
    for name in "courselib.demos", "courselib.questions", "sympy":
        import_module(name)


async def _load(code: str) -> None:
    from pyodide_js import loadPackagesFromImports

    await loadPackagesFromImports(code, messageCallback=str, errorCallback=str)
    sys.path_importer_cache.clear()


async def _explain(error: ModuleNotFoundError) -> list[str]:
    """Fetch a package that a module has asked for, as Pyodide sees only the imports of the cell itself."""
    from importlib.util import find_spec

    from pyodide_js import lockfile

    name = error.name or ""
    if not any(name in entry["imports"] for entry in lockfile.packages.to_py().values()):
        return []
    await _load(f"import {name}")
    if find_spec(name):
        return [f"This cell needs {name}, which has now been downloaded: run the cell again."]
    return [OFFLINE.format(name)]


def compile_what_is_used(standard_library: str) -> None:
    """When the site is built, compile the modules that the course imports. Source is smaller for the rest."""
    import py_compile

    sys.dont_write_bytecode = True
    start()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # the kernel took them, and would hide an error
    import sympy

    from courselib import examples, practice
    from courselib.questions.random_problems import TITLES

    # Each of these imports more modules on first use.
    for name in "piplite", "numpy.random", "pygments.lexers.python", "pygments.styles.default":
        import_module(name)
    for topic in TITLES:
        practice(topic, 1).solution()
    sympy.simplify(examples.two_state().power(sympy.Symbol("k"))[1, 1])

    packages = Path(__file__).parent
    used = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    for name in used | set(map(str, packages.glob("courselib/**/*.py"))):
        path = Path(standard_library, name.split(".zip/")[1]) if ".zip/" in name else Path(name)
        if path.suffix == ".py" and path.is_file():
            keeps_source = "courselib" in path.parts  # for tracebacks, and for students to read
            target = None if keeps_source else f"{path}c"
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(str(path), target, name, doraise=True, invalidation_mode=unchecked)
            if not keeps_source:
                path.unlink()
    for lexer in packages.glob("pygments/lexers/*.py"):  # other languages than Python
        lexer.unlink()
