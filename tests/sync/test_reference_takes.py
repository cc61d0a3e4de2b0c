"""The reference scorer on generated takes: maps, reports and the stems themselves."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def score(program, folder, seed, *cases):
    """Holds the program to the limits, and returns the first case's worst error in microseconds."""
    chosen = ["--case", *cases] if cases else []
    subprocess.run([sys.executable, "-B", HERE / "make_takes.py", folder, "--seed", str(seed), *chosen], check=True)
    command = f"{shlex.quote(str(program))} sync {{inputs}} --out {{out}}"
    results = folder / "results.json"
    scorer = [sys.executable, "-B", HERE / "score.py", folder, "--run", command, "--json", results]
    assert subprocess.run(scorer, check=False).returncode == 0
    return json.loads(results.read_text())[0]["errors"][2]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 6))])
def test_every_short_case(program, tmp_path, seed):
    score(program, tmp_path, seed)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(1, 6))
def test_half_an_hour(program, tmp_path, seed):
    score(program, tmp_path, seed, "long")


def test_a_lock_that_is_half_a_frame_out_is_not_followed(program, tmp_path):
    score(program, tmp_path, 101, "dropouts")


@pytest.mark.parametrize("seed", [303, 633], ids=["steady music", "a quiet passage"])
def test_a_loop_is_locked_at_the_right_turn(program, tmp_path, seed):
    score(program, tmp_path, seed, "music")


@pytest.mark.slow
def test_a_chain_of_two_distant_microphones_is_as_exact_as_one(program, tmp_path):
    assert score(program, tmp_path, 7002, "chain") < 1  # Its two links, each taken alone, add up to 3.3.
