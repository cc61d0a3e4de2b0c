"""The rows that measure what the tile scheduler gains, and what it costs."""

import csv
import json
import math
import os
import random

from bench.measure import Usage, measure
from bench.rows import PROGRAM, ROOT, Bench, Pair, at_two_sizes
from bench.table import Result, Target

EXAMPLES = ROOT / "examples/optics"
FIXTURES = ("stress", "causal")
GALLERY = ("kerr", "wormhole", "luneburg", "mirage", "portal")
UNSEEDED = ("scanline", "shuffled", "tile")
SPHERE = '[[object]]\nid = "s{}"\nshape = "sphere"\ncenter = [{:.3f}, {:.3f}, {:.3f}]\nradius = {:.3f}\n'


@at_two_sizes(2, "doe, {} frames a cell", "trace, only as many pictures")
def doe(bench: Bench, frames: int) -> Pair:
    """doe at one step, against only tracing its ten cells' pictures"""
    scene = EXAMPLES / "stress.toml"
    ours = bench.fieldloom("doe", scene, "--steps", 0, "--frames", frames)
    picture = measure(PROGRAM, "trace", scene, "--size", "320x180", "--out", bench.scratch / "a.png", runs=3)
    return Pair(ours, Usage(10 * frames * picture.cpu_s, 10 * frames * picture.wall_s, picture.peak_mb))


def orders(bench: Bench) -> Result:
    """what the seeded order gains over the best unseeded one, on both fixtures and the gallery"""
    # The gallery fills its frames with texture, so its figures are shown and not judged.
    runs = {}
    targets: list[Target] = []
    for name in (*FIXTURES, *GALLERY):
        study = ("doe", EXAMPLES / f"{name}.toml", "--out", bench.scratch / name, "--steps", 0, "--frames", 12)
        runs[f"doe {name}.toml"] = measure(PROGRAM, *study)
        with (bench.scratch / name / "results.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["camera"] == "moving"]

        def total(order: str, column: str, rows: list[dict[str, str]] = rows) -> float:
            return sum(float(row[column]) for row in rows if row["order"] == order)

        rays, bands = (
            total("seeded", column) / min(total(order, column) for order in UNSEEDED)
            for column in ("rays_to_90_percent", "band_score")
        )
        shot_again = 1 - total("memory", "reused_probes") / total("memory", "probe_count")
        limits = (0.5, 1, 0.1) if name in FIXTURES else (math.inf,) * 3
        names = (f"{name}: rays / unseeded", "  band score / unseeded", "  share of probes not reused")
        targets += map(Target, names, (rays, bands, shot_again), limits)
    return Result(runs, targets)


def schedule(bench: Bench) -> Result:
    """the scheduler's share of a 1080p CPU frame, also with 10,000 objects"""
    chance = random.Random(1)
    crowd = bench.scratch / "crowd.toml"
    spheres = (
        SPHERE.format(
            number, chance.uniform(-12, 12), chance.uniform(14, 30), chance.uniform(-7, 7), chance.uniform(0.01, 0.1)
        )
        for number in range(10_000)
    )
    crowd.write_text((EXAMPLES / "causal.toml").read_text() + "".join(spheres))
    runs = {}
    targets: list[Target] = []
    for scene in (*(EXAMPLES / f"{name}.toml" for name in (*FIXTURES, "kerr", "wormhole")), crowd):
        command = (PROGRAM, "trace", scene, "--size", "1920x1080", "--samples", 1, "--out", bench.scratch / "a.png")
        runs[f"trace {scene.name}, 1080p, a fifth"] = measure(*command, "--budget", 20, runs=3)
        runs[f"trace {scene.name}, 1080p, whole"] = measure(*command, runs=3)
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            measure(*command, "--threads", threads, "--report", bench.scratch / "report.json")
            report = json.loads((bench.scratch / "report.json").read_text())
            share = 100 * report["scheduling_ms"] / (report["scheduling_ms"] + report["painting_ms"])
            targets.append(Target(f"{scene.stem}, {threads} threads: %", share, 3))
    return Result(runs, targets)
