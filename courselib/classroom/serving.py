"""The parts of the servers behind `lab` and `present`: their options, their kernel, and saving."""

import argparse
import asyncio
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from nbformat import NotebookNode

from courselib.engine.errors import ModelError

LOOPBACK = "127.0.0.1"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class OwnKernelOnly(KernelSpecManager):
    """Offer one kernel, this environment's Python, whatever other kernels the user has registered."""

    def _kernel_dirs_default(self) -> list[str]:
        # With nowhere to search, Jupyter falls back on ipykernel in the running interpreter.
        return []


class PromptConnection(ZMQChannelsWebsocketConnection):
    """Send each of a kernel's messages at once. TCP would hold a small one for 40 ms, and stall a slider."""

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()


class OrderlyKernels(AsyncMappingKernelManager):
    """Let each start or restart end before JupyterLab stops.

    Jupyter's own manager raises on a kernel that is midway through one, and its server then never exits.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._launching = asyncio.Lock()

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        async with self._launching:
            return await super().start_kernel(**options)

    async def restart_kernel(self, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        async with self._launching:
            return await super().restart_kernel(*arguments, **options)

    async def shutdown_all(self, now: bool = False) -> None:  # type: ignore[override]
        await self._launching.acquire()  # for good: a kernel launched later would outlive the server
        closing = [self.shutdown_kernel(kernel, now) for kernel in self.list_kernel_ids()]
        await asyncio.gather(*closing, return_exceptions=True)  # one that fails must not keep the server up


def execute(notebook: NotebookNode, folder: Path) -> NotebookNode:
    """Run a notebook in this environment's Python, and keep its outputs in it."""
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=OwnKernelOnly())
    client = NotebookClient(notebook, manager, record_timing=False, store_widget_state=False)
    client.extra_arguments = ["--IPKernelApp.log_level=ERROR"]
    client.coalesce_streams = True  # or one printed passage may come in pieces
    with client.setup_kernel(cwd=str(folder), cleanup_kc=True):
        for index, cell in enumerate(notebook.cells):
            try:
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
            except CellExecutionError as error:
                place = cell.metadata.get("place", f"cell {index + 1}")
                raise ModelError(
                    f"The run stopped at {place}. Mend it. {error.ename}: {error.evalue}"
                ) from None
    return notebook


def keep_stills(model: dict[str, Any], **_: object) -> None:
    """Save each demo as its still picture. Its live view would read "model not found" to the next kernel."""
    if model.get("type") != "notebook":
        return
    for cell in model.get("content", {}).get("cells", []):
        for output in cell.get("outputs", []):
            if output.get("data", {}).keys() > {WIDGET_VIEW, "text/plain"}:
                del output["data"][WIDGET_VIEW]


def add_server_arguments(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument(
        "--port", type=_port, default=port, help="the first port to try (default: %(default)s)"
    )
    parser.add_argument("--no-browser", action="store_true", help="print the address and open no browser")


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to 65535")
    return int(text)
