"""The charts' cursor, and corrections with their causes."""

import re

from .case import PageTest, figure

MEASURES = ["roundTrip", "loss", "corrections", "down", "up", "forced"]


class Links(PageTest):
    def test_pointing_at_one_chart_reads_that_second_on_all_of_them(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        tab.click("#players tbody tr:nth-child(5)")
        player = next(each for each in report.data["players"] if each["name"] == "bot3")
        # Each side of a whole second is nearest to it.
        for chart, pointed, second in [(1, 7.3, 7), (5, 11.7, 12)]:
            plot = f"#charts .card:nth-child({chart}) .plot"
            tab.point_at(plot, pointed / report.data["seconds"])
            sample = player["times"].index(second)
            wanted = {key: player[key][sample] for key in MEASURES}
            wanted["corrections"] = sum(
                count
                for time, whose, _, count in report.data["corrections"]
                if whose == player["id"] and second - 1 < time <= second
            )
            for key, reading in zip(MEASURES, tab.texts(".reading"), strict=True):
                self.assertEqual(figure(reading), wanted[key])
                self.assertIn(f" at {second} s", reading)

    def test_a_second_before_the_player_joined_has_no_reading(self) -> None:
        tab = self.open(self.reports.brawl().page)
        tab.point_at("#charts .plot", 0.001)
        self.assertEqual(tab.texts(".reading"), ["no sample at 0 s"] * len(MEASURES))

    def test_a_push_is_listed_counted_and_read_as_the_cause_of_a_correction(self) -> None:
        tab = self.open(self.reports.pushes().page)
        self.assertEqual(tab.explanation(), "Nobody fired in this match.")
        self.assertIn("push ×2", tab.column("#players", "Causes")[1])
        self.assertNotIn("push", tab.column("#players", "Causes")[0])
        self.assertIn("push2", tab.texts("#causes li"))

        tab.pick("#by-cause", "push")
        self.assertEqual(tab.column("#corrections", "Player"), ["bob", "bob"])
        first, second = map(figure, tab.column("#corrections", "Time"))
        self.assertAlmostEqual(second - first, 2.5, delta=0.1)
        tab.click("#corrections tbody tr:nth-child(2)")
        self.assertEqual(tab.each("#charted", "it.selectedOptions[0].text"), ["bob"])
        reading = tab.texts(".reading")[2]
        self.assertRegex(reading, r"^1 at \d+ s: push$")
        self.assertAlmostEqual(int(reading.split()[2]), second + 0.5, delta=0.6)

    def test_the_causes_read_at_each_second_add_up_to_its_corrections(self) -> None:
        report = self.reports.brawl()
        tab = self.open(report.page)
        total = 0
        for name in ["ann", "bot1", "bot2"]:
            tab.pick("#charted", name)
            tab.focus("#charts")
            tab.press("Home")
            for _ in range(int(report.data["seconds"])):
                tab.press("ArrowRight")
                count, _, causes = tab.texts(".reading")[2].partition(": ")
                counts = [re.findall(r"×(\d+)$", cause) or [1] for cause in causes.split(", ")]
                explained = sum(int(each[0]) for each in counts) if causes else 0
                self.assertEqual(explained, 0 if "no sample" in count else figure(count), count)
                total += explained
        self.assertGreater(total, 0)
