#!/usr/bin/env python3
"""Build the image without an engine or a registry, and use it as a NAS owner would.

Needs root, Pillow, and Debian's buildah and mmdebstrap. A Debian made by mmdebstrap stands in
for the base image. Buildah's chroot isolation shares the host's processes and network.
"""

import argparse
import hashlib
import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image

CHECKOUT = Path(__file__).resolve().parent.parent
USER, GROUP, OTHER_USER = 1026, 100, 1027
OWNER = {"PUID": USER, "PGID": f"{GROUP},101"}
CAPTURED = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


class Buildah:
    """Buildah, with a store of its own."""

    def __init__(self, store):
        places = "--root", store / "images", "--runroot", store / "run"
        self.command = ["buildah", "--storage-driver=vfs", *places]

    def __call__(self, *args):
        done = subprocess.run([*self.command, *args], text=True, **CAPTURED)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def build(self, base_tar):
        if not base_tar.exists():
            subprocess.run(["mmdebstrap", "-q", "--variant=apt", "bookworm", base_tar], check=True)
        base = self("from", "scratch")
        self("add", base, base_tar, "/")
        self("commit", "--rm", base, "base")
        # The build trusts what this machine trusts, as it must behind a proxy.
        trusted = f"{ssl.get_default_verify_paths().cafile}:/usr/local/share/ca-certificates/a.crt"
        options = "--format=docker", "--pull-never", "--build-arg=BASE=base", f"-v={trusted}:ro"
        self("bud", *options, "-t=dedupd", "-f", CHECKOUT / "container/Containerfile", CHECKOUT)


class Container:
    """A new container of the image, started as the image itself says."""

    def __init__(self, buildah, port):
        self._buildah, self.port = buildah, port
        self._name = buildah("from", "--pull-never", "dedupd")
        config = json.loads(buildah("inspect", "--type=image", "dedupd"))["Docker"]["config"]
        self.entry, self._health = config["Entrypoint"], config["Healthcheck"]["Test"][1:]
        self.mounts, self.environment, self.options = {}, {}, []
        self.first_words = ""

    def _line(self, command):
        environment = {"DEDUPD_HTTP__LISTEN": f"127.0.0.1:{self.port}"} | self.environment
        options = [f"--env={name}={value}" for name, value in environment.items()]
        options += [f"--volume={source}:{target}" for target, source in self.mounts.items()]
        return [*self._buildah.command, "run", *options, *self.options, self._name, "--", *command]

    def run(self, *command, code=0):
        done = subprocess.run(self._line(command), text=True, timeout=300, **CAPTURED)
        assert done.returncode == code, f"exit {done.returncode}: {done.stdout}"
        return done.stdout

    def check_health(self, code=0):
        return self.run(*self._health, code=code)

    def status(self):
        return json.loads(self.run("dedupd", "status", "--json"))

    def certificate(self):
        return (self.mounts["/state"] / "dedupd/certificate.pem").read_text()

    def ask(self, path, headers, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        if "PLAIN_HTTP" not in self.environment:
            trust = ssl.create_default_context(cadata=self.certificate())
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse()

    @contextmanager
    def started(self):
        """Yields the daemon's process id. It must stop cleanly when its init is sent SIGTERM."""
        with subprocess.Popen(self._line(self.entry), text=True, **CAPTURED) as process:
            try:
                lines = []
                while "watching" not in (line := process.stdout.readline()):
                    assert line, "".join(lines)
                    lines.append(line)
                self.first_words = "".join(lines)
                init = descendant(process.pid, b"tini\0")
                [daemon] = children(init)
                yield daemon
                family = descendants(daemon)
                os.kill(init, signal.SIGTERM)
                output = process.communicate(timeout=120)[0]
                assert process.returncode == 0 and "Traceback" not in output, output
                assert not any(map(command_line, family)), "a process was left behind"
            finally:
                for each in descendants(process.pid):
                    with suppress(ProcessLookupError):
                        os.kill(each, signal.SIGKILL)


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True)
    return [int(child) for child in found.stdout.split()]


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def command_line(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


def descendant(pid, words):
    """The deepest, since Buildah's own processes repeat the command."""
    return [each for each in descendants(pid) if words in command_line(each)][-1]


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


def folder_of(user, path):
    path.mkdir()
    os.chown(path, user, GROUP)
    return path


def put_picture(path, owner=USER):
    Image.effect_mandelbrot((800, 600), (-2, -0.8, 0.6, 1.2), 40).save(path, quality=95)
    os.chown(path, owner, GROUP)
    return path


def passed(what):
    print("ok:", what, flush=True)


def try_refusals(container, photos, state):
    container.environment, container.mounts = OWNER, {"/photos": photos}
    assert "lost with the container" in container.run(*container.entry, code=2)
    container.mounts = {"/state": state}
    assert "mount your photos" in container.run(*container.entry, code=2)
    container.mounts["/photos"] = photos
    container.environment = OWNER | {"DEDUPD_QUARANTINE_DIR": "/quarantine"}
    assert "/quarantine would be lost" in container.run(*container.entry, code=2)
    container.environment = {"PUID": "admin", "PGID": "users"}
    assert "set PUID and PGID" in container.run(*container.entry, code=2)
    container.environment = OWNER | {"PLAIN_HTTP": "perhaps"}
    assert "true or false" in container.run(*container.entry, code=2)
    container.environment = OWNER | {"PLAIN_HTTP": "true", "DEDUPD_HTTP__KEY": "/state/key.pem"}
    assert "remove one" in container.run(*container.entry, code=2)
    passed("a missing volume or user is refused, and so is an unclear PLAIN_HTTP")


def try_page(container):
    token = container.run("cat", "/state/dedupd/token").strip()
    assert container.ask("/api/status", {"Authorization": f"Bearer {token}"}).status == 200
    # As a browser names a NAS, on a port that the engine has mapped.
    for host in ("192.168.1.20:18765", "diskstation:18765", "tower.local:18765"):
        headers = {"Host": host, "Origin": f"https://{host}", "X-Dedupd-Page": "1"}
        assert container.ask("/api/status", headers).status == 401
        cookie = container.ask("/session", headers, token).getheader("Set-Cookie").split(";")[0]
        assert container.ask("/", headers | {"Cookie": cookie}).status == 200
    passed("the page needs its token, and opens with it")


def try_daemon(container, photos, state):
    container.environment, container.mounts = OWNER, {"/photos": photos, "/state": state}
    container.options = ["--cap-add=CAP_LEASE"]
    with container.started() as daemon:
        status = Path(f"/proc/{daemon}/status").read_text()
        assert f"Uid:\t{USER}\t" in status and f"Groups:\t{GROUP} 101" in status, status
        assert f"CapEff:\t{1 << 28:016x}" in status, status
        copy = put_picture(photos / "Käse.jpg")
        wait_until(lambda: not copy.exists())
        assert "/photos/Käse.jpg" in container.run("dedupd", "quarantine")
        assert {path.lstat().st_uid for path in (*photos.rglob("*"), *state.rglob("*"))} == {USER}
        passed("a copy is held, and the daemon and a command beside it run as PUID")
        digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(container.certificate())).digest()
        assert digest.hex(":").upper() in container.first_words, container.first_words
        assert (state / "dedupd/key.pem").stat().st_mode & 0o077 == 0
        passed("it makes a certificate with a private key, and prints the fingerprint")
        try_page(container)
        container.check_health()
        with frozen(descendant(daemon, b"web.server")):
            assert "page does not answer" in container.check_health(code=1)
        with frozen(daemon):
            assert "down or stuck" in container.check_health(code=1)
        container.check_health()
    passed("it stops cleanly")
    assert "down or stuck" in container.check_health(code=1)
    passed("the health check fails while the daemon is down or stuck, or the page is")


