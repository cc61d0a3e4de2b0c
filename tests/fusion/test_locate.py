"""`fieldloom locate` on simulated arrays, whose talkers stand at known places."""

import numpy as np
import pytest
import soundfile as sf
from scipy import signal

from tests.fusion.arrays import (
    SQUARE,
    array_text,
    direction_errors,
    hear,
    read_rows,
    small_array_take,
    speech,
    spread_take,
    toward,
    walled_take,
    write_take,
)
from tests.sync.make_takes import RATE, Room

TETRAHEDRON = 0.04 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
RING = np.array([0.1 * toward(azimuth, 0) for azimuth in range(0, 360, 45)])


@pytest.fixture
def locate(fieldloom):
    return lambda recording, array, *more: read_rows(fieldloom("locate", recording, "--array", array, *more).stdout)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    truth = [(300, 15), (345, 35), (60, 50)]
    return small_array_take(tmp_path_factory.mktemp("three"), 2, truth), truth


def places(rows):
    return np.array([[row[axis] for axis in "xyz"] for row in rows])


def plane_waves(sound, azimuths, rate=16000):
    """What the square hears in the open, at 30 degrees up, as the azimuth changes from sample to sample."""
    fine = signal.resample_poly(sound, 16, 1)
    early_s = toward(azimuths, np.full_like(azimuths, 30)).T @ SQUARE.T / 343
    return np.interp((np.arange(len(sound))[:, None] + early_s * rate) * 16, np.arange(len(fine)), fine)


def test_three_talkers_at_once_are_counted_and_found(three, locate):
    take, truth = three
    rows = locate(take.recording, take.array, "--summary")
    assert len(rows) == 3
    assert np.all(direction_errors(rows, truth) <= (6, 10))
    assert len(locate(take.recording, take.array, "--summary", "--sources", 2)) == 2


def test_the_table_follows_each_source_through_time(three, fieldloom, tmp_path):
    take, truth = three
    fieldloom("locate", take.recording, "--array", take.array, "--out", tmp_path / "f.csv")
    text = (tmp_path / "f.csv").read_text()
    assert text.startswith("time_s,source,azimuth_deg,elevation_deg,confidence\n")
    rows = read_rows(text)
    assert [row["time_s"] for row in rows] == sorted(row["time_s"] for row in rows)
    for source in (1, 2, 3):
        own = [row for row in rows if row["source"] == source]
        assert len(own) > 10
        assert np.ptp([row["azimuth_deg"] for row in own]) < 12


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "rate", "truth"),
    [
        (TETRAHEDRON, 44100, [(200, -20), (20, 30)]),
        (RING, 48000, [(200, 10), (240, 30)]),
        (SQUARE, 48000, [(0, 5), (100, 30)]),
    ],
    ids=["solid", "ring", "low"],
)
def test_other_small_arrays(shape, rate, truth, locate, tmp_path):
    take = small_array_take(tmp_path, 11, truth, shape, rate=rate)
    rows = locate(take.recording, take.array, "--summary")
    assert len(rows) == len(truth)
    assert np.all(direction_errors(rows, truth) <= (6, 10))


@pytest.mark.parametrize(
    "seed",
    [pytest.param(21, marks=pytest.mark.slow), *(pytest.param(s, marks=pytest.mark.soak) for s in range(22, 27))],
)
def test_spread_microphones_place_talkers(seed, locate, tmp_path):
    take = spread_take(tmp_path, seed, talkers=2 + seed % 2)
    rows = locate(take.recording, take.array)
    assert len({row["source"] for row in rows}) == len(take.talkers)
    moments = [round(row["time_s"] * RATE) for row in rows]
    speaking = [np.argmax([np.abs(x[max(at - 9600, 0) : at + 9600]).sum() for x in take.dry]) for at in moments]
    assert np.median(np.linalg.norm(places(rows) - take.talkers[speaking], axis=1)) < 0.05

    # The second microphone's channel runs 3.1 ms late, and the array's file says so.
    sound, rate = sf.read(take.recording)
    sound[:, 1] = np.roll(sound[:, 1], 149)
    sf.write(take.recording, sound, rate)
    take.array.write_text(take.array.read_text().replace("channel = 1\n", "channel = 1\ndelay_us = 3104.2\n"))
    found = places(locate(take.recording, take.array, "--summary"))
    assert np.linalg.norm(found[:, None] - take.talkers, axis=2).min(axis=0).max() < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 5])
