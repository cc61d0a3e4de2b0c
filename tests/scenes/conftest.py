import pytest

from tests.live.conftest import start
from tests.scenes.pictures import SMALL, read_picture

__all__ = ["start"]


@pytest.fixture
def shot(fieldloom, tmp_path):
    def take(scene, *options):
        fieldloom("run", scene, *SMALL, "--screenshot", tmp_path / "shot.png", *options)
        return read_picture(tmp_path / "shot.png")

    return take