def try_upgrade(container, photos, state):
    for path in (photos, *photos.rglob("*")):
        os.chown(path, OTHER_USER, GROUP)
    container.environment = {"PUID": OTHER_USER, "PGID": GROUP}
    container.mounts = {"/photos": photos, "/state": state}
    certificate = container.certificate()
    with container.started():
        assert container.certificate() == certificate
        try_page(container)
        container.run("dedupd", "restore", "Käse.jpg")
        assert (photos / "Käse.jpg").read_bytes() == (photos / "original.jpg").read_bytes()
        container.run("dedupd", "check")
    passed("a new container, with another PUID, keeps the certificate and restores a held file")
    container.environment["PLAIN_HTTP"] = "true"
    with container.started():
        try_page(container)
        container.check_health()
    passed("with PLAIN_HTTP it serves a proxy, and is healthy")


def try_several_folders(container, scratch):
    library, inbox, state = (folder_of(USER, scratch / name) for name in ("a", "b", "state"))
    put_picture(library / "original.jpg")
    container.environment, container.options = {}, [f"--user={USER}:{GROUP}"]
    container.mounts = {"/photos/library": library, "/photos/from phone": inbox, "/state": state}
    with container.started():
        roots = [root["path"] for root in container.status()["roots"]]
        assert roots == ["/photos/from phone", "/photos/library"], roots
        copy = put_picture(inbox / "copy.jpg")
        wait_until(lambda: not copy.exists())
        assert list(inbox.glob(".dedupd-quarantine/**/copy.jpg"))
        container.check_health()
    passed("with --user and several folders, each keeps its own quarantine")


def try_root_with_a_config_file(container, scratch):
    homes, state = folder_of(0, scratch / "homes"), folder_of(0, scratch / "state of root")
    home, config = folder_of(USER, homes / "one"), scratch / "config.toml"
    put_picture(home / "original.jpg")
    config.write_text('watch = ["/photos/one"]\n')
    container.environment = {"PUID": 0, "PGID": 0, "DEDUPD_HTTP__LISTEN": ""}
    container.mounts = {"/photos": homes, "/state": state, "/config/dedupd/config.toml": config}
    container.options = []
    with container.started() as daemon:
        assert [root["path"] for root in container.status()["roots"]] == ["/photos/one"]
        copy = put_picture(home / "copy.jpg")
        wait_until(lambda: not copy.exists())
        assert [path.stat().st_uid for path in home.glob(".dedupd-*/**/copy.jpg")] == [USER]
        assert not any(b"web.server" in command_line(each) for each in children(daemon))
        container.check_health()
    passed("as root, with a config file and no page, a held file keeps its owner")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", type=Path, metavar="TAR", help="keep the base here, and reuse it")
    base_tar = parser.parse_args().base
    os.environ["BUILDAH_ISOLATION"] = "chroot"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        buildah = Buildah(scratch)
        buildah.build(base_tar or scratch / "base.tar")
        try_all(buildah, port, scratch)


def try_all(buildah, port, scratch):
    # An engine makes a missing volume's folder as root.
    photos, state = folder_of(USER, scratch / "photos"), folder_of(0, scratch / "volume")
    put_picture(photos / "original.jpg")
    first, second = Container(buildah, port), Container(buildah, port)
    sizes = first.run("du", "-sxm", "--count-links", "/", "/opt/dedupd").split()
    passed(f"built: {sizes[0]} MiB, of which dedupd and its dependencies take {sizes[2]}")
    try_refusals(first, photos, state)
    try_daemon(first, photos, state)
    try_upgrade(second, photos, state)
    try_several_folders(second, scratch)
    try_root_with_a_config_file(second, scratch)


if __name__ == "__main__":
    main()
