# SPDX-License-Identifier: GPL-2.0
"""The jobs that are measured. To add one, add a Row."""

from .measure import PrintRow, Row, SampleRow, StartRow, SwitchRow, in_all, own_cost
from .threads import ThreadRow
from .tools import (Bpftrace, BpftracePrinter, Floor, LibbpfTool, Offcputime, Oratrace,
                    OratracePrinter, OratraceStacks, PerfRecord, SystemTap, in_peer_root, perf)
from .whole_runs import (NO_PROBES, ORACLE_PROBES, Command, CommandsRow, Fio, FlameRow, Pgbench,
                         ProbeSet, ThroughputRow)
from .workloads import LOOP, ORACLE, Loop, OracleSpin

NR_PREAD64 = 17
SAMPLE_HZ = 4999


def bpftrace_latency(start, end, key):
    return Bpftrace(f"""
        {start} {{ @start[{key}] = nsecs; }}
        {end} {{
            $start = @start[{key}];
            if ($start) {{ @result = hist(nsecs - $start); delete(@start, {key}); }}
        }}""")


def async_loop(interface):
    return Loop(f"{interface}-loop /dev/nullb0", "modprobe null_blk irqmode=0", "io_subject")


BPFTRACE_TWO_TRAPS = Bpftrace(f"""
    uprobe:{ORACLE}:kews_update_wait_time {{ @us[tid] = (uint32)arg1; }}
    uprobe:{ORACLE}:kskthewt {{
        @result[(uint32)arg1] = hist(@us[tid]);
        delete(@us, tid);
    }}""")

# On a silent instance the session's layout cannot be checked, and a wait takes two traps.
ORATRACE_ONE_TRAP = Oratrace(
    "waits", "standin resume /tmp/orcl tick=20 && {} && standin pause /tmp/orcl && oractl reset")

PROBE_SETS = [ProbeSet("floor", "floor"), *map(ProbeSet, [
    NO_PROBES, ORACLE_PROBES, "add-probe blockio", "io", "profile", "offcpu --min-duration 1ms",
    "offcpu", "threads --duration 1h", "record --dir /tmp/recorded"])]

COMMANDS = [
    *(Command(words.split()[0], f"oractl {words}") for words in [
        *(f"{live} --duration 1" for live in
          "waits io lio blocks trace profile offcpu threads monitor".split()),
        "record --dir /tmp/commands --duration 3", "history /tmp/commands",
        "export --directory /tmp 1 1", "add-probe kcbzvb", "report", "list-probes", "reset",
        "resume all", "del-probe --all", "layout --check", "doctor || :",
        f"list '*' --binary {ORACLE}"]),
    Command("restore", "echo kcbzvb >/tmp/probes.conf && oractl restore /tmp/probes.conf"),
    Command("top",
            "sleep 2 | TERM=xterm script -qec 'stty rows 24 cols 80; oractl top 1 1' /dev/null"),
    Command("list by bpftrace", in_peer_root(f"bpftrace -l 'uprobe:{ORACLE}:*'"), "bpftrace"),
    Command("list by perf", perf(f"probe -x {ORACLE} -F"), "perf"),
]

