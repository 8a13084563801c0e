# SPDX-License-Identifier: GPL-2.0
"""What `make install`, the deb and the RPM hold, and what their scripts do."""

import re
import shutil
import subprocess

import pytest

from harness import host

VERSION = re.search(r'PACKAGE_VERSION="(.*)"', (host.CHECKOUT / "dkms.conf").read_text())[1]
RECORD = "/usr/share/oratrace/installed"
CONF = "/etc/oratrace/probes.conf"


def files_in(root):
    return {f"/{path.relative_to(root)}" for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    root = tmp_path_factory.mktemp("staged")
    host.make(".", "install", f"DESTDIR={root}")
    return root


def build(kind):
    host.make(".", kind)
    [package] = host.BUILD.glob(f"oratrace?{VERSION}[_-]*.{kind}")
    return package


def check_contents(entries, staged):
    """Each entry is a mode as ls shows it, an owner and a path."""
    assert {owner for _, owner, _ in entries} == {"root/root"}
    assert {mode for mode, _, _ in entries} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    files = {path.removesuffix(".gz") for mode, _, path in entries if mode[0] == "-"}
    assert files == files_in(staged) - {RECORD}


def setup_calls(script, argument):
    """How a package's script calls setup."""
    return host.run("sh", "-c", script.replace("/usr/share/oratrace/setup", "echo"), "-", argument)


def test_deb(staged):
    deb = build("deb")
    lines = map(str.split, host.run("dpkg-deb", "--contents", deb).splitlines())
    check_contents([(line[0], line[1], line[5][1:]) for line in lines], staged)
    assert re.match(r"dkms, .*libelf1", host.run("dpkg-deb", "--field", deb, "Depends"))
    assert host.run("dpkg-deb", "--info", deb, "conffiles") == f"{CONF}\n"
    for name, argument, action in [("postinst", "configure", "install"),
                                   ("prerm", "upgrade", "retire"), ("prerm", "remove", "remove")]:
        script = host.run("dpkg-deb", "--info", deb, name)
        assert setup_calls(script, argument) == f"{action} {VERSION}\n"


def test_rpm(staged):
    rpm = build("rpm")
    listing = "[%{FILEMODES:perms} %{FILEUSERNAME}/%{FILEGROUPNAME} %{FILENAMES}\n]"
    entries = [line.split() for line in host.run("rpm", "-qp", "--qf", listing, rpm).splitlines()]
    check_contents(entries, staged)
    assert all("/oratrace" in path for mode, _, path in entries if mode[0] == "d")
    assert host.run("rpm", "-qpc", rpm) == f"{CONF}\n"
    assert {"dkms", "gcc", "libelf.so.1()(64bit)"} <= set(host.run("rpm", "-qpR", rpm).split())
    for name, argument, action in [("POSTTRANS", 1, "install"), ("PREUN", 1, "retire"),
                                   ("PREUN", 0, "remove")]:
        script = host.run("rpm", "-qp", "--qf", f"%{{{name}}}", rpm)
        assert setup_calls(script, argument) == f"{action} {VERSION}\n"


def test_uninstall_leaves_only_what_the_site_wrote(staged, tmp_path):
    root = shutil.copytree(staged, tmp_path / "root")
    (root / CONF[1:]).write_text("lio\n")
    host.make(".", "install", f"DESTDIR={root}")
    host.make(".", "uninstall", f"DESTDIR={root}")
    assert files_in(root) == {CONF} and (root / CONF[1:]).read_text() == "lio\n"
    assert [path.name for path in root.rglob("oratrace*")] == ["oratrace"]


def test_units(staged, oractl, tmp_path):
    for unit in staged.glob("usr/lib/systemd/system/*"):
        text = unit.read_text().replace("/usr/bin/oractl", str(oractl))
        (tmp_path / unit.name).write_text(text)
    said = host.run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no",
                    *tmp_path.glob("*.service"), stderr=subprocess.STDOUT)
    assert "oratrace" not in said
    listed = host.run(oractl, "restore", "--check", "--format=csv", staged / CONF[1:])
    assert re.findall(r"^\d+,(\w+)", listed, re.MULTILINE) == ["waits", "blockio"]


def test_man_pages_have_every_command_and_option(staged, oractl):
    folder = staged / "usr/share/man/man8"
    assert host.run("mandoc", "-Tlint", *folder.iterdir()) == ""

    def page(name):
        return re.sub(".\b", "", host.run("mandoc", "-Tascii", "-Owidth=999", folder / f"{name}.8"))

    overview = page("oractl")
    commands = re.findall(r"^  ([a-z-]+)  +[A-Z]", host.run(oractl, "--help"), re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        assert f"oractl-{command}(8)" in overview
        words = set(re.findall(r"[\w=-]+", page(f"oractl-{command}")))
        options = re.findall(r"\[(--\w[\w=-]*)", host.run(oractl, command, "--usage"))
        assert set(options) <= words


def test_dkms_takes_the_toolset_that_built_the_kernel(tmp_path):
    (tmp_path / ".config").write_text("CONFIG_GCC_VERSION=110201\n")
    command = host.run("bash", "-c", f"kernel_source_dir={tmp_path}; . {host.CHECKOUT}/dkms.conf; "
                       'echo "$NO_WEAK_MODULES ${MAKE[0]}"')
    assert command.startswith("yes PATH=/opt/rh/gcc-toolset-11/root/usr/bin:$PATH make")
