"""Folders as they come back from a shoot."""

import os
import re

import numpy as np
import pytest

from tests.files.recordings import LOSSLESS_DB, RATE, broadcast_wav, ffmpeg, film, heard, match_db, save


def test_cards_become_one_stem_for_each_device(sync, tmp_path):
    shoot = tmp_path / "shoot"
    recorder = save(shoot / "recorder.wav", heard(0, 30))
    sony = [
        film(shoot / "A/PRIVATE/M4ROOT/CLIP/C0001.MP4", heard(1, 10)),
        film(shoot / "A/PRIVATE/M4ROOT/CLIP/C0002.MP4", heard(14, 28)),
    ]
    canon = film(shoot / "B/DCIM/100CANON/MVI_0001.MP4", heard(2, 25))
    film(shoot / "A/PRIVATE/M4ROOT/SUB/C0001S03.MP4", heard(1, 10), size="32x18")
    clutter = ["A/PRIVATE/M4ROOT/CLIP/C0001M01.XML", "B/DCIM/100CANON/._MVI_0001.MP4", "B/GL010001.LRV", "notes.rtf"]
    for name in clutter:
        (shoot / name).write_text("not a recording")
    (shoot / "loop").symlink_to(shoot)

    for _ in range(2):  # The second run finds the first one's results among the cards.
        synced = sync(shoot, out=shoot / "results")
        assert [t["input"] for t in synced.tracks] == [str(path) for path in (*sony, canon, recorder)]
        assert [t["stem"] for t in synced.tracks] == ["A.wav", "A.wav", "B.wav", "recorder.wav"]
    assert synced[recorder]["status"] == "reference"
    assert [synced.start_s(path) for path in (*sony, canon)] == pytest.approx([1, 14, 2], abs=2e-5)
    assert match_db(synced.stem(sony[0], 2, 9), heard(2, 9)) > 8
    assert match_db(synced.stem(sony[0], 15, 27), heard(15, 27)) > 8
    assert not synced.stem(sony[0], 10.1, 13.9).any()
    for name in [*clutter, "C0001S03.MP4", "results/A.wav"]:
        assert any(file["name"].endswith(name) for file in synced.report["skipped"])
    for reason in ["a proxy", "a sidecar", "hidden", "an earlier result"]:
        assert reason in synced.done.stderr


def test_a_damaged_clip_in_a_folder_does_not_stop_the_rest(sync, tmp_path):
    save(tmp_path / "in/a.wav", heard(0, 10))
    broken = film(tmp_path / "in/b.mp4", heard(1, 9))
    broken.write_bytes(broken.read_bytes()[:20000])  # The battery died before the index was written.
    synced = sync(tmp_path / "in", expect=3)
    assert len(synced.tracks) == 1
    assert f"warning: skipped {broken}" in synced.done.stderr


@pytest.mark.parametrize(("suffix", "least_db"), [("wav", LOSSLESS_DB), ("m4a", 10)])
def test_a_split_take_is_seamless(sync, reference, tmp_path, suffix, least_db):
    """Nothing but their sound says that the parts belong together."""
    edges = [2, 8.5004375, 18]
    parts = [save(tmp_path / f"card/REC000{i}.{suffix}", heard(*edges[i : i + 2])) for i in range(2)]
    synced = sync(reference, *parts)
    assert synced[parts[1]]["continues"] == str(parts[0])
    assert synced.end_s(parts[0]) == synced.start_s(parts[1]) == pytest.approx(edges[1], abs=2e-5)
    assert match_db(synced.stem(parts[0], 8.4, 8.6), heard(8.4, 8.6)) > least_db
    assert match_db(synced.stem(parts[0], 9, 17), heard(9, 17)) > least_db


def test_a_part_that_shares_no_sound_is_placed_by_its_take(sync, reference, tmp_path):
    parts = [broadcast_wav(tmp_path / f"card/T{a}.WAV", heard(a, b), a) for a, b in [(8, 22), (22, 30), (30, 38)]]
    synced = sync(reference, *parts)
    assert [synced.start_s(part) for part in parts] == pytest.approx([8, 22, 30], abs=1e-5)
    assert [synced[part]["placed_by"] for part in parts] == ["sound", "continuation", "continuation"]
    assert match_db(synced.stem(parts[0], 9, 37), heard(9, 37)) > 40


def test_a_part_with_no_time_is_not_guessed_but_its_offset_is_offered(sync, reference, tmp_path):
    parts = [save(tmp_path / f"card/part{i}.wav", heard(*span)) for i, span in enumerate([(8, 22), (22, 30)])]
    synced = sync(reference, *parts, expect=3)
    [option] = re.findall(r"carries on part0.wav without a break, add --offset (\S+)\.", synced.done.stderr)
    synced = sync(reference, *parts, "--offset", option)
    assert synced[parts[1]]["stem"] == synced[parts[0]]["stem"]
    assert match_db(synced.stem(parts[0], 9, 29), heard(9, 29)) > 30


