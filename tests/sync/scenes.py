"""Scenes with planted truth that the reference takes leave out: moving talkers, damaged recordings and calls."""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import fft, signal

from tests.sync import make_takes
from tests.sync.make_takes import FFMPEG, RATE, SOUND_M_S, Device, Room, interpolate, microphone
from tests.sync.score import convert, segments_of

SPEECH = Path("/usr/share/games/fillets-ng/sound")


@dataclass
class Recording:
    samples: np.ndarray
    scene_s: np.ndarray  # for every STRIDE-th sample; NaN where the recorder made it up
    ppm: float
    rate: int = RATE

    STRIDE = 16

    def _index(self, seconds):
        return round(seconds * self.rate / self.STRIDE)

    def without(self, at_s, seconds):
        first, end = self._index(at_s), self._index(at_s) + self._index(seconds)
        samples = np.delete(self.samples, np.s_[first * self.STRIDE : end * self.STRIDE])
        return replace(self, samples=samples, scene_s=np.delete(self.scene_s, np.s_[first:end]))

    def with_silence(self, at_s, seconds):
        first, count = self._index(at_s), self._index(seconds)
        samples = np.insert(self.samples, first * self.STRIDE, np.zeros(count * self.STRIDE))
        return replace(self, samples=samples, scene_s=np.insert(self.scene_s, first, np.full(count, np.nan)))

    def processed(self, effect):
        return replace(self, samples=effect(self.samples))

    def at_rate(self, rate):
        samples = signal.resample_poly(self.samples, rate, self.rate)
        at = np.arange(0, len(samples), self.STRIDE) * self.rate / rate / self.STRIDE
        return Recording(samples, np.interp(at, np.arange(len(self.scene_s)), self.scene_s), self.ppm, rate)


def record(heard, start_s, seconds, ppm=0.0, wander_ppm=0.0, wander_period_s=900.0):
    own_s = np.arange(0, seconds, Recording.STRIDE / RATE)
    turn = 2 * np.pi / wander_period_s
    scene_s = start_s + own_s / (1 + ppm * 1e-6) + wander_ppm * 1e-6 / turn * np.sin(turn * own_s)
    if ppm == wander_ppm == 0:
        return Recording(heard[round(start_s * RATE) :][: len(own_s) * Recording.STRIDE], scene_s, 0.0)
    count, strided = (len(own_s) - 1) * Recording.STRIDE, np.arange(len(own_s)) * Recording.STRIDE
    blocks = (np.arange(first, min(count, first + 2**22)) for first in range(0, count, 2**22))
    samples = np.concatenate([interpolate(heard, np.interp(block, strided, scene_s) * RATE) for block in blocks])
    return Recording(samples, scene_s[:-1], (own_s[-1] / (scene_s[-1] - scene_s[0]) - 1) * 1e6)


