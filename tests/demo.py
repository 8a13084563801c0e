# SPDX-License-Identifier: GPL-2.0
"""`make demo`: traces three workloads in a guest, and holds each report against their own count."""

import json
import sys

from harness import host, kernels, programs
from harness.channel import GuestError
from harness.guest import Guest
from harness.module import Module
from harness.postgres import Postgres


def heading(text):
    print(f"\n{'=' * 100}\n{text}\n{'=' * 100}", flush=True)


def show(guest, command):
    print(f"\n# {command}", flush=True)
    print(guest.run(f"{command} 2>&1").out, end="", flush=True)


def compare(what, witness, traced, truth):
    if not truth or traced != truth:
        sys.exit(f"\nMISMATCH in {what}:\n  oratrace: {traced}\n  {witness}: {truth}")
    print(f"\nChecked against {witness}: {what}.", flush=True)


def oracle_waits_and_blocks(module):
    heading("Oracle waits and block reads. No Oracle Database can run here: this is a stand-in\n"
            "with the functions, registers and shared memory of 19c, which logs what it does.")
    module.run("standin start /tmp/orcl home=/opt/oratrace/homes/19c sid=orcl servers=2")
    show(module, "oractl add-probe waits")
    show(module, "oractl add-probe kcbzvb")
    module.run("standin zero /tmp/orcl && standin run /tmp/orcl work=mixed count=500 pattern=zipf")
    show(module, "cat /proc/oratrace/histograms")

    truth = json.loads(module.run("standin truth /tmp/orcl").out)
    waits = {row["key"]["event"]: (row["count"], row["sum"])
             for row in module.report("waits", "--idle")["rows"]}
    compare(f"count and total time of each of {len(waits)} wait events", "the stand-in's log",
            waits, {row["event"]: (row["count"], row["sum_us"] * 1000) for row in truth["events"]})
    blocks = module.report("kcbzvb")
    compare(f"{blocks['reads']} reads of {blocks['distinct']} distinct blocks, file by file",
            "the stand-in's log",
            {row["key"]["file"]: (row["reads"], row["distinct"]) for row in blocks["rows"]},
            {row["file"]: (row["count"], row["distinct"]) for row in truth["files"]})


def disk_latency(module):
    heading("Block latency of fio on a disk that takes 3 ms for each request.")
    module.run("modprobe null_blk irqmode=2 completion_nsec=3000000")
    show(module, "oractl add-probe blockio")
    fio = module.run("fio --name=demo --filename=/dev/nullb0 --direct=1 --rw=randrw --rwmixread=80 "
                     "--bs=8k --io_size=8m --output-format=json")
    show(module, "oractl report blockio")

    job = json.loads(fio.out)["jobs"][0]
    rows = {row["key"]["op"]: row for row in module.report("blockio")["rows"]
            if row["key"]["device"] == "nullb0"}
    counts = {op: job[op]["total_ios"] for op in ("read", "write")}
    compare(f"{counts['read']} reads and {counts['write']} writes", "fio",
            {op: row["count"] for op, row in rows.items()}, counts)
    print(f"The mean read took {rows['read']['sum'] / counts['read'] / 1e6:.2f} ms at the disk, "
          f"and {job['read']['clat_ns']['mean'] / 1e6:.2f} ms for fio, system call included.")


def postgres_latency(module, transactions=1000):
    heading("Latency of a function in Debian's PostgreSQL, under pgbench.")
    server = Postgres(module)
    module.put("/tmp/select.sql", "\\set aid random(1, 100000)\n"
                                  "SELECT abalance FROM pgbench_accounts WHERE aid = :aid;\n")
    show(module, f"oractl add-probe standard_ExecutorRun --binary {server.binary} --latency")
    server.pgbench(f"-f /tmp/select.sql -t {transactions}")
    show(module, "oractl report standard_ExecutorRun")
    compare(f"{transactions} queries", "pgbench",
            sum(row["count"] for row in module.report("standard_ExecutorRun")["rows"]),
            transactions)


def main():
    kernel = kernels.Kernel(kernels.selected(kernels.DEFAULT)[0])
    print(f"Building oratrace and booting Linux {kernel.release} in QEMU", flush=True)
    files = programs.module(kernel) | programs.oractl() | programs.standin()
    with Guest(kernel, files) as guest:
        module = Module(guest)
        print("\nThe workloads run flat out, so the governor is told not to pause their probes.")
        show(module, "insmod $ORATRACE_KO cpu_budget=100")
        for scene in (oracle_waits_and_blocks, disk_latency, postgres_latency):
            scene(module)
            module.oractl("del-probe", "--all")
            guest.kill_all()
        show(module, "rmmod oratrace")
        guest.check_kernel()
    print("\nEvery report agreed with its workload, and the kernel logged no warning.")


if __name__ == "__main__":
    try:
        main()
    except (GuestError, host.HostError) as error:
        sys.exit(str(error))
