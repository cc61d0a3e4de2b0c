"""No bytes make a reader crash, hang or break a promise of readers.cpp."""

import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.readers.seeds import SEEDS, plant

ROUNDS = 300
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# Whatever else these call is linked as it was built.
INSTRUMENTED = [
    "tests/readers/readers.cpp",
    "src/core/toml/table.cpp",
    *(f"src/core/{name}.cpp" for name in ("documents", "message_pack", "state_store", "text", "value")),
    *(f"src/bus/{name}.cpp" for name in ("catalogue", "consumer")),
    *(f"src/assets/data/{name}.cpp" for name in ("csv", "npy")),
    *(f"src/scene/{name}.cpp" for name in ("claim_table", "resource_table", "scene", "source")),
    *(f"src/scene/optics/{name}.cpp" for name in ("camera_table", "look_tables", "reading", "world_tables")),
    "src/audio/locate/array.cpp",
    "src/live/link/requests.cpp",
    "src/media/wav_header.cpp",
    "src/clients/locate/array_file.cpp",
    "src/clients/rig/remote/packets.cpp",
    *(f"src/room/live/{name}.cpp" for name in ("read_rig", "rig")),
]


def output_of(command: list, folder: Path, reader: str = "") -> str:
    environment = os.environ | {"READER": reader}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, f"in {folder}:\n{done.stderr[-6000:]}"
    return done.stdout


@pytest.mark.parametrize("reader", SEEDS)
def test_seeded_damage_is_read_or_refused(program, tmp_path, reader):
    seeds = plant(tmp_path, reader)
    refused = int(output_of([program.parents[1] / "tests/damage_readers", str(ROUNDS), *seeds], tmp_path, reader))
    assert 0 < refused < ROUNDS * len(seeds)


@pytest.fixture(scope="module")
def fuzzer(program) -> Path:
    """Built with Clang, which alone has libFuzzer, from the build's own include paths and libraries."""
    build = program.parents[1]
    (folder := build / "fuzz").mkdir(exist_ok=True)
    commands = {entry["file"]: entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())}

    def compiled(source: str) -> Path:
        words = shlex.split(commands[str(ROOT / source)].replace("-isystem ", "-isystem"))
        flags = [word for word in words if word.startswith(("-I", "-isystem", "-D", "-std"))]
        flags += [*SANITIZE, "-fsanitize=fuzzer-no-link", "-D_GLIBCXX_ASSERTIONS", "-gline-tables-only", "-fPIC"]
        made = folder / f"{source.replace('/', '-')}.o"
        output_of(["ccache", "clang++", *flags, "-c", ROOT / source, "-o", made], build)
        return made

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = list(pool.map(compiled, INSTRUMENTED))
    link = shlex.split(output_of(["ninja", "-t", "commands", "-s", "tests/damage_readers"], build))
    libraries = [word for word in link if word.startswith("-l") or word.endswith(".a") or ".so" in word]
    flags = [*SANITIZE, "-fsanitize=fuzzer", "-Wl,--as-needed"]
    output_of(["clang++", *flags, *objects, *libraries, "-o", folder / "readers"], build)
    return folder / "readers"


@pytest.mark.soak
@pytest.mark.parametrize("reader", SEEDS)
def test_fuzzing_under_sanitizers_finds_nothing(fuzzer, tmp_path, reader):
    """A failing input stays in the folder as crash-*; `READER=NAME build/release/fuzz/readers FILE` repeats it."""
    plant(tmp_path, reader)
    seconds = os.environ.get("FUZZ_SECONDS", "10")
    output_of([fuzzer, f"-max_total_time={seconds}", "-timeout=20", "-malloc_limit_mb=1100", "seeds"], tmp_path, reader)
