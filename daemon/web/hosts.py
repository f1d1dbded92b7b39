"""Which names a browser may know this server by.

Any site can point its own name at this machine, and so have the browser take the two for one
origin. It cannot do that with an address, or with a name that public DNS does not serve.
"""

import ipaddress
import socket
from urllib.parse import urlsplit

from dedupd.daemon.settings import HttpSettings, address_of

_LOCAL = (".localhost", ".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal")


def name_in(host_header: str) -> str:
    try:
        return (urlsplit("//" + host_header).hostname or "").rstrip(".")
    except ValueError:
        return ""


def own_names(settings: HttpSettings) -> set[str]:
    listening = [address_of(settings.listen)[0]] if settings.listen else []
    return {name.lower() for name in (*settings.hosts, *listening, socket.gethostname())}


def is_local(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return bool(name) and ("." not in name or name.endswith(_LOCAL))
    return True
