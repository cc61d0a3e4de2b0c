"""The mix, judged by FFmpeg's loudness meter and against the stems of the microphones that were really closest."""

import json
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf

from tests.files.recordings import babble
from tests.shoots.make_shoot import Plan
from tests.sync.make_takes import RATE

SOUND_ONLY = Plan(seed=4, microphones="separate", close_ups=False, wide=False, flashes=False)
WITH_GUEST = Plan(seed=2, talkers=3, seconds=75, guest=True)
PLANS = [
    Plan(),
    pytest.param(WITH_GUEST, marks=pytest.mark.slow),
    *(
        pytest.param(Plan(seed, 120, 2 + seed % 3, guest=seed % 2 == 0), marks=pytest.mark.soak)
        for seed in range(10, 22)
    ),
]


def meter(path, only="anull"):
    """Integrated loudness in LUFS and true peak in dBTP."""
    command = ["ffmpeg", "-nostdin", "-i", path, "-vn", "-af", f"{only},ebur128=peak=true", "-f", "null", "-"]
    summary = subprocess.run(command, check=True, capture_output=True, text=True).stderr.split("Summary")[-1]
    return tuple(float(re.search(rf"{key}:\s+(\S+)", summary)[1]) for key in ("I", "Peak"))


def likeness(production, turn, source):
    """The correlation, during a turn, of the mix with the stem channel that the truth names `source`."""
    clip = next(clip for clip in production.shoot.clips if source in clip.channels)
    during = (turn.start_s + 0.5, turn.end_s - 0.2)
    stem = production.sound(production.track(clip)["stem"], *during, clip.channels.index(source))
    return np.corrcoef(production.sound("mix.wav", *during), stem)[0, 1]


@pytest.mark.parametrize("plan", PLANS)
def test_the_mix_and_the_program_are_at_the_target_loudness(produce, plan):
    for name in ("mix.wav", "program.mp4"):
        lufs, peak_dbtp = meter(produce(plan).out / name)
        assert lufs == pytest.approx(-16, abs=0.3)
        assert peak_dbtp < -1


@pytest.mark.parametrize("plan", PLANS)
def test_each_talker_is_heard_through_their_own_microphone_alone(produce, plan):
    production = produce(plan)
    for turn in production.shoot.talk.solos():
        # The limiter takes up to 0.02. Another microphone at equal gain would take 0.03, and far more with a cough.
        assert likeness(production, turn, turn.talker) > 0.975, turn


@pytest.mark.parametrize("plan", PLANS)
def test_talkers_are_equally_loud(produce, plan):
    production = produce(plan)
    solos, start_s = production.shoot.talk.solos(), production.start_s
    for talker in {turn.talker for turn in solos}:
        turns = "+".join(f"between(t,{t.start_s - start_s},{t.end_s - start_s})" for t in solos if t.talker == talker)
        assert meter(production.out / "mix.wav", f"aselect='{turns}'")[0] == pytest.approx(-16, abs=1.5)


def test_crosstalk_keeps_both_talkers(produce):
    production = produce(Plan())
    talk = production.shoot.talk
    overlapping = [turn for turn in talk.turns if turn not in talk.solos()]
    assert len(overlapping) == 2
    for turn in overlapping:
        assert likeness(production, turn, turn.talker) > 0.55  # Two equal talkers give 0.71; bleed alone under 0.3.


def test_cameras_do_not_change_the_mix(produce):
    with_cameras = produce(Plan()).sound("mix.wav", 0, 60)
    without = produce(Plan(close_ups=False, wide=False), "--no-video").sound("mix.wav", 0, 60)
    assert np.array_equal(with_cameras, without)


@pytest.mark.slow
def test_the_call_is_heard_only_for_a_guest_without_a_recording(produce):
    production = produce(replace(WITH_GUEST, guest_file=False, close_ups=False, wide=False), "--no-video")
    solos = production.shoot.talk.solos()
    assert any(turn.talker == WITH_GUEST.talkers for turn in solos)
    for turn in solos:
        assert likeness(production, turn, "call" if turn.talker == WITH_GUEST.talkers else turn.talker) > 0.95, turn


def mix_of(fieldloom, folder, tracks):
    files = [folder / f"track-{i}.wav" for i in range(len(tracks))]
    for file, samples in zip(files, tracks, strict=True):
        sf.write(file, samples, RATE, "FLOAT")
    fieldloom("room", *files, "--out", folder / "out", "--no-video")
    return folder / "out/mix.wav"


def test_an_inverted_and_very_quiet_microphone_gives_the_same_mix(produce, fieldloom, tmp_path):
    clean = produce(SOUND_ONLY, "--no-video")
    first, second = (sf.read(clean.shoot.cards / clip.path)[0] for clip in clean.shoot.clips)
    got, wanted = (
        sf.read(path)[0] for path in (mix_of(fieldloom, tmp_path, [first, -1e-3 * second]), clean.out / "mix.wav")
    )
    # Of two microphones that disagree, either may be the one turned round.
    assert abs(np.corrcoef(got[:, 0], wanted[:, 0])[0, 1]) > 0.999


@pytest.mark.slow
def test_minutes_of_silence_are_not_turned_up(produce, fieldloom, tmp_path):
    shoot = produce(SOUND_ONLY, "--no-video").shoot
    speech = sf.read(shoot.cards / shoot.clips[0].path)[0]
    room_tone = np.tile(speech[RATE : 3 * RATE], 90)
    path = mix_of(fieldloom, tmp_path, [np.concatenate([speech, room_tone, speech])])
    assert meter(path)[0] == pytest.approx(-16, abs=0.3)
    assert sf.read(path, start=70 * RATE, stop=230 * RATE)[0].std() < 10 ** (-35 / 20)


def test_claps_reach_the_loudness_and_stay_under_the_ceiling_through_aac(fieldloom, tmp_path):
    rng = np.random.default_rng(1)
    seconds = np.arange(8 * RATE) / RATE
    claps = rng.normal(size=len(seconds)) * (0.1 * np.exp(-(seconds % 0.5) / 0.02) + 1e-4)
    sf.write(tmp_path / "claps.wav", claps, RATE)
    fieldloom("room", tmp_path / "claps.wav", "--out", tmp_path / "out", "--size", "64x36", "--fps", 5)
    assert meter(tmp_path / "out/mix.wav")[0] == pytest.approx(-16, abs=0.3)
    assert meter(tmp_path / "out/program.mp4")[1] < -1


def test_whispering_talkers_each_open_their_microphone(fieldloom, tmp_path):
    """Bursts of noise have the rhythm of speech and no pitch."""
    first_speaks = np.arange(24 * RATE) // (6 * RATE) % 2 == 0
    ann, bob = babble(24, 1) * first_speaks, babble(24, 2) * ~first_speaks
    hiss = 1e-4 * np.random.default_rng(3).standard_normal((len(ann), 2))
    sf.write(tmp_path / "pair.wav", np.column_stack([ann + 0.2 * bob, bob + 0.2 * ann]) + hiss, RATE, "FLOAT")
    fieldloom("room", tmp_path / "pair.wav", "--out", tmp_path / "out", "--no-video")
    microphones = json.loads((tmp_path / "out/receipt.json").read_text())["mix"]["microphones"]
    assert [microphone["open_s"] for microphone in microphones] == pytest.approx([12, 12], abs=1)
