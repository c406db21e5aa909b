"""From allocation to token to join, with stand-ins for the Agones SDK and for kubectl."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar
from urllib.request import ProxyHandler, build_opener

from .case import CHECKOUT, GameTest, eventually


class Sdk(BaseHTTPRequestHandler):
    """It keeps the last body that was sent to each path."""

    bodies: ClassVar[dict[str, Any]] = {}

    def do_GET(self) -> None:
        length = int(self.headers.get("content-length", 0))
        self.bodies[self.path] = json.loads(self.rfile.read(length) or "{}")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status": {"state": "Allocated"}}')

    do_POST = do_PUT = do_PATCH = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        pass


class FleetTest(GameTest):
    def answer_allocation(self, status: object) -> None:
        (self.folder / "answer").write_text(json.dumps({"status": status}))
        (self.folder / "kubectl").write_text("#!/bin/sh\ncat answer\n")
        (self.folder / "kubectl").chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{self.game.parent}:{os.environ['PATH']}"

    def test_an_allocation_gives_a_link_and_a_command_that_each_work_once(self) -> None:
        sdk = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Sdk))
        threading.Thread(target=sdk.serve_forever).start()
        self.addCleanup(sdk.shutdown)
        self.environment["AGONES_SDK_HTTP_PORT"] = str(sdk.server_port)
        self.start(self.game, "secret key").child.wait()
        tokens = "--token-secret key --token-audience match-1"
        server = self.serve(f"--agones --level flat --transport udp {tokens}")
        url = server.after("web on ")
        eventually(lambda: "/ready" in Sdk.bodies, "ready")

        allocate = CHECKOUT / "tools/deploy/allocate"
        arguments = f"--page {url} --token-secret key 7 8"
        self.answer_allocation({"state": "UnAllocated"})
        self.start(allocate, arguments).after("no server is ready")
        with build_opener(ProxyHandler({})).open(url + "server.json") as answer:
            ports = {"web": json.load(answer)["port"]}
        ports["native"] = int(server.after("listening on 127.0.0.1:"))
        annotation = Sdk.bodies["/metadata/annotation"]
        annotations = {f"agones.dev/sdk-{annotation['key']}": annotation["value"]}
        self.answer_allocation(
            {
                "state": "Allocated",
                "gameServerName": "match-1",
                "address": "127.0.0.1",
                "ports": [{"name": name, "port": port} for name, port in ports.items()],
                "metadata": {"annotations": annotations},
            }
        )
        allocation = self.start(allocate, arguments)
        allocation.child.wait()
        first, second = map(json.loads, allocation.output.read_text().splitlines())

        page = self.open(first["link"])
        page.wait_for("!document.getElementById('join').disabled")
        page.click("#join")
        page.wait_for_play()
        command = second["command"].removeprefix("hindsight ")
        native = self.start(self.game, f"{command} --headless --cache .")
        eventually(lambda: Sdk.bodies["/v1beta1/counters/players"]["count"] == "2", "two players")
        again = self.open(first["link"].replace("#", "?autoplay=1#"))
        again.wait_for_message("already used")

        self.assertNotIn("/shutdown", Sdk.bodies)
        page.call("Page.navigate", url="about:blank")
        native.child.terminate()
        server.after("every player has left")
        eventually(lambda: "/shutdown" in Sdk.bodies, "shutdown")
