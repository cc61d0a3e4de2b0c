"""The rows that measure curved rays: the Kerr disk beside Gyoto, every medium, many shapes, and a long table."""

import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from bench.measure import Usage, measure
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target
from examples.scenes.make_data import write_glb

SIDE = 2000
GYOTO_SIDE = 48
FIELD = 0.06  # radians
DISTANCE, INCLINATION = 1000, math.radians(80)
EYE = [DISTANCE * math.sin(INCLINATION), 0, DISTANCE * math.cos(INCLINATION)]

DISK = f"""format = 1
trace.escape_radius = 1100
camera = {{ position = {EYE}, look_at = [0, 0, 0], fov_degrees = {math.degrees(FIELD)} }}
medium = [{{ kind = "kerr", mass = 1, spin = 0.9 }}]
object = [{{ id = "disk", shape = "disk", inner_radius = 2.5, radius = 50, temperature_k = 5200, emission = 7 }}]
"""
GYOTO_DISK = f"""<?xml version="1.0" encoding="UTF-8"?>
<Scenery>
  <Metric kind="KerrBL"><Mass unit="sunmass">4e6</Mass><Spin>0.9</Spin></Metric>
  <Screen>
    <Distance unit="geometrical">{DISTANCE}</Distance><Time unit="geometrical_time">2000</Time>
    <FieldOfView>{FIELD}</FieldOfView><Inclination unit="degree">80</Inclination>
    <PALN unit="degree">180</PALN><Resolution>{GYOTO_SIDE}</Resolution>
  </Screen>
  <Astrobj kind="ThinDisk"><InnerRadius>2.5</InnerRadius><OuterRadius>50</OuterRadius><RMax>60</RMax></Astrobj>
  <Quantities>EmissionTime</Quantities>
</Scenery>
"""

# Each medium fills most of the picture, in front of a chequered wall.
STAGE = """format = 1
trace = { escape_radius = 40, shadows = false }
camera = { position = [0, -5, 1], look_at = [0, 0, 0], fov_degrees = 25 }
[[object]]
shape = "plane"
point = [0, 6, 0]
normal = [0, -1, 0]
pattern = "checker"
"""
MEDIA = {
    "luneburg": "radius = 1",
    "fisheye": "radius = 1",
    "grin_rod": "n0 = 1.6\ngradient = 0.6\nradius = 1\nlength = 3\naxis = [0, 1, 0]",
    "power_law": "radius = 1\nn0 = 1.5\ndelta = -0.4\nexponent = 3",
    "volume": 'size = [2, 2, 2]\nfile = "index.npy"',
    "eigenmode": "radius = 1\namplitude = 0.1",
    "schwarzschild": "mass = 0.1",
    "kerr": "mass = 0.1\nspin = 0.9",
    "ellis": "throat_radius = 0.5",
}
READ_TABLE = "import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)"
MESH = '[[object]]\nshape = "mesh"\nfile = "ring.glb"\n'
SPHERE = '[[object]]\nshape = "sphere"\ncenter = {}\nradius = 0.015\n'


def medium(kind: str) -> str:
    return f'[[medium]]\nkind = "{kind}"\n{MEDIA[kind]}\n'


def write_ring(path: Path) -> None:
    """A rippled torus of 100,000 triangles."""
    around, across = np.meshgrid(np.linspace(0, math.tau, 251), np.linspace(0, math.tau, 201), indexing="ij")
    tube = 0.3 + 0.03 * np.sin(9 * around + 4 * across)
    reach = 0.75 + tube * np.cos(across)
    points = np.stack([reach * np.cos(around), reach * np.sin(around), tube * np.sin(across)], -1).reshape(-1, 3)
    corners = np.arange(len(points)).reshape(around.shape)[:-1, :-1].reshape(-1, 1)
    write_glb(path, {"POSITION": points}, (corners + np.array([0, 201, 202, 0, 202, 1])).reshape(-1, 3))


def write_scenes(folder: Path) -> dict[str, Path]:
    write_ring(folder / "ring.glb")
    x, y, z = np.meshgrid(*[np.linspace(-1, 1, 64)] * 3)
    np.save(folder / "index.npy", (1 + 0.3 * np.exp(-3 * (x * x + y * y + z * z))).astype("<f4"))
    spheres = "".join(SPHERE.format(center.tolist()) for center in np.random.default_rng(1).uniform(-1, 1, (10_000, 3)))
    texts = {kind: STAGE + medium(kind) for kind in MEDIA} | {
        "mesh": STAGE + MESH,
        "mesh_in_eigenmode": STAGE + MESH + medium("eigenmode"),
        "spheres_in_eigenmode": STAGE + spheres + medium("eigenmode"),
        "disk": DISK,
    }
    for name, text in texts.items():
        (folder / f"{name}.toml").write_text(text)
    return {name: folder / f"{name}.toml" for name in texts}


def tracing(scene: Path, side: int, precision: str, simd: str = "", runs: int = 3) -> Usage:
    options = ["--size", f"{side}x{side}", "--precision", precision, "--out", scene.with_suffix(".png")]
    return measure(PROGRAM, "trace", scene, *options, runs=runs, env={"FIELDLOOM_SIMD": simd})


