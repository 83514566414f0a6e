"""Key press to repaint in JupyterLab: each demo, beside the same figure through `ipywidgets.interact`.

Each demo is timed on its first slider and on its last, which is usually an entry of the matrix and so changes
everything. `interact` is spared the mathematics: it only draws panels that were worked out beforehand.
The floor is a slider that only writes a number, which is the browser's and Jupyter's own delay.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import nbformat

from courselib import demos
from courselib.demos.controls import parts
from courselib.demos.frame import Demo
from courselib.demos.view import PICTURE_HEIGHT, PICTURE_WIDTH

ROOT = Path(__file__).resolve().parents[1]
PRESSES, WARM_UP = 36, 2
HELD, REST, FRAME = 0.06, 0.12, 1 / 60  # seconds
TARGET = 4

# Resolves once the picture has been replaced, any new image is decoded, and the next frame is painted.
WATCH = """(output) => {
    const picture = () => output.querySelector(".courselib-screen, img");
    const before = picture().outerHTML;
    window.repainted = new Promise((done) => {
        let pressed;
        addEventListener("keydown", (event) => (pressed = event.timeStamp), {capture: true, once: true});
        const watcher = new MutationObserver(async () => {
            if (!picture() || picture().outerHTML === before) return;
            watcher.disconnect();
            await picture().decode?.();
            requestAnimationFrame(() => setTimeout(() => done(performance.now() - pressed)));
        });
        watcher.observe(output, {childList: true, subtree: true, attributes: true});
        setTimeout(() => done(null), 5000);
    });
}"""


def through_interact(name: str) -> None:
    """Show a demo's figure, at two positions of its first slider, in the usual way."""
    demo = getattr(demos, name)()
    slider = next(part for part in parts(demo) if isinstance(part, widgets.FloatSlider))
    views = [demo.view]
    slider.value += slider.step
    views.append(demo.view)
    demo.close()

    @widgets.interact(position=widgets.IntSlider(0, max=1))
    def draw(position: int) -> None:
        views[position].paint(plt.figure(figsize=(PICTURE_WIDTH / 100, PICTURE_HEIGHT / 100)))
        plt.show()


def bare_slider() -> widgets.Widget:
    slider, number = widgets.IntSlider(0, max=1), widgets.HTML("0", _dom_classes=["courselib-screen"])
    slider.observe(lambda change: setattr(number, "value", str(change.new)), "value")
    return widgets.VBox([slider, number])


def median_wait(page: Any, output: Any, handle: Any) -> float:
    """Press the arrow keys on a slider, there and back, and give the median wait in milliseconds."""
    output.scroll_into_view_if_needed()
    handle.focus()
    at_top = float(handle.get_attribute("aria-valuenow")) >= float(handle.get_attribute("aria-valuemax"))
    waits = []
    for press in range(WARM_UP + PRESSES):
        output.evaluate(WATCH)
        # A fixed rest would put every press at the same point between two frames.
        time.sleep(REST + random.uniform(0, FRAME))
        page.keyboard.press(("ArrowRight", "ArrowLeft")[(press + at_top) % 2], delay=1000 * HELD)
        if (wait := page.evaluate("window.repainted")) is None:
            raise RuntimeError("The picture did not change within 5 s of a key press.")
        waits.append(wait)
    return statistics.median(waits[WARM_UP:])


def main(names: tuple[str, ...] = ()) -> None:
    sys.path.insert(0, str(ROOT))
    from tools.driver import chromium, open_lab

    drawn = [name for name in names or demos.__all__ if isinstance(getattr(demos, name)(), Demo)]
    sources = [
        f"import sys\nsys.path.insert(0, {str(ROOT)!r})\nfrom benchmarks.demos import *\nbare_slider()"
    ]
    sources += [source for name in drawn for source in (f"demos.{name}()", f"through_interact({name!r})")]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    print(f"Key press to repaint, median of {PRESSES}, in ms. The target is {TARGET} times faster.")
    print(f"{'demo':22}{'interact':>9}{'first slider':>14}{'ratio':>7}{'last slider':>13}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        nbformat.write(notebook, path := Path(folder) / "demos.ipynb")
        with open_lab(browser, path, height=768, draw_all=False) as lab:
            lab.run_all()
            outputs = lab.page.locator(".jp-Cell-outputArea")
            floor = median_wait(lab.page, outputs.first, outputs.first.locator(".noUi-handle"))
            print(f"{'(the floor)':31}{floor:14.0f}")
            for position, name in enumerate(drawn):
                ours, usual = outputs.nth(1 + 2 * position), outputs.nth(2 + 2 * position)
                first, last, peer = (
                    median_wait(lab.page, output, output.locator(".noUi-handle").nth(which))
                    for output, which in ((ours, 0), (ours, -1), (usual, 0))
                )
                print(f"{name:22}{peer:9.0f}{first:14.0f}{peer / first:7.1f}{last:13.0f}{peer / last:7.1f}")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
