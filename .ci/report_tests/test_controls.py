"""The keyboard, the mouse, and a phone's window and touches."""

from .case import HIT, PageTest, pixels_in_a_metre
from .tab import PHONE


class Keyboard(PageTest):
    def test_keys_choose_shots_across_pages(self) -> None:
        report = self.reports.brawl()
        last = len(report.shots)
        tab = self.open(report.page, "#shot-100")
        tab.focus("#shots")
        for key, number in [
            ("ArrowDown", 101),
            ("PageUp", 91),
            ("End", last),
            ("ArrowDown", last),
            ("ArrowUp", last - 1),
            ("Home", 1),
            ("PageDown", 11),
        ]:
            tab.press(key)
            self.assert_shows_shot(tab, number)
            self.assertEqual(tab.address(), f"#shot-{number}")
            row, list_box = tab.box("#shots tr[aria-selected=true]"), tab.box("#shots-scroll")
            self.assertGreater(row["top"], tab.box("#shots thead")["bottom"] - 1.5)
            self.assertLess(row["bottom"], list_box["bottom"] + 1.5)

    def test_enter_and_space_sort_by_a_header(self) -> None:
        tab = self.open(self.reports.brawl().page)
        header = tab.header("#shots", "Miss")
        tab.focus(f"{header} button")
        for key, direction in [("Enter", "ascending"), (" ", "descending")]:
            tab.press(key)
            self.assertEqual(tab.each(header, "it.ariaSort"), [direction])

    def test_tab_reaches_every_part_and_each_shows_its_focus(self) -> None:
        tab = self.open(self.reports.brawl().page)
        reached: list[str] = []
        while "players" not in reached:
            self.assertLess(len(reached), 60, reached)
            tab.press("Tab")
            style = "getComputedStyle(it)"
            [[name, line, width]] = tab.each(
                ":focus", f"[it.id || it.textContent, {style}.outlineStyle, {style}.outlineWidth]"
            )
            self.assertEqual((name, line, width), (name, "solid", "2px"))
            reached.append(name)
        wanted = {"by-text", "shots", "Miss", "view", "as-shooter", "charts", "corrections"}
        self.assertLessEqual(wanted, set(reached))

    def test_keys_zoom_rotate_and_reset_the_view(self) -> None:
        tab = self.open(self.reports.brawl().page)
        at_first, scale = tab.picture(), pixels_in_a_metre(tab)
        tab.focus("#shots")
        tab.press("+", "=")
        self.assertGreater(pixels_in_a_metre(tab), 1.3 * scale)
        tab.focus("#view")
        tab.press(*"----")
        self.assertLess(pixels_in_a_metre(tab), scale / 1.3)
        tab.press("0")
        self.assertEqual(tab.picture(), at_first)
        tab.press("ArrowLeft")
        self.assertNotEqual(tab.picture(), at_first)
        tab.press("Home")
        self.assertEqual(tab.picture(), at_first)

        tab.focus("#by-text")
        tab.press(*"-0+")
        self.assertEqual(tab.each("#by-text", "it.value"), ["-0+"])


class Mouse(PageTest):
    def test_dragging_rotates_and_the_wheel_zooms(self) -> None:
        tab = self.open(self.reports.brawl().page)
        at_first, scale = tab.picture(), pixels_in_a_metre(tab)
        tab.drag("#view", 80)
        self.assertNotEqual(tab.picture(), at_first)
        self.assertAlmostEqual(pixels_in_a_metre(tab), scale, delta=0.01)
        tab.mouse("mouseWheel", tab.place("#view"), deltaX=0, deltaY=-300)
        tab.wait_for("page.view.camera.zoom !== 1")
        self.assertGreater(pixels_in_a_metre(tab), 1.3 * scale)


class Phone(PageTest):
    def test_a_tapped_shot_has_its_whole_explanation_in_view(self) -> None:
        # Too short for the explanation to show unless the page scrolls to it.
        tab = self.open(self.reports.brawl().page, size=(PHONE[0], 500))
        self.assertGreater(tab.box("#explanation")["bottom"], 500)
        self.assertEqual(tab.value("document.documentElement.scrollWidth"), PHONE[0])
        tab.touch([tab.place("#shots tbody tr:nth-child(7)")])
        tab.wait_for("location.hash === '#shot-7'")
        tab.settle()
        self.assert_shows_shot(tab, 7)
        for selector in ["#explanation", "#explanation p:last-child"]:
            self.assert_in_window(tab, selector)

    def test_the_list_never_scrolls_sideways(self) -> None:
        for width in [PHONE[0], 700, 950, 1250]:
            tab = self.open(self.reports.brawl().page, size=(width, 800))
            self.assertEqual(tab.each("#shots-scroll", "it.scrollWidth - it.clientWidth"), [0])

    def test_a_link_opens_with_its_explanation_in_view_however_long_the_names(self) -> None:
        tab = self.open(self.reports.format_1().page, "#shot-17", PHONE)
        self.assert_shows_shot(tab, 17)
        self.assert_in_window(tab, "#explanation")
        self.assertEqual(tab.value("document.documentElement.scrollWidth"), PHONE[0])

    def test_a_pinch_zooms_the_view_and_not_the_page(self) -> None:
        tab = self.open(self.reports.brawl().page, size=PHONE)
        x, y = tab.place("#view")
        scale, hit = pixels_in_a_metre(tab), len(tab.pixels(HIT))
        tab.touch(*[[(x - apart, y), (x + apart, y)] for apart in [30, 50, 70, 90]])
        self.assertAlmostEqual(pixels_in_a_metre(tab) / scale, 3, delta=0.1)
        self.assertGreater(len(tab.pixels(HIT)), 2 * hit)
        self.assertEqual(tab.value("visualViewport.scale"), 1)
