"""Recordings whose every talker is known apart at every microphone, and how well a stem keeps only its own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

from tests.sync import make_takes
from tests.sync.make_takes import RATE, SOUND_M_S, Room
from tests.sync.scenes import SPEECH


@dataclass
class Microphone:
    samples: np.ndarray
    bleed: np.ndarray  # the part of the samples that the other talkers made

    @property
    def wanted(self) -> np.ndarray:
        """Its own talker and its own noise."""
        return self.samples - self.bleed

    def improvement_db(self, stem: np.ndarray) -> float:
        """By how much the signal-to-interference ratio rose, where any change to what is wanted counts as interference."""
        return power_db(self.bleed) - power_db(stem - self.wanted)


def power_db(x: np.ndarray) -> float:
    return float(10 * np.log10(np.mean(np.square(x), dtype=np.float64) + 1e-30))


def coloured(parts: list[np.ndarray], own: int, rng: np.random.Generator) -> Microphone:
    """A microphone like those of the reference takes: its own colour, noise 35 dB down, and any gain."""
    hz = np.linspace(0, RATE / 2, 513)
    gain = 10 ** (np.interp(np.log2(hz + 1), np.arange(6, 15), rng.uniform(-5, 5, 9)) / 20)
    colour = signal.firwin2(511, hz, gain * np.interp(hz, [18500, 19800], [1, 0]), fs=RATE).astype(np.float32)
    bleed = sum((part for talker, part in enumerate(parts) if talker != own), np.zeros_like(parts[0]))
    heard = np.sum(parts, axis=0)
    heard += rng.standard_normal(len(heard), np.float32) * make_takes.rms(heard) * 10 ** (-35 / 20)
    heard, bleed = (signal.oaconvolve(x, colour, "same") for x in (heard, bleed))
    scale = rng.uniform(0.1, 0.8) / float(np.abs(heard).max())
    return Microphone(heard * scale, bleed * scale)


def conversation(
    seed: int, talkers: int, seconds: float, crosstalk_from_s: float | None = None, distances_m: tuple[float, ...] = ()
) -> list[Microphone]:
    """Talkers around a table take turns, and from `crosstalk_from_s` on all speak at once.

    Microphone k is 15 to 30 cm from talker k, or at `distances_m[k]`. Any beyond the talkers stand off from the first.
    """
    rng = np.random.default_rng([seed, talkers])
    room = Room(rng.uniform([5, 4, 2.6], [8, 6, 3.4]), rng.uniform(0.3, 0.6))
    turns = rng.uniform(0, 7) + 2 * np.pi * np.arange(talkers) / talkers
    spots = room.size * [0.5, 0.5, 0.4] + rng.uniform(0.7, 1) * np.c_[np.cos(turns), np.sin(turns), 0 * turns]
    voices = make_takes.voices(SPEECH, rng)
    length = int(seconds * RATE)
    calm = length if crosstalk_from_s is None else int(crosstalk_from_s * RATE)
    dry = make_takes.talk([voices[k % 2] for k in range(talkers)], calm, rng)
    if calm < length:
        dry = [np.r_[x, make_takes.talk([voices[k % 2]], length - calm, rng)[0]] for k, x in enumerate(dry)]
    shares = np.random.default_rng(seed).dirichlet(np.ones(talkers))
    microphones = []
    for own, distance_m in enumerate(distances_m or rng.uniform(0.15, 0.3, talkers)):
        at = room.place(spots[own if own < talkers else 0], distance_m, rng)
        parts = [signal.oaconvolve(x, room.response(spot, at, rng))[:length] for x, spot in zip(dry, spots, strict=True)]
        # Aligned as `sync` would: on the direct sound of one talker, or somewhere between those of several.
        early = round(np.linalg.norm(spots - at, axis=1) @ shares / SOUND_M_S * RATE)
        microphones.append(coloured([np.roll(part, -early) for part in parts], own, rng))
    return microphones


def write(folder: Path, microphones: list[Microphone]) -> list[Path]:
    paths = [folder / f"{'abcdefgh'[k]}.wav" for k in range(len(microphones))]
    for path, microphone in zip(paths, microphones, strict=True):
        sf.write(path, microphone.samples, RATE, "FLOAT")
    return paths
