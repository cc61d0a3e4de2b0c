"""`room` on files, with separation, correction, patches and the bed."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.shoots.test_mix import meter
from tests.sound.components import RATE, Microphone, ReferenceTake, conversation, gain_db, power_db, read, write

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/patches/voice.dsp"


@pytest.fixture
def room(fieldloom, tmp_path):
    """Runs `room` on recordings that start together, and returns the folder of results."""

    def run(inputs: list[Path], *options, out="out", expect=0):
        offsets = [f"--offset={path}=0" for path in inputs[1:]]
        done = fieldloom("room", *inputs, *offsets, "--no-video", "--out", tmp_path / out, *options, expect=expect)
        return done.stderr if expect else tmp_path / out

    return run


@pytest.fixture(scope="module")
def pair(tmp_path_factory) -> tuple[list[Microphone], list[Path]]:
    microphones = conversation(1, 2, 30, crosstalk_from_s=24)
    return microphones, write(tmp_path_factory.mktemp("pair"), microphones)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=pytest.mark.slow if seed < 2 else pytest.mark.soak) for seed in range(1, 5)]
)
def test_separates_the_reference_take(fieldloom, tmp_path, seed):
    take = ReferenceTake(tmp_path, seed)
    out = tmp_path / "out"
    fieldloom("room", *take.inputs, "--separate", "--no-video", "--out", out)
    stems = [take.microphone(own, out) for own in (0, 1)]
    both = (stems[0].samples != 0) & (stems[1].samples != 0)
    for name, stem in zip("ab", stems, strict=True):
        processed = read(out / f"{name}-processed.wav")
        assert stem.improvement_db(processed, both) > 18
        assert stem.harm_db(processed) < -30


def test_separates_crosstalk_and_keeps_the_raw_stems(room, pair):
    microphones, inputs = pair
    out = room(inputs, "--separate")
    for name, microphone in zip("ab", microphones, strict=True):
        processed = read(out / f"{name}-processed.wav")
        assert np.array_equal(read(out / f"{name}.wav"), microphone.samples)
        assert microphone.improvement_db(processed, np.s_[: 24 * RATE]) > 18
        assert microphone.improvement_db(processed, np.s_[24 * RATE :]) > 12
    listed = {output["file"] for output in json.loads((out / "receipt.json").read_text())["outputs"]}
    assert listed == {path.name for path in out.iterdir()} - {"receipt.json"}


@pytest.mark.slow
@pytest.mark.parametrize("talkers", [3, 4])
def test_separates_more_talkers(room, tmp_path, talkers):
    microphones = conversation(talkers + 1, talkers, 75, crosstalk_from_s=67)
    out = room(write(tmp_path, microphones), "--separate")
    for name, microphone in zip("abcd", microphones, strict=False):
        processed = read(out / f"{name}-processed.wav")
        assert microphone.improvement_db(processed, np.s_[: 67 * RATE]) > 18
        assert microphone.improvement_db(processed, np.s_[67 * RATE :]) > 12


def test_one_talker_has_nothing_to_separate(room, tmp_path):
    inputs = write(tmp_path, conversation(1, 1, 10, distances_m=(0.3, 2)))
    plain, asked = room(inputs, out="plain"), room(inputs, "--separate")
    assert sorted(path.name for path in asked.iterdir()) == sorted(path.name for path in plain.iterdir())
    assert np.array_equal(read(asked / "mix.wav"), read(plain / "mix.wav"))


def test_bed_is_the_mix_placed_around_the_listener(room, pair):
    microphones, inputs = pair
    places = ["--position=a=0,2,0", "--position=b.wav=1,-1,1.41421", "--listener=0,0,0"]
    out = room(inputs, "--bed", "--loudness", "-23", *places)
    bed, stereo, mix = (read(out / name) for name in ("bed.wav", "bed-stereo.wav", "mix.wav"))
    assert power_db(bed[:, 0] - mix[:, 0]) < power_db(mix) - 40
    for microphone, y_z_x in zip(microphones, ([1, 0, 0], [-0.5, 0.7071, 0.5]), strict=True):
        alone = microphone.alone()
        w = bed[alone, 0]
        assert w @ bed[alone, 1:] / (w @ w) == pytest.approx(y_z_x, abs=0.02)
        assert (power_db(stereo[alone, 0]) - power_db(stereo[alone, 1])) * np.sign(y_z_x[0]) > 5
    for name in ("mix.wav", "bed-stereo.wav"):
        lufs, peak_db = meter(out / name)
        assert lufs == pytest.approx(-23, abs=0.7)
        assert peak_db < -2


RESPONSE = {100: -5.5, 300: 0, 1000: 4.5, 3000: -3.0, 10000: 2.5}


@pytest.mark.slow
def test_corrects_a_response_however_its_file_is_written(room, pair, tmp_path):
    microphones, inputs = pair
    maker = '"Sens Factor =-1.2dB"\n' + "".join(f"{hz}\t{db}\t0.0\n" for hz, db in RESPONSE.items())
    rows = "".join(f"{hz};{db}\r\n".replace(".", ",") for hz, db in RESPONSE.items())
    (tmp_path / "maker.txt").write_text(maker)
    (tmp_path / "sheet.csv").write_text(f"\ufeffHz;dB\r\n;\r\n{rows}\r\n")
    out = room(inputs, f"--response=a={tmp_path}/maker.txt", f"--response=b={tmp_path}/sheet.csv")
    hz = [200, 550, 1700, 5500]
    truth = np.interp(np.log(hz), np.log(list(RESPONSE)), list(RESPONSE.values()))
    for name, microphone in zip("ab", microphones, strict=True):
        assert np.ptp(gain_db(microphone.samples, read(out / f"{name}-processed.wav"), hz) + truth) < 0.5


@pytest.mark.slow
def test_runs_patches_in_time_and_levels_what_they_give(room, pair, tmp_path):
    microphones, inputs = pair
    (tmp_path / "quiet.dsp").write_text("process = *(0.125);")
    out = room(inputs, f"--patch=a={tmp_path}/quiet.dsp", f"--patch=b={EXAMPLE}")
    assert read(out / "a-processed.wav") == pytest.approx(0.125 * microphones[0].samples, abs=1e-9)
    rumble, speech = gain_db(microphones[1].samples, read(out / "b-processed.wav"), [30, 8000])
    assert rumble < speech - 6
    mix = read(out / "mix.wav")[:, 0]
    assert power_db(mix[microphones[0].alone()]) == pytest.approx(power_db(mix[microphones[1].alone()]), abs=3)


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--patch=a={file}", "\nprocess = *(;", "given:2: syntax error"),
        ("--patch=a={file}.missing", "", "given.missing: No such file"),
        ("--patch=c={file}", "process = _;", "they are a, b"),
        ("--response=a={file}", "100,1\n200,x\n", "given:2: a row must start with hertz and decibels"),
        ("--response=a={file}", "200,1\n100,1\n", "given:2: the frequencies must rise"),
        ("--calibration={file}", "{", "given"),
        ("--loudness=16", "", "from -36 to -10"),
        ("--listener=1,2,3", "", "requires --bed"),
    ],
)
def test_refuses_before_writing(room, pair, tmp_path, option, text, message):
    (tmp_path / "given").write_text(text)
    assert message in room(pair[1], option.format(file=tmp_path / "given"), expect=2)
    assert not (tmp_path / "out").exists()
