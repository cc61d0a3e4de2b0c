"""Small files under the names that the manual's commands use. Where a page shows a file, that one serves."""

import shutil
from pathlib import Path

import numpy as np

from tests.conftest import ROOT
from tests.files.recordings import film, heard, save
from tests.fusion.arrays import small_array_take
from tests.manual import pages
from tests.rig.timing_rigs import calibration_rig

SECONDS = 6


def sound(start_s: float):
    return lambda path: save(path, heard(start_s, SECONDS))


def example(name: str):
    return lambda path: shutil.copy(ROOT / "examples" / name, path)


def text(contents: str):
    return lambda path: path.write_text(contents)


def cards(path: Path):
    save(path / "host.wav", heard(0, SECONDS))
    for camera, start_s in (("left", 0.5), ("wide", 0.25)):
        film(path / camera / "C0001.MP4", heard(start_s, SECONDS))


def hills(path: Path):
    path.write_text(pages.blocks((ROOT / "docs/scenes.md").read_text(), "toml")[0])
    np.save(path.with_suffix(".npy"), np.outer(np.hanning(16), np.hanning(16)).astype(np.float32))


def meeting(path: Path):
    """It writes array.toml too."""
    small_array_take(path.parent, 1, [(40, 10)], seconds=3).recording.rename(path)


MAKERS = {
    "mic.wav": sound(0),
    "host.wav": sound(0),
    "guest.wav": sound(0.5),
    "phone.m4a": sound(0.5),
    "camera.mp4": lambda path: film(path, heard(0.25, SECONDS)),
    "cards": cards,
    "meeting.flac": meeting,
    "rig.toml": example("rigs/simulated.toml"),
    "studio.toml": lambda path: calibration_rig(path.parent, 30).rename(path),
    "hills.toml": hills,
    "scene.toml": example("optics/kerr.toml"),
    **{name: text(contents) for page in pages.PAGES for name, contents in pages.files(page.read_text()).items()},
}


def supply(folder: Path, arguments: list[str]) -> None:
    """Makes each file that the command reads, unless an earlier one left it there."""
    for before, word in zip(arguments, arguments[1:], strict=False):
        path = folder / word
        if before != "--out" and word.rstrip("/") in MAKERS and not path.exists():
            MAKERS[word.rstrip("/")](path)
