"""Measure Fieldloom's speed and memory, each row beside its peer in the same run. Exits 1 if a target is missed.

The recordings are kept in build/bench. All rows together need about 25 GB of free disk.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import soundfile as sf

from bench import devices as device_rows
from bench import fusion, inputs, live, planning, publishing, room, scheduling, sound, starting, timing, tracing
from bench.measure import HEADING, Result, Target, Usage, measure, table_lines
from tests.shoots.make_shoot import Plan, make_shoot
from tests.sync.make_takes import FFMPEG
from tools.demo_recordings import make_recordings

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build/release/bin/fieldloom"
KEPT = ROOT / "build/bench"
# The program's own settings. The cut row checks x264's note of them in both files.
ENCODER = "-c:v libx264 -preset veryfast -crf 20 -g 150 -c:a aac -aac_coder fast -b:a 192k"
# Linear time keeps this at 1, and quadratic time would make it 4. The rest is room for the disk cache.
GROWTH_LIMIT = 1.25


@dataclass(frozen=True)
class Bench:
    scratch: Path
    scale: float

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def fieldloom(self, *arguments: object, runs: int = 1) -> Usage:
        usages = []
        for _ in range(runs):
            shutil.rmtree(self.out, ignore_errors=True)
            usages.append(measure(PROGRAM, *arguments, "--out", self.out))
        return min(usages, key=lambda usage: usage.wall_s)


def long(bench: Bench) -> Result:
    """sync, with stems, of two 30-minute tracks, against FFmpeg only decoding and resampling them"""
    files = sorted(inputs.kept(KEPT / "long", inputs.long_take).rglob("*.wav"))
    ours = bench.fieldloom("sync", *files, runs=3)
    resample = "-af asetrate=48002,aresample=48000:resampler=soxr:osf=s32 -c:a pcm_s24le"
    each = (measure(*FFMPEG, "-threads", 1, "-i", f, *resample.split(), bench.out / "peer.wav", runs=3) for f in files)
    peer = reduce(Usage.then, each)
    return Result(
        {"fieldloom sync, 2 x 30 min": ours, "ffmpeg, decode and resample": peer},
        [Target("CPU time / FFmpeg's", ours.cpu_s / peer.cpu_s, 3), Target("memory, MB", ours.peak_mb, 200)],
    )


def spectrum(bench: Bench) -> Result:
    """room on the demo's three files at 640x360, against the time that they last"""
    files = sorted(inputs.kept(KEPT / "demo", make_recordings).iterdir())
    ours = bench.fieldloom("room", *files, "--size", "640x360", runs=3)
    seconds = sf.info(bench.out / "mix.wav").duration
    return Result(
        {f"fieldloom room, 3 x {seconds:.0f} s, 640x360": ours},
        [Target("wall time / recording", ours.wall_s / seconds, 1)],
    )


def x264_settings(video: Path) -> bytes:
    note = re.search(rb"x264 - core [^\0]*", video.read_bytes())
    return note[0] if note else b""


def cut(bench: Bench) -> Result:
    """room on a recorder and three 720p cameras, against FFmpeg transcoding one camera"""
    plan = Plan(seconds=max(30, round(300 * bench.scale)), size="1280x720")
    cards = inputs.kept(KEPT / f"shoot-{plan.seconds}", partial(make_shoot, plan=plan)) / "cards"
    ours = bench.fieldloom("room", cards, runs=2)
    transcoded = bench.out / "peer.mp4"
    peer = measure(*FFMPEG, "-i", cards / "camera-b/C0001.MP4", *ENCODER.split(), transcoded, runs=2)
    settings = [x264_settings(video) for video in (bench.out / "program.mp4", transcoded)]
    if settings[0] != settings[1]:
        sys.exit(f"FFmpeg's encoder settings are not the program's:\n{settings[0]!r}\n{settings[1]!r}")
    return Result(
        {f"fieldloom room, 3 cameras, {plan.seconds} s": ours, "ffmpeg, transcode one camera": peer},
        [
            Target("wall time / FFmpeg's", ours.wall_s / peer.wall_s, 1.3),
            Target("CPU time / FFmpeg's", ours.cpu_s / peer.cpu_s, 1.3),
        ],
    )


def growth(bench: Bench, command: str, quarter: int, unit: str, folder_of: Callable[[int], Path]) -> Result:
    runs = {
        f"fieldloom {command}, {size} {unit}": bench.fieldloom(*command.split(), folder_of(size))
        for size in (4 * quarter, quarter)
    }
    large, small = runs.values()
    return Result(
        runs,
        [
            Target("CPU time / 4 x the quarter's", large.cpu_s / small.cpu_s / 4, GROWTH_LIMIT),
            Target("memory, MB", large.peak_mb, 400),
        ],
    )


def six_tracks(minutes: int) -> Path:
    return inputs.kept(KEPT / f"tracks-{minutes}", partial(inputs.tracks, seconds=60 * minutes, count=6))


def many_clips(count: int) -> Path:
    return inputs.kept(KEPT / f"clips-{count}", partial(inputs.clips, count=count))


def hours(bench: Bench) -> Result:
    """sync of 6 tracks of 3 hours, against a quarter of the length"""
    return growth(bench, "sync", max(1, round(45 * bench.scale)), "min x 6", six_tracks)


