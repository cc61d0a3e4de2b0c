"""`fieldloom devices`, and the room's local devices: real PipeWire, and a virtual V4L2 camera."""

import io
import json
import signal
import time
import tomllib

import numpy as np
import pytest
from PIL import Image
from scipy.signal import fftconvolve

from tests.devices.rooms import LOCKED_US, Room, error_us, lag_us, recorded, write_rig
from tests.files.recordings import ffmpeg


def twin(socket: int) -> dict:
    """What udev says of a USB microphone that has no serial number."""
    return {
        "device.bus": "usb",
        "device.serial": "Acme_Mic",
        "device.bus-path": f"usb-0:{socket}",
        "node.description": f'Acme "Mic" \\ {socket}',
    }


def likeness(piece: np.ndarray, whole: np.ndarray) -> float:
    """Their correlation where they fit best."""
    energies = fftconvolve(whole**2, np.ones(len(piece)), "valid").clip(1e-9) * (piece @ piece)
    return np.max(fftconvolve(whole, piece[::-1], "valid") / np.sqrt(energies + 1e-30))


def test_twins_keep_their_ids_in_whatever_order_they_come(fieldloom, pipewire, tmp_path):
    pipewire.add_loudspeaker("speaker")
    rigs = []
    for sockets in ([1, 2], [2, 1]):
        plugged = [
            pipewire.add_microphone(f"{name}-{len(rigs)}", "speaker", properties=twin(socket))
            for name, socket in zip(["input", "input.2"], sockets, strict=True)
        ]
        rig = tmp_path / f"rig-{len(rigs)}.toml"
        listed = json.loads(fieldloom("devices", "--json", "--out", rig, env=pipewire.env).stdout)["devices"]
        assert [(each["kind"], each["device"]) for each in listed if each["kind"] != "camera"] == [
            ("microphone", "Acme_Mic@usb-0:1"),
            ("microphone", "Acme_Mic@usb-0:2"),
            ("loudspeaker", "speaker"),
        ]
        rigs.append(tomllib.loads(rig.read_text())["source"])
        for process in plugged:
            process.terminate()
            process.wait()
    assert rigs[0] == rigs[1]
    assert [source["name"] for source in rigs[0][:2]] == ["acme-mic", "acme-mic-2"]

    before = rig.read_text()
    assert "exists" in fieldloom("devices", "--out", rig, env=pipewire.env, expect=2).stderr
    assert rig.read_text() == before


