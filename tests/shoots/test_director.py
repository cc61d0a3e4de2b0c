"""The cuts, read from the program's own frames by the colour of each camera's wall."""

import itertools
import subprocess

import numpy as np
import pytest

from tests.shoots.make_shoot import Plan
from tests.shoots.pictures import WALLS
from tests.sync.make_takes import FFMPEG

FPS = 30
PLANS = [
    Plan(),
    pytest.param(Plan(seed=2, talkers=3, seconds=75, guest=True), marks=pytest.mark.slow),
    pytest.param(Plan(seed=3, microphones="none"), marks=pytest.mark.slow),
    *(
        pytest.param(Plan(seed, 120, 2 + seed % 3, guest=seed % 2 == 0), marks=pytest.mark.soak)
        for seed in range(10, 22)
    ),
]


class Program:
    """For each frame: its second of the scene, the camera that is on (-1 for none), and who is speaking."""

    def __init__(self, production):
        self.shoot = shoot = production.shoot
        options = ["-an", "-vf", "crop=iw:4:0:0,scale=1:1,format=rgb24", "-f", "rawvideo", "-"]
        decoded = subprocess.run(
            [*FFMPEG, "-i", production.out / "program.mp4", *options], check=True, stdout=subprocess.PIPE
        )
        colours = np.frombuffer(decoded.stdout, np.uint8).reshape(-1, 1, 3).astype(int)
        distances = np.abs(colours - WALLS).max(axis=2)
        self.on = np.where(distances.min(axis=1) < 25, distances.argmin(axis=1), -1)
        for flash in np.flatnonzero(colours.min(axis=(1, 2)) > 240):
            self.on[flash] = self.on[flash - 1]
        self.times = production.start_s + (np.arange(len(self.on)) + 0.5) / FPS
        self.speaking = shoot.talk.speaking(self.times)
        self.wide = shoot.plan.talkers

    def recording(self, camera, margin_s=0.0):
        clips = [clip for clip in self.shoot.clips if clip.camera == camera]
        inside = [(self.times > c.start_s + margin_s) & (self.times < c.scene_s(c.seconds) - margin_s) for c in clips]
        return np.any(inside, axis=0)

    def right_camera(self):
        """The talker's own, or the wide one while theirs is off. A guest's number is the wide camera's."""
        talker = self.speaking.argmax(axis=0)
        own_is_on = np.array([self.recording(camera) for camera in range(self.wide + 1)])
        return np.where(own_is_on[talker, np.arange(len(talker))], talker, self.wide)

    def during(self, start_s, end_s):
        return (self.times >= start_s) & (self.times < end_s)


@pytest.mark.parametrize("plan", PLANS)
def test_the_right_camera_is_on_for_95_percent_of_single_talker_time(produce, plan):
    program = Program(produce(plan))
    alone = program.speaking.sum(axis=0) == 1
    share = np.mean((program.on == program.right_camera())[alone])
    print(f"right camera: {share:.1%}")
    assert share >= 0.95


@pytest.mark.parametrize("plan", PLANS)
def test_a_cough_earns_no_cut(produce, plan):
    program = Program(produce(plan))
    assert program.shoot.talk.coughs
    for cough in program.shoot.talk.coughs:
        assert cough.talker not in program.on[program.during(cough.start_s, cough.end_s)], cough


@pytest.mark.parametrize("plan", PLANS)
def test_no_shot_is_short_and_a_camera_is_on_whenever_one_recorded(produce, plan):
    program = Program(produce(plan))
    some_camera = np.any([program.recording(camera, 2 / FPS) for camera in range(program.wide + 1)], axis=0)
    assert np.all(program.on[some_camera] >= 0)
    end = 0
    for camera, frames in itertools.groupby(program.on):
        count = len(list(frames))
        end += count
        if camera >= 0 and program.recording(camera, 2 / FPS)[end - 1]:
            assert count >= 2 * FPS - 1, f"camera {camera} until {program.times[end - 1]:.1f} s"


@pytest.mark.parametrize("plan", PLANS[:2])
def test_crosstalk_is_shown_wide(produce, plan):
    program = Program(produce(plan))
    together = program.speaking.sum(axis=0) > 1
    assert together.sum() > 2 * FPS
    assert np.mean(program.on[together] == program.wide) > 0.8  # Either voice may hide the other's first word.
