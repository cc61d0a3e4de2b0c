"""Drives libobs_host, and reads what it records."""

import json
from dataclasses import dataclass

import numpy as np

from tests.live.hosts import until
from tests.obs.programs import PATIENCE_S

BLOCK = 1024


@dataclass
class Recording:
    pictures: np.ndarray  # frame, row, column, RGBA
    times_s: np.ndarray
    tracks: list[np.ndarray]  # frame, channel; all begin at start_s
    start_s: float
    rate: int


class Libobs:
    def __init__(self, stage, plugin, display, size=(256, 96), fps=30, rate=48000, channels=2):
        self.size, self.rate, self.channels, self.folder = size, rate, channels, stage.folder
        command = [stage.tools / "libobs_host", plugin, *size, fps, rate, channels]
        self.program = stage.start(*command, env={"DISPLAY": display})

    def ask(self, **order):
        self.program.process.stdin.write(json.dumps(order).encode() + b"\n")
        return json.loads(self.program.line())

    def add_picture(self, name="picture", **settings):
        self.ask(add=name, id="fieldloom_program", settings=settings)

    def add_sound(self, name, sound, track, **more):
        self.ask(add=name, id="fieldloom_stem", settings={"sound": sound}, track=track, **more)

    def until_status(self, name, words):
        return until(lambda: words in (found := self.ask(describe=name))["status"] and found, f"{name}: {words}")

    def record(self, frames) -> Recording:
        self.ask(record=str(self.folder), frames=frames)
        video = np.fromfile(self.folder / "video", [("time", "u8"), ("data", "u1", (self.size[1], self.size[0], 4))])
        block = [("time", "u8"), ("data", "f4", (self.channels, BLOCK))]
        # libobs mixes only the tracks that were connected when a tick began, so a track's first block may be stale.
        tracks = [np.fromfile(self.folder / f"track{number}", block)[1:] for number in range(6)]
        shared = sorted(set.intersection(*(set(track["time"]) for track in tracks)))
        samples = [track["data"][np.isin(track["time"], shared)].swapaxes(1, 2) for track in tracks]
        samples = [each.reshape(-1, self.channels) for each in samples]
        start_s = 1e-9 * shared[0] if shared else 0
        return Recording(video["data"][..., [2, 1, 0, 3]], 1e-9 * video["time"], samples, start_s, self.rate)

    def record_when(self, condition, what, frames=6) -> Recording:
        return until(lambda: condition(recording := self.record(frames)) and recording, what)

    def close(self):
        """libobs counts its own allocations, and the host fails if any is left."""
        self.program.process.communicate(timeout=PATIENCE_S)
        assert self.program.process.returncode == 0, self.program.log
