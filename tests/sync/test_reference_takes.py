"""The reference scorer on generated takes: maps, reports and the stems themselves."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def score(program, folder, seed, *cases):
    chosen = ["--case", *cases] if cases else []
    subprocess.run([sys.executable, "-B", HERE / "make_takes.py", folder, "--seed", str(seed), *chosen], check=True)
    command = f"{shlex.quote(str(program))} sync {{inputs}} --out {{out}}"
    done = subprocess.run([sys.executable, "-B", HERE / "score.py", folder, "--run", command], check=False)
    assert done.returncode == 0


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
