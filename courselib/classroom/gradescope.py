"""Write a homework's autograder for Gradescope. Run as a program, this is that autograder."""

import json
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

from courselib.classroom.course import PACKAGE
from courselib.classroom.marking.assemble import stated_id
from courselib.classroom.marking.batch import mark_class
from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.marks import STATUSES
from courselib.classroom.marking.originals import read_sets
from courselib.classroom.marking.runner import Limits
from courselib.classroom.marking.sandbox import choose_sandbox, hiding
from courselib.classroom.marking.submissions import read_files, sort_out

# Of Gradescope's 768 MB and 600 seconds. The marker needs the rest.
MEGABYTES, SECONDS = 400, 480


def write_bundle(original: Path, target: Path) -> None:
    """Zip the two scripts that Gradescope asks for, with a homework's original and this library."""
    needs = [need for need in metadata.requires("courselib") or () if "extra ==" not in need]
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # executable, from any system
            bundle.writestr(script, (PACKAGE / "classroom" / "autograder" / name).read_text("utf-8"))
        bundle.writestr("requirements.txt", "\n".join(needs) + "\n")
        bundle.write(original, f"originals/{original.stem}/{original.name}")
        for path in sorted(PACKAGE.rglob("*")):
            if path.is_file() and path.parent.name != "__pycache__":
                bundle.write(path, path.relative_to(PACKAGE.parent))


def results(root: Path) -> dict[str, Any]:
    """Mark the one submission in Gradescope's folders, and give what results.json should hold."""
    (homework,) = read_sets(root / "source" / "originals")
    limits = Limits(megabytes=MEGABYTES, sandbox=choose_sandbox([root]), wall=SECONDS)
    with hiding(limits.sandbox, root), tempfile.TemporaryDirectory() as scratch:
        own = [(SentBy("student"), file) for file in read_files(root / "submission", [homework])]
        found = list(sort_out(own)) if own else []
        if len(work := list({tuple(each.cells): each for each in found if each.cells}.values())) != 1:
            notes = [note for each in found for note in each.problems.values()]
            return {"score": 0, "output": " ".join([f"Hand in one copy of {homework.name}.ipynb.", *notes])}
        (marks,) = mark_class(work, limits, 1, Path(scratch))
    notes = [STATUSES[status] for status in marks.problems | work[0].problems]
    student = stated_id(work[0].cells) if homework.personal else ""
    if homework.personal:
        notes.append(f"Marked with the numbers for the ID {student}." if student else STATUSES["blank id"])
    notes += [f"{each.title} ({each.points:g} points) is marked by hand." for each in homework.written]
    tests = []
    for name, title, points, *_ in homework.exercises:
        outcome = marks.outcomes[name]
        said = "\n".join([*outcome.errors, outcome.message])
        status = "passed" if outcome.score == points else "failed"
        tests.append(
            {"name": title, "score": outcome.score, "max_score": points, "status": status, "output": said}
        )
    formats = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")
    return {"tests": tests, "output": "\n".join(notes), "extra_data": {"student_id": student}, **formats}


if __name__ == "__main__":
    # Should the original fail, there are no results: Gradescope then shows an error, and not a mark of 0.
    autograder = Path(sys.argv[1])
    (autograder / "results" / "results.json").write_text(json.dumps(results(autograder)), encoding="utf-8")
