"""One tab with a report in it, worked with the mouse, keyboard and touch events of a real user."""

import base64
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .chromium import TIMEOUT_S, Chromium

WIDE = (1400, 1240)
PHONE = (390, 664)
KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    " ": 32,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}
Point = Sequence[float]


class Tab:
    def __init__(self, browser: Chromium, size: tuple[int, int] = WIDE) -> None:
        self.browser = browser
        self.target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        attached = browser.call("Target.attachToTarget", targetId=self.target, flatten=True)
        self.session = attached["sessionId"]
        for domain in ["Runtime", "Log", "Network", "Page"]:
            self.call(f"{domain}.enable")
        is_phone = size[0] < 600
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": is_phone}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone)

    def call(self, method: str, **params: object) -> Any:
        return self.browser.call(method, self.session, **params)

    def close(self) -> None:
        self.browser.call("Target.closeTarget", targetId=self.target)

    def value(self, expression: str) -> Any:
        options = {"returnByValue": True, "awaitPromise": True}
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def wait_for(self, expression: str) -> None:
        end = time.monotonic() + TIMEOUT_S
        while not self.value(expression):
            if (complaints := self.complaints()) or time.monotonic() > end:
                raise AssertionError(f"never true: {expression} {complaints}")
            time.sleep(0.01)

    def settle(self) -> None:
        """Waits for the chosen shot to be inflated, and for the frame that shows it."""
        self.value("page.explained.then(() => new Promise(requestAnimationFrame))")

    def complaints(self) -> list[str]:
        """All that this tab has written to the console, and any file that it has asked for."""
        found = []
        for event in self.browser.events:
            if event.get("sessionId") != self.session:
                continue
            method, params = event["method"], event["params"]
            if method in ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"]:
                found.append(json.dumps(params))
            elif method == "Network.requestWillBeSent":
                url = params["request"]["url"]
                if url != params["documentURL"].partition("#")[0] and not url.startswith("data:"):
                    found.append(f"it asks for {url}")
        return found

    # Navigating

    def open(self, page: Path, address: str = "") -> None:
        self.load("Page.navigate", url=page.as_uri() + address)

    def reload(self) -> None:
        self.load("Page.reload")

    def load(self, method: str, **params: object) -> None:
        self.value("window.isOld = true")
        self.call(method, **params)
        self.wait_for("!window.isOld && document.readyState === 'complete'")
        self.settle()

    def navigate_within(self, statement: str) -> None:
        self.value("window.moved = false; onpopstate = () => (window.moved = true)")
        self.value(statement)
        self.wait_for("window.moved")
        self.settle()

    def back(self) -> None:
        self.navigate_within("history.back()")

    def forward(self) -> None:
        self.navigate_within("history.forward()")

    def edit_address(self, address: str) -> None:
        self.navigate_within(f"location.hash = {json.dumps(address)}")

    # Reading

    def each(self, selector: str, expression: str) -> list[Any]:
        """Evaluates `expression` with each element that matches as `it`."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.value(f"{matches}.map((it) => {expression})"))

    def texts(self, selector: str) -> list[str]:
        """Of the matches that are not hidden."""
        texts = self.each(selector, "it.checkVisibility() ? it.textContent : null")
        return [text for text in texts if text is not None]

    def address(self) -> str:
        return str(self.value("location.hash"))

    def explanation(self) -> str:
        return "\n".join(self.texts("#explanation p"))

    def header(self, table: str, title: str) -> str:
        """The selector of a column's header."""
        return f"{table} th:nth-child({self.texts(f'{table} th').index(title) + 1})"

    def column(self, table: str, title: str) -> list[str]:
        return self.texts(self.header(table, title).replace(" th:", " td:"))

    def box(self, selector: str) -> dict[str, float]:
        return dict(self.each(selector, "it.getBoundingClientRect().toJSON()")[0])

    def picture(self) -> str:
        return str(self.each("#view", "it.toDataURL()")[0])

    def pixels(self, colour: str) -> list[Point]:
        """Where the view is opaque in one of the legend's colours, given as #rrggbb."""
        wanted = list(bytes.fromhex(colour[1:]))
        found = self.value(f"""(view => {{
            const copy = new OffscreenCanvas(view.width, view.height).getContext('2d');
            copy.drawImage(view, 0, 0);
            const data = copy.getImageData(0, 0, view.width, view.height).data;
            const found = [];
            for (let at = 0; at < view.width * view.height; at++) {{
                const matches = (value, channel) => Math.abs(data[4 * at + channel] - value) < 24;
                if (data[4 * at + 3] > 130 && {wanted}.every(matches))
                    found.push([at % view.width, Math.floor(at / view.width)]);
            }}
            return found;
        }})(document.getElementById('view'))""")
        return list(found)

    def save_screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    # Acting

    def place(self, selector: str, share: float = 0.5) -> Point:
        """Scrolls to an element, and gives the point at `share` of its width."""
        self.each(selector, "it.scrollIntoView({ block: 'nearest', inline: 'nearest' })")
        box = self.box(selector)
        return box["x"] + box["width"] * share, box["y"] + box["height"] / 2

    def mouse(self, kind: str, at: Point, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=at[0], y=at[1], **more)

    def point_at(self, selector: str, share: float) -> None:
        self.mouse("mouseMoved", self.place(selector, share))
        self.settle()

    def drag(self, selector: str, right: float) -> None:
        x, y = self.place(selector)
        button = {"button": "left", "buttons": 1, "clickCount": 1}
        self.mouse("mousePressed", (x, y), **button)
        if right:
            self.mouse("mouseMoved", (x + right, y), **button)
        self.mouse("mouseReleased", (x + right, y), **button)
        self.settle()

    def click(self, selector: str) -> None:
        self.drag(selector, 0)

    def touch(self, *steps: Sequence[Point]) -> None:
        """Puts fingers down at the first step's points, moves them through the rest, and lifts."""
        kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
        for kind, points in zip(kinds, [*steps, []], strict=True):
            fingers = [{"id": at, "x": x, "y": y} for at, (x, y) in enumerate(points)]
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
        self.settle()

    def press(self, *keys: str, is_repeat: bool = False) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            which = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            down = {"type": "keyDown", "text": text, "autoRepeat": is_repeat}
            self.call("Input.dispatchKeyEvent", **down, **which)
            self.call("Input.dispatchKeyEvent", type="keyUp", **which)
        self.settle()

    def focus(self, selector: str) -> None:
        self.each(selector, "it.focus()")

    def search(self, text: str) -> None:
        """Replaces what is in the search box, as a paste does."""
        self.each("#by-text", "(it.focus(), it.select())")
        self.call("Input.insertText", text=text)
        self.settle()

    def pick(self, selector: str, label: str) -> None:
        """Headless Chromium has no menu to open, so this sends the events that a choice would."""
        index = self.each(f"{selector} option", "it.textContent").index(label)
        send = "(type) => it.dispatchEvent(new Event(type, { bubbles: true }))"
        self.each(selector, f"(it.selectedIndex = {index}, ['input', 'change'].map({send}))")
        self.settle()
