"""The rows that measure curved rays: the Kerr disk beside Gyoto, every medium, many shapes, and a long table."""

import math
import re
import subprocess
from pathlib import Path

import numpy as np

from bench.measure import Result, Target, Usage, measure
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


def trace(program: Path, scene: Path, side: int, precision: str, simd: str = "", runs: int = 3) -> Usage:
    options = ["--size", f"{side}x{side}", "--precision", precision, "--out", scene.with_suffix(".png")]
    return measure("env", f"FIELDLOOM_SIMD={simd}", program, "trace", scene, *options, runs=runs)


def measure_disk(program: Path, scratch: Path) -> Result:
    scene = write_scenes(scratch)["disk"]
    (scratch / "gyoto.xml").write_text(GYOTO_DISK)
    peer = measure("gyoto", "--nthreads=1", scratch / "gyoto.xml", f"!{scratch}/gyoto.fits", runs=3)
    cases = [("f64", "", 200), ("f32", "avx2", 600)]
    if "avx512dq" in Path("/proc/cpuinfo").read_text():
        cases.append(("f32", "avx512", 1000))
    runs, targets = {}, []
    for precision, simd, least in cases:
        ours = trace(program, scene, SIDE, precision, simd)
        times = (SIDE**2 / ours.cpu_s) / (GYOTO_SIDE**2 / peer.cpu_s)
        runs[f"fieldloom trace, {SIDE}x{SIDE} {precision} {simd}"] = ours
        targets.append(Target(f"{least} / {times:.0f} times Gyoto", least / times, 1))
    return Result(runs | {f"gyoto, {GYOTO_SIDE}x{GYOTO_SIDE}": peer}, targets)


def measure_media(program: Path, scratch: Path) -> Result:
    runs, targets = {}, []
    for name, scene in write_scenes(scratch).items():
        for precision in ("f32", "f64"):
            ours = runs[f"{name}, {precision}"] = trace(program, scene, 1000, precision, runs=1)
            targets.append(Target("M rays a CPU second", 1 / ours.cpu_s, math.inf))
    return Result(runs, targets)


def measure_gpu(program: Path, scratch: Path) -> Result:
    """The targets are an H100's, so nothing is judged."""
    scene = write_scenes(scratch)["disk"]
    targets = []
    for precision in ("f32", "f64"):
        options = [
            "--size",
            "3840x2160",
            "--device",
            "gpu",
            "--precision",
            precision,
            "--out",
            str(scratch / "gpu.png"),
        ]
        said = subprocess.run([str(program), "trace", str(scene), *options], capture_output=True, text=True, check=True)
        (ms,) = map(float, re.findall(r"([\d.]+) ms of it in the GPU", said.stderr))
        targets += [
            Target(f"{precision}: 4K frame, ms", ms, math.inf),
            Target("  M rays/s", 3840 * 2.16 / ms, math.inf),
        ]
    return Result({}, targets)


def measure_table(program: Path, scratch: Path) -> Result:
    scene = write_scenes(scratch)["disk"]
    count = 1_000_000
    aims = np.random.default_rng(1).uniform(-30, 30, (count, 3)) * [0, 1, 1] - EYE
    rays, stopped = scratch / "rays.csv", scratch / "stopped.csv"
    rows = np.hstack([np.tile(EYE, (count, 1)), aims])
    np.savetxt(rays, rows, "%.17g", ",", header="ox,oy,oz,dx,dy,dz", comments="")
    whole = measure(program, "rays", scene, rays, "--out", scratch / "hits.csv", runs=3)
    # A last row that is refused ends the command when all has been read and checked.
    stopped.write_bytes(rays.read_bytes() + b"9,0,0,0,0,0\n")
    reading = measure("sh", "-c", '"$@"; test $? = 2', "sh", program, "rays", scene, stopped, runs=3)
    return Result(
        {"fieldloom rays, 1,000,000 rows": whole, "reading and checking them alone": reading},
        [Target("reading's share of CPU time", reading.cpu_s / whole.cpu_s, 1 / 3)],
    )
