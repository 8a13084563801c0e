# SPDX-License-Identifier: GPL-2.0
"""Installation, from the deb and from git: DKMS, the service under systemd, and removal."""

import json
import shlex
import shutil

import pytest

from harness import forky, host, kernels
from standin import Oracle

FOLDERS = "/var/lib/dkms /usr/src"
UNIT_FOLDERS = "/etc/systemd/system /usr/lib/systemd/system /usr/lib/systemd/system-generators"
TIMEOUT = 3600
# An emulator would compile for an hour. There this make comes first on the path, and answers DKMS
# with the module that DKMS has built on the host, from the same source and for the same kernel.
EMULATORS_MAKE = """#!/bin/sh
case "$*" in
*KDIR=*) exec cp {folder}/"$(echo "$*" | sed 's|.*/lib/modules/||; s|/.*||')".ko kmod/oratrace.ko ;;
*) exec /usr/bin/make "$@" ;;
esac
"""


def mount_empty(folders):
    return f"for folder in {folders}; do mount -t tmpfs tmpfs $folder; done"


def add_headers(kernel):
    modules = f"/lib/modules/{kernel.release}"
    return f"mkdir {modules} && ln -s {kernel.headers} {modules}/build"


def in_private_mounts(script):
    host.run("unshare", "--map-root-user", "--mount", "sh", "-ec",
             f"{mount_empty(FOLDERS)}\n{script}")


def dkms_build(stage, kernel):
    return f"""cp -r {stage}/usr/src /usr
        PATH={kernel.toolchain_path}$PATH dkms build oratrace/$(ls /usr/src | cut -d- -f2) \\
            -k {kernel.release} --kernelsourcedir {kernel.headers} ||
            {{ cat /var/lib/dkms/oratrace/*/build/make.log; exit 1; }}"""


@pytest.fixture
def server(guest):
    """A guest with an empty DKMS and the kernel's headers, but no modules to keep depmod busy."""
    folders = f"{FOLDERS} {UNIT_FOLDERS} /lib/modules"
    guest.run(f"{mount_empty(folders)}; {add_headers(guest.kernel)}")
    yield guest
    guest.kill_all()
    guest.run(f"umount --lazy {folders}; rm -rf /run/systemd")


def build_on_host(stage, kernel, archive):
    """Linux 5.10 asks for gcc-10, and gets the host's."""
    (stage / "gcc-10").symlink_to(shutil.which("gcc", path=host.SYSTEM_PATH))
    in_private_mounts(f"""PATH=$PATH:{stage}; {dkms_build(stage, kernel)}
        tar -cPf {archive} /var/lib/dkms/oratrace /usr/src/oratrace-*""")


def build_in_forky(stage, kernel, archive):
    """The host's DKMS, beside the only compiler that is new enough."""
    [source] = (stage / "usr/src").iterdir()
    name, tree = source.name.replace("-", "/"), stage / "var/lib/dkms"
    tree.mkdir(parents=True)
    forky.run(shutil.copy(shutil.which("dkms", path=host.SYSTEM_PATH), stage), "build", name,
              "-k", kernel.release, "--kernelsourcedir", kernel.headers,
              "--sourcetree", source.parent, "--dkmstree", tree)
    # DKMS compresses as the kernel's other modules are, and the guest has none.
    host.run("unxz", *tree.rglob("oratrace.ko.xz"))
    host.run("ln", "-sfn", f"/usr/src/{source.name}", tree / name / "source")
    host.run("tar", "-cf", archive, "-C", stage, "var/lib/dkms/oratrace", f"usr/src/{source.name}")


@pytest.mark.exhaustive
def test_installed_source_builds_and_loads_through_dkms(server, tmp_path):
    """Emulation makes compiling slow, so `dkms build` runs on the host."""
    stage = server.kernel.build / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    host.make(".", "install", f"DESTDIR={stage}")
    build = build_in_forky if server.kernel.name == kernels.NEWEST else build_on_host
    build(stage, server.kernel, tmp_path / "built.tar")
    server.run("tar -xPC /", stdin=(tmp_path / "built.tar").read_bytes())
    [source] = (stage / "usr/src").iterdir()
    version = source.name.removeprefix("oratrace-")
    server.run(f"dkms install oratrace/{version} && modprobe oratrace && test -c /dev/oratrace")
    server.run(f"{host.CHECKOUT}/packaging/setup remove {version}")
    assert server.run("find /var/lib/dkms /lib/modules /dev -name 'oratrace*'").out == ""


@pytest.fixture(scope="session")
def release(kernel, tmp_path_factory):
    """A folder with a repository and a deb of the last commit, and what compiling them gives."""
    if kernel.name != kernels.DEFAULT[0]:
        pytest.skip("installing does not depend on the kernel")
    folder = tmp_path_factory.mktemp("release")
    script = f"""cd {folder}
        git clone --bare --depth=1 file://{host.CHECKOUT} git
        git clone git clone
        BUILD= WERROR= make -C clone CFLAGS=-O0 deb install DESTDIR={folder}/stage
        mv clone/build/*.deb oratrace.deb
        mv clone/build build"""
    for built in map(kernels.Kernel, kernels.DEFAULT):
        script += f"""
            {dkms_build("stage", built)}
            cp /var/lib/dkms/oratrace/*/{built.release}/*/module/*.ko {built.release}.ko"""
    in_private_mounts(f"{script}\ntar -cf all.tar git build oratrace.deb *.ko")
    return folder


