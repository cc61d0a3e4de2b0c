"""The rows for `locate`, beside pyroomacoustics, and for fusing a rendered room."""

import importlib
import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import ndimage

from bench.measure import Result, Target, Usage, measure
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


def measure_locating(program: Path, scratch: Path) -> Result:
    ours = peer = Usage(0, 0, 0)
    importlib.import_module("pyroomacoustics")
    errors: dict[str, list[float]] = {"ours": [], "peer": []}
    for seed, truth in enumerate(TALKERS):
        take = arrays.small_array_take(scratch, 100 + seed, truth)
        command = [program, "locate", take.recording, "--array", take.array, "--summary", "--sources", str(len(truth))]
        runs = 20  # GNU time counts hundredths of a second.
        usage = measure("sh", "-c", f'for _ in $(seq {runs}); do "$@"; done', "sh", *command)
        ours = ours.then(Usage(usage.cpu_s / runs, usage.wall_s / runs, usage.peak_mb))
        found = arrays.read_rows(subprocess.check_output(list(map(str, command)), text=True))
        errors["ours"] += list(np.hypot(*arrays.direction_errors(found, truth).T))
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        found = peer_directions(take.recording, len(truth))
        peer = peer.then(Usage(time.process_time() - cpu_s, time.perf_counter() - wall_s, 0))
        errors["peer"] += list(np.hypot(*arrays.direction_errors(found, truth).T))
    error, peer_error = (float(np.mean(values)) for values in errors.values())
    return Result(
        {"fieldloom locate, 3 x 6 s": ours, "pyroomacoustics SRP, already loaded": peer},
        [
            Target("wall time / the peer's", ours.wall_s / peer.wall_s, 0.1),
            Target("mean error, degrees", error, peer_error),
        ],
    )


def measure_fusing(program: Path, scratch: Path, seconds: float = 20) -> Result:
    rig = scratch / "rig.toml"
    measure(program, "calibrate", "--print", scratch)
    stage.make_stage(scratch, scratch, seconds=seconds, fps=30)
    rig.write_text(stage.rig_text("board", sound=False))
    board = measure(program, "calibrate", rig, "--only", "board", "--headless")
    rig.write_text(stage.rig_text("show", sound=True))
    fused = measure(program, "room", rig, "--headless", "--inspect", "tag-0")
    return Result(
        {f"fieldloom room, 3 x 720p30, 6 mics, {seconds} s": fused, "fieldloom calibrate, 18 places": board},
        [Target("wall time / recording", fused.wall_s / seconds, 1)],
    )
