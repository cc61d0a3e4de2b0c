"""The gallery on every path to a picture, and flying through scenes in `run`."""

import numpy as np
import pytest

from tests.live.test_window import LEFT, RIGHT, desktop
from tests.optics.pictures import GALLERY, UNLIT, portal, psnr, read_exr, read_png, table, write_scene

__all__ = ["desktop"]
pytestmark = pytest.mark.slow

LENS = (
    table("[camera]", position=[0, -5, 0], look_at=[0, 0, 0], fov_degrees=40)
    + table("[[medium]]", kind="luneburg", radius=1)
    + table("[[object]]", shape="plane", point=[0, 3, 0], normal=[0, -1, 0], pattern="checker", emission=1)
    + UNLIT
)


@pytest.mark.parametrize("name", ["kerr", "wormhole", "luneburg", "mirage", "portal"])
def test_the_cpu_the_gpu_and_a_converged_run_agree(fieldloom, tmp_path, name):
    common = (GALLERY / f"{name}.toml", "--size", "64x36")
    fieldloom("trace", *common, "--samples", 64, "--out", tmp_path / "cpu.png")
    fieldloom("trace", *common, "--samples", 64, "--out", tmp_path / "gpu.png", "--device", "gpu")
    fieldloom("run", *common, "--frames", 64, "--headless", "--screenshot", tmp_path / "run.png")
    cpu, gpu, live = (read_png(tmp_path / f"{way}.png") for way in ("cpu", "gpu", "run"))
    assert cpu.std() > 20
    assert min(psnr(cpu, gpu), psnr(cpu, live), psnr(gpu, live)) > 40


def test_the_gpu_gives_the_cpus_channels_in_double_precision(fieldloom, tmp_path):
    for device in "cpu", "gpu":
        options = ("--size", "32x18", "--samples", 1, "--precision", "f64", "--device", device)
        fieldloom("trace", GALLERY / "kerr.toml", *options, "--out", tmp_path / f"{device}.exr")
    cpu, gpu = read_exr(tmp_path / "cpu.exr"), read_exr(tmp_path / "gpu.exr")
    for name in cpu.keys() - {"steps"}:
        assert gpu[name] == pytest.approx(cpu[name], rel=2e-3, abs=1e-4), name


def test_each_diagnostic_view_shows_what_it_says(fieldloom, traced, tmp_path):
    def shown(view, tables=LENS):
        scene = write_scene(tmp_path, tables, table("[view]", show=view))
        fieldloom("run", scene, "--headless", "--size", "64x64", "--frames", 12, "--screenshot", tmp_path / "view.png")
        return read_png(tmp_path / "view.png")

    seen = traced(LENS)
    is_lens = seen["steps"] > seen["steps"].min()
    for view, truth in ("depth", -np.log(seen["depth"])), ("steps", np.log(seen["steps"])):
        assert np.corrcoef(shown(view)[..., 0].ravel(), truth.ravel())[0, 1] > 0.85, view
    assert np.abs(shown("normals") - 228 * np.array([0.5, 0, 0.5])).max() < 12
    assert np.mean((np.ptp(shown("media"), axis=-1) > 25) == is_lens) > 0.97

    curved, both = shown("picture"), shown("straight")
    fieldloom(
        "trace",
        write_scene(tmp_path, LENS.replace("radius = 1", "radius = 1e-6")),
        "--size",
        "64x64",
        "--samples",
        64,
        "-o",
        tmp_path / "flat.png",
    )
    assert psnr(both[:, 34:], curved[:, 34:]) > 40
    assert psnr(both[:, :31], read_png(tmp_path / "flat.png")[:, :31]) > 30 > 5 + psnr(both[:, :31], curved[:, :31])
    red, _, blue = np.moveaxis(shown("paths"), -1, 0)
    assert np.mean(red - blue > 25) > 0.02, "the amber lines of rays that hit the wall"


def fly(start, folder, *tables):
    camera = table("[camera]", position=[0, -21, 0], look_at=[0, -11, 0])
    return start(
        "run", write_scene(folder, camera, UNLIT, *tables), "--headless", "--size", "16x16", "--validate"
    ).observe()


def test_flying_goes_through_a_portal(start, tmp_path):
    peer = fly(start, tmp_path, portal([0, -20, 0], [0, -1, 0], [30, 0, 0], [-1, 0, 0]))
    peer.ask("put", key="flight", fields={"position": [0.5, -19, 0], "look_at": [0.5, -9, 0]})
    peer.until(lambda: peer.documents["flight"]["position"] == pytest.approx([29, 0.5, 0]))
    assert peer.documents["flight"]["look_at"] == pytest.approx([19, 0.5, 0])


