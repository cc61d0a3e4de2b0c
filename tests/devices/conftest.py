import pytest

from tests.devices.pipewire import PipeWire


@pytest.fixture
def pipewire():
    with PipeWire() as server:
        yield server
