# SPDX-License-Identifier: GPL-2.0
"""Builds what a guest runs. Each function returns {name under /opt/oratrace: file of the host}."""

import os

from . import host

PARTS = ["module", "oractl", "workloads", "standin"]


def executables(folder):
    return {f"bin/{path.name}": path for path in folder.glob("*")
            if path.is_file() and os.access(path, os.X_OK)}


def module(kernel):
    return {"oratrace.ko": kernel.build_module()}


def oractl():
    host.make("user")
    return {"bin/oractl": host.BUILD / "oractl"}


def incident():
    """The host's program that records an invented incident."""
    program = host.BUILD / "bench/incident"
    host.make("tests", str(program))
    return program


def workloads():
    host.make("tests", "workloads")
    return executables(host.BUILD / "workloads")


def standin():
    host.make("tests", "standin")
    folder = host.BUILD / "standin"
    homes = {f"homes/{path.relative_to(folder)}": path for path in folder.glob("*/bin/oracle")}
    return executables(folder) | homes


def available(kernel, parts=PARTS):
    """The files of the parts that build, and the errors of those that do not."""
    files, errors = {}, []
    builders = dict(zip(PARTS, [lambda: module(kernel), oractl, workloads, standin]))
    for part in parts:
        try:
            files |= builders[part]()
        except host.HostError as error:
            errors.append(f"The {part} did not build: {error}")
    return files, errors
