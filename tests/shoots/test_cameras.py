"""The camera program as it is seen and heard: read back from program.mp4 by FFmpeg."""

import json
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import soundfile as sf

from tests.files.recordings import NO_VULKAN, ffmpeg

RATE = 20_000  # One hertz more is 50 ppm.
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p", "-colorspace", "bt709"]


def record(path, seconds, clicks_s=()):
    """Bursts of noise, like syllables, which pause around each click."""
    rng = np.random.default_rng(1)
    with sf.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for start_s in range(0, seconds, 10):
            times = start_s + np.arange(10 * RATE) / RATE
            level = np.interp(times, start_s + np.arange(81) / 8, np.maximum(rng.uniform(-0.05, 0.1, 81), 0.0005))
            sound = level * rng.normal(size=len(times))
            for click_s in (at_s for at_s in clicks_s if start_s - 1 < at_s < start_s + 11):
                sound[np.abs(times - click_s) < 0.3] *= 0.01
                sound += 0.8 * np.exp(-(((times - click_s) / 1e-4) ** 2))
            file.write(sound)
    return path


def film(path, microphone, picture, start_s=0.0, ppm=0, options=()):
    """A camera that hears what the microphone does from `start_s` on. `picture` is a lavfi source."""
    sound = f"atrim={start_s},asetpts=N,aresample={RATE + ppm // 50},asetrate={RATE},aresample=16000,asetpts=N/SR/TB"
    sources = ["-i", microphone, "-f", "lavfi", "-i", picture]
    ffmpeg(*sources, "-af", sound, *H264, "-fps_mode", "passthrough", "-c:a", "aac", "-shortest", *options, path)
    return path


