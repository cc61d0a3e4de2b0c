"""The rows for `locate`, beside pyroomacoustics, and for fusing a rendered room."""

import importlib
import math
import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import ndimage

from bench.measure import Usage, measure
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target
from tests.fusion import arrays, stage

TALKERS = [[(30, 20)], [(150, 25), (200, 35)], [(300, 15), (345, 35), (60, 50)]]
# Ours gives a hundredth of a degree. This is the coarsest grid on which the peer's own steps cost it under a degree.
AZIMUTHS, ELEVATIONS = np.arange(0, 360, 2), np.arange(0, 91, 2)


def peer_directions(recording: Path, count: int) -> list[dict[str, float]]:
    import pyroomacoustics as pra  # Only this row needs it.

    sound, rate = sf.read(recording)
    spectra = pra.transform.stft.analysis(sound, 512, 256, win=pra.hann(512)).transpose(2, 1, 0)
    grid = {"azimuth": np.radians(AZIMUTHS), "colatitude": np.radians(90 - ELEVATIONS.clip(max=89.9))}
    srp = pra.doa.SRP(arrays.SQUARE.T, rate, 512, c=343, num_src=count, dim=3, **grid)
    srp.grid.find_peaks = lambda k: [0] * k  # Its own search takes longer than all the rest, so it is spared that.
    srp.locate_sources(spectra, freq_range=[500, 7800])
    power = srp.grid.values.reshape(len(ELEVATIONS), len(AZIMUTHS))
    peaks = np.flatnonzero(power == ndimage.maximum_filter(power, 3, mode=("nearest", "wrap")))
    best = peaks[np.argsort(-power.flat[peaks])[:count]]
    return [
        {"azimuth_deg": np.degrees(srp.grid.azimuth[n]), "elevation_deg": 90 - np.degrees(srp.grid.colatitude[n])}
        for n in best
    ]


@at_two_sizes(6, "locate, 3 x {} s", "pyroomacoustics, already loaded", wall_limit=0.1)
def locate(bench: Bench, seconds: int) -> Pair:
    """locate on a small array with one to three talkers, against pyroomacoustics' SRP-PHAT"""
    ours, peer = Usage(0, 0, 0), Usage(0, 0, math.nan)
    importlib.import_module("pyroomacoustics")
    errors: dict[str, list[float]] = {"ours": [], "peer": []}
    for seed, truth in enumerate(TALKERS):
        take = arrays.small_array_take(bench.scratch, 100 + seed, truth, seconds=seconds)
        command = [PROGRAM, "locate", take.recording, "--array", take.array, "--summary", "--sources", str(len(truth))]
        ours = ours.then(measure(*command, runs=5))
        found = arrays.read_rows(subprocess.check_output(list(map(str, command)), text=True))
        errors["ours"] += list(np.hypot(*arrays.direction_errors(found, truth).T))
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        found = peer_directions(take.recording, len(truth))
        peer = peer.then(Usage(time.process_time() - cpu_s, time.perf_counter() - wall_s, 0))
        errors["peer"] += list(np.hypot(*arrays.direction_errors(found, truth).T))
    error, peer_error = (float(np.mean(values)) for values in errors.values())
    return Pair(ours, peer, [Target("mean error, degrees", error, peer_error)])


def fuse(bench: Bench) -> Result:
    """three 720p cameras and six microphones fused, against the time that they last"""
    rig, seconds = bench.scratch / "rig.toml", 20
    measure(PROGRAM, "calibrate", "--print", bench.scratch)
    stage.make_stage(bench.scratch, bench.scratch, seconds=seconds, fps=30)
    rig.write_text(stage.rig_text("board", sound=False))
    board = measure(PROGRAM, "calibrate", rig, "--only", "board", "--headless")
    rig.write_text(stage.rig_text("show", sound=True))
    fused = measure(PROGRAM, "room", rig, "--headless", "--inspect", "tag-0")
    return Result(
        {f"room, 3 x 720p30, 6 mics, {seconds} s": fused, "calibrate, 18 places": board},
        [Target("wall time / recording", fused.wall_s / seconds, 1)],
    )
