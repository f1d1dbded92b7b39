"""The web server in this process, a client for it, and a real nginx to put before it."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from functools import cache
from http.client import HTTPConnection, HTTPSConnection
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from systems import lacking
from world import wait_until

from dedupd.daemon.web.listener import listen
from dedupd.daemon.web.server import server_for
from dedupd.daemon.web.sessions import TICKET_SECONDS, Secrets
from dedupd.daemon.workers.pool import Pool
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.limits import Limits

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
with_nginx = pytest.mark.skipif(not NGINX, reason=lacking("nginx"))
_OPENSSL_CONFIG = """
[req]
distinguished_name = name
x509_extensions = extensions
[name]
[extensions]
basicConstraints = critical,CA:true
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid:always
"""
_NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log access.log;
  client_body_temp_path body; proxy_temp_path proxy;
  fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
  server {{
    listen 127.0.0.1:{plain};
    listen 127.0.0.1:{secure} ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    {locations}
  }}
}}
"""


class Client:
    """Sends the token, unless it is given other headers."""

    def __init__(self, port, token, prefix="", certificate=None):
        self.port, self.token, self.prefix, self.certificate = port, token, prefix, certificate

    def __call__(self, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        if isinstance(body, dict):
            body, headers = json.dumps(body), headers | {"Content-Type": "application/json"}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        if self.certificate:
            trust = ssl.create_default_context(cafile=self.certificate)
            connection = HTTPSConnection("127.0.0.1", self.port, timeout=60, context=trust)
        connection.request(method, self.prefix + path, body, headers)
        with connection.getresponse() as reply:
            data = reply.read()
        connection.close()
        parsed = json.loads(data) if reply.getheader("Content-Type") == "application/json" else None
        return SimpleNamespace(status=reply.status, data=data, json=parsed, headers=reply.headers)

    def upload(self, name, data):
        return self("POST", f"/api/images?name={quote(name)}", data)


@cache
def _shared_workers():
    return ThreadedPool(Pool(1, Limits(), 120))


@contextmanager
def serving(world, port=0):
    """Yields a Client that also has the `state`, and `link()` for a fresh link.

    The store is open meanwhile, so this process cannot open it again.
    """
    tickets = Secrets(TICKET_SECONDS)
    with (
        world.open_state() as state,
        listen("127.0.0.1", port) as listener,
        server_for(state, _shared_workers(), tickets) as server,
    ):
        call = Client(listener.getsockname()[1], (world.state / "token").read_text().strip())
        call.state, call.tickets = state, tickets
        call.link = lambda: f"http://127.0.0.1:{call.port}/#ticket={tickets.issue()}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield call
        finally:
            server.should_exit = True
            thread.join()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def certify(folder, key="ec -pkeyopt ec_paramgen_curve:P-256"):
    """Makes a certificate for 127.0.0.1 in the folder, and gives it and its key."""
    folder.mkdir(exist_ok=True)
    (folder / "openssl.cnf").write_text(_OPENSSL_CONFIG)  # on Windows it may have none
    command = f"openssl req -x509 -newkey {key} -nodes -subj /CN=test -config openssl.cnf"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@contextmanager
def nginx(folder, locations):
    """Yields its `plain` and `secure` ports, its `certificate` and its `log`."""
    folder.mkdir()
    ports = {"plain": free_port(), "secure": free_port()}
    (folder / "nginx.conf").write_text(_NGINX_CONFIG.format(**ports, locations=locations))
    certify(folder)
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_until(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
        assert process.poll() is None
        yield SimpleNamespace(**ports, certificate=folder / "cert.pem", log=folder / "access.log")
    finally:
        process.terminate()
        process.wait()
