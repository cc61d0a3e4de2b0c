"""The tile orders of `trace`, `doe`, the live view's frame budget, and all of them under mpirun."""

import csv
import json
import subprocess

import numpy as np
import pytest

from tests.optics.pictures import GALLERY, psnr, read_png

STRESS, CAUSAL = GALLERY / "stress.toml", GALLERY / "causal.toml"
ORDERS = ["scanline", "shuffled", "tile", "seeded", "memory"]
SIZE = ("--size", "320x180")
LAST_KEY = "[[camera.key]]\ntime = 0\n[[camera.key]]\ntime = 1\nposition = [0.2, 0, 0]\n[trace]"


def changed(scene, tmp_path, old, new, name="changed.toml"):
    text = scene.read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new))
    return tmp_path / name


def bilinear(picture):
    """From each eighth pixel, written apart from the program's."""
    for _ in range(2):
        places = np.arange(len(picture))
        picture = np.apply_along_axis(lambda line, at=places: np.interp(at, at[::8], line[::8]), 0, picture)
        picture = picture.swapaxes(0, 1)
    return picture


@pytest.fixture
def trace(fieldloom, tmp_path):
    def run(scene, *options, out="picture.png"):
        fieldloom("trace", scene, *SIZE, "--out", tmp_path / out, *options)
        return tmp_path / out

    return run


@pytest.fixture
def report(trace, tmp_path):
    def run(scene, *options):
        trace(scene, "--report", tmp_path / "report.json", *options)
        return json.loads((tmp_path / "report.json").read_text())

    return run


@pytest.fixture
def mpirun(program):
    def run(ranks, *arguments):
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", str(ranks)]
        return subprocess.run([*launcher, program, *map(str, arguments)], capture_output=True, text=True, timeout=300)

    return run


@pytest.mark.parametrize("out", ["picture.png", "picture.exr"])
def test_a_finished_file_is_the_same_in_every_order_on_any_threads(trace, tmp_path, out):
    options = (GALLERY / "kerr.toml", "--size", "101x59", "--samples", 2, "--seed", 3)
    plain = trace(*options, out=out).read_bytes()
    for number, order in enumerate(ORDERS):
        # Without a report, nothing would keep `trace` to the order.
        ordered = ("--order", order, "--threads", 1 + number % 3, "--report", tmp_path / "report.json")
        assert trace(*options, *ordered, out=out).read_bytes() == plain, order


def test_a_preview_is_traced_or_bilinear_and_spends_its_budget(trace, report):
    finished = read_png(trace(STRESS))
    guess = bilinear(finished)  # The samples and the preview each have up to a level of dither and rounding.
    assert np.abs(read_png(trace(STRESS, "--budget", 0)) - guess).max() < 2
    half = read_png(trace(STRESS, "--order", "scanline", "--budget", "50%"))
    assert np.array_equal(half[:89], finished[:89])
    assert np.abs(half[91:] - guess[91:]).max() < 2
    seeded = report(STRESS, "--budget", 10)
    assert seeded["traced_pixels"] - 920 + seeded["probe_rays"] == (320 * 180 - 920) // 10


@pytest.mark.parametrize("scene", [STRESS, CAUSAL], ids=lambda scene: scene.stem)
def test_seeded_removes_nine_tenths_of_the_error_with_half_the_rays(trace, scene):
    finished = read_png(trace(scene))

    def error_left(order, budget):
        error = read_png(trace(scene, "--order", order, "--budget", budget)) - finished
        return np.sum(error**2) / np.sum((bilinear(finished) - finished) ** 2)

    assert error_left("seeded", 15) < 0.1
    assert min(error_left(order, 30) for order in ORDERS[:3]) > 0.1


