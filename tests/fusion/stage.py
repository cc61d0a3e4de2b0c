"""A rendered room as files: three cameras and a six-channel recorder, a tagged talker, a tagged wall, and the board.

The prints are the program's own SVG files, drawn by FFmpeg.
"""

import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import ndimage

from tests.fusion.arrays import hear, speech
from tests.sync.make_takes import FFMPEG, RATE, Room

ROOM = Room(np.array([5.0, 4.0, 2.8]), 0.4)
BOARD = np.array([2.5, 1.8, 0.75])
MOUTHS = np.array([[1.8, 2.7, 1.45], [3.3, 2.6, 1.4]])
BADGE = MOUTHS[0] - [0, 0.03, 0.18]
WALL_TAG = np.array([2.6, 4.0, 1.3])
MICROPHONES = np.array(
    [[0.6, 0.9, 0.7], [4.3, 0.8, 2.2], [0.7, 3.1, 2.1], [4.4, 3.0, 0.8], [2.4, 0.4, 1.5], [2.1, 1.9, 2.4]]
)
PAGE_M = np.array([0.2, 0.27])


def facing(normal, up=(0, 0, 1)) -> np.ndarray:
    """Rows: right, top and out of the face."""
    normal = np.array(normal) / np.linalg.norm(normal)
    right = np.cross(up, normal) / np.linalg.norm(np.cross(up, normal))
    return np.array([right, np.cross(normal, right), normal])


@dataclass
class Sheet:
    centre: np.ndarray
    axes: np.ndarray
    size: np.ndarray
    image: np.ndarray


@dataclass
class Camera:
    position: np.ndarray
    target: np.ndarray
    focal_px: float
    k1: float
    size: tuple[int, int] = (1280, 720)

    @cached_property
    def axes(self) -> np.ndarray:
        return facing(self.position - self.target) * [[1], [-1], [-1]]

    def draw(self, picture: np.ndarray, sheet: Sheet, samples: int = 3) -> None:
        middle = np.array(self.size) / 2 + [4, -3]
        corners = sheet.centre + np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) * sheet.size / 2 @ sheet.axes[:2]
        local = (corners - self.position) @ self.axes.T
        if local[:, 2].min() <= 0 or np.dot(self.position - sheet.centre, sheet.axes[2]) <= 0:
            return
        ideal = np.clip(local[:, :2] / local[:, 2:], -0.9, 0.9)
        pixels = middle + self.focal_px * ideal * (1 + self.k1 * (ideal**2).sum(axis=1, keepdims=True))
        low = np.clip(pixels.min(axis=0) - 12, 0, self.size).astype(int)
        high = np.clip(pixels.max(axis=0) + 12, 0, self.size).astype(int)
        if np.any(low == high):
            return
        x, y = ((np.arange(a * samples, b * samples) + 0.5) / samples for a, b in zip(low, high, strict=True))
        seen = ideal = (np.stack(np.meshgrid(x, y), axis=-1) - middle) / self.focal_px
        for _ in range(5):
            ideal = seen / (1 + self.k1 * (ideal**2).sum(axis=-1, keepdims=True))
        rays = (ideal @ self.axes[:2] + self.axes[2]) @ sheet.axes.T
        start = sheet.axes @ (self.position - sheet.centre)
        on_sheet = (start[:2] - start[2] * rays[..., :2] / rays[..., 2:]) / sheet.size
        at = (0.5 + on_sheet[..., ::-1] * [-1, 1]) * sheet.image.shape - 0.5
        light = ndimage.map_coordinates(sheet.image, np.moveaxis(at, -1, 0), order=1, mode="nearest")
        part = picture[low[1] : high[1], low[0] : high[0]]
        fine = np.where(np.abs(on_sheet).max(axis=-1) < 0.5, light, part.repeat(samples, 0).repeat(samples, 1))
        part[:] = fine.reshape(len(part), samples, -1, samples).mean(axis=(1, 3))


CAMERAS = {
    "left": Camera(np.array([1.3, 0.7, 1.75]), np.array([2.15, 2.6, 1.15]), 1000, -0.06),
    "middle": Camera(np.array([2.5, 0.3, 1.85]), np.array([2.5, 2.6, 1.1]), 900, -0.1),
    "right": Camera(np.array([3.6, 0.7, 1.7]), np.array([2.85, 2.6, 1.15]), 1050, 0.03),
}


