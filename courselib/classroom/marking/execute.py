"""Run one notebook with nbgrader, under limits, and score it."""

import asyncio
import contextlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute
from nbgrader.utils import determine_grade

from courselib.classroom.marking import kernel, sandbox
from courselib.classroom.marking.assemble import Step
from courselib.classroom.marking.marks import Marks, Outcome
from courselib.errors import ModelError

GRACE_SECONDS = 3
NOTEBOOK_TIMEOUTS = 20  # A whole notebook may take this many times a cell's limit.
MOST_CHARACTERS = 2000
STOPPED = {
    "timeout": "This ran out of time and was stopped.",
    "out of memory": "This ran out of memory and was left out.",
    "dead kernel": "This crashed Python and was left out.",
}
QUIET = logging.getLogger(__name__)
QUIET.disabled = True  # Whatever goes wrong in a kernel is reported as a status.


@dataclass(frozen=True)
class Limits:
    """Seconds for a cell, megabytes for a notebook, and whether to confine it."""

    seconds: float = 30
    megabytes: int = 2048
    sandboxed: bool = True


class Runner(Execute):
    """nbgrader's executor, taking results from the kernel's replies, so that no print or warning counts."""

    reply: dict[str, Any]
    deadline = float("inf")
    killed_for = "dead kernel"

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> None:
        if msg["msg_type"] == "status":
            super().process_message(msg, cell, cell_index)

    def on_cell_executed(self, **arguments: Any) -> None:
        super().on_cell_executed(**arguments)
        self.reply = arguments["execute_reply"]["content"]

    async def run(self, step: Step, seconds: float) -> dict[str, Any]:
        """Run a step and return the kernel's reply, with `fatal` set if the kernel is of no more use."""
        self.deadline = time.monotonic() + seconds + GRACE_SECONDS
        cell = v4.new_code_cell((kernel.TEST if step.role == "test" else "") + step.source)
        self.nb.cells, self.reply = [cell], {}
        try:
            await self.async_execute_cell(cell, 0)
        except DeadKernelError:
            if (task := asyncio.current_task()) and task.cancelling():  # nbclient takes Ctrl-C for a death.
                raise asyncio.CancelledError from None
            return {"fatal": self.killed_for}
        if str(self.reply.get("ename")).endswith("MemoryError") or "out of memory" in _mistakes(self.reply):
            return {"fatal": "out of memory"}  # What it did get may still be held.
        return {**self.reply, "outputs": cell.outputs}

    async def guard(self, process: psutil.Process, megabytes: int) -> None:
        """Kill a kernel that ignores its interrupt, or whose processes together hold too much."""
        while True:
            await asyncio.sleep(0.25)
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                if time.monotonic() > self.deadline:
                    self.killed_for = "timeout"
                elif sum(map(_resident_bytes, family)) > megabytes * 2**20:
                    self.killed_for = "out of memory"
                else:
                    continue
                for member in family:
                    member.kill()


def _mistakes(reply: dict[str, Any]) -> list[str]:
    match reply.get("diagnosis"):
        case {"mistakes": [*names]}:
            return [_text(name) for name in names]
    return []


def _resident_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return process.memory_info().rss
    return 0


