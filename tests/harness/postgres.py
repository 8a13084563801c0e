# SPDX-License-Identifier: GPL-2.0
"""Debian's PostgreSQL in a guest, on a pgbench database."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import host

BIN = Path("/usr/lib/postgresql/15/bin")
BINARY = BIN / "postgres"
USER = "postgres"
DATA = "/tmp/pgdata"


def create_database(folder):
    """On the host, since initdb is slow under emulation. The server listens on no TCP port."""
    with tempfile.TemporaryDirectory() as scratch:
        # PostgreSQL refuses to run as root.
        options = {"cwd": scratch, "user": USER if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(scratch, USER)
        host.run(BIN / "initdb", "-D", "data", "-U", USER, "--auth=trust", "--no-locale",
                 "--no-sync", "--wal-segsize=1", **options)
        pg_ctl = [BIN / "pg_ctl", "-D", "data", "-l", "log"]
        host.run(*pg_ctl, "-o", f"-h '' -k {scratch} -F", "start", stdin=subprocess.DEVNULL,
                 **options)
        try:
            host.run(BIN / "pgbench", "-i", "-h", scratch, "-U", USER, "postgres", **options)
        finally:
            host.run(*pg_ctl, "stop", **options)
        host.run("tar", "-cf", folder / "data.tar", "-C", f"{scratch}/data", ".")


def database():
    return host.cached("postgres-15", create_database) / "data.tar"


class Postgres:
    """Starts a server on a fresh copy of the database. It lives until the guest's kill_all()."""

    binary = str(BINARY)

    def __init__(self, guest):
        self.guest = guest
        # A long-lived guest may have cached the absence of the archive, so send its bytes.
        guest.run(f"rm -rf {DATA} && mkdir {DATA} && tar -xC {DATA} && chown -R {USER} {DATA}",
                  stdin=database().read_bytes())
        self.server = guest.spawn(
            f"exec {BINARY} -D {DATA} -h '' -k {DATA} -F -c autovacuum=off -c jit=off", user=USER)
        self.server.expect("ready to accept connections", stderr=True)

    @staticmethod
    def pgbench_command(arguments):
        return f"{BIN}/pgbench -h {DATA} -U {USER} -n {arguments} postgres"

    def pgbench(self, arguments, **options):
        return self.guest.run(self.pgbench_command(arguments), **options)

    def sql(self, statement):
        return self.guest.run(f"{BIN}/psql -h {DATA} -U {USER} -XAtq -v ON_ERROR_STOP=1",
                              stdin=statement).out.strip()
