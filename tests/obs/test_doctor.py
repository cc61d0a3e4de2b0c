"""What doctor finds, says and installs."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def doctor(fieldloom, stage, tmp_path):
    """Runs it in a home of its own, with no PipeWire and no Flatpak, and returns what it prints."""
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": "", "FLATPAK_SYSTEM_DIR": str(tmp_path)}
    env = stage.env | home | {"PIPEWIRE_RUNTIME_DIR": str(tmp_path)}
    return lambda *words, expect=1, **more: fieldloom("doctor", *words, expect=expect, env=env | more).stdout


@pytest.fixture
def installed(stage):
    return Path(stage.env["XDG_CONFIG_HOME"], "obs-studio/plugins/fieldloom/bin/64bit/fieldloom.so")


def obs_of_version(folder: Path, major: int) -> str:
    """A folder for PATH, with a program called obs whose libobs says that version."""
    folder.mkdir()
    sources = {
        "libobs.so": (f"unsigned obs_get_version(void) {{ return {major} << 24; }}", ["-shared"]),
        "obs": ("int obs_get_version(); int main() { return obs_get_version(); }", ["-L.", "-lobs"]),
    }
    for name, (text, flags) in sources.items():
        command = ["cc", "-xc", "-", "-o", name, *flags, f"-Wl,-rpath,{folder}"]
        subprocess.run(command, input=text, text=True, cwd=folder, check=True)
    return str(folder)


def test_it_says_how_to_fix_what_is_missing(doctor, tmp_path):
    text = doctor(PATH=str(tmp_path), VK_DRIVER_FILES="/nonexistent", VK_ICD_FILENAMES="/nonexistent")
    assert re.search(r"Vulkan +PROBLEM .*mesa-vulkan-drivers", text)
    assert re.search(r"PipeWire +PROBLEM .*\n.*wireplumber", text)
    assert re.search(r"OBS +PROBLEM .*obs-studio", text)
    assert re.search(r"Plugin +PROBLEM +not installed.\n.*doctor --install-obs-plugin", text)
    doctor("--repair", expect=2)


def test_it_installs_the_plugin_and_exits_0_whatever_else_is_missing(doctor, installed, plugin, tmp_path):
    path = str(tmp_path)
    text = doctor("--install-obs-plugin", expect=0, PATH=path)
    assert re.search(r"Vulkan +ok .*can share images", text) and f"installed as {installed}" in text
    assert installed.read_bytes() == plugin.read_bytes()
    installed.write_bytes(b"\x7fELF")
    assert "damaged or for another version" in doctor(PATH=path)
    doctor("--install-obs-plugin", expect=0, PATH=path)
    assert [each.read_bytes() for each in installed.parent.iterdir()] == [plugin.read_bytes()]

    doctor("--install-obs-plugin", expect=0, PATH=path, XDG_CONFIG_HOME="")
    assert (tmp_path / ".config/obs-studio/plugins/fieldloom/bin/64bit/fieldloom.so").is_file()
    assert doctor("--install-obs-plugin", PATH=path, XDG_CONFIG_HOME=str(installed)) == ""


def test_it_names_a_flatpak_another_version_and_a_harmful_setting(doctor, installed, tmp_path):
    (tmp_path / ".local/share/flatpak/app/com.obsproject.Studio").mkdir(parents=True)
    installed.parents[4].mkdir()
    (installed.parents[4] / "global.ini").write_bytes(b"[Audio]\r\nLowLatencyAudioBuffering=true\r\n")
    text = doctor(PATH=str(tmp_path))
    assert re.search(r"PROBLEM +The Flatpak of OBS cannot load", text) and "To do without" in text
    assert "Low Latency Audio Buffering" in text
    text = doctor("--install-obs-plugin", expect=0, PATH=obs_of_version(tmp_path / "other", 99))
    assert re.search(r"Plugin +PROBLEM +it was built for OBS \d+\.\d+, and yours is 99.0", text)


@pytest.mark.slow
def test_its_advice_builds_a_plugin_that_works(doctor, installed, stage, libobs, tmp_path):
    advice = doctor(PATH=obs_of_version(tmp_path / "other", 99))
    commands = re.findall(r"^ +(cmake .*)", advice, re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        build = stage.start("env", "-C", tmp_path, *shlex.split(command), env={"CMAKE_BUILD_PARALLEL_LEVEL": "2"})
        output = build.process.communicate()[0].decode()
        assert build.process.returncode == 0, output + build.log
    text = doctor()
    assert re.search(r"OBS +ok +version \d+", text) and re.search(r"Plugin +ok", text)

    stage.producer()
    obs = libobs(plugin=installed)
    obs.add_picture()
    obs.add_sound("tone", "stem/tone", 0)
    obs.record_when(lambda each: each.pictures.any() and each.tracks[0].any(), "picture and sound")
    obs.close()
