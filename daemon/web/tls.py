"""The files in `http.certificate` and `http.key`."""

import hashlib
import re
import ssl
from pathlib import Path
from typing import NoReturn

from dedupd.daemon.settings import HttpSettings
from dedupd.index.errors import DedupdError

_CERTIFICATE = re.compile("-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)


def check(http: HttpSettings) -> None:
    """Load them as the server will, which could not say what is wrong."""
    if not (http.certificate or http.key):
        return
    if not (http.certificate and http.key):
        raise DedupdError("HTTPS needs both http.certificate and http.key; set the other too")
    fingerprint(http.certificate)
    if "PRIVATE KEY-----" not in _read(http.key, "http.key"):
        raise DedupdError(f"http.key {http.key} holds no private key in PEM format")

    def refuse_password() -> NoReturn:
        raise DedupdError(f"http.key {http.key} is locked by a password; save it without one")

    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(http.certificate, http.key, refuse_password)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise DedupdError(f"http.key {http.key} is not the key of {http.certificate}") from None
        cause = (error.reason or "one of them is damaged").lower().replace("_", " ")
        raise DedupdError(f"cannot use {http.certificate} with {http.key}: {cause}") from None


def fingerprint(certificate: str) -> str:
    """Of the first in the file, which is the server's own. It is SHA-256, as browsers show it."""
    first = _CERTIFICATE.search(_read(certificate, "http.certificate"))
    try:
        encoded = ssl.PEM_cert_to_DER_cert(first[0] if first else "")
    except ValueError:
        problem = f"http.certificate {certificate} holds no certificate in PEM format"
        raise DedupdError(problem) from None
    return hashlib.sha256(encoded).digest().hex(":").upper()


def _read(path: str, setting: str) -> str:
    try:
        return Path(path).read_text("ascii", "replace")
    except OSError as error:
        raise DedupdError(f"cannot read {setting} {path}: {error.strerror}") from None
