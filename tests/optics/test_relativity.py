"""Pictures against closed forms: shadows, aberration, redshift and beaming."""

import numpy as np
import pytest

from tests.optics.pictures import ABSORBED, HIT, SKY, UNLIT, sight_lines, table

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def shadow_cosine(r):
    """Of the angle from the hole to its shadow's edge, for a static observer at r masses (Synge 1966)."""
    return np.sign(r - 3) * np.sqrt(1 - 27 / r**2 * (1 - 2 / r))


def assert_cone(is_inside, cosines, edge):
    is_clear = np.abs(np.arccos(cosines) - np.arccos(edge)) < 1e-3
    assert 0.05 < is_inside.mean() < 0.95
    assert np.array_equal(is_inside[~is_clear], (cosines > edge)[~is_clear])


@pytest.mark.parametrize(("r", "mass", "fov"), [(40, 1, 30), (6, 3.5, 120), (2.6, 0.01, 120)])
@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_a_hovering_camera_sees_synges_shadow_and_a_bluer_sky(traced, r, mass, fov, precision):
    center, outward = np.array([2, -1, 3]) * mass, np.array([0.6, 0, 0.8])
    position = center + r * mass * outward
    facing = 1 if r > 3 else -1  # Inside the photon sphere the sky is the smaller part.
    seen = traced(
        table(
            "[camera]",
            position=position.tolist(),
            look_at=(position - facing * outward).tolist(),
            fov_degrees=fov + 25 * (r < 3),
        ),
        table("[[medium]]", kind="schwarzschild", mass=mass, center=center.tolist()),
        options=("--precision", precision),
    )
    assert_cone(seen["class"] == ABSORBED, facing * sight_lines(64, 64, fov + 25 * (r < 3))[..., 2], shadow_cosine(r))
    assert 1 + seen["redshift"][seen["class"] == SKY] == pytest.approx(np.sqrt(1 - 2 / r), rel=1e-4)


@pytest.mark.parametrize("spin", [0.9, -0.5])
def test_a_spinning_holes_shadow_ends_at_the_two_photon_orbits(traced, spin):
    width, distance, half_field = 2000, 4000, 8
    seen = traced(
        table(
            "[camera]",
            position=[distance, 0, 0],
            look_at=[0, 0, 0],
            fov_degrees=np.degrees(2 * half_field / distance / width),
        ),
        table("[[medium]]", kind="kerr", spin=spin),
        size=(width, 1),
    )
    rightwards = ((np.flatnonzero(seen["class"][0] == ABSORBED) + 0.5) / width * 2 - 1) * half_field
    # Bardeen, Press and Teukolsky (1972). Light that goes round with the hole passes closer.
    left, right = (6 * np.cos(np.arccos(-a) / 3) - a for a in (spin, -spin))
    assert (rightwards.min(), rightwards.max()) == pytest.approx((-left, right), abs=0.012)  # A pixel is 0.008.


def test_a_falling_camera_sees_the_shadow_shrink_by_aberration(traced):
    r = 5
    speed = np.sqrt(2 / r)  # Of a fall from rest far away.
    edge = (shadow_cosine(r) + speed) / (1 + speed * shadow_cosine(r))
    hole = table("[[medium]]", kind="schwarzschild")
    camera = {"position": [r, 0, 0], "look_at": [0, 0, 0], "fov_degrees": 70, "observer": "moving"}
    # In the outgoing chart's time, which is Schwarzschild's less 2 ln(r / 2 - 1).
    rate = -speed * (1 - 2 / r) / (1 + speed * 2 / r)
    keys = table("[[camera.key]]", time=0) + table("[[camera.key]]", time=1, position=[r + rate, 0, 0])
    for tables in (table("[camera]", **camera, velocity=[-speed, 0, 0]), table("[camera]", **camera) + keys):
        assert_cone(traced(tables, hole)["class"] == ABSORBED, sight_lines(64, 64, 70)[..., 2], edge)


def test_motion_in_flat_space_gives_aberration_doppler_shift_and_beaming(traced):
    velocity = np.array([0.5, -0.2, 0.3])  # Right, down and forward.
    gamma = 1 / np.sqrt(1 - velocity @ velocity)
    seen = traced(
        table("[camera]", position=[0, 0, 0], look_at=[0, 1, 0], fov_degrees=110, velocity=[0.5, 0.3, 0.2]),
        table("[sky]", kind="plain", color=[1, 1, 1]),
        table("[[object]]", shape="sphere", center=[0, 10, 0], radius=5),
    )
    lines = sight_lines(64, 64, 110)
    stretch = gamma * (1 - lines @ velocity)
    assert 1 + seen["redshift"] == pytest.approx(stretch, rel=1e-5)
    forward_at_rest = (lines[..., 2] + (gamma**2 / (1 + gamma) * (lines @ velocity) - gamma) * velocity[2]) / stretch
    assert_cone(seen["class"] == HIT, forward_at_rest, np.cos(np.radians(30)))
    is_sky = seen["class"] == SKY
    assert seen["rgb"][is_sky] @ LUMINANCE == pytest.approx(
        luminance(6504 / stretch[is_sky]) / luminance(6504), rel=0.03
    )


