"""Read a marks folder that release 0.1.0 wrote.

It kept the scores in a table, the diagnoses under hashes, and the titles in the feedback pages, whose code
tells which diagnoses are whose. It kept a student's ID only to tell namesakes apart.
"""

import json
import re
import unicodedata
from collections import Counter
from pathlib import Path

from bs4 import BeautifulSoup, Tag

from courselib.classroom.marking.archive import LAST_GRADES, SAVED, Archive, Paper, SavedAttempt, digest_of
from courselib.classroom.marking.layouts import SentBy
from courselib.classroom.marking.marks import Item, Marks, Outcome
from courselib.classroom.marking.tables import read_rows


def read_first_release(out: Path) -> Archive:
    archive, sections = Archive(), _sections(out)
    details = [Marks.from_dict(json.loads(path.read_bytes())) for path in (out / SAVED).glob("*.json")]
    header, *rows = read_rows(out / LAST_GRADES)
    bases = Counter(re.sub(r" \(\d+\)$", "", student) for student in {row[0] for row in rows})
    for student, name, _, max_score, status, *cells in rows:
        sender = SentBy(unicodedata.normalize("NFC", student))
        if (namesake := re.fullmatch(r"(.+) \((\d+)\)", sender.name)) and bases[namesake[1]] > 1:
            sender = SentBy(namesake[1], namesake[2], "Canvas" if namesake[1].islower() else "Moodle")
        scores = {column: float(cell) for column, cell in zip(header[5:], cells, strict=True) if cell}
        shown = sections.get((student, name), [])
        code = digest_of(*(pre.text for section in shown for pre in section.select("pre")))
        fitting = {
            SavedAttempt(sender, "", each).code: each
            for each in details
            if {column: float(f"{one.score:g}") for column, one in each.outcomes.items()} == scores
        }
        bare = Marks({column: Outcome(score) for column, score in scores.items()})
        marks = fitting.get(code, bare) if shown or len(fitting) != 1 else fitting.popitem()[1]
        problems = {} if status == "ok" else {status: "As release 0.1.0 found."}
        archive.attempts.append(SavedAttempt(sender, name, Marks(marks.outcomes, problems | marks.problems)))
        if name:
            paper = archive.papers.setdefault(name, Paper(name, [], float(max_score)))
            # Should the pages be gone, the best score has to stand for an exercise's points.
            items = paper.items or [Item(column, column, 0) for column in scores]
            paper.items = [item._replace(points=max(item.points, scores.get(item.name, 0))) for item in items]
            for number, section in enumerate(shown):
                title, score = (span.text for span in section.select("h3 span"))
                paper.items[number] = Item(items[number].name, title, float(score.partition("/")[2]))
    return archive


def _sections(out: Path) -> dict[tuple[str, str], list[Tag]]:
    """Give the part of the feedback for each exercise, by student and set."""
    found: dict[tuple[str, str], list[Tag]] = {}
    for path in (out / "feedback").glob("*.html"):
        page = BeautifulSoup(path.read_bytes(), "html.parser")
        for section in page.select("section"):
            if page.h1 and (heading := section.find_previous("h2")) and (name := heading.find("span")):
                found.setdefault((page.h1.text.removeprefix("Feedback for "), name.text), []).append(section)
    return found
