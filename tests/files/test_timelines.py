"""The timelines, read back by the OpenTimelineIO library and by a small reader of Reaper projects."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import opentimelineio as otio
import pytest
import soundfile as sf

from tests.files.recordings import RATE, Synced, babble, film, heard, save
from tests.sync.make_takes import TAPS, interpolate

FORMATS = ["timeline.otio", "timeline.xml", "timeline.rpp"]


@dataclass
class Piece:
    track: int
    path: Path
    start_s: float
    length_s: float
    in_s: float  # from the file's first frame
    enabled: bool


def read_otio(path: Path) -> list[Piece]:
    pieces, timeline = [], otio.adapters.read_from_file(str(path))
    for number, track in enumerate(timeline.tracks):
        for clip in track.find_clips():
            assert not clip.effects
            file, source, place = clip.media_reference, clip.source_range, clip.range_in_parent()
            in_s = source.start_time.to_seconds() - file.available_range.start_time.to_seconds()
            assert -1e-6 < in_s < file.available_range.duration.to_seconds() - source.duration.to_seconds() + 0.02
            # The library keeps Final Cut's switch as metadata.
            enabled = clip.enabled and clip.metadata.get("fcp_xml", {}).get("enabled") != "FALSE"
            target = Path(unquote(urlparse(file.target_url).path))
            pieces.append(
                Piece(number, target, place.start_time.to_seconds(), place.duration.to_seconds(), in_s, enabled)
            )
    return pieces


def read_reaper(path: Path) -> list[Piece]:
    pieces, blocks, item, track = [], [], {}, -1
    for line in path.read_text().splitlines():
        key, *values = ["".join(word) for word in re.findall(r"\"([^\"]*)\"|'([^']*)'|`([^`]*)`|(\S+)", line)]
        if key.startswith("<"):
            blocks.append(key)
            track += key == "<TRACK"
        elif key != ">":
            item[key] = values[0]
            assert key not in ("NAME", "FILE") or len(values) == 1
        elif blocks.pop() == "<ITEM":
            times = (float(item[key]) for key in ("POSITION", "LENGTH", "SOFFS"))
            pieces.append(Piece(track, path.parent / item["FILE"], *times, item["MUTE"] == "0"))
    assert not blocks
    return pieces


def read(path: Path) -> list[Piece]:
    return (read_reaper if path.suffix == ".rpp" else read_otio)(path)


@dataclass
class Camera:
    """Its second `t` is the recorder's `start_s + t / (1 + ppm / 1e6)`."""

    name: str
    fps: str
    timecode: str
    start_s: float
    ppm: float

    def film(self, folder: Path, sound: np.ndarray, rate: int, seconds: float) -> Path:
        count = int(seconds * rate)
        blocks = (np.arange(i, min(i + 2**18, count)) for i in range(0, count, 2**18))
        x = np.concatenate([interpolate(sound, self.start_s * rate + i / (1 + self.ppm / 1e6)) for i in blocks])
        picture = f"-f lavfi -i color=size=32x18:rate={self.fps}:duration={seconds} -c:v libx264 -preset ultrafast"
        return save(folder / self.name, x, f"{picture} -c:a pcm_s16le -timecode {self.timecode}", rate)


def shoot_and_cut(fieldloom, folder: Path, cameras: list[Camera], seconds: float, rate: int) -> Path:
    sound = babble(seconds + 5, 1, rate)
    recorder = save(folder / "in/recorder.wav", sound[:-TAPS], rate=rate)
    for camera in cameras:
        camera.film(folder / "in", sound, rate, seconds)
    given = ["--shot", f"{cameras[0].name}={recorder.name}", "--wide", cameras[1].name, "--fps", "29.97"]
    fieldloom("room", folder / "in", "--reference", recorder, "--no-video", *given, "--out", folder / "out")
    return folder / "out"


def worst_error_frames(out: Path, name: str, camera: Camera, fps: float) -> float:
    """How far any frame of the camera is from the sound that was made as it was filmed."""
    pieces = read(out / name)
    [stem] = [piece for piece in pieces if piece.path == out / "recorder.wav"]
    errors = []
    for piece in (piece for piece in pieces if piece.path.name == camera.name):
        for step_s in (0, piece.length_s - 1 / fps):
            filmed_s = camera.start_s + (piece.in_s + step_s) / (1 + camera.ppm / 1e6)
            sounds_s = filmed_s - Synced(out).report["timeline_start_s"] - stem.in_s + stem.start_s
            errors.append(abs(piece.start_s + step_s - sounds_s) * fps)
    return max(errors)


