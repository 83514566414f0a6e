"""Where the shipped lessons and exercises are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; an editable install leaves them beside it, in the checkout.
ROOT = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent


def lessons() -> list[Path]:
    """List the lessons in order."""
    return sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb"))


def student_notebooks() -> list[Path]:
    """List all that a student gets. The originals, with solutions, lie a level deeper and are left out."""
    return [path for folder in ("notebooks", "exercises") for path in sorted((ROOT / folder).glob("*.ipynb"))]


def shipped_source() -> Path:
    """The checkout's originals. A wheel has none."""
    here = Path("exercises", "source")
    return here if here.is_dir() else PACKAGE.parent / here