def test_without_pipewire_the_commands_say_so(fieldloom, tmp_path):
    env = dict.fromkeys(["PIPEWIRE_RUNTIME_DIR", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"], str(tmp_path))
    env |= dict.fromkeys(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"], f"unix:path={tmp_path}/none")
    assert "PipeWire is not running" in fieldloom("devices", env=env, expect=3).stderr
    rig = write_rig(tmp_path, {"host": {"kind": "microphone"}})
    assert "PipeWire is not running" in fieldloom("room", rig, "--no-video", env=env, expect=1).stderr


@pytest.mark.slow
def test_the_starter_rig_runs_as_it_is_written(fieldloom, pipewire, tmp_path):
    pipewire.add_loudspeaker("speaker")
    pipewire.add_microphone("input", "speaker", properties=twin(1))
    env = pipewire.env | {"XDG_STATE_HOME": str(tmp_path)}
    fieldloom("devices", "--out", tmp_path / "rig.toml", env=env)
    options = ["--no-video", "--seconds", 0.5, "--out", tmp_path / "out"]
    fieldloom("room", tmp_path / "rig.toml", *options, env=env)
    assert list(tmp_path.rglob("acme-mic.wav"))


@pytest.mark.slow
def test_two_drivers_lock_and_every_fault_is_a_gap_that_moves_no_other_stem(program, pipewire, tmp_path):
    for name in ("desk", "far"):
        pipewire.add_loudspeaker(name)
    pipewire.add_microphone("near", "desk", 0.01)
    plugged = pipewire.add_microphone("usb", "far", properties=twin(1))
    sources = {
        "desk": {"kind": "loopback", "device": "desk"},
        "near": {"device": "near"},
        "usb": {"device": "Acme_Mic@usb-0:1"},
    }
    with Room(program, write_rig(tmp_path, sources, 'reference = "desk"\ndelay_ms = 200'), pipewire.env) as room:
        pipewire.play(program, {"desk": recorded(0, 0, seconds=38), "far": recorded(0, 80, seconds=38)})
        locked = room.settle("sound", "near", "usb")
        published = pipewire.record(1, "fieldloom.desk:capture_MONO", "fieldloom.usb:capture_MONO")
        steady = room.sources()

        plugged.terminate()
        away = room.until(lambda now: now["usb"]["in_gap"] and not now["usb"]["connected"])
        unplugged = room.run_for(0.5)
        pipewire.add_microphone("usb.2", "far", 0.003, twin(4))  # Into another socket.
        replugged = room.settle("sound", "usb", after_s=0)

        pipewire.run("pw-cli", "set-param", "usb.2", "Props", "{ mute: true }")
        room.until(lambda now: now["usb"]["gaps"][-1]["cause"] == "muted")
        room.finish()

    # Before the lock the drivers' timestamps alone place it, and they show its 480 samples of delay.
    start_s = np.flatnonzero(room.stem("desk", (0, locked[0])))[0] / 48000
    first = [room.stem(name, (start_s + 0.1, start_s + 0.6)) for name in ("near", "desk")]
    assert lag_us(*first) == pytest.approx(10000, abs=LOCKED_US)
    assert room.error_us("usb", "desk", locked) < LOCKED_US
    assert steady["usb"]["drift_ppm"] == pytest.approx(80, abs=3)
    assert steady["near"]["drift_ppm"] == pytest.approx(0, abs=1)
    assert error_us(published[:, 1], published[:, 0]) < LOCKED_US
    assert published.std(axis=0) == pytest.approx(recorded(0, 0).std(), rel=0.5)

    assert away["usb"]["path"] == "unplugged"
    assert not room.stem("usb", unplugged).any()
    assert room.error_us("usb", "desk", replugged) < LOCKED_US
    for stretch in (locked, unplugged, replugged):
        assert room.error_us("near", "desk", stretch) < LOCKED_US


@pytest.mark.slow
def test_a_stall_is_counted_to_the_frame_and_a_new_rate_or_server_is_followed(program, pipewire, tmp_path):
    pipewire.add_loudspeaker("desk")
    rig = write_rig(tmp_path, {"desk": {"kind": "loopback", "device": "desk"}}, "delay_ms = 200")
    with Room(program, rig, pipewire.env) as room:
        room.until_held("reference", "desk")
        pipewire.play(program, {"desk": recorded(0, 0)})
        room.until(lambda now: now["desk"]["level_db"] > -40)
        before = room.run_for(0.75)
        gaps = room.sources()["desk"]["gap_count"]
        room.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        room.process.send_signal(signal.SIGCONT)
        room.until(lambda now: now["desk"]["gap_count"] > gaps and not now["desk"]["in_gap"])
        after = room.run_for(0.75)
        gaps = room.sources()["desk"]["gap_count"]

        pipewire.record(0.1, "fieldloom.desk:capture_MONO")  # From now on that source keeps to 48 kHz.
        pipewire.run("pw-metadata", "-n", "settings", 0, "clock.force-rate", 44100)
        changed = room.until(lambda now: now["desk"]["sample_rate"] == 44100 and now["desk"]["gap_count"] > gaps)
        room.until_held("reference", "desk")
        resampled = room.run_for(0.5)
        published = pipewire.record(0.5, "fieldloom.desk:capture_MONO")[:, 0]

        pipewire.server.terminate()
        pipewire.server.wait()
        room.until(lambda now: not now["desk"]["connected"] and now["desk"]["in_gap"])
        pipewire.start_server()
        pipewire.add_loudspeaker("desk")
        room.until_held("reference", "desk")
        pipewire.wait_for_port("fieldloom.mix:capture_FL")
        room.finish()

    def place(stretch):
        """How many samples into the sound the room's time 0 lies."""
        piece = room.stem("desk", stretch)
        found = np.argmax(np.fft.irfft(np.fft.rfft(recorded(0, 0)) * np.conj(np.fft.rfft(piece, 30 * 48000))))
        return found - round(48000 * stretch[0])

    assert abs(place(after) - place(before)) <= 1  # The stretches' ends are rounded.
    assert changed["desk"]["gaps"][-1]["cause"] in {"restarted", "missing"}
    assert room.stem("desk", resampled).std() > 0.003
    # Most of what was published is found in the stem, a few milliseconds at a time, as the recorder may lose cycles.
    stem = room.stem("desk", (resampled[0], resampled[1] + 5))
    assert np.median([likeness(piece, stem) for piece in published.reshape(-1, 240)[::10]]) > 0.9


@pytest.mark.slow
def test_a_camera_is_placed_by_its_drivers_timestamps_and_may_be_replugged(program, tmp_path):
    device = tmp_path / "video0"
    device.touch()
    env = {"LD_PRELOAD": str(program.parents[1] / "tests/virtual_camera.so"), "VIRTUAL_CAMERA": str(device)}
    rig = write_rig(tmp_path, {"webcam": {"kind": "camera", "device": str(device), "wide": True}})
    with Room(program, rig, env, video=True) as room:
        seen = room.until(lambda now: now["webcam"]["pictures"] >= 20)["webcam"]
        device.unlink()
        away = room.until(lambda now: not now["webcam"]["connected"])["webcam"]
        device.touch()
        room.until(lambda now: now["webcam"]["pictures"] >= away["pictures"] + 20)
        room.finish()
    assert (seen["width"], seen["height"], away["path"]) == (64, 48, "unplugged")
    assert 0.059 < seen["latency_s"] < 0.2
    frames = np.frombuffer(ffmpeg("-i", room.out / "program.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
    red, green, blue = frames.reshape(-1, 36, 64, 3)[-1, 18, 32]
    assert min(red, blue) > 240 > 160 > green


@pytest.mark.slow
def test_a_webcams_mjpeg_keeps_its_colour_through_torn_pictures(program, tmp_path):
    """As USB cameras send it: 4:2:2, with no Huffman tables, and padded."""
    colour = (30, 200, 90)
    Image.new("RGB", (64, 48), colour).save(saved := io.BytesIO(), "JPEG", quality=95, subsampling=1)
    jpeg = saved.getvalue()
    device = tmp_path / "video0"
    device.write_bytes(jpeg[: jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda") :])
    env = {"LD_PRELOAD": str(program.parents[1] / "tests/virtual_camera.so"), "VIRTUAL_CAMERA": str(device)}
    rig = write_rig(tmp_path, {"webcam": {"kind": "camera", "device": str(device), "wide": True}})
    rig.write_text(rig.read_text().replace("fps = 2", "fps = 20"))
    with Room(program, rig, env, video=True) as room:
        room.until(lambda now: now["webcam"]["pictures"] >= 40)
        room.finish()
    frames = np.frombuffer(ffmpeg("-i", room.out / "program.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
    assert np.abs(frames.reshape(-1, 36, 64, 3)[-15:, 18, 32] - np.array(colour)).max() < 6