def mix(bench: Bench) -> Result:
    """the same with the mix and the timelines: room --no-video"""
    return growth(bench, "room --no-video", max(1, round(45 * bench.scale)), "min x 6", six_tracks)


def clips(bench: Bench) -> Result:
    """sync of 200 clips over 100 minutes, against a quarter of both"""
    return growth(bench, "sync", max(2, round(50 * bench.scale)), "clips", many_clips)


def obs(_: Bench) -> Result:
    """publishing 1080p60 as shared GPU images, against shared memory"""
    return publishing.measure_obs(PROGRAM.parents[1] / "tests")


def plan(bench: Bench) -> Result:
    """planning 10,000 claims, against a tenth as many"""
    return planning.measure_planning(PROGRAM, bench.scratch)


def reload(bench: Bench) -> Result:
    """watch on a new project: saving C++ and GLSL while it runs"""
    return live.measure_reloads(PROGRAM, bench.scratch)


def recover(bench: Bench) -> Result:
    """watch on a new project: from a late crash or hang to the last good slot's picture"""
    return live.measure_recovery(PROGRAM, bench.scratch)


def aquarium(_: Bench) -> Result:
    """the aquarium's median frame, headless"""
    return live.measure_aquarium(PROGRAM)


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


def lock(bench: Bench) -> Result:
    """five reference takes played through the live room, against their truth"""
    return timing.measure_takes(PROGRAM, inputs.kept(KEPT / "live-takes", timing.make_takes), bench.out)


def calls(bench: Bench) -> Result:
    """active timing and calibration of a simulated rig, against its truth"""
    return timing.measure_calls(PROGRAM, bench.out)


def sources(bench: Bench) -> Result:
    """the live room in real time: the load of 16 sources, and the delay of 4 local microphones"""
    return room.measure_sources(PROGRAM, bench.out)


def devices(bench: Bench) -> Result:
    """a second PipeWire driver, a node, Chromium as a phone and lossy SRT, in one live room"""
    return device_rows.measure_devices(PROGRAM, bench.scratch)


def webcam(bench: Bench) -> Result:
    """how far a silent webcam strays in ten simulated minutes of the live room"""
    return room.measure_webcam(PROGRAM, bench.out)


def night(bench: Bench) -> Result:
    """the live room's memory after 8 simulated hours"""
    return room.measure_night(PROGRAM, bench.scratch, 8 * 3600 * bench.scale)


def locate(bench: Bench) -> Result:
    """locate on a small array with one to three talkers, against pyroomacoustics' SRP-PHAT"""
    return fusion.measure_locating(PROGRAM, bench.scratch)


def fuse(bench: Bench) -> Result:
    """three 720p cameras and six microphones fused, against the time that they last"""
    return fusion.measure_fusing(PROGRAM, bench.scratch)


def separate(bench: Bench) -> Result:
    """separation of the two-talker take on three seeds, on files and live, and its cost for 16 microphones"""
    return sound.measure_separation(PROGRAM, bench.scratch)


def orders(bench: Bench) -> Result:
    """what the seeded order gains over the best unseeded one, on both fixtures and the gallery"""
    return scheduling.measure_gain(PROGRAM, bench.scratch)


def schedule(bench: Bench) -> Result:
    """the scheduler's share of a 1080p CPU frame, also with 10,000 objects"""
    return scheduling.measure_cost(PROGRAM, bench.scratch)


def kerr(bench: Bench) -> Result:
    """trace on the Kerr disk, PNG included, against Gyoto's rays a CPU second"""
    return tracing.measure_disk(PROGRAM, bench.scratch)


def media(bench: Bench) -> Result:
    """trace at 1000x1000 through each medium, and on 100,000 triangles and 10,000 spheres"""
    return tracing.measure_media(PROGRAM, bench.scratch)


def gpu(bench: Bench) -> Result:
    """the GPU's time for the Kerr disk, shading included"""
    return tracing.measure_gpu(PROGRAM, bench.scratch)


def rays(bench: Bench) -> Result:
    """rays on a table of a million rows, against only reading it"""
    return tracing.measure_table(PROGRAM, bench.scratch)


def start(_: Bench) -> Result:
    """--version, and each command's --help, which loads that command's libraries"""
    return starting.measure_starting(PROGRAM)


ROWS = {
    row.__name__: row
    for row in (
        start,
        long,
        spectrum,
        resolve,
        cut,
        plan,
        reload,
        recover,
        aquarium,
        kerr,
        media,
        gpu,
        rays,
        obs,
        lock,
        calls,
        sources,
        separate,
        devices,
        webcam,
        night,
        locate,
        fuse,
        orders,
        schedule,
        hours,
        mix,
        clips,
    )
}


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./run bench",
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {name:10}{row.__doc__}" for name, row in ROWS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="shortens the longest rows, such as to 0.05")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROWS)}")

    KEPT.mkdir(parents=True, exist_ok=True)
    lines, missed = [machine(), HEADING], False
    with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
        try:
            for name in args.rows or ROWS:
                print(f"Measuring {name}", file=sys.stderr)
                result = ROWS[name](Bench(Path(scratch), args.scale))
                lines += table_lines(name, result)
                missed |= not all(target.met for target in result.targets)
        finally:
            print(*lines, sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
