"""Real Chromium, driven through its DevTools socket on loopback. It can resolve no name, so it reaches nothing else."""

import base64
import contextlib
import itertools
import json
import os
from pathlib import Path

import websocket

from tests.devices.pipewire import daemon
from tests.live.hosts import PATIENCE_S, until

FLAGS = """--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --no-proxy-server
    --disable-background-networking --disable-component-update --disable-sync --disable-quic
    --disable-features=MediaRouter --ignore-certificate-errors --use-fake-ui-for-media-stream
    --remote-debugging-port=0"""


class Tab:
    def __init__(self, browser, url, size, script):
        self.browser = browser
        target = browser.ask("Target.createTarget", url="about:blank", newWindow=True)
        self.session = browser.ask("Target.attachToTarget", **target, flatten=True)["sessionId"]
        self.ask("Page.enable")
        self.ask("Page.addScriptToEvaluateOnNewDocument", source=script)
        self.ask("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1], deviceScaleFactor=1, mobile=False)
        self.ask("Page.navigate", url=url)

    def ask(self, method, **parameters):
        return self.browser.ask(method, self.session, **parameters)

    def run(self, code: str):
        result = self.ask("Runtime.evaluate", expression=code, returnByValue=True, userGesture=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self) -> str:
        return self.run("document.body?.innerText ?? ''")

    def until_it_says(self, words: str):
        until(lambda: words in self.text(), lambda: f"{words!r} in:\n{self.text()}")

    def start_sending(self, name: str):
        """As a user of the phone page does."""
        until(lambda: self.run("document.getElementById('button')?.disabled === false"), "the phone page")
        self.run(f"""Object.assign(document.getElementById('name'), {{value: {json.dumps(name)}}})
                         .dispatchEvent(new Event('input'));
                     document.getElementById('button').click()""")

    def save_picture(self, path: Path):
        path.write_bytes(base64.b64decode(self.ask("Page.captureScreenshot")["data"]))


class Browser(contextlib.ExitStack):
    def __init__(self, folder: Path, *flags, env=None):
        super().__init__()
        self.profile = folder / "chromium"
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        self.command = ["chromium", *FLAGS.split(), nowhere, f"--user-data-dir={self.profile}", *flags, "about:blank"]
        self.env = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)} | (env or {})
        self.numbers = itertools.count()

    def __enter__(self):
        self.enter_context(daemon(*self.command, env=self.env))
        address = self.profile / "DevToolsActivePort"
        until(lambda: address.exists() and len(address.read_text().split()) == 2, "Chromium")
        url = "ws://127.0.0.1:{}{}".format(*address.read_text().split())
        self.socket = websocket.create_connection(url, PATIENCE_S, suppress_origin=True, http_no_proxy=["127.0.0.1"])
        return self

    def ask(self, method, session=None, **parameters):
        request = {"id": next(self.numbers), "method": method, "params": parameters}
        self.socket.send(json.dumps(request | ({"sessionId": session} if session else {})))
        while (answer := json.loads(self.socket.recv())).get("id") != request["id"]:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def open(self, url: str, size=(390, 760), script="") -> Tab:
        """`script` runs before the page's own."""
        return Tab(self, url, size, script)
