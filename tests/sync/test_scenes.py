"""The estimator on scenes that are harder than the reference takes. FIELDLOOM_SEED picks other rooms and speech."""

import functools
import os

import numpy as np
import pytest
from scipy import signal

from tests.sync import make_takes
from tests.sync.scenes import RATE, Scene, automatic_gain, delayed_by_jumps, noise_gate, record, synchronise

SEED = int(os.environ.get("FIELDLOOM_SEED", "1"))
TENTH_OF_A_SAMPLE_S = 0.1 / RATE
LONGEST_PAUSE_S = 1.0  # a loss within a pause can only be placed somewhere in that pause
SOAK = pytest.mark.soak


@functools.cache
def still_room():
    """A near and two far recordings of one still talker, and how far each far one should sit from scene time."""
    scene = Scene(SEED, 70)
    mics = [scene.place(1.5), scene.place(2)]
    far = [record(scene.hear(mic), 3, 62, ppm) for mic, ppm in zip(mics, (70, -45), strict=True)]
    return record(scene.hear(scene.near), 0, 68), far, [scene.lead_s(mic) for mic in mics]


def assert_placed(synced, offset_s, segments=1, within_s=TENTH_OF_A_SAMPLE_S, guard_s=0.03):
    assert len(synced.segments) == segments
    assert np.abs(synced.errors_s(guard_s) - offset_s).max() < within_s


def sway(metres, period_s):
    """A sway that never repeats, with a peak of `metres` to each side."""

    def position(times, talker):
        turn = 2 * np.pi * times / period_s + 2 * talker
        return metres * (0.7 * np.sin(turn) + 0.3 * np.sin(0.37 * turn + 1))

    return position


@pytest.mark.parametrize(
    ("seconds", "talkers", "metres", "period_s", "wander_ppm"),
    [
        (240, 1, 0.1, 6, 0),
        (120, 1, 0.01, 40, 0),
        pytest.param(1800, 1, 0.1, 4, 0, marks=SOAK),
        pytest.param(1800, 1, 0.1, 90, 0, marks=SOAK),
        pytest.param(1800, 2, 0.1, 11, 2.5, marks=SOAK),
    ],
)
def test_a_swaying_talker_does_not_warp_the_stem(fieldloom, tmp_path, seconds, talkers, metres, period_s, wander_ppm):
    scene = Scene(SEED, seconds + 6, talkers)
    motion = sway(metres, period_s)
    near = record(scene.hear(scene.near, sway_m=motion), 0, seconds + 5)
    far = record(scene.hear(scene.place(2), sway_m=motion), 2, seconds, 60, wander_ppm)
    a, b = synchronise(fieldloom, tmp_path, near, far)
    assert len(a.segments) == len(b.segments) == 1
    assert b.track["drift_ppm"] == pytest.approx(far.ppm, abs=0.5)
    # A map that followed the head would move by two to four times this.
    assert np.ptp(b.errors_s()) < metres / make_takes.SOUND_M_S * (2 if wander_ppm else 0.7)