def test_a_static_camera_sees_one_shift_all_over_the_sky_and_a_dragged_one_does_not(traced):
    spin = 0.9

    def stretches(r, observer):
        camera = table(
            "[camera]", position=[np.hypot(r, spin), 0, 0], look_at=[r + 3, 1, 0], fov_degrees=150, observer=observer
        )
        seen = traced(camera, table("[[medium]]", kind="kerr", spin=spin), options=("--precision", "f64"))
        assert set(np.unique(seen["class"])) == {SKY, ABSORBED}
        return 1 + seen["redshift"][seen["class"] == SKY]

    assert stretches(2.5, "static") == pytest.approx(np.sqrt(1 - 2 / 2.5), rel=1e-5)
    for r in (2.5, 1.7):  # The second is inside the ergosphere.
        girth = (r * r + spin**2) ** 2 - spin**2 * (r * r - 2 * r + spin**2)
        lapse, drag = r * np.sqrt((r * r - 2 * r + spin**2) / girth), 2 * spin / np.sqrt(girth)
        seen = stretches(r, "zamo")
        assert seen.min() > max(lapse - drag, 0) - 1e-5
        assert 0.9 * (lapse + drag) < seen.max() < lapse + drag + 1e-5


def luminance(kelvin):
    """Planck's law under a Gaussian that is close to the eye's sensitivity."""
    microns = np.linspace(0.4, 0.72, 65)
    eye = np.exp(-285.4 * (microns - 0.559) ** 2)
    return (eye / microns**5 / np.expm1(14387.8 / (microns * np.asarray(kelvin)[..., None]))).sum(axis=-1)


def colour_temperature(rgb):
    """McCamy's (1992), which is good to a percent from 2,800 to 9,000 K."""
    xyz = rgb @ np.array([[0.4124, 0.3576, 0.1805], LUMINANCE, [0.0193, 0.1192, 0.9505]]).T
    x, y, _ = (xyz / xyz.sum(axis=-1, keepdims=True)).T
    return np.polyval([449, 3525, 6823.3, 5520.33], (x - 0.332) / (0.1858 - y))


@pytest.mark.parametrize(("spin", "turn", "mass"), [(0.9, 1, 1), (0.6, -1, 20), (0, 1, 0.5)])
def test_a_disk_is_a_blackbody_at_its_shifted_temperature(traced, fieldloom, tmp_path, spin, turn, mass):
    distance, tilt, inner, peak_k, fov = 3000, np.radians(60), 9, 7000, 0.8
    seen = traced(
        table(
            "[camera]",
            position=[mass * distance * np.sin(tilt), 0, mass * distance * np.cos(tilt)],
            look_at=[0, 0, 0],
            fov_degrees=fov,
        ),
        table("[[medium]]", kind="kerr", spin=spin, mass=mass),
        table(
            "[[object]]", shape="disk", normal=[0, 0, turn], inner_radius=mass * np.hypot(inner, spin), radius=20 * mass
        ),
        "temperature_k = 7000\nstreaks = 0\nemission = 3\n",
    )
    fieldloom("rays", tmp_path / "scene.toml", "--camera", "--size", "64x64", "--out", tmp_path / "ends.csv")
    ends = np.genfromtxt(tmp_path / "ends.csv", delimiter=",", names=True).reshape(64, 64)
    is_gas = seen["class"] == HIT
    r = np.sqrt((ends["x"][is_gas] ** 2 + ends["y"][is_gas] ** 2) / mass**2 - spin**2)
    # Cunningham (1975), with the light's angular momentum from its place in the picture.
    momentum = -sight_lines(64, 64, fov)[is_gas][:, 0] * distance * np.sin(tilt)
    period = r**1.5 + turn * spin
    stretch = (
        (period - turn * momentum) / np.sqrt(r**3 - 3 * r**2 + 2 * turn * spin * r**1.5) * np.sqrt(1 - 2 / distance)
    )
    assert 1 + seen["redshift"][is_gas] == pytest.approx(stretch, rel=5e-4)
    assert 1 + ends["redshift"][is_gas] == pytest.approx(stretch, rel=5e-4)

    flux = (inner / r) ** 3 * (1 - np.sqrt(np.minimum(inner / r, 1)))
    kelvin = peak_k * (flux / ((36 / 49) ** 3 / 7)) ** 0.25 / stretch
    is_warm = kelvin > 3500
    rgb, kelvin = seen["rgb"][is_gas][is_warm], kelvin[is_warm]
    assert len(kelvin) > 500
    assert rgb @ LUMINANCE == pytest.approx(3 * luminance(kelvin) / luminance(peak_k), rel=0.03)
    assert colour_temperature(rgb) == pytest.approx(kelvin, rel=0.03)
    left, right = seen["G"][:, :32].sum(), seen["G"][:, 32:].sum()
    assert (left / right) ** turn > 2


def test_a_lamp_beside_a_hole_is_redshifted(traced):
    seen = traced(
        table("[camera]", position=[0, -30, 0], look_at=[0, 0, 0], fov_degrees=5),
        table("[[medium]]", kind="schwarzschild", mass=2),
        table("[[object]]", shape="sphere", radius=5, color=[1, 1, 1], emission=1),
        UNLIT,
    )
    stretch = np.sqrt((1 - 4 / 30) / (1 - 4 / 5))
    assert 1 + seen["redshift"] == pytest.approx(stretch, rel=1e-4)
    assert seen["rgb"] @ LUMINANCE == pytest.approx(luminance(6504 / stretch) / luminance(6504), rel=0.03)
    assert (seen["R"] > 4 * seen["B"]).all()
