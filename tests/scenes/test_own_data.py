"""The same data gives the same picture, whatever its units and however it was saved."""

import numpy as np
import pytest

from examples.scenes.make_data import write_png
from tests.scenes.pictures import FROM_ABOVE, QUARTERS, RED_GREEN_BLUE_BLACK, lit_quarters
from tests.scenes.test_plan import one_claim

LEVELS = np.random.default_rng(1).uniform(0, 1, (6, 2, 8))
LEVELS.flat[:2] = 0, 1


@pytest.fixture
def draw(shot, tmp_path):
    def take(values, kind, encoding, more=""):
        np.save(tmp_path / "a.npy", values)
        return shot(one_claim(tmp_path, "a.npy", kind, encoding, more), "--frames", 1)

    return take


def assert_alike(picture, truth):
    assert (truth.max(axis=2) > 20).sum() > 10
    assert (np.abs(picture - truth).max(axis=2) > 4).sum() < 4


@pytest.mark.parametrize(("encoding", "lowering"), [("mesh", "generated-mesh"), ("splat", "splats")])
def test_a_rings_sheet_and_splats_are_scaled_and_laid_out_as_its_tubes(draw, encoding, lowering):
    values = 1000 * np.tile(LEVELS, (8, 1, 8))
    truth = draw(values, "rolling-texture", "tube", f'lowering = "{lowering}"')
    assert_alike(draw(values, "rolling-texture", encoding), truth)


def test_decibels_rise_from_their_floor(draw):
    truth = draw(LEVELS, "rolling-texture", "tube")
    assert_alike(draw(80 * LEVELS - 90, "rolling-texture", "tube"), truth)
    assert_alike(draw(80 * LEVELS - 60, "rolling-texture", "tube", "range = [-60, 20]"), truth)


def test_a_list_saved_as_a_column_is_one_curve(draw, shot, tmp_path):
    values, more = np.sin(np.arange(30) / 3), "tube.radius = 0.03"
    truth = draw(values, "rolling-texture", "tube", more)
    np.savetxt(tmp_path / "a.csv", values)
    assert_alike(shot(one_claim(tmp_path, "a.csv", "rolling-texture", "tube", more), "--frames", 1), truth)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_points_look_alike_in_any_unit(draw, unit):
    points = np.random.default_rng(1).uniform(-1, 1, (200, 3))
    assert_alike(draw(unit * points, "structured-buffer", "splat"), draw(points, "structured-buffer", "splat"))


def test_a_debug_claim_does_not_move_the_programs_camera(draw):
    debug = '[[claim]]\nid = "d"\nresource = "r"\nencoding = "bounds"\npurpose = "debug"\ncenter = [9, 0, 0]'
    truth = draw(LEVELS[:, 0], "surface-page", "height")
    assert_alike(draw(LEVELS[:, 0], "surface-page", "height", debug), truth)


def test_a_page_with_a_ramp_is_a_heat_map_with_holes(draw):
    more = f"emission = 1\nramp = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]\n{FROM_ABOVE}"
    picture = draw(np.array([[-40, -10], [20, np.nan]]), "surface-page", "material", more)
    assert (lit_quarters(picture) == RED_GREEN_BLUE_BLACK).all()


def test_colours_in_wide_integers_are_levels(draw):
    colours = QUARTERS // 3
    assert_alike(draw(colours.astype(int), "texture2d", "material"), draw(colours, "texture2d", "material"))


def test_a_colour_picture_is_no_ring(fieldloom, tmp_path):
    write_png(tmp_path / "a.png", QUARTERS)
    assert "grey" in fieldloom("plan", one_claim(tmp_path, "a.png", "rolling-texture", "tube"), expect=2).stderr


def test_more_ages_than_the_device_can_draw_are_deferred(fieldloom, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((60000, 2), np.uint8))
    scene = one_claim(tmp_path, "a.npy", "rolling-texture", "tube")
    done = fieldloom("run", scene, "--headless", "--size", "1280x720", "--frames", 1)
    assert "'c' is not drawn: resource_incompatible" in done.stderr
