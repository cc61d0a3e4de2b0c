"""--obs from each client, as real libobs receives it, and the receipts that they keep meanwhile."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from PIL import Image
from scipy import signal as dsp

from tests.live.hosts import until
from tests.obs.programs import PATIENCE_S
from tests.room.rigs import EXAMPLE
from tests.shoots.test_cameras import RATE, film, record


def place_in(whole, part):
    """Where a part that OBS heard lies in a file's sound, in samples. It fails unless the two are alike there."""
    energies = dsp.fftconvolve(whole**2, np.ones(len(part)), "valid")
    distances = energies - 2 * dsp.correlate(whole, part, "valid") + part @ part
    # OBS hears it between the file's samples, and at a slightly different speed.
    assert distances.min() < 0.2 * (part @ part)
    return int(distances.argmin())


def loudest(samples, count=256):
    at = int(np.convolve(samples**2, np.ones(count), "valid").argmax())
    return slice(at, at + count)


def receipt_when(path: Path, condition):
    return until(lambda: path.exists() and condition(found := json.loads(path.read_text())) and found, "the receipt")


def interrupt(running):
    running.process.send_signal(signal.SIGINT)
    running.process.communicate(timeout=PATIENCE_S)
    assert running.process.returncode == 0, running.log


def test_bad_usage_is_refused_before_anything_starts(fieldloom, stage, tmp_path):
    def refusal(*words):
        return fieldloom(*words, expect=2, env=stage.env).stderr

    for command in (["run", "aquarium"], ["room", "take.wav"], ["room", EXAMPLE]):
        assert "--bus: '../up' is not" in refusal(*command, "--headless", "--bus", "../up")
    for command in ("take.wav", EXAMPLE):
        assert "--obs needs --device gpu" in refusal("room", command, "--headless", "--obs", "--device", "cpu")
    assert "--receipt needs --obs" in refusal("run", "aquarium", "--headless", "--receipt", tmp_path / "r.json")
    producer = stage.producer("texture")
    until(lambda: "publishing" in producer.log, "the bus")
    assert "another Fieldloom publishes" in refusal("room", EXAMPLE, "--headless", "--obs", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_window_publishes_the_program_without_its_overlay(program, fieldloom, stage, libobs, display, tmp_path):
    scene = tmp_path / "terrain.toml"
    examples = EXAMPLE.parents[1] / "scenes"
    deferred = '[[claim]]\nid = "absent"\nresource = "nowhere"\nencoding = "height"\n'  # The window says so.
    scene.write_text((examples / "terrain.toml").read_text().replace('"data/', f'"{examples}/data/') + deferred)
    fieldloom("run", scene, "--headless", "--size", "96x54", "--frames", 24, "--screenshot", tmp_path / "still.png")
    still = np.asarray(Image.open(tmp_path / "still.png").convert("RGBA")).astype(int)

    receipt = tmp_path / "receipt.json"
    words = ["--size", "96x54", "--fps", 20, "--bus", "second", "--receipt", receipt, "--validate"]
    host = stage.start(program, "run", scene, *words, env={"DISPLAY": display, "PIPEWIRE_RUNTIME_DIR": str(tmp_path)})
    obs = libobs(size=(96, 54))
    obs.add_picture(bus="second")
    receipt_when(receipt, lambda each: each["program"]["frames"] > 20 and each["obs"]["rings"])
    picture = obs.record_when(lambda each: each.pictures[-1].any(), "the picture").pictures[-1]
    assert np.abs(picture - still).mean() < 1.5 and (picture[..., 3] == 255).all()
    interrupt(host)
    assert json.loads(receipt.read_text())["program"]["lowerings"]["label"] > 0, "the window did have an overlay"


@pytest.mark.slow
def test_a_client_is_heard(program, stage, libobs, tmp_path):
    words = ["--headless", "--size", "16x16", "--fps", 30, "--sound", tmp_path / "sound.wav", "--obs"]
    host = stage.start(program, "run", "aquarium", *words)
    obs = libobs(size=(16, 16))
    obs.add_picture()
    obs.add_sound("mix", "mix", 0)
    heard = obs.record_when(lambda each: each.pictures[0].any() and each.tracks[0].all(), "sound", 10).tracks[0]
    interrupt(host)
    sound = sf.read(tmp_path / "sound.wav")[0]
    part = loudest(heard[:, 0], 1024)
    assert place_in(sound.ravel(), heard[part].ravel()) % 2 == 0, "left is left"


@pytest.mark.slow
def test_files_play_in_real_time_with_their_flash_on_its_click(program, stage, libobs, tmp_path):
    microphone = record(tmp_path / "mic.wav", 30, np.arange(2, 30))
    flashes = "color=gray:64x36:30:d=28,drawbox=c=white:t=fill:enable='lt(mod(n,30),2)'"
    camera = film(tmp_path / "camera.mp4", microphone, flashes, start_s=1)
    obs = libobs(size=(64, 36))
    obs.add_picture()
    obs.add_sound("mic", "stem/mic", 0)
    obs.add_sound("mix", "mix", 1)

    out = tmp_path / "out"
    room = stage.start(
        program, "room", microphone, camera, "--obs", "--from", 2, "--out", out, "--reference", "mic.wav"
    )
    early = receipt_when(out / "receipt.json", lambda each: each["obs"] and each["obs"]["rings"])
    receipt_when(out / "receipt.json", lambda each: each["playback"]["played_s"] > 0)
    recording = obs.record(100)
    is_white = recording.pictures[:, 18, 32, 1] > 200
    loud_s = recording.start_s + np.flatnonzero(recording.tracks[0][:, 0] > 0.6) / 48000
    flashes_s = recording.times_s[1:][is_white[1:] & ~is_white[:-1]]
    errors_s = [min(time_s - loud_s, key=abs) for time_s in flashes_s if time_s < loud_s[-1] + 0.5]
    print("flashes after their clicks, ms:", np.round(1000 * np.array(errors_s), 1))
    assert len(errors_s) >= 2 and np.median(np.abs(errors_s)) < 1 / 30
    stem, rate = sf.read(out / "mic.wav")
    part = loudest(recording.tracks[0][:, 0])
    place_in(dsp.resample_poly(stem, 48000, rate), recording.tracks[0][part, 0])
    assert recording.tracks[1].any() and rate >= RATE

    obs.ask(update="picture", settings={"camera": obs.ask(describe="picture")["choices"]["Camera: camera"]})
    obs.record_when(lambda each: 100 < each.pictures[-1, 18, 32, 1] < 150, "the camera")
    interrupt(room)
    last = json.loads((out / "receipt.json").read_text())
    assert 3 < last["playback"]["played_s"] < 26
    assert last["obs"]["rings"][0]["producer_fence"] > early["obs"]["rings"][0]["producer_fence"] + 30
    assert [ring["picture"] for ring in last["obs"]["rings"]] == ["program", "camera/camera"]

    room = stage.start(program, "room", microphone, "--obs", "--seconds", 1, "--size", "64x36")
    obs.ask(update="picture", settings={"camera": ""})
    obs.record_when(lambda each: each.pictures.any(), "the spectrum")
    assert room.process.wait(PATIENCE_S) == 0, room.log
    assert not list(Path(stage.env["XDG_STATE_HOME"]).rglob("*.wav")), "without --out, nothing is kept"


@pytest.mark.slow
def test_the_live_room_publishes_aligned_stems_and_keeps_its_receipt_current(program, stage, libobs, tmp_path):
    out, rig = tmp_path / "out", tmp_path / "rig.toml"
    rig.write_text(EXAMPLE.read_text() + "[mix]\nbed = true\n")
    obs = libobs(size=(192, 108))
    obs.add_picture()
    obs.add_picture("camera", camera="guest-camera", shared_memory=True)
    for track, sound in enumerate(["stem/host", "stem/guest", "mix", "bed"]):
        obs.add_sound(sound, sound, track)
    words = ["--headless", "--obs", "--size", "192x108", "--out", out]
    room = stage.start(program, "room", rig, *words, env={"PIPEWIRE_RUNTIME_DIR": str(tmp_path)})
    early = receipt_when(out / "receipt.json", lambda each: each["cuts"] and len(each["obs"]["rings"]) == 2)
    receipt_when(out / "receipt.json", lambda each: each["sources"][1]["held_by"] == "sound")
    assert "Stem: phone" in obs.ask(describe="mix")["choices"]
    recording = obs.record_when(lambda each: all(track.std() > 0.003 for track in each.tracks[:4]), "speech", 30)
    assert recording.pictures[..., :3].std() > 10
    interrupt(room)

    part = loudest(recording.tracks[0][:, 0])
    places = [
        place_in(sf.read(out / f"{name}.wav")[0], track[part, 0])
        for name, track in zip(["host", "guest"], recording.tracks, strict=False)
    ]
    assert abs(places[0] - places[1]) <= 1, "each is found to the nearest sample"

    last = json.loads((out / "receipt.json").read_text())
    assert (early["state"], last["state"]) == ("running", "ended")
    for receipt in (early, last):
        assert receipt["obs"]["plugin"]["loaded"]
        assert [(ring["picture"], ring["transport"], ring["depth"]) for ring in receipt["obs"]["rings"]] == [
            ("program", "shared-image", 3),
            ("camera/guest-camera", "shared-memory", 3),
        ]

    def counts(receipt):
        (consumer,) = (each for each in receipt["obs"]["consumers"] if each["takes"] == "program")
        fences = receipt["obs"]["rings"][0]["producer_fence"], consumer["consumer_fence"]
        assert fences[0] >= fences[1]
        sound = receipt["sources"][0]["sound"]["blocks"], receipt["obs"]["sounds"]["stem/host"]["published_frames"]
        return np.array([*fences, *sound, sum(receipt["program"]["lowerings"].values()), receipt["cuts"][-1]["end_s"]])

    assert (counts(last) > counts(early)).all()
    assert 0 < last["program"]["mean_frame_ms"] < last["program"]["worst_frame_ms"]
    guest = last["sources"][1]
    assert guest["confidence"] > 0 and {"late_blocks", "dropped_blocks"} <= set(guest["sound"])
    (stem,) = (each for each in last["stems"] if each["name"] == "guest")
    assert (stem["path"][0], stem["file"], stem["obs"]) == (guest["device"], "guest.wav", ["stem/guest"])
    assert last["stems"][0]["path"] == ["the stems of host, guest, phone", "mixed"]
