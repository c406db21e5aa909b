"""The picture of a shot agrees with its explanation and with `shots --json`."""

import base64
import json
import math
import re
import zlib
from statistics import mean
from typing import Any

from .case import GAP, HIT, NEAREST, PRESENT, REWOUND, TRACE, PageTest, figure, pixels_in_a_metre
from .geometry import path_to_hitbox, to_hitbox, to_path
from .reports import FIXTURES, Report
from .tab import Tab

TOLERANCE_CM = 1.5
AT_THE_HEAD = "aim = { player = 'bob', bone = 'head' }"
WALLED = "level = 'walled.obj'"
SCENE = """(({ path, beyond, radius, rewound, gap }) => ({ path, beyond, radius, rewound, gap }))
    (page.view.scene)"""


def duel(weapon: str, bob_at: list[float], aim: str = "", top: str = "", bob: str = "") -> str:
    """Ann stands at the origin, faces -Z and fires once."""
    key, held = ("melee", "rifle") if weapon == "melee" else ("fire", weapon)
    return f"""
        seconds = 0.7
        {top}
        [[player]]
        name = 'ann'
        at = [0, 0, 0]
        weapon = '{held}'
        {aim}
        script = [{{ seconds = 0.4 }}, {{ hold = ['{key}'], seconds = 0.01 }}]
        [[player]]
        name = 'bob'
        at = {bob_at}
        {bob}
    """


