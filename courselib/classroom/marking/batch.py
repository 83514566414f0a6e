"""Mark many notebooks side by side, saving each result so that an interrupted run resumes."""

import contextlib
import dataclasses
import json
import math
import multiprocessing
import signal
import sys
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

import psutil
from tqdm import tqdm

from courselib.classroom.course import PACKAGE
from courselib.classroom.files import save, short_hash
from courselib.classroom.marking.assemble import assemble, began_earlier, original_steps, stated_id
from courselib.classroom.marking.execute import BROKEN, Job, Sitting
from courselib.classroom.marking.marks import Marks
from courselib.classroom.marking.originals import ExerciseSet
from courselib.classroom.marking.runner import Limits, Runner
from courselib.classroom.marking.submissions import Submission
from courselib.engine.errors import ModelError
from courselib.engine.text import listed

tqdm.monitor_interval = 0  # Its thread would make forking unsafe.


def mark_class(submissions: Sequence[Submission], limits: Limits, jobs: int, saved: Path) -> list[Marks]:
    """Mark whatever has no result in `saved` yet, `jobs` notebooks at a time."""
    library = short_hash(b"".join(map(Path.read_bytes, sorted(PACKAGE.rglob("*.py")))))
    work: dict[Path, Job] = {}

    def record(job: Job) -> Path:
        """Named after all that the marks depend on, so that a change to any of it is marked afresh."""
        task = [job.exercise_set.notebook, job.steps, job.student, job.earlier]
        path = saved / f"{short_hash(json.dumps([task, limits.seconds, limits.megabytes, library]), 64)}.json"
        work.setdefault(path, job)
        return path

    sets = {each.exercise_set.name: each.exercise_set for each in submissions if each.exercise_set}
    originals = {record(Job(each, original_steps(each))) for each in sets.values()}
    records = [record(_job(each)) for each in submissions]
    marked = {path: Marks.from_dict(json.loads(path.read_bytes())) for path in work if path.exists()}
    with tqdm(total=len(work), initial=len(marked), desc="Marking", unit="notebook") as progress:
        # What the clock on the wall stopped is tried again alone.
        for is_alone in (False, True):
            waiting = {path: job for path, job in work.items() if path not in marked}
            with contextlib.closing(_side_by_side(waiting, limits, 1 if is_alone else jobs)) as results:
                for path, (marks, has_slept, was_starved) in results:
                    if (has_slept or was_starved) and not is_alone and limits.wall == math.inf:
                        work[path].fatal.clear()
                        continue
                    if path in originals:
                        _require_full_marks(work[path].exercise_set, marks)
                    if was_starved:
                        marks.problems["too busy"] = "Run the same command again, to mark it afresh."
                    else:
                        save(path, json.dumps(dataclasses.asdict(marks)))
                    marked[path] = marks
                    progress.update()
    return [marked[path] for path in records]


def _job(submission: Submission) -> Job:
    found, cells = submission.exercise_set, submission.cells
    assert found
    student = stated_id(cells) if found.personal else ""
    return Job(found, assemble(cells, found), student, began_earlier(cells, found))


def _require_full_marks(exercise_set: ExerciseSet, marks: Marks) -> None:
    """A broken test or installation must stop the run, not give the whole class 0."""
    reasons = [f"{status}: {note}" for status, note in marks.problems.items()]
    for each in exercise_set.exercises:
        if (outcome := marks.outcomes[each.name]).score < each.points:
            reasons.append(" ".join([f"{each.name}:", *outcome.errors, outcome.message]))
    if reasons:
        mend = f"Mend it, or raise --timeout or --memory. {listed(reasons, 4, ' ')}"
        raise ModelError(f"{BROKEN.format(exercise_set.name)} {mend}")


def _side_by_side(
    work: dict[Path, Job], limits: Limits, count: int
) -> Generator[tuple[Path, Any], None, None]:
    """Share the work among judging processes. One that an answer takes down is replaced."""
    waiting = list(work)[::-1]
    busy: dict[Any, tuple[Any, Any, Path]] = {}
    context = multiprocessing.get_context("fork")
    crashes = {-signal.SIGPROF: "timeout", -signal.SIGSEGV: "dead kernel", -signal.SIGABRT: "out of memory"}

    def hand_out(pipe: Connection, process: Any, step: Any) -> None:
        path = waiting.pop()
        busy[pipe], step.value = (process, step, path), -1
        pipe.send((path, work[path].fatal))

    with contextlib.ExitStack() as afterwards:
        while waiting or busy:
            while waiting and len(busy) < count:
                (pipe, theirs), step = context.Pipe(), context.RawValue("i")
                process = context.Process(target=_judge, args=(work, limits, theirs, pipe, step))
                process.start()
                theirs.close()
                for ending in (pipe.close, process.join, process.terminate):
                    afterwards.callback(ending)
                hand_out(pipe, process, step)
            for ready in cast(list[Connection], wait(busy)):
                process, step, path = busy.pop(ready)
                try:
                    result = ready.recv()
                except EOFError:
                    process.join()
                    if process.exitcode not in crashes or step.value in (-1, *work[path].fatal):
                        raise ModelError("Marking was stopped. Run the same command again.") from None
                    work[path].fatal[step.value] = crashes[process.exitcode]
                    waiting.append(path)
                    continue
                if isinstance(result, ModelError):
                    raise result
                if waiting:
                    hand_out(ready, process, step)
                yield path, result


def _judge(work: dict[Path, Job], limits: Limits, pipe: Connection, other_end: Connection, step: Any) -> None:
    other_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    if sys.platform == "linux":  # Judging an answer may take as much memory again as making it.
        me = psutil.Process()
        most = me.memory_info().data + limits.megabytes * 2**20
        with contextlib.suppress(OSError, ValueError):
            me.rlimit(psutil.RLIMIT_DATA, (most, me.rlimit(psutil.RLIMIT_DATA)[1]))
    with contextlib.closing(Runner(limits)) as runner, contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            path, fatal = pipe.recv()
            job = dataclasses.replace(work[path], fatal=fatal)
            try:
                marks = Sitting(job, runner, lambda number: setattr(step, "value", number)).mark()
                pipe.send((marks, runner.has_slept, runner.was_starved))
            except ModelError as error:
                pipe.send(ModelError(str(error)))
