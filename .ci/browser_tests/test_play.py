"""Playing: with a person's events, with a bot, on bad links and in the background."""

import json
import time
from urllib.request import ProxyHandler, build_opener

from report_tests.chromium import TIMEOUT_S
from report_tests.tab import Point

from .case import GameTest, Process
from .page import Page

# Counts the samples that the page plays and that are not silence.
LISTEN = """
window.loudSamples = 0;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  if (this.context.state === "running")
    loudSamples += this.buffer.getChannelData(0).filter((it) => Math.abs(it) > 0.01).length;
  start.call(this, when);
};
"""


class PlayTest(GameTest):
    def serve_room(self, flags: str = "") -> Process:
        return self.serve(f"--level room.obj --config range.toml --bots 3 {flags}")

    def play_by_hand(self, page: Page, pointer: Point) -> None:
        page.wait_for("document.pointerLockElement")
        for key in ["KeyW", "KeyS"]:
            page.key("keyDown", key)
            page.wait_for_more("distance_m", 2)
            page.key("keyUp", key)
        button = {"button": "left", "buttons": 1}
        page.mouse("mousePressed", pointer, clickCount=1, **button)
        end = time.monotonic() + TIMEOUT_S
        x, y = pointer
        # From the eyes down to the chests.
        y += 50
        while (seen := page.summary())["hits"] < 3 or seen["turned_deg"] < 90:
            self.assertLess(time.monotonic(), end, seen)
            x += 30
            page.mouse("mouseMoved", (x, y), **button)
            time.sleep(0.05)
        page.mouse("mouseReleased", (x, y), clickCount=1, **button)

    def assert_exact(self, page: Page) -> None:
        summary = page.summary()
        print(json.dumps(summary), flush=True)
        self.assertEqual((summary["mispredictions"], summary["ended"]), (0, None))
        self.assertEqual(page.complaints(), [])

    def test_keys_and_the_mouse_move_fire_and_hit_beside_a_native_player(self) -> None:
        for link in ["perfect", "bad"]:
            with self.subTest(link):
                server = self.serve_room(f"--link {link} --max-rewind-ms 1000 --password sesame")
                native = self.join_natively(server, "--password sesame")
                page = self.open(server.after("web on "), LISTEN)
                pointer = page.join("<b>Zoë</b>", "sesame")
                page.wait_for_play()
                server.after('name="<b>Zoë</b>"')
                self.play_by_hand(page, pointer)
                page.key("keyDown", "Tab")
                page.wait_for_more("moves_sent", 30)
                self.capture(page, f"room-{link}")
                self.assert_exact(page)
                self.assertGreater(page.value("loudSamples"), 1000)
                self.assertEqual(page.each("b", "it.outerHTML"), [])
                self.assertIsNone(native.child.poll())

                page.call("Page.navigate", url="about:blank")
                if link == "perfect":
                    server.after('name="<b>Zoë</b>" reason="left the game"')
                server.kill()

    def test_a_bot_plays_the_arena_with_no_misprediction_from_a_small_download(self) -> None:
        server = self.serve("--bots 4")
        self.join_natively(server)
        page = self.open(server.after("web on ").replace("127.0.0.1", "localhost") + "?autoplay=1")
        page.wait_for_play()
        page.wait_for_more("moves_sent", 600)
        page.wait_for("hindsight.summary().hits > 0")
        self.capture(page, "arena")
        self.assert_exact(page)
        print(f"downloaded {page.downloaded_bytes()} bytes", flush=True)
        self.assertTrue(500_000 < page.downloaded_bytes() < 3_000_000)

    def test_quic_itself_crosses_a_bad_link(self) -> None:
        server = self.serve_room("--max-rewind-ms 1000")
        url = server.after("web on ")
        with build_opener(ProxyHandler({})).open(url + "server.json") as answer:
            told = json.load(answer)
        flags = f"--to 127.0.0.1:{told['port']} --link bad --seconds 120"
        proxy = self.start(self.lab, f"proxy {flags}").after("listening on ")
        page = self.open(f"{url}?autoplay=1#server={proxy}&hashes={','.join(told['hashes'])}")
        page.wait_for_play()
        page.wait_for_more("moves_sent", 600)
        page.wait_for("hindsight.summary().hits > 0")
        self.assert_exact(page)
        self.assertGreater(page.summary()["rtt_ms"], 150)

    def test_a_hidden_or_frozen_tab_comes_back(self) -> None:
        page = self.open(self.serve_room().after("web on "))
        page.join()
        page.wait_for_play()
        page.key("keyDown", "KeyW")
        page.set_window("minimized")
        page.wait_for("document.hidden")
        page.wait_for_more("moves_sent", 300)
        page.set_window("normal")
        page.wait_for("!document.hidden")
        self.assertEqual(page.summary()["reconnects"], 0)

        # The moves that were missed are not made up for.
        before = page.summary()
        page.freeze(5)
        page.wait_for_more("moves_sent", 60)
        after = page.summary()
        seconds = after["seconds"] - before["seconds"]
        self.assertLess(after["moves_sent"] - before["moves_sent"], 60 * (seconds - 4))
        self.assertEqual(after["reconnects"], 0)
        self.assert_exact(page)

        # Long enough for the server to close the session too.
        page.freeze(20)
        page.wait_for("hindsight.summary().reconnects === 1")
        page.wait_for_play()
        page.wait_for_more("moves_sent", 60)

    def test_freeing_the_pointer_opens_the_menu_whose_settings_are_kept(self) -> None:
        page = self.open(self.serve("--level flat").after("web on "))
        for _ in range(2):
            page.join()
            page.wait_for_play()
            page.wait_for_more("moves_sent", 30)
            page.click("canvas")
            page.wait_for("document.pointerLockElement")
            page.value("localStorage.clear(), document.exitPointerLock()")
            for key in ["ArrowDown", "ArrowRight"]:
                page.value("new Promise(it => setTimeout(requestAnimationFrame, 100, it))")
                page.tap(key)
            page.wait_for("localStorage['hindsight.preferences']?.includes('sensitivity')")
            self.capture(page, "menu")
            page.tap("KeyQ")
            page.wait_for_message("You left the match.")
        self.assertEqual(page.complaints(), [])
