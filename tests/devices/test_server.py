"""Who may reach the room's server, and what it makes of odd packets."""

import contextlib
import os
import re
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import websocket
from PIL import Image

from tests.devices import peer
from tests.devices.peer import ANY_CERTIFICATE, Peer
from tests.devices.rooms import DIRECT, LOCKED_US, Room, recorded, write_rig
from tests.files.recordings import RATE, ffmpeg, save

PATHS = ["/", "/phone", "/phone.js", "/style.css", "/status", "/qr.svg", "/send", "/nothing"]


@pytest.fixture(scope="module")
def room(program, tmp_path_factory):
    rig = write_rig(tmp_path_factory.mktemp("server"), {"laptop": {"kind": "node"}, "anna": {"kind": "phone"}})
    with Room(program, rig, record=False) as running:
        yield running


def open_websocket(url, **options):
    options = {"sslopt": {"context": ANY_CERTIFICATE}, "http_no_proxy": ["127.0.0.1"], "timeout": 60} | options
    return websocket.create_connection(url.replace("https:", "wss:"), **options)


def test_a_peer_without_the_token_gets_nothing(room):
    site, token = room.phone_url.split("/phone?token=")
    message = peer.greeting("intruder", 0) + peer.sound(1, 0, 0, [0.5])
    for query in ["", "token=", f"token={token[:-1]}", f"token={token}0", f"mytoken={token}"]:
        for path in PATHS:
            assert Peer(f"{site}{path}?{query}").request() == (401, b"")
        assert Peer(f"{site}/send?{query}").request(message) == (401, b"")
        with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
            open_websocket(f"{site}/send?{query}", suppress_origin=True)
        assert refusal.value.status_code == 401
    with pytest.raises(OSError, match="401"):
        DIRECT.open(room.dashboard.split("?")[0])
    assert "intruder" not in room.sources()
    assert [Peer(f"{site}{path}?token={token}").request()[0] for path in PATHS] == 6 * [200] + 2 * [404]


def test_a_foreign_origin_is_refused_even_with_the_token(room):
    site = room.phone_url.split("/phone")[0]
    # These are only the text of a header. Every connection goes to the room started above.
    for origin in ["https://page.example", "null", site + "0", site.replace("https", "http"), "https://127.0.0.1"]:
        assert Peer(room.node_url).request(peer.greeting("page", 0), {"Origin": origin}) == (403, b"")
        with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
            open_websocket(room.node_url, origin=origin)
        assert refusal.value.status_code == 403
    own = open_websocket(room.node_url, origin=site)
    own.send_binary(peer.greeting("anna", 0, phone=True))
    assert own.recv().startswith(b"FLN\1")


def test_a_damaged_message_is_refused_with_its_reason_and_the_room_goes_on(room):
    sender = Peer(room.node_url)
    whole = peer.greeting("any host", 0) + peer.sound(7, 0, 0, [0.1, 0.2])
    for damaged, reason in [(whole[:-1], b"cut short"), (b"FLN\2" + whole[4:], b"format"), (b"{}  ", b"Fieldloom")]:
        status, words = sender.request(damaged)
        assert status == 400 and reason in words
    assert sender.send(whole) | {"words": ""} == {"acknowledged": 7, "admitted": True, "source": "laptop", "words": ""}


def test_a_guest_gets_a_safe_name_that_no_second_sender_can_take(room):
    sender = Peer(room.node_url)
    first = sender.send(peer.greeting("../<b>x", 0, phone=True) + peer.sound(1, 0, 0, [0.1]))
    second = sender.send(peer.greeting("../<B>X", 0, session=2, phone=True))
    assert first["admitted"] and "/" not in first["source"]
    assert not second["admitted"] and "another device" in second["words"]
    room.until(lambda now: first["source"] in now)


def test_a_guest_too_many_is_told_so(program, tmp_path):
    with Room(program, write_rig(tmp_path, {"anna": {"kind": "phone"}}), record=False) as room:
        sender = Peer(room.node_url)
        for guest in range(17):
            greeting = peer.greeting(f"guest {guest}", 0, session=guest + 1, phone=True)
            sender.send(greeting + peer.sound(1, 0, 0, [0.1]))
            reply = sender.send(greeting)
            assert reply["admitted"] == (guest < 16)
    assert reply["words"] == "the room is full"


def scan(picture: Path) -> str:
    return subprocess.check_output(["zbarimg", "--nodbus", "-q", "--raw", picture], text=True).strip()


