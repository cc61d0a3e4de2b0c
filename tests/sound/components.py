"""Recordings whose every talker is known apart at every microphone, and how well a stem keeps only its own."""

import json
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from unittest import mock

import numpy as np
import soundfile as sf
from scipy import signal

from tests.rig.timing_rigs import take_rig
from tests.shoots.conversation import SPEECH
from tests.sync import make_takes
from tests.sync.make_takes import LEAD_S, RATE, SOUND_M_S, Room


@dataclass
class Microphone:
    samples: np.ndarray
    bleed: np.ndarray  # the part of the samples that the other talkers made

    @property
    def wanted(self) -> np.ndarray:
        """Its own talker and its own noise."""
        return self.samples - self.bleed

    def improvement_db(self, stem: np.ndarray, during: slice | np.ndarray) -> float:
        """The rise in signal-to-interference ratio, where any change to what is wanted counts as interference."""
        return power_db(self.bleed[during]) - power_db((stem - self.wanted)[during])

    def alone(self) -> np.ndarray:
        """The samples of each whole second in which its own talker is far above the others."""
        wanted, bleed = (
            np.square(x[: len(x) // RATE * RATE]).reshape(-1, RATE).sum(1) for x in (self.wanted, self.bleed)
        )
        return np.flatnonzero(np.repeat(wanted > 1000 * bleed, RATE))

    def harm_db(self, stem: np.ndarray) -> float:
        """The change to its own talker, against their level, while they speak alone."""
        alone = self.alone()
        return power_db((stem - self.wanted)[alone]) - power_db(self.wanted[alone])


def power_db(x: np.ndarray) -> float:
    return float(10 * np.log10(np.mean(np.square(x), dtype=np.float64) + 1e-30))


def gain_db(before: np.ndarray, after: np.ndarray, hz: list[float]) -> np.ndarray:
    bins, spectra = signal.welch([before, after], RATE, nperseg=4096)
    return np.interp(hz, bins, 10 * np.log10(spectra[1] / spectra[0]))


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
        parts = [
            signal.oaconvolve(x, room.response(spot, at, rng))[:length] for x, spot in zip(dry, spots, strict=True)
        ]
        # Aligned as `sync` would: on the direct sound of one talker, or somewhere between those of several.
        early = round(np.linalg.norm(spots - at, axis=1) @ shares / SOUND_M_S * RATE)
        microphones.append(coloured([np.roll(part, -early) for part in parts], own, rng))
    return microphones


def read(path: Path) -> np.ndarray:
    return sf.read(path, dtype="float32")[0]


def write(folder: Path, microphones: list[Microphone]) -> list[Path]:
    paths = [folder / f"{ascii_lowercase[k]}.wav" for k in range(len(microphones))]
    for path, microphone in zip(paths, microphones, strict=True):
        sf.write(path, microphone.samples, RATE, "FLOAT")
    return paths


class ReferenceTake:
    """The reference take `two-talkers`, made by its own generator while we note what each talker adds to it."""

    def __init__(self, folder: Path, seed: int):
        calls = []

        def convolve(x, response, *mode):
            calls.append((response, signal.oaconvolve(x, response, *mode)))
            return calls[-1][1]

        with mock.patch.object(make_takes, "signal", mock.Mock(wraps=signal, oaconvolve=convolve)):
            make_takes.build("two-talkers", Namespace(seed=seed, out_dir=folder, speech=SPEECH))
        self.inputs = [folder / "two-talkers" / name for name in ("a.wav", "b.wav")]
        self.tracks = json.loads((folder / "two-talkers/truth.json").read_text())["tracks"]
        self.origin_s = np.floor(min(track["segments"][0]["anchors"][0][1] for track in self.tracks)) - LEAD_S
        self.heard, self.bleed = [], []
        for own in (0, 1):  # For each microphone: the two talkers through the room, then their sum through its colour.
            other, (colour, heard) = calls[3 * own + 1 - own][1], calls[3 * own + 2]
            self.heard.append(heard)
            self.bleed.append(signal.oaconvolve(other[: len(heard)], colour, "same"))

    def separating_rig(self) -> Path:
        rig = take_rig(self.inputs[0].parent, self.inputs[0].parent)
        rig.write_text(rig.read_text() + "[mix]\nseparate = true\n")
        return rig

    def microphone(self, own: int, out: Path) -> Microphone:
        """A stem that was written to `out`, with its bleed moved along the same map."""
        report = json.loads((out / "sync.json").read_text())
        track = report["tracks"][own]
        stem = read(out / track["stem"])
        anchors = np.concatenate([segment["anchors"] for segment in track["segments"]])
        timeline_s = report["timeline_start_s"] + np.arange(len(stem)) / RATE
        device_s = np.interp(timeline_s, anchors[:, 1], anchors[:, 0])
        scene_s = np.interp(device_s, *np.transpose(self.tracks[own]["segments"][0]["anchors"]))
        recorded = (anchors[0, 1] < timeline_s) & (timeline_s < anchors[-1, 1])
        heard, bleed = (
            recorded * make_takes.interpolate(x[own], (scene_s - self.origin_s) * RATE)
            for x in (self.heard, self.bleed)
        )
        gain = np.dot(stem.astype(float), heard) / np.dot(heard.astype(float), heard)
        misses = [power_db(second) for second in np.array_split(stem - gain * heard, len(stem) // RATE)]
        assert np.quantile(misses, 0.9) < power_db(stem) - 45, "the components do not add up to the stem"
        return Microphone(stem, gain * bleed)
