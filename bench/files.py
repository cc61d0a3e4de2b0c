"""The rows for `sync` and `room` on files, beside FFmpeg doing only the part that it can."""

import re
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

import soundfile as sf

from bench import inputs
from bench.measure import Usage, measure
from bench.rows import GROWTH_LIMIT, Bench, Pair, at_two_sizes, real_time
from bench.table import Result, Target
from tests.shoots.make_shoot import Plan, make_shoot
from tests.sync.make_takes import FFMPEG

# The program's own settings. The cut row checks x264's note of them in both files.
ENCODER = "-c:v libx264 -preset veryfast -crf 20 -g 150 -c:a aac -aac_coder fast -b:a 192k"


def resampling(bench: Bench, files: list[Path]) -> Usage:
    options = "-af asetrate=48002,aresample=48000:resampler=soxr:osf=s32 -c:a pcm_s24le"
    each = (measure(*FFMPEG, "-threads", 1, "-i", f, *options.split(), bench.out / "peer.wav", runs=3) for f in files)
    return reduce(Usage.then, each)


@at_two_sizes(30, "sync, 3 x {} s", "ffmpeg, only resampling")
def sync(bench: Bench, seconds: int) -> Pair:
    """sync with stems, against FFmpeg only decoding and resampling"""
    files = sorted(inputs.tracks(seconds, 3).iterdir())
    return Pair(bench.fieldloom("sync", *files, runs=3), resampling(bench, files))


def long(bench: Bench) -> Result:
    """the same for the reference take of two 30-minute tracks"""
    files = sorted(inputs.reference_takes("long").rglob("*.wav"))
    ours, peer = bench.fieldloom("sync", *files, runs=3), resampling(bench, files)
    return Result(
        {"sync, 2 x 30 min": ours, "  ffmpeg, only resampling": peer},
        [Target("CPU time / FFmpeg's", ours.cpu_s / peer.cpu_s, 3), Target("memory, MB", ours.peak_mb, 200)],
    )


@at_two_sizes(30, "room --no-video, 3 x {} s", "ffmpeg, only a sum at -16 LUFS")
def mix(bench: Bench, seconds: int) -> Pair:
    """room's stems, mix and timelines, against FFmpeg only summing the tracks at that loudness"""
    files = sorted(inputs.tracks(seconds, 3).iterdir())
    ours = bench.fieldloom("room", *files, "--no-video", runs=3)
    sources = [word for file in files for word in ("-i", file)]
    summing = "-filter_complex amix=3,loudnorm=I=-16:TP=-1 -ar 48000 -c:a pcm_s24le"
    return Pair(ours, measure(*FFMPEG, *sources, *summing.split(), bench.out / "peer.wav"))


@at_two_sizes(6, "room, 3 x {} s, 640x360", "the recording's length", wall_limit=1)
def spectrum(bench: Bench, seconds: int) -> Pair:
    """room with no camera, against the time that the recordings last"""
    ours = bench.fieldloom("room", inputs.tracks(seconds, 3), "--size", "640x360", runs=2)
    return Pair(ours, real_time(sf.info(bench.out / "mix.wav").duration))


def x264_settings(video: Path) -> bytes:
    note = re.search(rb"x264 - core [^\0]*", video.read_bytes())
    return note[0] if note else b""


@at_two_sizes(30, "room, 3 cameras, {} s", "ffmpeg, transcoding one", wall_limit=1.3, cpu_limit=1.3)
def cut(bench: Bench, seconds: int) -> Pair:
    """room on a recorder and three 720p cameras, against FFmpeg transcoding one camera"""
    cards = inputs.kept(f"shoot-{seconds}", partial(make_shoot, plan=Plan(seconds=seconds, size="1280x720"))) / "cards"
    ours = bench.fieldloom("room", cards)
    transcoded = bench.out / "peer.mp4"
    peer = measure(*FFMPEG, "-i", cards / "camera-b/C0001.MP4", *ENCODER.split(), transcoded)
    settings = [x264_settings(video) for video in (bench.out / "program.mp4", transcoded)]
    if settings[0] != settings[1]:
        sys.exit(f"FFmpeg's encoder settings are not the program's:\n{settings[0]!r}\n{settings[1]!r}")
    return Pair(ours, peer)


def growth(bench: Bench, command: str, quarter: int, unit: str, folder_of: Callable[[int], Path]) -> Result:
    sizes = (quarter, 4 * quarter)
    runs = {f"{command}, {size} {unit}": bench.fieldloom(*command.split(), folder_of(size)) for size in sizes}
    small, large = runs.values()
    return Result(
        runs,
        [
            Target("CPU time / 4 x the quarter's", large.cpu_s / small.cpu_s / 4, GROWTH_LIMIT),
            Target("memory, MB", large.peak_mb, 400),
        ],
    )


def growth_in_length(bench: Bench, command: str) -> Result:
    return growth(bench, command, max(1, round(45 * bench.scale)), "min x 6", lambda size: inputs.tracks(60 * size, 6))


def hours(bench: Bench) -> Result:
    """sync of 6 tracks of 3 hours, against a quarter of the length"""
    return growth_in_length(bench, "sync")


def show(bench: Bench) -> Result:
    """the same with the mix and the timelines"""
    return growth_in_length(bench, "room --no-video")


def clips(bench: Bench) -> Result:
    """sync of 200 clips over 100 minutes, against a quarter of both"""
    return growth(bench, "sync", max(2, round(50 * bench.scale)), "clips", inputs.clips)