def test_flying_goes_through_a_throat_and_sees_the_far_side(start, traced, tmp_path):
    hole = table("[[medium]]", kind="ellis", throat_radius=2)
    peer = fly(start, tmp_path, hole)

    def move(y):
        before = peer.documents["flight"]["position"]
        peer.ask("put", key="flight", fields={"position": [0, y, 0], "look_at": [0, y + 10, 0]})
        peer.catch_up(3)
        assert peer.documents["flight"]["position"] != before
        return peer.documents["flight"]["position"]

    assert move(-0.5) == pytest.approx([0, -0.5, 0])
    # Beyond the throat, r stands for 1/r: a hundredth of a unit further out is a quarter of that inwards.
    there = move(-0.49)
    assert -1 / there[1] == pytest.approx(2.01, abs=1e-4)
    assert not peer.telemetry["problem"]

    skies = table("[sky]", kind="plain", color=[1, 0, 0]) + table("[sky.far]", kind="plain", color=[0, 1, 0])
    ahead, back = (traced(hole, skies, table("[camera]", position=there, look_at=[0, y, 0]))["rgb"] for y in (9, -9))
    assert (ahead[32, 32].argmax(), back[32, 32].argmax()) == (1, 0)


def test_flying_stops_at_a_horizon(start, tmp_path):
    peer = fly(start, tmp_path, table("[[medium]]", kind="schwarzschild"))
    peer.ask("put", key="flight", fields={"position": [1, 0, 0]})
    peer.until(lambda: "horizon" in peer.telemetry["problem"])
    assert peer.documents["flight"]["position"] == [0, -21, 0]


def test_a_scene_looks_the_same_at_any_scale_and_beside_a_claim(fieldloom, tmp_path):
    np.save(tmp_path / "page.npy", np.ones((2, 2), np.float32))
    pictures = []
    for scale in 1, 1e5:
        scene = write_scene(
            tmp_path,
            table("[camera]", position=[0, -5 * scale, 2 * scale], look_at=[0, 0, 0]),
            table("[[medium]]", kind="luneburg", radius=scale),
            table("[[object]]", shape="plane", point=[0, 0, -scale], pattern="checker", pattern_size=scale, emission=1),
            UNLIT,
            table("[[resource]]", key="page", kind="texture2d", file="page.npy"),
            table("[[claim]]", id="mat", resource="page", encoding="material", color=[1, 0, 0], size=scale),
            f"center = [0, {-3 * scale}, {scale / 2}]\n",
        )
        fieldloom("run", scene, "--headless", "--size", "48x48", "--frames", 8, "--screenshot", tmp_path / "run.png")
        pictures.append(read_png(tmp_path / "run.png"))
    assert psnr(*pictures) > 35
    assert 0.03 < np.mean(pictures[0][..., 0] - pictures[0][..., 1] > 80) < 0.3


def test_the_mouse_and_the_keys_fly_and_choose_views(desktop, start, tmp_path):
    peer = start("run", write_scene(tmp_path, LENS), "--size", "120x90", "--fps", 20, env=desktop.env).observe()
    peer.catch_up()
    window = desktop.do("search", "--name", "Fieldloom").strip()
    desktop.do("windowmove", window, 0, 0, "windowfocus", window, "mousemove", 60, 45)

    def flight(field):
        return peer.documents["flight"][field]

    for key, axis, start_at in ("w", 1, -5), ("d", 0, 0), ("e", 2, 0):
        desktop.do("key", key)
        peer.until(lambda axis=axis, start_at=start_at: flight("position")[axis] > start_at)
    desktop.do("key", "0")
    peer.until(lambda: flight("position") == [0, -5, 0])
    desktop.drag(RIGHT, (60, 45), (90, 45))
    peer.until(lambda: flight("look_at")[0] == pytest.approx(5 * np.sin(1 / 3)))
    assert flight("position") == [0, -5, 0]
    desktop.drag(LEFT, (60, 45), (60, 55))
    peer.until(lambda: flight("position")[2] > 1)
    desktop.do("key", "3")
    peer.until(lambda: flight("view") == 3)
    peer.catch_up(3)
    assert np.abs(desktop.pixels()[5, 5] - [114, 0, 114]).max() < 12, "the wall's normal"


def test_the_notebook_runs_and_finds_einsteins_deflection(program, monkeypatch, tmp_path):
    import nbclient  # Only the slow tests' packages have these.
    import nbformat

    monkeypatch.setenv("FIELDLOOM", str(program))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(GALLERY / "photon_orbits.ipynb", as_version=4)
    # The series is Keeton and Petters's (2005); its next term is under 0.2% here.
    notebook.cells.append(
        nbformat.v4.new_code_cell(
            "far = impact > 40\n"
            "series = np.polyval([128 / 3, 15 * np.pi / 4, 4, 0], 1 / impact[far])\n"
            "assert far.sum() > 10 and np.allclose(deflection[far], series, rtol=2e-3), deflection[far] / series\n"
            "assert deflection.max() > 2 * np.pi"
        )
    )
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert (
        sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])) == 2
    )
