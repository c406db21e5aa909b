"""A tab with the game's page in it."""

import json
import time
from typing import Any

from report_tests.chromium import TIMEOUT_S, Chromium
from report_tests.tab import Point, Tab

# Software draws every pixel, on the cores that the server and the bots need too.
SIZE = (800, 450)
MESSAGE = "document.getElementById('message').textContent"
IS_PLAYING = "document.getElementById('front').hidden"


class Page(Tab):
    def __init__(self, browser: Chromium) -> None:
        super().__init__(browser, SIZE)

    def visit(self, url: str, script: str) -> None:
        """`script` runs before the page's own."""
        self.call("Page.addScriptToEvaluateOnNewDocument", source=script)
        self.load("Page.navigate", url=url)

    def settle(self) -> None:
        pass

    def wait_for(self, expression: str) -> None:
        end = time.monotonic() + TIMEOUT_S
        while not self.value(expression):
            if time.monotonic() > end:
                state = [self.value(MESSAGE), self.summary(), self.complaints()]
                raise AssertionError(f"never true: {expression} {state}")
            time.sleep(0.05)

    def events(self, method: str) -> list[Any]:
        ours = (it for it in self.browser.events if it.get("sessionId") == self.session)
        return [event["params"] for event in ours if event["method"] == method]

    def complaints(self) -> list[str]:
        """All that is in the console, but for the software renderer's notes on its own speed."""
        self.value("0")
        methods = ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"]
        lines = [json.dumps(event) for method in methods for event in self.events(method)]
        return [line for line in lines if "GPU stall due to ReadPixels" not in line]

    def downloaded_bytes(self) -> int:
        finished = self.events("Network.loadingFinished")
        return sum(int(event["encodedDataLength"]) for event in finished)

    def summary(self) -> Any:
        return self.value("hindsight.summary()")

    def join(self, name: str = "", password: str = "") -> Point:
        """Gives the place where it left the pointer."""
        self.wait_for("!document.getElementById('join').disabled")
        for field, text in [("#name", name), ("#password", password)]:
            self.each(field, "(it.value = '', it.focus())")
            self.call("Input.insertText", text=text)
        button = self.place("#join")
        self.click("#join")
        return button

    def wait_for_play(self) -> None:
        self.wait_for(IS_PLAYING)

    def wait_for_message(self, text: str) -> None:
        self.wait_for(f"{MESSAGE}.includes({json.dumps(text)})")

    def wait_for_more(self, key: str, more: float) -> None:
        self.wait_for(f"hindsight.summary().{key} >= {self.summary()[key] + more}")

    def key(self, kind: str, code: str) -> None:
        self.call("Input.dispatchKeyEvent", type=kind, code=code)

    def tap(self, code: str) -> None:
        self.key("keyDown", code)
        self.key("keyUp", code)

    def set_window(self, state: str) -> None:
        window = self.browser.call("Browser.getWindowForTarget", targetId=self.target)["windowId"]
        self.browser.call("Browser.setWindowBounds", windowId=window, bounds={"windowState": state})

    def freeze(self, seconds: float) -> None:
        """As a phone does to a tab in the background: none of its code runs."""
        self.call("Page.setWebLifecycleState", state="frozen")
        time.sleep(seconds)
        self.call("Page.setWebLifecycleState", state="active")
