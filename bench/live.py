"""The rows that measure reloading, on the project that `fieldloom new` makes."""

import random
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from bench.rows import PROGRAM, Bench
from bench.table import Result, Target
from tests.live.hosts import Background, save

FRAME_MS = 16.6
HOOK = "turn.glow = 0.15F;"
EDITS = 7


@contextmanager
def watching(program: Path, scratch: Path) -> Iterator[tuple[Any, Path]]:
    """The picture is tiny, so that without a GPU drawing takes no core from the compiler."""
    project = scratch / f"project-{time.monotonic_ns()}"
    subprocess.run([program, "new", project], check=True, capture_output=True)
    watch = Background(program, scratch, "watch", project, "--headless", "--size", "32x32")
    try:
        watch.expect("running slot 1")
        yield watch, project
    finally:
        watch.stop()


def compiler_s(watch: Any) -> float:
    """Compiling and linking in the last build, by Ninja's record of when each command began and ended."""
    home = Path(re.findall(r"its state and log are in (.*)", watch.log)[0])
    steps = [line.split("\t") for line in (home / "build/.ninja_log").read_text().splitlines()[-2:]]
    return sum(int(end) - int(start) for start, end, *_ in steps) / 1000


def frame_costs_ms(peer: Any, counter: str, path: Path, contents: str) -> list[float]:
    """From saving the file until three frames after the telemetry's counter has risen, the dearest first."""
    peer.catch_up()
    before, costs, frames_after = peer.telemetry[counter], {}, set[int]()
    save(path, contents)
    while len(frames_after) < 3:
        peer.receive()
        costs[peer.telemetry["frame"]] = peer.telemetry["frame_ms"]
        if peer.telemetry[counter] > before:
            frames_after.add(peer.telemetry["frame"])
    return sorted(costs.values(), reverse=True)


def shader_targets(peer: Any, shader: Path) -> list[Target]:
    """Each edit is one that the driver has never cached."""
    glsl = shader.read_text()
    edits = [glsl.replace("0.18", f"0.18{number:04}") for number in random.sample(range(10000), 3)]
    costs = [frame_costs_ms(peer, "shader_builds", shader, edit) for edit in edits]
    return [Target("worst frame, GLSL edit, ms", median(each[0] for each in costs), FRAME_MS)]


def reload(bench: Bench) -> Result:
    """watch on a new project: saving C++ and GLSL while it runs"""
    with watching(PROGRAM, bench.scratch) as (watch, project):
        client = project / "client.cpp"
        code = client.read_text()
        waits, ratios, swaps = [], [], []
        for edit in range(EDITS):
            began = time.monotonic()
            save(client, code.replace(HOOK, f"turn.glow = 0.2{edit}F;"))
            watch.expect("reloaded slot")
            waits.append(time.monotonic() - began)
            ratios.append(waits[-1] / compiler_s(watch))
            peer = watch.observe()
            peer.catch_up()
            swaps.append(peer.telemetry["swap_ms"])
            peer.socket.close()
        peer = watch.observe()
        during_build = [frame_costs_ms(peer, "loads", client, f"{code}// {edit}\n")[0] for edit in range(3)]
        during_shader = shader_targets(peer, project / "shaders/world.glsl")
    return Result(
        {},
        [
            Target("module swap, worst ms", max(swaps), FRAME_MS),
            Target("save to running code, s", median(waits), 2),
            Target("the same / compiler's time", median(ratios), 1.3),
            Target("worst frame, C++ edit, ms", median(during_build), FRAME_MS),
            *during_shader,
        ],
    )


def recover(bench: Bench) -> Result:
    """watch on a new project: from a late crash or hang to the last good slot's picture"""
    faults = {"crash": "*(volatile int*)nullptr = 1;", "hang": "for (volatile bool on = true; on;) {}"}
    targets = []
    with watching(PROGRAM, bench.scratch) as (watch, project):
        code = "#include <cstdio>\n" + (project / "client.cpp").read_text()
        for name, fault in faults.items():
            late = f'static int turns = 0; if (++turns == 30) {{ std::fputs("fault\\n", stderr); {fault} }}'
            save(project / "client.cpp", code.replace(HOOK, late))
            watch.expect("reloaded slot")
            watch.expect("fault\n")
            began = time.monotonic()
            watch.expect("running slot 1")
            peer = watch.observe()
            peer.until(lambda peer=peer: peer.telemetry["shader_builds"] > 0)
            peer.catch_up(1)
            targets.append(Target(f"{name} to picture, s", time.monotonic() - began, 2))
    return Result({}, targets)


def aquarium(_: Bench) -> Result:
    """the aquarium's median frame, headless"""
    # The target is for an H100. Without a GPU a few small frames are timed, against nothing.

    def run(size: str, frames: int) -> tuple[str, float]:
        command = [str(PROGRAM), "run", "aquarium", "--headless", "--size", size, "--frames", str(frames)]
        said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        device, cost_ms = re.findall(r"frames on (.*); the median took (\S+) ms", said)[0]
        return device, float(cost_ms)

    device, cost_ms = run("640x360", 5)
    if device.startswith("llvmpipe"):
        return Result({}, [Target("lavapipe, 640x360, ms", cost_ms)])
    return Result({}, [Target("frame at 1080p, ms", run("1920x1080", 1800)[1], 2)])
