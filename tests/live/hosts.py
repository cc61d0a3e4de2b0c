"""Runs a host in the background and looks at it over the link, for the tests and the benchmark."""

import os
import re
import subprocess
import time
from pathlib import Path

from examples.link.peer import Peer

PATIENCE_S = 120  # Only a failing test waits this long.


def until(condition, what):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.005)
    return result


def save(path: Path, contents):
    """By rename, as editors do."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    draft.rename(path)


def alive(process_id: int) -> bool:
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Observer(Peer):
    """A peer that subscribes to everything."""

    def __init__(self, url):
        super().__init__(url)
        self.ask("subscribe", prefix="")

    @property
    def telemetry(self):
        return self.documents["telemetry"]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, self.documents
            self.receive()

    def catch_up(self, frames=2):
        """Reads on until the host has drawn that many frames after this call."""
        self.ask("put", key="settings", fields={})
        first = self.telemetry["frame"]
        self.until(lambda: self.telemetry["frame"] >= first + frames)

    def until_more(self, counter, action):
        self.catch_up(0)
        before = self.telemetry[counter]
        action()
        self.until(lambda: self.telemetry[counter] > before)


class Background:
    """A command that runs until it is stopped, with its messages in a file, and any link on a free port."""

    def __init__(self, program, folder: Path, *arguments, env=None, link=True):
        self.log_path = folder / f"log-{time.monotonic_ns()}"
        self.read_to = 0
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [program, *map(str, arguments), *(["--link", "0"] if link else [])],
                stdin=subprocess.DEVNULL,
                stderr=log,
                env=os.environ | {"XDG_STATE_HOME": str(folder / "state"), "TMPDIR": str(folder)} | (env or {}),
            )

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def expect(self, pattern) -> re.Match:
        """Waits for the pattern to come after the last one."""

        def look():
            ended = self.process.poll() is not None
            match = re.compile(pattern).search(self.log, self.read_to)
            assert match or not ended, f"it ended without saying {pattern!r}:\n{self.log}"
            return match

        match = until(look, lambda: f"{pattern!r} in:\n{self.log}")
        self.read_to = match.end()
        return match

    @property
    def url(self) -> str:
        """Of the newest host."""
        return until(lambda: re.findall(r"the link is at (\S+)\n", self.log), lambda: f"the link:\n{self.log}")[-1]

    def observe(self) -> Observer:
        return Observer(self.url)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(PATIENCE_S)


def build_modules(program: Path, folder: Path, sources: dict[str, str]) -> dict[str, Path]:
    """Builds each source as a client of its own, as a user of the SDK would."""
    lines = ["cmake_minimum_required(VERSION 3.25)", "project(Modules CXX)", "find_package(Fieldloom REQUIRED)"]
    for name, source in sources.items():
        (folder / f"{name}.cpp").write_text(source)
        lines += [
            f"fieldloom_add_client({name} {name}.cpp)",
            f"set_property(TARGET {name} PROPERTY OUTPUT_NAME {name})",
        ]
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    build = folder / "build"
    subprocess.run(
        ["cmake", "-S", folder, "-B", build, "-GNinja", f"-DFieldloom_ROOT={program.parents[1]}"], check=True
    )
    subprocess.run(["ninja", "-C", build, "-j2"], check=True)
    return {name: build / f"{name}.so" for name in sources}