def sparse_scene(seed):
    """One to six things and perhaps a lens, anywhere in the frame, under the default sky."""
    chance = np.random.default_rng(seed)
    text = "format = 1\n[camera]\nposition = [0, 0, 0]\nlook_at = [0, 1, 0]\n"
    for number in range(chance.integers(1, 7)):
        depth, size = chance.uniform(8, 30), 10 ** chance.uniform(-2.2, -1)
        center = (depth * np.array([chance.uniform(-0.65, 0.65), 1, chance.uniform(-0.36, 0.36)])).tolist()
        text += f'[[object]]\nid = "o{number}"\ncenter = {center}\ncolor = {chance.random(3).tolist()}\n'
        box = (
            f'shape = "box"\nsize = {(2 * depth * size * chance.random(3)).tolist()}\nrotation_degrees = [20, 35, 10]\n'
        )
        text += f'shape = "sphere"\nradius = {depth * size}\n' if chance.random() < 0.5 else box
    lens = (
        f'[[medium]]\nkind = "luneburg"\nradius = 0.6\ncenter = [{chance.uniform(-2, 2)}, 5, {chance.uniform(-1, 1)}]\n'
    )
    return text + lens * (seed % 2)


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(4, 60))])
def test_seeded_halves_the_rays_wherever_little_is_covered(report, tmp_path, seed):
    (tmp_path / "sparse.toml").write_text(sparse_scene(seed))
    *unseeded, seeded = (
        report(tmp_path / "sparse.toml", "--order", order)["rays_to_90_percent"] for order in ORDERS[:4]
    )
    assert seeded <= min(unseeded) / 2


def test_the_report_has_a_record_for_each_observer(report, tmp_path):
    found = report(CAUSAL, "--risk", tmp_path / "risk.png")
    observers = {observer["id"]: observer for observer in found["observers"]}
    assert (found["format"], found["order"], found["observer_count"]) == (1, "seeded", 6)
    assert found["anchor_count"] == sum(len(observer["anchors"]) for observer in observers.values())
    assert found["probe_count"] == sum(len(observer["probes"]) for observer in observers.values())
    assert found["seeded_tiles"] + found["fallback_tiles"] == 920
    assert found["hash"] == report(CAUSAL, "--order", "tile")["hash"] != report(CAUSAL, "--budget", 5)["hash"]
    plate, sphere = (observers[name]["precision"]["required_step"] for name in ("thin-plate", "large-sphere"))
    assert plate < sphere
    x, y = map(int, observers["small-sphere"]["probes"][0]["screen"])
    assert read_png(tmp_path / "picture.png")[y, x].argmax() == 1, "the probe lies on the green sphere"
    assert observers["small-sphere"]["probes"][0]["media"] == ["field"]
    risk = read_png(tmp_path / "risk.png")
    assert risk[y, x, 0] > 150 > 30 > risk[2, 2].max()


