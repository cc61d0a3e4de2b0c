"""`fieldloom rays` as users call it. The physics has its own tests in src/optics/tracer."""

import csv
import io
import math
import subprocess

import numpy as np
import pytest

from tests.optics.pictures import write_scene

HEADER = "ox,oy,oz,dx,dy,dz\n"
LENS = '[[medium]]\nkind = "luneburg"\nradius = 1\n'
SCREEN = '[[object]]\nid = "screen"\nshape = "plane"\npoint = [1, 0, 0]\nnormal = [1, 0, 0]\n'
HOLE = '[[medium]]\nkind = "kerr"\nmass = 2\nspin = 0.9\n'
DISK = '[[object]]\nshape = "disk"\ninner_radius = 5\nradius = 30\n'
BEAM = HEADER + "-2,0.5,0,1,0,0\n-2,0,-0.25,3.5,0,0\n-2,0,1.5,0,0,1\n"
CROWD = """
[[medium]]
kind = "luneburg"
radius = 1.5
[[medium]]
kind = "fisheye"
center = [0, 0, 3]
radius = 1
[[medium]]
kind = "grin_rod"
center = [3, 0, 0]
n0 = 1.6
gradient = 0.5
radius = 1
length = 4
[[medium]]
kind = "power_law"
center = [0, 3, 0]
radius = 1
delta = 0.5
exponent = 1.5
[[medium]]
kind = "volume"
center = [-3, 0, 0]
size = 2
file = "index.npy"
[[medium]]
kind = "eigenmode"
radius = 1
amplitude = 0.1
[[object]]
shape = "box"
center = [0, -3, 0]
size = [2, 0.01, 3]
rotation_degrees = [20, 30, 40]
[[portal]]
radius = 1.5
a = { center = [0, 0, -3], normal = [0, 0, 1] }
b = { center = [9, 0, 0], normal = [-1, 0, 0] }
"""


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def numbers(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def table_of(rays):
    return HEADER + "".join(",".join(map(repr, ray)) + "\n" for ray in np.asarray(rays).tolist())


@pytest.fixture
def rays(fieldloom, tmp_path):
    """Runs the command on a table and a scene that are given as text."""

    def run(table, *tables, options=(), expect=0):
        path = tmp_path / "rays.csv"
        path.write_bytes(table if isinstance(table, bytes) else table.encode())
        return fieldloom("rays", write_scene(tmp_path, *tables), path, *options, expect=expect)

    return run


def test_each_ray_gets_its_end_and_measures(rays):
    rows = rows_of(rays(BEAM, LENS, SCREEN, options=["--precision", "f64"]).stdout)
    assert [(row["outcome"], row["object"]) for row in rows] == [("hit", "screen")] * 2 + [("escaped", "")]
    assert numbers(rows[:2], "x", "y", "z", "travel_time", "redshift", "bending") == pytest.approx(
        np.array([[1, 0, 0, 2 + math.pi / 2, 0, math.asin(height)] for height in (0.5, 0.25)]), abs=1e-8
    )
    assert float(rows[2]["closest_approach"]) == 2.5


@pytest.mark.parametrize("far", [1e4, 1e6, 1e9])
def test_a_beam_from_far_away_is_as_exact_as_a_near_one(rays, tmp_path, far):
    heading, side = np.array([0.6, 0.8, 0]), np.array([-0.8, 0.6, 0])
    screen = f'[[object]]\nshape = "plane"\npoint = {heading.tolist()}\nnormal = {heading.tolist()}\n'
    beam = table_of([[*(0.5 * side - far * heading), *heading], [*(3 * side + far * heading), *-heading]])
    rows = rows_of(rays(beam, LENS, screen, options=["--paths", tmp_path / "paths.csv"]).stdout)
    assert numbers(rows, "x", "y", "z") == pytest.approx(np.array([heading, heading + 3 * side]), abs=1e-4)
    assert numbers(rows, "travel_time")[:, 0] == pytest.approx([far + math.pi / 2, far - 1], rel=2e-7)
    path = numbers([row for row in rows_of((tmp_path / "paths.csv").read_text()) if row["ray"] == "0"], "y", "length")
    assert path[[0, -1]] == pytest.approx(np.array([[0.3 - 0.8 * far, 0], [0.8, far + 1]]), rel=1e-4)


def test_light_that_climbs_from_a_hole_is_redshifted(rays):
    hole = '[[medium]]\nkind = "schwarzschild"\nmass = 2\ncenter = [1, 2, 3]\n'
    star = '[[object]]\nshape = "sphere"\ncenter = [1, 2, 3]\nradius = 7\n'
    (row,) = rows_of(rays(HEADER + "41,2,3,-1,0.1,0.05\n", hole, star, options=["--precision", "f64"]).stdout)
    assert float(row["redshift"]) == pytest.approx(math.sqrt((1 - 4 / 40) / (1 - 4 / 7)) - 1, abs=1e-8)


@pytest.mark.parametrize(
    "saved",
    [
        ("\ufeff" + BEAM.replace("\n", "\r\n")).encode(),
        BEAM.replace(",", ";").replace(".", ",").encode(),
        BEAM.replace(",", "\t").encode("utf-16"),
        "My beam\n\n" + BEAM.upper().replace(",", ", ").replace("\n", "\n\n").rstrip(),
        BEAM.removeprefix(HEADER).replace(",", "  "),
        "name,dx,dy,dz,ox,oy,oz\na,1,0,0,-2,0.5,0\nb,3.5e300,0,0,-2,0,-0.25\nc,0,0,1e-300,-2,0,1.5\n",
    ],
    ids=["windows", "decimal commas", "unicode text", "typed", "bare", "reordered"],
)
def test_a_table_reads_the_same_however_it_was_saved(rays, saved):
    assert rays(saved, LENS, SCREEN).stdout == rays(BEAM, LENS, SCREEN).stdout


def test_a_table_may_come_down_a_pipe(rays, program, tmp_path):
    table = BEAM + BEAM.removeprefix(HEADER) * 2000  # More than a pipe holds.
    from_file = rays(table, LENS, SCREEN).stdout
    command = [program, "rays", tmp_path / "scene.toml", "-", "--out", "-"]
    assert subprocess.run(command, input=table, capture_output=True, text=True, check=True).stdout == from_file


def test_a_table_with_no_rays_gives_one_with_no_ends(rays):
    assert rays(HEADER, LENS).stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("30,0,0,0,0,0", "zero"),
        ("30,0,nan,1,0,0", "'oz'"),
        ("30,0,0,inf,0,0", "'dx'"),
        ("30,,0,1,0,0", "'oy'"),
        ("30,0,0,1,0,x", "'x'"),
        ("30,0,0,1,0", "5 cells"),
        ("1e30,0,0,1,0,0", "within"),
        ("1,0,0,1,0,0", "horizon"),
        ("4,0,0,0,0,1", "ergosphere"),
    ],
)
def test_a_bad_ray_is_named_by_its_line_and_nothing_is_written(rays, tmp_path, row, why):
    out = tmp_path / "ends.csv"
    out.write_text("kept")
    options = ["--out", out, "--paths", tmp_path / "paths.csv"]
    said = rays(HEADER + "30,0,0,-1,0,0\n" * 3 + row + "\n", HOLE, options=options, expect=2).stderr
    assert "rays.csv:5:" in said
    assert why in said
    assert out.read_text() == "kept"
    assert {path.name for path in tmp_path.iterdir()} == {"ends.csv", "rays.csv", "scene.toml"}


