"""Stems stay on one timeline, whatever the devices do."""

import numpy as np
import pytest

from bench.measure import measure
from tests.room.rigs import SOUND_M_S, microphone, write_night_rig, write_rig

LOCKED_S = 10e-6


def trio(faulty=None, *faults):
    """A reference, a USB microphone at another rate, and a node over the network."""
    sources = [
        microphone("reference", 0, drift_ppm=-20, latency_ms=4),
        microphone("usb", 2, drift_ppm=55, latency_ms=11, sample_rate=44100, start_s=0.3),
        microphone("node", 4, drift_ppm=-80, latency_ms=45, transit_ms=20, jitter_ms=30),
    ]
    return [source | {"fault": list(faults)} if source["name"] == faulty else source for source in sources]


def test_sources_lock_and_sync_json_tells_the_truth(play):
    recording = play(trio(), 12)
    assert recording.sync["frames"] == 12 * 48000
    for name, drift_ppm, start_s in (("usb", 75, 0.3), ("node", -60, 0)):
        track = recording.tracks[name]
        assert (track["status"], track["placed_by"]) == ("locked", "sound")
        assert recording.sources[name]["locked_at_s"] < 3
        assert recording.sources[name]["gap_count"] == 0
        assert len(recording.stem(name)) == 12 * 48000
        assert abs(recording.lag_s("reference", name, 8, 12)) < LOCKED_S
        assert track["drift_ppm"] == pytest.approx(drift_ppm, abs=1)
        source_s, timeline_s = track["segments"][-1]["anchors"][-1]
        assert timeline_s == pytest.approx(start_s * (1 - 20e-6) + source_s / (1 + drift_ppm * 1e-6), abs=LOCKED_S)


FAULTS = [
    ("usb", {"kind": "unplug"}, "restarted", 1),
    ("reference", {"kind": "unplug"}, "restarted", 1),
    ("usb", {"kind": "mute"}, "muted", 1),
    ("reference", {"kind": "mute"}, "muted", 1),
    ("usb", {"kind": "rate", "sample_rate": 96000}, "restarted", 0.05),
    ("reference", {"kind": "rate"}, "restarted", 0.05),
    ("node", {"kind": "unplug"}, "restarted", 1),
    ("node", {"kind": "stall"}, "missing", 0.58),
    ("node", {"kind": "late"}, "missing", 0.128),
]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 6))])
@pytest.mark.parametrize(("name", "fault", "cause", "lost_s"), FAULTS, ids=[f"{f[0]}-{f[1]['kind']}" for f in FAULTS])
def test_a_fault_is_a_reported_gap_and_moves_no_other_stem(play, seed, name, fault, cause, lost_s):
    simulation = {"talkers": [[0, 0, 1.2]], "seed": seed}
    recording = play(trio(name, fault | {"at_s": 7, "seconds": 1}), 15, simulation=simulation)
    gaps = recording.sources[name]["gaps"]
    assert gaps[0]["start_s"] == pytest.approx(7, abs=0.2)
    assert gaps[0]["cause"] == cause
    assert sum(gap["seconds"] for gap in gaps) == pytest.approx(lost_s, abs=0.08)
    stem = recording.stem(name)
    start_s = recording.sync["timeline_start_s"]
    for gap in gaps:
        first, end = (round(48000 * (gap["start_s"] - start_s + seconds)) for seconds in (0, gap["seconds"]))
        assert not stem[first:end].any() and stem[first - 1] and stem[end]

    others = [other for other in recording.sources if other != name]
    assert recording.sources[name]["held_by"] in ("sound", "reference")
    assert abs(recording.lag_s(others[0], name, 12, 15)) < LOCKED_S
    for other in others:
        assert recording.sources[other]["gap_count"] == 0
        anchors = np.array(recording.tracks[other]["segments"][-1]["anchors"])
        assert anchors[0, 1] < 4
        settled = anchors[(anchors[:, 1] > 5) | (len(anchors) < 4)]
        speed = {"reference": 1, "usb": 1 + 75e-6, "node": 1 - 60e-6}[other]
        assert np.ptp(settled[:, 1] - settled[:, 0] / speed) < LOCKED_S


def test_repeated_and_reordered_packets_change_no_sample(play):
    clean = play(trio(), 5)
    troubled = play(trio("reference", {"kind": "repeat", "at_s": 2}, {"kind": "reorder", "at_s": 2.5}), 5)
    counts = troubled.sources["reference"]["sound"]
    assert counts["repeated_blocks"] > 150 and counts["reordered_blocks"] > 80
    assert np.array_equal(clean.stem("reference"), troubled.stem("reference"))


def test_a_source_that_is_too_late_is_a_gap_and_stalls_nobody(fieldloom, tmp_path):
    rig = write_rig(tmp_path / "rig.toml", [microphone("local"), microphone("far", 1, latency_ms=300)], delay_ms=30)
    done = fieldloom("room", rig, "--no-video", "--seconds", 6)
    assert "local: the reference\n" in done.stdout
    assert "missing now" in done.stdout
    assert "raise the rig's delay_ms" in done.stderr


def test_a_remote_guest_is_held_by_timestamps_and_says_so(play):
    guest = microphone("guest", remote=True, drift_ppm=100, transit_ms=80, jitter_ms=20)
    recording = play([microphone("host"), guest], 40)
    assert recording.tracks["guest"]["placed_by"] == recording.sources["guest"]["held_by"] == "timestamps"
    assert recording.sources["guest"]["gap_count"] == 0
    source_s, timeline_s = recording.tracks["guest"]["segments"][-1]["anchors"][-1]
    assert timeline_s == pytest.approx(0.08 + source_s / (1 + 100e-6), abs=0.003)


def test_named_channels_keep_their_paths_and_raw_stems_are_kept_beside_processed_ones(play):
    pair = microphone("pair") | {"channels": [3, 1], "positions": [[1, 0, 1.2], [2, 0, 1.2]]}
    del pair["position"]
    plain, processed = (play([pair], 3, mix=mix) for mix in ({}, {"separate": True, "bed": True}))
    assert np.array_equal(plain.stem("pair"), processed.stem("pair"))
    assert not (plain.folder / "pair-processed.wav").exists()
    assert [processed.stem(name).shape[1] for name in ("pair-processed", "mix", "bed", "bed-stereo")] == [2, 2, 4, 2]

    def lag(x, y):
        return np.argmax(np.fft.irfft(np.fft.rfft(y) * np.fft.rfft(x).conj()))

    near, far = plain.stem("pair").T
    assert lag(near, far) == round(48000 / SOUND_M_S)
    assert lag(near, processed.stem("pair-processed")[:, 0]) == 0
    assert lag(near, plain.stem("mix")[:, 0]) in (0, round(48000 / SOUND_M_S))


def test_local_microphones_leave_within_40_ms(play):
    recording = play([microphone(f"m{n}", n, drift_ppm=30 * n, latency_ms=2 * n) for n in range(4)], 5)
    assert recording.receipt["delay_s"] <= 0.04
    assert all(source["gap_count"] == 0 and source["confidence"] > 0.5 for source in recording.sources.values())


@pytest.mark.parametrize("hours", [pytest.param(0.25, marks=pytest.mark.slow), pytest.param(8, marks=pytest.mark.soak)])
def test_memory_is_flat(program, tmp_path, hours):
    rig = write_night_rig(tmp_path / "rig.toml")
    early, late = (measure(program, "room", rig, "--no-video", "--seconds", s).peak_mb for s in (120, 3600 * hours))
    assert late - early < 2
