"""Execute notebooks and store them as they must be committed.

A notebook that raises, writes to stderr or shows something peculiar to this machine is left as it was.
"""

import argparse
import hashlib
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nbformat
import psutil
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from courselib.classroom.serving import WIDGET_VIEW, OwnKernelOnly

MOST_SECONDS = 3
MOST_BYTES = 600_000
PICTURES = {"image/png", "image/jpeg", "image/svg+xml"}
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
MACHINE_DETAIL = re.compile(
    r"(?<![\w./<])/(?:home|root|Users|tmp|opt|usr|var|private|work)/\S*"
    r"|\b[A-Z]:\\\\\w+\\\\|site-packages| at 0x\w+"
)


def execute(notebook: NotebookNode, folder: Path) -> list[str]:
    """Run every cell in a new kernel, and describe the slow ones."""
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=OwnKernelOnly())
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=600,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
        coalesce_streams=True,
        force_raise_errors=True,
        record_timing=False,
        store_widget_state=False,
    )
    slow = []
    with client.setup_kernel(cwd=str(folder), cleanup_kc=True):
        kernel = psutil.Process(manager.provisioner.pid)
        for index, cell in enumerate(notebook.cells):
            clock, processor = time.perf_counter(), sum(kernel.cpu_times()[:2])
            client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
            clock, processor = time.perf_counter() - clock, sum(kernel.cpu_times()[:2]) - processor
            if clock > MOST_SECONDS:
                slow.append(f"{describe(index, cell)} took {clock:.1f} s ({processor:.1f} s of CPU)")
    return slow


def tidy(notebook: NotebookNode) -> None:
    """Remove all that belongs to one run, so that running an unchanged notebook changes nothing."""
    notebook.nbformat_minor = 5
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(nbformat.from_dict(METADATA))
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
        for key in ("execution", "collapsed", "scrolled", "trusted"):
            cell.metadata.pop(key, None)
        for output in cell.get("outputs", []):
            # With no kernel a widget's view reads "model not found". Without it, the still picture shows.
            output.get("data", {}).pop(WIDGET_VIEW, None)


def has_picture(output: NotebookNode) -> bool:
    data = output.get("data", {})
    return bool(PICTURES & data.keys() or re.search(r"<(img|svg)\b", data.get("text/html", "")))


def faults(notebook: NotebookNode) -> Iterator[str]:
    """Describe the outputs that must not be committed."""
    for index, cell in enumerate(notebook.cells):
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if output.output_type == "error":
                yield f"{describe(index, cell)} raised {output.ename}"
            if output.get("name") == "stderr":
                yield f"{describe(index, cell)} wrote to stderr: {output.text.strip()}"
            if WIDGET_VIEW in data and data.keys() <= {WIDGET_VIEW, "text/plain"}:
                yield f"{describe(index, cell)} shows a widget that has no still picture"
            text = json.dumps([output.get("text"), [data[kind] for kind in data.keys() - PICTURES]])
            if found := MACHINE_DETAIL.search(re.sub(r"base64,[\w+/=]+|\\n", " ", text)):
                yield f"{describe(index, cell)} shows a path or address of this machine: {found[0]}"


def describe(index: int, cell: NotebookNode) -> str:
    first_line = cell.source.partition("\n")[0]
    return f"cell {index + 1} ({first_line[:50]})"


def refresh(path: Path) -> bool:
    """Run one notebook, store it if it is sound, and say whether it is fit to commit."""
    notebook = nbformat.read(path, as_version=4)
    try:
        slow = execute(notebook, path.resolve().parent)
    except CellExecutionError as error:
        print(f"{path}: NOT STORED\n{error}")
        return False
    if found := list(faults(notebook)):
        print(f"{path}: NOT STORED", *found, sep="\n  ")
        return False
    tidy(notebook)
    size = path.write_bytes(f"{nbformat.writes(notebook)}\n".encode())
    print(f"{path}: stored, {size // 1000} KB", *slow, sep="\n  ")
    if size >= MOST_BYTES:
        print(f"  TOO LARGE: the limit is {MOST_BYTES // 1000} KB")
    return size < MOST_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", metavar="NOTEBOOK", type=Path, nargs="+")
    outcomes = [refresh(path) for path in parser.parse_args().notebooks]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
