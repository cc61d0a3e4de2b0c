"""`fieldloom node` on real PipeWire, and real Chromium as the phone."""

import signal
import subprocess
import urllib.parse
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.devices.browser import Browser
from tests.devices.relay import Line
from tests.devices.rooms import LOCKED_US, Room, lag_us, recorded, write_rig
from tests.files.recordings import save
from tests.live.hosts import Background, until

pytestmark = pytest.mark.slow

# As a browser that refuses a self-signed WebSocket: without its token, the room refuses this one.
NO_WEBSOCKET = "WebSocket = class extends WebSocket { constructor(url) { super(url.split('?')[0]) } }"
ONLY_WORKLET = "delete window.MediaStreamTrackProcessor;"
# pad() does what a browser does when the microphone is late: eight quanta of zeros, and all that follows is later.
CAN_PAD = """const listen = AudioContext.prototype.createMediaStreamSource;
AudioContext.prototype.createMediaStreamSource = function (stream) {
  const [delay, gate, rate] = [this.createDelay(), this.createGain(), this.sampleRate];
  let padded = 0;
  window.pad = () => {
    const frame = 128 * Math.round(((this.currentTime + 0.2) * rate) / 128) - 0.5;
    gate.gain.setValueAtTime(0, frame / rate).setValueAtTime(1, (frame + 1024) / rate);
    delay.delayTime.setValueAtTime((padded += 1024) / rate, (frame + 512) / rate);
  };
  return (window.source = listen.call(this, stream)).connect(delay).connect(gate);
};"""
WATCH_SOCKETS = "WebSocket = class extends WebSocket { constructor(url) { super(url); window.socket = this } };"
WATCH_WAKE_LOCK = "navigator.wakeLock.request = async (kind) => { window.awake = kind };"


def gaps_near(source: dict, time_s: float) -> list:
    """A busy machine's lost cycles are shorter than these."""
    return [gap for gap in source["gaps"] if abs(gap["start_s"] - time_s) < 0.4 and gap["seconds"] > 0.06]


@pytest.fixture
def start_node(program, pipewire, tmp_path):
    def start(*arguments):
        node = Background(program, tmp_path, "node", *arguments, env=pipewire.env, link=False)
        pipewire.callback(node.process.kill)
        return node

    return start


def test_a_node_locks_resends_survives_a_stall_and_outlives_the_room(
    program, fieldloom, pipewire, start_node, tmp_path
):
    for name in ("desk", "far"):
        pipewire.add_loudspeaker(name)
    pipewire.add_microphone("remote", "far")
    sources = {"desk": {"kind": "loopback", "device": "desk"}, "laptop": {"kind": "node"}}
    rig = write_rig(tmp_path, sources, "delay_ms = 800")
    with Room(program, rig, pipewire.env) as room:
        site, pin = room.node_url.split("&pin=")
        for url, reason in [
            (f"{site}&pin={pin[::-1]}", "not the room"),
            (f"{site}0&pin={pin}", "token"),
            (site, "pin"),
        ]:
            assert reason in fieldloom("node", url, env=pipewire.env, expect=2).stderr

        line = Line(urllib.parse.urlsplit(site).port)
        node = start_node(room.node_url.replace(f":{line.to_port}/", f":{line.port}/"), "--microphone", "remote")
        pipewire.play(program, {"desk": recorded(0, 0), "far": recorded(0, -90)})
        locked = room.settle("sound", "laptop")
        steady = room.sources()

        broken_s = room.now_s()
        line.break_for(0.2)
        room.run_for(1)

        node.process.send_signal(signal.SIGSTOP)
        room.until(lambda now: now["laptop"]["in_gap"] and not now["laptop"]["connected"])
        stalled = room.run_for(0.3)
        node.process.send_signal(signal.SIGCONT)
        again = room.settle("sound", "laptop", after_s=0)
        room.finish()

    assert steady["laptop"]["drift_ppm"] == pytest.approx(-90, abs=3)
    assert room.error_us("laptop", "desk", locked) < LOCKED_US
    assert not room.stem("laptop", stalled).any() and room.stem("desk", stalled).any()
    assert room.error_us("laptop", "desk", again) < LOCKED_US

    assert line.lost_bytes > 0 and not gaps_near(room.last["laptop"], broken_s)

    node.expect("cannot be reached")
    rig.write_text(rig.read_text().replace("port = 0", f"port = {line.to_port}"))
    with Room(program, rig, pipewire.env, record=False) as room:
        room.until(lambda now: now["laptop"]["connected"] and now["laptop"]["sample_rate"] == 48000)
    assert node.stop() == 0


def test_a_node_shows_no_token_and_is_paired_once(program, fieldloom, pipewire, tmp_path):
    env = pipewire.own_env
    kept = pipewire.folder / "fieldloom/node"
    with Room(program, write_rig(tmp_path, {"laptop": {"kind": "node"}}), record=False) as room:
        assert "paste the address" in fieldloom("node", env=env, expect=2).stderr
        pasted = f" '{room.node_url}'\r\n".encode()
        subprocess.run([program, "node", "--seconds", "0.2"], input=pasted, env=env, check=True)
        assert kept.stat().st_mode & 0o077 == 0
        assert "connected to the room" in fieldloom("node", "--seconds", 0.2, env=env).stderr
        assert "paste the address" in fieldloom("node", "-", env=env, expect=2).stderr

        (kept / "room").unlink()
        node = pipewire.start(program, "node", room.node_url)
        until((kept / "room").exists, "the node")
        token = room.dashboard.split("token=")[1]
        assert token not in Path(f"/proc/{node.pid}/cmdline").read_text()


