"""Bad input is refused by name, nothing of the user's is lost, and a failed run leaves nothing behind."""

import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
import soundfile as sf

from tests.files.recordings import LOSSLESS_DB, NO_VULKAN, RATE, ffmpeg, film, heard, match_db, save

BAD_FILES = {
    "missing.wav": lambda path: None,
    "empty.wav": lambda path: path.touch(),
    "notes.txt": lambda path: path.write_text("Running order\n" * 500),
    "random.mp3": lambda path: path.write_bytes(np.random.default_rng(1).bytes(100_000)),
    "header.wav": lambda path: sf.write(path, np.zeros(0), RATE),
    "photo.png": lambda path: ffmpeg("-f", "lavfi", "-i", "color", "-frames", "1", path),
    "mute.mp4": lambda path: film(path, heard(0, 1), "-an"),
    "pipe.wav": os.mkfifo,
}


@pytest.mark.parametrize("command", ["sync", "room"])
@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file_is_named_before_anything_is_written(fieldloom, reference, tmp_path, command, name):
    BAD_FILES[name](tmp_path / name)
    done = fieldloom(command, reference, tmp_path / name, "--out", tmp_path / "out", expect=2)
    assert f"error: {tmp_path / name}: " in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option",
    [
        "--size 641x360",
        "--size 99999x99999",
        "--fps 0",
        "--fps 30/0",
        "--threads 0",
        "--from soon",
        "--to 3 --from 5",
        "--from 1:00",
        "--offset other.wav=1",
        "--offset reference.wav=1",
        "--offset reference.wav=nan",
        "--reference other.wav",
        "--shot reference.wav=reference",
        "--wide other.mp4",
        "--seconds 1 --to 2",
        "--facing 90",
        "--colour",
    ],
)
def test_bad_option_is_named(fieldloom, reference, tmp_path, option):
    done = fieldloom("room", reference, "--no-video", "--out", tmp_path, *option.split(), expect=2)
    assert option.split()[0] in done.stderr
    assert not list(tmp_path.iterdir())


def test_silence_and_strangers_are_never_locked(sync, reference, tmp_path):
    stranger = save(tmp_path / "stranger.wav", heard(0, 15, seed=2))
    silent = save(tmp_path / "silent.wav", np.zeros(10 * RATE))
    synced = sync(reference, stranger, silent, expect=3)
    assert [(t["status"], t["reason"], t["stem"]) for t in synced.tracks[1:]] == [
        ("unmatched", "no_shared_sound", None),
        ("unmatched", "silent", None),
    ]


def test_a_silent_reference_is_refused(fieldloom, reference, tmp_path):
    silent = save(tmp_path / "silent.wav", np.zeros(5 * RATE))
    done = fieldloom("sync", silent, reference, "--out", tmp_path / "out", expect=2)
    assert f"{silent}: it is silent" in done.stderr
    assert not (tmp_path / "out").exists()


def test_writing_into_the_inputs_folder_overwrites_nothing(fieldloom, tmp_path):
    inputs = [save(tmp_path / name, heard(i, 8 + i)) for i, name in enumerate(["a.wav", "mix.wav", "b.flac"])]
    bystander = save(tmp_path / "b.wav", heard(0, 1, seed=2))
    before = {path: path.read_bytes() for path in [*inputs, bystander]}
    listings = []
    for _ in range(2):
        fieldloom("room", *inputs, "--out", ".", "--size", "64x36", "--to", "0.2", cwd=tmp_path)
        listings.append(sorted(tmp_path.iterdir()))
    assert {path: path.read_bytes() for path in before} == before
    assert listings[0] == listings[1]
    assert sf.info(tmp_path / "mix-2.wav").channels == 2


def test_files_that_only_share_a_results_name_are_kept(fieldloom, reference, tmp_path):
    (out := tmp_path / "out").mkdir()
    theirs = [save(out / name, heard(0, 1)) for name in ("mix.wav", "bed.wav")]
    theirs.append(save(out / "program.mp4", heard(0, 1), "-c:a aac"))
    for name in ("sync.json", "receipt.json", "report.html", "timeline.otio", "timeline.xml", "timeline.rpp"):
        theirs.append(out / name)
        theirs[-1].write_text("my own")
    before = {path: path.read_bytes() for path in theirs}
    for _ in range(2):
        done = fieldloom("room", reference, "--out", out, "--size", "64x36", "--to", "0.2")
        assert "mix.wav is one of your files" in done.stderr and "earlier run" not in done.stderr
    assert {path: path.read_bytes() for path in theirs} == before
    ours = {path.with_stem(f"{path.stem}-2") for path in theirs if path.name != "bed.wav"}
    assert set(out.iterdir()) == {*theirs, *ours, out / f"{reference.stem}.wav"}


