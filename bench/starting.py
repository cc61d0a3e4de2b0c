"""The row that measures how soon the program answers."""

import math
import subprocess
import time
from pathlib import Path

from bench.measure import Result, Target, measure
from tools.manual.helps import read_manual

VERSION_LIMIT_MS = 20


def quickest_ms(program: Path, words: str, runs: int = 10) -> float:
    """GNU time counts only in hundredths of a second."""
    times_s = []
    for _ in range(runs):
        start_s = time.perf_counter()
        subprocess.run([program, *words.split()], stdout=subprocess.DEVNULL, check=True)
        times_s.append(time.perf_counter() - start_s)
    return 1000 * min(times_s)


def measure_starting(program: Path) -> Result:
    limits = {"--version": VERSION_LIMIT_MS} | {f"{page.words} --help": math.inf for page in read_manual(program).pages}
    return Result(
        {f"fieldloom {words}": measure(program, *words.split()) for words in limits},
        [Target("wall time, ms", quickest_ms(program, words), limit) for words, limit in limits.items()],
    )
