"""What a row of the benchmark found, and how it is printed."""

import math
from dataclasses import dataclass

from bench.measure import Usage


@dataclass(frozen=True)
class Target:
    what: str
    value: float
    limit: float = math.inf

    @property
    def met(self) -> bool:
        return math.isinf(self.limit) or self.value <= self.limit

    @property
    def verdict(self) -> str:
        if math.isinf(self.limit):
            return ""
        return f"{self.limit:7.3g}  {'met' if self.met else 'MISSED'}"


@dataclass(frozen=True)
class Result:
    runs: dict[str, Usage]  # ours first, then what it is held against
    targets: list[Target]


HEADING = f"{'row':10}{'run':48}{'CPU s':>9}{'wall s':>9}{'MB':>6}   {'target':28}{'got':>9}{'limit':>7}  verdict"


def table_lines(name: str, result: Result) -> list[str]:
    """What was not measured is not a number, and stays blank."""
    runs = [f"{what:48}{u.cpu_s:9.3f}{u.wall_s:9.3f}{u.peak_mb:6.0f}" for what, u in result.runs.items()]
    runs = [run.replace("nan", "   ") for run in runs]
    targets = ["" if math.isnan(t.value) else f"{t.what:28}{t.value:9.4g}{t.verdict}" for t in result.targets]
    height = max(len(runs), len(targets))
    columns = ([*column, *[""] * (height - len(column))] for column in ([name], runs, targets))
    return [f"{first:10}{run:72}   {target}".rstrip() for first, run, target in zip(*columns, strict=True)]