def test_results_of_an_earlier_run_are_named_and_kept(fieldloom, reference, tmp_path):
    other, out = save(tmp_path / "other.wav", heard(1, 8)), tmp_path / "out"
    assert "earlier run" not in fieldloom("room", reference, other, "--no-video", "--out", out).stderr
    save(out / "mine.wav", heard(0, 1))
    left = "mix.wav, other.wav, receipt.json, timeline.otio, timeline.rpp, timeline.xml"
    assert f"may not match these stems: {left}\n" in fieldloom("sync", reference, "--out", out).stderr
    assert all((out / name).exists() for name in left.split(", "))


def test_a_folder_of_results_and_inputs_gives_the_same_inputs_again(fieldloom, sync, tmp_path):
    path = save(tmp_path / "a.wav", heard(0, 5))
    fieldloom("room", tmp_path, "--out", tmp_path, "--size", "64x36", "--to", "0.2")
    assert [track["input"] for track in sync(tmp_path, out=tmp_path).tracks] == [str(path)]


def test_without_vulkan_sync_works_and_room_says_what_to_install(fieldloom, reference, tmp_path):
    fieldloom("sync", reference, "--out", tmp_path / "stems", env=NO_VULKAN)
    fieldloom("room", reference, "--no-video", "--out", tmp_path / "sound", env=NO_VULKAN)
    done = fieldloom("room", reference, "--out", tmp_path / "out", env=NO_VULKAN, expect=1)
    assert "mesa-vulkan-drivers" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("suffix", ["wav", "mp4", "m3u8", "mpd", "ffconcat"])
def test_a_media_file_cannot_open_another_file_or_a_url(fieldloom, reference, tmp_path, suffix):
    """Whoever opened the pipe would wait for a writer, and whoever called the server would wait in its queue."""
    os.mkfifo(tmp_path / "secret.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x.ts"
        for target in ["secret.ts", url]:
            for text in [
                f"ffconcat version 1.0\nfile {target}\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:5,\n{target}\n#EXT-X-ENDLIST\n",
            ]:
                path = tmp_path / f"lure.{suffix}"
                path.write_text(text)
                assert str(path) in fieldloom("sync", reference, path, "--out", "out", cwd=tmp_path, expect=2).stderr
        assert "No such file" in fieldloom("sync", reference, url, "--out", "out", cwd=tmp_path, expect=2).stderr
        assert not select.select([server], [], [], 0)[0]


def test_free_space_is_checked_first(fieldloom, tmp_path):
    """A sparse file holds more 8-bit, 8 kHz sound than there is room for as float stems at 48 kHz."""
    path = save(tmp_path / "endless.wav", heard(0, 1), "-ar 8000 -c:a pcm_u8 -rf64 always")
    os.truncate(path, shutil.disk_usage(tmp_path).free // 8)
    done = fieldloom("sync", path, "--out", tmp_path / "out", expect=1)
    assert "not enough space" in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_failed_write_keeps_the_last_results(program, sync, reference, tmp_path):
    out = sync(reference).out
    before = {path: path.read_bytes() for path in out.iterdir()}
    limit = 3_000_000  # Above the working data, below a stem.
    done = subprocess.run(
        [program, "sync", reference, "--out", out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert f"cannot write {out / 'reference.wav'}" in done.stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_an_interrupt_leaves_only_whole_files(program, reference, tmp_path):
    with subprocess.Popen(
        [program, "room", reference, "--out", tmp_path, "--size", "1920x1080"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not ((tmp_path / "report.html").exists() and list(tmp_path.glob(".*"))):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert not list(tmp_path.glob(".*"))
    assert not (tmp_path / "program.mp4").exists()
    assert sf.info(tmp_path / "mix.wav").duration == 20


@pytest.mark.soak
def test_a_stem_past_4_gb_is_rf64(sync, reference, tmp_path):
    start_s = 4 * 3600
    late = save(tmp_path / "late.wav", np.outer(heard(0, 2), [1, 1]))
    synced = sync(reference, late, "--offset", f"{late}={start_s}")
    assert sf.info(synced.out / "late.wav").format == "RF64"
    assert sf.info(synced.out / "reference.wav").format == "WAVEX"
    assert match_db(synced.stem(late, start_s, start_s + 2)[:, 1], heard(0, 2)) > LOSSLESS_DB
    shutil.rmtree(synced.out)