def test_no_input_is_overwritten(rays, tmp_path):
    for options in (["--out", tmp_path / "rays.csv"], ["--out", tmp_path / "a", "--paths", tmp_path / "a"]):
        rays(BEAM, LENS, options=options, expect=2)
        assert (tmp_path / "rays.csv").read_text() == BEAM


def test_an_overlap_is_refused_with_both_names(rays):
    said = rays(BEAM, LENS + 'id = "first"\n', LENS + 'id = "second"\ncenter = [1, 1, 0]', expect=2).stderr
    assert "'second' overlaps 'first'" in said


def test_an_id_stays_one_cell_of_text(rays):
    for name, cell in [('a, "b"', 'a, "b"'), ("=1+1", "'=1+1")]:
        assert rows_of(rays(BEAM, SCREEN.replace('"screen"', f"'{name}'")).stdout)[0]["object"] == cell


def test_a_ray_that_runs_out_of_steps_is_counted(rays):
    done = rays(BEAM, "[trace]\nmax_steps = 2\n", LENS)
    assert [row["outcome"] for row in rows_of(done.stdout)] == ["exhausted", "exhausted", "escaped"]
    assert "2 of the rays ran out of steps" in done.stderr


def test_paths_lead_from_each_origin_to_its_end(rays, tmp_path):
    count = 700  # More than are traced at once.
    beam = [[-2, height, 0, 1, 0, 0] for height in np.linspace(-0.9, 0.9, count)]
    options = ["--paths", tmp_path / "paths.csv", "--threads", 1]
    ends = rows_of(rays(table_of(beam), LENS, SCREEN, options=options).stdout)
    points = numbers(rows_of((tmp_path / "paths.csv").read_text()), "ray", "x", "y", "z", "length")
    firsts = np.searchsorted(points[:, 0], range(count + 1))
    assert points[firsts[:-1], 1:4] == pytest.approx(np.array(beam)[:, :3], abs=1e-6)
    assert points[firsts[1:] - 1, 1:] == pytest.approx(numbers(ends, "x", "y", "z", "length"), abs=1e-5)
    assert ends == rows_of(rays(table_of(beam), LENS, SCREEN).stdout)


