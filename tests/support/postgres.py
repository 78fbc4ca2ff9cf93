"""A PostgreSQL server of the tests' own, on a unix socket."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest


class Server:
    def __init__(self, folder, *settings):
        self.folder = folder
        self.settings = settings
        self.url = f"postgresql://admin@/postgres?host={quote(str(folder), safe='')}"
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = Path(found).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run(
            "initdb",
            "--no-sync",
            "--auth-local=trust",
            "--auth-host=scram-sha-256",
            "--username=admin",
            "--encoding=UTF8",
        )
        with (folder / "data/pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet trust\n")

    def _run(self, program, *args):
        argv = [self._programs / program, "-D", self.folder / "data", *args]
        subprocess.run(
            argv, cwd=self.folder, user=self._user, env={}, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = [
            f"unix_socket_directories={self.folder}",
            "listen_addresses=",
            "max_connections=300",
            *self.settings,
        ]
        self._run(
            "pg_ctl",
            "start",
            "--wait",
            "--log=log",
            "-o",
            " ".join(f"-c {option}" for option in options),
        )

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def running_server(*settings):
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        server = Server(Path(folder), *settings)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_server("fsync=off") as server:
        yield server
