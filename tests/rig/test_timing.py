"""Passive, active and hybrid timing and calibration, through the commands."""

import base64
import html
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

from tests.rig.timing_rigs import (
    LOUDSPEAKER,
    MICROPHONES,
    SPEED_OF_SOUND,
    calibration_of,
    calibration_rig,
    calls_over_noise_db,
    cancelled_db,
    clock_error_us,
    delay_error_us,
    quiet_rig,
    score_take,
    take_rig,
    true_delay_s,
)

ROOT = Path(__file__).resolve().parents[2]
SHORT_TAKES = ["room", "two-talkers", "wander", "dropouts"]
WEBCAM = """[[source]]
name = "webcam"
kind = "simulated"
size = [160, 90]
truth = { sound = false, picture = true, drift_ppm = 90, latency_ms = 137, jitter_ms = 10 }
"""


def run_room(fieldloom, rig, *options):
    out = rig.parent / "out"
    fieldloom("room", rig, "--no-video", "--out", out, *options)
    return out, {source["name"]: source for source in json.loads((out / "receipt.json").read_text())["sources"]}


@pytest.mark.parametrize(
    ("case", "seed"),
    [
        *(pytest.param(case, 1, marks=pytest.mark.slow) for case in SHORT_TAKES),
        *(pytest.param(case, seed, marks=pytest.mark.soak) for case in SHORT_TAKES for seed in (2, 3)),
        pytest.param("long", 1, marks=pytest.mark.soak),
    ],
)
def test_a_take_played_live_locks_in_3_s_and_stays_within_10_us(fieldloom, tmp_path, case, seed):
    make = [sys.executable, "-B", ROOT / "tests/sync/make_takes.py", tmp_path, "--seed", str(seed), "--case", case]
    subprocess.run(make, check=True)
    out, _ = run_room(fieldloom, take_rig(tmp_path / case, tmp_path))
    score = score_take(tmp_path / case, out)
    assert score.lock_s < 3
    assert score.p95_us < 10


@pytest.fixture(scope="module")
def active_run(fieldloom, tmp_path_factory):
    rig = quiet_rig(tmp_path_factory.mktemp("active"), "active", "noise_db = -85", seed=7)
    return run_room(fieldloom, rig, "--seconds", 10)


def test_calls_lock_a_silent_room_in_2_s_and_leave_the_mix(active_run):
    out, sources = active_run
    for name, start_s in (("guest", 0), ("phone", 1.3)):
        assert sources[name]["held_by"] == "calls"
        assert sources[name]["locked_at_s"] < start_s + 2
        assert clock_error_us(out, name, 3) < 10
    assert cancelled_db(out, 6) > 20


def test_calls_are_not_heard_in_the_mix_while_they_are_learnt(active_run):
    def calls_db(name):
        sound = sf.read(active_run[0] / f"{name}.wav", always_2d=True)[0][:, 0]
        return 10 * np.log10(np.mean(np.diff(sound) ** 2))

    assert calls_db("mix") < calls_db("guest") - 20


def test_calls_leave_each_channel_of_an_interface(fieldloom, tmp_path):
    pair = '[[source]]\nname = "pair"\nkind = "simulated"\npositions = [[1, 1, 1], [-1, 0.5, 1]]\n'
    rig = quiet_rig(tmp_path, "active", "noise_db = -85", pair + "truth = { drift_ppm = -40 }\n", seed=41)
    out, _ = run_room(fieldloom, rig, "--seconds", 6)
    raw, processed = (sf.read(out / f"{name}.wav", start=4 * 48000)[0] for name in ("pair", "pair-processed"))
    assert (processed.std(axis=0) < raw.std(axis=0) / 10).all()


@pytest.mark.slow
def test_the_phone_page_tells_the_time_from_any_2_s_of_calls(active_run, tmp_path):
    sound, rate = sf.read(active_run[0] / "host.wav", dtype="float32")
    sound += np.random.default_rng(1).normal(0, sound.std(), len(sound)).astype(np.float32)
    firsts = [int(start_s * rate) for start_s in (0.9, 2.23, 3.61, 4.99, 6.42, 7.7)]
    (tmp_path / "page.html").write_text(
        f"""<body><script type="module">{(ROOT / "src/clients/rig/web/calls.js").read_text()}
        const bytes = Uint8Array.from(atob("{base64.b64encode(sound.tobytes()).decode()}"), (c) => c.charCodeAt(0));
        const decode = (first, key) => decodeCalls(new Float32Array(bytes.buffer, 4 * first, {2 * rate}), {rate}, key);
        document.body.textContent = JSON.stringify({firsts}.map((first) => [decode(first, 7), decode(first, 8)]));
        </script>"""
    )
    quiet = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-sandbox"
    browser = ["chromium", "--headless", "--disable-gpu", *quiet.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", (tmp_path / "page.html").as_uri()]
    page = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=300).stdout
    decoded = json.loads(html.unescape(re.search(r"<body>(.*?)</body>", page, re.DOTALL)[1]))
    start_s = json.loads((active_run[0] / "sync.json").read_text())["timeline_start_s"]
    for first, (calls, foreign) in zip(firsts, decoded, strict=True):
        assert len(calls) >= 2
        assert foreign == []
        for call in calls:
            played_s = start_s + first / rate + call["heard_s"] - true_delay_s("host")
            assert played_s == pytest.approx(call["call_s"] / (1 + 31e-6), abs=30e-6)


