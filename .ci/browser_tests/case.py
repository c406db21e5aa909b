"""What every test of the game's page has: processes and tabs that end with it."""

import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from report_tests.chromium import TIMEOUT_S, Chromium

from .page import Page

CHECKOUT = Path(__file__).resolve().parents[2]
# So small that whoever turns on the spot and fires must hit someone.
ROOM = """
v -4 0 -4
v -4 0 4
v 4 0 4
v 4 0 -4
v -4 4 -4
v -4 4 4
v 4 4 4
v 4 4 -4
f 1 2 3 4
f 1 5 6 2
f 2 6 7 3
f 3 7 8 4
f 4 8 5 1
"""


def eventually(is_true: Callable[[], object], what: str) -> None:
    end = time.monotonic() + TIMEOUT_S
    while not is_true():
        if time.monotonic() > end:
            raise AssertionError(f"it never happened: {what}")
        time.sleep(0.05)


class Process:
    def __init__(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            self.output = Path(file.name)
            self.child = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )

    def after(self, text: str) -> str:
        """Waits for a line that holds `text`, and gives the rest of it."""
        eventually(lambda: text in self.output.read_text() or self.child.poll() is not None, text)
        _, found, rest = self.output.read_text().partition(text)
        if not found:
            raise AssertionError(f"no {text!r} in: {self.output.read_text()}")
        return rest.partition("\n")[0]

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()


class GameTest(unittest.TestCase):
    browser: ClassVar[Chromium]
    game: ClassVar[Path]
    lab: ClassVar[Path]
    screenshots: ClassVar[Path | None]

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment: dict[str, str] = {}
        (self.folder / "page").symlink_to(CHECKOUT / "target/web")
        (self.folder / "room.obj").write_text(ROOM)
        (self.folder / "range.toml").write_text("[match]\ndamage = false\nrounds = false\n")

    def start(self, program: Path, arguments: str) -> Process:
        process = Process([str(program), *arguments.split()], self.folder, self.environment)
        self.addCleanup(process.kill)
        return process

    def serve(self, flags: str) -> Process:
        ports = "--bind 127.0.0.1:0 --web 127.0.0.1:0 --web-root page"
        return self.start(self.game, f"serve {ports} --seconds 600 --seed 1 {flags}")

    def join_natively(self, server: Process, flags: str = "") -> Process:
        address = server.after("listening on ")
        player = self.start(self.game, f"join {address} --headless --name native --cache . {flags}")
        server.after('name="native"')
        return player

    def open(self, url: str, script: str = "") -> Page:
        page = Page(self.browser)
        self.addCleanup(page.close)
        page.visit(url, script)
        return page

    def capture(self, page: Page, name: str) -> None:
        if self.screenshots:
            page.save_screenshot(self.screenshots / f"{name}.png")
