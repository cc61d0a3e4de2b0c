"""Writes rigs, and reads what the live room made of them."""

import json
import math
import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile as sf

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/rigs/simulated.toml"
SOUND_M_S = 343.0
TALKER = [0, 0, 1.2]


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)


def write_rig(path: Path, sources: list, **keys: object) -> Path:
    """A rig on the simulated clock, with one talker, unless `keys` say otherwise."""
    keys = {"format": 1, "pace": "fastest", "simulation": {"talkers": [TALKER]}} | keys
    lines = [f"{key} = {toml_value(value)}" for key, value in keys.items()]
    for source in sources:
        lines += ["[[source]]", *(f"{key} = {toml_value(value)}" for key, value in source.items())]
    path.write_text("\n".join(lines) + "\n")
    return path


def microphone(name: str, turn: float = 0, faults: Iterable[dict] = (), **truth: object) -> dict:
    """One metre from the talker, so that its sound and every other's are simultaneous."""
    position = [math.cos(turn), math.sin(turn), TALKER[2]]
    return {"name": name, "kind": "simulated", "position": position, "truth": truth, "fault": list(faults)}


def camera(name, **keys):
    truth = {"sound": False, "picture": True} | keys.pop("truth", {})
    return {"name": name, "kind": "simulated", "size": [192, 108], "truth": truth} | keys


def write_night_rig(path: Path) -> Path:
    """Cheap enough to run for hours: two microphones at a low rate, of which one is replugged, and a small webcam."""
    replugs = [{"kind": "unplug", "at_s": at_s, "seconds": 3} for at_s in range(60, 8 * 3600, 600)]
    sources = [
        microphone("a", sample_rate=16000),
        microphone("b", 2, replugs, sample_rate=16000, drift_ppm=90, transit_ms=20, jitter_ms=30),
        camera("webcam", size=[32, 18], fps=5),
    ]
    return write_rig(path, sources, sample_rate=16000)


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sync = json.loads((folder / "sync.json").read_text())
        self.receipt = json.loads((folder / "receipt.json").read_text())
        self.tracks = {track["input"]: track for track in self.sync["tracks"]}
        self.sources = {source["name"]: source for source in self.receipt["sources"]}

    def stem(self, name):
        return sf.read(self.folder / f"{name}.wav", dtype="float32")[0]

    def lag_s(self, a, b, from_s, to_s):
        """By how much stem B is later than stem A, from the phase of their direct sound."""
        rate = self.sync["sample_rate"]
        x, y = (self.stem(name)[int(from_s * rate) : int(to_s * rate)] for name in (a, b))
        window = np.hanning(len(x))
        cross = np.fft.rfft(y * window) * np.fft.rfft(x * window).conj()
        hz = np.fft.rfftfreq(len(x), 1 / rate)
        cross = np.where((hz > 300) & (hz < 10000), cross / (np.abs(cross) + 1e-30), 0)
        whole = (int(np.argmax(np.fft.irfft(cross, len(x)))) + len(x) // 2) % len(x) - len(x) // 2
        lags = (whole + np.linspace(-1, 1, 81)) / rate
        return lags[np.argmax([np.real(cross @ np.exp(2j * np.pi * hz * lag)) for lag in lags])]


def pictures(film, width=96, height=54):
    """Every frame's luma."""
    command = ["ffmpeg", "-v", "error", "-i", film, "-vf", f"scale={width}:{height}:flags=area", "-pix_fmt", "gray"]
    data = subprocess.check_output([*command, "-fps_mode", "passthrough", "-f", "rawvideo", "-"])
    return np.frombuffer(data, np.uint8).reshape(-1, height, width)


def times_taken_s(film):
    """A simulated camera writes the true time along the bottom of each picture."""
    cells = pictures(film)[:, -1, 2::4] > 128
    return cells @ 2.0 ** np.arange(24) / 1000


def decoded_s(path, stream):
    """How much of a file's first sound ("a") or picture ("v") FFmpeg decodes, with no complaint."""
    entries = ["-select_streams", stream, "-show_entries", "frame=pts_time", "-of", "json"]
    done = subprocess.run(["ffprobe", "-v", "error", *entries, path], capture_output=True, text=True, check=True)
    assert not done.stderr
    times = [float(frame["pts_time"]) for frame in json.loads(done.stdout)["frames"]]
    assert abs(times[0]) < 0.03
    return times[-1]


# The webcam's frames slip by a whole one against the program's every 7 s.
WEBCAM_FPS = 29.85
WEBCAM_TRUTH = {"drift_ppm": 120, "latency_ms": 90, "jitter_ms": 25, "start_s": 0.011}
WEBCAM_SOURCES = [microphone("mic", drift_ppm=-80), camera("webcam", latency_ms=90, fps=WEBCAM_FPS, truth=WEBCAM_TRUTH)]
WEBCAM_LIMIT = 0.5


def webcam_errors(folder: Path) -> np.ndarray:
    """How far each picture of the program was taken from its sound, in the webcam's frames."""
    stamped_s = times_taken_s(folder / "program.mp4")
    # A picture tells its time in whole milliseconds, which names the frame, and the truth has each frame's exact time.
    start_s, frame_s = WEBCAM_TRUTH["start_s"], 1 / WEBCAM_FPS / (1 + WEBCAM_TRUTH["drift_ppm"] * 1e-6)
    taken_s = start_s + np.round((stamped_s - start_s) / frame_s) * frame_s
    assert np.abs(taken_s - stamped_s).max() < 0.000501
    return np.abs(taken_s - np.arange(len(taken_s)) / 30 / (1 - 80e-6)) / frame_s
