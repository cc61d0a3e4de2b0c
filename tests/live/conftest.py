"""Fixtures for the tests of run, new, watch, stop and state."""

import subprocess

import pytest

from tests.live.hosts import Background


@pytest.fixture
def start(program, tmp_path):
    """Starts the program in the background, and ends it with the test."""
    started = []

    def run(*arguments, env=None, program=program):
        started.append(Background(program, tmp_path, *arguments, env=env))
        return started[-1]

    yield run
    for each in started:
        each.stop()


@pytest.fixture
def project(fieldloom, tmp_path):
    """A new project, in a folder whose name needs quoting."""
    folder = tmp_path / "my wörld"
    fieldloom("new", folder)
    return folder


@pytest.fixture(scope="session")
def pebble(fieldloom, tmp_path_factory):
    """The template's module, built by hand. Its project is two folders up."""
    folder = tmp_path_factory.mktemp("pebble")
    fieldloom("new", folder)
    subprocess.run(["cmake", "-S", folder, "-B", folder / "build", "-GNinja"], check=True)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    return folder / "build/client.so"
