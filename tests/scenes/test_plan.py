"""`fieldloom plan` on the examples, on files as they are really saved, and on files that are wrong."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/scenes"
BACKENDS = {
    "tubes": "tubes",
    "mesh": "imported-mesh",
    "terrain": "surface-page",
    "volume": "volume",
    "splats": "splats",
}


def one_claim(folder, file, kind="surface-page", encoding="height", more=""):
    """`file` is on line 5, and `more` begins on line 10."""
    scene = folder / "scene.toml"
    scene.write_text(
        f'format = 1\n[[resource]]\nkey = "r"\nkind = "{kind}"\nfile = "{file}"\n'
        f'[[claim]]\nid = "c"\nresource = "r"\nencoding = "{encoding}"\n{more}'
    )
    return scene


@pytest.fixture
def plan(fieldloom):
    return lambda *arguments: json.loads(fieldloom("plan", *arguments, "--json").stdout)


@pytest.mark.parametrize("name", BACKENDS)
def test_an_example_is_planned_whole(plan, name):
    planned = plan(EXAMPLES / f"{name}.toml")
    assert planned["deferred"] == []
    assert planned["planned"][0]["backend"] == BACKENDS[name]


def test_each_resource_reason_has_its_claim(plan):
    reasons = ["missing", "expired", "duplicated", "cpu-only", "incompatible"]
    deferred = [{"claim": reason, "reason": "resource_" + reason.replace("-", "_")} for reason in reasons]
    assert plan(EXAMPLES / "deferred.toml") == {"planned": [], "deferred": deferred}


def test_a_claim_that_can_never_be_drawn_is_explained_with_its_line(fieldloom, tmp_path):
    scene = one_claim(tmp_path, EXAMPLES / "data/hill.csv", encoding="density", more='texture = "rr"')
    assert "scene.toml:10: there is no resource 'rr'; did you mean 'r'?" in fieldloom("plan", scene).stderr
    scene = one_claim(tmp_path, EXAMPLES / "data/hill.csv", encoding="density")
    assert "scene.toml:9: 'r' cannot be drawn as density, only as height, distance" in fieldloom("plan", scene).stderr
    assert fieldloom("plan", EXAMPLES / "terrain.toml").stderr == ""


def test_planning_loads_no_gpu_driver_and_no_ffmpeg(fieldloom):
    loaded = fieldloom("plan", EXAMPLES / "mesh.toml", env={"LD_DEBUG": "files"}).stderr
    assert "scene.so" in loaded
    assert not re.search(r"libvulkan|libav|libsw|libglfw", loaded)


def test_time_purpose_and_any_text_as_an_id(plan, tmp_path):
    name = 'say "hi"\\\n\tü'
    scene = one_claim(tmp_path, EXAMPLES / "data/hill.csv", more='purpose = "debug"')
    scene.write_text(scene.read_text().replace('"c"', json.dumps(name)).replace("file", "valid_s = [5, inf]\nfile", 1))
    assert plan(scene) == {"planned": [], "deferred": []}
    assert plan(scene, "--debug")["deferred"] == [{"claim": name, "reason": "resource_expired"}]
    assert plan(scene, "--debug", "--time", 5)["planned"] == [{"claim": name, "backend": "surface-page"}]


def test_a_scene_from_windows_plans_alike(plan, tmp_path):
    (tmp_path / "data").symlink_to(EXAMPLES / "data")
    (tmp_path / "my scène.TOML").write_text((EXAMPLES / "tubes.toml").read_text(), "utf-8-sig", newline="\r\n")
    assert plan(tmp_path / "my scène.TOML") == plan(EXAMPLES / "tubes.toml")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("colour = [1, 0, 0]", "10: unknown key 'colour'; did you mean 'color'?"),
        ("[camera]\n\nfov = 30", "12: unknown key 'fov'; did you mean 'fov_degrees'?"),
        ("[[claims]]", "10: unknown key 'claims'; did you mean 'claim'?"),
        ('purpose = "debugg"', "10: unknown purpose 'debugg'; did you mean 'debug'?"),
        ("size = [1, 0, 1]", "10: 'size' must be a list of 3 numbers"),
        ("center = [0, nan, 0]", "10: 'center' must be a list of 3 numbers"),
        ("[claim.tube]\nradius = 0.1", "10: the claim 'c' is rejected (tube_settings_misplaced)"),
        (
            '[[claim]]\nid = "d"\nresource = "r"\nencoding = "tube"\ntube.resource = "s"',
            "14: the claim 'd' is rejected",
        ),
        ('[[claim]]\nid = "c"\nresource = "r"\nencoding = "height"', "11: an earlier claim has the id 'c'"),
        ("[camera]\nposition = [0, 0, 5]\nlook_at = [0, 0, 0]", "10: 'up' must not lie along the line of sight"),
        (
            '[[resource]]\nkey = "v"\nkind = "volume"\nlive = true\nextent = [9999, 9999, 9999]',
            "14: the resource is too",
        ),
        ("size = [1, 1", "10: "),
    ],
)
def test_a_mistake_is_named_with_its_line(fieldloom, tmp_path, more, message):
    done = fieldloom("plan", one_claim(tmp_path, EXAMPLES / "data/hill.csv", more=more), "--json", expect=2)
    assert f"scene.toml:{message}" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("name", "kind"), [("smoke.npy", "volume"), ("knot.glb", "mesh"), ("island.png", "surface-page")]
)
def test_a_file_cut_anywhere_is_refused_by_name(fieldloom, tmp_path, name, kind):
    whole = (EXAMPLES / "data" / name).read_bytes()
    for length in (0, 3, 9, 30, 200, len(whole) // 2, len(whole) - 5):
        (tmp_path / name).write_bytes(whole[:length])
        assert (
            f"scene.toml:5: {tmp_path / name}: " in fieldloom("plan", one_claim(tmp_path, name, kind), expect=2).stderr
        )


@pytest.mark.parametrize(
    ("kind", "encoding", "shape"),
    [
        ("structured-buffer", "splat", (0, 3)),
        ("rolling-texture", "tube", (0, 8)),
        ("surface-page", "height", (0, 0)),
        ("volume", "density", (4, 0, 4)),
    ],
)
def test_an_empty_array_is_deferred(plan, tmp_path, kind, encoding, shape):
    np.save(tmp_path / "a.npy", np.zeros(shape))
    deferred = plan(one_claim(tmp_path, "a.npy", kind, encoding))["deferred"]
    assert deferred == [{"claim": "c", "reason": "resource_incompatible"}]


def test_a_vast_array_is_refused_unread(fieldloom, tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_2_0(file, {"descr": "<f4", "fortran_order": False, "shape": (2**22,) * 3})
    assert "too large" in fieldloom("plan", one_claim(tmp_path, "a.npy", "volume", "density"), expect=2).stderr