def printed(svg: Path) -> np.ndarray:
    """At four dots a millimetre."""
    options = ["-width", "800", "-height", "1080", "-i", svg, "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    return 30 + 0.75 * np.frombuffer(subprocess.check_output([*FFMPEG, *options]), np.uint8).reshape(1080, 800)


def write_film(path: Path, stills: list[np.ndarray], seconds_each: float, fps: int) -> None:
    """Each frame has noise of its own, as a sensor's has."""
    height, width = stills[0].shape
    source = f"-f rawvideo -pix_fmt gray -s {width}x{height} -r {1 / seconds_each} -i -"
    coding = f"-vf fps={fps}:round=down,format=yuv420p,noise=c0s=3:c0f=t -c:v libx264 -preset ultrafast -crf 24"
    frames = np.round([*stills, stills[-1]]).astype(np.uint8).tobytes()
    length = ["-t", str(len(stills) * seconds_each)]
    subprocess.run([*FFMPEG, *source.split(), *coding.split(), *length, path], input=frames, check=True)


def rig_text(films: str, sound: bool, pace: str = "fastest") -> str:
    cameras = (f'[[source]]\nname = "{name}"\nkind = "file"\nfile = "{films}-{name}.mp4"\n' for name in CAMERAS)
    recorder = f'[[source]]\nname = "mic"\nkind = "file"\nfile = "sound.wav"\npositions = {MICROPHONES.tolist()}\n'
    head = f'format = 1\npace = "{pace}"\n[mix]\nbed = {str(sound).lower()}\nlistener = [2.5, 1.8, 1.3]\n'
    field = f"[field]\nboard_position = {BOARD.tolist()}\nroom = [[0, 0, 0], {ROOM.size.tolist()}]\n"
    return head + field + (recorder if sound else "") + "".join(cameras)


def board_poses(rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    poses = []
    for camera in CAMERAS.values():
        for x, y in [(-1, -1), (1, 1), (1, -1), (-1, 1)]:
            centre = camera.position + np.array([0.22 * x, 0.07 * y, 0.7]) @ camera.axes
            poses.append((centre, facing(np.array([-0.5 * y, 0.5 * x, -1]) @ camera.axes)))
    for x, y, z in [(2.2, 1.7, 1.5), (2.8, 1.8, 1.1), (2.5, 2.3, 1.5), (2.0, 2.4, 1.1), (2.9, 2.2, 1.4)]:
        poses.append((np.array([x, y, z]), facing(np.array([2.5 - x, -1.5, 0.3]) + rng.normal(size=3) * 0.15)))
    return [*poses, (BOARD, np.eye(3))]


def make_stage(folder: Path, prints: Path, seed: int = 1, seconds: float = 10, fps: int = 10) -> list[np.ndarray]:
    """Writes board-*.mp4, show-*.mp4 and sound.wav, and returns each talker's dry speech."""
    rng = np.random.default_rng(seed)
    board, markers = printed(prints / "board.svg"), printed(prints / "markers-0.svg")
    paper = ndimage.gaussian_filter(rng.normal(size=(280, 500)), 2) * 230 + 120
    wall = Sheet(np.array([2.5, 4, 1.4]), facing([0, -1, 0]), ROOM.size[::2], paper.clip(20, 230))
    tags = [  # The middles of the page's two markers are 268 and 796 dots down.
        Sheet(BADGE, facing([0.2, -1, 0.1]), np.full(2, 0.125), markers[18:518, 150:650]),
        Sheet(WALL_TAG, wall.axes, np.full(2, 0.25), markers[546:1046, 150:650]),
    ]
    poses = board_poses(rng)
    for name, camera in CAMERAS.items():
        empty = np.full(camera.size[::-1], 90.0)
        camera.draw(empty, wall, samples=1)
        stills = [empty.copy() for _ in poses]
        for still, (centre, axes) in zip(stills, poses, strict=True):
            camera.draw(still, Sheet(centre, axes, PAGE_M, board), samples=2)
        write_film(folder / f"board-{name}.mp4", stills, 0.75, 4)
        for tag in reversed(tags):
            camera.draw(empty, tag)
        write_film(folder / f"show-{name}.mp4", [empty], seconds, fps)
    dry = speech(seconds, 2, rng, at_once=True)
    for talker, x in enumerate(dry):
        x[(np.arange(len(x)) // (5 * RATE)) % 2 != talker] = 0
    sf.write(folder / "sound.wav", hear(ROOM, dry, MOUTHS, MICROPHONES, rng), RATE)
    return dry
