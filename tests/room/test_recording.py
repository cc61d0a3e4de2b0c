"""The program, and what a recording survives."""

import hashlib
import json
import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest
import soundfile as sf

from tests.live.hosts import until
from tests.live.test_window import daemon, desktop  # noqa: F401
from tests.room.rigs import (
    EXAMPLE,
    WEBCAM_LIMIT,
    WEBCAM_SOURCES,
    Recording,
    camera,
    decoded_s,
    microphone,
    pictures,
    times_taken_s,
    webcam_errors,
    write_rig,
)

SMALL = ("--size", "192x108")


@pytest.mark.slow
def test_the_example_writes_stems_a_program_and_its_papers(fieldloom, tmp_path):
    fieldloom("room", EXAMPLE, "--headless", "--seconds", 10, "--out", tmp_path)
    recording = Recording(tmp_path)
    for name in ("host", "guest", "phone", "mix"):
        assert len(recording.stem(name)) == 480000 and np.abs(recording.stem(name)).max() > 0.01
    assert [recording.tracks[name]["placed_by"] for name in ("guest", "phone")] == ["sound", "sound"]
    assert decoded_s(tmp_path / "program.mp4", "v") == pytest.approx(10 - 1 / 30, abs=1e-3)
    assert decoded_s(tmp_path / "program.mp4", "a") == pytest.approx(10, abs=0.03)
    assert recording.receipt["state"] == "ended"
    assert {"host-camera", "guest-camera"} <= {cut["camera"] for cut in recording.receipt["cuts"]}
    for output in recording.receipt["outputs"]:
        assert (tmp_path / output["file"]).stat().st_size == output["bytes"]


@pytest.mark.parametrize("seconds", [8, pytest.param(600, marks=pytest.mark.soak)])
def test_a_silent_webcam_stays_within_half_a_frame(play, seconds):
    errors = webcam_errors(play(WEBCAM_SOURCES, seconds, *SMALL).folder)
    assert len(errors) == 30 * seconds
    assert errors.max() <= WEBCAM_LIMIT


def test_the_director_follows_the_talkers_and_cameras_are_recorded_alone(play):
    talkers = [[-1, 0, 1.2], [1, 0, 1.2]]
    sources = [microphone(name) | {"position": [x, 0.3, 1.2]} for name, x in (("a", -1), ("b", 1))]
    sources += [camera("on-a", shows="a"), camera("on-b", shows=["b"], record=True, size=[96, 54])]
    sources[2]["fault"] = [{"kind": "unplug", "at_s": 9.5, "seconds": 100}]
    recording = play(sources, 12, *SMALL, simulation={"talkers": talkers})
    cuts = [(cut["camera"], cut["reason"], cut["start_s"]) for cut in recording.receipt["cuts"]]
    assert [cut[:2] for cut in cuts[1:]] == [("on-b", "talker"), ("on-a", "talker"), ("on-b", "gap")]
    assert [cut[2] for cut in cuts] == pytest.approx([0, 4.6, 8.6, 10.5], abs=0.25)

    (gap,) = recording.sources["on-a"]["gaps"]
    assert (gap["start_s"], gap["seconds"]) == pytest.approx((9.5, 2.5), abs=0.05)

    program, alone = (pictures(recording.folder / name) for name in ("program.mp4", "on-b.mp4"))
    assert len(program) == len(alone) == 360
    shirts = program[:, 46, 48].astype(int) - alone[:, 46, 48]
    for cut in recording.receipt["cuts"]:
        shot = shirts[round(30 * cut["start_s"]) : round(30 * cut["end_s"])]
        assert ((np.abs(shot) < 7) == (cut["camera"] == "on-b")).all()
    assert np.abs(times_taken_s(recording.folder / "on-b.mp4") - np.arange(360) / 30).max() < 0.017