@contextlib.asynccontextmanager
async def start_kernel(limits: Limits) -> AsyncIterator[Runner]:
    """Start a kernel under the limits, and kill it afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        manager: Any = AsyncKernelManager(connection_file=str(Path(folder, "kernel.json")), log=QUIET)
        if limits.sandboxed:  # With no network, the kernel is reached through socket files.
            manager.transport, manager.ip = "ipc", str(Path(folder, "socket"))
        manager._kernel_spec = KernelSpec(
            argv=[
                *(sandbox.python_command(Path(folder)) if limits.sandboxed else [sys.executable]),
                *("-m", kernel.__name__, "-f", "{connection_file}", "--HistoryManager.enabled=False"),
                "--InteractiveShell.xmode=Minimal",
                f"--MarkingKernel.seconds={limits.seconds}",
                f"--MarkingKernel.megabytes={limits.megabytes}",
            ]
        )
        runner = Runner(timeout=None, raise_on_iopub_timeout=False, shutdown_kernel="immediate", log=QUIET)
        runner.nb, runner.km = v4.new_notebook(), manager
        # Even bubblewrap's own environment could be read from inside, through /proc.
        environment = {} if limits.sandboxed else {**os.environ, **sandbox.SETTINGS, "IPYTHONDIR": folder}
        guard = None
        try:
            silence = subprocess.DEVNULL
            await manager.start_kernel(cwd=folder, env=environment, stdout=silence, stderr=silence)
            guard = asyncio.create_task(
                runner.guard(psutil.Process(manager.provisioner.pid), limits.megabytes)
            )
            try:
                await runner.async_start_new_kernel_client()
            except RuntimeError as error:
                raise ModelError(f"Python did not start ({error}). Is --memory too low?") from error
            if limits.sandboxed:  # Open sockets outlive their folder, and now nothing on disk is writable.
                shutil.rmtree(folder)
            yield runner
        finally:
            if guard:
                guard.cancel()
            if runner.km:
                await runner._async_cleanup_kernel()


async def mark(steps: Sequence[Step], limits: Limits) -> Marks:
    """Run the steps. If one takes the kernel down, start again without it, so that the rest still count."""
    deadline = time.monotonic() + NOTEBOOK_TIMEOUTS * (limits.seconds + GRACE_SECONDS)
    replies: dict[int, dict[str, Any]] = {}
    finished = False
    while not finished and time.monotonic() < deadline:
        async with start_kernel(limits) as runner:
            for number, step in enumerate(steps):
                if time.monotonic() > deadline:
                    break
                if "fatal" not in replies.get(number, {}):
                    replies[number] = await runner.run(step, limits.seconds)
                    if "fatal" in replies[number]:
                        break
            else:
                finished = True
    return _score(steps, [replies.get(number, {"fatal": "timeout"}) for number in range(len(steps))])


def _score(steps: Sequence[Step], replies: Sequence[dict[str, Any]]) -> Marks:
    marks, outcome = Marks(), Outcome()
    for number, (step, reply) in enumerate(zip(steps, replies, strict=True)):
        name = next((later.cell.metadata.nbgrader.grade_id for later in steps[number:] if later.cell), "")
        where = f"{'In' if step.cell else 'Before'} the test of {name}" if name else "After the last test"
        if reply.get("patched"):
            marks.problems.setdefault(
                "review", _text(f"{where}: changed {', '.join(sorted(reply['patched']))}.")
            )
        if stopped := reply.get("fatal") or (reply.get("late") and "timeout"):
            marks.problems.setdefault(stopped, f"{where}.")
            outcome.errors.append(STOPPED[stopped])
        elif step.role == "student" and reply.get("status") == "error":
            outcome.errors.append(_text(f"{reply['ename']}: {reply['evalue']}"))
        if "too slow" in _mistakes(reply):
            marks.problems.setdefault("timeout", f"{where}.")
        if step.role == "student":
            outcome.code.append(step.source)
        if step.cell:
            if not stopped and not reply.get("patched"):
                _judge(step.cell, reply, outcome)
            marks.outcomes[name], outcome = outcome, Outcome()
    return marks


def _judge(test: NotebookNode, reply: dict[str, Any], outcome: Outcome) -> None:
    outputs, points = reply["outputs"], test.metadata.nbgrader.points
    if isinstance(credit := reply.get("credit"), int | float):
        outputs = [v4.new_output("execute_result", {"text/plain": str(max(0, min(credit, points)))})]
    outcome.score, _ = determine_grade(NotebookNode(test, outputs=outputs))
    # The text of a failed assertion could give a hidden test away, so only the check's own words are kept.
    outcome.message = "Correct." if outcome.score == points else "Your answer does not pass every test."
    diagnosis = reply.get("diagnosis")
    if isinstance(diagnosis, dict) and diagnosis.get("correct") == (outcome.score == points):
        outcome.message = _text(diagnosis.get("message"))
        outcome.answered = bool(diagnosis.get("answered"))
        outcome.mistakes = _mistakes(reply)


def _text(value: object) -> str:
    text = str(value)
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "..."
