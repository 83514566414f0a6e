"""The demos in JupyterLab, worked with a mouse and a keyboard."""

import json

import nbformat
from playwright.sync_api import expect

from courselib import demos

AWKWARD = "<b>&$_%"
PATIENCE = 60_000  # milliseconds


def notebook(folder, *sources):
    cells = ["from courselib import MarkovChain, RewardProcess, demos, examples", *sources]
    made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
    made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(made, folder / "demos.ipynb")
    return folder / "demos.ipynb"


def says(demo, words):
    expect(demo.locator(".courselib-words")).to_contain_text(words, timeout=PATIENCE)


def test_dragging_typing_and_playing_change_the_picture(open_lab, tmp_path):
    odd = f"MarkovChain([['1/2', '1/2'], [0, 1]], [{AWKWARD!r}, '$x$'])"
    sources = ["demos.chain_editor()"] * 2 + [
        "demos.walker()",
        f"demos.discount(RewardProcess({odd}, ['1/3', 0], '0.995'))",
    ]
    lab = open_lab(notebook(tmp_path, *sources, "examples.weather().draw()"), dark=True)
    lab.run_all()
    editor, twin, walker, discount = lab.page.locator(".courselib-demo").all()
    picture = editor.locator(".courselib-picture")
    before = picture.inner_html()

    lab.drag(editor.locator(".noUi-handle").first, 200)  # past the end, so that dry becomes absorbing
    says(editor, "Reducible")
    assert picture.inner_html() != before
    expect(editor.get_by_role("textbox", name="dry to wet")).to_have_value("0", timeout=PATIENCE)
    says(twin, "(4/7, 3/7)")

    editor.get_by_role("textbox", name="dry to wet").fill("2/3")
    lab.page.keyboard.press("Enter")
    says(editor, "(1/3, 2/3)")
    editor.locator(".noUi-handle").last.press("ArrowRight")
    expect(editor.get_by_role("textbox", name="wet to wet")).to_have_value("0.68", timeout=PATIENCE)
    expect(editor.get_by_role("textbox", name="dry to dry")).to_have_value("1/3")
    editor.get_by_role("combobox", name="Example").select_option("cycle")
    says(editor, "period 3")

    walker.get_by_role("button", name="Step").click()
    says(walker, "At t = 1 ")
    walker.locator(".widget-play button").first.click()
    expect(walker.locator(".courselib-words")).not_to_contain_text("At t = 1 ", timeout=PATIENCE)
    walker.locator(".widget-play button").first.click()

    # A slider must not round the user's own numbers to its notches: V = (1/3) / (1 - 0.995 / 2).
    says(discount, "V = (0.663, 0)")
    for name in (AWKWARD, "$x$"):
        expect(discount.locator(".courselib-picture")).to_contain_text(name)
        expect(discount.locator(".courselib-name", has_text=f"R({name})")).to_be_visible()
    assert (
        picture.evaluate("(picture) => getComputedStyle(picture.querySelector('text')).fill")
        == "rgb(255, 255, 255)"
    )
    assert lab.page.locator(".jp-OutputArea").last.locator(".jp-OutputArea-output").count() == 1
    assert lab.page.locator(".jp-OutputArea").last.locator("img").count() == 1
    assert lab.page.locator(".jp-Notebook-ExecutionIndicator").count() == 0  # it slows every slider
    assert lab.errors() == []


def test_every_demo_fits_its_box_without_scrolling(open_lab, tmp_path):
    lab = open_lab(notebook(tmp_path, *(f"demos.{name}()" for name in demos.__all__)), width=1366)
    lab.run_all()
    shown = lab.page.locator(".courselib-demo")
    expect(shown).to_have_count(len(demos.__all__), timeout=PATIENCE)
    for name, demo in zip(demos.__all__, shown.all(), strict=True):
        demo.scroll_into_view_if_needed()
        box = demo.bounding_box()
        assert box["width"] <= 900 and 300 < box["height"] <= 440, name
        for part in demo.locator(".courselib-controls, .courselib-words").all():
            assert part.evaluate("(part) => part.scrollHeight <= part.clientHeight + 1"), name
    assert lab.errors() == []


def test_a_notebook_at_rest_draws_no_frames(open_lab, browser, tmp_path):
    lab = open_lab(notebook(tmp_path, *["demos.walker()"] * 12), height=768, draw_all=False)
    lab.run_all()
    for position in 1, 9, 4:
        demo = lab.page.locator(".courselib-demo").nth(position)
        demo.scroll_into_view_if_needed()
        demo.locator(".noUi-handle").first.focus()
        lab.page.wait_for_timeout(2000)  # past one blink of a cursor
        browser.start_tracing(page=lab.page, categories=["devtools.timeline"])
        lab.page.wait_for_timeout(1000)
        events = json.loads(browser.stop_tracing())["traceEvents"]
        assert sum(event["name"] == "PrePaint" for event in events) < 10