ROWS = [
    Row("waits", "Oracle wait histogram, two traps", OracleSpin("work=waits"), own_cost("1/3"), [
        Floor(["kskthewt", "kews_update_wait_time"], binary=ORACLE),
        BPFTRACE_TWO_TRAPS,
        SystemTap(ORACLE, f"""
            global us, waits
            probe process("{ORACLE}").function("kews_update_wait_time") {{
                us[tid()] = u_register("esi")
            }}
            probe process("{ORACLE}").function("kskthewt") {{
                waits[u_register("esi")] <<< us[tid()]
                delete us[tid()]
            }}
            probe end {{
                foreach (event in waits) {{
                    printf("count=%d\\n", @count(waits[event]))
                    print(@hist_log(waits[event]))
                }}
            }}"""),
        Oratrace("waits"),
    ]),
    Row("one_trap", "The same from the session, one trap", OracleSpin("work=waits"),
        own_cost("1/3"), [
            Floor(["kskthewt"], binary=ORACLE),
            Bpftrace(f"""
                uprobe:{ORACLE}:kskthewt {{
                    $session = *uptr((uint64 *)(curtask->thread.fsbase - 0xff78));
                    if (*uptr((uint16 *)($session + 2066)) == (uint32)arg1) {{
                        @result[(uint32)arg1] = hist(*uptr((uint32 *)($session + 2096)));
                    }}
                }}"""),
            ORATRACE_ONE_TRAP,
        ]),
    Row("one_for_two", "One trap against the peer's two", OracleSpin("work=waits"), in_all("1/3"),
        [BPFTRACE_TWO_TRAPS, ORATRACE_ONE_TRAP]),
    Row("kcbzvb", "Count per block", OracleSpin("work=blocks blocks=100000"), own_cost("1/2"), [
        Floor(["kcbzvb"], binary=ORACLE),
        Bpftrace(f"""
            config = {{ max_map_keys = 65536 }}
            uprobe:{ORACLE}:kcbzvb {{ @result[(uint32)arg1, (uint32)arg2] = count(); }}"""),
        SystemTap(ORACLE, f"""
            global reads[65536]
            probe process("{ORACLE}").function("kcbzvb") {{
                reads[u_register("esi"), u_register("edx")]++
            }}
            probe end {{
                foreach (count = [file, block] in reads)
                    total += count
                printf("count=%d\\n", total)
            }}"""),
        Oratrace("kcbzvb"),
    ]),
    Row("latency", "Function latency, entry and return", Loop("call"), own_cost("1/3"), [
        Floor(["bench_function"], binary=LOOP, returns=1),
        LibbpfTool("funclatency", f"{LOOP}:bench_function"),
        bpftrace_latency(f"uprobe:{LOOP}:bench_function", f"uretprobe:{LOOP}:bench_function",
                         "tid"),
        Oratrace(f"bench_function --binary {LOOP} --latency"),
    ]),
    Row("blockio", "Block request latency",
        Loop("direct /dev/nullb0", setup="modprobe null_blk irqmode=0"), in_all("1/5"), [
            Floor(tracepoints="block_rq_issue,block_rq_complete"),
            LibbpfTool("biolatency"),
            bpftrace_latency("rawtracepoint:block_rq_issue", "rawtracepoint:block_rq_complete",
                             "arg0"),
            Oratrace("blockio"),
        ]),
    # The dynamic loader of any program that starts meanwhile calls pread too.
    Row("pread", "pread latency", Loop("pread /dev/zero"), in_all("1/4"), strays=50, tools=[
        Floor(tracepoints="sys_enter,sys_exit", syscall=NR_PREAD64),
        LibbpfTool("syscount", "-L -T 100", r"pread64 +(\d+)"),
        bpftrace_latency("tracepoint:syscalls:sys_enter_pread64",
                         "tracepoint:syscalls:sys_exit_pread64", "tid"),
        Oratrace("syscall:pread64 --latency"),
    ]),
    Row("syncio", "pread latency by device", Loop("pread /dev/zero"), in_all("1/2"), strays=50,
        tools=[
            bpftrace_latency("tracepoint:syscalls:sys_enter_pread64",
                             "tracepoint:syscalls:sys_exit_pread64", "tid"),
            Oratrace("syncio"),
        ]),
    Row("aio", "libaio, submission to reaping", async_loop("aio"), in_all("1/2"), [
        Bpftrace("""
            tracepoint:syscalls:sys_enter_io_submit {
                $list = (uint64)args.iocbpp;
                $count = args.nr;
                for ($i : 0..$count) {
                    @start[pid, *uptr((uint64 *)($list + 8 * (uint64)$i))] = nsecs;
                }
            }
            tracepoint:syscalls:sys_enter_io_getevents { @events[tid] = (uint64)args.events; }
            tracepoint:syscalls:sys_exit_io_getevents {
                $events = @events[tid];
                $count = args.ret;
                for ($i : 0..$count) {
                    $iocb = *uptr((uint64 *)($events + 32 * (uint64)$i + 8));
                    $start = @start[pid, $iocb];
                    if ($start) { @result = hist(nsecs - $start); delete(@start, (pid, $iocb)); }
                }
            }"""),
        Oratrace("aio"),
    ]),
    Row("uring", "io_uring, submission to completion", async_loop("uring"), in_all("1/2"), [
        bpftrace_latency("tracepoint:io_uring:io_uring_submit_req",
                         "tracepoint:io_uring:io_uring_complete", "args.req"),
        Oratrace("uring"),
    ]),
    Row("filter", "A filter and two keys", Loop("call"), own_cost("1/2"), [
        Floor(["bench_function"], binary=LOOP),
        Bpftrace(f"uprobe:{LOOP}:bench_function /arg0 > 0/ {{ @result[arg1, arg2] = count(); }}"),
        Oratrace(f"bench_function --binary {LOOP} --where 'arg0 > 0' --by arg1,arg2"),
    ]),
    SampleRow("profile", "On-CPU sample, 20 frames", Loop("spin"), own_cost("1/2"), [
        Floor(hz=SAMPLE_HZ),
        LibbpfTool("profile", f"-F {SAMPLE_HZ}", r"- +bench_loop \(\d+\)\s+(\d+)"),
        PerfRecord(f"-a -g -F {SAMPLE_HZ}"),
        OratraceStacks(f"profile --frequency {SAMPLE_HZ}"),
    ], hz=SAMPLE_HZ),
    FlameRow("flame", "PostgreSQL's stacks, unwound and folded", [
        Command("perf", "--call-graph dwarf,32768", "perf"), Command("oratrace", "")]),
    FlameRow("flame-fp", "The same by frame pointers", [
        Command("perf", "-g", "perf"), Command("oratrace", "--frame-pointers")]),
    SwitchRow("offcpu", "Off-CPU stacks, 20 frames", Loop("switch"), own_cost("1/3"), [
        Floor(tracepoints="sched_switch", unwinds=1),
        Offcputime(),
        OratraceStacks("offcpu --histograms"),
    ]),
    SwitchRow("offcpu-1ms", "The same, with a threshold of 1 ms", Loop("switch"), in_all("1/5"), [
        Offcputime("-m 1000"),
        OratraceStacks("offcpu --histograms --min-duration 1ms"),
    ]),
    PrintRow("trace", "Print each event", in_all("1/2"), [
        BpftracePrinter(f"""
            uprobe:{LOOP}:bench_function {{
                printf("%llu %-7d %-7d %-15s bench_function arg1=%d arg2=%d\\n",
                       nsecs, pid, tid, comm, arg1, arg2);
            }}"""),
        OratracePrinter(f"bench_function --binary {LOOP} --by arg1,arg2"),
    ]),
    ThreadRow("threads", "Thread sample by the module", "module", "threads", 10_000, "1/50"),
    ThreadRow("threads-proc", "Thread sample from /proc", "proc", "threads", 10_000, "1/2"),
    ThreadRow("processes-proc", "The same, of processes", "proc", "processes", 2_000, "1/2"),
    ThroughputRow("pgbench", "PostgreSQL, one client that selects", Pgbench(), PROBE_SETS),
    ThroughputRow("fio", "Direct reads of a disk that takes no time", Fio(), PROBE_SETS),
    CommandsRow("commands", "Each command, live ones for a second", COMMANDS),
    StartRow("start", "Start, attach, count one call, report", in_all("1/20"), memory_mib=20),
]
