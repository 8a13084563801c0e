# SPDX-License-Identifier: GPL-2.0
"""The volume layer where the kernel's bio tracepoints are incomplete: NVMe multipath, cgroups."""

import errno
import json
import time

import pytest

import null_disks
from probing import add, counts, losses
from test_blockio import diskstats

TARGET = "/sys/kernel/config/nvmet"
SUBSYSTEM = f"{TARGET}/subsystems/test"
NVME_HEAD = "nvme0n1"
FIO = "fio --thread --direct=1 --ioengine=libaio --bs=8k --output-format=json --name=job"
MIB = 1 << 20


@pytest.fixture
def nvme(disks):
    """The module, with a probe that precedes the driver of a multipath namespace. Of its 8 MiB, the
    fifth returns errors. Requests take at most 64 KiB."""
    add(disks, "blockio --name early --by bytes,result")
    disks.run(f"""set -e
        {null_disks.make(1)}
        modprobe nvme-core multipath=1; modprobe -a dm-mod nvme-loop
        printf '%s\\n' '0 8192 linear /dev/nullb0 0' '8192 2048 error' \\
            '10240 6144 linear /dev/nullb0 10240' | dmsetup create backing
        mkdir -p {SUBSYSTEM}/namespaces/1 {TARGET}/ports/1
        echo 1 >{SUBSYSTEM}/attr_allow_any_host
        echo -n /dev/mapper/backing >{SUBSYSTEM}/namespaces/1/device_path
        echo 1 >{SUBSYSTEM}/namespaces/1/enable
        echo loop >{TARGET}/ports/1/addr_trtype
        ln -s {SUBSYSTEM} {TARGET}/ports/1/subsystems/
        echo transport=loop,nqn=test >/dev/nvme-fabrics
        until [ -b /dev/{NVME_HEAD} ] && : </dev/{NVME_HEAD}; do sleep 0.1; done
        echo 64 | tee /sys/block/nvme0*n1/queue/max_sectors_kb
        oractl reset early""")
    yield disks
    disks.run(f"""set -e
        echo 1 >/sys/class/nvme/nvme0/delete_controller
        rm {TARGET}/ports/1/subsystems/test
        rmdir {TARGET}/ports/1 {SUBSYSTEM}/namespaces/1 {SUBSYSTEM}
        until modprobe -r nvme-loop; do sleep 0.1; done""")


def test_nvme_multipath_counts_merged_split_and_failed_io(nvme):
    add(nvme, "blockio --name late --by bytes,result")
    before = diskstats(nvme)
    job = json.loads(nvme.run(f"{FIO} --filename=/dev/{NVME_HEAD} --rw=read --size=768k "
                              "--iodepth=16 --iodepth_batch=16 --iodepth_low=1").out)["jobs"][0]
    assert any(column == "merged read" for _, column in diskstats(nvme) - before)
    # The second read has only its first fragment in the failing range, the third only its last.
    for offset, size, expected_code in [(0, 192, 0), (5 * MIB - 65536, 192, 1),
                                        (4 * MIB - 65536, 128, 1), (4 * MIB, 4, 1)]:
        assert nvme.run(f"dd if=/dev/{NVME_HEAD} of=/dev/null iflag=direct,skip_bytes count=1 "
                        f"bs={size}k skip={offset}", check=False).code == expected_code
    nvme.run(f"dd if=/dev/zero of=/dev/{NVME_HEAD} bs=4k count=1 oflag=direct conv=fsync")
    for name in ("early", "late"):
        probe = nvme.report(name)
        found = {key[1:]: count for key, count in counts(probe).items() if key[0] == NVME_HEAD}
        # Kernels map the target's status to EIO or to EREMOTEIO.
        [error] = {result for _, _, result in found} - {0}
        assert -error in (errno.EIO, errno.EREMOTEIO, errno.ENODATA)
        assert found == {("read", 8192, 0): job["read"]["total_ios"], ("read", 192 << 10, 0): 1,
                         ("read", 192 << 10, error): 1, ("read", 128 << 10, error): 1,
                         ("read", 4096, error): 1, ("write", 4096, 0): 1, ("write", 0, 0): 1}
        assert not losses(probe)


def test_io_that_a_cgroup_delays_is_in_the_rows_or_counted_as_missed(disks):
    read_count = 40
    disks.run(f"""set -e
        {null_disks.make(1)}
        modprobe dm-mod; dmsetup create limited --table '0 8192 linear /dev/nullb0 0'""")
    add(disks, "blockio")
    start = time.monotonic()
    disks.run(f"""unshare --mount bash -ec '
        mount -t cgroup2 none /mnt; cd /mnt; echo +io >cgroup.subtree_control
        mkdir -p outer/inner; echo +io >outer/cgroup.subtree_control
        echo "$(cat /sys/block/dm-0/dev) riops=20" | tee outer/io.max >outer/inner/io.max
        (echo 0 >outer/inner/cgroup.procs
         exec dd if=/dev/dm-0 of=/dev/null bs=4k count={read_count} iflag=direct status=none)
        until rmdir outer/inner outer 2>/dev/null; do sleep 0.1; done
        echo -io >cgroup.subtree_control'""")
    assert time.monotonic() - start > 1.5
    probe = disks.report("blockio")
    assert counts(probe)["nullb0", "read"] == read_count
    assert counts(probe).get(("dm-0", "read"), 0) + probe["lost"]["missed"] == read_count
    assert set(losses(probe)) <= {"missed"}
