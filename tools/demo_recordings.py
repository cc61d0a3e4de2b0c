"""Record one short conversation on three simulated devices, for `./run demo`.

The voices are real: the Czech actors of the game Fish Fillets NG (GPL, Debian's fillets-ng-data-cs).
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import signal

from tests.shoots.conversation import converse
from tests.sync.make_takes import FFMPEG, Device, Room, microphone, record

SCENE_S = 36
SEATS = [np.array([2.2, 2.0, 1.2]), np.array([3.7, 2.3, 1.2])]
# Each device, where it stands, and how it saves its sound. The first two are in front of a talker each.
DEVICES = {
    "usb-microphone.wav": (Device(2.4, 32.6, snr_db=50), [2.35, 2.1, 1.1], "-c:a pcm_s24le"),
    "phone.mp3": (Device(3.7, 30.6, 83, snr_db=42, rate=44100, inverted=True), [3.5, 2.2, 1.0], "-b:a 128k"),
    "camera.m4a": (Device(3.0, 31.6, -47, snr_db=38), [3.0, 4.0, 1.4], "-c:a aac -ac 2 -b:a 128k"),
}


def make_recordings(folder: Path) -> list[Path]:
    rng = np.random.default_rng(2)
    talk = converse(SCENE_S, len(SEATS), guest=False, crosstalk=False, coughs=False, rng=rng)
    room = Room(np.array([6.0, 4.8, 2.8]), rt60_s=0.35)
    folder.mkdir(parents=True, exist_ok=True)
    for name, (device, spot, encoding) in DEVICES.items():
        responses = [room.response(seat, np.array(spot), rng) for seat in SEATS]
        heard = signal.oaconvolve(np.array(talk.dry), np.array(responses), axes=1).sum(axis=0)
        with tempfile.NamedTemporaryFile(suffix=".flac") as plain:
            record(Path(plain.name), microphone(heard, device, False, rng), 0, device, rng)
            subprocess.run([*FFMPEG, "-i", plain.name, *encoding.split(), str(folder / name)], check=True)
    return [folder / name for name in DEVICES]


def main() -> None:
    make_recordings(Path(sys.argv[1]))
    first_start_s = next(iter(DEVICES.values()))[0].start_s
    lines = [
        f"  {name:20}starts at {device.start_s - first_start_s:+.1f} s, drifts {device.ppm:+3.0f} ppm"
        + (", is wired upside down" if device.inverted else "")
        for name, (device, _, _) in DEVICES.items()
    ]
    print(
        "Two actors from the game Fish Fillets NG talk in Czech. Three simulated devices record them:", file=sys.stderr
    )
    print(*lines, "", sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
