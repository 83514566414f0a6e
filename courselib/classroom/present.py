"""`courselib present LESSON ...`: project notebooks' tagged cells through Voila."""

import argparse
import logging
import secrets
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from nbformat import NotebookNode
from tornado.web import RequestHandler
from traitlets.config import Config
from voila.app import Voila

from courselib.classroom.deck import find_notebook, read_deck
from courselib.classroom.serving import LOOPBACK, OwnKernelOnly, PromptConnection, add_server_arguments

TEMPLATE = Path(__file__).with_name("screens")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lessons", metavar="LESSON", nargs="+", help="a lesson's number, or the path of your own notebook"
    )
    parser.add_argument(
        "--handout", type=Path, metavar="FILE", help="write the screens as a page to print or post, and stop"
    )
    add_server_arguments(parser, port=8866)


def run(arguments: argparse.Namespace) -> int:
    paths = list(map(find_notebook, arguments.lessons))
    if arguments.handout:
        from courselib.classroom.handout import write_handout

        print(f"Wrote {write_handout(paths, arguments.handout)} screens to {arguments.handout}")
        return 0
    read_deck(paths)  # so that a fault is reported here, and not in the browser
    announcement = f"Projecting {', '.join(path.name for path in paths)}. PageDown goes on, and PageUp back."
    serve_notebook(paths[0], TEMPLATE, arguments, announcement, lambda _: read_deck(paths))
    return 0


def serve_notebook(
    notebook: Path,
    template: Path,
    arguments: argparse.Namespace,
    announcement: str,
    prepare: Callable[[NotebookNode], NotebookNode] = lambda notebook: notebook,
) -> None:
    """Run a notebook as a page, laid out by the folder `template`, until Ctrl+C."""

    def before_launch(request: RequestHandler, notebook: NotebookNode, **_: object) -> NotebookNode:
        # A page needs this cookie to stop its kernel on closing. Without it, each reload leaves one running.
        request.xsrf_token  # noqa: B018
        return prepare(notebook)

    class Projector(Voila):
        """Voila, with an address that carries its token."""

        def launch_browser(self) -> None:
            address = f"{self.connection_url}?token={self.token}"
            print(f"{announcement}\n\n    {address}\n\nCtrl+C here stops.", flush=True)
            if not arguments.no_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    settings = Config(
        Voila={
            "notebook_path": str(notebook),
            "ip": LOOPBACK,
            "port": arguments.port,
            "token": secrets.token_hex(24),
            "tornado_settings": {"allow_remote_access": False},
            "config_file_paths": [],  # another project's voila.json must not open this to the network
            "kernel_websocket_connection_class": PromptConnection,
            "log_level": logging.ERROR,
        },
        VoilaConfiguration={
            "kernel_spec_manager_class": OwnKernelOnly,
            "allow_template_override": "NO",
            "allow_theme_override": "NO",
            "attempt_fix_notebook": False,
            "prelaunch_hook": before_launch,
            "show_tracebacks": True,
            "extension_denylist": ["@jupyter/nbgrader", "@jupyter-notebook/lab-extension"],
        },
    )
    projector = Projector(config=settings)
    projector.initialize([])
    projector.template_paths.insert(0, str(template))
    projector.start()
