"""Notice, and undo, changes that a notebook makes to the code that checks it.

This shares a process with the student's code, so it stops patching but not every conceivable attack.
"""

import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import courselib
from courselib.classroom.course import PACKAGE

RELIED_ON = ("builtins", "importlib", "math", "fractions", "numpy", "numpy.linalg", "sympy")
ADDED_BY_PYTHON = {"__warningregistry__", "__slotnames__", "__annotations__", "__annotations_cache__"}
ABSENT = object()


class Watch:
    """Remembers courselib's modules, classes and functions as they were when first imported."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.members: dict[str, tuple[Any, dict[str, Any]]] = {}
        self.functions: dict[FunctionType, tuple[Any, Any]] = {}
        watch, reload = self, importlib.reload
        # Reloading would look like a patch, or else would hide one. The files have not changed.
        importlib.reload = lambda module: module if _is_ours(module.__name__) else reload(module)
        for name, module in list(sys.modules.items()):
            if _is_ours(name) or name in RELIED_ON:
                self._remember(module)
        # Tracing is how a check sees that a function calls the library. IPython changes the rest of sys.
        self.members["sys"] = sys, {"settrace": sys.settrace, "gettrace": sys.gettrace}

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                watch._remember(module)

        # For our folders alone: a student's function that ran this code would seem to be calling courselib.
        for marker in Path(courselib.__path__[0]).rglob("__init__.py"):
            sys.path_importer_cache[str(marker.parent)] = FileFinder(str(marker.parent), (Loader, [".py"]))

    def _remember(self, module: ModuleType) -> None:
        name = module.__name__
        self.modules[name] = module
        if not _is_ours(name):
            self.members[name] = module, {key: each for key, each in vars(module).items() if callable(each)}
            return
        classes = [
            each for each in vars(module).values() if isinstance(each, type) and each.__module__ == name
        ]
        for label, owner in [(name, module), *((f"{name}.{each.__name__}", each) for each in classes)]:
            self.members[label] = owner, dict(vars(owner))
            for member in vars(owner).values():
                if isinstance(member, FunctionType):
                    self.functions.setdefault(member, (member.__code__, member.__defaults__))

    def undo(self) -> list[str]:
        """Put back whatever has been changed, and return the names."""
        return [*self._undo_modules(), *self._undo_members(), *self._undo_functions()]

    def _undo_modules(self) -> Iterator[str]:
        for name in {*self.modules, *filter(_is_ours, list(sys.modules))}:
            if name not in self.modules and _is_data_folder(name):
                self._remember(sys.modules[name])
            elif sys.modules.get(name, ABSENT) is not self.modules.get(name, ABSENT):
                sys.modules.pop(name, None)
                if name in self.modules:
                    sys.modules[name] = self.modules[name]
                yield name

    def _undo_members(self) -> Iterator[str]:
        for label, (owner, before) in self.members.items():
            now = vars(owner)
            changed = [key for key, member in before.items() if now.get(key, ABSENT) is not member]
            for key in [*changed, *(now.keys() - before.keys() if _is_ours(label) else ())]:
                if key in ADDED_BY_PYTHON or (isinstance(owner, ModuleType) and self._is_import(owner, key)):
                    continue
                if key in before:
                    setattr(owner, key, before[key])
                else:
                    delattr(owner, key)
                yield f"{label}.{key}"

    def _is_import(self, package: ModuleType, key: str) -> bool:
        """Whether a package has only gained its own submodule, or a name that it loads on first use."""
        member = vars(package).get(key, ABSENT)
        if member is self.modules.get(f"{package.__name__}.{key}", self):
            return True
        is_new = key not in self.members[package.__name__][1]
        return is_new and any(before.get(key, self) is member for _, before in self.members.values())

    def _undo_functions(self) -> Iterator[str]:
        for function, (code, defaults) in self.functions.items():
            if function.__code__ is not code or function.__defaults__ is not defaults:
                function.__code__, function.__defaults__ = code, defaults
                yield f"{function.__module__}.{function.__qualname__}"


def _is_data_folder(name: str) -> bool:
    folder = PACKAGE.joinpath(*name.split(".")[1:])
    return folder.is_dir() and not (folder / "__init__.py").exists()


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] == "courselib"
