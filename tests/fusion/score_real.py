"""Hold `locate` and the marker finder to real recordings and photographs: score_real.py FOLDER.

The folder has `respeaker`, whose files are named for their directions, and `apriltag`, with each tag's corners.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.fusion.arrays import direction_errors, read_rows
from tests.sync.make_takes import FFMPEG

BUILD = Path(__file__).resolve().parents[2] / "build/release"
MOST_DEGREES = (6, 10)
MOST_PIXELS = 0.5


def score_recording(recording: Path) -> bool:
    truth = np.array(re.findall(r"a(\d+)e(\d+)", recording.name.split("-")[0]), float)
    command = [BUILD / "bin/fieldloom", "locate", recording, "--array", recording.parent / "array.toml", "--summary"]
    rows = read_rows(subprocess.check_output(command, text=True))
    worst = direction_errors(rows, truth).max(axis=0)
    print(f"{recording.name}: {len(rows)} of {len(truth)} talkers, within {worst[0]:.1f} and {worst[1]:.1f} degrees")
    return len(rows) == len(truth) and bool(np.all(worst <= MOST_DEGREES))


def score_photograph(photograph: Path) -> bool:
    lines = photograph.with_suffix(".txt").read_text().splitlines()
    truth = np.array([re.findall(r"[\d.]+", line) for line in lines if line], float)
    gray = subprocess.check_output(
        [*FFMPEG, "-i", photograph, "-pix_fmt", "gray", "-c:v", "pgm", "-f", "rawvideo", "-"]
    )
    found = np.loadtxt(subprocess.check_output([BUILD / "tests/find_markers"], input=gray).splitlines(), ndmin=2)
    apart = np.linalg.norm((truth[:, None, 1:] - found[:, 1:]).reshape(len(truth), len(found), 4, 2), axis=3).max(
        axis=2
    )
    worst = np.where(truth[:, :1] == found[:, 0], apart, np.inf).min(axis=1).max()
    print(f"{photograph.name}: {len(found)} tags for {len(truth)}, corners within {worst:.2f} pixels")
    return bool(worst <= MOST_PIXELS)


if __name__ == "__main__":
    real = Path(sys.argv[1])
    recordings = [score_recording(path) for path in sorted(real.glob("respeaker/*.flac"))]
    photographs = [score_photograph(path) for path in sorted(real.glob("apriltag/*.jpg"))]
    sys.exit(0 if recordings and photographs and all(recordings + photographs) else 1)
