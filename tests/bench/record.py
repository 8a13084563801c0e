# SPDX-License-Identifier: GPL-2.0
"""What oractl record costs with 2,000 threads, of which 20 are busy sessions of the stand-in."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import host, kernels, programs
from harness.channel import GuestError
from harness.guest import Guest

from .measure import met
from .workloads import ORACLE_HOME

THREADS = 2000
SESSIONS = 20
SHAPES = ["threads", "processes"]
TARGET_PERCENT = 0.5
TARGET_MIB = 30
STACK_HZ = 199

# Functions for bash, in a guest or here. Under icount a nanosecond is an instruction.
PRELUDE = f"""
    set -e
    total() {{ awk '{{ sum += $1 }} END {{ printf "%.0f\\n", sum }}' "$@"; }}
    spent() {{ total /proc/$recorder/task/*/schedstat; }}
    count() {{
        for file in $scratch/recordings/*.db; do sqlite3 -readonly $file "SELECT $1"; done | total
    }}
    start_load() {{
        setsid thread_subject $1 {THREADS - SESSIONS} >$scratch/ready &
        sleepers=$!
        trap 'standin stop $scratch/orcl; kill -- -$sleepers; kill $recorder 2>/dev/null || :' EXIT
        until [ -s $scratch/ready ]; do sleep 0.2; done
        standin start $scratch/orcl home=$home servers={SESSIONS} tick=3000 >/dev/null
        standin run $scratch/orcl work=wait events=10 sleep=100000 us=100 us_max=100000 \\
            quiet=1 count=0
    }}
    start_recorder() {{
        oractl record --dir $scratch/recordings "$@" 2>$scratch/said &
        recorder=$!
        sleep 5
    }}
    stop_recorder() {{ kill $recorder; wait $recorder; }}
"""

STEADY = """
    start_load {shape}
    start_recorder
    timeout 1.3 dd if=/dev/zero of=/dev/null bs=1M || :  # so that it reads the kernel's names
    sleep 6
    before=$(spent); sleep {seconds}; after=$(spent)
    peak=$(awk '/VmHWM/ {{ print $2 }}' /proc/$recorder/status)
    stop_recorder
    echo $((after - before)) $peak $(count 'count(*) FROM ticks') \\
         $(count 'count(*) FROM samples WHERE sid') $(cat $scratch/recordings/*.db | wc -c)
"""

STACKS = f"""
    start_recorder --frequency {STACK_HZ} --probes stacks
    spin() {{ timeout $1 stack_subject spin 1000000 || :; sleep $2; }}
    spin 0.2 5.8
    idle=$(spent); sleep 6; before=$(spent); from=$(date +%s%3N); spin 3 3
    after=$(spent)
    stop_recorder
    echo $((after - before - (before - idle))) \\
         $(count "sum(samples) FROM stacks WHERE time_ms > $from")
"""


def steady(run, title, shape, seconds):
    """Prints the figures; gives whether the recording shows the load."""
    script = STEADY.format(shape=shape, seconds=seconds)
    spent_ns, peak_kib, ticks, sessions, size = map(int, run(script).split())
    percent, peak_mib = spent_ns / seconds / 1e7, peak_kib / 1024
    print(f"{title}, sleeping {shape}: {percent:.2f}% of a core, {met(percent < TARGET_PERCENT)}; "
          f"peak {peak_mib:.1f} MiB, {met(peak_mib < TARGET_MIB)}; "
          f"{sessions / ticks:.1f} sessions and {size / ticks:,.0f} bytes a second", flush=True)
    return sessions / ticks > SESSIONS * 0.8


def measure_module(files, seconds):
    kernel = kernels.Kernel(kernels.selected(kernels.DEFAULT)[0])
    with Guest(kernel, files | programs.module(kernel), "icount", cpus=1) as guest:
        def run(script):
            return guest.run(f"scratch=$(mktemp -d) home={ORACLE_HOME}\n{PRELUDE}{script}",
                             timeout=1800).out

        guest.run("insmod $ORATRACE_KO && sleep 5")
        is_valid = all([steady(run, "module, at 1,000 million instructions a second", shape,
                               seconds) for shape in SHAPES])
        spent, samples = map(int, run(STACKS).split())
        print(f"module: {spent / samples:,.0f} instructions to unwind, name and store a stack")
        return is_valid


def measure_proc(files, seconds):
    folders = {str(Path(path).parent) for name, path in files.items() if name.startswith("bin/")}
    home = Path(files["homes/19c/bin/oracle"]).parents[1]
    # Root can keep the machine's other processes out of the count.
    apart = [] if os.geteuid() else ["unshare", "--pid", "--fork", "--mount-proc"]

    def run(script):
        with tempfile.TemporaryDirectory() as scratch:
            setting = f"PATH={':'.join(folders)}:$PATH scratch={scratch} home={home}"
            return subprocess.run([*apart, "bash", "-c", f"{setting}\n{PRELUDE}{script}"],
                                  check=True, stdout=subprocess.PIPE, text=True).stdout

    return all([steady(run, "/proc, CPU time on this machine", shape, seconds) for shape in SHAPES])


def main():
    ways = {"module": measure_module, "proc": measure_proc}
    parser = argparse.ArgumentParser(prog="python3 -m bench.record", description=__doc__)
    parser.add_argument("--only", choices=ways)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    files = programs.workloads() | programs.standin() | programs.oractl()
    valid = [measure(files, options.seconds) for name, measure in ways.items()
             if options.only in (None, name)]
    return None if all(valid) else "INVALID: a recording lacks the sessions"


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (GuestError, host.HostError) as error:
        sys.exit(str(error))