CAMERAS = [
    Camera("drop.mov", "30000/1001", "09:59:50;00", 1.013, 900),
    Camera("film.mov", "24000/1001", "01:00:00:05", 2.4, -800),
    Camera("pal.mov", "25", "23:10:00:24", 0.3, 500),
]
NTSC = float(Fraction(CAMERAS[0].fps))


@pytest.fixture(scope="module")
def out(fieldloom, tmp_path_factory) -> Path:
    """Mixed rates and start timecodes, with clocks that drift by a frame or two within the minute."""
    return shoot_and_cut(fieldloom, tmp_path_factory.mktemp("timelines"), CAMERAS, 60, 16000)


@pytest.mark.parametrize("name", FORMATS)
def test_pictures_stay_within_half_a_frame_of_the_stems(out, name):
    for camera in CAMERAS:
        assert worst_error_frames(out, name, camera, NTSC) < 0.501


@pytest.mark.soak
def test_half_a_frame_holds_for_two_hours_at_100_ppm(fieldloom, tmp_path):
    cameras = [
        Camera("drop.mov", "30000/1001", "09:59:50;00", 1.013, 100),
        Camera("film.mov", "24000/1001", "01:00:00:05", 2.4, -100),
    ]
    out = shoot_and_cut(fieldloom, tmp_path, cameras, 7200, 8000)
    errors = [worst_error_frames(out, name, camera, NTSC) for name in FORMATS for camera in cameras]
    print("worst errors in frames:", errors)
    assert max(errors) < 0.501
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", FORMATS)
def test_each_camera_has_a_track_and_only_the_cut_is_enabled(out, name):
    pieces, receipt = read(out / name), json.loads((out / "receipt.json").read_text())
    assert all(piece.path.is_file() for piece in pieces)
    assert {piece.path for piece in pieces if piece.path.suffix == ".wav"} == set(out.glob("*.wav"))
    pictures = [piece for piece in pieces if piece.path.suffix == ".mov"]
    assert {(piece.track, piece.path.name) for piece in pictures} == {(i, c.name) for i, c in enumerate(CAMERAS)}
    assert sum(piece.length_s for piece in pictures) == pytest.approx(180, abs=0.3)
    for cut in receipt["cuts"]:
        at_s = (cut["start_s"] + cut["end_s"]) / 2 - receipt["timeline_start_s"]
        shown = [p.path.stem for p in pictures if p.enabled and p.start_s <= at_s < p.start_s + p.length_s]
        assert shown == ([cut["camera"]] if cut["camera"] else [])


@pytest.mark.parametrize("name", FORMATS[:2])
def test_timecodes_are_the_files_own(out, name):
    timeline = otio.adapters.read_from_file(str(out / name))
    for track, camera in zip(timeline.video_tracks(), CAMERAS, strict=True):
        start = track.find_clips()[0].media_reference.available_range.start_time
        assert otio.opentime.to_timecode(start, start.rate, ";" in camera.timecode) == camera.timecode
    stems_s = Synced(out).report["time_reference"] / RATE
    assert 0 <= stems_s - timeline.global_start_time.to_seconds() < 1 / NTSC
    assert stems_s == pytest.approx(otio.opentime.from_timecode("09:59:50;00", NTSC).to_seconds() - 1.013, abs=1e-4)


def test_options_set_the_pairing_the_picture_and_the_range(fieldloom, reference, tmp_path):
    left, right = (film(tmp_path / name, heard(1, 12)) for name in ("a,b=c.mp4", "right.mp4"))
    options = f"--shot {left}=reference.wav:1 --wide right --size 96x54 --fps 23.976 --from 0:04 --to 6.5"
    done = fieldloom("room", reference, left, right, "--out", tmp_path / "out", *options.split())
    assert re.search(r"a,b=c +reference +option", done.stdout)
    assert re.search(r"right +wide +option", done.stdout)
    entries = "-v error -select_streams v -show_entries stream=width,height,r_frame_rate,nb_frames -of csv=p=0"
    probed = subprocess.check_output(["ffprobe", *entries.split(), tmp_path / "out/program.mp4"], text=True)
    assert probed.strip() == "96,54,24000/1001,60"
    assert sf.info(tmp_path / "out/mix.wav").duration == 20

    receipt = json.loads((tmp_path / "out/receipt.json").read_text())
    assert (receipt["format"], receipt["program"]["start_s"], receipt["program"]["frames"]) == (1, 4, 60)
    written = {path.name: path.stat().st_size for path in (tmp_path / "out").iterdir() if path.name != "receipt.json"}
    assert {output["file"]: output["bytes"] for output in receipt["outputs"]} == written

    done = fieldloom("room", reference, right, "--shot", "right.mp4=nobody", "--out", tmp_path / "bad", expect=2)
    assert "'nobody' is not a microphone; they are reference, right" in done.stderr


