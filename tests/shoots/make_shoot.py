"""Build a shoot with planted truth: OUT/cards as it would come back, and OUT/truth.json.

Times are seconds of the scene, whose clock is that of the recorder (or of the first microphone). Each device draws
from its own seed, so adding one leaves the others' files as they were.
"""

import argparse
import json
import subprocess
import tempfile
import zlib
from dataclasses import asdict, dataclass, field, fields
from fractions import Fraction
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import signal

from tests.shoots import pictures
from tests.shoots.conversation import Conversation, converse
from tests.sync.make_takes import FFMPEG, RATE, TAPS, Device, Room, interpolate, microphone


@dataclass
class Plan:
    seed: int = 1
    seconds: float = 60.0
    talkers: int = 2  # in the room, up to 4
    microphones: str = "recorder"  # one file: a mix pair, then each talker; or "separate" devices; or "none"
    close_ups: bool = True  # a camera for each talker, standing beside another talker
    wide: bool = True
    restart: bool = True  # the first close-up stops for 4 s while its talker speaks
    coughs: bool = True
    crosstalk: bool = True
    flashes: bool = True  # one white frame, with a click in the room
    guest: bool = False  # a remote talker, who comes after those in the room
    call: bool = True  # with a guest: the call's recording
    guest_file: bool = True  # with a guest: their own recording
    call_at_host: bool = False  # only the guest is delayed in the call, rather than everyone
    ppm: float = 100.0  # clocks are between half and all of this off
    size: str = "160x90"
    fps: str = "30"  # or a fraction, such as 30000/1001


@dataclass
class Clip:
    """One file. Its second `t` is the scene's second `start_s + t / (1 + ppm * 1e-6)`."""

    path: str  # below cards/
    start_s: float
    seconds: float
    ppm: float = 0.0
    channels: list[int | str] = field(default_factory=list)  # a talker's number, "mix", "camera" or "call"
    camera: int | None = None  # close-ups have their talker's number, the wide one the next; see pictures.WALLS
    flash_frames: list[int] = field(default_factory=list)

    def scene_s(self, own_s):
        return self.start_s + own_s / (1 + self.ppm * 1e-6)

    def own_s(self, scene_s):
        return (scene_s - self.start_s) * (1 + self.ppm * 1e-6)

    def sample(self, heard: np.ndarray) -> np.ndarray:
        """What the device records of a sound that is on the scene's clock."""
        count, heard = int(self.seconds * RATE), np.pad(heard, TAPS)
        blocks = (np.arange(i, min(i + 2**18, count)) / RATE for i in range(0, count, 2**18))
        return np.concatenate([interpolate(heard, self.scene_s(own) * RATE + TAPS) for own in blocks])


@dataclass
class Shoot:
    plan: Plan
    cards: Path
    talk: Conversation
    clips: list[Clip] = field(default_factory=list)
    flashes_s: list[float] = field(default_factory=list)  # each starts a frame of the talker's own camera exactly
    call_delays: list[tuple[float, float]] = field(default_factory=list)  # (from this second, so many seconds)


def suppress_noise(x: np.ndarray) -> np.ndarray:
    """As a call does: whatever is near the steady floor of its frequency is removed."""
    spectrum = signal.stft(x, nperseg=1024)[2]
    power = np.abs(spectrum) ** 2
    floor = 8 * np.percentile(power, 20, axis=1, keepdims=True) + 1e-20
    return signal.istft(spectrum * np.clip(1 - floor / (power + 1e-20), 0.02, 1), nperseg=1024)[1][: len(x)]


