"""Batch commands read files as people save them, and give an output its name only when it is whole."""

import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

from tests.readers.seeds import ARRAY, RAYS

LENS = 'format = 1\n[[medium]]\nkind = "luneburg"\nradius = 2.0\n'
LENS += '[[object]]\nshape = "sphere"\nradius = 1.0\ncenter = [5.0, 0, 0]\n'
BATCHES = {
    "sync": "sync take.wav --out out",
    "room": "room short.wav --size 1920x1080 --out out",
    "trace": "trace lens.toml --size 160x90 --out out/a.png --risk out/risk.png --report out/report.json",
    "exr": "trace lens.toml --size 160x90 --frames 3 --out out/a.exr",
    "film": "trace lens.toml --size 160x90 --frames 5 --out out/a.mp4",
    "rays": "rays lens.toml --camera --size 160x90 --out out/ends.csv --paths out/paths.csv",
    "doe": "doe lens.toml --size 64x36 --frames 1 --steps 0 --out out",
    "locate": "locate take.wav --array array.toml --out out/where.csv",
}


@pytest.fixture
def folder(tmp_path) -> Path:
    noise = np.random.default_rng(1).normal(0, 0.1, 160_006) * (np.arange(160_006) % 4000 < 1500)
    sf.write(tmp_path / "take.wav", np.stack([noise[at : at + 160_000] for at in (0, 3, 6, 3)], 1), 16000)
    sf.write(tmp_path / "short.wav", noise[:8000], 16000)
    for name, text in {"lens.toml": LENS, "array.toml": ARRAY, "rays.csv": RAYS}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_files_as_people_save_them_give_the_same_results(fieldloom, folder):
    def results():
        commands = ("plan lens.toml", "rays lens.toml rays.csv", "locate take.wav --array array.toml")
        return [fieldloom(*command.split(), cwd=folder).stdout for command in commands]

    clean = results()
    assert all(text.count("\n") >= 2 for text in clean)
    saved = {name: re.sub(r"\.0\b", "", text) for name, text in {"lens.toml": LENS, "array.toml": ARRAY}.items()}
    saved["rays.csv"] = "My beam\n;;\n" + RAYS.upper().replace(",", ";").replace(".", ",").replace("\n", "\n\n")
    for name, text in saved.items():
        (folder / name).write_text(text, "utf-8-sig", newline="\r\n")
    assert results() == clean


SLIPS = {
    'radius = "2.0"': "with no quotes",
    "radius = 2,5": "look like 0.5",
    "radius = .5": "look like 0.5",
    "id = lens": 'look like 0.5, "text"',
    "id = “lens”": "as plain ones",
    "radius = −2": "as plain ones",
    r'file = "C:\Users\n.npy"': "in single quotes",
    "raduis = 2": "did you mean 'radius'",
    "microphone = 2": "here there are .*radius",
}


@pytest.mark.parametrize("line", SLIPS)
def test_a_slip_of_the_hand_is_named_with_its_cure(fieldloom, tmp_path, line):
    (tmp_path / "lens.toml").write_text(LENS.replace("radius = 2.0", line))
    assert re.search(f"lens.toml:4: .*{SLIPS[line]}", fieldloom("plan", tmp_path / "lens.toml", expect=2).stderr)


@pytest.mark.parametrize("words", ["plan lens.toml", "rays lens.toml rays.csv", "locate take.wav --array array.toml"])
def test_a_table_that_is_lost_on_standard_output_is_a_failure(program, folder, words):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([program, *words.split()], cwd=folder, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.count("No space left") == 1, done.stderr


def start(program: Path, folder: Path, batch: str, most_bytes: int = resource.RLIM_INFINITY) -> subprocess.Popen:
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    (folder / "out").mkdir()
    command = [program, *BATCHES[batch].split()]
    return subprocess.Popen(command, cwd=folder, preexec_fn=prepare, stderr=subprocess.PIPE, text=True)


def take_outputs(folder: Path) -> dict[str, bytes]:
    out = (folder / "out").rename(folder / f"out-{len(list(folder.iterdir()))}")
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def check_whole(left: dict[str, bytes], whole: dict[str, bytes]):
    """Reports hold times, so only their ends can be compared."""
    for name, contents in left.items():
        if name in whole and name.endswith(("results.csv", ".html", ".json")):
            assert contents.count(b"\n") == whole[name].count(b"\n") and contents[-1:] == whole[name][-1:], name
        elif name in whole:
            assert contents == whole[name], name
        else:
            assert contents.endswith(b"IEND\xae\x42\x60\x82"), f"{name} is not even a film's finished frame"


@pytest.mark.slow
@pytest.mark.parametrize("batch", BATCHES)
def test_a_full_disk_or_an_interrupt_leaves_only_whole_files(program, folder, batch):
    with start(program, folder, batch) as process:
        assert process.wait() == 0, process.stderr.read()
    whole = take_outputs(folder)

    for most_bytes in (100, max(map(len, whole.values())) * 9 // 10):
        with start(program, folder, batch, most_bytes) as process:
            said = process.stderr.read()
        assert process.returncode == 1 and "cannot " in said, said
        check_whole(take_outputs(folder), whole)

    with start(program, folder, batch) as process:
        while process.poll() is None and not any(path.is_file() for path in (folder / "out").rglob("*")):
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
    assert process.returncode in (0, -signal.SIGINT)  # It may have just finished.
    check_whole(take_outputs(folder), whole)
