"""The `trace` command: looks, channels, sequences and refusals."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.live.hosts import until
from tests.optics.pictures import (
    ABSORBED,
    GALLERY,
    HIT,
    OUT_OF_STEPS,
    PORTAL,
    SKY,
    THROAT,
    UNLIT,
    portal,
    psnr,
    read_exr,
    read_png,
    sight_lines,
    table,
    write_scene,
)

FRONT = table("[camera]", position=[0, -5, 0], look_at=[0, 0, 0], fov_degrees=30)
HOLE = table("[[medium]]", kind="kerr", spin=0.9)
BALL = table("[[object]]", id="ball", shape="sphere", radius=1)
QUARTERS = np.array([[[1, 0, 0], [0, 1, 0]], [[0, 0, 1], [1, 1, 0]]])
PASSING = table("[[camera.key]]", position=[-1, -5, 0]) + table("[[camera.key]]", position=[1, -5, 0])


def test_channels_hold_depth_normal_and_object(traced):
    seen = traced(FRONT, table("[[object]]", shape="sphere", center=[0, -9, 0], radius=1), BALL, size=(48, 33))
    right, down, forward = np.moveaxis(sight_lines(48, 33, 30), -1, 0)
    is_hit = 25 * (1 - forward**2) < 1
    depth = (5 * forward - np.sqrt(np.maximum(1 - 25 * (1 - forward**2), 0)))[is_hit]
    assert np.array_equal(seen["class"], np.where(is_hit, HIT, SKY))
    assert np.array_equal(seen["object"], 2 * is_hit)
    assert seen["depth"][is_hit] == pytest.approx(depth, abs=1e-4)
    assert np.isinf(seen["depth"][~is_hit]).all()
    for name, point in zip(
        "XYZ", (right[is_hit] * depth, forward[is_hit] * depth - 5, -down[is_hit] * depth), strict=True
    ):
        assert seen[f"normal.{name}"][is_hit] == pytest.approx(point, abs=1e-4)
    assert seen["steps"].min() >= 1


@pytest.mark.parametrize(
    "shape",
    [
        {"shape": "box", "size": 2},
        {"shape": "box", "size": [2, 2, 2], "rotation_degrees": [0, 0, 90]},
        {"shape": "sphere", "radius": 1, "rotation_degrees": [0, 0, -90]},
        {"shape": "disk", "normal": [0, -1, 0], "radius": 1},
        {"shape": "plane", "normal": [0, -1, 0], "pattern_size": 3},
        None,
    ],
)
def test_an_image_stands_upright_and_is_not_mirrored(traced, tmp_path, shape):
    Image.fromarray((255 * QUARTERS).astype(np.uint8).repeat(64, 0).repeat(64, 1)).save(tmp_path / "image.png")
    sky = table("[sky]", image="image.png", rotation_degrees=[0, 0, 90])
    seen = traced(FRONT, UNLIT + table("[[object]]", **shape, image="image.png", emission=1) if shape else sky)
    assert seen["rgb"][20:45:24, 20:45:24] == pytest.approx(QUARTERS, abs=1e-3)


def test_an_exr_sky_keeps_light_above_1(traced, tmp_path):
    traced(table("[sky]", kind="plain", color=[40, 20, 5]))
    (tmp_path / "picture.exr").rename(tmp_path / "sky.exr")
    assert traced(table("[sky]", image="sky.exr"), table("[view]", exposure=0.5))["rgb"][9, 9] == pytest.approx(
        [20, 10, 2.5], rel=0.01
    )


def test_a_checker_has_squares_of_its_size_and_samples_average_them(traced):
    wall = table(
        "[[object]]",
        shape="plane",
        normal=[0, -1, 0],
        color=[1, 0, 0],
        emission=2,
        pattern="checker",
        pattern_color=[0, 0, 1],
        pattern_size=0.4,
    )
    lines = sight_lines(64, 64, 30)
    is_odd = np.floor(5 * lines[..., :2] / lines[..., 2:] / 0.4).sum(axis=-1) % 2
    assert traced(FRONT, UNLIT, wall)["rgb"] == pytest.approx(
        2 * np.stack([1 - is_odd, 0 * is_odd, is_odd], -1), abs=1e-5
    )
    blends = [
        traced(FRONT, UNLIT, wall, size=(1, 1), options=("--samples", 999, "--seed", seed))["R"] for seed in (0, 1)
    ]
    assert blends == pytest.approx([1, 1], abs=0.06)
    assert blends[0] != blends[1]


def test_the_sun_lights_by_lamberts_law_and_casts_a_shadow(traced):
    seen = traced(
        table("[camera]", position=[3, 0, 9], look_at=[3, 0, 0], up=[0, 1, 0], fov_degrees=20),
        table("[sky]", kind="plain", sun=[-3, 0, 4], sun_color=[2, 2, 2], ambient=[0, 0, 0]),
        table("[[object]]", shape="plane", color=[0.5, 0.5, 0.5], roughness=1),
        table("[[object]]", shape="sphere", center=[0, 0, 4], radius=1),
        "[trace]\nshadows = true\n",
    )
    lines = sight_lines(64, 64, 20)
    off_axis = np.hypot(0.8 * lines[..., 0], lines[..., 1]) * 9 / lines[..., 2]
    assert seen["G"] == pytest.approx(np.where(off_axis < 1, 0, 0.8), abs=1e-4)


def test_portals_and_throats_have_their_classes_and_lead_to_the_far_sky(traced):
    skies = table("[sky]", kind="plain", color=[1, 0, 0]) + table("[sky.far]", kind="plain", color=[0, 1, 0])
    gate = portal([0, 0, 0], [0, -1, 0], [9, 9, 9], [1, 0, 0])
    sines = np.sqrt(1 - sight_lines(64, 64, 30)[..., 2] ** 2)
    throat = table("[[medium]]", kind="ellis", throat_radius=1)
    for way, through, is_through in (gate, PORTAL, sines < 1 / np.sqrt(26)), (throat, THROAT, sines * 5.05 < 1):
        seen = traced(FRONT, skies, way)
        assert np.array_equal(seen["class"], np.where(is_through, through, SKY))
        assert np.array_equal(seen["G"], is_through)
    # The same place on the far side, which lies inside the throat's sphere.
    seen = traced(table("[camera]", position=[0, -0.05, 0], look_at=[0, -1, 0], fov_degrees=30), skies, throat)
    assert np.array_equal(seen["class"], np.where(is_through, THROAT, SKY))
    assert np.array_equal(seen["R"], is_through)


def test_rays_that_run_out_of_steps_are_counted_and_shown(fieldloom, tmp_path):
    camera = table("[camera]", position=[30, 0, 0], fov_degrees=60)
    whole, cut = tmp_path / "whole.exr", tmp_path / "cut.exr"
    assert (
        "out of steps"
        not in fieldloom("trace", write_scene(tmp_path, camera, HOLE), "--size", "40x30", "-o", whole).stderr
    )
    steps = read_exr(whole)["steps"]
    most = int(np.median(steps))
    done = fieldloom(
        "trace", write_scene(tmp_path, camera, HOLE, table("[trace]", max_steps=most)), "--size", "40x30", "-o", cut
    )
    seen, is_cut = read_exr(cut), steps > most
    assert f"{is_cut.sum()} of the rays ran out of steps" in done.stderr
    assert np.array_equal(seen["class"] == OUT_OF_STEPS, is_cut)
    assert np.array_equal(seen["unfinished"], is_cut)
    assert (seen["rgb"][is_cut] == [2, 0, 2]).all()
    assert ABSORBED in read_exr(whole)["class"]


def test_a_png_is_the_exr_through_the_tone_map_at_any_thread_count_and_instruction_set(fieldloom, traced, tmp_path):
    light = traced(HOLE, table("[[object]]", shape="disk", inner_radius=3, radius=12), size=(67, 45))["rgb"]
    light += 0.04 * (light @ [0.2126, 0.7152, 0.0722])[..., None] ** 2
    files = []
    for threads, simd in (1, ""), (2, ""), (2, "baseline"):
        files.append(tmp_path / f"{threads}{simd}.PNG")
        fieldloom(
            "trace",
            tmp_path / "scene.toml",
            "--size",
            "67x45",
            "--threads",
            threads,
            "-o",
            files[-1],
            env={"FIELDLOOM_SIMD": simd},
        )
    assert read_png(files[0]) == pytest.approx(255 * light / np.sqrt((light + 0.02) * (light + 1)), abs=1)
    assert files[0].read_bytes() == files[1].read_bytes()
    assert psnr(read_png(files[0]), read_png(files[2])) > 50


def test_numbered_pictures_follow_the_path_and_a_later_run_makes_only_what_is_missing(fieldloom, tmp_path):
    scene = write_scene(
        tmp_path, FRONT, PASSING, BALL, table("[[object]]", shape="box", center=[0, 2, 0], size=[4, 1, 1])
    )
    (tmp_path / "out").mkdir()
    arguments = ("trace", scene, "--size", "32x24", "--frames", 5, "--out", tmp_path / "out/pass.png")
    fieldloom(*arguments)
    frames = sorted((tmp_path / "out").iterdir())
    assert [frame.name for frame in frames] == [f"pass-000{number}.png" for number in range(5)]
    fieldloom("trace", scene, "--size", "32x24", "--time", 0.75, "--out", tmp_path / "still.png")
    assert np.array_equal(read_png(frames[3]), read_png(tmp_path / "still.png"))
    assert psnr(read_png(frames[0]), read_png(frames[4])) < 35

    lost, kept = frames[2].read_bytes(), frames[1].stat().st_ino
    frames[2].unlink()
    assert "4 of the 5 frames" in fieldloom(*arguments).stderr
    assert (frames[2].read_bytes(), frames[1].stat().st_ino) == (lost, kept)
    assert "earlier run" not in fieldloom(*arguments, "--samples", 2).stderr
    scene.write_text(scene.read_text() + "color = [1, 0, 0]\n")
    assert "earlier run" not in fieldloom(*arguments, "--samples", 2).stderr
    assert "alike" not in fieldloom("trace", scene, "--size", "8x8", "--frames", 2, "-o", tmp_path / "f%03d.exr").stderr
    assert (
        "2 of the 2" in fieldloom("trace", scene, "--size", "8x8", "--frames", 2, "--out", tmp_path / "f###.exr").stderr
    )


def test_a_film_from_a_camera_with_no_path_gets_a_warning(fieldloom, tmp_path):
    done = fieldloom("trace", write_scene(tmp_path, FRONT), "--size", "8x8", "--frames", 2, "--out", tmp_path / "still")
    assert "all frames are alike" in done.stderr


def test_a_film_that_was_interrupted_goes_on_and_shows_the_same_pictures(program, fieldloom, tmp_path):
    scene = write_scene(tmp_path, FRONT, PASSING, BALL, "color = [0.8, 0.2, 0.1]\n")
    film, folder = tmp_path / "film.mp4", tmp_path / "film.mp4.frames"
    arguments = ["trace", scene, "--size", "96x64", "--samples", 250, "--frames", 24, "--fps", 24, "--out", film]
    with subprocess.Popen([program, *map(str, arguments), "--threads", "1"], stderr=subprocess.DEVNULL) as first:
        until((folder / "frame-0000.png").exists, "the first frame")
        first.terminate()
    assert not film.exists()
    said = fieldloom(*arguments).stderr
    assert "frames are there from an earlier run" in said
    assert all(line.startswith("note: ") for line in said.splitlines()), "FFmpeg has no say"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["film.mp4", "scene.toml"]
    (stream,) = json.loads(subprocess.check_output(["ffprobe", "-v", "error", "-show_streams", "-of", "json", film]))[
        "streams"
    ]
    assert (stream["nb_frames"], stream["avg_frame_rate"]) == ("24", "24/1")
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", film, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
    fieldloom("trace", scene, "--size", "96x64", "--samples", 250, "--time", 1, "--out", tmp_path / "last.png")
    assert psnr(np.frombuffer(raw, np.uint8).reshape(24, 64, 96, 3)[-1], read_png(tmp_path / "last.png")) > 32


def test_a_picture_on_the_cpu_loads_neither_ffmpeg_nor_vulkan(fieldloom, tmp_path):
    loaded = fieldloom(
        "trace", write_scene(tmp_path), "--size", "8x8", "-o", tmp_path / "a.png", env={"LD_DEBUG": "files"}
    ).stderr
    assert "optics.so" in loaded
    assert "libavcodec" not in loaded
    assert "libvulkan" not in loaded


def test_a_camera_that_looks_straight_down_has_y_up(traced):
    ball = table("[[object]]", shape="sphere", center=[1, 1, 0], radius=0.5)
    rows, columns = np.nonzero(traced(table("[camera]", position=[0, 0, 6], look_at=[0, 0, 0]), ball)["object"])
    assert rows.max() < 32 < columns.min()


# The line that is to blame ends in a comment.
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[medium]]\nkind = "kerr"\nspin = 1.01 #\n', "from -1 to 1"),
        ('[[medium]]\nkind = "luneburg"\nradius = nan #\n', "'radius' must be a number"),
        ('[[medium]]\nkind = "luneberg" #\n', "did you mean 'luneburg'"),
        ('[[medium]]\nkind = "schwarzschild"\nspin = 0.5 #\n', "has no 'spin'"),
        ('[[object]]\nshape = "sphere"\nradius = 1\ncolour = [1, 0, 0] #\n', "did you mean 'color'"),
        ('[[object]]\nshape = "plane"\nnormal = [0, 0, 0] #\n', "must not be zero"),
        ('[[object]]\nshape = "sphere"\nradius = 1\ncenter = [0, inf, 0] #\n', "a list of 3 numbers"),
        ('[[object]]\nshape = "mesh"\nfile = "absent.glb" #\n', "absent.glb"),
        ('[[object]]\nshape = "disk"\nradius = 9\ntemperature_k = 4000 #\n', "black hole's centre"),
        (BALL + '[[object]]\nid = "ball" #\nshape = "plane"\n', "something else has the id 'ball'"),
        (HOLE + '[[medium]] #\nid = "lens"\nkind = "luneburg"\nradius = 1\n', "lens"),
        (HOLE + "[camera]\nposition = [1.2, 0, 0] #\n", "inside the black hole's horizon"),
        (HOLE + '[camera]\nposition = [2, 0, 0]\nobserver = "static" #\n', "ergosphere"),
        (HOLE + "[[camera.key]]\nposition = [9, 0, 1] #\n[[camera.key]]\nposition = [-9, 0, 1]\n", "horizon"),
        (
            '[camera]\nobserver = "moving"\n[[camera.key]] #\n[[camera.key]]\nposition = [9, 0, 1]\n',
            "faster than light",
        ),
        ("[camera]\nvelocity = [0.8, 0.8, 0] #\n", "below light's"),
        ("[camera]\nposition = [0, 0, 5]\nup = [0, 0, 1] #\n", "line of sight"),
        ("[camera]\nposition = [0, 0, 0] #\n", "must be apart"),
        ("[trace]\nescape_radius = 4\n[camera]\nposition = [5, 0, 0] #\n", "beyond 'escape_radius'"),
        ("[[camera.key]]\ntime = 2\n[[camera.key]]\ntime = 2 #\n", "must be later"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_nothing_is_written(fieldloom, tmp_path, text, said):
    scene = write_scene(tmp_path, text)
    line = 1 + [line.endswith("#") for line in scene.read_text().splitlines()].index(True)
    message = fieldloom("trace", scene, "--frames", 3, "--out", tmp_path / "a.png", expect=2).stderr
    assert f"scene.toml:{line}: " in message
    assert said in message
    assert list(tmp_path.iterdir()) == [scene]


def test_no_input_is_overwritten_and_a_full_disk_leaves_nothing(program, fieldloom, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "sky-1.png")
    scene = write_scene(tmp_path, table("[sky]", image="sky-1.png"))
    for options in ("-o", tmp_path / "sky-1.png"), ("-o", tmp_path / "sky-#.png", "--frames", 2):
        assert "would be overwritten" in fieldloom("trace", scene, *options, expect=2).stderr
    for name in "a.png", "a.exr":
        command = [
            "prlimit",
            "--fsize=2000",
            program,
            "trace",
            GALLERY / "portal.toml",
            "--size",
            "64x64",
            "-o",
            tmp_path / name,
        ]
        assert subprocess.run(command, capture_output=True, check=False).returncode == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scene.toml", "sky-1.png"]


def test_plan_lists_media_portals_and_objects(fieldloom):
    for name, some in ("kerr", {"hole", "disk"}), ("portal", {"gate", "rim"}):
        plan = json.loads(fieldloom("plan", GALLERY / f"{name}.toml", "--json").stdout)
        assert not plan["deferred"]
        assert some <= {entry["claim"] for entry in plan["planned"] if entry["backend"] == "curved-rays"}
