"""Writes the example scenes' data files again. All of them are made from formulas and seeded noise."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float64]


def write_png(path: Path, levels: NDArray[np.uint8] | NDArray[np.uint16]) -> None:
    """Rows and columns of grey, or with a third axis of 3 or 4 channels."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    height, width = levels.shape[:2]
    rows = levels.astype(levels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    filtered = np.insert(rows - np.insert(rows[:-1], 0, 0, axis=0), 0, 2, axis=1)  # each row less the one above
    colour_type = {1: 0, 3: 2, 4: 6}[levels[0, 0].size]
    header = struct.pack(">IIBBBBB", width, height, 8 * levels.itemsize, colour_type, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(filtered.tobytes(), 9)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_glb(path: Path, attributes: dict[str, Floats], triangles: NDArray[np.int64]) -> None:
    arrays = [values.astype("<f4") for values in attributes.values()] + [triangles.astype("<u2").reshape(-1, 1)]
    starts = np.cumsum([0] + [array.nbytes for array in arrays]).tolist()
    accessors = [
        {
            "bufferView": view,
            "componentType": 5126 if array.dtype.kind == "f" else 5123,
            "count": len(array),
            "type": ["SCALAR", "VEC2", "VEC3", "VEC4"][array.shape[1] - 1],
            "min": array.min(axis=0).tolist(),
            "max": array.max(axis=0).tolist(),
        }
        for view, array in enumerate(arrays)
    ]
    primitive = {"attributes": {name: view for view, name in enumerate(attributes)}, "indices": len(attributes)}
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteOffset": starts[n], "byteLength": a.nbytes} for n, a in enumerate(arrays)],
        "buffers": [{"byteLength": starts[-1]}],
    }
    body, data = b"", b"".join(array.tobytes() for array in arrays)
    for kind, part, filler in ((b"JSON", json.dumps(model).encode(), b" "), (b"BIN\0", data, b"\0")):
        padded = part + filler * (-len(part) % 4)
        body += struct.pack("<I", len(padded)) + kind + padded
    path.write_bytes(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)


def noise(seed: int, shape: tuple[int, ...], blur: float) -> Floats:
    """Smooth, repeating, and with a standard deviation of 1."""
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur, mode="wrap")
    return np.asarray((smooth - smooth.mean()) / smooth.std())


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def song() -> Floats:
    """The spectrum of a voice that glides and swells, and ends as it began."""
    phase = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]
    frequency = np.linspace(0, 1, 160)
    pitch = 0.135 + 0.025 * np.sin(2 * phase + 1) + 0.008 * np.sin(5 * phase)
    vowel = 0.3 + np.exp(-(((frequency - 0.42 - 0.22 * np.sin(3 * phase)) / 0.2) ** 2))
    harmonics = sum(np.exp(-(((frequency - n * pitch) / 0.022) ** 2)) / n**0.35 for n in range(1, 8))
    breath = 0.03 + 0.012 * noise(1, (128, 160), 1.5)
    return np.asarray((harmonics * vowel * (0.7 + 0.3 * np.cos(4 * phase)) + breath) * np.sin(np.pi * frequency) ** 0.5)


def knot(path: Path) -> None:
    """A fluted tube along a (2, 3) torus knot."""
    along, around = 288, 36
    t = np.linspace(0, 2 * np.pi, along, endpoint=False)[:, None, None]
    angle = np.linspace(0, 2 * np.pi, around, endpoint=False)[None, :, None]
    outward = np.concatenate([np.sin(2 * t), np.cos(2 * t), 0 * t], axis=2)
    across = np.cos(3 * t) * outward + np.sin(3 * t) * [0, 0, 1]
    centre = 2 * outward + across

    def slope(points: Floats, axis: int) -> Floats:
        return np.asarray(np.roll(points, -1, axis) - np.roll(points, 1, axis))

    side = unit(np.cross(slope(centre, 0), across))
    flute = np.cos(4 * angle)
    points = centre + (0.5 + 0.07 * flute) * (np.cos(angle + 2 * t) * across + np.sin(angle + 2 * t) * side)
    normals = unit(np.cross(slope(points, 1), slope(points, 0)))
    lobes = (0.5 + 0.5 * np.cos(t + np.array([0, 2, 4]) * np.pi / 3)) ** 4
    colours = lobes / lobes.sum(axis=2, keepdims=True) @ [[0.9, 0.05, 0.08], [0.02, 0.25, 0.8], [1, 0.5, 0.03]]
    colours = colours * (0.65 + 0.35 * flute)
    here = np.arange(along * around).reshape(along, around)
    beside, ahead = np.roll(here, -1, 1), np.roll(here, -1, 0)
    triangles = np.stack([here, beside, ahead, ahead, beside, np.roll(ahead, -1, 1)], axis=2)
    named = {"POSITION": points, "NORMAL": normals, "COLOR_0": colours}
    write_glb(path, {name: values.reshape(-1, 3) for name, values in named.items()}, triangles)


