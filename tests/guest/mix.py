# SPDX-License-Identifier: GPL-2.0
"""A known mix of activity in a guest, for whatever samples threads.

    def test_sampler(mix):
        report = json.loads(mix.guest.run(f"oractl threads --by {BY} --format json ...").out)
        mix.check(report["rows"], mix.truth())

Each part is steady, so a few samples find its average.
"""

import statistics
from collections import Counter

from harness import postgres as pg
from harness.waiting import wait_for

BY = "state,comm,wait,instance"
TOLERANCE = 0.05
DISK = "nullb0"
READERS = 2
LOOPS = 2
ROW_LOCK = "enq: TX - row lock contention"
COMMIT = "log file sync"
IDLE = "SQL*Net message from client"
# What each of the stand-in's servers does, in order.
SERVERS = [ROW_LOCK, ROW_LOCK, IDLE, None, COMMIT, "on CPU"]


def part_of(key):
    """The part of the mix that a row belongs to, if any."""
    if key["instance"]:
        return f"oracle: {key['wait']}"
    if key["comm"] == "fio" and key["state"] == "D":
        return "fio"
    if key["comm"] == "busy-loop" and key["state"] == "R":
        return "loops"
    if key["comm"] == "postgres" and key["state"] == "S":
        return f"postgres: {key['wait']}"


class Mix:
    def __init__(self, guest, oracle, postgres):
        self.guest = guest
        self.postgres = postgres
        self.start_readers()
        self.block_on_lock()
        self.orcl = oracle.start("19c", servers=len(SERVERS), tick=3000)
        self.start_sessions()
        for _ in range(LOOPS):
            guest.spawn("exec nice -n 19 thread_subject named busy-loop").expect("ready")

    def start_readers(self):
        self.guest.run("modprobe null_blk irqmode=2 completion_nsec=2000000000 gb=1")
        self.guest.spawn(f"exec fio --name=slow --filename=/dev/{DISK} --direct=1 --rw=randread "
                         f"--thread --numjobs={READERS} --time_based --runtime=1h --eta=never")
        self.guest.run(f"until [ $(awk '{{ print $1 }}' /sys/block/{DISK}/inflight) = {READERS} ];"
                       " do sleep 0.2; done")

    def block_on_lock(self):
        psql = f"exec {pg.BIN}/psql -h {pg.DATA} -U {pg.USER} -XAtq"
        update = "update pgbench_branches set bbalance = 1 where bid = 1"
        holder = self.guest.spawn(psql)
        holder.write(f"begin; {update}; select 'held';\n")
        holder.expect("held")
        self.guest.spawn(f"{psql} -c '{update}'")
        wait_for(self.blocked_backends)

    def blocked_backends(self):
        return [int(pid) for pid in self.postgres.sql(
            "select pid from pg_stat_activity where wait_event_type = 'Lock'").split()]

    def start_sessions(self):
        for server, work in enumerate(SERVERS):
            if work == COMMIT:
                self.orcl.run("wait", server=server, event=work, sleep=500_000, count=0)
            elif work == "on CPU":
                # Its record goes on showing this wait, as one that has ended.
                self.orcl.run("wait", server=server, event="buffer busy waits", us=100)
                self.guest.run(f"renice -n 19 -p {self.orcl.servers[server]['tid']}")
                self.orcl.run("cpu", server=server, think=1_000_000, sqls=1, count=0)
            elif work:
                self.orcl.run("hold", server=server, event=work)

    def reads_in_flight(self):
        looks = self.guest.run(f"for look in {{1..5}}; do read reads _ </sys/block/{DISK}/inflight;"
                               " echo $reads; sleep 0.1; done").out.split()
        return statistics.median(map(int, looks))

    def truth(self):
        """The average of active threads in each part, from the disk's queue, PostgreSQL's own view
        and the stand-in's log."""
        log = [call for call in self.orcl.truth(log=True)["log"] if call["call"] == "kskthewt"
               and call["tid"] == self.orcl.servers[SERVERS.index(COMMIT)]["tid"]]
        waited_ns = 1000 * sum(call["value"] for call in log[1:])
        return {"fio": self.reads_in_flight(),
                "loops": LOOPS,
                "postgres: PostgreSQL lock": len(self.blocked_backends()),
                f"oracle: {ROW_LOCK}": SERVERS.count(ROW_LOCK),
                f"oracle: {COMMIT}": waited_ns / (log[-1]["time_ns"] - log[0]["time_ns"]),
                "oracle: on CPU": 1}

    @staticmethod
    def check(rows, truth):
        """Rows are grouped by at least BY. A part that the truth lacks must be all but absent."""
        found = Counter()
        for row in rows:
            found[part_of(row["key"])] += row["threads"]
        del found[None]
        for part in {*truth, *found}:
            expected = truth.get(part, 0)
            assert abs(found[part] - expected) <= TOLERANCE * (expected or 1), (part, found, truth)
