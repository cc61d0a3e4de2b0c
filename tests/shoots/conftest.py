"""Generated shoots and what `room` makes of them, each made once for all the tests that ask for it."""

import json
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

from tests.shoots.make_shoot import Plan, Shoot, make_shoot


@dataclass
class Production:
    shoot: Shoot
    out: Path
    said: str  # standard output

    def track(self, clip) -> dict:
        tracks = json.loads((self.out / "sync.json").read_text())["tracks"]
        return next(track for track in tracks if track["input"].endswith(clip.path))

    @property
    def start_s(self) -> float:
        """The scene's second at which the stems, the mix and the program start."""
        report = json.loads((self.out / "sync.json").read_text())
        reference = next(track for track in report["tracks"] if track["status"] == "reference")
        clip = next(clip for clip in self.shoot.clips if reference["input"].endswith(clip.path))
        return clip.scene_s(report["timeline_start_s"])

    def sound(self, name: str, start_s: float, end_s: float, channel: int = 0) -> np.ndarray:
        """Part of a WAV file among the results, between two seconds of the scene."""
        rate = sf.info(self.out / name).samplerate
        first, end = (max(0, round((at_s - self.start_s) * rate)) for at_s in (start_s, end_s))
        return sf.read(self.out / name, start=first, stop=end, always_2d=True)[0][:, channel]


@pytest.fixture(scope="session")
def produce(fieldloom, tmp_path_factory):
    """Runs `room` on a plan's cards, with any further options."""
    shoots, productions = {}, {}

    def run(plan: Plan, *options) -> Production:
        key = astuple(plan)
        if key not in shoots:
            shoots[key] = make_shoot(tmp_path_factory.mktemp("shoot"), plan)
        if (key, options) not in productions:
            out = tmp_path_factory.mktemp("out")
            said = fieldloom("room", shoots[key].cards, "--out", out, *options).stdout
            productions[key, options] = Production(shoots[key], out, said)
        return productions[key, options]

    return run
