"""Take screenshots of a notebook as a student sees it in JupyterLab, or as a class sees it projected."""

import argparse
import sys
from pathlib import Path

from driver import Deck, Lab, chromium, open_deck, open_lab

OVERLAP = 60  # pixels repeated from one screenshot to the next


def photograph_lab(lab: Lab, stem: Path) -> list[str]:
    """Scroll from top to bottom, and return the faults seen."""
    scroller = lab.page.locator(".jp-NotebookPanel:visible .jp-WindowedPanel-outer")
    step = scroller.evaluate("(panel) => panel.clientHeight") - OVERLAP
    length = scroller.locator(".jp-WindowedPanel-viewport").evaluate("(cells) => cells.offsetHeight")
    for number, top in enumerate(range(0, max(length - OVERLAP, 1), step), start=1):
        scroller.evaluate("(panel, top) => panel.scrollTo(0, top)", top)
        lab.page.wait_for_timeout(200)
        scroller.screenshot(path=(picture := f"{stem}-{number:02}.png"))
        print(picture)
    return lab.errors()


def photograph_deck(deck: Deck, stem: Path) -> list[str]:
    """Go through the screens, and return the faults seen."""
    faults = []
    for number in deck.screens():
        deck.page.screenshot(path=(picture := f"{stem}-{number:02}.png"))
        print(f"{picture}  type {deck.type_size():.0f} px")
        faults += [f"screen {number}: {fault}" for fault in deck.faults()]
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("view", choices=["lab", "present"])
    parser.add_argument("notebook", metavar="NOTEBOOK", type=Path)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)
    parser.add_argument("--no-run", action="store_true", help="lab: show the stored outputs")
    parser.add_argument("--dark", action="store_true", help="lab: use the dark theme")
    arguments = parser.parse_args()
    if not arguments.notebook.is_file():
        parser.error(f"there is no notebook at '{arguments.notebook}'")
    arguments.out.mkdir(parents=True, exist_ok=True)
    name = (
        f"{arguments.notebook.stem}-{arguments.view}{'-stored' * arguments.no_run}{'-dark' * arguments.dark}"
    )
    with chromium() as browser:
        if arguments.view == "lab":
            with open_lab(browser, arguments.notebook, dark=arguments.dark) as lab:
                lab.page.evaluate("window.jupyterapp.shell.collapseLeft()")
                if not arguments.no_run:
                    lab.run_all()
                faults = photograph_lab(lab, arguments.out / name) + lab.outside_requests
        else:
            with open_deck(browser, arguments.notebook) as deck:
                faults = photograph_deck(deck, arguments.out / name) + deck.outside_requests
    for fault in faults:
        print(f"FAULT {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
