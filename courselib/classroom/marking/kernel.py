"""The Jupyter kernel that runs a submission. It shows no output: all that counts is in each cell's reply."""

import _thread
import ast
import builtins
import importlib
import sys
import threading
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets import Float, Integer

from courselib.classroom.marking.patches import Watch

TEST = "# courselib grade: test\n"


class MarkingKernel(IPythonKernel):
    """Limits each cell, undoes patches after it, and runs a test where IPython's hooks cannot silence it."""

    seconds = Float().tag(config=True)
    megabytes = Integer().tag(config=True)
    shell: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.shell.ask_exit = lambda: None  # A stray exit() should cost no marks.
        # A check displays its diagnosis last. No method of ours may keep it, or a student's function that
        # calls display() would seem to be calling courselib.
        self.last_shown: dict[str, Any] = {}
        self.shell.display_pub.publish = self.last_shown.update
        importlib.import_module("courselib.questions")
        self.undo_patches = Watch().undo
        if sys.platform == "linux":
            import resource

            # The runner kills a kernel that grows past its limit. This stops a leap between two looks.
            resource.setrlimit(resource.RLIMIT_DATA, (self.megabytes * 2**20 * 3 // 2,) * 2)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    async def do_execute(self, code: str, silent: bool, **options: Any) -> dict[str, Any]:  # type: ignore[override]
        self.last_shown.clear()
        late = threading.Event()

        def interrupt() -> None:
            late.set()
            _thread.interrupt_main()

        timer = threading.Timer(self.seconds, interrupt)
        timer.start()
        try:
            reply = self._test(code) if code.startswith(TEST) else await super().do_execute(code, silent)
        except BaseException as error:
            name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
            reply = {"status": "error", "ename": name, "evalue": "", "traceback": []}
        timer.cancel()
        diagnosis = (self.last_shown.get("metadata") or {}).get("courselib")
        return {**reply, "late": late.is_set(), "patched": self.undo_patches(), "diagnosis": diagnosis}

    def _test(self, code: str) -> dict[str, Any]:
        names = self.shell.user_ns
        names["__builtins__"] = builtins
        tree = ast.parse(code)
        # nbgrader reads a test's last expression as partial credit.
        last: ast.expr = ast.Constant(None, lineno=1, col_offset=0)
        if tree.body and isinstance(statement := tree.body[-1], ast.Expr):
            last, tree.body = statement.value, tree.body[:-1]
        exec(compile(tree, "<test>", "exec"), names)
        value = eval(compile(ast.Expression(last), "<test>", "eval"), names)
        return {"status": "ok", "credit": value if type(value) in (int, float) else None}


if __name__ == "__main__":
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to import, and nobody is debugging
    IPKernelApp.launch_instance(kernel_class=MarkingKernel, outstream_class=None)
