"""Runs each page's `fieldloom` commands in order, in one folder: as shown, but small, short and with no window."""

import os
import subprocess

import pytest

from tests.conftest import ROOT
from tests.devices.pipewire import PipeWire
from tests.fusion import stage
from tests.live.hosts import Background
from tests.manual import inputs, pages

pytestmark = pytest.mark.slow

SMALLER = {"--frames": "2", "--seconds": "1", "--samples": "2", "--from": "1", "--to": "1.2", "--link": "0"}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]


def runs_of(page) -> list[list[str]]:
    """But for `node`, whose address is another machine's. tests/devices runs it against a room."""
    return [words for words in pages.commands(page.read_text()) if (pages.arguments_of(words) or ["node"])[0] != "node"]


def shrunk(arguments: list[str]) -> list[str]:
    command = arguments[0]
    words = arguments[: arguments.index(">")] if ">" in arguments else arguments
    words = [SMALLER.get(before, word) for before, word in zip(["", *words], words, strict=False)]
    has_an_end = {"--frames", "--seconds", "--to"} & set(words)
    if command in ("room", "run", "watch", "trace", "doe") or "--camera" in words:
        if "--size" in words:
            del words[words.index("--size") : words.index("--size") + 2]
        words += ["--size", "64x36"]
    if command in ("room", "run", "watch", "calibrate") and "--headless" not in words:
        words += ["--headless"]
    if command in ("room", "run", "doe") and not has_an_end:
        words += ["--frames", "2"]
    return words + (["--steps", "0"] if command == "doe" else [])


def set_the_stage(fieldloom, folder, arguments):
    """The field's commands need cameras that first see the board, and then a tagged talker."""
    if not (folder / "sound.wav").exists():
        fieldloom("calibrate", "--print", folder / "sheets")
        stage.make_stage(folder, folder / "sheets", seconds=2)
    is_board = "board" in arguments
    (folder / "rig.toml").write_text(stage.rig_text("board" if is_board else "show", sound=not is_board))
    if "show" in arguments:
        fieldloom("room", "rig.toml", "--headless", "--size", "64x36", "--out", "show", cwd=folder)


@pytest.fixture(scope="module")
def studio():
    with PipeWire() as server:
        server.add_loudspeaker("monitor")
        server.add_microphone("microphone", hears="monitor")
        yield server


@pytest.mark.parametrize("page", filter(runs_of, pages.PAGES), ids=lambda page: page.name)
def test_a_pages_commands_run(page, program, fieldloom, studio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = studio.env | {"XDG_STATE_HOME": str(tmp_path / "state")}
    for words in runs_of(page):
        arguments = pages.arguments_of(words)
        if {"board", "--inspect"} & set(arguments):
            set_the_stage(fieldloom, tmp_path, arguments)
        inputs.supply(tmp_path, arguments)
        if arguments[0] == "watch":
            watch = Background(program, tmp_path, *shrunk(arguments), env=env)
            try:
                watch.expect("the link is at")
            finally:
                watch.stop()
            continue
        command = [*(MPIRUN if words[0] == "mpirun" else []), program, *shrunk(arguments)]
        done = subprocess.run(
            command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{' '.join(words)}\n{done.stdout}{done.stderr}"
