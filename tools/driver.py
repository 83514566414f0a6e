"""Drive `courselib lab`, `present` and `review` in headless Chromium, for tests and screenshots."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import nbformat
from nbformat.sign import NotebookNotary
from playwright.sync_api import Browser, Locator, Page, Route, sync_playwright

PATIENCE = 120  # seconds
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/\S*\?token=\w+(?=\s)")


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start the browser that the setting CHROMIUM names, or else the one on PATH."""
    names = (
        [os.environ["CHROMIUM"]]
        if "CHROMIUM" in os.environ
        else ["chromium", "chromium-browser", "google-chrome"]
    )
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        raise FileNotFoundError(f"Found none of {names}. Install Chromium, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=program, args=[offline, "--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serve(*words: str, home: Path) -> Iterator[str]:
    """Run `courselib WORDS` with Jupyter's settings kept under `home`, and give the address it prints."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    places = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
    log = home / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "courselib", *words, "--no-browser", f"--port={port}"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=home,
            env=os.environ | places | {"PYTHONUTF8": "1"},
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (address := ADDRESS.search(said := log.read_text(encoding="utf-8"))):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"courselib {words[0]} did not start:\n{said}")
            time.sleep(0.1)
        yield address[0]
    finally:
        server.terminate()
        try:
            server.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            server.kill()
            said = log.read_text(encoding="utf-8")
            raise RuntimeError(f"courselib {words[0]} did not stop:\n{said}") from None


class Tab:
    """A page that cannot reach beyond this machine. `outside_requests` lists its attempts."""

    def __init__(self, browser: Browser, width: int, height: int) -> None:
        self.outside_requests: list[str] = []
        self.page: Page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.route(OUTSIDE, self._refuse)

    def _refuse(self, route: Route) -> None:
        self.outside_requests.append(route.request.url)
        route.abort()

    def drag(self, handle: Locator, pixels: float) -> None:
        """Drag a slider's handle (`.noUi-handle`) to the right with the mouse."""
        handle.hover()
        box = handle.bounding_box()
        assert box is not None
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=4)
        self.page.mouse.up()

    def settle(self) -> None:
        """Wait until widgets have loaded, and the page has stopped changing."""
        self.page.wait_for_function("!document.body.textContent.includes('Loading widget...')", polling=200)
        self.page.evaluate(
            """async () => {
                const state = () => document.querySelectorAll("*").length;
                for (let before = -1; before !== state(); ) {
                    before = state();
                    await new Promise((done) => setTimeout(done, 500));
                    await document.fonts.ready;
                }
            }"""
        )


class Lab(Tab):
    """A notebook open in JupyterLab."""

    def wait_for_kernel(self) -> None:
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            polling=200,
        )

    def run_all(self) -> None:
        """Run every cell, and wait for the outputs."""
        self.page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
        self.wait_for_kernel()
        self.settle()

    def errors(self) -> list[str]:
        """Give the text of each traceback, warning and broken widget on the page."""
        broken = self.page.locator(".jp-OutputArea-output", has_text="Error displaying widget")
        stderr = self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        return broken.or_(stderr).all_text_contents()


class Deck(Tab):
    """A notebook being projected."""

    def __len__(self) -> int:
        return self.page.locator(".screen").count()

    @property
    def screen(self) -> Locator:
        return self.page.locator(".screen.current")

    def screens(self) -> Iterator[int]:
        """Go through the screens as a clicker does, and give each one's number once all of it is shown."""
        self.page.evaluate("location.hash = '#1'")
        self.page.locator("#screen-number", has_text=re.compile("^1 /")).wait_for()
        for number in range(1, len(self) + 1):
            while self.screen.locator(".step.waiting, .jp-MarkdownCell details:not([open])").count():
                self.page.keyboard.press("PageDown")
            self.page.evaluate(
                "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
            )
            yield number
            self.page.keyboard.press("PageDown")

    def type_size(self) -> float:
        """Give the size of the current screen's prose, in pixels of a window 768 high."""
        return self.screen.evaluate("(screen) => 20 * screen.dataset.scale * 768 / innerHeight")

    def faults(self) -> list[str]:
        """Say what on the current screen is broken, cut off, scrolls, or had to shrink below 18 px type."""
        found = self.screen.evaluate(
            """(screen) => {
                const found = new Set();
                if (screen.matches(".failed")) found.add(screen.innerText);
                if (screen.querySelector("mjx-merror")) found.add("a formula does not parse");
                if (screen.innerText.includes("Error displaying widget")) found.add("a widget is broken");
                for (const part of screen.querySelectorAll("*")) {
                    if (part.closest("svg *, mjx-container *, select, input")) continue;
                    if (!part.checkVisibility()) continue;
                    const name = `<${part.localName} class="${part.getAttribute("class") ?? ""}">`;
                    const box = part.getBoundingClientRect();
                    const style = getComputedStyle(part);
                    // A slider's origin is an invisible strip that slides out past the track.
                    if (!part.matches(".noUi-origin") && box.width && box.height &&
                        (box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight))
                        found.add(`${name} leaves the window`);
                    if ((/auto|scroll/.test(style.overflowY) && part.scrollHeight > part.clientHeight + 1) ||
                        (/auto|scroll/.test(style.overflowX) && part.scrollWidth > part.clientWidth + 1))
                        found.add(`${name} scrolls`);
                }
                return [...found];
            }"""
        )
        if (size := self.type_size()) < 18:
            found.append(f"too much for one screen: its type shrank to {size:.0f} px")
        return found