class Crew:
    """Sets up the room and makes each device's files."""

    def __init__(self, folder: Path, plan: Plan):
        self.plan, self.fps = plan, Fraction(plan.fps)
        talk = converse(plan.seconds, plan.talkers, plan.guest, plan.crosstalk, plan.coughs, self.rng("talk"))
        self.shoot = Shoot(plan, folder / "cards", talk)
        rng = self.rng("room")
        self.room = Room(rng.uniform([6, 5, 2.6], [8, 6.5, 3.4]), rng.uniform(0.3, 0.6))
        self.table = self.room.size * [0.5, 0.5, 0.42]
        angles = rng.uniform(0, 7) + 2 * np.pi * np.arange(plan.talkers) / plan.talkers
        self.seats = [self.table + rng.uniform(0.7, 1) * np.array([np.cos(a), np.sin(a), 0]) for a in angles]
        self.voices = [x * 10 ** (rng.uniform(-5, 5) / 20) for x in talk.dry]  # some speak up, some do not
        self.clicks = np.zeros_like(talk.dry[0])

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.plan.seed, zlib.crc32(name.encode())])

    def rolling(self, path: str, **more) -> Clip:
        """A clip on a clock of its own, which starts a little late and stops a little early."""
        rng = self.rng(f"clock {path}")
        start_s, ppm = rng.uniform(0.5, 3), rng.choice([-1, 1]) * rng.uniform(0.5, 1) * self.plan.ppm
        clip = Clip(path, start_s, 0, ppm, **more)
        clip.seconds = clip.own_s(self.plan.seconds - rng.uniform(0.2, 1))
        return clip

    def hear(self, name: str, near: np.ndarray, metres: tuple[float, float], sources=None) -> np.ndarray:
        """The room through a microphone that far from `near`, at a gain of its own."""
        rng = self.rng(f"microphone {name}")
        spot = self.room.place(near, rng.uniform(*metres), rng)
        sources = sources or [*zip(self.voices, self.seats, strict=False), (self.clicks, self.table)]
        heard = sum(signal.oaconvolve(x, self.room.response(at, spot, rng))[TAPS : TAPS + len(x)] for x, at in sources)
        return microphone(heard, Device(0, 0, snr_db=40), False, rng) * rng.uniform(0.2, 1)

    def file_for(self, clip: Clip) -> Path:
        self.shoot.clips.append(clip)
        path = self.shoot.cards / clip.path
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def plan_close_ups(self) -> list[list[Clip]]:
        cameras = [
            [self.rolling(f"camera-{'abcd'[k]}/C0001.MP4", channels=["camera"], camera=k)]
            for k in range(self.plan.talkers)
        ]
        turns = [t for t in self.shoot.talk.solos() if t.talker == 0 and t.start_s < self.plan.seconds - 11]
        if self.plan.restart and turns:
            first = cameras[0][0]
            stop_s = min(turns, key=lambda t: abs(t.start_s - self.plan.seconds / 2)).start_s + 2.5
            rest_s = first.seconds - first.own_s(stop_s + 4)
            cameras[0].append(Clip("camera-a/C0002.MP4", stop_s + 4, rest_s, first.ppm, ["camera"], 0))
            first.seconds = first.own_s(stop_s)
        return cameras

    def plant_flashes(self, close_ups: list[list[Clip]]) -> None:
        turns = [t for t in self.shoot.talk.solos() if t.talker < self.plan.talkers and t.end_s - t.start_s > 3]
        click = self.rng("click").normal(size=96) * np.exp(-np.arange(96) / 24) * 40
        for turn in turns[:: -max(1, len(turns) // 4)][::-1]:
            for clip in close_ups[turn.talker]:
                own_s = float(round(clip.own_s(turn.start_s + 1.5) * self.fps) / self.fps)
                if 0 < own_s < clip.seconds - 0.5:
                    self.shoot.flashes_s.append(clip.scene_s(own_s))
                    at = round(clip.scene_s(own_s) * RATE)
                    self.clicks[at : at + len(click)] += click

    def film(self, clip: Clip, heard: np.ndarray, shown: list[int]) -> None:
        count = int(clip.seconds * self.fps)
        clip.seconds = float(count / self.fps)
        numbers = (round(clip.own_s(at) * self.fps) for at in self.shoot.flashes_s)
        clip.flash_frames = [n for n in numbers if 0 <= n < count]
        people = [pictures.poses(self.shoot.talk, k, self.rng(f"poses {k}")) for k in shown]
        times = clip.scene_s(np.arange(count) / float(self.fps))
        with tempfile.NamedTemporaryFile(suffix=".w64") as sound:
            sf.write(sound.name, clip.sample(heard), RATE, "FLOAT")
            options = (
                f"-f rawvideo -pix_fmt rgb24 -s {pictures.WIDTH}x{pictures.HEIGHT} -r {self.plan.fps} -i - "
                f"-i {sound.name} -vf scale=s={self.plan.size}:out_color_matrix=bt709,format=yuv420p,"
                "noise=c0s=2:c0f=t -colorspace bt709 -color_primaries bt709 -color_trc bt709 -threads 1 "
                "-c:v libx264 -preset superfast -g 30 -c:a aac -aac_coder fast -ac 2 -b:a 128k"
            )
            with subprocess.Popen([*FFMPEG, *options.split(), self.file_for(clip)], stdin=subprocess.PIPE) as encoder:
                encoder.stdin.writelines(pictures.frames(clip.camera, people, times, set(clip.flash_frames)))
            assert encoder.returncode == 0

    def record_microphones(self, close: list[np.ndarray]) -> None:
        if self.plan.microphones == "recorder":
            pans = np.linspace(0.3, 0.7, len(close))
            pair = [sum(x * gain for x, gain in zip(close, side, strict=True)) / 2 for side in (pans, 1 - pans)]
            clip = Clip("recorder/TAKE0001.WAV", 0, self.plan.seconds, 0, ["mix", "mix", *range(len(close))])
            sf.write(self.file_for(clip), np.column_stack([*pair, *close]), RATE, "PCM_24")
        for k, heard in enumerate(close if self.plan.microphones == "separate" else []):
            path = f"talker-{k}.wav"
            clip = self.rolling(path, channels=[k]) if k else Clip(path, 0, self.plan.seconds, 0, [0])
            sf.write(self.file_for(clip), clip.sample(heard), RATE, "PCM_24")

    def record_guest(self, close: list[np.ndarray]) -> None:
        guest = self.hear("guest", self.table, (0.15, 0.3), [(self.voices[-1], self.table)])
        if self.plan.guest_file:
            clip = self.rolling("guest.flac", channels=[self.plan.talkers])
            sf.write(self.file_for(clip), clip.sample(guest), RATE, "PCM_16")
        if self.plan.call:
            room, guest = (suppress_noise(0.4 * x / np.abs(x).max()) for x in (sum(close), guest))
            call = room + self.delayed(guest) if self.plan.call_at_host else self.delayed(room + guest)
            clip = self.rolling("call.opus", channels=["call"])
            options = f"-f f32le -ar {RATE} -i - -ar 16000 -c:a libopus -application voip -b:a 16k".split()
            subprocess.run([*FFMPEG, *options, self.file_for(clip)], input=clip.sample(call).tobytes(), check=True)

    def delayed(self, x: np.ndarray) -> np.ndarray:
        """Late by 100 to 400 ms, which jumps every 10 to 30 s."""
        rng, out, at = self.rng("network"), np.zeros(len(x), np.float32), RATE // 2
        while at < len(x):
            end, delay = min(len(x), at + int(rng.uniform(10, 30) * RATE)), int(rng.uniform(0.1, 0.4) * RATE)
            out[at:end] = x[at - delay : end - delay]
            self.shoot.call_delays.append((at / RATE, delay / RATE))
            at = end
        return out


def make_shoot(folder: Path, plan: Plan) -> Shoot:
    crew, everyone = Crew(folder, plan), list(range(plan.talkers))
    close_ups = crew.plan_close_ups()
    if plan.flashes:
        crew.plant_flashes(close_ups)
    close = [crew.hear(f"talker {k}", seat, (0.12, 0.3)) for k, seat in enumerate(crew.seats)]
    crew.record_microphones(close)
    if plan.guest:
        crew.record_guest(close)
    for k, clips in enumerate(close_ups if plan.close_ups else []):
        heard = crew.hear(f"camera {k}", crew.seats[(k + 1) % plan.talkers], (0.5, 0.7))
        for clip in clips:
            crew.film(clip, heard, [k])
    if plan.wide:
        clip = crew.rolling("wide/MVI_0001.MP4", channels=["camera"], camera=plan.talkers)
        crew.film(clip, crew.hear("wide", crew.table, (2.2, 2.4)), everyone)

    shoot = crew.shoot
    truth = {"format": 1, "plan": asdict(plan), "flashes_s": shoot.flashes_s, "call_delays": shoot.call_delays}
    for key, items in {"clips": shoot.clips, "turns": shoot.talk.turns, "coughs": shoot.talk.coughs}.items():
        truth[key] = [asdict(item) for item in items]
    (folder / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
    return shoot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    for option in fields(Plan):
        how = {"action": argparse.BooleanOptionalAction} if option.type is bool else {"type": option.type}
        parser.add_argument(f"--{option.name.replace('_', '-')}", default=option.default, **how)
    options = vars(parser.parse_args())
    print(make_shoot(options.pop("out"), Plan(**options)).cards)


if __name__ == "__main__":
    main()