def test_memory_reuses_probes_along_a_slow_path(fieldloom, tmp_path):
    scene = changed(CAUSAL, tmp_path, "[trace]", LAST_KEY)
    options = ("--size", "96x54", "--frames", 12, "--order", "memory", "--report", tmp_path / "report.json")
    fieldloom("trace", scene, "--out", tmp_path / "frames", *options)
    frames = json.loads((tmp_path / "report.json").read_text())["frames"]
    assert len({frame["hash"] for frame in frames}) == 12
    assert sum(frame["reused_probes"] for frame in frames) > 0.9 * sum(frame["probe_count"] for frame in frames)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--order", "spiral"), "seeded"),
        (("--budget", "101"), "--budget"),
        (("--report", "SCENE"), "scene.toml"),
        (("--report", "OUT"), "two outputs"),
        (("--order", "tile", "--risk", "RISK"), "no risk field"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(fieldloom, tmp_path, options, words):
    scene = changed(STRESS, tmp_path, "haze", "mist", "scene.toml")
    paths = {"SCENE": scene, "OUT": tmp_path / "out.png", "RISK": tmp_path / "risk.png"}
    done = fieldloom("trace", scene, "--out", paths["OUT"], *(paths.get(word, word) for word in options), expect=2)
    assert words in done.stderr
    assert list(tmp_path.iterdir()) == [scene]


def rows_of(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def untimed(row):
    return {column: value for column, value in row.items() if not column.endswith("_ms")}


SMALL_STUDY = ("--size", "160x90", "--frames", 2, "--steps", "0,0.5")


def test_doe_measures_what_trace_draws(fieldloom, trace, tmp_path):
    scene = changed(STRESS, tmp_path, '"blade"', '"<b>blade</b>"')
    assert "Seeding pays" in fieldloom("doe", scene, "--out", tmp_path / "study", *SMALL_STUDY).stdout
    rows = rows_of(tmp_path / "study")
    assert len(rows) == 5 * 2 * 2 * 2
    assert {row["pixels_changed"] for row in rows} == {"0"}
    assert {row["poisoned_pixels_changed"] for row in rows} == {"", "0"}
    hashes = {(row["camera"], row["frame"], row["hash"]) for row in rows if row["step"] == "0"}
    assert (len(hashes), len({digits for _, _, digits in hashes})) == (4, 2)
    first = {row["order"]: row for row in rows[:10:2]}
    assert float(first["seeded"]["band_score"]) < min(float(first[order]["band_score"]) for order in ORDERS[:3]) / 2
    for order in ("shuffled", "seeded"):
        drawn = trace(scene, "--size", "160x90", "--order", order, "--budget", 25)
        assert np.array_equal(read_png(drawn), read_png(tmp_path / f"study/pictures/preview-{order}.png"))
    page = (tmp_path / "study/report.html").read_text()
    assert "blade" in page
    assert "<b>" not in page


def test_doe_finds_the_same_whether_it_traces_a_picture_again_or_not(fieldloom, tmp_path):
    fieldloom("doe", STRESS, "--out", tmp_path / "some", *SMALL_STUDY)
    fieldloom("doe", STRESS, "--out", tmp_path / "all", *SMALL_STUDY, "--retrace", 100)
    shares = []
    for some, whole in zip(rows_of(tmp_path / "some"), rows_of(tmp_path / "all"), strict=True):
        share = int(some.pop("pixels_traced_anew")) / int(whole.pop("pixels_traced_anew"))
        assert (some["painting_ms"] == "") == (share < 1)
        assert untimed(some) == untimed(whole)
        shares.append(share)
    assert shares.count(1) == 2 * (1 + 2), "at each step, the still camera's picture and the moving one's two"
    assert [share for share in shares if share < 1] == pytest.approx([0.05] * 34, abs=0.01)


def test_doe_says_when_there_is_no_gain(fieldloom, tmp_path):
    checked = changed(
        STRESS, tmp_path, "size = [6, 4, 0.02]", 'size = [16, 9, 0.02]\npattern = "checker"\npattern_size = 0.13'
    )
    empty = tmp_path / "empty.toml"
    empty.write_text('format = 1\n[sky]\nkind = "plain"\n')
    for scene in (checked, empty):
        done = fieldloom("doe", scene, "--out", tmp_path / "study", "--size", "96x54", "--frames", 1, "--steps", 0)
        assert "Seeding pays" not in done.stdout
    assert "shows no gain" in (tmp_path / "study/report.html").read_text()


def test_doe_gives_no_verdict_on_rays_that_ran_out_of_steps(fieldloom, tmp_path):
    scene = changed(CAUSAL, tmp_path, "[trace]", "[trace]\nmax_steps = 1")
    done = fieldloom("doe", scene, "--out", tmp_path / "study", "--size", "32x16", "--frames", 1, "--steps", 0)
    assert "No verdict" in done.stdout
    assert "ran out of steps" in done.stderr
    assert {row["unfinished_rays"] for row in rows_of(tmp_path / "study")} == {"512"}


@pytest.mark.soak
@pytest.mark.parametrize("scene", [STRESS, CAUSAL], ids=lambda scene: scene.stem)
def test_ninety_frames_reuse_nine_tenths_of_their_probes(fieldloom, tmp_path, scene):
    fieldloom("doe", scene, "--out", tmp_path, "--frames", 90, "--steps", 0)
    rows = [row for row in rows_of(tmp_path) if (row["camera"], row["order"]) == ("moving", "memory")]
    assert sum(int(row["camera_moved_significantly"]) for row in rows) > 0
    assert sum(int(row["reused_probes"]) for row in rows) > 0.9 * sum(int(row["probe_count"]) for row in rows)


@pytest.mark.slow
def test_the_gpu_gives_one_picture_in_every_order_and_one_report(trace, report):
    options = (STRESS, "--device", "gpu", "--size", "101x59", "--samples", 2)
    plain = trace(*options).read_bytes()
    # This budget leaves out one pixel of the sky, which is all that keeps a GPU to an order.
    assert trace(*options, "--order", "tile", "--budget", 99.99).read_bytes() == plain
    first, second = (report(*options, "--threads", threads)["frames"][0] for threads in (1, 2))
    assert first["tiles_raised_by_probes"] > 0
    assert untimed(first) == untimed(second)


@pytest.mark.slow
def test_the_live_view_draws_edges_first_under_a_budget_and_then_all(fieldloom, trace, tmp_path):
    def shown(setting, frames, size=SIZE):
        scene = changed(CAUSAL, tmp_path, "glow = 0", f"glow = 0\n{setting}")
        fieldloom("run", scene, "--headless", *size, "--frames", frames, "--screenshot", tmp_path / "live.png")
        return read_png(tmp_path / "live.png")

    # No device keeps this budget, so the first frame has an eighth of the tiles and later ones as few as may be.
    finished = read_png(trace(CAUSAL))
    coarse_error = np.mean((bilinear(finished) - finished) ** 2)
    assert 0.002 < np.mean((shown("budget_ms = 0.001", 1) - finished) ** 2) / coarse_error < 0.1
    small = ("--size", "160x90")
    assert psnr(shown("budget_ms = 0.001", 400, small), read_png(trace(CAUSAL, *small, "--samples", 64))) > 40
    risk = shown('show = "risk"', 1)
    assert risk[2, 2].max() < 0.7 * finished[2, 2].max()
    assert risk[54, 124, 0] > 150 > finished[54, 124, 0], "the green sphere is tinted"


@pytest.mark.slow
def test_ranks_share_tiles_frames_and_cells(fieldloom, mpirun, trace, tmp_path):
    def shared(ranks, *arguments):
        done = mpirun(ranks, *arguments)
        assert done.returncode == 0, done.stderr

    for ranks, options, out in [
        (3, ("--risk", tmp_path / "risk.png"), "a.exr"),
        (2, ("--budget", 7), "b.png"),
        (2, (), "c.png"),
    ]:
        shared(ranks, "trace", CAUSAL, *SIZE, "--out", tmp_path / f"shared-{out}", *options)
        assert (tmp_path / f"shared-{out}").read_bytes() == trace(CAUSAL, *options, out=out).read_bytes()

    film = ("trace", changed(CAUSAL, tmp_path, "[trace]", LAST_KEY), "--size", "96x54", "--frames", 5, "--out")
    fieldloom(*film, tmp_path / "alone")
    shared(2, *film, tmp_path / "together")
    alone, together = (
        [path.read_bytes() for path in sorted((tmp_path / name).iterdir())] for name in ("alone", "together")
    )
    assert len(alone) == 5
    assert together == alone

    fieldloom("doe", STRESS, "--out", tmp_path / "one", *SMALL_STUDY)
    shared(3, "doe", STRESS, "--out", tmp_path / "three", *SMALL_STUDY)
    one, three = (list(map(untimed, rows_of(tmp_path / name))) for name in ("one", "three"))
    assert three == one


@pytest.mark.slow
def test_a_failing_leader_ends_every_rank(mpirun, tmp_path):
    (tmp_path / "taken").touch()
    done = mpirun(2, "doe", STRESS, "--out", tmp_path / "taken", *SMALL_STUDY)
    assert done.returncode == 2
    assert "cannot make" in done.stderr
