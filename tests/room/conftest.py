"""Fixtures for the tests of the live room."""

import itertools

import pytest

from tests.room.rigs import Recording, write_rig


@pytest.fixture
def play(fieldloom, tmp_path):
    """Runs a rig of those sources and top-level keys, and returns its recording."""
    numbers = itertools.count()

    def run(sources, seconds, *options, **keys):
        out = tmp_path / f"out{next(numbers)}"
        rig = write_rig(out.with_suffix(".toml"), sources, **keys)
        ends = ["--seconds", seconds] if seconds else []
        fieldloom("room", rig, "--out", out, *ends, *(["--headless", *options] if options else ["--no-video"]))
        return Recording(out)

    return run