def test_the_cameras_rays_are_those_of_its_picture(fieldloom, traced, tmp_path):
    camera = '[camera]\nposition = [50, 0, 9]\nobserver = "moving"\nvelocity = [0, 0.3, 0]\n'
    picture = traced(camera, HOLE, DISK, size=(48, 32))
    rows = rows_of(fieldloom("rays", tmp_path / "scene.toml", "--camera", "--size", "48x32").stdout)
    assert [(int(row["row"]), int(row["column"])) for row in rows] == list(np.ndindex(32, 48))
    hits = np.array([row["outcome"] == "hit" for row in rows])
    assert 100 < hits.sum() < len(rows) - 100
    assert (hits == (picture["object"].ravel() == 1)).all()
    found = numbers([row for row in rows if row["outcome"] == "hit"], "redshift", "length")
    assert found[:, 0] == pytest.approx(picture["redshift"].ravel()[hits], abs=1e-3)
    assert found[:, 1] == pytest.approx(picture["depth"].ravel()[hits], rel=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tables", "precision", "accuracy"), [([CROWD], "f32", 1e-4), ([HOLE, DISK], "f64", 1e-8)], ids=["media", "hole"]
)
def test_the_gpu_agrees_with_the_cpu(rays, tmp_path, tables, precision, accuracy):
    rng = np.random.default_rng(5)
    np.save(tmp_path / "index.npy", rng.uniform(1.2, 1.3, (3, 4, 5)))
    origins = rng.normal(size=(1500, 3))
    origins *= 12 / np.linalg.norm(origins, axis=1, keepdims=True)
    table = table_of(np.hstack([origins, rng.normal(scale=2 if precision == "f32" else 9, size=(1500, 3)) - origins]))
    truth = rows_of(rays(table, "[trace]\ntolerance = 1e-12\n", *tables, options=["--precision", "f64"]).stdout)
    found = rows_of(rays(table, *tables, options=["--device", "gpu", "--precision", precision]).stdout)
    for name in ("outcome", "object", "portals"):
        assert [row[name] for row in found] == [row[name] for row in truth]
    for names in (["dx", "dy", "dz"], ["length", "travel_time", "closest_approach"]):
        expected = numbers(truth, *names)
        errors = np.abs(numbers(found, *names) - expected) / np.maximum(np.abs(expected), 1)
        # A few rays graze something, and magnify any error.
        assert np.quantile(errors.max(axis=1), 0.95) < accuracy


@pytest.mark.slow
def test_the_gpu_follows_rays_of_thousands_of_steps(rays, traced):
    tables = ("[trace]\nfixed_step = 0.0005\n", LENS, SCREEN)
    ends = rows_of(rays(BEAM, *tables, options=["--device", "gpu"]).stdout)
    assert int(ends[0]["steps"]) > 2000
    assert numbers(ends[:2], "x", "y", "z") == pytest.approx(np.array([[1, 0, 0]] * 2), abs=1e-3)
    camera = "[camera]\nposition = [-4, 0, 0]\nlook_at = [0, 0, 0]\n"
    cpu, gpu = (traced(camera, *tables, size=(13, 10), options=("--device", device)) for device in ("cpu", "gpu"))
    assert cpu["steps"].min() < 10 < 2000 < cpu["steps"].max()
    assert gpu["unfinished"].max() == 0
    assert gpu["rgb"] == pytest.approx(cpu["rgb"], abs=1e-3)