def test_the_dashboards_code_reads_as_the_phone_page(room, tmp_path):
    _, svg = Peer(room.phone_url.replace("/phone", "/qr.svg")).request()
    (tmp_path / "qr.svg").write_bytes(svg.replace(b"<svg ", b'<svg width="400" height="400" '))
    ffmpeg("-i", tmp_path / "qr.svg", tmp_path / "qr.png")
    assert scan(tmp_path / "qr.png") == room.phone_url


def test_so_does_the_code_on_a_terminal(program, tmp_path):
    terminal, line = os.openpty()
    command = [program, "room", write_rig(tmp_path, {"anna": {"kind": "phone"}}), "--no-video", "--seconds", "0.01"]
    shown = b""
    with subprocess.Popen(command, stdout=line, stderr=line, env=os.environ | {"XDG_STATE_HOME": str(tmp_path)}):
        os.close(line)
        with contextlib.suppress(OSError), os.fdopen(terminal, "rb", 0) as screen:
            while more := screen.read(4096):
                shown += more
    rows = re.findall("\x1b\\[30;107m(.*)\x1b", shown.decode())
    dark = [[letter in half for letter in row] for row in rows for half in ("▀█", "▄█")]
    Image.fromarray(~np.array(dark).repeat(8, 0).repeat(8, 1)).save(tmp_path / "qr.png")
    assert scan(tmp_path / "qr.png") == re.search(r"a phone joins at (\S+)", shown.decode())[1]


def test_the_token_and_the_key_survive_a_restart_and_are_the_users_alone(program, tmp_path):
    rig = write_rig(tmp_path, {"anna": {"kind": "phone"}}, server="guests = false")
    queries = set()
    for _ in range(2):
        with Room(program, rig, record=False) as room:
            queries.add(room.node_url.split("?")[1])
            assert "no guests" in Peer(room.node_url).send(peer.greeting("ben", 0, phone=True))["words"]
    assert len(queries) == 1
    folder = tmp_path / "state/fieldloom/server"
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}
    assert modes == {"server": 0o700, "token": 0o600, "key.pem": 0o600, "certificate.pem": 0o600}


@pytest.mark.slow
def test_late_repeated_and_reordered_packets_and_false_reports_move_nothing(program, tmp_path):
    save(tmp_path / "desk.wav", recorded(0, 0), "-c:a pcm_f32le")
    sources = {"desk": {"kind": "file", "file": "desk.wav"}, "laptop": {"kind": "node"}}
    size = RATE // 50
    with Room(program, write_rig(tmp_path, sources, "delay_ms = 400")) as room:
        sender = Peer(room.node_url)
        start_s = room.now_s()
        began = time.monotonic()
        sound = recorded(start_s, -60)

        # By the time at which each is sent. Its clock is an hour ahead of any other, and it reports calls never made.
        due = {block: block + 1 for block in range(350)}
        due |= {block: block + 2 - 2 * (block % 2) + 1 for block in range(200, 220)}
        due |= {block: block + 50 for block in range(250, 260)}
        for at, block in sorted([(at, block) for block, at in due.items()] + [(241, 230), (242, 231)]):
            time.sleep(max(0, began + at / 50 - time.monotonic()))
            samples = sound[block * size :][:size]
            packets = peer.sound(block + 1, block * size, 3600 + block / 50, samples) + peer.call(0, block / 50, 99)
            sender.send(peer.greeting("laptop", 3600 + time.monotonic() - began) + packets)
        room.finish()

    laptop = room.last["laptop"]
    assert (laptop["repeated_blocks"], laptop["hold"]) == (2, "sound")
    assert laptop["reordered_blocks"] >= 10 and laptop["late_blocks"] >= 10
    (gap,) = [gap for gap in laptop["gaps"] if abs(gap["start_s"] - start_s - 5) < 0.02]
    assert gap["seconds"] == pytest.approx(0.2, abs=0.012)
    assert not room.stem("laptop", (start_s + 5.01, start_s + 5.19)).any()
    for from_s in (4, 5.3):
        assert room.error_us("laptop", "desk", (start_s + from_s, start_s + from_s + 0.9)) < LOCKED_US
    assert room.last["desk"]["gap_count"] == 0
    assert abs(room.stem("desk", (1, 6)) - recorded(0, 0)[RATE : 6 * RATE]).max() < 1e-4
