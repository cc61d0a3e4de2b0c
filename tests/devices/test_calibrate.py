"""Sweeps and calls through a real PipeWire."""

import json

import pytest

from tests.rig.timing_rigs import calibration_of, source_in

pytestmark = pytest.mark.slow

RIG = """format = 1
delay_ms = 300
[timing]
mode = "active"
[[loudspeaker]]
name = "monitor"
device = "speaker"
[[source]]
name = "near"
device = "near"
[[source]]
name = "far"
device = "far"
"""


def test_calibrate_and_calls_find_two_loopbacks_15_ms_apart(fieldloom, pipewire, tmp_path):
    pipewire.add_loudspeaker("speaker")
    pipewire.add_microphone("near", "speaker", 0.010)
    pipewire.add_microphone("far", "speaker", 0.025)
    rig = tmp_path / "rig.toml"
    rig.write_text(RIG)
    env = pipewire.env | {"XDG_STATE_HOME": str(tmp_path)}
    fieldloom("calibrate", rig, "--wait", 30, env=env)
    near, far = calibration = calibration_of(rig)["paths"]
    doubt_s = 3 * (near["uncertainty_s"] + far["uncertainty_s"])
    assert far["delay_s"] - near["delay_s"] == pytest.approx(0.015, abs=min(doubt_s, 1e-3))
    for path in calibration:
        assert path["drift_ppm"] == pytest.approx(0, abs=0.1)
        assert max(abs(point["gain_db"]) for point in path["response"]) < 1

    fieldloom("room", rig, "--no-video", "--seconds", 6, "--out", tmp_path / "out", env=env)
    assert source_in(tmp_path / "out", "far")["held_by"] == "calls"
    assert json.loads((tmp_path / "out/receipt.json").read_text())["calibration"] == calibration_of(rig)["id"]
