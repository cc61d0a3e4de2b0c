"""The rows that measure what the tile scheduler gains, and what it costs."""

import csv
import json
import math
import random
from pathlib import Path

from bench.measure import Result, Target, measure

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/optics"
FIXTURES = ("stress", "causal")
GALLERY = ("kerr", "wormhole", "luneburg", "mirage", "portal")
UNSEEDED = ("scanline", "shuffled", "tile")
SPHERE = '[[object]]\nid = "s{}"\nshape = "sphere"\ncenter = [{:.3f}, {:.3f}, {:.3f}]\nradius = {:.3f}\n'


def measure_gain(program: Path, scratch: Path) -> Result:
    """The gallery fills its frames with texture, so its figures are shown and not judged."""
    runs = {}
    targets: list[Target] = []
    for name in (*FIXTURES, *GALLERY):
        study = ("doe", EXAMPLES / f"{name}.toml", "--out", scratch / name, "--steps", 0, "--frames", 12)
        runs[f"fieldloom doe {name}.toml"] = measure(program, *study)
        with (scratch / name / "results.csv").open() as file:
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


def measure_cost(program: Path, scratch: Path) -> Result:
    chance = random.Random(1)
    crowd = scratch / "crowd.toml"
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
        command = (
            program,
            "trace",
            scene,
            "--size",
            "1920x1080",
            "--samples",
            1,
            "--threads",
            1,
            "--out",
            scratch / "a.png",
        )
        runs[f"trace {scene.name}, 1080p, seeded"] = measure(*command, "--order", "seeded", runs=3)
        runs[f"trace {scene.name}, 1080p, no order"] = measure(*command, runs=3)
        measure(*command, "--report", scratch / "report.json")
        report = json.loads((scratch / "report.json").read_text())
        share = 100 * report["scheduling_ms"] / (report["scheduling_ms"] + report["painting_ms"])
        targets += [
            Target(f"{scene.stem}: % of the frame", share, 3),
            Target("  probes, ms", report["probe_phase_ms"], math.inf),
        ]
    return Result(runs, targets)