@pytest.mark.parametrize(
    ("name", "coding", "start_s"),
    [
        ("a:b.mp4", "-bf 2 -g 20", 0.5),
        pytest.param("in the middle.mp4", "-bf 3 -g 300", -1, marks=pytest.mark.slow),
        pytest.param("webcam.mov", "-c:v mjpeg -c:a pcm_s16le", 0.5, marks=pytest.mark.slow),
        pytest.param("webcam.nut", "-c:v rawvideo -pix_fmt yuyv422 -c:a pcm_s16le", 0.5, marks=pytest.mark.slow),
    ],
)
def test_a_file_plays_its_picture_with_its_sound_and_ends_the_run(play, tmp_path, name, coding, start_s):
    flash = "color=black:96x54:30:d=3,drawbox=c=white:t=fill:enable='between(n,45,47)'"
    click = "aevalsrc='0.001*random(0)+0.5*between(t,1.5,1.502)':s=48000:d=3"
    command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", flash, "-f", "lavfi", "-i", click, *coding.split()]
    subprocess.run([*command, tmp_path / name], check=True)
    source = {"name": "film", "kind": "file", "file": name, "start_s": start_s, "wide": True}
    recording = play([source], None, *SMALL)
    assert recording.sync["timeline_start_s"] == -max(start_s, 0)
    assert recording.sync["frames"] / 48000 == pytest.approx(3 + start_s, abs=0.1)
    film = recording.folder / "program.mp4"
    assert np.flatnonzero(pictures(film).mean(axis=(1, 2)) > 128).tolist() == [30 * start_s + n for n in (45, 46, 47)]
    command = ["ffmpeg", "-v", "error", "-copyts", "-i", film, "-af", "atrim=0", "-ac", "1", "-f", "f32le", "-"]
    for sound in (np.frombuffer(subprocess.check_output(command), np.float32), recording.stem("film")):
        assert np.argmax(sound > sound.max() / 2) / 48000 == pytest.approx(1.5 + start_s, abs=0.001)


@pytest.mark.slow
def test_with_no_camera_the_program_is_the_spectrum(play):
    recording = play([microphone("a"), microphone("b", 2, start_s=100)], 3, "--size", "320x180", "--fps", 10)
    assert recording.receipt["program"]["lowerings"]["tubes"] == 30
    last = pictures(recording.folder / "program.mp4")[-1, :44].astype(int)
    assert last[:, :48].max() > 60 > last[:, 52:].max()
    assert recording.tracks["b"]["status"] == "unmatched"


def live_rig(folder):
    sources = [microphone("a"), microphone("b", 2, drift_ppm=50), camera("webcam", record=True)]
    return write_rig(folder / "rig.toml", sources, pace="real-time", delay_ms=300)


def room_time_s(out):
    try:
        return json.loads((out / "receipt.json").read_text())["timeline_end_s"]
    except FileNotFoundError:
        return 0


