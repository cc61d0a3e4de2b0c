"""`fieldloom run` without a window: pictures, sound, state and shader reloading."""

import json
import random

import msgpack
import numpy as np
import pytest
import soundfile as sf
from PIL import Image

from tests.live.hosts import save

SMALL = ("--headless", "--size", "64x36")


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), dtype=float)


def write_state(path, documents):
    typed = {key: {"type": key.split("/")[0], "version": 1} | fields for key, fields in documents.items()}
    path.write_bytes(msgpack.packb({"format": 1, "generation": 1, "documents": typed}))


@pytest.mark.parametrize(
    ("size", "frames"), [("160x90", 4), pytest.param("640x360", 30, marks=pytest.mark.soak)], ids=["small", "full"]
)
def test_a_fresh_aquarium_gives_the_same_picture_twice(fieldloom, tmp_path, size, frames):
    state = tmp_path / "s.msgpack"
    for name, more in (("a.png", ["--validate"]), ("b.png", [])):
        state.unlink(missing_ok=True)
        options = ["--frames", frames, "--size", size, "--screenshot", tmp_path / name, "--state", state, *more]
        fieldloom("run", "aquarium", "--headless", *options)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    red, _, blue = np.moveaxis(pixels(tmp_path / "a.png"), 2, 0)
    assert np.mean(blue > red) > 0.7, "water"
    assert np.mean(red > blue + 60) > 0.002, "fish"

    printed = json.loads(fieldloom("state", state).stdout)
    assert printed == msgpack.unpackb(state.read_bytes())
    assert printed["documents"]["clock"]["time"] == pytest.approx(frames / 60)
    assert {"target", "yaw", "pitch", "distance"} < printed["documents"]["camera"].keys()


def test_a_restart_goes_on_exactly_where_the_last_run_ended(fieldloom, tmp_path):
    for state, name, frames in (("whole", "all", 8), ("parts", "first", 5), ("parts", "second", 3)):
        files = ["--state", tmp_path / state, "--sound", tmp_path / f"{name}.wav"]
        fieldloom("run", "aquarium", *SMALL, "--frames", frames, *files)
    whole, parts = (msgpack.unpackb((tmp_path / name).read_bytes()) for name in ("whole", "parts"))
    assert parts["documents"] == whole["documents"]
    sound = {name: sf.read(tmp_path / f"{name}.wav")[0] for name in ("all", "first", "second")}
    assert sound["all"].shape == (8 * 800, 2)
    assert np.abs(sound["all"]).max() > 0.01
    assert np.array_equal(np.concatenate([sound["first"], sound["second"]]), sound["all"])


def test_one_signal_drives_a_bodys_voice_and_its_glow(fieldloom, tmp_path):
    body = {"species": "drop", "position": [-1, 1, 0], "size": 1.5, "roam": 0, "pitch": 500, "color": [1, 0, 0]}
    loudness, light = [], []
    for start_s in (0, 1.5, 3, 4.5):
        write_state(tmp_path / "s", {"body/a": body, "clock": {"time": start_s}, "camera": {"distance": 5}})
        files = ["--state", tmp_path / "s", "--sound", tmp_path / "a.wav", "--screenshot", tmp_path / "a.png"]
        fieldloom("run", "aquarium", *SMALL, "--frames", 1, "--fps", 20, *files)
        sound, rate = sf.read(tmp_path / "a.wav")
        assert np.argmax(np.abs(np.fft.rfft(sound[:, 0], rate))) == pytest.approx(500, abs=2)
        assert sound[:, 0].std() > sound[:, 1].std(), "it is on the left"
        loudness.append(sound.std())
        light.append(pixels(tmp_path / "a.png")[:, :, 0].max(axis=0)[18:26].mean())
    assert max(loudness) > 10 * min(loudness)
    assert np.corrcoef(loudness, light)[0, 1] > 0.9


def test_a_run_cut_short_says_so_and_keeps_its_state(start, pebble, tmp_path):
    host = start("run", pebble, *SMALL, "--frames", 10**9, "--state", tmp_path / "s")
    host.observe().ask("put", key="camera", fields={"yaw": 5})
    assert host.stop() == 3
    assert msgpack.unpackb((tmp_path / "s").read_bytes())["documents"]["camera"]["yaw"] == 5


