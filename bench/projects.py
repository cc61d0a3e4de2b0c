"""The rows for starting and stopping client projects, their state, and the SDK's libraries in an outside project."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from bench import inputs
from bench.measure import Usage, measure
from bench.rows import BUILD, PROGRAM, ROOT, Bench, Pair, at_two_sizes, real_time
from tests.live.hosts import Background

IDLE = ("--headless", "--size=32x32", "--fps=1")
FAR = 1e6  # Where the SDK's example starts its rays.
BLACK_HOLE = f'format = 1\ntrace.escape_radius = {2 * FAR}\nmedium = [{{ kind = "schwarzschild", mass = 1 }}]\n'
PRINT_STATE = "import json, msgpack, sys; print(json.dumps(msgpack.load(open(sys.argv[1], 'rb')), indent=2))"


def build_by_hand(source: Path, build: Path) -> Usage:
    configured = measure("cmake", "-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={BUILD}")
    return configured.then(measure("ninja", "-C", build))


def new_projects(bench: Bench, count: int) -> list[Path]:
    projects = [bench.scratch / f"project-{number}" for number in range(count)]
    for project in projects:
        subprocess.run([PROGRAM, "new", project], check=True, capture_output=True)
    return projects


def stop_watches(bench: Bench) -> Usage:
    """Only this row's, whose state is in its own folder."""
    return measure(PROGRAM, "stop", env={"XDG_STATE_HOME": str(bench.scratch / "state")})


@contextlib.contextmanager
def all_watched(bench: Bench, projects: list[Path]) -> Iterator[list[Any]]:
    """One after another, until each is running."""
    with contextlib.ExitStack() as stack:
        watches = []
        for project in projects:
            watches.append(Background(PROGRAM, bench.scratch, "watch", project, *IDLE))
            stack.callback(watches[-1].stop)
            watches[-1].expect("running slot")
        yield watches


@at_two_sizes(1, "watch to its first run, {} source files", "cmake and ninja, only building")
def watch(bench: Bench, count: int) -> Pair:
    """from watch on a new project until it runs, against only building it"""
    (project,) = new_projects(bench, 1)
    for number in range(1, count):
        (project / f"part{number}.cpp").write_text('#include "fieldloom/sdk/client.hpp"\n')
        with (project / "CMakeLists.txt").open("a") as file:
            file.write(f"target_sources(client PRIVATE part{number}.cpp)\n")
    start_s = time.perf_counter()
    timed = Background("/usr/bin/time", bench.scratch, "-f", "used %U %S %M", PROGRAM, "watch", project, *IDLE)
    try:
        timed.expect("running slot")
        wall_s = time.perf_counter() - start_s
    finally:
        stop_watches(bench)
    user_s, system_s, peak_kb = map(float, timed.expect(r"used (\S+) (\S+) (\S+)\n").groups())
    return Pair(Usage(user_s + system_s, wall_s, peak_kb / 1024), build_by_hand(project, bench.out))


@at_two_sizes(1, "stop, {} projects", "kill, and waiting")
def stop(bench: Bench, count: int) -> Pair:
    """stop, against signalling each watch"""
    projects = new_projects(bench, count)
    with all_watched(bench, projects):
        ours = stop_watches(bench)
    with all_watched(bench, projects) as watches:
        start_s = time.perf_counter()
        for each in watches:
            each.process.terminate()
        for each in watches:
            each.process.wait()
        return Pair(ours, real_time(time.perf_counter() - start_s))


@at_two_sizes(10_000, "state, {} documents", "Python's msgpack and json")
def state(bench: Bench, count: int) -> Pair:
    """state, against the same in Python"""
    places = np.random.default_rng(1).uniform(-9, 9, (count, 3)).tolist()
    documents = {f"fish/{n}": {"type": "fish", "version": 1, "position": place} for n, place in enumerate(places)}
    file = bench.scratch / "state.msgpack"
    file.write_bytes(msgpack.packb({"format": 1, "generation": 1, "documents": documents}))
    return Pair(measure(PROGRAM, "state", file, runs=3), measure(sys.executable, "-c", PRINT_STATE, file, runs=3))


@at_two_sizes(30, "run a new client, 640x360, {} frames", "their length at 60 a second")
def client(bench: Bench, frames: int) -> Pair:
    """run on the module of a new project, against the time that its frames last"""
    build_by_hand(new_projects(bench, 1)[0], bench.out)
    command = ("run", bench.out / "client.so", "--headless", "--size", "640x360", "--frames", frames)
    return Pair(measure(PROGRAM, *command, runs=2), real_time(frames / 60))


def sdk_example(bench: Bench, folder: str, name: str) -> Path:
    build = bench.scratch.parent / "example"
    build_by_hand(ROOT / "examples/sdk" / folder, build)
    return build / name


@at_two_sizes(30, "Fieldloom::sync, maps of 3 x {} s", "the command, with stems")
def libsync(bench: Bench, seconds: int) -> Pair:
    """the SDK's example of Fieldloom::sync, against the command"""
    files = sorted(inputs.tracks(seconds, 3).iterdir())
    return Pair(measure(sdk_example(bench, "sync", "offsets"), *files, runs=3), bench.fieldloom("sync", *files, runs=3))


@at_two_sizes(5_000, "Fieldloom::optics, {} rays in f64", "the command")
def liboptics(bench: Bench, count: int) -> Pair:
    """the SDK's example of Fieldloom::optics, against the command"""
    misses = np.geomspace(5, 1000, count).round(4)
    scene, rays = bench.scratch / "hole.toml", bench.scratch / "rays.csv"
    scene.write_text(BLACK_HOLE)
    rays.write_text("ox,oy,oz,dx,dy,dz\n" + "".join(f"{-FAR},{miss},0,1,0,0\n" for miss in misses))
    ours = measure(sdk_example(bench, "optics", "bending"), *misses, runs=3)
    return Pair(ours, measure(PROGRAM, "rays", scene, rays, "--precision", "f64", runs=3))