def gyoto(bench: Bench) -> Usage:
    (bench.scratch / "gyoto.xml").write_text(GYOTO_DISK)
    return measure("gyoto", "--nthreads=1", bench.scratch / "gyoto.xml", f"!{bench.scratch}/gyoto.fits", runs=3)


@at_two_sizes(100_000, "trace, {} pixels of the Kerr disk", "Gyoto, scaled up from 48x48")
def trace(bench: Bench, pixels: int) -> Pair:
    """trace in f64, PNG included, against what Gyoto would take at its rate for a tiny picture"""
    side, peer = math.isqrt(pixels), gyoto(bench)
    times = (side / GYOTO_SIDE) ** 2
    ours = tracing(write_scenes(bench.scratch)["disk"], side, "f64")
    return Pair(ours, Usage(times * peer.cpu_s, times * peer.wall_s, peer.peak_mb))


def kerr(bench: Bench) -> Result:
    """trace on the Kerr disk, PNG included, against Gyoto's rays a CPU second"""
    scene = write_scenes(bench.scratch)["disk"]
    peer = gyoto(bench)
    cases = [("f64", "", 200), ("f32", "avx2", 600)]
    if "avx512dq" in Path("/proc/cpuinfo").read_text():
        cases.append(("f32", "avx512", 1000))
    runs, targets = {}, []
    for precision, simd, least in cases:
        ours = tracing(scene, SIDE, precision, simd)
        times = (SIDE**2 / ours.cpu_s) / (GYOTO_SIDE**2 / peer.cpu_s)
        runs[f"trace, {SIDE}x{SIDE} {precision} {simd}"] = ours
        targets.append(Target(f"{least} / {times:.0f} times Gyoto", least / times, 1))
    return Result(runs | {f"gyoto, {GYOTO_SIDE}x{GYOTO_SIDE}": peer}, targets)


def media(bench: Bench) -> Result:
    """trace at 1000x1000 through each medium, and on 100,000 triangles and 10,000 spheres"""
    runs, targets = {}, []
    for name, scene in write_scenes(bench.scratch).items():
        for precision in ("f32", "f64"):
            ours = runs[f"{name}, {precision}"] = tracing(scene, 1000, precision, runs=1)
            targets.append(Target("M rays a CPU second", 1 / ours.cpu_s))
    return Result(runs, targets)


def gpu(bench: Bench) -> Result:
    """the GPU's time for the Kerr disk, shading included, and the whole command's"""
    # The targets are an H100's, so nothing is judged.
    command = [str(PROGRAM), "trace", str(write_scenes(bench.scratch)["disk"]), "--device", "gpu", "--size"]
    runs, targets = {}, []
    for name, options in {
        "4K f32": ["3840x2160"],
        "4K f64": ["3840x2160", "--precision", "f64"],
        "4K f32, reported": ["3840x2160", "--report", str(bench.scratch / "report.json")],
        "64 samples, f32": [f"{SIDE}x{SIDE}", "--samples", "64"],
        "64 samples, f64": [f"{SIDE}x{SIDE}", "--samples", "64", "--precision", "f64"],
    }.items():
        still = [*command, *options, "--out", str(bench.scratch / "gpu.png")]
        runs[f"trace, {name}"] = measure(*still, runs=2)  # The first fills the driver's cache of kernels.
        said = subprocess.run(still, capture_output=True, text=True, check=True).stderr
        ((count, seconds, ms),) = re.findall(r"(\d+) rays in ([\d.]+) s, ([\d.]+) ms of it in the GPU", said)
        targets += [
            Target(f"{name}: ms", float(ms)),
            Target("  to the host, ms", 1000 * float(seconds)),
            Target("  M rays/s", int(count) / float(ms) / 1000),
        ]
    runs["trace, 60 frames of 4K"] = measure(*command, "3840x2160", "--frames", 60, "--out", bench.scratch / "frames")
    return Result(runs, targets)


def write_rays(path: Path, count: int) -> Path:
    aims = np.random.default_rng(1).uniform(-30, 30, (count, 3)) * [0, 1, 1] - EYE
    np.savetxt(path, np.hstack([np.tile(EYE, (count, 1)), aims]), "%.17g", ",", header="ox,oy,oz,dx,dy,dz", comments="")
    return path


@at_two_sizes(100_000, "rays, {} rows", "NumPy, only reading them")
def rays(bench: Bench, count: int) -> Pair:
    """rays past the Kerr hole, against NumPy only reading the table; and the share that our own reading takes"""
    scene, table = write_scenes(bench.scratch)["disk"], write_rays(bench.scratch / "rays.csv", count)
    whole = measure(PROGRAM, "rays", scene, table, "--out", bench.scratch / "hits.csv", runs=3)
    baseline = measure(sys.executable, "-c", READ_TABLE, table)
    # A last row that is refused ends the command when all has been read and checked.
    table.write_bytes(table.read_bytes() + b"9,0,0,0,0,0\n")
    reading = measure(PROGRAM, "rays", scene, table, runs=3, status=2)
    return Pair(whole, baseline, [Target("reading's share of CPU time", reading.cpu_s / whole.cpu_s, 1 / 3)])
