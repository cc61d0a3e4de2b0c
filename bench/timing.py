"""The live room's timing and calibration against known truth."""

from bench import inputs
from bench.measure import measure
from bench.room import microphones
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target
from tests.rig import timing_rigs as rigs
from tests.room.rigs import write_rig

TAKES = ("room", "two-talkers", "wander", "dropouts", "long")


@at_two_sizes(2, "calibrate, {} microphones", "room on them for 10 s")
def calibrate(bench: Bench, count: int) -> Pair:
    """calibrate on a simulated rig, unpaced, against only running that rig"""
    loudspeakers = [{"name": "monitor", "position": rigs.LOUDSPEAKER}]
    rig = write_rig(bench.scratch / "rig.toml", microphones(count), simulation={}, loudspeaker=loudspeakers)
    baseline = measure(PROGRAM, "room", rig, "--no-video", "--seconds", 10)
    return Pair(measure(PROGRAM, "calibrate", rig), baseline)


def lock(bench: Bench) -> Result:
    """five reference takes played through the live room, against their truth"""
    result, takes = Result({}, []), inputs.reference_takes(*TAKES)
    for case in TAKES:
        rig = rigs.take_rig(takes / case, bench.scratch)
        result.runs[f"room, {case} played live"] = bench.fieldloom("room", rig, "--no-video")
        score = rigs.score_take(takes / case, bench.out)
        result.targets.extend([Target(f"{case}: lock, s", score.lock_s, 3), Target("  p95, µs", score.p95_us, 10)])
    return result


def calls(bench: Bench) -> Result:
    """active timing and calibration of a simulated rig, against its truth"""
    rig = rigs.quiet_rig(bench.scratch, "active", "noise_db = -85")
    result = Result(
        {"room, 3 sources, 30 s of calls": bench.fieldloom("room", rig, "--no-video", "--seconds", 30)},
        [
            Target("lock, s", rigs.source_in(bench.out, "guest")["locked_at_s"], 2),
            Target("worst error, µs", max(rigs.clock_error_us(bench.out, name, 3) for name in ("guest", "phone")), 10),
            Target("calls left in the mix, dB", -rigs.cancelled_db(bench.out, 6), -20),
        ],
    )
    for snr_db, limit_us in ((20, 1), (0, 10)):
        rig = rigs.calibration_rig(bench.scratch, snr_db)
        result.runs[f"calibrate, {snr_db} dB SNR"] = measure(PROGRAM, "calibrate", rig)
        result.targets.append(Target(f"direct path at {snr_db} dB, µs", rigs.delay_error_us(rig), limit_us))
    return result
