"""Times a command, and finds its peak memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def then(self, other: "Usage") -> "Usage":
        return Usage(self.cpu_s + other.cpu_s, self.wall_s + other.wall_s, max(self.peak_mb, other.peak_mb))


def run_once(words: list[str], env: Mapping[str, str], status: int) -> Usage:
    """GNU time starts the command, so that this script's memory does not count as its own. Its times are only in
    hundredths of a second, so they are taken here; they include its own half millisecond."""
    with tempfile.NamedTemporaryFile() as report, tempfile.NamedTemporaryFile() as said:
        timed = ["/usr/bin/time", "--quiet", "-f", "%M", "-o", report.name, *words]
        start_s = time.perf_counter()
        process = subprocess.Popen(timed, stdin=subprocess.DEVNULL, stdout=said, stderr=said, env={**os.environ, **env})
        _, outcome, used = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        process.returncode = os.waitstatus_to_exitcode(outcome)
        if process.returncode != status:
            last_words = Path(said.name).read_text(errors="replace")[-2000:]
            sys.exit(f"{shlex.join(words)} ended with status {process.returncode}:\n{last_words}")
        return Usage(used.ru_utime + used.ru_stime, wall_s, int(Path(report.name).read_text()) / 1024)


def measure(*command: object, runs: int = 1, env: Mapping[str, str] | None = None, status: int = 0) -> Usage:
    """The quickest of `runs`."""
    words = [str(word) for word in command]
    return min((run_once(words, env or {}, status) for _ in range(runs)), key=lambda usage: usage.wall_s)
