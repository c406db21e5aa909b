"""Matches played in the lab, and the reports of them."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "tests/fixtures"
DATA = re.compile(r'(?<=<script id="data" type="application/json">).*?(?=</script>)', re.DOTALL)

# A floor with a wall across it, 5 m ahead of the origin.
WALLED = """
v -40 0 -40\nv 40 0 -40\nv 40 0 40\nv -40 0 40\nf 4 3 2 1
v -3 0 -5\nv 3 0 -5\nv 3 4 -5\nv -3 4 -5\nf 5 6 7 8
"""

# Several pages of shots, with every outcome, and names that sort differently as plain text.
BRAWL = """
seconds = 15
level = "arena"
damage = true
link = "bad"
bots = 11

[[player]]
name = "ann"
weapon = "launcher"
aim = { player = "bob", bone = "chest" }
script = [{ hold = ["fire"], seconds = 1 }]

[[player]]
name = "bob"
"""

# Nobody fires, and only the server's acts correct anyone.
PUSHES = """
seconds = 6
link = { delay_ms = [40, 40] }
player = [{ name = "ann", at = [0, 0, 0] }, { name = "bob", at = [20, 0, 0] }]
event = [
  { at_s = 1.0, kind = "push", player = "bob", velocity = [4, 3, 0] },
  { at_s = 3.5, kind = "push", player = "bob", velocity = [-4, 3, 0] },
  { at_s = 2.0, kind = "teleport", player = "ann", to = [0, 0, 9] },
]
"""


@dataclass
class Report:
    lab: Path
    log: Path
    page: Path

    @cached_property
    def shots(self) -> list[dict[str, Any]]:
        """As `shots --json` gives them."""
        lines = run(self.lab, "shots", self.log, "--json").splitlines()
        return [json.loads(line) for line in lines]

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(DATA.findall(self.page.read_text())[0]))

    def edited(self, name: str, **changes: object) -> Path:
        """A copy of the page with parts of its data replaced."""
        data = json.dumps(self.data | changes).replace("<", "\\u003c")
        copy = self.page.with_name(f"{name}.html")
        copy.write_text(DATA.sub(lambda _: data, self.page.read_text(), count=1))
        return copy


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Reports:
    """Makes each report once, in `folder`."""

    def __init__(self, lab: Path, folder: Path) -> None:
        self.lab = lab
        self.folder = folder
        self.made: dict[Path, Report] = {}
        (folder / "walled.obj").write_text(WALLED)

    def of_log(self, log: Path) -> Report:
        if log not in self.made:
            page = self.folder / f"{log.stem}.html"
            run(self.lab, "report", log, "-o", page)
            self.made[log] = Report(self.lab, log, page)
        return self.made[log]

    def of_scenario(self, name: str, scenario: str) -> Report:
        log = self.folder / f"{name}.rec"
        if log not in self.made:
            log.with_suffix(".toml").write_text(scenario)
            run(self.lab, "run", log.with_suffix(".toml"), "--record", log)
        return self.of_log(log)

    def brawl(self) -> Report:
        return self.of_scenario("brawl", BRAWL)

    def pushes(self) -> Report:
        return self.of_scenario("pushes", PUSHES)

    def format_1(self) -> Report:
        return self.of_log(FIXTURES / "format-1.rec")

    def other_game(self) -> Report:
        log = self.folder / "hitboxes.log"
        if log not in self.made:
            run(self.lab.parent / "examples/hitboxes", log)
        return self.of_log(log)
