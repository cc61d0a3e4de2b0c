"""Files as people really have them give the same result as clean ones."""

import os
import struct

import numpy as np
import pytest
import soundfile as sf

from tests.files.recordings import LOSSLESS_DB, RATE, ffmpeg, film, heard, match_db, save

CLOSE_S = 5e-6  # The files hold the reference's own signal, so only a codec or a resampler can move them.


def check(synced, path, least_db, start_s=3, end_s=15):
    assert synced[path]["status"] == "locked"
    assert len(synced[path]["segments"]) == 1
    assert synced.start_s(path) == pytest.approx(start_s, abs=CLOSE_S)
    assert synced.end_s(path) == pytest.approx(end_s, abs=0.03)  # A codec may pad its last packet.
    assert match_db(synced.stem(path, start_s + 0.1, end_s - 0.1)[:, 0], heard(start_s + 0.1, end_s - 0.1)) > least_db


@pytest.mark.parametrize(
    ("name", "options", "least_db"),
    [
        ("low.wav", "-ar 8000", 35),
        ("high.flac", "-ar 192000", LOSSLESS_DB),
        ("big-endian.aiff", "", LOSSLESS_DB),
        ("variable.mp3", "-q:a 2", 15),
        ("voice.m4a", "-b:a 160k", 15),
        ("voice.ogg", "-q:a 7", 15),
    ],
)
def test_rates_and_codecs(sync, reference, tmp_path, name, options, least_db):
    path = save(tmp_path / name, heard(3, 15), options)
    synced = sync(reference, path)
    check(synced, path, least_db)
    assert synced.done.stderr == ""


def test_variable_rate_mp3_without_a_header_is_read_whole(sync, reference, tmp_path):
    """Its length can only be guessed from its first packets, which are far smaller than the rest."""
    path = save(tmp_path / "variable.mp3", np.r_[np.zeros(2 * RATE), heard(3, 15)], "-q:a 2 -write_xing 0")
    synced = sync(reference, path)
    assert synced[path]["duration_s"] == len(ffmpeg("-i", path, "-f", "f32le", "-")) / 4 / RATE
    assert match_db(synced.stem(path, 4, 14.9), heard(4, 14.9)) > 15
    assert synced[path]["warnings"] == []


def test_cover_art_is_no_camera(sync, reference, tmp_path):
    art = "-f lavfi -i color=size=64x64:rate=1:duration=1 -map 0 -map 1 -c:v mjpeg -disposition:v attached_pic"
    paths = [save(tmp_path / name, heard(3, 15), art) for name in ("one.mp3", "two.flac", "three.m4a")]
    synced = sync(reference, *paths)
    for path in paths:
        assert synced.start_s(path) == pytest.approx(3, abs=4 * CLOSE_S)
        assert "picture_segments" not in synced[path]


@pytest.mark.parametrize(
    ("options", "stated_s"), [("", 0), ("", 4), ("", None), ("-rf64 always", 0), ("-rf64 always", 4)]
)
def test_unfinished_wav_header(sync, reference, tmp_path, options, stated_s):
    path = save(tmp_path / "crashed.wav", heard(3, 15), options)
    data = bytearray(path.read_bytes())
    size = 0xFFFFFFFF if stated_s is None else stated_s * RATE * 2
    if options:
        struct.pack_into("<QQQ", data, 20, size, size, size // 2)
    else:
        struct.pack_into("<I", data, 4, size)
        struct.pack_into("<I", data, data.index(b"data") + 4, size)
    path.write_bytes(data)
    synced = sync(reference, path)
    check(synced, path, LOSSLESS_DB)
    assert ("never finished" in synced.done.stderr) == (stated_s is not None)


@pytest.mark.parametrize(
    ("name", "options"),
    [("cut.wav", ""), ("cut.flac", ""), ("cut.m4a", "-movflags faststart"), ("cut.mp3", ""), ("cut.mka", "-c:a flac")],
)
def test_truncated_file_is_used_with_a_warning(sync, reference, tmp_path, name, options):
    path = save(tmp_path / name, heard(3, 19), options)
    os.truncate(path, path.stat().st_size * 2 // 3)
    synced = sync(reference, path)
    assert synced.start_s(path) == pytest.approx(3, abs=4 * CLOSE_S)
    assert 9 < synced[path]["duration_s"] < 12
    assert f"warning: {name}" in synced.done.stderr
    assert "truncated" in synced.done.stderr


def test_stems_keep_channels_overs_and_low_levels(sync, reference, tmp_path):
    x = heard(3, 15)
    gains = {"dead.wav": [0, 1], "opposed.wav": [1, -1], "hot.wav": [30, 30], "faint.wav": [1e-7, 2e-7]}
    paths = [save(tmp_path / name, np.outer(x, gain), "-c:a pcm_f32le") for name, gain in gains.items()]
    synced = sync(reference, *paths)
    assert 30 * x.max() > 2
    for path, gain in zip(paths, gains.values(), strict=True):
        wanted = np.outer(heard(4, 14), gain)
        assert np.abs(synced.stem(path, 4, 14) - wanted).max() < 0.05 * np.abs(wanted).max()
    assert synced.microphones() == ["reference", "dead", "opposed", "hot", "faint"]
    assert np.array_equal(synced.stem(reference, 0, 20)[:, 0], sf.read(reference, dtype="float32")[0])


def test_aac_keeps_real_stereo(sync, reference, tmp_path):
    """Mono for most of its length, as a show with a stereo jingle is."""
    right = np.r_[heard(3, 13), heard(13, 15, seed=2)]
    path = save(tmp_path / "show.m4a", np.column_stack([heard(3, 15), right]), "-b:a 256k")
    assert match_db(sync(reference, path).stem(path, 13.1, 14.9)[:, 1], heard(13.1, 14.9, seed=2)) > 15


def test_aac_keeps_narrow_quiet_stereo(sync, reference, tmp_path):
    middle, side = 0.05 * heard(3, 15), 0.002 * heard(3, 15, seed=2)
    path = save(tmp_path / "narrow.m4a", np.column_stack([middle + side, middle - side]), "-b:a 320k")
    decoded = np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), np.float32).reshape(-1, 2)[RATE : 11 * RATE]
    assert match_db(np.diff(sync(reference, path).stem(path, 4, 14)), np.diff(decoded)[:, 0]) > 30


