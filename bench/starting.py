"""The row for the commands whose input has no size."""

from bench.measure import measure
from bench.rows import PROGRAM, Bench
from bench.table import Result, Target
from tests.devices.pipewire import PipeWire
from tools.manual.helps import read_manual


def start(bench: Bench) -> Result:
    """--version, each command's --help, which loads that command's libraries, and new and doctor"""
    words = ["--version", *(f"{page.words} --help" for page in read_manual(PROGRAM).pages)]
    runs = {each: measure(PROGRAM, *each.split(), runs=10) for each in words}
    runs["new"] = measure(PROGRAM, "new", bench.out)
    with PipeWire() as pipewire:
        measure(PROGRAM, "doctor", "--install-obs-plugin", env=pipewire.env)
        runs["doctor"] = measure(PROGRAM, "doctor", env=pipewire.env, runs=3)
    return Result(runs, [Target("wall time, ms", 1000 * runs["--version"].wall_s, 20)])
