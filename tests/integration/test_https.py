"""`http.certificate` and `http.key`."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from pictures import put
from serving import Client, certify, free_port
from systems import ask_to_stop, kill_with_children, only_on_linux
from world import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")

_CONTAINER = Path(__file__).parents[2] / "container"
# What only the image has is replaced: its paths, its volumes and the socket of its health check.
_START = """
import sys, as_user, health, start
start._STATE, as_user._DEDUPD, *arguments = sys.argv[1:]
start.Mounts.point_of = lambda self, folder: folder
health.daemon_environment = dict
start.main(arguments)
"""


def openssl(*args):
    return subprocess.run(["openssl", *args], check=True, capture_output=True, text=True).stdout


def test_the_daemon_serves_only_https_and_prints_the_fingerprint(world):
    (certificate, key), port = certify(world.base / "tls"), free_port()
    fingerprint = openssl("x509", "-in", certificate, "-noout", "-fingerprint", "-sha256")
    issuer, _ = certify(world.base / "issuer")
    certificate.write_text("a note\n" + certificate.read_text("utf-8") + issuer.read_text("utf-8"))
    world.configure(http__listen=f"127.0.0.1:{port}", http__certificate=certificate, http__key=key)
    with world.daemon():
        token = (world.state / "token").read_text("utf-8").strip()
        call = Client(port, token, certificate=certificate)
        assert call("GET", "/api/status").json["running"]
        cookie = call("POST", "/session", token, {"X-Dedupd-Page": "1"}).headers["Set-Cookie"]
        assert cookie.startswith("__Secure-") and "; Secure" in cookie
        assert call("GET", "/", headers={"Cookie": cookie.partition(";")[0]}).status == 200
        with pytest.raises(ConnectionError):
            Client(port, token)("GET", "/api/status")
        with world.review() as link:  # which only this machine can reach
            assert Client(urlsplit(link).port, token)("GET", "/api/status").status == 200
    assert f"serving on https://127.0.0.1:{port}" in world.output()
    assert fingerprint.partition("=")[2].strip() in world.output()


def test_a_file_that_cannot_be_used_is_named_before_the_daemon_starts(world):
    certificate, key = certify(folder := world.base / "tls")
    locked, cut = folder / "locked.pem", folder / "cut.pem"
    openssl("pkey", "-in", key, "-aes128", "-passout", "pass:secret", "-out", locked)
    lines = certificate.read_text("utf-8").splitlines(keepends=True)
    cut.write_text("".join(lines[:3] + lines[-1:]))
    for its_certificate, its_key, words in [
        (certificate, None, "needs both"),
        (None, key, "needs both"),
        (folder / "absent.pem", key, f"cannot read http.certificate {folder / 'absent.pem'}"),
        (certificate, folder, f"cannot read http.key {folder}"),
        (key, certificate, "holds no certificate"),
        (certificate, certificate, "holds no private key"),
        (certificate, certify(world.base / "other")[1], "is not the key of"),
        (certificate, certify(world.base / "rsa", "rsa:2048")[1], "is not the key of"),
        (certificate, locked, "locked by a password"),
        (cut, key, "is damaged"),
    ]:
        given = {"http__certificate": its_certificate, "http__key": its_key}
        world.configure(http__listen="127.0.0.1:0", **{k: v for k, v in given.items() if v})
        assert words in world.cli("run", "--once", world.root, code=2).err


@contextmanager
def container(world, port, **settings):
    """The container's start script, on the world's folders. Yields what it has printed."""
    world.configure(http__listen=f"127.0.0.1:{port}")
    config = put(world.base / "config/dedupd/config.toml", world.config.read_bytes())
    settings |= {"PUID": str(os.getuid()), "PGID": str(os.getgid())}
    env = os.environ | settings | {"XDG_CONFIG_HOME": str(config.parents[1])}
    dedupd = Path(sysconfig.get_path("scripts"), "dedupd")
    command = [sys.executable, "-c", _START, world.state, dedupd, "run", world.root]
    with open(world.base / "daemon.out", "wb") as out:
        process = subprocess.Popen(command, cwd=_CONTAINER, env=env, stdout=out, stderr=out)
    try:
        wait_until(lambda: world.is_idle() or process.poll() is not None)
        assert process.poll() is None, world.output()
        yield world.output()
        ask_to_stop(process)
        assert process.wait(60) == 0, world.output()
    finally:
        kill_with_children(process)


@only_on_linux("the container is Linux")
def test_the_containers_start_script_serves_https_unless_it_is_told_not_to(world):
    port, certificate = free_port(), world.state / "certificate.pem"

    def is_running(**trusting):
        token = (world.state / "token").read_text("utf-8").strip()
        return Client(port, token, **trusting)("GET", "/api/status").json["running"]

    with container(world, port, PLAIN_HTTP="true") as said:
        assert is_running() and f"serving on http://127.0.0.1:{port}" in said
    assert not certificate.exists() and "fingerprint" not in said
    printed = set()
    for _ in range(2):
        with container(world, port) as said:
            assert is_running(certificate=certificate)
            printed.update(re.findall(r"SHA-256 fingerprint: (\S+)", said) or [None])
    real = openssl("x509", "-in", certificate, "-noout", "-fingerprint", "-sha256")
    assert printed == {real.partition("=")[2].strip()}
    with container(world, port, PLAIN_HTTP="true"):
        assert is_running()


@only_on_linux("the container is Linux")
def test_the_container_makes_its_certificate_once_and_the_daemon_serves_it(world, monkeypatch):
    monkeypatch.syspath_prepend(_CONTAINER)
    https, port = import_module("https"), free_port()
    monkeypatch.setenv("PUID", str(os.getuid()))
    monkeypatch.setenv("PGID", str(os.getgid()))
    folder, hosts = str(world.base / "tls"), ["nas.example.org", "192.0.2.1"]
    certificate, key = https.own_certificate(folder, hosts)
    made = openssl("x509", "-in", certificate, "-text")
    assert "DNS:nas.example.org, IP Address:192.0.2.1" in made
    assert os.stat(key).st_mode & 0o077 == 0
    assert https.own_certificate(folder, hosts) == (certificate, key)
    assert openssl("x509", "-in", certificate, "-text") == made
    world.configure(http__listen=f"127.0.0.1:{port}", http__certificate=certificate, http__key=key)
    with world.daemon():
        token = (world.state / "token").read_text("utf-8").strip()
        assert Client(port, token, certificate=certificate)("GET", "/api/status").json["running"]

    for answer, is_plain in {"": False, "false": False, "True": True}.items():
        monkeypatch.setenv("PLAIN_HTTP", answer)
        assert https.is_turned_off() is is_plain
    monkeypatch.setenv("PLAIN_HTTP", "perhaps")
    with pytest.raises(SystemExit):
        https.is_turned_off()
