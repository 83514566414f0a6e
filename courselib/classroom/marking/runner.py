"""The marker's end of a student's process: ask it things, and stop it if it goes past its limits."""

import contextlib
import io
import json
import marshal
import math
import pickle
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any

import psutil

from courselib.classroom.marking import sandbox
from courselib.engine.errors import ModelError
from courselib.questions.calling import rebuilt_function
from courselib.questions.plain import MOST_CHARACTERS

TICK = 0.2  # seconds between two looks at a notebook's processes
GRACE_SECONDS = 3
NOTEBOOK_TIMEOUTS = 20  # A whole notebook may take this many times a cell's limit.
PATIENCE = 20  # So may a cell, by the clock on the wall, when the machine is busy.


@dataclass(frozen=True)
class Limits:
    """Seconds for a cell, megabytes for a notebook, and the kind of `sandbox`.

    Where a host allows only so long, `wall` is that many seconds from the marker's start.
    """

    seconds: float = 30
    megabytes: int = 2048
    sandbox: str = "namespaces"
    wall: float = math.inf
    began: float = field(default_factory=time.monotonic)


class Fatal(BaseException):
    """The student's process is of no more use. This holds a status, and passes through any judge."""


class RequestPickler(pickle.Pickler):
    """Also sends a function of the original's own, such as a rule, that a case has as an argument."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return import_module, (value.__name__,)
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, FunctionType) and value is not getattr(
            sys.modules.get(value.__module__), value.__qualname__, None
        ):
            used = {name: each for name, each in value.__globals__.items() if name in _names(value.__code__)}
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            return rebuilt_function, (value.__code__, used, value.__defaults__, closure)
        return NotImplemented


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


class Runner:
    """Runs notebooks one after another, on a server of its own.

    A step is charged the processor time of all the notebook's processes, and any time for which they all
    sleep. Waiting for a busy processor is free.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.running = contextlib.ExitStack()
        self.server: psutil.Process | None = None
        self.begin_submission()

    def begin_submission(self) -> None:
        self.total = 0.0
        self.has_slept = self.was_starved = False  # whether the wall clock stopped a step, and why

    def begin_step(self) -> None:
        self.used, self.asleep, self.began, self.is_late = 0.0, 0.0, time.monotonic(), False

    @property
    def spent(self) -> float:
        """The share of a whole notebook's time that has gone."""
        on_the_wall = (time.monotonic() - self.limits.began) / self.limits.wall
        return max(on_the_wall, self.total / (NOTEBOOK_TIMEOUTS * self.limits.seconds))

    def close(self) -> None:
        self.running.close()
        self.server = None

    @contextlib.contextmanager
    def notebook(self) -> Iterator[None]:
        """Start a student's process, and end it with all that it started."""
        if self.server is None:
            self.control, theirs = socket.socketpair()
            with theirs:
                self.process = sandbox.start_server(self.limits.sandbox, self.limits.megabytes, theirs)
            self.running.enter_context(self.process)
            self.running.enter_context(self.control)
        self.connection, theirs = socket.socketpair()
        with self.connection:
            with theirs:
                self._tell_server(theirs.fileno())
            if self.server is None:
                self.server = psutil.Process(self.process.pid)
                if self.limits.sandbox not in ("user", "none"):
                    self.server = self.server.children()[0]
            self.looked, self.clock = time.monotonic(), sum(self.server.cpu_times()[:4])
            try:
                if self.connection.recv(1) != b"\n":
                    raise ModelError("Python did not start for a notebook. Is --memory too low?")
                self.connection.setblocking(False)
                yield
            finally:
                if self.limits.sandbox == "bubblewrap":  # The notebook could have touched the server.
                    self.close()
        if self.server:
            self._tell_server()

    def _tell_server(self, *sockets: int) -> None:
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self.control, [b"."], sockets)
            if self.control.recv(1):
                return
        raise ModelError(f"The students' Python has stopped: {self.process.communicate()[1][-500:]}")

    def ask(self, *request: object) -> list[str]:
        """Send a request, and give the reply: an error's kind and text, then whatever was asked for."""
        RequestPickler(written := io.BytesIO()).dump(request)
        unsent, received = written.getbuffer(), bytearray()
        try:
            while not received.endswith(b"\n"):
                mine = [self.connection]
                readable, writable, _ = select.select(mine, mine if unsent else [], [], TICK)
                if time.monotonic() >= self.looked + TICK:
                    self._look(is_silent=not readable and not writable)
                if writable:
                    unsent = unsent[self.connection.send(unsent) :]
                if readable:
                    received += (piece := self.connection.recv(2**16))
                    if not piece or len(received) > 8 * MOST_CHARACTERS:
                        raise Fatal("dead kernel")
            reply = json.loads(received)
        except (OSError, ValueError, RecursionError):
            raise Fatal("dead kernel") from None
        if not isinstance(reply, list) or len(reply) < 2 or not all(isinstance(part, str) for part in reply):
            raise Fatal("dead kernel")
        if reply[0] == "MemoryError":  # What it did get may still be held.
            raise Fatal("out of memory")
        return reply

    def _look(self, is_silent: bool) -> None:
        """Charge the step for its time. Interrupt it at its limit, and give up on it a little later."""
        assert self.server
        family, clock, memory, is_awake = [], 0.0, 0, not is_silent
        with contextlib.suppress(psutil.Error):
            clock, family = sum(self.server.cpu_times()[:4]), self.server.children(recursive=True)
        for member in family:
            with contextlib.suppress(psutil.Error):
                clock += sum(member.cpu_times()[:4])
                memory += member.memory_info().rss
                is_awake = is_awake or _is_awake(member)
        busy = max(0, clock - self.clock)
        idle = 0 if is_awake else max(0, TICK - busy)
        self.looked, self.clock = time.monotonic(), max(clock, self.clock)
        self.used += busy + idle
        self.total += busy + idle
        self.asleep += idle
        if memory > self.limits.megabytes * 2**20:
            raise Fatal("out of memory")
        if self.used > self.limits.seconds + GRACE_SECONDS or self.spent > 1:
            raise Fatal("timeout")
        if self.looked - self.began > PATIENCE * (self.limits.seconds + GRACE_SECONDS):
            self.was_starved = True
            raise Fatal("timeout")
        if self.used > self.limits.seconds and not self.is_late:
            self.is_late = True
            self.has_slept |= self.asleep > TICK
            for member in family:
                with contextlib.suppress(psutil.Error):
                    member.send_signal(signal.SIGINT)


def _is_awake(process: psutil.Process) -> bool:
    """Whether a process is working, or would be if the machine let it."""
    threads = [psutil.Process(thread.id) for thread in process.threads()] if psutil.LINUX else [process]
    return any(each.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) for each in threads)
