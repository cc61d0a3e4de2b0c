"""Whole inputs for each reader of readers.cpp, from the examples and from the manual's account of each format."""

import io
import struct
from pathlib import Path

import msgpack
import numpy as np

from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"
BODY = {"size": 1.5, "label": "å", "at": [1.0, 2]}
ARRAY = "format = 1\nspeed_of_sound = 343.0\nroom = [[-3, -3, 0], [3, 3, 2.5]]\n" + "".join(
    f"[[microphone]]\nchannel = {channel}\ndelay_us = 0.0\nposition = [{x}, {y}, 1.0]\n"
    for channel, (x, y) in enumerate([(0.05, 0.05), (-0.05, 0.05), (-0.05, -0.05), (0.05, -0.05)])
)
RAYS = "ox,oy,oz,dx,dy,dz\n-20.5,0.5,0.25,1,0.01,0\n-1500.25,0.3,0.125,1,0,0.02\n"
RIG = """format = 1
delay_ms = 600
field = {}
mix = {}
program = {}
server = { port = 8000 }
timing = { mode = "active" }
loudspeaker = [{ name = "front", position = [0, 1, 1] }]
source = [
    { name = "desk", kind = "microphone", channels = [1, 2], positions = [[0, 0, 1], [1, 0, 1]] },
    { name = "guest", kind = "phone", position = [2, 0, 1] },
]
"""
LIVE_SCENE = """format = 1
resource = [
    { key = "ring", kind = "rolling-texture", live = true, extent = [2, 1, 2] },
    { key = "page", kind = "surface-page", live = true, extent = [3, 2] },
    { key = "mesh", kind = "mesh", live = true, extent = [3] },
]
"""
REQUESTS = [
    {"type": "put", "id": [None, True, b"12"], "key": "body/a", "fields": BODY},
    {"type": "remove", "key": "body/b"},
    {"type": "subscribe", "prefix": "body/"},
    {"type": "feed", "key": "ring", "data": bytes(24)},
    {"type": "feed", "key": "page", "offset": 16, "data": bytes(8)},
    {"type": "feed", "key": "mesh", "offset": 96, "data": bytes(48)},
]


def wav(kind: bytes, stated_bytes: int) -> bytes:
    def chunk(name: bytes, body: bytes) -> bytes:
        return name + struct.pack("<I", len(body)) + body

    names = b"<TRACK><INTERLEAVE_INDEX>2</INTERLEAVE_INDEX><NAME>A &amp; B</NAME></TRACK> "
    head = chunk(b"ds64", struct.pack("<QQQI", 0, 32, 8, 0)) + chunk(b"iXML", names)
    return kind + bytes(4) + b"WAVE" + head + b"data" + struct.pack("<I", stated_bytes) + bytes(range(128, 160))


def npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def node_message() -> bytes:
    greeting = b"FLN\1\0" + struct.pack("<Qdd", 7, 1.5, 0.01) + b"\4node\2" + b"\3mic\0\1\0" + b"\3cam\1\1\2HD"
    contents = [
        struct.pack("<qdIBB4f", 480, 1.25, 48000, 2, 0, 0.5, -0.5, 0.25, 0),
        struct.pack("<ddHH", 1, 1.25, 2, 2) + b"\4gray1234",
        struct.pack("<ddd", 1, 2, 9),
    ]
    packets = [struct.pack("<BQBI", kind, kind + 1, kind % 2, 0) + each for kind, each in enumerate(contents)]
    return greeting + b"".join(struct.pack("<I", len(packet)) + packet for packet in packets)


def bus_steps() -> bytes:
    """A slot's serial and frame, the ring's fence, the slot's memory, and the end of a sound."""
    ring = 82  # Words from the first ring to that of shared memory.
    writes = [(2, start + word) for start in (0, ring) for word in (4, 2, 0)] + [(4, 0), (1, 4), (3, 0)]
    return b"".join(struct.pack("<IIQQIIQ", act, word, 0, 1, 4, 4, 64) for act, word in writes)


def scenes() -> list[bytes]:
    """Those with no model or picture, which other libraries read."""
    texts = [path.read_bytes() for kind in ("scenes", "optics") for path in sorted(EXAMPLES.glob(f"{kind}/*.toml"))]
    return [text for text in texts if b".glb" not in text and b".png" not in text]


SEEDS = {
    "state": [msgpack.packb({"format": 1, "generation": 3, "documents": {"body/a": {"type": "body"} | BODY}})],
    "link": list(map(msgpack.packb, REQUESTS)),
    "packets": [node_message()],
    "reply": [b"FLN\1" + struct.pack("<QBI", 3, 1, 9) + b"\1\1\4desk\4late"],
    "bus": [bus_steps()],
    "npy": [npy(np.ones((2, 3, 2), ">f2", order="F")), npy(np.eye(3)), npy(np.arange(5, dtype="u1"))],
    "csv": [
        (EXAMPLES / "scenes/data/hill.csv").read_bytes(),
        ('"My beam"\r\n\r\n' + RAYS.replace(",", ";").replace(".", ",")).encode("utf-8-sig"),
        ("# " + RAYS.replace(",", " ")).encode(),
        RAYS.replace(",", "\t").encode("utf-16"),
    ],
    "array": [ARRAY.encode()],
    "rig": [RIG.encode(), *(path.read_bytes() for path in sorted(EXAMPLES.glob("rigs/*.toml")))],
    "scene": scenes(),
    "wav": [wav(b"RIFF", 32), wav(b"RIFF", 0), wav(b"RF64", 0xFFFFFFFF)],
}


def plant(folder: Path, reader: str) -> list[Path]:
    """Writes the reader's seeds under seeds/, and under data/ small parts of the files that scenes name."""
    (folder / "live.toml").write_text(LIVE_SCENE)
    (folder / "data").mkdir()
    (folder / "data/hill.csv").write_bytes(SEEDS["csv"][0])
    for path in EXAMPLES.glob("*/data/*.npy"):
        array = np.load(path, mmap_mode="r")
        np.save(folder / "data" / path.name, array[:3, :3, :3] if array.ndim == 3 else array[:8])
    (folder / "seeds").mkdir()
    paths = [folder / "seeds" / str(number) for number in range(len(SEEDS[reader]))]
    for path, seed in zip(paths, SEEDS[reader], strict=True):
        path.write_bytes(seed)
    return paths
