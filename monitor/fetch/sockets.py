"""The sockets under httpcore: every wait ends at the deadline, and every address is checked."""

import re
import select
import socket
import ssl
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import httpcore

from monitor.fetch.addresses import PRIVATE_ADDRESS, is_public
from monitor.fetch.certificates import CertificateError
from monitor.fetch.failures import NOT_HTTP, RequestError, cause_of
from monitor.fetch.request import Deadline
from monitor.fetch.resolver import resolve
from monitor.fetch.sloppy import tidy_head

T = TypeVar("T")

_READ_SIZE = 65536
_SECONDS_PER_ADDRESS = 5.0
_LONGEST_HEAD = 256 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")


@dataclass
class Exchange:
    """One request and its reply. httpcore's own time-outs start again with every read."""

    deadline: Deadline
    opened: socket.socket | None = None
    reused: bool = False
    is_over: bool = False


exchange: ContextVar[Exchange] = ContextVar("exchange")


class Network(httpcore.NetworkBackend):
    def __init__(self, *, public_only: bool, proxy_scheme: str | None) -> None:
        self._public_only, self._proxy_scheme = public_only, proxy_scheme

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        current = exchange.get()
        if self._proxy_scheme:
            current.opened = dial_proxy(host, port, current.deadline)
        else:
            current.opened = dial(host, port, current.deadline, public_only=self._public_only)
        return _Replies(_TcpStream(current.opened), to_tls_proxy=self._proxy_scheme == "https")


def dial_proxy(host: str, port: int, deadline: Deadline) -> socket.socket:
    """The proxy is the operator's own, and may be private."""
    try:
        return dial(host, port, deadline, public_only=False)
    except OSError as error:
        raise RequestError(f"the proxy cannot be reached: {cause_of(error)}") from None


def dial(host: str, port: int, deadline: Deadline, *, public_only: bool) -> socket.socket:
    addresses = resolve(host, deadline)
    if public_only and not (addresses := list(filter(is_public, addresses))):
        raise RequestError(PRIVATE_ADDRESS)
    refusal = None
    for address in addresses[:-1]:
        wait = min(deadline.left() / 2, _SECONDS_PER_ADDRESS)
        try:
            return _connect(address, port, wait)
        except ConnectionRefusedError as error:
            refusal = error
        except OSError:
            continue
    try:
        return _connect(addresses[-1], port, deadline.left())
    except OSError as error:
        # A refusal says more than "network is unreachable" from a machine without IPv6.
        raise refusal or error from None


def _connect(address: str, port: int, timeout: float) -> socket.socket:
    connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        connection.settimeout(timeout)
        connection.connect((address, port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except BaseException:
        connection.close()
        raise
    return connection


class _Replies(httpcore.NetworkStream):
    """What httpcore reads: heads that it can parse, and no reply's surplus as the next one."""

    def __init__(self, inner: httpcore.NetworkStream, *, to_tls_proxy: bool = False) -> None:
        self._inner, self._to_tls_proxy = inner, to_tls_proxy
        self._exchange = exchange.get()
        self._held = b""
        self._awaits_head = False

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if (current := exchange.get()) is not self._exchange:
            self._exchange, current.reused = current, True
        self._awaits_head = True
        self._inner.write(buffer)

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data, self._held = self._held or self._inner.read(max_bytes), b""
        if self._awaits_head:
            return self._read_head(data)
        # The last byte waits until it is asked for. If it never is, the server sent too much.
        if len(data) > 1:
            data, self._held = data[:-1], data[-1:]
        return data

    def _read_head(self, data: bytes) -> bytes:
        size = searched = 0
        while True:
            size, data = size + len(data) - searched, data.lstrip()
            if not b"HTTP/".startswith(data[:5].upper()):
                return data  # from a SOCKS proxy, or else for httpcore to refuse
            if end := _END_OF_HEAD.search(data, max(searched - 2, 0), _LONGEST_HEAD):
                break
            if size > _LONGEST_HEAD:
                raise RequestError(NOT_HTTP)
            if not (more := self._inner.read(_READ_SIZE)):
                return b""
            searched, data = len(data), data + more
        status, head = tidy_head(data[: end.end()])
        self._held, self._awaits_head = data[end.end() :], status < 200
        return head

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        host = (server_hostname or "").strip("[].")
        return _Replies(_TlsStream(self._inner, ssl_context, host, is_proxy=self._to_tls_proxy))

    def close(self) -> None:
        self._inner.close()

    def get_extra_info(self, info: str) -> Any:
        """The pool closes an idle connection that is readable, even as another thread takes it."""
        if info != "is_readable":
            return None
        last = self._exchange
        is_readable = last.is_over and bool(self._held or self._inner.get_extra_info(info))
        return is_readable and last is self._exchange


class _TcpStream(httpcore.NetworkStream):
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._socket.settimeout(exchange.get().deadline.left())
        return self._socket.recv(max_bytes)

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not buffer:
            return
        self._socket.settimeout(exchange.get().deadline.left())
        try:
            self._socket.sendall(buffer)
        except ConnectionError:
            # A server may answer, say with 413, and hang up early. The next read tells.
            return

    def close(self) -> None:
        self._socket.close()

    def get_extra_info(self, info: str) -> Any:
        if self._socket.fileno() < 0:
            return True
        if not hasattr(select, "poll"):
            return bool(select.select([self._socket], [], [], 0)[0])
        poll = select.poll()  # select() fails on descriptors above 1023
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))


class _TlsStream(httpcore.NetworkStream):
    """TLS over any stream, so that a tunnel through an https proxy keeps the deadline too."""

    def __init__(
        self,
        inner: httpcore.NetworkStream,
        context: ssl.SSLContext,
        hostname: str,
        *,
        is_proxy: bool,
    ) -> None:
        self._inner = inner
        self._incoming = ssl.MemoryBIO()
        self._outgoing = ssl.MemoryBIO()
        try:
            self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=hostname)
        except ValueError:
            raise RequestError("the host name is not valid") from None
        try:
            self._run(self._tls.do_handshake)
        except ssl.SSLCertVerificationError as error:
            raise CertificateError(error, self._tls, is_proxy=is_proxy) from None

    def _run(self, step: Callable[..., T], *arguments: Any) -> T:
        while True:
            try:
                result = step(*arguments)
            except ssl.SSLWantReadError:
                self._inner.write(self._outgoing.read())
                if received := self._inner.read(_READ_SIZE):
                    self._incoming.write(received)
                else:
                    self._incoming.write_eof()
            else:
                self._inner.write(self._outgoing.read())
                return result

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            return self._run(self._tls.read, max_bytes)
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            # Many servers close without notice. HTTP's framing shows whether anything is missing.
            return b""

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        rest = memoryview(buffer)
        while rest:
            rest = rest[self._run(self._tls.write, rest) :]

    def close(self) -> None:
        self._inner.close()

    def get_extra_info(self, info: str) -> Any:
        return self._incoming.pending or self._tls.pending() or self._inner.get_extra_info(info)
