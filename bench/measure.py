"""Times a command, and prints it beside its peer."""

import math
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def then(self, other: "Usage") -> "Usage":
        return Usage(self.cpu_s + other.cpu_s, self.wall_s + other.wall_s, max(self.peak_mb, other.peak_mb))


def measure(*command: object, runs: int = 1) -> Usage:
    """The quickest of `runs`. GNU time starts the command, so that this script's memory does not count as its own."""
    words = [str(word) for word in command]
    usages = []
    for _ in range(runs):
        with tempfile.NamedTemporaryFile() as report:
            timed = ["/usr/bin/time", "-f", "%U %S %e %M", "-o", report.name, *words]
            done = subprocess.run(timed, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
            if done.returncode != 0:
                sys.exit(f"{shlex.join(words)} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
            user_s, system_s, wall_s, peak_kb = map(float, Path(report.name).read_text().split())
        usages.append(Usage(user_s + system_s, wall_s, peak_kb / 1024))
    return min(usages, key=lambda usage: usage.wall_s)


@dataclass(frozen=True)
class Target:
    what: str
    value: float
    limit: float

    @property
    def met(self) -> bool:
        return self.value <= self.limit

    @property
    def verdict(self) -> str:
        if math.isinf(self.limit):
            return "not judged"
        return "met" if self.met else "MISSED"


@dataclass(frozen=True)
class Result:
    runs: dict[str, Usage]  # ours first, then what it is held against
    targets: list[Target]


HEADING = f"{'row':10}{'run':42}{'CPU s':>8}{'wall s':>8}{'MB':>6}   {'target':28}{'got':>7}{'limit':>7}  verdict"


def table_lines(name: str, result: Result) -> list[str]:
    runs = [f"{what:42}{u.cpu_s:8.2f}{u.wall_s:8.2f}{u.peak_mb:6.0f}" for what, u in result.runs.items()]
    targets = [f"{t.what:28}{t.value:7.2f}{t.limit:7.3g}  {t.verdict}" for t in result.targets]
    height = max(len(runs), len(targets))
    columns = ([*column, *[""] * (height - len(column))] for column in ([name], runs, targets))
    return [f"{first:10}{run:64}   {target}".rstrip() for first, run, target in zip(*columns, strict=True)]
