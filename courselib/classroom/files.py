"""Naming, filling in and writing the files that the commands make."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: f"{round(value, 2):g}" if isinstance(value, float) else value,
)


def render(template: str, **values: object) -> str:
    """Fill in a template, which is named by its path in this folder."""
    return TEMPLATES.get_template(template).render(values)


def short_hash(content: str | bytes, digits: int = 16) -> str:
    """Users' notebooks and marks folders hold these, so the method may not change."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:digits]


def first_unused(folder: Path, pattern: str) -> Path:
    """Put in `pattern` the lowest number that gives a new name."""
    return next(path for number in count(1) if not (path := folder / pattern.format(number)).exists())


def save(path: Path, text: str) -> None:
    """Write a file whole or not at all, even if the machine stops."""
    part = path.with_name(f".{path.name}.part")
    with part.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    part.replace(path)


def copy_into(folder: Path, files: Mapping[str, Path]) -> None:
    """Copy files, each to the path under `folder` that it is listed by."""
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