class Scene:
    """Talkers in a simulated room. The first microphone is near the first talker."""

    def __init__(self, seed, seconds, talkers=1):
        self.rng = rng = np.random.default_rng(seed)
        self.room = Room(rng.uniform([5, 4, 2.6], [8, 6, 3.4]), rng.uniform(0.3, 0.6))
        self.spots = [self.room.place(self.room.size * [0.5, 0.5, 0.45], 0.8, rng)]
        self.spots += [self.room.place(self.spots[0], 1.5, rng) for _ in range(talkers - 1)]
        self.voices = make_takes.voices(SPEECH, rng)
        self.dry = make_takes.talk(self.voices[:talkers], int(seconds * RATE), rng)
        self.near = self.place(0.4)

    def place(self, distance_m):
        return self.room.place(self.spots[0], distance_m, self.rng)

    def lead_s(self, mic):
        """How much earlier than the near microphone `mic` hears the first talker."""
        return (np.linalg.norm(self.spots[0] - self.near) - np.linalg.norm(self.spots[0] - mic)) / SOUND_M_S

    def colour(self, heard, snr_db=35):
        return microphone(heard, Device(0, 0, snr_db=snr_db), False, self.rng)

    def hear(self, mic, snr_db=35, sway_m=None):
        """`sway_m(times, talker)` moves each talker along a line."""
        heard = np.zeros(len(self.dry[0]), np.float32)
        for talker, (dry, spot) in enumerate(zip(self.dry, self.spots, strict=True)):
            if sway_m:
                heard += self._hear_moving(dry, spot, mic, lambda times, talker=talker: sway_m(times, talker))
            else:
                heard += signal.oaconvolve(dry, self.room.response(spot, mic, self.rng))[: len(dry)]
        return self.colour(heard, snr_db)

    def _hear_moving(self, dry, spot, mic, sway_m):
        """Blocks of 21 ms, each through the response of the nearest of many positions. The diffuse tail, which
        has no geometry, turns from one random tail into another every 4 cm."""
        hop, early, size, step_m = 1024, int(0.052 * RATE), 8192, 0.002
        blocks = np.lib.stride_tricks.sliding_window_view(np.pad(dry, (0, 2 * hop)), 2 * hop)[::hop]
        where_m = sway_m((np.arange(len(blocks)) + 1) * hop / RATE)
        steps, chosen = np.unique(np.rint(where_m / step_m), return_inverse=True)
        along = (self.near - self.spots[0]) / np.linalg.norm(self.near - self.spots[0])
        responses = [self.room.response(spot + along * step * step_m, mic, self.rng) for step in steps]
        spectra = fft.rfft(np.array(responses)[:, :early], size)
        heard = np.zeros(len(dry) + size + 2 * hop, np.float32)
        window = signal.windows.hann(2 * hop, sym=False).astype(np.float32)
        for i, block in enumerate(blocks):
            heard[i * hop : i * hop + size] += fft.irfft(fft.rfft(block * window, size) * spectra[chosen[i]])
        phase = np.repeat(where_m.astype(np.float32), hop)[: len(dry)] * np.float32(np.pi / 2 / 0.04)
        for share in (np.cos, np.sin):
            tail = self.room.response(spot, mic, self.rng)
            tail[:early] = 0
            heard[: len(dry)] += signal.oaconvolve(dry * share(phase), tail)[: len(dry)]
        return heard[: len(dry)]


def automatic_gain(x):
    level = signal.lfilter([1e-4], [1, -0.9999], np.square(x)) ** 0.5
    return np.clip(0.08 * x / (level + 0.05 * level.max()), -1, 1)


def noise_gate(x):
    level = signal.lfilter([2e-3], [1, -0.998], np.abs(x))
    return x * (level > 0.1 * np.percentile(level, 95))


def delayed_by_jumps(x, rng, hold_s):
    """`x` as a jitter buffer plays it: between 100 and 400 ms late, by an amount that changes every so often."""
    out, at = np.zeros_like(x), RATE // 2
    while at < len(x):
        end, late = min(len(x), at + int(rng.uniform(*hold_s) * RATE)), int(rng.uniform(0.1, 0.4) * RATE)
        out[at:end] = x[at - late : end - late]
        at = end
    return out


@dataclass
class Synced:
    """One input as the program placed it."""

    recording: Recording
    track: dict

    @property
    def segments(self):
        return segments_of(self.track)

    def errors_s(self, guard_s=0.03):
        """Reference time less scene time, every 10 ms that is `guard_s` clear of a splice."""
        recording = self.recording
        step_s = recording.STRIDE / recording.rate
        own_s = np.arange(len(recording.scene_s)) * step_s
        clear = np.ones(len(own_s), bool)
        for splice in np.flatnonzero(~(np.abs(np.diff(recording.scene_s) - step_s) < step_s / 2)):
            clear[max(0, splice - round(guard_s / step_s)) : splice + round(guard_s / step_s) + 2] = False
        chosen = np.flatnonzero(clear)[1 : -1 : round(0.01 / step_s)]
        return convert(self.segments, own_s[chosen]) - recording.scene_s[chosen]


def synchronise(fieldloom, folder, *recordings, expect=0, codecs=None):
    """Runs `fieldloom sync` with the first recording as the reference. `codecs` maps an index to FFmpeg options."""
    paths = []
    for i, recording in enumerate(recordings):
        paths.append(folder / f"{'abcdefgh'[i]}.wav")
        sf.write(paths[-1], recording.samples, recording.rate, "FLOAT")
        if i in (codecs or {}):
            paths[-1] = paths[-1].with_suffix(".ogg")
            subprocess.run([*FFMPEG, "-i", paths[-1].with_suffix(".wav"), *codecs[i].split(), paths[-1]], check=True)
    fieldloom("sync", *paths, "--out", folder / "out", expect=expect)
    tracks = {track["input"]: track for track in json.loads((folder / "out/sync.json").read_text())["tracks"]}
    return [Synced(recording, tracks[str(path)]) for recording, path in zip(recordings, paths, strict=True)]
