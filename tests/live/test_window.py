"""The real window under Xvfb, with real input events, and real PipeWire."""

import ctypes
import os
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.devices.pipewire import PipeWire, daemon
from tests.live.hosts import save, until

LEFT, MIDDLE, RIGHT, WHEEL_UP = 1, 2, 3, 4


class Desktop:
    def __init__(self, display, folder):
        self.screen = folder / "Xvfb_screen0"
        # Its own runtime folder keeps the host away from any real PipeWire.
        self.env = {"DISPLAY": display, "XDG_RUNTIME_DIR": str(folder), "PIPEWIRE_RUNTIME_DIR": str(folder)}

    def do(self, *words):
        return subprocess.check_output(["xdotool", *map(str, words)], env=os.environ | self.env, text=True)

    def drag(self, button, start, end):
        self.do("mousemove", *start, "mousedown", button, "mousemove", *end, "mouseup", button)

    def set_minimised(self, window, minimised):
        """As a window manager would: ICCCM's WM_STATE, and the window unmapped."""
        xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(self.env["DISPLAY"].encode()))
        atom = ctypes.c_ulong(xlib.XInternAtom(display, b"WM_STATE", 0))
        state = (ctypes.c_long * 2)(3 if minimised else 1, 0)
        xlib.XChangeProperty(display, ctypes.c_ulong(int(window)), atom, atom, 32, 0, state, 2)
        xlib.XCloseDisplay(display)
        self.do("windowunmap" if minimised else "windowmap", window)

    def pixels(self):
        """Xvfb keeps its screen in an XWD file: a header, a colour map, then rows of BGRX."""
        data = self.screen.read_bytes()
        header = struct.unpack(">25I", data[:100])
        rows = np.frombuffer(data, np.uint8, header[5] * header[12], header[0] + 12 * header[19])
        return rows.reshape(header[5], -1, 4)[:, :, 2::-1].astype(int)


@pytest.fixture
def desktop():
    with tempfile.TemporaryDirectory() as folder:  # Short, because it holds sockets.
        command = ["Xvfb", "-displayfd", 1, "-screen", 0, "640x480x24", "-nolisten", "tcp", "-fbdir", folder]
        with daemon(*command, stdout=subprocess.PIPE, text=True) as server:
            yield Desktop(":" + server.stdout.readline().strip(), Path(folder))


def test_the_window_takes_input_and_survives_resizing_hiding_and_reloading(desktop, start, pebble, project, tmp_path):
    module = shutil.copy(pebble, tmp_path / "client.so")
    arguments = ["run", module, "--root", project, "--size", "480x300", "--fps", 20, "--validate"]
    host = start(*arguments, env=desktop.env)
    peer = host.observe()
    documents = peer.documents
    peer.until(lambda: peer.telemetry["shader_builds"] == 1)
    window = desktop.do("search", "--name", "Fieldloom").strip()
    desktop.do("windowmove", window, 0, 0, "windowfocus", window, "mousemove", 5, 290)
    desktop.do("key", "Escape")
    peer.until(lambda: documents["settings"]["panel"] == "")

    # The pebble is 1.2 above the Grid's centre, which is 8 away and in the middle.
    desktop.do("mousemove", 240, 97)
    peer.until(lambda: peer.telemetry["pointed"] == "pebble")
    peer.catch_up()
    assert desktop.pixels()[67:92, 254:310].min(axis=2).max() > 200, "the label's text"
    desktop.do("click", LEFT)
    peer.until(lambda: documents["settings"]["panel"] == "pebble")
    peer.catch_up()
    red, _, blue = np.moveaxis(desktop.pixels(), 2, 0)
    rows, columns = np.nonzero((blue > 220) & (red < 120))
    track = (columns.min(), rows.min() + 2)
    desktop.drag(LEFT, (track[0] + 20, track[1]), (track[0] + 129, track[1]))
    peer.until(lambda: documents["pebble"]["ripple"] == pytest.approx(129 / 172, abs=0.02))
    desktop.drag(LEFT, (240, 97), (140, 97))
    peer.until(lambda: documents["pebble"]["position"][0] < -1)
    desktop.do("mousemove", 141, 97)
    peer.until(lambda: peer.telemetry["pointed"] == "pebble")
    position = documents["pebble"]["position"]
    assert documents["camera"]["yaw"] == 0

    desktop.drag(MIDDLE, (400, 250), (350, 275))
    peer.until(lambda: (documents["camera"]["yaw"], documents["camera"]["pitch"]) == pytest.approx((30, 40)))
    desktop.do("click", "--repeat", 3, "--delay", 1, WHEEL_UP)
    peer.until(lambda: documents["camera"]["distance"] == pytest.approx(8 / 1.125**3))
    for pan in (
        lambda: desktop.drag(RIGHT, (400, 250), (380, 250)),
        lambda: desktop.do("key", "d"),
        lambda: (
            desktop.do("keydown", "shift"),
            desktop.drag(LEFT, (400, 250), (380, 250)),
            desktop.do("keyup", "shift"),
        ),
    ):
        before = documents["camera"]["target"]
        pan()
        peer.until(lambda before=before: documents["camera"]["target"][0] > before[0])
        peer.catch_up()
    assert documents["pebble"]["position"] == position

    for size in ([333, 201], [1, 1], [601, 411]):
        desktop.do("windowsize", window, *size)
        peer.until(lambda size=size: peer.telemetry["size"] == size)
    desktop.set_minimised(window, True)
    peer.until_more("loads", lambda: save(module, pebble.read_bytes()))
    desktop.set_minimised(window, False)
    peer.until_more("shader_builds", lambda: save(project / "shaders/world.glsl", "mistake"))
    peer.catch_up(3)
    assert desktop.do("search", "--name", "Fieldloom").strip() == window
    screen = desktop.pixels()
    assert screen[:411, :601].max(axis=2).min() > 0, "the picture fills the window"
    assert np.mean(screen[14:36, 20:300, 0] > screen[14:36, 20:300, 2] + 15) > 0.9, "the error's red card"
    assert host.stop() == 0, host.log

    again = start(*arguments, env=desktop.env).observe()
    assert again.documents["camera"] == documents["camera"]


