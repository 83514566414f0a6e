"""`courselib site --out DIR`: write the course as a static site that runs in the student's browser."""

import argparse
import filecmp
import json
import re
import shutil
import sys
import tempfile
import webbrowser
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from nbformat import NotebookNode

from courselib.classroom import course, solutions
from courselib.classroom.files import copy_into, render, short_hash
from courselib.classroom.marking.originals import REGIONS, choose, find_originals, read_set
from courselib.classroom.mathml import typeset
from courselib.classroom.notebooks import read_notebook
from courselib.classroom.serving import LOOPBACK, add_server_arguments
from courselib.classroom.site_parts import runtime
from courselib.engine.errors import ModelError

RECORD = ".courselib-site.json"  # the files that a build wrote, which the next may replace
APPS = ("notebooks", "tree", "edit")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write the site")
    parser.add_argument(
        "--title", default="Markov chains and reward processes", help="the front page's heading"
    )
    parser.add_argument(
        "--add",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="a homework or its folder, a notebook of your own, or a data file for one",
    )
    parser.add_argument(
        "--without-sets",
        nargs="*",
        metavar="SET",
        help="leave out these sets, by number or name (all, if none is named)",
    )
    parser.add_argument(
        "--solutions", action="store_true", help="publish the sets' solutions (needs a clone)"
    )
    parser.add_argument("--serve", action="store_true", help="then preview the site on this machine")
    add_server_arguments(parser, port=8000)


def run(arguments: argparse.Namespace) -> int:
    if not (find_spec("jupyterlite_core") and find_spec("jupyterlite_pyodide_kernel")):
        raise ModelError('The `site` extra is missing. Run pip install -e ".[site]", or "FILE.whl[site]".')
    out = arguments.out.expanduser().resolve()
    if out.exists() and not out.is_dir():
        raise ModelError(f"'{out}' is a file, where a folder is needed. Choose another --out.")
    files = choose_files(arguments.add, arguments.without_sets, arguments.solutions)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.solutions:
            for path in find_originals(course.shipped_source()):
                if f"exercises/{path.name}" in files:
                    files[f"solutions/{path.name}"] = solved = Path(scratch, path.name)
                    solved.write_text(json.dumps(solutions.solve(read_set(path), solutions.ANYONE)), "utf-8")
        publish(build(files, arguments.title, Path(scratch)), out)
    print(f"Wrote the site to {out}. Copy that folder to any web host.", flush=True)
    if arguments.serve:
        serve(out, arguments.port, not arguments.no_browser)
    return 0


def choose_files(added: list[Path], without: list[str] | None, allow_solutions: bool) -> dict[str, Path]:
    """Give each file that students will get, by its path on the site."""
    shipped = course.student_notebooks()
    if without is not None:
        sets = [path for path in shipped if path.match("exercises/[0-9]*")]
        shipped = [path for path in shipped if path not in choose(sets, without)]
    files = {path.relative_to(course.ROOT).as_posix(): path for path in shipped}
    for given in map(Path.expanduser, added):
        # A homework's folder holds its solutions a level down, so folders are not searched.
        paths = sorted(given.glob("[!.]*.ipynb")) if given.is_dir() else [given]
        if not paths or not given.exists():
            raise ModelError(f"There is no notebook to add at '{given}'.")
        for path in paths:
            if path.suffix == ".zip" or path.name.startswith("."):
                raise ModelError(
                    f"'{path}' is hidden or an archive, and may be private. Add files one by one."
                )
            if not files.setdefault(f"class/{path.name}", path).samefile(path):
                raise ModelError(f"Two added files are named {path.name}. Rename one.")
    for path in files.values():
        if path.suffix == ".ipynb" and _holds_solutions(path) and not allow_solutions:
            raise ModelError(f"'{path}' holds solutions. Add the students' notebook, or pass --solutions.")
    return files


def _holds_solutions(path: Path) -> bool:
    notebook = read_notebook(path)
    is_solved = notebook.metadata.get("courselib", {}).get("solved", False)
    return is_solved or any(begin in cell.source for cell in notebook.cells for begin, _ in REGIONS)


