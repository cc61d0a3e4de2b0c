"""A sender written from docs/devices.md alone."""

import http.client
import ssl
import struct
import urllib.parse

import numpy as np

ANY_CERTIFICATE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
ANY_CERTIFICATE.check_hostname = False
ANY_CERTIFICATE.verify_mode = ssl.CERT_NONE


def text(words: str) -> bytes:
    return bytes([len(words.encode())]) + words.encode()


def greeting(name: str, sent_s: float, session=1, phone=False) -> bytes:
    device = text("default") + b"\0\1" + text("a test")
    return b"FLN\1" + struct.pack("<BQdd", phone, session, sent_s, 0) + text(name) + b"\1" + device


def packet(kind: int, sequence: int, content: bytes) -> bytes:
    return struct.pack("<IBQBI", 14 + len(content), kind, sequence, 0, 0) + content


def sound(sequence: int, frame: int, captured_s: float, samples: np.ndarray, rate=48000) -> bytes:
    return packet(0, sequence, struct.pack("<qdIBB", frame, captured_s, rate, 1, 0) + np.float32(samples).tobytes())


def call(sequence: int, heard_s: float, call_s: float) -> bytes:
    return packet(2, sequence, struct.pack("<ddd", heard_s, call_s, 1000))


class Peer:
    def __init__(self, url: str):
        parts = urllib.parse.urlsplit(url)
        self.target = f"{parts.path}?{parts.query}"
        self.connection = http.client.HTTPSConnection(parts.netloc, context=ANY_CERTIFICATE, timeout=60)

    def request(self, body: bytes | None = None, headers=None) -> tuple[int, bytes]:
        self.connection.request("GET" if body is None else "POST", self.target, body, headers or {})
        response = self.connection.getresponse()
        return response.status, response.read()

    def send(self, message: bytes) -> dict:
        status, reply = self.request(message)
        assert (status, reply[:4]) == (200, b"FLN\1"), reply
        acknowledged, _, _, _, admitted, size = struct.unpack_from("<QBIBBB", reply, 4)
        source, words = reply[20 : 20 + size].decode(), reply[21 + size :].decode()
        return {"acknowledged": acknowledged, "admitted": bool(admitted), "source": source, "words": words}