def island() -> Floats:
    """Land that rises while its rivers cut down, by the stream power law (Braun and Willett, 2013)."""
    side = 384
    y, x = np.mgrid[-1:1:384j, -1:1:384j]
    inland = 1 - np.hypot(x, 1.15 * y) / 0.78 + 0.13 * noise(21, x.shape, 26) + 0.035 * noise(22, x.shape, 7)
    uplift = np.clip(inland, 0, None) ** 1.1 * (1 + 0.12 * noise(23, x.shape, 4))
    height = np.clip(inland, 0, None) * (30 + noise(24, x.shape, 3))
    cells = np.arange(side * side).reshape(side, side)
    steps = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
    neighbours = np.stack([np.roll(cells, step, (0, 1)).ravel() for step in steps])
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1)[:, None]
    random = np.random.default_rng(25)
    for _ in range(40):
        flat = (height + uplift).ravel()
        slopes = (flat - flat[neighbours]) / lengths * random.uniform(0.3, 1, neighbours.shape)
        below = neighbours[slopes.argmax(axis=0), cells.ravel()].tolist()
        land = np.argsort(flat)[np.count_nonzero(flat == 0) :].tolist()
        area, level = [1.0] * flat.size, flat.tolist()
        for cell in reversed(land):
            area[below[cell]] += area[cell]
        for cell in land:
            cutting = 0.12 * area[cell] ** 0.45
            level[cell] = (level[cell] + cutting * level[below[cell]]) / (1 + cutting)
        height = ndimage.gaussian_filter(np.reshape(level, x.shape), 0.4) * (inland > 0)
    shallows = np.clip(1 + inland / 0.22, 0, 1) ** 2 * np.clip(12 * (1 - np.maximum(abs(x), abs(y))), 0, 1)
    return np.asarray(0.17 * shallows + 0.83 * (ndimage.gaussian_filter(height, 0.5) / height.max()) ** 0.78)


def smoke_ring() -> Floats:
    shape = (48, 112, 112)
    z, y, x = np.mgrid[-0.43:0.43:48j, -1:1:112j, -1:1:112j]
    swirl = [0.022 * noise(30 + axis, shape, 5) + 0.016 * noise(40 + axis, shape, 1.8) for axis in range(3)]
    from_core = np.hypot(np.hypot(x + swirl[0], y + swirl[1]) - 0.64, z + swirl[2])
    strands = (1 - np.tanh(np.hypot(noise(50, shape, 2.6), 0.3))) ** 2
    density = np.clip(1 - from_core / 0.25, 0, 1) ** 1.2 * (0.08 + strands)
    return np.asarray(density / density.max())


def galaxy() -> Floats:
    """Columns x, y, z, radius, r, g, b, a."""
    random = np.random.default_rng(7)

    def stars(count: int, reach: float, scatter: float, radius: float, colour: list[float], alpha: float) -> Floats:
        out = np.minimum(random.gamma(2.6, reach, count), random.uniform(0.8, 1.15, count))
        angle = 3.1 * np.log(out + 0.08) + np.pi * random.integers(2, size=count) + random.normal(0, scatter, count)
        place = np.stack([out * np.cos(angle), out * np.sin(angle), 0 * out], axis=1)
        place += random.normal(size=(count, 3)) * [0.014, 0.014, 0.012]
        warmth = np.exp(-out / 0.115)[:, None]
        light = warmth**2 * [10, 5.5, 2] + (1 - warmth) * colour
        light *= random.lognormal(0, 0.5, (count, 1)) if radius < 0.01 else 1
        return np.column_stack([place, radius * random.lognormal(0, 0.3, count), light, np.full(count, alpha)])

    haze = stars(4000, 0.13, 0.5, 0.05, [0.012, 0.025, 0.11], 0.12)
    bulge = stars(1500, 0.035, 9, 0.025, [0.3, 0.14, 0.06], 0.15)
    arms = stars(18000, 0.17, 0.3, 0.002, [0.3, 0.55, 1.3], 0.9)
    field = stars(6000, 0.17, 9, 0.0017, [0.7, 0.6, 0.6], 0.9)
    nurseries = stars(500, 0.22, 0.1, 0.004, [1.8, 0.2, 0.55], 0.9)
    return np.concatenate([haze, bulge, arms, field, nurseries])


def main() -> None:
    folder = Path(__file__).parent / "data"
    np.save(folder / "song.npy", song().astype(np.float16))
    knot(folder / "knot.glb")
    write_png(folder / "island.png", (island() * 4095).astype(np.uint16) * np.uint16(16))
    np.save(folder / "smoke.npy", (smoke_ring() * 255).astype(np.uint8))
    np.save(folder / "galaxy.npy", galaxy().astype(np.float16))
    y, x = np.mgrid[-1:1:9j, -1:1:9j]
    np.savetxt(folder / "hill.csv", np.exp(-3 * (x * x + y * y)), fmt="%.2f", delimiter=",")


if __name__ == "__main__":
    main()
