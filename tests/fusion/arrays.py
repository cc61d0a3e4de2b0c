"""Microphone arrays in simulated rooms, with talkers at known places."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

from tests.shoots.conversation import converse
from tests.sync.make_takes import RATE, Room

SQUARE = 0.02285 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])


def hear(room: Room, dry, talkers, microphones, rng, snr_db: float = 35) -> np.ndarray:
    """A column for each microphone, at 48 kHz."""
    heard = np.stack(
        [
            signal.oaconvolve(np.array(dry), np.array([room.response(t, m, rng) for t in talkers]), axes=1).sum(axis=0)
            for m in microphones
        ],
        axis=1,
    )[: len(dry[0])]
    heard += rng.normal(size=heard.shape) * heard.std() * 10 ** (-snr_db / 20)
    return (0.5 * heard / np.abs(heard).max()).astype(np.float32)


def array_text(positions, head: str = "") -> str:
    tables = (f"[[microphone]]\nchannel = {n}\nposition = {list(map(float, p))}\n" for n, p in enumerate(positions))
    return f"format = 1\n{head}\n" + "\n".join(tables)


def read_rows(text: str) -> list[dict[str, float]]:
    return [{key: float(value or "nan") for key, value in row.items()} for row in csv.DictReader(io.StringIO(text))]


def toward(azimuth_deg: float, elevation_deg: float) -> np.ndarray:
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    return np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])


def direction_errors(rows, truth) -> np.ndarray:
    """For each true azimuth and elevation, how far the nearest row is off in each, in degrees."""
    found = np.array([[row["azimuth_deg"], row["elevation_deg"]] for row in rows])
    errors = np.abs((found[None] - np.array(truth)[:, None] + 180) % 360 - 180)
    return errors[np.arange(len(truth)), errors.sum(axis=2).argmin(axis=1)]


def speech(seconds: float, talkers: int, rng, at_once: bool = False) -> list[np.ndarray]:
    if at_once:
        return [speech(seconds, 1, rng)[0] for _ in range(talkers)]
    dry = converse(max(seconds, 30), max(talkers, 2), guest=False, crosstalk=False, coughs=False, rng=rng).dry
    first = int(np.argmax(np.abs(sum(dry)) > 0))
    return [x[first : first + int(seconds * RATE)] for x in ([sum(dry)] if talkers == 1 else dry)]


@dataclass
class Take:
    recording: Path
    array: Path
    talkers: np.ndarray
    dry: list[np.ndarray]


def write_take(folder: Path, heard, microphones, talkers, dry, rate: int = RATE) -> Take:
    take = Take(folder / "take.wav", folder / "array.toml", np.array(talkers), dry)
    sf.write(take.recording, signal.resample_poly(heard, rate, RATE), rate, "PCM_16")
    take.array.write_text(array_text(microphones))
    return take


def small_array_take(folder: Path, seed: int, truth, shape=SQUARE, seconds: float = 6, rate: int = 16000) -> Take:
    """Talkers 1.2 m away, who all speak at once."""
    rng = np.random.default_rng(seed)
    room, centre = Room(np.array([6.0, 5.0, 3.0]), 0.4), np.array([2.8, 2.3, 1.2])
    talkers = [centre + 1.2 * toward(*angles) for angles in truth]
    dry = speech(seconds, len(truth), rng, at_once=True)
    return write_take(folder, hear(room, dry, talkers, centre + shape, rng), shape, talkers, dry, rate)


def walled_take(folder: Path, seed: int, dry) -> Take:
    """Six microphones on the walls of a large and lively room, and one source far from them all."""
    rng = np.random.default_rng(seed)
    room = Room(np.array([8.0, 6.0, 3.0]), 0.6)
    microphones = rng.uniform([0.3, 0.3, 0.6], room.size - 0.3, (6, 3))
    microphones[range(6), [0, 0, 1, 1, 1, 1]] = [0.05, 7.95, 0.05, 5.95, 0.05, 5.95]
    seats = rng.uniform([2.5, 2, 1.1], [5.5, 4, 1.7], (1, 3))
    return write_take(folder, hear(room, dry, seats, microphones, rng), microphones, seats, dry, 16000)


def spread_take(
    folder: Path, seed: int, talkers: int = 2, seconds: float = 24, tape_error_m: float = 0, count: int = 6
) -> Take:
    """Microphones around a room whose reverberation time is 0.4 s, and talkers who take turns."""
    rng = np.random.default_rng(seed)
    room = Room(rng.uniform([5, 4, 2.6], [7, 5.5, 3.2]), 0.4)
    angles = np.arange(count) * 2 * np.pi / count + rng.uniform(-0.3, 0.3, count)
    heights = rng.permutation(np.linspace(0.2, 0.85, 6)) if count == 6 else np.resize([0.25, 0.8], count)
    microphones = np.c_[0.5 + 0.4 * np.cos(angles), 0.5 + 0.4 * np.sin(angles), heights] * room.size
    turns = rng.uniform(0, 2 * np.pi) + np.arange(talkers) * 2 * np.pi / talkers
    seats = np.c_[np.cos(turns), np.sin(turns), 0 * turns] * rng.uniform(0.6, 1.3, (talkers, 1)) + room.size / 2
    seats[:, 2] = rng.uniform(1.1, 1.7, talkers)
    dry = speech(seconds, talkers, rng)
    stated = microphones + rng.normal(size=microphones.shape) * tape_error_m
    return write_take(folder, hear(room, dry, seats, microphones, rng), stated, seats, dry)
