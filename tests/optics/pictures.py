"""Scenes and pictures for the tests of `trace` and `run`."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

GALLERY = Path(__file__).resolve().parents[2] / "examples/optics"
HIT, SKY, PORTAL, THROAT, ABSORBED, OUT_OF_STEPS = range(6)
UNLIT = '[sky]\nkind = "plain"\ncolor = [0, 0, 0]\nsun_color = [0, 0, 0]\nambient = [0, 0, 0]\n'


def table(name, **keys):
    return f"{name}\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def portal(center_a, normal_a, center_b, normal_b):
    mouths = table("[portal.a]", center=center_a, normal=normal_a) + table(
        "[portal.b]", center=center_b, normal=normal_b
    )
    return table("[[portal]]", radius=1) + mouths


def write_scene(folder, *tables):
    (folder / "scene.toml").write_text("format = 1\n" + "".join(tables))
    return folder / "scene.toml"


def read_png(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(float)


def psnr(one, other):
    return 10 * np.log10(255**2 / max(np.mean((one - other) ** 2), 1e-9))


def read_exr(path):
    """The channels of a scan-line file of 32-bit values with ZIP compression, by the format's own description."""
    data, at, header = path.read_bytes(), 8, {}
    while data[at]:
        name, kind = data[at : at + 512].split(b"\0")[:2]
        at += len(name) + len(kind) + 6
        (size,) = struct.unpack_from("<i", data, at - 4)
        header[name], at = data[at : at + size], at + size
    kinds, listed = {}, header[b"channels"]
    while listed[0]:
        name, listed = listed.split(b"\0", 1)
        kinds[name.decode()], listed = {0: "<u4", 2: "<f4"}[listed[0]], listed[16:]
    width, height = (last + 1 for last in struct.unpack("<4i", header[b"dataWindow"])[2:])
    rows = b""
    for offset in struct.unpack_from(f"<{(height + 15) // 16}Q", data, at + 1):
        top, size = struct.unpack_from("<2i", data, offset)
        block = data[offset + 8 : offset + 8 + size]
        if size < min(16, height - top) * len(kinds) * width * 4:
            steps = np.frombuffer(zlib.decompress(block), np.uint8)
            block = (np.cumsum(steps.astype(int) - 128) + 128).astype(np.uint8).reshape(2, -1).T.tobytes()
        rows += block
    words = np.frombuffer(rows, np.uint32).reshape(height, len(kinds), width)
    channels = {name: words[:, index].copy().view(kind) for index, (name, kind) in enumerate(kinds.items())}
    return channels | {"rgb": np.stack([channels[name] for name in "RGB"], axis=-1)}


def sight_lines(width, height, fov_degrees):
    """Through the pixels' centres, as unit vectors right, down and forward."""
    down, right = np.mgrid[:height, :width] + 0.5
    focal = height / 2 / np.tan(np.radians(fov_degrees) / 2)
    lines = np.stack([right - width / 2, down - height / 2, np.full_like(down, focal)], axis=-1)
    return lines / np.linalg.norm(lines, axis=-1, keepdims=True)
