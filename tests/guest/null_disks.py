# SPDX-License-Identifier: GPL-2.0
"""Shell commands for null_blk disks that keep their data. Linux 5.10 has those only by configfs."""

FOLDER = "/sys/kernel/config/nullb"
REMOVE = f"[ ! -d /sys/module/null_blk ] || {{ rmdir {FOLDER}/*/; rmmod null_blk; }}"


def make(count, parameters=""):
    return f"""( set -e
        modprobe null_blk nr_devices=0 gb=1 {parameters}
        [ -d {FOLDER} ] || mount -t configfs configfs /sys/kernel/config
        for disk in $(seq -f {FOLDER}/nullb%g 0 {count - 1}); do
            mkdir $disk; echo 1 >$disk/memory_backed; echo 1 >$disk/power
        done )"""
