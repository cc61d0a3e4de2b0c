import pytest

from tests.live.conftest import start
from tests.optics.pictures import read_exr, write_scene

__all__ = ["start"]


@pytest.fixture
def traced(fieldloom, tmp_path):
    """The EXR channels of a scene that is given as the text of its tables."""

    def trace(*tables, size=(64, 64), options=()):
        out = tmp_path / "picture.exr"
        fieldloom("trace", write_scene(tmp_path, *tables), "--size", "{}x{}".format(*size), "--out", out, *options)
        return read_exr(out)

    return trace
