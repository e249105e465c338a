"""A proxy that makes a local store seem far away: python delay.py http://127.0.0.1:PORT [SECONDS]

It listens on loopback, and holds each request back. As a program it prints its URL, and on each
SIGUSR1 the counts since the last one. In a benchmark:

    with Delay(env["S3_ENDPOINT"], 0.030) as proxy:
        run([..., "--s3-endpoint", proxy.url], out, env)
        counts = proxy.take()
"""

import contextlib
import signal
import socket
import sys
import threading
import time
from collections import Counter
from typing import NamedTuple, Self
from urllib.parse import urlsplit

METHODS = (b"GET ", b"HEAD ", b"PUT ", b"POST ", b"DELETE ")


class Counts(NamedTuple):
    requests: int
    most_in_flight: int
    downloaded: int
    by_method: dict[str, int]


class Delay:
    """seconds is added to each request, and rate is the most bytes a second that one connection downloads.

    Both may be changed between jobs. A request is in flight until the first byte of its response.
    """

    def __init__(self, endpoint: str, seconds: float = 0.030, rate: float | None = None) -> None:
        self.seconds, self.rate = seconds, rate
        target = urlsplit(endpoint)
        self._target = (target.hostname, target.port or 80)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = threading.Lock()
        self._waiting: set[socket.socket] = set()
        self._methods: Counter[str] = Counter()
        self._most = self._downloaded = 0

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def take(self) -> Counts:
        """The counts since the last call."""
        with self._lock:
            counts = Counts(self._methods.total(), self._most, self._downloaded, dict(self._methods))
            self._methods.clear()
            self._most = self._downloaded = 0
        return counts

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            responses = threading.Thread(target=self._responses, args=(server, client), daemon=True)
            responses.start()
            with contextlib.suppress(OSError):
                self._requests(client, server)
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
            responses.join()
            with self._lock:
                self._waiting.discard(client)

    def _requests(self, client: socket.socket, server: socket.socket) -> None:
        buffer = bytearray(256 << 10)
        while size := client.recv_into(buffer):
            # Clients send a request only after the last one's response, so there is no need to parse bodies.
            if client not in self._waiting and buffer.startswith(METHODS, 0, size):
                with self._lock:
                    self._waiting.add(client)
                    self._methods[buffer[: buffer.index(b" ")].decode()] += 1
                    self._most = max(self._most, len(self._waiting))
                time.sleep(self.seconds)
            server.sendall(memoryview(buffer)[:size])

    def _responses(self, server: socket.socket, client: socket.socket) -> None:
        buffer = bytearray(256 << 10)
        with contextlib.suppress(OSError):
            while size := server.recv_into(buffer):
                with self._lock:
                    self._downloaded += size
                    if not buffer.startswith(b"HTTP/1.1 100", 0, size):
                        self._waiting.discard(client)
                client.sendall(memoryview(buffer)[:size])
                if self.rate:
                    time.sleep(size / self.rate)
            client.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    with Delay(sys.argv[1], *map(float, sys.argv[2:])) as proxy:
        signal.signal(signal.SIGUSR1, lambda *_: print(proxy.take(), flush=True))
        print(proxy.url, flush=True)
        while True:
            signal.pause()