class Picture(PageTest):
    def assert_agrees(self, tab: Tab, shot: dict[str, Any]) -> None:
        """For a shot with a target."""
        self.assert_shows_shot(tab, shot["shot"])
        scene = tab.value(SCENE)
        path = scene["path"] + scene["beyond"]
        gaps_cm = [100 * (path_to_hitbox(path, it) - scene["radius"]) for it in scene["rewound"]]
        marked = [hitbox["name"] for hitbox in scene["rewound"]].index(shot["bone"])
        self.assertEqual(tab.texts("#bone-label"), [shot["bone"]])
        if shot["miss_cm"] is None:
            self.assertLess(gaps_cm[marked], TOLERANCE_CM)
            self.assertEqual(tab.texts("#gap-label"), [])
            return

        on_path, on_bone = scene["gap"]
        figures = {
            "text": float(re.findall(r"missed .*? by ([\d.]+) cm", tab.explanation())[0]),
            "list": figure(tab.texts("#shots tr[aria-selected=true] td:nth-child(6)")[0]),
            "label": float(tab.texts("#gap-label")[0].removesuffix(" cm")),
            "nearest hitbox": min(gaps_cm),
            "marked hitbox": gaps_cm[marked],
            "gap line": 100 * math.dist(on_path, on_bone),
        }
        for name, found in figures.items():
            self.assertAlmostEqual(found, shot["miss_cm"], delta=TOLERANCE_CM, msg=name)
        off_path = to_path(on_path, path) - scene["radius"]
        off_bone = to_hitbox(on_bone, scene["rewound"][marked])
        self.assertLess(100 * max(abs(off_path), abs(off_bone)), TOLERANCE_CM)

    def assert_all_agree(self, report: Report, shots: list[dict[str, Any]]) -> None:
        self.assertTrue(shots)
        tab = self.open(report.page, "#shot-0")
        for shot in shots:
            with self.subTest(shot=shot["shot"], weapon=shot["weapon"], result=shot["result"]):
                tab.edit_address(f"#shot-{shot['shot']}")
                self.assert_agrees(tab, shot)

    def open_duel(self, name: str, scenario: str, outcome: str) -> tuple[Tab, dict[str, Any]]:
        report = self.reports.of_scenario(name, scenario)
        [shot] = report.shots
        self.assertEqual(shot["outcome"], outcome)
        tab = self.open(report.page)
        self.assert_agrees(tab, shot)
        return tab, shot

    def test_a_miss_with_each_weapon(self) -> None:
        # A level shot is at the height of the head, whose radius is 10.8 cm. A shotgun's pattern
        # and a blow's sphere bring those two nearer by less well-known amounts.
        for weapon, bob_at, least_cm, most_cm in [
            ("rifle", [0.208, 0, -10.0], 9.5, 10.5),
            ("launcher", [-0.258, 0, -3.0], 14.5, 15.5),
            ("shotgun", [1.5, 0, -10.0], 40, 110),
            ("melee", [0, 0, -3.0], 50, 95),
        ]:
            with self.subTest(weapon):
                # Without a wall behind the target, a rocket would outlast the recording.
                scenario = duel(weapon, bob_at, top=WALLED if weapon == "launcher" else "")
                tab, shot = self.open_duel(f"{weapon}-miss", scenario, "miss")
                self.assertTrue(least_cm < shot["miss_cm"] < most_cm, shot)
                self.assertTrue(tab.pixels(GAP) and tab.pixels(NEAREST))
                self.assertFalse(tab.pixels(HIT))
                if weapon != "melee":
                    measured = self.gap_on_screen_cm(tab)
                    self.assertAlmostEqual(measured, shot["miss_cm"], delta=TOLERANCE_CM)

    def gap_on_screen_cm(self, tab: Tab) -> float:
        """Seen from the shooter a ray is a dot, so its gap can be measured in pixels."""
        tab.click("#as-shooter")
        tab.click("#close-up")
        dot = [mean(along) for along in zip(*tab.pixels(TRACE), strict=True)]
        pixels = min(math.dist(dot, pixel) for pixel in tab.pixels(NEAREST))
        return 100 * pixels / pixels_in_a_metre(tab)

    def test_a_hit_with_each_weapon(self) -> None:
        for weapon in ["rifle", "launcher", "shotgun", "melee"]:
            with self.subTest(weapon):
                bob_at = [0, 0, -1.5 if weapon == "melee" else -10]
                tab, _ = self.open_duel(f"{weapon}-hit", duel(weapon, bob_at, AT_THE_HEAD), "hit")
                self.assertFalse(tab.pixels(GAP) or tab.pixels(NEAREST))
                for colour in [PRESENT, REWOUND, TRACE, HIT]:
                    self.assertTrue(tab.pixels(colour), colour)

    def test_a_running_target_is_drawn_where_it_was_and_where_it_is(self) -> None:
        runs = "script = [{ hold = ['right'], seconds = 9 }]"
        scenario = duel("rifle", [0, 0, -10], AT_THE_HEAD, "link = { delay_ms = [100, 100] }", runs)
        tab, shot = self.open_duel("running", scenario, "hit")
        tab.click("#as-shooter")
        then, now = (mean(x for x, _ in tab.pixels(colour)) for colour in [REWOUND, PRESENT])
        # It runs to the shooter's right at 6 m/s.
        moved = (now - then) / pixels_in_a_metre(tab)
        self.assertAlmostEqual(moved, 6 * shot["rewind_ms"] / 1000, delta=0.25)

    def test_the_wall_that_blocked_a_shot_is_drawn_where_the_path_ends(self) -> None:
        scenario = duel("rifle", [0.3, 0, -10], top=WALLED)
        tab, _ = self.open_duel("walled", scenario, "blocked")
        self.assertEqual(tab.texts("#end-label"), ["stopped here"])
        self.assertAlmostEqual(tab.value(SCENE)["path"][-1][2], -5, delta=0.02)
        polygons = tab.value("page.view.level.part.shades.flat()")
        self.assertTrue(any(all(z == -5 for _, _, z in polygon) for polygon in polygons))

        # Just above the path's end there is wall, and nothing else.
        projection = "page.view.camera.projection(it.clientWidth, it.clientHeight)"
        [[x, y, _]] = tab.each("#view", f"{projection}.project([0.4, 2.4, -5])")
        opacity = tab.each("#view", f"it.getContext('2d').getImageData({x}, {y}, 1, 1).data[3]")
        self.assertGreater(opacity[0], 15)

    def test_the_rockets_and_some_other_shots_of_a_fight(self) -> None:
        report = self.reports.brawl()
        aimed = [shot for shot in report.shots if shot["bone"]]
        rockets = [shot for shot in aimed if shot["weapon"] == "launcher"]
        others = [shot for shot in aimed if shot not in rockets]
        self.assert_all_agree(report, rockets[:15] + others[:: len(others) // 25])

    def test_an_old_figure_that_disagrees_with_its_picture_is_labelled_with_both(self) -> None:
        tab = self.open(self.reports.of_log(FIXTURES / "arena-0.1.rec").page, "#shot-1467")
        [label] = tab.texts("#gap-label")
        self.assertRegex(label, r"^127\.7 cm \(drawn: [\d.]+ cm\)$")
        drawn_cm = 100 * math.dist(*tab.value(SCENE)["gap"])
        self.assertAlmostEqual(float(label.split()[3]), drawn_cm, delta=0.1)

    def test_a_turned_box_and_a_sphere_are_drawn_to_their_size(self) -> None:
        turn = math.radians(30)
        about_y = [0, round(1e4 * math.sin(turn / 2)), 0, round(1e4 * math.cos(turn / 2))]
        skeleton = [{"name": "crate", "box": [0.5, 0.2, 0.1]}, {"name": "ball", "sphere": 0.15}]
        pose = {"centre": [0, 1, -10], "skeleton": 0, "points": [0, 0, 0, *about_y, 0, 60, 0]}
        target = {"bone": 1, "gap": None, "rewound": pose, "present": None}
        path = [[0, 1.6, 0], [0, 1.6, -9.85]]
        detail = {"lines": [], "path": path, "beyond": [], "radius": 0, "level": None}
        bundle = zlib.compress(json.dumps([detail | {"target": target}]).encode())
        page = self.reports.other_game().edited(
            "shapes",
            shots=[[1, 1.0, 1, "gun", "hit", 100, None, "hit", None, "bullet"]],
            skeletons=[skeleton],
            bundles=[base64.b64encode(bundle).decode()],
        )
        tab = self.open(page)
        # A positive turn about Y takes +X towards -Z, so this is 30 cm off the box's end.
        off_the_end = [0.8 * math.cos(turn), 1, -10 - 0.8 * math.sin(turn)]
        box = tab.value(SCENE)["rewound"][0]
        self.assertAlmostEqual(to_hitbox(off_the_end, box), 0.3, delta=0.001)

        tab.click("#as-shooter")
        box_width = 1.0 * math.cos(turn) + 0.2 * math.sin(turn)
        for colour, width in [(REWOUND, box_width), (HIT, 0.3)]:
            columns = [x for x, _ in tab.pixels(colour)]
            drawn = (max(columns) - min(columns)) / pixels_in_a_metre(tab)
            self.assertAlmostEqual(drawn, width, delta=TOLERANCE_CM / 100)

    def test_another_games_spheres_capsules_and_boxes(self) -> None:
        report = self.reports.other_game()
        shapes = {key for bones in report.data["skeletons"] for bone in bones for key in bone}
        self.assertEqual(shapes, {"name", "sphere", "capsule", "box"})
        # One shot for each bone that was hit, and one for each that was missed.
        kinds = {(shot["outcome"], shot["bone"]): shot for shot in report.shots if shot["bone"]}
        self.assertLessEqual({"hit", "miss"}, {outcome for outcome, _ in kinds})
        self.assert_all_agree(report, list(kinds.values()))
