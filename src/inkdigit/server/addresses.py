"""Where the server listens, and the addresses at which other devices reach it."""

import socket
from ipaddress import ip_address

import psutil

from inkdigit.errors import InkdigitError


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise InkdigitError(f"Cannot listen on {host} port {port}: {reason}. Try another --port or --host.") from None
    # Otherwise a short answer would wait for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def reachable_hosts(host: str, listener: socket.socket) -> list[str]:
    """For 0.0.0.0, this computer's own name for itself, and then its address on each network."""
    if not ip_address(listener.getsockname()[0]).is_unspecified:
        return [host]
    working = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    addresses = {
        ip_address(each.address)
        for name, own in psutil.net_if_addrs().items()
        for each in own
        if name in working and each.family == listener.family
    }
    others = [str(x) for x in addresses if not (x.is_loopback or x.is_link_local)]
    # Home and school networks come first. Docker and virtual machines mostly take 172.
    others.sort(key=lambda x: (not x.startswith("192.168."), not x.startswith("10."), x))
    return ["::1" if listener.family == socket.AF_INET6 else "127.0.0.1", *others]
