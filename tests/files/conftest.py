from pathlib import Path

import pytest

from tests.files.recordings import Synced, heard, save


@pytest.fixture(scope="session")
def reference(tmp_path_factory) -> Path:
    """The scene's first 20 s, so that the timeline's seconds are the scene's."""
    return save(tmp_path_factory.mktemp("reference") / "reference.wav", heard(0, 20), "-c:a pcm_s24le")


@pytest.fixture
def sync(fieldloom, tmp_path):
    """Runs `sync` into a new folder and returns its results, with the finished process as `done`."""

    def run(*arguments, expect=0, out=tmp_path / "out"):
        done = fieldloom("sync", *arguments, "--out", out, expect=expect)
        synced = Synced(out)
        synced.done = done
        return synced

    return run