def test_a_visible_and_a_headless_watch_keep_apart(desktop, start, fieldloom, project, tmp_path):
    options = ["watch", project, "--size", "32x32", "--fps", 10]
    visible, headless = start(*options, env=desktop.env), start(*options, "--headless")
    for watch in (visible, headless):
        watch.expect("running slot 1")
    logs = {path.parent.name: path.read_text() for path in tmp_path.glob("state/fieldloom/*/*/log")}
    assert visible.url in logs["visible"]
    assert headless.url in logs["headless"]
    assert headless.url not in logs["visible"]
    fieldloom("stop", project, "--visible", env={"XDG_STATE_HOME": str(tmp_path / "state")})
    assert visible.process.wait(10) == 0
    headless.observe().catch_up()


@pytest.fixture
def pipewire(desktop):
    """A private PipeWire whose one loudspeaker goes nowhere. Gives a function that records it for a second."""
    with PipeWire(Path(desktop.env["XDG_RUNTIME_DIR"])) as server:
        server.add_loudspeaker("speaker", "FL FR")
        yield lambda: server.record(1, "speaker:monitor_FL")[:, 0]


def test_voices_reach_pipewire_and_mute_is_remembered(desktop, pipewire, start):
    arguments = ["run", "aquarium", "--size", "32x32", "--fps", 20]
    host = start(*arguments, env=desktop.env)
    peer = host.observe()
    pitches = [document["pitch"] for key, document in peer.documents.items() if key.startswith("body/")]
    heard = until(lambda: [sound for sound in [pipewire()] if sound.std() > 0.005], "the voices")[0]
    loudest_hz = np.argmax(np.abs(np.fft.rfft(heard, 48000)))
    assert min(abs(loudest_hz - pitch) for pitch in pitches) < 6

    window = desktop.do("search", "--name", "Fieldloom").strip()
    desktop.do("windowfocus", window, "key", "m")
    peer = host.observe()
    peer.until(lambda: peer.documents["settings"]["mute"])
    assert host.stop() == 0
    again = start(*arguments, env=desktop.env)
    again.observe().catch_up(5)
    assert "no sound" not in again.log
    assert not pipewire().any()


def test_without_a_display_run_says_what_to_do(fieldloom, tmp_path):
    environment = {"DISPLAY": "", "WAYLAND_DISPLAY": "none", "XDG_STATE_HOME": str(tmp_path)}
    assert "--headless" in fieldloom("run", "aquarium", expect=1, env=environment).stderr
