# SPDX-License-Identifier: GPL-2.0
"""The harness itself: a test that passes must mean that the guest was healthy."""

import random
import signal

import pytest

from harness.channel import GuestError


def test_everything_builds(build):
    files, errors = build
    assert not errors, "\n".join(errors)
    assert {"oratrace.ko", "bin/oractl", "bin/standin"} <= set(files)


def test_guest_runs_the_chosen_kernel_on_two_cpus(guest):
    release, cpus = guest.run("uname -r; nproc").out.split()
    assert release == guest.kernel.release
    assert cpus == "2"


def test_modules_for_test_disks_load(guest):
    guest.run("modprobe --dry-run -a null_blk scsi_debug dm-delay dm-multipath loop ext4 raid1")
    guest.run("modprobe brd rd_nr=1 && test -b /dev/ram0 && rmmod brd")


def test_guest_cannot_write_to_the_host(guest, tmp_path):
    """Not even through a new read-write mount of the shared file system."""
    if not guest.kernel.uses_virtiofs:
        pytest.skip("QEMU itself exports 9p as read-only")
    (tmp_path / "file").write_text("host")
    result = guest.run(f"""unshare --mount sh -c '
        mount -t virtiofs -o ro host /mnt && mount -o remount,rw /mnt || exit
        cat /mnt{tmp_path}/file; echo guest >/mnt{tmp_path}/file; touch /mnt{tmp_path}/new
        mount -o remount,ro /mnt'""")
    assert result.out == "host" and result.err.count("Read-only file system") == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "host"}


class TestCommands:
    def test_streams_and_status_stay_apart(self, guest):
        result = guest.run("echo out; echo err >&2; exit 3", check=False)
        assert (result.out, result.err, result.code) == ("out\n", "err\n", 3)

    def test_failure_raises_with_the_output(self, guest):
        with pytest.raises(GuestError, match="status 1\nthe cause"):
            guest.run("echo the cause >&2; false")

    def test_timeout_raises(self, guest):
        with pytest.raises(GuestError, match="still runs"):
            guest.run("sleep 1000", timeout=0.1)

    def test_large_binary_file_survives_the_round_trip(self, guest):
        content = random.Random(1).randbytes(1 << 20)
        guest.put("/tmp/round trip", content)
        assert guest.read_bytes("/tmp/round trip") == content

    def test_user_has_no_privileges(self, guest):
        assert guest.run("id -un; grep CapEff /proc/self/status", user="nobody").out.split() == [
            "nobody", "CapEff:", "0" * 16]

    def test_conversation_with_a_background_command(self, guest):
        process = guest.spawn("cat")
        process.write("one\ntwo\n")
        assert [process.readline(), process.readline()] == ["one", "two"]
        assert guest.read(f"/proc/{process.pid}/comm") == "cat\n"
        process.kill(signal.SIGTERM)
        assert process.wait().code == -signal.SIGTERM

    def test_daemon_neither_blocks_its_command_nor_outlives_the_test(self, guest):
        pid = int(guest.run("setsid sleep 1000 & echo $!").out)
        guest.run(f"test -d /proc/{pid}")
        guest.kill_all()
        guest.run(f"test ! -d /proc/{pid}")


class TestKernelHealth:
    def test_call_trace_is_noticed(self, guest):
        guest.run("echo '<4>Call Trace:' >/dev/kmsg")
        with pytest.raises(GuestError, match="complained"):
            guest.check_kernel()

    def test_panic_is_noticed_and_the_guest_boots_again(self, guest):
        with pytest.raises(GuestError, match="(?s)guest died.*Kernel panic"):
            guest.run("echo c >/proc/sysrq-trigger")
        guest.power_off()
        guest.boot()
        assert guest.run("echo alive").out == "alive\n"


def test_postgres_serves_pgbench(postgres):
    postgres.pgbench("-t 5")
    assert postgres.sql("select count(*) from pgbench_history") == "5"