def test_samples_that_are_not_numbers(sync, reference, tmp_path):
    x = heard(3, 15)
    x[[10, 20, 30]] = np.nan, np.inf, -1e30
    path = save(tmp_path / "broken.wav", x, "-c:a pcm_f32le")
    synced = sync(reference, path)
    check(synced, path, LOSSLESS_DB)
    assert np.abs(synced.stem(path, 0, 20)).max() < 1
    assert "not numbers are now silent: 3" in synced.done.stderr


def test_streams_of_one_container_share_a_stem(sync, reference, tmp_path):
    """The second stream has another rate and starts half a second late."""
    late = save(tmp_path / "late.flac", heard(3.5, 15) + heard(3.5, 15, seed=2), "-ar 32000")
    options = f"-itsoffset 0.5 -i {late} -map 0 -map 1 -c:a flac -metadata:s:0 title=Ann -metadata:s:1 title=Bob"
    path = save(tmp_path / "both.mka", heard(3, 15), options)
    synced = sync(reference, path)
    stem = synced.stem(path, 4, 14)
    assert match_db(stem[:, 0], heard(4, 14)) > 30
    assert match_db(stem[:, 1], heard(4, 14) + heard(4, 14, seed=2)) > 30
    assert synced.microphones() == ["reference", "Ann", "Bob"]


def test_format_change_in_mid_stream(sync, reference, tmp_path):
    first = save(tmp_path / "first.aac", heard(3, 9), "-b:a 160k")
    second = save(tmp_path / "second.aac", heard(9, 15), "-ar 32000 -ac 2 -b:a 256k")
    path = tmp_path / "joined.aac"
    path.write_bytes(first.read_bytes() + second.read_bytes())
    synced = sync(reference, path)
    assert synced[path]["duration_s"] == pytest.approx(12.07, abs=0.04)  # With each half's priming and padding.
    assert match_db(synced.stem(path, 4, 8), heard(4, 8)) > 12
    # With only two tracks, the padding between the halves could as well be a dropout in the other.
    assert match_db(synced.stem(path, 10, 14), synced.stem(reference, 10, 14)[:, 0]) > 12


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("camcorder.mts", "-c:a ac3"),
        ("late sound.mkv", "-c:a flac -af asetpts=PTS+0.4/TB"),
        ("browser.mkv", "-c:a libopus -live 1"),
        ("broadcast.mxf", "-c:v mpeg2video -map 1 -map 0 -map 0"),
    ],
)
def test_the_picture_lies_against_its_sound_as_in_the_container(sync, reference, tmp_path, name, options):
    path = film(tmp_path / name, heard(3, 15), options, size="64x48")
    synced = sync(reference, path)
    [segment] = synced[path]["picture_segments"]
    start_s = 2.6 if name.startswith("late") else 3
    # Matroska counts milliseconds, and its muxer starts the picture after Opus's 7 ms of priming.
    assert [segment["anchors"][0][1], segment["anchors"][-1][1]] == pytest.approx([start_s, start_s + 12], abs=0.008)
    assert synced[path]["warnings"] == []


def test_names(sync, reference, tmp_path):
    names = [
        "host/take.wav",
        "guest/take.wav",
        "Zoë à 12:30.wav",
        "http:x%03d.wav",
        "mix.wav",
        "take.flac",
        "\udce9.wav",
    ]
    paths = [save(tmp_path / "in" / name, heard(1 + i, 12 + i)) for i, name in enumerate(names)]
    synced = sync(reference, *paths)
    assert [t["input"] for t in synced.tracks[1:-1]] == [str(path) for path in paths[:-1]]
    assert [t["offset_s"] for t in synced.tracks] == pytest.approx(range(len(names) + 1), abs=CLOSE_S)
    assert len({t["stem"] for t in synced.tracks}) == len(names) + 1
    for i, path in enumerate(paths[:-1]):
        check(synced, path, LOSSLESS_DB, 1 + i, 12 + i)
