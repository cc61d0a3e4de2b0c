"""Small files under the names that the manual's commands use. A page's own TOML serves where it shows one."""

import shutil
from pathlib import Path

import numpy as np

from tests.conftest import ROOT
from tests.files.recordings import film, heard, save
from tests.fusion.arrays import small_array_take
from tests.manual.pages import blocks
from tests.rig.timing_rigs import calibration_rig

SECONDS = 6


def sound(start_s: float):
    return lambda path: save(path, heard(start_s, SECONDS))


def example(name: str):
    return lambda path: shutil.copy(ROOT / "examples" / name, path)


def shown_on(page: str):
    return lambda path: path.write_text(blocks((ROOT / "docs" / page).read_text(), "toml")[0])


def cards(path: Path):
    save(path / "host.wav", heard(0, SECONDS))
    for camera, start_s in (("left", 0.5), ("wide", 0.25)):
        film(path / camera / "C0001.MP4", heard(start_s, SECONDS))


def hills(path: Path):
    shown_on("scenes.md")(path)
    np.save(path.with_suffix(".npy"), np.outer(np.hanning(16), np.hanning(16)).astype(np.float32))


def meeting(path: Path):
    """It writes array.toml too."""
    small_array_take(path.parent, 1, [(40, 10)], seconds=3).recording.rename(path)


MAKERS = {
    "mic.wav": sound(0),
    "usb.wav": sound(0),
    "host.wav": sound(0),
    "guest.wav": sound(0.5),
    "phone.m4a": sound(0.5),
    "camera.mp4": lambda path: film(path, heard(0.25, SECONDS)),
    "cards": cards,
    "meeting.flac": meeting,
    "array.flac": meeting,
    "rig.toml": example("rigs/simulated.toml"),
    "studio.toml": lambda path: calibration_rig(path.parent, 30).rename(path),
    "hills.toml": hills,
    "hole.toml": shown_on("optics.md"),
    "lens.toml": lambda path: path.write_text('format = 1\n[[medium]]\nkind = "luneburg"\nradius = 10\n'),
    "scene.toml": example("optics/kerr.toml"),
    "rays.csv": lambda path: path.write_text("ox,oy,oz,dx,dy,dz\n-20,0.5,8,1,0,0\n"),
}


def supply(folder: Path, arguments: list[str]) -> None:
    """Makes each file that the command reads, unless an earlier one left it there."""
    for before, word in zip(arguments, arguments[1:], strict=False):
        path = folder / word
        if before != "--out" and word.rstrip("/") in MAKERS and not path.exists():
            MAKERS[word.rstrip("/")](path)