class Review(Tab):
    """The page of `courselib review`."""

    @property
    def student(self) -> str:
        return self.page.inner_text("#student")

    @property
    def said(self) -> str:
        return self.page.inner_text(".desk [role=status]")

    def wait(self) -> None:
        self.page.locator(".desk:not([inert]) [name=points]:focus").wait_for()

    def press(self, key: str) -> None:
        """Press a key that brings a new page."""
        self.page.keyboard.press(key)
        self.wait()

    def enter(self, text: str) -> None:
        """Type points, perhaps with a tab and a comment, and press Enter."""
        for number, field in enumerate(text.split("\t")):
            if number:
                self.page.keyboard.press("Tab")
            self.page.keyboard.type(field)
        self.press("Enter")


@contextmanager
def open_review(browser: Browser, marks: Path) -> Iterator[Review]:
    """Open a marks folder with `courselib review`."""
    with tempfile.TemporaryDirectory() as home, serve("review", str(marks), home=Path(home)) as address:
        review = Review(browser, 1366, 768)
        with review.page:
            review.page.goto(address)
            review.wait()
            yield review


@contextmanager
def open_lab(
    browser: Browser,
    notebook: Path | None = None,
    *,
    dark: bool = False,
    draw_all: bool = True,
    width: int = 1280,
    height: int = 1400,
) -> Iterator[Lab]:
    """Open a trusted, temporary copy of a notebook with `courselib lab`, or else whatever that opens.

    With `draw_all`, cells out of view are drawn too. A student's JupyterLab skips them.
    """
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        _write_json(home / "config/jupyter_lab_config.json", {"LabApp": {"expose_app_in_browser": True}})
        overrides = {
            "@jupyterlab/apputils-extension:themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
            "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"} if draw_all else {},
        }
        _write_json(home / "config/labconfig/default_setting_overrides.json", overrides)
        if notebook:
            (home / "course/notebooks").mkdir(parents=True)
            shutil.copy(notebook, home / "course/notebooks")
            (home / "data").mkdir()
            notary = NotebookNotary(data_dir=str(home / "data"))
            notary.sign(nbformat.read(notebook, as_version=4))
            notary.store.close()
        with serve("lab", "course", home=home) as address:
            if notebook:
                address = (
                    urlsplit(address)._replace(path=f"/lab/tree/notebooks/{quote(notebook.name)}").geturl()
                )
            lab = Lab(browser, width, height)
            with lab.page:
                lab.page.goto(address)
                lab.wait_for_kernel()
                lab.page.locator("#jupyterlab-splash").wait_for(state="detached")
                lab.settle()
                yield lab


@contextmanager
def open_deck(browser: Browser, *lessons: Path | str, width: int = 1366, height: int = 768) -> Iterator[Deck]:
    """Project notebooks, or lessons by their numbers, with `courselib present`."""
    names = [str(lesson.resolve()) if isinstance(lesson, Path) else lesson for lesson in lessons]
    with tempfile.TemporaryDirectory() as home, serve("present", *names, home=Path(home)) as address:
        deck = Deck(browser, width, height)
        with deck.page:
            deck.page.goto(address)
            deck.screen.wait_for()
            deck.page.wait_for_function(
                "!document.querySelector('script[type=\"application/vnd.voila.cell-output+json\"]:only-child')",
                polling=200,
            )
            deck.settle()
            yield deck


def _write_json(path: Path, content: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
