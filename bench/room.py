"""The live room's load, delay and memory."""

import shutil
from pathlib import Path

from bench.measure import Result, Target, Usage, measure
from tests.room import rigs

SECONDS = 30


def record(program: Path, rig: Path, out: Path, *options: object) -> Usage:
    shutil.rmtree(out, ignore_errors=True)
    return measure(program, "room", rig, "--out", out, *options)


def measure_sources(program: Path, out: Path) -> Result:
    """The process also simulates the room, so its CPU time is an upper bound."""
    microphones = [rigs.microphone(f"m{n}", n, drift_ppm=12 * n - 90, latency_ms=n / 4) for n in range(16)]
    rig = out.with_suffix(".toml")
    many = record(program, rigs.write_rig(rig, microphones, pace="real-time"), out, "--no-video", "--seconds", SECONDS)
    loose = sum(source["held_by"] == "timestamps" for source in rigs.Recording(out).sources.values())
    few = record(program, rigs.write_rig(rig, microphones[:4], pace="real-time"), out, "--no-video", "--seconds", 10)
    local = rigs.Recording(out)
    return Result(
        {f"fieldloom room, 16 sources, {SECONDS} s": many, "fieldloom room, 4 sources, 10 s": few},
        [
            Target("16 sources, cores", many.cpu_s / SECONDS, 0.5),
            Target("  not locked", loose, 0),
            Target("4 sources: worst delay, ms", 1000 * local.receipt["worst_delay_s"], 40),
            Target("  gaps", sum(source["gap_count"] for source in local.sources.values()), 0),
        ],
    )


def measure_webcam(program: Path, out: Path) -> Result:
    rig = rigs.write_rig(out.with_suffix(".toml"), rigs.WEBCAM_SOURCES)
    usage = record(program, rig, out, "--headless", "--size", "192x108", "--seconds", 600)
    worst = Target("worst offset, frames", rigs.webcam_errors(out).max(), rigs.WEBCAM_LIMIT)
    return Result({"fieldloom room, a webcam for 10 min": usage}, [worst])


def measure_night(program: Path, scratch: Path, seconds: float) -> Result:
    rig = rigs.write_night_rig(scratch / "night.toml")
    early, late = (measure(program, "room", rig, "--no-video", "--seconds", length) for length in (120, seconds))
    return Result(
        {f"fieldloom room, {seconds / 3600:g} simulated hours": late, "the same for 2 minutes": early},
        [Target("growth, MB", late.peak_mb - early.peak_mb, 2)],
    )