@pytest.mark.parametrize(("options", "frames"), [("--seconds 2 --from 3", 50), ("--frames 7 --from 3 --threads 1", 7)])
def test_the_shared_options_apply_and_the_camera_sets_the_picture(fieldloom, reference, tmp_path, options, frames):
    camera = film(tmp_path / "camera.mp4", heard(1, 12))
    fieldloom("room", reference, camera, "-o", tmp_path / "out", "--headless", "--device", "cpu", *options.split())
    program = json.loads((tmp_path / "out/receipt.json").read_text())["program"]
    assert [program[key] for key in ("start_s", "frames", "width", "height", "fps")] == [3, frames, 64, 36, 25]


def test_without_a_camera_the_picture_is_720p_at_30_and_needs_vulkan(fieldloom, reference, tmp_path):
    assert "--device gpu" in fieldloom("room", reference, "-o", tmp_path / "out", "--device", "cpu", expect=2).stderr
    assert not (tmp_path / "out").exists()
    fieldloom("room", reference, "-o", tmp_path / "out", "--frames", 2)
    program = json.loads((tmp_path / "out/receipt.json").read_text())["program"]
    assert [program[key] for key in ("frames", "width", "height", "fps")] == [2, 1280, 720, 30]


def test_cameras_started_and_stopped_together_get_no_shot_for_an_instant(fieldloom, reference, tmp_path):
    cameras = [film(tmp_path / name, heard(*span)) for name, span in [("a.mp4", (1, 12)), ("b.mp4", (0.96, 12.12))]]
    fieldloom("room", reference, *cameras, "-o", tmp_path / "out", "--wide", "a.mp4", "--no-video")
    cuts = json.loads((tmp_path / "out/receipt.json").read_text())["cuts"]
    assert [cut["camera"] for cut in cuts] == [None, "a", None]


def test_a_project_saved_in_reaper_survives_another_run(fieldloom, reference, tmp_path):
    project = tmp_path / "timeline.rpp"
    for _ in range(2):
        fieldloom("room", reference, "-o", tmp_path, "--no-video")
    assert list(tmp_path.glob("*.rpp")) == [project]
    written = project.read_text()
    edited = written.replace('"6.0" 0', '"7.22/linux-x86_64" 1790000000')
    project.write_text(edited)
    fieldloom("room", reference, "-o", tmp_path, "--no-video")
    assert (project.read_text(), (tmp_path / "timeline-2.rpp").read_text()) == (edited, written)


class Page(HTMLParser):
    def __init__(self, path: Path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_names_stay_text(fieldloom, reference, tmp_path):
    camera = film(tmp_path / 'in/"><img src=x onerror=alert(1)> & #1 100% é.mp4', heard(1, 12))
    stranger = save(tmp_path / "in/<script>it's.wav", heard(0, 9, seed=2))
    save(tmp_path / "in/two\n>\n<TRACK \x01'\"`.wav", heard(2, 12))
    out = tmp_path / "a&b <c>"
    fieldloom("room", reference, tmp_path / "in", "--no-video", "--out", out, expect=3)
    for name in FORMATS:
        pieces = read(out / name)
        assert {piece.path for piece in pieces} == {camera, *out.glob("*.wav")}
    page = Page(out / "report.html")
    assert camera.name in page.text
    assert f"{stranger.name} is unmatched. No other recording heard the same sound" in page.text
    assert {"svg", "polyline", "table"} <= page.tags
    assert not page.tags & {"img", "script", "link", "track"}
    assert not page.attributes & {"src", "href", "onerror"}
