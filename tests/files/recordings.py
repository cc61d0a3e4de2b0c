"""Small recordings of one scene, saved in the ways that devices save them. Times are seconds of the scene."""

import functools
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

from tests.sync.make_takes import FFMPEG, RATE

NO_VULKAN = {"VK_ICD_FILENAMES": "/nonexistent.json", "VK_DRIVER_FILES": "/nonexistent.json"}
SCENE_S = 40
LOSSLESS_DB = 40  # What match_db gives for a perfect copy that is about a microsecond out.


def babble(seconds: float, seed: int, rate: int = RATE) -> np.ndarray:
    """Bursts of noise with the rhythm and the falling spectrum of speech. It never repeats."""
    rng = np.random.default_rng(seed)
    count = int(seconds * rate)
    lengths = (rng.uniform(0.04, 0.25, int(seconds * 8) + 20) * rate).astype(int)
    levels = np.float32(rng.uniform(0.2, 1, len(lengths)) * (rng.random(len(lengths)) < 0.7))
    noise = signal.lfilter([0.03], [1, -0.8], rng.standard_normal(count, np.float32)).astype(np.float32)
    return noise * (np.repeat(levels, lengths)[:count] + 0.003)


@functools.cache
def scene(seed: int = 1) -> np.ndarray:
    return babble(SCENE_S, seed)


def heard(start_s: float, end_s: float, seed: int = 1) -> np.ndarray:
    return scene(seed)[round(start_s * RATE) : round(end_s * RATE)].copy()


def ffmpeg(*arguments, data: bytes | None = None) -> bytes:
    return subprocess.run([*FFMPEG, *map(str, arguments)], input=data, stdout=subprocess.PIPE, check=True).stdout


def save(path: Path, x: np.ndarray, options: str = "", rate: int = RATE) -> Path:
    """Through FFmpeg, with `x` as its input 0."""
    path.parent.mkdir(parents=True, exist_ok=True)
    channels = 1 if x.ndim == 1 else x.shape[1]
    source = f"-f f32le -ar {rate} -ac {channels} -i -"
    ffmpeg(*source.split(), *options.split(), f"file:{path}", data=np.float32(x).tobytes())
    return path


def film(path: Path, x: np.ndarray, options: str = "", fps: str = "25", size: str = "64x36") -> Path:
    picture = f"-f lavfi -i testsrc=size={size}:rate={fps}:duration={len(x) / RATE}"
    return save(path, x, f"{picture} -c:v libx264 -preset ultrafast -pix_fmt yuv420p -aac_coder fast {options}")


def broadcast_wav(path: Path, x: np.ndarray, start_s: float, names: tuple[str, ...] = ()) -> Path:
    """As a field recorder writes: a time of day, and track names in an iXML chunk after the sound."""
    save(path, x, f"-c:a pcm_s24le -write_bext 1 -metadata time_reference={round((36000 + start_s) * RATE)}")
    tracks = "".join(
        f"<TRACK><INTERLEAVE_INDEX>{i}</INTERLEAVE_INDEX><NAME>{name}</NAME></TRACK>" for i, name in enumerate(names, 1)
    )
    xml = f"<BWFXML><TRACK_LIST>{tracks}</TRACK_LIST></BWFXML>".ljust(2000).encode()
    body = path.read_bytes()[8:] + b"iXML" + struct.pack("<I", len(xml)) + xml
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


class Synced:
    """The results in one folder."""

    def __init__(self, out: Path):
        self.out = out
        self.report = json.loads((out / "sync.json").read_text())
        self.tracks = self.report["tracks"]

    def __getitem__(self, path: Path) -> dict:
        [track] = [t for t in self.tracks if t["input"] == str(path)]
        return track

    def start_s(self, path: Path) -> float:
        return self[path]["segments"][0]["anchors"][0][1]

    def end_s(self, path: Path) -> float:
        return self[path]["segments"][-1]["anchors"][-1][1]

    def stem(self, path: Path, start_s: float, end_s: float) -> np.ndarray:
        """Part of an input's stem, a column for each channel."""
        first, end = (
            round((t - self.report["timeline_start_s"]) * self.report["sample_rate"]) for t in (start_s, end_s)
        )
        return sf.read(self.out / self[path]["stem"], start=first, stop=end, dtype="float32", always_2d=True)[0]

    def microphones(self) -> list[str]:
        return [microphone["name"] for microphone in self.report["microphones"]]


def match_db(got: np.ndarray, wanted: np.ndarray) -> float:
    """How alike two signals at RATE are below 3 kHz, which every rate and codec here keeps."""
    low = signal.butter(14, 3000, fs=RATE, output="sos")
    wanted, error = (signal.sosfilt(low, x) for x in (wanted, got.reshape(wanted.shape) - wanted))
    return float(10 * np.log10(np.sum(wanted**2) / (np.sum(error**2) + 1e-30)))
