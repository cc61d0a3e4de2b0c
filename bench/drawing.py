"""The rows for drawing a scene, and for the quality of the resolve."""

import subprocess
import sys

import numpy as np

from bench.measure import measure
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target

CLOUD = """format = 1
camera = { position = [0, -5, 2], look_at = [0, 0, 0] }
resource = [{ key = "points", kind = "structured-buffer", file = "points.npy" }]
claim = [{ id = "cloud", resource = "points", encoding = "splat" }]
"""
SCATTER = """import sys, numpy
from matplotlib.figure import Figure
figure = Figure((6.4, 3.6), 100)
figure.add_subplot(projection="3d").scatter(*numpy.load(sys.argv[1]).T[:3], s=1, linewidths=0)
figure.savefig(sys.argv[2])
"""


@at_two_sizes(20_000, "run, a picture of {} points", "matplotlib's 3D scatter")
def run(bench: Bench, count: int) -> Pair:
    """run on a scene file, from a point cloud to a 640x360 picture, against matplotlib"""
    points, scene, picture = (bench.scratch / name for name in ("points.npy", "cloud.toml", "cloud.png"))
    np.save(points, np.column_stack([np.random.default_rng(1).normal(size=(count, 3)), np.full(count, 0.005)]))
    scene.write_text(CLOUD)
    options = ("--headless", "--size", "640x360", "--frames", 1, "--screenshot", picture)
    return Pair(
        measure(PROGRAM, "run", scene, *options, runs=3), measure(sys.executable, "-c", SCATTER, points, picture)
    )


def resolve(_bench: Bench) -> Result:
    """the resolve's error and flicker over TAA's, both against 256 samples a pixel"""
    command = [str(PROGRAM.with_name("render_bench")), "quality"]
    rows = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.splitlines()[2:]
    if not rows:
        sys.exit("render_bench measured nothing")
    targets = []
    for name, _, _, error, _, _, flicker, limit, _ in map(str.split, rows):
        targets += [
            Target(f"{name} RMSE", float(error), float(limit)),
            Target("  flicker", float(flicker), float(limit)),
        ]
    return Result({}, targets)
