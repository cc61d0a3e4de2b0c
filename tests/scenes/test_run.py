"""`fieldloom run` on scene files: pictures, reloading, live data and shared textures."""

import select
import shutil
import socket
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest

from examples.scenes.make_data import write_png
from tests.live.hosts import save
from tests.scenes.pictures import FROM_ABOVE, QUARTERS, RED_GREEN_BLUE_BLACK, SMALL, lit_quarters, read_picture
from tests.scenes.test_plan import BACKENDS, EXAMPLES, one_claim


def page_scene(folder, source):
    scene = folder / "scene.toml"
    claim = '[[claim]]\nid = "c"\nresource = "r"\nencoding = "material"\nemission = 1\n'
    scene.write_text(f'format = 1\n{FROM_ABOVE}[[resource]]\nkey = "r"\nkind = "texture2d"\n{source}\n{claim}')
    return scene


@pytest.mark.parametrize("name", BACKENDS)
def test_an_example_draws_a_picture(shot, name):
    picture = shot(EXAMPLES / f"{name}.toml", "--frames", 2)
    assert (np.abs(picture - picture[0, 0]).max(axis=2) > 30).mean() > 0.1


def test_deferred_claims_draw_nothing_and_a_still_ends_by_itself(shot):
    assert shot(EXAMPLES / "deferred.toml").max() == 0


def test_a_picture_seen_from_above_is_upright(shot, tmp_path):
    write_png(tmp_path / "quarters.png", QUARTERS)
    picture = shot(page_scene(tmp_path, 'file = "quarters.png"'), "--frames", 1)
    assert (lit_quarters(picture) == RED_GREEN_BLUE_BLACK).all()


def test_a_screenshot_never_replaces_the_scenes_own_picture(fieldloom, tmp_path):
    write_png(tmp_path / "quarters.png", QUARTERS)
    before = (tmp_path / "quarters.png").read_bytes()
    scene = page_scene(tmp_path, 'file = "quarters.png"')
    done = fieldloom("run", scene, *SMALL, "--screenshot", "quarters.png", cwd=tmp_path, expect=2)
    assert "would be overwritten" in done.stderr
    assert (tmp_path / "quarters.png").read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "encoding", "shape"),
    [
        ("rolling-texture", "tube", (12, 12)),
        ("rolling-texture", "mesh", (12, 12)),
        ("structured-buffer", "splat", (2000, 3)),
        ("surface-page", "height", (12, 12)),
        ("volume", "density", (12, 12, 12)),
    ],
)
def test_nan_and_infinity_are_holes_and_spoil_nothing_else(shot, tmp_path, kind, encoding, shape):
    values = np.random.default_rng(1).uniform(0.2, 1, shape)
    scene = one_claim(tmp_path, "a.npy", kind, encoding, "emission = 1\n[view]\nglow = 0.1\nbackground = [0, 0, 0.1]")
    pictures = []
    for spoilt in (values.flat[40:43], [np.nan, np.inf, -np.inf]):
        values.flat[40:43] = spoilt
        np.save(tmp_path / "a.npy", values)
        pictures.append(shot(scene, "--frames", 4))
    assert pictures[1][..., 0].max() > 30
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 12).mean() < 0.05


def test_a_resource_too_large_for_the_device_is_deferred(fieldloom, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((1, 70000), np.uint8))
    done = fieldloom("run", page_scene(tmp_path, 'file = "a.npy"'), *SMALL, "--frames", 1)
    assert "resource_incompatible" in done.stderr


def test_saving_reloads_and_a_bad_save_keeps_the_last_good_scene(start, tmp_path):
    shutil.copy(EXAMPLES / "data/hill.csv", tmp_path)
    scene = one_claim(tmp_path, "hill.csv")
    good = scene.read_text()
    host = start("run", scene, *SMALL)
    peer = host.observe()

    save(scene, good + "colour = [1, 0, 0]")
    peer.until(lambda: "scene.toml:10: unknown key 'colour'" in peer.telemetry["problem"])
    assert peer.telemetry["dispatched"] == 1
    save(scene, good + good[good.index("[[claim]]") :].replace('"c"', '"d"'))
    peer.until(lambda: peer.telemetry["dispatched"] == 2 and not peer.telemetry["problem"])
    save(tmp_path / "hill.csv", "1,2\n3")
    peer.until(lambda: "hill.csv:2:" in peer.telemetry["problem"])
    assert peer.telemetry["dispatched"] == 2
    save(tmp_path / "hill.csv", "")
    peer.until(lambda: peer.telemetry["dispatched"] == 0)
    assert host.stop() == 0


def test_a_budget_that_nothing_fits_defers_by_measured_time(start, tmp_path):
    scene = one_claim(tmp_path, EXAMPLES / "data/song.npy", "rolling-texture", "tube", "[view]\nbudget_ms = 0.001")
    peer = start("run", scene, *SMALL).observe()
    peer.until(lambda: "over_budget" in peer.telemetry["problem"])
    save(scene, scene.read_text().replace("0.001", "60000"))
    peer.until(lambda: (peer.telemetry["dispatched"], peer.telemetry["truncated"]) == (1, 0))


def test_a_live_resource_shows_what_the_link_feeds(start, tmp_path):
    scene = page_scene(tmp_path, 'live = true\nformat = "rgba8"\nextent = [16, 16]')
    host = start("run", scene, *SMALL, "--screenshot", tmp_path / "shot.png")
    peer = host.observe()
    peer.until(lambda: "resource_missing" in peer.telemetry["problem"])
    pixels = np.insert(QUARTERS, 3, 255, axis=2).tobytes()
    with pytest.raises(RuntimeError, match="holds only 1024 bytes"):
        peer.ask("feed", key="r", data=pixels, offset=4)
    peer.ask("feed", key="r", data=pixels[512:], offset=512)
    peer.ask("feed", key="r", data=pixels[:512])
    peer.catch_up()
    assert host.stop() == 0
    assert (lit_quarters(read_picture(tmp_path / "shot.png")) == RED_GREEN_BLUE_BLACK).all()


def test_another_process_draws_in_one_texture_while_its_other_is_shown(program, start, tmp_path, monkeypatch):
    """Each exporter sends one message, before it has any pixels, so only shared memory can bring them."""
    scene = page_scene(tmp_path, 'socket = "texture"\nformat = "bgra8"\nextent = [16, 16]')
    host = start("run", scene, *SMALL, "--screenshot", tmp_path / "shot.png")
    peer = host.observe()
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind("texture")
        listener.listen()
        listener.settimeout(60)
        line, _ = listener.accept()
    command = [program.parents[1] / "tests/export_texture", "16", "16"]
    with line, ExitStack() as stack:
        owners = []
        for _ in range(2):
            owner = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=line, stderr=subprocess.PIPE, bufsize=0)
            owners.append(stack.enter_context(owner))
            assert select.select([line], [], [], 60)[0]
            assert line.recv(64).split() == [b"taken"]
        replaced, shown = owners
        for owner, colours in ((shown, 255 - QUARTERS), (shown, QUARTERS), (replaced, 255 - QUARTERS)):
            owner.stdin.write(np.insert(colours[..., ::-1], 3, 255, axis=2).tobytes())
            assert b"drawn\n" in iter(owner.stderr.readline, b"")
            peer.catch_up()
        assert host.stop() == 0
    assert (lit_quarters(read_picture(tmp_path / "shot.png")) == RED_GREEN_BLUE_BLACK).all()
