"""Whether the container serves HTTPS, and the certificate that it makes for that."""

import os
import subprocess

from as_user import chosen_ids, refuse

_ANSWERS = {
    "": False,
    "false": False,
    "no": False,
    "0": False,
    "true": True,
    "yes": True,
    "1": True,
}
_REQUEST = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 "
    "-subj /CN=dedupd -addext extendedKeyUsage=serverAuth "
    # Whoever trusts it must not thereby trust all that its key might sign.
    "-addext basicConstraints=critical,CA:FALSE"
)


def is_turned_off() -> bool:
    if (answer := os.environ.get("PLAIN_HTTP", "").lower()) not in _ANSWERS:
        refuse("set PLAIN_HTTP to true or false")
    return _ANSWERS[answer]


def own_certificate(folder: str, hosts: list[str]) -> tuple[str, str]:
    """The paths of the certificate and its key. They are made if either is missing."""
    certificate, key = os.path.join(folder, "certificate.pem"), os.path.join(folder, "key.pem")
    if not (os.path.exists(certificate) and os.path.exists(key)):
        names = ",".join(map(_alternative_name, ("localhost", "127.0.0.1", *hosts)))
        command = [*_REQUEST.split(), "-addext", f"subjectAltName={names}"]
        command += ["-keyout", key + ".new", "-out", certificate]
        user, groups = chosen_ids() if os.geteuid() == 0 else (None, [None])
        os.makedirs(folder, 0o700, exist_ok=True)
        if os.path.exists(key):  # it gets its name last, so a start that is cut short has none
            os.remove(key)
        made = subprocess.run(
            command, user=user, group=groups[0], umask=0o077, capture_output=True, text=True
        )
        if made.returncode:
            refuse(f"cannot make a certificate in {folder}: {made.stderr.strip()}")
        os.rename(key + ".new", key)
    return certificate, key


def _alternative_name(host: str) -> str:
    is_an_address = ":" in host or host.replace(".", "").isdecimal()
    return f"{'IP' if is_an_address else 'DNS'}:{host}"
