# SPDX-License-Identifier: GPL-2.0
"""Formatters and static checks over the whole tree; `make lint` runs it."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from harness import host, kernels

SOURCE_FOLDERS = ["include", "kmod", "user", "tests", "scripts", "packaging", ".ci"]
# Kernel code, and the kernels to check it against; clang-tidy takes the first.
KERNEL_FOLDERS = {"kmod": ["6.12", "6.1"], "tests/bench/floor": ["6.12"],
                  "tests/planted": ["6.12"]}
# .clang-tidy gives the reason.
KERNEL_TIDY_CHECKS = "--checks=-bugprone-casting-through-void,-bugprone-branch-clone"


def sources(*suffixes):
    paths = (path for folder in SOURCE_FOLDERS
             for path in kernels.source_files(host.CHECKOUT / folder))
    return sorted(path for path in paths if path.suffix in suffixes)


def findings(*command, **options):
    """What a checker printed, if it failed."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", **options)
    return (done.stdout or f"{command[0]} failed\n") if done.returncode else ""


def in_checkout(text):
    """Names the originals in place of the copies that were built for a kernel."""
    return re.sub(rf"{re.escape(str(host.BUILD))}/kernel-[\d.]+/", f"{host.CHECKOUT}/", text)


def tidy(jobs, *tidy_options):
    def check(job):
        path, flags = job
        return findings("clang-tidy-22", "--quiet", f"--config-file={host.CHECKOUT}/.clang-tidy",
                        *tidy_options, path, "--", *flags, "-w")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return "".join(pool.map(check, jobs))


def check_format(options):
    return findings("clang-format-22", "--dry-run", "--Werror", *sources(".c", ".cc", ".h"))


def check_python(options):
    return findings("/usr/bin/python3", "-m", "flake8", *sources(".py"), cwd=host.CHECKOUT)


def check_shell(options):
    scripts = [path for path in sources("", ".sh") if re.match(rb"#!.*sh\n", path.read_bytes())]
    return findings("shellcheck", host.CHECKOUT / "dkms.conf", *sources(".bash"), *scripts)


def check_javascript(options):
    host.run("npm", "clean-install", "--ignore-scripts", "--no-audit", cwd=host.CHECKOUT)
    return findings("node_modules/.bin/eslint", "--max-warnings=0", *sources(".js"),
                    cwd=host.CHECKOUT)


def check_tidy(options):
    cxx_flags = [flag for flag in options.cflags if not flag.startswith("-std=")]
    return tidy((path, cxx_flags if path.suffix == ".cc" else options.cflags)
                for path in sources(".c", ".cc")
                if not any(path.is_relative_to(host.CHECKOUT / name) for name in KERNEL_FOLDERS))


def check_sparse(options):
    """GCC's and sparse's warnings, except those about the kernel's own headers."""
    found = []
    for folder, names in KERNEL_FOLDERS.items():
        for kernel in map(kernels.Kernel, names):
            output = kernel.make(folder, "C=2", "KCFLAGS=-Werror")
            found += [in_checkout(line) for line in output.splitlines(keepends=True)
                      if re.match(r"\S+:\d+:\d+: (warning|error)", line)
                      and not line.startswith(str(kernel.tree))]
    return "".join(dict.fromkeys(found))


def kbuild_job(kernel, record):
    """A source file and its preprocessor flags, from kbuild's record of compiling it."""
    words = shlex.split(record.read_text().partition("\n")[0].partition(";")[0])
    flags = ["-nostdinc", "-std=gnu11", "-O2", f"-working-directory={kernel.headers}"]
    for word, following in zip(words, words[1:]):
        if word == "-include":
            flags += [word, following]
        elif word.startswith(("-I", "-D")):
            flags.append(word)
    return words[-1], flags


def check_kernel_tidy(options):
    jobs = []
    for folder, names in KERNEL_FOLDERS.items():
        kernel = kernels.Kernel(names[0])
        kernel.make(folder)
        for path in kernels.source_files(kernel.build / folder):
            record = path.with_name(f".{path.stem}.o.cmd")
            if path.suffix == ".c" and record.exists():
                jobs.append(kbuild_job(kernel, record))
    return in_checkout(tidy(jobs, KERNEL_TIDY_CHECKS))


CHECKS = {"format": check_format, "python": check_python, "shell": check_shell,
          "javascript": check_javascript, "tidy": check_tidy,
          "sparse": check_sparse, "kernel-tidy": check_kernel_tidy}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="append", choices=CHECKS, help="default: all")
    parser.add_argument("cflags", nargs="*", help="how user-space code is compiled")
    options = parser.parse_args()

    failed = False
    for name in options.check or CHECKS:
        try:
            found = CHECKS[name](options)
        except host.HostError as error:
            found = f"{error}\n"
        print(f"{found}lint: {name} {'FAILED' if found else 'ok'}", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
