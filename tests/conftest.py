"""Fixtures for the end-to-end tests, which run the built program as a user would."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]

# Tests write lists of numbers into TOML files, where NumPy 2's "np.float64(1.0)" is none.
np.set_printoptions(legacy="1.21")


@pytest.fixture(scope="session")
def program() -> Path:
    """The built program. FIELDLOOM names another, such as the sanitizer build."""
    path = Path(os.environ.get("FIELDLOOM", ROOT / "build/release/bin/fieldloom")).resolve()
    assert path.is_file(), f"{path} is missing; './run build' makes it"
    return path


@pytest.fixture(scope="session")
def fieldloom(program):
    """Runs the program, insists on the exit code `expect`, and returns the finished process with its output as text.

    `env` adds to the environment.
    """

    def run(*arguments, expect=0, cwd=None, env=None):
        done = subprocess.run(
            [program, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            cwd=cwd,
            env=os.environ | (env or {}),
            timeout=1800,
            check=False,
        )
        assert done.returncode == expect, f"exit code {done.returncode}, not {expect}\n{done.stdout}\n{done.stderr}"
        return done

    return run