def test_chromium_locks_by_websocket_and_by_post(program, pipewire, tmp_path):
    for name in ("desk", "far"):
        pipewire.add_loudspeaker(name)
    pipewire.add_microphone("remote", "far")
    pipewire.start_pulse()
    sources = {"desk": {"kind": "loopback", "device": "desk"}, "anna": {"kind": "phone"}}
    with (
        Browser(tmp_path, env=pipewire.env) as browser,
        Room(program, write_rig(tmp_path, sources, "delay_ms = 1000"), pipewire.env) as room,
    ):
        anna = browser.open(room.phone_url, script=WATCH_SOCKETS + WATCH_WAKE_LOCK)
        guest = browser.open(room.phone_url, script=ONLY_WORKLET + CAN_PAD + NO_WEBSOCKET)
        anna.start_sending("anna")
        guest.start_sending("Ben & <i>")
        anna.until_it_says("by WebSocket")
        guest.until_it_says("by POST")
        ben = list(room.until(lambda now: len(now) == 3))[2]
        pipewire.play(program, {"desk": recorded(0, 0), "far": recorded(0, 55)})
        locked = room.settle("sound", "anna", ben, after_s=4)  # A page's timestamps hint poorly at its drift.

        # Its socket loses a tenth of a second and breaks.
        anna.run("socket.send = () => {}; new Promise((done) => setTimeout(() => done(socket.close()), 100))")
        broken_s = room.now_s()
        room.run_for(1.5)
        assert anna.run("awake") == "screen"
        anna.until_it_says("Locked")
        dashboard = browser.open(room.dashboard, (1280, 640))
        dashboard.until_it_says(ben)
        assert dashboard.text().count("Locked") == 2
        start_s = room.now_s()
        for _ in range(4):  # Faster than the room could follow by sound.
            guest.run("pad()")
            room.run_for(0.4)
        padded = (start_s, room.now_s())
        room.run_for(1.1)
        room.finish()
        dashboard.until_it_says("does not answer")
        anna.until_it_says("Reconnecting")

    assert room.error_us("anna", "desk", locked) < LOCKED_US
    assert room.error_us(ben, "desk", locked) < LOCKED_US
    assert room.error_us(ben, "desk", padded) < LOCKED_US
    assert not gaps_near(room.last["anna"], broken_s)


def test_the_worklet_leaves_out_padding_and_keeps_a_microphones_own_silence(tmp_path):
    sound = np.random.default_rng(1).integers(-3, 4, 1024 * 48)  # So quiet that every seventh sample is zero.
    for start, end in [(1000, 1500), (2048, 2700), (3000, 3584), (5120, 5120 + 128 * 100)]:
        sound[start:end] = 0
    padded = np.insert(sound, [512] * 128 + [4096] * 1024 + [30720] * 9600, 0)
    with Browser(tmp_path) as browser:
        blocks = browser.open("about:blank").run(f"""
            const [sampleRate, blocks, padded] = [48000, [], Float32Array.from({padded.tolist()})];
            const postMessage = (block) => blocks.push([block.frame, ...block.samples]);
            class AudioWorkletProcessor {{ port = {{ postMessage }} }}
            function registerProcessor(_, Capture) {{
              const capture = new Capture({{ processorOptions: {{ blockFrames: 1024 }} }});
              for (let at = 0; at < padded.length; at += 128) {{
                capture.process([[padded.subarray(at, at + 128)]], [[new Float32Array(128)]]);
              }}
            }}
            {(ROOT / "src/clients/rig/web/capture.js").read_text()}
            blocks""")
    assert blocks == [[frame, *sound[frame : frame + 1024]] for frame in range(0, len(sound), 1024)]


def test_a_phone_sends_its_camera_if_the_rig_asks(program, tmp_path):
    save(tmp_path / "sound.wav", recorded(0, 0, seconds=5))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={tmp_path}/sound.wav"]
    rig = write_rig(tmp_path, {"anna": {"kind": "phone", "camera": True, "size": [320, 180], "fps": 10}})
    with Browser(tmp_path, *flags) as browser, Room(program, rig, record=False) as room:
        browser.open(room.phone_url).start_sending("Anna")
        anna = room.until(lambda now: now["anna"]["pictures"] > 10 and now["anna"]["level_db"] > -40)["anna"]
    assert (anna["width"], anna["height"], anna["hold"]) == (320, 180, "timestamps")


def test_in_a_silent_room_calls_lock_a_node_and_a_phone(program, pipewire, start_node, tmp_path):
    pipewire.add_loudspeaker("speaker")
    pipewire.add_microphone("remote", "speaker", 0.007)
    pipewire.start_pulse()
    sources = {"desk": {"kind": "loopback", "device": "speaker"}, "laptop": {"kind": "node"}, "anna": {"kind": "phone"}}
    calls = '[timing]\nmode = "active"\n[[loudspeaker]]\nname = "speaker"\ndevice = "speaker"'
    rig = write_rig(tmp_path, sources, tail=calls)
    with Browser(tmp_path, env=pipewire.env) as browser, Room(program, rig, pipewire.env) as room:
        pipewire.play(
            program, {"speaker": np.random.default_rng(1).normal(0, 1e-5, 30 * 48000)}
        )  # Exact zeros mean muted.
        start_node(room.node_url)
        browser.open(room.phone_url).start_sending("anna")
        locked = room.settle("calls", "laptop", "anna", after_s=1.5)
        room.until(lambda now: now["laptop"]["call_reports"] > 0 and now["anna"]["call_reports"] > 0)
        room.finish()
    for name in ("laptop", "anna"):
        assert abs(lag_us(room.stem(name, locked), room.stem("desk", locked))) < LOCKED_US
