"""The live room's load, delay and memory."""

from bench.measure import Usage, measure
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes, real_time
from bench.table import Result, Target
from tests.room import rigs

SECONDS = 30


def microphones(count: int) -> list[dict[str, object]]:
    return [rigs.microphone(f"m{n}", n, drift_ppm=12 * n - 90, latency_ms=n / 4) for n in range(count)]


@at_two_sizes(10, "room RIG.toml, 4 microphones, {} s", "the recording's length", wall_limit=1)
def rig(bench: Bench, seconds: int) -> Pair:
    """the live room's stems and mix, unpaced, with the simulation of its microphones"""
    file = rigs.write_rig(bench.scratch / "rig.toml", microphones(4))
    return Pair(bench.fieldloom("room", file, "--no-video", "--seconds", seconds, runs=2), real_time(seconds))


def sources(bench: Bench) -> Result:
    """the live room in real time: the load of 16 sources, and the delay of 4 local microphones"""
    # The process also simulates the room, so its CPU time is an upper bound.

    def record(count: int, seconds: int) -> Usage:
        file = rigs.write_rig(bench.scratch / "rig.toml", microphones(count), pace="real-time")
        return bench.fieldloom("room", file, "--no-video", "--seconds", seconds)

    many = record(16, SECONDS)
    loose = sum(source["held_by"] == "timestamps" for source in rigs.Recording(bench.out).sources.values())
    few = record(4, 10)
    local = rigs.Recording(bench.out)
    return Result(
        {f"room, 16 sources, {SECONDS} s": many, "room, 4 sources, 10 s": few},
        [
            Target("16 sources, cores", many.cpu_s / SECONDS, 0.5),
            Target("  not locked", loose, 0),
            Target("4 sources: worst delay, ms", 1000 * local.receipt["worst_delay_s"], 40),
            Target("  gaps", sum(source["gap_count"] for source in local.sources.values()), 0),
        ],
    )


def webcam(bench: Bench) -> Result:
    """how far a silent webcam strays in ten simulated minutes of the live room"""
    rig = rigs.write_rig(bench.scratch / "rig.toml", rigs.WEBCAM_SOURCES)
    usage = bench.fieldloom("room", rig, "--headless", "--size", "192x108", "--seconds", 600)
    worst = Target("worst offset, frames", rigs.webcam_errors(bench.out).max(), rigs.WEBCAM_LIMIT)
    return Result({"room, a webcam for 10 min": usage}, [worst])


def night(bench: Bench) -> Result:
    """the live room's memory after 8 simulated hours"""
    rig, seconds = rigs.write_night_rig(bench.scratch / "night.toml"), 8 * 3600 * bench.scale
    early, late = (measure(PROGRAM, "room", rig, "--no-video", "--seconds", length) for length in (120, seconds))
    return Result(
        {f"room, {seconds / 3600:g} simulated hours": late, "the same for 2 minutes": early},
        [Target("growth, MB", late.peak_mb - early.peak_mb, 2)],
    )
