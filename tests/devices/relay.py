"""A bad network between two ports on loopback."""

import contextlib
import heapq
import random
import select
import socket
import threading
import time


def free_port() -> int:
    """An even one, with the next free too, as RTP needs."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
            first.bind(("127.0.0.1", 0))
            port = first.getsockname()[1]
            try:
                second.bind(("127.0.0.1", port ^ 1))
            except OSError:
                continue
            return port & ~1


class Relay(threading.Thread):
    """Passes UDP both ways. It loses some datagrams, repeats others, and reorders by delaying each apart."""

    def __init__(self, to_port: int, loss: float, jitter_s: float, seed=1):
        super().__init__()
        self.port = free_port()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", self.port))
        self.receiver = ("127.0.0.1", to_port)
        self.loss, self.jitter_s, self.random = loss, jitter_s, random.Random(seed)
        self.lost = 0
        self.running = True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *problem):
        self.running = False
        self.join()
        self.socket.close()

    def run(self):
        sender, on_the_way = None, []
        while self.running:
            wait_s = max(0, on_the_way[0][0] - time.monotonic()) if on_the_way else 0.1
            if select.select([self.socket], [], [], wait_s)[0]:
                data, source = self.socket.recvfrom(2048)
                sender = sender if source == self.receiver else source
                (copies,) = self.random.choices([0, 1, 2], [self.loss, 1 - self.loss, 0.02])
                self.lost += copies == 0
                for _ in range(copies):
                    due_s = time.monotonic() + self.random.uniform(0, self.jitter_s)
                    heapq.heappush(on_the_way, (due_s, data, sender if source == self.receiver else self.receiver))
            while on_the_way and on_the_way[0][0] <= time.monotonic():
                self.socket.sendto(*heapq.heappop(on_the_way)[1:])


class Line(threading.Thread):
    """Passes one TCP connection at a time, until it is told to break."""

    def __init__(self, to_port: int):
        super().__init__(daemon=True)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.to_port = self.listener.getsockname()[1], to_port
        self.broken_until_s = 0
        self.lost_bytes = 0
        self.start()

    def break_for(self, seconds: float):
        self.broken_until_s = time.monotonic() + seconds

    def run(self):
        while True:
            near, _ = self.listener.accept()
            with near, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.to_port)) as far:
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                    if time.monotonic() < self.broken_until_s:
                        self.lost_bytes += len(data)
                        break
                    (far if ready is near else near).sendall(data)
