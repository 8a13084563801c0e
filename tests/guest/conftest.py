# SPDX-License-Identifier: GPL-2.0
"""Fixtures of the guest tests: one guest per kernel, shared by all tests on that kernel."""

import functools
import zlib

import pytest

import null_disks
from harness import debug_kernel, kernels, programs
from harness.channel import GuestError
from harness.guest import Guest
from harness.module import Module
from harness.postgres import Postgres
from mix import Mix
from recording import FOLDER, Recorder
from standin import Oracle


# pytest tells parameters apart by identity, and would boot again for an equal string.
@functools.cache
def kernel_names(config):
    return kernels.selected(kernels.KNOWN if config.getoption("all_kernels") else kernels.DEFAULT)


def pytest_generate_tests(metafunc):
    if "kernel" in metafunc.fixturenames:
        names = kernel_names(metafunc.config)
        if not (metafunc.definition.get_closest_marker("stress") or kernels.selected([])):
            names = [name for name in names if name != kernels.DEBUG]
        if not metafunc.config.getoption("all_kernels"):
            names = [names[zlib.crc32(metafunc.function.__name__.encode()) % len(names)]]
        # In a parallel run, one worker takes all of a kernel's tests, and so boots it once.
        groups = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names]
        metafunc.parametrize("kernel", groups, indirect=True, scope="session")


def kernel_of(item):
    group = item.get_closest_marker("xdist_group")
    return group.args[0] if group else ""


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # The debug kernel takes as long as all the others together, so it has to start first.
    items.sort(key=lambda item: (kernel_of(item) != kernels.DEBUG, kernel_of(item)))
    if not config.getoption("all_kernels"):
        left_out = [item for item in items if item.get_closest_marker("exhaustive")]
        items[:] = [item for item in items if item not in left_out]
        config.hook.pytest_deselected(items=left_out)


@pytest.fixture(scope="session")
def kernel(request):
    return kernels.Kernel(request.param)


@pytest.fixture(scope="session")
def build(kernel):
    return programs.available(kernel)


@pytest.fixture(scope="session")
def machine(kernel, build):
    files, errors = build
    print(*errors, sep="\n")
    # The debug kernel's checkers do not reach code that is newer than it.
    checks = "slub_debug=FZ,kmalloc-*" if kernel.name == kernels.NEWEST else ""
    with Guest(kernel, files, arguments=checks) as guest:
        yield guest


@pytest.fixture
def guest(machine, request):
    """A running guest. A kernel warning, oops or hang fails the test and costs a reboot."""
    if not machine.qemu:
        machine.boot()
    # An emulator translates a library anew at each new address, which slows every start threefold.
    aslr = machine.kernel.name == kernels.NEWEST or request.node.get_closest_marker("aslr")
    machine.run(f"echo {2 if aslr else 0} >/proc/sys/kernel/randomize_va_space")
    yield machine
    if not machine.qemu:
        return
    try:
        machine.kill_all()
        Module(machine).unload()
        if machine.kernel.name == kernels.DEBUG:
            debug_kernel.check_leaks(machine)
            debug_kernel.check_lockdep(machine)
        print(machine.check_kernel(), end="")
    except GuestError as error:
        # pytest shows only the first error of a teardown.
        print(error, machine.new_messages())
        machine.power_off()
        raise


@pytest.fixture
def module(guest, build):
    """The guest with oratrace.ko loaded, and its governor counting but never acting."""
    files, errors = build
    if errors:
        raise GuestError("\n".join(errors))
    loaded = Module(guest)
    loaded.load()
    return loaded


@pytest.fixture
def postgres(guest):
    return Postgres(guest)


@pytest.fixture
def disks(module):
    """The module; the disks that a test makes are removed after it."""
    yield module
    module.kill_all()
    try:
        module.run(f"""
            umount /tmp/ext4; mdadm --stop /dev/md[0-9]*; dmsetup remove_all
            [ ! -d /sys/module/scsi_debug ] || rmmod scsi_debug || exit
            {null_disks.REMOVE}""")
    except GuestError:
        # A remaining disk would fail the following tests too.
        module.power_off()
        raise


@pytest.fixture
def oracle(guest):
    """Installs homes and starts instances; afterwards no process, binary or SGA is left."""
    installation = Oracle(guest)
    yield installation
    installation.remove()


@pytest.fixture
def mix(guest, oracle, postgres):
    yield Mix(guest, oracle, postgres)
    guest.kill_all()
    guest.run("until rmmod null_blk; do sleep 0.2; done")


@pytest.fixture
def recorder(guest):
    yield Recorder(guest)
    guest.kill_all()
    guest.run(f"rm -rf {FOLDER}")
