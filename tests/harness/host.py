# SPDX-License-Identifier: GPL-2.0
"""The machine that runs the guests: its folders, its commands and its download cache."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD") or CHECKOUT / "build").resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "oratrace"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
MAKE = ["make", f"-j{os.cpu_count()}", "--no-print-directory"]


class HostError(Exception):
    """A command on the host failed."""


def run(*command, stderr=subprocess.PIPE, **options):
    """Returns a command's output; a failure raises with all that it printed."""
    # A calling make's job server is closed to us, and its variables are in the environment anyway.
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
    env.update(PATH=f"{env['PATH']}:{SYSTEM_PATH}", LC_ALL="C")
    words = [str(word) for word in command]
    done = subprocess.run(words, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True,
                          errors="replace", **options)
    if done.returncode:
        raise HostError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr or ''}")
    return done.stdout


@contextlib.contextmanager
def locked(path):
    """Keeps other harness processes away from a path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name, fill):
    """Returns a folder of the cache, which fill(folder) fills on first use."""
    folder = CACHE / name
    complete = CACHE / f"{name}.complete"
    with locked(folder):
        if not (complete.exists() and folder.exists()):
            print(f"Preparing {folder} (once)", file=sys.stderr, flush=True)
            complete.unlink(missing_ok=True)
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            fill(folder)
            complete.touch()
    return folder


def debian_source(suite):
    """A line of sources.list for a suite on the host's own mirror."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    return f"deb {mirrors.split()[0]} {suite} main"


def apt_options_for(suite, folder):
    """Points apt at another suite, with its lists in the folder and not in the host's."""
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(debian_source(suite) + "\n")
    settings = {"Etc::SourceList": folder / "sources.list", "Etc::SourceParts": "/dev/null",
                "State::Lists": folder / "lists", "State::Status": "/dev/null", "Cache": folder}
    options = [f"-oDir::{name}={value}" for name, value in settings.items()]
    run("apt-get", *options, "update")
    return options


def unpack_packages(packages, folder, apt_options=()):
    """Unpacks Debian packages without installing them."""
    def extract(archive):
        run("dpkg", "-x", archive, folder)
        archive.unlink()

    run("apt-get", *apt_options, "download", *packages, cwd=folder)
    with ThreadPoolExecutor() as pool:
        list(pool.map(extract, list(folder.glob("*.deb"))))


def make(folder, *targets):
    with locked(BUILD / "make"):
        run(*MAKE, "-C", CHECKOUT / folder, f"BUILD={BUILD}", *targets)
