"""The link, with the example peer and with peers that misbehave."""

import socket
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest
import websocket

from examples.link import peer as example
from tests.live.hosts import Observer

SMALL = ("--headless", "--size", "16x16")


def connect(url, **options):
    return websocket.create_connection(url, timeout=60, http_no_proxy=["*"], **options)


def next_error(connection):
    while (message := msgpack.unpackb(connection.recv()))["type"] != "error":
        pass
    return message


def test_the_example_adds_labels_and_removes_a_body(start):
    assert len(Path(example.__file__).read_text().splitlines()) <= 40
    host = start("run", "aquarium", *SMALL)
    observer = host.observe()
    assert observer.hello == {"type": "hello", "format": 1, "client": "aquarium"}
    schemas = {schema["type"]: schema for schema in observer.catalogue["schemas"]}
    assert schemas["body"]["fields"]["size"] == {"kind": "number", "initial": 0.5, "lowest": 0.1, "highest": 3}

    with subprocess.Popen(
        [sys.executable, example.__file__, host.url, "5"], stdout=subprocess.PIPE, text=True
    ) as guest:
        observer.until(lambda: "ms a frame" in (observer.documents.get("body/Guest") or {}).get("label", ""))
        observer.until(lambda: observer.documents.get("swim/Guest"))
        observer.until(lambda: observer.documents["body/Guest"] is None)
        assert guest.communicate()[0].count("ms a frame") == 5
    assert guest.returncode == 0

    observer.ask("put", key="body/水", fields={"label": "<b>水</b>"})
    observer.socket.shutdown()
    assert Observer(host.url).documents["body/水"]["label"] == "<b>水</b>"


def test_each_bad_message_gets_an_error_and_the_connection_goes_on(start, pebble):
    peer = start("run", pebble, *SMALL).observe()
    before = peer.documents["pebble"]
    for raw in (b"", b"\xc1", b"\x91" * 60000, b"\x01", b"\x81\xa4type\xa2\xff\xff", msgpack.packb({"type": "put"})):
        peer.socket.send_binary(raw)
        assert next_error(peer.socket)["reason"] == "malformed"
    for key, fields, cause in [
        ("pebble", {"ripple": 0.9, "shine": 2}, "up to 1"),
        ("pebble", {"shine": float("nan")}, "finite"),
        ("pebble", {"shape": 1}, "no field 'shape'"),
        ("pebble/second", {}, "room for 1"),
        ("boat", {}, "no type"),
        ("telemetry", {"frame": 0}, "read-only"),
    ]:
        peer.socket.send_binary(msgpack.packb({"type": "put", "id": [key], "key": key, "fields": fields}))
        error = next_error(peer.socket)
        assert (error["reason"], error["id"]) == ("refused", [key])
        assert cause in error["message"]
    peer.catch_up()
    assert peer.documents["pebble"] == before

    peer.socket.send_binary(bytes(70000))
    while (frame := peer.socket.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
        pass
    assert int.from_bytes(frame.data[:2]) == 1009  # RFC 6455: too big.


def test_silent_and_slow_peers_are_told_so_while_frames_go_on(start, pebble):
    host = start("run", pebble, *SMALL)
    port = int(host.url.rsplit(":", 1)[1])
    mute = socket.create_connection(("127.0.0.1", port), timeout=60)
    mute.sendall(b"GET / HT")
    silent = connect(host.url)
    slow = connect(host.url, sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)])
    slow.send_binary(msgpack.packb({"type": "hello", "format": 1}))
    observer = host.observe()
    for _ in range(60):  # Each answer echoes the id: 3 MB that it does not read.
        slow.send_binary(msgpack.packb({"type": "subscribe", "prefix": "", "id": bytes(50000)}))
        observer.catch_up(1)

    assert next_error(slow)["reason"] == "slow"
    assert next_error(silent)["reason"] == "silent"
    assert mute.recv(100).startswith(b"HTTP/1.1 408")
    observer.catch_up()
    assert host.stop() == 0


def test_a_flood_of_requests_is_answered_in_full(start, pebble):
    peer = example.Peer(start("run", pebble, *SMALL).url)
    for number in range(3000):
        peer.socket.send_binary(msgpack.packb({"type": "put", "id": number, "key": "pebble", "fields": {}}))
    answers = [msgpack.unpackb(peer.socket.recv()) for _ in range(3000)]
    assert sorted(answer["id"] for answer in answers) == list(range(3000))
    assert {answer.get("reason", "ok") for answer in answers} <= {"ok", "busy"}


def test_a_foreign_page_and_a_peer_without_the_token_get_nothing(start, fieldloom, pebble):
    url = start("run", pebble, *SMALL, env={"FIELDLOOM_TOKEN": "sesame"}).url
    for query, origin, status in [("", None, 401), ("?token=sesam", None, 401), ("?token=sesame", "null", 403)]:
        with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
            connect(f"{url}/{query}", origin=origin)
        assert refusal.value.status_code == status
    assert example.Peer(f"{url}/?token=sesame").hello["format"] == 1
    taken = url.removeprefix("ws://")
    assert "in use" in fieldloom("run", pebble, *SMALL, "--link", taken, expect=2).stderr


def test_only_the_links_own_origin_is_let_in_even_without_a_token(start, pebble):
    url = start("run", pebble, *SMALL).url
    port = int(url.rsplit(":", 1)[1])
    # These are only the text of a header. Every connection goes to the host started above.
    for origin in (
        "https://page.example",
        f"http://page.example:{port}",
        f"http://localhost.page.example:{port}",
        f"http://127.0.0.1:{port - 1}",
        f"http://localhost:{port}0",
        "null",
    ):
        with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
            connect(url, origin=origin)
        assert refusal.value.status_code == 403, origin
    for origin in (f"http://127.0.0.1:{port}", f"http://localhost:{port}"):
        assert msgpack.unpackb(connect(url, origin=origin).recv())["type"] == "hello"
    # The example is no page, so it may know the host by any name. This one is short for 127.0.0.1.
    assert example.Peer(f"ws://127.1:{port}").hello["format"] == 1


@pytest.mark.parametrize("token", [None, ""])
def test_an_address_not_known_as_loopback_needs_a_token(fieldloom, pebble, monkeypatch, token):
    """Only 127/8 and ::1 count. The IPv6 spelling of 127.0.0.1 does not, yet would expose nothing if let through."""
    monkeypatch.delenv("FIELDLOOM_TOKEN", raising=False)
    options = [*SMALL, "--frames", 1, "--link", "[::ffff:127.0.0.1]:0"]
    environment = {} if token is None else {"FIELDLOOM_TOKEN": token}
    assert "needs a token" in fieldloom("run", pebble, *options, expect=2, env=environment).stderr
