"""The plugin in real libobs: the pixels and samples that come out."""

import re
import signal
import subprocess

import numpy as np
import pytest

from tests.obs import planted

pytestmark = pytest.mark.slow


def is_blank(recording):
    return not recording.pictures.any() and not any(track.any() for track in recording.tracks)


def is_playing(recording, tracks=(1,)):
    heard = all(len(recording.tracks[each]) and recording.tracks[each][:100].any() for each in tracks)
    return heard and recording.pictures[0].any()


def expect_card(pictures):
    assert np.abs(planted.patches(pictures)[:, :7] - planted.PATCHES).max() <= 1
    found = planted.numbers(pictures)
    assert (np.diff(found) >= 0).all() and found[-1] > found[0]


def test_pixels_and_samples_come_out_as_they_went_in(stage, libobs):
    producer = stage.producer()
    obs = libobs()
    obs.add_picture()
    obs.add_sound("mix", "mix", 0)
    obs.add_sound("first", "stem/Ana", 1)
    obs.add_sound("tone", "stem/tone", 3)
    obs.add_sound("bed", "bed", 4)
    assert obs.until_status("picture", "shared GPU images")["choices"] == {"Program": "", "Camera: left": "left"}
    choices = obs.until_status("mix", "Receiving")["choices"]
    assert set(choices) == {"Mix", "Stem: Ana", "Stem: Bø <2>", "Stem: tone", "Spatial bed"}
    obs.record(60)  # The clock settles.
    obs.add_sound("second", choices["Stem: Bø <2>"], 2, volume=0.5)
    obs.record_when(lambda recording: is_playing(recording, range(1, 5)), "every stem")

    recording = obs.record(75)
    expect_card(recording.pictures)
    mix, first, second, tone, bed, unused = recording.tracks
    errors_s = planted.flash_errors_s(recording.pictures, recording.times_s, mix[:, 0], recording.start_s, 48000)
    print("flashes after their clicks, ms:", np.round(1000 * errors_s, 1))
    assert len(errors_s) >= 2 and abs(np.median(errors_s)) < 1 / 30
    np.testing.assert_allclose(mix[:, 1], mix[:, 0] / 2, atol=1e-6)
    assert first.std() > 0.1 and (second == first / 2).all(), "one added later is aligned too, and has its own fader"
    assert (tone[:, 0] == tone[:, 1]).all() and tone.max() == pytest.approx(0.5, abs=1e-3)
    assert np.percentile(planted.tone_residue(tone[:, 0], 48000), 99) < 1e-4
    np.testing.assert_allclose(bed, tone * [0.6, 0.2], atol=1e-6, err_msg="cardioids from W and Y")
    assert not unused.any()

    obs.ask(update="picture", settings={"shared_memory": True})
    obs.until_status("picture", "through shared memory, since it was chosen")
    expect_card(obs.record_when(is_playing, "the picture", frames=15).pictures)
    obs.ask(update="picture", settings={"camera": "<right>"})
    assert obs.until_status("picture", "no camera '&lt;right>'")["choices"]["<right> (absent)"] == "<right>"
    obs.ask(update="picture", settings={"camera": "left", "shared_memory": False})
    camera = obs.record_when(is_playing, "the camera").pictures[-1].astype(int)
    assert np.abs(camera[:15, :64] - (191, 0, 0, 255)).max() <= 1
    assert np.abs(camera[17:32, :64] - (0, 0, 191, 255)).max() <= 1
    assert not camera[32:].any() and not camera[:, 64:].any()

    receipt = producer.finish()
    obs.close()
    assert "through shared memory, since it was chosen" in obs.program.log
    assert "through shared memory, since it was chosen" in producer.log
    assert receipt["plugin"] == {"found": True, "loaded": True, "path": obs.program.process.args[1]}
    pictures = [each for each in receipt["consumers"] if each["takes"] != "sound"]
    assert [(each["takes"], each["transport"], each["attached"]) for each in pictures] == [
        ("program", "shared-image", False),
        ("program", "shared-memory", False),
        ("camera/left", "shared-image", True),
    ]
    assert [ring["depth"] for ring in receipt["rings"]] == [0, 0, 3]
    for ring, consumer in zip(receipt["rings"], pictures, strict=True):
        assert 0 < consumer["copied"] <= consumer["consumer_fence"] <= ring["producer_fence"]
        assert re.fullmatch(r"OBS \d+\.\d+.*", consumer["application"])


def test_either_side_may_start_first_crash_or_change_size(stage, libobs):
    obs = libobs(size=(512, 192), rate=44100, channels=4)
    obs.add_picture()
    obs.add_sound("tone", "stem/tone", 1)
    obs.add_sound("bed", "bed", 2)
    obs.until_status("picture", "Waiting for Fieldloom")
    assert is_blank(obs.record(10))
    for end in ("kill", "finish"):
        producer = stage.producer()
        obs.record_when(lambda recording: is_playing(recording, (1, 2)), "picture and sound")
        recording = obs.record(15)
        expect_card(recording.pictures[:, :96, :256])
        tone, bed = recording.tracks[1:3]
        assert np.percentile(planted.tone_residue(tone[:, 0], 44100), 90) < 1e-4
        np.testing.assert_allclose(bed[:, :2], tone[:, :1] * [0.8, 0.4], atol=1e-6)
        assert bed[:, 3].std() > 0.05, "with four channels, the bed keeps its own"

        producer.process.send_signal(signal.SIGUSR1)
        expect_card(obs.record_when(lambda each: each.pictures[0, 96, 256].any(), "the new size", 10).pictures)
        assert obs.ask(describe="picture")["width"] == 512
        getattr(producer, end)()
        obs.record_when(is_blank, "a blank, silent source")
    obs.ask(remove="tone")
    obs.close()


def test_the_plugin_brings_no_heavy_library_into_obs(plugin):
    listing = subprocess.check_output(["readelf", "--dynamic", plugin], text=True)
    needed = set(re.findall(r"NEEDED.*\[lib([^.]+)", listing))
    assert "obs" in needed and needed <= {"obs", "EGL", "OpenGL", "hwy", "stdc++", "m", "gcc_s", "c"}