def pictures(program, width, height):
    raw = ffmpeg("-i", program, "-an", "-vf", f"scale={width}:{height}:flags=area,format=rgb24", "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(int)


def size_and_rate(program):
    command = ["ffprobe", "-v", "error", "-select_streams", "v", "-show_streams", "-of", "json", program]
    stream = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["streams"][0]
    return stream["width"], stream["height"], Fraction(stream["r_frame_rate"])


@pytest.mark.parametrize(
    ("name", "seconds", "ppm", "fps", "picture_delay_s", "options"),
    [
        ("fast.mp4", 60, 900, "30", 0, []),
        ("slow.mts", 60, -900, "30000/1001", 0.4004, []),
        ("preview.mov", 60, 900, "24000/1001", 0, ["--from", "31.3", "--fps", "60"]),
        pytest.param("fast.mp4", 7200, 100, "30000/1001", 0, [], marks=pytest.mark.soak),
        pytest.param("slow.mp4", 7200, -100, "25", 0, [], marks=pytest.mark.soak),
    ],
)
def test_a_flash_stays_within_half_a_frame_of_its_click(
    fieldloom, tmp_path, name, seconds, ppm, fps, picture_delay_s, options
):
    start_s, rate = 1.237, Fraction(fps)
    every = int(seconds * rate / 23)
    flashes = np.arange(every, (seconds - 3) * rate, every, dtype=float)
    clicks_s = start_s + (picture_delay_s + flashes / float(rate)) / (1 + ppm * 1e-6)
    microphone = record(tmp_path / "microphone.wav", seconds, clicks_s)
    flashing = f"color=s=32x18:r={fps},negate=enable='n*not(mod(n,{every}))'"
    camera = film(
        tmp_path / name, microphone, flashing, start_s, ppm, ["-vf", f"setpts=PTS+round({picture_delay_s}/TB)"]
    )
    fieldloom("room", microphone, camera, "--out", tmp_path / "out", *options, env=NO_VULKAN)

    program = tmp_path / "out/program.mp4"
    frame_s = 1 / float(size_and_rate(program)[2])
    white = pictures(program, 2, 2).min(axis=(1, 2, 3)) > 200
    seen_s = (np.flatnonzero(white[1:] & ~white[:-1]) + 1) * frame_s
    expected = np.count_nonzero(clicks_s > (float(options[1]) if options else 0))
    assert expected <= len(seen_s) <= expected + 1  # One more may come after the last click.
    errors_s = []
    for at_s in seen_s[:expected]:
        heard = ffmpeg("-ss", at_s - 0.2, "-t", 0.4, "-i", program, "-vn", "-ac", 1, "-f", "f32le", "-")
        errors_s.append(0.2 - np.abs(np.frombuffer(heard, np.float32)).argmax() / 48000)
    print(f"flash minus click: {min(errors_s) / frame_s:+.3f} to {max(errors_s) / frame_s:+.3f} frames")
    assert np.abs(errors_s).max() <= frame_s / 2 + 1e-4  # The click is that wide.


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return record(tmp_path_factory.mktemp("sound") / "microphone.wav", 10)


def test_a_lone_camera_comes_through_frame_for_frame_with_no_gpu(fieldloom, tmp_path, microphone):
    camera = film(tmp_path / "camera.mp4", microphone, "testsrc2=320x180:r=24000/1001", options=["-t", "9"])
    assert "warning" not in fieldloom("room", camera, "--out", tmp_path / "out", env=NO_VULKAN).stderr
    program = tmp_path / "out/program.mp4"
    assert size_and_rate(program) == (320, 180, Fraction(24000, 1001))
    taken, shown = pictures(camera, 32, 18), pictures(program, 32, 18)
    assert 0 <= len(shown) - len(taken) <= 3  # The sound runs on to the end of an AAC frame.
    distances = np.array([np.abs(taken - frame).mean(axis=(1, 2, 3)) for frame in shown[: len(taken)]])
    assert np.array_equal(distances.argmin(axis=1), np.arange(len(taken)))
    assert distances.diagonal().max() < 1.5


@pytest.mark.parametrize(("size", "filters"), [("160x90", False), ("80x44", True)])
def test_ffmpegs_filters_are_loaded_only_to_reshape_a_picture(fieldloom, tmp_path, microphone, size, filters):
    camera = film(tmp_path / "camera.mp4", microphone, "color=red:160x90", options=["-t", "2"])
    said = fieldloom("room", camera, "--size", size, "--out", tmp_path / "out", env={"LD_DEBUG": "files"}).stderr
    assert ("libavfilter" in said) == filters


def test_a_phone_held_upright_is_fitted_between_bars(fieldloom, tmp_path, microphone):
    sideways = film(tmp_path / "sideways.mp4", microphone, "color=white:160x90,drawbox=0:0:80:90:red:fill")
    phone = tmp_path / "phone.mp4"
    ffmpeg("-i", sideways, "-c", "copy", phone)
    data = bytearray(phone.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()  # A quarter turn clockwise.
    phone.write_bytes(data)

    fieldloom("room", phone, "--out", tmp_path / "own", "--to", "1")
    assert size_and_rate(tmp_path / "own/program.mp4")[:2] == (90, 160)
    fieldloom("room", phone, "--out", tmp_path / "wide", "--to", "1", "--size", "256x128")
    red, green, _ = pictures(tmp_path / "wide/program.mp4", 256, 128)[10].transpose(2, 0, 1) > 128
    assert np.array_equal(np.flatnonzero(red[96]), np.arange(92, 164))  # 128 * 9 / 16 wide, in the middle.
    assert not green[:60].any()
    assert green[68:, 96:160].all()


@pytest.mark.parametrize("has_vulkan", [True, False])
def test_where_no_camera_recorded_is_the_spectrum_or_black(fieldloom, tmp_path, microphone, has_vulkan):
    camera = film(tmp_path / "camera.mp4", microphone, "color=lime:320x180:r=25", 2, options=["-t", "6"])
    said = fieldloom("room", microphone, camera, "--out", tmp_path / "out", env={} if has_vulkan else NO_VULKAN).stderr
    shown = pictures(tmp_path / "out/program.mp4", 32, 18)
    is_camera = shown[..., 1].min(axis=(1, 2)) > 150
    assert np.array_equal(np.flatnonzero(is_camera), np.arange(50, 200))
    assert np.all((shown[~is_camera].max(axis=(1, 2, 3)) > 8) == has_vulkan)
    assert ("black where no camera" in said) != has_vulkan


def test_another_camera_takes_over_where_a_picture_ends_before_its_header_says(fieldloom, tmp_path, microphone):
    options = ["-movflags", "+faststart"]
    broken = film(tmp_path / "broken.mp4", microphone, "color=red:160x90,noise=c0s=20:c0f=t", options=options)
    broken.write_bytes(broken.read_bytes()[: broken.stat().st_size * 6 // 10])
    spare = film(tmp_path / "spare.mov", microphone, "color=blue:160x90", options=["-c:a", "pcm_s16le"])
    said = fieldloom("room", microphone, broken, spare, "--wide", broken, "--out", tmp_path / "out").stderr
    assert "broken.mp4" in said
    red, _, blue = pictures(tmp_path / "out/program.mp4", 2, 2).mean(axis=(1, 2)).T > 128
    assert np.all(red != blue)
    assert abs(red.sum() - len(pictures(broken, 2, 2))) <= 4
    assert red[: red.sum()].all()
