"""A SOCKS5 proxy that lives for one visit. Every connection of the page goes through it.

The browser sends it names, so the address that is checked is the one that is dialled.
"""

import socket
import struct
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from monitor.domain.errors import FetchError
from monitor.fetch.addresses import PRIVATE_ADDRESS
from monitor.fetch.failures import RequestError, cause_of
from monitor.fetch.request import Deadline

Dial = Callable[[str, int], socket.socket]

_MOST_CONNECTIONS = 128
_CHUNK = 65536
_NO_LOGIN = b"\x05\x00"
_GRANTED, _DENIED = (b"\x05%c\x00\x01" % code + bytes(6) for code in (0, 2))


class Gate:
    def __init__(self, dial: Dial, deadline: Deadline, address: str, peers: Collection[str]):
        """Listens on `address`, and serves only `peers`."""
        self.failures: dict[tuple[str, int], str] = {}
        self._dial, self._deadline, self._peers = dial, deadline, peers
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self._listener = socket.create_server((address, 0), family=family)
        self.url = f"socks5://{netloc(address, self._listener.getsockname()[1])}"
        self._open = {self._listener}
        self._is_closed = False
        self._lock = threading.Lock()
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        threading.Thread(target=self._accept, name="gate", daemon=True).start()

    def refusals(self) -> str:
        hosts = [netloc(*to) for to, why in self.failures.copy().items() if why == PRIVATE_ADDRESS]
        if not hosts:
            return ""
        return (
            f" The page was kept from private addresses ({', '.join(sorted(hosts)[:3])});"
            " to allow them, use `monitor serve --allow-private` or fetch.allow_private: true."
        )

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for connection in self._open:
                _hang_up(connection)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while self._room.acquire():
                client, (peer, *_) = self._listener.accept()
                serve = threading.Thread(target=self._serve, args=(client, peer), daemon=True)
                serve.start()

    def _serve(self, client: socket.socket, peer: str) -> None:
        try:
            with suppress(OSError, ValueError):
                if peer in self._peers:
                    self._hold(client)
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._connect(client, *_read_destination(client))
        finally:
            self._let_go(client)
            self._room.release()

    def _connect(self, client: socket.socket, host: str, port: int) -> None:
        try:
            server = self._dial(host, port)
        except (RequestError, FetchError, OSError) as error:
            self.failures[host, port] = (
                str(error) if isinstance(error, FetchError) else cause_of(error)
            )
            client.sendall(_DENIED)
            return
        try:
            self._hold(server)
            client.sendall(_GRANTED)
            back = threading.Thread(target=_pump, args=(server, client), daemon=True)
            back.start()
            _pump(client, server)
            back.join()
        finally:
            self._let_go(server)

    def _hold(self, connection: socket.socket) -> None:
        with self._lock:
            if self._is_closed:
                raise ConnectionAbortedError
            connection.settimeout(self._deadline.left())
            self._open.add(connection)

    def _let_go(self, connection: socket.socket) -> None:
        with self._lock:
            self._open.discard(connection)
            connection.close()


def netloc(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def receive(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := connection.recv(size - len(data))):
            raise ConnectionResetError
        data += more
    return data


def read_socks_address(connection: socket.socket, kind: int) -> tuple[str, int]:
    if kind == 3:
        host = receive(connection, receive(connection, 1)[0]).decode("ascii").strip("[]")
    else:
        family, size = (socket.AF_INET, 4) if kind == 1 else (socket.AF_INET6, 16)
        host = socket.inet_ntop(family, receive(connection, size))
    return host, struct.unpack("!H", receive(connection, 2))[0]


def _read_destination(client: socket.socket) -> tuple[str, int]:
    receive(client, receive(client, 2)[1])
    client.sendall(_NO_LOGIN)
    version, command, _, kind = receive(client, 4)
    if (version, command) != (5, 1):
        raise ValueError("not a SOCKS5 request to connect")
    return read_socks_address(client, kind)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(_CHUNK):
            sink.sendall(data)
    _hang_up(sink)


def _hang_up(connection: socket.socket) -> None:
    """Unlike closing, this wakes a thread that is waiting on the socket."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
