"""Links, reloads, Back and Forward."""

from collections.abc import Callable

from .case import PageTest
from .tab import Tab


def all_shown(tab: Tab) -> list[object]:
    controls = tab.each("select, input", "it.value")
    sorts = tab.each("#shots th", "it.ariaSort")
    rows = [tab.texts(f"{table} tbody tr") for table in ["#shots", "#corrections"]]
    return [tab.address(), controls, sorts, tab.texts("#count"), tab.explanation(), *rows]


class Address(PageTest):
    def test_a_chosen_shot_survives_a_reload_and_back_returns_to_the_one_before(self) -> None:
        tab = self.open(self.reports.brawl().page)
        at_first = tab.explanation()
        for number in [9, 12]:
            tab.click(f"#shots tbody tr:nth-child({number})")
            self.assertEqual(tab.address(), f"#shot-{number}")
        tab.reload()
        self.assert_shows_shot(tab, 12)
        tab.back()
        self.assert_shows_shot(tab, 9)
        tab.back()
        self.assertEqual((tab.address(), tab.explanation()), ("", at_first))

    def test_a_link_opens_at_its_shot_on_any_page_of_the_list(self) -> None:
        report = self.reports.brawl()
        self.assertGreater(len(report.shots), report.data["shotsInABundle"])
        tab = self.open(report.page, f"#shot-{len(report.shots)}", size=(1366, 650))
        self.assert_shows_shot(tab, len(report.shots))
        self.assert_in_window(tab, "#shots tr[aria-selected=true]")
        self.assert_in_window(tab, "#explanation")

    def test_back_forward_and_a_copied_link_restore_the_controls_with_the_list(self) -> None:
        page = self.reports.brawl().page
        tab = self.open(page)
        seen = [all_shown(tab)]
        steps: list[Callable[[], None]] = [
            lambda: tab.pick("#by-outcome", "Miss"),
            lambda: tab.click(tab.header("#shots", "Miss")),
            lambda: tab.search("'s  Rifle"),
            lambda: tab.pick("#by-shooter", tab.column("#shots", "Shooter")[0]),
            lambda: tab.pick("#charted", "bob"),
            lambda: tab.pick("#by-corrected", "bot3"),
            lambda: tab.search("&sort=#%+ü"),
        ]
        for step in steps:
            step()
            self.assertNotEqual(all_shown(tab), seen[-1])
            seen.append(all_shown(tab))
        for earlier in reversed(seen[:-1]):
            tab.back()
            self.assertEqual(all_shown(tab), earlier)
        for later in seen[1:]:
            tab.forward()
            self.assertEqual(all_shown(tab), later)
        for shown in seen[-2:]:
            self.assertEqual(all_shown(self.open(page, str(shown[0]))), shown)

    def test_typing_a_word_or_holding_a_key_is_one_step_back(self) -> None:
        tab = self.open(self.reports.brawl().page, "#shot-3")
        tab.focus("#by-text")
        tab.press(*"rocket")
        self.assertIn("search=rocket", tab.address())
        tab.back()
        self.assertEqual(tab.address(), "#shot-3")

        tab.focus("#shots")
        tab.press("ArrowDown")
        tab.press(*["ArrowDown"] * 20, is_repeat=True)
        tab.wait_for("location.hash === '#shot-24'")
        tab.back()
        self.assert_shows_shot(tab, 3)

    def test_a_link_to_a_shot_that_does_not_exist_says_so(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page, "#shot-999999")
        self.assertIn("There is no shot 999999", tab.explanation())
        self.assertIn(f"from 1 to {len(report.shots)}", tab.explanation())
        blank = tab.picture()
        for wrong in ["0", "-1", "1e1", "%E0<b>"]:
            tab.edit_address("#shot-5")
            self.assert_shows_shot(tab, 5)
            tab.edit_address(f"#shot-{wrong}")
            self.assertIn("There is no shot", tab.explanation())
            self.assertEqual(tab.texts("#shots tr[aria-selected=true]"), [])
            self.assertEqual(tab.picture(), blank)

    def test_an_edited_address_shows_its_shot_whatever_else_it_says(self) -> None:
        report = self.reports.brawl()
        miss = next(shot["shot"] for shot in report.shots if shot["outcome"] == "miss")
        tab = self.open(report.page, f"#shot-{miss}&outcome=hit")
        self.assert_shows_shot(tab, miss)
        self.assertEqual(tab.each("#by-outcome", "it.value"), [""])
        self.assertEqual(tab.address(), f"#shot-{miss}")
        tab.edit_address("#shot-7&shooter=x&outcome=x&sort=x&player=x&cause=x&x")
        self.assert_shows_shot(tab, 7)
        self.assertEqual(tab.column("#shots", "Shot")[:3], ["1", "2", "3"])
