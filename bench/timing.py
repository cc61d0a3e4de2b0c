"""The live room's timing and calibration against known truth."""

import shutil
import subprocess
import sys
from pathlib import Path

from bench.measure import Result, Target, measure
from tests.rig import timing_rigs as rigs

MAKE_TAKES = Path(__file__).resolve().parents[1] / "tests/sync/make_takes.py"
TAKES = ("room", "two-talkers", "wander", "dropouts", "long")


def make_takes(folder: Path) -> None:
    command = [sys.executable, "-B", str(MAKE_TAKES), str(folder), "--seed", "1", "--case", *TAKES]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure_takes(program: Path, takes: Path, out: Path) -> Result:
    result = Result({}, [])
    for case in TAKES:
        shutil.rmtree(out, ignore_errors=True)
        rig = rigs.take_rig(takes / case, out.parent)
        result.runs[f"fieldloom room, {case} played live"] = measure(program, "room", rig, "--no-video", "--out", out)
        score = rigs.score_take(takes / case, out)
        result.targets.extend([Target(f"{case}: lock, s", score.lock_s, 3), Target("  p95, µs", score.p95_us, 10)])
    return result


def measure_calls(program: Path, out: Path) -> Result:
    shutil.rmtree(out, ignore_errors=True)
    rig = rigs.quiet_rig(out.parent, "active", "noise_db = -85")
    result = Result(
        {
            "fieldloom room, 3 sources, 30 s of calls": measure(
                program, "room", rig, "--no-video", "--seconds", 30, "--out", out
            )
        },
        [
            Target("lock, s", rigs.source_in(out, "guest")["locked_at_s"], 2),
            Target("worst error, µs", max(rigs.clock_error_us(out, name, 3) for name in ("guest", "phone")), 10),
            Target("calls left in the mix, dB", -rigs.cancelled_db(out, 6), -20),
        ],
    )
    for snr_db, limit_us in ((20, 1), (0, 10)):
        rig = rigs.calibration_rig(out.parent, snr_db)
        result.runs[f"fieldloom calibrate, {snr_db} dB SNR"] = measure(program, "calibrate", rig)
        result.targets.append(Target(f"direct path at {snr_db} dB, µs", rigs.delay_error_us(rig), limit_us))
    return result
