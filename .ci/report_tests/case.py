"""What every test starts from."""

import re
import unittest
from pathlib import Path

from .chromium import Chromium
from .reports import Reports
from .tab import WIDE, Tab

PRESENT = "#3d8bff"
REWOUND = "#ff4545"
TRACE = "#ffffff"
HIT = "#ffe600"
NEAREST = "#35e0a1"
GAP = "#ff7ae8"


def figure(text: str) -> float:
    """The number that a cell or a label starts with."""
    return float(re.findall(r"^-?[\d,.]+", text)[0].replace(",", ""))


def pixels_in_a_metre(tab: Tab) -> float:
    """By the view's scale bar."""
    label = tab.texts("#scale")[0]
    return tab.box("#scale")["width"] / figure(label) * (100 if label.endswith("cm") else 1)


class PageTest(unittest.TestCase):
    # .ci/report sets both before it runs the tests.
    browser: Chromium
    reports: Reports

    def open(self, page: Path, address: str = "", size: tuple[int, int] = WIDE) -> Tab:
        """The test also fails if the tab writes to its console or asks for any file."""
        tab = Tab(self.browser, size)
        self.addCleanup(tab.close)
        self.addCleanup(lambda: self.assertEqual(tab.complaints(), []))
        tab.open(page, address)
        return tab

    def assert_shows_shot(self, tab: Tab, number: int | str) -> None:
        self.assertRegex(tab.explanation(), rf"^Shot {number}:")
        chosen = tab.texts("#shots tr[aria-selected=true] td:first-child")
        self.assertEqual(chosen, [str(number)])

    def assert_in_window(self, tab: Tab, selector: str) -> None:
        box = tab.box(selector)
        width, height = tab.value("[visualViewport.width, visualViewport.height]")
        room = [box["left"], box["top"], width - box["right"], height - box["bottom"]]
        self.assertGreater(min(room), -1, f"{selector} is at {box}")
