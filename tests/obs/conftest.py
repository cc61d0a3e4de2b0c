"""Fixtures for the tests of the bus, the plugin and doctor."""

import subprocess

import pytest

from tests.devices.pipewire import daemon
from tests.obs.libobs import Libobs
from tests.obs.programs import Stage


@pytest.fixture
def stage(program, tmp_path):
    with Stage(program.parents[1] / "tests", tmp_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def display():
    command = ["Xvfb", "-displayfd", 1, "-screen", 0, "640x480x24", "-nolisten", "tcp", "-noreset"]
    with daemon(*command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()


@pytest.fixture(scope="session")
def plugin(program):
    return program.parents[1] / "lib/fieldloom/obs-plugin.so"


@pytest.fixture
def libobs(stage, plugin, display):
    """Starts real libobs with the plugin."""
    return lambda **options: Libobs(stage, options.pop("plugin", plugin), display, **options)