def test_a_clock_at_the_end_of_its_range_stops_no_client(fieldloom, pebble, tmp_path):
    write_state(tmp_path / "s", {"clock": {"time": 1e12}})
    fieldloom("run", pebble, *SMALL, "--frames", 2, "--state", tmp_path / "s")
    assert msgpack.unpackb((tmp_path / "s").read_bytes())["documents"]["clock"]["time"] == 1e12


def test_a_damaged_state_is_kept_and_the_last_good_one_used(fieldloom, pebble, tmp_path):
    state = tmp_path / "s.msgpack"
    write_state(state, {"camera": {"yaw": 77, "added_later": "kept"}})
    fieldloom("run", pebble, *SMALL, "--frames", 1, "--state", state)
    damaged = state.read_bytes()[:-9]
    state.write_bytes(damaged)
    assert "damaged" in fieldloom("state", state, expect=2).stderr
    assert "last good state" in fieldloom("run", pebble, *SMALL, "--frames", 1, "--state", state).stderr
    assert (tmp_path / "s.msgpack.damaged-1").read_bytes() == damaged
    camera = msgpack.unpackb(state.read_bytes())["documents"]["camera"]
    assert (camera["yaw"], camera["added_later"]) == (77, "kept")


@pytest.mark.parametrize("kills", [3, pytest.param(200, marks=pytest.mark.soak)])
def test_a_kill_while_saving_leaves_a_whole_state(start, pebble, tmp_path, kills):
    state, partial = tmp_path / "s.msgpack", tmp_path / "s.msgpack.new"
    ballast = "x" * 2_000_000  # Makes a save last long enough to be hit.
    write_state(state, {"ballast": {"text": ballast}})
    chance = random.Random(4)
    generation = caught = 0
    while caught < kills:  # Only a kill that leaves a save unfinished counts.
        partial.unlink(missing_ok=True)
        host = start("run", pebble, *SMALL, "--fps", 12, "--state", state)
        for _ in range(chance.choice([1, 1, 2])):
            while partial.exists():
                pass
            while not partial.exists():
                assert host.process.poll() is None, host.log
        host.process.kill()
        host.process.wait()
        caught += partial.exists()
        saved = msgpack.unpackb(state.read_bytes())
        assert saved["documents"]["ballast"]["text"] == ballast
        assert saved["generation"] >= generation
        generation = saved["generation"]
        assert "damaged" not in host.log


def test_a_bad_shader_edit_is_placed_and_leaves_the_last_good_one(start, pebble, project, tmp_path):
    shader, included = project / "shaders/world.glsl", project / "shaders/tint.glsl"
    host = start("run", pebble, *SMALL, "--root", project, "--screenshot", tmp_path / "a.png", "--validate")
    peer = host.observe()
    peer.until(lambda: peer.telemetry["shader_builds"] == 1)

    tinted = '#include "tint.glsl"\n' + shader.read_text().replace("vec3(0.03, 0.045, 0.08) * (1 - clear)", "tint")
    peer.until_more("shader_builds", lambda: save(shader, tinted))
    assert f"{shader}:1: " in peer.telemetry["problem"]
    peer.until_more("shader_builds", lambda: save(included, "\ufeffconst vec3 tint = vec3(0, 2, 0);\r\n"))
    assert peer.telemetry["problem"] == ""
    peer.until_more("shader_builds", lambda: save(included, "\n\nconst vec3 tint = purple;"))
    assert peer.telemetry["problem"].startswith(f"{included}:3: 'purple'")
    assert f"error: {included}:3: 'purple'" in host.log
    peer.catch_up()
    assert host.stop() == 0
    red, green, _ = pixels(tmp_path / "a.png").mean(axis=(0, 1))
    assert green > red + 60


def test_a_run_with_an_end_fails_if_its_shader_does(fieldloom, pebble, project):
    save(project / "shaders/world.glsl", "nonsense")
    assert "world.glsl:" in fieldloom("run", pebble, *SMALL, "--root", project, "--frames", 1, expect=1).stderr


def test_the_templates_shader_takes_time_texture_and_sliders(fieldloom, pebble, project, tmp_path):
    def picture(documents):
        write_state(tmp_path / "s", {"camera": {"distance": 5}} | documents)
        files = ["--state", tmp_path / "s", "--screenshot", tmp_path / "a.png"]
        fieldloom("run", pebble, *SMALL, "--root", project, "--frames", 1, *files)
        return pixels(tmp_path / "a.png")

    plain = picture({})
    changed = [picture({"clock": {"time": 1}}), picture({"pebble": {"ripple": 1}})]
    Image.new("L", (3, 5), 20).save(project / "assets/pattern.png")
    assert all(np.abs(other - plain).max() > 30 for other in [*changed, picture({})])