@pytest.fixture
def fresh_server(release, server):
    """It has the release at the same path. Without other packages' lists, dpkg starts quickly."""
    server.run(f"""mkdir -p {release} && tar -xomC {release} &&
        exec </var/lib/dpkg/status && mount -t tmpfs tmpfs /var/lib/dpkg && cd /var/lib/dpkg &&
        cat >status && mkdir info updates triggers && echo 1 >info/format""",
               stdin=(release / "all.tar").read_bytes(), timeout=TIMEOUT)
    if server.accelerator != "kvm":
        server.put("/usr/local/bin/make", EMULATORS_MAKE.format(folder=release), mode=0o755)
    yield server
    server.run(f"umount /var/lib/dpkg; rm -rf {release} /usr/local/bin/make")


class Booted:
    """systemd as process 1 of a PID namespace, with no units but oratrace's. run() enters it."""

    def __init__(self, guest):
        self.guest = guest
        guest.run("""cd /usr/lib/systemd/system
            for name in sysinit basic multi-user; do echo '[Unit]' >$name.target; done""")
        self.parent = guest.spawn("""exec unshare --pid --fork --mount-proc --cgroup sh -c '
            mount -t cgroup2 none /sys/fs/cgroup &&
            container=test exec /lib/systemd/systemd --unit=multi-user.target'""")
        guest.run("until [ -S /run/systemd/private ]; do sleep 0.2; done", timeout=TIMEOUT)

    def run(self, command, user=None, timeout=TIMEOUT, **options):
        command = f"export LC_ALL=C PATH=/usr/bin:$PATH; {command}"
        return self.guest.run(f"nsenter -a -t $(pgrep -P {self.parent.pid}) "
                              f"bash -c {shlex.quote(command)}", timeout=timeout, **options)


def check_second_kernel(server):
    """As Debian's package of a kernel's headers does."""
    second = kernels.Kernel(kernels.DEFAULT[1])
    server.run(f"export LC_ALL=C; {add_headers(second)} && "
               f"/etc/kernel/header_postinst.d/dkms {second.release}", timeout=TIMEOUT)
    built_for = server.run(f"modinfo -k {second.release} -F vermagic oratrace").out
    print(built_for)
    assert built_for.startswith(second.release)


def check_main_job(system):
    """The service has loaded the module, and attaches to an instance that starts after it."""
    system.run("until oractl report blockio; do sleep 1; done")
    orcl = Oracle(system).start("19c", servers=1)
    system.run("until oractl report waits; do sleep 1; done")
    orcl.run("wait", count=10, event="log file sync", us=250)
    [probe] = json.loads(system.run("oractl report waits --format json").out)["probes"]
    [row] = [row for row in probe["rows"] if row["key"]["event"] == "log file sync"]
    assert (row["count"], row["sum"]) == (10, 2_500_000)
    findings = system.run("oractl doctor").out
    print(findings)
    assert "through DKMS" in findings


def check_recorder_and_exporter(system):
    system.run("""mkdir /tmp/textfiles &&
        echo 'OPTIONS="--directory /tmp/textfiles"' >/etc/oratrace/export.env &&
        systemctl enable --now oratrace-record oratrace-export""")
    system.run("until grep -s 'log file sync' /tmp/textfiles/oratrace.prom; do sleep 1; done")
    system.run("""yes >/dev/null &
        until oractl history --by comm | grep -w yes; do sleep 1; done; kill $!""")
    system.run("rm /etc/oratrace/export.env")


def check_life(server, install, remove):
    print(server.run(f"export LC_ALL=C; {install}", timeout=TIMEOUT).out)
    server.run("[ ! -d /sys/module/oratrace ] && systemctl enable oratrace")
    check_second_kernel(server)
    system = Booted(server)
    check_main_job(system)
    check_recorder_and_exporter(system)
    system.run(remove, timeout=TIMEOUT)
    server.run("! pgrep oractl && rmdir /tmp/textfiles && ls /var/lib/oratrace/*.db && "
               "rm -r /var/lib/oratrace")
    left = server.run(f"""shopt -s nullglob; rm -rf /tmp/oracle
        find {FOLDERS} {UNIT_FOLDERS} /lib/modules -name 'ora*'
        echo /sys/module/oratrac[e] /etc/oratrac[e] /usr/bin/oract[l] \\
            /usr/share/{{.,doc,man/man8,bash-completion/completions}}/ora{{ctl,trace}}*""")
    assert left.out.strip() == ""


@pytest.mark.exhaustive
def test_life_of_the_deb(release, fresh_server):
    # Other packages' triggers, such as man-db's, would take minutes.
    check_life(fresh_server, f"dpkg --no-triggers -i {release}/oratrace.deb",
               "dpkg --no-triggers -P oratrace")


@pytest.mark.exhaustive
def test_life_of_make_install_from_git(release, fresh_server):
    fresh_server.run(f"cd {release} && git clone file://$PWD/git clone", timeout=TIMEOUT)
    if fresh_server.accelerator != "kvm":
        fresh_server.run(f"cd {release} && mv build clone && "
                         'find clone/build -type f -exec touch -d "@$(date +%s.%N)" {} +')
    check_life(fresh_server, f"cd {release}/clone && make CFLAGS=-O0 install",
               f"make -C {release}/clone uninstall")