def test_passive_mode_plays_nothing_and_hybrid_mode_nothing_over_speech(fieldloom, tmp_path):
    out, sources = run_room(fieldloom, quiet_rig(tmp_path), "--seconds", 4)
    assert abs(calls_over_noise_db(out / "host.wav", 0)) < 0.5
    assert sources["guest"]["held_by"] == "timestamps"

    stems = []
    for mode in ("passive", "hybrid"):
        (tmp_path / mode).mkdir()
        out, sources = run_room(fieldloom, quiet_rig(tmp_path / mode, mode, "talkers = [[0, 0, 1.2]]"), "--seconds", 6)
        assert sources["guest"]["held_by"] == "sound"
        stems.append(calls_over_noise_db(out / "host.wav", 0))
    assert stems[1] == pytest.approx(stems[0], abs=0.01)


def test_hybrid_mode_calls_until_a_silent_room_is_locked(fieldloom, tmp_path):
    out, sources = run_room(fieldloom, quiet_rig(tmp_path, "hybrid"), "--seconds", 12.3)
    assert sources["guest"]["held_by"] == sources["phone"]["held_by"] == "coasting"
    assert clock_error_us(out, "guest", 7) < 10
    assert abs(calls_over_noise_db(out / "host.wav", 10)) < 0.5


def test_calibrate_measures_paths_and_a_camera_for_room_to_load(fieldloom, tmp_path):
    rig = calibration_rig(tmp_path, 20, WEBCAM)
    printed = fieldloom("calibrate", rig).stdout
    first = calibration_of(rig)
    assert f'calibration = "{first["id"]}"' in printed
    paths = {path["source"]: path for path in first["paths"]}
    assert delay_error_us(rig) < 1
    for name in ("host", "guest"):
        assert paths[name]["uncertainty_s"] < 50e-6
        assert paths[name]["drift_ppm"] == pytest.approx(MICROPHONES[name][1] - 31, abs=0.1)
        assert paths[name]["usable_bands"][-1]["high_hz"] > 12000
    assert paths["phone"]["delay_s"] == pytest.approx(true_delay_s("phone") + 0.03, abs=0.005)
    flight_s = np.linalg.norm(np.subtract(MICROPHONES["host"][0], LOUDSPEAKER)) / SPEED_OF_SOUND
    assert first["cameras"][0]["latency_s"] == pytest.approx(0.137 - flight_s, abs=0.006)  # Twice its sigma.
    report = (tmp_path / "quiet.calibrations" / first["id"] / "report.html").read_text()
    assert report.count("<svg") == 3 * len(paths) + 1

    fieldloom("calibrate", rig, "--only", "cameras", "--seconds", 8)
    second = calibration_of(rig)
    assert second["id"] > first["id"]
    assert second["paths"] == first["paths"]
    for line, wanted in (("", second), (f'calibration = "{first["id"]}"\n', first)):
        rig.write_text(line + rig.read_text())
        fieldloom("room", rig, "--no-video", "--seconds", 0.5, "--out", tmp_path / wanted["id"])
        assert json.loads((tmp_path / wanted["id"] / "receipt.json").read_text())["calibration"] == wanted["id"]

    stored = tmp_path / "quiet.calibrations" / first["id"] / "calibration.json"
    stored.write_text(stored.read_text()[:400])
    assert re.search(r"calibration\.json: .*line \d+", fieldloom("room", rig, "--no-video", expect=2).stderr)
    rig.write_text(rig.read_text().replace(first["id"], "tuesday"))
    assert f"the latest is {second['id']}" in fieldloom("room", rig, "--no-video", expect=2).stderr


def test_calibrate_says_what_it_could_not_measure(fieldloom, tmp_path):
    remote = '[[source]]\nname = "far"\nkind = "simulated"\ntruth = { remote = true }\n'
    assert "far heard no sweep" in fieldloom("calibrate", quiet_rig(tmp_path, more=remote), expect=3).stderr

    (tmp_path / "bare.toml").write_text("format = 1\n" + remote)
    assert "[[loudspeaker]]" in fieldloom("calibrate", tmp_path / "bare.toml", expect=2).stderr
    (tmp_path / "bare.toml").write_text(f'format = 1\n{remote}[[loudspeaker]]\nname = "monitor"\n')
    assert "nothing was stored" in fieldloom("calibrate", tmp_path / "bare.toml", expect=1).stderr
    assert not (tmp_path / "bare.calibrations").exists()
