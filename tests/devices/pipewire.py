"""A private PipeWire with no hardware. Each loudspeaker is a driver, and a microphone hears one with a known delay."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

import soundfile as sf

from tests.live.hosts import until


@contextlib.contextmanager
def daemon(*command, **options):
    process = subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


class PipeWire(contextlib.ExitStack):
    """Programs with `env` in their environment reach it, and no other sound server or D-Bus."""

    def __init__(self, folder: Path | None = None):
        super().__init__()
        self.folder = folder or Path(self.enter_context(tempfile.TemporaryDirectory()))  # Short: it holds sockets.
        homes = ["XDG_RUNTIME_DIR", "PIPEWIRE_RUNTIME_DIR", "XDG_CONFIG_HOME", "HOME"]
        self.bus = f"unix:path={self.folder}/bus"
        self.env = dict.fromkeys(homes, str(self.folder)) | {
            "DBUS_SESSION_BUS_ADDRESS": self.bus,
            "DBUS_SYSTEM_BUS_ADDRESS": self.bus,
            "PULSE_SERVER": f"unix:{self.folder}/pulse/native",
        }
        self.own_env = os.environ | self.env | {"XDG_STATE_HOME": str(self.folder)}

    def __enter__(self):
        # WirePlumber 0.4 exits on a machine without logind, unless it is told not to ask for it.
        settings = self.folder / "wireplumber/bluetooth.lua.d/80-no-logind.lua"
        settings.parent.mkdir(parents=True)
        settings.write_text('bluez_monitor.properties["with-logind"] = false\n')
        self.start("dbus-daemon", "--session", "--nofork", f"--address={self.bus}")
        until((self.folder / "bus").exists, "D-Bus")
        self.start_server()
        return self

    def start_server(self):
        (self.folder / "pipewire-0").unlink(missing_ok=True)
        self.server = self.start("pipewire")
        until((self.folder / "pipewire-0").exists, "PipeWire")
        self.start("wireplumber")

    def start(self, *command, **options) -> subprocess.Popen:
        return self.enter_context(daemon(*command, env=self.own_env, **{"stdout": subprocess.DEVNULL} | options))

    def run(self, *command) -> str:
        return subprocess.check_output([str(word) for word in command], env=self.own_env, text=True)

    def wait_for_port(self, port: str):
        def ports():
            return self.run("pw-link", "--input", "--output")

        until(lambda: port in ports().split("\n"), lambda: f"{port} in:\n{ports()}")

    def add_loudspeaker(self, name: str, channels="MONO"):
        node = f"factory.name=support.null-audio-sink node.name={name} media.class=Audio/Sink object.linger=true"
        self.run("pw-cli", "create-node", "adapter", f"{{ {node} audio.position=[{channels}] }}")
        self.wait_for_port(f"{name}:playback_{channels.split()[0]}")

    def add_microphone(self, name: str, hears: str, delay_s=0.0, properties=None) -> subprocess.Popen:
        """It is plugged in until its process ends."""
        capture = {"target.object": hears, "stream.capture.sink": True, "node.dont-reconnect": True}
        source = {"media.class": "Audio/Source", "node.name": name, "node.description": name} | (properties or {})
        process = self.start(
            *["env", "PIPEWIRE_CONFIG_NAME=client-rt.conf", "pw-loopback"],  # So that it asks for real time.
            *["-m", "MONO", "-c", 1, "-d", delay_s],
            *["--capture-props", json.dumps(capture), "--playback-props", json.dumps(source)],
        )
        self.wait_for_port(f"{name}:capture_MONO")
        return process

    def start_pulse(self):
        self.start("pipewire-pulse")
        until((self.folder / "pulse/native").exists, "PulseAudio's socket")

    def play(self, program: Path, sounds: dict):
        """Each on the loudspeaker of its name, all from the same moment."""
        arguments = []
        for name, sound in sounds.items():
            sound.astype("<f4").tofile(self.folder / f"{name}.f32")
            arguments += [name, self.folder / f"{name}.f32"]
        self.start(program.parents[1] / "tests/steady_player", *arguments)

    def record(self, seconds: float, *ports: str):
        """Those ports side by side, at 48 kHz."""
        path = self.folder / "heard.wav"
        path.unlink(missing_ok=True)
        channels = [f"AUX{index}" for index in range(len(ports))]
        options = ["--target", 0, "-P", "{ node.name=recorder }", "--format", "f32", "--channels", len(ports)]
        with daemon("pw-record", *options, "--channel-map", ",".join(channels), path, env=self.own_env):
            for port, channel in zip(ports, channels, strict=True):
                self.wait_for_port(f"recorder:input_{channel}")
                self.run("pw-link", port, f"recorder:input_{channel}")
            size = path.stat().st_size + 4 * len(ports) * 48000 * (seconds + 0.2)
            until(lambda: path.stat().st_size > size, "the recording")
        return sf.read(path, always_2d=True)[0][-round(48000 * seconds) :]
