"""The benchmark's recordings. Each set is made once and kept, since making it takes longer than using it."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile as sf

from bench.rows import ROOT
from tests.shoots.conversation import converse
from tests.sync import make_takes
from tests.sync.make_takes import FFMPEG, RATE

KEPT = ROOT / "build/bench"
CLIP_S, CLIP_EVERY_S = 20, 30


def kept(name: str, make: Callable[[Path], object]) -> Path:
    folder = KEPT / name
    if not folder.exists():
        print(f"Making {folder}", file=sys.stderr)
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        make(partial)
        partial.rename(folder)
    return folder


def reference_takes(*cases: str) -> Path:
    def make(folder: Path) -> None:
        command = [sys.executable, make_takes.__file__, str(folder), "--seed", "1", "--case", *cases]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return kept("-".join(cases), make)


def tracks(seconds: int, count: int) -> Path:
    return kept(f"tracks-{count}x{seconds}", lambda folder: write_tracks(folder, seconds, count))


def clips(count: int) -> Path:
    return kept(f"clips-{count}", lambda folder: write_clips(folder, count))


def write_tracks(folder: Path, seconds: float, count: int) -> None:
    """One conversation on `count` clocks. A few echoes stand in for the room, which would take far longer to model."""
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".w64") as dry:
        rng = np.random.default_rng(1)
        with sf.SoundFile(dry.name, "w", RATE, 2, "PCM_16") as file:
            for start_s in range(0, int(seconds), 600):
                length_s = min(600, seconds - start_s)
                talk = converse(max(length_s, 30), 2, guest=False, crosstalk=True, coughs=False, rng=rng)
                file.write(np.clip(0.05 * np.column_stack(talk.dry)[-int(length_s * RATE) :], -1, 1))
        for k in range(count):
            gains = [(1, 0.2), (0.2, 1)][k] if k < 2 else (0.4, 0.4)
            delays_ms = "|".join(f"{ms:.1f}" for ms in rng.uniform(5, 90, 3))
            echo = 0.1 if k < 2 else 0.4
            graph = (
                f"anoisesrc=r={RATE}:a=0.001:seed={k}[hiss];"
                f"[0]atrim=start={k * 0.5},pan=mono|c0={gains[0]}*c0+{gains[1]}*c1,"
                f"aecho=1:1:{delays_ms}:{echo}|{echo}|{echo},asetrate={RATE + (-1) ** k * k},aresample={RATE}[voices];"
                "[voices][hiss]amix=duration=first"
            )
            output = ["-c:a", "pcm_s16le", "-rf64", "auto", str(folder / f"track-{k}.wav")]
            subprocess.run([*FFMPEG, "-i", dry.name, "-filter_complex", graph, *output], check=True)


def write_clips(folder: Path, count: int) -> None:
    """A recorder that runs throughout, and two devices that take `count` short clips between them."""
    write_tracks(folder, count * CLIP_EVERY_S, 3)
    for device in (1, 2):
        whole = folder / f"track-{device}.wav"
        (folder / f"device-{device}").mkdir()
        for number in range(device - 1, count, 2):
            clip = sf.read(whole, CLIP_S * RATE, (number * CLIP_EVERY_S + 3) * RATE, dtype="int16")[0]
            sf.write(folder / f"device-{device}" / f"CLIP{number // 2 + 1:04}.WAV", clip, RATE)
        whole.unlink()