def test_a_sphere_and_the_grid_are_where_a_pinhole_puts_them(fieldloom, pebble, project, tmp_path):
    save(
        project / "shaders/world.glsl",
        """float body_distance(Body body, vec3 local) { return length(local) - 1; }
        float backdrop(vec3 origin, vec3 direction) { return far_away; }
        vec3 material(Surface surface) { return vec3(0.3, 0, 0); }
        Medium medium(vec3 origin, vec3 direction, float path_length) { return Medium(vec3(0), vec3(1)); }""",
    )
    focal_px = 100 / np.tan(np.radians(45 / 2))
    for distance in (6, 14):
        camera = {"target": [50, 0, 20], "pitch": 89, "distance": distance}
        write_state(tmp_path / "s", {"camera": camera, "pebble": {"position": [50, 0, 20]}})
        files = ["--state", tmp_path / "s", "--screenshot", tmp_path / "a.png"]
        fieldloom("run", pebble, "--headless", "--size", "400x200", "--root", project, "--frames", 1, *files)
        red, _, blue = np.moveaxis(pixels(tmp_path / "a.png"), 2, 0)
        rows, columns = np.nonzero(red > blue + 80)
        assert (rows.mean(), columns.mean()) == pytest.approx((99.5, 199.5), abs=0.6)
        # A ray counts as a hit within half a pixel.
        assert np.sqrt(len(rows) / np.pi) == pytest.approx(focal_px / np.sqrt(distance**2 - 1) + 0.25, abs=0.5)
        # The lines fade out towards the rim, which is as far from the middle at any zoom.
        reach = np.abs(np.nonzero(blue > 8)[1] - 199.5).max()
        assert 0.8 < reach / (0.6 * focal_px) < 1.01


def test_a_screenshot_never_replaces_a_texture(fieldloom, pebble, project):
    texture = project / "assets/pattern.png"
    before = texture.read_bytes()
    fieldloom("run", pebble, *SMALL, "--root", project, "--frames", 1, "--screenshot", texture, expect=2)
    assert texture.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "goldfish"], "goldfish"),
        (["run", "notes.txt", "--headless"], "notes.txt cannot be loaded"),
        (["run", "room"], "fieldloom room RIG.toml"),
        (["run", "aquarium", *SMALL, "--frames", 1, "--state", "notes.txt"], "not a state file"),
        (["run", "notes.txt", "--headless", "--state", "./notes.txt"], "is an input"),
        (["run", "aquarium", "--size", "640"], "--size"),
        (["run", "aquarium", "--fps", "nan"], "--fps"),
        (["run", "aquarium", "--screenshot", "notes.txt"], ".png"),
        (["run", "aquarium", "--screenshot", "nowhere/a.png"], "nowhere"),
        (["run", "aquarium", "--screenshot", "a.png", "--state", "./a.png"], "two outputs"),
        (["state", "missing.msgpack"], "missing.msgpack"),
        (["state", "notes.txt"], "notes.txt"),
        (["new", "."], "empty"),
        (["watch", "."], "CMakeLists.txt"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(fieldloom, tmp_path, arguments, cause):
    (tmp_path / "notes.txt").write_text("mine")
    assert cause in fieldloom(*arguments, expect=2, cwd=tmp_path, env={"XDG_STATE_HOME": str(tmp_path)}).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["new", "other"], set()),
        (["stop"], set()),
        (["state", "s"], set()),
        (["run", "aquarium", *SMALL, "--frames", 1], {"live.so"}),
        (["run", "aquarium", *SMALL, "--frames", 1, "--link", 0], {"live.so", "libssl"}),
    ],
    ids=["new", "stop", "state", "headless", "linked"],
)
def test_only_a_run_loads_the_host_and_only_a_window_its_libraries(fieldloom, tmp_path, arguments, expected):
    write_state(tmp_path / "s", {})
    env = {"XDG_STATE_HOME": str(tmp_path), "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    fieldloom(*arguments, cwd=tmp_path, env=env)
    log = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    assert "develop.so" in log
    assert {name for name in ("live.so", "libssl", "libglfw", "libpango") if name in log} == expected
