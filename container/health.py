#!/opt/dedupd/bin/python
"""The health check: exit 0 only if the daemon's loop is turning and its page answers.

It listens for the next of the pings that the loop sends to systemd's watchdog. While no check
listens, they go nowhere, so nothing is written to a disk that may be asleep.
"""

import http.client
import os
import socket
import ssl
import sys
import time

import https

_PING_SECONDS, _PATIENCE_SECONDS = 3, 15


def _socket_name() -> str:
    """Containers on the host's network share such names, so each state has its own."""
    state = os.stat("/state")
    return f"dedupd-health-{state.st_dev}-{state.st_ino}"


def daemon_environment() -> dict[str, str]:
    timeout = 3 * _PING_SECONDS * 10**6  # the daemon pings three times within it
    return {"NOTIFY_SOCKET": "@" + _socket_name(), "WATCHDOG_USEC": str(timeout)}


def _await_ping() -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind("\0" + _socket_name())
        while (left := deadline - time.monotonic()) > 0:
            channel.settimeout(left)
            if b"WATCHDOG=1" in channel.recv(4096).splitlines():
                return
    raise TimeoutError("timed out")


def _ask_page(listen: str) -> None:
    """Being refused for want of the token is an answer too."""
    address = listen.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")
    if https.is_turned_off():
        connection = http.client.HTTPConnection(address, timeout=_PATIENCE_SECONDS)
    else:  # the certificate need not name this address, and no secret is sent
        anyone = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        anyone.check_hostname, anyone.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(address, timeout=_PATIENCE_SECONDS, context=anyone)
    connection.request("GET", "/")
    if (status := connection.getresponse().status) >= 500:
        raise OSError(f"status {status}")


def main() -> None:
    try:
        _await_ping()
    except OSError as error:
        sys.exit(f"the daemon is down or stuck: {error}")
    try:
        if listen := os.environ.get("DEDUPD_HTTP__LISTEN"):
            _ask_page(listen)
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"the page does not answer: {error}")


if __name__ == "__main__":
    main()
