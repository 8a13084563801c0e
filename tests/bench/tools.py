# SPDX-License-Identifier: GPL-2.0
"""The tracers. attach() returns a function that detaches and returns the tool's event count."""

import hashlib
import json
import re
import shlex
import signal
from dataclasses import dataclass

from harness import forky, host
from harness.module import Module

PEER_TIMEOUT = 600


def mount_peer_root(guest):
    guest.run("for folder in proc sys dev tmp opt; do"
              f" mount --rbind /$folder {forky.root()}/$folder || exit; done")


def in_peer_root(command):
    return f"chroot {forky.root()} {command}"


def perf(arguments):
    """Outside the peers' root, where it could not find the traced programs' files."""
    libraries = f"{forky.root()}/usr/lib/x86_64-linux-gnu"
    return (f"{libraries}/ld-linux-x86-64.so.2 --library-path {libraries} "
            f"{forky.root()}/usr/bin/perf {arguments}")


def run_peer(guest, command, ready, parse_count):
    process = guest.spawn(f"exec {in_peer_root(command)} 2>&1")
    process.expect(ready, timeout=PEER_TIMEOUT)

    def detach():
        process.kill(signal.SIGINT)
        return parse_count(process.wait(timeout=PEER_TIMEOUT).out)

    return detach


class Floor:
    """Keywords are the parameters of floor.c; functions stands for their offsets."""

    name = "floor"

    def __init__(self, functions=(), **parameters):
        self.functions = functions
        self.parameters = parameters

    def offset(self, guest, function):
        listing = host.run("objdump", "-F", f"--disassemble={function}",
                           guest.host_file(self.parameters["binary"]))
        return re.search(rf"<{function}> \(File Offset: (\w+)\):", listing)[1]

    def attach(self, guest):
        words = [f"{name}={value}" for name, value in self.parameters.items()]
        if self.functions:
            words.append("offsets=" + ",".join(self.offset(guest, name) for name in self.functions))
        guest.run(f"insmod /opt/oratrace/floor.ko {' '.join(words)}")
        return lambda: int(guest.run("cat /sys/module/floor/parameters/hits && rmmod floor").out)


@dataclass
class Oratrace:
    arguments: str
    script: str = "{}"  # around add-probe
    name = "oratrace"

    @staticmethod
    def count(report):
        """What the rows hold, not the hits: an event that was dropped is cheap."""
        [probe] = json.loads(report)["probes"]
        return sum(row.get("count", row.get("reads")) for row in probe["rows"])

    def attach(self, guest):
        module = Module(guest)
        module.reload()
        guest.run(self.script.format(f"oractl add-probe {self.arguments}"))

        def detach():
            report = module.oractl("report", "--idle", "--format", "json").out
            module.unload()
            return self.count(report)

        return detach


@dataclass
class OratraceStacks:
    """oractl profile or offcpu. Its own work counts too, as the guest has one CPU."""

    arguments: str
    name = "oratrace"

    @staticmethod
    def count(output):
        """Samples, or spells. Those go by hits, as one can be both blocked and queued."""
        report = json.loads(output)
        if "probes" not in report:
            return report["total"]
        [probe] = report["probes"]
        short = probe.get("short waits", {"rows": []})["rows"]
        return probe["hits"] - sum(probe["lost"].values()) + sum(row["count"] for row in short)

    def attach(self, guest):
        module = Module(guest)
        module.reload("cpu_budget=100")
        process = guest.spawn(f"exec oractl {self.arguments} --format json")
        process.expect("is attached", stderr=True)

        def detach():
            process.kill(signal.SIGINT)
            output = process.wait(timeout=PEER_TIMEOUT).out
            module.unload()
            return self.count(output)

        return detach


@dataclass
class Offcputime:
    """It prints times and no counts, so all that can be checked is that it saw the workload."""

    arguments: str = ""
    name = "offcputime"

    def attach(self, guest):
        return run_peer(guest, f"stdbuf -oL offcputime-libbpf {self.arguments}", "Ctrl",
                        lambda output: None if "rally" in output else 0)


@dataclass
class Bpftrace:
    """The script's result, a count or a histogram, with or without keys, is @result."""

    script: str
    name = "bpftrace"

    @staticmethod
    def count(output):
        def total(value):
            if isinstance(value, list):
                return sum(bucket["count"] for bucket in value)
            return sum(map(total, value.values())) if isinstance(value, dict) else value

        return sum(total(json.loads(line)["data"]["@result"]) for line in output.splitlines()
                   if line.startswith("{") and '"@result"' in line)

    def command(self):
        return f"bpftrace -f json -e {shlex.quote(self.script)}"

    def attach(self, guest):
        return run_peer(guest, self.command(), "attached_probes", self.count)


@dataclass
class OratracePrinter:
    arguments: str
    name = "oratrace"

    def start(self, guest, path):
        Module(guest).reload()
        process = guest.spawn(f"exec oractl trace {self.arguments} >{path}")
        process.expect("is attached", stderr=True)
        return process


@dataclass
class BpftracePrinter:
    """With full buffering, which is its cheapest, and a ring as large as oractl's."""

    script: str
    name = "bpftrace"

    def start(self, guest, path):
        script = f'config = {{ perf_rb_pages = 2048 }} {self.script}'
        command = in_peer_root(f"bpftrace -B full -e {shlex.quote(script)}")
        process = guest.spawn(f"exec {command} >{path}")
        process.expect("Attached", stderr=True, timeout=PEER_TIMEOUT)
        return process


@dataclass
class LibbpfTool:
    name: str
    arguments: str = ""
    count_pattern: str = r"\d+ -> \d+ +: (\d+)"

    def attach(self, guest):
        return run_peer(guest, f"stdbuf -oL {self.name}-libbpf {self.arguments}", "Ctrl",
                        lambda output: sum(map(int, re.findall(self.count_pattern, output))))


@dataclass
class PerfRecord:
    """It only stores each event, so what it takes to add them up comes on top."""

    arguments: str
    name = "perf"

    def attach(self, guest):
        process = guest.spawn("exec " + perf(f"record -q -N -o /tmp/perf.data {self.arguments} "
                                             "/bin/sh -c 'echo ready; read -r line'"))
        process.expect("ready", timeout=PEER_TIMEOUT)

        def detach():
            process.write("\n")
            process.wait(timeout=PEER_TIMEOUT)
            return int(guest.run(perf("script -i /tmp/perf.data -G -F comm | grep -c bench_loop"),
                                 timeout=PEER_TIMEOUT).out)

        return detach


@dataclass
class SystemTap:
    """The script prints its count at the end, as count=N."""

    binary: str
    script: str
    name = "systemtap"

    def compile(self, guest):
        """On the host, for speed, against a copy of the binary at the path it has in the guest."""
        script = self.script + '\nprobe begin { println("ready") }'
        original = guest.host_file(self.binary)
        name = "stap_" + hashlib.sha256(script.encode() + original.read_bytes()).hexdigest()[:16]
        module = guest.kernel.build / f"{name}.ko"
        if not module.exists():
            forky.run("sh", "-ec", 'install -D "$1" "$2"; cd "$3"; shift 3; HOME=/tmp exec "$@"',
                      "sh", original, self.binary, module.parent, "stap", "-p4", "-m", name,
                      "-r", guest.kernel.release, "-DMAXACTION=1000000", "-e", script)
        return module

    def attach(self, guest):
        module = self.compile(guest)
        guest.put(f"/tmp/{module.name}", module.read_bytes())
        return run_peer(guest, f"staprun /tmp/{module.name}", "ready",
                        lambda output: sum(map(int, re.findall(r"count=(\d+)", output))))
