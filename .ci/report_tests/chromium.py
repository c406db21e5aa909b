"""Headless Chromium, driven through the DevTools protocol on two pipes, so that no port opens."""

import json
import os
import select
import signal
import subprocess
from pathlib import Path
from typing import Any

TIMEOUT_S = 60
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-smooth-scrolling",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Chromium:
    def __init__(self, profile: Path, *more_flags: str) -> None:
        theirs_in, self.commands = os.pipe()
        self.answers, theirs_out = os.pipe()
        flags = [*FLAGS, *more_flags, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *flags],
            stdin=theirs_in,
            stdout=theirs_out,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.unread = b""
        self.calls = 0
        self.events: list[dict[str, Any]] = []

    def call(self, method: str, session: str | None = None, /, **params: object) -> Any:
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params}
        if session:
            command["sessionId"] = session
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.read()).get("id") != self.calls:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def read(self) -> Any:
        while b"\0" not in self.unread:
            is_ready = select.select([self.answers], [], [], TIMEOUT_S)[0]
            more = os.read(self.answers, 1 << 20) if is_ready else b""
            if not more:
                raise RuntimeError("chromium did not start, or stopped answering")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.commands)
        os.close(self.answers)
