"""The same processing in the live room, which cannot look ahead."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest

from tests.rig.timing_rigs import quiet_rig
from tests.room.rigs import microphone, write_rig
from tests.shoots.test_mix import meter
from tests.sound.components import RATE, ReferenceTake, conversation, gain_db, power_db, read, write


@pytest.fixture
def play(fieldloom, tmp_path):
    def run(rig, *options):
        fieldloom("room", rig, "--headless", "--no-video", "--out", tmp_path / "out", *options)
        return tmp_path / "out"

    return run


def played(paths, **keys):
    return [{"name": path.stem, "kind": "file", "file": path} | keys for path in paths]


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=pytest.mark.slow if seed < 2 else pytest.mark.soak) for seed in (1, 5, 6)]
)
def test_separates_the_reference_take(play, tmp_path, seed):
    take = ReferenceTake(tmp_path, seed)
    out = play(take.separating_rig())
    stems = [take.microphone(own, out) for own in (0, 1)]
    both = (stems[0].samples != 0) & (stems[1].samples != 0)
    settled = both & (np.cumsum(both) > 5 * RATE)
    for name, stem in zip("ab", stems, strict=True):
        processed = read(out / f"{name}-processed.wav")
        assert stem.improvement_db(processed, both) > 14
        assert stem.improvement_db(processed, settled) > 18
        assert stem.harm_db(processed) < -30
    lufs, peak_db = meter(out / "mix.wav")
    assert lufs == pytest.approx(-16, abs=1)
    assert peak_db < -2


def test_mix_stays_with_the_talker_while_a_late_phone_is_still_adrift(play, tmp_path):
    phone = microphone("phone", start_s=0.4, latency_ms=60) | {"position": [0, 4, 1.2]}
    out = play(write_rig(tmp_path / "rig.toml", [microphone("host"), phone]), "--seconds", 3)
    signals = read(out / "mix.wav")[:, 0], read(out / "host.wav")
    mix, host = (np.diff(x[: 3 * RATE], prepend=0).reshape(30, -1) for x in signals)  # The mix has no infrasound.
    likeness = (mix * host).sum(1) / np.sqrt((mix**2).sum(1) * (host**2).sum(1))
    spoken = np.abs(host).max(1) > 0.1 * np.abs(host).max()
    assert spoken.sum() > 20 and likeness[spoken].min() > 0.9


@pytest.mark.slow
def test_does_no_harm_to_a_lone_talker(play, tmp_path):
    inputs = write(tmp_path, conversation(2, 1, 15, distances_m=(2, 0.3)))
    out = play(write_rig(tmp_path / "rig.toml", played(inputs), mix={"separate": True}))
    assert np.array_equal(read(out / "b-processed.wav"), read(out / "b.wav"))


@pytest.mark.slow
def test_mixes_a_remote_guest_who_talks_over_the_host(play, tmp_path):
    host, guest = (conversation(seed, 1, 20)[0] for seed in (3, 4))
    guest.samples *= 0.1
    sources = played(write(tmp_path, [host, guest]))
    out = play(write_rig(tmp_path / "rig.toml", sources, mix={"separate": True, "loudness_lufs": -23}))
    mix = read(out / "mix.wav")[5 * RATE :, 0]
    stems = np.transpose([read(out / f"{name}.wav")[5 * RATE :] for name in "ab"])
    gains = np.linalg.lstsq(stems, mix, rcond=None)[0]
    assert power_db(gains[0] * stems[:, 0]) == pytest.approx(power_db(gains[1] * stems[:, 1]), abs=4)
    assert power_db(mix - stems @ gains) < power_db(mix) - 12
    assert meter(out / "mix.wav")[0] == pytest.approx(-23, abs=1.5)
    for name, raw in zip("ab", stems.T, strict=True):
        assert power_db(read(out / f"{name}-processed.wav")[5 * RATE :] - raw) < power_db(raw) - 20


@pytest.mark.slow
def test_corrects_by_a_calibration_live_and_on_its_recording(fieldloom, play, tmp_path):
    def colour_db(hz):
        return 4 * np.sin(1.5 * np.log2(hz))

    fieldloom("calibrate", quiet_rig(tmp_path))
    (stored,) = tmp_path.glob("quiet.calibrations/*/calibration.json")
    calibration = json.loads(stored.read_text())
    for point in next(path for path in calibration["paths"] if path["source"] == "host")["response"]:
        point["gain_db"] = colour_db(point["hz"]) - 20
    stored.write_text(json.dumps(calibration))

    live = play(quiet_rig(tmp_path, simulation="talkers = [[0, 0, 1.2]]\n[mix]\ncorrect = true"), "--seconds", 5)
    fieldloom("room", live / "host.wav", "--calibration", stored.parent, "--no-video", "--out", tmp_path / "again")
    hz = [300, 600, 1200, 2400, 4800]
    for out in (live, tmp_path / "again"):
        assert np.ptp(gain_db(read(out / "host.wav"), read(out / "host-processed.wav"), hz) + colour_db(hz)) < 0.7


@pytest.mark.slow
def test_reloads_a_patch_and_keeps_the_last_good_one(program, tmp_path):
    patch, out, log = tmp_path / "patch.dsp", tmp_path / "out", tmp_path / "log"
    patch.write_text("process = *(0.5);")
    rig = write_rig(tmp_path / "rig.toml", [microphone("a") | {"patch": "patch.dsp"}], pace="real-time", delay_ms=500)

    def wait_for(words):
        deadline = time.monotonic() + 60
        while words not in log.read_text():
            assert time.monotonic() < deadline and room.poll() is None, log.read_text()
            time.sleep(0.1)
        time.sleep(1)

    command = [program, "room", rig, "--headless", "--no-video", "--out", out]
    with log.open("w") as said, subprocess.Popen(command, stdout=said, stderr=said) as room:
        try:
            wait_for("behind the room")
            patch.write_text("process = *(-2);")
            wait_for("reloaded")
            patch.write_text("process = *(;")
            wait_for("patch.dsp:1: syntax error")
        finally:
            room.send_signal(signal.SIGINT)
    assert room.returncode == 0
    raw, processed = read(out / "a.wav"), read(out / "a-processed.wav")
    gains = processed[abs(raw) > 1e-5] / raw[abs(raw) > 1e-5]
    assert gains[[0, -1]] == pytest.approx([0.5, -2])
    assert np.diff(gains).max() < 1e-3 and np.diff(gains).min() > -0.1