@pytest.mark.parametrize("seconds", [60, pytest.param(1800, marks=SOAK)])
def test_a_change_of_seat_is_no_dropout(fieldloom, tmp_path, seconds):
    scene = Scene(SEED, seconds + 6)
    scene.spots += [scene.place(0.25), scene.place(1.4)]
    seat = np.minimum(2, np.arange(len(scene.dry[0]), dtype=np.int32) // (len(scene.dry[0]) // 3))
    scene.dry = [scene.dry[0] * (seat == i) for i in range(3)]
    far = record(scene.hear(scene.place(2)), 2, seconds, -80)
    a, b = synchronise(fieldloom, tmp_path, record(scene.hear(scene.near), 0, seconds + 5), far)
    assert len(a.segments) == len(b.segments) == 1
    assert np.ptp(b.errors_s()) < TENTH_OF_A_SAMPLE_S


@pytest.mark.parametrize("ppm", [-1000, 1000])
def test_the_widest_drift(fieldloom, tmp_path, ppm):
    scene = Scene(SEED, 36)
    mic = scene.place(2)
    _, b = synchronise(fieldloom, tmp_path, record(scene.hear(scene.near), 0, 35), record(scene.hear(mic), 2, 30, ppm))
    assert_placed(b, scene.lead_s(mic))


@pytest.mark.parametrize(("echo_s", "gain"), [(0.0009, 1.5), (0.004, 2.5)])
@pytest.mark.parametrize("echo_in_reference", [False, True])
def test_a_louder_echo_does_not_displace_the_direct_sound(fieldloom, tmp_path, echo_s, gain, echo_in_reference):
    scene = Scene(SEED, 26)
    dry = scene.dry[0]
    heard = [scene.colour(dry), scene.colour(dry + gain * np.roll(dry, round(echo_s * RATE)))]
    first, second = heard[::-1] if echo_in_reference else heard
    _, b = synchronise(fieldloom, tmp_path, record(first, 0, 25), record(second, 2, 20, 40))
    assert_placed(b, 0)


def test_time_lost_by_the_reference_is_put_back(fieldloom, tmp_path):
    near, (far, other), leads_s = still_room()
    near = near.without(40, 0.3).without(20, 0.05)
    a, b, c = synchronise(fieldloom, tmp_path, near, far.without(30, 0.12), other)
    assert_placed(a, 0, segments=3, guard_s=LONGEST_PAUSE_S)
    assert_placed(b, leads_s[0], segments=2, guard_s=LONGEST_PAUSE_S)
    assert_placed(c, leads_s[1])


def test_two_devices_that_both_drop_out_are_not_taken_for_a_call(fieldloom, tmp_path):
    near, (far, _), leads_s = still_room()
    near, far = near.without(45, 0.2).without(15, 0.1), far.without(52, 0.1).without(27, 0.25)
    a, b = synchronise(fieldloom, tmp_path, near, far)
    assert_placed(a, 0, segments=3, guard_s=LONGEST_PAUSE_S)
    assert_placed(b, leads_s[0], segments=3, guard_s=LONGEST_PAUSE_S)


@pytest.mark.parametrize("who", [0, 1])
def test_a_long_pause(fieldloom, tmp_path, who):
    near, (far, _), leads_s = still_room()
    pair = [near, far]
    pair[who] = pair[who].without(22, 17)
    a, b = synchronise(fieldloom, tmp_path, *pair)
    assert_placed(a, 0, segments=2 - who, guard_s=LONGEST_PAUSE_S)
    assert_placed(b, leads_s[0], segments=1 + who, guard_s=LONGEST_PAUSE_S)


def test_silence_inserted_by_a_recorder_is_taken_out(fieldloom, tmp_path):
    near, (far, _), leads_s = still_room()
    a, b = synchronise(fieldloom, tmp_path, near, far.with_silence(45, 2).with_silence(30, 0.02).with_silence(15, 0.3))
    assert_placed(a, 0)
    assert_placed(b, leads_s[0], segments=4, guard_s=0.002)


@pytest.mark.parametrize("moving", [False, True])
def test_a_browser_that_keeps_losing_samples(fieldloom, tmp_path, moving):
    scene = Scene(SEED, 66, talkers=2)
    motion = sway(0.03, 7) if moving else None
    far = record(scene.hear(scene.place(1.5), sway_m=motion), 2, 60, 50)
    losses_s = np.cumsum(scene.rng.uniform(2.5, 5, 11))
    for at_s in losses_s[::-1]:
        far = far.without(at_s, scene.rng.choice([128, 256, 384, 512]) / RATE)
    a, b = synchronise(fieldloom, tmp_path, record(scene.hear(scene.near, sway_m=motion), 0, 65), far)
    assert len(a.segments) == 1
    errors_s = b.errors_s(guard_s=LONGEST_PAUSE_S)
    assert np.percentile(np.abs(errors_s - np.median(errors_s)), 90) < (300e-6 if moving else 5e-6)


@pytest.mark.parametrize(
    ("effect", "within_s"),
    [
        (lambda x: np.clip(8 * x / np.abs(x).max(), -1, 1), 5e-6),
        (automatic_gain, 5e-6),
        (noise_gate, 5e-6),
        (lambda x: x * 1e-4, TENTH_OF_A_SAMPLE_S),
        (lambda x: x * 0.5 + 0.3, TENTH_OF_A_SAMPLE_S),
    ],
    ids=["clipping", "automatic gain", "noise gate", "very low level", "offset"],
)
def test_what_devices_do_to_sound(fieldloom, tmp_path, effect, within_s):
    near, (far, _), leads_s = still_room()
    a, b = synchronise(fieldloom, tmp_path, near, far.processed(effect))
    assert_placed(a, 0)
    assert_placed(b, leads_s[0], within_s=within_s)


@pytest.mark.parametrize("rate", [8000, 22050, 192000])
def test_any_rate(fieldloom, tmp_path, rate):
    near, (far, _), leads_s = still_room()
    assert_placed(
        synchronise(fieldloom, tmp_path, near, far.at_rate(rate))[1], leads_s[0], within_s=0.1 / min(rate, RATE)
    )


def test_minutes_of_silence(fieldloom, tmp_path):
    scene = Scene(SEED, 45)
    mic = scene.place(2)
    scene.dry = [np.insert(np.pad(scene.dry[0], (60 * RATE, 0)), 80 * RATE, np.zeros(150 * RATE))]
    _, b = synchronise(fieldloom, tmp_path, record(scene.hear(scene.near), 0, 254), record(scene.hear(mic), 2, 250, 90))
    assert_placed(b, scene.lead_s(mic))


@pytest.mark.parametrize("seconds", [200, pytest.param(1800, marks=SOAK)])
def test_three_seconds_in_a_long_recording(fieldloom, tmp_path, seconds):
    scene = Scene(SEED, seconds)
    mic = scene.place(2)
    far = scene.hear(mic)
    clips = [record(far, start_s, 3, 60) for start_s in scene.rng.uniform(5, seconds - 10, 6)]
    for clip in synchronise(fieldloom, tmp_path, record(scene.hear(scene.near), 0, seconds - 1), *clips)[1:]:
        assert_placed(clip, scene.lead_s(mic), within_s=10e-6)


def test_a_clip_that_fits_two_places_is_not_guessed(fieldloom, tmp_path):
    scene = Scene(SEED, 60)
    scene.dry[0][37 * RATE + 1234 :][: 9 * RATE] = scene.dry[0][10 * RATE :][: 9 * RATE]
    far = scene.hear(scene.place(2))
    near = record(scene.hear(scene.near), 0, 59)
    clips = record(far, 11, 7, 30), record(scene.hear(scene.place(1.5)), 13, 10, -30)
    _, inside, beyond = synchronise(fieldloom, tmp_path, near, *clips, expect=3)
    assert inside.track["status"] == "unmatched"
    assert synchronise(fieldloom, tmp_path, near, clips[0], expect=3)[1].track["status"] == "unmatched"
    assert inside.track["reason"] == "ambiguous"
    assert np.abs(beyond.errors_s()).max() < 0.01


def test_a_shared_phrase_does_not_make_two_scenes_one(fieldloom, tmp_path):
    scene = Scene(SEED, 100)
    scene.dry[0][70 * RATE :][: 6 * RATE] = scene.dry[0][20 * RATE :][: 6 * RATE]
    near, far = record(scene.hear(scene.near), 0, 45), record(scene.hear(scene.place(1.5)), 50, 45, 30)
    assert synchronise(fieldloom, tmp_path, near, far, expect=3)[1].track["status"] == "unmatched"


@pytest.mark.parametrize(
    ("seconds", "hold_s", "at_host", "codec"),
    [
        pytest.param(
            180, (10, 30), False, "-c:a libopus -b:a 12k -application voip -cutoff 8000", marks=pytest.mark.slow
        ),
        pytest.param(
            180, (30, 60), True, "-c:a libopus -b:a 8k -application voip -cutoff 4000", marks=pytest.mark.slow
        ),
        pytest.param(1500, (5, 60), False, "-c:a libopus -b:a 24k -application voip", marks=SOAK),
        pytest.param(1500, (5, 60), True, "-c:a libopus -b:a 12k -application voip -cutoff 8000", marks=SOAK),
    ],
)
def test_a_remote_guest_is_locked_through_the_call(fieldloom, tmp_path, seconds, hold_s, at_host, codec):
    scene = Scene(SEED, seconds + 8)
    guest = make_takes.talk(scene.voices[1:], len(scene.dry[0]), scene.rng)[0]
    guests_turn = np.arange(len(guest), dtype=np.int32) // RATE % 50 >= 45
    scene.dry[0] *= ~guests_turn
    guest = scene.colour(guest * guests_turn, snr_db=30)
    host = scene.hear(scene.place(0.6))
    call = delayed_by_jumps(noise_gate(guest), scene.rng, hold_s)
    call += noise_gate(host) if at_host else delayed_by_jumps(noise_gate(host), scene.rng, hold_s)
    call = signal.sosfilt(signal.butter(2, 200, "highpass", fs=RATE, output="sos"), call).astype(np.float32) / 2
    room, camera, _, remote = synchronise(
        fieldloom,
        tmp_path,
        record(scene.hear(scene.near), 0, seconds + 6),
        record(scene.hear(scene.place(2)), 1, seconds, -50),
        record(call, 3, seconds, 35),
        record(guest, 2, seconds, 95),
        codecs={2: codec},
    )
    assert_placed(room, 0)
    assert len(camera.segments) == len(remote.segments) == 1
    assert np.ptp(camera.errors_s()) < TENTH_OF_A_SAMPLE_S
    assert np.ptp(remote.errors_s()) < 0.002
    assert abs(np.median(remote.errors_s())) < 0.45


@pytest.mark.parametrize(("seconds", "period_s"), [(120, 2), (120, 15), pytest.param(900, 120, marks=SOAK)])
def test_sway_that_keeps_the_fingerprint_is_still_too_quick_for_a_clock(fieldloom, tmp_path, seconds, period_s):
    scene = Scene(SEED, seconds + 6)
    sway_ppm = 0.1 / make_takes.SOUND_M_S * 2 * np.pi / period_s * 1e6
    far = record(scene.colour(scene.dry[0]), 2, seconds, 60, sway_ppm, period_s)
    far.scene_s = record(scene.dry[0], 2, seconds).scene_s[:-1] - np.arange(len(far.scene_s)) * 16 / RATE * 60e-6
    a, b = synchronise(fieldloom, tmp_path, record(scene.colour(scene.dry[0]), 0, seconds + 5), far)
    assert len(a.segments) == len(b.segments) == 1
    assert np.ptp(b.errors_s()) < 200e-6  # The sway itself spans 580.


def test_talkers_in_a_dead_room_are_no_dropouts(fieldloom, tmp_path):
    scene = Scene(SEED, 66, talkers=2)
    first, second = scene.dry
    near = record(scene.colour(first + np.roll(second, 150)), 0, 65)
    far = record(scene.colour(np.roll(first, 150) + second), 2, 60, 50)
    a, b = synchronise(fieldloom, tmp_path, near, far)
    assert len(a.segments) == len(b.segments) == 1
    assert np.ptp(b.errors_s()) < TENTH_OF_A_SAMPLE_S
    assert np.abs(b.errors_s()).max() < 151 / RATE


@pytest.mark.slow
@pytest.mark.parametrize("lost_at_s", [20, 28, 36])
def test_a_loss_as_long_as_the_delay_between_talkers_in_a_dead_room(fieldloom, tmp_path, lost_at_s):
    scene = Scene(SEED, 46)
    firsts_turn = np.arange(46 * RATE) // (8 * RATE) % 2 == 0
    first, second = scene.dry[0] * firsts_turn, scene.dry[0] * ~firsts_turn
    near = record(scene.colour(first + 0.3 * np.roll(second, 240)), 0, 45)
    far = record(scene.colour(0.3 * np.roll(first, 240) + second), 2, 42, 50).without(lost_at_s - 2, 0.01)
    a, b = synchronise(fieldloom, tmp_path, near, far)
    assert (len(a.segments), len(b.segments)) == (1, 2)
    assert np.ptp(b.errors_s(LONGEST_PAUSE_S)) < TENTH_OF_A_SAMPLE_S


@pytest.mark.parametrize("kind", ["noise", "clicks", "notes"])
def test_sounds_that_are_not_speech(fieldloom, tmp_path, kind):
    scene = Scene(SEED, 36)
    sound = scene.rng.standard_normal(36 * RATE).astype(np.float32)
    if kind == "clicks":
        sound *= np.convolve(scene.rng.random(len(sound)) < 0.4 / RATE, np.ones(48), "same")
    elif kind == "notes":
        phase = np.cumsum(np.repeat(scene.rng.uniform(200, 900, 36 * 4), RATE // 4)) * 2 * np.pi / RATE
        sound = sum(np.sin(k * phase) / k for k in range(1, 6)).astype(np.float32)
    scene.dry = [sound]
    mic = scene.place(1.2)
    _, b = synchronise(fieldloom, tmp_path, record(scene.hear(scene.near), 0, 35), record(scene.hear(mic), 2, 30, 70))
    assert_placed(b, scene.lead_s(mic), within_s=10e-6)


def test_a_copy_lands_on_its_own_samples(fieldloom, tmp_path):
    near = still_room()[0]
    for copy in synchronise(fieldloom, tmp_path, near, near, near.without(0, 11))[1:]:
        assert_placed(copy, 0, within_s=1e-8)


def test_a_new_talker_who_repeats_a_word_is_no_dropout(fieldloom, tmp_path):
    scene = Scene(SEED, 46, talkers=2)
    first, second = (np.zeros_like(dry) for dry in scene.dry)
    first[: 25 * RATE] = sum(scene.dry)[: 25 * RATE]
    word = max((first[at * RATE :][: RATE * 2 // 3] for at in range(20)), key=make_takes.rms)
    second[25 * RATE :] = np.r_[np.tile(word[::-1], 5), sum(scene.dry)[25 * RATE :]][: 21 * RATE]
    near = record(scene.colour(first + 0.15 * np.roll(second, 150)), 0, 45)
    far = record(scene.colour(0.15 * np.roll(first, 150) + second), 2, 40, 40)
    a, b = synchronise(fieldloom, tmp_path, near, far)
    assert len(a.segments) == len(b.segments) == 1
    assert np.ptp(b.errors_s()) < TENTH_OF_A_SAMPLE_S


def test_another_device_does_not_move_the_microphones(fieldloom, tmp_path):
    scene = Scene(SEED, 46, talkers=2)
    other = scene.room.place(scene.spots[1], 0.3, scene.rng)
    mics = record(scene.hear(scene.near), 0, 45), record(scene.hear(other), 2, 40, 40)
    alone = synchronise(fieldloom, tmp_path, *mics)[1].errors_s()
    joined = synchronise(fieldloom, tmp_path, *mics, record(scene.hear(scene.place(2.2)), 8, 25, -70))[1].errors_s()
    assert np.abs(joined - alone).max() < TENTH_OF_A_SAMPLE_S / 10


def test_a_short_clip_cannot_tie_two_scenes_together(fieldloom, tmp_path):
    scene = Scene(SEED, 80)
    phrase = max((scene.dry[0][at * RATE :][: 3 * RATE] for at in range(10, 25)), key=make_takes.rms)
    scene.dry[0][55 * RATE :][: 3 * RATE] = phrase
    far = scene.hear(scene.place(1.5))
    first, second = record(scene.hear(scene.near), 0, 38), record(far, 42, 30, 30)
    clip = record(scene.hear(scene.place(1)), 55, 3.4, -20)
    assert synchronise(fieldloom, tmp_path, first, second, clip, expect=3)[1].track["status"] == "unmatched"


@pytest.mark.slow
def test_drift_under_as_much_noise_as_sound(fieldloom, tmp_path):
    scene = Scene(7, 26)
    heard = [scene.hear(scene.place(metres), snr_db=60) for metres in (1.5, 2.2)]
    drifts_ppm = []
    for _ in range(12):
        near, far = (scene.colour(sound, snr_db=0) for sound in heard)
        drifts_ppm.append(
            synchronise(fieldloom, tmp_path, record(near, 0, 25), record(far, 2, 22))[1].track["drift_ppm"]
        )
    assert make_takes.rms(np.array(drifts_ppm)) < 0.034  # Without weights for the noise it is 0.038.
