"""What FFmpeg brings in: files, and real SRT and RTP sent through a bad network."""

import contextlib

import numpy as np
import pytest

from tests.devices.pipewire import daemon
from tests.devices.relay import Relay, free_port
from tests.devices.rooms import LOCKED_US, Room, recorded, write_rig
from tests.files.recordings import FFMPEG, save

PASSPHRASE = "open-sesame-1"


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("srt://127.1:{}?mode=listener", "needs '&passphrase="),  # It is loopback, but not known as that.
        ("srt://127.0.0.1:{}?mode=listener&passphrase=short", "10 to 79"),
        ("rtp://127.0.0.1", "needs a host and a port"),
    ],
)
def test_a_feed_that_cannot_be_received_safely_is_refused(fieldloom, tmp_path, url, reason):
    rig = write_rig(tmp_path, {"guest": {"kind": "stream", "url": url.format(free_port())}})
    done = fieldloom("room", rig, "--headless", "--seconds", 1, env={"XDG_STATE_HOME": str(tmp_path)}, expect=2)
    assert reason in done.stderr


def test_a_channel_that_a_file_lacks_is_named(fieldloom, tmp_path):
    save(tmp_path / "mono.wav", np.zeros(480))
    rig = write_rig(tmp_path, {"host": {"kind": "file", "file": "mono.wav", "channel": 2}})
    words = fieldloom("room", rig, "--no-video", expect=2).stderr
    assert "source 'host'" in words and "has 1 channel at 48000 Hz, and the rig names channel 2" in words


def test_a_feed_at_a_rate_that_no_source_may_have_says_so(program, tmp_path):
    port = free_port()
    (tmp_path / "rtp.sdp").write_text(f"v=0\nc=IN IP4 127.0.0.1\nm=audio {port} RTP/AVP 97\na=rtpmap:97 L16/4000/1\n")
    tone = "-re -f lavfi -i sine=sample_rate=4000:samples_per_frame=200 -c:a pcm_s16be -f rtp -payload_type 97"
    url = f"rtp://127.0.0.1:{port}?localaddr=127.0.0.1"
    rig = write_rig(tmp_path, {"guest": {"kind": "stream", "file": "rtp.sdp"}})
    with Room(program, rig, record=False) as room, daemon(*FFMPEG, *tone.split(), "-sdp_file", tmp_path / "sent", url):
        cause = "has 1 channel at 4000 Hz, and a source may have 32 at 8 to 192 kHz"
        assert not room.until(lambda now: cause in now["guest"]["path"])["guest"]["connected"]


@pytest.mark.slow
def test_srt_and_rtp_lock_through_loss_and_jitter_and_reconnect(program, tmp_path):
    srt_port, rtp_port = free_port(), free_port()
    session = f"v=0\nc=IN IP4 127.0.0.1\nm=audio {rtp_port} RTP/AVP 97\na=rtpmap:97 L24/48000/1\n"
    (tmp_path / "rtp.sdp").write_text(session, newline="\r\n")
    save(tmp_path / "desk.wav", recorded(0, 0, seconds=38), "-c:a pcm_f32le")
    sources = {
        "desk": {"kind": "file", "file": "desk.wav"},
        "srt": {"kind": "stream", "url": f"srt://127.0.0.1:{srt_port}?mode=listener&passphrase={PASSPHRASE}"},
        "rtp": {"kind": "stream", "file": "rtp.sdp"},
    }
    # The sender's picture and sound are encoded beforehand, so that it starts on time.
    picture = "-f lavfi -i testsrc=size=64x48:rate=10:duration=38 -c:v libx264 -g 5 -bf 0 -pix_fmt yuv420p"
    save(tmp_path / "srt.mkv", recorded(0, 70, seconds=38), f"{picture} -c:a aac -b:a 192k")
    save(tmp_path / "rtp.wav", recorded(0, -45, seconds=38), "-c:a pcm_s24le")

    with contextlib.ExitStack() as stack:
        srt_relay = stack.enter_context(Relay(srt_port, loss=0.05, jitter_s=0.03))
        rtp_relay = stack.enter_context(Relay(rtp_port, loss=0.01, jitter_s=0.02))
        room = stack.enter_context(Room(program, write_rig(tmp_path, sources, 'reference = "desk"\ndelay_ms = 1200')))

        def send(file, *options):
            return stack.enter_context(
                daemon(*FFMPEG, "-re", "-ss", room.now_s() + 0.5, "-i", tmp_path / file, *options)
            )

        def send_srt():
            url = f"srt://127.0.0.1:{srt_relay.port}?latency=250000&passphrase={PASSPHRASE}"
            return send("srt.mkv", "-c", "copy", "-f", "mpegts", url)

        sender = send_srt()
        rtp_url = f"rtp://127.0.0.1:{rtp_relay.port}?localaddr=127.0.0.1&rtcpport={rtp_relay.port}"
        send("rtp.wav", "-c:a", "pcm_s24be", "-f", "rtp", "-payload_type", 97, "-sdp_file", tmp_path / "sent", rtp_url)
        locked = room.settle("sound", "srt", "rtp")
        steady = room.sources()

        sender.kill()
        room.until(lambda now: not now["srt"]["connected"])
        send_srt()
        room.until(lambda now: now["srt"]["in_gap"])
        again = room.settle("sound", "srt", after_s=0.5)
        room.finish()

    assert srt_relay.lost > 10
    for name, ppm in [("srt", 70), ("rtp", -45)]:
        assert steady[name]["drift_ppm"] == pytest.approx(ppm, abs=3)
        assert room.error_us(name, "desk", locked) < LOCKED_US
        assert room.error_us(name, "desk", again) < LOCKED_US
    assert (steady["srt"]["width"], steady["srt"]["height"]) == (64, 48)
    assert room.last["srt"]["pictures"] > steady["srt"]["pictures"] > 20
    assert rtp_relay.lost / 3 < room.last["rtp"]["gap_count"]  # RTP sends nothing twice.
    assert "SRT." not in room.log  # The library's own chatter.
    assert PASSPHRASE not in room.log + "".join(path.read_text() for path in room.out.glob("*.json"))