def build(files: dict[str, Path], title: str, scratch: Path) -> dict[str, Path]:
    """Build the site under `scratch`, and give its files by their paths."""
    python, site = runtime.build(), scratch / "site"
    copy_into(scratch / "files", files)
    (scratch / "jupyter-lite.json").write_text(render("site_parts/jupyter-lite.json", python=python.name))
    extensions = map(runtime.extension, ["jupyterlite-pyodide-kernel", "jupyterlab_widgets"])
    options = {
        "apps": APPS,
        "output_dir": str(site),
        "federated_extensions": list(map(str, extensions)),
        "ignore_contents": [],
        **dict.fromkeys(["ignore_sys_prefix", "no_sourcemaps", "no_unused_shared_packages"], True),
    }
    (scratch / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": options}), "utf-8")
    runtime.call("build JupyterLite", sys.executable, "-m", "jupyterlite_core", "build", folder=scratch)

    notebooks = {name: read_notebook(path) for name, path in files.items() if path.suffix == ".ipynb"}
    facts = {
        "python": f"{python.name}/",
        "worker": next(site.glob("extensions/**/comlink.worker.*.js")).relative_to(site).as_posix(),
        "editions": {name: short_hash(path.read_bytes(), 12) for name, path in files.items()},
        "openings": {name: _opening(notebook) for name, notebook in notebooks.items()},
    }
    shutil.copy(runtime.PARTS / "work.js", site)
    head = render("site_parts/head.html", facts=facts, version=short_hash((site / "work.js").read_bytes()))
    for page in (site / app / "index.html" for app in APPS):
        page.write_text(page.read_text("utf-8").replace("</head>", f"{head}</head>"), "utf-8")
    titles = {name: _title(notebook) or Path(name).stem for name, notebook in notebooks.items()}
    (site / "index.html").write_text(render("site_parts/index.html", title=title, titles=titles), "utf-8")
    start = f'import "./{python.name}/kernel.js";\nimport "./{facts["worker"]}";\n'
    (site / "start.js").write_text(start, "utf-8")
    (site / ".nojekyll").touch()
    shutil.copytree(python, site / python.name)
    return runtime.files_in(site)


def _opening(notebook: NotebookNode) -> str:
    """Typeset the first cells of plain text, to be read while the rest loads."""
    cells = takewhile(lambda cell: cell.cell_type == "markdown", notebook.cells)
    text = re.split(r"<[a-z!]", "\n\n".join(cell.source for cell in cells))[0]
    return typeset(re.sub(r"!?\[([^]]*)\]\(\S*\)", r"\1", text))  # its links would lead nowhere yet


def _title(notebook: NotebookNode) -> str:
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"(?m)^# +(.+)", text)
    return heading[1].strip() if heading else ""


def publish(files: dict[str, Path], out: Path) -> None:
    """Replace the previous build in `out`, and touch nothing else there."""
    record = out / RECORD
    try:
        ours = set(json.loads(record.read_bytes())) if record.exists() else set()
    except ValueError:
        raise ModelError(f"'{record}' is damaged. Choose an empty --out.") from None
    for name in sorted(files.keys() - ours):
        target = out / name
        is_same = target.is_file() and filecmp.cmp(target, files[name], shallow=False)
        if (target.exists() and not is_same) or any(map(Path.is_file, target.parents)):
            raise ModelError(
                f"Something that is not the site's is in the way of '{target}'. Choose another --out."
            )
    out.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(sorted(ours | files.keys())), "utf-8")  # in case this build is interrupted
    copy_into(out, files)
    for stale in (out / name for name in ours - files.keys()):
        if stale.resolve().is_relative_to(out):
            stale.unlink(missing_ok=True)
            with suppress(OSError):  # not yet empty
                stale.parent.rmdir()
    record.write_text(json.dumps(sorted(files)), "utf-8")


class Preview(SimpleHTTPRequestHandler):
    # Windows takes these from its registry, where they are often wrong.
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript"}

    def log_message(self, *_: object) -> None:
        pass


def serve(folder: Path, port: int, open_browser: bool) -> None:
    handler = partial(Preview, directory=str(folder))
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError:  # the port is busy
        server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    address = f"http://{LOOPBACK}:{server.server_port}/"
    print(f"Preview it at {address} and press Ctrl+C to stop.", flush=True)
    if open_browser:
        webbrowser.open(address)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
