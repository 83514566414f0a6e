import nbformat
import pytest

from courselib.classroom import course


@pytest.mark.parametrize("lesson", course.lessons(), ids=lambda path: path.stem)
def test_every_screen_of_a_lesson_fits_both_projectors_in_large_type(open_deck, lesson):
    deck = open_deck(lesson.name[:2])
    cells = nbformat.read(lesson, as_version=4).cells
    assert len(deck) == sum("screen" in cell.metadata.get("tags", []) for cell in cells)
    assert deck.page.locator(".screen .noUi-handle").count() > 0
    faults = []
    for width, height in [(1366, 768), (1920, 1080)]:
        deck.page.set_viewport_size({"width": width, "height": height})
        faults += [(width, number, fault) for number in deck.screens() for fault in deck.faults()]
    assert faults == []
