"""Separation's quality and cost, through `room` on files and live."""

import math
from pathlib import Path

from bench.measure import Usage
from bench.rows import Bench
from bench.table import Result, Target
from tests.room.rigs import write_rig
from tests.sound.components import ReferenceTake, conversation, read, write
from tests.sync.make_takes import RATE

SEEDS = (1, 2, 6)  # In 6 the further microphone is the louder, which is hardest live.
MOST_BLEED_LEFT_DB = -12


def worst_bleed_left_db(take: ReferenceTake, out: Path) -> float:
    stems = [take.microphone(own, out) for own in (0, 1)]
    both = (stems[0].samples != 0) & (stems[1].samples != 0)
    processed = [read(out / f"{name}-processed.wav") for name in "ab"]
    return -min(stem.improvement_db(result, both) for stem, result in zip(stems, processed, strict=True))


def separate(bench: Bench) -> Result:
    """separation of the two-talker take on three seeds, on files and live, and its cost for 16 microphones"""

    def room(*arguments: object) -> Usage:
        return bench.fieldloom("room", *arguments, "--headless", "--no-video")

    runs, on_files, live = {}, -math.inf, -math.inf
    for seed in SEEDS:
        take = ReferenceTake(bench.scratch, seed)
        runs["room --separate, two-talkers, 120 s"] = room(*take.inputs, "--separate")
        on_files = max(on_files, worst_bleed_left_db(take, bench.out))
        runs["room without it"] = room(*take.inputs)
        room(take.separating_rig())
        live = max(live, worst_bleed_left_db(take, bench.out))

    # Four talkers, and twelve microphones that have none.
    microphones = conversation(1, 4, 60, crosstalk_from_s=50, distances_m=(0.2,) * 4 + (1.5,) * 12)
    sources = [{"name": path.stem, "kind": "file", "file": path} for path in write(bench.scratch, microphones)]
    plain = runs["live, 16 microphones, 60 s"] = room(write_rig(bench.scratch / "rig.toml", sources))
    full = room(write_rig(bench.scratch / "rig.toml", sources, mix={"separate": True, "bed": True}))
    runs["the same, separated, with a bed"] = full
    return Result(
        runs,
        [
            Target("bleed left on files, dB", on_files, MOST_BLEED_LEFT_DB),
            Target("bleed left live, dB", live, MOST_BLEED_LEFT_DB),
            Target("cores that they add for 16", (full.cpu_s - plain.cpu_s) * RATE / len(microphones[0].samples), 0.1),
        ],
    )
