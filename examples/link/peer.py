"""Adds a jellyfish to `fieldloom run aquarium --link 7878`, labels it with the frame time, and takes it out again."""

import sys
from typing import Any

import msgpack
import websocket


class Peer:
    def __init__(self, url: str) -> None:
        self.socket = websocket.create_connection(url, timeout=60, http_no_proxy=["*"], suppress_origin=True)
        self.documents: dict[str, Any] = {}  # those subscribed to, as they stand
        self.hello, self.catalogue = self.receive(), self.receive()
        self.socket.send_binary(msgpack.packb({"type": "hello", "format": 1}))

    def receive(self) -> Any:
        message = msgpack.unpackb(self.socket.recv())
        if message["type"] in ("document", "removed"):
            self.documents[message["key"]] = message.get("document")
        if message["type"] == "error":
            raise RuntimeError(f"{message['reason']}: {message['message']}")
        return message

    def ask(self, kind: str, **request: Any) -> None:
        self.socket.send_binary(msgpack.packb({"type": kind, **request}))
        while self.receive()["type"] != "ok":
            pass


if __name__ == "__main__":
    peer = Peer(sys.argv[1] if len(sys.argv) > 1 else "ws://127.0.0.1:7878")
    peer.ask("subscribe", prefix="telemetry")
    peer.ask("put", key="body/Guest", fields={"species": "jelly", "position": [0, 2, 3], "color": [0.1, 1, 0.3]})
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 600):
        label = f"{peer.documents['telemetry']['frame_ms']:.1f} ms a frame"
        peer.ask("put", key="body/Guest", fields={"label": label})
        print(label)
    peer.ask("remove", key="body/Guest")
