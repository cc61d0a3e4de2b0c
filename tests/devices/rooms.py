"""Runs a live room, looks at it through its server, and measures its stems against the truth."""

import functools
import json
import signal
import time
import urllib.request
from pathlib import Path

import numpy as np
import soundfile as sf

from tests.files.recordings import RATE, scene
from tests.live.hosts import PATIENCE_S, Background
from tests.sync.make_takes import TAPS, interpolate

LOCKED_US = 10  # Half a sample.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def write_rig(folder: Path, sources: dict[str, dict], head="", tail="", server="") -> Path:
    """Its server takes a free port on loopback."""
    text = f"format = 1\n{head}\n[server]\nport = 0\n{server}\n[program]\nsize = [64, 36]\nfps = 2\n{tail}\n"
    for name, keys in sources.items():
        text += "[[source]]\n" + "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in ({"name": name} | keys).items()
        )
    (folder / "rig.toml").write_text(text)
    return folder / "rig.toml"


class Room(Background):
    def __init__(self, program, rig: Path, env=None, record=True, video=False):
        self.out = rig.parent / "out"
        options = (["--out", self.out] if record else []) + (["--device", "cpu"] if video else ["--no-video"])
        super().__init__(program, rig.parent, "room", rig, "--headless", *options, env=env, link=False)
        self.dashboard = self.expect(r"the dashboard is at (\S+)\n")[1]
        self.node_url = self.expect(r"'fieldloom node', and is given (\S+)\n")[1]
        self.phone_url = self.expect(r"a phone joins at (\S+)\n")[1]

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.kill()
        self.process.wait()

    def status(self) -> dict:
        with DIRECT.open(self.dashboard.replace("/?", "/status?"), timeout=PATIENCE_S) as response:
            return json.load(response)

    def sources(self) -> dict[str, dict]:
        return {source["name"]: source for source in self.status()["sources"]}

    def now_s(self) -> float:
        """The room time of what is happening, which leaves the room one delay later."""
        status = self.status()
        return status["room_time_s"] + status["delay_s"]

    def until(self, condition, patience_s=40) -> dict[str, dict]:
        deadline = time.monotonic() + patience_s
        while not condition(sources := self.sources()):
            assert time.monotonic() < deadline, f"{sources}\n{self.log}"
            time.sleep(0.1)
        return sources

    def until_held(self, hold: str, *names: str) -> dict[str, dict]:
        def is_held(source):
            return source and source["hold"] == hold and not source["in_gap"]

        return self.until(lambda sources: all(is_held(sources.get(name)) for name in names))

    def run_for(self, seconds: float) -> tuple[float, float]:
        """Returns the stretch of room time that left meanwhile."""
        start_s = self.status()["room_time_s"]
        self.until(lambda _: self.status()["room_time_s"] > start_s + seconds)
        return start_s, start_s + seconds

    def settle(self, hold: str, *names: str, after_s=1.0) -> tuple[float, float]:
        """Waits until they are held so, and that much longer. Returns the stretch of room time that follows.
        A busy machine may starve one of them, so it tries again after a long gap, if the room reports it."""
        for _ in range(3):
            before = self.until_held(hold, *names)
            start_s, end_s = self.run_for(after_s + 1.5)
            after = self.sources()
            if all(after[name]["gap_s"] - before[name]["gap_s"] < 0.3 for name in names):
                break
        return start_s + after_s, end_s

    def finish(self):
        self.last = self.sources()
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(PATIENCE_S) == 0, self.log

    def stem(self, name: str, stretch: tuple[float, float]) -> np.ndarray:
        (path,) = self.out.rglob(f"{name}.wav")
        return sf.read(path, start=round(stretch[0] * RATE), stop=round(stretch[1] * RATE), always_2d=True)[0][:, 0]

    def error_us(self, name: str, reference: str, stretch: tuple[float, float], percentile=50) -> float:
        return error_us(self.stem(name, stretch), self.stem(reference, stretch), percentile)


@functools.cache
def recorded(from_s: float, ppm: float, rate=RATE, seconds=30) -> np.ndarray:
    """The scene, as a device whose clock runs that fast records it."""
    return interpolate(scene(), TAPS + RATE * (from_s + np.arange(seconds * rate) / rate / (1 + ppm * 1e-6)))


def lag_us(sound: np.ndarray, reference: np.ndarray) -> float:
    """By how much `sound` is late: the peak of their correlation, and the slope of the phase that is left."""
    size = 2 * len(sound)
    cross = np.fft.rfft(sound, size) * np.conj(np.fft.rfft(reference, size))
    whole = (np.argmax(np.fft.irfft(cross)) + size // 2) % size - size // 2
    turn = 2 * np.pi * np.arange(len(cross)) / size
    weight = np.abs(cross) * (turn < 1.2)
    left = np.angle(cross * np.exp(1j * turn * whole))
    return 1e6 / RATE * (whole - np.sum(weight * turn * left) / np.sum(weight * turn**2))


def error_us(sound: np.ndarray, reference: np.ndarray, percentile=50) -> float:
    """Over quarter seconds. Tests take the median, because on a busy machine PipeWire and Chromium lose a cycle now and
    then. A quarter second in which either is silent counts as wrong."""
    count = min(len(sound), len(reference)) // (RATE // 4)
    pieces = zip(*(x[: count * (RATE // 4)].reshape(count, -1) for x in (sound, reference)), strict=True)
    errors = [abs(lag_us(a, b)) if a.any() and b.any() else np.inf for a, b in pieces]
    return float(np.percentile(errors, percentile, method="higher"))
