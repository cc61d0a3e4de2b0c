"""The row that measures what publishing to OBS costs, with the plugin's import code in a small EGL consumer.

On a machine with only the two programs: python3 -m bench.publishing FOLDER_WITH_THEM
"""

import math
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Usage
from bench.rows import BUILD, Bench
from bench.table import HEADING, Result, Target, table_lines
from tests.obs.programs import Stage

SIZE, FPS = (1920, 1080), 60
CONSUMER_FPS = 60.4  # So that every phase between the two sides' frames comes up.
SECONDS = 10


@dataclass(frozen=True)
class Passage:
    renderer: str
    usage: Usage  # Of both processes.
    frames: int
    mean_delay_ms: float
    frames_behind: int  # The most, at 99 of 100 of the consumer's frames.


def measure_passage(stage: Stage, transport: str) -> Passage:
    producer = stage.producer("texture", SIZE, FPS)
    checker = stage.consumer(transport, "check")
    if ("shared GPU images" in (status := checker.line())) != (transport == "images"):
        sys.exit(f"asked for {transport}, and got {status}")
    time.sleep(2)  # The bus's clock settles meanwhile.
    if checker.finish()["faults"]:
        sys.exit(f"pictures came through {transport} damaged")
    consumer = stage.consumer(transport, "trust", CONSUMER_FPS)
    consumer.line()
    time.sleep(1)
    before_s = producer.cpu_s(), consumer.cpu_s()
    time.sleep(SECONDS)
    cpu_s = producer.cpu_s() - before_s[0], consumer.cpu_s() - before_s[1]
    print(f"Through {transport}: the producer took {cpu_s[0]:.2f} CPU s, the consumer {cpu_s[1]:.2f}", file=sys.stderr)
    usage = Usage(sum(cpu_s), SECONDS, producer.private_mb() + consumer.private_mb())
    seen = consumer.finish()
    counts = [each for each in producer.finish()["consumers"] if each["takes"] == "program"][-1]
    behind = next(count for count in range(3) if sum(seen["behind"][: count + 1]) >= 0.99 * sum(seen["behind"]))
    return Passage(seen["renderer"], usage, seen["frames"], counts["mean_delay_ms"], behind)


def measure_obs(tools: Path) -> Result:
    with tempfile.TemporaryDirectory() as folder, Stage(tools, Path(folder)) as stage:
        images, memory = (measure_passage(stage, transport) for transport in ("images", "memory"))
    print(
        f"The consumer drew with {images.renderer}; it took {images.frames} and {memory.frames} frames", file=sys.stderr
    )
    # A software driver's "GPU" work is CPU time, and at this size more than two cores have.
    quarter, frame = (math.inf, math.inf) if "llvmpipe" in images.renderer else (0.25, 1)
    return Result(
        {"1080p60 as shared images, both sides": images.usage, "1080p60 through shared memory": memory.usage},
        [
            Target(
                "CPU a frame / memory's",
                images.usage.cpu_s / images.frames / memory.usage.cpu_s * memory.frames,
                quarter,
            ),
            Target("frames behind the newest", images.frames_behind, 1),
            Target("  through memory", memory.frames_behind, 1),
            Target("mean delay, frames", images.mean_delay_ms * FPS / 1000, frame),
            Target("  through memory", memory.mean_delay_ms * FPS / 1000, frame),
        ],
    )


def obs(_: Bench) -> Result:
    """publishing 1080p60 as shared GPU images, against shared memory"""
    return measure_obs(BUILD / "tests")


if __name__ == "__main__":
    print(HEADING, *table_lines("obs", measure_obs(Path(sys.argv[1]))), sep="\n")
