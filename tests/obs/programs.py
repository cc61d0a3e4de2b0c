"""Starts the two sides of a bus, for the tests and the benchmark."""

import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

PATIENCE_S = 120  # Only a failing test waits this long.


class Program:
    """A process that is spoken to in lines, with its messages in a file."""

    def __init__(self, command, env, log_path: Path):
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | env,
                bufsize=0,
            )

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def line(self) -> str:
        assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], f"it says nothing:\n{self.log}"
        line = self.process.stdout.readline().decode()
        assert line, f"it ended with {self.process.wait()}:\n{self.log}"
        return line.strip()

    def finish(self) -> dict[str, Any]:
        """Ends it in good order, and returns the JSON that it prints last."""
        self.process.terminate()
        output = self.process.communicate(timeout=PATIENCE_S)[0].decode()
        assert self.process.returncode == 0, f"it ended with {self.process.returncode}:\n{self.log}"
        return json.loads(output[output.index("{") :])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def holdings(self):
        """What a leak would add to."""
        folder = Path(f"/proc/{self.process.pid}")
        return {
            "descriptors": len(list((folder / "fd").iterdir())),
            "shared mappings": (folder / "maps").read_text().count("/memfd:"),
            "threads": len(list((folder / "task").iterdir())),
        }

    def private_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1024


class Stage:
    """Programs that share a runtime and a configuration folder of their own, and end with it."""

    def __init__(self, tools: Path, folder: Path):
        self.tools, self.folder = tools, folder
        self.env = {name: str(folder / name) for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME")}
        for path in self.env.values():
            Path(path).mkdir(0o700)
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self.started:
            if program.process.returncode is None:
                program.kill()

    def start(self, *command, env=None) -> Program:
        self.started.append(Program(command, self.env | (env or {}), self.folder / f"log-{len(self.started)}"))
        return self.started[-1]

    def producer(self, picture="card", size=(256, 96), fps=30, bus="program") -> Program:
        return self.start(self.tools / "planted_producer", bus, *size, fps, picture)

    def consumer(self, transport="images", mode="check", fps=30) -> Program:
        return self.start(self.tools / "egl_consumer", "program", transport, fps, mode)