def test_echoes_make_no_talkers_among_four_microphones(seed, locate, tmp_path):
    take = spread_take(tmp_path, seed, talkers=1, seconds=8, count=4)
    (found,) = places(locate(take.recording, take.array, "--summary"))
    assert np.linalg.norm(found - take.talkers[0]) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(("width_m", "seed"), [(0.25, 0), (0.5, 5)])
def test_a_near_talker_whose_distance_cannot_be_told_is_one_source(width_m, seed, locate, tmp_path):
    rng = np.random.default_rng(seed)
    shape, centre = TETRAHEDRON * width_m / 0.113, np.array([2.8, 2.3, 1.2])
    seats, dry = [centre + [-0.32, -0.49, 0.11]], speech(15, 1, rng)
    heard = hear(Room(np.array([6.0, 5.0, 3.0]), 0.6), dry, seats, centre + shape, rng)
    take = write_take(tmp_path, heard, shape, seats, dry, 16000)
    rows = locate(take.recording, take.array, "--summary")
    assert len(rows) == 1
    assert np.all(direction_errors(rows, [(237, 11)]) <= (6, 10))


@pytest.mark.slow
def test_a_few_seconds_at_8_khz_give_each_talker(locate, tmp_path):
    truth = [(120, 25), (200, 30), (310, 35)]
    take = small_array_take(tmp_path, 2, truth, seconds=3, rate=8000)
    rows = locate(take.recording, take.array, "--summary")
    assert len(rows) == 3
    assert np.all(direction_errors(rows, truth)[:, 0] <= 10)


def test_positions_in_centimetres_are_warned_of(three, fieldloom, tmp_path):
    (tmp_path / "array.toml").write_text(array_text(SQUARE * 100))
    done = fieldloom("locate", three[0].recording, "--array", tmp_path / "array.toml", "--out", "-", cwd=tmp_path)
    assert "in metres?" in done.stderr
    assert done.stdout.startswith("time_s,")


@pytest.mark.slow
def test_a_steady_noise_far_from_every_microphone_is_placed(locate, tmp_path):
    take = walled_take(tmp_path, 1, [np.random.default_rng(0).normal(size=4 * RATE)])
    (found,) = places(locate(take.recording, take.array, "--summary"))
    assert np.linalg.norm(found - take.talkers[0]) < 0.1  # Each microphone has its image in the wall that far off.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("height", "head", "seat_height"),
    [(2.4, "", 1.2), (1.9, "room = [[0, 0, 0], [6, 5, 2]]", 1.2), (0.8, "", 1.2), (1.1, "", 1.2)],
    ids=["overhead", "toward-the-room", "on-tables", "near-their-plane"],
)
def test_level_microphones_look_to_the_talkers_side(height, head, seat_height, locate, tmp_path):
    rng = np.random.default_rng(6)
    microphones = np.c_[[0.6, 5.3, 5.1, 0.8, 2.7, 4.1], [0.7, 0.9, 4.3, 4.1, 2.6, 2.1], np.full(6, height)]
    seats, dry = [np.array([3.6, 2.9, seat_height])], speech(3, 1, rng)
    heard = hear(Room(np.array([6.0, 5.0, 3.0]), 0.4), dry, seats, microphones, rng)
    take = write_take(tmp_path, heard, microphones, seats, dry, 16000)
    take.array.write_text(array_text(microphones, head))
    (found,) = places(locate(take.recording, take.array, "--summary"))
    assert np.linalg.norm(found - seats[0]) < 0.05


@pytest.mark.slow
def test_a_level_ring_states_no_place_whose_height_it_cannot_tell(locate, tmp_path):
    rng = np.random.default_rng(6)
    ring = np.array([2 * toward(azimuth, 0) for azimuth in (5, 70, 115, 190, 230, 310)]) + [3, 2.5, 1.1]
    seats, dry = [np.array([3.6, 2.9, 1.2])], speech(3, 1, rng)
    take = write_take(tmp_path, hear(Room(np.array([6.0, 5.0, 3.0]), 0.4), dry, seats, ring, rng), ring, seats, dry)
    assert np.isnan(places(locate(take.recording, take.array, "--summary"))).tolist() == [[True] * 3]