def test_file_times_join_parts_only_after_a_full_file(sync, reference, tmp_path):
    parts = [save(tmp_path / f"card/REC{a:04}.m4a", heard(a, b), "-c:a alac") for a, b in [(8, 22), (22, 30)]]
    for size, expect in [(parts[0].stat().st_size, 3), (2**31 - 4096, 0)]:
        os.truncate(parts[0], size)
        for part, end_s in zip(parts, (22, 30), strict=True):
            os.utime(part, (0, 1.7e9 + end_s))
        synced = sync(reference, *parts, expect=expect)
    assert synced.start_s(parts[1]) == pytest.approx(22, abs=1e-5)


def test_a_split_reference_is_one_clock(sync, tmp_path):
    first, second = (broadcast_wav(tmp_path / f"card/T{a}.WAV", heard(a, a + 10), a) for a in (0, 10))
    phone = save(tmp_path / "phone.wav", heard(12, 19))
    synced = sync(tmp_path / "card", phone, "--reference", "T10.WAV")
    assert synced[second]["status"] == "reference"
    assert synced[second]["segments"] == [{"anchors": [[0, 0], [10, 10]]}]
    assert synced[first]["segments"] == [{"anchors": [[0, -10], [10, 0]]}]
    assert synced.start_s(phone) == pytest.approx(2, abs=1e-5)


def test_timecode_is_a_hint_and_never_proof(sync, reference, tmp_path):
    """Record-run timecode carries on over every stop, and the last clip is from another day."""
    sounds = [heard(1, 7), heard(12, 18), heard(0, 6, seed=2)]
    clips = [film(tmp_path / f"card/C000{i}.MP4", x, f"-timecode 01:00:{6 * i:02}:00") for i, x in enumerate(sounds)]
    synced = sync(reference, *clips, expect=3)
    assert [synced.start_s(clip) for clip in clips[:2]] == pytest.approx([1, 12], abs=2e-5)
    assert synced[clips[2]]["status"] == "unmatched"


def test_a_recorders_files_share_one_map(sync, reference, tmp_path):
    """The second microphone hears nothing that the reference does."""
    ann, bob = heard(3, 15), 0.3 * heard(3, 15, seed=2)
    tracks = {"Tr1": ann, "Tr2": bob, "Tr3": 0 * bob, "LR": np.tanh(9 * np.column_stack([ann + bob, ann - bob])) / 9}
    paths = [broadcast_wav(tmp_path / f"H6/ZOOM0001/ZOOM0001_{name}.WAV", x, 3) for name, x in tracks.items()]
    synced = sync(reference, tmp_path / "H6")
    assert all(synced[path]["segments"] == synced[paths[0]]["segments"] for path in paths)
    assert match_db(synced.stem(paths[1], 4, 14), 0.3 * heard(4, 14, seed=2)) > 30
    assert synced.microphones() == ["reference", "H6-Tr1", "H6-Tr2"]


def test_a_recorders_channels_keep_their_names(sync, tmp_path):
    ann, bob = heard(0, 8), heard(0, 8, seed=2)
    limited = np.tanh(9 * (ann + bob)) / 9
    path = broadcast_wav(
        tmp_path / "T1.WAV", np.column_stack([limited, ann, bob]), 2.5, ("MixL", "Ann &amp; Co", "Bob")
    )
    synced = sync(path)
    assert synced.microphones() == ["Ann & Co", "Bob"]
    assert synced.stem(path, 0, 8).shape == (8 * RATE, 3)
    tags = ffmpeg("-i", synced.out / synced[path]["stem"], "-f", "ffmetadata", "-").decode()
    assert f"time_reference={round(36002.5 * RATE)}" in tags


def test_clips_outside_the_largest_group_say_what_they_match(sync, tmp_path):
    today = [
        save(tmp_path / f"in/{name}.wav", heard(*span))
        for name, span in {"a": (2, 12), "b": (0, 15), "c": (4, 14)}.items()
    ]
    other = [
        save(tmp_path / f"in/{name}.wav", heard(*span, seed=2)) for name, span in {"x": (0, 25), "y": (3, 14)}.items()
    ]
    synced = sync(tmp_path / "in", expect=3)
    assert [synced[path]["status"] for path in today] == ["locked", "reference", "locked"]
    assert synced[other[0]]["matches"] == [str(other[1])]
    assert synced[other[0]]["reason"] == "other_group"
    assert "It matches y.wav" in (synced.out / "report.html").read_text()


def test_a_camera_without_sound_is_reported_and_can_be_placed(sync, tmp_path):
    save(tmp_path / "in/a.wav", heard(0, 10))
    camera = film(tmp_path / "in/roof cam.mp4", heard(0, 5), "-an")
    synced = sync(tmp_path / "in", expect=3)
    assert (synced[camera]["status"], synced[camera]["reason"]) == ("unmatched", "no_sound")
    assert "--offset 'roof cam.mp4'=SECONDS" in synced.done.stderr

    synced = sync(tmp_path / "in", "--offset", "roof cam.mp4=-1.5")
    assert synced[camera]["placed_by"] == "offset"
    anchors = synced[camera]["picture_segments"][0]["anchors"]
    assert [*anchors[0], *anchors[-1]] == pytest.approx([0, -1.5, 5, 3.5])
    assert synced.report["timeline_start_s"] == -1.5