def lengths_s(out):
    stems = [sf.info(out / f"{name}.wav").duration for name in ("a", "b", "mix")]
    return stems + [decoded_s(out / film, stream) for film in ("program.mp4", "webcam.mp4") for stream in "av"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_recording_survives_its_end(program, play, tmp_path, ending):
    out = tmp_path / "out"
    with subprocess.Popen([program, "room", live_rig(tmp_path), "--headless", *SMALL, "--out", out]) as process:
        try:
            heard_s = until(lambda: (now_s := room_time_s(out)) > 2 and now_s, "two seconds")
            process.send_signal(ending)
            assert process.wait(60) == (0 if ending == signal.SIGINT else -9)
        finally:
            process.kill()
    recording = Recording(out)
    if ending == signal.SIGINT:
        assert recording.receipt["state"] == "ended"
        assert recording.sync["frames"] / 48000 >= heard_s + 0.29
        assert lengths_s(out) == pytest.approx([recording.sync["frames"] / 48000] * 7, abs=0.07)
    else:
        assert recording.receipt["state"] == "running"
        assert min(lengths_s(out)) > heard_s + 0.3 - 1
    assert np.array_equal(recording.stem("a")[:48000], play([microphone("a")], 1).stem("a"))


@pytest.mark.slow
@pytest.mark.parametrize("make_ends", [pty.openpty, os.pipe], ids=["terminal", "pipe"])
def test_a_recording_is_finished_when_nobody_listens_any_more(program, tmp_path, make_ends):
    out = tmp_path / "out"
    ours, theirs = make_ends()
    command = [program, "room", live_rig(tmp_path), "--headless", *SMALL, "--device", "cpu", "--out", out]
    hears_hangups = ["env", "--default-signal=HUP"]  # Even if the tests run under nohup.
    with subprocess.Popen([*hears_hangups, *command, "--seconds", "60"], stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        until((out / "a.wav").exists, "the first sound")
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    recording = Recording(out)
    assert recording.receipt["state"] == "ended"
    assert lengths_s(out) == pytest.approx([recording.sync["frames"] / 48000] * 7, abs=0.07)


def test_many_channels_stand_for_no_loudspeakers(play):
    recording = play([microphone("a") | {"channels": [1, 2, 3, 4, 5, 6]}], 0.3, "--no-video", mix={"bed": True})
    for name, layout in (("bed", "unknown"), ("a", "unknown"), ("bed-stereo", "stereo")):
        entries = ["-show_entries", "stream=channel_layout", "-of", "csv=p=0", recording.folder / f"{name}.wav"]
        assert subprocess.check_output(["ffprobe", "-v", "error", *entries], text=True).strip() == layout


def test_a_full_disk_leaves_every_file_whole(program, tmp_path):
    rig = write_rig(tmp_path / "rig.toml", [microphone("a"), microphone("b", 2), camera("webcam", record=True)])
    done = subprocess.run(
        [program, "room", rig, "--headless", *SMALL, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_001, 1_000_001)),
        capture_output=True,
        text=True,
        check=False,
        timeout=600,
    )
    assert done.returncode == 1
    assert "the recording has stopped: cannot write" in done.stderr and "mix.wav" in done.stderr
    full_s = 1_000_000 / 6 / 48000
    assert lengths_s(tmp_path / "out") == pytest.approx([full_s - 0.3] * 7, abs=0.7)
    assert Recording(tmp_path / "out").receipt["state"] == "failed"


def test_nothing_replaces_a_recording(fieldloom, tmp_path):
    def contents():
        return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in out.iterdir() if path.is_file()}

    out = tmp_path / "out"
    command = ("room", write_rig(tmp_path / "rig.toml", [microphone("a")]), "--no-video", "--out", out)
    fieldloom(*command, "--seconds", 1)
    first = contents()
    for take in (2, 3):
        assert f"take-{take}" in fieldloom(*command, "--seconds", take).stderr
        assert sf.info(out / f"take-{take}/a.wav").duration == take
    done = fieldloom("sync", out / "take-2/a.wav", out / "take-3/a.wav", "--out", out, expect=2)
    assert "holds a live recording" in done.stderr
    assert contents() == first


@pytest.mark.slow
def test_keys_in_the_window_override_the_director(desktop, program, tmp_path):  # noqa: F811
    def last_cut():
        cuts = room_time_s(out) and json.loads((out / "receipt.json").read_text())["cuts"]
        return cuts and (cuts[-1]["camera"], cuts[-1]["reason"])

    out = tmp_path / "out"
    sources = [microphone("a"), camera("close", shows="a"), camera("wide", wide=True)]
    rig = write_rig(tmp_path / "rig.toml", sources, pace="real-time")
    with daemon(program, "room", rig, "--size", "640x360", "--fps", 10, "--out", out, env=os.environ | desktop.env):
        until(lambda: last_cut() == ("close", "talker"), "the director's cut")
        assert desktop.pixels()[100, 320].sum() > 60
        desktop.do("mousemove", 320, 180, "key", "2")
        until(lambda: last_cut() == ("wide", "key"), "the key's cut")
        desktop.do("key", "a")
        until(lambda: last_cut() == ("close", "talker"), "the director again")
    receipt = Recording(out).receipt
    assert receipt["window"]["lowerings"]["debug-overlay"] > 0
    assert set(receipt["program"]["lowerings"]) == {"pass-through"}
