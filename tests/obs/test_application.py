"""Records with the real OBS application, and checks the file."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests.live.hosts import until
from tests.obs import planted
from tests.obs.programs import PATIENCE_S

WIDTH, HEIGHT, FPS = 256, 96, 30
STEMS = {"mix": 1, "stem/Ana": 2, "stem/Bø <2>": 4}  # With the bit of its track.

SETTINGS = """[General]
FirstRun=true
EnableAutoUpdates=false
ConfirmOnExit=false
[Basic]
Profile=T
ProfileDir=T
SceneCollection=T
SceneCollectionFile=T
[BasicWindow]
PreviewEnabled=false
SysTrayEnabled=false
"""

PROFILE = f"""[General]
Name=T
[Video]
BaseCX={WIDTH}
BaseCY={HEIGHT}
OutputCX={WIDTH}
OutputCY={HEIGHT}
FPSType=1
FPSInt={FPS}
[Output]
Mode=Advanced
[AdvOut]
RecEncoder=obs_x264
RecTracks=7
RecFormat=mkv
RecFormat2=mkv
RecFilePath={{folder}}
"""


def prepare(config: Path, folder: Path):
    sources = [{"id": "fieldloom_program", "name": "Program"}]
    for sound, tracks in STEMS.items():
        sources.append({"id": "fieldloom_stem", "name": sound, "settings": {"sound": sound}, "mixers": tracks})
    items = [{"name": source["name"], "visible": True, "scale": {"x": 1, "y": 1}, "align": 5} for source in sources]
    scene = {"id": "scene", "name": "Scene", "settings": {"items": items}, "mixers": 0}
    collection = {"name": "T", "current_scene": "Scene", "current_program_scene": "Scene", "sources": [*sources, scene]}
    files = {
        "global.ini": SETTINGS,
        "basic/profiles/T/basic.ini": PROFILE.format(folder=folder),
        "basic/profiles/T/recordEncoder.json": json.dumps({"rate_control": "CRF", "crf": 10, "preset": "ultrafast"}),
        "basic/scenes/T.json": json.dumps(collection),
    }
    for name, text in files.items():
        (config / name).parent.mkdir(parents=True, exist_ok=True)
        (config / name).write_text(text)


def decode(path, *options):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-copyts", "-i", path, *options, "-"])


@pytest.mark.slow
def test_a_recording_is_whole_in_order_and_in_step(stage, fieldloom, display, tmp_path):
    fieldloom("doctor", "--install-obs-plugin", env=stage.env)
    config = Path(stage.env["XDG_CONFIG_HOME"]) / "obs-studio"
    prepare(config, tmp_path)
    producer = stage.producer(size=(WIDTH, HEIGHT), fps=FPS)
    # With no network: OBS's own plugins call out, also with the updater off.
    command = ["unshare", "--map-current-user", "--net", "obs", "--multi", "--disable-updater", "--startrecording"]
    obs = stage.start(*command, "--disable-missing-files-check", env={"DISPLAY": display, "HOME": str(tmp_path)})

    def log():
        assert obs.process.poll() is None, obs.log
        return "".join(path.read_text() for path in config.glob("logs/*"))

    until(lambda: "Recording Start" in log() and "'Program': Receiving shared GPU images" in log(), log)
    time.sleep(8)
    obs.process.send_signal(signal.SIGINT)
    obs.process.communicate(timeout=PATIENCE_S)
    assert obs.process.returncode == 0, obs.log
    assert producer.finish()["plugin"]["path"] == str(config / "plugins/fieldloom/bin/64bit/fieldloom.so")

    (path,) = tmp_path.glob("*.mkv")
    video = decode(path, "-vf", "fps=30:start_time=0", "-f", "rawvideo", "-pix_fmt", "rgb24")
    pictures = np.frombuffer(video, np.uint8).reshape(-1, HEIGHT, WIDTH, 3)[2 * FPS :]
    left = "aresample=async=1:first_pts=0,pan=mono|c0=c0"
    mix, first, second = (
        np.frombuffer(decode(path, "-map", f"0:a:{track}", "-af", left, "-f", "f32le"), np.float32)[96000:]
        for track in range(3)
    )
    steps = np.diff(planted.numbers(pictures))
    errors_s = planted.flash_errors_s(pictures, np.arange(len(pictures)) / FPS, mix, 0, 48000)
    print(f"{(steps == 1).sum()} of {len(steps)} steps are 1; flashes after clicks, ms:", np.round(1000 * errors_s, 1))
    assert len(pictures) > 4 * FPS and (steps >= 0).all()
    # A busy machine makes either side miss frames; but neither falls behind.
    assert np.median(steps) == 1 and steps.mean() == pytest.approx(1, abs=0.1)
    assert np.abs(planted.patches(pictures)[:, :7] - planted.PATCHES_ON_BLACK).max() <= 4
    assert len(errors_s) >= 4 and np.median(np.abs(errors_s)) < 1 / FPS
    for start in range(0, min(len(first), len(second)) - 48000, 48000):
        assert planted.lag(first[start : start + 48000], second[start : start + 48000]) == 0
