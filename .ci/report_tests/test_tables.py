"""Sorting, searching and filtering."""

import re

from .case import PageTest, figure
from .tab import Tab


def natural(text: str) -> list[str | int]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def whole_column(tab: Tab, title: str) -> list[str]:
    """From every page of the list of shots."""
    cells = tab.column("#shots", title)
    while not tab.each("#later", "it.disabled")[0]:
        tab.each("#later", "it.click()")
        cells += tab.column("#shots", title)
    return cells


def listed(tab: Tab) -> list[int]:
    return [int(number) for number in whole_column(tab, "Shot")]


class Sorting(PageTest):
    def test_one_click_on_miss_explains_the_closest_miss(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        tab.click(tab.header("#shots", "Miss"))
        missed = [shot for shot in report.shots if shot["miss_cm"] is not None]
        closest = min(missed, key=lambda shot: shot["miss_cm"])
        self.assertEqual(tab.column("#shots", "Shot")[0], str(closest["shot"]))
        self.assert_shows_shot(tab, closest["shot"])

    def test_every_column_of_shots_sorts_both_ways_with_empty_cells_last(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        for title in ["Time", "Shooter", "Weapon", "Back", "Miss", "Result", "Shot"]:
            for direction in ["ascending", "descending"]:
                with self.subTest(title=title, direction=direction):
                    tab.click(tab.header("#shots", title))
                    sorts = tab.each("#shots th[aria-sort]", "[it.textContent, it.ariaSort]")
                    self.assertEqual(sorts, [[title, direction]])
                    cells = whole_column(tab, title)
                    self.assertEqual(len(cells), len(report.shots))
                    filled = [cell for cell in cells if cell]
                    self.assertEqual(cells[: len(filled)], filled)
                    if direction == "descending":
                        filled.reverse()
                    if title in ["Shooter", "Weapon", "Result"]:
                        words = [re.findall(r"\w+", cell)[0] for cell in filled]
                        self.assertEqual(words, sorted(words, key=natural))
                    else:
                        self.assertEqual(filled, sorted(filled, key=figure))

    def test_players_are_in_natural_order_until_sorted(self) -> None:
        tab = self.open(self.reports.brawl().page)
        names = ["ann", "bob", *[f"bot{number}" for number in range(1, 12)]]
        self.assertEqual(tab.column("#players", "Name"), names)
        self.assertEqual(tab.each("#by-shooter option", "it.text")[1:], names)
        for is_descending in [False, True]:
            tab.click(tab.header("#players", "Shots"))
            counts = [figure(cell) for cell in tab.column("#players", "Shots")]
            self.assertEqual(counts, sorted(counts, reverse=is_descending))


class Searching(PageTest):
    def test_rocket_finds_every_projectile_whatever_its_weapon_is_called(self) -> None:
        report = self.reports.brawl()
        rockets = [shot["shot"] for shot in report.shots if shot["weapon"] == "launcher"]
        self.assertTrue(rockets)
        tab = self.open(report.page)
        tab.search("Rocket")
        self.assertEqual(listed(tab), rockets)

    def test_a_number_finds_that_shot_alone(self) -> None:
        tab = self.open(self.reports.brawl().page)
        for typed, number in [("#139", 139), ("139", 139), ("shot 12", 12), (" #1 ", 1)]:
            tab.search(typed)
            self.assertEqual(listed(tab), [number])
            self.assert_shows_shot(tab, number)

    def test_a_name_does_not_find_a_longer_one(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        tab.search("bot1")
        said = {shot["shot"]: f"{shot['shooter']} {shot['result']}" for shot in report.shots}
        self.assertEqual(listed(tab), [at for at in said if re.search(r"bot1\b", said[at])])

    def test_a_name_with_a_number_in_it_can_be_searched_for(self) -> None:
        report = self.reports.brawl()
        names = {"bot1": "Sam", "bot2": "Sam #9999", "bot3": "7"}
        players = [
            it | {"name": names.get(it["name"], it["name"])} for it in report.data["players"]
        ]
        tab = self.open(report.edited("numbered", players=players))
        for typed, shooter, numbers in [("sam #9999", "bot2", set()), ("7", "bot3", {7})]:
            tab.search(typed)
            fired = {shot["shot"] for shot in report.shots if shot["shooter"] == shooter}
            self.assertTrue(fired)
            self.assertEqual(set(listed(tab)), fired | numbers)
        tab.search("#9999")
        self.assertEqual(listed(tab), [])

    def test_an_empty_list_clears_the_explanation_and_the_view(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        tab.search("nothing is called this")
        self.assertEqual((listed(tab), tab.explanation()), ([], ""))
        self.assertEqual(tab.texts(".label, .legend"), [])
        self.assertEqual(tab.pixels("#ffffff"), [])
        tab.click("#clear-filters")
        self.assert_shows_shot(tab, 1)
        self.assertEqual(len(listed(tab)), len(report.shots))


class Text(PageTest):
    def test_times_have_one_format(self) -> None:
        tab = self.open(self.reports.brawl().page)
        times = tab.column("#shots", "Time") + tab.column("#corrections", "Time")
        times += [cell.partition(" to ")[0] for cell in tab.column("#players", "Played")]
        for time in [*times, tab.texts("#summary dd")[0]]:
            self.assertRegex(time, r"^\d+\.\d\d s$")
        self.assertIn(tab.texts("#shots tr[aria-selected=true] td")[1], tab.explanation())

    def test_players_names_stay_text(self) -> None:
        tab = self.open(self.reports.format_1().page)
        for name in ["<script>", "</script><img src=x onerror=alert(1)>"]:
            self.assertIn(name, tab.column("#players", "Name"))
        tab.search("hit <script>'s head")
        self.assertIn("hit <script>'s head", tab.explanation())
        self.assertEqual(tab.value("document.scripts.length + document.images.length"), 2)

    def test_a_games_own_words_stay_text(self) -> None:
        report = self.reports.brawl()
        data = report.data
        markup = "<img src=x><b>"
        page = report.edited(
            "markup",
            title=markup,
            warning=markup,
            causes=[markup for _ in data["causes"]],
            shots=[[*shot[:3], markup, *shot[4:]] for shot in data["shots"]],
            skeletons=[[bone | {"name": markup} for bone in bones] for bones in data["skeletons"]],
        )
        tab = self.open(page)
        for selector in ["#title", "#warning", "#bone-label", "#causes bdi"]:
            self.assertEqual(tab.texts(selector), [markup])
        self.assertEqual(tab.column("#shots", "Weapon")[0], markup)
        self.assertEqual(tab.column("#corrections", "Cause")[0], markup)
        self.assertEqual(tab.each("img, b", "it.outerHTML"), [])

    def test_kills_and_deaths_show_only_if_the_game_logs_them(self) -> None:
        report = self.reports.brawl()
        for has_deaths in [True, False]:
            tab = self.open(report.edited("deaths", hasDeaths=has_deaths))
            titles = tab.texts("#players th, #summary dt")
            found = [title for title in titles if title in ["Kills", "Deaths"]]
            self.assertEqual(found, ["Kills", "Kills", "Deaths"] if has_deaths else [])
