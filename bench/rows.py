"""What every row is given, and the rows that run one job on a small input and on one ten times as large."""

import functools
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench.measure import Usage, measure
from bench.table import Result, Target

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
PROGRAM = BUILD / "bin/fieldloom"
# Linear time keeps a growth at 1. The rest is room for the caches, which hold only the smaller input.
GROWTH_LIMIT = 1.25


@dataclass(frozen=True)
class Bench:
    scratch: Path  # Empty, and the row's own.
    scale: float

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def fieldloom(self, *arguments: object, runs: int = 1) -> Usage:
        """Into `out`, which each run finds absent."""
        usages = []
        for _ in range(runs):
            shutil.rmtree(self.out, ignore_errors=True)
            usages.append(measure(PROGRAM, *arguments, "--out", self.out))
        return min(usages, key=lambda usage: usage.wall_s)


Row = Callable[[Bench], Result]


@dataclass(frozen=True)
class Pair:
    ours: Usage
    baseline: Usage
    targets: list[Target] = field(default_factory=list)


def real_time(seconds: float) -> Usage:
    """The baseline of a job that only has to keep up."""
    return Usage(math.nan, seconds, math.nan)


def at_two_sizes(
    small: int, job: str, baseline: str, wall_limit: float = math.inf, cpu_limit: float = math.inf
) -> Callable[[Callable[[Bench, int], Pair]], Row]:
    """`job` has {} for the size. The limits are on ours over the baseline's, for the large input."""

    def make_row(measure_pair: Callable[[Bench, int], Pair]) -> Row:
        @functools.wraps(measure_pair)
        def row(bench: Bench) -> Result:
            result, pairs = Result({}, []), []
            for size, limits in ((small, (math.inf, math.inf)), (10 * small, (wall_limit, cpu_limit))):
                (bench.scratch / str(size)).mkdir()
                pairs.append(pair := measure_pair(Bench(bench.scratch / str(size), bench.scale), size))
                result.runs.update({job.format(f"{size:,}"): pair.ours, f"  {baseline}, {size:,}": pair.baseline})
                ratios = (pair.ours.wall_s / pair.baseline.wall_s, pair.ours.cpu_s / pair.baseline.cpu_s)
                result.targets.extend(map(Target, ("wall time / baseline's", "CPU time / baseline's"), ratios, limits))
            few, many = (pair.ours for pair in pairs)
            result.targets.append(Target("CPU time / 10 x the small's", many.cpu_s / few.cpu_s / 10, GROWTH_LIMIT))
            result.targets.extend(pairs[-1].targets)
            return result

        return row

    return make_row
