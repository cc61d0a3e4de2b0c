"""The rows on a private PipeWire: listing devices, a node, and every kind of feed in one live room."""

import contextlib
import math
import os
import re
from pathlib import Path
from typing import Any

from bench.measure import Usage, measure
from bench.rows import PROGRAM, Bench, Pair, at_two_sizes
from bench.table import Result, Target
from tests.devices.browser import Browser
from tests.devices.pipewire import PipeWire, daemon
from tests.devices.relay import Relay, free_port
from tests.devices.rooms import LOCKED_US, Room, recorded, write_rig
from tests.files.recordings import save
from tests.live.hosts import Background
from tests.sync.make_takes import FFMPEG

SENDING_S = 5
SETTLING_S = 10
MEASURED_S = 15
DRIFTS_PPM = {"microphone": 80, "node": -90, "phone": 55, "srt": 70}


def usage_so_far(process: Background, wall_s: float) -> Usage:
    folder = Path(f"/proc/{process.process.pid}")
    ticks = sum(map(int, (folder / "stat").read_text().rsplit(")", 1)[1].split()[11:13]))
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[0]
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), wall_s, int(peak_kb) / 1024)


def plug_in(pipewire: Any, count: int) -> list[str]:
    names = [f"microphone-{number}" for number in range(count)]
    pipewire.add_loudspeaker("room")
    for name in names:
        pipewire.add_microphone(name, "room")
    return names


@at_two_sizes(2, "devices, {} microphones", "pw-dump")
def devices(_: Bench, count: int) -> Pair:
    """devices, against PipeWire's own listing"""
    with PipeWire() as pipewire:
        plug_in(pipewire, count)
        ours = measure(PROGRAM, "devices", runs=5, env=pipewire.env)
        return Pair(ours, measure("pw-dump", runs=5, env=pipewire.env))


@at_two_sizes(1, f"node, {{}} microphones for {SENDING_S} s", "pw-record of each, to a file")
def node(bench: Bench, count: int) -> Pair:
    """node sending over TLS, against only recording its microphones"""
    with PipeWire() as pipewire:
        names = plug_in(pipewire, count)
        rig = write_rig(bench.scratch, {name: {"kind": "node", "device": name} for name in names})
        with Room(PROGRAM, rig, pipewire.env, record=False) as room:
            options = [f"--microphone={name}" for name in names]
            ours = measure(PROGRAM, "node", room.node_url, *options, "--seconds", SENDING_S, env=pipewire.own_env)
        record = f'for name; do timeout {SENDING_S} pw-record --target $name "$0/$name.wav" & done; wait'
        return Pair(ours, measure("sh", "-c", record, bench.scratch, *names, env=pipewire.env))


def feeds(bench: Bench) -> Result:
    """a second PipeWire driver, a node, Chromium as a phone and lossy SRT, in one live room"""
    sounds = {name: recorded(0, ppm, seconds=38) for name, ppm in (DRIFTS_PPM | {"desk": 0}).items()}
    feed = save(bench.scratch / "feed.mkv", sounds.pop("srt"), "-c:a aac -b:a 192k")
    port = free_port()
    sources = {
        "desk": {"kind": "loopback", "device": "desk"},
        "microphone": {"device": "at-microphone"},
        "node": {"kind": "node"},
        "phone": {"kind": "phone"},
        "srt": {"kind": "stream", "url": f"srt://127.0.0.1:{port}?mode=listener"},
    }
    with contextlib.ExitStack() as stack:
        pipewire = stack.enter_context(PipeWire())
        for name in sounds:
            pipewire.add_loudspeaker(name)
            pipewire.add_microphone(f"at-{name}", name)
        pipewire.start_pulse()
        relay = stack.enter_context(Relay(port, loss=0.05, jitter_s=0.03))
        browser = stack.enter_context(Browser(bench.scratch, env=pipewire.env | {"PULSE_SOURCE": "at-phone"}))
        rig = write_rig(bench.scratch, sources, 'reference = "desk"\ndelay_ms = 1500')
        room = stack.enter_context(Room(PROGRAM, rig, pipewire.env))
        node = Background(
            PROGRAM, bench.scratch, "node", room.node_url, "--microphone", "at-node", env=pipewire.env, link=False
        )
        stack.callback(node.stop)
        browser.open(room.phone_url).start_sending("phone")
        room.until(lambda now: now["phone"]["connected"])

        pipewire.play(PROGRAM, sounds)
        url = f"srt://127.0.0.1:{relay.port}?latency=250000"
        stack.enter_context(daemon(*FFMPEG, "-re", "-ss", 0.3, "-i", feed, "-c", "copy", "-f", "mpegts", url))
        room.until_held("sound", *DRIFTS_PPM)
        room.run_for(SETTLING_S)
        stretch = room.run_for(MEASURED_S)
        runs = {"room, 5 sources": usage_so_far(room, stretch[1])}
        runs["node, 1 microphone"] = usage_so_far(node, stretch[1])
        room.finish()
    errors = [
        Target(f"{name}, p95 error, µs", room.error_us(name, "desk", stretch, 95), LOCKED_US) for name in DRIFTS_PPM
    ]
    drift_error = max(abs(room.last[name]["drift_ppm"] - ppm) for name, ppm in DRIFTS_PPM.items())
    return Result(runs, [*errors, Target("worst drift error, ppm", drift_error, math.inf)])
