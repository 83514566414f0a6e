"""Mark a class's exercise notebooks."""

import argparse
import shlex
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import psutil

from courselib.classroom.marking.archive import SAVED
from courselib.classroom.marking.batch import mark_class
from courselib.classroom.marking.gradebook import Gradebook
from courselib.classroom.marking.marks import Marks
from courselib.classroom.marking.originals import add_source_argument, read_sets
from courselib.classroom.marking.reports import REPORTS, write_reports
from courselib.classroom.marking.roster import read_roster
from courselib.classroom.marking.runner import Limits
from courselib.classroom.marking.sandbox import choose_sandbox, hiding
from courselib.classroom.marking.submissions import find_submissions
from courselib.classroom.marking.tables import read_rows
from courselib.engine.errors import ModelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", type=Path, help="a gradebook's download, a folder or zip of students, or one notebook")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to write marks and feedback")
    add_source_argument(parser)
    add("--roster", type=Path, metavar="FILE", help="the class list, for real names and upload.csv")
    add("--forget", nargs="+", default=[], metavar="STUDENT", help="drop what earlier runs found for them")
    add("--timeout", type=float, default=Limits.seconds, metavar="SECONDS", help="per cell (%(default)s)")
    add("--memory", type=int, default=Limits.megabytes, metavar="MB", help="per notebook (%(default)s)")
    add("--jobs", type=int, metavar="N", help="notebooks to run at once (as cores and memory allow)")
    add("--no-sandbox", action="store_true", help="let the students' code reach your files and network")


def run(arguments: argparse.Namespace) -> int:
    out, limits = arguments.out, Limits(arguments.timeout, arguments.memory)
    if not (0 < limits.seconds <= 86400 and limits.megabytes >= 512):
        raise ModelError("--timeout must be above 0 and at most 86400 seconds, and --memory at least 512 MB.")
    jobs = _default_jobs(limits) if arguments.jobs is None else arguments.jobs
    if jobs < 1:
        raise ModelError("--jobs must be at least 1.")
    if out.resolve().is_relative_to(arguments.submissions.resolve()):
        raise ModelError(f"{out} is among the submissions, which are never changed. Choose another --out.")
    if out.is_file() or (not (out / SAVED).is_dir() and any((out / name).exists() for name in REPORTS)):
        raise ModelError(f"{out} holds work that marking would overwrite. Choose a new folder for --out.")
    sets = read_sets(arguments.source)
    submissions = find_submissions(arguments.submissions, sets)
    # Faults in the instructor's files are best found before the wait.
    roster = read_rows(arguments.roster) if arguments.roster else []
    if arguments.roster:
        read_roster(roster)
    book = Gradebook(out)
    book.forget(arguments.forget)
    unnamed = {each.name for each in sets}
    has_names = any(each.sender.name not in unnamed for each in book.archive.attempts)
    if has_names and all(each.sender.name in unnamed for each in submissions):
        raise ModelError(f"Nothing says whose {submissions[0].file} is. Name it after the student.")
    private = [arguments.source, arguments.submissions, out, *filter(None, [arguments.roster])]
    limits = replace(limits, sandbox=choose_sandbox(private, not arguments.no_sandbox))
    (out / SAVED).mkdir(parents=True, exist_ok=True)
    try:
        with hiding(limits.sandbox, *private):
            marked = iter(mark_class([s for s in submissions if s.cells], limits, jobs, out / SAVED))
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to carry on from here.", file=sys.stderr)
        return 130
    book = Gradebook(out)  # afresh, as marks may have been entered during the wait
    book.forget(arguments.forget)
    results = [(each, next(marked) if each.cells else Marks()) for each in submissions]
    book.add(results, str(arguments.submissions.resolve()), roster)
    for note in write_reports(book):
        print(note)
    counts = Counter(result.status for result in book.results)
    print("Submissions: " + ", ".join(f"{n} {status}" for status, n in counts.most_common()))
    if any("incomplete" in result.problems for result in book.results):
        print(f"Mark the written answers with: courselib review {shlex.quote(str(out))}")
    print(f"Marks:    {out / 'grades.csv'}\nSummary:  {out / 'summary.html'}\nFeedback: {out / 'feedback'}")
    return 0


def _default_jobs(limits: Limits) -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().total // (limits.megabytes * 2**20) - 1))