@pytest.mark.slow
def test_an_echo_is_no_source_however_long_it_is_heard(locate, tmp_path):
    rng = np.random.default_rng(0)
    triangle, centre = np.array([0.04 * toward(azimuth, 0) for azimuth in (0, 120, 240)]), np.array([2.8, 2.3, 1.2])
    seats, dry = [centre + 2.3 * toward(30, 12)], speech(60, 1, rng)
    heard = hear(Room(np.array([6.0, 5.0, 3.0]), 0.4), dry, seats, centre + triangle, rng)
    take = write_take(tmp_path, heard, triangle, seats, dry, 16000)
    (row,) = locate(take.recording, take.array, "--summary")
    assert row["azimuth_deg"] == pytest.approx(30, abs=6)


def test_faulty_channels_are_named(three, fieldloom, tmp_path):
    sound, rate = sf.read(three[0].recording)
    sf.write(tmp_path / "dead.wav", sound * [1, 1, 0, 1], rate)
    assert "channel 2 is silent" in fieldloom("locate", tmp_path / "dead.wav", "--array", three[0].array).stderr
    sf.write(tmp_path / "mono.wav", sound[:, [0] * 4], rate)
    assert "same sound" in fieldloom("locate", tmp_path / "mono.wav", "--array", three[0].array, expect=2).stderr


def test_an_unknown_letter_is_named(fieldloom):
    assert "there is no option -x;" in fieldloom("locate", "-xy", expect=2).stderr


def test_a_steady_noise_that_walks_keeps_its_number(locate, tmp_path):
    rng = np.random.default_rng(4)
    azimuths = np.linspace(-40, 40, 8 * 16000)
    sf.write(tmp_path / "walk.wav", plane_waves(0.1 * rng.normal(size=len(azimuths)), azimuths), 16000)
    (tmp_path / "array.toml").write_text(array_text(SQUARE))
    rows = locate(tmp_path / "walk.wav", tmp_path / "array.toml")
    assert {row["source"] for row in rows} == {1}
    assert np.diff([1, *(row["time_s"] for row in rows), 8]).max() < 1  # Steady sound has onsets only by chance.
    assert np.median([abs((row["azimuth_deg"] - (10 * row["time_s"] - 40) + 180) % 360 - 180) for row in rows]) < 6


@pytest.mark.parametrize("level", [0, 1e-4, 0.1])
@pytest.mark.parametrize("size", [1, 60], ids=["small", "wide"])
def test_silence_and_noise_give_no_source(level, size, locate, tmp_path):
    sf.write(tmp_path / "quiet.wav", level * np.random.default_rng(1).normal(size=(160000, 4)), 16000)
    (tmp_path / "array.toml").write_text(array_text(TETRAHEDRON * size / 2))
    for more in ([], ["--sources", 1]):
        assert locate(tmp_path / "quiet.wav", tmp_path / "array.toml", *more) == []


def test_an_array_file_as_windows_saves_it_gives_the_same(three, locate, tmp_path):
    take, _ = three
    (tmp_path / "array.toml").write_bytes(
        take.array.read_text().replace("0.0]", "0]").replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert locate(take.recording, tmp_path / "array.toml") == locate(take.recording, take.array)


@pytest.mark.parametrize(
    ("positions", "words"),
    [
        (RING, "has 4 channels"),
        ([[0.05 * n, 0, 0] for n in range(4)], "move one off the line"),
        (SQUARE[:2], "needs 3 to"),
        (SQUARE[:3] * 50, "add a fourth"),
        (SQUARE[[0, 1, 2, 0]], "same position"),
        (SQUARE * 1000, "in metres"),
    ],
)
def test_a_wrong_array_is_told_what_to_do(positions, words, three, fieldloom, tmp_path):
    (tmp_path / "array.toml").write_text(array_text(positions))
    done = fieldloom(
        "locate", three[0].recording, "--array", tmp_path / "array.toml", "-o", tmp_path / "f.csv", expect=2
    )
    assert words in done.stderr
    assert not (tmp_path / "f.csv").exists()


def test_no_input_is_overwritten(three, fieldloom):
    take, _ = three
    assert (
        "is an input" in fieldloom("locate", take.recording, "--array", take.array, "-o", take.array, expect=2).stderr
    )
