"""Measure Fieldloom's speed and memory, each row beside its peer in the same run. Exits 1 if a target is missed.

The recordings are kept in build/bench. All rows together need about 25 GB of free disk.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from bench import (
    devices,
    drawing,
    files,
    fusion,
    live,
    planning,
    projects,
    publishing,
    room,
    scheduling,
    sound,
    starting,
    timing,
    tracing,
)
from bench.inputs import KEPT
from bench.rows import Bench, Row
from bench.table import HEADING, table_lines

EVERY_ROW: list[Row] = [
    starting.start,
    *(files.sync, files.long, files.mix, files.spectrum, files.cut),
    *(room.rig, room.sources, room.webcam, room.night, timing.calibrate, timing.lock, timing.calls, sound.separate),
    *(devices.devices, devices.node, devices.feeds, publishing.obs, fusion.locate, fusion.fuse),
    *(tracing.trace, tracing.kerr, tracing.media, tracing.gpu, tracing.rays),
    *(scheduling.doe, scheduling.orders, scheduling.schedule),
    *(planning.plan, planning.planner, drawing.run, drawing.resolve, live.aquarium, live.reload, live.recover),
    *(projects.watch, projects.stop, projects.state, projects.client, projects.libsync, projects.liboptics),
    *(files.clips, files.hours, files.show),
]
ROWS = {row.__name__: row for row in EVERY_ROW}


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {name:10}{row.__doc__}" for name, row in ROWS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="shortens the longest rows, such as to 0.05")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROWS)}")

    KEPT.mkdir(parents=True, exist_ok=True)
    lines, missed = [machine(), HEADING], False
    try:
        for name in args.rows or ROWS:
            print(f"Measuring {name}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
                result = ROWS[name](Bench(Path(scratch), args.scale))
            lines += table_lines(name, result)
            missed |= not all(target.met for target in result.targets)
    finally:
        print(*lines, sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
