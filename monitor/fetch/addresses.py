"""Which addresses a URL that the operator did not write may reach. Pure: no DNS, no sockets."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

Address = IPv4Address | IPv6Address

PRIVATE_ADDRESS = (
    "this is a private address; to allow it, start the service with `monitor serve --allow-private`"
    " or set fetch.allow_private: true"
)

# Spelled out because `is_global` answers differently from one Python release to the next.
_NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT, Tailscale, Alibaba Cloud's metadata service
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host services
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # Teredo and other protocol assignments
        "2001:db8::/32",
        "3fff::/20",
    )
)
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether `address` is on the public internet. A name is not an address: resolve it first."""
    parsed = parse_address(address)
    if parsed is None or (parsed.version == 6 and parsed not in _GLOBAL_UNICAST):
        return False
    return not any(parsed in network for network in _NOT_PUBLIC)


def parse_address(host: str) -> Address | None:
    """Where packets for `host` end up, in any spelling that resolvers accept. None for a name."""
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host.removesuffix(".")))  # also 0x7f.1 and 2130706433
    try:
        address = ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return None
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
