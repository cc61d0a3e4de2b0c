"""What is past a limit of docs/limits.md is refused at once, and in little memory."""

import os
import resource
import struct
import subprocess
import zlib

import pytest

from tests.readers.seeds import ARRAY

HEAD = "format = 1\n"
PAGE = HEAD + '[[resource]]\nkey = "a"\nkind = "{}"\nfile = "{}"\n'
COMPANIONS = {
    "array.toml": ARRAY,
    "lens.toml": HEAD + '[[medium]]\nkind = "luneburg"\nradius = 1\n',
    "feed.toml": HEAD + '[[source]]\nname = "a"\nkind = "stream"\nfile = "bad.sdp"\n',
    "sky.toml": HEAD + '[sky]\nimage = "bad.png"\n',
    "mesh.toml": PAGE.format("mesh", "bad.gltf"),
    **{f"{kind}.toml": PAGE.format("surface-page", f"bad.{kind}") for kind in ("npy", "csv", "png", "exr")},
}
# The file at fault, and a command that reads it.
READERS = {
    "scene": ("bad.toml", "plan bad.toml"),
    "optics": ("bad.toml", "trace bad.toml --out out.png"),
    "rig": ("bad.toml", "room bad.toml --no-video --seconds 1 --out out"),
    "feed": ("bad.sdp", "room feed.toml --no-video --seconds 1 --out out"),
    "array": ("bad.toml", "locate take.wav --array bad.toml"),
    "rays": ("bad.csv", "rays lens.toml bad.csv"),
    "state": ("bad", "state bad"),
    "sky": ("bad.png", "trace sky.toml --out out.png"),
    "mesh": ("bad.gltf", "plan mesh.toml"),
    "take": ("bad.wav", "locate bad.wav --array array.toml"),
    "recording": ("bad.wav", "sync bad.wav --out out"),
    **{kind: (f"bad.{kind}", f"plan {kind}.toml") for kind in ("npy", "csv", "png", "exr")},
}


def sparse(path):
    path.touch()
    os.truncate(path, 2 << 30)


def npy_header(shape: str) -> bytes:
    header = f"{{'descr':'<f4','fortran_order':True,'shape':({shape})}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4)


def png_header(side: int) -> bytes:
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


@pytest.fixture
def refusal(program, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    def run(reader: str, make) -> str:
        name, command = READERS[reader]
        for companion, text in COMPANIONS.items():
            (tmp_path / companion).write_text(text)
        make(tmp_path / name)
        done = subprocess.run(
            [program, *command.split()], cwd=tmp_path, preexec_fn=cap, capture_output=True, timeout=20, check=False
        )
        (tmp_path / name).unlink()
        said = done.stderr.decode(errors="replace")
        assert done.returncode == 2 and name in said, said[:500]
        assert not list(tmp_path.glob("out*"))
        return said

    return run


@pytest.mark.slow
@pytest.mark.parametrize("reader", READERS)
def test_an_endless_or_vast_file_is_refused(refusal, reader):
    if reader != "rays":  # Those may come through a pipe.
        refusal(reader, os.mkfifo)
    refusal(reader, lambda path: path.symlink_to("/dev/zero"))
    refusal(reader, sparse)


EXCESSES = {
    "dotted key": ("scene", lambda: b"a." * 500_000 + b"a = 1", "256 levels"),
    "dotted header": ("rig", lambda: b"[" + b'",".1.1.' * 200_000 + b"a]", "256 levels"),
    "nested lists": ("array", lambda: b"a = " + b"[" * 500_000, "256"),
    "nested tables": ("optics", lambda: b"a = " + b"{a = " * 500_000, "256"),
    "long key": ("scene", lambda: b"a" * 16_000_000 + b" = 1", "unknown key"),
    "long list": ("scene", lambda: b"a = [" + b"1," * 10_000_000 + b"]", "16 MiB"),
    "nested state": ("state", lambda: b"\x91" * 500_000, "32 levels"),
    "dense state": ("state", lambda: b"\xdd" + struct.pack(">I", 30_000_000) + bytes(30_000_000), "4 million"),
    "nested model": (
        "mesh",
        lambda: b'{"asset":{"version":"2.0"},"extras":' + b"[" * 99999 + b"]" * 99999 + b"}",
        "deep",
    ),
    "columns": ("rays", lambda: b"1," * 20_000_000, "65536 columns"),
    "numbers": ("npy", lambda: npy_header("99999,99999"), "268435456"),
    "missing numbers": ("npy", lambda: npy_header("16384,16384"), "cut short"),
    "dimensions": ("npy", lambda: npy_header("1," * 30_000), "64 dimensions"),
    "levels": ("png", lambda: png_header(100_000), "8192"),
    "pixels": ("sky", lambda: png_header(100_000), "8192"),
}


@pytest.mark.slow
@pytest.mark.parametrize("excess", EXCESSES)
def test_too_many_or_too_deep_is_refused_with_the_limit(refusal, excess):
    reader, contents, words = EXCESSES[excess]
    said = refusal(reader, lambda path: path.write_bytes(contents()))
    assert len(said) < 500 and words in said


def test_a_long_line_of_decimals_is_no_deep_key(fieldloom, tmp_path):
    (tmp_path / "air.toml").write_text(HEAD + f'[[medium]]\nkind = "volume"\nsize = 1\nlayers = {[1.01] * 5000}\n')
    fieldloom("plan", tmp_path / "air.toml")
