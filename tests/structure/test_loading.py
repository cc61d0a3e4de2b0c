"""No command loads a large library that it does not use. The dynamic loader tells what each one loaded."""

import re

import pytest

from tests.conftest import ROOT
from tests.files.recordings import heard, save
from tests.fusion.arrays import small_array_take

LIBRARIES = {
    "ffmpeg": "libavcodec",
    "faust": "libfaust",
    "ceres": "survey.so",  # Debian's Ceres is a static library.
    "mpi": "libmpi",
    "pipewire": "libpipewire",
    "curl": "libcurl",
    "vulkan": "libvulkan_|_nvidia",  # A driver. The small loader comes with Debian's FFmpeg.
}
SMALL = "--size 32x18 --headless"
# With no time to run, a node opens its devices and never calls this address.
ROOM = f"https://127.0.0.1:0/send?token=0&pin={64 * '0'} --seconds 0"
# The command, what it may load, and its exit code.
CASES = [
    ("--version", "", 0),
    ("new pebble", "", 0),
    ("stop", "", 0),
    ("state missing.msgpack", "", 2),
    ("watch missing", "", 2),
    ("plan examples/scenes/terrain.toml", "", 0),
    ("locate take.wav --array array.toml", "", 0),
    (f"rays examples/optics/kerr.toml --camera {SMALL}", "", 0),
    (f"trace examples/optics/kerr.toml {SMALL} --out a.png", "", 0),
    (f"trace examples/optics/kerr.toml {SMALL} --frames 2 --out a.mp4", "ffmpeg", 0),
    ("doe examples/optics/luneburg.toml --size 64x36 --frames 1 --steps 0 --out study", "", 0),
    ("sync a.wav b.wav --out show", "ffmpeg", 0),
    ("room a.wav b.wav --no-video --out show", "ffmpeg", 0),
    ("room a.wav b.wav --no-video --out show --patch a=examples/patches/voice.dsp", "ffmpeg faust", 0),
    ("devices", "pipewire", 3),
    ("doctor --help", "", 0),
    (f"run examples/scenes/terrain.toml {SMALL} --frames 1", "vulkan", 0),
    ("room examples/rigs/simulated.toml --no-video --seconds 0.1 --out live", "", 0),
    (f"room examples/rigs/simulated.toml {SMALL} --device cpu --seconds 0.1 --out live", "ffmpeg", 0),
    ("room microphone.toml --no-video", "pipewire", 1),
    ("room file.toml --no-video --seconds 0.1", "ffmpeg", 0),
    ("calibrate microphone.toml", "pipewire", 1),
    ("calibrate --print prints", "", 0),
    (f"node {ROOM}", "pipewire curl", 1),
    (f"node {ROOM} --camera missing", "curl", 1),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loading")
    (folder / "examples").symlink_to(ROOT / "examples")
    save(folder / "a.wav", heard(0, 5))
    save(folder / "b.wav", heard(1, 5))
    for name, key in [("microphone", ""), ("file", 'file = "a.wav"')]:
        (folder / f"{name}.toml").write_text(f'format = 1\n[[source]]\nname = "host"\nkind = "{name}"\n{key}')
    small_array_take(folder, 1, [(40, 10)], seconds=3)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(("command", "expected", "code"), CASES)
def test_a_command_loads_only_what_it_uses(fieldloom, folder, tmp_path, command, expected, code):
    env = dict.fromkeys(["XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR", "XDG_STATE_HOME"], str(tmp_path))
    env |= dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], f"unix:path={tmp_path}/none")
    env |= {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    fieldloom(*command.split(), cwd=folder, env=env, expect=code)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    loaded = " ".join(re.findall(r"calling init: (.*)", log))
    assert "libstdc++" in loaded
    assert {name for name, pattern in LIBRARIES.items() if re.search(pattern, loaded)} == set(expected.split())
