"""The build fails when a layer includes what it may not use."""

import subprocess

import pytest

from tests.conftest import ROOT


def check(folder, file, line):
    (folder / file).parent.mkdir(parents=True)
    (folder / file).write_text(f"// Any text; [even] this.\n{line}\n")
    command = ["cmake", f"-DSOURCES={folder}", "-P", ROOT / "cmake/LayerRules.cmake"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("core/a.hpp", '#include "fieldloom/audio/fft.hpp"', "core may not use audio"),
        ("audio/sync/a.cpp", "#include <fieldloom/media/camera.hpp>", "audio may not use media"),
        ("audio/sync/a.cpp", '#include "../../media/camera.hpp"', "audio may not use media"),
        ("audio/a.cpp", '#include "fieldloom/core/../media/camera.hpp"', "audio may not use media"),
        ("optics/look/shaders/a.glsl", '#include "../../../render/shaders/view.glsl"', "optics may not use render"),
        ("scene/a.cpp", '#include "fieldloom/gpu/device.hpp"', "scene may not use gpu"),  # Its include roots reach it.
        ("optics/a.cpp", '#include "fieldloom/gpu/device.hpp"', "optics may not use gpu"),
        ("render/a.cpp", '#include "fieldloom/clients/room/shoot.hpp"', "render may not use clients"),
        ("clients/room/a.cpp", "#include <vulkan/vulkan.hpp>", "which only gpu|live may"),
        ("room/a.cpp", "#include <libavutil/frame.h>", "which only media may"),
        ("novel/a.cpp", "", "has no row"),
    ],
)
def test_a_forbidden_include_is_named(tmp_path, file, line, message):
    done = check(tmp_path, file, line)
    assert done.returncode != 0
    assert message in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("optics/tracer/a.cpp", '#include "fieldloom/gpu/device.hpp"'),
        ("render/curved/a.comp", '#include "../../optics/look/shaders/seeing.glsl"'),
        ("media/a.cpp", "#include <libavutil/frame.h>"),
    ],
)
def test_an_allowed_include_passes(tmp_path, file, line):
    done = check(tmp_path, file, line)
    assert done.returncode == 0, done.stderr


def test_the_build_runs_the_check(program):
    query = ["ninja", "-C", program.parents[1], "-t", "commands", "fieldloom_core"]
    assert "LayerRules.cmake" in subprocess.check_output(query, text=True)
