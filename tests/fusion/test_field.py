"""The field of a rig: a rendered room played from files, and simulated microphones on separate clocks."""

import json
import os
import subprocess

import numpy as np
import pytest
import soundfile as sf

from tests.fusion import stage
from tests.live.hosts import until
from tests.live.test_window import daemon, desktop  # noqa: F401
from tests.sync.make_takes import FFMPEG

SEATS = np.array([[-0.8, 0.2, 1.2], [0.7, -0.3, 1.4]])


def claims_of(text):
    return {claim["id"]: claim for claim in json.loads(text)["claims"]}


def miss(claim, truth):
    return np.linalg.norm(np.array(claim["position"]) - truth)


@pytest.fixture(scope="module")
def folder(fieldloom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    fieldloom("calibrate", "--print", folder / "prints")
    stage.make_stage(folder, folder / "prints")
    (folder / "rig.toml").write_text(stage.rig_text("board", sound=False))
    fieldloom("calibrate", folder / "rig.toml", "--only", "board", "--headless")
    (folder / "rig.toml").write_text(stage.rig_text("show", sound=True))
    fieldloom("room", folder / "rig.toml", "--headless", "--size", "320x180", "--fps", 10, "--out", folder / "out")
    return folder


@pytest.mark.slow
def test_the_board_tells_where_the_cameras_stand(folder):
    (stored,) = folder.glob("rig.calibrations/*/calibration.json")
    poses = {pose["source"]: pose for pose in json.loads(stored.read_text())["poses"]}
    for name, camera in stage.CAMERAS.items():
        assert miss(poses[name], camera.position) < 0.01
        assert poses[name]["lens"][0] == pytest.approx(camera.focal_px, rel=0.005)


@pytest.mark.slow
def test_a_tagged_talker_is_one_claim_and_the_wall_a_surface(folder):
    claims = claims_of((folder / "out/field.json").read_text())
    talker = claims["tag-0"]
    assert talker["kind"] == "talker"
    assert miss(talker["marker"], stage.BADGE) < 0.005
    assert miss(talker, stage.MOUTHS[0]) < 0.05
    for alone in ("seen", "heard"):
        assert np.all(np.array(talker["envelope_radii"]) < talker[alone]["envelope_radii"])
    (unseen,) = (claim for claim in claims.values() if claim["id"].startswith("voice-"))
    assert miss(unseen, stage.MOUTHS[1]) < 0.05
    (wall,) = (claim for claim in claims.values() if claim["kind"] == "surface")
    assert wall["position"][1] == pytest.approx(4, abs=0.02)
    assert {observation["modality"] for observation in wall["observations"]} == {"picture", "sound"}
    assert (folder / "out/field.png").stat().st_size > 20_000


@pytest.mark.slow
def test_claims_are_inspected_by_id_sensor_and_calibration(folder, fieldloom):
    def inspect(word):
        return claims_of(fieldloom("room", "--inspect", word, folder / "out").stdout)

    (calibration,) = (path.name for path in (folder / "rig.calibrations").iterdir())
    observations = inspect("tag-1")["tag-1"]["observations"]
    assert {(one["sensor"], one["calibration"]) for one in observations} == {(n, calibration) for n in stage.CAMERAS}
    assert "tag-1" in inspect(observations[0]["id"])
    assert {"tag-0", "tag-1", "camera-left"} <= inspect(calibration).keys()
    assert "tag-1" not in inspect("mic.3")
    assert "tag-0" in fieldloom("room", "--inspect", "nobody", folder / "out", expect=2).stderr


@pytest.mark.slow
def test_located_talkers_steer_the_bed_and_the_cuts(folder):
    bed, rate = sf.read(folder / "out/bed.wav")
    cuts = json.loads((folder / "out/receipt.json").read_text())["cuts"]
    for talker, (at_s, camera) in enumerate([(4, "left"), (9, "right")]):
        w, y, _, x = bed[(at_s - 2) * rate : at_s * rate].T
        way = stage.MOUTHS[talker] - [2.5, 1.8, 1.3]
        assert abs(np.degrees(np.arctan2(w @ y, w @ x) - np.arctan2(way[1], way[0]))) < 10
        assert [cut["camera"] for cut in cuts if cut["start_s"] <= at_s < cut["end_s"]] == [camera]


def with_left_pose(folder, tmp_path, change):
    """The stage's rig, with a calibration of its own."""
    (stored,) = folder.glob("rig.calibrations/*/calibration.json")
    calibration = json.loads(stored.read_text())
    change(next(pose for pose in calibration["poses"] if pose["source"] == "left"))
    changed = tmp_path / stored.relative_to(folder)
    changed.parent.mkdir(parents=True)
    changed.write_text(json.dumps(calibration))
    (tmp_path / "rig.toml").write_text(stage.rig_text(f"{folder}/show", sound=False))
    return tmp_path / "rig.toml"


@pytest.mark.slow
def test_a_moved_camera_is_told_of_and_left_out(folder, fieldloom, tmp_path):
    rig = with_left_pose(folder, tmp_path, lambda pose: pose.update(position=[1.3, 0.7, 1.85]))
    done = fieldloom("room", rig, "--headless", "--fps", 10, "--seconds", 3.5, "--inspect", "tag-0")
    assert done.stderr.count("the cameras disagree") == 1
    assert miss(claims_of(done.stdout)["tag-0"], stage.BADGE) < 0.005


@pytest.mark.slow
def test_a_frozen_picture_that_is_encoded_anew_claims_nothing(folder, fieldloom, tmp_path):
    rig = with_left_pose(folder, tmp_path, lambda pose: None)
    rig.write_text(rig.read_text().replace(f"{folder}/show-left", "frozen"))
    coding = "-vf trim=end=1,tpad=stop_mode=clone:stop_duration=5 -c:v libx264 -preset veryfast -g 10 -crf 23 -t 6"
    subprocess.run([*FFMPEG, "-i", folder / "show-left.mp4", *coding.split(), tmp_path / "frozen.mp4"], check=True)
    fieldloom("room", rig, "--headless", "--size", "64x36", "--fps", 10, "--seconds", 5.5, "--out", tmp_path / "out")
    claims = claims_of((tmp_path / "out/field.json").read_text())
    assert claims["camera-left"]["valid_until_s"] < 3 < 5 < claims["camera-right"]["valid_until_s"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", [{"axes": [0] * 9}, {"position": [1e300, 0, 0]}, {"source": "middle"}])
def test_a_damaged_pose_is_refused(damage, folder, fieldloom, tmp_path):
    rig = with_left_pose(folder, tmp_path, lambda pose: pose.update(damage))
    assert "calibration.json: for" in fieldloom("room", rig, "--headless", "--seconds", 1, expect=2).stderr


@pytest.mark.slow
def test_a_board_that_was_never_laid_down_is_told_of(folder, fieldloom, tmp_path):
    (tmp_path / "rig.toml").write_text(stage.rig_text(f"{folder}/board", sound=False))
    done = fieldloom("calibrate", tmp_path / "rig.toml", "--only", "board", "--headless", "--seconds", 6)
    assert "did not lie level" in done.stderr


def separate_clocks(head):
    places = stage.MICROPHONES - [2.5, 2, 0]
    sources = (
        f'[[source]]\nname = "m{n}"\nkind = "simulated"\nposition = {place.tolist()}\n'
        f"truth = {{ drift_ppm = {25 * n - 60}, latency_ms = {1.7 * n} }}\n"
        for n, place in enumerate(places)
    )
    loudspeaker = '[[loudspeaker]]\nname = "speaker"\nposition = [0.2, 1.5, 1]\n'
    simulation = f"[simulation]\ntalkers = {SEATS.tolist()}\nturn_s = 6\n"
    return f'format = 1\npace = "fastest"\n{head}\n{simulation}{loudspeaker}{"".join(sources)}'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("head", "calibration"),
    [
        ('[timing]\nmode = "active"', "calls"),
        (f"[field]\nfirst_talker = {SEATS[0].tolist()}", "first-talker"),
        ("", None),
    ],
    ids=["calls", "first-talker", "calibrated"],
)
def test_separate_clocks_are_taken_out(head, calibration, fieldloom, tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text(separate_clocks(head))
    if calibration is None:
        calibration = fieldloom("calibrate", rig).stdout.split('"')[-2]
    claims = claims_of(fieldloom("room", rig, "--no-video", "--seconds", 12, "--inspect", calibration).stdout)
    voices = [claim for claim in claims.values() if claim["kind"] == "talker"]
    assert max(min(miss(voice, seat) for voice in voices) for seat in SEATS) < 0.05


@pytest.mark.slow
def test_without_any_of_those_no_place_is_claimed(fieldloom, tmp_path):
    (tmp_path / "rig.toml").write_text(separate_clocks("[field]"))
    done = fieldloom("room", tmp_path / "rig.toml", "--no-video", "--seconds", 11, "--out", tmp_path / "out")
    assert "first_talker" in done.stderr
    assert claims_of((tmp_path / "out/field.json").read_text()) == {}


@pytest.mark.slow
def test_the_window_shows_the_field_and_a_claims_evidence(desktop, program, tmp_path):  # noqa: F811
    def orange():
        red, green, blue = np.moveaxis(desktop.pixels()[:360, :640].astype(int), -1, 0)
        return (red > 150) & (red > green + 25) & (green > blue + 25)

    def lettering():
        return (desktop.pixels()[:360, :640].min(axis=-1) > 150).sum()

    rig = tmp_path / "rig.toml"
    head = f"[field]\nfirst_talker = {SEATS[0].tolist()}\n[program]\nsize = [640, 360]\nfps = 5"
    rig.write_text(separate_clocks(head).replace("fastest", "real-time").replace("turn_s = 6", "turn_s = 600"))
    with daemon(program, "room", rig, "--out", tmp_path / "out", env=os.environ | desktop.env):
        field = tmp_path / "out/field.json"
        until(lambda: field.exists() and "voice-" in field.read_text(), "a talker")
        desktop.do("mousemove", 600, 20, "key", "f")
        until(lambda: desktop.pixels()[:360, :640].mean() < 20 and orange().sum() > 50, "the field")
        before = lettering()
        desktop.do("key", *["n"] * 7)  # Past the six microphones to the volume, which rests on all of them.
        until(lambda: lettering() > before + 1500, "its evidence")
    assert json.loads((tmp_path / "out/receipt.json").read_text())["window"]["lowerings"]["imported-mesh"] > 0
