"""Rigs whose timing is known, and measures of what a live run made of them. The benchmark uses them too."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

SPEED_OF_SOUND = 343
SETTLING_S = 10
LOUDSPEAKER = [0, 1.5, 1.5]
LOUDSPEAKER_LATENCY_S = 0.012
# Position, drift in ppm, hidden latency in seconds, and more of the truth.
MICROPHONES = {
    "host": ([-0.8, 0.3, 1.2], 0, 0, ""),
    "guest": ([0.9, -0.4, 1.2], 72, 0.007, ", sample_rate = 44100"),
    "phone": ([0.3, 3, 1.1], -115, 0.16, ", start_s = 1.3, transit_ms = 30, jitter_ms = 40"),
}


def take_rig(take: Path, folder: Path) -> Path:
    """Plays a take's two files in real time, started by hand: the second is 0.15 s off."""
    start_s = json.loads((take / "truth.json").read_text())["tracks"][1]["segments"][0]["anchors"][0][1] + 0.15
    text = 'format = 1\npace = "fastest"\ndelay_ms = 500\n'
    for name, at_s in (("a", max(0, -start_s)), ("b", max(0, start_s))):
        text += f'[[source]]\nname = "{name}"\nkind = "file"\nfile = "{take / name}.wav"\nstart_s = {at_s}\n'
    (folder / "take.toml").write_text(text)
    return folder / "take.toml"


@dataclass(frozen=True)
class LiveScore:
    lock_s: float  # after the two began to share sound
    p95_us: float  # from 10 s after the lock


def placed(segments: list[dict], times: np.ndarray) -> np.ndarray:
    """Room time for each source time; NaN outside every segment."""
    out = np.full(len(times), np.nan)
    for segment in segments:
        source, room = np.array(segment["anchors"]).T
        inside = (times >= source[0]) & (times <= source[-1])
        out[inside] = np.interp(times[inside], source, room)
    return out


def source_in(out: Path, name: str) -> dict:
    return next(
        source for source in json.loads((out / "receipt.json").read_text())["sources"] if source["name"] == name
    )


def score_take(take: Path, out: Path) -> LiveScore:
    """By the map that the stem was made along as it was played. Time missing from it counts as an error."""
    truth = json.loads((take / "truth.json").read_text())["tracks"][1]
    found = json.loads((out / "sync.json").read_text())["tracks"][1]
    locked_s = source_in(out, "b")["locked_at_s"]
    assert locked_s is not None, "it never locked"
    times = np.arange(0, sf.info(take / "b.wav").duration - 0.1, 0.02)
    true_s = placed(truth["segments"], times)
    judged = (true_s > locked_s + SETTLING_S) & (true_s < sf.info(take / "a.wav").duration - 0.1)
    errors = np.nan_to_num(placed(found["segments"], times) - true_s, nan=1)[judged]
    errors -= np.clip(np.median(errors), *truth["forgiven_offset_s"])
    return LiveScore(locked_s - max(0, true_s[0]), 1e6 * float(np.quantile(np.abs(errors), 0.95)))


def quiet_rig(folder: Path, mode: str = "passive", simulation: str = "", more: str = "", seed: int = 1) -> Path:
    """Three microphones and a loudspeaker, in a room where nobody talks unless `simulation` says so."""
    text = f'format = 1\npace = "fastest"\n[timing]\nmode = "{mode}"\n[simulation]\nseed = {seed}\n{simulation}\n'
    text += f'[[loudspeaker]]\nname = "monitor"\nposition = {LOUDSPEAKER}\n'
    text += f"truth = {{ drift_ppm = 31, latency_ms = {1e3 * LOUDSPEAKER_LATENCY_S} }}\n"
    for name, (position, ppm, latency_s, truth) in MICROPHONES.items():
        text += f'[[source]]\nname = "{name}"\nkind = "simulated"\nposition = {position}\n'
        text += f"truth = {{ drift_ppm = {ppm}, latency_ms = {1e3 * latency_s}{truth} }}\n"
    (folder / "quiet.toml").write_text(text + more)
    return folder / "quiet.toml"


def true_delay_s(name: str) -> float:
    position, _, latency_s, _ = MICROPHONES[name]
    return (
        LOUDSPEAKER_LATENCY_S + latency_s + float(np.linalg.norm(np.subtract(position, LOUDSPEAKER))) / SPEED_OF_SOUND
    )


def clock_error_us(out: Path, name: str, from_s: float) -> float:
    """The worst distance of a source's map from true simultaneity."""
    track = next(track for track in json.loads((out / "sync.json").read_text())["tracks"] if track["input"] == name)
    times = np.arange(from_s, track["duration_s"] - 0.1, 0.02)
    start_s = 1.3 if name == "phone" else 0
    return 1e6 * float(
        np.abs(placed(track["segments"], times) - start_s - times / (1 + MICROPHONES[name][1] * 1e-6)).max()
    )


def calls_over_noise_db(path: Path, from_s: float) -> float:
    """The calls' band against the white noise above it, which no change of gain alters."""
    sound, rate = sf.read(path, always_2d=True)
    hz, power = signal.welch(sound[int(from_s * rate) :, 0], rate, nperseg=1024)
    return float(10 * np.log10(power[(hz > 2100) & (hz < 9300)].mean() / power[(hz > 11000) & (hz < 15000)].mean()))


def cancelled_db(out: Path, from_s: float) -> float:
    """Against the microphone that hears the least of the calls."""
    before = min(calls_over_noise_db(out / f"{name}.wav", from_s) for name in MICROPHONES)
    return before - calls_over_noise_db(out / "mix.wav", from_s)


def calibration_of(rig: Path) -> dict:
    return json.loads(max(rig.with_suffix(".calibrations").glob("*/calibration.json")).read_text())


def calibration_rig(folder: Path, snr_db: float, more: str = "") -> Path:
    """Each first echo is half as loud again as its direct sound. The SNR is that of the guest's direct sound."""
    metres = np.linalg.norm(np.subtract(MICROPHONES["guest"][0], LOUDSPEAKER))
    sweeps_db = -18 + 10 * np.log10(0.7 / 2) - 20 * np.log10(metres)
    return quiet_rig(folder, simulation=f"echo = 1.5\nnoise_db = {sweeps_db - snr_db}", more=more)


def delay_error_us(rig: Path) -> float:
    """The worse of the two local microphones'. Only its arrivals tell the phone's time."""
    delays_s = {path["source"]: path["delay_s"] for path in calibration_of(rig)["paths"]}
    return 1e6 * max(abs(delays_s[name] - true_delay_s(name)) for name in ("host", "guest"))
