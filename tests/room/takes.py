"""Plays a reference take through the live room, and measures the maps that its stems followed against the truth."""

import json
from dataclasses import dataclass

import numpy as np
from score import GUARD_S, convert, segments_of

from tests.room.rigs import Recording, write_rig

SETTLING_S = 10


@dataclass(frozen=True)
class Figures:
    lock_s: float  # from the first shared sound
    p95_us: float  # of the time from SETTLING_S after the lock; a gap in the stem counts as a miss


def write_take_rig(take, path):
    """Each file starts up to 40 ms away from its true time, as a device's hidden latency would make it."""
    tracks = json.loads((take / "truth.json").read_text())["tracks"]
    starts = [track["segments"][0]["anchors"][0][1] for track in tracks]
    hidden = np.random.default_rng(1).uniform(0.01, 0.04, len(tracks)) * (np.arange(len(tracks)) > 0)
    sources = [
        {"name": track["input"][0], "kind": "file", "file": take / track["input"], "start_s": start - min(starts) + late}
        for track, start, late in zip(tracks, starts, hidden, strict=True)
    ]
    return write_rig(path, sources, delay_ms=500)


def judge(take, folder):
    truth = json.loads((take / "truth.json").read_text())["tracks"]
    recording = Recording(folder)
    reference, other = (segments_of(track) for track in truth)
    shared = max(reference[0][0, 1], other[0][0, 1]), min(reference[-1][-1, 1], other[-1][-1, 1])
    locked_s = recording.sources["b"]["locked_at_s"]
    assert locked_s is not None, "it never locked"

    times = np.arange(locked_s + SETTLING_S, shared[1] - GUARD_S, 0.01)
    own = convert(other, times, backwards=True)
    times, own = times[np.isfinite(own)], own[np.isfinite(own)]
    errors = convert(segments_of(recording.tracks["b"]), own) - times
    errors -= np.clip(np.nanmedian(errors), *truth[1]["forgiven_offset_s"])
    return Figures(locked_s - shared[0], 1e6 * np.quantile(np.nan_to_num(np.abs(errors), nan=1), 0.95))
